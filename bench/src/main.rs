//! Kernels written the plain way, timed beside their peers. `cargo xtask bench` sets the peers up.

mod algorithms;
mod comparison;
mod contest;
mod host;
mod kernels;
mod launch_cost;
mod offload;
mod sass;
mod stats;
mod wide;
mod workload;

use std::{env, fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use comparison::{Comparison, Row};
use contest::Contender::{self, Generated, HandWritten};
use gpu_runtime::{Api, Device, DeviceKind};
use kernels::Kernel;
use stats::Times;
use workload::Size;

/// Times kernels beside their peers. A speed above 1 means that ours is faster.
#[derive(Parser)]
struct Options {
    /// Run only the kernels with one of these in their name, or those of a theme or a group such as `core`
    filters: Vec<String>,
    /// What to compare with [default: all]
    #[arg(long, value_delimiter = ',')]
    against: Vec<Against>,
    /// Three rounds instead of nine
    #[arg(long)]
    quick: bool,
    /// Only check the answers, at a small size
    #[arg(long)]
    check: bool,
    /// Write the sm_90 listings to this folder
    #[arg(long, value_name = "FOLDER")]
    listings: Option<PathBuf>,
    /// Leave out the comparisons that do not depend on the OpenCL driver
    #[arg(long)]
    only_opencl: bool,
    /// Fail if a comparison lacks its device
    #[arg(long)]
    no_skips: bool,
    /// Fail unless this finds a real GPU
    #[arg(long, value_name = "API", value_parser = ["cuda", "opencl"])]
    need_gpu: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Against {
    /// The CPU device against the generated OpenCL C on a CPU driver, on many kinds of kernel
    Wide,
    /// The CPU device against hand-written OpenCL C on a CPU driver
    Opencl,
    /// The CPU device against plain Rust with rayon
    Rayon,
    /// The CPU device against itself on one thread
    OneThread,
    /// Generated against hand-written OpenCL C, on the same driver
    OpenclText,
    /// Generated against hand-written CUDA C, on a GPU
    CudaText,
    /// Generated against hand-written CUDA C, by instructions for sm_90
    Sass,
    /// The cost of a small launch
    Launch,
    /// `gpu_runtime::algorithms` against rayon, gemm and matrixmultiply, and on a GPU against CUB and cuBLAS
    Algorithms,
    /// `offload!` against the same expressions in rayon, and against hand-written kernels on each device
    Offload,
}

impl Options {
    fn wants(&self, against: Against) -> bool {
        (self.against.is_empty() || self.against.contains(&against))
            && (!self.only_opencl
                || matches!(
                    against,
                    Against::Wide | Against::Opencl | Against::OpenclText | Against::Offload
                ))
    }

    fn selects(&self, names: &[&str]) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| finds(filter, names))
    }

    /// Refuses a filter that finds nothing, which would otherwise just shorten the report.
    fn check_filters(&self) -> Result<()> {
        let mut known: Vec<Vec<&str>> = Vec::new();
        if self.against != [Against::Wide] {
            known.extend(kernels::ALL.iter().map(Kernel::names));
        }
        if self.wants(Against::Wide) {
            known.extend(wide::names().map(Vec::from));
        }
        for filter in &self.filters {
            ensure!(
                known.iter().any(|names| finds(filter, names)),
                "`{filter}` finds none of these kernels, with their themes and groups:\n  {}",
                known.iter().map(|names| names.join(", ")).collect::<Vec<_>>().join("\n  ")
            );
        }
        Ok(())
    }

    /// What a comparison needs, if it is there.
    fn unless_skipped<T>(&self, against: Against, needed: Result<T>) -> Result<Option<T>> {
        match needed {
            Err(error) if self.no_skips => Err(error.context(format!("{against:?} cannot run"))),
            needed => Ok(needed.inspect_err(|error| println!("SKIPPED {against:?}: {error}")).ok()),
        }
    }

    fn rounds(&self) -> usize {
        match (self.check, self.quick) {
            (true, _) => 0,
            (_, true) => 3,
            _ => 9,
        }
    }
}

/// Whether a filter is part of a kernel's own name, which is the first, or is the whole of another.
fn finds(filter: &str, names: &[&str]) -> bool {
    names[0].contains(filter) || names.contains(&filter)
}

fn main() -> Result<()> {
    let options = Options::parse();
    let is_fair = !cfg!(debug_assertions)
        || options.check
        || matches!(options.against[..], [Against::Sass | Against::Rayon | Against::Wide]);
    ensure!(
        is_fair,
        "a debug build can only be timed --against wide, or rayon, which is unoptimised too: add --release"
    );
    options.check_filters()?;
    let kernels: Vec<&Kernel> =
        kernels::ALL.iter().filter(|kernel| options.selects(&kernel.names())).collect();

    let is_gpu = |device: &Device| {
        device.info().kind == DeviceKind::Gpu && !device.info().name.contains("test double")
    };
    let opencl = Device::find(|device| device.info().api == Api::OpenCl && is_gpu(device))
        .or_else(|_| Device::opencl(0));
    let cuda = Device::cuda(0);
    if let Some(api) = &options.need_gpu {
        let device = if api == "cuda" { &cuda } else { &opencl }.clone()?;
        ensure!(is_gpu(&device), "{device} is not a GPU");
    }

    if options.wants(Against::Algorithms) && options.filters.is_empty() {
        algorithms::print(cuda.as_ref().ok().filter(|device| is_gpu(device)), options.rounds())?;
    }
    if options.wants(Against::Offload) && options.filters.is_empty() {
        let others = opencl.iter().chain(cuda.iter().filter(|device| is_gpu(device) && !options.only_opencl));
        offload::print(&others.collect::<Vec<_>>(), options.rounds(), !options.only_opencl)?;
    }
    if options.wants(Against::Wide)
        && wide::names().any(|names| options.selects(&names))
        && let Some(driver) = options.unless_skipped(Against::Wide, cpu_driver(&opencl))?
    {
        let title = format!(
            "{} against generated OpenCL C on {}",
            describe(&Device::cpu()),
            describe_driver(&driver)
        );
        let size = if options.check { Size::Small } else { Size::Full };
        wide::print(&title, driver, size, options.rounds(), |names| options.selects(names))?;
    }
    if kernels.is_empty() {
        return Ok(());
    }
    let mut comparisons = comparisons(&options, &opencl, &cuda)?;
    time(&options, &kernels, &mut comparisons)?;
    if options.check {
        comparisons.iter().for_each(|comparison| println!("same answers: {}", comparison.title));
        return Ok(());
    }
    comparisons.iter().try_for_each(Comparison::print)?;
    if options.wants(Against::Sass)
        && let Some(tools) = options.unless_skipped(Against::Sass, sass::Tools::find())?
    {
        inspect(&options, &kernels, &tools)?;
    }
    if options.wants(Against::Launch) {
        launch_cost::print(
            &opencl.iter().chain(&cuda).collect::<Vec<_>>(),
            cuda.as_ref().ok(),
            options.rounds(),
        )?;
    }
    Ok(())
}

