//! Inclusive and exclusive scans.

use std::fmt::Debug;

use crate::support::*;

/// Checks both scans on a view, whose neighbours must stay as they are.
fn check_scans<T: DeviceCopy + PartialEq + Debug>(
    device: &Device,
    values: &[T],
    op: impl Combine<T>,
    on_host: impl Fn(T, T) -> T,
) -> Result<()> {
    let mut totals = vec![op.identity()];
    values.iter().for_each(|&value| totals.push(on_host(totals[totals.len() - 1], value)));
    let (len, fenced) = (values.len(), |inner: &[T]| [&[op.identity()], inner, &[op.identity()]].concat());

    let mut buffer = device.upload(&fenced(values))?;
    algorithms::inclusive_scan(buffer.view_mut(1..len + 1)?, op)?;
    assert_same(&buffer.to_vec()?, &fenced(&totals[1..]));
    buffer.copy_from(&fenced(values))?;
    algorithms::exclusive_scan(buffer.view_mut(1..len + 1)?, op)?;
    assert_same(&buffer.to_vec()?, &fenced(&totals[..len]));
    Ok(())
}

/// Adds arrays place by place.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Columns;

#[device]
impl<const N: usize> Combine<[u32; N]> for Columns {
    fn identity(&self) -> [u32; N] {
        [0; N]
    }

    fn combine(&self, left: [u32; N], right: [u32; N]) -> [u32; N] {
        std::array::from_fn(|i| left[i].wrapping_add(right[i]))
    }
}

fn check_columns<const N: usize>(device: &Device, rng: &mut Rng) -> Result<()> {
    let rows = random(300, || [(); N].map(|()| rng.u32(..)));
    check_scans(device, &rows, Columns, |left, right| Columns.combine(left, right))
}

on_every_backend! {
    fn integer_sums_wrap(device: &Device) -> Result<()> {
        each_length(device, |rng, len| check_scans(device, &integers(rng, len), Sum, u32::wrapping_add))
    }

    fn an_operation_that_does_not_commute_keeps_its_order(device: &Device) -> Result<()> {
        two_lengths(device, |rng, len| {
            check_scans(device, &affine_maps(rng, len), Compose, |first, then| Compose.combine(first, then))
        })
    }

    fn float_sums_are_close_and_repeat(device: &Device) -> Result<()> {
        two_lengths(device, |rng, len| {
            let values = random(len, || rng.f32());
            let (mut first, mut second) = (device.upload(&values)?, device.upload(&values)?);
            algorithms::inclusive_sum(&mut first)?;
            algorithms::inclusive_sum(&mut second)?;
            let (sums, mut exact) = (first.to_vec()?, 0.0);
            assert_same(&second.to_vec()?, &sums);
            for (value, sum) in values.into_iter().zip(sums) {
                exact += f64::from(value);
                assert!((f64::from(sum) / exact - 1.0).abs() < 1e-5, "{sum} is not {exact}");
            }
            Ok(())
        })
    }
}

on_backends! { [cpu, emulator]
    fn running_minima(device: &Device) -> Result<()> {
        two_lengths(device, |rng, len| check_scans(device, &integers(rng, len), Min, i8::min))
    }
}

on_backends! { [emulator]
    fn elements_that_fill_a_tile_or_do_not_fit_one(device: &Device) -> Result<()> {
        let rng = &mut Rng::with_seed(3);
        tiled(|| check_columns::<18>(device, rng).and(check_columns::<19>(device, rng)))
    }
}
