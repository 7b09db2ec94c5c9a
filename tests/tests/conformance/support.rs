//! Inputs, and comparison with plain Rust.

use std::fmt::Debug;

pub use gpu_runtime::{FaultKind, Result, prelude::*};
pub use gpu_tests::{on_backends, on_every_backend};

/// Makes tests that run a `#[device] fn(A, A) -> [B; N]` in one thread for each pair, and on the host.
///
/// `test: function;` is short for `test: function, u32 => u32, small_pairs();`.
macro_rules! like_rust {
    ($($test:ident: $function:path;)*) => {
        like_rust! { $($test: $function, u32 => u32, small_pairs();)* }
    };
    ($($test:ident: $function:path, $input:ty => $output:ty, $pairs:expr;)*) => {
        on_every_backend! {$(
            fn $test(device: &Device) -> Result<()> {
                #[kernel]
                fn each(a: &[$input], b: &[$input], out: &mut [$output]) {
                    let i = global_id().x;
                    let row = $function(a[i], b[i]);
                    for k in 0..row.len() {
                        out[i * row.len() + k] = row[k];
                    }
                }

                let pairs: Vec<($input, $input)> = $pairs;
                let expected: Vec<_> = pairs.iter().map(|&(a, b)| $function(a, b)).collect();
                let (a, b): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
                let mut out = device.zeros::<$output>(expected.as_flattened().len())?;
                each(&a, &b, &mut out).launch(device, pairs.len())?;
                assert_rows(&pairs, &out.to_vec()?, &expected);
                Ok(())
            }
        )*}
    };
}

/// Compares by `Debug` text, which tells the zeros apart and makes all NaNs equal.
#[track_caller]
pub fn assert_rows<I: Debug, T: Debug, const N: usize>(inputs: &[I], got: &[T], expected: &[[T; N]]) {
    assert!(!inputs.is_empty() && inputs.len() == expected.len() && got.len() == N * inputs.len());
    for ((input, got), expected) in inputs.iter().zip(got.chunks(N)).zip(expected) {
        for (column, (got, expected)) in got.iter().zip(expected).enumerate() {
            assert_eq!(format!("{got:?}"), format!("{expected:?}"), "column {column} for {input:?}");
        }
    }
}

/// Like `assert_eq!` for long slices, naming the first difference.
#[track_caller]
pub fn assert_same<T: Debug>(got: &[T], expected: &[T]) {
    assert_eq!(got.len(), expected.len());
    for (index, (got, expected)) in got.iter().zip(expected).enumerate() {
        assert_eq!(format!("{got:?}"), format!("{expected:?}"), "at index {index}");
    }
}

/// The SplitMix64 sequence.
pub fn noise() -> impl Iterator<Item = u64> {
    (1u64..).map(|i| {
        let z = i.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    })
}

/// `count` numbers below 100.
pub fn small_numbers(count: usize) -> Vec<u32> {
    noise().take(count).map(|z| (z % 100) as u32).collect()
}

/// Numbers below 100: a warp whose lanes agree, warps whose lanes do not, and a partial warp.
pub fn small_pairs() -> Vec<(u32, u32)> {
    let scattered = noise().take(230).map(|z| ((z % 100) as u32, ((z >> 32) % 100) as u32));
    [(9, 4); 32].into_iter().chain(all_pairs(&[0, 1, 2, 3, 7, 99])).chain(scattered).collect()
}

pub fn all_pairs<T: Copy>(values: &[T]) -> Vec<(T, T)> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).collect()
}

/// Blocks of whole warps, of warps that span rows, of a partial warp, and in three dimensions.
pub const BLOCKS: [(usize, usize, usize); 7] =
    [(256, 1, 1), (16, 16, 1), (8, 8, 1), (7, 5, 1), (3, 4, 5), (33, 1, 1), (1, 1, 1)];

pub fn volume((x, y, z): (usize, usize, usize)) -> usize {
    x * y * z
}

/// Adds a value to a record of values and their order.
#[device]
pub fn mix(record: u32, value: u32) -> u32 {
    record.wrapping_mul(1_000_003).wrapping_add(value).wrapping_add(1)
}

/// The thread's number within its block.
#[device]
pub fn thread_rank() -> usize {
    let (at, size) = (thread_idx(), block_dim());
    (at.z * size.y + at.y) * size.x + at.x
}

#[device]
pub fn block_threads() -> usize {
    block_dim().x * block_dim().y * block_dim().z
}

/// The thread's number in a grid that is one row of blocks.
#[device]
pub fn global_rank() -> usize {
    block_idx().x * block_threads() + thread_rank()
}

/// The text of the error that a launch must end in.
#[track_caller]
pub fn failure(result: Result<()>) -> String {
    result.expect_err("the launch should fail").to_string()
}

/// The text of the fault that a launch must end in, at a line of `source` that ends in `// !`.
#[track_caller]
pub fn marked_fault(result: Result<()>, kind: FaultKind, source: &str) -> String {
    let Err(gpu_runtime::Error::Fault(fault)) = result else { panic!("no fault, but {result:?}") };
    assert_eq!(fault.kind(), kind, "{fault}");
    assert!(
        source.lines().nth(fault.line() as usize - 1).is_some_and(|line| line.ends_with("// !")),
        "{fault}"
    );
    fault.to_string()
}
