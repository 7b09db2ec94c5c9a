//! A sequence whose items can be computed in any order.

use super::{Index, Operands};
use crate::in_kernels::{Machine, Val, Value, Variable};

/// Has an item, or a gap, at each index below a length that its owner keeps. No index is checked, and none is asked for twice.
///
/// An item may hold references, which can go neither to another thread nor to the host. So it comes in two steps. All the work
/// is in making its *ticket*, which is the item with the index of an element in the place of each reference to one.
pub trait Chain: Operands {
    type Item: Value;
    /// The item without its lifetimes, as twins take it.
    type Static: Value + 'static;
    type Ticket: Value;
    type Density: Density;

    /// Leaves the region `skip` at a gap.
    fn ticket<M: Machine>(
        state: Self::State<M>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, Self::Ticket>>;

    fn redeem<M: Machine>(
        state: Self::State<M>,
        ticket: Val<M, Self::Ticket>,
        m: &mut M,
    ) -> Val<M, Self::Item>;

    #[inline]
    fn item<M: Machine>(
        state: Self::State<M>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, Self::Item>> {
        Some(Self::redeem(state, Self::ticket(state, index, skip, m)?, m))
    }
}

impl<C: Chain> Chain for &mut C {
    type Item = C::Item;
    type Static = C::Static;
    type Ticket = C::Ticket;
    type Density = C::Density;

    fn ticket<M: Machine>(
        state: C::State<M>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, C::Ticket>> {
        C::ticket(state, index, skip, m)
    }

    fn redeem<M: Machine>(state: C::State<M>, ticket: Val<M, C::Ticket>, m: &mut M) -> Val<M, C::Item> {
        C::redeem(state, ticket, m)
    }
}

/// A chain whose tickets the host can redeem too. Its items are only read, so a thread may also take them from a *snapshot*, which
/// is a ticket with a copy of an element in the place of each index of one.
#[diagnostic::on_unimplemented(
    message = "`offload!` cannot return a reference into a buffer, or a mutable one",
    label = "this would return such items",
    note = "put `.copied()` before this, or `map` each item to a value"
)]
pub trait Returns: Chain {
    type Snapshot: Value;

    fn snapshot<M: Machine>(
        state: Self::State<M>,
        ticket: Val<M, Self::Ticket>,
        m: &mut M,
    ) -> Val<M, Self::Snapshot>;
    fn item_of<M: Machine>(
        state: Self::State<M>,
        snapshot: Variable<M, Self::Snapshot>,
        m: &mut M,
    ) -> Val<M, Self::Item>;

    fn on_host(&self, ticket: Self::Ticket) -> Self::Item;

    fn all_on_host(&self, tickets: Vec<Self::Ticket>) -> Vec<Self::Item> {
        tickets.into_iter().map(|ticket| self.on_host(ticket)).collect()
    }
}

/// The items of [`Returns`] for a chain whose tickets serve as snapshots, or that has those of its first part, a `C`.
macro_rules! snapshots {
    () => {
        snapshots!(Self::Ticket, |_, ticket, _| ticket, |state, ticket, m| {
            Self::redeem(state, $crate::in_kernels::read(ticket, m), m)
        });
    };
    ($inner:ident) => {
        snapshots!(
            $inner::Snapshot,
            |state, ticket, m| $inner::snapshot(state.0, ticket, m),
            |state, snapshot, m| { $inner::item_of(state.0, snapshot, m) }
        );
    };
    ($ty:ty, |$a:pat_param, $ticket:ident, $b:pat_param| $take:expr, |$c:pat_param, $snapshot:ident, $d:pat_param| $item:expr) => {
        type Snapshot = $ty;

        fn snapshot<M: Machine>(
            $a: Self::State<M>,
            $ticket: Val<M, Self::Ticket>,
            $b: &mut M,
        ) -> Val<M, $ty> {
            $take
        }

        fn item_of<M: Machine>(
            $c: Self::State<M>,
            $snapshot: $crate::in_kernels::Variable<M, $ty>,
            $d: &mut M,
        ) -> Val<M, Self::Item> {
            $item
        }
    };
}
pub(crate) use snapshots;

/// Whether a chain may have gaps.
pub trait Density {
    const IS_DENSE: bool;
}

pub enum Dense {}
pub enum Filtered {}

impl Density for Dense {
    const IS_DENSE: bool = true;
}

impl Density for Filtered {
    const IS_DENSE: bool = false;
}
