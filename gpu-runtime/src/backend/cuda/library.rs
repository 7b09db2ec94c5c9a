//! NVIDIA's driver as a library: finding it, and calling it.
//!
//! cudarc gives the types, but is not called. It would load a toolkit's stub `libcuda.so` before the driver, it
//! panics if a function is missing, and it takes each result for an enum that lacks newer drivers' codes.

use std::{
    env,
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    path::PathBuf,
    ptr::null,
    sync::OnceLock,
};

use cudarc::driver::sys::{self, CUresult::*, *};
use libloading::Library;

use super::graph::KernelParameters;
use crate::{Error, Result, process::Process, setting};

const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// Where Linux distributions, WSL and NVIDIA's containers put the driver.
const FOLDERS: [&str; 6] = [
    "/usr/lib/wsl/lib",
    "/usr/local/nvidia/lib64",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
];

/// A `CUresult`.
pub(crate) type Code = c_int;

static LOADED: OnceLock<Functions> = OnceLock::new();

/// Declares the driver's functions. Those before the `..` are checked against cudarc's declarations, which for
/// the rest depend on its version feature or take an enum.
macro_rules! functions {
    ($($name:ident($($type:ty),*);)* .. $($rest:tt)*) => {
        $(const _: unsafe fn($($type),*) -> CUresult = sys::$name;)*
        functions! { $($name($($type),*);)* $($rest)* }
    };
    ($($name:ident($($type:ty),*);)*) => {
        #[allow(non_snake_case, dead_code, reason = "the names are NVIDIA's, and some serve optional features")]
        pub(crate) struct Functions {
            $(pub $name: Option<unsafe extern "system" fn($($type),*) -> Code>,)*
            process: Process,
            _library: Library,
        }

        impl Functions {
            fn of(library: Library) -> Self {
                Self {
                    // SAFETY: the types are those of cuda.h, and `_library` keeps the functions loaded.
                    $($name: unsafe { library.get(stringify!($name)) }.ok().map(|function| *function),)*
                    process: Process::current(),
                    _library: library,
                }
            }
        }
    };
}

functions! {
    cuCtxGetCurrent(*mut CUcontext);
    cuCtxPopCurrent_v2(*mut CUcontext);
    cuCtxPushCurrent_v2(CUcontext);
    cuCtxSetCurrent(CUcontext);
    cuCtxSynchronize();
    cuDeviceGet(*mut CUdevice, c_int);
    cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGetName(*mut c_char, c_int, CUdevice);
    cuDeviceGetUuid_v2(*mut CUuuid, CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuDeviceTotalMem_v2(*mut usize, CUdevice);
    cuDriverGetVersion(*mut c_int);
    cuEventCreate(*mut CUevent, c_uint);
    cuEventDestroy_v2(CUevent);
    cuEventQuery(CUevent);
    cuEventRecord(CUevent, CUstream);
    cuEventSynchronize(CUevent);
    cuFuncGetAttribute(*mut c_int, CUfunction_attribute, CUfunction);
    cuFuncSetAttribute(CUfunction, CUfunction_attribute, c_int);
    cuGraphAddMemcpyNode(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_MEMCPY3D, CUcontext);
    cuGraphAddMemsetNode(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_MEMSET_NODE_PARAMS, CUcontext);
    cuGraphCreate(*mut CUgraph, c_uint);
    cuGraphDestroy(CUgraph);
    cuGraphExecDestroy(CUgraphExec);
    cuGraphExecMemcpyNodeSetParams(CUgraphExec, CUgraphNode, *const CUDA_MEMCPY3D, CUcontext);
    cuGraphExecMemsetNodeSetParams(CUgraphExec, CUgraphNode, *const CUDA_MEMSET_NODE_PARAMS, CUcontext);
    cuGraphInstantiateWithFlags(*mut CUgraphExec, CUgraph, u64);
    cuGraphLaunch(CUgraphExec, CUstream);
    cuGraphicsMapResources(c_uint, *mut CUgraphicsResource, CUstream);
    cuGraphicsResourceGetMappedPointer_v2(*mut CUdeviceptr, *mut usize, CUgraphicsResource);
    cuGraphicsUnmapResources(c_uint, *mut CUgraphicsResource, CUstream);
    cuGraphicsUnregisterResource(CUgraphicsResource);
    cuInit(c_uint);
    cuLaunchKernel(
        CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream, *mut *mut c_void, *mut *mut c_void
    );
    cuMemAlloc_v2(*mut CUdeviceptr, usize);
    cuMemFreeHost(*mut c_void);
    cuMemFree_v2(CUdeviceptr);
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    cuMemcpyDtoDAsync_v2(CUdeviceptr, CUdeviceptr, usize, CUstream);
    cuMemcpyDtoHAsync_v2(*mut c_void, CUdeviceptr, usize, CUstream);
    cuMemcpyHtoDAsync_v2(CUdeviceptr, *const c_void, usize, CUstream);
    cuMemsetD8Async(CUdeviceptr, u8, usize, CUstream);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuModuleLoadDataEx(*mut CUmodule, *const c_void, c_uint, *mut CUjit_option, *mut *mut c_void);
    cuModuleUnload(CUmodule);
    cuStreamCreate(*mut CUstream, c_uint);
    cuStreamDestroy_v2(CUstream);
    cuStreamSynchronize(CUstream);
    cuStreamWaitEvent(CUstream, CUevent, c_uint);
    ..
    cuEventElapsedTime(*mut f32, CUevent, CUevent);
    cuGetErrorString(Code, *mut *const c_char);
    cuGraphAddKernelNode(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const KernelParameters);
    cuGraphExecKernelNodeSetParams(CUgraphExec, CUgraphNode, *const KernelParameters);
    cuGraphicsGLRegisterBuffer(*mut CUgraphicsResource, c_uint, c_uint);
}

/// Calls a function of the driver, and names it in the error. A code that is listed after `unless` is no
/// error, and makes the result `false`.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::backend::cuda::library::call!($function($($argument),*) unless CUDA_SUCCESS).map(drop)
    };
    ($function:ident($($argument:expr),* $(,)?) unless $expected:ident) => {
        $crate::backend::cuda::library::function(stringify!($function), |driver| driver.$function).and_then(
            |function| match function($($argument),*) {
                0 => Ok(true),
                code if code == ::cudarc::driver::sys::CUresult::$expected as _ => Ok(false),
                code => Err($crate::backend::cuda::library::error(stringify!($function), code)),
            },
        )
    };
}
pub(crate) use call;

