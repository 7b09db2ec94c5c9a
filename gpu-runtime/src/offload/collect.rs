//! `collect`. The chain writes each item at its own index, and if it has gaps a selection then closes them.

use std::marker::PhantomData;

use super::{
    Parallel,
    adapters::{Indexed, Tickets},
    ends::first_in,
    outcome::{Failures, Outcome},
};
use crate::{
    Buffer, BufferViewMut, Device, DeviceCopy, Error, Result,
    algorithms::{
        executor::Executor,
        fused::{
            Array, Chain, Dense, Density, Index, Mapped, Operands, Returns, Room, Step, operands, run_each,
        },
        select::selection,
    },
    in_kernels::{Description, Machine, Val, Value, assign, element, unit},
    memory::Bindings,
};

/// Takes an item for some of the indices.
pub trait Sink: Operands {
    fn put<M: Machine, T: Value>(state: Self::State<M>, index: Index<M>, item: Val<M, T>, m: &mut M);
}

impl Sink for () {
    fn put<M: Machine, T: Value>((): (), _: Index<M>, _: Val<M, T>, _: &mut M) {}
}

/// Room for an item at each index. Where there may be gaps, each has a flag that is set when it is written.
pub struct Slots<'a, T, D> {
    items: Array<Room<'a, T>>,
    flags: Option<Array<Room<'a, bool>>>,
    density: PhantomData<D>,
}

type State<O, M> = <O as Operands>::State<M>;

impl<'a, T: DeviceCopy> Slots<'a, T, Dense> {
    pub(super) fn dense(room: Room<'a, T>) -> Self {
        Self { items: Array(room), flags: None, density: PhantomData }
    }
}

impl<'a, T: DeviceCopy, D: Density> Operands for Slots<'a, T, D> {
    type State<M: Machine> = (State<Array<Room<'a, T>>, M>, Option<State<Array<Room<'a, bool>>, M>>);

    fn describe(description: &mut Description) {
        description.add::<&mut [T]>("results");
        if !D::IS_DENSE {
            description.add::<&mut [bool]>("flags");
        }
    }

    fn bind<'k>(&'k mut self, bindings: &mut Bindings<'k>) {
        self.items.bind(bindings);
        self.flags.iter_mut().for_each(|flags| flags.bind(bindings));
    }

    fn receive<M: Machine>(next: &mut usize, m: &mut M) -> Self::State<M> {
        (Array::<Room<T>>::receive(next, m), (!D::IS_DENSE).then(|| Array::<Room<bool>>::receive(next, m)))
    }
}

impl<T: DeviceCopy, D: Density> Sink for Slots<'_, T, D> {
    fn put<M: Machine, I: Value>(
        (items, flags): Self::State<M>,
        index: Index<M>,
        item: Val<M, I>,
        m: &mut M,
    ) {
        assign(item, element(items, index, m), m);
        if let Some(flags) = flags {
            assign(Val::<M, bool>(m.constant(true)), element(flags, index, m), m);
        }
    }
}

/// Gives each item to a sink.
pub struct Put<S>(pub S);

operands!([S: Sink] Put<S> { 0: S });

impl<C: Chain, S: Sink> Step<C> for Put<S> {
    type Output = ();
    type Static = ();
    type Density = C::Density;

    fn apply<M: Machine>(
        (sink,): Self::State<M>,
        item: Val<M, C::Item>,
        index: Index<M>,
        _: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, ()>> {
        S::put(sink, index, item, m);
        Some(unit(m))
    }
}

/// A `Vec` or a `Buffer`.
pub trait Collection: Sized {
    type Element: DeviceCopy;

    /// Has `fill` write `len` slots, all of them if they are dense, unless it fails.
    fn filled<D: Density, E>(
        device: &Device,
        len: usize,
        fill: impl FnOnce(Slots<'_, Self::Element, D>) -> Result<Result<(), E>>,
    ) -> Result<Result<Self, E>>;
}

impl<T: DeviceCopy> Collection for Buffer<T> {
    type Element = T;

    fn filled<D: Density, E>(
        device: &Device,
        len: usize,
        fill: impl FnOnce(Slots<'_, T, D>) -> Result<Result<(), E>>,
    ) -> Result<Result<Self, E>> {
        // A selection also reads the gaps, which on the host must have been written.
        let mut items = Buffer::allocate(device, [len], !D::IS_DENSE && device.is_host())?;
        let mut flags = (!D::IS_DENSE).then(|| device.zeros(len)).transpose()?;
        let slots = Slots {
            items: Array(Room::Device(items.as_view_mut())),
            flags: flags.as_mut().map(|flags| Array(Room::Device(flags.as_view_mut()))),
            density: PhantomData,
        };
        if let Err(failure) = fill(slots)? {
            return Ok(Err(failure));
        }
        if const { !D::IS_DENSE }
            && let Some(flags) = flags
        {
            return selection(items.as_view(), flags.as_view()).map(Ok);
        }
        Ok(Ok(items))
    }
}

impl<T: DeviceCopy> Collection for Vec<T> {
    type Element = T;

