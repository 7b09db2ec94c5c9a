//! Turns a call of what has no twin into an error in the user's terms.
//!
//! rustc would speak of the missing twin by its generated name. So the probe first finds something else,
//! which then fails a bound that has a message of its own. It returns a type `Lost` that nothing infers, after
//! which rustc says no more about the call.
//!
//! For a method, `#[device]` puts a marker beside each twin, which takes `&self`. The probe calls the marker
//! on a reference to the receiver, and has a trait of its own with a method of that name for every
//! [`Fallback`], which rustc only tries after the real markers. It does so for each [`Level`] of
//! dereferencing.
//!
//! The library's twins have markers of another name, which the probe tries last, on the deepest level. Where the
//! original would rank one of them above or below a user's, the outcome of the search puts a stand-in in the
//! receiver's place: a [`Number`] or an [`Operator`].

use std::{
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use super::{Call, any, ops::BuiltIn};
use crate::{ConstantSlice, SharedSlice};

/// Nothing implements it.
#[diagnostic::on_unimplemented(
    message = "a kernel can only call functions that are marked `#[device]`",
    label = "this function is not",
    note = "if it is yours, put `#[device]` on its definition; a `#[kernel]` can only be launched from the host",
    note = "kernels cannot allocate, so use arrays and slices; the language guide lists what they lack of `std`",
    note = "for `glam`, `num-complex`, `libm` or `bytemuck`, turn on the feature of that name in `gpu-runtime`"
)]
pub trait DeviceFunction {}

/// Where a call of `ARITY` arguments goes if its free function has no twin.
pub struct Unmarked<const ARITY: usize>;

macro_rules! unmarked {
    ($arity:literal $($less:literal)*; $($first:ident $($rest:ident)*)?) => {
        impl Unmarked<$arity> {
            #[allow(clippy::too_many_arguments)]
            pub fn in_kernel<Lost, $($first, $($rest,)*)? S>($(_: $first, $(_: $rest,)*)? _: S) -> Lost
            where
                for<'binder> Self: DeviceFunction,
            {
                any()
            }
        }
        unmarked!($($less)*; $($($rest)*)?);
    };
    (;) => {};
}

unmarked!(12 11 10 9 8 7 6 5 4 3 2 1 0; A B C D E F G H I J K L);

/// What the probe's own trait asks of a type, whose function `Type::name` stands in for a missing twin.
///
/// Where nothing has the name for `Type`, rustc goes on to the traits of `&mut Type`. So the probe's never ties
/// with a real twin, and once chosen, it fails this bound.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot call this function of `{Self}`",
    label = "not marked `#[device]`"
)]
pub trait HasDeviceFunction {}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> HasDeviceFunction for &mut T {}

/// A method's marker was found. If the method is a trait's and takes `self`, `T` is its type.
pub struct Found<T>(PhantomData<T>);

/// What the probe's own method of a marker's name is called on.
pub trait Fallback {}

impl<T> Fallback for Found<T> {}
impl<T: ?Sized> Fallback for &mut &T {}

/// The outcome of looking for a marker on one type: [`Found`], or else `&mut &T`.
pub struct Level<T>(PhantomData<T>);

/// What the library's markers return.
pub type LibraryMethod = Level<Found<()>>;

