//! `device_fn!`.

use gpu_runtime::algorithms::{self, Map};

use super::support::*;

#[kernel]
fn apply(change: impl Fn(u32) -> u32, values: &mut [u32]) {
    let value = &mut values[global_id().x];
    *value = change(*value);
}

#[kernel(no_simd)]
fn tabulate<F: Fn(usize, &Body) -> f32>(entry: F, body: &Body, table: &mut [f32]) {
    table[global_id().x] = entry(global_id().x, body);
}

fn scale(factor: f32) -> impl Map<f32, Output = f32> {
    device_fn!(move |x| x * factor)
}

on_every_backend! {
    fn a_kernel_takes_a_closure_that_borrows(device: &Device) -> Result<()> {
        let (table, offsets, mut values) = (device.upload(&[10, 20, 30])?, vec![1, 2], [2, 0, 1]);
        let (shift, more) = (1u8, 100);
        apply(device_fn!(|n| (table[n as usize] << shift) + offsets[n.min(1) as usize] + more), &mut values).launch(device, 3)?;
        assert_eq!(values, [162, 121, 142]);
        Ok(())
    }
}

on_backends! { [cpu, emulator]
    fn a_kernel_takes_a_closure_or_a_path(device: &Device) -> Result<()> {
        let (mut values, mut table, gravity) = ([2, 3], [0.0; 2], 2.0);
        for power in [1, 2] {
            apply(device_fn!(|n| n.pow(power) + 1), &mut values).launch(device, 2)?;
        }
        apply(device_fn!(square), &mut values).launch(device, 2)?;
        assert_eq!(values, [100, 289]);
        let entry = device_fn!(|i: usize, body: &Body| body.weight(gravity) + i as f32);
        tabulate(entry, &Body { mass: 4.0, id: 0 }, &mut table).launch(device, 2)?;
        assert_eq!(table, [8.0, 9.0]);
        Ok(())
    }

    fn algorithms_take_maps_and_combines(device: &Device) -> Result<()> {
        let (mut x, y, floor) = (device.upload(&[1.0f32, 4.0, 9.0])?, device.upload(&[1.0f32, 0.0, -1.0])?, 2.5);
        algorithms::map_in_place(&mut x, device_fn!(|x| x.sqrt().max(floor)))?;
        algorithms::map_in_place(&mut x, scale(2.0))?;
        algorithms::zip_map_in_place(&mut x, &y, device_fn!(|x, y| x + y))?;
        assert_eq!(x.to_vec()?, [6.0, 5.0, 5.0]);
        let digits = device_fn!((0u32, 1u32), |a, b| (a.0 * b.1 + b.0, a.1 * b.1));
        assert_eq!(algorithms::map_reduce(&x, device_fn!(|x| (x as u32, 10)), digits)?.0, 655);
        let mut peaks = device.upload(&[1, 3, 2])?;
        algorithms::inclusive_scan(&mut peaks, device_fn!(0, u32::max))?;
        assert_eq!(algorithms::map_reduce(&peaks, device_fn!(square), algorithms::Sum)?, 19);
        Ok(())
    }

    fn a_map_can_be_called_anywhere(device: &Device) -> Result<()> {
        let (triple, x) = (scale(3.0), [1.0, 2.0]);
        same!(device, x.par_iter().map(|&x| triple.apply(x)).collect::<Vec<_>>());
        Ok(())
    }
}
