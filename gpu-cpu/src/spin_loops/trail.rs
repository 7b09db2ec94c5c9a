//! Tells a thread that goes round in circles from one that gets somewhere.
//!
//! A loop *polls* once the thread has made a poll in it, at any depth. While a thread is *followed*, each pass of such a
//! loop has a digest of the values that [decide](gpu_compiler::analysis::waits::Waits::decides) what it does. A turn is
//! *idle* if it ends at a digest that the thread has had before. So a counter that only counts does not hide a wait, and
//! a search that also polls is not taken for one.
//!
//! Following is slow. It starts whenever the number of passes has doubled, and stops once a small share of that many
//! has been new.

use gpu_compiler::scalar::Word;
use rustc_hash::FxHashSet;

/// The pass after which a thread is first followed.
const FIRST_FOLLOWED: u64 = 16;
/// One pass in so many may be new while it is followed.
const SHARE: u64 = 32;
/// The fewest idle passes of one loop after which a thread is taken to stay idle. A few would do, but for flags,
/// which are not in the digest.
const SETTLED: u64 = 64;
/// It also takes so many for each pass before them. A pass shows only the state that it touches, and the upper digits
/// of a counter are touched about as rarely as the loop is old.
const PATIENCE: u64 = 3;
/// The most digests that a block keeps, which limits the circles that are found.
const MAX_DIGESTS: usize = 3 << 20;

/// What the threads of a block have done.
#[derive(Default)]
pub struct Activity {
    /// Counts the turns that are not idle.
    progress: u64,
    /// Counts the idle turns of threads that have not settled since the last progress.
    doubts: u64,
    digests: FxHashSet<u64>,
}

#[derive(Default)]
pub struct Trail {
    /// For each loop that the thread is in, its passes since the block's `progress` took this value.
    loops: Vec<u64>,
    progress: u64,
    /// How many of those settle the thread.
    enough: u64,
    /// How many of the loops poll. They are the outer ones.
    polling: usize,
    /// The passes of all those.
    passes: u64,
    /// For how many more new passes the thread is followed.
    allowance: u64,
    /// What each digest starts from, which no other thread has.
    seed: u64,
    digest: u64,
    is_new: bool,
    /// The block's `doubts` when this pass began.
    doubts: u64,
}

impl Trail {
    /// How many loops the thread is in.
    pub fn depth(&self) -> usize {
        self.loops.len()
    }

    pub fn passes(&self) -> u64 {
        self.passes
    }

    /// Whether the innermost loop polls.
    pub fn is_polling(&self) -> bool {
        self.polling > 0 && self.polling == self.depth()
    }

    pub fn is_followed(&self) -> bool {
        self.allowance > 0
    }

    pub fn enter_loop(&mut self) {
        self.loops.push(0);
    }

    pub fn leave_loop(&mut self) {
        self.loops.pop();
        self.polling = self.polling.min(self.depth());
        if self.polling == 0 {
            (self.passes, self.allowance) = (0, 0);
        }
    }

    pub fn poll(&mut self) {
        self.polling = self.depth();
    }

    pub fn add(&mut self, word: Word) {
        self.digest =
            (self.digest ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29).wrapping_add(1);
    }

    /// Returns whether the turn was idle.
    pub fn end_turn(&mut self, block: &mut Activity) -> bool {
        if block.digests.len() == MAX_DIGESTS {
            block.digests.clear();
        }
        let is_idle = self.is_followed() && !block.digests.insert(self.digest);
        if is_idle {
            block.doubts += u64::from(!self.is_settled(block));
        } else {
            block.progress += 1;
            self.is_new = true;
        }
        is_idle
    }

    /// Follows [`end_turn`](Self::end_turn) in a loop that polls. Returns whether all threads that ran during the pass
    /// were settled.
    pub fn end_pass(&mut self, block: &Activity) -> bool {
        let is_stuck = self.is_settled(block) && self.doubts == block.doubts;
        self.passes += 1;
        if self.progress == block.progress {
            self.loops[self.polling - 1] += 1;
        } else {
            self.loops.fill(0);
            self.enough = SETTLED + PATIENCE * self.passes;
        }
        if !self.is_followed() {
            self.digest = 0;
            self.add(block.progress);
            self.seed = self.digest;
        } else if self.is_new {
            self.allowance -= 1;
        }
        if self.passes >= FIRST_FOLLOWED && self.passes.is_power_of_two() {
            self.allowance = FIRST_FOLLOWED / 2 + self.passes / SHARE;
        }
        (self.progress, self.doubts, self.digest, self.is_new) =
            (block.progress, block.doubts, self.seed, false);
        is_stuck
    }

    fn is_settled(&self, block: &Activity) -> bool {
        self.progress == block.progress && self.loops.iter().any(|&passes| passes >= self.enough)
    }
}
