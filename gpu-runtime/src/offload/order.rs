//! The reducers that pick one item: the first, the least or the greatest.

use std::{cmp::Ordering, marker::PhantomData};

use gpu_macros::library;

use super::closure::Function;
use crate::{
    DeviceCopy,
    algorithms::{
        fused::{
            Chain, Index, Operands, Reducer, Returns, Terms, Visit, call_twin, fold, hold, operands, respell,
            skippable, split,
        },
        merge::Ordered,
    },
    in_kernels::{
        Machine, MachineExt, PlaceType, Prim, Val, Value, Variable, assign, borrow, capture, captured,
        declare, op, read, register, slot, unspecified,
    },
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

/// The largest snapshot that is worth its copying.
const SNAPSHOT_BYTES: usize = 128;

impl<C: Chain, O: Order, const GREATEST: bool> Extreme<C, O, GREATEST> {
    fn later_wins<M: Machine>(
        order: O::State<M>,
        [earlier, later]: [Val<M, C::Item>; 2],
        m: &mut M,
    ) -> M::Reg<bool> {
        let ordering = hold(earlier, m, |a, m| hold(later, m, |b, m| O::compare(order, a, b, m)));
        let sign = Ordering::cast_value::<M, i8>(ordering, m);
        if GREATEST { m.compare_to::<op::Le, i8>(sign, 0) } else { m.compare_to::<op::Gt, i8>(sign, 0) }
    }
}

impl<C: Returns<Ticket: DeviceCopy>, O: Order, const GREATEST: bool> Reducer for Extreme<C, O, GREATEST> {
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
                let items = [earlier, later].map(|pick| C::redeem(chain, read(captured(pick, m).1, m), m));
                let later_wins = Self::later_wins(order, items, m);
                m.when(later_wins, |m| Self::Total::copy_place(later.handle, earlier.handle, m));
            });
            read(earlier, m)
        })
    }

    /// A thread's items come in order, and a snapshot spares it loading the best one again for each.
    fn accumulate<M: Machine>(
        (chain, order): Self::State<M>,
        terms: Terms<'_, M, Self::Total>,
        indices: Visit<'_, M>,
        m: &mut M,
    ) -> Val<M, Self::Total> {
        if const { O::IS_NATURAL && C::Item::IS_SCALAR } {
            return extreme_number::<M, C::Ticket, GREATEST>(terms, indices, m);
        } else if const { size_of::<C::Snapshot>() > SNAPSHOT_BYTES } {
            return fold::<M, Self>((chain, order), terms, indices, m);
        }
        let slots = &mut (slot(), slot(), slot(), slot(), slot());
        let [has_pick, wins] =
            [&mut slots.0, &mut slots.1].map(|slot| declare(Val::<M, bool>(m.constant(false)), slot, "", m));
        let pick = declare(no_pick::<M, C::Ticket>(m), &mut slots.2, "", m);
        let [best, next] =
            [&mut slots.3, &mut slots.4].map(|slot| declare(unspecified::<M, C::Snapshot>(m), slot, "", m));
        let offer = |candidate: Variable<M, Self::Total>, m: &mut M| {
            assign(C::snapshot(chain, read(captured(candidate, m).1, m), m), next, m);
            assign(Val::<M, bool>(m.constant(true)), wins, m);
            let has_rival = read(has_pick, m).0;
            m.when(has_rival, |m| {
                let items = [best, next].map(|snapshot| C::item_of(chain, snapshot, m));
                assign(Val::<M, bool>(Self::later_wins(order, items, m)), wins, m);
            });
            let wins = read(wins, m).0;
            m.when(wins, |m| {
                Self::Total::copy_place(candidate.handle, pick.handle, m);
                C::Snapshot::copy_place(next.handle, best.handle, m);
            });
            assign(Val::<M, bool>(m.constant(true)), has_pick, m);
        };
        indices(
            &mut |index, m| skippable(m, |skip, m| terms(index, skip, m).map(|term| hold(term, m, offer))),
            m,
        );
        read(pick, m)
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

/// A thread's pick among scalars, which are their own tickets. Equal ones are alike, so it keeps no index.
fn extreme_number<M: Machine, T: Value, const GREATEST: bool>(
    terms: Terms<'_, M, Pick<T>>,
    indices: Visit<'_, M>,
    m: &mut M,
) -> Val<M, Pick<T>> {
    let slots = &mut (slot(), slot());
    let has_pick = declare(Val::<M, bool>(m.constant(false)), &mut slots.0, "", m);
    let best = declare(unspecified::<M, T::VariantTag>(m), &mut slots.1, "", m);
    let offer = |term, m: &mut M| {
        let next = T::cast_value::<M, T::VariantTag>(split::<M, usize, T>(term, m).1, m);
        let (has_rival, rival) = (read(has_pick, m).0, register(read(best, m), m));
        let better = match GREATEST {
            true => m.binary::<op::Max, T::VariantTag>(rival, next),
            false => m.binary::<op::Min, T::VariantTag>(rival, next),
        };
        assign(T::VariantTag::wrap_register(m.select::<T::VariantTag>(has_rival, better, next)), best, m);
        assign(Val::<M, bool>(m.constant(true)), has_pick, m);
    };
    indices(&mut |index, m| skippable(m, |skip, m| terms(index, skip, m).map(|term| offer(term, m))), m);
    let (has_pick, zero, none) = (read(has_pick, m).0, m.constant(0), m.constant(NONE));
    capture(Val::<M, usize>(m.select::<usize>(has_pick, zero, none)), respell(read(best, m), m), m)
}

/// A comparison of two items.
pub trait Order: Operands {
    /// Whether it is that of `Ord`.
    const IS_NATURAL: bool = false;

    fn compare<M: Machine, T: Value>(
        state: Self::State<M>,
        a: Variable<M, T>,
        b: Variable<M, T>,
        m: &mut M,
    ) -> Val<M, Ordering>;
}

#[library]
fn compare<T: Ord>(a: &T, b: &T) -> Ordering {
    Ord::cmp(a, b)
}

/// The order of `K`, which is the items' type.
pub struct Natural<K>(pub PhantomData<K>);

operands!([K] Natural<K> {});

impl<K: Ordered> Order for Natural<K> {
    const IS_NATURAL: bool = true;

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
