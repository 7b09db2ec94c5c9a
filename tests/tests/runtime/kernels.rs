//! The kernels that several topics use.

use gpu_runtime::prelude::*;

#[kernel]
pub fn add(amount: u32, values: &mut [u32]) {
    values[global_id().x] += amount;
}

#[kernel]
pub fn double(input: &[u32], output: &mut [u32]) {
    let i = global_id().x;
    output[i] = 2 * input[i];
}

/// Takes a while, in a way that no compiler can shorten.
#[kernel]
pub fn churn(rounds: u32, values: &mut [u32]) {
    let i = global_id().x;
    let mut value = values[i];
    for _ in 0..rounds {
        value = (value ^ (value >> 7)).wrapping_mul(31).wrapping_add(1);
    }
    values[i] = value;
}

pub fn churned(rounds: u32, value: u32) -> u32 {
    (0..rounds).fold(value, |value, _| (value ^ (value >> 7)).wrapping_mul(31).wrapping_add(1))
}

/// Counts how often each cell of a box is visited.
#[kernel]
pub fn visit(counts: &mut [u32]) {
    let (at, size) = (global_id(), global_size());
    counts[(at.z * size.y + at.y) * size.x + at.x] += 1;
}
