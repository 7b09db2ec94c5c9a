//! Prices of European calls, with the normal distribution from Abramowitz and Stegun's formula 26.2.17.

use super::*;

const RATE: f32 = 0.02;
const VOLATILITY: f32 = 0.3;

/// A price, which is right within the error of `exp` and `ln`.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
pub struct Price(f32);

impl Answer for Price {
    fn matches(self, expected: Self) -> bool {
        (self.0 - expected.0).abs() < 1e-4
    }
}

#[device]
#[inline]
fn normal(d: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.2316419 * d.abs());
    let series = k * (0.31938153 + k * (-0.35656378 + k * (1.7814779 + k * (-1.821256 + k * 1.3302745))));
    let tail = 0.3989423 * (-0.5 * d * d).exp() * series;
    if d > 0.0 { 1.0 - tail } else { tail }
}

#[device]
#[inline]
fn call(spot: f32, strike: f32, years: f32) -> Price {
    let spread = VOLATILITY * years.sqrt();
    let d = ((spot / strike).ln() + (RATE + 0.5 * VOLATILITY * VOLATILITY) * years) / spread;
    Price(spot * normal(d) - strike * (-RATE * years).exp() * normal(d - spread))
}

#[kernel]
fn black_scholes(spots: &[f32], strikes: &[f32], years: &[f32], prices: &mut [Price]) {
    let i = global_id().x;
    prices[i] = call(spots[i], strikes[i], years[i]);
}

const OPENCL: &str = "
static inline float normal(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
    float series = k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302745f))));
    float tail = 0.3989423f * exp(-0.5f * d * d) * series;
    return d > 0 ? 1.0f - tail : tail;
}
__kernel void peer(__global const float* restrict spots, __global const float* restrict strikes,
                   __global const float* restrict years, __global float* restrict prices) {
    size_t i = get_global_id(0);
    float spread = 0.3f * sqrt(years[i]);
    float d = (log(spots[i] / strikes[i]) + (0.02f + 0.5f * 0.3f * 0.3f) * years[i]) / spread;
    prices[i] = spots[i] * normal(d) - strikes[i] * exp(-0.02f * years[i]) * normal(d - spread);
}";

const CUDA: &str = r#"
__device__ inline float normal(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float series = k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302745f))));
    float tail = 0.3989423f * expf(-0.5f * d * d) * series;
    return d > 0 ? 1.0f - tail : tail;
}
extern "C" __global__ void peer(const float* __restrict__ spots, const float* __restrict__ strikes,
                                const float* __restrict__ years, float* __restrict__ prices) {
    #pragma unroll
    for (int k = 0; k < ELEMENTS; k++) {
        int i = (blockIdx.x * ELEMENTS + k) * blockDim.x + threadIdx.x;
        float spread = 0.3f * sqrtf(years[i]);
        float d = (logf(spots[i] / strikes[i]) + (0.02f + 0.5f * 0.3f * 0.3f) * years[i]) / spread;
        prices[i] = spots[i] * normal(d) - strikes[i] * expf(-0.02f * years[i]) * normal(d - spread);
    }
}"#;

pub fn workload(size: Size) -> Workload<Price> {
    let n = size.pick(1 << 12, 1 << 22);
    let between = |seed, low: f32, high: f32| random(n, seed, |rng| low + (high - low) * rng.f32());
    let (spots, strikes, years) = (between(1, 5.0, 30.0), between(2, 5.0, 50.0), between(3, 0.25, 10.0));
    Workload {
        peers: Peers { opencl: OPENCL, cuda: CUDA, unit: "STG" },
        threads: Threads::automatic(n),
        streamed_bytes: None,
        output: vec![Price(0.0); n],
        bind: bind!(black_scholes(; spots, strikes, years), peer()),
        rayon: Box::new(move |prices| {
            prices.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, prices)| {
                let [spots, strikes, years] = [&spots, &strikes, &years].map(|all| &all[chunk * CHUNK..]);
                native!({
                    for (i, price) in prices.iter_mut().enumerate() {
                        *price = call(spots[i], strikes[i], years[i]);
                    }
                });
            });
        }),
    }
}
