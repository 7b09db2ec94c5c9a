//! What a launch costs when the kernel has next to nothing to do.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    ffi::c_void,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use anyhow::Result;
use cudarc::driver::{CudaContext, result as raw};
use gpu_runtime::prelude::*;

use crate::{
    contest::{best_of_turn, timed},
    kernels::saxpy::saxpy,
    stats::Ratio,
};

const THREADS: usize = 64;
const LAUNCHES: u32 = 500;

struct Counting;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes each call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub fn print(drivers: &[&Device], cuda: Option<&Device>, rounds: usize) -> Result<()> {
    println!("\nA launch of saxpy on {THREADS} threads");
    let cpu = Device::cpu();
    let (x, mut y) = ([1.0; THREADS], [0.0; THREADS]);
    print_blocking("host arrays", &cpu, || saxpy(0.0, &x, &mut y).launch(&cpu, THREADS))?;
    for &device in [&cpu].iter().chain(drivers) {
        let (x, mut y) = (device.upload(&x)?, device.upload(&y)?);
        print_blocking("buffers", device, || saxpy(0.0, &x, &mut y).launch(device, THREADS))?;
    }
    cuda.map_or(Ok(()), |device| print_queued(device, rounds))
}

fn print_blocking(
    arguments: &str,
    device: &Device,
    mut launch: impl FnMut() -> gpu_runtime::Result<()>,
) -> Result<()> {
    launch()?;
    let before = ALLOCATIONS.load(Relaxed);
    launch()?;
    let allocations = ALLOCATIONS.load(Relaxed) - before;
    let time = best_of_turn(&mut || timed(|| (0..LAUNCHES).try_for_each(|_| launch())))? / LAUNCHES;
    println!("{time:>10.2?} and {allocations} allocations, with {arguments} on {device}");
    Ok(())
}

fn print_queued(device: &Device, rounds: usize) -> Result<()> {
    let (x, mut y, stream) = (device.zeros(THREADS)?, device.zeros(THREADS)?, device.stream()?);
    let mut ours = || {
        timed(|| {
            (0..LAUNCHES).try_for_each(|_| saxpy(0.0, &x, &mut y).enqueue(&stream, THREADS))?;
            stream.synchronize()
        })
    };
    let mut peer = raw_launches()?;
    let rounds = (0..rounds).map(|_| Ok((best_of_turn(&mut ours)?, best_of_turn(&mut peer)?)));
    let (ours, peer): (Vec<_>, Vec<_>) = rounds.collect::<Result<_>>()?;
    let each = *ours.iter().min().unwrap() / LAUNCHES;
    println!("{each:>10.2?} queued on {device}: {} of raw cudarc's time", Ratio::of(&ours, &peer));
    Ok(())
}

/// Times launches of an empty kernel through cudarc's lowest layer, which adds nothing to the driver's cost.
fn raw_launches() -> Result<impl FnMut() -> Result<Duration>> {
    let ptx = c".version 7.0\n.target sm_75\n.address_size 64\n\
        .visible .entry empty(.param .u64 a, .param .u64 x, .param .u64 y) { ret; }\n";
    let stream = CudaContext::new(0)?.new_stream()?;
    // SAFETY: the text is PTX, and its module is never unloaded.
    let function =
        unsafe { raw::module::get_function(raw::module::load_data(ptx.as_ptr().cast())?, c"empty".into()) }?;
    Ok(move || {
        let mut zero = 0_u64;
        let mut arguments = [(&raw mut zero).cast::<c_void>(); 3];
        let start = std::time::Instant::now();
        for _ in 0..LAUNCHES {
            // SAFETY: the kernel takes three words, and does nothing.
            unsafe {
                raw::launch_kernel(
                    function,
                    (1, 1, 1),
                    (THREADS as u32, 1, 1),
                    0,
                    stream.cu_stream(),
                    &mut arguments,
                )
            }?;
        }
        stream.synchronize()?;
        Ok(start.elapsed())
    })
}
