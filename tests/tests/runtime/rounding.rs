//! The division and square root of an OpenCL driver that does not round them correctly.

use gpu_runtime::{Language, Module, Result, prelude::*};
use gpu_tests::on_backends;

#[kernel]
fn both(x: &mut [f32]) {
    x[0] = (x[0] / x[1]).sqrt();
}

const KERNEL: &str = "
__kernel void run(__global const float *a, __global const float *b, __global float2 *out) {
    size_t i = get_global_id(0);
    out[i] = (float2)(exact_divide(a[i], b[i]), exact_sqrt(a[i]));
}";

/// Numbers of every kind and size. Those with short significands give exact results and ties.
fn operands() -> (Vec<f32>, Vec<f32>) {
    let edges = [
        0,
        1,
        2,
        3,
        0x7f_ffff,
        0x80_0000,
        0x3f7f_ffff,
        0x3f80_0000,
        0x4000_0000,
        0x7f7f_ffff,
        0x7f80_0000,
        !0,
    ];
    let pairs =
        edges.into_iter().flat_map(|a| edges.into_iter().flat_map(move |b| [(a, b), (a ^ 1 << 31, b)]));
    let random = (0..300_000).map(|i| {
        let [a, b, ..] = gpu_runtime::random::Philox::block([i, 0, 0, 0], [0, 0]);
        [(a, b), (a >> 7, b & 0x43f0_0000), (a & 0xfff8_0000, b & 0xffe0_0000)][i as usize % 3]
    });
    pairs.chain(random).map(|(a, b)| (f32::from_bits(a), f32::from_bits(b))).unzip()
}

on_backends! { [opencl]
    /// The source for no device in particular has the corrections. Here their estimates are off by some ulp.
    fn estimates_are_corrected(device: &Device) -> Result<()> {
        let source = both(&mut [1.0; 2]).opencl_source()?;
        let (a, b) = operands();
        for skew in ["1.0f", "1.0000004f", "0.9999996f"] {
            let estimates = ["u32 q = (u32)(", "u32 q = (u32)sqrt("];
            assert!(estimates.iter().all(|estimate| source.contains(estimate)), "{source}");
            let skewed = source.replace(estimates[0], &format!("{}{skew} * ", estimates[0]));
            let skewed = skewed.replace(estimates[1], &format!("{}{skew} * {skew} * ", estimates[1]));
            let kernel = Module::compile(device, Language::OpenClC, &(skewed + KERNEL), &["-w"])?.kernel("run")?;
            let mut out = vec![[0.0f32; 2]; a.len()];
            // SAFETY: the arguments match, and have an element for each thread.
            unsafe { kernel.call().input(&a).input(&b).output(out.as_flattened_mut()).launch(Grid::new(a.len() / 32, 32)) }?;
            for ((a, b), got) in a.iter().zip(&b).zip(out) {
                let bits = |x: f32| if x.is_nan() { !0 } else { x.to_bits() };
                assert_eq!(got.map(bits), [a / b, a.sqrt()].map(bits), "{a:e} and {b:e}, skewed by {skew}");
            }
        }
        Ok(())
    }
}
