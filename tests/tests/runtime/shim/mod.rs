//! Small C libraries that stand in for drivers, built when a test needs them.

use std::{
    env,
    ffi::{CStr, c_char, c_int},
    fs,
    path::Path,
    process::Command,
};

use crate::child;

/// Builds a shared library. Without a compiler it returns `false`, and the test is recorded as skipped.
pub fn build(source: &str, library: &Path, options: &[String]) -> bool {
    let input = library.with_extension("c");
    fs::write(&input, source).unwrap();
    let mut compiler = Command::new("gcc");
    let output = compiler.args(["-shared", "-fPIC", "-o"]).args([library, &input]).args(options).output();
    let is_present = gpu_tests::is_present("shims", output.as_ref().map(|_| "gcc"));
    if let Ok(output) = output {
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    is_present
}

/// Runs a test in a process of its own for each of `behaviours`, which `opencl.c` lists, and returns what each
/// printed. The processes have no CUDA, and share one new cache.
pub fn on_opencl<const N: usize>(test: &str, behaviours: [&str; N]) -> Option<[String; N]> {
    let folder = tempfile::tempdir().unwrap();
    let (library, path) = (folder.path().join("shim.so"), env::var("LD_LIBRARY_PATH").unwrap_or_default());
    let mut options = Vec::from_iter(path.split_terminator(':').map(|folder| format!("-L{folder}")));
    options.extend(["-Wl,--no-as-needed,-Bsymbolic", "-l:libOpenCL.so.1"].map(String::from));
    build(include_str!("opencl.c"), &library, &options).then(|| {
        let mut command = child::plain(test);
        command
            .env("OPENCL_DYLIB_PATH", library)
            .env("GPU_NVRTC", "none")
            .env("GPU_CACHE_DIR", folder.path());
        behaviours.map(|behaviour| child::output(command.env("SHIM", behaviour)))
    })
}

/// Where an OpenCL call shows that it failed.
pub enum Shown {
    InItsEvent,
    AtOnce,
}

/// In a test that `on_opencl` runs, makes the next call of a function fail.
pub fn fail(function: &'static CStr, code: i32, shown: Shown) {
    // SAFETY: the runtime has loaded the shim already, and that is the function's signature.
    unsafe {
        let shim = libloading::Library::new(env::var("OPENCL_DYLIB_PATH").unwrap()).unwrap();
        let plant = shim.get::<unsafe extern "C" fn(*const c_char, c_int, c_int)>("shim_fail").unwrap();
        plant(function.as_ptr(), code, shown as c_int);
    }
}
