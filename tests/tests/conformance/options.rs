//! `Option`, and the small functions of `mem` and `cmp`.

use std::cmp::{self, Ordering};
use std::mem;

use crate::support::*;

#[device]
fn even(n: u32) -> Option<u32> {
    if n % 2 == 0 { Some(n) } else { None }
}

#[device]
fn code(option: Option<u32>) -> u32 {
    match option {
        Some(n) => n + 1,
        None => 0,
    }
}

#[device]
fn chain(a: u32, b: u32) -> Option<u32> {
    let mut sum = even(a)?.checked_div(b)?;
    for i in 0..b % 3 {
        sum += a.checked_sub(i * 30)?;
    }
    Some(sum)
}

#[device]
fn combinators(a: u32, b: u32) -> [u32; 21] {
    let (x, y) = (even(a), even(b));
    [
        code(chain(a, b)),
        x.is_some() as u32 + 2 * y.is_none() as u32,
        x.is_some_and(|n| n > b) as u32 + 2 * x.is_none_or(|n| n > b) as u32,
        x.unwrap_or(b),
        x.unwrap_or_else(|| b * 2),
        x.unwrap_or_default(),
        if x.is_some() { x.unwrap() + x.expect("even") } else { 0 },
        code(x.map(|n| n + b)),
        x.map_or(7, |n| n * 3),
        x.map_or_else(|| b, |n| n * 3),
        code(x.and(y)),
        code(x.and_then(|n| even(n / 2))),
        code(x.or(y)),
        code(x.or_else(|| even(b + 1))),
        code(x.xor(y)),
        code(x.filter(|&n| n > b)),
        code(x.zip(y).map(|(n, m)| n * m)),
        code(x.map(|n| n.checked_sub(b)).flatten()),
        code((a > b).then_some(a)),
        code((b > 0).then(|| a / b)),
        (x == y) as u32 + 2 * (x != Some(2)) as u32 + 4 * (y == None) as u32,
    ]
}

#[device]
fn in_place(a: u32, b: u32) -> [u32; 7] {
    let (mut x, mut y, mut z) = (even(a), even(b), Option::<u32>::None);
    if let Some(n) = x.as_mut() {
        *n += 1;
    }
    let seen = x.as_ref().copied();
    let taken = if b > 50 { x.take() } else { x.replace(5) };
    *y.get_or_insert(9) += 1;
    if a > b {
        *z.insert(a) += 1;
    }
    let mut best: Option<(u32, f32)> = None;
    for i in 0..a % 5 {
        if best.is_none_or(|(_, score)| score < (i * b % 7) as f32) {
            best = Some((i, (i * b % 7) as f32));
        }
    }
    [code(x), code(y), code(z), code(seen), code(taken), code(best.map(|p| p.0)), code(Some(&a).cloned())]
}

#[device]
fn mem_and_cmp(a: u32, b: u32) -> [u32; 10] {
    let (mut x, mut y) = (a, b);
    if x > y {
        mem::swap(&mut x, &mut y);
    }
    let mut rows = ([a, 1], [b, 2]);
    core::mem::swap(&mut rows.0, &mut rows.1);
    let old = mem::replace(&mut rows.0[1], 8);
    let taken = mem::take(&mut rows.1[0]);
    let order = match a.cmp(&b) {
        Ordering::Less => 0,
        Ordering::Equal => 1,
        Ordering::Greater => 2,
    };
    [
        x,
        y,
        rows.0[0] + rows.0[1] + rows.1[0],
        old + taken,
        cmp::min(a, b),
        std::cmp::max(a as i8 - 50, b as i8 - 50) as u32,
        order,
        (a % 3).cmp(&(b % 3)).then(a.cmp(&b).reverse()).is_lt() as u32,
        ((a as f32 / b as f32).partial_cmp(&1.0) == Some(Ordering::Greater)) as u32,
        u32::max(a, b) + mem::size_of::<(u64, u8)>() as u32,
    ]
}

like_rust! {
    question_mark_and_combinators: combinators;
    changing_an_option: in_place;
    swap_replace_min_and_ordering: mem_and_cmp;
}
