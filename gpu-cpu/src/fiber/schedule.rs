//! Takes a host thread through some blocks.
//!
//! Where threads never wait for one another, one fiber runs them all. Otherwise each thread of a block has a fiber,
//! and they are resumed round robin, from one barrier to the next.

use std::{cell::Cell, collections::VecDeque, io, ops::Range};

use corosensei::{Coroutine, CoroutineResult, Yielder};
use gpu_compiler::Message;
use smallvec::SmallVec;

use super::{
    Fiber, Order, Pause,
    scratch::{Rooms, Scratch},
    stacks::{Stack, with_stacks},
};
use crate::launch::{Launch, Outcome};

type Task = Coroutine<(), Pause, (), Stack>;

/// Runs `work` on each fiber that the blocks need. With one fiber, only a host thread's first launch allocates.
pub fn run(launch: &Launch, units: Range<usize>, order: Order, work: &dyn Fn(&Fiber)) -> io::Result<()> {
    thread_local!(static KEPT: Cell<Scratch> = Cell::default());

    let (facts, [x, y, _]) = (launch.program.facts(), launch.geometry.block);
    let count = if order == Order::InTurns { launch.geometry.block_threads() } else { 1 };
    let mut scratch = KEPT.try_with(Cell::take).unwrap_or_default();
    scratch.reset(launch);
    let lasting: SmallVec<[Rooms; 1]> = (0..count).map(|_| Rooms::default()).collect();
    let start = &|rank: usize, yielder: &Yielder<(), Pause>| {
        let (first, units) = ([rank % x, rank / x % y, rank / x / y], units.clone());
        work(&Fiber { launch, scratch: &scratch, lasting: &lasting[rank], order, units, first, yielder });
    };

    // Stacks are only touched as far as they are used.
    let stack_bytes = (128 << 10) + 16 * facts.traced_bytes + 64 * facts.traced_statements;
    let result = with_stacks(count, stack_bytes, |stacks| {
        let spawn = |rank| {
            let stack = stacks.pop().expect("there is a stack for each fiber");
            // SAFETY: every task is retired while the borrows last.
            unsafe { Coroutine::with_stack_unchecked(stack, move |yielder, ()| start(rank, yielder)) }
        };
        let mut tasks: SmallVec<[Task; 1]> = (0..count).map(spawn).collect();
        take_turns(&launch.outcome, &mut tasks);
        stacks.extend(tasks.into_iter().map(retire));
    });
    scratch.constants = Rooms::default();
    _ = KEPT.try_with(|kept| kept.set(scratch));
    result
}

fn retire(mut task: Task) -> Stack {
    if !task.done() {
        // SAFETY: the frames of kernel code own nothing, and nothing else points into them.
        unsafe { task.force_reset() };
    }
    task.into_stack()
}

/// Returns when any task does, since by then all have ended their last block, or at a fault.
fn take_turns(outcome: &Outcome, tasks: &mut [Task]) {
    let mut polling = VecDeque::new();
    while !outcome.is_stopped() {
        // Where the tasks that have got as far as they can all are.
        let (mut meeting, mut fresh) = (None, 0..tasks.len());
        while let Some(index) = fresh.next().or_else(|| polling.pop_front()) {
            match tasks[index].resume(()) {
                CoroutineResult::Return(()) | CoroutineResult::Yield(Pause::Stopped) => return,
                CoroutineResult::Yield(Pause::Polling) if outcome.is_stopped() => return,
                CoroutineResult::Yield(Pause::Polling) => polling.push_back(index),
                CoroutineResult::Yield(pause) => match (pause, *meeting.get_or_insert(pause)) {
                    (Pause::Barrier(site), Pause::Barrier(other))
                        if std::ptr::eq(site, other) || site == other => {}
                    (Pause::Barrier(site), _) | (_, Pause::Barrier(site)) => {
                        let message = Message::DIVERGENT_BARRIER;
                        return outcome.fail(site, message.kind, message.text(&[]));
                    }
                    _ => {}
                },
            }
        }
    }
}
