//! Queued work, events, scopes, and what is dropped or forgotten meanwhile.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    time::{Duration, Instant},
};

use gpu_runtime::{Error, Result, prelude::*};
use gpu_tests::on_every_backend;

use crate::{
    another, child,
    kernels::{add, churn, churned, double},
    refused,
};

/// Long enough that a missing wait shows.
const SLOW: u32 = 50_000;

on_every_backend! {
    fn work_runs_in_order(device: &Device) -> Result<()> {
        let (stream, mut a, mut b) = (device.stream()?, device.zeros(3)?, device.zeros(3)?);
        stream.fill(&mut a, 4)?;
        stream.zero(&mut a.view_mut(2..)?)?;
        for _ in 0..2000 {
            add(1, &mut a).enqueue(&stream, 3)?;
        }
        double(&a, &mut b).enqueue(&stream, 3)?;
        stream.copy(&b.view(..1)?, &mut a.view_mut(1..2)?)?;
        stream.synchronize()?;
        assert_eq!(a.to_vec()?, [2004, 4008, 2000]);
        Ok(())
    }

    fn work_overlaps_the_caller(device: &Device) -> Result<()> {
        let (stream, mut values) = (device.stream()?, device.zeros(1)?);
        // A busy machine may hold this thread up, so the work grows until it is caught running.
        for rounds in (16..28).map(|power| 1 << power) {
            churn(rounds, &mut values).enqueue(&stream, 1)?;
            let event = stream.record()?;
            if !event.is_complete()? {
                event.wait()?;
                assert!(event.is_complete()?);
                return Ok(());
            }
        }
        panic!("the work was always done when `enqueue` returned");
    }

    fn the_host_waits_for_what_it_would_race_with(device: &Device) -> Result<()> {
        let (stream, mut a, mut b) = (device.stream()?, device.zeros(1)?, device.zeros(1)?);
        churn(SLOW, &mut a).enqueue(&stream, 1)?;
        assert_eq!(a.to_vec()?, [churned(SLOW, 0)]);
        churn(SLOW, &mut a).enqueue(&stream, 1)?;
        stream.copy(&a, &mut b)?;
        a.fill(1)?;
        churn(SLOW, &mut b).enqueue(&stream, 1)?;
        churn(1, &mut b).launch(device, 1)?;
        assert_eq!((a.to_vec()?, b.to_vec()?), (vec![1], vec![churned(3 * SLOW + 1, 0)]));
        Ok(())
    }

    fn streams_wait_for_each_other_with_events_or_without(device: &Device) -> Result<()> {
        for with_events in [false, true] {
            let streams = [device.stream()?, device.stream()?, device.stream()?];
            let (mut a, mut b) = (device.zeros(1)?, device.zeros(1)?);
            for round in 0..6 {
                let (writer, reader) = (&streams[round % 3], &streams[(round + 1) % 3]);
                churn(SLOW / 10, &mut a).enqueue(writer, 1)?;
                if with_events {
                    reader.wait_for(&writer.record()?)?;
                }
                reader.copy(&a, &mut b)?;
            }
            streams[2].zero(&mut a)?;
            assert_eq!((a.to_vec()?, b.to_vec()?), (vec![0], vec![churned(6 * SLOW / 10, 0)]));
        }
        Ok(())
    }

    fn an_event_orders_unrelated_work(device: &Device) -> Result<()> {
        let (first, mut values) = (device.stream()?, device.zeros(1)?);
        for second in [device.stream()?, another(device).stream()?] {
            churn(SLOW, &mut values).enqueue(&first, 1)?;
            let event = first.record()?;
            second.wait_for(&event)?;
            second.synchronize()?;
            assert!(event.is_complete()?);
        }
        Ok(())
    }

    fn halves_of_a_buffer_go_to_two_streams(device: &Device) -> Result<()> {
        let (first, second, mut values) = (device.stream()?, device.stream()?, device.zeros(4)?);
        let (head, mut tail) = values.split_at_mut(2)?;
        add(1, head).enqueue(&first, 3)?;
        add(2, &mut tail).enqueue(&second, 2)?;
        // Neither waits for the first half, so neither meets its fault.
        second.synchronize()?;
        assert_eq!(tail.to_vec()?, [2, 2]);
        refused!(values.to_vec(), Fault, "the len is 2");
        Ok(())
    }

    fn a_fault_comes_back_once_from_the_wait_that_covers_it(device: &Device) -> Result<()> {
        let (stream, mut a, mut b) = (device.stream()?, device.zeros(1)?, device.zeros(2)?);
        add(1, &mut b).enqueue(&stream, 2)?;
        let before = stream.record()?;
        add(1, &mut b).enqueue(&stream, 2)?;
        double(&b, &mut a).enqueue(&stream, 2)?;
        add(1, &mut b).enqueue(&stream, 2)?;
        let after = stream.record()?;
        add(1, &mut a).enqueue(&stream, 2)?;
        before.wait()?;
        refused!(after.wait(), Fault, "kernel `double`");
        after.wait()?;
        refused!(stream.synchronize(), Fault, "kernel `add`");
        stream.synchronize()?;
        assert_eq!(b.to_vec()?, [3, 3]);
        Ok(())
    }

    fn a_fault_follows_its_data(device: &Device) -> Result<()> {
        let (first, second) = (device.stream()?, device.stream()?);
        let (mut a, mut b) = (device.zeros(1)?, device.zeros(1)?);
        add(1, &mut a).enqueue(&first, 2)?;
        double(&a, &mut b).enqueue(&second, 1)?;
        refused!(second.synchronize(), Fault, "kernel `add`");
        add(1, &mut a).enqueue(&first, 2)?;
        drop(first);
        refused!(a.to_vec(), Fault, "kernel `add`");
        a.to_vec().map(drop)
    }

    fn the_device_waits_for_all_its_streams(device: &Device) -> Result<()> {
        // Beside other tests, it would take their faults.
        child::output(&mut child::on(device, "streams::synchronizes_the_device"));
        Ok(())
    }

    fn a_buffer_may_be_dropped_while_queued_work_uses_it(device: &Device) -> Result<()> {
        let (stream, mut results) = (device.stream()?, device.zeros(100)?);
        for index in 0..100 {
            let mut temporary = device.upload(&[index as u32; 777])?;
            churn(SLOW / 100, &mut temporary).enqueue(&stream, 1)?;
            double(&temporary, results.view_mut(index..)?).enqueue(&stream, 1)?;
        }
        let expected: Vec<_> = (0..100).map(|index| churned(SLOW / 100, index).wrapping_mul(2)).collect();
        assert_eq!(results.to_vec()?, expected);
        Ok(())
    }

    fn a_stream_may_be_dropped_or_forgotten(device: &Device) -> Result<()> {
        let mut values = device.zeros(1)?;
        for end in [drop, std::mem::forget] {
            let stream = device.stream()?;
            churn(SLOW, &mut values).enqueue(&stream, 1)?;
            let event = stream.record()?;
            end(stream);
            event.wait()?;
        }
        assert_eq!(values.to_vec()?, [churned(2 * SLOW, 0)]);
        Ok(())
    }

    fn host_memory_is_queued_only_in_a_scope(device: &Device) -> Result<()> {
        let (stream, mut buffer) = (device.stream()?, device.zeros(2)?);
        let (input, mut first, mut second) = (device.pinned(3, 2)?, vec![0; 2], [0; 2]);
        refused!(add(1, &mut first).enqueue(&stream, 2), InvalidInput, "`values` of kernel `add`", "Stream::scope");
        refused!(stream.copy(&input, &mut buffer), InvalidInput, "the source");
        refused!(stream.fill(&mut first, 1), InvalidInput, "the target");
        stream.scope(|scope| {
            refused!(scope.upload(&input, &mut [0; 2]), InvalidInput, "host memory");
            scope.upload(&input, &mut buffer)?;
            churn(SLOW, &mut buffer).enqueue(&stream, 2)?;
            scope.download(&buffer, &mut first)?;
            scope.enqueue(double(&input, &mut second), 2)
        })?;
        assert_eq!((first, second), (vec![churned(SLOW, 3); 2], [6; 2]));
        refused!(stream.scope(|scope| scope.enqueue(add(1, &mut second), 3)), Fault);
        Ok(())
    }

    fn a_scope_waits_when_it_fails_or_unwinds(device: &Device) -> Result<()> {
        let (stream, mut values) = (device.stream()?, [0]);
        let failed: Result<()> = stream.scope(|scope| {
            scope.enqueue(churn(SLOW, &mut values), 1)?;
            Err(Error::InvalidInput("mine".into()))
        });
        refused!(failed, InvalidInput, "mine");
        assert_eq!(values, [churned(SLOW, 0)]);
        let unwound = catch_unwind(AssertUnwindSafe(|| {
            stream.scope::<()>(|scope| scope.enqueue(churn(SLOW, &mut values), 1).map(|()| resume_unwind(Box::new(()))))
        }));
        assert!(unwound.is_err());
        assert_eq!(values, [churned(2 * SLOW, 0)]);
        Ok(())
    }

    fn the_timer_measures_queued_work(device: &Device) -> Result<()> {
        let (stream, mut values) = (device.stream()?, device.zeros(1)?);
        let outside = Instant::now();
        let time = stream.time(|| churn(10 * SLOW, &mut values).enqueue(&stream, 1))?;
        // No device does a dependent multiplication in under 0.1 ns.
        assert!(Duration::from_micros(50) < time && time <= outside.elapsed(), "{time:?}");
        refused!(stream.record()?.elapsed_since(&another(device).stream()?.record()?), WrongDevice);
        Ok(())
    }

    fn threads_share_a_stream_and_an_input(device: &Device) -> Result<()> {
        let (shared, mut input) = (device.stream()?, device.zeros(1)?);
        churn(SLOW, &mut input).enqueue(&shared, 1)?;
        let work = |_| {
            let (own, mut output) = (device.stream()?, device.zeros(1)?);
            for stream in [&shared, &own].repeat(20) {
                double(&input, &mut output).enqueue(stream, 1)?;
                add(1, &mut output).enqueue(&shared, 1)?;
            }
            output.to_vec().map(|output| assert_eq!(output, [churned(SLOW, 0).wrapping_mul(2) + 1]))
        };
        crate::on_threads(8, work)
    }
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn synchronizes_the_device() -> Result<()> {
    let device = Device::best()?;
    let (streams, mut values) = ([device.stream()?, device.stream()?], [device.zeros(1)?, device.zeros(1)?]);
    churn(SLOW, &mut values[0]).enqueue(&streams[0], 1)?;
    let event = streams[0].record()?;
    add(1, &mut values[1]).enqueue(&streams[1], 2)?;
    refused!(device.synchronize(), Fault, "kernel `add`");
    assert!(event.is_complete()?);
    add(1, &mut device.zeros(1)?).enqueue(&device.stream()?, 2)?;
    refused!(device.synchronize(), Fault, "kernel `add`");
    device.synchronize()
}
