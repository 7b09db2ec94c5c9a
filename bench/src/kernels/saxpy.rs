//! `y += a * x`.

use super::*;

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id().x;
    y[i] += a * x[i];
}

const OPENCL: &str = "
__kernel void peer(float a, __global const float* restrict x, __global float* restrict y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}";

const CUDA: &str = r#"
struct alignas(4 * ELEMENTS) Floats { float at[ELEMENTS]; };
extern "C" __global__ void peer(float a, const Floats* __restrict__ x, Floats* __restrict__ y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    Floats term = x[i], sum = y[i];
    for (int k = 0; k < ELEMENTS; k++) sum.at[k] += a * term.at[k];
    y[i] = sum;
}"#;

pub fn workload(size: Size) -> Workload<f32> {
    let n = size.pick(1 << 12, 1 << 24);
    let (a, x) = (1.5, floats(n, 1));
    Workload {
        peers: Peers { opencl: OPENCL, cuda: CUDA, unit: "FMUL" },
        threads: Threads::automatic(n),
        streamed_bytes: Some(12 * n),
        output: floats(n, 2).to_vec(),
        bind: bind!(saxpy(a; x), peer(a)),
        rayon: Box::new(move |y| {
            y.par_chunks_mut(CHUNK).zip(x.par_chunks(CHUNK)).for_each(|(y, x)| {
                native!(y.iter_mut().zip(x).for_each(move |(y, x)| *y += a * x));
            });
        }),
    }
}
