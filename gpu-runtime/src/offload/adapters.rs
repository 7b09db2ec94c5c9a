//! A chain with its length, and the methods that make another of it.

use std::panic::Location;

use super::{IntoParallel, closure::Function, outcome::Successes};
use crate::{
    Error, Result,
    algorithms::fused::{
        Chain, Count, Dense, Filtered, Follow, Index, Indices, Literal, Mapped, Returns, Step, Store,
        Strided, Zip, hold, operands, snapshots,
    },
    in_kernels::{Machine, Val, Value, borrow, read},
};

/// What stands for rayon's `ParallelIterator`.
pub struct Parallel<C> {
    pub(super) chain: C,
    /// The number of indices, or why rayon would have panicked.
    pub(super) len: Result<usize>,
    writing: Writing,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Writing {
    None,
    /// The items have mutable references.
    Lent,
    /// A closure has been given those.
    Done,
}

/// The error for an argument at which rayon panics.
#[track_caller]
pub(super) fn invalid(why: &str) -> Error {
    let site = Location::caller();
    Error::InvalidInput(format!("{}:{}: {why}", site.file(), site.line()))
}

#[diagnostic::on_unimplemented(
    message = "after a filter the items have no indices, which this method needs",
    note = "as in rayon, call it before `filter` or `filter_map`"
)]
pub trait Indexed {}

#[diagnostic::do_not_recommend]
impl Indexed for Dense {}

impl<C: Chain> Parallel<C> {
    pub(super) fn new(len: Result<usize>, chain: C) -> Self {
        Self { chain, len, writing: Writing::None }
    }

    pub(super) fn over<S: Store>(len: Result<usize>, chain: C) -> Self {
        Self { chain, len, writing: if S::One::IS_MUTABLE_REFERENCE { Writing::Lent } else { Writing::None } }
    }

    pub(super) fn wrap<D>(self, wrap: impl FnOnce(C) -> D) -> Parallel<D> {
        Parallel { chain: wrap(self.chain), len: self.len, writing: self.writing }
    }

    pub(super) fn step<K>(self, step: K) -> Parallel<Mapped<C, K>> {
        self.wrap(|chain| Mapped(chain, step))
    }

    fn resize(self, len: impl FnOnce(usize) -> Result<usize>) -> Self {
        Self { len: self.len.and_then(len), ..self }
    }

    pub fn map<F: Function<Parameters = (C::Item, ())>>(mut self, map: F) -> Parallel<Mapped<C, Apply<F>>> {
        if self.writing == Writing::Lent {
            self.writing = Writing::Done;
        }
        self.step(Apply(map))
    }