/// Loads and starts the driver.
pub(super) fn load() -> Result<(), String> {
    // SAFETY: this is the system's CUDA driver, whose initialiser is fit to run.
    let open = |path: PathBuf| unsafe { Library::new(path) }.ok();
    let first = open(NAME.into())
        .ok_or_else(|| format!("no driver found: {NAME} comes with NVIDIA's display driver"))?;
    // People link a toolkit's stub to the driver's name to build without a GPU, and leave it on the search path.
    let path = setting("LD_LIBRARY_PATH").unwrap_or_default();
    let folders =
        env::split_paths(&path).filter(|folder| folder.is_absolute()).chain(FOLDERS.map(PathBuf::from));
    let mut libraries = [first].into_iter().chain(folders.filter_map(|folder| open(folder.join(NAME))));
    let library = libraries.find(|library| !is_stub(library)).ok_or_else(|| {
        format!(
            "no driver found: {NAME} is a toolkit's stub, and the real one comes with NVIDIA's display driver"
        )
    })?;
    // No function that is called is newer than this one.
    if LOADED.get_or_init(|| Functions::of(library)).cuDeviceGetUuid_v2.is_none() {
        return Err("the driver is older than CUDA 11.4: update it".into());
    }
    // SAFETY: the call takes only flags.
    unsafe { call!(cuInit(0)) }.map_err(|error| format!("driver found, but {error}"))
}

fn is_stub(library: &Library) -> bool {
    // SAFETY: that is the function's type, and it may be called any number of times.
    unsafe {
        let init = library.get::<unsafe extern "system" fn(c_uint) -> Code>("cuInit");
        init.is_ok_and(|init| is(init(0), &[CUDA_ERROR_STUB_LIBRARY]))
    }
}

/// One of the driver's functions, if it can be called now.
pub(crate) fn function<F>(name: &'static str, field: impl FnOnce(&Functions) -> Option<F>) -> Result<F> {
    LOADED.get().map_or(Ok(()), |functions| functions.process.check_driver())?;
    LOADED.get().and_then(field).ok_or_else(|| Error::system(name, "the driver lacks this function"))
}

/// A failed call as an [`Error::Driver`].
pub(crate) fn error(call: &'static str, code: Code) -> Error {
    let mut text = null();
    // SAFETY: the driver gives a static string, or null for a code that it does not know.
    let words = unsafe {
        _ = function(call, |driver| driver.cuGetErrorString).map(|describe| describe(code, &mut text));
        if text.is_null() { "unknown error".into() } else { CStr::from_ptr(text).to_string_lossy() }
    };
    let sticky = "Only a new process can use this GPU again";
    let message = match code {
        _ if is(code, &[CUDA_ERROR_LAUNCH_TIMEOUT]) => {
            format!("{words}. {}. {sticky}", crate::error::WATCHDOG)
        }
        _ if is(code, &STICKY) => format!("{words}, in this or any earlier work. {sticky}"),
        _ => words.into(),
    };
    Error::Driver { call, code, message }
}

/// The errors that every later call in the context returns too.
const STICKY: [CUresult; 9] = [
    CUDA_ERROR_ECC_UNCORRECTABLE,
    CUDA_ERROR_ILLEGAL_ADDRESS,
    CUDA_ERROR_ASSERT,
    CUDA_ERROR_HARDWARE_STACK_ERROR,
    CUDA_ERROR_ILLEGAL_INSTRUCTION,
    CUDA_ERROR_MISALIGNED_ADDRESS,
    CUDA_ERROR_INVALID_ADDRESS_SPACE,
    CUDA_ERROR_INVALID_PC,
    CUDA_ERROR_LAUNCH_FAILED,
];

pub(super) fn is(code: Code, known: &[CUresult]) -> bool {
    known.iter().any(|&known| known as Code == code)
}

/// Tells a lack of memory from other failures, for a call that does nothing if it fails.
pub(super) fn allocating(error: Error) -> Error {
    match error {
        Error::Driver { call, code, .. } if is(code, &[CUDA_ERROR_OUT_OF_MEMORY]) => {
            Error::OutOfMemory(format!("{call} found no room"))
        }
        error => error,
    }
}