    fn filled<D: Density, E>(
        device: &Device,
        len: usize,
        fill: impl FnOnce(Slots<'_, T, D>) -> Result<Result<(), E>>,
    ) -> Result<Result<Self, E>> {
        if !(D::IS_DENSE && device.is_host()) {
            return Ok(match Buffer::filled(device, len, fill)? {
                Ok(items) => Ok(items.to_vec()?),
                Err(failure) => Err(failure),
            });
        }
        let mut items = Vec::new();
        let no_room = |_| {
            Error::OutOfMemory(format!("the host has no room for {len} items of {} bytes", size_of::<T>()))
        };
        items.try_reserve_exact(len).map_err(no_room)?;
        let room = Array(Room::Host(&mut items.spare_capacity_mut()[..len]));
        Ok(fill(Slots { items: room, flags: None, density: PhantomData })?.map(|()| {
            // SAFETY: the slots are dense, so one launch has written them all, and its bindings have been dropped.
            unsafe { items.set_len(len) };
            items
        }))
    }
}

/// What `collect` can make of a chain.
#[diagnostic::on_unimplemented(
    message = "`offload!` cannot collect these items into a `{Self}`",
    note = "it collects into a `Vec` or a `Buffer`, or into a `Result` or an `Option` of one",
    note = "the items must be `DeviceCopy`, or for a `Vec` may hold references to elements on the host"
)]
pub trait FromChain<C>: Sized {
    fn from_chain(chain: C, len: usize, device: &Device) -> Result<Self>;
}

fn all_items<B: Collection, C: Chain<Item = B::Element>>(chain: C, len: usize, device: &Device) -> Result<B> {
    let fill = |slots: Slots<'_, _, C::Density>| {
        run_each(Executor::Waiting(device), Mapped(chain, Put(slots)), len).map(Ok)
    };
    let Ok(items) = B::filled::<_, std::convert::Infallible>(device, len, fill)?;
    Ok(items)
}

#[diagnostic::do_not_recommend]
impl<C: Chain<Item = T>, T: DeviceCopy> FromChain<C> for Buffer<T> {
    fn from_chain(chain: C, len: usize, device: &Device) -> Result<Self> {
        all_items(chain, len, device)
    }
}

#[diagnostic::do_not_recommend]
impl<C: Returns<Item = T, Ticket: DeviceCopy>, T> FromChain<C> for Vec<T> {
    fn from_chain(mut chain: C, len: usize, device: &Device) -> Result<Self> {
        let tickets: Vec<C::Ticket> = all_items(Tickets(&mut chain), len, device)?;
        Ok(chain.all_on_host(tickets))
    }
}

fn all_successes<B, C>(
    chain: C,
    len: usize,
    device: &Device,
) -> Result<Result<B, <C::Item as Outcome>::Failure>>
where
    B: Collection,
    C: Chain<Item: Outcome<Success = B::Element, Failure: DeviceCopy>>,
{
    B::filled::<C::Density, _>(device, len, |slots| {
        let failure = first_in(device, Mapped(chain, Failures(slots)), 0..len)?;
        Ok(failure.map_or(Ok(()), |(_, failure)| Err(failure)))
    })
}

#[diagnostic::do_not_recommend]
impl<C: Chain<Item = Result<B::Element, E>>, B: Collection, E: DeviceCopy> FromChain<C> for Result<B, E> {
    fn from_chain(chain: C, len: usize, device: &Device) -> Result<Self> {
        all_successes(chain, len, device)
    }
}

#[diagnostic::do_not_recommend]
impl<C: Chain<Item = Option<B::Element>>, B: Collection> FromChain<C> for Option<B> {
    fn from_chain(chain: C, len: usize, device: &Device) -> Result<Self> {
        all_successes(chain, len, device).map(Result::ok)
    }
}

impl<C: Chain> Parallel<C> {
    pub fn collect<B: FromChain<C>>(self, device: &Device) -> Result<B> {
        B::from_chain(self.chain, self.len?, device)
    }

    pub fn collect_into<'r>(
        self,
        on: Executor<'_>,
        results: impl Into<BufferViewMut<'r, C::Item>>,
    ) -> Result<()>
    where
        C: Chain<Item: DeviceCopy, Density: Indexed>,
    {
        let (len, results) = (self.len?, results.into());
        if results.len() != len {
            return Err(Error::InvalidInput(format!(
                "cannot collect {len} items into {} elements",
                results.len()
            )));
        }
        run_each(on, Mapped(self.chain, Put(Slots::dense(Room::Device(results)))), len)
    }
}
