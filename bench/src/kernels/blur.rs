//! A 3×3 binomial filter on a grey image of bytes, which leaves the border alone.

use super::*;

const WEIGHTS: [[u32; 3]; 3] = [[1, 2, 1], [2, 4, 2], [1, 2, 1]];

#[kernel]
fn blur(n: usize, image: &[u8], blurred: &mut [u8]) {
    let (x, y) = (global_id().x, global_id().y);
    if x > 0 && y > 0 && x < n - 1 && y < n - 1 {
        let mut sum = 0;
        for dy in 0..3 {
            for dx in 0..3 {
                sum += WEIGHTS[dy][dx] * image[(y + dy - 1) * n + x + dx - 1] as u32;
            }
        }
        blurred[y * n + x] = (sum / 16) as u8;
    }
}

const OPENCL: &str = "
__constant uint WEIGHTS[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
__kernel void peer(int n, __global const uchar* restrict image, __global uchar* restrict blurred) {
    size_t x = get_global_id(0), y = get_global_id(1);
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
        uint sum = 0;
        #pragma unroll
        for (int dy = 0; dy < 3; dy++)
            #pragma unroll
            for (int dx = 0; dx < 3; dx++) sum += WEIGHTS[dy][dx] * image[(y + dy - 1) * n + x + dx - 1];
        blurred[y * n + x] = sum / 16;
    }
}";

const CUDA: &str = r#"
extern "C" __global__ void peer(int n, const unsigned char* __restrict__ image, unsigned char* __restrict__ blurred) {
    const unsigned WEIGHTS[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
    #pragma unroll
    for (int k = 0; k < ELEMENTS; k++) {
        int x = (blockIdx.x * ELEMENTS + k) * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
        if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
            unsigned sum = 0;
            for (int dy = 0; dy < 3; dy++)
                for (int dx = 0; dx < 3; dx++) sum += WEIGHTS[dy][dx] * image[(y + dy - 1) * n + x + dx - 1];
            blurred[y * n + x] = sum / 16;
        }
    }
}"#;

pub fn workload(size: Size) -> Workload<u8> {
    let n = size.pick(128, 4096);
    let image = random(n * n, 1, |rng| rng.u8(..));
    Workload {
        peers: Peers { opencl: OPENCL, cuda: CUDA, unit: "STG" },
        threads: Threads::automatic((n, n)),
        streamed_bytes: Some(2 * n * n),
        output: vec![0; n * n],
        bind: bind!(blur(n; image), peer(n as i32)),
        rayon: Box::new(move |blurred| {
            let inner = blurred[n..n * (n - 1)].par_chunks_mut(n);
            inner.zip(image.par_windows(3 * n).step_by(n)).for_each(|(blurred, rows)| {
                native!({
                    let rows = [&rows[..n], &rows[n..][..n], &rows[2 * n..][..n]];
                    for x in 1..n - 1 {
                        let mut sum = 0;
                        for (row, weights) in rows.iter().zip(WEIGHTS) {
                            sum += (0..3).map(|dx| weights[dx] * u32::from(row[x + dx - 1])).sum::<u32>();
                        }
                        blurred[x] = (sum / 16) as u8;
                    }
                });
            });
        }),
    }
}
