//! The CPU device against rayon, on the same threads.

use std::{hint::black_box, time::Duration};

use anyhow::{Result, ensure};
use gpu_runtime::{algorithms, prelude::*};
use rayon::prelude::*;

use super::{Table, whole_floats};
use crate::{
    contest::timed,
    host::{self, native},
};

const CHUNK: usize = 1 << 16;

pub fn print(table: &Table) -> Result<()> {
    let device = Device::cpu();
    table.start(&format!("Algorithms on {device}, {}, against rayon", device.info().description));
    let (integers, floats) = (host::copy(&table.integers()), host::copy(&whole_floats(table.len, 1)));
    let wrapping = |values: &[u32]| values.par_iter().copied().reduce(|| 0, u32::wrapping_add);
    let chunked = |values: &[u32]| values.par_chunks(CHUNK).map(wrapping_sum).reduce(|| 0, u32::wrapping_add);
    sum(table, &device, "sum of u32", &integers, [wrapping, chunked])?;
    sum(table, &device, "sum of f32", &floats, [|values| values.par_iter().sum(), sum_in_columns])?;
    scan(table, &device, &integers)?;
    sort(table, &device, &integers)
}

fn time_of<R>(work: impl FnOnce() -> R) -> Result<Duration> {
    timed(|| {
        black_box(work());
        Ok(())
    })
}

fn wrapping_sum(values: &[u32]) -> u32 {
    native!(values.iter().fold(0, |sum, &value| value.wrapping_add(sum)))
}

/// Keeps many sums at once, which lets the compiler use vectors.
fn sum_in_columns(values: &[f32]) -> f32 {
    let of_chunk = |chunk: &[f32]| {
        native!({
            let ((rows, rest), mut sums) = (chunk.as_chunks::<32>(), [0.0; 32]);
            rows.iter().for_each(|row| sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value));
            sums.iter().chain(rest).sum::<f32>()
        })
    };
    values.par_chunks(CHUNK).map(of_chunk).sum()
}

fn sum<T: Scalar>(
    table: &Table,
    device: &Device,
    name: &str,
    values: &[T],
    peers: [fn(&[T]) -> T; 2],
) -> Result<()> {
    let buffer = device.upload(values)?;
    let total = algorithms::sum(&buffer)?;
    ensure!(peers.iter().all(|peer| peer(values) == total), "the {name} differs");
    let [first, second] = &mut peers.map(|peer| move || time_of(|| peer(values)));
    table.row(name, 0.9, &mut || timed(|| algorithms::sum(&buffer).map(drop)), &mut [first, second])
}

fn scan_from(mut total: u32, values: &mut [u32]) {
    for value in values {
        total = total.wrapping_add(*value);
        *value = total;
    }
}

fn scan_in_two_passes(values: &mut [u32]) {
    let mut totals: Vec<u32> = values.par_chunks(CHUNK).map(wrapping_sum).collect();
    totals.insert(0, 0);
    scan_from(0, &mut totals);
    values.par_chunks_mut(CHUNK).zip(totals).for_each(|(chunk, before)| scan_from(before, chunk));
}

fn scan(table: &Table, device: &Device, values: &[u32]) -> Result<()> {
    let mut buffer = device.upload(values)?;
    algorithms::inclusive_sum(&mut buffer)?;
    let mut peers = [|values: &mut [u32]| scan_from(0, values), scan_in_two_passes]
        .map(|peer| (peer, host::copy(values)));
    for (peer, values) in &mut peers {
        peer(values);
        ensure!(values[..] == buffer.to_vec()?, "the scan differs");
    }
    let [first, second] = &mut peers.map(|(peer, mut values)| move || time_of(|| peer(&mut values)));
    table.row(
        "scan of u32",
        0.9,
        &mut || timed(|| algorithms::inclusive_sum(&mut buffer)),
        &mut [first, second],
    )
}

fn sort(table: &Table, device: &Device, keys: &[u32]) -> Result<()> {
    let (mut buffer, mut sorted) = (device.upload(keys)?, host::copy(keys));
    algorithms::sort(&mut buffer)?;
    sorted.par_sort_unstable();
    ensure!(buffer.to_vec()? == sorted[..], "the sort differs");
    let mut ours = || {
        buffer.copy_from(keys)?;
        timed(|| algorithms::sort(&mut buffer))
    };
    let mut peer = || {
        sorted.copy_from_slice(keys);
        time_of(|| sorted.par_sort_unstable())
    };
    table.row("sort of u32", 1.5, &mut ours, &mut [&mut peer])
}
