//! `Deref`, and the places that Rust reaches through it by itself: fields, elements, receivers and coercions.
//!
//! A type's own impl of [`PlaceType`] cannot know the `Target`. So a `#[device]` impl adds inherent functions that take
//! the place of those of [`NoDeref`], and that describe the target when they run.

use std::{any::TypeId, any::type_name, ops};

use gpu_macros::inline_all;

use super::{
    Access, Code, ConstantSlice, Distance, Handle, Indirect, Key, Machine, Place, PlaceType, SharedSlice,
    Size, Val, Value, Witness, aggregate, borrow, deref, ops::Index, peel, referent, run, witness,
};

/// The mirror of `Deref`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot dereference a `{Self}`",
    note = "if it is yours, put `#[device]` on its impl of `Deref`"
)]
#[inline_all]
pub trait Deref: ops::Deref<Target: PlaceType> + Value {
    fn target_place<M: Machine, H: Handle<M>>(
        place: Place<M, Self, H>,
        access: Access,
        m: &mut M,
    ) -> Place<M, Self::Target, Indirect<M>> {
        Target::of(place, m)
            .next(access.writes, m)
            .map_or_else(|missing| missing, |target| target.whole)
            .place::<Self::Target>()
    }
}

macro_rules! references {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        #[inline_all]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Deref for $ty {
            fn target_place<M: Machine, H: Handle<M>>(place: Place<M, Self, H>, _: Access, m: &mut M) -> Place<M, Self::Target, Indirect<M>> {
                deref(place, m)
            }
        }
    )*};
}

references!([T: PlaceType + ?Sized] &T, [T: PlaceType + ?Sized] &mut T, [T: Value] ConstantSlice<'_, T>, [T: Value] SharedSlice<'_, T>);

/// What a type has for each of `Deref` and `DerefMut`, unless it has a `#[device]` impl of that.
#[inline_all]
pub trait NoDeref {
    const HAS_DEREF_ON_MACHINE: bool = false;

    fn deref_on_machine<M: Machine, A, B>(_: A, _: B, _: bool, _: &mut M) -> Option<Target<M>> {
        None
    }

    fn deref_mut_on_machine<M: Machine, A, B>(_: A, _: B, _: bool, _: &mut M) -> Option<Target<M>> {
        None
    }
}

impl<T: ?Sized> NoDeref for T {}

/// The address of a place of some type, and its length if that is a slice.
pub struct Address<M: Machine>(M::Ptr, M::Reg<usize>);

super::place::copy!([M: Machine] Address<M>);

#[inline_all]
impl<M: Machine> Address<M> {
    fn of<T: PlaceType + ?Sized, H: Handle<M>>(place: Place<M, T, H>, m: &mut M) -> Self {
        Self(place.handle.pointer(m), place.len(m))
    }

    fn place<T: PlaceType + ?Sized>(self) -> Place<M, T, Indirect<M>> {
        Place::new(Indirect(self.0), T::PlaceTypeSize::keep::<M>(self.1))
    }
}

/// What the built-in coercions keep of a type: its elements' type, or if it is no sequence its own.
#[inline]
fn core_of<T: PlaceType + ?Sized>() -> (TypeId, bool) {
    let item = typeid::of::<<T::Peeled as PlaceType>::SequenceItem>();
    (item, item == typeid::of::<T::Peeled>())
}

/// A place on the way through `Deref` impls. All but `whole` is about what is behind its references.
pub struct Target<M: Machine> {
    whole: Address<M>,
    peeled: Address<M>,
    name: &'static str,
    core: (TypeId, bool),
    field: fn(Key, &str) -> Option<Distance>,
    deref: fn(M::Ptr, bool, &mut M) -> Option<Self>,
}

#[inline_all]
impl<M: Machine> Target<M> {
    fn of<T: PlaceType + ?Sized, H: Handle<M>>(place: Place<M, T, H>, m: &mut M) -> Self {
        Self {
            whole: Address::of(place, m),
            peeled: Address::of(peel(place, m), m),
            name: type_name::<T::Peeled>(),
            core: core_of::<T>(),
            field: find_field::<M, <T::Peeled as PlaceType>::SequenceItem>,
            deref: T::Peeled::own_target::<M>,
        }
    }

