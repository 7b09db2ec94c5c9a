//! The chains that start from nothing else.

use super::{Array, Chain, Count, Dense, Index, Returns, Store, operands, snapshots};
use crate::{
    DeviceCopy,
    in_kernels::{Machine, Place, Val, element, op, read, refer},
};

/// The indices themselves.
pub struct Indices;

operands!([] Indices {});

impl Chain for Indices {
    type Item = usize;
    type Static = usize;
    type Ticket = usize;
    type Density = Dense;

    fn ticket<M: Machine>((): (), index: Index<M>, _: &mut M::Region, _: &mut M) -> Option<Val<M, usize>> {
        Some(Val(index))
    }

    fn redeem<M: Machine>((): (), index: Val<M, usize>, _: &mut M) -> Val<M, usize> {
        index
    }
}

impl Returns for Indices {
    snapshots!();

    fn on_host(&self, index: usize) -> usize {
        index
    }
}

impl<S: Store> Chain for Array<S> {
    type Item = S::One;
    type Static = &'static S::Element;
    type Ticket = usize;
    type Density = Dense;

    fn ticket<M: Machine>(
        _: Self::State<M>,
        index: Index<M>,
        _: &mut M::Region,
        _: &mut M,
    ) -> Option<Val<M, usize>> {
        Some(Val(index))
    }

    fn redeem<M: Machine>(elements: Self::State<M>, index: Val<M, usize>, m: &mut M) -> Val<M, S::One> {
        refer(element(elements, index.0, m), m)
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: DeviceCopy> Returns for Array<&'a [T]> {
    snapshots!(T, |elements, index, m| read(element(elements, index.0, m), m), |_, copy, m| refer(copy, m));

    fn on_host(&self, index: usize) -> &'a T {
        &self.0[index]
    }
}

/// Runs of `size` elements: windows if they `OVERLAP`, and otherwise chunks. Unless they are `EXACT`, the last may be shorter.
pub struct Runs<S, N, const OVERLAP: bool, const EXACT: bool> {
    pub array: Array<S>,
    pub size: N,
}

operands!([S: Store, N: Count, const OVERLAP: bool, const EXACT: bool] Runs<S, N, OVERLAP, EXACT> { array: Array<S>, size: N });

impl<S: Store, N: Count, const OVERLAP: bool, const EXACT: bool> Chain for Runs<S, N, OVERLAP, EXACT> {
    type Item = S::Many;
    type Static = &'static [S::Element];
    /// The index of the first element.
    type Ticket = usize;
    type Density = Dense;

    fn ticket<M: Machine>(
        (_, size): Self::State<M>,
        index: Index<M>,
        _: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, usize>> {
        let size = N::index(size, m);
        Some(Val(if OVERLAP { index } else { m.binary::<op::Mul, usize>(index, size) }))
    }

    fn redeem<M: Machine>(
        (elements, size): Self::State<M>,
        start: Val<M, usize>,
        m: &mut M,
    ) -> Val<M, S::Many> {
        let mut len = N::index(size, m);
        if !EXACT {
            let rest = m.binary::<op::Sub, usize>(elements.len, start.0);
            len = m.binary::<op::Min, usize>(len, rest);
        }
        refer(Place::new(element(elements, start.0, m).handle, len), m)
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: DeviceCopy, N: Count, const OVERLAP: bool, const EXACT: bool> Returns
    for Runs<&'a [T], N, OVERLAP, EXACT>
{
    snapshots!();

    fn on_host(&self, start: usize) -> &'a [T] {
        let rest = &self.array.0[start..];
        &rest[..rest.len().min(self.size.get())]
    }
}
