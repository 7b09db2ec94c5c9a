//! Awaiting streams, on an executor that knows nothing of them.

use std::{
    pin::{Pin, pin},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
    time::{Duration, Instant},
};

use gpu_runtime::{Api, Result, prelude::*};
use gpu_tests::{cuda_double, on_every_backend};

use crate::{
    another, child,
    kernels::{add, churn, churned},
    refused,
};

struct Task {
    thread: Thread,
    wakes: AtomicUsize,
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.wakes.fetch_add(1, Relaxed);
        self.thread.unpark();
    }
}

fn task() -> Arc<Task> {
    Arc::new(Task { thread: thread::current(), wakes: AtomicUsize::new(0) })
}

/// Polls only after a wake, so a lost one fails the test. Returns the number of wakes too.
fn block_on<T>(future: impl Future<Output = T> + Send) -> (T, usize) {
    let (task, mut future, start) = (task(), pin!(future), Instant::now());
    loop {
        let seen = task.wakes.load(Relaxed);
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(&task.clone().into())) {
            return (value, seen);
        }
        while task.wakes.load(Relaxed) == seen {
            assert!(start.elapsed() < Duration::from_secs(120), "nothing woke the task");
            thread::park_timeout(Duration::from_secs(1));
        }
    }
}

fn poll_once(future: &mut (impl Future + Unpin), waker: Waker) -> bool {
    Pin::new(future).poll(&mut Context::from_waker(&waker)).is_ready()
}

#[kernel]
fn announce(values: &[u32]) {
    println!("the kernel saw {}", values[0]);
}

on_every_backend! {
    fn events_and_reads_are_awaited_with_one_wake_each(device: &Device) -> Result<()> {
        let (outcome, wakes) = block_on(async {
            let (stream, mut values) = (device.stream()?, device.zeros(3)?);
            churn(50_000, &mut values).enqueue(&stream, 2)?;
            stream.record()?.await?;
            add(1, &mut values).enqueue(&stream, 3)?;
            let (whole, none) = (stream.read(&values)?, stream.read(&values.view(..0)?)?);
            stream.zero(&mut values)?;
            drop((stream, values));
            assert_eq!(none.await?, []);
            whole.await
        });
        assert_eq!(outcome?, [churned(50_000, 0) + 1, churned(50_000, 0) + 1, 1]);
        assert!(wakes <= 2, "{wakes}");
        Ok(())
    }

    fn a_read_takes_any_buffer_of_its_device(device: &Device) -> Result<()> {
        let (stream, elements) = (device.stream()?, [Some(3u8), None, Some(0), Some(9)]);
        assert_eq!(stream.read(&device.upload_shaped([2, 2], &elements)?)?.wait()?, elements);
        assert_eq!(stream.read(&device.upload_value(true)?)?.wait()?, [true]);
        refused!(stream.read(&vec![1]), InvalidInput, "host memory");
        refused!(stream.read(&another(device).zeros::<u8>(1)?), WrongDevice);
        Ok(())
    }

    fn a_future_gives_a_fault_once_and_a_dropped_one_leaves_it(device: &Device) -> Result<()> {
        let (stream, mut values) = (device.stream()?, device.zeros(1)?);
        add(1, &mut values).enqueue(&stream, 2)?;
        refused!(block_on(stream.read(&values)?).0, Fault, "kernel `add`");
        block_on(stream.record()?).0?;
        add(1, &mut values).enqueue(&stream, 2)?;
        let mut event = stream.record()?;
        assert!(!poll_once(&mut event, task().into()));
        drop(event);
        refused!(stream.synchronize(), Fault, "kernel `add`");
        Ok(())
    }

    fn many_tasks_await_one_stream(device: &Device) -> Result<()> {
        let stream = device.stream()?;
        crate::on_threads(4, |_| {
            let mut values = device.zeros(1)?;
            let reads = (0..100).map(|_| add(1, &mut values).enqueue(&stream, 1).and_then(|()| stream.read(&values)));
            for (read, count) in reads.collect::<Result<Vec<_>>>()?.into_iter().zip(1..) {
                assert_eq!(block_on(read).0?, [count]);
            }
            Ok(())
        })
    }

    fn no_drop_blocks_and_the_work_is_still_done(device: &Device) -> Result<()> {
        // A busy machine may hold this thread up, so the work grows until it outlasts the drops.
        for rounds in (16..28).map(|power| 1 << power) {
            let (stream, mut values, mut copy) = (device.stream()?, device.zeros(1)?, device.zeros(1)?);
            churn(rounds, &mut values).enqueue(&stream, 1)?;
            stream.copy(&values, &mut copy)?;
            let (done, mut read) = (stream.record()?, stream.read(&values)?);
            let (start, waits) = (Instant::now(), cuda_double::waits());
            let was_ready = poll_once(&mut read, task().into());
            drop((read, stream, values));
            let dropping = start.elapsed();
            block_on(done).0?;
            assert_eq!(cuda_double::waits(), waits);
            let all = start.elapsed();
            assert_eq!(copy.to_vec()?, [churned(rounds, 0)]);
            // The double runs kernels under a lock that all its calls take, so there the count of waits has to do.
            let is_double = device.info().api == Api::Cuda && cuda_double::is_in_use();
            if is_double || (!was_ready && all > 10 * dropping) {
                return Ok(());
            }
        }
        panic!("the drops always took about as long as the work");
    }

    fn a_dropped_stream_finishes_before_the_process_ends(device: &Device) -> Result<()> {
        let text = child::output(&mut child::on(device, "futures::exits_at_once"));
        assert!(text.contains(&format!("the kernel saw {}", churned(500_000, 0))), "{text}");
        Ok(())
    }
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn exits_at_once() -> Result<()> {
    let device = Device::best()?;
    let (stream, mut values) = (device.stream()?, device.zeros(1)?);
    announce(&values).compile(&device, 1)?;
    churn(500_000, &mut values).enqueue(&stream, 1)?;
    announce(&values).enqueue(&stream, 1)
}
