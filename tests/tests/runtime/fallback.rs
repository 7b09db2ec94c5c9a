//! Launches that the GPU from `Device::best` cannot run.

use gpu_runtime::{BlockLimits, DeviceKind, Graph, Profiler, Result, View2, algorithms, prelude::*};
use gpu_tests::{cuda_double, on_backends};
use opencl3::error_codes::{CL_BUILD_PROGRAM_FAILURE, CL_OUT_OF_RESOURCES};

use crate::{
    child,
    kernels::{add, churn, churned, double},
    refused,
    shim::{self, Shown},
};

/// Adds a third of each input, which takes `f64`, and says what block it ran in.
#[kernel]
fn thirds(input: View2<u32>, unused: &[u64], output: &mut [u32], block: &mut usize) {
    let i = global_id().x;
    output[i] += (input[[0, i]] as f64 / 3.0) as u32 + unused.len() as u32;
    if i == 0 {
        *block = block_dim().x;
    }
}

#[kernel]
fn count(total: &mut u64) {
    atomic_add(total, 1 << 32);
}

/// Reverses a block's values through the end of `N` words of shared memory.
#[kernel]
fn reverse<const N: usize>(values: &mut [u32]) {
    let (words, i) = (shared::<[u32; N]>(), thread_idx().x);
    words[N - 1 - i] = values[i];
    sync_threads();
    values[i] = words[N - block_dim().x + i];
}

#[kernel]
fn say<T: Scalar>(number: u32, x: &[T]) {
    println!("said {}", number + (x[0] + x[0]).cast::<u32>());
}

/// The kernels that a process warned of, in order.
fn warnings(text: &str) -> Vec<&str> {
    let kernels =
        text.lines().filter_map(|line| line.strip_prefix("log: kernel `")?.split_once("` runs on the CPU"));
    kernels.map(|(kernel, _)| kernel).collect()
}

on_backends! { [opencl]
    fn a_modest_gpu_runs_whatever_the_cpu_does(_device: &Device) -> Result<()> {
        let Some([text]) = shim::on_opencl("fallback::uses_a_modest_gpu", ["modest"]) else { return Ok(()) };
        let (kernels, _algorithms) = text.split_once("algorithms").unwrap();
        assert_eq!(warnings(kernels), ["thirds", "exchange", "count", "reverse", "reverse", "add", "say", "churn", "double"]);
        assert_eq!(Vec::from_iter(kernels.lines().filter_map(|line| line.strip_prefix("said "))), ["1", "2", "3"]);
        assert!(kernels.contains("uses `f64` at "), "{text}");
        Ok(())
    }
}

on_backends! { [cuda]
    fn cuda_s_limits_fall_back_unless_it_is_named(device: &Device) -> Result<()> {
        let text = child::output(&mut child::plain("fallback::passes_cuda_s_limits"));
        let planted = if cuda_double::is_in_use() { &["add"][..] } else { &[] };
        assert_eq!(warnings(&text), [&["reverse"], planted].concat());
        child::output(&mut child::on(device, "fallback::names_its_device"));
        Ok(())
    }
}

