//! Every kind of pattern, in every place that takes one.

use crate::support::*;

const SEVEN: u32 = 7;
const HIGH: u32 = 90;

mod limits {
    pub const LOW: i32 = -20;
}

#[device]
fn scalars(a: u32, b: u32) -> [u32; 6] {
    let mut guards_run = 0;
    let guarded = match a % 4 {
        0 | 1
            if {
                guards_run += 1;
                b > 50
            } =>
        {
            1
        }
        1 | 2
            if {
                guards_run += 10;
                b > 20
            } =>
        {
            2
        }
        _ => 3,
    };
    [
        match a {
            0 => 100,
            1 | 2 | SEVEN => 101,
            n @ 3..10 => n,
            n @ (10..=19 | 30..=39) if n > b => n * 2,
            HIGH.. => 102,
            other => other + b,
        },
        match a as i32 - b as i32 {
            i32::MIN..limits::LOW => 0,
            -1 => 1,
            ..=-2 => 2,
            0 => 3,
            1..=i32::MAX => 4,
        },
        match (a > b, a as u8) {
            (true, b'0'..=b'9') => 1,
            (true, _) => 2,
            (false, b'A' | b'\n') => 3,
            (false, _) => 4,
        },
        match a as f32 / 2.0 {
            0.0 => 0,
            0.5..10.0 => 1,
            _ => 2,
        },
        guarded * 100 + guards_run,
        matches!(a, 1..=9 | 50) as u32 + 2 * matches!((a, b), (x, y) if x > y) as u32,
    ]
}

#[derive(Clone, Copy, DeviceCopy)]
struct Span {
    start: u32,
    ends: (u32, Option<u32>),
}

#[device]
fn width(Span { start, ends: (end, _) }: Span, &(scale, _): &(u32, bool)) -> u32 {
    end.abs_diff(start) * scale
}

#[device]
fn structures(a: u32, b: u32) -> [u32; 7] {
    let span = Span { start: a, ends: (b, a.checked_sub(b)) };
    let whole @ Span { start: renamed, .. } = span;
    let (first, .., last) = (a, 1, 2, b);
    let [x, rest @ .., y] = [a, b, a + b, 4];
    let ((0, either) | (either, _)) = (a % 2, b);
    [
        match span {
            Span { start: 0, .. } => 0,
            Span { ends: (0, Some(n)), .. } | Span { ends: (n, None), .. } => n + 1,
            Span { ends: (_, Some(n @ ..50)), start } => n * start,
            Span { .. } => 7,
        },
        whole.ends.0 + renamed,
        first * 100 + last,
        x + rest[0] * rest[1] + y,
        either,
        width(span, &(3, true)),
        // A guard that fails is tried again with the next alternative.
        match (a, b) {
            (n, _) | (_, n) if n % 2 == 1 => n,
            _ => 0,
        },
    ]
}

#[device]
fn references(a: u32, b: u32) -> [u32; 6] {
    let mut pair = (a, Some(b));
    let (left, right) = &mut pair;
    *left += 1;
    if let Some(inner) = right {
        *inner += 2;
    }
    match pair {
        (ref mut n, Some(m)) if m > 50 => *n += m,
        (_, Some(ref mut m)) => *m *= 2,
        (_, None) => {}
    }
    let &(copied, _) = &pair;
    let &mut (mut own, _) = &mut pair;
    own += 1;
    let ref shared = pair.0;
    let twice = match &&pair {
        (0..=9, _) => 0,
        (n, Some(m)) => n + m,
        (n, None) => *n,
    };
    [pair.0, pair.1.unwrap_or(0), copied, own, *shared, twice]
}

#[device]
fn conditions(a: u32, b: u32) -> [u32; 5] {
    let data = [a, b, 3, 4, 5];
    let part = &data[..a as usize % 6];
    let shape = match part {
        [] => 0,
        [only] => *only,
        [first, 0..=49] => first + 1000,
        [first, middle @ .., last] => first + last + middle.len() as u32 * 100,
    };
    let (mut rest, mut sum) = (part, 0);
    while let [head, tail @ ..] = rest {
        sum = mix(sum, *head);
        rest = tail;
    }
    let (mut left, mut rounds) = (a, 0);
    while let Some(less) = left.checked_sub(b + 1) {
        left = less;
        rounds += 1;
    }
    let chained = if let Some(d) = a.checked_sub(b)
        && d > 5
        && let 0 | 1 = d % 4
    {
        d
    } else if let 0..=9 = b {
        1
    } else {
        2
    };
    let Some(quotient) = a.checked_div(b) else { return [shape, sum, rounds, chained, 999] };
    [shape, sum, rounds, chained, quotient]
}

like_rust! {
    literals_ranges_and_guards: scalars;
    destructuring: structures;
    reference_patterns_and_binding_modes: references;
    slices_and_conditional_lets: conditions;
}
