//! The general methods of slices.

use std::slice;

use gpu_macros::library;

use crate::library::{
    iter::slice::{Windows, pieces, windows},
    memory::swap,
    primitive::{clone, element, len, part, recast, some_if},
};

/// `&mut slice[index]`, unchecked, where the caller's own reference is mutable.
#[library]
pub(super) fn element_mut<T>(slice: &[T], index: usize) -> &mut T {
    recast(element(slice, index))
}

/// `slice.split_at(middle)`, unchecked.
#[library]
pub(super) fn halves<T>(slice: &[T], middle: usize) -> (&[T], &[T]) {
    (part(slice, 0, middle), part(slice, middle, len(slice) - middle))
}

#[library]
fn reverse<T>(slice: &[T]) {
    for index in 0..len(slice) / 2 {
        swap(element_mut(slice, index), element_mut(slice, len(slice) - 1 - index));
    }
}

/// `slice.rotate_left(middle)`, unchecked.
#[library]
pub(super) fn rotate<T>(slice: &[T], middle: usize) {
    let (front, back) = halves(slice, middle);
    reverse(front);
    reverse(back);
    reverse(slice);
}

#[library(extension = SliceMethods)]
impl<T> [T] {
    fn len(&self) -> usize {
        len(self)
    }
    fn is_empty(&self) -> bool {
        len(self) == 0
    }
    fn first(&self) -> Option<&T> {
        self.get(0usize)
    }
    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0usize)
    }
    fn last(&self) -> Option<&T> {
        some_if(len(self) > 0, element(self, len(self) - 1))
    }
    fn last_mut(&mut self) -> Option<&mut T> {
        recast(self.last())
    }
    fn split_first(&self) -> Option<(&T, &[T])> {
        some_if(len(self) > 0, (element(self, 0), part(self, 1, len(self) - 1)))
    }
    fn split_last(&self) -> Option<(&T, &[T])> {
        some_if(len(self) > 0, (element(self, len(self) - 1), part(self, 0, len(self) - 1)))
    }
    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        recast(self.split_first())
    }
    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        recast(self.split_last())
    }

    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        check!(OutOfBounds, middle <= len(self), "mid > len");
        halves(self, middle)
    }

    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        recast(self.split_at(middle))
    }
    fn split_at_checked(&self, middle: usize) -> Option<(&[T], &[T])> {
        some_if(middle <= len(self), halves(self, middle))
    }
    fn split_at_mut_checked(&mut self, middle: usize) -> Option<(&mut [T], &mut [T])> {
        recast(self.split_at_checked(middle))
    }
    fn swap(&mut self, a: usize, b: usize) {
        swap(&mut self[a], &mut self[b])
    }
    fn reverse(&mut self) {
        reverse(self)
    }

    fn rotate_left(&mut self, middle: usize) {
        check!(Panic, middle <= len(self), "assertion failed: mid <= self.len()");
        rotate(self, middle);
    }

    fn rotate_right(&mut self, count: usize) {
        check!(Panic, count <= len(self), "assertion failed: k <= self.len()");
        rotate(self, len(self) - count);
    }

    /// As in `std`, the last element gets the value itself.
    fn fill(&mut self, value: T) {
        for index in 0..len(self) {
            let slot = element_mut(self, index);
            if const { T::CLONE_IS_COPY } {
                *slot = value;
            } else {
                *slot = if index + 1 < len(self) { clone(&value) } else { value };
            }
        }
    }

    fn fill_with<F: FnMut() -> T>(&mut self, mut make: F) {
        for slot in self {
            *slot = make();
        }
    }

    fn clone_from_slice(&mut self, source: &[T]) {
        check!(Panic, len(self) == len(source), "destination and source slices have different lengths");
        for index in 0..len(self) {
            *element_mut(self, index) = clone(element(source, index));
        }
    }

    fn swap_with_slice(&mut self, other: &mut [T]) {
        check!(Panic, len(self) == len(other), "destination and source slices have different lengths");
        for index in 0..len(self) {
            swap(element_mut(self, index), element_mut(other, index));
        }
    }

    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        let (from, to) = (len(source), len(self));
        check!(
            Panic,
            from == to,
            "copy_from_slice: source slice length ({from}) does not match destination slice length ({to})"
        );
        for index in 0..to {
            *element_mut(self, index) = *element(source, index);
        }
    }

    fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|item| *item == *wanted)
    }

    fn starts_with(&self, prefix: &[T]) -> bool
    where
        T: PartialEq,
    {
        len(prefix) <= len(self) && prefix == part(self, 0, len(prefix))
    }

    fn ends_with(&self, suffix: &[T]) -> bool
    where
        T: PartialEq,
    {
        len(suffix) <= len(self) && suffix == part(self, len(self) - len(suffix), len(suffix))
    }

    fn strip_prefix(&self, prefix: &[T]) -> Option<&[T]>
    where
        T: PartialEq,
    {
        some_if(self.starts_with(prefix), halves(self, len(prefix)).1)
    }

    fn strip_suffix(&self, suffix: &[T]) -> Option<&[T]>
    where
        T: PartialEq,
    {
        some_if(self.ends_with(suffix), part(self, 0, len(self) - len(suffix)))
    }

    fn iter(&self) -> slice::Iter<'_, T> {
        self.into_iter()
    }
    fn iter_mut(&mut self) -> slice::IterMut<'_, T> {
        self.into_iter()
    }
    fn chunks(&self, size: usize) -> slice::Chunks<'_, T> {
        pieces(self, size)
    }
    fn chunks_mut(&mut self, size: usize) -> slice::ChunksMut<'_, T> {
        pieces(self, size)
    }
    fn chunks_exact(&self, size: usize) -> slice::ChunksExact<'_, T> {
        pieces(self, size)
    }
    fn chunks_exact_mut(&mut self, size: usize) -> slice::ChunksExactMut<'_, T> {
        pieces(self, size)
    }
    fn rchunks(&self, size: usize) -> slice::RChunks<'_, T> {
        pieces(self, size)
    }
    fn rchunks_mut(&mut self, size: usize) -> slice::RChunksMut<'_, T> {
        pieces(self, size)
    }
    fn rchunks_exact(&self, size: usize) -> slice::RChunksExact<'_, T> {
        pieces(self, size)
    }
    fn rchunks_exact_mut(&mut self, size: usize) -> slice::RChunksExactMut<'_, T> {
        pieces(self, size)
    }
    fn windows(&self, size: usize) -> slice::Windows<'_, T> {
        recast(windows(Windows(self, size), len(self), size))
    }
}

#[library(extension = ByteSliceMethods)]
impl [u8] {
    fn is_ascii(&self) -> bool {
        self.iter().all(|byte| byte.is_ascii())
    }
    fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        len(self) == len(other) && self.iter().zip(other).all(|(a, b)| a.eq_ignore_ascii_case(b))
    }
    fn make_ascii_uppercase(&mut self) {
        self.iter_mut().for_each(|byte| byte.make_ascii_uppercase())
    }
    fn make_ascii_lowercase(&mut self) {
        self.iter_mut().for_each(|byte| byte.make_ascii_lowercase())
    }
    fn trim_ascii_start(&self) -> &[u8] {
        halves(self, self.iter().take_while(|byte| byte.is_ascii_whitespace()).count()).1
    }
    fn trim_ascii_end(&self) -> &[u8] {
        part(self, 0, len(self) - self.iter().rev().take_while(|byte| byte.is_ascii_whitespace()).count())
    }
    fn trim_ascii(&self) -> &[u8] {
        self.trim_ascii_start().trim_ascii_end()
    }
}
