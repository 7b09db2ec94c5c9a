//! Derives all that a thread can ask of its place from what its walk supplies.
//!
//! [`Walk::Rows`] supplies `global_id`. [`Walk::Blocks`] supplies `block_idx`, and the thread's rank in its block,
//! which takes the place of `thread_idx().x`. Both supply `global_size` and `grid_dim`.

use super::{
    rewrite::{Editor, Pass},
    term::Term,
};
use crate::{
    back::cpu::{Variant, Walk},
    ir::{Coordinate, Expr, Shuffle, WARP, WarpOp},
    scalar::{Op, Type},
};

pub struct Coordinates {
    walk: Walk,
    block: [usize; 3],
    ragged: [bool; 3],
}

fn leaf(editor: &Editor, coordinate: Coordinate, axis: usize) -> Term<'_> {
    editor.add(Expr::Coordinate(coordinate, axis), Type::U64)
}

impl Coordinates {
    pub fn new(variant: &Variant) -> Self {
        Self { walk: variant.walk, block: variant.block, ragged: variant.ragged }
    }

    fn derive<'a>(&self, editor: &'a Editor, coordinate: Coordinate, axis: usize) -> Term<'a> {
        let (size, inner) = (self.block[axis], self.block[..axis].iter().product::<usize>());
        match (self.walk, coordinate) {
            (_, Coordinate::BlockDim) => editor.constant(Type::U64, size as u64),
            (_, Coordinate::ThreadIdx) if size == 1 => editor.constant(Type::U64, 0),
            (Walk::Rows, Coordinate::ThreadIdx) => leaf(editor, Coordinate::GlobalId, axis) % size,
            (Walk::Rows, Coordinate::BlockIdx) => leaf(editor, Coordinate::GlobalId, axis) / size,
            (Walk::Blocks, Coordinate::ThreadIdx) => {
                let rank = leaf(editor, Coordinate::ThreadIdx, 0);
                let outer = if inner == 1 { rank } else { rank / inner };
                if inner * size == self.block.iter().product() { outer } else { outer % size }
            }
            (Walk::Blocks, Coordinate::GlobalId) => {
                leaf(editor, Coordinate::BlockIdx, axis) * size
                    + self.derive(editor, Coordinate::ThreadIdx, axis)
            }
            _ => leaf(editor, coordinate, axis),
        }
    }

    /// As [`Shuffle::source`].
    fn source<'a>(&self, shuffle: Shuffle, by: Term<'a>) -> Term<'a> {
        let (rank, threads) =
            (leaf(by.editor, Coordinate::ThreadIdx, 0).cast(Type::U32), self.block.iter().product::<usize>());
        let lane = rank % WARP;
        let source = match shuffle {
            Shuffle::Lane => by,
            Shuffle::Up => lane - by,
            Shuffle::Down => lane + by,
            Shuffle::Xor => lane ^ by,
        };
        match shuffle {
            _ if threads % WARP != 0 => {
                let len = (rank.like(threads) - (rank - lane)).binary(Op::Min, WARP);
                source.or_unless(source.is(Op::Lt, len), lane)
            }
            Shuffle::Lane | Shuffle::Xor => source,
            Shuffle::Up | Shuffle::Down => source.or_unless(source.is(Op::Lt, WARP), lane),
        }
    }
}

/// Another lane's value, 32 bits at a time.
fn shuffled<'a>(value: Term<'a>, source: Term<'a>) -> Term<'a> {
    let shuffle = |word: Term<'a>| {
        value
            .editor
            .add(Expr::Warp(WarpOp::Shuffle(Shuffle::Lane), word.cast(Type::U32).id, source.id), Type::U32)
    };
    let bits = match value.bits() {
        wide if wide.ty.size() == 8 => {
            shuffle(wide).cast(Type::U64) | shuffle(wide >> 32).cast(Type::U64) << 32
        }
        narrow => shuffle(narrow),
    };
    if value.ty.is_float() { bits.float() } else { bits.cast(value.ty) }
}

impl Pass for Coordinates {
    fn value<'a>(&self, editor: &'a Editor, expr: Expr, _: Type) -> Option<Term<'a>> {
        match expr {
            Expr::Coordinate(coordinate, axis) => Some(self.derive(editor, coordinate, axis)),
            Expr::Warp(WarpOp::Shuffle(shuffle), value, by) => {
                Some(shuffled(editor.term(value), self.source(shuffle, editor.term(by))))
            }
            _ => None,
        }
    }

    fn function(&self, editor: &Editor, body: &mut dyn FnMut()) {
        let is_inside = |axis| {
            self.derive(editor, Coordinate::GlobalId, axis)
                .is(Op::Lt, leaf(editor, Coordinate::GlobalSize, axis))
        };
        match (0..3).filter(|&axis| self.ragged[axis]).map(is_inside).reduce(|a, b| a & b) {
            Some(is_inside) => editor.when(is_inside, body),
            None => body(),
        }
    }
}
