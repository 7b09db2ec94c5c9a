//! `u128` and `i128`.

use std::ops::{Add, Mul};

use gpu_runtime::algorithms;

use crate::support::*;

/// Numbers of every length, with all bits set, with the top one, and with any.
fn edges() -> Vec<u128> {
    let mut random = noise().zip(noise().skip(100)).map(|(a, b)| (a as u128) << 64 | b as u128);
    let lengths = [0, 1, 31, 63, 64, 65, 96, 126];
    let mut values = vec![0, 1, 2, 10, 127, 128];
    values.extend(lengths.iter().flat_map(|n| [!0 >> n, 1 << 127 >> n, random.next().unwrap() >> n]));
    values.extend([!1, !9, !0 << 64, (1 << 127) + 1]);
    values
}

/// Pairs whose lengths are random too, so that quotients have every length.
fn random_pairs(count: usize) -> Vec<(u128, u128)> {
    let words: Vec<_> = noise().take(5 * count).map(u128::from).collect();
    let pair = |w: &[u128]| ((w[0] << 64 | w[1]) >> (w[4] % 64), (w[2] << 64 | w[3]) >> (w[4] >> 8 & 127));
    words.chunks(5).map(pair).chain(all_pairs(&edges())).collect()
}

#[device]
fn order<T: PartialOrd>(a: T, b: T) -> u128 {
    let tests = [a < b, a <= b, a == b, a != b, a >= b, a > b];
    tests.iter().fold(0, |bits, &test| bits << 1 | test as u128)
}

#[device]
fn operators(a: u128, b: u128) -> [u128; 15] {
    let (x, y, count) = (a as i128, b as i128, b % 128);
    let (divisor, signed_divisor) = (b.max(1), if matches!(y, -1..=0) { -7 } else { y });
    let mut assigned = a;
    assigned ^= &b;
    assigned >>= count as u8;
    assigned |= 1 << 100;
    [
        a.wrapping_add(b),
        a.wrapping_sub(b),
        a.wrapping_mul(b),
        &a / &divisor,
        a % divisor,
        (x / signed_divisor) as u128,
        (x % signed_divisor) as u128,
        a & !b,
        a << count,
        (x >> count) as u128,
        (1u32 << (count % 32)) as u128,
        -(x >> 1) as u128,
        assigned,
        order(a, b) << 8 | order(x, y),
        match x {
            0 => 1,
            i128::MIN | i128::MAX => 2,
            -1 => 3,
            ..-0x1_0000_0000_0000_0000 => 4,
            1..=0xffff_ffff_ffff_ffff => 5,
            _ => 6,
        },
    ]
}

#[device]
fn casts(a: u128, b: u128) -> [u128; 14] {
    let (x, single, double) = (a as i128, f32::from_bits(b as u32), f64::from_bits((b >> 64) as u64));
    [
        (a as f32).to_bits() as u128,
        (a as f64).to_bits().into(),
        u128::from((x as f32).to_bits()),
        (x as f64).to_bits().cast(),
        single as u128,
        single as i128 as u128,
        double as u128,
        double as i128 as u128,
        a as i8 as u128,
        x as u16 as u128,
        i128::from(a as i64) as u128,
        u128::from(a > b) + u128::from('é'),
        a.cmp(&b) as i128 as u128,
        u128::from_be_bytes(x.to_le_bytes()),
    ]
}

