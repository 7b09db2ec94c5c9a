//! What the threads of a warp do together, as far as a machine has to know.

pub use gpu_compiler::ir::{Shuffle, WARP};
use gpu_compiler::scalar::op;
use gpu_macros::inline_all;

use super::{Coordinate, Direct, Distance, Handle, Machine, Prim, Val, Value, inspect, slot};

/// What a thread can ask about the warps of its block.
#[derive(Clone, Copy, PartialEq)]
pub enum Seat {
    /// Its position in its warp.
    Lane,
    /// Its warp's position in the block.
    Warp,
    /// The position of the block's last warp.
    LastWarp,
    /// How many threads the block's last warp has.
    LastLen,
}

/// Answers from the thread's coordinates.
#[inline_all]
pub(crate) fn seat<M: Machine>(seat: Seat, m: &mut M) -> M::Reg<u32> {
    let (one, mut rank) = (m.constant(1u32), m.constant(0u32));
    let mut threads = one;
    for axis in [2, 1, 0] {
        let (size, at) =
            (m.coordinate(Coordinate::BlockDim, axis), m.coordinate(Coordinate::ThreadIdx, axis));
        let (size, at) = (m.cast::<usize, u32>(size), m.cast::<usize, u32>(at));
        let before = m.binary::<op::Mul, u32>(rank, size);
        (rank, threads) = (m.binary::<op::Add, u32>(before, at), m.binary::<op::Mul, u32>(threads, size));
    }
    if let Seat::LastWarp | Seat::LastLen = seat {
        rank = m.binary::<op::Sub, u32>(threads, one);
    }
    let warp = m.constant(WARP as u32);
    let lane = m.binary::<op::Rem, u32>(rank, warp);
    match seat {
        Seat::Lane => lane,
        Seat::Warp | Seat::LastWarp => m.binary::<op::Div, u32>(rank, warp),
        Seat::LastLen => m.binary::<op::Add, u32>(lane, one),
    }
}

/// A variable as another lane holds it. Being direct, it is copied with all the variants of its enums, so
/// that the shuffles do not depend on the value.
struct Across<M: Machine> {
    own: Direct<M>,
    shuffle: Shuffle,
    by: M::Reg<u32>,
}

super::place::copy!([M: Machine] Across<M>);

#[inline_all]
impl<M: Machine> Handle<M> for Across<M> {
    const DIRECT: bool = true;

    fn field(self, offset: Distance, m: &mut M) -> Self {
        Self { own: self.own.field(offset, m), ..self }
    }

    fn element(self, index: M::Reg<usize>, stride: Distance, m: &mut M) -> Self {
        Self { own: self.own.element(index, stride, m), ..self }
    }

    fn load<T: Prim>(self, m: &mut M) -> M::Reg<T> {
        let own = self.own.load::<T>(m);
        m.shuffle::<T>(self.shuffle, own, self.by)
    }

    fn load_pointer(self, m: &mut M) -> M::Ptr {
        m.refuse(format_args!("a reference cannot go from one thread to another; pass an index instead"));
        self.own.load_pointer(m)
    }

    fn store<T: Prim>(self, _: M::Reg<T>, _: &mut M) {
        unreachable!("it is only copied from")
    }

    fn store_pointer(self, _: M::Ptr, _: &mut M) {
        unreachable!("it is only copied from")
    }

    fn pointer(self, _: &mut M) -> M::Ptr {
        unreachable!("it is only copied from")
    }

    fn local(self, _: &mut M) -> M::Local {
        unreachable!("it is only copied from")
    }
}

/// [`Machine::shuffle`] of each scalar of a value.
#[inline_all]
pub fn shuffled<M: Machine, T: Value>(
    shuffle: Shuffle,
    value: Val<M, T>,
    by: M::Reg<u32>,
    m: &mut M,
) -> Val<M, T> {
    inspect(value, m, |own, m| {
        let mut slot = slot::<M, T>();
        let theirs = T::new_variable(slot.as_mut_ptr(), m);
        T::copy_place(Across { own, shuffle, by }, theirs, m);
        T::read_place(theirs, m)
    })
}
