//! The closing list of what ran and what was skipped, from the lines that the test harness records.

use std::{collections::BTreeMap, fmt::Write, fs::OpenOptions, io::Write as _};

use anyhow::Result;
use xshell::Shell;

/// The back ends that any machine can be given. Instruction sets depend on its CPU.
pub const REQUIRED: [&str; 7] = ["cpu_baseline", "emulator", "opencl", "cuda", "opengl", "shims", "objdump"];

/// Records a program as run on that device of a back end, or with `None` as skipped.
pub fn record(sh: &Shell, backend: &str, device: Option<&str>) -> Result<()> {
    let mut record = OpenOptions::new().append(true).open(sh.var("GPU_TESTS_RECORD")?)?;
    let (outcome, detail) = device.map_or(("skipped", "no such device"), |device| ("ran", device));
    Ok(writeln!(record, "{backend}\t{outcome}\t{detail}")?)
}

/// A line for each back end and outcome, with the count and the device or the reason.
pub fn summarise(record: &str) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    for line in record.lines() {
        *counts.entry(line).or_default() += 1;
    }
    let mut summary = String::new();
    for (line, count) in counts {
        if let [backend, outcome, detail] = line.splitn(3, '\t').collect::<Vec<_>>()[..] {
            let outcome = if outcome == "ran" { outcome } else { "SKIPPED" };
            writeln!(summary, "  {backend:<13}{outcome:<8}{count:>5}  {detail}").unwrap();
        }
    }
    summary
}
