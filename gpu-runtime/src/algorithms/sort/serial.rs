//! A pass of the sort with one thread to a block.

use super::{DIGITS, Pass, slot};
use crate::{algorithms::strategy::own_span, prelude::*};

#[kernel]
pub(super) fn count_digits<K: Int>(keys: &[K], pass: Pass, counts: &mut [usize]) {
    let mut own = [0; DIGITS];
    for &key in &keys[own_span(keys.len(), pass.span)] {
        own[pass.digit(key)] += 1;
    }
    for (digit, &count) in own.iter().enumerate() {
        counts[slot(digit)] = count;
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
    let mut next: [usize; DIGITS] = std::array::from_fn(|digit| starts[slot(digit)]);
    let mut write = |digit: usize, end: usize, keys: &[K], values: &[V]| {
        let (from, to) = (digit * batch..end, next[digit]..next[digit] + (end - digit * batch));
        next[digit] = to.end;
        sorted_keys[to.clone()].copy_from_slice(&keys[from.clone()]);
        sorted_values[to].copy_from_slice(&values[from]);
    };
    let mut free: [usize; DIGITS] = std::array::from_fn(|digit| digit * batch);
    let ends: [usize; DIGITS] = std::array::from_fn(|digit| (digit + 1) * batch);
    for (&key, &value) in keys[own.clone()].iter().zip(&values[own]) {
        let digit = pass.digit(key);
        let at = free[digit];
        (staged_keys[at], staged_values[at], free[digit]) = (key, value, at + 1);
        if at + 1 == ends[digit] {
            write(digit, at + 1, staged_keys, staged_values);
            free[digit] = digit * batch;
        }
    }
    for (digit, &end) in free.iter().enumerate() {
        write(digit, end, staged_keys, staged_values);
    }
}
