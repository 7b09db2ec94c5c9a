//! The running sums within each block, by Hillis and Steele's doubling steps in shared memory.

use super::*;

const BLOCK: usize = 256;

#[kernel]
fn scan(values: &[u32], sums: &mut [u32]) {
    let partial = shared::<[u32; BLOCK]>();
    let (t, i) = (thread_idx().x, global_id().x);
    let mut sum = values[i];
    let mut distance = 1;
    while distance < BLOCK {
        partial[t] = sum;
        sync_threads();
        if t >= distance {
            sum += partial[t - distance];
        }
        sync_threads();
        distance *= 2;
    }
    sums[i] = sum;
}

const OPENCL: &str = "
__kernel void peer(__global const uint* restrict values, __global uint* restrict sums) {
    __local uint partial[256];
    int t = get_local_id(0), i = get_global_id(0);
    uint sum = values[i];
    for (int distance = 1; distance < 256; distance *= 2) {
        partial[t] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t >= distance) sum += partial[t - distance];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    sums[i] = sum;
}";

const CUDA: &str = r#"
extern "C" __global__ void peer(const unsigned* __restrict__ values, unsigned* __restrict__ sums) {
    __shared__ unsigned partial[256];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    unsigned sum = values[i];
    for (int distance = 1; distance < 256; distance *= 2) {
        partial[t] = sum;
        __syncthreads();
        if (t >= distance) sum += partial[t - distance];
        __syncthreads();
    }
    sums[i] = sum;
}"#;

pub fn workload(size: Size) -> Workload<u32> {
    let n = size.pick(1 << 12, 1 << 24);
    let values = random(n, 1, |rng| rng.u32(..1000));
    Workload {
        peers: Peers { opencl: OPENCL, cuda: CUDA, unit: "STS" },
        threads: Threads::in_blocks(n, BLOCK),
        streamed_bytes: Some(8 * n),
        output: vec![0; n],
        bind: bind!(scan(; values), peer()),
        rayon: Box::new(move |sums| {
            sums.par_chunks_mut(BLOCK).zip(values.par_chunks(BLOCK)).for_each(|(sums, values)| {
                native!({
                    let mut running = 0;
                    for (sum, value) in sums.iter_mut().zip(values) {
                        running += value;
                        *sum = running;
                    }
                });
            });
        }),
    }
}
