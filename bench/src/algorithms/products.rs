//! `f32` products on the CPU device against the crates `gemm` and `matrixmultiply`, on the same threads and factors.

use anyhow::{Result, ensure};
use gpu_runtime::{
    StridedView, StridedViewMut,
    algorithms::{self, Epilogue},
    prelude::*,
};
use rayon::prelude::*;

use super::{Side, Table, whole_floats};
use crate::{contest::timed, host, stats::geometric_mean};

/// The products, their rows, terms and columns, and whether `a` and `b` are transposed.
const CASES: [(&str, [usize; 4], [bool; 2]); 14] = [
    ("512²", [1, 512, 512, 512], [false, false]),
    ("1024²", [1, 1024, 1024, 1024], [false, false]),
    ("1000²", [1, 1000, 1000, 1000], [false, false]),
    ("1024², aᵀ", [1, 1024, 1024, 1024], [true, false]),
    ("1024², bᵀ", [1, 1024, 1024, 1024], [false, true]),
    ("64 of 128²", [64, 128, 128, 128], [false, false]),
    ("12 of 256×64×256, bᵀ", [12, 256, 64, 256], [false, true]),
    ("vector × 2048²", [1, 1, 2048, 2048], [false, false]),
    ("2048² × vector", [1, 2048, 2048, 1], [false, false]),
    ("1×768×50257, bᵀ", [1, 1, 768, 50257], [false, true]),
    ("5×768×3072", [1, 5, 768, 3072], [false, false]),
    ("5×768×3072, bᵀ", [1, 5, 768, 3072], [false, true]),
    ("32×768×3072", [1, 32, 768, 3072], [false, false]),
    ("32×768×3072, bᵀ", [1, 32, 768, 3072], [false, true]),
];

type Batch<'a> = StridedView<'a, f32, 3>;
/// Writes dense products.
type Peer = fn(Batch<'_>, Batch<'_>, &mut [f32]);

const PEERS: &[Peer] = &[
    by_matrixmultiply,
    #[cfg(feature = "gemm")]
    by_gemm::<true>,
    #[cfg(feature = "gemm")]
    by_gemm::<false>,
];

pub fn print(table: &Table) -> Result<()> {
    let peers = if cfg!(feature = "gemm") { "gemm and matrixmultiply" } else { "matrixmultiply" };
    let limit = if cfg!(feature = "avx512") { "" } else { ", held to AVX2" };
    table.start_without_size(&format!(
        "Products on {}, against {peers}{limit}",
        Device::cpu().info().description
    ));
    let mut speeds = Vec::new();
    for (name, shape, transposed) in CASES {
        let shape = if table.rounds == 0 { shape.map(usize::isqrt) } else { shape };
        speeds.extend(row(table, name, shape, transposed)?);
    }
    if !speeds.is_empty() {
        println!("{:<42}{:>5.2}{:>20}", "geometric mean", geometric_mean(speeds.into_iter()), 0.9);
    }
    Ok(())
}

fn row(
    table: &Table,
    name: &str,
    [count, m, k, n]: [usize; 4],
    transposed: [bool; 2],
) -> Result<Option<f64>> {
    let [a, b] = [(m, 1), (n, 2)].map(|(side, seed)| host::copy(&whole_floats(count * side * k, seed)));
    let (a, b) = (batch(&a, [count, m, k], transposed[0]), batch(&b, [count, k, n], transposed[1]));
    let new_product = || host::copy(&vec![f32::NAN; count * m * n]);
    let ours = |product: &mut [f32]| {
        algorithms::gemm(a, b, StridedViewMut::new(product, [count, m, n]), Epilogue::new())
    };
    let (mut product, mut peers) = (new_product(), Vec::new());
    ours(&mut product)?;
    for peer in PEERS {
        let mut expected = new_product();
        peer(a, b, &mut expected);
        ensure!(product[..] == expected[..], "the product {name} differs");
        peers.push(move || {
            timed(|| {
                peer(a, b, &mut expected);
                Ok(())
            })
        });
    }
    let mut peers: Vec<_> = peers.iter_mut().map(|peer| peer as Side<'_>).collect();
    table.speed(name, 0.6, &mut || timed(|| ours(&mut product)), &mut peers)
}

fn batch(elements: &[f32], [count, rows, columns]: [usize; 3], is_transposed: bool) -> Batch<'_> {
    if is_transposed {
        StridedView::new(elements, [count, columns, rows]).permuted_axes([0, 2, 1])
    } else {
        StridedView::new(elements, [count, rows, columns])
    }
}

/// Where a matrix of a batch goes on from an element, and its strides.
fn raw(batch: Batch<'_>, first: [usize; 3]) -> (*const f32, isize, isize) {
    // SAFETY: the batches here have no gaps.
    let (elements, strides) = (unsafe { batch.span() }, batch.strides());
    let start: usize = first.iter().zip(strides).map(|(index, stride)| index * stride).sum();
    (elements[start..].as_ptr(), strides[1] as isize, strides[2] as isize)
}

/// Gives each of rayon's threads some products, or a band of rows, or with one row a part of it.
fn by_matrixmultiply(a: Batch<'_>, b: Batch<'_>, products: &mut [f32]) {
    let ([count, m, k], n) = (a.shape(), b.shape()[2]);
    let parts = if count == 1 { rayon::current_num_threads() } else { 1 };
    let len = if m == 1 { n.div_ceil(parts) } else { m.div_ceil(parts) * n };
    products.par_chunks_mut(len).enumerate().for_each(|(index, part)| {
        let (first, columns) = (index * len, part.len().min(n));
        let (a, a_row, a_column) = raw(a, [first / n / m, first / n % m, 0]);
        let (b, b_row, b_column) = raw(b, [first / n / m, 0, first % n]);
        let (rows, c) = (part.len() / columns, part.as_mut_ptr());
        // SAFETY: the part has so many rows and columns, and the factors have those from where they start.
        unsafe {
            matrixmultiply::sgemm(
                rows, k, columns, 1.0, a, a_row, a_column, b, b_row, b_column, 0.0, c, n as isize, 1,
            )
        }
    });
}

/// Spreads a batch over rayon's threads, and with `SPREADS` each product too.
#[cfg(feature = "gemm")]
fn by_gemm<const SPREADS: bool>(a: Batch<'_>, b: Batch<'_>, products: &mut [f32]) {
    let ([_, m, k], n) = (a.shape(), b.shape()[2]);
    let threads = if SPREADS { gemm::Parallelism::Rayon(0) } else { gemm::Parallelism::None };
    products.par_chunks_mut(m * n).enumerate().for_each(|(index, product)| {
        let [(a, a_row, a_column), (b, b_row, b_column)] = [raw(a, [index, 0, 0]), raw(b, [index, 0, 0])];
        let c = product.as_mut_ptr();
        // SAFETY: the matrices have these shapes and strides.
        unsafe {
            gemm::gemm(
                m, n, k, c, 1, n as isize, false, a, a_column, a_row, b, b_column, b_row, 0.0, 1.0, false,
                false, false, threads,
            )
        }
    });
}
