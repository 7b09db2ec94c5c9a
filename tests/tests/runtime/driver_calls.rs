//! What small pieces of work ask of CUDA's driver, as the test double counts it. On a GPU, that is their cost.

use gpu_runtime::{Graph, Result, algorithms, prelude::*};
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
    // A call is between two that push and pop the context, but a queued launch only asks for the current one.
    // No launch here can fault, so no report is read.
    assert_cost([6, 1], || add(1, &mut values).launch(&device, 9000))?;
    assert_cost([14, 1], || algorithms::sum(&values).map(|sum| assert_eq!(sum, 18_000)))?;
    assert_cost([2, 0], || add(1, &mut values).enqueue(&stream, 9000))?;

    let mut graph = Graph::new(&device);
    graph.record(|stream| (0..99).try_for_each(|_| add(1, &mut values).enqueue(stream, 1)))?;
    graph.record(|stream| stream.fill(&mut values.view_mut(1..)?, 5))?;
    let (last, mut amount) = (graph.record(|stream| add(1, &mut values).enqueue(stream, 1))?, 1);
    assert_cost([2, 0], || graph.enqueue(&stream))?;
    assert_cost([5, 0], || {
        amount *= 10;
        graph.replace(last, |stream| add(amount, &mut values).enqueue(stream, 1))?;
        graph.enqueue(&stream)
    })?;

    // A driver that cannot make a graph still gets the work.
    cuda_double::fail(c"cuGraphInstantiateWithFlags", 2, 1);
    graph.record(|stream| add(1000, &mut values).enqueue(stream, 1))?;
    graph.launch()?;
    assert_eq!(values.view(..2)?.to_vec()?, [4 + 5 * 99 + 2 + 10 + 2 * 100 + 1000, 5]);
    Ok(())
}
