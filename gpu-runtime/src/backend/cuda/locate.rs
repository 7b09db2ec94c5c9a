//! Finds an NVRTC that suits both the driver and a GPU.

use std::{
    env::consts::DLL_SUFFIX,
    ffi::c_int,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::nvrtc::{Nvrtc, Target};
use crate::setting;

/// The installed versions of NVRTC. Each is loaded only once the newer ones have failed a GPU.
pub(super) struct Compilers {
    driver_major: c_int,
    loaded: Vec<Arc<Nvrtc>>,
    untried: std::vec::IntoIter<PathBuf>,
}

impl Compilers {
    /// `GPU_NVRTC`, or else all versions that a driver of this major version runs the code of.
    pub fn new(driver_major: c_int) -> Result<Self, String> {
        let (mut loaded, mut untried) = (Vec::new(), Vec::new());
        if let Some(path) = setting("GPU_NVRTC") {
            let chosen =
                Nvrtc::open(Path::new(&path)).map_err(|cause| format!("GPU_NVRTC is {path:?}: {cause}"))?;
            loaded.push(Arc::new(chosen));
        } else {
            let folders = folders();
            for name in (11..=driver_major).rev().map(file_name) {
                untried.extend(folders.iter().map(|folder| folder.join(&name)));
            }
        }
        Ok(Self { driver_major, loaded, untried: untried.into_iter() })
    }

    /// The newest that compiles for a GPU, or what to install.
    pub fn choose(&mut self, architecture: c_int) -> Result<(Arc<Nvrtc>, Target), String> {
        loop {
            let suited = |nvrtc: &Arc<Nvrtc>| Some((nvrtc.clone(), nvrtc.target(architecture)?));
            if let Some(choice) = self.loaded.iter().find_map(suited) {
                return Ok(choice);
            }
            let Some(next) = self.untried.find_map(|path| Nvrtc::open(&path).ok()) else {
                let advice = advice(self.driver_major, architecture);
                return Err(match self.loaded.first() {
                    Some(nvrtc) => format!("{nvrtc} no longer compiles for sm_{architecture}; {advice}"),
                    None => advice,
                });
            };
            self.loaded.push(Arc::new(next));
        }
    }
}

fn advice(driver_major: c_int, architecture: c_int) -> String {
    // CUDA 12 dropped Kepler, and 13 dropped Maxwell, Pascal and Volta.
    let major = match architecture {
        ..50 => 11,
        50..75 => driver_major.min(12),
        _ => driver_major,
    };
    let suffix = if major <= 12 { format!("-cu{major}") } else { String::new() };
    format!(
        "install the CUDA {major} toolkit, or `pip install nvidia-cuda-nvrtc{suffix}` and set GPU_NVRTC to its {}",
        file_name(major)
    )
}

fn file_name(major: c_int) -> String {
    // All of CUDA 11 since 11.2 kept that version's name.
    match (cfg!(windows), major) {
        (true, 11) => "nvrtc64_112_0.dll".into(),
        (true, _) => format!("nvrtc64_{major}0_0.dll"),
        (false, 11) => format!("libnvrtc{DLL_SUFFIX}.11.2"),
        (false, _) => format!("libnvrtc{DLL_SUFFIX}.{major}"),
    }
}

/// Where to look: the system's own search first, which an empty folder stands for, then a toolkit, then the
/// active conda or Python environment with its wheels.
fn folders() -> Vec<PathBuf> {
    let roots = ["CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV"].into_iter().filter_map(setting);
    let mut folders = vec![PathBuf::new()];
    for root in roots.map(PathBuf::from).chain(cfg!(unix).then(|| "/usr/local/cuda".into())) {
        folders.extend(["lib64", "lib", "bin", "bin/x64", "Library/bin"].map(|inner| root.join(inner)));
        let pythons = root.join("lib").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        for wheels in pythons.chain([root.join("Lib")]).map(|python| python.join("site-packages/nvidia")) {
            if wheels.is_dir() {
                let inner = ["cu13/lib", "cu13/bin/x86_64", "cuda_nvrtc/lib", "cuda_nvrtc/bin"];
                folders.extend(inner.map(|inner| wheels.join(inner)));
            }
        }
    }
    folders
}
