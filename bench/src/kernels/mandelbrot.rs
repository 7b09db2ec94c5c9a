//! Escape times of the Mandelbrot set: neighbouring threads loop for different times.

use super::*;

#[kernel]
fn mandelbrot(n: usize, limit: u32, steps: &mut [u32]) {
    let at = global_id();
    let cx = at.x as f32 * 3.0 / n as f32 - 2.0;
    let cy = at.y as f32 * 3.0 / n as f32 - 1.5;
    let (mut x, mut y) = (0.0, 0.0);
    let mut step = 0;
    while step < limit && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
        step += 1;
    }
    steps[at.y * n + at.x] = step;
}

const OPENCL: &str = "
__kernel void peer(int n, uint limit, __global uint* restrict steps) {
    int col = get_global_id(0), row = get_global_id(1);
    float cx = col * 3.0f / n - 2.0f, cy = row * 3.0f / n - 1.5f, x = 0, y = 0;
    uint step = 0;
    for (; step < limit && x * x + y * y <= 4.0f; step++) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
    }
    steps[row * n + col] = step;
}";

const CUDA: &str = r#"
extern "C" __global__ void peer(int n, unsigned limit, unsigned* __restrict__ steps) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float cx = col * 3.0f / n - 2.0f, cy = row * 3.0f / n - 1.5f, x = 0, y = 0;
    unsigned step = 0;
    for (; step < limit && x * x + y * y <= 4.0f; step++) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
    }
    steps[row * n + col] = step;
}"#;

pub fn workload(size: Size) -> Workload<u32> {
    let (n, limit) = (size.pick(64, 1024), 256);
    Workload {
        peers: Peers { opencl: OPENCL, cuda: CUDA, unit: "FMUL" },
        threads: Threads::in_blocks((n, n), (8, 8)),
        streamed_bytes: None,
        output: vec![0; n * n],
        bind: bind!(mandelbrot(n, limit;), peer(n as i32, limit)),
        rayon: Box::new(move |steps| {
            steps.par_chunks_mut(n).enumerate().for_each(|(row, steps)| {
                native!({
                    for (col, steps) in steps.iter_mut().enumerate() {
                        let (cx, cy) = (col as f32 * 3.0 / n as f32 - 2.0, row as f32 * 3.0 / n as f32 - 1.5);
                        let (mut x, mut y, mut step) = (0.0, 0.0, 0);
                        while step < limit && x * x + y * y <= 4.0 {
                            (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
                            step += 1;
                        }
                        *steps = step;
                    }
                });
            });
        }),
    }
}
