//! The runtime loads each of NVIDIA's wheels itself, with no test double in between.

use gpu_runtime::{Error, Language, Module, prelude::*};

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

#[kernel]
fn add(total: &mut f64) {
    atomic_add(total, 1.0);
}

#[test]
#[ignore = "`cargo xtask test nvrtc` runs it for each release"]
fn an_atomic_addition_of_f64_compiles_for_gpus_that_lack_the_instruction() {
    // Only releases before 13 know those GPUs, so the source is told that it is for one and loses the function.
    let prelude = "#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ 500\n#define atomicAdd missing\n";
    let source = prelude.to_owned() + &add(&mut 0.0).cuda_source().unwrap();
    Module::compile(&Device::cuda(0).unwrap(), Language::CudaC, &source, &[]).unwrap();
}
