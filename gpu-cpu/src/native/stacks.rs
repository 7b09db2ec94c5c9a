//! Stacks for fibers, kept between launches.

use std::{
    cell::Cell,
    io,
    sync::{Condvar, Mutex, PoisonError},
};

use corosensei::stack::DefaultStack;

/// The most stacks that a host thread keeps to itself: one for each warp of a block.
const OWN: usize = 32;
/// How many larger sets can be in use. Each stack is two mappings, and Linux allows a process 65,530.
const LARGE_SETS: usize = 12;

#[derive(Default)]
struct Set {
    size: usize,
    stacks: Vec<DefaultStack>,
}

// SAFETY: an idle stack is just memory.
unsafe impl Send for Set {}

/// Calls `work` with at least `count` stacks of at least `size` bytes, which it must put back.
pub fn with_stacks(count: usize, size: usize, work: impl FnOnce(&mut Vec<DefaultStack>)) -> io::Result<()> {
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
        .try_for_each(|_| DefaultStack::new(set.size).map(|stack| set.stacks.push(stack)));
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
