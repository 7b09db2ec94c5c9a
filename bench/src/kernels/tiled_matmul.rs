//! A matrix product through tiles in shared memory.

use super::*;

const TILE: usize = 32;

#[kernel]
fn tiled_matmul(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    let left = shared::<[[f32; TILE]; TILE]>();
    let right = shared::<[[f32; TILE]; TILE]>();
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let (col, row) = (global_id().x, global_id().y);
    let mut sum = 0.0;
    for start in (0..n).step_by(TILE) {
        left[ty][tx] = a[row * n + start + tx];
        right[ty][tx] = b[(start + ty) * n + col];
        sync_threads();
        for k in 0..TILE {
            sum += left[ty][k] * right[k][tx];
        }
        sync_threads();
    }
    c[row * n + col] = sum;
}

const OPENCL: &str = "
__kernel void peer(int n, __global const float* restrict a, __global const float* restrict b, __global float* restrict c) {
    __local float left[32][32], right[32][32];
    int tx = get_local_id(0), ty = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += 32) {
        left[ty][tx] = a[row * n + start + tx];
        right[ty][tx] = b[(start + ty) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 32; k++) sum += left[ty][k] * right[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + col] = sum;
}";

const CUDA: &str = r#"
extern "C" __global__ void peer(int n, const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c) {
    __shared__ float left[32][32], right[32][32];
    int tx = threadIdx.x, ty = threadIdx.y, col = blockIdx.x * 32 + tx, row = blockIdx.y * 32 + ty;
    float sum = 0;
    for (int start = 0; start < n; start += 32) {
        left[ty][tx] = a[row * n + start + tx];
        right[ty][tx] = b[(start + ty) * n + col];
        __syncthreads();
        for (int k = 0; k < 32; k++) sum += left[ty][k] * right[k][tx];
        __syncthreads();
    }
    c[row * n + col] = sum;
}"#;

pub fn workload(size: Size) -> Workload<f32> {
    let n = size.pick(64, 1024);
    let (a, b) = (floats(n * n, 1), floats(n * n, 2));
    Workload {
        peers: Peers { opencl: OPENCL, cuda: CUDA, unit: "FMUL" },
        threads: Threads::in_blocks((n, n), (TILE, TILE)),
        streamed_bytes: None,
        output: vec![0.0; n * n],
        bind: bind!(tiled_matmul(n; a, b), peer(n as i32)),
        rayon: Box::new(move |c| naive_matmul::product(n, &a, &b, c)),
    }
}
