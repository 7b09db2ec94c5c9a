//! The record of which back ends ran. Rust's test runner has no notion of a test that skips itself.

use std::{
    env,
    fs::OpenOptions,
    io::{self, Write},
    sync::Mutex,
};

/// Names a file that gets a line for each test: back end, outcome, and device or reason, between tabs.
const RECORD: &str = "GPU_TESTS_RECORD";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outcome {
    Ran,
    Skipped,
}

pub(crate) fn record(backend: &'static str, outcome: Outcome, detail: &str) {
    let detail = detail.replace(['\t', '\n'], " ");
    if let Some(path) = env::var_os(RECORD) {
        let outcome = if outcome == Outcome::Ran { "ran" } else { "skipped" };
        // One write to a file opened for appending, so that lines from several processes stay whole.
        let line = format!("{backend}\t{outcome}\t{detail}\n");
        let file = OpenOptions::new().create(true).append(true).open(&path);
        if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
            panic!("cannot write to {}: {error}", path.display());
        }
    } else if outcome == Outcome::Skipped {
        announce_once(backend, &detail);
    }
}

fn announce_once(backend: &'static str, reason: &str) {
    static ANNOUNCED: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let mut announced = ANNOUNCED.lock().unwrap();
    if !announced.contains(&backend) {
        announced.push(backend);
        // The test runner would swallow `eprintln!`.
        let _ = writeln!(io::stderr(), "SKIPPED, though shown as ok: every {backend} test ({reason})");
    }
}
