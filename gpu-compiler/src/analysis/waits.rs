//! Describes the spin loops that only wait, for a machine that runs the kernel's own code and so knows places in the
//! source but no IR.

use std::collections::{HashMap, HashSet};

use super::spin_loops::SpinLoop;
use crate::{
    ir::{self, Expr, Function, Label, Stmt, ValueId},
    signature::Site,
};

/// Where a kernel's threads wait for one another.
#[derive(Clone, Debug, Default)]
pub struct Waits {
    /// One for each loop in the source, however often it is inlined.
    pub loops: Vec<Wait>,
    /// The polls of all those loops.
    pub polls: Vec<Poll>,
}

/// A spin loop that only waits.
#[derive(Clone, Debug)]
pub struct Wait {
    /// That of its first poll.
    pub site: Site,
    /// The atomics that a warp in lock step is done with before it starts the loop, or makes inside it.
    pub earlier: HashSet<Site>,
    /// Whether it is inside another loop.
    pub is_repeated: bool,
}

/// An access that decides whether a wait goes on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Poll {
    /// Its place in the source.
    pub site: Site,
    /// The innermost wait that it decides, as an index into [`Waits::loops`].
    pub wait: usize,
    /// How many more loops it is in than that one.
    pub depth: usize,
}

impl Waits {
    /// Leaves out a loop if the place of one of its polls can also be reached in another way, as through a helper.
    pub fn new(function: &Function, loops: &[SpinLoop]) -> Self {
        let waits = loops.iter().filter(|spin| spin.is_wait);
        let mut walk = Walk {
            function,
            sites: waits.clone().map(|spin| (spin.label, function[spin.polls[0]].site)).collect(),
            owners: waits.flat_map(|spin| spin.polls.iter().map(|&poll| (poll, spin.label))).collect(),
            open: Vec::new(),
            earlier: Vec::new(),
            loops: Vec::new(),
            reads: Vec::new(),
        };
        walk.block(&function.body);
        let Walk { loops, reads, .. } = walk;
        let mut polls: Vec<_> = reads.iter().filter_map(|&(_, poll)| poll).collect();
        let is_ambiguous =
            |poll: &&Poll| reads.iter().any(|&(site, other)| site == poll.site && other != Some(**poll));
        let ambiguous: HashSet<_> = polls.iter().filter(is_ambiguous).map(|poll| poll.wait).collect();
        let mut seen = HashSet::new();
        polls.retain(|poll| !ambiguous.contains(&poll.wait) && seen.insert(poll.site));
        Self { loops, polls }
    }
}

struct Walk<'a> {
    function: &'a Function,
    sites: HashMap<Label, Site>,
    owners: HashMap<ValueId, Label>,
    /// The enclosing loops, each with its index if it is a wait.
    open: Vec<(Label, Option<usize>)>,
    /// The atomics in the statements that come before this one in the enclosing blocks.
    earlier: Vec<Site>,
    loops: Vec<Wait>,
    reads: Vec<(Site, Option<Poll>)>,
}

impl Walk<'_> {
    fn block(&mut self, block: &[Stmt]) {
        let outer = self.earlier.len();
        for statement in block {
            let mut own = Vec::new();
            ir::visit(std::slice::from_ref(statement), &mut |inner| match *inner {
                Stmt::Let(value) if matches!(self.function[value].expr, Expr::Atomic(..)) => {
                    own.push(self.function[value].site)
                }
                _ => {}
            });
            match *statement {
                Stmt::Let(value) if matches!(self.function[value].expr, Expr::Load(_) | Expr::Atomic(..)) => {
                    self.read(value)
                }
                Stmt::Region(ref region) if region.repeats => {
                    let wait = self.sites.get(&region.label).copied().map(|site| self.wait(site, &own));
                    self.open.push((region.label, wait));
                    self.block(&region.body);
                    self.open.pop();
                }
                _ => statement.blocks().into_iter().for_each(|inner| self.block(inner)),
            }
            self.earlier.append(&mut own);
        }
        self.earlier.truncate(outer);
    }

    fn wait(&mut self, site: Site, inside: &[Site]) -> usize {
        let earlier: HashSet<_> = self.earlier.iter().chain(inside).copied().collect();
        let Some(index) = self.loops.iter().position(|wait| wait.site == site) else {
            self.loops.push(Wait { site, earlier, is_repeated: !self.open.is_empty() });
            return self.loops.len() - 1;
        };
        // A second copy is as a second pass through the first.
        self.loops[index].earlier.extend(earlier);
        self.loops[index].is_repeated = true;
        index
    }

    fn read(&mut self, value: ValueId) {
        let site = self.function[value].site;
        let owner = self.owners.get(&value);
        let mut outwards = self.open.iter().rev().enumerate();
        let poll = outwards.find_map(|(depth, &(label, wait))| {
            Some(Poll { site, wait: wait.filter(|_| owner == Some(&label))?, depth })
        });
        self.reads.push((site, poll));
    }
}
