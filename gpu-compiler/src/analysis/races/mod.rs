//! Proves data races before a launch, by naming two threads that have one.
//!
//! Once for a kernel, `search` finds the *suspects*: plain stores whose value comes from their own address or differs
//! between threads, and for which a `formula` of the launch says whether a thread gets there and what it writes where.
//! A launch then evaluates those formulas for a few threads. So every race that is reported is real, and most that
//! depend on the data in memory are missed.

mod formula;
mod search;

use std::{
    fmt,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use self::formula::{Axes, Formula, Term};
use super::proof::Arguments;
use crate::{
    geometry::Geometry,
    ir::{Function, WARP},
    scalar::Word,
    signature::Site,
};

/// The stores of one kernel that a launch may show to race.
pub struct Races {
    suspects: Vec<Suspect>,
    /// Those of all the suspects.
    axes: Axes,
    /// Hashes of recent launches in which no race was found, each at the index that its top bits give.
    cleared: [AtomicU64; 16],
}

struct Suspect {
    site: Site,
    /// The user's name for the memory, or nothing.
    name: &'static str,
    is_in_shared_memory: bool,
    /// Threads that differ only along other axes are unlikely to collide.
    axes: Axes,
    formula: Formula,
    is_reached: Term,
    offset: Term,
    /// What is stored, unless that comes from a load of the same address.
    value: Option<Term>,
    /// A distance at which the offset may repeat.
    period: Option<Term>,
}

/// Two threads that write one place with nothing to order them.
pub struct Race {
    /// The store's place in the source.
    pub site: Site,
    name: &'static str,
    updates: bool,
    /// The two `global_id`s are these along `axis`, and otherwise 0.
    threads: [usize; 2],
    axis: usize,
}

impl Races {
    /// The function must be [simplified](crate::ir::Stage::Simplified).
    pub fn new(function: &Function) -> Self {
        let suspects = search::suspects(function);
        let axes = suspects.iter().fold(0, |all, suspect| all | suspect.axes);
        Self { suspects, axes, cleared: Default::default() }
    }

    /// A race that this launch is sure to have, if one shows.
    #[inline]
    pub fn find(&self, geometry: &Geometry, arguments: &impl Arguments) -> Option<Race> {
        let axes = self.axes & formula::axes_of(geometry);
        if axes == 0 { None } else { self.examine(axes, geometry, arguments) }
    }

    fn examine(&self, axes: Axes, geometry: &Geometry, arguments: &dyn Arguments) -> Option<Race> {
        let mut suspects = self.suspects.iter().filter(|suspect| suspect.axes & axes != 0);
        let sizes = geometry.block.into_iter().chain(geometry.threads).map(|size| size as Word);
        let inputs = suspects.clone().flat_map(|suspect| suspect.formula.inputs(arguments));
        let hash = sizes
            .chain(inputs)
            .fold(1, |hash: u64, word| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let cleared = &self.cleared[(hash >> 60) as usize];
        if cleared.load(Relaxed) == hash {
            return None;
        }
        let race = suspects.find_map(|suspect| {
            let mut live = (0..3).filter(|&axis| suspect.axes & axes & formula::along(axis) != 0);
            live.find_map(|axis| suspect.collision(axis, geometry, arguments))
        });
        if race.is_none() {
            cleared.store(hash, Relaxed);
        }
        race
    }
}

impl Suspect {
    /// Tries the threads that usual tests pick: the first few, and the first or last of a warp or of a block.
    fn collision(&self, axis: usize, geometry: &Geometry, arguments: &dyn Arguments) -> Option<Race> {
        let (block, threads) = (geometry.block[axis], geometry.threads[axis]);
        let end = if self.is_in_shared_memory { block.min(threads) } else { threads };
        let mut words = [0; formula::MAX_TERMS];
        let mut positions =
            [0, 1, 2, WARP, block - 1, block, 2 * block - 1, 1 << (end - 1).max(1).ilog2(), 0];
        let mut writes = [None; 9];
        for index in 0..positions.len() {
            let position = positions[index];
            if position >= end || positions[..index].contains(&position) {
                continue;
            }
            self.formula.evaluate(axis, position, geometry, arguments, &mut words);
            positions[8] = self.period.map_or(0, |period| words[period] as usize);
            let (offset, value) = (words[self.offset], self.value.map(|value| words[value]));
            writes[index] = (words[self.is_reached] != 0).then_some((position, offset, value));
            let collides =
                |&(_, at, other): &(_, Word, _)| at == offset && (value.is_none() || other != value);
            if writes[index].is_some()
                && let Some((first, ..)) = writes[..index].iter().flatten().copied().find(collides)
            {
                let (site, name, updates) = (self.site, self.name, value.is_none());
                return Some(Race { site, name, updates, threads: [first, position], axis });
            }
        }
        None
    }
}

impl fmt::Display for Race {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, threads: [first, second], .. } = *self;
        let place = if name.is_empty() { String::new() } else { format!(" on `{name}`") };
        write!(
            f,
            "data race{place}\n  the threads with `global_id().{}` {first} and {second} {}\n  \
             help: use an atomic such as `atomic_add`, or give each thread an element of its own",
            ["x", "y", "z"][self.axis],
            if self.updates {
                "both read and write the same place"
            } else {
                "write different values to the same place"
            },
        )
    }
}
