//! What small pieces of work ask of CUDA's driver, as the test double counts it. On a GPU, that is their cost.

use gpu_runtime::{Result, algorithms, prelude::*};
use gpu_tests::{cuda_double, on_backends};

use crate::kernels::add;

/// Asserts the calls and the waits of `work`, once it has compiled and allocated what it needs.
#[track_caller]
fn assert_cost(expected: [usize; 2], mut work: impl FnMut() -> Result<()>) -> Result<()> {
    work()?;
    let before = [cuda_double::calls(), cuda_double::waits()];
    work()?;
    if let ([Some(calls), Some(waits)], [Some(all_calls), Some(all_waits)]) =
        (before, [cuda_double::calls(), cuda_double::waits()])
    {
        assert_eq!([all_calls - calls, all_waits - waits], expected);
    }
    Ok(())
}

on_backends! { [cuda]
    fn small_work_takes_few_calls_and_one_wait(device: &Device) -> Result<()> {
        // Beside other tests, it would lose its pooled memory and streams to them.
        crate::child::output(&mut crate::child::on(device, "driver_calls::counts_calls"));
        Ok(())
    }
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn counts_calls() -> Result<()> {
    let device = Device::best()?;
    let (mut values, stream) = (device.zeros(9000)?, device.stream()?);
    // Each call is between two that push and pop the context. No launch here can fault, so no report is read.
    assert_cost([6, 1], || add(1, &mut values).launch(&device, 9000))?;
    assert_cost([19, 1], || algorithms::sum(&values).map(|sum| assert_eq!(sum, 18_000)))?;
    assert_cost([3, 0], || add(1, &mut values).enqueue(&stream, 9000))
}
