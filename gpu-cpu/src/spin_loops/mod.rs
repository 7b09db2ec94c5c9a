//! Threads that may wait for one another in spin loops. They take turns, and a wait that cannot end is a fault.
//!
//! The compiler says where the loops [poll](gpu_compiler::analysis::waits). A block is stuck if the [`Trail`] of each
//! thread that still runs has gone round in circles for many turns.
//!
//! The emulator also holds a thread back wherever a warp in lock step would: before an atomic write that is past a
//! loop in which another thread of the warp still waits.

mod trail;

use std::{
    cell::{RefCell, RefMut},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use gpu_compiler::{
    FaultKind, Geometry, Site,
    analysis::waits::{Poll, Waits},
    ir::WARP,
    scalar::Word,
};

use self::trail::{Activity, Trail};
use crate::{
    fiber::Fiber,
    position::{Position, ThreadId, line},
};

/// The passes of any loops after which a thread lets the others run, if it has made no atomic.
const TURN_PASSES: u32 = 256;
/// The passes after which a loop that gets somewhere no longer holds back its warp, as it may never end without it.
const MAX_HOLDING_PASSES: u64 = 4096;
/// How long all host threads of a launch must be stuck, in case one has yet to start its blocks.
const GRACE: Duration = Duration::from_secs(2);

/// Counts the host threads of a launch, and those whose block is stuck.
pub struct Stalls {
    /// Whether no two blocks can run at once.
    is_serial: bool,
    running: AtomicUsize,
    stuck: AtomicUsize,
}

impl Stalls {
    pub fn new(is_serial: bool) -> Self {
        Self { is_serial, running: AtomicUsize::new(0), stuck: AtomicUsize::new(0) }
    }
}

/// The threads of the block that a host thread is running. That host thread counts as running until this is dropped.
pub struct Waiters<'a> {
    stalls: &'a Stalls,
    in_lock_step: bool,
    block: RefCell<Block>,
}

impl<'a> Waiters<'a> {
    pub fn new(stalls: &'a Stalls, in_lock_step: bool) -> Self {
        stalls.running.fetch_add(1, Relaxed);
        Self { stalls, in_lock_step, block: RefCell::default() }
    }
}

impl Drop for Waiters<'_> {
    fn drop(&mut self) {
        self.stalls.running.fetch_sub(1, Relaxed);
    }
}

#[derive(Default)]
struct Block {
    threads: Vec<Waiter>,
    activity: Activity,
    /// If the block is counted as stuck, since when all the others have been too.
    stuck_since: Option<Instant>,
}

#[derive(Default)]
struct Waiter {
    trail: Trail,
    /// The wait that it last polled in.
    wait: usize,
    /// The passes since its turn began.
    passes: u32,
    /// The waits that it is in and has polled in, the innermost last.
    stays: Vec<Stay>,
    /// How often it has entered each wait.
    entries: Vec<u32>,
    /// The atomic that it is held back from, and the rank of the thread that it is held for.
    held: Option<(Site, usize)>,
}

/// One thread's time in one wait.
struct Stay {
    wait: usize,
    depth: usize,
    has_repeated: bool,
}

/// One thread of a kernel with spin loops. Nothing here is inlined, since every loop of every kernel calls it.
#[derive(Clone, Copy)]
pub struct Spinner<'a> {
    fiber: &'a Fiber<'a>,
    waiters: &'a Waiters<'a>,
    thread: ThreadId,
}

impl<'a> Spinner<'a> {
    pub fn start(fiber: &'a Fiber<'a>, waiters: &'a Waiters<'a>, position: &Position) -> Self {
        let geometry = &fiber.launch.geometry;
        let spinner = Self { fiber, waiters, thread: ThreadId::at(position, geometry) };
        if spinner.thread.rank() == 0 {
            spinner.block().activity = Activity::default();
        }
        spinner.block().threads.resize_with(geometry.block_threads(), Waiter::default);
        let mut own = spinner.own();
        own.trail = Trail::default();
        own.entries.clear();
        own.entries.resize(spinner.waits().loops.len(), 0);
        spinner
    }

