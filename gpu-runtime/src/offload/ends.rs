//! The methods that run a chain. Each takes the first argument of `offload!` last.
//!
//! Those that can be queued take an executor. One whose name ends in `_into` leaves its result in a buffer.

use std::{cmp::Ordering, marker::PhantomData, ops::Range};

use super::{
    Parallel,
    adapters::{Indexed, Tickets},
    closure::Function,
    order::{By, ByKey, Extreme, First, NONE, Natural, Order, Pick},
    outcome::{Failures, Outcome, Successes},
    totals::{Counting, Folding, Multiplying, Summing},
};
use crate::{
    BufferViewMut, Device, DeviceCopy, Result,
    algorithms::{
        executor::{Executor, wait_for},
        fused::{Chain, Indices, Mapped, Reducer, Returns, Work, Zip, reduce, run_each},
        merge::Ordered,
    },
    in_kernels::library::{Product, Sum},
};

/// A search on the CPU looks at so many items first, and then at three times as many as it has seen.
const FIRST_WAVE: usize = 1 << 14;

fn total<C: Chain, O: Reducer>(
    device: &Device,
    chain: C,
    indices: Range<usize>,
    op: &mut O,
) -> Result<O::Total> {
    wait_for(device, |on, result| reduce(on, chain, indices, Work::Unknown, op, result))
}

/// The first item at some indices of a chain, with its index.
pub(super) fn first_in<C: Chain<Item: DeviceCopy>>(
    device: &Device,
    chain: C,
    indices: Range<usize>,
) -> Result<Option<Pick<C::Item>>> {
    let pick: Pick<C::Item> = total(device, Zip(Indices, chain), indices, &mut First(PhantomData))?;
    Ok((pick.0 != NONE).then_some(pick))
}

/// The same for a whole chain. On the CPU, where a launch costs little, few items after that are computed.
fn first<C: Chain<Item: DeviceCopy>>(
    device: &Device,
    mut chain: C,
    len: usize,
) -> Result<Option<Pick<C::Item>>> {
    let mut wave = 0..if device.is_host() { len.min(FIRST_WAVE) } else { len };
    loop {
        let pick = first_in(device, &mut chain, wave.clone())?;
        if pick.is_some() || wave.end == len {
            return Ok(pick);
        }
        wave = wave.end..len.min(wave.end.saturating_mul(4));
    }
}

/// Each line is an end and its form for a buffer, their generics, parameters and bounds, the total, and the reducer.
macro_rules! folds {
    ($($name:ident $into:ident [$($generics:tt)*] ($($argument:ident: $ty:ty),*) [$($bounds:tt)*] -> $total:ty = $op:expr;)*) => {$(
        pub fn $name<$($generics)*>(self, $($argument: $ty,)* device: &Device) -> Result<$total> where $($bounds)* {
            total(device, self.chain, 0..self.len?, &mut $op)
        }

        pub fn $into<'r, $($generics)*>(
            self,
            $($argument: $ty,)*
            on: Executor<'_>,
            result: impl Into<BufferViewMut<'r, $total, 0>>,
        ) -> Result<()>
        where
            $($bounds)*
        {
            let len = self.len?;
            on.at_once(|on| reduce(on, self.chain, 0..len, Work::Unknown, &mut $op, result.into()))
        }
    )*};
}

/// Each line is the three ends for the least items, or for the greatest.
macro_rules! extremes {
    ($($name:ident $by:ident $by_key:ident: $greatest:literal;)*) => {$(
        pub fn $name(self, device: &Device) -> Result<Option<C::Item>>
        where
            C: Returns<Ticket: DeviceCopy, Static: Ordered>,
        {
            self.extreme::<_, $greatest>(Natural::<C::Static>(PhantomData), device)
        }

        pub fn $by<'i, F>(self, compare: F, device: &Device) -> Result<Option<C::Item>>
        where
            C: Returns<Ticket: DeviceCopy, Item: 'i>,
            F: Function<Parameters = (&'i C::Item, (&'i C::Item, ())), Output = Ordering>,
        {
            self.extreme::<_, $greatest>(By(compare), device)
        }

        pub fn $by_key<'i, F>(self, key: F, device: &Device) -> Result<Option<C::Item>>
        where
            C: Returns<Ticket: DeviceCopy, Item: 'i>,
            F: Function<Parameters = (&'i C::Item, ()), Static: Ordered>,
        {
            self.extreme::<_, $greatest>(ByKey(key), device)
        }
    )*};
}