fn reverses<const N: usize>(device: &Device, threads: u32) -> Result<()> {
    let mut values = device.upload(&Vec::from_iter(0..threads))?;
    reverse::<N>(&mut values).launch(device, Grid::new(1, threads as usize))?;
    values.to_vec().map(|values| assert!(values.into_iter().eq((0..threads).rev())))
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn uses_a_modest_gpu() -> Result<()> {
    child::print_log();
    let (best, named) = (Device::best()?, Device::opencl(0)?);
    assert_eq!((&best, best.info().kind, best.info().supports_f64), (&named, DeviceKind::Gpu, false));
    missing_features(&best, &named)?;
    limits(&best, &named)?;
    streams(&best)?;
    refusals_by_the_driver(&best, &named)?;

    println!("algorithms");
    let mut values = best.upload(&[0.5f64, 4.0, 0.25])?;
    algorithms::sort(&mut values)?;
    assert_eq!((algorithms::sum(&values)?, values.to_vec()?), (4.75, vec![0.25, 0.5, 4.0]));
    refused!(algorithms::sum(&named.upload(&[0.5f64])?), Unsupported, "f64");
    Ok(())
}

fn missing_features(best: &Device, named: &Device) -> Result<()> {
    let (input, none) = (best.upload_shaped([2, 2], &[0, 0, 30, 60])?, best.zeros(0)?);
    let (mut output, mut block) = (best.upload(&[1, 2, 3, 4])?, 0);
    let narrow = best.with_block_limits(BlockLimits { threads: 2, ..best.block_limits() })?;
    thirds(&input, &none, &mut output, &mut block).compile(best, 2)?;
    thirds(input.view(1..)?, &none, output.view_mut(1..3)?, &mut block).launch(&narrow, 2)?;
    assert_eq!((output.to_vec()?, block), (vec![1, 12, 23, 4], 2));
    refused!(thirds(&input, &none, &mut output, &mut block).launch(best, 3), Fault, "thirds");
    refused!(thirds(&input, &none, &mut output, &mut block).launch(best, usize::MAX), InvalidLaunch, "2^48");
    refused!(
        thirds(&input, &none, &mut output, &mut block).launch(named, 2),
        Unsupported,
        "`f64` at ",
        file!()
    );

    // Each half's copy on the host has the other half's elements in its gaps.
    let mut cells = best.upload_shaped([2, 2], &[3.0, 6.0, 9.0, 12.0])?;
    let (left, right) = cells.strided_mut().split_at(1, 1)?;
    crate::strided::exchange::<f64>(left, right).launch(best, Grid::per_element())?;
    assert_eq!(cells.to_vec()?, [6.0, 3.0, 12.0, 9.0]);

    let mut total = 1;
    refused!(count(&mut total).launch(named, 9), Unsupported, "a 64-bit atomic at ", file!());
    refused!(count(&mut Device::cpu().upload_value(0)?).launch(best, 9), WrongDevice);
    count(&mut total).launch(best, 9).map(|()| assert_eq!(total, (9 << 32) + 1))
}

fn limits(best: &Device, named: &Device) -> Result<()> {
    reverses::<1024>(best, 128)?;
    refused!(reverses::<1024>(named, 1024), InvalidLaunch, "allows 128 threads");
    reverses::<1024>(best, 1024)?;
    refused!(reverses::<1024>(best, 2048), InvalidLaunch, "allows 128 threads", "allows 1024 threads");
    refused!(reverses::<16_384>(named, 64), InvalidLaunch, "shared memory");
    reverses::<16_384>(best, 64)?;

    let mut large = vec![1; 5 << 20];
    refused!(add(1, &mut large).launch(named, 2), OutOfMemory);
    add(1, &mut large).launch(best, 2).map(|()| assert_eq!(large[..3], [2, 2, 1]))
}

fn streams(best: &Device) -> Result<()> {
    let (first, second) = (best.stream()?, best.stream()?);
    let (mut input, mut output) = (best.zeros_shaped([1, 1])?, best.zeros(1)?);
    let (none, mut block) = (best.zeros(0)?, best.upload_value(0)?);
    first.fill(&mut input, 300)?;
    churn(20_000, &mut output).enqueue(&first, 1)?;
    thirds(&input, &none, &mut output, &mut block).enqueue(&second, 1)?;
    first.zero(&mut input)?;
    add(1, &mut output).enqueue(&first, 1)?;
    assert_eq!(output.to_vec()?, [churned(20_000, 0) + 101]);

    // Faults and output keep their order, and wait for a wait.
    let (single, wide) = (best.zeros::<f32>(1)?, best.zeros::<f64>(1)?);
    say(1, &single).enqueue(&first, 1)?;
    add(1, &mut output).enqueue(&first, 2)?;
    say(2, &wide).enqueue(&first, 1)?;
    thirds(&input, &none, &mut output, &mut block).enqueue(&first, 2)?;
    say(3, &single).enqueue(&first, 1)?;
    refused!(first.synchronize(), Fault, "kernel `add`");
    thirds(&input, &none, &mut output, &mut block).enqueue(&first, 2)?;
    refused!(first.synchronize(), Fault, "kernel `thirds`");

    let mut total = 0;
    first.scope(|scope| scope.enqueue(count(&mut total), 2)).map(|()| assert_eq!(total, 2 << 32))
}

fn refusals_by_the_driver(best: &Device, named: &Device) -> Result<()> {
    let (mut values, mut doubled) = (best.zeros(1)?, [0]);
    shim::fail(c"clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES, Shown::AtOnce);
    refused!(churn(1, &mut values).launch(named, 1), InvalidLaunch, "CL_OUT_OF_RESOURCES");
    shim::fail(c"clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES, Shown::AtOnce);
    churn(1, &mut values).enqueue(&best.stream()?, 1)?;

    shim::fail(c"clBuildProgram", CL_BUILD_PROGRAM_FAILURE, Shown::AtOnce);
    double(&values, &mut doubled).launch(best, 1)?;
    assert_eq!(doubled, [2 * churned(1, 0)]);
    // The compiler would succeed now, if it were asked again.
    refused!(double(&values, &mut doubled).launch(named, 1), Compile);

    // A kernel that has started is never run a second time.
    shim::fail(c"clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES, Shown::InItsEvent);
    refused!(add(1, &mut values).launch(best, 1), Driver);
    Ok(())
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn passes_cuda_s_limits() -> Result<()> {
    child::print_log();
    let (best, mut values) = (Device::best()?, [1]);
    reverses::<16_384>(&best, 64)?;
    refused!(reverses::<16_384>(&Device::best_gpu()?, 64), Unsupported, "65536 bytes");
    // A GPU reserves a kernel's arrays for all the threads that it can hold, and may have no room for that.
    cuda_double::fail(c"cuLaunchKernel", 2, 2);
    add(1, &mut values).launch(&best, 1).map(|()| assert_eq!(values, [2]))?;

    // In a graph, one is refused as it is recorded, and one only when the profiler has it launched by itself.
    let (mut graph, mut values, profiler) = (Graph::new(&best), best.upload(&[1, 2])?, Profiler::start());
    graph.record(|stream| {
        add(10, &mut values).enqueue(stream, 1)?;
        reverse::<16_384>(&mut values).enqueue(stream, Grid::new(1, 2))
    })?;
    cuda_double::fail(c"cuLaunchKernel", 2, 2);
    graph.launch()?;
    let hints = profiler.finish()?.hints().join("\n");
    assert!(hints.contains("`reverse` fell back to the CPU: ") && hints.contains("65536 bytes"), "{hints}");
    assert_eq!(hints.contains("`add` fell back"), cuda_double::is_in_use(), "{hints}");
    graph.launch()?;
    values.to_vec().map(|values| assert_eq!(values, [11, 12]))
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn names_its_device() -> Result<()> {
    refused!(reverses::<16_384>(&Device::best()?, 64), Unsupported, "65536 bytes");
    Ok(())
}
