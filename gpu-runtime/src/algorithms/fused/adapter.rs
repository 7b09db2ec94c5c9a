//! The chains that are made of others.

use super::{Chain, Count, Dense, Density, Index, Operands, Returns, operands, snapshots, split};
use crate::in_kernels::{Machine, Reference, Val, Value, capture, captured, clone, op, read, referent};

/// Makes new items of those of a `C`, and may leave some out.
pub trait Step<C: Chain>: Operands {
    type Output: Value;
    type Static: Value + 'static;
    type Density: Density;

    fn apply<M: Machine>(
        state: Self::State<M>,
        item: Val<M, C::Item>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, Self::Output>>;
}

/// The results of a step, which are their own tickets.
pub struct Mapped<C, K>(pub C, pub K);

operands!([C: Chain, K: Step<C>] Mapped<C, K> { 0: C, 1: K });

impl<C: Chain, K: Step<C>> Chain for Mapped<C, K> {
    type Item = K::Output;
    type Static = K::Static;
    type Ticket = K::Output;
    type Density = K::Density;

    fn ticket<M: Machine>(
        (chain, step): Self::State<M>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, K::Output>> {
        K::apply(step, C::item(chain, index, skip, m)?, index, skip, m)
    }

    fn redeem<M: Machine>(_: Self::State<M>, item: Val<M, K::Output>, _: &mut M) -> Val<M, K::Output> {
        item
    }
}

impl<C: Chain, K: Step<C>> Returns for Mapped<C, K> {
    snapshots!();

    fn on_host(&self, item: K::Output) -> K::Output {
        item
    }

    fn all_on_host(&self, items: Vec<K::Output>) -> Vec<K::Output> {
        items
    }
}

/// Copies or `CLONES` what each item refers to.
pub struct Follow<const CLONES: bool>;

operands!([const CLONES: bool] Follow<CLONES> {});

impl<C: Chain<Item: Reference<Referent = T>>, T: Value + 'static, const CLONES: bool> Step<C>
    for Follow<CLONES>
{
    type Output = T;
    type Static = T;
    type Density = C::Density;

    fn apply<M: Machine>(
        (): (),
        item: Val<M, C::Item>,
        _: Index<M>,
        _: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, T>> {
        let place = referent(item, m);
        Some(if const { CLONES } { clone(place.handle, m) } else { read(place, m) })
    }
}

/// Pairs of the items of two dense chains.
pub struct Zip<A, B>(pub A, pub B);

operands!([A: Chain, B: Chain] Zip<A, B> { 0: A, 1: B });

impl<A: Chain, B: Chain> Chain for Zip<A, B> {
    type Item = (A::Item, B::Item);
    type Static = (A::Static, B::Static);
    type Ticket = (A::Ticket, B::Ticket);
    type Density = Dense;

    fn ticket<M: Machine>(
        (a, b): Self::State<M>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, Self::Ticket>> {
        Some(capture(A::ticket(a, index, skip, m)?, B::ticket(b, index, skip, m)?, m))
    }

    fn redeem<M: Machine>(
        (a, b): Self::State<M>,
        tickets: Val<M, Self::Ticket>,
        m: &mut M,
    ) -> Val<M, Self::Item> {
        let (first, second) = split(tickets, m);
        capture(A::redeem(a, first, m), B::redeem(b, second, m), m)
    }

    /// Spares the compilers a pair of tickets.
    fn item<M: Machine>(
        (a, b): Self::State<M>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, Self::Item>> {
        Some(capture(A::item(a, index, skip, m)?, B::item(b, index, skip, m)?, m))
    }
}

#[diagnostic::do_not_recommend]
impl<A: Returns, B: Returns> Returns for Zip<A, B> {
    snapshots!(
        (A::Snapshot, B::Snapshot),
        |(a, b), tickets, m| {
            let (first, second) = split(tickets, m);
            capture(A::snapshot(a, first, m), B::snapshot(b, second, m), m)
        },
        |(a, b), snapshots, m| {
            let (first, second) = captured(snapshots, m);
            capture(A::item_of(a, first, m), B::item_of(b, second, m), m)
        }
    );

    fn on_host(&self, (first, second): Self::Ticket) -> Self::Item {
        (self.0.on_host(first), self.1.on_host(second))
    }
}

/// Every `step`th item of a dense chain, from `first` on or `BACKWARDS` from there.
pub struct Strided<C, F, N, const BACKWARDS: bool> {
    pub chain: C,
    pub first: F,
    pub step: N,
}

operands!([C: Chain, F: Count, N: Count, const BACKWARDS: bool] Strided<C, F, N, BACKWARDS> { chain: C, first: F, step: N });

impl<C: Chain, F: Count, N: Count, const BACKWARDS: bool> Chain for Strided<C, F, N, BACKWARDS> {
    type Item = C::Item;
    type Static = C::Static;
    type Ticket = C::Ticket;
    type Density = Dense;

    fn ticket<M: Machine>(
        (chain, first, step): Self::State<M>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, C::Ticket>> {
        let (first, step) = (F::index(first, m), N::index(step, m));
        let distance = m.binary::<op::Mul, usize>(index, step);
        let index = match BACKWARDS {
            true => m.binary::<op::Sub, usize>(first, distance),
            false => m.binary::<op::Add, usize>(first, distance),
        };
        C::ticket(chain, index, skip, m)
    }

    fn redeem<M: Machine>(
        (chain, ..): Self::State<M>,
        ticket: Val<M, C::Ticket>,
        m: &mut M,
    ) -> Val<M, C::Item> {
        C::redeem(chain, ticket, m)
    }
}

#[diagnostic::do_not_recommend]
impl<C: Returns, F: Count, N: Count, const BACKWARDS: bool> Returns for Strided<C, F, N, BACKWARDS> {
    snapshots!(C);

    fn on_host(&self, ticket: C::Ticket) -> C::Item {
        self.chain.on_host(ticket)
    }
}
