//! Takes a host thread through some blocks.
//!
//! Where threads never wait for one another, one fiber runs them all. Otherwise each tile of a block has a
//! fiber, and they take turns from one barrier to the next: in a [`ring`] if they wait nowhere else, and otherwise
//! as a scheduler resumes them.

use std::{
    any::TypeId,
    cell::{Cell, RefCell},
    collections::VecDeque,
    io,
    mem::MaybeUninit,
    ops::Range,
};

use corosensei::{Coroutine, CoroutineResult, Yielder, stack::DefaultStack};

use gpu_compiler::{FaultKind, Message, Passing};

use super::{
    Job,
    fiber::{Fiber, Lasting, Line, Pause, Scratch},
    ring::{self, Turn},
    stacks::with_stacks,
    tiles::advance,
};

type Task = Coroutine<(), Pause, (), DefaultStack>;
type Allocations = Vec<(TypeId, usize)>;

/// What belongs to one fiber, but must not be on its stack.
struct Member {
    only: Option<[usize; 3]>,
    lasting: Lasting,
    turn: Turn,
}

/// The lines of shared memory that the slices before parameter `index` take.
pub fn argument_lines(job: &Job, index: usize) -> usize {
    let slices = job.program.signature().parameters[..index]
        .iter()
        .zip(job.arguments)
        .filter(|(parameter, _)| parameter.passing == Passing::Shared);
    slices
        .map(|(parameter, argument)| {
            (parameter.element.size * argument.extents[0]).div_ceil(size_of::<Line>())
        })
        .sum()
}

pub fn run(job: &Job, units: Range<usize>) -> io::Result<()> {
    thread_local!(static MEMORY: Cell<(Vec<Line>, Allocations, Vec<Member>)> = Cell::default());

    let (facts, block) = (job.program.facts(), job.geometry.block);
    let (mut memory, mut allocations, mut members) = MEMORY.try_with(Cell::take).unwrap_or_default();
    let slices = argument_lines(job, job.arguments.len());
    // Zeroing keeps what one launch left, padding included, from the next.
    memory.clear();
    memory.resize(
        slices + facts.shared_bytes / size_of::<Line>() + job.program.facts().shared_allocations,
        Line([0; 64]),
    );
    allocations.clear();
    let scratch = Scratch {
        start: memory.as_mut_ptr(),
        used: Cell::new(slices),
        allocations: RefCell::new(allocations),
        warps: Default::default(),
        waiters: Default::default(),
        constants: Default::default(),
    };

    let polls = facts.waits_on_atomics || facts.uses_warps && job.tile == [1, 1];
    let takes_turns = polls || facts.has_barriers || job.emulates_whole_blocks();
    // The emulator counts who has come to a barrier itself, so its threads may poll in a ring.
    let is_scheduled = polls && !job.emulates_whole_blocks() || takes_turns && !ring::IS_AVAILABLE;
    let next =
        |&thread: &[usize; 3]| Some(advance(thread, job.tile, block)).filter(|next| next[2] < block[2]);
    let member = |(index, only)| Member { only, lasting: Lasting::default(), turn: Turn::new(index) };
    if takes_turns {
        members.extend(std::iter::successors(Some([0; 3]), next).map(Some).enumerate().map(member));
    } else {
        members.push(member((0, None)));
    }

    let work = |Member { only, lasting, turn }: &Member, yielder: &Yielder<(), Pause>| {
        let (turn, scratch) = ((!is_scheduled).then_some(turn), &scratch);
        // SAFETY: `Job::new`'s caller vouches for the instruction set.
        unsafe {
            (job.start)(&Fiber { job, scratch, yielder, units: units.clone(), only: *only, turn, lasting })
        }
    };
    let _running = facts.waits_on_atomics.then(|| job.stalls.enter());
    let result = with_stacks(members.len(), job.stack_bytes, |stacks| {
        if is_scheduled {
            run_scheduled(job, &members, &work, stacks)
        } else {
            run_ring(&members, &work, stacks)
        }
    });
    members.clear();
    let _ = MEMORY.try_with(|kept| kept.set((memory, scratch.allocations.into_inner(), members)));
    result
}

