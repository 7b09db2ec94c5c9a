//! What the host may pass for each kind of kernel parameter.

use std::{fmt::Display, slice};

use gpu_compiler::Passing;
use gpu_intrinsics::{
    ConstantSlice, DeviceCopy, Parameter, SharedSlice, View2, View2Mut, View3, View3Mut,
    in_kernels::{Axes, Borrowed, Key, Lent, OperandVisitor, Value, Whole},
};

use super::compound::Given;
use crate::{
    Buffer, BufferView, BufferViewMut,
    memory::{Binding, Bindings, Flat, Sink, Source},
};

/// Something that can be passed for a kernel's parameter of type `P`, and is borrowed for `'k`.
///
/// | Parameter | Argument |
/// |---|---|
/// | `&[T]`, `ConstantSlice<T>` | `&` of one-dimensional [`Elements`](crate::Elements) or of a [`Buffer`] of any rank, or a [`BufferView`] |
/// | `&mut [T]` | `&mut` of the same, if they are [`ElementsMut`](crate::ElementsMut), or a [`BufferViewMut`] |
/// | `View2<T>`, `View3<T>`, `View2Mut<T>`, `View3Mut<T>` | the same, with two or three dimensions, or such a view |
/// | `StridedView<T, N>`, `StridedViewMut<T, N>` | the same, with `N` dimensions, or a strided view of a buffer or of host memory |
/// | `&T`, `&mut T` | the same, of a `T` or a [`Buffer<T, 0>`] |
/// | `&str` | `&` of a `str` or a `String` |
/// | `SharedSlice<T>` | its length, a `usize` |
/// | A struct or an enum that borrows | a value of it, or an [`argument!`](crate::argument) |
///
/// What suits a mutable parameter suits a read-only one too. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a kernel's `{P}` parameter cannot take a `{Self}`",
    label = "wrong argument for this parameter",
    note = "pass `&data` if the kernel only reads it, and `&mut data` if the kernel writes it",
    note = "`data` is a `Buffer`, slice, array or `Vec` with the parameter's element type and dimensions",
    note = "a struct that borrows takes buffers through `gpu_runtime::argument!`, and a closure goes in `gpu_runtime::device_fn!`"
)]
pub trait Argument<'k, P> {
    #[doc(hidden)]
    fn __pass(self, bindings: &mut Bindings<'k>);

    /// For a field of an `argument!`. The bound is needed here, and not of the whole, so that an error points to the field.
    #[doc(hidden)]
    #[inline]
    fn __for_field<const KEY: Key>(self) -> Given<'k, KEY, P, Self>
    where
        Self: Sized,
    {
        Given::new(self, Self::__pass)
    }
}

#[doc(hidden)]
#[diagnostic::do_not_recommend]
impl<'k, P: Parameter, A: Pass<'k, P, P::ParameterKind>> Argument<'k, P> for A {
    #[inline]
    fn __pass(self, bindings: &mut Bindings<'k>) {
        self.pass(bindings);
    }
}

/// [`Argument`], by the kind of the parameter, which keeps the impls apart. Each adds the operands of a `P`.
#[doc(hidden)]
pub trait Pass<'k, P, Kind> {
    fn pass(self, bindings: &mut Bindings<'k>);
}

#[doc(hidden)]
impl<'k, P: Parameter + 'k> Pass<'k, P, Whole> for P {
    #[inline]
    fn pass(self, bindings: &mut Bindings<'k>) {
        value(self, bindings);
    }
}

/// Adds an argument of the parameter's own type.
#[inline]
pub fn value<'k, P: Parameter + 'k>(value: P, bindings: &mut Bindings<'k>) {
    P::visit_operands(Some(&value), &mut Sender { bindings, may_write: true });
}

/// The same for a `&P` parameter, through which nothing can be written.
#[inline]
pub fn shared_value<'k, P: Parameter>(value: &'k P, bindings: &mut Bindings<'k>) {
    P::visit_operands(Some(value), &mut Sender { bindings, may_write: false });
}

/// Adds any other argument.
#[inline]
pub fn argument<'k, P>(argument: impl Argument<'k, P>, bindings: &mut Bindings<'k>) {
    argument.__pass(bindings);
}

/// Adds what stands for a `P` in a variant that an argument does not hold.
#[inline]
pub(super) fn absent<P: Parameter>(bindings: &mut Bindings<'_>) {
    P::visit_operands(None, &mut Sender { bindings, may_write: false });
}

/// Binds the operands of a value whose references are valid for `'k`. With `may_write`, nothing else has its `&mut`s.
struct Sender<'a, 'k> {
    bindings: &'a mut Bindings<'k>,
    may_write: bool,
}

impl Sender<'_, '_> {
    #[inline]
    fn writes<B: Borrowed>(&self) -> bool {
        self.may_write && matches!(B::PASSING, Passing::Global { mutable: true, .. })
    }
}

impl OperandVisitor for Sender<'_, '_> {
    #[inline]
    fn value<T: Value>(&mut self, value: Option<&T>) {
        self.bindings.push(Binding::value(value));
    }

