//! What NVIDIA's drivers and installations may be like, as the test double plays them.

use std::{env, fs, path::Path, process::Command};

use cudarc::driver::{CudaContext, result::ctx};
use gpu_runtime::{Error, Language, Module, Result, prelude::*};
use gpu_tests::{cuda_double, on_backends};
use tempfile::tempdir;

use crate::{child, kernels::add, refused, shim};

/// Loads as an NVRTC of version `MAJOR` that knows GPUs from `OLDEST` on, and compiles nothing.
const NVRTC: &str = "
int nvrtcVersion(int *major, int *minor) { return *major = MAJOR, *minor = 0; }
int nvrtcGetNumSupportedArchs(int *count) { return *count = 2, 0; }
int nvrtcGetSupportedArchs(int *all) { return all[0] = OLDEST, all[1] = 90, 0; }
#define FAILS(name) int nvrtc##name() { return 1; }
FAILS(CreateProgram) FAILS(CompileProgram) FAILS(DestroyProgram) FAILS(GetProgramLog) FAILS(GetProgramLogSize)
FAILS(GetCUBIN) FAILS(GetCUBINSize) FAILS(GetPTX) FAILS(GetPTXSize)";

/// Answers as a toolkit's stub does.
const STUB: &str = "int cuInit() { return 34; } int cuDeviceGetUuid_v2() { return 34; }";

/// A test of the double's, with `folder` first on the library path.
fn searching(folder: &Path, test: &str) -> Command {
    let (mut command, rest) = (child::plain(test), env::var("LD_LIBRARY_PATH").unwrap());
    command.env("LD_LIBRARY_PATH", format!("{}:{rest}", folder.display()));
    command
}

fn has_double() -> bool {
    gpu_tests::is_present(
        "cuda-double",
        cuda_double::is_in_use().then_some("it").ok_or("a real driver is in use"),
    )
}

on_backends! { [cuda]
    fn another_library_s_context_stays_current(device: &Device) -> Result<()> {
        let work = || {
            let (stream, mut values) = (device.stream()?, device.zeros(1)?);
            add(1, &mut values).enqueue(&stream, 1)?;
            refused!(add(1, &mut values).launch(device, 2), Fault);
            drop((stream, values, device.pinned(0, 1)?));
            gpu_runtime::interop::cudarc::context(device)
        };
        crate::on_threads(1, |_| {
            add(1, &mut [0]).launch(device, 1)?;
            assert_eq!(ctx::get_current().unwrap(), None);
            let theirs = CudaContext::new(CudaContext::device_count().unwrap() as usize - 1).unwrap();
            // cudarc makes its context current when it drops one, so the result is kept until after the check.
 work().map(|_ours| assert_eq!(ctx::get_current().unwrap(), Some(theirs.cu_ctx())))
        })
    }

    fn only_a_bad_image_is_a_compile_error(device: &Device) -> Result<()> {
        let load = |code| {
            cuda_double::fail(c"cuModuleLoadDataEx", code, 1);
            Module::compile(device, Language::Ptx, ".version 7.0\n.target sm_50", &[])
        };
        if has_double() {
            refused!(load(218), Compile);
            refused!(load(2), OutOfMemory);
            refused!(load(700), Driver, "illegal address", "earlier work", "new process");
            refused!(load(702), Driver, "watchdog", "shorter launches");
            // No version of cudarc's enum has this code.
            assert!(matches!(load(123_456), Err(Error::Driver { code: 123_456, .. })));
        }
        Ok(())
    }

    fn a_gpu_without_a_context_is_passed_over(_device: &Device) -> Result<()> {
        if has_double() {
            child::output(&mut child::plain("cuda_driver::finds_the_first_gpu_taken"));
        }
        Ok(())
    }

    fn a_toolkit_s_stub_does_not_hide_the_driver(_device: &Device) -> Result<()> {
        let folder = tempdir().unwrap();
        for name in ["libcuda.so", "libcuda.so.1"] {
            if has_double() && shim::build(STUB, &folder.path().join(name), &[]) {
                let text = child::output(&mut searching(folder.path(), "devices::prints_the_best"));
                assert!(text.contains("chose cuda:0"), "{text}");
            }
        }
        Ok(())
    }

    fn nvrtc_is_chosen_and_advised_for_each_gpu(_device: &Device) -> Result<()> {
        let folder = tempdir().unwrap();
        let install = |major, oldest| {
            let options = [format!("-DMAJOR={major}"), format!("-DOLDEST={oldest}")];
            shim::build(NVRTC, &folder.path().join(format!("libnvrtc.so.{major}")), &options)
        };
        let choose = |id, architectures| {
            let mut command = searching(folder.path(), "devices::prints_the_best");
            command.env_remove("GPU_NVRTC").env("CUDA_DOUBLE_ARCHITECTURES", architectures);
            child::output(command.env("GPU_DEVICE", id))
        };
        if has_double() && install(13, 75) && install(12, 50) {
            for (id, architectures, expected) in [
                ("cuda:0", "61,90", "sm_61, CUDA 13.0, NVRTC 12.0"),
                ("cuda:1", "61,90", "sm_90, CUDA 13.0, NVRTC 13.0"),
            ] {
                let text = choose(id, architectures);
                assert!(text.contains(expected), "{text}");
            }
            let mut command = child::plain("devices::prints_the_best");
            command.env("GPU_NVRTC", folder.path().join("libnvrtc.so.13")).env("CUDA_DOUBLE_ARCHITECTURES", "61,90");
            let text = child::output(&mut command);
            assert!(text.contains("no longer compiles for sm_61; install the CUDA 12 toolkit"), "{text}");
            assert!(text.contains("nvidia-cuda-nvrtc-cu12") && text.contains("chose cuda:1"), "{text}");
        }
        Ok(())
    }

    fn a_patch_of_nvrtc_on_the_library_path_is_a_new_key(_device: &Device) -> Result<()> {
        if !has_double() {
            return Ok(());
        }
        let folder = tempdir().unwrap();
        let library = folder.path().join("libnvrtc.so.13");
        fs::copy(env::var("CUDA_DOUBLE_LIBRARY").unwrap(), &library).unwrap();
        let mut command = searching(folder.path(), "cache::launches_a_variant");
        command.env_remove("GPU_NVRTC").env("GPU_CACHE_DIR", folder.path()).env("VARIANT", "one");
        let mut compiles = || child::output(&mut command).contains("log: compiled `");
        assert_eq!([compiles(), compiles()], [true, false]);
        let file = fs::File::options().write(true).open(&library).unwrap();
        file.set_len(file.metadata().unwrap().len() + 1).unwrap();
        assert!(compiles());
        Ok(())
    }
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn finds_the_first_gpu_taken() -> Result<()> {
    cuda_double::fail(c"cuDevicePrimaryCtxRetain", 46, 1);
    // The first is free again by the second call, whose device must still take the first call's buffers.
    assert_eq!([Device::best()?, Device::best()?], [Device::cuda(1)?, Device::cuda(1)?]);
    Ok(())
}
