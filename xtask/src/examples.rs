//! The examples, at small sizes. Each checks its own result.

use std::{env::consts::EXE_SUFFIX, path::PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::{outside, tally};

/// No number of ranks or devices divides its side.
const PLATE: [&str; 4] = ["--side", "37", "--steps", "25"];

const RUNS: [(&str, &[&str]); 9] = [
    ("mandelbrot", &["--width", "33", "--height", "9", "--limit", "200"]),
    ("filter", &["--radius", "1"]),
    ("filter", &["mandelbrot.png", "--effect", "edges"]),
    ("path_tracer", &["--width", "21", "--height", "9", "--samples", "2"]),
    ("nbody", &["--bodies", "37", "--snapshots", "3", "--steps", "4"]),
    ("option_price", &["--paths", "1"]),
    ("conjugate_gradient", &["--side", "9"]),
    ("race", &[]),
    ("heat", &PLATE),
];

/// Open MPI's settings for ranks on this machine alone, also in a container with few cores.
const LOCAL_RANKS: [(&str, &str); 8] = [
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,vader"),
    ("OMPI_MCA_btl_vader_single_copy_mechanism", "none"),
    ("OMPI_MCA_plm", "isolated"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
];

pub fn run(sh: &Shell, no_skips: bool) -> Result<()> {
    cmd!(sh, "cargo build --quiet --examples").args(crate::TESTED).run()?;
    let pictures = sh.create_temp_dir()?;
    let _in_pictures = sh.push_dir(pictures.path());
    let mut present = Vec::new();
    for device in outside::DEVICES {
        // It fails only if the device is missing.
        let listing = example(sh, "devices").env("GPU_DEVICE", device);
        let output = listing.ignore_status().output()?;
        if !output.status.success() {
            ensure!(!no_skips, "{}", String::from_utf8_lossy(&output.stderr));
            tally::record(sh, device, None)?;
            continue;
        }
        present.push(device);
        let listing = String::from_utf8(output.stdout)?;
        let best = listing.trim().rsplit_once("The best is ").context("no device is listed")?.1;
        for (name, arguments) in RUNS {
            example(sh, name).args(arguments).env("GPU_DEVICE", device).ignore_stdout().run()?;
            tally::record(sh, device, Some(best.trim_end_matches('.')))?;
        }
    }
    for (name, _) in RUNS {
        ensure!(example(sh, name).arg("--help").read()?.contains("Usage:"), "{name} has no help");
    }
    Ok(example(sh, "heat").args(PLATE).args(["--devices", &present.join(",")]).ignore_stdout().run()?)
}

/// Checks that one rank and four give the same bits.
pub fn run_with_mpi(sh: &Shell) -> Result<()> {
    cmd!(sh, "mpirun --version").quiet().output().context("Open MPI is not installed")?;
    cmd!(sh, "cargo build --quiet --example heat --features gpu-examples/mpi").args(crate::TESTED).run()?;
    let pictures = sh.create_temp_dir()?;
    let _in_pictures = sh.push_dir(pictures.path());
    let checksum = |ranks: usize| {
        let (heat, count) = (executable("heat"), ranks.to_string());
        let mpirun = cmd!(sh, "mpirun --timeout 120 -n {count} {heat} {PLATE...} --devices cpu,emulator");
        let printed = mpirun.envs(LOCAL_RANKS).read()?;
        ensure!(printed.contains(&format!("rank {} has", ranks - 1)), "a rank is missing:\n{printed}");
        printed.lines().find(|line| line.starts_with("checksum")).map(str::to_owned).context("no checksum")
    };
    let (one, four) = (checksum(1)?, checksum(4)?);
    ensure!(one == four, "one rank gives {one}, and four give {four}");
    Ok(())
}

fn example<'a>(sh: &'a Shell, name: &str) -> Cmd<'a> {
    sh.cmd(executable(name))
}

fn executable(name: &str) -> PathBuf {
    crate::target().join(format!("debug/examples/{name}{EXE_SUFFIX}"))
}
