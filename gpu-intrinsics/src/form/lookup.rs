//! Turns a call of what has no twin into an error in the user's terms.
//!
//! rustc would speak of the missing twin by its generated name. So the probe first finds something else,
//! which then fails a bound that has a message of its own.
//!
//! For a method, `#[device]` puts a marker beside each twin, which takes `&self`. The probe calls the marker
//! on a reference to the receiver, and has a trait of its own with a method of that name for every
//! [`Fallback`], which rustc only tries after the real markers. It does so for each [`Level`] of
//! dereferencing.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque},
    marker::PhantomData,
    rc::Rc,
    sync::{Arc, Mutex},
};

use super::any;
use crate::{ConstantSlice, SharedSlice};

/// Stands for the code of a function that has none.
pub struct NotDevice;

/// Any code but [`NotDevice`].
#[diagnostic::on_unimplemented(
    message = "a kernel can only call functions that are marked `#[device]`",
    label = "this function is not",
    note = "if it is yours, put `#[device]` on its definition; a `#[kernel]` can only be launched from the host",
    note = "kernels cannot allocate, so use arrays and slices; the language guide lists what they have of `std`"
)]
pub trait DeviceFunction {}

#[diagnostic::do_not_recommend]
impl<C: Copy> DeviceFunction for C {}

/// Where a call of `ARITY` arguments goes if its free function has no twin.
pub struct Unmarked<const ARITY: usize>;

macro_rules! unmarked {
    ($($first:ident $($rest:ident)*)?) => {
        impl Unmarked<{ <[&str]>::len(&[$(stringify!($first), $(stringify!($rest)),*)?]) }> {
            #[allow(clippy::too_many_arguments)]
            pub fn __gpu_call<$($first, $($rest,)*)? S>($(_: $first, $(_: $rest,)*)? _: S) -> NotDevice {
                NotDevice
            }
        }
        $(unmarked!($($rest)*);)?
    };
}

unmarked!(A0 A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11);

/// The types whose associated functions all lead to [`NotDevice`]. Any other type may have twins from a
/// trait, with which a fallback would be ambiguous, so there it only lends its message to rustc's error.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot call this function of `{Self}`",
    label = "not marked `#[device]`",
    note = "put `#[device]` on the impl that defines it"
)]
pub trait KnownToKernels {}

macro_rules! known {
    ($($name:ident $(<$($parameter:ident),*>)?),*) => {$(
        impl $(<$($parameter),*>)? KnownToKernels for $name $(<$($parameter),*>)? {}
    )*};
}

known!(String, Vec<T>, VecDeque<T>, BinaryHeap<T>, Box<T>, Rc<T>, Arc<T>, Cell<T>, RefCell<T>, Mutex<T>);
known!(HashMap<K, V, S>, HashSet<T, S>, BTreeMap<K, V>, BTreeSet<T>);

/// A method's marker was found.
pub struct Found;

/// What the probe's own method of a marker's name is called on.
pub trait Fallback {}

impl Fallback for Found {}
impl<T: ?Sized> Fallback for &mut &T {}

/// The outcome of looking for a marker on one type: [`Found`], or else `&mut &T`.
pub struct Level<T>(PhantomData<T>);

macro_rules! levels {
    ($([$($generics:tt)*] $outcome:ty => $next:ty;)*) => {$(
        impl<$($generics)*> Level<$outcome> {
            pub fn deeper(self) -> $next {
                any()
            }

            pub fn device_method(self) {}
        }
    )*};
}

levels! {
    [] Found => Found;
    ['a, T: ?Sized] &mut &&'a T => &'a T;
    ['a, T: ?Sized] &mut &&'a mut T => &'a T;
    ['a, T, const N: usize] &mut &'a [T; N] => &'a [T];
    ['a, T] &mut &ConstantSlice<'a, T> => &'a [T];
    ['a, T] &mut &SharedSlice<'a, T> => &'a [T];
}

/// The same for a type that has no level below it.
pub trait LastLevel<T: ?Sized>: Sized {
    fn deeper<'a>(self) -> &'a T {
        any()
    }

    fn device_method(self)
    where
        T: HasDeviceMethod,
    {
    }
}

impl<T: ?Sized> LastLevel<T> for Level<&mut &T> {}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot call this method of `{Self}`",
    label = "not marked `#[device]`",
    note = "if the method is yours, put `#[device]` on its impl, and on its trait if it has one",
    note = "if it is from `std`, write a loop in its place; the language guide lists the methods that kernels have"
)]
pub trait HasDeviceMethod {}

/// A place of the type that the reference points to.
pub fn place_of<'a, T: ?Sized>(_reference: &T) -> &'a mut T {
    any()
}
