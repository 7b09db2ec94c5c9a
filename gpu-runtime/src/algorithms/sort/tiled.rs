//! A pass of the sort for GPUs. A block has a thread for each digit, and counts a span of tiles or moves one tile.

use super::{DIGIT_BITS, DIGITS, Pass, slot};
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

/// Where in a tile this thread's key of that number is. Each warp has a run of the keys.
#[device]
fn own_position(item: usize, items: usize) -> usize {
    (tile_thread() / WARP * items + item) * WARP + tile_thread() % WARP
}

/// This thread's keys of the tile that starts `keys`. Those past the end count as the greatest, so they come after all others.
#[device]
fn own_keys<K: Int>(keys: &[K], items: usize, pass: Pass) -> [K; MAX_ITEMS] {
    let mut own = [K::ZERO; MAX_ITEMS];
    if keys.len() >= THREADS * items {
        for item in 0..items {
            own[item] = keys[own_position(item, items)];
        }
    } else {
        for item in 0..items {
            own[item] = keys.get(own_position(item, items)).copied().unwrap_or(pass.greatest());
        }
    }
    own
}

/// `earlier` gets, for each tile and bin, the count in the tiles before it in its span.
#[kernel]
pub(super) fn count_digits<K: Int, V: DeviceCopy>(
    keys: &[K],
    pass: Pass,
    earlier: &mut [u32],
    counts: &mut [usize],
) {
    let (so_far, thread, items) = (shared::<[u32; DIGITS]>(), tile_thread(), const { items::<K, V>() });
    so_far[thread] = 0;
    for first in own_span(keys.len(), pass.span).step_by(THREADS * items) {
        let own = own_keys(&keys[first..], items, pass);
        earlier[first / (THREADS * items) * DIGITS + thread] = so_far[thread];
        sync_threads();
        for item in 0..items {
            atomic_add(&mut so_far[pass.bin(own[item])], 1);
        }
        sync_threads();
    }
    counts[slot(pass.digit_of(thread))] = so_far[thread] as usize;
}

/// Sorts a tile by its digits in shared memory, so that neighbouring threads write neighbouring elements. `staged` holds the
/// keys then, and `origins` where in the tile they were, if there are values.
///
/// `reach` has all the bits of an index into the keys, so that a launch's proof shows when 32 are enough.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub(super) fn distribute<K: Int, V: DeviceCopy>(
    keys: &[K],
    values: &[V],
    pass: Pass,
    earlier: &[u32],
    starts: &[usize],
    reach: usize,
    mut staged: SharedSlice<K>,
    mut origins: SharedSlice<u16>,
    sorted_keys: &mut [K],
    sorted_values: &mut [V],
) {
    let (items, has_values) = (const { items::<K, V>() }, size_of::<V>() > 0);
    let (thread, warp, tile) = (tile_thread(), tile_thread() / WARP, THREADS * items);
    let (first, staged) = (block_idx().x * tile, &mut staged[..tile]);
    let (keys, own_bin) = (&keys[first..], pass.digit_of(thread));
    let start = starts[thread * (starts.len() / DIGITS) + first / pass.span]
        + earlier[block_idx().x * DIGITS + own_bin] as usize;
    // For each warp and bin, a count of its keys, and then where the first of them is staged.
    let places = shared::<[[u16; DIGITS]; WARPS]>();
    // For each bin, how far its keys move from where they are staged.
    let moves = shared::<[usize; DIGITS]>();

    let (own, mut ranks) = (own_keys(keys, items, pass), [0; MAX_ITEMS]);
    for part in 0..DIGITS / WARP {
        places[warp][part * WARP + thread % WARP] = 0;
    }
    warp::sync();
    for item in 0..items {
        ranks[item] = rank_in_warp(pass.bin(own[item]), &mut places[warp]);
    }
    sync_threads();

    let count: u32 = places.iter().map(|counts| u32::from(counts[own_bin])).sum();
    let mut place = block::exclusive_scan(count, 0, |a, b| a + b);
    moves[own_bin] = start.wrapping_sub(place as usize);
    for counts in places.iter_mut() {
        place += u32::from(std::mem::replace(&mut counts[own_bin], place as u16));
    }
    sync_threads();

    // All reads come first, as the compiler would not move one past a write.
    for item in 0..items {
        ranks[item] += u32::from(places[warp][pass.bin(own[item])]);
    }
    for item in 0..items {
        let at = ranks[item] as usize % tile;
        staged[at] = own[item];
        if has_values {
            origins[at] = own_position(item, items) as u16;
        }
    }
    sync_threads();

    // No place is past the end. Saying so spares the checks, whose branches would make each key wait for the one before.
    let mut write = |at: usize| {
        let key = staged[at];
        let to = (moves[pass.bin(key)].wrapping_add(at) & reach).min(sorted_keys.len() - 1);
        sorted_keys[to] = key;
        if has_values {
            sorted_values[to] = values[(first + usize::from(origins[at])).min(values.len() - 1)];
        }
    };
    if keys.len() >= tile {
        for item in 0..items {
            write(item * THREADS + thread);
        }
    } else {
        for at in (thread..keys.len()).step_by(THREADS) {
            write(at);
        }
    }
}

/// Counts each lane's bin, and returns how often the warp had it before: in earlier calls or lower lanes.
#[device]
fn rank_in_warp(bin: usize, counts: &mut [u16; DIGITS]) -> u32 {
    // With each ballot used before the next is taken, NVIDIA's assembler tests seven of the bits at once.
    let mut peers = u32::MAX;
    for bit in 0..DIGIT_BITS {
        let is_set = bin as u32 & 1 << bit != 0;
        peers &= warp::ballot(is_set) ^ (is_set as u32).wrapping_sub(1);
    }
    let own = 1 << (thread_idx().x % WARP);
    let rank = u32::from(counts[bin]) + (peers & (own - 1)).count_ones();
    warp::sync();
    if peers & own.wrapping_neg() == own {
        counts[bin] = (rank + 1) as u16;
    }
    warp::sync();
    rank
}