/// Runs one member's share of the blocks.
type Work<'a> = &'a dyn Fn(&Member, &Yielder<(), Pause>);

/// The ring is one task, which ends when any member does: the first, unless there has been a fault.
fn run_ring(members: &[Member], work: Work<'_>, stacks: &mut Vec<DefaultStack>) {
    let own = stacks.pop().expect("there is a stack for each member");
    let others = &stacks[..];
    let body = |yielder: &Yielder<(), Pause>, ()| {
        let follow = |turn: &Turn| {
            work(&members[turn.index], yielder);
            yielder.suspend(Pause::Stopped);
        };
        let follow: ring::Body<'_> = &follow;
        // SAFETY: these all last until the task is retired, and the stacks are idle.
        unsafe { ring::join(members.iter().map(|member| &member.turn), others, &follow) };
        work(&members[0], yielder);
    };
    // SAFETY: the task is retired while the borrows last.
    let mut task = unsafe { Coroutine::with_stack_unchecked(own, body) };
    task.resume(());
    stacks.push(retire(task));
}

fn run_scheduled(job: &Job, members: &[Member], work: Work<'_>, stacks: &mut Vec<DefaultStack>) {
    let spawn = |member| {
        let stack = stacks.pop().expect("there is a stack for each member");
        let steps = if members.len() > 8 { stacks.len() % 32 } else { 0 };
        // SAFETY: every task is retired while the borrows last.
        unsafe {
            Coroutine::with_stack_unchecked(stack, move |yielder, ()| {
                staggered(steps, &|| work(member, yielder))
            })
        }
    };
    let mut tasks: Vec<_> = members.iter().map(spawn).collect();
    take_turns(job, &mut tasks);
    stacks.extend(tasks.into_iter().map(retire));
}

/// Runs `work` some frames down. Stacks all start at one offset in a page, where more than eight of them
/// would push one another out of the same few sets of the cache.
#[inline(never)]
fn staggered(steps: usize, work: &dyn Fn()) {
    let padding = MaybeUninit::<[u8; 352]>::uninit();
    if steps == 0 {
        work()
    } else {
        staggered(steps - 1, work)
    }
    std::hint::black_box(&padding);
}

fn retire(mut task: Task) -> DefaultStack {
    if !task.done() {
        // SAFETY: the frames of kernel code own nothing, and nothing else points into them.
        unsafe { task.force_reset() };
    }
    task.into_stack()
}

fn take_turns(job: &Job, tasks: &mut [Task]) {
    let mut polling = VecDeque::new();
    while !job.is_stopped() {
        // Where the tasks that have got as far as they can all are.
        let (mut meeting, mut fresh) = (None, 0..tasks.len());
        while let Some(index) = fresh.next().or_else(|| polling.pop_front()) {
            match tasks[index].resume(()) {
                CoroutineResult::Return(()) | CoroutineResult::Yield(Pause::Stopped) => return,
                CoroutineResult::Yield(Pause::Polling) if job.is_stopped() => return,
                CoroutineResult::Yield(Pause::Polling) => polling.push_back(index),
                CoroutineResult::Yield(pause) => match (pause, *meeting.get_or_insert(pause)) {
                    (Pause::Barrier(site), Pause::Barrier(other))
                        if std::ptr::eq(site, other) || site == other => {}
                    (Pause::Barrier(site), _) | (_, Pause::Barrier(site)) => {
                        return job.fail(
                            site,
                            FaultKind::DivergentBarrier,
                            Message::DIVERGENT_BARRIER.text(&[]),
                        );
                    }
                    _ => {}
                },
            }
        }
    }
}
