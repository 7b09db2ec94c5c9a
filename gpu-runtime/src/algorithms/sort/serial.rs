//! A pass of the sort with one thread to a block.

use super::{DIGITS, Pass, slot};
use crate::{algorithms::strategy::own_span, prelude::*};

#[kernel]
pub(super) fn count_digits<K: Int>(keys: &[K], pass: Pass, counts: &mut [usize]) {
    let keys = &keys[own_span(keys.len(), pass.span)];
    let mut own = [0; DIGITS];
    let mut count = |pass: Pass| keys.iter().for_each(|&key| own[pass.bin(key)] += 1);
    // For integers, this leaves a third less to do.
    if pass.flipped_if_negative == 0 {
        count(Pass { flipped_if_negative: 0, ..pass })
    } else {
        count(pass)
    }
    for (bin, &count) in own.iter().enumerate() {
        counts[slot(pass.digit_of(bin))] = count;
    }
}

/// The keys of one digit that a block gathers before it writes them. Writing to all digits' places by turns
/// would wait for memory at each cache line. It is an odd number of lines, which spreads digits over the cache.
pub(super) fn batch<K, V>(span: usize) -> usize {
    (15 * 64 / size_of::<K>().max(size_of::<V>())).min(span / DIGITS).max(1)
}

/// `staged_keys` and `staged_values` have a batch for each digit of each block.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub(super) fn distribute<K: Int, V: DeviceCopy>(
    keys: &[K],
    values: &[V],
    pass: Pass,
    starts: &[usize],
    staged_keys: &mut [K],
    staged_values: &mut [V],
    sorted_keys: &mut [K],
    sorted_values: &mut [V],
) {
    let (own, batch) = (own_span(keys.len(), pass.span), staged_keys.len() / grid_dim().x / DIGITS);
    let room = own_span(staged_keys.len(), DIGITS * batch);
    let (staged_keys, staged_values) = (&mut staged_keys[room.clone()], &mut staged_values[room]);
    let mut next: [usize; DIGITS] = std::array::from_fn(|bin| starts[slot(pass.digit_of(bin))]);
    let mut write = |bin: usize, end: usize, keys: &[K], values: &[V]| {
        let (from, to) = (bin * batch..end, next[bin]..next[bin] + (end - bin * batch));
        next[bin] = to.end;
        sorted_keys[to.clone()].copy_from_slice(&keys[from.clone()]);
        sorted_values[to].copy_from_slice(&values[from]);
    };
    let mut free: [usize; DIGITS] = std::array::from_fn(|bin| bin * batch);
    let ends: [usize; DIGITS] = std::array::from_fn(|bin| (bin + 1) * batch);
    for (&key, &value) in keys[own.clone()].iter().zip(&values[own]) {
        let bin = pass.bin(key);
        let at = free[bin];
        (staged_keys[at], staged_values[at], free[bin]) = (key, value, at + 1);
        if at + 1 == ends[bin] {
            write(bin, at + 1, staged_keys, staged_values);
            free[bin] = bin * batch;
        }
    }
    for (bin, &end) in free.iter().enumerate() {
        write(bin, end, staged_keys, staged_values);
    }
}
