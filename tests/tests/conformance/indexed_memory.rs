//! Accesses at indices that come from memory, run backwards or stride, while some threads stand aside with an
//! index that is out of range.

use crate::support::*;

const LEN: usize = 300;
const ASIDE: u64 = u64::MAX / 3;

/// Runs of 32 threads that all take part, of which some do, and of which none does. No index comes twice.
fn indices() -> Vec<u64> {
    let takes_part = |i: usize| [true, i % 3 == 0, false, i % 32 < 20][i / 32];
    (0..109).map(|i| if takes_part(i) { (i * 7 % LEN) as u64 } else { ASIDE }).collect()
}

#[device]
fn loads<T: Scalar>(i: usize, index: u64, stride: usize, data: &[T]) -> [T; 5] {
    if index == ASIDE {
        return [T::ZERO; 5];
    }
    let either = if index % 2 == 0 { &data[200..] } else { &data[3..] };
    [
        data[index as usize],
        data[..116][115 - i],
        data[i.wrapping_mul(stride).wrapping_add(LEN / 2) % LEN],
        data[..109][i],
        either[i / 2],
    ]
}

#[kernel]
fn move_about<T: Scalar>(
    stride: usize,
    indices: &[u64],
    data: &[T],
    loaded: &mut [[T; 5]],
    scattered: &mut [T],
) {
    let i = global_id().x;
    loaded[i] = loads(i, indices[i], stride, data);
    if indices[i] != ASIDE {
        scattered[indices[i] as usize] = data[i];
    }
}

fn check<T: Scalar + std::fmt::Debug>(device: &Device) -> Result<()> {
    let (indices, data) = (indices(), noise().take(LEN).map(|z| z.cast()).collect::<Vec<T>>());
    for stride in [0, 1, 2, usize::MAX] {
        let (mut loaded, mut scattered) = (vec![[T::ONE; 5]; indices.len()], vec![T::ONE; LEN]);
        let mut expected = scattered.clone();
        move_about(stride, &indices, &data, &mut loaded, &mut scattered).launch(device, indices.len())?;
        for (i, &index) in indices.iter().enumerate() {
            assert_eq!(loaded[i], loads(i, index, stride, &data), "thread {i}, stride {stride}");
            if index != ASIDE {
                expected[index as usize] = data[i];
            }
        }
        assert_same(&scattered, &expected);
    }
    Ok(())
}

#[kernel]
fn gather(indices: &[u64], data: &[u32], out: &mut [u32]) {
    out[global_id().x] = data[indices[global_id().x] as usize];
}

#[kernel]
fn scatter(indices: &[u64], data: &mut [u32]) {
    data[indices[global_id().x] as usize] = global_id().x as u32 + 1;
}

#[kernel]
fn count_down(first: usize, data: &[u32], out: &mut [u32]) {
    out[global_id().x] = data[first.wrapping_sub(global_id().x)];
}

#[kernel]
fn take_tickets(indices: &[u64], counters: &mut [u32], tickets: &mut [[u32; 2]]) {
    let i = global_id().x;
    if indices[i] != ASIDE {
        tickets[i] = [atomic_add(&mut counters[0], 2), atomic_inc(&mut counters[1], 1000)];
    }
}

on_every_backend! {
    fn of_every_width(device: &Device) -> Result<()> {
        check::<i8>(device)?;
        check::<u16>(device)?;
        check::<f32>(device)?;
        check::<i64>(device)
    }

    fn an_index_is_checked_in_all_its_bits(device: &Device) -> Result<()> {
        let (mut indices, mut out) = ([5; 40], [0; 40]);
        indices[21] = 1 << 32 | 5;
        let text = failure(gather(&indices, &[0; 9], &mut out).launch(device, 40));
        assert!(text.contains("the len is 9 but the index is 4294967301"), "{text}");
        Ok(())
    }

    fn a_falling_index_is_checked_at_both_ends(device: &Device) -> Result<()> {
        let (data, mut out) = (small_numbers(40), [0; 32]);
        count_down(31, &data, &mut out).launch(device, 32)?;
        assert!(out.iter().eq(data[..32].iter().rev()));
        for (first, index) in [(40, 40), (30, usize::MAX)] {
            let text = failure(count_down(first, &data, &mut out).launch(device, 32));
            assert!(text.contains(&format!("the len is 40 but the index is {index}")), "{text}");
        }
        Ok(())
    }

    fn threads_at_one_counter_each_see_another_value(device: &Device) -> Result<()> {
        let (indices, mut counters) = (indices(), [10, 0]);
        let mut tickets = vec![[0; 2]; indices.len()];
        take_tickets(&indices, &mut counters, &mut tickets).launch(device, indices.len())?;
        for (column, first, step) in [(0, 10, 2), (1, 0, 1)] {
            let taken = tickets.iter().zip(&indices).filter(|(_, index)| **index != ASIDE);
            let mut seen: Vec<_> = taken.map(|(ticket, _)| ticket[column]).chain([counters[column]]).collect();
            seen.sort_unstable();
            assert!(seen.iter().copied().eq((first..).step_by(step).take(seen.len())), "{seen:?}");
        }
        Ok(())
    }
}

on_backends! { [cpu]
    /// Only the pages that are touched take memory.
    fn huge_offsets_do_not_wrap(device: &Device) -> Result<()> {
        let mut data = device.zeros::<u32>((1 << 30) + 64)?;
        let indices: Vec<u64> = (0..96).map(|i| [0, 1 << 29, 1 << 30][i as usize / 32] + i * 5 % 32).collect();
        let mut out = [0; 96];
        scatter(&indices, &mut data).launch(device, 96)?;
        gather(&indices, &data, &mut out).launch(device, 96)?;
        assert!(out.into_iter().eq(1..=96), "{out:?}");
        Ok(())
    }
}
