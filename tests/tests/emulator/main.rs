//! Planted bugs that the emulator must find, and correct kernels that it must leave alone.
//!
//! A kernel with a bug takes `fixed`, which switches to the corrected code beside it. The lines that its report
//! must cite end in `// !`.

mod barriers;
mod deadlocks;
mod global_races;
mod hand_offs;
mod limits;
mod numbers;
mod oclgrind;
mod shared_races;
mod unwritten;
mod warps;

use gpu_runtime::{Error, Fault, FaultKind, Result, prelude::*};

/// Checks that `run` is accepted when fixed, and otherwise always gives one report, which has all of `phrases`.
#[track_caller]
fn finds_on(
    device: &Device,
    kind: FaultKind,
    phrases: &[&str],
    run: impl Fn(bool, &Device) -> Result<()>,
) -> Fault {
    let Err(Error::Fault(fault)) = run(false, device) else {
        panic!("no fault, but {:?}", run(false, device));
    };
    let text = fault.to_string();
    assert_eq!(fault.kind(), kind, "{text}");
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in: {text}");
    }
    let source =
        std::fs::read_to_string(format!("{}/../{}", env!("CARGO_MANIFEST_DIR"), fault.file())).unwrap();
    for rest in text.split(&format!("{}:", fault.file())).skip(1) {
        let number: usize = rest.split([':', '\n', ',']).next().unwrap().parse().unwrap();
        assert!(
            source.lines().nth(number - 1).unwrap().ends_with("// !"),
            "line {number} is innocent: {text}"
        );
    }
    assert_eq!(run(false, device), Err(Error::Fault(fault.clone())));
    if let Err(error) = run(true, device) {
        panic!("the corrected kernel fails: {error}");
    }
    oclgrind::agrees(kind, run);
    fault
}

#[track_caller]
fn finds(kind: FaultKind, phrases: &[&str], run: impl Fn(bool, &Device) -> Result<()>) -> Fault {
    finds_on(&Device::emulator(), kind, phrases, run)
}

#[track_caller]
fn finds_race(phrases: &[&str], run: impl Fn(bool, &Device) -> Result<()>) -> Fault {
    finds(FaultKind::DataRace, phrases, run)
}
