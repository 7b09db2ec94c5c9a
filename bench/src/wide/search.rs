//! Look-ups, in which each thread takes its own way through memory.

use super::*;

pub const KERNELS: &[Kernel] = kernels! {
    "binary-search" => binary_search_case,
    "hash-join" => hash_join_case,
    "k-nearest" => k_nearest_case,
    "kd-tree" => kd_tree_case,
};

/// How many of the sorted keys are below each query.
#[kernel]
fn binary_search(keys: &[i32], queries: &[i32], ranks: &mut [u32]) {
    let i = global_id().x;
    let (mut low, mut high) = (0, keys.len());
    while low < high {
        let middle = low + (high - low) / 2;
        if keys[middle] < queries[i] {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    ranks[i] = low as u32;
}

fn binary_search_case(data: &mut Data) -> Result<Case<u32>> {
    let (n, len) = data.pick((512, 1000), (1 << 19, 100_000));
    let keys: Vec<i32> = (0..len).map(|k| 100 * k + data.rng.i32(0..100)).collect();
    let (keys, queries) = (data.upload(&keys)?, data.random([n], |rng| rng.i32(0..100 * len))?);
    Case::new(Threads::automatic(n), data.zeros([n])?, move |out, run| {
        run(binary_search(&keys, &queries, out))
    })
}

const VACANT: u64 = 0;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Slot {
    key: u64,
    value: i64,
}

/// The slot that holds a key, or the vacant one where it belongs. The table's length is a power of two.
#[device]
fn probe(table: &[Slot], key: u64) -> usize {
    let mut mixed = (key ^ (key >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    let mut at = (mixed ^ (mixed >> 31)) as usize & (table.len() - 1);
    while table[at].key != key && table[at].key != VACANT {
        at = (at + 1) & (table.len() - 1);
    }
    at
}

#[kernel]
fn hash_join(table: &[Slot], keys: &[u64], values: &mut [i64]) {
    let i = global_id().x;
    let slot = table[probe(table, keys[i])];
    values[i] = if slot.key == VACANT { -1 } else { slot.value };
}

fn hash_join_case(data: &mut Data) -> Result<Case<i64>> {
    let (n, len) = data.pick((512, 256), (1 << 20, 1 << 16));
    let key = |rng: &mut Rng| rng.u64(1..len as u64) * 0x1_0000_0001;
    let mut table = vec![Slot { key: VACANT, value: 0 }; len];
    for value in 0..len as i64 / 2 {
        let key = key(&mut data.rng);
        let at = probe(&table, key);
        table[at] = Slot { key, value };
    }
    let (table, keys) = (data.upload(&table)?, data.random([n], key)?);
    Case::new(Threads::automatic(n), data.zeros([n])?, move |out, run| run(hash_join(&table, &keys, out)))
}

const NEIGHBOURS: usize = 8;
const CLASSES: usize = 10;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Sample {
    features: [f32; 4],
    class: u32,
}

/// Classifies each query by a vote of its nearest samples, which an insertion sort keeps.
#[kernel]
fn k_nearest(samples: &[Sample], queries: &[[f32; 4]], classes: &mut [u32]) {
    let query = queries[global_id().x];
    let mut nearest = [(f32::INFINITY, 0); NEIGHBOURS];
    for sample in samples {
        let distance: f32 = query.iter().zip(&sample.features).map(|(a, b)| (a - b) * (a - b)).sum();
        if distance < nearest[NEIGHBOURS - 1].0 {
            let mut at = NEIGHBOURS - 1;
            while at > 0 && nearest[at - 1].0 > distance {
                nearest[at] = nearest[at - 1];
                at -= 1;
            }
            nearest[at] = (distance, sample.class);
        }
    }
    let mut votes = [0_u32; CLASSES];
    for (_, class) in nearest {
        votes[class as usize] += 1;
    }
    classes[global_id().x] = (0..CLASSES).max_by_key(|&class| votes[class]).unwrap() as u32;
}

fn k_nearest_case(data: &mut Data) -> Result<Case<u32>> {
    let (n, len) = data.pick((128, 40), (1 << 13, 400));
    let features = |rng: &mut Rng| std::array::from_fn(|_| rng.f32());
    let sample = |rng: &mut Rng| Sample { features: features(rng), class: rng.u32(..CLASSES as u32) };
    let (samples, queries) = (data.random([len], sample)?, data.random([n], features)?);
    Case::new(Threads::automatic(n), data.zeros([n])?, move |out, run| {
        run(k_nearest(&samples, &queries, out))
    })
}

/// Counts the points within a radius of each query. The middle of a range of the tree splits the rest of it.
#[kernel]
fn kd_tree(radius: f32, tree: &[[f32; 2]], queries: &[[f32; 2]], counts: &mut [u32]) {
    let query = queries[global_id().x];
    let mut stack = [(0_u32, 0_u32, 0_u32); 24];
    stack[0] = (0, tree.len() as u32, 0);
    let (mut depth, mut count) = (1, 0);
    while depth > 0 {
        depth -= 1;
        let (start, end, axis) = stack[depth];
        let middle = (start + end) / 2;
        let point = tree[middle as usize];
        let offset = [query[0] - point[0], query[1] - point[1]];
        if offset[0] * offset[0] + offset[1] * offset[1] <= radius * radius {
            count += 1;
        }
        if start < middle && offset[axis as usize] <= radius {
            stack[depth] = (start, middle, 1 - axis);
            depth += 1;
        }
        if middle + 1 < end && offset[axis as usize] >= -radius {
            stack[depth] = (middle + 1, end, 1 - axis);
            depth += 1;
        }
    }
    counts[global_id().x] = count;
}

fn arrange_as_tree(points: &mut [[f32; 2]], axis: usize) {
    if points.len() > 1 {
        let (below, _, above) =
            points.select_nth_unstable_by(points.len() / 2, |a, b| a[axis].total_cmp(&b[axis]));
        arrange_as_tree(below, 1 - axis);
        arrange_as_tree(above, 1 - axis);
    }
}

fn kd_tree_case(data: &mut Data) -> Result<Case<u32>> {
    let (n, len, radius) = data.pick((128, 200, 0.1), (1 << 15, 10_000, 0.015));
    let point = |rng: &mut Rng| [rng.f32(), rng.f32()];
    let mut tree: Vec<_> = (0..len).map(|_| point(&mut data.rng)).collect();
    arrange_as_tree(&mut tree, 0);
    let (tree, queries) = (data.upload(&tree)?, data.random([n], point)?);
    Case::new(Threads::automatic(n), data.zeros([n])?, move |counts, run| {
        run(kd_tree(radius, &tree, &queries, counts))
    })
}
