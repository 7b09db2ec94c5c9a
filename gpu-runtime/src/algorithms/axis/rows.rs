//! How the rows of a view of four dimensions are divided among threads. A row lies along the last axis.
//!
//! A *team* folds a *piece* of a row. It is a block where neighbours in a row are neighbours in memory, and otherwise one thread,
//! beside those that have the neighbouring rows. A row is one piece unless that leaves too few teams. Then a first launch
//! writes each piece's total, and a second combines those. The pieces depend only on the view and the strategy, so sums repeat.

use std::{marker::PhantomData, ops::Range};

use super::super::{
    executor::Executor,
    strategy::{Strategy, THREADS, WARP},
};
use crate::{
    BufferViewMut, Launch, Result, StridedBufferView, StridedView, StridedViewMut, block, prelude::*,
};

#[derive(Clone, Copy, PartialEq, DeviceCopy)]
#[repr(u8)]
enum Phase {
    Only,
    First,
    Second,
}

/// What one launch does.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub(super) struct Pass {
    /// The extents of the view.
    shape: [usize; 4],
    piece_len: usize,
    pieces: usize,
    phase: Phase,
}

pub(super) struct Plan {
    pass: Pass,
    /// The threads of a team.
    team: usize,
}

impl Plan {
    /// The view must have rows, and its other axes must be in the order of memory. A block takes a row's elements out of order.
    pub fn new<T: DeviceCopy>(
        view: StridedBufferView<'_, T, 4>,
        strategy: Strategy,
        may_reorder: bool,
    ) -> Self {
        let (shape @ [volumes, planes, neighbours, len], [.., across, along]) =
            (view.shape(), view.strides());
        // The shortest row for a block, a block's threads, the threads that fill a device, and the least work for one.
        let (shortest, block, enough, least) = match strategy {
            Strategy::Serial => (3 * WARP, WARP, 1 << 12, 512),
            Strategy::Tiled => (WARP, (len / 8).next_power_of_two().clamp(WARP, THREADS), 1 << 17, 64),
        };
        let is_shared = may_reorder && len >= shortest && (along < across || neighbours < WARP / 2);
        let team = if is_shared { block } else { 1 };
        let (threads, each) = ((volumes * planes * neighbours).saturating_mul(team), len / team);
        // The second launch goes through all totals of a row, and should be no longer than the first.
        let pieces = (enough / threads).min(each / least).min(each.isqrt()).max(1);
        let piece_len = len.div_ceil(pieces).max(1).next_multiple_of(team);
        Self {
            pass: Pass { shape, piece_len, pieces: len.div_ceil(piece_len).max(1), phase: Phase::Only },
            team,
        }
    }

    /// Whether a team is a block.
    pub fn has_blocks(&self) -> bool {
        self.team > 1
    }

    /// `launch` gets each pass, the room for the pieces' totals, and a function that runs the kernel. With `writes_rows`, each
    /// piece needs its row's total, and otherwise only one.
    pub fn run<A: DeviceCopy>(
        &self,
        on: Executor<'_>,
        writes_rows: bool,
        mut launch: impl FnMut(Pass, BufferViewMut<'_, A>, &dyn Fn(Launch<'_>) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let Pass { shape: [volumes, planes, neighbours, _], pieces, .. } = self.pass;
        let is_split = pieces > 1;
        let mut totals = on.temporary(if is_split { volumes * planes * neighbours * pieces } else { 0 })?;
        for &phase in if is_split { &[Phase::First, Phase::Second][..] } else { &[Phase::Only] } {
            let teams =
                (neighbours, volumes * planes, if phase == Phase::First || writes_rows { pieces } else { 1 });
            let grid = if self.has_blocks() { Grid::new(teams, self.team) } else { teams.into() };
            launch(Pass { phase, ..self.pass }, totals.as_view_mut(), &|kernel| on.run(kernel, grid))?;
        }
        Ok(())
    }
}

