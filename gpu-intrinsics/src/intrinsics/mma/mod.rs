//! Matrix tiles of 16 by 16 elements, which a warp holds together and multiplies on tensor cores.
//!
//! A device without tensor cores for the type runs the same kernel through ordinary code.
//!
//! **All 32 threads of a warp must make each call together**, with the same slice and stride. Anything else is an `Err`
//! from the launch. Each thread holds some of a tile's elements, and which those are differs between devices. So a value or
//! a closure that is passed here must not depend on the thread's lane.

mod fragment;
mod input;

use std::marker::PhantomData;

use gpu_compiler::ir::MatrixOrder;
use gpu_macros::library;

use self::fragment::{
    Words, check_store, check_tile, element_in, for_each_in_tile, load_tile, map_tile, multiply_tiles,
    splat_tile, sums_from_fn, tile_from_fn,
};
pub use self::input::{Input, Tf32};
use super::warp;
use crate::DeviceCopy;

/// How a tile lies in memory: [`RowMajor`] or [`ColumnMajor`].
pub trait Layout: DeviceCopy + input::Sealed {
    #[doc(hidden)]
    const ORDER: MatrixOrder;
}

/// The element at `row` and `column` is `elements[row * stride + column]`.
#[derive(Clone, Copy, Debug, gpu_macros::DeviceCopy)]
#[device_copy(crate = crate)]
pub struct RowMajor;

/// The element at `row` and `column` is `elements[column * stride + row]`.
#[derive(Clone, Copy, Debug, gpu_macros::DeviceCopy)]
#[device_copy(crate = crate)]
pub struct ColumnMajor;

impl input::Sealed for RowMajor {}
impl input::Sealed for ColumnMajor {}

impl Layout for RowMajor {
    const ORDER: MatrixOrder = MatrixOrder::Row;
}

impl Layout for ColumnMajor {
    const ORDER: MatrixOrder = MatrixOrder::Column;
}

macro_rules! factor {
    ($(#[$doc:meta])* $name:ident, $is_a:literal) => {
        $(#[$doc])*
        #[library]
        #[derive(Clone, Copy, Debug)]
        pub struct $name<T, L = RowMajor>(Words, PhantomData<(T, L)>);

        #[library(host)]
        impl<T: Input, L: Layout> $name<T, L> {
            /// The tile that starts with the first of `elements`, which are in global or shared memory.
            ///
            /// Any start and stride will do. Tensor cores load it quickest if it starts at a multiple of 32 bytes, and
            /// the stride is a multiple of 16 bytes.
            ///
            /// # Panics
            /// If there are fewer than `15 * stride + 16` elements.
            pub fn load(elements: &[T::Element], stride: usize, _layout: L) -> $name<T, L> {
                $name(load_tile::<T, L, $is_a>(elements, stride), PhantomData)
            }
        }

        #[library(host)]
        impl<T: Input> $name<T, RowMajor> {
            /// The tile that has `element(row, column)`, as at the edge of a matrix, or where elements need converting.
            ///
            /// The closure may be called more than once for an element, and must not use warp operations or barriers.
            pub fn from_fn<F: Fn(usize, usize) -> T::Element>(element: F) -> $name<T, RowMajor> {
                $name(tile_from_fn::<T, F, $is_a>(&element), PhantomData)
            }
        }
    };
}

factor! {
    /// The left factor of a product.
    MatrixA, true
}
factor! {
    /// The right factor of a product.
    MatrixB, false
}

/// A tile of sums of products of `T`: `f32`s, or `i32`s for `i8`.
///
/// Its closures are called once for each element, by the thread that holds it. They must not use warp operations or barriers.
#[library]
#[derive(Clone, Copy, Debug)]
pub struct Accumulator<T>(Words, PhantomData<T>);

#[library(host)]
impl<T: Input> Accumulator<T> {
    /// The tile whose elements are all `value`.
    pub fn splat(value: T::Sum) -> Accumulator<T> {
        Accumulator(splat_tile(value), PhantomData)
    }

    /// The tile that has `element(row, column)`.
    pub fn from_fn<F: Fn(usize, usize) -> T::Sum>(element: F) -> Accumulator<T> {
        Accumulator(sums_from_fn::<T, F>(&element), PhantomData)
    }

    /// The tile that starts with the first of `elements`, which are in global or shared memory. A stride of 0 repeats one
    /// row or column, such as a bias.
    ///
    /// # Panics
    /// If there are fewer than `15 * stride + 16` elements.
    pub fn load<L: Layout>(elements: &[T::Sum], stride: usize, _layout: L) -> Accumulator<T> {
        check_tile(elements, stride);
        Self::from_fn(|row: usize, column: usize| *element_in::<T::Sum, L>(elements, stride, row, column))
    }

    /// Adds the matrix product of `a` and `b`. Integers wrap.
    ///
    /// Tensor cores choose the order and the rounding of float additions. Each new element is within 2^-18 × (|c| + Σ |a·b|) of
    /// the exact one, unless that overflows or subnormal numbers take part. Other devices add the terms in order, by `mul_add`.
    pub fn add_product<A: Layout, B: Layout>(&mut self, a: MatrixA<T, A>, b: MatrixB<T, B>) {
        self.0 = multiply_tiles::<T, A, B>(a.0, b.0, self.0);
    }

    /// The tile that has `change(element)` for each element.
    pub fn map<F: Fn(T::Sum) -> T::Sum>(self, change: F) -> Accumulator<T> {
        Accumulator(map_tile::<T::Sum, F>(self.0, &change), PhantomData)
    }

    /// The tile that has `change(row, column, element)` for each element.
    pub fn map_indexed<F: Fn(usize, usize, T::Sum) -> T::Sum>(self, change: F) -> Accumulator<T> {
        Accumulator(for_each_in_tile::<T, F>(self.0, change), PhantomData)
    }

    /// Calls `visit(row, column, element)`, as to store part of a tile, or to convert it on the way.
    pub fn for_each<F: FnMut(usize, usize, T::Sum)>(self, mut visit: F) {
        for_each_in_tile::<T, _>(self.0, |row: usize, column: usize, element: T::Sum| {
            visit(row, column, element);
            element
        });
    }

    /// Writes the tile from the first of `elements` on, which are in global or shared memory. The write is ordered with the
    /// warp's other accesses, as between two calls of [`warp::sync`](fn@warp::sync).
    ///
    /// # Panics
    /// If the stride is below 16, or there are fewer than `15 * stride + 16` elements.
    pub fn store<L: Layout>(self, elements: &mut [T::Sum], stride: usize, _layout: L) {
        check_store(elements, stride);
        warp::sync();
        self.for_each(|row: usize, column: usize, element: T::Sum| {
            *fragment::element_in_mut::<T::Sum, L>(elements, stride, row, column) = element;
        });
        warp::sync();
    }
}
