//! A matrix transpose through a padded tile in shared memory.

use super::*;

const TILE: usize = 16;

#[kernel]
fn transpose(n: usize, matrix: &[f32], transposed: &mut [f32]) {
    let tile = shared::<[[f32; TILE + 1]; TILE]>();
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let (left, top) = (block_idx().x * TILE, block_idx().y * TILE);
    tile[ty][tx] = matrix[(top + ty) * n + left + tx];
    sync_threads();
    transposed[(left + ty) * n + top + tx] = tile[tx][ty];
}

const OPENCL: &str = "
__kernel void peer(int n, __global const float* restrict matrix, __global float* restrict transposed) {
    __local float tile[16][17];
    int tx = get_local_id(0), ty = get_local_id(1), left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    tile[ty][tx] = matrix[(top + ty) * n + left + tx];
    barrier(CLK_LOCAL_MEM_FENCE);
    transposed[(left + ty) * n + top + tx] = tile[tx][ty];
}";

const CUDA: &str = r#"
extern "C" __global__ void peer(int n, const float* __restrict__ matrix, float* __restrict__ transposed) {
    __shared__ float tile[16][17];
    int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * 16, top = blockIdx.y * 16;
    tile[ty][tx] = matrix[(top + ty) * n + left + tx];
    __syncthreads();
    transposed[(left + ty) * n + top + tx] = tile[tx][ty];
}"#;

pub fn workload(size: Size) -> Workload<f32> {
    let n = size.pick(64, 4096);
    let matrix = floats(n * n, 1);
    Workload {
        peers: Peers { opencl: OPENCL, cuda: CUDA, unit: "STG" },
        threads: Threads::in_blocks((n, n), (TILE, TILE)),
        streamed_bytes: Some(8 * n * n),
        output: vec![0.0; n * n],
        bind: bind!(transpose(n; matrix), peer(n as i32)),
        rayon: Box::new(move |transposed| {
            transposed.par_chunks_mut(TILE * n).enumerate().for_each(|(band, rows)| {
                let matrix = &matrix[..];
                native!({
                    for top in (0..n).step_by(TILE) {
                        for (ty, row) in rows.chunks_mut(n).enumerate() {
                            for (tx, value) in row[top..top + TILE].iter_mut().enumerate() {
                                *value = matrix[(top + tx) * n + band * TILE + ty];
                            }
                        }
                    }
                });
            });
        }),
    }
}
