//! What OpenCL's drivers may do, and PoCL does not unless a shim makes it.

use std::time::{Duration, Instant};

use gpu_runtime::{Result, prelude::*};
use gpu_tests::on_backends;
use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};

use crate::{
    kernels::add,
    refused,
    shim::{self, Shown},
};

on_backends! { [opencl]
    fn a_failed_command_is_an_error(_device: &Device) -> Result<()> {
        shim::on_opencl("opencl_driver::meets_failures", [""]);
        Ok(())
    }

    fn a_lack_of_memory_shows_at_the_allocation(_device: &Device) -> Result<()> {
        shim::on_opencl("opencl_driver::runs_out_of_memory", ["lazy"]);
        Ok(())
    }

    fn the_best_gpu_is_a_vendor_s_that_has_a_context(_device: &Device) -> Result<()> {
        if let Some([wrapper, taken]) = shim::on_opencl("devices::prints_the_best", ["wrapper", "taken"]) {
            assert!(wrapper.contains("chose opencl:1") && !wrapper.contains("passed over"), "{wrapper}");
            assert!(taken.contains("chose opencl:1") && taken.contains("passed over: clCreateContext"), "{taken}");
        }
        Ok(())
    }

    fn the_platform_s_version_is_in_the_cache_s_key(_device: &Device) -> Result<()> {
        if let Some(texts) = shim::on_opencl("opencl_driver::compiles_a_kernel", ["", "upgraded", ""]) {
            assert_eq!(texts.map(|text| text.contains("log: compiled `")), [true, true, false]);
        }
        Ok(())
    }

    fn apple_s_ticks_become_time(_device: &Device) -> Result<()> {
        shim::on_opencl("opencl_driver::times_a_pause", ["apple"]);
        Ok(())
    }
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn meets_failures() -> Result<()> {
    let device = Device::opencl(0)?;
    let (stream, other, mut values) = (device.stream()?, device.stream()?, device.zeros(1)?);
    add(1, &mut [0]).launch(&device, 1)?;
    for call in [c"clEnqueueWriteBuffer", c"clEnqueueNDRangeKernel", c"clEnqueueReadBuffer"] {
        shim::fail(call, CL_MEM_OBJECT_ALLOCATION_FAILURE, Shown::InItsEvent);
        refused!(add(1, &mut [0]).launch(&device, 1), Driver, call.to_str().unwrap());
    }
    shim::fail(c"clEnqueueReadBuffer", CL_OUT_OF_RESOURCES, Shown::InItsEvent);
    refused!(values.to_vec(), Driver, "watchdog");

    // Each kind of wait tells, once, however much work has followed.
    type Wait<'a> = &'a dyn Fn(&Buffer<u32>) -> Result<()>;
    let waits: [Wait<'_>; 4] = [
        &|_| stream.synchronize(),
        &|values| values.to_vec().map(drop),
        &|_| [stream.record()?, stream.record()?][1].wait(),
        &|_| other.wait_for(&stream.record()?).and_then(|()| other.synchronize()),
    ];
    for (wait, later) in waits.into_iter().zip([0, 200, 1, 1]) {
        let before = stream.record()?;
        shim::fail(c"clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES, Shown::InItsEvent);
        (0..=later).try_for_each(|_| add(1, &mut values).enqueue(&stream, 1))?;
        before.wait()?;
        refused!(wait(&values), Driver, "clEnqueueNDRangeKernel");
        stream.synchronize()?;
    }
    assert_eq!(values.to_vec()?, [202]);

    shim::fail(c"clBuildProgram", CL_OUT_OF_RESOURCES, Shown::AtOnce);
    refused!(add(1, &mut values).launch(&device, 2), Driver, "clBuildProgram");
    refused!(add(1, &mut values).launch(&device, 2), Fault);
    Ok(())
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn runs_out_of_memory() -> Result<()> {
    let device = Device::opencl(0)?;
    // The pool keeps the first, and must let it go for the second.
    drop(device.upload(&vec![1u8; 1 << 20])?);
    let second = device.upload(&vec![2u8; 2 << 20])?;
    refused!(device.zeros::<u8>(3 << 20), OutOfMemory, "3145728 bytes");
    second.to_vec().map(|values| assert_eq!(values, vec![2; 2 << 20]))
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn compiles_a_kernel() -> Result<()> {
    crate::child::print_log();
    add(1, &mut [0]).compile(&Device::opencl(0)?, 1)
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn times_a_pause() -> Result<()> {
    let (stream, pause, outside) = (Device::opencl(0)?.stream()?, Duration::from_millis(20), Instant::now());
    let time = stream.time(|| stream.synchronize().map(|()| std::thread::sleep(pause)))?;
    assert!(pause / 2 < time && time < 2 * outside.elapsed(), "{time:?}");
    Ok(())
}
