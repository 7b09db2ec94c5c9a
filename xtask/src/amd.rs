//! Compiles OpenCL C for AMD's GPUs with clang, whose code generator their drivers use.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use anyhow::{Context, Result, ensure};

/// One with warps of 64 threads, and one with warps of 32.
const GPUS: [&str; 2] = ["gfx906", "gfx1030"];
const COMPILERS: [&str; 2] = ["clang-15", "clang"];

/// Compiles each `.cl` file of a folder for each GPU.
pub fn compile(folder: &Path) -> Result<()> {
    let is_installed = |name: &&str| Command::new(name).arg("--version").output().is_ok();
    let clang = COMPILERS.into_iter().find(is_installed).context("clang is not installed")?;
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    let sources: Vec<_> =
        paths.into_iter().filter(|path| path.extension().is_some_and(|it| it == "cl")).collect();
    ensure!(!sources.is_empty(), "the tests left no OpenCL source");
    let outcomes = thread::scope(|scope| {
        let sources = &sources;
        GPUS.map(|gpu| scope.spawn(move || compile_for(gpu, clang, sources))).map(|job| job.join().unwrap())
    });
    outcomes.into_iter().collect::<Result<()>>()?;
    println!("{clang} compiled {} sources for {}", sources.len(), GPUS.join(" and "));
    Ok(())
}

fn compile_for(gpu: &str, clang: &str, sources: &[PathBuf]) -> Result<()> {
    let mut failures = 0;
    for source in sources {
        // The runtime asks AMD's drivers for the same versions.
        let has_fence = fs::read_to_string(source)?.contains("atomic_work_item_fence");
        let mut command = Command::new(clang);
        command.args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "-O2", "-w", "-c", "-o", "/dev/null"]);
        command.arg(format!("-mcpu={gpu}")).arg(if has_fence { "-cl-std=CL2.0" } else { "-cl-std=CL1.2" });
        if !command.arg(source).status()?.success() {
            eprintln!("{} does not compile for {gpu}", source.display());
            failures += 1;
        }
    }
    ensure!(failures == 0, "{failures} sources do not compile for {gpu}");
    Ok(())
}
