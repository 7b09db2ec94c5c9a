//! Sorting slices, and searching sorted ones.
//!
//! One stable sort serves all methods. It needs no memory and no stack, so it takes O(n log² n) steps. Every index stays
//! inside the slice whatever the comparison answers.

use std::cmp::Ordering;

use gpu_compiler::scalar::op;
use gpu_macros::library;

use super::{
    result::ok_if,
    slice::{element_mut, rotate},
};
use crate::library::{
    memory::{replace, swap},
    primitive::{binary, element, len, part, recast, select},
};
use crate::semantics::Prim;

/// The longest slice that is sorted by insertion alone. It is the same in `std`, even for an unstable sort, so up to
/// this length equal elements end up where the host puts them.
const SHORT: usize = 20;

/// The longest slice of integers that goes through [`sorting_network`].
const NETWORK: usize = 32;

/// No branch and no index depends on an element. So a small array stays in registers, and threads stay together.
#[library]
fn sorting_network<T: Prim>(slice: &[T]) {
    for sorted in 1..len(slice) {
        let mut greatest = *element(slice, sorted);
        for index in 0..sorted {
            let other = *element(slice, index);
            *element_mut(slice, index) = binary::<op::Min, T>(other, greatest);
            greatest = binary::<op::Max, T>(other, greatest);
        }
        *element_mut(slice, sorted) = greatest;
    }
}

#[library]
fn insertion_sort<T, F: FnMut(&T, &T) -> bool>(slice: &[T], less: &mut F) {
    for sorted in 1..len(slice) {
        for step in 0..sorted {
            let (before, moving) = (element_mut(slice, sorted - step - 1), element_mut(slice, sorted - step));
            if !less(moving, before) {
                break;
            }
            swap(before, moving);
        }
    }
}

/// Takes a slice of two sorted runs, and moves its `count` least elements to the front. Each side is then two sorted
/// runs again. Nothing records where a second run starts, since a scan finds that.
#[library]
fn separate<T, F: FnMut(&T, &T) -> bool>(slice: &[T], count: usize, less: &mut F) {
    let mut second = 1;
    while second < len(slice) && !less(element(slice, second), element(slice, second - 1)) {
        second += 1;
    }
    // These close in on how many of the least are in the first run.
    let (mut low, mut high) = (count.saturating_sub(len(slice) - second), count.min(second));
    while low < high {
        let middle = low + (high - low) / 2;
        if less(element(slice, second + count - middle - 1), element(slice, middle)) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    if second < len(slice) {
        rotate(part(slice, low, second + count - 2 * low), second - low);
    }
}

/// A merge sort from the bottom up. A merge halves its two runs until the pieces are short enough for insertion.
/// `is_natural` says that `less` is the type's own `<`.
#[library]
fn sort<T, F: FnMut(&T, &T) -> bool>(slice: &[T], is_natural: bool, mut less: F) {
    if const { T::IS_SCALAR } && is_natural && len(slice) <= NETWORK {
        return sorting_network::<T::VariantTag>(recast(slice));
    }
    let mut run = SHORT;
    loop {
        for piece in slice.chunks(SHORT) {
            insertion_sort(piece, &mut less);
        }
        if (len(slice) <= SHORT) | (len(slice) <= run) {
            break;
        }
        let mut half = run;
        while half >= SHORT {
            for piece in slice.chunks(2 * half) {
                if len(piece) > half {
                    separate(piece, half, &mut less);
                }
            }
            half /= 2;
        }
        run *= 2;
    }
}

/// As in `std`, the least or the greatest element is only swapped into place.
#[library]
fn select_nth<T, F: FnMut(&T, &T) -> bool>(
    slice: &[T],
    index: usize,
    is_natural: bool,
    mut less: F,
) -> (&mut [T], &mut T, &mut [T]) {
    let len = len(slice);
    check!(Panic, index < len, "partition_at_index index {index} greater than length of slice {len}");
    if (index == 0) | (index == len - 1) {
        let mut best = 0;
        for other in 1..len {
            let (low, high) = (select(index == 0, other, best), select(index == 0, best, other));
            best = select(less(element(slice, low), element(slice, high)), other, best);
        }
        swap(element_mut(slice, best), element_mut(slice, index));
    } else {
        sort(slice, is_natural, less);
    }
    recast((part(slice, 0, index), element(slice, index), part(slice, index + 1, len - index - 1)))
}

/// Where the answer changes from `true` to `false`, to within one: the last element for which `passes` is `true`, or the
/// first element. It asks about the elements that `std` asks about, and so ends where that does in any slice.
#[library]
fn bisect<T, P: FnMut(&T) -> bool>(slice: &[T], mut passes: P) -> usize {
    let (mut first, mut count) = (0, len(slice));
    while count > 1 {
        let middle = first + count / 2;
        first = select(passes(element(slice, middle)), middle, first);
        count -= count / 2;
    }
    first
}

#[library(extension = SortedMethods)]
impl<T> [T] {
    fn sort(&mut self)
    where
        T: Ord,
    {
        sort(self, true, |a, b| *a < *b)
    }
    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        sort(self, false, |a, b| compare(a, b).is_lt())
    }
    fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        sort(self, false, |a, b| key(a) < key(b))
    }

    fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        self.sort()
    }
    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, compare: F) {
        self.sort_by(compare)
    }
    fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, key: F) {
        self.sort_by_key(key)
    }

    fn select_nth_unstable(&mut self, index: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord,
    {
        select_nth(self, index, true, |a, b| *a < *b)
    }

    fn select_nth_unstable_by<F: FnMut(&T, &T) -> Ordering>(
        &mut self,
        index: usize,
        mut compare: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        select_nth(self, index, false, |a, b| compare(a, b).is_lt())
    }

    fn select_nth_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(
        &mut self,
        index: usize,
        mut key: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        select_nth(self, index, false, |a, b| key(a) < key(b))
    }

    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }
    fn is_sorted_by<F: FnMut(&T, &T) -> bool>(&self, mut in_order: F) -> bool {
        (1..len(self)).all(|index| in_order(element(self, index - 1), element(self, index)))
    }

    fn is_sorted_by_key<F: FnMut(&T) -> K, K: PartialOrd>(&self, key: F) -> bool {
        let mut keys = self.iter().map(key);
        let Some(mut last) = keys.next() else { return true };
        keys.all(|key| replace(&mut last, key) <= key)
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, mut passes: P) -> usize {
        let index = bisect(self, &mut passes);
        index + (len(self) > 0 && passes(element(self, index))) as usize
    }

    fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|item| T::cmp(item, wanted))
    }

    fn binary_search_by<F: FnMut(&T) -> Ordering>(&self, mut compare: F) -> Result<usize, usize> {
        let index = bisect(self, |item| compare(item).is_le());
        let order = if len(self) > 0 { compare(element(self, index)) } else { Ordering::Greater };
        ok_if(order.is_eq(), index, index + order.is_lt() as usize)
    }

    fn binary_search_by_key<K: Ord, F: FnMut(&T) -> K>(
        &self,
        wanted: &K,
        mut key: F,
    ) -> Result<usize, usize> {
        self.binary_search_by(|item| K::cmp(&key(item), wanted))
    }
}
