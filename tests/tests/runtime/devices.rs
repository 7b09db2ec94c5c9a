//! Listing, choosing and describing devices.

use std::collections::HashSet;

use gpu_runtime::{Api, BlockLimits, DeviceKind, Isa, Result, prelude::*};
use gpu_tests::{on_backends, on_every_backend};

use crate::{another, child, kernels::add, refused};

#[kernel]
fn block_shape(shape: &mut [usize]) {
    let at = global_id();
    if at.x + at.y + at.z == 0 {
        shape[0] = block_dim().x;
        shape[1] = block_dim().y;
        shape[2] = block_dim().z;
    }
}

on_every_backend! {
    fn handles_from_an_id_are_equal_and_share_buffers(device: &Device) -> Result<()> {
        let again = Device::with_id(&device.info().id.to_uppercase())?;
        assert_eq!(HashSet::from([device.clone(), again.clone(), another(device)]).len(), 2);
        let mut buffer = device.upload(&[1])?;
        add(2, &mut buffer).launch(&again, 1)?;
        assert_eq!((buffer.to_vec()?, buffer.device()), (vec![3], &again));
        Ok(())
    }

    fn properties_are_plausible(device: &Device) -> Result<()> {
        let info = device.info();
        assert!(!info.name.is_empty() && !info.description.is_empty());
        assert!(device.to_string().contains(&info.name) && device.to_string().contains(&info.id));
        assert!(info.compute_units >= 1 && info.shared_memory >= 32 << 10 && info.constant_memory >= 64 << 10);
        assert!(info.max_block.threads >= 256 && info.max_block.extent.x >= 256);
        if info.api != Api::OpenCl {
            assert_eq!(info.warp_size, Some(32));
        }
        if let Some(free) = device.free_memory()? {
            assert!(Some(free) <= info.total_memory);
        }
        assert!(device.is_same_hardware(device));
        assert_eq!(device.is_same_hardware(&Device::cpu()), info.kind == DeviceKind::Cpu);
        Ok(())
    }

    fn automatic_blocks_keep_to_lowered_limits(device: &Device) -> Result<()> {
        let lowered = device.with_block_limits(BlockLimits { threads: 16, extent: (4, 2, 9).into() })?;
        assert_eq!(&lowered, device);
        let mut shape = [0; 3];
        for (grid, block) in [((99, 1, 1), [4, 1, 1]), ((99, 9, 1), [4, 2, 1]), ((9, 9, 9), [4, 2, 2])] {
            block_shape(&mut shape).launch(&lowered, grid)?;
            assert_eq!(shape, block);
        }
        block_shape(&mut shape).launch(&lowered, Grid::new(1, 64))?;
        assert_eq!(shape, [64, 1, 1]);
        block_shape(&mut shape).launch(device, (99, 9))?;
        assert_eq!(shape[0] % 32, 0);

        let huge = BlockLimits { threads: usize::MAX, extent: (usize::MAX, usize::MAX, usize::MAX).into() };
        assert_eq!(device.with_block_limits(huge)?.block_limits(), device.info().max_block);
        refused!(device.with_block_limits(BlockLimits { threads: 0, ..huge }), InvalidInput);
        Ok(())
    }
}

on_backends! { [opencl, cuda]
    fn a_driver_lists_and_reports_its_devices(device: &Device) -> Result<()> {
        let info = device.info();
        assert!(Device::all().contains(device));
        assert_eq!(&Device::find(|other| other.info().id == info.id)?, device);
        assert_eq!(Device::first(info.kind)?.info().kind, info.kind);
        let status = Device::report().into_iter().find(|status| status.api == info.api).unwrap();
        assert!(status.devices.contains(device) && status.to_string().contains(&info.name));
        refused!(Device::with_id(&format!("{}:99", info.api)), NoDevice, "device 99", "the last is");
        Ok(())
    }
}