    pub fn filter<'i, F>(self, keep: F) -> Parallel<Filter<C, F>>
    where
        C::Item: 'i,
        F: Function<Parameters = (&'i C::Item, ()), Output = bool>,
    {
        self.wrap(|chain| Filter(chain, keep))
    }

    pub fn filter_map<T, F>(self, map: F) -> Parallel<Mapped<Mapped<C, Apply<F>>, Successes>>
    where
        F: Function<Parameters = (C::Item, ()), Output = Option<T>>,
    {
        self.map(map).step(Successes)
    }

    pub fn copied<'a, T: Copy + 'a>(self) -> Parallel<Mapped<C, Follow<false>>>
    where
        C: Chain<Item = &'a T>,
    {
        self.step(Follow)
    }

    pub fn cloned<'a, T: Clone + 'a>(self) -> Parallel<Mapped<C, Follow<true>>>
    where
        C: Chain<Item = &'a T>,
    {
        self.step(Follow)
    }

    pub fn zip<Z: IntoParallel>(self, other: Z) -> Parallel<Zip<C, Z::Chain>>
    where
        C::Density: Indexed,
    {
        let other = other.into_range_or_elements();
        let len = self.len.and_then(|len| Ok(len.min(other.len?)));
        Parallel { chain: Zip(self.chain, other.chain), len, writing: self.writing.max(other.writing) }
    }

    pub fn enumerate(self) -> Parallel<Zip<Indices, C>>
    where
        C::Density: Indexed,
    {
        self.wrap(|chain| Zip(Indices, chain))
    }

    pub fn rev(self) -> Parallel<Strided<C, usize, Literal<1>, true>>
    where
        C::Density: Indexed,
    {
        let first = self.len.as_ref().map_or(0, |len| len.saturating_sub(1));
        self.wrap(|chain| Strided { chain, first, step: Literal })
    }

    #[track_caller]
    pub fn skip(mut self, count: usize) -> Parallel<Strided<C, usize, Literal<1>, false>>
    where
        C::Density: Indexed,
    {
        // rayon computes the items that it skips, though not those that other adapters leave out.
        if self.writing == Writing::Done && count > 0 {
            self.len = Err(invalid(
                "`skip` would leave out what a `map` before it writes; call it before the `map`",
            ));
        }
        let first = self.len.as_ref().map_or(0, |&len| len.min(count));
        self.resize(|len| Ok(len - first)).wrap(|chain| Strided { chain, first, step: Literal })
    }

    pub fn take(self, count: usize) -> Self
    where
        C::Density: Indexed,
    {
        self.resize(|len| Ok(len.min(count)))
    }

    #[track_caller]
    pub fn step_by<N: Count>(mut self, step: N) -> Parallel<Strided<C, Literal<0>, N, false>>
    where
        C::Density: Indexed,
    {
        if step.get() == 0 {
            self.len = Err(invalid("the step of `step_by` must not be zero"));
        }
        self.resize(|len| Ok(len.div_ceil(step.get()))).wrap(|chain| Strided { chain, first: Literal, step })
    }

    /// Any of the methods that only advise rayon's scheduler.
    pub fn hint(self) -> Self {
        self
    }

    pub fn sized_hint(self, _len: usize) -> Self {
        self
    }
}

/// The step of `map`.
pub struct Apply<F>(pub F);

operands!([F: Function] Apply<F> { 0: F });

impl<C: Chain, F: Function> Step<C> for Apply<F> {
    type Output = F::Output;
    type Static = F::Static;
    type Density = C::Density;

    fn apply<M: Machine>(
        (function,): Self::State<M>,
        item: Val<M, C::Item>,
        _: Index<M>,
        _: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, F::Output>> {
        Some(F::call(function, (item, ()), m))
    }
}

pub struct Filter<C, F>(C, F);

operands!([C: Chain, F: Function] Filter<C, F> { 0: C, 1: F });

impl<C: Chain, F: Function<Output = bool>> Chain for Filter<C, F> {
    type Item = C::Item;
    type Static = C::Static;
    type Ticket = C::Ticket;
    type Density = Filtered;

    fn ticket<M: Machine>(
        (chain, keep): Self::State<M>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, C::Ticket>> {
        hold(C::ticket(chain, index, skip, m)?, m, |ticket, m| {
            let item = C::redeem(chain, read(ticket, m), m);
            let is_kept = hold(item, m, |item, m| F::call(keep, (borrow(item, m), ()), m));
            m.exit_unless(is_kept.0, skip).then(|| read(ticket, m))
        })
    }

    fn redeem<M: Machine>(
        (chain, _): Self::State<M>,
        ticket: Val<M, C::Ticket>,
        m: &mut M,
    ) -> Val<M, C::Item> {
        C::redeem(chain, ticket, m)
    }
}

#[diagnostic::do_not_recommend]
impl<C: Returns, F: Function<Output = bool>> Returns for Filter<C, F> {
    snapshots!(C);

    fn on_host(&self, ticket: C::Ticket) -> C::Item {
        self.0.on_host(ticket)
    }
}

/// The tickets of a chain, as items.
pub struct Tickets<C>(pub C);

operands!([C: Chain] Tickets<C> { 0: C });

impl<C: Chain<Ticket: 'static>> Chain for Tickets<C> {
    type Item = C::Ticket;
    type Static = C::Ticket;
    type Ticket = C::Ticket;
    type Density = C::Density;

    fn ticket<M: Machine>(
        (chain,): Self::State<M>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, C::Ticket>> {
        C::ticket(chain, index, skip, m)
    }

    fn redeem<M: Machine>(_: Self::State<M>, ticket: Val<M, C::Ticket>, _: &mut M) -> Val<M, C::Ticket> {
        ticket
    }
}
