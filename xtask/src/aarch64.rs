//! Builds for AArch64, and runs the result under QEMU.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::tools;

const TARGET: &str = "aarch64-unknown-linux-gnu";
/// The newest release for which conda-forge is known to have the target's standard library.
const CONDA_RUST: &str = "1.94.0";
/// Gives that release what we use of the next one.
const WRAPPER: &str = r#"#!/bin/sh
RUSTC_BOOTSTRAP=1 exec "$@" '-Zcrate-attr=feature(if_let_guard, push_mut, atomic_try_update, cfg_select, cold_path)'
"#;

/// The stage: the suites on the CPU, and the IR fuzzer.
pub fn run(sh: &Shell, rest: &[String]) -> Result<()> {
    select(sh)?;
    sh.set_var("GPU_TESTS_REQUIRE", "cpu_baseline,cpu_neon");
    cmd!(sh, "cargo test --ignore-rust-version --no-fail-fast --quiet --package gpu-tests --package gpu-crates-tests")
        .args(crate::SUITES)
        // Most of the time under QEMU goes to generating code.
        .args(["--config", "profile.dev.package.gpu-compiler.opt-level=2"])
        .args(["--", "::cpu_", "--skip", "huge"])
        .args(rest)
        .run()?;
    crate::fuzz_ir(sh, false, &["--count=5000".into()])
}

/// Makes Cargo in this shell build for AArch64. It may then need `--ignore-rust-version`.
pub fn select(sh: &Shell) -> Result<()> {
    for (tool, package) in [("qemu-aarch64", "qemu-user"), ("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu")]
    {
        cmd!(sh, "{tool} --version")
            .quiet()
            .output()
            .with_context(|| format!("{package} is not installed"))?;
    }
    select_rust(sh)?;
    sh.set_var("CARGO_BUILD_TARGET", TARGET);
    // Build scripts and macros from another compiler would evict the usual ones.
    sh.set_var("CARGO_TARGET_DIR", crate::target().join("aarch64"));
    sh.set_var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    for runner in ["CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", "GPU_TESTS_RUNNER"] {
        sh.set_var(runner, "qemu-aarch64");
    }
    sh.set_var("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu");
    // It refuses any instruction that came after ARMv8.0.
    sh.set_var("QEMU_CPU", "cortex-a53");
    Ok(())
}

/// Keeps the usual compiler if it has the target, and otherwise takes one from conda-forge.
fn select_rust(sh: &Shell) -> Result<()> {
    if Path::new(&cmd!(sh, "rustc --print target-libdir --target {TARGET}").quiet().read()?).exists() {
        return Ok(());
    }
    let home = tools::folder().join(format!("rust-aarch64-{CONDA_RUST}"));
    if !home.join("lib/rustlib").join(TARGET).exists() {
        let host = cmd!(sh, "rustc --print host-tuple").quiet().read()?;
        let packages = ["rust".into(), format!("rust-std-{host}"), format!("rust-std-{TARGET}")];
        let packages = packages.map(|package| format!("{package}={CONDA_RUST}"));
        cmd!(
            sh,
            "micromamba create --quiet --yes --no-deps --channel conda-forge --prefix {home} {packages...}"
        )
        .run()
        .with_context(|| format!("this needs `rustup target add {TARGET}`, or micromamba"))?;
    }
    let wrapper = home.join("bin/wrapper");
    sh.write_file(&wrapper, WRAPPER)?;
    cmd!(sh, "chmod +x {wrapper}").quiet().run()?;
    sh.set_var("RUSTC", home.join("bin/rustc"));
    sh.set_var("RUSTC_WORKSPACE_WRAPPER", wrapper);
    Ok(())
}
