//! What a launch costs when the kernel has next to nothing to do.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    ffi::{CStr, c_void},
    sync::Arc,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use anyhow::Result;
use cudarc::driver::{CudaContext, CudaStream, DriverError, result as raw, sys};
use gpu_runtime::{Graph, Stream, prelude::*};

use crate::{
    contest::{best_of_turn, timed},
    kernels::saxpy::saxpy,
    stats::Ratio,
};

const THREADS: usize = 64;
const LAUNCHES: u32 = 500;
const GRAPH_KERNELS: u32 = 100;
const REPLAYS: u32 = 20;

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

    /// The default would write to every page, which the system's allocator does not.
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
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
    print_queued_on_cpu(&cpu)?;
    cuda.map_or(Ok(()), |device| print_against_raw_cuda(device, rounds))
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

/// The launches fit the stream's queue, and the wait for them is not timed.
fn print_queued_on_cpu(cpu: &Device) -> Result<()> {
    let (x, mut y, stream) = (cpu.zeros(THREADS)?, cpu.zeros(THREADS)?, cpu.stream()?);
    let time = best_of_turn(&mut || {
        stream.synchronize()?;
        timed(|| (0..LAUNCHES).try_for_each(|_| saxpy(0.0, &x, &mut y).enqueue(&stream, THREADS)))
    })?;
    println!("{:>10.2?} of the caller's time, queued on {cpu}", time / LAUNCHES);
    Ok(())
}

fn print_against_raw_cuda(device: &Device, rounds: usize) -> Result<()> {
    type Contestant<'a> = &'a mut dyn FnMut() -> Result<Duration>;
    let compare =
        |what: &str, count: u32, mut ours: Contestant<'_>, mut peer: Contestant<'_>| -> Result<()> {
            let rounds = (0..rounds).map(|_| Ok((best_of_turn(&mut ours)?, best_of_turn(&mut peer)?)));
            let (ours, peer): (Vec<_>, Vec<_>) = rounds.collect::<Result<_>>()?;
            let each = *ours.iter().min().unwrap() / count;
            println!("{each:>10.2?} {what} on {device}: {} of raw cudarc's time", Ratio::of(&ours, &peer));
            Ok(())
        };
    let (x, mut y, stream) = (device.zeros(THREADS)?, device.zeros(THREADS)?, device.stream()?);
    let mut queue =
        |stream: &Stream, count| (0..count).try_for_each(|_| saxpy(0.0, &x, &mut y).enqueue(stream, THREADS));
    let peer = RawSaxpy::new()?;
    compare(
        "queued",
        LAUNCHES,
        &mut || timed(|| queue(&stream, LAUNCHES).and_then(|()| stream.synchronize())),
        &mut || peer.time(|| peer.queue(LAUNCHES)),
    )?;

    let (mut graph, raw_graph) = (Graph::new(device), peer.graph(GRAPH_KERNELS)?);
    graph.record(|stream| queue(stream, GRAPH_KERNELS))?;
    // SAFETY: the graph, its memory and the stream are alive.
    let raw_replay = |_| unsafe { raw::graph::launch(raw_graph, peer.stream.cu_stream()) };
    compare(
        &format!("for a graph of {GRAPH_KERNELS}"),
        REPLAYS,
        &mut || {
            timed(|| {
                (0..REPLAYS).try_for_each(|_| graph.enqueue(&stream)).and_then(|()| stream.synchronize())
            })
        },
        &mut || peer.time(|| (0..REPLAYS).try_for_each(raw_replay)),
    )
}

/// The same saxpy, since launches on one stream wait for one another's loads and stores.
const PTX: &CStr = c"
.version 7.0
.target sm_75
.address_size 64
.visible .entry saxpy(.param .f32 a, .param .u64 x, .param .u64 y) {
    .reg .f32 %a, %x, %y;
    .reg .u32 %i;
    .reg .u64 %from, %to;
    ld.param.f32 %a, [a];
    ld.param.u64 %from, [x];
    ld.param.u64 %to, [y];
    mov.u32 %i, %tid.x;
    mad.wide.u32 %from, %i, 4, %from;
    mad.wide.u32 %to, %i, 4, %to;
    ld.global.f32 %x, [%from];
    ld.global.f32 %y, [%to];
    fma.rn.f32 %y, %a, %x, %y;
    st.global.f32 [%to], %y;
    ret;
}";

/// Launches through cudarc's lowest layer, which adds nothing to the driver's cost. Nothing of it is ever freed.
struct RawSaxpy {
    stream: Arc<CudaStream>,
    function: sys::CUfunction,
    arrays: [sys::CUdeviceptr; 2],
}

impl RawSaxpy {
    fn new() -> Result<Self> {
        let (stream, bytes) = (CudaContext::new(0)?.new_stream()?, THREADS * size_of::<f32>());
        // SAFETY: the text is PTX, and has this kernel.
        unsafe {
            let function =
                raw::module::get_function(raw::module::load_data(PTX.as_ptr().cast())?, c"saxpy".into())?;
            Ok(Self { stream, function, arrays: [raw::malloc_sync(bytes)?, raw::malloc_sync(bytes)?] })
        }
    }

    fn queue(&self, count: u32) -> Result<(), DriverError> {
        let (mut a, [mut x, mut y]) = (0.0_f32, self.arrays);
        let mut arguments = [(&raw mut a).cast::<c_void>(), (&raw mut x).cast(), (&raw mut y).cast()];
        let (block, stream) = ((THREADS as u32, 1, 1), self.stream.cu_stream());
        // SAFETY: these are the kernel's arguments, and each array has an element for each thread.
        (0..count).try_for_each(|_| unsafe {
            raw::launch_kernel(self.function, (1, 1, 1), block, 0, stream, &mut arguments)
        })
    }

    fn time(&self, queue_work: impl FnOnce() -> Result<(), DriverError>) -> Result<Duration> {
        let start = std::time::Instant::now();
        queue_work().and_then(|()| self.stream.synchronize())?;
        Ok(start.elapsed())
    }

    /// A chain of so many launches.
    fn graph(&self, count: u32) -> Result<sys::CUgraphExec, DriverError> {
        let (stream, mut executable) = (self.stream.cu_stream(), std::ptr::null_mut());
        // SAFETY: the stream is alive, and the graph is the one that its capture made.
        unsafe {
            raw::stream::begin_capture(
                stream,
                sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
            )?;
            self.queue(count)?;
            sys::cuGraphInstantiateWithFlags(&mut executable, raw::stream::end_capture(stream)?, 0)
                .result()?;
        }
        Ok(executable)
    }
}
