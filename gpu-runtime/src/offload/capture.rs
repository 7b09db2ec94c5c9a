//! What a closure for a device can capture, and what a kernel takes for each capture.

use std::{marker::PhantomData, rc::Rc, sync::Arc};

use super::lend::{Behind, Itself, Lend, Lends, Referent, Through};
use crate::{
    Buffer, BufferView, BufferViewMut, DeviceCopy, Pinned, StridedBufferView, StridedView, View2, View3,
    in_kernels::{Parameter, Value, Whole, argument, shared_value, value},
    memory::Bindings,
};

/// The type of a variable, or of a field of one. `Kind` is inferred. It says how the closure sees the parameter, and keeps the
/// impls apart.
#[diagnostic::on_unimplemented(
    message = "a closure for a device cannot capture a `{Self}`",
    label = "this cannot cross to a device",
    note = "it can capture plain data, slices, `Vec`s and buffers of it, and references to these; a struct of yours needs `#[device]`",
    note = "a field is captured by itself, so `self.scale` works where `self.scale()` does not",
    note = "to pass on a function `f`, write `|x| f(x)`"
)]
pub trait Capture<Kind> {
    type Parameter: Parameter;
    /// Always a [`Captured`]. As it is unknown where there is no impl, rustc then says no more about the closure.
    type Captured<'a>
    where
        Self: 'a;

    fn captured(&self) -> Self::Captured<'_>;
    fn bind<'k>(&'k self, bindings: &mut Bindings<'k>);
}

/// Each line is the generics, the type, its kind, its parameter, and how to bind it.
macro_rules! captures {
    ($([$($generics:tt)*] $ty:ty: $kind:ty, $parameter:ty, $bind:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Capture<$kind> for $ty {
            type Parameter = $parameter;
            type Captured<'a> = Captured<'a, Self, $kind> where Self: 'a;

            #[inline]
            fn captured(&self) -> Self::Captured<'_> {
                Captured(self, PhantomData)
            }

            #[inline]
            fn bind<'k>(&'k self, bindings: &mut Bindings<'k>) {
                let bind: fn(&'k Self, &mut Bindings<'k>) = $bind;
                bind(self, bindings);
            }
        }
    )*};
}

captures! {
    [P: Parameter<ParameterKind = Whole>] P: Itself, P, shared_value;
    ['v, T: DeviceCopy] View2<'v, T>: Through<Itself>, View2<'static, T>, shared_value;
    ['v, T: DeviceCopy] View3<'v, T>: Through<Itself>, View3<'static, T>, shared_value;
    ['v, T: DeviceCopy, const N: usize] StridedView<'v, T, N>: Through<Itself>, StridedView<'static, T, N>, shared_value;
    [T: DeviceCopy, const N: usize] StridedBufferView<'_, T, N>: Through<Itself>, StridedView<'static, T, N>, |view, to| view.push(false, to);
    [T: DeviceCopy] [T]: Referent, &'static [T], argument::<&[T]>;
    [T: DeviceCopy] Vec<T>: Referent, &'static [T], argument::<&[T]>;
    [] str: Referent, &'static str, value::<&str>;
    [] String: Referent, &'static str, |text, to| value(text.as_str(), to);
    [T: DeviceCopy] Pinned<T>: Referent, &'static [T], argument::<&[T]>;
    [X: Capture<K> + ?Sized, K] Box<X>: Through<K>, X::Parameter, |owner, to| X::bind(owner, to);
    [X: Capture<K> + ?Sized, K] Rc<X>: Through<K>, X::Parameter, |owner, to| X::bind(owner, to);
    [X: Capture<K> + ?Sized, K] Arc<X>: Through<K>, X::Parameter, |owner, to| X::bind(owner, to);
    [X: Capture<K> + ?Sized, K] &X: Behind<K>, X::Parameter, |reference, to| X::bind(reference, to);
    [X: Capture<K> + ?Sized, K] &mut X: Behind<K>, X::Parameter, |reference, to| X::bind(reference, to);
}

macro_rules! buffers {
    ($($rank:literal: $kind:ty, $parameter:ty;)*) => {$(
        captures! {
            [T: DeviceCopy] Buffer<T, $rank>: $kind, $parameter, |buffer, to| to.push(buffer.as_view().bind());
            [T: DeviceCopy] BufferView<'_, T, $rank>: $kind, $parameter, |view, to| to.push(view.as_view().bind());
            [T: DeviceCopy] BufferViewMut<'_, T, $rank>: $kind, $parameter, |view, to| to.push(view.as_view().bind());
        }
    )*};
}

buffers! {
    0: Referent, &'static T;
    1: Referent, &'static [T];
    2: Through<Itself>, View2<'static, T>;
    3: Through<Itself>, View3<'static, T>;
}

/// One capture of a closure.
pub struct Captured<'a, X: ?Sized, Kind>(pub(super) &'a X, PhantomData<Kind>);

pub fn captured<X: Capture<Kind> + ?Sized, Kind>(place: &X) -> X::Captured<'_> {
    place.captured()
}

/// A list of captures, as `(first, (second, ()))`. The lists of their kinds and of their parameters have the same form, but that
/// the latter ends with an `End`.
pub trait Captures<End = ()> {
    type Parameters: Value;
    type Kinds: Lends<Self::Parameters>;

    fn bind<'k>(&self, bindings: &mut Bindings<'k>)
    where
        Self: 'k;
}

impl<End: Value> Captures<End> for () {
    type Parameters = End;
    type Kinds = ();

    fn bind<'k>(&self, _: &mut Bindings<'k>)
    where
        Self: 'k,
    {
    }
}

impl<End, X, Kind, Rest> Captures<End> for (Captured<'_, X, Kind>, Rest)
where
    X: Capture<Kind> + ?Sized,
    Kind: Lend<X::Parameter>,
    Rest: Captures<End>,
{
    type Parameters = (X::Parameter, Rest::Parameters);
    type Kinds = (Kind, Rest::Kinds);

    #[inline]
    fn bind<'k>(&self, bindings: &mut Bindings<'k>)
    where
        Self: 'k,
    {
        self.0.0.bind(bindings);
        self.1.bind(bindings);
    }
}