impl<C: Chain> Parallel<C> {
    pub fn for_each<F>(self, action: F, on: Executor<'_>) -> Result<()>
    where
        F: Function<Parameters = (C::Item, ()), Output = ()>,
    {
        let Parallel { chain, len, .. } = self.map(action);
        run_each(on, chain, len?)
    }

    pub fn try_for_each<F>(self, action: F, device: &Device) -> Result<F::Output>
    where
        F: Function<Parameters = (C::Item, ()), Output: Outcome<Success = (), Failure: DeviceCopy>>,
    {
        let Parallel { chain, len, .. } = self.map(action);
        let failure = first(device, Mapped(chain, Failures(())), len?)?;
        Ok(Outcome::on_host(failure.map_or(Ok(()), |(_, failure)| Err(failure))))
    }

    folds! {
        sum sum_into [S] () [S: DeviceCopy + Sum<C::Static> + Sum<S>] -> S = Summing::<S, C::Static>(PhantomData);
        product product_into [S] () [S: DeviceCopy + Product<C::Static> + Product<S>] -> S
            = Multiplying::<S, C::Static>(PhantomData);
        count count_into [] () [] -> usize = Counting;
        reduce reduce_into [I, F] (identity: I, op: F) [
            C::Item: DeviceCopy,
            I: Function<Parameters = (), Output = C::Item>,
            F: Function<Parameters = (C::Item, (C::Item, ())), Output = C::Item>,
        ] -> C::Item = Folding(identity, op);
    }

    extremes! {
        min min_by min_by_key: false;
        max max_by max_by_key: true;
    }

    fn extreme<O: Order, const GREATEST: bool>(self, order: O, device: &Device) -> Result<Option<C::Item>>
    where
        C: Returns<Ticket: DeviceCopy>,
    {
        let mut op = Extreme::<C, O, GREATEST>(self.chain, order);
        let (index, ticket) = total(device, Indices, 0..self.len?, &mut op)?;
        Ok((index != NONE).then(|| op.0.on_host(ticket)))
    }

    pub fn any<F>(self, test: F, device: &Device) -> Result<bool>
    where
        F: Function<Parameters = (C::Item, ()), Output = bool, Static = bool>,
    {
        let Parallel { chain, len, .. } = self.map(test).step(Successes);
        Ok(first(device, chain, len?)?.is_some())
    }

    pub fn all<F>(self, test: F, device: &Device) -> Result<bool>
    where
        F: Function<Parameters = (C::Item, ()), Output = bool>,
    {
        self.try_for_each(test, device)
    }

    pub fn position_first<F>(self, test: F, device: &Device) -> Result<Option<usize>>
    where
        C::Density: Indexed,
        F: Function<Parameters = (C::Item, ()), Output = bool, Static = bool>,
    {
        let Parallel { chain, len, .. } = self.map(test).step(Successes);
        Ok(first(device, chain, len?)?.map(|(index, ())| index))
    }

    pub fn find_first<'i, F>(self, test: F, device: &Device) -> Result<Option<C::Item>>
    where
        C: Returns<Ticket: DeviceCopy, Item: 'i>,
        F: Function<Parameters = (&'i C::Item, ()), Output = bool>,
    {
        let Parallel { mut chain, len, .. } = self.filter(test);
        let found = first(device, Tickets(&mut chain), len?)?;
        Ok(found.map(|(_, ticket)| chain.on_host(ticket)))
    }
}
