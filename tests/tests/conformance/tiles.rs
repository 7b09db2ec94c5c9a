//! Matrix tiles, against products in plain Rust.

use gpu_runtime::{
    SharedSlice, View2, View2Mut,
    mma::{Accumulator, ColumnMajor, Input, Layout, MatrixA, MatrixB, RowMajor, Tf32},
};
use half::{bf16, f16};

use crate::support::*;

const DEPTH: usize = 32;

/// Each of two warps adds 16 rows of `a` times `b` to those of `c`. All three have one stride, and begin at `start`.
#[kernel]
fn product<T: Input, A: Layout, B: Layout>(
    (a, a_layout, a_steps): (&[T::Element], A, [usize; 2]),
    (b, b_layout, b_step): (&[T::Element], B, usize),
    c: &mut [T::Sum],
    [start, stride]: [usize; 2],
) {
    let top = thread_idx().x / 32 * 16;
    let c = &mut c[start + top * stride..];
    let mut sums = Accumulator::<T>::load(c, stride, RowMajor);
    for k in (0..DEPTH).step_by(16) {
        let left = MatrixA::load(&a[start + top * a_steps[0] + k * a_steps[1]..], stride, a_layout);
        sums.add_product(left, MatrixB::load(&b[start + k * b_step..], stride, b_layout));
    }
    sums.store(c, stride, RowMajor);
}

/// What a test needs to know of a type of tile.
trait Sample: Input {
    fn element(bits: u64) -> Self::Element;
    fn sum(bits: u64) -> Self::Sum;
    fn value(element: Self::Element) -> f64;
}

fn float(bits: u64) -> f32 {
    (bits as i32) as f32 / (1u64 << (28 + (bits >> 60))) as f32
}

macro_rules! samples {
    ($($ty:ty: $element:expr, $sum:expr, $value:expr;)*) => {$(
        impl Sample for $ty {
            fn element(bits: u64) -> Self::Element { $element(bits) }
            fn sum(bits: u64) -> Self::Sum { $sum(bits) }
            fn value(element: Self::Element) -> f64 { $value(element) }
        }
    )*};
}

samples! {
    f16: |bits| f16::from_f32(float(bits)), float, f16::to_f64;
    bf16: |bits| bf16::from_f32(float(bits)), float, bf16::to_f64;
    // Half of the sums start so near the limit that they may wrap.
    i8: |bits| bits as i8, |bits| if bits % 2 == 0 { i32::MAX - 9 } else { bits as i32 }, f64::from;
    Tf32: float, float, |x: f32| {
        let unit = f64::from(x).abs().log2().floor().exp2() / 1024.0;
        (f64::from(x) / unit).round() * unit
    };
}

/// Tries tiles that an instruction can load, and those whose start or stride it cannot take.
fn check_product<T: Sample, A: Layout, B: Layout>(device: &Device, a_layout: A, b_layout: B) -> Result<()> {
    let is_row_major = |layout: &str| layout.ends_with("RowMajor");
    for [start, stride] in [[0, 48], [1, 48], [32, 33]] {
        let steps = |layout| if is_row_major(layout) { [stride, 1] } else { [1, stride] };
        let (a_steps, b_steps) = (steps(std::any::type_name::<A>()), steps(std::any::type_name::<B>()));
        let (len, mut noise) = (32 * 50, noise());
        let [a, b] = [(); 2].map(|()| Vec::from_iter(noise.by_ref().take(len).map(T::element)));
        let before = Vec::from_iter(noise.take(len).map(T::sum));
        let mut c = before.clone();
        let factors = ((&a[..], a_layout, a_steps), (&b[..], b_layout, b_steps[0]));
        product::<T, A, B>(factors.0, factors.1, &mut c, [start, stride]).launch(device, Grid::new(1, 64))?;
        for (index, (got, before)) in c.into_iter().zip(before).enumerate() {
            let (row, column) = (index.wrapping_sub(start) / stride, index.wrapping_sub(start) % stride);
            let terms = (0..if row < 32 && column < 16 { DEPTH } else { 0 }).map(|k| {
                T::value(a[start + row * a_steps[0] + k * a_steps[1]])
                    * T::value(b[start + k * b_steps[0] + column * b_steps[1]])
            });
            let (exact, size) = terms.fold((before.to_f64(), before.to_f64().abs()), |(sum, size), term| {
                (sum + term, size + term.abs())
            });
            let is_right = match size_of::<T::Element>() {
                1 => got.cast::<i32>() == exact as i64 as i32,
                _ => (got.to_f64() - exact).abs() <= size * (DEPTH / 16) as f64 / f64::from(1 << 18),
            };
            assert!(is_right, "{got} for {exact} at {row}, {column} from {start} by {stride}");
        }
    }
    Ok(())
}

