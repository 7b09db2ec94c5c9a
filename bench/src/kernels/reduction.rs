//! The sum of each block's values, by a tree in shared memory.

use super::*;

const BLOCK: usize = 256;

#[kernel]
fn reduction(values: &[f32], sums: &mut [f32]) {
    let partial = shared::<[f32; BLOCK]>();
    let t = thread_idx().x;
    partial[t] = values[global_id().x];
    sync_threads();
    let mut stride = BLOCK / 2;
    while stride > 0 {
        if t < stride {
            partial[t] += partial[t + stride];
        }
        sync_threads();
        stride /= 2;
    }
    if t == 0 {
        sums[block_idx().x] = partial[0];
    }
}

const OPENCL: &str = "
__kernel void peer(__global const float* restrict values, __global float* restrict sums) {
    __local float partial[256];
    int t = get_local_id(0);
    partial[t] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = 128; stride > 0; stride /= 2) {
        if (t < stride) partial[t] += partial[t + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) sums[get_group_id(0)] = partial[0];
}";

const CUDA: &str = r#"
extern "C" __global__ void peer(const float* __restrict__ values, float* __restrict__ sums) {
    __shared__ float partial[256];
    int t = threadIdx.x;
    partial[t] = values[blockIdx.x * blockDim.x + t];
    __syncthreads();
    for (int stride = 128; stride > 0; stride /= 2) {
        if (t < stride) partial[t] += partial[t + stride];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = partial[0];
}"#;

pub fn workload(size: Size) -> Workload<f32> {
    let n = size.pick(1 << 12, 1 << 24);
    // Small whole numbers, whose sum is the same in any order.
    let values = random(n, 1, |rng| f32::from(rng.u8(..)));
    Workload {
        peers: Peers { opencl: OPENCL, cuda: CUDA, unit: "FADD" },
        threads: Threads::in_blocks(n, BLOCK),
        streamed_bytes: Some(4 * n),
        output: vec![0.0; n / BLOCK],
        bind: bind!(reduction(; values), peer()),
        rayon: Box::new(move |sums| {
            sums.par_iter_mut()
                .zip(values.par_chunks(BLOCK))
                .for_each(|(sum, block)| *sum = native!(block.iter().sum()));
        }),
    }
}
