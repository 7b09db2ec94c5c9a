//! The runtime loads each of NVIDIA's wheels itself, with no test double in between.

use std::{env, fs, process::Command};

use gpu_runtime::{
    Error, Language, Module,
    mma::{Accumulator, ColumnMajor, Input, MatrixA, MatrixB, RowMajor, Tf32},
    prelude::*,
};
use half::{bf16, f16};

#[test]
#[ignore = "`cargo xtask test nvrtc` runs it for each release"]
fn the_release_in_gpu_nvrtc_compiles() {
    let device = Device::cuda(0).unwrap();
    let release = format!("NVRTC {}.", env::var("GPU_TESTS_NVRTC").unwrap());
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

#[device]
fn square<T: Input>(elements: &[T::Element], sums: &mut [T::Sum]) {
    let staged = shared::<[T::Element; 256]>();
    for i in (lane_id()..256).step_by(32) {
        staged[i] = elements[i];
    }
    sync_threads();
    let mut tile = Accumulator::<T>::load(sums, 16, RowMajor);
    tile.add_product(MatrixA::load(elements, 16, RowMajor), MatrixB::load(staged, 16, ColumnMajor));
    tile.store(sums, 16, RowMajor);
}

#[kernel]
fn squares(factors: (&[f16], &[bf16], &[f32], &[i8]), floats: &mut [f32], integers: &mut [i32]) {
    square::<f16>(factors.0, floats);
    square::<bf16>(factors.1, floats);
    square::<Tf32>(factors.2, floats);
    square::<i8>(factors.3, integers);
}

/// The test runs itself for each architecture, and takes the machine code from that run's cache.
#[test]
#[ignore = "`cargo xtask test nvrtc` runs it for each release"]
fn tiles_become_the_matrix_instructions_that_each_gpu_has() {
    if env::var_os("CUDA_DOUBLE_ARCHITECTURES").is_some() {
        let factors = (&[f16::ZERO; 256][..], &[bf16::ZERO; 256][..], &[0.0; 256][..], &[0; 256][..]);
        let (mut floats, mut integers) = ([0.0; 256], [0; 256]);
        return squares(factors, &mut floats, &mut integers)
            .compile(&Device::cuda(0).unwrap(), Grid::new(1, 32))
            .unwrap();
    }
    let turing = ["HMMA.1688.F32", "IMMA.8816.S8.S8"];
    let later = ["HMMA.16816.F32", "HMMA.16816.F32.BF16", "HMMA.1684.F32.TF32", "IMMA.16816.S8.S8"];
    for (architecture, expected) in [("75", &turing[..]), ("80", &later), ("90", &later)] {
        let cache = tempfile::tempdir().unwrap();
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["--ignored", "tiles_become"]).env("CUDA_DOUBLE_ARCHITECTURES", architecture);
        let output = child.env("GPU_CACHE_DIR", cache.path()).output().unwrap();
        assert!(output.status.success(), "{output:?}");

        let entry = fs::read_dir(cache.path()).unwrap().next().unwrap().unwrap().path();
        let bytes = fs::read(&entry).unwrap();
        let start = bytes.windows(4).position(|magic| magic == b"\x7fELF").unwrap();
        fs::write(&entry, &bytes[start..]).unwrap();
        let listing =
            Command::new(env::var_os("NVDISASM").unwrap()).arg("--print-code").arg(entry).output().unwrap();
        let listing = String::from_utf8(listing.stdout).unwrap();
        let mut found = Vec::from_iter(listing.split_whitespace().filter(|word| word.contains("MMA.")));
        found.sort_unstable();
        found.dedup();
        let mut expected = expected.to_vec();
        expected.sort_unstable();
        assert_eq!(found, expected, "for sm_{architecture}");
        assert!(listing.contains("LDSM") && !listing.contains("STL"), "for sm_{architecture}: {listing}");
    }
}
