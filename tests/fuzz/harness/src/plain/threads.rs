//! Runs the threads of a plain kernel one after another. If they wait for one another, each is a coroutine.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    collections::HashMap,
    panic::{self, AssertUnwindSafe, Location},
    path::Path,
    ptr,
};

use corosensei::{Coroutine, CoroutineResult, Yielder, stack::DefaultStack};
use gpu_runtime::{Dim3, Fault};

use crate::Arguments;

/// The name of the file that a batch's plain kernels are in.
const FILE: &str = "plain.rs";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Panic {
    /// Unless it is in the standard library.
    line: Option<u32>,
    message: String,
}

impl Panic {
    pub fn is(&self, fault: &Fault) -> bool {
        self.message == fault.message() && self.line.is_none_or(|line| line == fault.line())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Thread {
    pub index: Dim3,
    pub block: Dim3,
    pub block_dim: Dim3,
    pub grid_dim: Dim3,
    /// Null unless it is a coroutine, which is resumed with a bit for each warp in which a thread has panicked.
    yielder: *const Yielder<u32, ()>,
}

impl Thread {
    /// Its number in its block.
    pub fn rank(self) -> usize {
        self.index.x + self.block_dim.x * (self.index.y + self.block_dim.y * self.index.z)
    }
}

/// What a thread unwinds with, when it is not to pass a barrier.
struct Stopped;

thread_local! {
    static THREAD: Cell<Option<Thread>> = const { Cell::new(None) };
    static PANICS: RefCell<Vec<Panic>> = const { RefCell::new(Vec::new()) };
    pub(super) static SHARED: RefCell<HashMap<&'static Location<'static>, Vec<u128>>> = RefCell::default();
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
    /// The last kernel that was seen to have a barrier.
    static WAITS: Cell<usize> = const { Cell::new(0) };
}

/// From now on, the panics of plain kernels are recorded and not printed.
pub(crate) fn catch_panics() {
    let default = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let is_ours = |at: &Location<'_>| {
            Path::new(file!()).ancestors().nth(2).is_some_and(|src| Path::new(at.file()).starts_with(src))
        };
        if THREAD.get().is_none() || info.location().is_some_and(is_ours) {
            default(info);
            std::process::exit(101);
        }
        let line = info.location().filter(|at| at.file() == FILE).map(Location::line);
        let message = info.payload_as_str().unwrap_or_default().to_owned();
        PANICS.with_borrow_mut(|panics| panics.push(Panic { line, message }));
    }));
}

/// Runs a launch, and returns the panics that a device may report: or if `one_is_enough`, some of them.
pub(crate) fn run(kernel: fn(&Arguments<'_>), arguments: &Arguments<'_>, one_is_enough: bool) -> Vec<Panic> {
    let (grid_dim, block_dim) = (arguments.draw.blocks, arguments.draw.block);
    let is_over = || one_is_enough && PANICS.with_borrow(|panics| !panics.is_empty());
    let attempt = |thread| {
        THREAD.set(Some(thread));
        panic::catch_unwind(AssertUnwindSafe(|| kernel(arguments)))
    };
    for block in points(grid_dim).take_while(|_| !is_over()) {
        SHARED.take();
        let threads =
            points(block_dim).map(|index| Thread { index, block, block_dim, grid_dim, yielder: ptr::null() });
        if WAITS.get() == kernel as usize {
            in_turns(threads, &attempt);
        } else if threads
            .take_while(|_| !is_over())
            .any(|thread| attempt(thread).is_err_and(|why| why.is::<Stopped>()))
        {
            WAITS.set(kernel as usize);
            arguments.outputs.take();
            PANICS.take();
            return run(kernel, arguments, one_is_enough);
        }
    }
    THREAD.set(None);
    PANICS.take()
}

fn in_turns(
    threads: impl Iterator<Item = Thread>,
    attempt: &dyn Fn(Thread) -> Result<(), Box<dyn Any + Send>>,
) {
    let failed = &Cell::new(0);
    let start = |thread: Thread| {
        let stack = STACKS.with_borrow_mut(Vec::pop).unwrap_or_default();
        let body = move |yielder: &Yielder<u32, ()>, _| {
            let has_failed = attempt(Thread { yielder, ..thread }).is_err();
            failed.set(failed.get() | u32::from(has_failed) << (thread.rank() / 32));
        };
        // SAFETY: each coroutine runs to its end below, while what it borrows is still there.
        unsafe { Coroutine::with_stack_unchecked(stack, body) }
    };
    let mut waiting: Vec<_> = threads.map(start).collect();
    while !waiting.is_empty() {
        let failed = failed.get();
        for ended in waiting.extract_if(.., |thread| thread.resume(failed) == CoroutineResult::Return(())) {
            STACKS.with_borrow_mut(|stacks| stacks.push(ended.into_stack()));
        }
    }
}

/// Last first, as that is where an index is likeliest to be too large.
fn points(size: Dim3) -> impl Iterator<Item = Dim3> {
    let all = (0..size.x * size.y * size.z).rev();
    all.map(move |at| Dim3 { x: at % size.x, y: at / size.x % size.y, z: at / size.x / size.y })
}

pub(super) fn thread() -> Thread {
    THREAD.get().expect("a kernel is running")
}

/// Waits for the block's other threads, and stops if one in the `warps` of this mask has panicked.
pub(super) fn wait(warps: u32) {
    let thread = thread();
    // SAFETY: a yielder lives as long as its coroutine, which is the one that is running.
    let failed = unsafe { thread.yielder.as_ref() }.map_or(u32::MAX, |yielder| yielder.suspend(()));
    THREAD.set(Some(thread));
    if failed & warps != 0 {
        panic::resume_unwind(Box::new(Stopped));
    }
}
