//! Transposes.

use std::fmt::Debug;

use crate::support::*;

fn check_transpose<T: DeviceCopy + PartialEq + Debug>(
    device: &Device,
    cells: &[T],
    [rows, columns]: [usize; 2],
) -> Result<()> {
    let mut output = device.zeros_shaped([columns, rows])?;
    algorithms::transpose(&device.upload_shaped([rows, columns], cells)?, &mut output)?;
    let expected: Vec<_> = (0..cells.len()).map(|i| cells[i % rows * columns + i / rows]).collect();
    assert_same(&output.to_vec()?, &expected);
    Ok(())
}

on_every_backend! {
    fn transposes_of_any_shape(device: &Device) -> Result<()> {
        each_strategy(device, |rng, _| {
            for shape @ [rows, columns] in [[0, 3], [1, 1], [1, 70], [64, 32], [rng.usize(33..99), rng.usize(33..99)]] {
                check_transpose::<u32>(device, &integers(rng, rows * columns), shape)?;
            }
            check_transpose(device, &random(35, || [rng.u64(..); 4]), [5, 7])
        })
    }
}
