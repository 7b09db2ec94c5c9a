//! NVIDIA's run-time compiler, loaded by path so that one program works with versions 11.8, 12 and 13.

use std::{
    env::consts::DLL_SUFFIX,
    ffi::{CString, c_char, c_int, c_void},
    fmt,
    path::{Path, PathBuf},
    ptr::{null, null_mut},
};

use libloading::Library;

use crate::{Error, Result, backend::compiled::Unit};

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
    pub fn open(path: &Path) -> Result<Self, String> {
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
                _libraries: builtins.into_iter().chain([library]).collect(),
            })
        };
        open().map_err(|error: libloading::Error| {
            std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)
        })
    }

    /// The library's file. Its version leaves out the patch level, which this shows.
    pub fn origin(&self) -> Option<String> {
        let path = file_of(self.compile as *const c_void)?.canonicalize().ok()?;
        let file = path.metadata().ok()?;
        Some(format!("{} of {} bytes from {:?}", path.display(), file.len(), file.modified().ok()))
    }

    /// `None` if the GPU is older than all that this version knows.
    pub fn target(&self, architecture: c_int) -> Option<Target> {
        target(&self.architectures, architecture)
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

/// The library that holds a function. The name that it was loaded by may have left the search to the system.
#[cfg(unix)]
fn file_of(function: *const c_void) -> Option<PathBuf> {
    use std::{
        ffi::{CStr, OsStr},
        os::unix::ffi::OsStrExt,
    };

    // SAFETY: the call only fills `found`, with a name that lasts while the library is loaded.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        let is_known = libc::dladdr(function, &mut found) != 0 && !found.dli_fname.is_null();
        is_known.then(|| OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into())
    }
}

#[cfg(windows)]
fn file_of(function: *const c_void) -> Option<PathBuf> {
    use std::{ffi::OsString, os::windows::ffi::OsStringExt};

    const FROM_ADDRESS_WITHOUT_A_REFERENCE: u32 = 4 | 2;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> i32;
        fn GetModuleFileNameW(module: *mut c_void, name: *mut u16, room: u32) -> u32;
    }
    let (mut module, mut name) = (null_mut(), vec![0; 1 << 15]);
    // SAFETY: the calls only write their results, within the room that they are given.
    let len = unsafe {
        (GetModuleHandleExW(FROM_ADDRESS_WITHOUT_A_REFERENCE, function, &mut module) != 0)
            .then(|| GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32))?
    };
    Some(OsString::from_wide(&name[..len as usize]).into())
}

fn builtins_name((major, minor): (c_int, c_int)) -> String {
    if cfg!(windows) {
        format!("nvrtc-builtins64_{major}{minor}.dll")
    } else {
        format!("libnvrtc-builtins{DLL_SUFFIX}.{major}.{minor}")
    }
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
