//! Conversions, copies and defaults. Each trait mirrors the one of its name in `core`.

use std::convert::{TryFrom as Fallible, TryInto as FallibleInto};

use gpu_macros::library;

use self::{
    AsMut as Lends, AsRef as Shows, Clone as Cloned, Default as Made, From as Source, Into as Target,
    TryFrom as Attempt, TryInto as AttemptInto,
};
use super::primitive::{cast, clone, default};
use crate::semantics::Value;

#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot convert `{T}` to `{Self}`",
    note = "put `#[device]` on the `From` impl"
)]
pub trait From<T> {
    fn from(value: T) -> Self;
}

#[library]
pub trait Into<T> {
    fn into(self) -> T;
}

#[library]
impl<A, B: Source<A>> Target<B> for A {
    fn into(self) -> B {
        B::from(self)
    }
}

#[library]
impl<T> Source<T> for T {
    fn from(value: T) -> T {
        value
    }
}

/// A scalar that `T` has all values of.
pub trait Widens<T> {}

macro_rules! lossless {
    ($($to:ty: $($from:ty)*;)*) => {$(
        $(impl Widens<$to> for $from {})*

        #[library]
        #[diagnostic::do_not_recommend]
        impl<T: Widens<$to> + crate::semantics::Prim> Source<T> for $to {
            fn from(value: T) -> $to {
                cast(value)
            }
        }
    )*};
}

lossless! {
    u8: bool;
    i8: bool;
    u16: bool u8;
    i16: bool u8 i8;
    u32: bool u8 u16;
    i32: bool u8 i8 u16 i16;
    u64: bool u8 u16 u32;
    i64: bool u8 i8 u16 i16 u32 i32;
    usize: bool u8 u16;
    isize: bool u8 i8 i16;
    f32: bool u8 i8 u16 i16;
    f64: bool u8 i8 u16 i16 u32 i32 f32;
}

/// Unlike `core`'s, it has no impl for all that have [`From`], so that one impl can serve all pairs of integers.
#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot try to convert `{T}` to `{Self}`",
    note = "put `#[device]` on the `TryFrom` impl; if there is only a `From` impl, call `from` or `into`"
)]
pub trait TryFrom<T>: Fallible<T, Error: Value> {
    fn try_from(value: T) -> Result<Self, Self::Error>;
}

#[library(no_markers)]
pub trait TryInto<T>: FallibleInto<T, Error: Value> {
    fn try_into(self) -> Result<T, Self::Error>;
}

#[library]
impl<A: FallibleInto<B, Error = B::Error>, B: Attempt<A>> AttemptInto<B> for A {
    fn try_into(self) -> Result<B, B::Error> {
        B::try_from(self)
    }
}

#[library(no_markers, for_slices)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot borrow `{Self}` as `{T}`",
    note = "put `#[device]` on the `AsRef` impl"
)]
pub trait AsRef<T: ?Sized> {
    fn as_ref(&self) -> &T;
}

#[library(no_markers, for_slices)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot borrow `{Self}` mutably as `{T}`",
    note = "put `#[device]` on the `AsMut` impl"
)]
pub trait AsMut<T: ?Sized> {
    fn as_mut(&mut self) -> &mut T;
}

macro_rules! borrows {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        #[library]
        impl<$($generics)*> Shows<[T]> for $ty {
            fn as_ref(&self) -> &[T] {
                self
            }
        }

        #[library]
        impl<$($generics)*> Lends<[T]> for $ty {
            fn as_mut(&mut self) -> &mut [T] {
                self
            }
        }
    )*};
}

borrows!([T] [T], [T, const N: usize] [T; N]);

macro_rules! through_references {
    ($($ty:ty),*) => {$(
        #[library]
        impl<T: ?Sized + Shows<U>, U: ?Sized> Shows<U> for $ty {
            fn as_ref(&self) -> &U {
                T::as_ref(*self)
            }
        }
    )*};
}

through_references!(&T, &mut T);

#[library]
impl<T: ?Sized + Lends<U>, U: ?Sized> Lends<U> for &mut T {
    fn as_mut(&mut self) -> &mut U {
        T::as_mut(*self)
    }
}

#[library]
pub trait Clone {
    fn clone(&self) -> Self;
}

#[library]
impl<T: std::clone::Clone> Cloned for T {
    fn clone(&self) -> T {
        clone(self)
    }
}

#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot make the default of `{Self}`",
    note = "put `#[device]` on the `Default` impl",
    note = "if it is derived, put `#[derive(DeviceCopy)]` or `#[device]` above that `#[derive]`"
)]
pub trait Default {
    fn default() -> Self;
}

#[library]
#[diagnostic::do_not_recommend]
impl<T: std::default::Default> Made for T {
    fn default() -> T {
        default()
    }
}

/// The traits that every probe has in scope.
pub(super) mod in_scope {
    pub use super::{
        AsMut as _, AsRef as _, Clone as _, Default as _, From as _, Into as _, TryFrom as _, TryInto as _,
    };
}
