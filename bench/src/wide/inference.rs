//! Trained models, and reads of DNA. These kernels are held out: do not tune the CPU back end on them.

use gpu_runtime::{View2, View3, View3Mut};

use super::*;

pub const KERNELS: &[Kernel] = kernels! {
    "q4-matvec" => q4_matvec_case,
    "depthwise" => depthwise_case,
    "forest" => forest_case,
    "minimizers" => minimizers_case,
};

/// 32 weights of four bits, with their scale.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Weights {
    scale: f32,
    nibbles: [u8; 16],
}

const TEAM: usize = 8;

/// A quantised matrix times a vector, with a block of eight threads for each row.
#[kernel]
fn q4_matvec(matrix: View2<Weights>, vector: &[f32], product: &mut [f32]) {
    let sums = shared::<[f32; TEAM]>();
    let (t, row) = (thread_idx().x, block_idx().x);
    let mut sum = 0.0;
    for group in (t..matrix.shape()[1]).step_by(TEAM) {
        let weights = matrix[[row, group]];
        let mut part = 0.0;
        for (k, &byte) in weights.nibbles.iter().enumerate() {
            part += ((byte & 15) as i32 - 8) as f32 * vector[32 * group + k];
            part += ((byte >> 4) as i32 - 8) as f32 * vector[32 * group + 16 + k];
        }
        sum += weights.scale * part;
    }
    sums[t] = sum;
    sync_threads();
    if t == 0 {
        product[row] = sums.iter().sum();
    }
}

fn q4_matvec_case(data: &mut Data) -> Result<Case<f32>> {
    let (rows, groups) = data.pick((16, 20), (1024, 128));
    let matrix =
        data.random([rows, groups], |rng| Weights { scale: rng.f32(), nibbles: rng.u128(..).to_le_bytes() })?;
    let vector = data.random([32 * groups], |rng| rng.f32() - 0.5)?;
    Case::new(Threads::in_blocks(rows * TEAM, TEAM), data.zeros([rows])?, move |product, run| {
        run(q4_matvec(&matrix, &vector, product))
    })
}

/// A 3×3 depthwise convolution of 8-bit activations, with a stride of two, a padded border and the channels last.
#[kernel]
fn depthwise(input: View3<i8>, filters: View3<i8>, biases: &[i32], scales: &[i32], mut output: View3Mut<i8>) {
    let [height, width, channels] = input.shape();
    let (channel, x, y) = (global_id().x % channels, global_id().x / channels, global_id().y);
    let mut sum = biases[channel];
    for dy in 0..3 {
        for dx in 0..3 {
            let (row, col) = (2 * y + dy, 2 * x + dx);
            if (1..=height).contains(&row) && (1..=width).contains(&col) {
                sum += input[[row - 1, col - 1, channel]] as i32 * filters[[dy, dx, channel]] as i32;
            }
        }
    }
    let scaled = (sum as i64 * scales[channel] as i64 + (1 << 37)) >> 38;
    output[[y, x, channel]] = scaled.clamp(0, 127) as i8;
}

fn depthwise_case(data: &mut Data) -> Result<Case<i8, 3>> {
    let (side, channels) = data.pick((8, 24), (112, 96));
    let input = data.random([2 * side, 2 * side, channels], |rng| rng.i8(..))?;
    let filters = data.random([3, 3, channels], |rng| rng.i8(..))?;
    let biases = data.random([channels], |rng| rng.i32(-5000..5000))?;
    let scales = data.random([channels], |rng| rng.i32(1 << 30..))?;
    let threads = Threads::automatic((side * channels, side));
    Case::new(threads, data.zeros([side, side, channels])?, move |output, run| {
        run(depthwise(&input, &filters, &biases, &scales, output))
    })
}

const FEATURES: usize = 24;
const CLASSES: usize = 10;

/// A test of a feature, whose two children are side by side. A leaf has no children, and has a class.
#[derive(Clone, Copy, Default, DeviceCopy)]
#[repr(C)]
struct Node {
    threshold: f32,
    children: u16,
    feature: u8,
    class: u8,
}

/// The class for which most of a random forest's trees vote. Tree `k` has its root in node `k`.
#[kernel]
fn forest(trees: usize, nodes: &[Node], samples: View2<f32>, classes: &mut [u8]) {
    let i = global_id().x;
    let mut votes = [0u16; CLASSES];
    for &root in &nodes[..trees] {
        let mut node = root;
        while node.children != 0 {
            let is_above = samples[[i, node.feature as usize]] > node.threshold;
            node = nodes[node.children as usize + is_above as usize];
        }
        votes[node.class as usize] += 1;
    }
    classes[i] = (0..CLASSES).max_by_key(|&class| votes[class]).unwrap() as u8;
}

fn forest_case(data: &mut Data) -> Result<Case<u8>> {
    let (n, trees) = data.pick((256, 8), (1 << 13, 32));
    let mut nodes = vec![Node::default(); trees];
    let mut unfinished: Vec<_> = (0..trees).map(|root| (root, 0)).collect();
    while let Some((node, depth)) = unfinished.pop() {
        let (rng, children) = (&mut data.rng, nodes.len());
        if depth < 3 || depth < 10 && rng.f32() < 0.8 {
            let feature = rng.u8(..FEATURES as u8);
            nodes[node] = Node { threshold: rng.f32(), children: children.try_into()?, feature, class: 0 };
            nodes.extend([Node::default(); 2]);
            unfinished.extend([(children, depth + 1), (children + 1, depth + 1)]);
        } else {
            nodes[node].class = rng.u8(..CLASSES as u8);
        }
    }
    let (nodes, samples) = (data.upload(&nodes)?, data.random([n, FEATURES], Rng::f32)?);
    Case::new(Threads::automatic(n), data.zeros([n])?, move |classes, run| {
        run(forest(trees, &nodes, &samples, classes))
    })
}

const READ: usize = 150;
const K: usize = 21;

/// The least hash among each read's runs of `K` known bases, on whichever strand spells the lesser number.
#[kernel]
fn minimizers(reads: &[u8], hashes: &mut [u64]) {
    let i = global_id().x;
    let (mut forward, mut reverse, mut known) = (0u64, 0u64, 0);
    let mut least = u64::MAX;
    for &letter in &reads[i * READ..(i + 1) * READ] {
        let base: u64 = match letter {
            b'A' => 0,
            b'C' => 1,
            b'G' => 2,
            b'T' => 3,
            _ => {
                known = 0;
                continue;
            }
        };
        forward = ((forward << 2) | base) & ((1 << (2 * K)) - 1);
        reverse = (reverse >> 2) | ((3 - base) << (2 * (K - 1)));
        known += 1;
        if known >= K {
            let mut hash = forward.min(reverse);
            hash = (hash ^ (hash >> 33)).wrapping_mul(0xff51_afd7_ed55_8ccd);
            hash = (hash ^ (hash >> 33)).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
            least = least.min(hash ^ (hash >> 33));
        }
    }
    hashes[i] = least;
}

fn minimizers_case(data: &mut Data) -> Result<Case<u64>> {
    let n = data.pick(128, 1 << 15);
    let reads =
        data.random([n * READ], |rng| if rng.u8(..) == 0 { b'N' } else { b"ACGT"[rng.usize(..4)] })?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |hashes, run| run(minimizers(&reads, hashes)))
}
