//! The methods of arrays, and those that see a part of a slice as an array.
//!
//! An array is its elements and nothing else, in memory and in a variable. So a reference to the first is one to the array.

use gpu_macros::library;

use super::slice::{element_mut, halves};
use crate::{
    library::{
        iter::slice::{ArrayWindows, windows},
        memory::{from_fn, slices::from_ref},
        primitive::{element, len, part, recast, some_if},
    },
    semantics::markers,
};

/// The `N` elements from `start` on, unchecked.
#[library]
fn chunk<T, const N: usize>(slice: &[T], start: usize) -> &[T; N] {
    recast(element(slice, start))
}

/// As many arrays as the slice has room for, from `start` on.
#[library]
fn chunks<T, const N: usize>(slice: &[T], start: usize) -> &[[T; N]] {
    part(from_ref(chunk(slice, start)), 0, len(slice) / N)
}

#[library]
fn left_over<T, const N: usize>(slice: &[T]) -> usize {
    check!(Panic, N != 0, "chunk size must be non-zero");
    len(slice) % N
}

#[library(extension = ArrayMethods)]
impl<T, const N: usize> [T; N] {
    fn as_slice(&self) -> &[T] {
        self
    }
    fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
    fn map<F: FnMut(T) -> U, U>(self, mut change: F) -> [U; N] {
        from_fn(|index| change(*element(&self, index)))
    }
    fn each_ref(&self) -> [&T; N] {
        from_fn(|index| element(self, index))
    }
    fn each_mut(&mut self) -> [&mut T; N] {
        from_fn(|index| element_mut(self, index))
    }
}

markers! {
    /// A probe's search goes on from an array to its slice, which so has to answer for [`ArrayMethods`].
    ArrayMarkers: __gives_as_slice __gives_as_mut_slice __gives_map __gives_each_ref __gives_each_mut
}

impl<T> ArrayMarkers for [T] {}

#[library(extension = ChunkMethods)]
impl<T> [T] {
    fn as_array<const N: usize>(&self) -> Option<&[T; N]> {
        some_if(len(self) == N, chunk(self, 0))
    }
    fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        some_if(len(self) >= N, chunk(self, 0))
    }
    fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        some_if(len(self) >= N, chunk(self, len(self) - N))
    }
    fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> {
        some_if(len(self) >= N, (chunk(self, 0), halves(self, N).1))
    }
    fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> {
        some_if(len(self) >= N, (part(self, 0, len(self) - N), chunk(self, len(self) - N)))
    }

    fn as_chunks<const N: usize>(&self) -> (&[[T; N]], &[T]) {
        let rest = left_over::<T, N>(self);
        (chunks(self, 0), part(self, len(self) - rest, rest))
    }

    fn as_rchunks<const N: usize>(&self) -> (&[T], &[[T; N]]) {
        let rest = left_over::<T, N>(self);
        (part(self, 0, rest), chunks(self, rest))
    }

    fn array_windows<const N: usize>(&self) -> std::slice::ArrayWindows<'_, T, N> {
        recast(windows(ArrayWindows::<T, N>(self), len(self), N))
    }

    fn as_mut_array<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        recast(self.as_array::<N>())
    }
    fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        recast(self.first_chunk::<N>())
    }
    fn last_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        recast(self.last_chunk::<N>())
    }
    fn split_first_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T; N], &mut [T])> {
        recast(self.split_first_chunk::<N>())
    }
    fn split_last_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T], &mut [T; N])> {
        recast(self.split_last_chunk::<N>())
    }
    fn as_chunks_mut<const N: usize>(&mut self) -> (&mut [[T; N]], &mut [T]) {
        recast(self.as_chunks::<N>())
    }
    fn as_rchunks_mut<const N: usize>(&mut self) -> (&mut [T], &mut [[T; N]]) {
        recast(self.as_rchunks::<N>())
    }
}

#[library(extension = SliceOfArrays)]
impl<T, const N: usize> [[T; N]] {
    fn as_flattened(&self) -> &[T] {
        part(element(self, 0), 0, len(self) * N)
    }
    fn as_flattened_mut(&mut self) -> &mut [T] {
        recast(self.as_flattened())
    }
}
