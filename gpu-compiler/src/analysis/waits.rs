//! Describes the spin loops for a machine that runs the kernel's own code, and so knows places in the source but no IR.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::spin_loops::{self, SpinLoop};
use crate::{
    ir::{self, Expr, Function, Label, Region, Stmt, ValueId},
    scalar::{Op, Type},
    signature::Site,
};

/// Where a kernel's threads may wait for one another.
#[derive(Clone, Debug, Default)]
pub struct Waits {
    /// One for each loop in the source, however often it is inlined.
    pub loops: Vec<Wait>,
    /// All the ways to get to the places at which those loops poll.
    reads: Vec<Read>,
    deciding: BTreeSet<Place>,
}

/// A line and a column. To take one in another file for it does no harm.
type Place = (u32, u32);

/// A spin loop.
#[derive(Clone, Debug)]
pub struct Wait {
    /// That of its first poll.
    pub site: Site,
    /// The atomics that a warp in lock step is done with before it starts the loop, or makes inside it.
    pub earlier: HashSet<Site>,
    /// Whether it is inside another loop.
    pub is_repeated: bool,
}

/// An access or a warp operation that decides whether a wait goes on.
#[derive(Clone, Copy, Debug)]
pub struct Poll {
    /// The innermost wait that it decides, as an index into [`Waits::loops`].
    pub wait: usize,
    /// How many more loops it is in than that one.
    pub depth: usize,
}

#[derive(Clone, Copy, Debug)]
struct Read {
    site: Site,
    /// How many loops it is in.
    nesting: usize,
    poll: Option<Poll>,
}

impl Waits {
    /// The function must be [structured](crate::ir::Stage::Structured), and have these loops.
    pub fn new(function: &Function, spins: &[SpinLoop]) -> Self {
        let inputs = |spin: &SpinLoop| {
            spin.polls.iter().chain(&spin.relays).map(|&input| (input, spin.label)).collect::<Vec<_>>()
        };
        let mut walk = Walk {
            function,
            sites: spins.iter().map(|spin| (spin.label, function[spin.polls[0]].site)).collect(),
            owners: spins.iter().flat_map(inputs).collect(),
            open: Vec::new(),
            earlier: Vec::new(),
            loops: Vec::new(),
            reads: Vec::new(),
        };
        walk.block(&function.body);
        let Walk { loops, mut reads, owners, .. } = walk;
        let polled: HashSet<_> = owners.keys().map(|&input| function[input].site).collect();
        reads.retain(|read| polled.contains(read.site));

        let deciding = deciding_places(function, spins, &polled);
        Self { loops, reads, deciding }
    }

    /// The poll that a thread makes at this place while it is in so many loops. A helper can be a poll in one call
    /// and none in another. The number only tells those apart, since the IR may have fewer loops than the source.
    pub fn poll(&self, site: Site, nesting: usize) -> Option<Poll> {
        let there = self.reads.iter().filter(|read| read.site == site);
        there.min_by_key(|read| (read.nesting != nesting, read.poll.is_none()))?.poll
    }

    /// Whether what is computed here decides what a loop does that has a poll in it, at any depth.
    pub fn decides(&self, site: Site) -> bool {
        self.deciding.contains(&(site.line(), site.column()))
    }
}

/// The places that decide the loops in which one of the `polled` places lies. What a spin loop computes counts for a loop
/// around it only if that may end by it, so that a count of its passes does not look like progress.
fn deciding_places(function: &Function, spins: &[SpinLoop], polled: &HashSet<Site>) -> BTreeSet<Place> {
    let is_polled =
        |statement: &Stmt| matches!(*statement, Stmt::Let(value) if polled.contains(function[value].site));
    let mut places = BTreeSet::new();
    ir::visit(&function.body, &mut |statement| {
        let Stmt::Region(region @ Region { repeats: true, .. }) = statement else { return };
        if !ir::contains(&region.body, &is_polled) {
            return;
        }
        let [ending, mut values] =
            [false, true].map(|with_atomics| spin_loops::deciding_values(function, region, with_atomics));
        ir::visit(&region.body, &mut |inner| match inner {
            Stmt::Region(inner) if spins.iter().any(|spin| spin.label == inner.label) => {
                ir::visit(&inner.body, &mut |statement| {
                    if let Stmt::Let(value) = statement
                        && !ending.contains(value)
                    {
                        values.remove(value);
                    }
                })
            }
            _ => {}
        });
        let values = values.into_iter().map(|value| function[value]).filter(is_shown);
        places.extend(values.map(|value| (value.site.line(), value.site.column())));
    });
    places
}

/// Arithmetic and reads. The others may take the place of whatever came before them, and add no state.
fn is_shown(value: &ir::Value) -> bool {
    match value.expr {
        Expr::Unary(Op::Not, _) => false,
        Expr::Unary(..) | Expr::Binary(..) | Expr::MulAdd(..) => value.ty != Type::Bool,
        expr => expr.address().is_some() || matches!(expr, Expr::Warp(..)),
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
    reads: Vec<Read>,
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
                Stmt::Let(value)
                    if matches!(
                        self.function[value].expr,
                        Expr::Load(_) | Expr::Atomic(..) | Expr::Warp(..)
                    ) =>
                {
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
            Some(Poll { wait: wait.filter(|_| owner == Some(&label))?, depth })
        });
        self.reads.push(Read { site, nesting: self.open.len(), poll });
    }
}
