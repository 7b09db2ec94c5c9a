//! A trained model, and reads of DNA. These kernels are held out: do not tune the CPU back end on them.

use gpu_runtime::{View3, View3Mut};

use super::*;

pub const KERNELS: &[Kernel] = kernels! {
    "depthwise" => depthwise_case,
    "minimizers" => minimizers_case,
};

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
