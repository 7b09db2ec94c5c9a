//! Division, fixed point and dynamic programming.

use gpu_runtime::ConstantSlice;

use super::*;

pub const KERNELS: &[Kernel] = kernels! {
    "fractions" => fractions_case,
    "miller-rabin" => miller_rabin_case,
    "fir" => fir_case,
    "edit-distance" => edit_distance_case,
};

/// Brings fractions to their lowest terms, by Euclid's algorithm.
#[kernel]
fn fractions(given: &[[u32; 2]], reduced: &mut [[u32; 2]]) {
    let i = global_id().x;
    let [numerator, denominator] = given[i];
    let (mut a, mut b) = (numerator, denominator);
    while b != 0 {
        (a, b) = (b, a % b);
    }
    reduced[i] = [numerator / a, denominator / a];
}

fn fractions_case(data: &mut Data) -> Result<Case<[u32; 2]>> {
    let n = data.pick(512, 1 << 18);
    let given = data.random([n], |rng| [rng.u32(..), rng.u32(1..)])?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |reduced, run| run(fractions(&given, reduced)))
}

#[device]
fn power_mod(mut base: u64, mut exponent: u64, modulus: u64) -> u64 {
    let mut power = 1;
    while exponent > 0 {
        if exponent & 1 == 1 {
            power = power * base % modulus;
        }
        base = base * base % modulus;
        exponent >>= 1;
    }
    power
}

/// Which of some odd numbers above 61 are prime. These three bases decide it below 2^32.
#[kernel]
fn miller_rabin(numbers: &[u32], is_prime: &mut [bool]) {
    let i = global_id().x;
    let n = u64::from(numbers[i]);
    let twos = (n - 1).trailing_zeros();
    'bases: for base in [2, 7, 61] {
        let mut x = power_mod(base, (n - 1) >> twos, n);
        if x == 1 {
            continue;
        }
        for _ in 0..twos {
            if x == n - 1 {
                continue 'bases;
            }
            x = x * x % n;
        }
        is_prime[i] = false;
        return;
    }
    is_prime[i] = true;
}

fn miller_rabin_case(data: &mut Data) -> Result<Case<bool>> {
    let n = data.pick(256, 1 << 15);
    let numbers = data.random([n], |rng| rng.u32(63..) | 1)?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |primes, run| run(miller_rabin(&numbers, primes)))
}

/// A filter on 16-bit sound, whose taps have 15 bits of fraction.
#[kernel]
fn fir(taps: ConstantSlice<i16>, samples: &[i16], filtered: &mut [i16]) {
    let i = global_id().x;
    let sum: i32 = taps.iter().zip(&samples[i..]).map(|(&tap, &sample)| tap as i32 * sample as i32).sum();
    filtered[i] = ((sum + (1 << 14)) >> 15).clamp(i16::MIN as i32, i16::MAX as i32) as i16;
}

fn fir_case(data: &mut Data) -> Result<Case<i16>> {
    let (n, len) = (data.pick(512, 1 << 22), 31);
    let taps = data.random([len], |rng| rng.i16(-2000..2000))?;
    let samples = data.random([n + len - 1], |rng| rng.i16(..))?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |out, run| run(fir(&taps, &samples, out)))
}

const LONGEST_WORD: usize = 15;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Word {
    len: u8,
    letters: [u8; LONGEST_WORD],
}

/// Levenshtein's distance from a query to each word of a dictionary.
#[kernel]
fn edit_distance(query: &[u8], words: &[Word], distances: &mut [u8]) {
    let word = &words[global_id().x];
    let len = word.len as usize;
    let mut row: [u8; LONGEST_WORD + 1] = std::array::from_fn(|j| j as u8);
    for (i, &letter) in query.iter().enumerate() {
        let mut diagonal = row[0];
        row[0] = i as u8 + 1;
        for j in 0..len {
            let replaced = diagonal + u8::from(word.letters[j] != letter);
            diagonal = row[j + 1];
            row[j + 1] = replaced.min(row[j] + 1).min(diagonal + 1);
        }
    }
    distances[global_id().x] = row[len];
}

fn edit_distance_case(data: &mut Data) -> Result<Case<u8>> {
    let n = data.pick(256, 1 << 17);
    let letter = |rng: &mut Rng| rng.u8(b'a'..=b'h');
    let query = data.random([9], letter)?;
    let words = data.random([n], |rng| Word {
        len: rng.u8(3..=LONGEST_WORD as u8),
        letters: std::array::from_fn(|_| letter(rng)),
    })?;
    Case::new(Threads::automatic(n), data.zeros([n])?, move |out, run| {
        run(edit_distance(&query, &words, out))
    })
}
