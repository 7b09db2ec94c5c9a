//! Stacks for fibers, kept between launches.

use std::{
    cell::Cell,
    io,
    sync::{Condvar, Mutex, PoisonError},
};

use corosensei::stack::{self, DefaultStack, StackPointer};

/// The most stacks that a host thread keeps to itself.
const OWN: usize = 32;
/// How many larger sets can be in use. Each stack is two mappings, and Linux allows a process 65,530.
const LARGE_SETS: usize = 12;

/// Stacks would all start at one offset in a page, where they push one another out of the same few sets of the cache.
/// So each starts this much lower than the last, which is an odd number of cache lines. Windows commits only
/// the first page of a new stack, so there all of it is needed.
const STAGGER: usize = if cfg!(windows) { 0 } else { 7 * 64 };
const PAGE: usize = 4096;

/// A stack that leaves some bytes at its start unused.
pub struct Stack {
    whole: DefaultStack,
    unused: usize,
}

impl Stack {
    fn new(size: usize, index: usize) -> io::Result<Self> {
        Ok(Self { whole: DefaultStack::new(size + PAGE)?, unused: index * STAGGER % PAGE })
    }
}

// SAFETY: it is an aligned part of a stack, with that one's guard page.
unsafe impl stack::Stack for Stack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.whole.base().get() - self.unused).expect("a stack is longer than a page")
    }

    fn limit(&self) -> StackPointer {
        self.whole.limit()
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> stack::StackTebFields {
        self.whole.teb_fields()
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, stack_limit: usize, guaranteed_stack_bytes: usize) {
        self.whole.update_teb_fields(stack_limit, guaranteed_stack_bytes);
    }
}

#[derive(Default)]
struct Set {
    size: usize,
    stacks: Vec<Stack>,
}

// SAFETY: an idle stack is just memory.
unsafe impl Send for Set {}

/// Calls `work` with at least `count` stacks of at least `size` bytes, which it must put back.
pub fn with_stacks(count: usize, size: usize, work: impl FnOnce(&mut Vec<Stack>)) -> io::Result<()> {
    thread_local!(static MINE: Cell<Set> = Cell::default());
    /// The idle large sets, and how many there are in all.
    static LARGE: Mutex<(Vec<Set>, usize)> = Mutex::new((Vec::new(), 0));
    static RETURNED: Condvar = Condvar::new();

    let lock = || LARGE.lock().unwrap_or_else(PoisonError::into_inner);
    let mut set = if count <= OWN {
        MINE.try_with(Cell::take).unwrap_or_default()
    } else {
        let mut large = RETURNED
            .wait_while(lock(), |(idle, all)| idle.is_empty() && *all == LARGE_SETS)
            .unwrap_or_else(PoisonError::into_inner);
        large.1 += usize::from(large.0.is_empty());
        large.0.pop().unwrap_or_default()
    };
    if set.size < size {
        set = Set { size: size.next_power_of_two(), stacks: Vec::new() };
    }
    let result = (set.stacks.len()..count)
        .try_for_each(|index| Stack::new(set.size, index).map(|stack| set.stacks.push(stack)));
    if result.is_ok() {
        work(&mut set.stacks);
    }
    if count <= OWN {
        let _ = MINE.try_with(|mine| mine.set(set));
    } else {
        lock().0.push(set);
        RETURNED.notify_one();
    }
    result
}