/// `max(a * b + row - column, 0)`, transposed, for an `a` of any size up to a tile's, and a `b` that is staged in shared memory.
#[kernel]
fn layer(a: View2<f32>, b: &[f16], mut out: View2Mut<f16>, halved: &mut [f32]) {
    let ([rows, depth], staged) = (a.shape(), shared::<[[f16; 24]; 16]>());
    for i in (lane_id()..256).step_by(32) {
        staged[i / 16][i % 16] = b[i];
    }
    sync_threads();
    let left =
        MatrixA::from_fn(|row, k| f16::from_f32(if row < rows && k < depth { a[[row, k]] } else { 0.0 }));
    let mut sums = Accumulator::<f16>::splat(1.0);
    sums.add_product(left, MatrixB::load(staged.as_flattened(), 24, RowMajor));
    sums.map(|sum| sum / 2.0).store(halved, 16, ColumnMajor);
    sums.map_indexed(|row, column, sum| sum + row as f32 - column as f32).for_each(|row, column, sum| {
        if row < rows {
            out[[column, row]] = f16::from_f32(sum.max(0.0));
        }
    });
}

/// `max(q * kᵀ, 0) * v + bias` for 16 queries a warp. The keys take turns in two buffers, and the second warp skips a tile of them.
#[kernel]
fn attend([q, k, v]: [&[bf16]; 3], bias: &[f32], out: &mut [f32], mut scores: SharedSlice<f32>) {
    let (warp, mut buffers) = (thread_idx().y, (shared::<[bf16; 256]>(), shared::<[bf16; 256]>()));
    let queries = MatrixA::load(&q[warp * 256..], 16, RowMajor);
    let mut total = Accumulator::<bf16>::load(bias, 0, RowMajor);
    for first in (0..k.len()).step_by(256) {
        std::mem::swap(&mut buffers.0, &mut buffers.1);
        for i in (thread_rank()..256).step_by(64) {
            buffers.0[i] = k[first + i];
        }
        sync_threads();
        if warp == 0 || first != 256 {
            let (own, mut products) = (&mut scores[warp * 256..], Accumulator::splat(0.0));
            products.add_product(queries, MatrixB::<bf16, _>::load(buffers.0, 16, ColumnMajor));
            products.store(own, 16, RowMajor);
            let weights = MatrixA::from_fn(|row, column| bf16::from_f32(own[row * 16 + column].max(0.0)));
            total.add_product(weights, MatrixB::load(&v[first..], 16, RowMajor));
        }
    }
    total.store(&mut out[warp * 256..], 16, RowMajor);
}

#[kernel]
fn misuse(case: &u32, a: &[i8], sums: &mut [i32]) {
    let (case, lane) = (*case, lane_id());
    let start = if case == 1 { lane / 31 * 16 } else { 0 };
    let stride = [16, 16, 16 + lane / 31 * 16, 64, usize::MAX / 15 + 1][case.min(5) as usize % 5];
    assert!(case != 5 || lane != 7); // !
    if case == 6 && lane == 9 {
        return;
    }
    let tile = Accumulator::<i8>::load(&sums[start..], stride, RowMajor); // !
    tile.store(sums, if case == 7 { 15 } else { 16 }, RowMajor); // !
    if case == 8 {
        _ = MatrixA::<i8>::load(&[a[0]; 256], 16, RowMajor); // !
    }
}