fn cpu_driver(opencl: &gpu_runtime::Result<Device>) -> Result<Device> {
    let driver = opencl.clone()?;
    ensure!(driver.info().kind == DeviceKind::Cpu, "{driver} is not a CPU");
    Ok(driver)
}

fn describe(device: &Device) -> String {
    format!("{device}, {}", device.info().description)
}

/// Intel's runtime describes itself the same way when it is held to a narrower instruction set.
fn describe_driver(driver: &Device) -> String {
    let held = env::var("CL_CONFIG_CPU_TARGET_ARCH").map(|target| format!(", for {target}"));
    format!("{}{}", driver.info().description, held.unwrap_or_default())
}

fn comparisons(
    options: &Options,
    opencl: &gpu_runtime::Result<Device>,
    cuda: &gpu_runtime::Result<Device>,
) -> Result<Vec<Comparison>> {
    let cpu = Device::cpu();
    let cpu_against = |name: &str, peer| {
        let title = format!("{} against {name}", describe(&cpu));
        Comparison::new(title, Generated(cpu.clone()), peer)
    };
    let texts = |device: Device| {
        let title = format!("Generated against hand-written text on {}", describe(&device));
        Comparison::new(title, Generated(device.clone()), HandWritten(device))
    };
    let comparison = |against| {
        Ok(Some(match against {
            Against::Opencl => {
                let driver = cpu_driver(opencl)?;
                cpu_against(
                    &format!("hand-written OpenCL C on {}", describe_driver(&driver)),
                    HandWritten(driver),
                )
            }
            Against::Rayon => {
                let build = if cfg!(debug_assertions) { ", both unoptimised" } else { "" };
                cpu_against(&format!("plain Rust with rayon{build}"), Contender::Rayon)
            }
            Against::OneThread => cpu_against("itself on one thread", Contender::OneThread),
            Against::OpenclText => texts(opencl.clone()?),
            Against::CudaText => texts(cuda.clone()?),
            Against::Wide | Against::Sass | Against::Launch | Against::Algorithms | Against::Offload => {
                return Ok(None);
            }
        }))
    };
    let wanted = Against::value_variants().iter().filter(|&&against| options.wants(against));
    let available =
        |&against| options.unless_skipped(against, comparison(against)).map(Option::flatten).transpose();
    wanted.filter_map(available).collect()
}

/// Gives each comparison a row for each kernel. A contender that is in several comparisons runs once.
fn time(options: &Options, kernels: &[&'static Kernel], comparisons: &mut [Comparison]) -> Result<()> {
    let mut contenders = Vec::new();
    for side in comparisons.iter().flat_map(|comparison| &comparison.sides) {
        if !contenders.contains(side) {
            contenders.push(side.clone());
        }
    }
    for &kernel in kernels.iter().filter(|_| !contenders.is_empty()) {
        eprint!("{} ", kernel.name);
        let contest =
            (kernel.prepare)(if options.check || cfg!(debug_assertions) { Size::Small } else { Size::Full });
        let times = contest.run(&contenders, options.rounds()).context(kernel.name)?;
        for Comparison { sides, rows, .. } in &mut *comparisons {
            let [ours, peer] = sides
                .each_ref()
                .map(|side| times[contenders.iter().position(|c| c == side).unwrap()].clone());
            rows.push(Row { kernel, streamed_bytes: contest.streamed_bytes(), times: Times { ours, peer } });
        }
    }
    eprintln!();
    Ok(())
}

fn inspect(options: &Options, kernels: &[&Kernel], tools: &sass::Tools) -> Result<()> {
    let mut rows = Vec::new();
    for &kernel in kernels {
        let contest = (kernel.prepare)(Size::Full);
        let peers = contest.peers();
        let texts = peers.cuda_texts().map(|(_, text)| tools.inspect(&text, peers.unit));
        let peer =
            texts.collect::<Result<Vec<_>>>()?.into_iter().min_by(|a, b| a.cost().total_cmp(&b.cost()));
        let code = [tools.inspect(&contest.cuda_source()?, peers.unit)?, peer.context("a peer has a text")?];
        if let Some(folder) = &options.listings {
            fs::create_dir_all(folder)?;
            for (side, code) in ["ours", "peer"].iter().zip(&code) {
                fs::write(folder.join(format!("{}.{side}.sass", kernel.name)), &code.listing)?;
            }
        }
        rows.push((kernel, code));
    }
    sass::print(&rows);
    Ok(())
}
