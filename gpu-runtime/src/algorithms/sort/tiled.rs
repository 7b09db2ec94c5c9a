//! A pass of the sort for GPUs. A block has a thread for each digit, and takes its span a tile at a time.

use super::{DIGITS, Pass, slot};
use crate::{
    SharedSlice,
    algorithms::strategy::{THREADS, WARP, own_span, tile_thread},
    block,
    prelude::*,
    warp,
};

const WARPS: usize = THREADS / WARP;
const MAX_ITEMS: usize = 16;
const _: () = assert!(THREADS == DIGITS && THREADS * MAX_ITEMS <= u16::MAX as usize);

/// The keys that each thread has in a tile. With their origins, they take 16 KiB of shared memory at most.
pub(super) const fn items<K, V>() -> usize {
    let fitting = 64 / (size_of::<K>() + if size_of::<V>() > 0 { size_of::<u16>() } else { 0 });
    if fitting < MAX_ITEMS { fitting } else { MAX_ITEMS }
}

#[kernel]
pub(super) fn count_digits<K: Int>(keys: &[K], pass: Pass, counts: &mut [usize]) {
    let (own, thread) = (shared::<[u32; DIGITS]>(), tile_thread());
    own[thread] = 0;
    sync_threads();
    let mut rest = &keys[own_span(keys.len(), pass.span)];
    while rest.len() >= THREADS * MAX_ITEMS {
        let tile = &rest[..THREADS * MAX_ITEMS];
        let digits: [usize; MAX_ITEMS] =
            std::array::from_fn(|item| pass.digit(tile[item * THREADS + thread]));
        for item in 0..MAX_ITEMS {
            atomic_add(&mut own[digits[item]], 1);
        }
        rest = &rest[tile.len()..];
    }
    for i in (thread..rest.len()).step_by(THREADS) {
        atomic_add(&mut own[pass.digit(rest[i])], 1);
    }
    sync_threads();
    counts[slot(thread)] = own[thread] as usize;
}

/// Sorts each tile by its digits in shared memory, so that neighbouring threads write neighbouring elements.
/// `staged` holds the keys then, and `origins` where in the tile they were, if there are values.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub(super) fn distribute<K: Int, V: DeviceCopy>(
    keys: &[K],
    values: &[V],
    pass: Pass,
    starts: &[usize],
    mut staged: SharedSlice<K>,
    mut origins: SharedSlice<u16>,
    sorted_keys: &mut [K],
    sorted_values: &mut [V],
) {
    let (items, has_values) = (const { items::<K, V>() }, size_of::<V>() > 0);
    let (thread, tile, span) = (tile_thread(), THREADS * items, own_span(keys.len(), pass.span));
    let (warp, first_own) = (thread / WARP, thread / WARP * WARP * items + thread % WARP);
    let staged = &mut staged[..tile];
    // For each warp and digit, a count of its keys, and then where the first of them is staged.
    let places = shared::<[[u16; DIGITS]; WARPS]>();
    // For each digit, how far its keys move from where they are staged.
    let moves = shared::<[usize; DIGITS]>();
    let mut next = starts[slot(thread)];

    for first in span.clone().step_by(tile) {
        let keys = &keys[first..][..tile.min(span.end - first)];
        let (mut own, mut ranks) = ([K::ZERO; MAX_ITEMS], [0; MAX_ITEMS]);
        // What is past the end is staged last.
        for item in 0..items {
            own[item] = keys.get(first_own + item * WARP).copied().unwrap_or(pass.greatest());
        }
        for part in 0..DIGITS / WARP {
            places[warp][part * WARP + thread % WARP] = 0;
        }
        warp::sync();
        for item in 0..items {
            ranks[item] = rank_in_warp(pass.digit(own[item]), &mut places[warp]);
        }
        sync_threads();

        let count: u32 = places.iter().map(|counts| u32::from(counts[thread])).sum();
        let mut place = block::exclusive_scan(count, 0, |a, b| a + b);
        moves[thread] = next.wrapping_sub(place as usize);
        next += count as usize;
        for counts in places.iter_mut() {
            place += u32::from(std::mem::replace(&mut counts[thread], place as u16));
        }
        sync_threads();

        for item in 0..items {
            let at = (u32::from(places[warp][pass.digit(own[item])]) + ranks[item]) as usize % tile;
            staged[at] = own[item];
            if has_values {
                origins[at] = (first_own + item * WARP) as u16;
            }
        }
        sync_threads();

        for item in 0..items {
            let at = item * THREADS + thread;
            if at < keys.len() {
                let key = staged[at];
                let to = moves[pass.digit(key)].wrapping_add(at);
                sorted_keys[to] = key;
                if has_values {
                    sorted_values[to] = values[first + usize::from(origins[at])];
                }
            }
        }
    }
}

/// Counts each lane's digit, and returns how often the warp had it before: in earlier calls or lower lanes.
#[device]
fn rank_in_warp(digit: usize, counts: &mut [u16; DIGITS]) -> u32 {
    let alike = |bit: u32| {
        let is_set = digit as u32 & 1 << bit != 0;
        warp::ballot(is_set) ^ (is_set as u32).wrapping_sub(1)
    };
    let peers = alike(0) & alike(1) & alike(2) & alike(3) & alike(4) & alike(5) & alike(6) & alike(7);
    let own = 1 << (thread_idx().x % WARP);
    let rank = u32::from(counts[digit]) + (peers & (own - 1)).count_ones();
    warp::sync();
    if peers & own.wrapping_neg() == own {
        counts[digit] = rank as u16 + 1;
    }
    warp::sync();
    rank
}