    /// Refuses the kernel if there is no next target. The address is then only for the recorder to go on with.
    fn next(self, writes: bool, m: &mut M) -> Result<Self, Address<M>> {
        (self.deref)(self.peeled.0, writes, m).ok_or_else(|| {
            refuse(self.name, writes, m);
            self.peeled
        })
    }

    /// Goes on to the first target of the kind of `T`.
    fn until<T: PlaceType + ?Sized>(mut self, writes: bool, m: &mut M) -> Address<M> {
        while self.core != core_of::<T>() {
            match self.next(writes, m) {
                Ok(next) => self = next,
                Err(missing) => return missing,
            }
        }
        self.peeled
    }
}

fn refuse<M: Machine>(ty: &str, writes: bool, m: &mut M) {
    let name = if writes { "DerefMut" } else { "Deref" };
    m.refuse(format_args!(
        "this goes through the `{name}` of `{ty}`; put `#[device]` on that impl, and give it no bounds that the \
         type's definition lacks"
    ));
}

/// The target, by the code of a `#[device]` impl of either trait.
#[inline_all]
pub fn target_by<M: Machine, T: Value + ops::Deref<Target: PlaceType>, C: Code<M>>(
    pointer: M::Ptr,
    _code: impl FnOnce() -> C,
    m: &mut M,
) -> Option<Target<M>> {
    let this = borrow(Place::<M, T, _>::sized(Indirect(pointer)), m);
    let target = referent::<M, &T::Target>(run::<M, C, _, _>(witness(), (this, ()), m), m);
    Some(Target::of(target, m))
}

/// Whether making a `B` of an `A` goes through a `Deref` impl. A recorder also notices one that is not marked.
#[inline(always)]
pub(super) fn is_overloaded<M: Machine, A: PlaceType + ?Sized, B: Value>() -> bool {
    (const { M::RECORDS || A::Peeled::HAS_OWN_DEREF }) && core_of::<A>() != core_of::<B>()
}

/// Makes that `B`.
#[inline_all]
pub(super) fn overloaded<M: Machine, A: PlaceType + ?Sized, H: Handle<M>, B: Value>(
    place: Place<M, A, H>,
    m: &mut M,
) -> Val<M, B> {
    let Address(pointer, len) = Target::of(place, m).until::<B>(B::IS_MUTABLE_REFERENCE, m);
    if const { B::REFERENCE_DEPTH == 0 } {
        return B::read_place(Indirect(pointer), m);
    } else if const { B::REFERENCE_DEPTH > 1 } {
        m.refuse(format_args!("a kernel must say how to borrow this: write `&*` or `&&*`"));
    }
    B::from_pointer(pointer, len, m)
}

/// A field that can only be named in one module and those inside it.
pub struct PrivateField {
    pub key: Key,
    /// The way to that module: from the struct's, so many steps towards the crate's root, and then down again.
    pub module: &'static str,
    pub up: usize,
    pub down: &'static [&'static str],
}

impl PrivateField {
    fn is_visible_in(&self, module: &str) -> bool {
        let (own, mut other) = (self.module.split("::"), module.split("::"));
        let kept = own.clone().count().saturating_sub(self.up).max(1);
        own.take(kept).chain(self.down.iter().copied()).all(|name| other.next() == Some(name))
    }
}

/// Where the struct `T` has a field of this key, if code in the module can name it. Otherwise rustc passes it over.
#[inline]
fn find_field<M: Machine, T: Value>(key: Key, module: &str) -> Option<Distance> {
    let is_hidden = T::PRIVATE_FIELDS.iter().any(|field| field.key == key && !field.is_visible_in(module));
    position::<T>(key).filter(|_| !is_hidden).map(aggregate::offset::<M, T>)
}

const fn position<T: Value>(key: Key) -> Option<usize> {
    let (fields, mut index) = (T::VARIANT_TABLE.fields, 0);
    while index < fields.len() && fields[index].key != key {
        index += 1;
    }
    if index < fields.len() && !T::VARIANT_TABLE.is_enum { Some(index) } else { None }
}