on_every_backend! {
    fn integers_multiply_exactly(device: &Device) -> Result<()> {
        check_product::<i8, _, _>(device, RowMajor, ColumnMajor)
    }

    fn tiles_are_made_and_stored_by_position(device: &Device) -> Result<()> {
        let small = |bits: u64| (bits % 9) as f32 - 4.0;
        let (a, b) = (Vec::from_iter(noise().take(11 * 13).map(small)), Vec::from_iter(noise().skip(200).take(256).map(small)));
        let (mut out, mut halved) = (vec![f16::ZERO; 16 * 11], vec![0.0; 256]);
        let halves = Vec::from_iter(b.iter().map(|&x| f16::from_f32(x)));
        layer(View2::new(&a, [11, 13]), &halves, View2Mut::new(&mut out, [16, 11]), &mut halved).launch(device, Grid::new(1, 32))?;
        for (row, column) in (0..16).flat_map(|row| (0..16).map(move |column| (row, column))) {
            let sum = (0..if row < 11 { 13 } else { 0 }).fold(1.0, |sum, k| sum + a[row * 13 + k] * b[k * 16 + column]);
            assert_eq!(halved[column * 16 + row], sum / 2.0);
            assert!(row >= 11 || out[column * 11 + row].to_f32() == (sum + row as f32 - column as f32).max(0.0));
        }
        Ok(())
    }

    fn a_misused_tile_is_an_error(device: &Device) -> Result<()> {
        use FaultKind::*;
        let run = |case, threads| misuse(&case, &[0], &mut [0; 900]).launch(device, Grid::new(1, threads));
        run(0, 32)?;
        for (case, threads, kind, text) in [
            (0, 24, DivergentBarrier, "all 32 threads"),
            (1, 32, DivergentBarrier, "different slices"),
            (2, 32, DivergentBarrier, "different strides"),
            (3, 32, OutOfBounds, "a stride of 64 does not fit in a slice of length 900"),
            (4, 32, OutOfBounds, "does not fit"),
            (5, 32, Panic, "assertion failed"),
            (6, 32, DivergentBarrier, "warp"),
            (7, 32, Panic, "would overlap"),
            (8, 32, Panic, "global or shared memory"),
        ] {
            let fault = marked_fault(run(case, threads), kind, include_str!("tiles.rs"));
            assert!(fault.contains(text), "case {case}: {fault}");
        }
        Ok(())
    }
}

// Without instructions these add little to the tests above, and OpenCL is slow to compile them.
on_backends! {
    [emulator, cuda]

    fn floats_multiply_within_the_bound(device: &Device) -> Result<()> {
        check_product::<f16, _, _>(device, ColumnMajor, RowMajor)?;
        check_product::<bf16, _, _>(device, RowMajor, RowMajor)?;
        check_product::<Tf32, _, _>(device, ColumnMajor, ColumnMajor)?;
        check_product::<Tf32, _, _>(device, RowMajor, RowMajor)
    }

    fn one_product_feeds_the_next(device: &Device) -> Result<()> {
        let numbers = Vec::from_iter(noise().take(3 * 768).map(|bits| (bits % 5) as f32 - 2.0));
        let (halves, mut out) = (Vec::from_iter(numbers.iter().map(|&x| bf16::from_f32(x))), [0.0; 512]);
        let factors = [0, 1, 2].map(|part| &halves[part * 768..][..768]);
        attend(factors, &numbers[..16], &mut out, 512).launch(device, Grid::new(1, (32, 2)))?;
        let at = |part: usize, row: usize, column: usize| numbers[part * 768 + row * 16 + column];
        for (index, got) in out.into_iter().enumerate() {
            let (row, column) = (index / 16, index % 16);
            let weight = |key| (0..16).map(|i| at(0, row, i) * at(1, key, i)).sum::<f32>().max(0.0);
            let keys = (0..48).filter(|key| row < 16 || key / 16 != 1);
            assert_eq!(got, numbers[column] + keys.map(|key| weight(key) * at(2, key, column)).sum::<f32>());
        }
        Ok(())
    }
}

on_backends! {
    [cuda]

    fn an_older_gpu_multiplies_the_types_that_it_lacks(_device: &Device) -> Result<()> {
        if gpu_tests::cuda_double::is_in_use() {
            let mut child = gpu_tests::Backend::child_process();
            child.args(["tiles::floats_multiply_within_the_bound::cuda", "--exact"]).env("CUDA_DOUBLE_ARCHITECTURES", "75,75");
            let output = child.output().unwrap();
            assert!(String::from_utf8_lossy(&output.stdout).contains(" 1 passed"), "{output:?}");
        }
        Ok(())
    }
}

/// With a launch's proof, a tile in shared memory costs its instruction and nothing else.
#[test]
fn checks_that_a_warp_is_sure_to_pass_are_left_out() -> Result<()> {
    let (a, mut c) = ([0; 2000], [0; 2000]);
    let launch = product::<i8, _, _>((&a[..], RowMajor, [32, 1]), (&a[..], RowMajor, 32), &mut c, [0, 32]);
    let (proved, general) = (launch.cuda_source_for(Grid::new(1, 64))?, launch.cuda_source()?);
    for check in ["fault", "shuffle", "__ballot_sync"] {
        assert!(general.contains(check) && !proved.contains(check), "{check} in {proved}");
    }
    Ok(())
}
