//! What the host may pass for each kind of kernel parameter.

use gpu_intrinsics::{ConstantSlice, DeviceCopy, SharedSlice, View2, View2Mut, View3, View3Mut};

use crate::{
    Buffer, BufferView, BufferViewMut,
    memory::{Binding, Sink, Source},
};

/// Something that can be passed for a kernel's parameter of type `P`, and is borrowed for `'k`.
///
/// | Parameter | Argument |
/// |---|---|
/// | `&[T]`, `ConstantSlice<T>` | `&` of one-dimensional [`Elements`](crate::Elements), or a [`BufferView`] |
/// | `&mut [T]` | `&mut` of one-dimensional [`ElementsMut`](crate::ElementsMut), or a [`BufferViewMut`] |
/// | `View2<T>`, `View3<T>`, `View2Mut<T>`, `View3Mut<T>` | the same, with two or three dimensions |
/// | `&T`, `&mut T` | the same, of a `T` or a [`Buffer<T, 0>`] |
/// | `SharedSlice<T>` | its length, a `usize` |
///
/// What suits a mutable parameter suits a read-only one too. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a kernel's `{P}` parameter cannot take a `{Self}`",
    label = "wrong argument for this parameter",
    note = "pass `&data` if the kernel only reads it, and `&mut data` if the kernel writes it",
    note = "`data` is a `Buffer`, slice, array or `Vec` with the parameter's element type and dimensions"
)]
pub trait Argument<'k, P>: Pass<'k, P> {}

#[diagnostic::do_not_recommend]
impl<'k, P, A: Pass<'k, P>> Argument<'k, P> for A {}

pub trait Pass<'k, P> {
    #[doc(hidden)]
    fn __pass(self) -> Binding<'k>;
}

/// Each line is the generics besides `'k` and `T`, a parameter, its argument, and how to bind that.
macro_rules! pass {
    ($([$($generics:tt)*] $parameter:ty: $argument:ty => $bind:expr;)*) => {$(
        impl<'k, T: DeviceCopy, $($generics)*> Pass<'k, $parameter> for $argument {
            #[inline]
            fn __pass(self) -> Binding<'k> {
                let bind: fn(Self) -> Binding<'k> = $bind;
                bind(self)
            }
        }
    )*};
}

macro_rules! arrays {
    ($($rank:literal: $($shared:ty),+ => $mutable:ty;)*) => {$(
        $(pass! {
            [S: Source<T, $rank> + ?Sized] $shared: &'k S => S::__bind;
            [S: Source<T, $rank> + ?Sized] $shared: &'k mut S => |array| S::__bind(array);
            [] $shared: BufferView<'k, T, $rank> => BufferView::bind;
            [] $shared: BufferViewMut<'k, T, $rank> => |view| view.into_view().bind();
        })+
        pass! {
            [S: Sink<T, $rank> + ?Sized] $mutable: &'k mut S => S::__bind_mut;
            [] $mutable: BufferViewMut<'k, T, $rank> => BufferViewMut::bind;
        }
    )*};
}

arrays! {
    1: &'k [T], ConstantSlice<'k, T> => &'k mut [T];
    2: View2<'k, T> => View2Mut<'k, T>;
    3: View3<'k, T> => View3Mut<'k, T>;
}

pass! {
    [] &'k T: &'k T => |value| Binding::host(std::slice::from_ref(value), []);
    [] &'k T: &'k mut T => |value| Binding::host(std::slice::from_ref(value), []);
    [] &'k T: &'k Buffer<T, 0> => Buffer::__bind;
    [] &'k T: &'k mut Buffer<T, 0> => |buffer| Buffer::__bind(buffer);
    [] &'k T: BufferView<'k, T, 0> => BufferView::bind;
    [] &'k T: BufferViewMut<'k, T, 0> => |view| view.into_view().bind();
    [] &'k mut T: &'k mut T => |value| Binding::host_mut(std::slice::from_mut(value), []);
    [] &'k mut T: &'k mut Buffer<T, 0> => Buffer::__bind_mut;
    [] &'k mut T: BufferViewMut<'k, T, 0> => BufferViewMut::bind;
    [] SharedSlice<'k, T>: usize => Binding::shared::<T>;
}
