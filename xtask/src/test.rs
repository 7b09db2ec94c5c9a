//! `cargo xtask test`: the stages, each a way to run the suites.

use std::{
    fmt::Write,
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use xshell::{Cmd, Shell, cmd};

use crate::{
    aarch64, amd,
    backends::{Choice, OpenCl},
    examples, outside, packages, tally,
    tools::{self, Nvrtc},
};

/// Leaves out the tests that are too long for an interpreter or a checker.
const NOT_HUGE: [&str; 2] = ["--skip", "huge"];

/// Parts of the names of the tests that Oclgrind cannot judge.
const OCLGRIND_SKIPS: [&str; 4] = [
    // It does not know that a fence and a flag order two accesses, and a thread that spins never lets another run.
    "fence",
    "hand_off",
    // This one races on purpose.
    "torn_writes",
    // It rounds twice from `i64` to `f32`, by way of `f64`.
    "casts::signed_sources",
];

#[derive(Args)]
pub struct Options {
    /// What to run
    #[arg(default_values = ["dev", "outside"])]
    stages: Vec<Stage>,
    /// Fail if a back end is missing. An instruction set that the CPU lacks is still only listed
    #[arg(long)]
    no_skips: bool,
    #[command(flatten)]
    backends: Choice,
    /// More arguments for the test executables, such as `--skip NAME`
    #[arg(last = true)]
    arguments: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    /// Every test in the workspace, on every back end
    Dev,
    /// The suites on the CPU, optimised. This takes long to compile
    Release,
    /// The suites on the CPU and the IR fuzzer, built for AArch64 and run under QEMU
    Aarch64,
    /// Whole programs, from a crate outside the checkout: in release, with `panic = "abort"`
    Outside,
    /// Each example, small, on every back end
    Examples,
    /// The heat example on one local MPI rank and on four
    Mpi,
    /// The same programs in debug, against the unpacked packages
    Packages,
    /// The runtime's loading of NVRTC 11.8, 12 and 13
    Nvrtc,
    /// The benchmark's answers, at a small size
    Bench,
    /// The conformance suite's CUDA source under ASan and UBSan
    Sanitizers,
    /// The conformance suite's OpenCL source under Oclgrind, and the emulator's planted bugs
    Oclgrind,
    /// The conformance suite's OpenCL source, compiled for AMD's GPUs
    Amd,
    /// The conformance suite on the CPU under valgrind
    Valgrind,
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    let sh = options.backends.set_up(sh)?;
    let record = sh.create_dir(tools::folder())?.join("record.tsv");
    sh.set_var("GPU_TESTS_RECORD", &record);
    if options.no_skips {
        sh.set_var("GPU_TESTS_REQUIRE", tally::REQUIRED.join(","));
    }
    let (mut summary, mut failed) = (String::new(), Vec::new());
    for stage in &options.stages {
        let name = stage.to_possible_value().unwrap().get_name().to_owned();
        sh.write_file(&record, "")?;
        let start = Instant::now();
        let outcome = stage.run(&sh.clone(), options);
        let verdict =
            outcome.as_ref().map_or_else(|error| format!("FAILED: {error:#}"), |()| "passed".into());
        writeln!(summary, "{name} ({} s): {verdict}", start.elapsed().as_secs())?;
        summary += &tally::summarise(&sh.read_file(&record)?);
        failed.extend(outcome.is_err().then_some(name));
    }
    print!("\n{summary}");
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

impl Stage {
    fn run(self, sh: &Shell, options: &Options) -> Result<()> {
        let rest = &options.arguments;
        match self {
            Self::Dev => cargo_test(sh).arg("--").args(rest).run()?,
            Self::Release => {
                cargo_test(sh)
                    .arg("--release")
                    .args(crate::SUITES)
                    .args(["--", "::cpu_"])
                    .args(rest)
                    .run()?;
            }
            Self::Aarch64 => aarch64::run(sh, rest)?,
            Self::Outside => outside::run(sh, options.no_skips)?,
            Self::Examples => examples::run(sh, options.no_skips)?,
            Self::Mpi => examples::run_with_mpi(sh)?,
            Self::Packages => packages::run(sh, options.no_skips)?,
            Self::Nvrtc => {
                let empty_cache = sh.create_temp_dir()?;
                sh.set_var("GPU_CACHE_DIR", empty_cache.path());
                sh.set_var("NVDISASM", tools::NVDISASM.install(sh)?);
                for release in Nvrtc::value_variants() {
                    sh.set_var("GPU_NVRTC", release.wheel().install(sh)?);
                    sh.set_var("GPU_TESTS_NVRTC", release.to_possible_value().unwrap().get_name());
                    cargo_test(sh).args(["--test", "nvrtc", "--", "--ignored"]).run()?;
                }
            }
            Self::Bench => {
                let no_skips = options.no_skips.then_some("--no-skips");
                cmd!(sh, "cargo build --quiet --bin gpu-bench").args(crate::AS_FOR_TESTS).run()?;
                sh.cmd(crate::target().join("debug/gpu-bench")).arg("--check").args(no_skips).run()?;
            }
            Self::Sanitizers => {
                ensure!(sh.var_os("CUDA_DOUBLE_LIBRARY").is_some(), "this needs the CUDA test double");
                let asan = cmd!(sh, "g++ -print-file-name=libasan.so").quiet().read()?;
                sh.set_var("CUDA_DOUBLE_SANITIZE", "1");
                // Rust and NVRTC keep memory until the process ends.
                sh.set_var("ASAN_OPTIONS", "detect_leaks=0:allocator_may_return_null=1");
                let runner = runner(&["env", &format!("LD_PRELOAD={asan}")]);
                conformance(sh, &runner, "::cuda").args(rest).run()?;
            }
            Self::Oclgrind => oclgrind(sh, rest)?,
            Self::Amd => {
                let sources = sh.create_temp_dir()?;
                conformance(sh, &[], "::opencl").args(rest).env("GPU_DUMP_DIR", sources.path()).run()?;
                amd::compile(sources.path())?;
            }
            Self::Valgrind => {
                cmd!(sh, "valgrind --version").quiet().output().context("valgrind is not installed")?;
                // Inactive lanes compute with whatever they hold, so only addresses are checked.
                let valgrind = [
                    "valgrind",
                    "--quiet",
                    "--error-exitcode=1",
                    "--undef-value-errors=no",
                    "--fair-sched=yes",
                ];
                conformance(sh, &runner(&valgrind), "::cpu_").args(rest).run()?;
            }
        }
        Ok(())
    }
}

fn oclgrind(sh: &Shell, rest: &[String]) -> Result<()> {
    OpenCl::Oclgrind.select(sh)?;
    // It aborts if two threads launch at once.
    sh.set_var("RUST_TEST_THREADS", "1");
    // Findings do not change the exit status, and each child process would empty a log file.
    let skips = OCLGRIND_SKIPS.into_iter().flat_map(|name| ["--skip", name]);
    let tests = conformance(sh, &[], "::opencl").args(skips.clone()).args(rest);
    let output = Command::from(tests).stdout(Stdio::inherit()).output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    eprint!("{log}");
    ensure!(!log.contains("\tKernel: ") && !log.contains("OCLGRIND FATAL"), "Oclgrind has findings");
    ensure!(output.status.success(), "tests failed under Oclgrind");

    // With a log to read, the emulator's tests ask for Oclgrind's opinion of each planted bug.
    let folder = sh.create_temp_dir()?;
    sh.set_var("OCLGRIND_LOG", folder.path().join("findings"));
    sh.set_var("OCLGRIND_MAX_ERRORS", "1000000");
    // OpenCL has no warps, so a bug in their use is no bug in its source.
    Ok(cargo_test(sh).args(["--test", "emulator", "--", "--skip", "warps::"]).args(skips).args(rest).run()?)
}

/// Always for the same packages, so that all stages agree on features and share their builds.
fn cargo_test(sh: &Shell) -> Cmd<'_> {
    cmd!(sh, "cargo test --no-fail-fast --quiet").args(crate::TESTED)
}

fn conformance<'a>(sh: &'a Shell, cargo: &[String], filter: &str) -> Cmd<'a> {
    cargo_test(sh).args(cargo).args(["--test", "conformance", "--", filter]).args(NOT_HUGE)
}

/// Cargo's arguments to start each test executable through that command.
fn runner(command: &[&str]) -> [String; 2] {
    ["--config".into(), format!("target.'cfg(all())'.runner = {command:?}")]
}
