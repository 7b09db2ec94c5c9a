//! A sparse matrix in compressed rows times a vector, a row a thread. Rows differ in length.

use super::*;

#[kernel]
fn spmv(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut [f32]) {
    let row = global_id().x;
    let mut sum = 0.0;
    for k in starts[row] as usize..starts[row + 1] as usize {
        sum += values[k] * x[columns[k] as usize];
    }
    y[row] = sum;
}

const OPENCL: &str = "
__kernel void peer(__global const int* restrict starts, __global const int* restrict columns,
                   __global const float* restrict values, __global const float* restrict x, __global float* restrict y) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = starts[row], end = starts[row + 1]; k < end; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}";

const CUDA: &str = r#"
extern "C" __global__ void peer(const int* __restrict__ starts, const int* __restrict__ columns,
                                const float* __restrict__ values, const float* __restrict__ x, float* __restrict__ y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = starts[row], end = starts[row + 1]; k < end; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}"#;

pub fn workload(size: Size) -> Workload<f32> {
    let n = size.pick(1 << 12, 1 << 19);
    // From 8 to 24 entries a row, near the diagonal, as from a mesh.
    let (mut rng, mut starts, mut columns) = (Rng::with_seed(1), vec![0], Vec::new());
    for row in 0..n {
        columns.extend((0..rng.usize(8..=24)).map(|_| ((row + n + rng.usize(..2048) - 1024) % n) as u32));
        columns[starts[row] as usize..].sort_unstable();
        starts.push(columns.len() as u32);
    }
    let (starts, columns) = (input(&starts), input(&columns));
    let (values, x) = (floats(columns.len(), 2), floats(n, 3));
    Workload {
        peers: Peers { opencl: OPENCL, cuda: CUDA, unit: "FMUL" },
        threads: Threads::in_blocks(n, 256),
        streamed_bytes: Some(8 * columns.len() + 12 * n),
        output: vec![0.0; n],
        bind: bind!(spmv(; starts, columns, values, x), peer()),
        rayon: Box::new(move |y| {
            let (columns, values, x) = (&columns[..], &values[..], &x[..]);
            y.par_chunks_mut(CHUNK).zip(starts.par_windows(CHUNK + 1).step_by(CHUNK)).for_each(
                |(y, starts)| {
                    native!({
                        for (y, ends) in y.iter_mut().zip(starts.windows(2)) {
                            let row = ends[0] as usize..ends[1] as usize;
                            let entries = values[row.clone()].iter().zip(&columns[row]);
                            *y = entries.map(|(value, &at)| value * x[at as usize]).sum();
                        }
                    });
                },
            );
        }),
    }
}
