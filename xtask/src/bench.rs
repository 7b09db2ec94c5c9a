//! `cargo xtask bench`: runs the benchmark once for each OpenCL driver, since a process can hold only one.

use anyhow::{Result, ensure};
use clap::Args;
use xshell::{Shell, cmd};

use crate::{
    backends::{self, OpenCl, warn},
    tools::{self, Nvrtc},
};

/// The variable that names the instruction set for Intel's runtime.
const INTEL_TARGET: &str = "CL_CONFIG_CPU_TARGET_ARCH";

#[derive(Args)]
pub struct Options {
    /// The OpenCL drivers to compare with [default: system,intel, or with --avx2 intel]
    #[arg(long, value_delimiter = ',')]
    opencl: Vec<OpenCl>,
    /// Hold the CPU device, the peers in Rust and Intel's runtime to AVX2
    #[arg(long)]
    avx2: bool,
    /// Time a debug build
    #[arg(long)]
    debug: bool,
    /// The benchmark's own arguments: `cargo xtask bench -- --help` lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    let arguments = &options.arguments;
    ensure!(
        !options.avx2 || options.opencl.iter().all(|&driver| driver == OpenCl::Intel),
        "only Intel's runtime can be held to AVX2"
    );
    let (release, folder) = if options.debug { (None, "debug") } else { (Some("--release"), "release") };
    let without_avx512 = options.avx2.then_some("--no-default-features");
    cmd!(sh, "cargo build {release...} --package gpu-bench --features gemm {without_avx512...}").run()?;
    if options.avx2 {
        sh.set_var("GPU_CPU_ISA", "avx2");
        sh.set_var(INTEL_TARGET, "core-avx2");
    }
    // The cache cannot tell which instruction set Intel's runtime compiled a binary for.
    let target = sh.var(INTEL_TARGET).unwrap_or("native".into());
    sh.set_var("GPU_CACHE_DIR", backends::cache("bench").join(target));
    warn(backends::select_nvrtc(sh, Nvrtc::default()).map(drop));
    warn(tools::NVDISASM.install(sh).map(|path| sh.set_var("NVDISASM", path)));

    let system = (backends::has_system_opencl() && !options.avx2).then_some(OpenCl::System);
    let drivers = match &options.opencl[..] {
        [] => system.into_iter().chain([OpenCl::Intel]).collect(),
        named => named.to_vec(),
    };
    let benchmark = crate::target().join(folder).join("gpu-bench");
    for (index, driver) in drivers.into_iter().enumerate() {
        let sh = sh.clone();
        if let Err(error) = driver.select(&sh) {
            ensure!(options.opencl.is_empty(), error);
            warn(Err(error));
            if index > 0 {
                continue;
            }
        }
        let again = (index > 0).then_some("--only-opencl");
        cmd!(sh, "{benchmark} {arguments...} {again...}").quiet().run()?;
    }
    Ok(())
}
