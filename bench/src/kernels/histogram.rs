//! Counts of bytes, by atomics on a copy of the histogram in each block's shared memory.

use super::*;

#[kernel]
fn histogram(bytes: &[u8], counts: &mut [u32]) {
    let local = shared::<[u32; 256]>();
    let t = thread_idx().x;
    local[t] = 0;
    sync_threads();
    let mut i = global_id().x;
    while i < bytes.len() {
        atomic_add(&mut local[bytes[i] as usize], 1);
        i += global_size().x;
    }
    sync_threads();
    atomic_add(&mut counts[t], local[t]);
}

const OPENCL: &str = "
__kernel void peer(int n, __global const uchar* restrict bytes, __global uint* restrict counts) {
    __local uint own[256];
    int t = get_local_id(0);
    own[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&own[bytes[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[t], own[t]);
}";

const CUDA: &str = r#"
extern "C" __global__ void peer(int n, const unsigned char* __restrict__ bytes, unsigned* __restrict__ counts) {
    __shared__ unsigned own[256];
    int t = threadIdx.x;
    own[t] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&counts[t], own[t]);
}"#;

pub fn workload(size: Size) -> Workload<u32> {
    let (n, blocks) = size.pick((1 << 12, 3), (1 << 24, 1000));
    let bytes = random(n, 1, |rng| rng.u8(..));
    Workload {
        peers: Peers { opencl: OPENCL, cuda: CUDA, unit: "ATOMS" },
        threads: Threads::in_blocks(blocks * 256, 256),
        streamed_bytes: Some(n),
        output: vec![0; 256],
        bind: bind!(histogram(; bytes), peer(n as i32)),
        rayon: Box::new(move |counts| {
            let count = |chunk: &[u8]| {
                let mut own = [0; 256];
                native!(chunk.iter().for_each(|&byte| own[usize::from(byte)] += 1));
                own
            };
            let add = |a: [u32; 256], b: [u32; 256]| std::array::from_fn(|i| a[i] + b[i]);
            counts.copy_from_slice(&bytes.par_chunks(1 << 16).map(count).reduce(|| [0; 256], add));
        }),
    }
}
