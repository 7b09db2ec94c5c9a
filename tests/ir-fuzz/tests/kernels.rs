//! The first seeds, and the kernels that have shown a bug, with the verifier and the allocator's check on.

#![cfg(unix)]

use std::{fs, path::Path, process::Command, thread};

use gpu_ir_fuzz::{Case, Machine, check_file, instruction_sets};

#[test]
fn the_first_seeds() {
    if instruction_sets().is_empty() {
        return eprintln!("skipped: the back end has no instruction set of this CPU");
    }
    thread::scope(|scope| {
        for seed in ["0", "750", "1500", "2250"] {
            scope.spawn(move || {
                let mut fuzzer = Command::new(env!("CARGO_BIN_EXE_ir-fuzz"));
                let output =
                    fuzzer.args(["--seed", seed, "--count", "750", "--timeout", "200"]).output().unwrap();
                let [out, errors] =
                    [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
                assert!(output.status.success(), "{out}{errors}");
            });
        }
    });
}

#[test]
fn regressions() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/regressions")).unwrap() {
        let path = entry.unwrap().path();
        println!("{}", path.display());
        let case: Case = fs::read_to_string(path).unwrap().parse().unwrap();
        check_file(&mut Machine::default(), &case, &instruction_sets(), false).unwrap();
    }
}
