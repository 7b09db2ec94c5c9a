//! Data races that are certain before the launch, and launches of the same kernels that have none.

use gpu_runtime::View2Mut;

use crate::support::*;

#[track_caller]
fn assert_races(result: Result<()>) {
    let text = marked_fault(result, FaultKind::DataRace, include_str!("races.rs"));
    assert!(text.contains("atomic_add"), "{text}");
}

#[kernel]
fn sum(x: &[u32], total: &mut u32) {
    if let Some(value) = x.get(global_id().x) {
        *total += *value; // !
    }
}

#[kernel]
fn strided_max(x: &[f32], total: &mut [f32]) {
    for i in (global_id().x..x.len()).step_by(global_size().x) {
        total[0] = if x[i] > total[0] { x[i] } else { total[0] }; // !
    }
}

#[kernel]
fn leaders_sum(x: &[u32], total: &mut u32) {
    let mut own = 0;
    for value in x {
        own += *value;
    }
    sync_threads();
    if thread_idx().x == 0 {
        *total += own; // !
    }
}

#[kernel]
fn in_shared_memory(out: &mut [u32]) {
    let count = shared::<u32>();
    *count = 0;
    sync_threads();
    *count += 1; // !
    sync_threads();
    out[global_id().x] = *count;
}

#[kernel]
fn buckets(count: usize, out: &mut [u32]) {
    out[global_id().x % count] += 1; // !
}

#[kernel]
fn row_sums(mut matrix: View2Mut<u32>) {
    let Dim3 { x, y, .. } = global_id();
    matrix[[0, x]] += matrix[[y + 1, x]]; // !
}

#[kernel]
fn marks(shift: u32, out: &mut [usize]) {
    let value = global_id().x >> shift;
    out[thread_idx().x] = value; // !
}

/// All threads read, and after a barrier write the same. Then they take turns.
#[kernel]
fn ordered(total: &mut usize) {
    let old = *total;
    sync_threads();
    *total = old + 1;
    for turn in 0..block_dim().x {
        sync_threads();
        if thread_idx().x == turn {
            *total += turn;
        }
    }
}

on_every_backend! {
    fn a_total_that_all_threads_update(device: &Device) -> Result<()> {
        let mut total = 0;
        sum(&[7], &mut total).launch(device, 1000)?;
        sum(&[7, 8], &mut total).launch(device, 1)?;
        assert_eq!(total, 14);
        assert_races(sum(&[7, 8], &mut total).launch(device, 1000));
        assert_races(strided_max(&[1.0; 100], &mut [0.0]).launch(device, 4));
        strided_max(&[1.0; 100], &mut [0.0]).launch(device, 1)
    }

    fn one_thread_of_each_block(device: &Device) -> Result<()> {
        leaders_sum(&[1, 2], &mut 0).launch(device, Grid::new(1, 8))?;
        assert_races(leaders_sum(&[1, 2], &mut 0).launch(device, Grid::new(2, 8)));
        in_shared_memory(&mut [0; 2]).launch(device, Grid::new(2, 1))?;
        assert_races(in_shared_memory(&mut [0; 2]).launch(device, Grid::new(1, 2)));
        Ok(())
    }

    fn an_index_that_repeats(device: &Device) -> Result<()> {
        buckets(10, &mut [0; 10]).launch(device, 10)?;
        assert_races(buckets(10, &mut [0; 10]).launch(device, 11));
        row_sums(&mut [[1; 4]; 3]).launch(device, (4, 1))?;
        assert_races(row_sums(&mut [[1; 4]; 3]).launch(device, (4, 2)));
        Ok(())
    }

    fn values_that_differ(device: &Device) -> Result<()> {
        marks(4, &mut [0; 8]).launch(device, Grid::new(2, 8))?;
        assert_races(marks(3, &mut [0; 8]).launch(device, Grid::new(2, 8)));
        Ok(())
    }

    fn barriers_order_updates(device: &Device) -> Result<()> {
        let mut total = 10;
        ordered(&mut total).launch(device, Grid::new(1, 4))?;
        assert_eq!(total, 17);
        Ok(())
    }
}
