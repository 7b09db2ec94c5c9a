//! The things that hold elements, on the host or on a device.

use std::sync::Arc;

use gpu_intrinsics::DeviceCopy;

use super::{Binding, Bindings};

/// An array of `T` with `N` dimensions, on the host or on a device, that can be read.
///
/// | `N` | On the host | On a device |
/// |---|---|---|
/// | 0 | | [`Buffer<T, 0>`](crate::Buffer) |
/// | 1 | `[T]`, `[T; L]`, `Vec<T>`, [`Pinned<T>`](crate::Pinned) | [`Buffer<T>`](crate::Buffer) |
/// | 2 | any of those, of rows `[T; C]` | `Buffer<T, 2>` |
/// | 3 | any of those, of planes `[[T; C]; R]` | `Buffer<T, 3>` |
/// | 4 | any of those, of volumes | `Buffer<T, 4>` |
///
/// So are dense views of buffers, strided views of host memory, a reference, `Box` or `Arc` of any of them, and with the feature `ndarray` its
/// arrays. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a {N}-dimensional array of `{T}`",
    label = "expected a `Buffer`, a view of one, or a slice, array or `Vec`"
)]
pub trait Elements<T, const N: usize>: Source<T, N> {}

/// [`Elements`] that can be written too: all but those behind `&`, `Arc` or a read-only view.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a writable {N}-dimensional array of `{T}`",
    label = "expected a `Buffer`, a mutable view of one, or a slice, array or `Vec`"
)]
pub trait ElementsMut<T, const N: usize>: Elements<T, N> + Sink<T, N> {}

#[diagnostic::do_not_recommend]
impl<T, const N: usize, S: Source<T, N> + ?Sized> Elements<T, N> for S {}
#[diagnostic::do_not_recommend]
impl<T, const N: usize, S: Sink<T, N> + ?Sized> ElementsMut<T, N> for S {}

/// An array is taken at its own rank.
pub enum Exact {}
/// It is taken for a slice, which a buffer of any rank can be. Were that always so, no rank could be inferred.
pub enum Flat {}
/// It is taken for a strided view, so it need not be dense.
pub enum Strided {}

pub trait Source<T, const N: usize, How = Exact> {
    #[doc(hidden)]
    fn __bind(&self) -> Binding<'_>;

    /// Adds the operands of a strided view.
    #[doc(hidden)]
    #[inline]
    fn __push_strided<'a>(&'a self, bindings: &mut Bindings<'a>) {
        bindings.push_dense::<N>(self.__bind());
    }
}

pub trait Sink<T, const N: usize, How = Exact>: Source<T, N, How> {
    #[doc(hidden)]
    fn __bind_mut(&mut self) -> Binding<'_>;

    #[doc(hidden)]
    #[inline]
    fn __push_strided_mut<'a>(&'a mut self, bindings: &mut Bindings<'a>) {
        bindings.push_dense::<N>(self.__bind_mut());
    }
}

/// Implements both traits for a slice of rows, which `$flatten` makes a slice of `T`.
macro_rules! slices {
    ($($rank:literal, $row:ty, [$($axis:ident),*], [$($flatten:ident $flatten_mut:ident),*];)*) => {$(
        impl<T: DeviceCopy, How, $(const $axis: usize),*> Source<T, $rank, How> for [$row] {
            #[inline]
            fn __bind(&self) -> Binding<'_> {
                Binding::host(self$(.$flatten())*, [self.len(), $($axis),*])
            }
        }

        impl<T: DeviceCopy, How, $(const $axis: usize),*> Sink<T, $rank, How> for [$row] {
            #[inline]
            fn __bind_mut(&mut self) -> Binding<'_> {
                let shape = [self.len(), $($axis),*];
                Binding::host_mut(self$(.$flatten_mut())*, shape)
            }
        }
    )*};
}

slices! {
    1, T, [], [];
    2, [T; C], [C], [as_flattened as_flattened_mut];
    3, [[T; C]; R], [R, C], [as_flattened as_flattened_mut, as_flattened as_flattened_mut];
    4, [[[T; C]; R]; P], [P, R, C], [as_flattened as_flattened_mut, as_flattened as_flattened_mut, as_flattened as_flattened_mut];
}

/// Implements `Source`, and with `mut` also `Sink`, for a type that coerces to one that has them.
macro_rules! forward {
    ([$($generics:tt)*] $outer:ty => $inner:ty) => {
        impl<T, How, const N: usize, $($generics)*> Source<T, N, How> for $outer
        where
            $inner: Source<T, N, How>,
        {
            #[inline]
            fn __bind(&self) -> Binding<'_> {
                <$inner as Source<T, N, How>>::__bind(self)
            }

            #[inline]
            fn __push_strided<'a>(&'a self, bindings: &mut Bindings<'a>) {
                <$inner as Source<T, N, How>>::__push_strided(self, bindings);
            }
        }
    };
    (mut [$($generics:tt)*] $outer:ty => $inner:ty) => {
        forward!([$($generics)*] $outer => $inner);

        impl<T, How, const N: usize, $($generics)*> Sink<T, N, How> for $outer
        where
            $inner: Sink<T, N, How>,
        {
            #[inline]
            fn __bind_mut(&mut self) -> Binding<'_> {
                <$inner as Sink<T, N, How>>::__bind_mut(self)
            }

            #[inline]
            fn __push_strided_mut<'a>(&'a mut self, bindings: &mut Bindings<'a>) {
                <$inner as Sink<T, N, How>>::__push_strided_mut(self, bindings);
            }
        }
    };
}

forward!(mut [E, const L: usize] [E; L] => [E]);
forward!(mut [E] Vec<E> => [E]);
forward!(mut [E: DeviceCopy] crate::Pinned<E> => [E]);
forward!(mut [S: ?Sized] Box<S> => S);
forward!(mut [S: ?Sized] &mut S => S);
forward!([S: ?Sized] &S => S);
forward!([S: ?Sized] Arc<S> => S);