    fn waits(&self) -> &'a Waits {
        self.fiber.launch.program.waits()
    }

    fn poll_at(&self, site: Site) -> Option<Poll> {
        self.waits().poll(site, self.own().trail.depth())
    }

    fn block(&self) -> RefMut<'a, Block> {
        self.waiters.block.borrow_mut()
    }

    fn own(&self) -> RefMut<'a, Waiter> {
        RefMut::map(self.block(), |block| &mut block.threads[self.thread.rank()])
    }

    #[inline(never)]
    pub fn enter_loop(&self) {
        self.own().trail.enter_loop();
    }

    #[inline(never)]
    pub fn leave_loop(&self) {
        let mut own = self.own();
        own.trail.leave_loop();
        let depth = own.trail.depth();
        if own.stays.pop_if(|stay| stay.depth > depth).is_some() {
            drop(own);
            self.pause();
        }
    }

    /// Ends a pass of any loop. Returns whether to [`follow`](Self::follow) the next.
    #[inline(never)]
    pub fn repeat(&self) -> bool {
        let mut own = self.own();
        own.passes += 1;
        let (depth, is_polling) = (own.trail.depth(), own.trail.is_polling());
        if let Some(stay) = own.stays.last_mut().filter(|stay| stay.depth == depth) {
            stay.has_repeated = true;
        }
        // Each pass of a wait gives all other threads a turn.
        if !is_polling && own.passes < TURN_PASSES {
            return own.trail.is_followed();
        }
        drop(own);
        self.pause();
        if is_polling && self.end_pass() {
            self.stall();
        }
        self.fiber.give_way();
        self.own().trail.is_followed()
    }

    fn end_pass(&self) -> bool {
        let block = &mut *self.block();
        block.threads[self.thread.rank()].trail.end_pass(&block.activity)
    }

    #[inline(never)]
    pub fn before_atomic(&self, site: Site, writes: bool) {
        self.pause();
        self.fiber.give_way();
        if !writes || !self.waiters.in_lock_step || self.poll_at(site).is_some() {
            return;
        }
        while let Some(rank) = self.holder(site) {
            self.own().held = Some((site, rank));
            self.fiber.give_way();
        }
        if self.own().held.take().is_some() {
            self.pause();
        }
    }

    /// Takes note of what an atomic, a load or a warp operation gave.
    #[inline(never)]
    pub fn observe(&self, site: Site, address: usize, word: Word) {
        self.follow(site, word ^ (address as Word).rotate_left(Word::BITS / 2));
        let Some(poll) = self.poll_at(site) else { return };
        let own = &mut *self.own();
        own.trail.poll();
        own.wait = poll.wait;
        let depth = own.trail.depth().saturating_sub(poll.depth);
        let index = own.stays.partition_point(|stay| stay.depth < depth);
        if depth > 0 && own.stays.get(index).is_none_or(|stay| stay.depth != depth) {
            own.stays.insert(index, Stay { wait: poll.wait, depth, has_repeated: false });
            own.entries[poll.wait] += 1;
        }
    }

    /// Takes note of any value.
    #[inline(never)]
    pub fn follow(&self, site: Site, word: Word) {
        let trail = &mut self.own().trail;
        if trail.is_followed() && self.waits().decides(site) {
            trail.add(word);
        }
    }

    /// Ends a turn, before the thread waits for others in any way.
    #[inline(never)]
    pub fn pause(&self) {
        let block = &mut *self.block();
        let own = &mut block.threads[self.thread.rank()];
        own.passes = 0;
        if !own.trail.end_turn(&mut block.activity) && block.stuck_since.take().is_some() {
            self.waiters.stalls.stuck.fetch_sub(1, Relaxed);
        }
    }

    /// A thread of the warp that is in a wait which a warp in lock step would finish before the atomic at `site`.
    fn holder(&self, site: Site) -> Option<usize> {
        let (threads, rank) = (&self.block().threads, self.thread.rank());
        let own = &threads[rank];
        let is_in = |thread: &Waiter, wait: usize| thread.stays.iter().any(|stay| stay.wait == wait);
        let holds = |other: &Waiter| {
            let comes_first = |stay: &Stay| {
                let (wait, entries) = (&self.waits().loops[stay.wait], own.entries[stay.wait]);
                let is_behind = entries < other.entries[stay.wait]
                    && (wait.earlier.contains(&site) || wait.is_repeated && entries > 0);
                stay.has_repeated && !is_behind && !is_in(own, stay.wait)
            };
            // Of two loops in different branches, either may be the first.
            (other.trail.passes() < MAX_HOLDING_PASSES || other.trail.is_followed())
                && other.stays.iter().any(comes_first)
                && own.stays.iter().all(|stay| is_in(other, stay.wait))
        };
        (rank / WARP * WARP..threads.len()).take(WARP).find(|&other| holds(&threads[other]))
    }

    /// For a block that is stuck. It returns only if another block may yet help.
    #[cold]
    fn stall(&self) {
        let (stalls, mut block) = (self.waiters.stalls, self.block());
        if !stalls.is_serial {
            let since = block.stuck_since.get_or_insert_with(|| {
                stalls.stuck.fetch_add(1, Relaxed);
                Instant::now()
            });
            if stalls.stuck.load(Relaxed) < stalls.running.load(Relaxed) {
                *since = Instant::now();
            }
            if since.elapsed() < GRACE {
                return std::thread::yield_now();
            }
        }
        let held = block.threads.iter().enumerate().find_map(|(rank, thread)| Some((rank, thread.held?)));
        let waiter = held.map_or(self.thread.rank(), |(_, (_, holder))| holder);
        let site = self.waits().loops[block.threads[waiter].wait].site;
        drop(block);
        let held = held.map(|(rank, (site, _))| (self.thread.with_rank(rank), site));
        self.fiber.stop(
            site,
            FaultKind::Deadlock,
            deadlock(&self.fiber.launch.geometry, (self.thread.with_rank(waiter), site), held),
        )
    }
}

/// `held` is a thread of the same warp that lock step keeps from making an atomic write.
fn deadlock(geometry: &Geometry, waiter: (ThreadId, Site), held: Option<(ThreadId, Site)>) -> String {
    let waits = format!("{} waits at {}", waiter.0.describe(geometry), line(waiter.1));
    match held {
        Some((id, site)) => format!(
            "deadlock on a GPU whose warps run in lock step\n  {waits}\n  \
             {} is of the same warp, and until that loop ends cannot get to {}\n  \
             help: release the lock or set the flag inside the loop that waits, as in \
             `while !done {{ if try_lock() {{ work(); unlock(); done = true; }} }}`, or let one thread of each warp wait",
            id.describe(geometry),
            line(site)
        ),
        None => format!(
            "deadlock: no thread that is running can end this wait\n  {waits}\n  \
             help: a device need not start a later block before this one ends; to wait for all blocks, use two launches"
        ),
    }
}