/// What stands before the dot of a field, and the module in which it does.
pub struct Base<M: Machine, T: PlaceType + ?Sized, H>(pub Place<M, T, H>, pub &'static str);

#[inline_all]
impl<M: Machine, T: Deref, H: Handle<M>> Base<M, T, H> {
    /// The field of the first target that has it.
    pub fn member<const KEY: Key, F: Value>(
        self,
        _: Witness<F>,
        access: Access,
        m: &mut M,
    ) -> Place<M, F, Indirect<M>> {
        if const { !T::Peeled::HAS_OWN_DEREF } {
            let whole = Indirect(peel(self.0, m).handle.pointer(m));
            return own_field::<KEY, M, <T::Peeled as PlaceType>::SequenceItem, _, F>(whole, self.1, m);
        }
        let mut target = Target::of(self.0, m);
        loop {
            if let Some(offset) = (target.field)(KEY, self.1).filter(|_| target.core.1) {
                return Place::sized(Indirect(m.field(target.peeled.0, offset)));
            }
            match target.next(access.writes, m) {
                Ok(next) => target = next,
                Err(missing) => return missing.place(),
            }
        }
    }
}

/// The same for any other type, whose field is in the variable that it is in.
pub trait PlainBase<M: Machine, H> {
    fn member<const KEY: Key, F: Value>(self, _: Witness<F>, _: Access, m: &mut M) -> Place<M, F, H>;
}

#[inline_all]
impl<M: Machine, T: Value, H: Handle<M>> PlainBase<M, H> for Base<M, T, H> {
    fn member<const KEY: Key, F: Value>(self, _: Witness<F>, _: Access, m: &mut M) -> Place<M, F, H> {
        own_field::<KEY, M, T, H, F>(self.0.handle, self.1, m)
    }
}

#[inline_all]
fn own_field<const KEY: Key, M: Machine, T: Value, H: Handle<M>, F: Value>(
    whole: H,
    module: &str,
    m: &mut M,
) -> Place<M, F, H> {
    if const { M::RECORDS } && find_field::<M, T>(KEY, module).is_none() {
        refuse(type_name::<T>(), false, m);
    }
    let offset = const {
        match position::<T>(KEY) {
            Some(index) => aggregate::offset::<M, T>(index),
            None => Distance { memory: 0, local: 0 },
        }
    };
    Place::sized(whole.field(offset, m))
}

/// The two sides of `base[index]`. Each `resolve` gives them back, with the place that has the elements. rustc
/// tries them in the order in which they stand here.
pub struct Indexing<M: Machine, T: PlaceType + ?Sized, H, I: Value>(pub Place<M, T, H>, pub Val<M, I>);

#[inline_all]
impl<M: Machine, T: PlaceType<Peeled: Index<I>> + ?Sized, H, I: Value> Indexing<M, T, H, I> {
    pub fn resolve(self, _: Access, _: &mut M) -> (Place<M, T, H>, Val<M, I>) {
        (self.0, self.1)
    }
}

macro_rules! indexing {
    ($($(#[$doc:meta])* $name:ident[$($receiver:tt)*], $ty:ty;)*) => {$(
        $(#[$doc])*
        pub trait $name<M: Machine, I: Value> {
            type Elements: PlaceType + ?Sized;

            fn resolve($($receiver)* self, access: Access, m: &mut M) -> (Place<M, Self::Elements, Indirect<M>>, Val<M, I>);
        }

        #[inline_all]
        impl<M: Machine, T: Value, H: Handle<M>, I: Value> $name<M, I> for Indexing<M, T, H, I>
        where
            $ty: Deref<Target: PlaceType<Peeled: Index<I>>>,
        {
            type Elements = <<$ty as ops::Deref>::Target as PlaceType>::Peeled;

            fn resolve($($receiver)* self, access: Access, m: &mut M) -> (Place<M, Self::Elements, Indirect<M>>, Val<M, I>) {
                (Target::of(self.0, m).until::<Self::Elements>(access.writes, m).place(), Val(self.1.0))
            }
        }
    )*};
}

indexing! {
    /// The elements are those of a type's target.
    IndexingTarget[], T::Peeled;
    /// The same for a type parameter.
    IndexingBound[&], T;
}

/// There are none, which the caller then reports.
pub trait NotIndexing<M: Machine, T: PlaceType + ?Sized, H, I: Value> {
    fn resolve(&mut self, _: Access, _: &mut M) -> (Place<M, T, H>, Val<M, I>) {
        super::any()
    }
}

impl<M: Machine, T: PlaceType + ?Sized, H, I: Value> NotIndexing<M, T, H, I> for Indexing<M, T, H, I> {}
