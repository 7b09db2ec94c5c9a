//! A kernel's entry point and its parameters.

use gpu_compiler::{Element, FloatMode, Parameter, Passing};
use gpu_macros::inline_all;

use super::{Indirect, Machine, Place, Val, Value, refer};
use crate::{ConstantSlice, DeviceCopy, SharedSlice};

/// One instantiation of a `#[kernel]` function.
///
/// # Safety
/// Only the macro may implement it.
pub unsafe trait Entry: 'static {
    const NAME: &'static str;
    const SITE: super::Site;
    const PARAMETERS: &'static [Parameter];
    const FLOATS: FloatMode;
    /// Whether the CPU may run it as generated SIMD code.
    const SIMD: bool;

    fn run<M: Machine>(m: &mut M);
}

/// The type of a parameter that is not passed by value.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take a parameter of type `{Self}`",
    label = "this cannot cross between the host and a device",
    note = "kernels take `DeviceCopy` values, and references, slices and views of them; take `&[T]` for a `Vec<T>`",
    note = "a struct or enum needs `#[derive(Clone, Copy, DeviceCopy)]` and `#[repr(C)]`"
)]
pub trait Borrowed: Value {
    type Element: DeviceCopy;
    const PASSING: Passing;

    fn receive<M: Machine>(index: usize, m: &mut M) -> Val<M, Self>;
}

const fn parameter<T>(name: &'static str, passing: Passing) -> Parameter {
    Parameter { name, passing, element: Element { size: size_of::<T>(), align: align_of::<T>() } }
}

pub const fn value_parameter<T: DeviceCopy>(name: &'static str) -> Parameter {
    parameter::<T>(name, Passing::Value)
}

pub const fn borrowed_parameter<T: Borrowed>(name: &'static str) -> Parameter {
    parameter::<T::Element>(name, T::PASSING)
}

#[inline_all]
pub fn receive_value<T: DeviceCopy, M: Machine>(index: usize, m: &mut M) -> Val<M, T> {
    T::read_place(Indirect(m.argument::<T>(index, Passing::Value)), m)
}

#[inline_all]
pub fn receive_borrowed<T: Borrowed, M: Machine>(index: usize, m: &mut M) -> Val<M, T> {
    T::receive(index, m)
}

macro_rules! borrowed {
    ($($ty:ty: $passing:expr, |$index:ident, $m:ident| $len:expr;)*) => {$(
        #[inline_all]
        #[diagnostic::do_not_recommend]
        impl<T: DeviceCopy> Borrowed for $ty {
            type Element = T;
            const PASSING: Passing = $passing;

            fn receive<M: Machine>($index: usize, $m: &mut M) -> Val<M, Self> {
                let pointer = $m.argument::<T>($index, Self::PASSING);
                refer(Place::new(Indirect(pointer), $len), $m)
            }
        }
    )*};
}

borrowed! {
    &T: Passing::Global { rank: 0, mutable: false }, |index, m| ();
    &mut T: Passing::Global { rank: 0, mutable: true }, |index, m| ();
    &[T]: Passing::Global { rank: 1, mutable: false }, |index, m| m.extent(index, 0);
    &mut [T]: Passing::Global { rank: 1, mutable: true }, |index, m| m.extent(index, 0);
    ConstantSlice<'_, T>: Passing::Constant, |index, m| m.extent(index, 0);
    SharedSlice<'_, T>: Passing::Shared, |index, m| m.extent(index, 0);
}