/// The threads that share a piece.
#[device]
pub(super) trait Team: DeviceCopy {
    fn position() -> Dim3;
    /// Whether this thread speaks for its team.
    fn leads() -> bool;
    /// Visits this thread's share of the columns.
    fn share(columns: Range<usize>, visit: impl FnMut(usize));
    fn gather<A: DeviceCopy>(total: A, combine: impl Fn(A, A) -> A) -> A;
}

#[derive(Clone, Copy, DeviceCopy)]
pub(super) struct Thread;

#[device]
impl Team for Thread {
    fn position() -> Dim3 {
        global_id()
    }

    fn leads() -> bool {
        true
    }

    fn share(columns: Range<usize>, visit: impl FnMut(usize)) {
        columns.for_each(visit);
    }

    fn gather<A: DeviceCopy>(total: A, _: impl Fn(A, A) -> A) -> A {
        total
    }
}

#[derive(Clone, Copy, DeviceCopy)]
pub(super) struct Block;

#[device]
impl Team for Block {
    fn position() -> Dim3 {
        block_idx()
    }

    fn leads() -> bool {
        thread_idx().x == 0
    }

    fn share(columns: Range<usize>, mut visit: impl FnMut(usize)) {
        let (mut first, end) = (columns.start, columns.end);
        while first < end {
            if first + thread_idx().x < end {
                visit(first + thread_idx().x);
            }
            first += block_dim().x;
        }
    }

    fn gather<A: DeviceCopy>(total: A, combine: impl Fn(A, A) -> A) -> A {
        block::reduce(total, combine)
    }
}

/// The work of this thread's team.
#[device]
pub(super) struct Piece<W> {
    pass: Pass,
    /// The row's index on the other axes.
    row: [usize; 3],
    number: usize,
    team: PhantomData<W>,
}

#[device]
impl<W: Team> Piece<W> {
    pub fn own(pass: Pass) -> Self {
        let Dim3 { x, y, z } = W::position();
        Self { pass, row: [y / pass.shape[1], y % pass.shape[1], x], number: z, team: PhantomData }
    }

    pub fn row_of<'a, T: DeviceCopy>(&self, view: StridedView<'a, T, 4>) -> StridedView<'a, T, 1> {
        view.index_axis(0, self.row[0]).index_axis(0, self.row[1]).index_axis(0, self.row[2])
    }

    pub fn row_of_mut<'a, T: DeviceCopy>(&self, view: StridedViewMut<'a, T, 4>) -> StridedViewMut<'a, T, 1> {
        view.index_axis(0, self.row[0]).index_axis(0, self.row[1]).index_axis(0, self.row[2])
    }

    pub fn columns(&self) -> Range<usize> {
        let start = self.number * self.pass.piece_len;
        start..self.pass.shape[3].min(start + self.pass.piece_len)
    }

    /// Each thread adds its columns of the piece in rising order, and then the whole team gets all these totals combined.
    pub fn fold<A: DeviceCopy>(
        &self,
        identity: A,
        add: impl Fn(A, usize) -> A,
        combine: impl Fn(A, A) -> A,
    ) -> A {
        let mut total = identity;
        W::share(self.columns(), |column| total = add(total, column));
        W::gather(total, combine)
    }

    pub fn sum<T: Float>(&self, term: impl Fn(usize) -> T) -> T {
        self.fold(T::ZERO, |sum, column| sum + term(column), |a, b| a + b)
    }

    /// The total of the whole row, from `measure` of each piece. The first of two launches only leaves that in `totals`.
    pub fn total<A: DeviceCopy>(
        &self,
        totals: &mut [A],
        measure: impl Fn() -> A,
        combine: impl Fn(A, A) -> A,
    ) -> Option<A> {
        let (Pass { shape, pieces, phase, .. }, [volume, plane, neighbour]) = (self.pass, self.row);
        let slot = |piece: usize| ((volume * shape[1] + plane) * pieces + piece) * shape[2] + neighbour;
        if phase == Phase::Second {
            return Some(
                (1..pieces).fold(totals[slot(0)], |total, piece| combine(total, totals[slot(piece)])),
            );
        }
        let total = measure();
        if phase == Phase::First && W::leads() {
            totals[slot(self.number)] = total;
        }
        (phase == Phase::Only).then_some(total)
    }
}