/// Declares a trait of the library's markers, for twins that are in another trait.
macro_rules! markers {
    ($(#[$doc:meta])* $name:ident: $($marker:ident)*) => {
        $(#[$doc])*
        pub trait $name {
            $(fn $marker(&self) -> $crate::semantics::LibraryMethod {
                $crate::semantics::any()
            })*
        }
    };
}
pub(crate) use markers;

macro_rules! levels {
    ($([$($generics:tt)*] $outcome:ty => $next:ty;)*) => {$(
        impl<$($generics)*> Level<$outcome> {
            pub fn deeper(self) -> $next {
                any()
            }

            pub fn device_method<P>(self, place: P) -> P {
                place
            }
        }
    )*};
}

levels! {
    [T] Found<T> => Found<T>;
    ['a, T: ?Sized] &mut &&'a T => &'a T;
    ['a, T: ?Sized] &mut &&'a mut T => &'a T;
    ['a, T, const N: usize] &mut &'a [T; N] => &'a [T];
    ['a, T] &mut &ConstantSlice<'a, T> => &'a [T];
    ['a, T] &mut &SharedSlice<'a, T> => &'a [T];
}

/// The same for a type that has a `Deref` of its own. It may have the library's methods too, so the search ends.
pub trait OwnLevel: Sized {
    fn deeper(self) -> Found<()> {
        any()
    }
}

impl<T: super::Deref> OwnLevel for Level<&mut &T> {}

/// The same for a type that has no level below it.
pub trait LastLevel<T: ?Sized>: Sized {
    fn deeper<'a>(&self) -> &'a T {
        any()
    }

    fn device_method<P, Lost>(self, _place: P) -> Lost
    where
        T: HasDeviceMethod,
    {
        any()
    }
}

impl<T: ?Sized> LastLevel<T> for Level<&mut &T> {}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot call this method of `{Self}`",
    label = "not marked `#[device]`",
    note = "if the method is yours, put `#[device]` on it, or on its trait and the impl of that",
    note = "kernels cannot allocate; the language guide lists what they lack of `std`"
)]
pub trait HasDeviceMethod {}

impl<T> Level<Found<T>> {
    pub fn or_operator<'a, R: ?Sized>(self, _receiver: &R) -> &'a mut R {
        any()
    }

    pub fn left_operand<Site>(self, _: Site) -> LeftOperand<()> {
        any()
    }
}

impl<T: BuiltIn> Level<Found<T>> {
    pub fn or_number<'a, R: ?Sized>(self, _receiver: &R) -> &'a mut Number<T> {
        any()
    }
}

/// What the inherent methods of these names do not apply to.
pub trait AnyLevel: Sized {
    fn left_operand<M, T, Rest, R, C>(self, _: Call<M, (T, Rest), R, C>) -> LeftOperand<T> {
        any()
    }

    fn or_operator<'a, R>(self, _receiver: &R) -> &'a mut Operator<R> {
        any()
    }

    fn or_number<'a, R: ?Sized>(self, _receiver: &R) -> &'a mut R {
        any()
    }
}

impl<T> AnyLevel for Level<T> {}

/// A number that has a user's method of the name. Its own methods come first.
pub struct Number<T>(PhantomData<T>);

/// A receiver that has no user's method of the name, so that the operator's is meant.
pub struct Operator<T>(PhantomData<T>);

/// The receiver of an operator's twin, or `()` if a user's method is meant.
pub struct LeftOperand<T>(PhantomData<T>);

macro_rules! stand_ins {
    ($($ty:ty => $target:ty;)*) => {$(
        impl<T> Deref for $ty {
            type Target = $target;

            fn deref(&self) -> &$target {
                any()
            }
        }

        impl<T> DerefMut for $ty {
            fn deref_mut(&mut self) -> &mut $target {
                any()
            }
        }
    )*};
}

stand_ins! {
    Number<T> => T;
    Operator<&T> => Operator<T>;
    Operator<&mut T> => Operator<T>;
}

/// A place of the type that the reference points to.
pub fn place_of<'a, T: ?Sized>(_reference: &T) -> &'a mut T {
    any()
}

/// What a hidden method of a `#[device]` trait returns, to say whether it has the option `for_slices`.
pub struct Reach<const FOR_SLICES: bool>;

#[diagnostic::on_unimplemented(
    message = "this trait is not for slices",
    label = "a kernel could not call it on this type",
    note = "put `#[device(for_slices)]` on the trait"
)]
pub trait ForSlices {}

#[diagnostic::do_not_recommend]
impl ForSlices for Reach<true> {}

pub fn require_for_slices<T: ?Sized, R: ForSlices>(_: impl Fn(&T) -> R) {}