/// Integers at and beside the ties of both floats, with floats around every limit.
fn cast_cases() -> Vec<(u128, u128)> {
    let ties = [24, 53].into_iter().flat_map(|digits| {
        [60, 64, 65, 90, 126, 127].map(|top| [1u128, 3].map(|odd| 1 << top | odd << (top - digits)))
    });
    let near = ties.flatten().flat_map(|tie| [tie - 1, tie, tie + 1, tie.wrapping_neg()]);
    let mut floats = vec![0.0, 0.9, 1.5, 1e-42, 1e10, 1.234e30, f64::INFINITY, f64::NAN];
    floats.extend(
        [63, 64, 127, 128].map(|n| 2f64.powi(n)).iter().flat_map(|x| [*x, x.next_down(), x * 0.9999999]),
    );
    let both = |x: f64| (x.to_bits() as u128) << 64 | (x as f32).to_bits() as u128;
    near.chain(edges()).zip(floats.iter().flat_map(|&x| [both(x), both(-x)]).cycle()).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Generator {
    calls: u8,
    state: u128,
}

const MULTIPLIERS: [u128; 2] = [0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645, 0xda94_2042_e4dd_58b5];

#[device]
impl Generator {
    fn next(&mut self, increment: u128) -> u64 {
        self.state = self.state.wrapping_mul(MULTIPLIERS[self.calls as usize % 2]).wrapping_add(increment);
        self.calls += 1;
        ((self.state >> 64) as u64 ^ self.state as u64).rotate_right((self.state >> 122) as u32)
    }
}

#[device]
fn multiply_add<T: Add<Output = T> + Mul<Output = T>>(a: T, b: T, c: T) -> T {
    a * b + c
}

#[device]
fn draw(generator: &mut Generator, increment: u128) -> i128 {
    let [a, b, c] = [0; 3].map(|_| generator.next(increment));
    let modulus = c | 1;
    let residue = (multiply_add(a as u128, b as u128, 1) % modulus as u128) as u64;
    let mut counted = 0;
    for n in increment..increment + (a % 5) as u128 {
        counted ^= n as i128;
    }
    counted += (increment..=u128::MAX).skip(1).step_by(7).nth(b as usize % 3).unwrap_or(0) as i128;
    [a, b, residue].iter().map(|&word| -(word as i128)).sum::<i128>() ^ counted
}

#[kernel]
fn draw_all(generators: &mut [Generator], increment: u128, out: &mut [i128]) {
    let i = global_id().x;
    out[i] = draw(&mut generators[i], increment);
}

#[kernel]
fn fail(which: u32, x: &[i128]) {
    match which {
        0 => _ = x[0] / x[1],
        1 => _ = x[0] % (x[1] + 1),
        _ => panic!("{} {:#x} {which}", x[0], x[1] as u128 >> 1),
    }
}

like_rust! {
    operators_and_patterns: operators, u128 => u128, random_pairs(300);
    casts_round_and_saturate: casts, u128 => u128, cast_cases();
}

on_every_backend! {
    fn arguments_fields_and_elements(device: &Device) -> Result<()> {
        let increment = (1 << 64) - 2;
        let mut on_host: Vec<_> = edges().into_iter().map(|state| Generator { calls: state as u8 % 2, state }).collect();
        let (mut generators, mut out) = (on_host.clone(), vec![0; on_host.len()]);
        draw_all(&mut generators, increment, &mut out).launch(device, on_host.len())?;
        assert_same(&out, &Vec::from_iter(on_host.iter_mut().map(|generator| draw(generator, increment))));
        assert_same(&generators, &on_host);
        Ok(())
    }

    fn faults_and_messages(device: &Device) -> Result<()> {
        let shown = format!("{} {:#x} 2", i128::MIN, i128::MAX);
        for (which, message) in (0..).zip(["divide with overflow", "a divisor of zero", &shown]) {
            let error = failure(fail(which, &[i128::MIN, -1]).launch(device, 1));
            assert!(error.ends_with(message), "{error}");
        }
        Ok(())
    }
}

#[device]
fn flagged<T: Int>((value, flag): (T, bool)) -> T {
    if flag { !value } else { value }
}

/// One method for each operation that the methods of all integers are written in.
#[device]
fn methods<T: Int>(a: T, b: T) -> [T; 16] {
    let count = b.cast::<u32>();
    [
        flagged(a.overflowing_add(b)),
        flagged(a.overflowing_mul(b)),
        a.saturating_sub(b),
        a.checked_pow(count % 5).unwrap_or(T::MAX),
        a.checked_div(b).unwrap_or(T::MAX),
        a.checked_rem_euclid(b).unwrap_or(T::MAX),
        a.midpoint(b),
        a.abs_diff(b).cast(),
        a.max(T::ZERO).isqrt(),
        a.checked_ilog10().unwrap_or(99).cast(),
        T::ONE.clamp(a.min(b), a.max(b)),
        a.rotate_left(count),
        a.unbounded_shr(count),
        a.swap_bytes(),
        a.reverse_bits(),
        (a.count_ones() << 16 | a.leading_zeros() << 8 | a.trailing_zeros()).cast(),
    ]
}

#[kernel]
fn all_methods<T: Int>(pairs: &[(T, T)], out: &mut [[T; 16]]) {
    let i = global_id().x;
    out[i] = methods(pairs[i].0, pairs[i].1);
}

fn check_methods<T: Int>(device: &Device) -> Result<()> {
    let pairs: Vec<(T, T)> = random_pairs(100).into_iter().map(|(a, b)| (a.cast(), b.cast())).collect();
    let mut out = vec![[T::ZERO; 16]; pairs.len()];
    all_methods(&pairs, &mut out).launch(device, pairs.len())?;
    assert_rows(&pairs, out.as_flattened(), &Vec::from_iter(pairs.iter().map(|&(a, b)| methods(a, b))));
    Ok(())
}

#[kernel]
fn divide(pairs: &mut [(u128, u128)]) {
    let (a, b) = pairs[global_id().x];
    pairs[global_id().x] = (a / b, a % b);
}

on_backends! {
    [cpu, emulator]

    fn methods_of_all_integers(device: &Device) -> Result<()> {
        check_methods::<u128>(device)?;
        check_methods::<i128>(device)
    }
}

on_backends! {
    [cpu]

    fn division_at_and_beside_multiples(device: &Device) -> Result<()> {
        let pairs = random_pairs(50_000).into_iter().filter(|&(_, b)| b != 0);
        let pairs: Vec<_> = pairs.flat_map(|(a, b)| [a, a - a % b, (a - a % b).wrapping_sub(1)].map(|a| (a, b))).collect();
        let mut out = pairs.clone();
        divide(&mut out).launch(device, pairs.len())?;
        assert_eq!(pairs.iter().zip(out).find(|&(&(a, b), got)| got != (a / b, a % b)), None);
        Ok(())
    }

    fn algorithms_take_them(device: &Device) -> Result<()> {
        let mut keys: Vec<_> = random_pairs(500).into_iter().map(|(a, b)| (a ^ b.reverse_bits()) as i128).collect();
        let mut buffer = device.upload(&keys)?;
        assert_eq!(algorithms::sum(&buffer)?, keys.iter().fold(0i128, |sum, &key| sum.wrapping_add(key)));
        algorithms::sort(&mut buffer)?;
        keys.sort();
        assert_same(&buffer.to_vec()?, &keys);
        let mut counts = device.zeros::<u32>(2)?;
        algorithms::histogram(&device.upload(&[1i128, 1 << 64, -1 << 64])?, &mut counts)?;
        assert_eq!(counts.to_vec()?, [0, 1]);
        Ok(())
    }
}
