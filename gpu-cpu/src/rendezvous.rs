//! Where threads meet, at warp operations and barriers. In a warp, a thread leaves its word, and waits for the others'.

use std::cell::{Cell, RefCell};

use gpu_compiler::{FaultKind, Geometry, Message, Site, ir::WARP, scalar::Word};

use crate::{
    fiber::Fiber,
    position::{ThreadId, line},
};

/// The warps of the block that a host thread is running.
#[derive(Default)]
pub struct Warps {
    meetings: RefCell<Vec<Meeting>>,
    /// How many threads have come to the next barrier, and by which calls and passes.
    barrier: Cell<(usize, usize)>,
}

/// Where a thread cannot go on by itself.
#[derive(Clone, Copy)]
pub enum Halt {
    /// With a hash of the calls and passes that lead to it.
    Operation(Site, usize),
    Barrier(Site),
    End,
}

#[derive(Clone, Default)]
struct Meeting {
    first: Option<(ThreadId, Halt)>,
    arrived: usize,
    round: usize,
    /// For even and odd rounds, since a thread may get to the next one while others have yet to read.
    words: [[Word; WARP]; 2],
}

/// A thread's part in the meetings of its warp.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub fiber: &'a Fiber<'a>,
    pub warps: &'a Warps,
    pub thread: ThreadId,
}

impl Member<'_> {
    pub fn lane(self) -> usize {
        self.thread.rank() % WARP
    }

    /// The threads of the warp.
    pub fn len(self) -> usize {
        let block = self.fiber.launch.geometry.block;
        WARP.min(block[0] * block[1] * block[2] - (self.thread.rank() - self.lane()))
    }

    /// Returns the round, and whether the thread is the last of it. Does not return if the warp has split.
    pub fn arrive(self, halt: Halt, word: Word) -> (usize, bool) {
        let (warp, mut warps) = (self.thread.rank() / WARP, self.warps.meetings.borrow_mut());
        if warps.len() <= warp {
            warps.resize(warp + 1, Meeting::default());
        }
        let meeting = &mut warps[warp];
        let first = *meeting.first.get_or_insert((self.thread, halt));
        match (first.1, halt) {
            (Halt::Operation(a, a_calls), Halt::Operation(b, b_calls))
                if a_calls == b_calls && (std::ptr::eq(a, b) || a == b) => {}
            (Halt::Operation(site, _), _) | (_, Halt::Operation(site, _)) => {
                drop(warps);
                let message = divergent_warp(&self.fiber.launch.geometry, [first, (self.thread, halt)]);
                self.fiber.stop(site, FaultKind::DivergentBarrier, message)
            }
            // Whether these agree is the block's concern.
            _ => {}
        }
        let round = meeting.round;
        meeting.words[round % 2][self.lane()] = word;
        meeting.arrived += 1;
        if meeting.arrived == self.len() {
            (meeting.first, meeting.arrived, meeting.round) = (None, 0, round + 1);
        }
        (round, meeting.round != round)
    }

    /// Does not return if another thread of the block came to the barrier in another way. A barrier in a helper, or in
    /// a loop, is a different one for each call and each pass.
    pub fn arrive_at_barrier(self, site: Site, calls: usize) {
        let (barrier, threads) = (&self.warps.barrier, self.fiber.launch.geometry.block_threads());
        let (arrived, others) = barrier.get();
        if arrived > 0 && others != calls {
            self.fiber.fail(site, Message::DIVERGENT_BARRIER, &[]);
        }
        barrier.set((if arrived + 1 == threads { 0 } else { arrived + 1 }, calls));
    }

    /// Waits for the end of a round, and reads each lane's word.
    pub fn gather<R>(self, round: usize, read: impl FnOnce(&[Word]) -> R) -> R {
        let (warp, warps) = (self.thread.rank() / WARP, &self.warps.meetings);
        while warps.borrow()[warp].round == round {
            self.fiber.give_way();
        }
        read(&warps.borrow()[warp].words[round % 2][..self.len()])
    }
}

fn divergent_warp(geometry: &Geometry, halts: [(ThreadId, Halt); 2]) -> String {
    let same_line = matches!(halts, [(_, Halt::Operation(a, _)), (_, Halt::Operation(b, _))] if a == b);
    let [first, second] = halts.map(|(id, halt)| {
        let thread = id.describe(geometry);
        match halt {
            Halt::Operation(site, _) => format!("{thread} waits at {}", line(site)),
            Halt::Barrier(site) => format!("{thread} waits at the barrier at {}", line(site)),
            Halt::End => format!("{thread} has finished"),
        }
    });
    format!(
        "{}\n  {first}\n  {second}{}\n  help: let every thread make the call, and have those with nothing \
         to add pass a neutral value, such as 0 for a sum",
        Message::DIVERGENT_WARP.text(&[]),
        if same_line { ", through a different call or in another pass of a loop" } else { "" }
    )
}
