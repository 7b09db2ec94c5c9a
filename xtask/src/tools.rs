//! The vendors' tools that come as Python wheels, which need no root.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use walkdir::{DirEntry, WalkDir};
use xshell::{Shell, cmd};

pub struct Wheel {
    /// What to give pip. The first one names the folder.
    requirements: &'static [&'static str],
    /// The name of the file that we are after. Its folder depends on the Python that installs it.
    file: &'static str,
}

pub const NVDISASM: Wheel = Wheel { requirements: &["nvidia-cuda-nvdisasm==13.5.76"], file: "nvdisasm" };
pub const INTEL_OPENCL: Wheel = Wheel {
    requirements: &["intel-opencl-rt==2026.2.1", "intel-cmplr-lib-rt==2026.2.1"],
    file: "libintelocl.so",
};

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Nvrtc {
    #[value(name = "11")]
    V11,
    #[value(name = "12")]
    V12,
    #[value(name = "13")]
    #[default]
    V13,
}

impl Nvrtc {
    pub fn wheel(self) -> Wheel {
        match self {
            Self::V11 => {
                Wheel { requirements: &["nvidia-cuda-nvrtc-cu11==11.8.89"], file: "libnvrtc.so.11.2" }
            }
            Self::V12 => Wheel { requirements: &["nvidia-cuda-nvrtc-cu12==12.9.86"], file: "libnvrtc.so.12" },
            Self::V13 => Wheel { requirements: &["nvidia-cuda-nvrtc==13.5.79"], file: "libnvrtc.so.13" },
        }
    }
}

pub fn folder() -> PathBuf {
    crate::target().join("tools")
}

impl Wheel {
    /// The path of the file, which is downloaded if this is its first use.
    pub fn install(&self, sh: &Shell) -> Result<PathBuf> {
        let (requirements, requirement) = (self.requirements, self.requirements[0]);
        let home = folder().join(requirement.replace("==", "-"));
        if !home.exists() {
            // An interrupted download must not pass for a finished one.
            let partial = folder().join("partial");
            sh.remove_path(&partial)?;
            let options = ["--quiet", "--no-compile", "--ignore-installed", "--only-binary", ":all:"];
            cmd!(sh, "python3 -m pip install {options...} --prefix {partial} {requirements...}")
                .env("PIP_ROOT_USER_ACTION", "ignore")
                .run()
                .with_context(|| format!("cannot install {requirement}"))?;
            std::fs::rename(partial, &home)?;
        }
        let file = WalkDir::new(&home).into_iter().flatten().find(|entry| entry.file_name() == self.file);
        file.map(DirEntry::into_path).with_context(|| format!("{} has no {}", home.display(), self.file))
    }
}
