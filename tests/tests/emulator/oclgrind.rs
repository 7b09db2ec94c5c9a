//! A second opinion on each planted bug, in the `oclgrind` stage, which runs one test at a time.

use std::{env, fs};

use crate::*;

/// Checks that Oclgrind reports the bug in the same words, and nothing once it is fixed.
#[track_caller]
pub fn agrees(kind: FaultKind, run: impl Fn(bool, &Device) -> Result<()>) {
    let words = match kind {
        FaultKind::DataRace => "data race",
        FaultKind::DivergentBarrier => "divergence",
        FaultKind::OutOfBounds => "Invalid",
        _ => return,
    };
    let Some(log) = env::var_os("OCLGRIND_LOG") else { return };
    let device = gpu_tests::Backend::named("opencl").device().expect("Oclgrind is there");
    let findings = |fixed| {
        let start = fs::read(&log).map_or(0, |earlier| earlier.len());
        let outcome = run(fixed, device);
        (outcome, String::from_utf8_lossy(&fs::read(&log).unwrap()[start..]).into_owned())
    };
    match findings(false) {
        // The launch or the generated code finds the bug first, and must keep it from happening.
        (Err(Error::Fault(fault)), found) if fault.kind() == kind => {
            assert!(!found.contains(words), "{found:.2000}")
        }
        (outcome, found) => assert!(
            outcome.is_ok() && found.contains(words),
            "Oclgrind misses it: {outcome:?}\n{found:.2000}"
        ),
    }
    let (outcome, found) = findings(true);
    assert!(
        outcome.is_ok() && found.is_empty(),
        "Oclgrind objects to the correction: {outcome:?}\n{found:.2000}"
    );
}
