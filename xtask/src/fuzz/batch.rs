//! Builds kernels into an executable, and reads what it prints.

use std::{
    fmt::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use gpu_fuzz::Kernel;
use serde_json::Value;
use xshell::{Shell, TempDir, cmd};

use super::{Backend, Options};
use crate::{
    backends::{self, OpenCl},
    tools::Nvrtc,
};

/// The kernel as a test would have it.
pub fn listing(kernel: &Kernel) -> String {
    format!("#[kernel]\n{}", kernel.source(&format!("seed_{}", kernel.seed)).0)
}

/// Calls rustc itself, since the two halves of a batch need settings of their own.
pub struct Builder {
    sh: Shell,
    /// The arguments that find the libraries.
    libraries: Vec<String>,
    is_optimised: bool,
    folder: TempDir,
}

impl Builder {
    pub fn new(sh: &Shell, options: &Options) -> Result<Self> {
        let is_optimised = options.release;
        let targets: &[_] =
            if is_optimised { &["--release", "--package=gpu-fuzz-harness"] } else { &crate::AS_FOR_TESTS };
        let messages =
            cmd!(sh, "cargo build --quiet {targets...} --lib --message-format=json-render-diagnostics")
                .quiet()
                .read()?;
        let dependencies = crate::target().join(if is_optimised { "release/deps" } else { "debug/deps" });
        let mut libraries = vec![format!("-Ldependency={}", dependencies.display())];
        for message in messages.lines() {
            let message: Value = serde_json::from_str(message)?;
            if let Some(name @ ("gpu_runtime" | "gpu_fuzz_harness")) = message["target"]["name"].as_str() {
                // The metadata is always in `deps`, where another build's features do not replace it.
                let mut files =
                    message["filenames"].as_array().into_iter().flatten().filter_map(Value::as_str);
                let metadata =
                    files.find(|file| file.ends_with(".rmeta")).context("cargo named no library")?;
                libraries.push(format!(
                    "--extern={name}={}",
                    Path::new(metadata).with_extension("rlib").display()
                ));
            }
        }
        let (sh, folder) = (sh.clone(), sh.create_temp_dir()?);
        sh.change_dir(folder.path());
        Ok(Self { sh, libraries, is_optimised, folder })
    }

    /// The executable, which the next build replaces.
    pub fn build(&self, kernels: &[Kernel]) -> Result<PathBuf> {
        let mut plain = String::from("use gpu_fuzz_harness::{plain::*, types::*, *};\n");
        let mut main = String::from("use gpu_fuzz_harness::{real::*, types::*, *};\n");
        let mut cases = String::new();
        for (number, kernel) in kernels.iter().enumerate() {
            let (function, call) = kernel.source(&format!("kernel_{number}"));
            // Both files have each line of the function at the same number.
            write!(
                plain,
                "pub fn run_{number}(arguments: &Arguments) {{ unsafe {{ {call} }} }}\n{function}"
            )?;
            write!(main, "#[kernel]\n{function}")?;
            let (seed, grids) = (kernel.seed, kernel.grids());
            let functions = format!("launch: |arguments| unsafe {{ {call} }}, plain: ::plain::run_{number}");
            writeln!(cases, "Case {{ seed: {seed}, grids: {grids}, {functions} }},")?;
        }
        writeln!(main, "fn main() -> std::process::ExitCode {{ gpu_fuzz_harness::main(&[\n{cases}]) }}")?;

        let (sh, libraries) = (&self.sh, &self.libraries);
        sh.write_file("plain.rs", plain)?;
        sh.write_file("batch.rs", &main)?;
        let common = [
            "--edition=2024",
            "--cap-lints=allow",
            "-Coverflow-checks=off",
            "-Ccodegen-units=1",
            "-Cstrip=debuginfo",
        ];
        let level = if self.is_optimised { "-Copt-level=3" } else { "-Copt-level=0" };
        let halves = [
            ["plain.rs", "--crate-type=rlib", "-Copt-level=0"],
            ["batch.rs", "--extern=plain=libplain.rlib", level],
        ];
        for half in halves {
            if cmd!(sh, "rustc {common...} {libraries...} {half...}").quiet().run().is_err() {
                let kept = crate::target().join("fuzz-batch.rs");
                sh.write_file(&kept, main)?;
                bail!("the batch did not compile, and is kept as {}", kept.display());
            }
        }
        Ok(self.executable())
    }

    pub fn executable(&self) -> PathBuf {
        self.folder.path().join("batch").with_extension(std::env::consts::EXE_EXTENSION)
    }

    /// Builds a program that may have errors, and if so gives their lines.
    pub fn lines_with_errors(&self, source: &str) -> Result<Option<Vec<usize>>> {
        let (sh, libraries) = (&self.sh, &self.libraries);
        sh.write_file("batch.rs", source)?;
        let rustc =
            cmd!(sh, "rustc --edition=2024 --cap-lints=allow --error-format=short {libraries...} batch.rs");
        let output = rustc.quiet().ignore_status().output()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let lines = errors
            .lines()
            .filter_map(|error| error.strip_prefix("batch.rs:")?.split(':').next()?.parse().ok());
        Ok((!output.status.success()).then(|| lines.collect()))
    }
}

/// One case on one back end.
pub struct Outcome {
    pub case: usize,
    pub backend: String,
    pub verdict: Verdict,
}

pub enum Verdict {
    Same { launches: usize, faults: usize },
    Differs { kind: String, detail: String },
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.verdict {
            Verdict::Same { .. } => write!(f, "on {}: the same", self.backend),
            Verdict::Differs { kind, detail } => write!(f, "on {}: {kind}: {detail}", self.backend),
        }
    }
}

