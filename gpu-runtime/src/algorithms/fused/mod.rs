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
mod reducer;
mod source;
mod symmetry;
mod twin;

use std::{marker::PhantomData, panic::Location};

pub use adapter::*;
pub use chain::*;
pub use control::*;
pub use operand::*;
pub use reduce::*;
pub use reducer::*;
pub use source::*;
pub use twin::*;

use super::executor::Executor;
use crate::{
    Grid, Result,
    in_kernels::{Coordinate, Description, Entry, FloatMode, Kernel, Machine, Site, launch},
};

/// What a kernel is traced for.
#[derive(Clone, Copy)]
struct Block {
    /// 0 if their number makes no difference.
    threads: usize,
    /// Whether a reduction must keep the order of its operands.
    keeps_order: bool,
}

/// A kernel, whose operands are its own parts.
trait Body: Operands {
    const NAME: &'static str;

    fn run<M: Machine>(state: Self::State<M>, block: Block, m: &mut M);

    fn kernel<const THREADS: usize, const KEEPS_ORDER: bool>(&self) -> KernelOf<Self> {
        KernelOf(const { &Kernel::new::<Fused<Self, THREADS, KEEPS_ORDER>>(false) }, PhantomData)
    }

    fn launch(&mut self, kernel: KernelOf<Self>, on: Executor<'_>, grid: Grid) -> Result<()> {
        // SAFETY: `bind` adds the operands that the entry describes.
        on.run(unsafe { launch(kernel.0, |bindings| self.bind(bindings)) }, grid)
    }
}

/// The kernel of a `B`, for some kind of block.
struct KernelOf<B>(&'static Kernel, PhantomData<B>);

struct Fused<B, const THREADS: usize, const KEEPS_ORDER: bool>(PhantomData<B>);

// SAFETY: the body receives the operands that it describes.
unsafe impl<B: Body, const THREADS: usize, const KEEPS_ORDER: bool> Entry for Fused<B, THREADS, KEEPS_ORDER> {
    const NAME: &'static str = B::NAME;
    const SITE: Site = Location::caller();
    const FLOATS: FloatMode = FloatMode::Exact;
    const SIMD: bool = true;

    fn describe(description: &mut Description) {
        describe_body::<B>(description);
    }

    fn run<M: Machine>(m: &mut M) {
        run_body::<B, M>(Block { threads: THREADS, keeps_order: KEEPS_ORDER }, m);
    }
}

// All kinds of block share these two.
#[inline(never)]
fn describe_body<B: Body>(description: &mut Description) {
    B::describe(description);
}

#[inline(never)]
fn run_body<B: Body, M: Machine>(block: Block, m: &mut M) {
    B::run(B::receive(&mut 0, m), block, m);
}

/// Computes each of the first `len` items of a chain in a thread of its own, for its effects.
pub fn run_each<C: Chain>(on: Executor<'_>, chain: C, len: usize) -> Result<()> {
    let mut body = Each(chain);
    body.launch(body.kernel::<0, false>(), on, len.into())
}

struct Each<C>(C);

operands!([C: Chain] Each<C> { 0: C });

impl<C: Chain> Body for Each<C> {
    const NAME: &'static str = "for_each";

    fn run<M: Machine>((chain,): Self::State<M>, _: Block, m: &mut M) {
        let index = m.coordinate(Coordinate::GlobalId, 0);
        skippable(m, |skip, m| C::ticket(chain, index, skip, m).map(drop));
    }
}
