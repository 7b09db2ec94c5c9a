//! Views with several axes, constant memory, and shared memory that the launch sizes.

use gpu_runtime::{ConstantSlice, SharedSlice, View2, View2Mut, View3, View3Mut};

use crate::support::*;

#[device]
fn row_sum(matrix: &View2<u32>, row: usize) -> u32 {
    (0..matrix.shape()[1]).map(|column| matrix[[row, column]]).sum()
}

#[kernel]
fn transpose(from: View2<u32>, mut to: View2Mut<u32>) {
    let Dim3 { x, y, .. } = global_id();
    to[[x, y]] = from[[y, x]];
    to[[x, y]] += 1000 * row_sum(&from, y);
}

#[kernel]
fn turn_axes(from: View3<u32>, mut to: View3Mut<u32>, mut sums: View2Mut<u32>) {
    let (Dim3 { x, y, z }, [depth, ..]) = (global_id(), from.shape());
    to[[x, depth - 1 - z, y]] = from[[z, y, x]];
    atomic_add(&mut sums[[y, x]], from[[z, y, x]]);
}

#[kernel]
fn read_at(at: [usize; 3], block: View3<u32>, out: &mut u32) {
    *out = block[at];
}

#[device]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[kernel]
fn convolve(weights: ConstantSlice<f32>, pick: usize, signal: &[f32], out: &mut [f32]) {
    let i = global_id().x;
    out[i] = dot(&weights, &signal[i..]) + weights[(i + pick) % 3 + pick] * weights.len() as f32;
}

#[kernel]
fn staged(mut bytes: SharedSlice<u8>, spare: SharedSlice<u16>, mut words: SharedSlice<u64>, out: &mut [u64]) {
    let (t, i, fixed) = (thread_idx().x, global_id().x, shared::<[u32; 64]>());
    bytes[t] = t as u8;
    words[t] = (i as u64) << 32;
    fixed[t] = 1000;
    sync_threads();
    let other = block_dim().x - 1 - t;
    let lengths = bytes.len() + spare.len() + words.len();
    out[i] = words[other] + bytes[other] as u64 + fixed[other] as u64 + lengths as u64;
}

on_every_backend! {
    fn two_axes(device: &Device) -> Result<()> {
        let cells = small_numbers(5 * 37);
        let (from, mut to) = (device.upload_shaped([5, 37], &cells)?, device.zeros_shaped([37, 5])?);
        transpose(&from, &mut to).launch(device, (37, 5))?;
        let sums = Vec::from_iter(cells.chunks(37).map(|row| row.iter().sum::<u32>()));
        let expected = |i: usize| cells[i % 5 * 37 + i / 5] + 1000 * sums[i % 5];
        assert_same(&to.to_vec()?, &Vec::from_iter((0..5 * 37).map(expected)));
        Ok(())
    }

    fn three_axes(device: &Device) -> Result<()> {
        let cells = small_numbers(3 * 4 * 9);
        let from = device.upload_shaped([3, 4, 9], &cells)?;
        let (mut to, mut sums) = (device.zeros_shaped([9, 3, 4])?, device.zeros_shaped([4, 9])?);
        turn_axes(&from, &mut to, &mut sums).launch(device, (9, 4, 3))?;
        let turned = |i: usize| cells[(2 - i / 4 % 3) * 36 + i % 4 * 9 + i / 12];
        assert_same(&to.to_vec()?, &Vec::from_iter((0..108).map(turned)));
        let sum = |i: usize| cells[i] + cells[36 + i] + cells[72 + i];
        assert_same(&sums.to_vec()?, &Vec::from_iter((0..36).map(sum)));
        Ok(())
    }

    fn each_axis_is_checked(device: &Device) -> Result<()> {
        let (block, mut out) = (device.upload_shaped([2, 3, 4], &Vec::from_iter(0..24))?, 0);
        for (at, len, index) in [([0, 0, 4], 4, 4), ([0, 5, 0], 3, 5), ([2, 0, 0], 2, 2)] {
            let error = failure(read_at(at, &block, &mut out).launch(device, 1));
            assert!(error.contains(file!()), "{error}");
            assert!(error.contains(&format!("the len is {len} but the index is {index}")), "{error}");
        }
        read_at([1, 2, 3], &block, &mut out).launch(device, 1)?;
        assert_eq!(out, 23);
        Ok(())
    }

    fn constant_memory(device: &Device) -> Result<()> {
        let (weights, mut out) = ([0.25, 0.5, 0.1], [0.0; 50]);
        let signal = Vec::from_iter(small_numbers(50).into_iter().map(|n| n as f32));
        convolve(&weights, 0, &signal, &mut out).launch(device, 50)?;
        assert_eq!(out, std::array::from_fn(|i| dot(&weights, &signal[i..]) + weights[i % 3] * 3.0));
        let error = failure(convolve(&weights, 1, &signal, &mut out).launch(device, 50));
        assert!(error.ends_with("the len is 3 but the index is 3"), "{error}");
        Ok(())
    }

    fn shared_slices_stay_apart(device: &Device) -> Result<()> {
        let mut out = [0; 105];
        staged(35, 0, 40, &mut out).launch(device, Grid::new(3, 35))?;
        let other = |i: usize| 34 - i as u64 % 35;
        assert_eq!(out, std::array::from_fn(|i| ((i as u64 / 35 * 35 + other(i)) << 32) + other(i) + 1075));
        let error = failure(staged(34, 0, 40, &mut out).launch(device, Grid::new(3, 35)));
        assert!(error.ends_with("the len is 34 but the index is 34"), "{error}");
        Ok(())
    }
}
