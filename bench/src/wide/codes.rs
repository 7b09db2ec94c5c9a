//! Encodings, checksums and digests: bytes, tables and bit operations.

use super::*;

pub const KERNELS: &[Kernel] = kernels! {
    "base64" => base64_case,
    "crc64" => crc64_case,
    "sha256" => sha256_case,
};

const ALPHABET: [u8; 64] = *b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

#[kernel]
fn base64(bytes: &[u8], text: &mut [u8]) {
    let i = global_id().x;
    let group = u32::from_be_bytes([0, bytes[3 * i], bytes[3 * i + 1], bytes[3 * i + 2]]);
    for k in 0..4 {
        text[4 * i + k] = ALPHABET[(group >> (18 - 6 * k)) as usize & 63];
    }
}

fn base64_case(data: &mut Data) -> Result<Case<u8>> {
    let n = data.pick(1024, 1 << 21);
    let bytes = data.random([3 * n], |rng| rng.u8(..))?;
    Case::new(Threads::automatic(n), data.zeros([4 * n])?, move |text, run| run(base64(&bytes, text)))
}

const CRC_TABLE: [u64; 256] = {
    let (mut table, mut step) = ([0; 256], 0);
    while step < 8 * 256 {
        let crc = if step % 8 == 0 { step as u64 / 8 } else { table[step / 8] };
        table[step / 8] = (crc >> 1) ^ ((crc & 1) * 0xc96c_5795_d787_0f42);
        step += 1;
    }
    table
};

/// The checksum that xz uses, of one record a thread.
#[kernel]
fn crc64(record_len: usize, records: &[u8], sums: &mut [u64]) {
    let i = global_id().x;
    let record = &records[i * record_len..(i + 1) * record_len];
    sums[i] = !record.iter().fold(u64::MAX, |crc, &byte| CRC_TABLE[(crc as u8 ^ byte) as usize] ^ (crc >> 8));
}

fn crc64_case(data: &mut Data) -> Result<Case<u64>> {
    let (n, len) = (data.pick(128, 1 << 16), 100);
    let records = data.random([n * len], |rng| rng.u8(..))?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |sums, run| run(crc64(len, &records, sums)))
}

/// The first 32 bits of the fraction of a root of each of the first `N` primes.
const fn fractions_of_roots<const N: usize>(degree: u32) -> [u32; N] {
    let (mut fractions, mut found, mut number) = ([0; N], 0, 2_u128);
    while found < N {
        let mut divisor = 2;
        while number % divisor != 0 {
            divisor += 1;
        }
        if divisor == number {
            let (mut root, mut bit) = (0_u128, 1 << 36);
            while bit > 0 {
                if (root | bit).pow(degree) <= number << (32 * degree) {
                    root |= bit;
                }
                bit >>= 1;
            }
            fractions[found] = root as u32;
            found += 1;
        }
        number += 1;
    }
    fractions
}

const INITIAL_STATE: [u32; 8] = fractions_of_roots(2);
const ROUND_CONSTANTS: [u32; 64] = fractions_of_roots(3);

/// SHA-256's compression of one block a thread.
#[kernel]
fn sha256(blocks: &[[u32; 16]], digests: &mut [[u32; 8]]) {
    let i = global_id().x;
    let mut w = [0_u32; 64];
    w[..16].copy_from_slice(&blocks[i]);
    for t in 16..64 {
        let s0 = w[t - 15].rotate_right(7) ^ w[t - 15].rotate_right(18) ^ (w[t - 15] >> 3);
        let s1 = w[t - 2].rotate_right(17) ^ w[t - 2].rotate_right(19) ^ (w[t - 2] >> 10);
        w[t] = w[t - 16].wrapping_add(s0).wrapping_add(w[t - 7]).wrapping_add(s1);
    }
    let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = INITIAL_STATE;
    for t in 0..64 {
        let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
        let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
        let (choice, majority) = ((e & f) ^ (!e & g), (a & b) ^ (a & c) ^ (b & c));
        let sum = h.wrapping_add(s1).wrapping_add(choice).wrapping_add(ROUND_CONSTANTS[t]).wrapping_add(w[t]);
        (h, g, f, e) = (g, f, e, d.wrapping_add(sum));
        (d, c, b, a) = (c, b, a, sum.wrapping_add(s0).wrapping_add(majority));
    }
    for (k, word) in [a, b, c, d, e, f, g, h].into_iter().enumerate() {
        digests[i][k] = word.wrapping_add(INITIAL_STATE[k]);
    }
}

fn sha256_case(data: &mut Data) -> Result<Case<[u32; 8]>> {
    let n = data.pick(128, 1 << 18);
    let blocks = data.random([n], |rng| std::array::from_fn(|_| rng.u32(..)))?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |digests, run| run(sha256(&blocks, digests)))
}
