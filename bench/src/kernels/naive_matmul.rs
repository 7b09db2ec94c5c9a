//! A matrix product with one dot product a thread, straight from global memory.

use super::*;

#[kernel]
fn naive_matmul(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    let (col, row) = (global_id().x, global_id().y);
    let mut sum = 0.0;
    for k in 0..n {
        sum += a[row * n + k] * b[k * n + col];
    }
    c[row * n + col] = sum;
}

const OPENCL: &str = "
__kernel void peer(int n, __global const float* restrict a, __global const float* restrict b, __global float* restrict c) {
    int col = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}";

const CUDA: &str = r#"
extern "C" __global__ void peer(int n, const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}"#;

/// The loop order that walks along rows, which suits a cache and which rustc vectorises.
pub fn product(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    c.par_chunks_mut(n).zip(a.par_chunks(n)).for_each(|(c, a)| {
        c.fill(0.0);
        native!({
            for (&a, b) in a.iter().zip(b.chunks_exact(n)) {
                c.iter_mut().zip(b).for_each(|(c, b)| *c += a * b);
            }
        });
    });
}

pub fn workload(size: Size) -> Workload<f32> {
    let n = size.pick(64, 512);
    let (a, b) = (floats(n * n, 1), floats(n * n, 2));
    Workload {
        peers: Peers { opencl: OPENCL, cuda: CUDA, unit: "FMUL" },
        threads: Threads::in_blocks((n, n), (16, 16)),
        streamed_bytes: None,
        output: vec![0.0; n * n],
        bind: bind!(naive_matmul(n; a, b), peer(n as i32)),
        rayon: Box::new(move |c| product(n, &a, &b, c)),
    }
}
