//! Set-up, test and benchmark tasks: `cargo xtask --help`.

mod aarch64;
mod amd;
mod backends;
mod bench;
mod examples;
mod fuzz;
mod imports;
mod kit;
mod outside;
mod packages;
mod tally;
mod test;
mod tools;

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use anyhow::{Result, ensure};
use clap::Parser;
use xshell::{Shell, cmd};

/// All packages but the example whose tokenizer and download take minutes to build. Its model is among the tests.
const TESTED: [&str; 2] = ["--workspace", "--exclude=gpu-gpt2"];

/// The tests that run on each back end.
const SUITES: [&str; 5] =
    ["--test=conformance", "--test=runtime", "--test=algorithms", "--test=offload", "--test=crates"];

/// Gives `cargo build` the features that the tests have, so that it builds no library again. Cargo takes those of
/// dev-dependencies only if it builds a test or an example.
const AS_FOR_TESTS: [&str; 3] = [TESTED[0], TESTED[1], "--example=devices"];

/// Set-up, test and benchmark tasks. Whatever they install goes under target/tools.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the tests on every back end that is here or can be set up, and list which ran
    Test(test::Options),
    /// Run a command with the back ends set up as for the tests
    Exec {
        #[command(flatten)]
        backends: backends::Choice,
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<String>,
    },
    /// Compare generated kernels with plain Rust
    Fuzz(fuzz::Options),
    /// Compare the CPU back end with the reference evaluator, on random IR. `-- --help` lists the other options
    FuzzIr {
        /// Verify the IR after each pass, and the registers after their allocation
        #[arg(long)]
        verify: bool,
        /// Test NEON, under QEMU
        #[arg(long)]
        aarch64: bool,
        /// The fuzzer's own options, such as --seed and --count
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        options: Vec<String>,
    },
    /// Time the kernels beside their hand-written peers
    Bench(bench::Options),
    /// Fail if the top-level modules of a crate import one another
    Imports,
    /// Pack the tests and the benchmark for a Linux machine with a GPU and no Rust
    HardwareKit,
}

fn main() -> ExitCode {
    run(Task::parse())
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(task: Task) -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    match task {
        Task::Test(options) => test::run(&sh, &options),
        Task::Exec { backends, command } => {
            let sh = backends.set_up(&sh)?;
            let (program, arguments) = (&command[0], &command[1..]);
            let status = Command::from(cmd!(sh, "{program} {arguments...}")).status()?;
            ensure!(status.success(), "{program} failed: {status}");
            Ok(())
        }
        Task::Fuzz(options) => fuzz::run(&sh, &options),
        Task::FuzzIr { verify, aarch64, options } => {
            if aarch64 {
                aarch64::select(&sh)?;
            }
            fuzz_ir(&sh, verify, &options)
        }
        Task::Bench(options) => bench::run(&sh, &options),
        Task::Imports => imports::run(),
        Task::HardwareKit => kit::pack(&sh),
    }
}

fn fuzz_ir(sh: &Shell, verify: bool, options: &[String]) -> Result<()> {
    let features = verify.then_some("--features=gpu-compiler/__verify");
    let cargo =
        cmd!(sh, "cargo run --ignore-rust-version --profile fuzz --package gpu-ir-fuzz {features...}");
    Ok(cargo.arg("--").args(options).run()?)
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}
