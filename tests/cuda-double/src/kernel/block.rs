//! The threads of a block, as fibers.
//!
//! A fiber runs one thread after another until one has to wait, and only then does another fiber
//! start. So a kernel with no barriers and short loops never switches.

use std::{
    cell::Cell,
    ptr,
    sync::Mutex,
    time::{Duration, Instant},
};

use corosensei::{Coroutine, CoroutineResult, Yielder, stack::DefaultStack};

use super::{Kernel, Shape, Trap};
use crate::fatal;

const WARP: usize = 32;
/// A thread may have 512 KiB of local memory, which ASan pads.
const STACK_BYTES: usize = 2 << 20;
const WATCHDOG: Duration = Duration::from_secs(300);

static IDLE_STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

/// `__double::Hooks` in `cuda.h`.
#[repr(C)]
pub struct Hooks {
    wait: extern "C" fn(&Hooks, Wait, u32, u64),
    /// What each lane gave to the warp operation that the running thread has just left.
    lanes: Cell<[u64; WARP]>,
    /// How many threads passed a true predicate to the last barrier, and how many a false one.
    votes: Cell<[u32; 2]>,
    /// The running thread's.
    yielder: Cell<*const Yielder<(), Request>>,
}

/// `__double::Wait` in `cuda.h`.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
enum Wait {
    /// For the thread's next turn.
    Turn,
    Barrier,
    /// For the lanes in a mask.
    Warp,
    Trap,
}

#[derive(Clone, Copy)]
struct Request {
    wait: Wait,
    mask: u32,
    value: u64,
}

extern "C" fn wait(hooks: &Hooks, wait: Wait, mask: u32, value: u64) {
    let yielder = hooks.yielder.get();
    // SAFETY: only a running fiber calls this, and its yielder lives as long as it does.
    unsafe { &*yielder }.suspend(Request { wait, mask, value });
    hooks.yielder.set(yielder);
}

/// A thread that has started and not ended.
struct Paused {
    fiber: Coroutine<(), Request, (), DefaultStack>,
    request: Request,
    lanes: [u64; WARP],
}

struct Launch {
    kernel: &'static Kernel,
    arguments: *const *const u8,
    hooks: Hooks,
    /// The `threadIdx` of each thread.
    positions: Vec<[u32; 3]>,
    block: Cell<[u32; 3]>,
    started: Cell<usize>,
    deadline: Instant,
}

pub fn run_grid(kernel: &'static Kernel, shape: Shape, arguments: *const *const u8) -> Result<(), Trap> {
    let launch = Launch {
        kernel,
        arguments,
        hooks: Hooks {
            wait,
            lanes: Cell::default(),
            votes: Cell::default(),
            yielder: Cell::new(ptr::null()),
        },
        positions: positions(shape.block).collect(),
        block: Cell::default(),
        started: Cell::default(),
        deadline: Instant::now() + WATCHDOG,
    };
    // SAFETY: the hooks outlast the launch.
    unsafe { (kernel.begin)(&shape, &launch.hooks) };
    let mut threads: Vec<Option<Paused>> = launch.positions.iter().map(|_| None).collect();
    let outcome = positions(shape.grid).try_for_each(|block| launch.run_block(block, &mut threads));
    // After a trap, ASan still knows the frames on these stacks, so their addresses must not be used again.
    threads.into_iter().flatten().for_each(std::mem::forget);
    outcome
}

