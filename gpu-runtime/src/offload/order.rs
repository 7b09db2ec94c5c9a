//! The reducers that pick one item: the first, the least or the greatest.

use std::{cmp::Ordering, marker::PhantomData};

use gpu_macros::library;

use super::closure::Function;
use crate::{
    __private::{
        Machine, MachineExt, Val, Value, Variable, borrow, capture, captured, library, op, ops, read,
        unspecified,
    },
    DeviceCopy,
    algorithms::fused::{Chain, Index, Operands, Reducer, call_twin, hold, operands},
};

/// An index and its ticket.
pub type Pick<T> = (usize, T);

/// The index of no item, which comes after all others.
pub const NONE: usize = usize::MAX;

fn no_pick<M: Machine, T: Value>(m: &mut M) -> Val<M, Pick<T>> {
    capture(Val::<M, usize>(m.constant(NONE)), unspecified(m), m)
}

/// Picks the item with the lowest index, from a chain of picks.
pub struct First<T>(pub PhantomData<T>);

operands!([T] First<T> {});

impl<T: DeviceCopy> Reducer for First<T> {
    type Total = Pick<T>;
    const COMMUTES: bool = true;

    fn identity<M: Machine>((): (), m: &mut M) -> Val<M, Pick<T>> {
        no_pick(m)
    }

    fn combine<M: Machine>(
        (): (),
        left: Val<M, Pick<T>>,
        right: Val<M, Pick<T>>,
        m: &mut M,
    ) -> Val<M, Pick<T>> {
        in_order(left, right, m, |earlier, _, m| read(earlier, m))
    }
}

/// Runs `body` with two picks, of which the first has the lower index.
fn in_order<M: Machine, T: Value>(
    left: Val<M, Pick<T>>,
    right: Val<M, Pick<T>>,
    m: &mut M,
    body: impl FnOnce(Variable<M, Pick<T>>, Variable<M, Pick<T>>, &mut M) -> Val<M, Pick<T>>,
) -> Val<M, Pick<T>> {
    hold(left, m, |left, m| {
        hold(right, m, |right, m| {
            let [first, second] = [left, right].map(|pick| read(captured(pick, m).0, m).0);
            let are_swapped = m.compare::<op::Lt, usize>(second, first);
            m.when(are_swapped, |m| {
                let later = read(left, m);
                <Pick<T>>::copy_place(right.handle, left.handle, m);
                Value::write_place(later, right.handle, m);
            });
            body(left, right, m)
        })
    })
}

/// Picks the first of the least items of its own chain, or the last of the `GREATEST`.
pub struct Extreme<C, O, const GREATEST: bool>(pub C, pub O);

operands!([C: Chain, O: Order, const GREATEST: bool] Extreme<C, O, GREATEST> { 0: C, 1: O });

impl<C: Chain<Ticket: DeviceCopy>, O: Order, const GREATEST: bool> Reducer for Extreme<C, O, GREATEST> {
    type Total = Pick<C::Ticket>;
    const COMMUTES: bool = true;

    fn identity<M: Machine>(_: Self::State<M>, m: &mut M) -> Val<M, Self::Total> {
        no_pick(m)
    }

    fn combine<M: Machine>(
        (chain, order): Self::State<M>,
        left: Val<M, Self::Total>,
        right: Val<M, Self::Total>,
        m: &mut M,
    ) -> Val<M, Self::Total> {
        in_order(left, right, m, |earlier, later, m| {
            let index = read(captured(later, m).0, m).0;
            let are_both_items = m.compare_to::<op::Ne, usize>(index, NONE);
            m.when(are_both_items, |m| {
                let [a, b] = [earlier, later].map(|pick| C::redeem(chain, read(captured(pick, m).1, m), m));
                let ordering = hold(a, m, |a, m| hold(b, m, |b, m| O::compare(order, a, b, m)));
                let sign = Ordering::cast_value::<M, i8>(ordering, m);
                let later_wins = match GREATEST {
                    true => m.compare_to::<op::Le, i8>(sign, 0),
                    false => m.compare_to::<op::Gt, i8>(sign, 0),
                };
                m.when(later_wins, |m| Self::Total::copy_place(later.handle, earlier.handle, m));
            });
            read(earlier, m)
        })
    }

    fn term<M: Machine, Indices: Chain>(
        (chain, _): Self::State<M>,
        _: Indices::State<M>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, Self::Total>> {
        Some(capture(Val::<M, usize>(index), C::ticket(chain, index, skip, m)?, m))
    }
}

/// A comparison of two items.
pub trait Order: Operands {
    fn compare<M: Machine, T: Value>(
        state: Self::State<M>,
        a: Variable<M, T>,
        b: Variable<M, T>,
        m: &mut M,
    ) -> Val<M, Ordering>;
}

/// `Ord`, with its twins.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no order that a device can use",
    label = "this needs `Ord`",
    note = "floats are not `Ord`: compare them with `total_cmp` in `min_by` or `max_by`, and sort them with `algorithms::sort`",
    note = "a type of your own needs `#[device]`, as do its impls of `PartialOrd` and `Ord` unless they are derived"
)]
pub trait Ordered: Ord + library::Ord + ops::PartialOrd + Value + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Ord + library::Ord + ops::PartialOrd + Value + 'static> Ordered for T {}

#[library]
fn compare<T: Ord>(a: &T, b: &T) -> Ordering {
    Ord::cmp(a, b)
}

/// The order of `K`, which is the items' type.
pub struct Natural<K>(pub PhantomData<K>);

operands!([K] Natural<K> {});

impl<K: Ordered> Order for Natural<K> {
    fn compare<M: Machine, T: Value>(
        (): (),
        a: Variable<M, T>,
        b: Variable<M, T>,
        m: &mut M,
    ) -> Val<M, Ordering> {
        let [a, b] = [a, b].map(|item| borrow(Variable::<M, K>::sized(item.handle), m));
        call_twin::<M, (&K, (&K, ())), _, _, _, _>(compare::in_kernel, (a, (b, ())), m)
    }
}

pub struct By<F>(pub F);

operands!([F: Function] By<F> { 0: F });

impl<F: Function<Output = Ordering>> Order for By<F> {
    fn compare<M: Machine, T: Value>(
        (compare,): Self::State<M>,
        a: Variable<M, T>,
        b: Variable<M, T>,
        m: &mut M,
    ) -> Val<M, Ordering> {
        F::call(compare, (borrow(a, m), (borrow(b, m), ())), m)
    }
}

pub struct ByKey<F>(pub F);

operands!([F: Function] ByKey<F> { 0: F });

impl<F: Function<Static: Ordered>> Order for ByKey<F> {
    fn compare<M: Machine, T: Value>(
        (key,): Self::State<M>,
        a: Variable<M, T>,
        b: Variable<M, T>,
        m: &mut M,
    ) -> Val<M, Ordering> {
        let [a, b] = [a, b].map(|item| F::call(key, (borrow(item, m), ()), m));
        hold(a, m, |a, m| hold(b, m, |b, m| Natural::<F::Static>::compare((), a, b, m)))
    }
}
