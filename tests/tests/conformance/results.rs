//! `Result`, `ControlFlow` and `?`.

use std::{convert::Infallible, ops::ControlFlow, result::Result as Outcome};

use crate::support::*;

#[device]
fn halve(n: u32) -> Outcome<u32, u8> {
    if n % 2 == 0 { Ok(n / 2) } else { Err(n as u8) }
}

#[device]
fn code(result: Outcome<u32, u8>) -> u32 {
    match result {
        Ok(n) => 2 * n,
        Err(n) => 2 * n as u32 + 1,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
enum Trouble {
    Odd(u8),
    Zero,
    Large { by: u32 },
}

#[device]
impl From<u8> for Trouble {
    fn from(n: u8) -> Self {
        Self::Odd(n + 1)
    }
}

#[device]
fn ratio(a: u32, b: u32) -> Outcome<u32, Trouble> {
    let mut n = halve(a)?.checked_div(b % 5).ok_or(Trouble::Zero)?;
    for _ in 0..b % 3 {
        n += halve(n)?;
    }
    if n > 20 {
        Err(Trouble::Large { by: n - 20 })?;
    }
    Ok(n)
}

#[device]
fn widen<T, E, F: From<E>>(result: Outcome<T, E>) -> Outcome<T, F> {
    Ok(result?)
}

#[device]
fn below(n: u32, limit: u32) -> ControlFlow<u32, u32> {
    if n < limit { ControlFlow::Continue(n * 2) } else { ControlFlow::Break(n - limit) }
}

#[device]
fn question_marks(a: u32, b: u32) -> [u32; 6] {
    const FIRST: Outcome<u32, Trouble> = Err(Trouble::Odd(2));
    let quarter = |n| -> Outcome<u32, u8> { halve(halve(n)?) };
    let flow = (|| below(below(a, b)?, 50))();
    let Ok(sure) = Outcome::<u32, Infallible>::Ok(a);
    [
        match ratio(a, b) {
            FIRST => 7,
            Ok(n @ ..10) | Err(Trouble::Large { by: n }) => 100 + n,
            Ok(n) => n,
            Err(Trouble::Odd(n)) => 200 + n as u32,
            Err(Trouble::Zero) => 300,
        },
        code(quarter(a)),
        widen(halve(b)).unwrap_or_else(|wide: u64| (wide << 1) as u32),
        flow.map_break(|n| n + b).break_value().unwrap_or(1000) + flow.is_continue() as u32,
        flow.map_continue(|n| n + b).continue_value().unwrap_or(1000) + flow.is_break() as u32,
        sure,
    ]
}

#[device]
fn methods(a: u32, b: u32) -> [u32; 20] {
    let (x, mut y, mut seen) = (halve(a), halve(b), 0);
    if let Ok(n) = y.as_mut() {
        *n += 1;
    }
    let (mut first, mut second) = (a, b);
    let (mut some, mut lent) = ((a > b).then_some(&mut first), x.map(|_| &mut second));
    if let (Some(p), Ok(q)) = (some.as_deref_mut(), lent.as_deref_mut()) {
        std::mem::swap(p, q);
    }
    [
        some.as_deref().unwrap_or(&7) + 100 * lent.as_deref().unwrap_or(&7),
        // SAFETY: both are below 100.
        a.checked_add(b).unwrap_or_else(|| unsafe { std::hint::unreachable_unchecked() }),
        x.is_ok() as u32 + 2 * y.is_err() as u32,
        x.is_ok_and(|n| n > b) as u32 + 2 * x.is_err_and(|n| n > 9) as u32,
        x.ok().unwrap_or(77) + x.err().map_or(0, u32::from),
        x.unwrap_or(b) + y.unwrap_or_default(),
        if x.is_ok() { x.unwrap() + x.expect("even") } else { x.unwrap_err() as u32 },
        code(x.map(|n| n + b)),
        code(x.map_err(|n| n / 2)),
        x.map_or(7, |n| n * 3) + y.map_or_else(|n| n as u32, |n| n * 3),
        code(x.inspect(|n| seen += n).inspect_err(|&n| seen += 2 * n as u32)) + 1000 * seen,
        code(x.and(y)),
        code(x.and_then(halve)),
        code(x.or(y)),
        code(x.or_else(|n| halve(n as u32 / 2))),
        code(x.as_ref().copied().or(y.as_ref().cloned()).map_err(|&n| n)),
        x.map(|n| n.checked_sub(b)).transpose().map_or(1000, code),
        code(x.map(halve).flatten()),
        code(a.checked_sub(b).ok_or_else(|| b as u8)),
        (x == y) as u32 + 2 * (x.clone() != Ok(1)) as u32 + 4 * (y == Err(3)) as u32,
    ]
}

like_rust! {
    question_marks_convert_errors: question_marks;
    methods_of_result: methods;
}

#[device]
#[derive(Clone, Copy, Debug)]
struct Unit;

#[device]
fn unwraps(case: u32, n: u32) -> u32 {
    const WHY: &str = "not a literal";
    match case {
        0 => halve(n).unwrap(),                                   // !
        1 => halve(n + 1).unwrap_err() as u32,                    // !
        2 => halve(n + 1).expect_err("odd") as u32,               // !
        3 => ratio(n + 1, 5).expect("a {ratio}"),                 // !
        4 => halve(n).map_err(|_| "odd").unwrap(),                // !
        5 => halve(n).map_err(|_| Unit).unwrap(),                 // !
        6 => halve(n).expect(WHY),                                // !
        7 => halve(n).ok().expect(WHY),                           // !
        _ => halve(n).map_err(|odd| Trouble::from(odd)).unwrap(), // !
    }
}

on_every_backend! {
    fn unwrapping_shows_the_error(device: &Device) -> Result<()> {
        #[kernel]
        fn unwrap(case: u32, n: &mut u32) {
            *n = unwraps(case, *n);
        }

        for case in 0..9 {
            let panic = std::panic::catch_unwind(|| unwraps(case, 7)).expect_err("the host panics");
            // A variant's fields stay on the device.
            let expected = panic.downcast_ref::<String>().expect("a message").replace("Odd(8)", "Odd(..)");
            let fault = marked_fault(unwrap(case, &mut 7).launch(device, 1), FaultKind::Panic, include_str!("results.rs"));
            assert!(fault.ends_with(&format!(": {expected}")), "{fault} is not {expected}");
        }
        Ok(())
    }
}
