//! `cargo xtask bench`: runs the benchmark once for each OpenCL driver, since a process can hold only one.

use anyhow::{Result, ensure};
use clap::Args;
use xshell::{Shell, cmd};

use crate::{
    backends::{self, OpenCl, warn},
    tools::{self, Nvrtc},
};

#[derive(Args)]
pub struct Options {
    /// The OpenCL drivers to compare with [default: system,intel]
    #[arg(long, value_delimiter = ',')]
    opencl: Vec<OpenCl>,
    /// The benchmark's own arguments: `cargo xtask bench -- --help` lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    let arguments = &options.arguments;
    cmd!(sh, "cargo build --release --package gpu-bench").run()?;
    sh.set_var("GPU_CACHE_DIR", backends::cache("bench"));
    warn(backends::select_nvrtc(sh, Nvrtc::default()).map(drop));
    warn(tools::NVDISASM.install(sh).map(|path| sh.set_var("NVDISASM", path)));

    let system = backends::has_system_opencl().then_some(OpenCl::System);
    let drivers = match &options.opencl[..] {
        [] => system.into_iter().chain([OpenCl::Intel]).collect(),
        named => named.to_vec(),
    };
    let benchmark = crate::target().join("release/gpu-bench");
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
