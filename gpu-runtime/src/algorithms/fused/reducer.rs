//! The operation of a reduction.

use super::{Chain, Index, Operands, hold, respell, skippable};
use crate::{
    DeviceCopy,
    in_kernels::{Machine, Val, Value, read},
};

/// Makes the term at an index, or leaves the region at a gap.
pub type Terms<'a, M, T> = &'a dyn Fn(Index<M>, &mut <M as Machine>::Region, &mut M) -> Option<Val<M, T>>;

/// Visits a thread's indices, which rise.
pub type Visit<'a, M> = &'a dyn Fn(&mut dyn FnMut(Index<M>, &mut M), &mut M);

/// An associative operation with an identity.
pub trait Reducer: Operands {
    type Total: DeviceCopy;
    /// Whether the operands are known to commute. Otherwise `left` stands for the earlier items.
    const COMMUTES: bool;

    fn identity<M: Machine>(state: Self::State<M>, m: &mut M) -> Val<M, Self::Total>;

    fn combine<M: Machine>(
        state: Self::State<M>,
        left: Val<M, Self::Total>,
        right: Val<M, Self::Total>,
        m: &mut M,
    ) -> Val<M, Self::Total>;

    /// What stands for an index in the first pass. Unless this is overridden, the chain's items must be totals.
    #[inline]
    fn term<M: Machine, C: Chain>(
        _state: Self::State<M>,
        chain: C::State<M>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, Self::Total>> {
        Some(respell(C::item(chain, index, skip, m)?, m))
    }

    /// A thread's total in the first pass, for a reducer that has a quicker way to it than [`fold`].
    #[inline]
    fn accumulate<M: Machine>(
        state: Self::State<M>,
        terms: Terms<'_, M, Self::Total>,
        indices: Visit<'_, M>,
        m: &mut M,
    ) -> Val<M, Self::Total> {
        fold::<M, Self>(state, terms, indices, m)
    }
}

/// Combines the terms at a thread's indices.
pub fn fold<M: Machine, O: Reducer>(
    op: O::State<M>,
    terms: Terms<'_, M, O::Total>,
    indices: Visit<'_, M>,
    m: &mut M,
) -> Val<M, O::Total> {
    hold(O::identity(op, m), m, |total, m| {
        let mut add = |index, m: &mut M| {
            skippable(m, |skip, m| {
                let term = terms(index, skip, m)?;
                Value::write_place(O::combine(op, read(total, m), term, m), total.handle, m);
                Some(())
            });
        };
        indices(&mut add, m);
        read(total, m)
    })
}