on_backends! { [cuda]
    fn cuda_comes_first_and_its_gpus_differ(device: &Device) -> Result<()> {
        assert_eq!(&Device::best_gpu()?, device);
        assert!(choice(&[]).contains("chose cuda:0"));
        assert!(Device::all()[1..].iter().all(|other| other.info().api != Api::Cuda || !other.is_same_hardware(device)));
        Ok(())
    }

    fn a_driver_without_nvrtc_is_passed_over_with_the_reason(_device: &Device) -> Result<()> {
        let text = choice(&[("GPU_NVRTC", "no-such-library")]);
        assert!(text.contains("log: CUDA: driver found, NVRTC not: GPU_NVRTC is \"no-such-library\""), "{text}");
        assert!(text.contains("chose ") && !text.contains("chose cuda"), "{text}");
        let text = choice(&[("GPU_NVRTC", "no-such-library"), ("GPU_DEVICE", "cuda")]);
        assert!(text.contains("error: GPU_DEVICE is \"cuda\", but there is no CUDA device 0: driver found"), "{text}");
        Ok(())
    }
}

#[test]
fn the_cpu_is_always_listed_and_the_emulator_never() {
    let all = Device::all();
    assert!(all.contains(&Device::cpu()) && !all.contains(&Device::emulator()));
    assert_eq!(Device::first(DeviceKind::Cpu), Ok(Device::cpu()));
    assert_eq!(all.iter().map(|device| &device.info().id).collect::<HashSet<_>>().len(), all.len());
    refused!(Device::find(|_| false), NoDevice, "CUDA: ", "OpenCL: ", "CPU: ");
}

#[test]
fn gpu_device_chooses_or_is_an_error() {
    for (value, expected) in [
        ("CPU", "chose cpu"),
        ("Emulator", "chose emulator"),
        ("", "chose "),
        ("cuda:99", "error: GPU_DEVICE is \"cuda:99\", but there is no CUDA device 99"),
        ("opencl:99", "error: GPU_DEVICE is \"opencl:99\", but there is no OpenCL device 99"),
        ("gpu", "error: GPU_DEVICE: \"gpu\" names no device; write cpu, emulator, cuda"),
        ("cuda:", "names no device"),
        ("cuda:-1", "names no device"),
        ("emulator:0", "names no device"),
    ] {
        let text = choice(&[("GPU_DEVICE", value)]);
        assert!(text.contains(expected), "{value}: {text}");
    }
}

#[test]
fn without_drivers_the_cpu_is_chosen_silently() {
    let none = tempfile::tempdir().unwrap();
    let text =
        choice(&[("OCL_ICD_VENDORS", none.path().to_str().unwrap()), ("GPU_NVRTC", "no-such-library")]);
    assert!(text.contains("log: CUDA: ") && text.contains("log: OpenCL: "), "{text}");
    assert!(text.contains("chose cpu") || !cfg!(target_os = "linux"), "{text}");
}

#[test]
fn gpu_cpu_isa_caps_the_cpu_or_is_an_error() {
    let choose = |isa| choice(&[("GPU_DEVICE", "cpu"), ("GPU_CPU_ISA", isa)]);
    assert!(choose("Baseline").contains("threads, baseline"));
    assert!(choose("mmx").contains("GPU_CPU_ISA is \"mmx\"; write baseline, avx2, avx512 or neon"));
    let expected = if Isa::Avx512.is_available() { "threads, avx512" } else { "which this CPU lacks" };
    assert!(choose("avx512").contains(expected));
    child::output(
        child::plain("devices::the_cpu_returns_a_wrong_setting_from_launches").env("GPU_CPU_ISA", "mmx"),
    );
}

fn choice(environment: &[(&str, &str)]) -> String {
    child::output(child::plain("devices::prints_the_best").envs(environment.iter().copied()))
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn prints_the_best() {
    child::print_log();
    match Device::best() {
        Ok(device) => println!("chose {device}: {}", device.info().description),
        Err(error) => println!("error: {error}"),
    }
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn the_cpu_returns_a_wrong_setting_from_launches() {
    refused!(add(1, &mut [0]).launch(&Device::cpu(), 1), InvalidInput, "GPU_CPU_ISA");
}
