//! The reductions of buffers, as chains for the fused kernel.

use std::marker::PhantomData;

use gpu_macros::library;

use super::{
    Combine, Map, Sum, check_lengths,
    executor::Executor,
    fused::{
        Array, Chain, Dense, Division, Follow, Index, Indices, Mapped, Plain, Reducer, Step, Work, Zip,
        call_twin, operands, pass, reduce,
    },
    strategy::Strategy,
};
use crate::{
    BufferView, BufferViewMut, Result,
    in_kernels::{Machine, Val, borrow},
    prelude::*,
};

type Values<'a, T> = Mapped<Array<BufferView<'a, T>>, Follow<false>>;

fn values<T>(view: BufferView<'_, T>) -> Values<'_, T> {
    Mapped(Array(view), Follow)
}

/// What a reduction combines: a chain, and the view that gives it its length and its device.
pub(super) struct Terms<'a, T, C>(C, BufferView<'a, T>);

/// `map` of each element.
pub(super) fn terms<T, M>(
    view: BufferView<'_, T>,
    map: M,
) -> Terms<'_, T, Mapped<Values<'_, T>, Applying<M>>> {
    Terms(Mapped(values(view), Applying(Plain(map))), view)
}

impl<T: DeviceCopy, C: Chain<Item: DeviceCopy>> Terms<'_, T, C> {
    pub fn reduce(
        self,
        on: Executor<'_>,
        op: impl Combine<C::Item>,
        result: BufferViewMut<'_, C::Item, 0>,
    ) -> Result<()> {
        on.check_owner("input", self.1.device())?;
        reduce(on, self.0, 0..self.1.len(), Work::Light, &mut Combining(Plain(op), PhantomData), result)
    }

    /// Writes the total of each span, which is the strategy's.
    pub fn reduce_spans<O: Combine<C::Item>>(
        mut self,
        on: Executor<'_>,
        strategy: Strategy,
        span: usize,
        op: O,
        totals: BufferViewMut<'_, C::Item>,
    ) -> Result<()> {
        on.check_owner("input", self.1.device())?;
        let division = Division::of_spans::<Combining<O, C::Item>>(strategy, span);
        pass::<_, _, true>(
            on,
            &mut self.0,
            0..self.1.len(),
            division,
            &mut Combining(Plain(op), PhantomData),
            totals,
        )
    }
}

/// A [`Map`] as a step.
pub(super) struct Applying<M>(Plain<M>);

operands!([F: DeviceCopy] Applying<F> { 0: Plain<F> });

#[library]
fn apply<F: Map<T>, T>(map: &F, input: T) -> F::Output {
    map.apply(input)
}

impl<C: Chain<Item: 'static>, F: Map<C::Item>> Step<C> for Applying<F> {
    type Output = F::Output;
    type Static = F::Output;
    type Density = Dense;

    fn apply<M: Machine>(
        (map,): Self::State<M>,
        item: Val<M, C::Item>,
        _: Index<M>,
        _: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, F::Output>> {
        Some(call_twin::<M, (&F, (C::Item, ())), _, _, _, _>(
            apply::in_kernel,
            (borrow(map, m), (item, ())),
            m,
        ))
    }
}

/// A [`Combine`] as a reducer.
struct Combining<O, T>(Plain<O>, PhantomData<T>);

operands!([O: DeviceCopy, T] Combining<O, T> { 0: Plain<O> });

#[library]
fn identity<O: Combine<T>, T>(op: &O) -> T {
    op.identity()
}

#[library]
fn combine<O: Combine<T>, T>(op: &O, left: T, right: T) -> T {
    op.combine(left, right)
}

impl<O: Combine<T>, T: DeviceCopy> Reducer for Combining<O, T> {
    type Total = T;
    const COMMUTES: bool = O::COMMUTES;

    fn identity<M: Machine>((op,): Self::State<M>, m: &mut M) -> Val<M, T> {
        call_twin::<M, (&O, ()), T, _, _, _>(identity::in_kernel, (borrow(op, m), ()), m)
    }

    fn combine<M: Machine>((op,): Self::State<M>, left: Val<M, T>, right: Val<M, T>, m: &mut M) -> Val<M, T> {
        call_twin::<M, (&O, (T, (T, ()))), T, _, _, _>(
            combine::in_kernel,
            (borrow(op, m), (left, (right, ()))),
            m,
        )
    }
}

pub(super) fn run_dot<T: Scalar>(
    on: Executor<'_>,
    a: BufferView<'_, T>,
    b: BufferView<'_, T>,
    result: BufferViewMut<'_, T, 0>,
) -> Result<()> {
    check_lengths(("a", a.len()), ("b", b.len()))?;
    on.check_owner("b", b.device())?;
    Terms(Mapped(Zip(values(a), values(b)), Applying(Plain(Product))), a).reduce(on, Sum, result)
}

#[derive(Clone, Copy, DeviceCopy)]
struct Product;

#[device]
impl<T: Scalar> Map<(T, T)> for Product {
    type Output = T;

    fn apply(&self, (a, b): (T, T)) -> T {
        a * b
    }
}

/// Finds the first element that is equal to what `op`, which is `Min` or `Max`, reduces them all to.
pub(super) fn run_position<T: Scalar>(
    on: Executor<'_>,
    view: BufferView<'_, T>,
    op: impl Combine<T>,
    result: BufferViewMut<'_, usize, 0>,
) -> Result<()> {
    on.check_owner("result", result.device())?;
    let mut best = on.temporary(1)?;
    Terms(Zip(Indices, values(view)), view).reduce(on, Best(op), best.as_view_mut().reshape([])?)?;
    super::elementwise::run_map(on, best.as_view(), result.reshape([1])?, IndexOf)
}

#[derive(Clone, Copy, DeviceCopy)]
pub(super) struct Best<C>(pub C);

#[device]
impl<T: Scalar, C: Combine<T>> Combine<(usize, T)> for Best<C> {
    const COMMUTES: bool = true;

    fn identity(&self) -> (usize, T) {
        (usize::MAX, self.0.identity())
    }

    fn combine(&self, left: (usize, T), right: (usize, T)) -> (usize, T) {
        let value = self.0.combine(left.1, right.1);
        // Two NaNs tie, as two equal numbers do.
        let (left_wins, right_wins) = (left.1 == value, right.1 == value);
        let takes_left = if left_wins == right_wins { left.0 < right.0 } else { left_wins };
        if takes_left { left } else { right }
    }
}

#[derive(Clone, Copy, DeviceCopy)]
struct IndexOf;

#[device]
impl<T: Scalar> Map<(usize, T)> for IndexOf {
    type Output = usize;

    fn apply(&self, (index, _): (usize, T)) -> usize {
        index
    }
}
