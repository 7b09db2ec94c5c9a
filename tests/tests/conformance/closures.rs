//! Closures, and functions as arguments.

use crate::support::*;

#[device]
fn captures(a: u32, b: u32) -> [u32; 8] {
    let mut x = a;
    let snapshot = move |n: u32| x + n;
    x += 100;
    let current = |n| x + n;
    let (then, now) = (snapshot(b), current(b));

    let mut record = 0;
    let mut note = |n: u32| record = mix(record, n);
    for i in 0..a % 4 {
        note(i);
        if b % 2 == 0 {
            note(b);
        }
    }

    // A `move` closure changes its own copy, and keeps it between calls.
    let mut count = b;
    let mut counter = move || {
        count += 1;
        count
    };
    if a > 50 {
        counter();
    }
    let counted = counter();

    // Closures capture fields, not whole variables.
    let mut pair = (a, b);
    let mut grow_first = || pair.0 += 1;
    pair.1 += 2;
    grow_first();

    let clipped = |(low, high): (u32, u32), &n: &u32| -> u32 {
        if n < low {
            return low;
        }
        let inner = |m: u32| m.min(high + a % 2);
        inner(n)
    };
    [then, now, record, counted, count, pair.0 * pair.1, clipped((20, 60), &b), (|| a + 1)()]
}

#[device]
fn twice(f: impl Fn(u32) -> u32, n: u32) -> u32 {
    f(f(n))
}

#[device]
fn four_times<F>(f: F, n: u32) -> u32
where
    F: Fn(u32) -> u32 + Copy,
{
    twice(f, twice(&f, n))
}

#[device]
fn repeat(times: u32, mut f: impl FnMut(u32)) {
    for i in 0..times {
        f(i);
    }
}

#[device]
fn once<T, R>(value: T, f: impl FnOnce(T) -> R) -> R {
    f(value)
}

#[device]
fn update(cell: &mut u32, f: &impl Fn(&mut u32)) {
    f(cell);
}

#[device]
fn halve(n: u32) -> u32 {
    n / 2
}

#[device]
fn squared<T: Scalar>(n: T) -> T {
    n * n
}

#[derive(Clone, Copy, DeviceCopy)]
struct Wrapped(u32);

#[device]
impl Wrapped {
    fn get(self) -> u32 {
        self.0
    }
}

#[device]
fn passing(a: u32, b: u32) -> [u32; 9] {
    let table = [a, b, 3, 1];
    let mut cells = [0; 3];
    repeat(a % 7, |i| repeat(b % 3, |j| cells[j as usize] += i));
    update(&mut cells[2], &|cell| *cell += b);
    [
        twice(|n| n * 3 + b, a),
        twice(|n| table[n as usize % 4], b),
        four_times(|n| n + a, b),
        twice(halve, a) + twice(squared, b),
        twice(u32::count_ones, a),
        mix(mix(cells[0], cells[1]), cells[2]),
        once((a, b), |(p, q)| p as f32 / (q + 1) as f32) as u32,
        once(Wrapped(a), Wrapped::get),
        once(b, Some).unwrap_or(0),
    ]
}

like_rust! {
    by_value_and_by_reference: captures;
    as_arguments: passing;
}

#[kernel]
fn smooth(input: &[u32], out: &mut [u32]) {
    let i = global_id().x;
    let at = |offset: isize| input[(i as isize + offset).clamp(0, input.len() as isize - 1) as usize];
    let mut emit = |value| out[i] += value;
    emit(at(-1));
    emit(at(0) * 2 + at(1));
}

on_every_backend! {
    fn capturing_buffers(device: &Device) -> Result<()> {
        let input = small_numbers(70);
        let mut out = [0; 70];
        smooth(&input, &mut out).launch(device, 70)?;
        assert_eq!(out, std::array::from_fn(|i| input[i.max(1) - 1] + input[i] * 2 + input[(i + 1).min(69)]));
        Ok(())
    }
}
