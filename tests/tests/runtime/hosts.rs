//! Hosts that are hard on a launch: locks in thread pools, small stacks, no threads, and forks.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Mutex,
    time::{Duration, Instant},
};

use gpu_runtime::{Api, Result, algorithms, prelude::*};
use gpu_tests::{on_backends, on_every_backend};
use rayon::prelude::*;

use crate::{
    child,
    kernels::{add, churn, churned},
    refused,
};

/// Enough that `churn` on 4,096 threads calls for a pool, whether machine code or a debug build's Rust runs it.
fn long_rounds(device: &Device) -> Result<u32> {
    let (mut rounds, mut values) = (1, device.zeros(4096)?);
    loop {
        let mut time = || {
            let start = Instant::now();
            churn(rounds, &mut values).launch(device, 4096).map(|()| start.elapsed())
        };
        if time()?.min(time()?).min(time()?) > Duration::from_micros(300) {
            return Ok(rounds);
        }
        rounds *= 2;
    }
}

/// Ends a process that would otherwise hang.
fn set_deadline() {
    // SAFETY: the call only sets a timer.
    unsafe { libc::alarm(120) };
}

#[kernel]
fn keep<const N: usize, const WAITS: bool>(j: usize, x: &mut [u32]) {
    let (i, mut own) = (global_id().x, [0u32; N]);
    own[(i + j) % N] = i as u32 + 1;
    if WAITS {
        sync_threads();
    }
    x[i] = own[(i + 3) % N];
}

on_every_backend! {
    /// Each of these blocks has 8 MiB of arrays or more, which PoCL would keep on a stack of that size.
    fn huge_blocks_keep_their_own_arrays(device: &Device) -> Result<()> {
        let threads = device.info().max_block.threads.min(1024);
        let (mut waiting, mut alone) = (device.zeros(threads)?, vec![0; threads]);
        keep::<1024, true>(3, &mut waiting).enqueue(&device.stream()?, Grid::new(1, threads))?;
        keep::<2048, false>(3, &mut alone).launch(device, Grid::new(1, threads))?;
        assert_eq!([waiting.to_vec()?, alone], [(); 2].map(|()| Vec::from_iter(1..=threads as u32)));
        Ok(())
    }
}

on_backends! { [cpu_baseline, cpu_avx2]
    fn a_launch_under_a_lock_in_a_pool_ends(device: &Device) -> Result<()> {
        child::output(&mut child::on(device, "hosts::launches_under_a_lock"));
        Ok(())
    }
}

on_backends! { [cpu_baseline, cpu_avx2, opencl, cuda]
    fn work_is_done_with_no_threads_to_be_had(device: &Device) -> Result<()> {
        child::output(child::on(device, "hosts::works_alone").env("RUST_MIN_STACK", (1u64 << 60).to_string()));
        Ok(())
    }

    fn a_forked_child_gets_the_answer_or_an_error(device: &Device) -> Result<()> {
        child::output(&mut child::on(device, "hosts::forks"));
        Ok(())
    }
}

#[test]
fn the_best_device_works_on_in_a_forked_child() {
    child::output(&mut child::plain("hosts::forks_with_the_best"));
}

#[test]
#[cfg(target_os = "linux")]
fn drivers_that_need_threads_are_passed_over_where_none_can_start() {
    use std::os::unix::process::CommandExt;

    // This is the size of a C library's threads too.
    let limit = libc::rlimit { rlim_cur: 1 << 50, rlim_max: libc::RLIM_INFINITY };
    let mut command = child::plain("devices::prints_the_best");
    // SAFETY: the call is a bare system call.
    unsafe {
        command.pre_exec(move || match libc::setrlimit(libc::RLIMIT_STACK, &limit) {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        })
    };
    let started = command.env("GPU_NVRTC", "none").spawn();
    if gpu_tests::is_present("unlimited-stacks", started.as_ref().map(|_| "this host")) {
        let text = child::finish(started.unwrap());
        assert!(text.contains("OpenCL: drivers need threads") && text.contains("chose cpu"), "{text}");
    }
}

/// Blocking and queued launches, and an algorithm.
fn exercise(device: &Device) -> Result<()> {
    let (mut values, first, second) = (device.zeros(4096)?, device.stream()?, device.stream()?);
    let rounds = long_rounds(device)?;
    churn(rounds, &mut values).launch(device, 4096)?;
    churn(rounds, &mut values).enqueue(&first, 4096)?;
    churn(rounds, &mut values).enqueue(&second, 4096)?;
    assert_eq!(algorithms::sum(&values)?, churned(3 * rounds, 0).wrapping_mul(4096));
    add(1, &mut values).enqueue(&first, 4097)?;
    refused!(first.synchronize(), Fault);
    Ok(())
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn launches_under_a_lock() -> Result<()> {
    set_deadline();
    let (device, pool) = (Device::best()?, rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap());
    let (rounds, values) = (long_rounds(&device)?, Mutex::new(device.zeros(4096)?));
    let launch = |_| churn(rounds, &mut *values.lock().unwrap()).launch(&device, 4096);
    (0..50).try_for_each(|_| pool.install(|| (0..16).into_par_iter().try_for_each(launch)))?;
    assert_eq!(values.into_inner().unwrap().to_vec()?, [churned(50 * 16 * rounds, 0); 4096]);
    Ok(())
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn works_alone() -> Result<()> {
    set_deadline();
    assert!(std::thread::Builder::new().spawn(|| ()).is_err());
    exercise(&Device::best()?)
}

fn in_forked_child(work: impl FnOnce() -> Result<()>) {
    let mut status = -1;
    // SAFETY: the process's other threads are the library's and its drivers', which are what is being tested.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            set_deadline();
            libc::_exit(catch_unwind(AssertUnwindSafe(|| work().unwrap())).is_err().into());
        }
        libc::waitpid(child, &mut status, 0);
    }
    assert_eq!(status, 0);
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn forks() -> Result<()> {
    // The library cannot know of this fork, after which the global pool seems to be there and has no threads.
    rayon::join(|| (), || ());
    in_forked_child(|| exercise(&Device::cpu()));

    let device = Device::best()?;
    exercise(&device)?;
    let (idle, busy, mut done, mut unfinished) =
        (device.stream()?, device.stream()?, device.zeros(1)?, device.zeros(1)?);
    add(1, &mut done).enqueue(&idle, 1)?;
    idle.synchronize()?;
    add(1, &mut unfinished).enqueue(&busy, 1)?;
    let pinned = device.pinned(0u8, 1)?;
    in_forked_child(move || {
        refused!(unfinished.to_vec(), Driver, "forked");
        if device.info().api == Api::Cpu {
            add(1, &mut done).enqueue(&idle, 1)?;
            assert_eq!(done.to_vec()?, [2]);
            in_forked_child(|| exercise(&device));
            return exercise(&device);
        }
        refused!(add(1, &mut done).enqueue(&idle, 1), Unsupported, "forked");
        refused!(done.to_vec(), Driver, "forked");
        refused!(device.zeros::<u8>(1), Driver, "forked");
        drop((busy, pinned));
        device.release_cached_memory();
        Ok(())
    });
    Ok(())
}

#[test]
#[ignore = "run by other tests, in a process of its own"]
fn forks_with_the_best() -> Result<()> {
    let (before, mut values) = (Device::best()?, [0; 4096]);
    let rounds = long_rounds(&Device::cpu())?;
    exercise(&before)?;
    in_forked_child(|| {
        churn(rounds, &mut values).launch(&before, 4096)?;
        assert_eq!(values, [churned(rounds, 0); 4096]);
        exercise(&Device::best()?)
    });
    exercise(&before)
}