    #[inline]
    fn borrowed<B: Borrowed>(&mut self, value: Option<&B>) {
        let mutable = self.writes::<B>();
        self.bindings.push(match value.map(B::elements) {
            // SAFETY: the value lends the elements for long enough, and for writing if they are passed for that.
            Some((elements, extents)) => unsafe { Binding::host_raw(elements, extents, mutable) },
            None => Binding::absent::<B::Element>(B::PASSING),
        });
    }

    #[inline]
    fn strided<V: Parameter, B: Borrowed, const N: usize>(&mut self, value: Option<(&B, [[usize; N]; 2])>) {
        let Some((span, [shape, strides])) = value else { return V::visit_parameter_parts(None, self) };
        let (first, mutable) = (span.elements().0.cast::<B::Element>(), self.writes::<B>());
        // SAFETY: as in `borrowed`.
        unsafe { self.bindings.push_host(first, Axes { shape, strides }, mutable) };
    }

    #[inline]
    fn part<W: Value, P: Parameter>(&mut self, _: usize, _: impl Display, value: Option<&P>) {
        P::visit_operands(value, self);
    }
}

/// Each line is the generics besides `'k` and `T`, a parameter, its argument, and how to bind that. Only the argument's
/// lifetime counts, so that a `&'static` field does not make a whole launch so.
macro_rules! pass {
    ($([$($generics:tt)*] $parameter:ty: $argument:ty => $bind:expr;)*) => {$(
        #[doc(hidden)]
        impl<'k, T: DeviceCopy, $($generics)*> Pass<'k, $parameter, Lent> for $argument {
            #[inline]
            fn pass(self, bindings: &mut Bindings<'k>) {
                let bind: fn(Self) -> Binding<'k> = $bind;
                bindings.push(bind(self));
            }
        }
    )*};
}

macro_rules! slices {
    ($($shared:ty),*) => {$(pass! {
        [S: Source<T, 1, Flat> + ?Sized] $shared: &'k S => S::__bind;
        [S: Source<T, 1, Flat> + ?Sized] $shared: &'k mut S => |array| S::__bind(array);
        [const N: usize] $shared: BufferView<'k, T, N> => |view| view.bind().flat();
        [const N: usize] $shared: BufferViewMut<'k, T, N> => |view| view.into_view().bind().flat();
    })*};
}

macro_rules! views {
    ($($rank:literal: $shared:ident, $mutable:ident;)*) => {$(
        pass! {
            [S: Source<T, $rank> + ?Sized] $shared<'_, T>: &'k S => S::__bind;
            [S: Source<T, $rank> + ?Sized] $shared<'_, T>: &'k mut S => |array| S::__bind(array);
            [] $shared<'_, T>: BufferView<'k, T, $rank> => BufferView::bind;
            [] $shared<'_, T>: BufferViewMut<'k, T, $rank> => |view| view.into_view().bind();
            [] $shared<'_, T>: $shared<'k, T> => |view| Binding::host(view.as_slice(), view.shape());
            [S: Sink<T, $rank> + ?Sized] $mutable<'_, T>: &'k mut S => S::__bind_mut;
            [] $mutable<'_, T>: BufferViewMut<'k, T, $rank> => BufferViewMut::bind;
        }

        #[doc(hidden)]
        impl<'k, T: DeviceCopy> Pass<'k, $mutable<'_, T>, Lent> for $mutable<'k, T> {
            #[inline]
            fn pass(self, bindings: &mut Bindings<'k>) {
                value(self, bindings);
            }
        }
    )*};
}

slices!(&[T], ConstantSlice<'_, T>);

views! {
    2: View2, View2Mut;
    3: View3, View3Mut;
}

pass! {
    [S: Sink<T, 1, Flat> + ?Sized] &mut [T]: &'k mut S => S::__bind_mut;
    [const N: usize] &mut [T]: BufferViewMut<'k, T, N> => |view| view.bind().flat();
    [] &T: &'k T => |value| Binding::host(slice::from_ref(value), []);
    [] &T: &'k mut T => |value| Binding::host(slice::from_ref(value), []);
    [] &T: &'k Buffer<T, 0> => |buffer| buffer.as_view().bind();
    [] &T: &'k mut Buffer<T, 0> => |buffer| buffer.as_view().bind();
    [] &T: BufferView<'k, T, 0> => BufferView::bind;
    [] &T: BufferViewMut<'k, T, 0> => |view| view.into_view().bind();
    [] &mut T: &'k mut T => |value| Binding::host_mut(slice::from_mut(value), []);
    [] &mut T: &'k mut Buffer<T, 0> => |buffer| buffer.as_view_mut().bind();
    [] &mut T: BufferViewMut<'k, T, 0> => BufferViewMut::bind;
    [] SharedSlice<'_, T>: usize => Binding::shared::<T>;
}

#[doc(hidden)]
impl<'k, S: AsRef<str> + ?Sized> Pass<'k, &str, Lent> for &'k S {
    #[inline]
    fn pass(self, bindings: &mut Bindings<'k>) {
        value(self.as_ref(), bindings);
    }
}
