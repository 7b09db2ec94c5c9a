//! The runtime loads each of NVIDIA's wheels itself, with no test double in between.

use gpu_runtime::{Device, Error, Language, Module};

#[test]
#[ignore = "`cargo xtask test nvrtc` runs it for each release"]
fn the_release_in_gpu_nvrtc_compiles() {
    let device = Device::cuda(0).unwrap();
    let release = format!("NVRTC {}.", std::env::var("GPU_TESTS_NVRTC").unwrap());
    assert!(device.info().description.contains(&release), "{}", device.info().description);

    // `sinf` is in the library of built-ins, which the wheels keep where the system does not look.
    let compile = |text| Module::compile(&device, Language::CudaC, text, &[]);
    compile(r#"extern "C" __global__ void k(float *x) { *x = sinf(*x); }"#).unwrap().kernel("k").unwrap();
    let error = compile("nonsense").unwrap_err();
    assert!(matches!(&error, Error::Compile { log, .. } if log.contains(&release)), "{error}");
}
