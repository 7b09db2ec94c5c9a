//! `cargo xtask fuzz`: generated kernels on each back end, against plain Rust.

mod batch;
mod namesakes;
mod shrink;

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Result, bail, ensure};
use batch::{Builder, Runner, Verdict};
use clap::{Args, ValueEnum};
use gpu_fuzz::{
    Kernel,
    namesake::{PRELUDE, Planted},
};
use xshell::{Shell, cmd};

#[derive(Args)]
pub struct Options {
    /// The first kernel's seed. The others count up from it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many kernels to try
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// The most statements and operations in a kernel, besides its indexing
    #[arg(long, default_value_t = 16)]
    size: usize,
    /// The back ends
    #[arg(long, value_delimiter = ',', default_value = "cpu,emulator,opencl,cuda")]
    on: Vec<Backend>,
    /// Optimise the kernels' CPU code, which takes some seconds a kernel
    #[arg(long)]
    release: bool,
    /// Give each launch the variant that only large ones get otherwise
    #[arg(long, conflicts_with = "pack")]
    large: bool,
    /// How many kernels go into one executable
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u64).range(1..))]
    batch: u64,
    /// How many failing kernels to shrink
    #[arg(long, default_value_t = 1)]
    shrink: usize,
    /// Stop after the first batch with a failure
    #[arg(long)]
    fail_fast: bool,
    /// Run nothing, and leave one stripped executable of all the kernels here. It takes devices as arguments, and
    /// GPU_TESTS_ALL_LARGE=1 for --large
    #[arg(long, value_name = "PATH")]
    pack: Option<PathBuf>,
    /// Plant functions that are named like others instead, and check that each call is right or refused
    #[arg(long, conflicts_with = "pack")]
    namesakes: bool,
    /// Run nothing, and print the kernels
    #[arg(long)]
    print: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
#[value(rename_all = "lower")]
enum Backend {
    /// The CPU, with each instruction set that it has
    Cpu,
    /// The emulator, which also shows that the kernels have no race
    Emulator,
    /// The system's OpenCL driver, or else Intel's
    OpenCl,
    /// Debian's pocl-opencl-icd
    Pocl,
    /// Intel's CPU runtime
    Intel,
    /// The NVIDIA driver, or else the test double
    Cuda,
}

/// What one back end has run.
#[derive(Default)]
struct Tally {
    kernels: usize,
    failures: usize,
    launches: usize,
    faults: usize,
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    let Some(end) = options.seed.checked_add(options.count) else { bail!("the seeds pass 2^64") };
    let generate =
        |seeds: std::ops::Range<u64>| Vec::from_iter(seeds.map(|seed| Kernel::new(seed, options.size)));
    if options.print && options.namesakes {
        print!("{PRELUDE}");
        (options.seed..end).for_each(|seed| println!("{}", Planted::new(seed).source(true)));
        return Ok(());
    }
    if options.print {
        generate(options.seed..end).iter().for_each(|kernel| println!("{}", batch::listing(kernel)));
        return Ok(());
    }
    let builder = Builder::new(sh, options)?;
    if options.namesakes {
        return namesakes::run(sh, &builder, options.seed..end, options.batch as usize);
    }
    if let Some(path) = &options.pack {
        let executable = builder.build(&generate(options.seed..end))?;
        return Ok(cmd!(sh, "strip -o {path} {executable}").run()?);
    }

    if options.large {
        sh.set_var("GPU_TESTS_ALL_LARGE", "1");
    }
    let runners = Runner::all(sh, &options.on)?;
    let (mut tallies, mut shrunk) = (BTreeMap::<String, Tally>::new(), 0);
    for first in (options.seed..end).step_by(options.batch as usize) {
        let seeds = first..end.min(first.saturating_add(options.batch));
        let kernels = generate(seeds.clone());
        let executable = builder.build(&kernels)?;
        let mut failures = BTreeMap::new();
        for runner in &runners {
            for outcome in runner.run(&executable, kernels.len(), None)? {
                let tally = tallies.entry(outcome.backend.clone()).or_default();
                tally.kernels += 1;
                match outcome.verdict {
                    Verdict::Same { launches, faults } => {
                        tally.launches += launches;
                        tally.faults += faults;
                    }
                    Verdict::Differs { .. } => {
                        tally.failures += 1;
                        println!("seed {} {outcome}", kernels[outcome.case].seed);
                        failures.entry(outcome.case).or_insert((runner, outcome));
                    }
                }
            }
        }
        println!("seeds {seeds:?}: {} failed", failures.len());
        let is_last = options.fail_fast && !failures.is_empty();
        for (runner, outcome) in failures.into_values().take(options.shrink - shrunk) {
            let (kernel, outcome) = shrink::run(kernels[outcome.case].clone(), outcome, &builder, runner)?;
            println!("\nseed {}, shrunk, {outcome}\n\n{}", kernel.seed, batch::listing(&kernel));
            shrunk += 1;
        }
        if is_last {
            break;
        }
    }

    println!("{:<14}{:>9}{:>9}{:>10}{:>10}", "", "kernels", "failed", "launches", "faulting");
    for (backend, Tally { kernels, failures, launches, faults }) in &tallies {
        println!("{backend:<14}{kernels:>9}{failures:>9}{launches:>10}{faults:>10}");
    }
    ensure!(tallies.values().all(|tally| tally.failures == 0), "some kernels differ from plain Rust");
    Ok(())
}
