//! Iterator chains, over a different length in each thread.

use crate::slices::on_rows;
use crate::support::*;

#[device]
fn adapters(data: &mut [u32], n: usize) -> [u32; 12] {
    let mut indexed = 0;
    for (k, &value) in data.iter().enumerate().skip(n % 3).rev() {
        indexed = mix(indexed, k as u32 * value);
    }
    [
        indexed,
        data.iter().copied().fold(0, mix),
        data.iter().rev().enumerate().fold(0, |record, (k, value)| mix(record, k as u32 + value)),
        data.iter().zip(&[1, 2, 3]).map(|(a, b)| a * b).fold(0, mix),
        data.iter().zip(0..n as u32).rev().fold(0, |record, (a, b)| mix(record, a + b)),
        data.iter().filter(|&&value| value % 2 == 0).cloned().fold(0, mix),
        data.iter().copied().filter(|value| *value > 30).rev().fold(0, mix),
        data.iter().copied().skip(n).fold(0, mix),
        data.iter().copied().take(n).rev().fold(0, mix),
        data.iter().copied().step_by(n + 1).fold(0, mix),
        data.iter().copied().skip(1).step_by(2).rev().take(n).fold(0, mix),
        data.windows(2).map(|pair| pair[0].abs_diff(pair[1])).fold(0, mix),
    ]
}

#[device]
fn consumers(data: &mut [u32], n: usize) -> [u32; 12] {
    let limit = n as u32 * 10;
    // Among equals, `min` gives the first and `max` the last.
    let (least, most) = (data.iter().min(), data.iter().copied().max());
    [
        data.iter().sum(),
        data.iter().map(|&value| value % 5 + 1).product::<u32>(),
        data.iter().map(|&value| value as f32 * 0.1).sum::<f32>().to_bits(),
        data.iter().map(|&value| value as f64 / 7.0).product::<f64>() as u32,
        data.iter().filter(|value| **value > limit).count() as u32,
        data.iter().any(|&value| value > limit) as u32,
        data.iter().all(|value| *value > limit) as u32,
        data.iter().position(|&value| value > limit).map_or(99, |k| k as u32),
        *least.unwrap_or(&777),
        most.unwrap_or(777),
        data.iter().find(|&&value| value > limit).copied().unwrap_or(777),
        data.iter().last().copied().unwrap_or(777),
    ]
}

#[device]
fn mutation_and_laziness(data: &mut [u32], n: usize) -> [u32; 6] {
    for (k, cell) in data.iter_mut().enumerate() {
        *cell += k as u32;
    }
    for cell in &mut *data {
        *cell *= 2;
    }
    for (cell, extra) in data.iter_mut().rev().zip([5, 6, 7]) {
        *cell += extra;
    }
    data.iter_mut().skip(n).for_each(|cell| *cell += 1);

    // Closures run only for the items that are asked for, and in order.
    let mut calls = 0;
    let found = data
        .iter()
        .map(|&value| {
            calls = mix(calls, value);
            value
        })
        .take(n)
        .any(|value| value > 120);

    let mut items = data.iter();
    let first = items.next().copied().unwrap_or(0);
    let last = items.next_back().copied().unwrap_or(0);
    let skipped = items.position(|&value| value % 3 == 0).unwrap_or(9) as u32;
    let mut rest = 0;
    while let Some(value) = items.next() {
        rest = mix(rest, *value);
    }
    [calls, found as u32, first, last, skipped, rest]
}

on_rows! {
    adapters_compose: adapters, 12;
    consumers_agree: consumers, 12;
    mutable_and_lazy: mutation_and_laziness, 6;
}

#[device]
fn of_ranges(a: u32, b: u32) -> [u32; 8] {
    let range = a..b;
    [
        (0..a).map(|i| i * b).sum(),
        (1..=a % 9).product(),
        (a..=b).rev().filter(|i| i % 3 == 0).count() as u32,
        (2..a).all(|d| a % d != 0) as u32,
        (0..a % 5).map(|i| (0..b % 5).map(|j| i * j).sum::<u32>()).max().unwrap_or(0),
        (a..).step_by(3).take(b as usize % 4).fold(0, mix),
        range.contains(&50) as u32 + 2 * range.is_empty() as u32 + range.start * range.end,
        [a, b, 7].into_iter().map(|n| n as i32 - 50).min().unwrap() as u32,
    ]
}

#[device]
fn chains(a: u32, b: u32) -> [u32; 4] {
    let mut both = (0..a % 4).chain((10..10 + b % 7).filter(|n| n % 2 == 0));
    [
        (0..a % 5).chain(20..20 + b % 3).rev().fold(0, mix),
        both.next_back().unwrap_or(99),
        both.next().unwrap_or(99),
        both.rev().fold(0, mix),
    ]
}

like_rust! {
    ranges_are_iterators: of_ranges;
    chains_run_from_both_ends: chains;
}

#[device]
fn lazy_adapters(data: &mut [u32], n: usize) -> [u32; 12] {
    let (limit, mut seen) = (n as u32 * 10, 0);
    let mut nested = data.chunks(3).flat_map(|chunk| chunk.iter().rev()).copied();
    let ends = (nested.next_back(), nested.next());
    let mut runs = data.iter().map(|value| value / 30).peekable();
    let mut run_lengths = 0;
    while let Some(first) = runs.next() {
        let mut length = 1;
        while runs.next_if_eq(&first).is_some() {
            length += 1;
        }
        run_lengths = mix(run_lengths, length + runs.peek().copied().unwrap_or(9));
    }
    [
        nested.fold(ends.0.unwrap_or(1) * ends.1.unwrap_or(2), mix),
        run_lengths,
        data.iter().map(|value| value.checked_sub(limit)).flatten().rev().fold(0, mix),
        data.iter().filter_map(|value| value.checked_sub(limit)).fold(0, mix),
        data.iter().map_while(|value| value.checked_sub(limit)).fold(0, mix),
        data.iter().copied().skip_while(|&value| value > limit).fuse().fold(0, mix),
        data.iter().scan(0, |sum, value| Some(std::mem::replace(sum, *sum + value))).fold(0, mix),
        data.iter().copied().cycle().inspect(|value| seen += value).take(n).fold(0, mix) + seen,
        data.iter().try_fold(0u32, |sum, &value| (sum < limit * 3).then_some(sum + value)).unwrap_or(7),
        data.iter().rposition(|&value| value > limit).map_or(99, |k| k as u32),
        data.iter().take(3).is_sorted() as u32 + 2 * data.iter().lt(data.iter().rev()) as u32,
        data.iter().map(|value| value.checked_sub(3)).sum::<Option<u32>>().unwrap_or(5),
    ]
}

on_rows! {
    lazy_adapters_compose: lazy_adapters, 12;
}

#[device]
fn made_by_functions(a: u32, b: u32) -> [u32; 4] {
    use std::iter;
    let mut left = a % 7;
    [
        iter::successors(Some(a), |n| (*n > 1).then(|| n / 2)).chain(iter::once(b)).fold(0, mix),
        iter::zip(iter::repeat(a), iter::repeat_n(b, a as usize % 4)).map(|(a, b)| a * b).sum(),
        iter::from_fn(|| {
            left = left.checked_sub(1)?;
            Some(left)
        })
        .fold(0, mix),
        iter::repeat_with(|| b).take(2).chain(iter::empty()).chain(iter::once_with(|| a)).fold(0, mix),
    ]
}

like_rust! {
    functions_make_iterators: made_by_functions;
}
