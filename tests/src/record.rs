//! The record of which back ends ran. Rust's test runner has no notion of a test that skips itself.

use std::{
    env,
    fmt::Display,
    fs::OpenOptions,
    io::{self, Write},
    sync::Mutex,
};

/// Names a file that gets a line for each test: back end, outcome, and device or reason, between tabs.
const RECORD: &str = "GPU_TESTS_RECORD";

/// Lists, with commas, the back ends whose absence fails a test.
const REQUIRE: &str = "GPU_TESTS_REQUIRE";

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Ran,
    Skipped,
}

/// Records the calling test as run on what was `found` for `name`, or as skipped for its reason.
///
/// # Panics
///
/// If nothing was found, and `GPU_TESTS_REQUIRE` names it.
pub fn is_present(name: &'static str, found: Result<impl Display, impl Display>) -> bool {
    match &found {
        Ok(what) => record(name, Outcome::Ran, &what.to_string()),
        Err(reason) => {
            record(name, Outcome::Skipped, &reason.to_string());
            let required = env::var(REQUIRE).is_ok_and(|list| list.split(',').any(|listed| listed == name));
            assert!(!required, "{REQUIRE} names {name}, which is missing: {reason}");
        }
    }
    found.is_ok()
}

fn record(backend: &'static str, outcome: Outcome, detail: &str) {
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
