//! A panic in a kernel is an `Err` with the words, the file and the line of Rust's own panic.

use std::cell::RefCell;
use std::panic;
use std::sync::Once;

use crate::support::*;

#[device]
fn indexing(case: u32, data: &[u32], n: usize) -> u32 {
    let mut local = [1, 2, 3];
    match case {
        0 => data[n],
        1 => local[n],
        2 => [[1, 2], [3, 4]][1][n],
        3 => data[1..3][n - 5],
        4 => data[n..].len() as u32,
        5 => data[..n].len() as u32,
        6 => data[n - 4..2].len() as u32,
        7 => data[2..=n].len() as u32,
        8 => data[usize::MAX - n],
        9 => data[n << 32],
        10 => data.split_at(n).0.len() as u32,
        11 => data.chunks_exact(n - 7).count() as u32,
        12 => data.windows(n - 7).count() as u32,
        13 => (0..5).step_by(n - 7).sum(),
        14 => (local.swap(0, n), local[0]).1,
        15 => (local.copy_from_slice(data), local[0]).1,
        16 => (local[n] = 1, local[0]).1,
        17 => (_ = &data[n], 0).1,
        _ => 0,
    }
}

#[device]
fn arithmetic(case: u32, data: &[u32], n: usize) -> u32 {
    let (zero, minus_one) = (n as i32 - 7, n as i32 - 8);
    match case {
        0 => (7 / zero) as u32,
        1 => data[0] % zero as u32,
        2 => (i32::MIN / minus_one) as u32,
        3 => (i32::MIN % minus_one) as u32,
        4 => (i8::MIN / minus_one as i8) as u32,
        5 => (i64::MIN / minus_one as i64) as u32,
        6 => (n as u8 / zero as u8) as u32,
        7 => 7i32.div_euclid(zero) as u32,
        8 => 7i32.rem_euclid(zero) as u32,
        9 => 7i32.wrapping_div(zero) as u32,
        10 => 7u32.div_ceil(zero as u32),
        11 => zero.ilog2(),
        12 => minus_one.isqrt() as u32,
        13 => (_ = 7 / zero, 0).1,
        _ => 0,
    }
}

#[device]
fn explicit(case: u32, data: &[u32], n: usize) -> u32 {
    match case {
        0 => panic!(),
        1 => panic!("100% \"plain\" \\ text, {{braces}}, größe */ ??/"),
        2 => panic!("{n} and {} and {}, {}", -(n as i64), n as f32 / 2.0, n > 3),
        3 => assert!(n < data.len()),
        4 => assert!(n < 5, "n is {n}"),
        5 => assert_eq!(n, data.len()),
        6 => assert_ne!(n as f32, 7.0),
        7 => assert_eq!(n as i8 - 9, 1, "with {} more", data[0]),
        8 => unreachable!(),
        9 => unreachable!("not for {}", n),
        10 => todo!(),
        11 => unimplemented!(),
        12 => _ = data.get(n).unwrap(),
        13 => _ = data.get(n).expect("an element"),
        _ => {}
    }
    0
}

thread_local! {
    /// While this is `Some`, a panic on this thread is described here and not printed.
    static CAUGHT: RefCell<Option<(Option<u32>, String)>> = const { RefCell::new(None) };
}

/// The message of the panic in `f`, and its line unless that lies inside the standard library.
fn rust_panic(f: impl FnOnce() -> u32 + panic::UnwindSafe) -> (Option<u32>, String) {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let default = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let line = info.location().filter(|at| at.file() == file!()).map(|at| at.line());
            let message = info.payload_as_str().unwrap_or_default().to_owned();
            if CAUGHT.with_borrow_mut(|caught| caught.as_mut().map(|slot| *slot = (line, message))).is_none()
            {
                default(info);
            }
        }));
    });
    CAUGHT.set(Some(Default::default()));
    let result = panic::catch_unwind(f);
    let caught = CAUGHT.take();
    result.expect_err("plain Rust should panic");
    caught.unwrap()
}

/// The line of the arm for `case` in `function`.
fn line_of(function: &str, case: u32) -> u32 {
    let lines = (1..).zip(include_str!("faults.rs").lines());
    let mut body = lines.skip_while(|(_, text)| !text.starts_with(&format!("fn {function}(")));
    body.find(|(_, text)| text.trim_start().starts_with(&format!("{case} =>"))).unwrap().0
}

