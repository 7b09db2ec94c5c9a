//! Groups the reads that lie at constant distances from one another, such as those of a struct's fields.
//!
//! A thread that makes one read of a group makes all. So every byte between the first and the last can be read too.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{
    ir::{self, AllocationKind, Expr, Function, Stmt, ValueId},
    scalar::{Op, Word},
    signature::Passing,
};

/// The most bytes that are fetched at once, and the most that a group spans.
const CHUNK: usize = 16;
const MAX_SPAN: Word = 1 << 16;

/// A read, and the 4 or 16 bytes that are best fetched for it. Positions count from its group's first byte.
#[derive(Clone)]
pub struct Neighbour {
    pub group: usize,
    pub position: usize,
    pub chunk: Range<usize>,
}

#[derive(Default)]
pub struct Neighbours(FxHashMap<ValueId, Neighbour>);

impl Neighbours {
    pub fn of(function: &Function) -> Self {
        let mut this = Self::default();
        this.block(function, &function.body);
        ir::visit(&function.body, &mut |statement| this.block(function, statement.blocks()[0]));
        this
    }

    /// Nothing if the read is best made by itself.
    pub fn get(&self, read: ValueId) -> Option<&Neighbour> {
        self.0.get(&read)
    }

    /// Whether a thread may not get past a statement, or only in another routine.
    pub fn ends_groups(statement: &Stmt) -> bool {
        !matches!(statement, Stmt::Let(_) | Stmt::Store(..))
    }

    fn block(&mut self, function: &Function, block: &[Stmt]) {
        for stretch in block.split(Self::ends_groups) {
            let mut groups = FxHashMap::<_, Vec<_>>::default();
            for statement in stretch {
                let &Stmt::Let(read) = statement else { continue };
                let Expr::Read(address) = function[read].expr else { continue };
                let Expr::Allocation(id) = function[address.allocation].expr else { continue };
                let split = |op: Op, value: ValueId, neutral: Word| match function[value].expr {
                    Expr::Binary(own, rest, by)
                        if own == op
                            && let Some(word @ ..MAX_SPAN) = function.constant(by) =>
                    {
                        (rest, word as usize)
                    }
                    _ => (value, neutral as usize),
                };
                let (size, (start, position)) = (function[read].ty.size(), split(Op::Add, address.offset, 0));
                let (index, stride) = split(Op::Mul, start, 1);
                groups
                    .entry((id, index, stride * size))
                    .or_default()
                    .push((position * size..(position + 1) * size, read));
            }
            for ((id, _, stride), mut reads) in groups {
                reads.sort_by_key(|(bytes, _)| bytes.start);
                let mut span = reads[0].0.start..reads.iter().map(|(bytes, _)| bytes.end).max().unwrap_or(0);
                let is_slice = matches!(
                    function[id].kind,
                    AllocationKind::Argument(_, Passing::Global { .. } | Passing::Constant)
                );
                if is_slice && stride == function[id].size && span.end <= stride {
                    span = 0..stride;
                }
                self.group(span, &reads);
            }
        }
    }

    /// `reads` are sorted, and all of `span` can be read.
    fn group(&mut self, span: Range<usize>, mut reads: &[(Range<usize>, ValueId)]) {
        let group = self.0.len();
        while let [(first, _), ..] = reads {
            // The reads that a chunk has, each within one of its words or in two whole ones.
            let take = |len: usize| {
                let start = first.start.min(span.end.checked_sub(len)?);
                let fits = |(bytes, _): &&(Range<usize>, _)| {
                    bytes.end <= start + len && (bytes.start - start) % 4 + bytes.len().min(4) <= 4
                };
                let count = reads.iter().take_while(fits).count();
                (start >= span.start && count > 0).then_some((start..start + len, count))
            };
            let is_shared = |&(_, count): &(_, usize)| count > 1 && reads[count - 1].0.end > first.start + 4;
            let found = take(CHUNK).filter(is_shared).or_else(|| take(4).filter(|_| first.len() < 4));
            let (taken, rest) = reads.split_at(found.as_ref().map_or(1, |&(_, count)| count));
            if let Some((chunk, _)) = found {
                let chunk = chunk.start - span.start..chunk.end - span.start;
                let neighbour = |(bytes, read): &(Range<usize>, ValueId)| {
                    (*read, Neighbour { group, position: bytes.start - span.start, chunk: chunk.clone() })
                };
                self.0.extend(taken.iter().map(neighbour));
            }
            reads = rest;
        }
    }
}
