//! Vectorises a prepared function: one instruction stream runs a *gang* of threads, each in a lane of a few vectors.
//!
//! Control flow becomes masks, with real branches on uniform tests and around what no lane takes. So all but a little
//! arithmetic runs only while some lane is active, and a uniform address is valid.

mod atomic;
mod barrier;
mod control;
mod cost;
mod guard;
mod halves;
mod layout;
mod load;
mod place;
mod report;
mod store;
mod transpose;
mod unroll;
mod value;
mod walk;

pub use layout::Layout;
use rustc_hash::FxHashMap;
pub use walk::lower;

use super::{
    Request, Variant,
    analysis::{Neighbours, Shapes, Structure, Widths},
    build::{Builder, Join, Pointer, Values},
    vir::{Class, Opcode, Reg},
};
use crate::ir::{Expr, Function, Stmt, ValueId};

/// A function, and what is known of it whatever the gang.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub function: &'a Function,
    pub structure: &'a Structure,
    pub widths: &'a Widths,
    pub neighbours: &'a Neighbours,
    pub variant: &'a Variant,
}

/// Lowers a kernel's statements for one gang, into one routine.
struct Gang<'a> {
    b: Builder,
    function: &'a Function,
    structure: &'a Structure,
    widths: &'a Widths,
    neighbours: &'a Neighbours,
    variant: &'a Variant,
    shapes: &'a Shapes<'a>,
    layout: &'a Layout,
    requests: &'a mut Vec<Request>,

    /// The first lane's value of the coordinate that counts the lanes.
    position: Reg,
    /// The gang's own memory: its threads' arrays, and what they keep across a barrier.
    record: Pointer,
    /// The registers of each value that this routine has defined: one for a linear value, which is a vector if it is a
    /// float, and a few for a varying one.
    values: Vec<Option<Vec<Reg>>>,

    /// The lanes that have a thread, and those of them that are active. A mask has a lane for each 32 bits.
    present: Vec<Reg>,
    mask: Vec<Reg>,
    open: Vec<control::Open>,
    /// What the open regions have gathered for their ends.
    variables: Values,
    classes: Vec<Class>,
    /// Where the gang goes at a barrier, with the barrier's number and a hash of the passes of the loops around it.
    /// `None` if the gang is its whole block.
    arrivals: Option<Join>,
    /// Whether a pass of a loop can end without meeting the barriers in it.
    may_miss_barriers: bool,
    deferred: Vec<store::Strided>,
    /// The loads that nothing has come between since, and that all the active lanes have made.
    loaded: Vec<ValueId>,
    prefetched: Vec<Pointer>,
    /// Where the groups of reads are that are under way.
    fetched: FxHashMap<usize, transpose::Fetched>,
    /// For each load of a whole vector of neighbouring bytes, where it is and what it gives.
    bytes: FxHashMap<ValueId, (Pointer, halves::Halves)>,
}

impl AsMut<Builder> for Gang<'_> {
    fn as_mut(&mut self) -> &mut Builder {
        &mut self.b
    }
}

type Moves<'a> = &'a [(ValueId, ValueId)];

impl<'a> Gang<'a> {
    /// Lowers a block, or what follows the barrier at the end of `path`. Returns the assignments that it ends with.
    fn block(&mut self, block: &'a [Stmt], path: &[usize]) -> Moves<'a> {
        let mut moves: Moves<'a> = &[];
        if let [index, rest @ ..] = path
            && let Stmt::Region(region) = &block[*index]
        {
            self.region(region, &[], rest);
        }
        for (index, statement) in block.iter().enumerate().skip(path.first().map_or(0, |index| index + 1)) {
            if !self.b.is_reachable() {
                break;
            }
            self.flush_before(statement);
            let keeps_memory = match *statement {
                Stmt::Let(value) => !self.function[value].expr.has_effect(),
                Stmt::Region(ref region) => !region.repeats,
                _ => matches!(statement, Stmt::Assign(_) | Stmt::Exit { .. } | Stmt::Check { .. }),
            };
            if !keeps_memory {
                self.loaded.clear();
            }
            if Neighbours::ends_groups(statement) {
                self.fetched.clear();
            }
            match *statement {
                Stmt::Let(value) if self.function[value].expr == Expr::Phi => {}
                Stmt::Let(value) => self.define(value),
                Stmt::Assign(ref next) => moves = next,
                Stmt::Store(address, value, _) => self.store(address, value),
                Stmt::Region(ref region) => self.region(region, std::mem::take(&mut moves), &[]),
                Stmt::Exit { label, unless } => {
                    self.exit(label, unless, std::mem::take(&mut moves), &block[index + 1..])
                }
                Stmt::Check { test, note, ref words } => self.check(test, note, words),
                Stmt::Print { note, ref words } => self.print(note, words),
                Stmt::Barrier(_) => self.barrier(statement),
                Stmt::Fence => self.b.effect(Opcode::Fence),
                _ => unreachable!("only the passes for C make {statement:?}"),
            }
        }
        self.flush();
        self.loaded.clear();
        self.fetched.clear();
        moves
    }

    /// The threads of the gang.
    fn width(&self) -> usize {
        self.shapes.lanes.count
    }

    /// A bit for each active lane.
    fn active_bits(&mut self) -> Reg {
        if self.width() == 1 { self.b.word(1) } else { self.b.bits(&self.mask) }
    }
}
