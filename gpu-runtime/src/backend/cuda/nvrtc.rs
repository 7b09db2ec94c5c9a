//! NVIDIA's run-time compiler, loaded by path so that one program works with versions 11.8, 12 and 13.

use std::{
    env::consts::DLL_SUFFIX,
    ffi::{CString, c_char, c_int, c_void},
    fmt,
    path::{Path, PathBuf},
    ptr::{null, null_mut},
};

use libloading::Library;

use crate::{Error, Result, backend::compiled::Unit, setting};

type Program = *mut c_void;
type Texts = *const *const c_char;

/// The two calls that fetch one of a program's outputs.
struct Output {
    size: unsafe extern "C" fn(Program, *mut usize) -> c_int,
    bytes: unsafe extern "C" fn(Program, *mut u8) -> c_int,
}

pub(super) struct Nvrtc {
    create: unsafe extern "C" fn(*mut Program, *const c_char, *const c_char, c_int, Texts, Texts) -> c_int,
    compile: unsafe extern "C" fn(Program, c_int, Texts) -> c_int,
    destroy: unsafe extern "C" fn(*mut Program) -> c_int,
    log: Output,
    cubin: Output,
    ptx: Output,
    version: (c_int, c_int),
    architectures: Vec<c_int>,
    path: PathBuf,
    _libraries: Vec<Library>,
}

/// What to compile to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Target {
    /// Machine code, which any driver of the same major version takes, unlike PTX newer than itself.
    Cubin(c_int),
    /// For a GPU newer than the compiler, and so a driver that is newer too.
    Ptx(c_int),
}

impl Nvrtc {
    /// `GPU_NVRTC`, or else the newest version that a driver of this major version runs the code of.
    pub fn find(driver_major: c_int) -> Result<Self, String> {
        if let Some(path) = setting("GPU_NVRTC") {
            return Self::open(path.as_ref()).map_err(|cause| format!("GPU_NVRTC is {path:?}: {cause}"));
        }
        let folders = folders();
        let names = (11..=driver_major).rev().map(file_name);
        let mut paths = names.flat_map(|name| folders.iter().map(move |folder| folder.join(&name)));
        paths.find_map(|path| Self::open(&path).ok()).ok_or_else(|| {
            let package = match driver_major {
                ..=12 => format!("nvidia-cuda-nvrtc-cu{driver_major}"),
                _ => "nvidia-cuda-nvrtc".into(),
            };
            format!(
                "install the CUDA {driver_major} toolkit, or `pip install {package}` and set GPU_NVRTC to its {}",
                file_name(driver_major)
            )
        })
    }

    fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: NVRTC's initialiser is fit to run, the types are those of nvrtc.h, the calls write no
        // more than they announce, and `_libraries` keeps the functions loaded.
        let open = || unsafe {
            let library = Library::new(path)?;
            let output = |name: &str| {
                let (size, bytes) =
                    (library.get(format!("nvrtcGet{name}Size"))?, library.get(format!("nvrtcGet{name}"))?);
                Ok(Output { size: *size, bytes: *bytes })
            };
            type List = unsafe extern "C" fn(*mut c_int) -> c_int;
            type Version = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
            let (mut version, mut count) = ((0, 0), 0);
            library.get::<Version>("nvrtcVersion")?(&mut version.0, &mut version.1);
            library.get::<List>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut architectures = vec![0; count as usize];
            library.get::<List>("nvrtcGetSupportedArchs")?(architectures.as_mut_ptr());
            // NVRTC loads its built-ins by name, which fails in a folder that the system does not search.
            let builtins = Library::new(path.with_file_name(builtins_name(version))).ok();
            Ok(Self {
                create: *library.get("nvrtcCreateProgram")?,
                compile: *library.get("nvrtcCompileProgram")?,
                destroy: *library.get("nvrtcDestroyProgram")?,
                log: output("ProgramLog")?,
                cubin: output("CUBIN")?,
                ptx: output("PTX")?,
                version,
                architectures,
                path: path.into(),
                _libraries: builtins.into_iter().chain([library]).collect(),
            })
        };
        open().map_err(|error: libloading::Error| {
            std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)
        })
    }

    /// Where the library came from. Its version leaves out the patch level, which the file's size shows.
    pub fn origin(&self) -> String {
        format!("{} {:?}", self.path.display(), self.path.metadata().map(|file| file.len()).ok())
    }

    pub fn target(&self, architecture: c_int) -> Result<Target> {
        target(&self.architectures, architecture).ok_or_else(|| {
            Error::Unsupported(format!(
                "{self} no longer compiles for sm_{architecture}: set GPU_NVRTC to an older one"
            ))
        })
    }

    pub fn compile(&self, unit: &Unit<'_>, target: Target) -> Result<Vec<u8>> {
        let failed = |log: String| Error::Compile { name: unit.name.into(), log };
        let c_string =
            |text: &str| CString::new(text).map_err(|_| failed("the text holds a NUL byte".into()));
        let (architecture, output) = match target {
            Target::Cubin(number) => (format!("--gpu-architecture=sm_{number}"), &self.cubin),
            Target::Ptx(number) => (format!("--gpu-architecture=compute_{number}"), &self.ptx),
        };
        let options = [&architecture].into_iter().chain(unit.options).map(|option| c_string(option));
        let options = options.collect::<Result<Vec<_>>>()?;
        let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let (text, name) = (c_string(unit.text)?, c_string(unit.name)?);
        let mut program = null_mut();
        // SAFETY: the strings outlive the program, which is used only between its creation and its end.
        unsafe {
            let code = (self.create)(&mut program, text.as_ptr(), name.as_ptr(), 0, null(), null());
            if code != 0 {
                return Err(Error::Driver {
                    call: "nvrtcCreateProgram",
                    code,
                    message: "NVRTC error".into(),
                });
            }
            let code = (self.compile)(program, pointers.len() as c_int, pointers.as_ptr());
            let binary = (code == 0).then(|| output.read(program)).flatten();
            let result = binary.ok_or_else(|| {
                let log = self.log.read(program).unwrap_or_default();
                failed(format!(
                    "{}({self}, error {code})",
                    String::from_utf8_lossy(&log).trim_end_matches('\0')
                ))
            });
            (self.destroy)(&mut program);
            result
        }
    }
}

impl Output {
    /// # Safety
    /// The program must be alive.
    unsafe fn read(&self, program: Program) -> Option<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the second call writes as many bytes as the first announced.
        unsafe {
            let mut bytes = ((self.size)(program, &mut size) == 0 && size > 0).then(|| vec![0; size])?;
            ((self.bytes)(program, bytes.as_mut_ptr()) == 0).then_some(bytes)
        }
    }
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NVRTC {}.{}", self.version.0, self.version.1)
    }
}

fn target(supported: &[c_int], architecture: c_int) -> Option<Target> {
    let nearest = supported.iter().copied().filter(|&known| known <= architecture).max()?;
    Some(if nearest == architecture { Target::Cubin(nearest) } else { Target::Ptx(nearest) })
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

fn builtins_name((major, minor): (c_int, c_int)) -> String {
    if cfg!(windows) {
        format!("nvrtc-builtins64_{major}{minor}.dll")
    } else {
        format!("libnvrtc-builtins{DLL_SUFFIX}.{major}.{minor}")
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

#[cfg(test)]
mod tests {
    use super::{Target, target};

    #[test]
    fn a_gpu_gets_a_cubin_or_else_the_nearest_older_ptx() {
        let targets = [61, 80, 120].map(|architecture| target(&[75, 80, 90], architecture));
        assert_eq!(targets, [None, Some(Target::Cubin(80)), Some(Target::Ptx(90))]);
    }
}
