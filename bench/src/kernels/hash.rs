//! Rounds of integer mixing: multiplications, rotations and shifts.

use super::*;

#[device]
#[inline]
fn mix(key: u32, rounds: u32) -> u32 {
    let mut state = key;
    for round in 0..rounds {
        state = (state ^ round).wrapping_mul(0x9e37_79b1).rotate_left(13);
        state ^= state >> 15;
    }
    state
}

#[kernel]
fn hash(rounds: u32, keys: &[u32], hashes: &mut [u32]) {
    let i = global_id().x;
    hashes[i] = mix(keys[i], rounds);
}

const OPENCL: &str = "
__kernel void peer(uint rounds, __global const uint* restrict keys, __global uint* restrict hashes) {
    size_t i = get_global_id(0);
    uint state = keys[i];
    for (uint round = 0; round < rounds; round++) {
        state = rotate((state ^ round) * 0x9e3779b1u, 13u);
        state ^= state >> 15;
    }
    hashes[i] = state;
}";

const CUDA: &str = r#"
extern "C" __global__ void peer(unsigned rounds, const unsigned* __restrict__ keys, unsigned* __restrict__ hashes) {
    #pragma unroll
    for (int k = 0; k < ELEMENTS; k++) {
        int i = (blockIdx.x * ELEMENTS + k) * blockDim.x + threadIdx.x;
        unsigned state = keys[i];
        for (unsigned round = 0; round < rounds; round++) {
            state = (state ^ round) * 0x9e3779b1u;
            state = state << 13 | state >> 19;
            state ^= state >> 15;
        }
        hashes[i] = state;
    }
}"#;

pub fn workload(size: Size) -> Workload<u32> {
    let (n, rounds) = (size.pick(1 << 12, 1 << 22), std::hint::black_box(32));
    let keys = random(n, 1, |rng| rng.u32(..));
    Workload {
        peers: Peers { opencl: OPENCL, cuda: CUDA, unit: "SHF" },
        threads: Threads::automatic(n),
        streamed_bytes: None,
        output: vec![0; n],
        bind: bind!(hash(rounds; keys), peer(rounds)),
        rayon: Box::new(move |hashes| {
            hashes.par_chunks_mut(CHUNK).zip(keys.par_chunks(CHUNK)).for_each(|(hashes, keys)| {
                native!(hashes.iter_mut().zip(keys).for_each(|(hash, &key)| *hash = mix(key, rounds)));
            });
        }),
    }
}