fn positions([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

impl Launch {
    fn run_block(&self, block: [u32; 3], threads: &mut [Option<Paused>]) -> Result<(), Trap> {
        self.block.set(block);
        self.started.set(0);
        let mut any_paused = false;
        while self.started.get() < threads.len() {
            if let Some(paused) = resume(self.new_fiber()) {
                threads[self.started.get() - 1] = Some(paused);
                any_paused = true;
            }
        }
        while any_paused {
            self.release(threads)?;
            any_paused = false;
            for (index, slot) in threads.iter_mut().enumerate() {
                if let Some(thread) = slot.take_if(|thread| thread.request.wait == Wait::Turn) {
                    self.enter(index);
                    self.hooks.lanes.set(thread.lanes);
                    *slot = resume(thread.fiber);
                }
                any_paused |= slot.is_some();
            }
        }
        Ok(())
    }

    fn new_fiber(&self) -> Coroutine<(), Request, (), DefaultStack> {
        let stack =
            IDLE_STACKS.lock().unwrap().pop().unwrap_or_else(|| DefaultStack::new(STACK_BYTES).unwrap());
        let body = |yielder: &Yielder<(), Request>, ()| {
            self.hooks.yielder.set(yielder);
            while self.started.get() < self.positions.len() {
                self.enter(self.started.replace(self.started.get() + 1));
                // SAFETY: the arguments were copied for this kernel. What it does with them is under test.
                unsafe { (self.kernel.thread)(self.arguments) };
            }
        };
        // SAFETY: no fiber is resumed once `run_grid` has returned.
        unsafe { Coroutine::with_stack_unchecked(stack, body) }
    }

    fn enter(&self, thread: usize) {
        // SAFETY: it only stores the two positions.
        unsafe { (self.kernel.enter)(&self.block.get(), &self.positions[thread]) };
    }

    /// Gives a turn to each thread whose wait is over. As on a GPU, none waits for a thread that has ended.
    fn release(&self, threads: &mut [Option<Paused>]) -> Result<(), Trap> {
        threads.chunks_mut(WARP).for_each(release_lanes);
        let requests = || threads.iter().flatten().map(|thread| thread.request);
        if requests().any(|request| request.wait == Wait::Trap) {
            return Err(Trap);
        }
        if requests().all(|request| request.wait == Wait::Barrier) {
            let count = |vote| requests().filter(|request| (request.value != 0) == vote).count() as u32;
            self.hooks.votes.set([count(true), count(false)]);
            threads.iter_mut().flatten().for_each(|thread| thread.request.wait = Wait::Turn);
        } else if !requests().any(|request| request.wait == Wait::Turn) {
            fatal("the threads of a block wait for one another in different places");
        }
        if Instant::now() > self.deadline {
            fatal(format!("a kernel is still running after {WATCHDOG:?}"));
        }
        Ok(())
    }
}

fn resume(mut fiber: Coroutine<(), Request, (), DefaultStack>) -> Option<Paused> {
    match fiber.resume(()) {
        CoroutineResult::Yield(request) => Some(Paused { fiber, request, lanes: [0; WARP] }),
        CoroutineResult::Return(()) => {
            IDLE_STACKS.lock().unwrap().push(fiber.into_stack());
            None
        }
    }
}

/// Completes each warp operation that all of its lanes have reached.
fn release_lanes(warp: &mut [Option<Paused>]) {
    for first in 0..warp.len() {
        let Some(Paused { request: Request { wait: Wait::Warp, mask, .. }, .. }) = warp[first] else {
            continue;
        };
        if mask >> first & 1 == 0 {
            fatal("a thread is missing from the mask of its own warp operation");
        }
        let mut members: Vec<(usize, &mut Paused)> = (warp.iter_mut().enumerate())
            .filter_map(|(lane, thread)| Some((lane, thread.as_mut().filter(|_| mask >> lane & 1 == 1)?)))
            .collect();
        if members.iter().all(|(_, thread)| thread.request.wait == Wait::Warp && thread.request.mask == mask)
        {
            // Absent lanes read as junk whose lowest bit, which a ballot counts, is clear.
            let mut lanes = [0xa4a4_a4a4_a4a4_a4a4; WARP];
            members.iter().for_each(|(lane, thread)| lanes[*lane] = thread.request.value);
            for (_, thread) in &mut members {
                (thread.request.wait, thread.lanes) = (Wait::Turn, lanes);
            }
        }
    }
}