macro_rules! like_rust_panics {
    ($($test:ident: $function:ident, $cases:literal;)*) => {
        on_every_backend! {$(
            fn $test(device: &Device) -> Result<()> {
                #[kernel]
                fn culprit(cases: &[u32], data: &[u32], n: usize, out: &mut [u32]) {
                    let i = global_id().x;
                    out[i] = $function(cases[i], data, n) + 1;
                }

                let (data, mut out) = ([10, 20, 30, 40, 50], [0; 70]);
                for case in 0..$cases {
                    let (line, message) = rust_panic(|| $function(case, &data, 7));
                    let line = line.unwrap_or(line_of(stringify!($function), case));
                    let mut cases = [u32::MAX; 70];
                    cases[case as usize * 13 % 70] = case;
                    let error = failure(culprit(&cases, &data, 7, &mut out).launch(device, 70));
                    assert_eq!(error, format!("kernel `culprit` failed at {}:{line}: {message}", file!()));
                }
                culprit(&[$cases; 70], &data, 7, &mut out).launch(device, 70)?;
                assert_eq!(out, [1; 70]);
                Ok(())
            }
        )*}
    };
}

like_rust_panics! {
    out_of_bounds: indexing, 18;
    division: arithmetic, 14;
    macros_and_unwrap: explicit, 14;
}

#[kernel]
fn copy(from: &[u32], to: &mut [u32]) {
    let i = global_id().x;
    to[i] = from[i];
}

#[kernel]
fn two_faults(data: &[u32], zero: u32, out: &mut [u32]) {
    let first = data[data.len()];
    out[0] = first / zero;
}

/// Whatever stands in for the element that is not there must not keep these loops going.
#[kernel]
fn search(wanted: u32, data: &[u32], out: &mut [usize]) {
    let mut k = global_id().x;
    while data[k] != wanted {
        k += 1;
    }
    for step in 0..usize::MAX {
        if data[k + step] == 0 {
            break;
        }
        out[global_id().x] += 1;
    }
}

#[kernel]
fn chase(links: &[usize], out: &mut [u32]) {
    let i = global_id().x;
    out[links[links[i]]] = 1;
}

#[device]
#[derive(Clone, Copy, Debug)]
enum Instruction {
    Halt,
    Jump(u32),
}

#[kernel]
fn execute(instruction: Instruction, stack: [u32; 2]) {
    assert!(matches!(instruction, Instruction::Jump(0)), "{instruction:?} at {:#x} with {stack:?}", stack[0]);
}

#[kernel]
fn debug_only(n: u32) {
    debug_assert!(n == 0, "only with debug assertions");
}

on_every_backend! {
    fn memory_past_the_end_is_untouched(device: &Device) -> Result<()> {
        for (len, threads) in [(0, 1), (31, 32), (32, 33), (45, 64), (45, 1000)] {
            let mut memory = [7; 1000];
            let error = failure(copy(&[1; 1000], &mut memory[..len]).launch(device, threads));
            let index: usize = error.rsplit(' ').next().unwrap().parse().unwrap();
            assert!(error.contains(&format!("the len is {len} but")), "{error}");
            assert!((len..threads).contains(&index), "{error}");
            assert!(memory[len..].iter().all(|&value| value == 7));
        }
        Ok(())
    }

    fn a_thread_reports_its_first_fault(device: &Device) -> Result<()> {
        let error = failure(two_faults(&[1, 2], 0, &mut [0]).launch(device, 1));
        assert!(error.ends_with("the len is 2 but the index is 2"), "{error}");
        Ok(())
    }

    fn a_message_shows_what_it_can_of_any_type(device: &Device) -> Result<()> {
        for (instruction, shown) in [(Instruction::Halt, "Halt"), (Instruction::Jump(1), "Jump(..)")] {
            let error = failure(execute(instruction, [16, 0]).launch(device, 1));
            assert!(error.ends_with(&format!("{shown} at 0x10 with ..")), "{error}");
        }
        Ok(())
    }

    fn loops_end_after_a_fault(device: &Device) -> Result<()> {
        for wanted in [5, 1] {
            let error = failure(search(wanted, &[1; 50], &mut [0; 40]).launch(device, 40));
            assert!(error.ends_with("the len is 50 but the index is 50"), "{error}");
        }
        Ok(())
    }

    fn a_failed_load_is_not_used_as_an_index(device: &Device) -> Result<()> {
        let error = failure(chase(&[1 << 60], &mut [0; 0]).launch(device, 1));
        assert!(error.ends_with(&format!("the len is 1 but the index is {}", 1u64 << 60)), "{error}");
        Ok(())
    }

    fn debug_assertions_follow_the_profile(device: &Device) -> Result<()> {
        assert_eq!(debug_only(1).launch(device, 1).is_err(), cfg!(debug_assertions));
        debug_only(0).launch(device, 1)
    }
}
