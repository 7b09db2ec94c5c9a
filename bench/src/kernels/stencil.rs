//! One step of the five-point heat stencil, which leaves the border alone.

use super::*;

#[kernel]
fn stencil(n: usize, old: &[f32], new: &mut [f32]) {
    let (x, y) = (global_id().x, global_id().y);
    if x > 0 && y > 0 && x < n - 1 && y < n - 1 {
        let i = y * n + x;
        new[i] = 0.2 * (old[i] + old[i - 1] + old[i + 1] + old[i - n] + old[i + n]);
    }
}

const OPENCL: &str = "
__kernel void peer(int n, __global const float* restrict old, __global float* restrict next) {
    size_t x = get_global_id(0), y = get_global_id(1);
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
        size_t i = y * n + x;
        next[i] = 0.2f * (old[i] + old[i - 1] + old[i + 1] + old[i - n] + old[i + n]);
    }
}";

const CUDA: &str = r#"
extern "C" __global__ void peer(int n, const float* __restrict__ old, float* __restrict__ next) {
    #pragma unroll
    for (int k = 0; k < ELEMENTS; k++) {
        int x = (blockIdx.x * ELEMENTS + k) * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
        if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
            int i = y * n + x;
            next[i] = 0.2f * (old[i] + old[i - 1] + old[i + 1] + old[i - n] + old[i + n]);
        }
    }
}"#;

pub fn workload(size: Size) -> Workload<f32> {
    let n = size.pick(128, 4096);
    let old = floats(n * n, 1);
    Workload {
        peers: Peers { opencl: OPENCL, cuda: CUDA, unit: "FMUL" },
        threads: Threads::in_blocks((n, n), (32, 8)),
        streamed_bytes: Some(8 * n * n),
        output: vec![0.0; n * n],
        bind: bind!(stencil(n; old), peer(n as i32)),
        rayon: Box::new(move |new| {
            new[n..n * (n - 1)].par_chunks_mut(n).zip(old.par_windows(3 * n).step_by(n)).for_each(
                |(new, rows)| {
                    native!({
                        let (above, row, below) = (&rows[..n], &rows[n..2 * n], &rows[2 * n..]);
                        for x in 1..n - 1 {
                            new[x] = 0.2 * (row[x] + row[x - 1] + row[x + 1] + above[x] + below[x]);
                        }
                    });
                },
            );
        }),
    }
}