/// The back ends that share a process, which can hold only one OpenCL driver.
pub struct Runner {
    sh: Shell,
    /// Each as it is reported, and as the executable knows it.
    backends: Vec<(String, &'static str)>,
}

impl Runner {
    pub fn all(sh: &Shell, wanted: &[Backend]) -> Result<Vec<Self>> {
        let sh = sh.clone();
        sh.set_var("POCL_KERNEL_CACHE", "0");
        sh.set_var("POCL_CACHE_DIR", backends::cache("pocl"));
        if wanted.contains(&Backend::Cuda) {
            backends::select_cuda(&sh, Nvrtc::default())?;
        }
        let mut runners = vec![Self { sh: sh.clone(), backends: Vec::new() }];
        for backend in wanted {
            let driver = match backend {
                Backend::OpenCl if backends::has_system_opencl() => OpenCl::System,
                Backend::OpenCl | Backend::Intel => OpenCl::Intel,
                Backend::Pocl => OpenCl::Pocl,
                other => {
                    let names: &[_] = match other {
                        Backend::Cpu => &["cpu_baseline", "cpu_avx2", "cpu_avx512", "cpu_neon"],
                        Backend::Emulator => &["emulator"],
                        _ => &["cuda"],
                    };
                    runners[0].backends.extend(names.iter().map(|&name| (name.to_owned(), name)));
                    continue;
                }
            };
            if runners[0].backends.iter().any(|backend| backend.1 == "opencl") {
                runners.push(Self { sh: sh.clone(), backends: Vec::new() });
            }
            let runner = runners.last_mut().unwrap();
            driver.select(&runner.sh)?;
            runner.backends.push((format!("{backend:?}").to_lowercase(), "opencl"));
        }
        Ok(runners)
    }

    /// Runs all `count` cases, on one back end or on all. After a crash it goes on with the next case.
    pub fn run(&self, executable: &Path, count: usize, only: Option<&str>) -> Result<Vec<Outcome>> {
        let chosen = || self.backends.iter().filter(|backend| only.is_none_or(|only| only == backend.0));
        let (mut outcomes, mut next) = (Vec::new(), 0);
        while next < count {
            let (first, devices) = (next.to_string(), chosen().map(|backend| backend.1));
            let output =
                cmd!(self.sh, "{executable} {first} {devices...}").quiet().ignore_status().output()?;
            let (before, errors) = (next, String::from_utf8_lossy(&output.stderr));
            for line in String::from_utf8_lossy(&output.stdout).lines() {
                let fields: Vec<_> = line.split('\t').collect();
                let verdict = match fields[..] {
                    ["missing", "cpu_avx2" | "cpu_avx512" | "cpu_neon", _] => continue,
                    ["missing", device, why] => bail!("{device} is missing: {why}"),
                    [_, _, _, "same", launches, faults] => {
                        Verdict::Same { launches: launches.parse()?, faults: faults.parse()? }
                    }
                    [_, _, _, kind, detail] => Verdict::Differs { kind: kind.into(), detail: detail.into() },
                    [_, _, _, _] => Verdict::Differs {
                        kind: "crash".into(),
                        detail: format!("{}\n{errors}", output.status),
                    },
                    _ => bail!("the batch printed `{line}`"),
                };
                let backend = chosen().find(|backend| backend.1 == fields[2]).context("an unknown device")?;
                let case = fields[0].parse()?;
                outcomes.push(Outcome { case, backend: backend.0.clone(), verdict });
                next = case + 1;
            }
            ensure!(next > before, "the batch ran nothing: {}\n{errors}", output.status);
        }
        Ok(outcomes)
    }
}
