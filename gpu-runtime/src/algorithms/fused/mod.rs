//! Kernels that are put together from parts: a chain of sources and adapters, and what is done with its items.
//!
//! The parts are written against the [`Machine`], as twins are, and not in the kernel language. Each chain is a new type,
//! for which a `#[kernel]` would be compiled again in full. Here the loops take their bodies as `dyn`, so that they are
//! compiled once, and a part adds a few small functions. What the host decides, such as the block, is a constant in the trace.

mod adapter;
mod chain;
mod control;
mod operand;
mod reduce;
mod source;
mod twin;

use std::{marker::PhantomData, panic::Location};

pub use adapter::*;
pub use chain::*;
pub use control::*;
pub use operand::*;
pub use reduce::*;
pub use source::*;
pub use twin::*;

use super::executor::Executor;
use crate::{
    __private::{Coordinate, Description, Entry, FloatMode, Kernel, Machine, Site, launch},
    Grid, Result,
};

/// A kernel, whose operands are its own parts.
trait Body: Operands {
    const NAME: &'static str;

    /// `threads` is the size of a block, or 0 if that makes no difference.
    fn run<M: Machine>(state: Self::State<M>, threads: usize, m: &mut M);

    fn launch<const THREADS: usize>(&mut self, on: Executor<'_>, grid: Grid) -> Result<()> {
        let kernel = const { &Kernel::new::<Fused<Self, THREADS>>(false) };
        // SAFETY: `bind` adds the operands that the entry describes.
        on.run(unsafe { launch(kernel, |bindings| self.bind(bindings)) }, grid)
    }
}

struct Fused<B, const THREADS: usize>(PhantomData<B>);

// SAFETY: the body receives the operands that it describes.
unsafe impl<B: Body, const THREADS: usize> Entry for Fused<B, THREADS> {
    const NAME: &'static str = B::NAME;
    const SITE: Site = Location::caller();
    const FLOATS: FloatMode = FloatMode::Exact;
    const SIMD: bool = true;

    fn describe(description: &mut Description) {
        B::describe(description);
    }

    fn run<M: Machine>(m: &mut M) {
        run_body::<B, M>(THREADS, m);
    }
}

/// All sizes of block share it.
#[inline(never)]
fn run_body<B: Body, M: Machine>(threads: usize, m: &mut M) {
    B::run(B::receive(&mut 0, m), threads, m);
}

/// Computes each of the first `len` items of a chain in a thread of its own, for its effects.
pub fn run_each<C: Chain>(on: Executor<'_>, chain: C, len: usize) -> Result<()> {
    Each(chain).launch::<0>(on, len.into())
}

struct Each<C>(C);

operands!([C: Chain] Each<C> { 0: C });

impl<C: Chain> Body for Each<C> {
    const NAME: &'static str = "for_each";

    fn run<M: Machine>((chain,): Self::State<M>, _: usize, m: &mut M) {
        let index = m.coordinate(Coordinate::GlobalId, 0);
        skippable(m, |skip, m| C::ticket(chain, index, skip, m).map(drop));
    }
}
