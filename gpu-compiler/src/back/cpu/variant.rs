//! What one compilation of a kernel is for, and how a launch chooses that.

use super::Isa;
use crate::{
    geometry::Geometry,
    ir::{self, AllocationKind, Coordinate, Expr, Function, Stmt},
    scalar::AtomicOp,
    signature::Passing,
};

/// The order in which code takes the threads of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Walk {
    /// Along the rows of the grid, without regard to blocks. The frame's positions count threads.
    Rows,
    /// Block by block, and in each by the threads' ranks. The frame's positions count blocks.
    Blocks,
}

/// The launches that some code serves, besides what its proof asks of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub isa: Isa,
    pub walk: Walk,
    /// All ones if it makes no difference.
    pub block: [usize; 3],
    /// The axes along which the last block reaches past the grid, where the walk does not see to that.
    pub ragged: [bool; 3],
    /// Whether the grid's extents and each argument's bytes are at most [`Variant::SMALL`].
    pub is_small: bool,
    /// A bit for each parameter that the code gets a copy of, as it gets a shared slice. The copy starts as zeros, and
    /// the host adds it to the argument in the end.
    pub copies: u64,
}

/// What of a kernel decides its variants.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// Whether the threads of a block have anything in common.
    pub cooperates: bool,
    /// Whether it asks for its place in a block, or for the block's.
    pub observes_blocks: bool,
    pub has_loops: bool,
    /// A bit for each parameter that threads only add integers to, atomically and without looking at the sum.
    pub counters: u64,
}

impl Traits {
    pub fn of(function: &Function) -> Self {
        let is_shared = |kind: &AllocationKind| {
            matches!(kind, AllocationKind::Shared | AllocationKind::Argument(_, Passing::Shared))
        };
        let mut traits = Self::default();
        ir::visit(&function.body, &mut |statement| {
            traits.observes_blocks |= function.operands(statement).into_iter().any(|value| {
                matches!(
                    function[value].expr,
                    Expr::Coordinate(Coordinate::ThreadIdx | Coordinate::BlockIdx | Coordinate::BlockDim, _)
                )
            });
            traits.has_loops |= statement.is_loop();
            traits.cooperates |= statement.is_barrier();
        });
        traits.cooperates |= function.has_warp_operations(&function.body)
            || function.allocations.iter().any(|allocation| is_shared(&allocation.kind));
        Self { counters: counters(function), ..traits }
    }
}

fn counters(function: &Function) -> u64 {
    let (mut added_to, mut others, mut used) = (0, 0, vec![false; function.values.len()]);
    ir::visit(&function.body, &mut |statement| {
        function.operands(statement).into_iter().for_each(|value| used[value.0 as usize] = true);
    });
    ir::visit(&function.body, &mut |statement| {
        let adds = matches!(*statement, Stmt::Let(value) if !used[value.0 as usize]
            && matches!(function[value].expr, Expr::Atomic(AtomicOp::Add | AtomicOp::Sub, ..)));
        let (address, value) = match *statement {
            Stmt::Let(value) if let Some(address) = function[value].expr.address() => (address, value),
            Stmt::Store(address, value, _) => (address, value),
            // A fence may promise another thread that it sees the sums so far.
            Stmt::Fence => return others = !0,
            _ => return,
        };
        for target in function.targets(address, function[value].ty, false) {
            if let AllocationKind::Argument(parameter @ ..64, Passing::Global { mutable: true, .. }) =
                function[target].kind
            {
                let is_whole = matches!(function[target].types[..], [only] if only.is_integer());
                *(if adds && is_whole { &mut added_to } else { &mut others }) |= 1 << parameter;
            }
        }
    });
    added_to & !others
}

impl Variant {
    /// Leaves room for a block's worth of threads past the grid, within an `i32`.
    pub const SMALL: usize = (1 << 31) - (1 << 12);

    #[inline]
    pub fn has_copy_of(&self, parameter: usize) -> bool {
        parameter < 64 && self.copies >> parameter & 1 != 0
    }

    #[inline]
    pub(super) fn choose(
        traits: Traits,
        isa: Isa,
        &Geometry { block, threads, .. }: &Geometry,
        largest: usize,
    ) -> Self {
        let is_small = largest <= Self::SMALL
            && threads[0] <= Self::SMALL
            && threads[1] <= Self::SMALL
            && threads[2] <= Self::SMALL;
        // A block of one thread with a loop asks for scalar code, and rows that are short would leave most lanes idle.
        let is_serial = traits.has_loops && block[0] * block[1] * block[2] == 1;
        let is_narrow = 2 * threads[0] <= isa.description().lanes() && block[1] * block[2] > 1;
        if traits.cooperates || is_serial || is_narrow {
            let ragged = [threads[0] % block[0] != 0, threads[1] % block[1] != 0, threads[2] % block[2] != 0];
            // A gang never spans such blocks, and idle lanes are not free.
            let fits_half = (2..=8).contains(&(block[0] * block[1] * block[2]));
            let isa = if isa == Isa::Avx512 && fits_half { Isa::Avx2 } else { isa };
            return Self { isa, walk: Walk::Blocks, block, ragged, is_small, copies: 0 };
        }
        let block = if traits.observes_blocks { block } else { [1; 3] };
        Self { isa, walk: Walk::Rows, block, ragged: [false; 3], is_small, copies: 0 }
    }
}
