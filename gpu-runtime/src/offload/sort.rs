//! `par_sort` and its kin, which are all stable here. Integers take the radix sort, and other keys a merge sort.

use gpu_compiler::scalar::Type;

use super::{
    adapters::Apply,
    closure::Function,
    collect::{Put, Slots},
    order::Ordered,
    sources::Source,
};
use crate::{
    __private::Primitive,
    Argument, BufferViewMut, DeviceCopy, Result,
    algorithms::{
        executor::{Executor, Temporary},
        fused::{Array, Mapped, Room, Store, run_each},
        sort::run_sort_by_key,
    },
    launch::Resident,
    prelude::*,
};

/// The elements that a thread merges. It is a power of two.
const RUN: usize = 16;

impl<'a, T: DeviceCopy, S: Store<Element = T> + Argument<'a, &'a mut [T]>> Source<S> {
    pub fn par_sort(self, on: Executor<'_>) -> Result<()>
    where
        T: Ordered,
    {
        self.in_view(on, |on, items| {
            let mut nothing = on.temporary::<[u8; 0]>(items.len())?;
            sort(on, items, nothing.as_view_mut())
        })
    }

    pub fn par_sort_by_key<'i, F>(self, key: F, on: Executor<'_>) -> Result<()>
    where
        F: Function<Parameters = (&'i T, ()), Output: DeviceCopy + Ordered>,
    {
        self.in_view(on, |on, items| {
            let mut keys = on.temporary::<F::Output>(items.len())?;
            let chain = Mapped(Array(items.as_view()), Apply(key));
            run_each(on, Mapped(chain, Put(Slots::dense(Room::Device(keys.as_view_mut())))), items.len())?;
            sort(on, keys.as_view_mut(), items)
        })
    }

    /// Host data is copied to the device once for all the kernels, and back only if they succeed.
    fn in_view(
        self,
        on: Executor<'_>,
        sort: impl FnOnce(Executor<'_>, BufferViewMut<'_, T>) -> Result<()>,
    ) -> Result<()> {
        let mut items = Resident::<&mut [T]>::new(self.0);
        if let Executor::Stream(_) = on {
            return sort(on, items.into_view("items")?);
        }
        let view = items.view(on.device())?;
        on.check_owner("items", view.device())?;
        on.at_once(|on| sort(on, view))?;
        items.finish()
    }
}

fn sort<K: DeviceCopy + Ordered, V: DeviceCopy>(
    on: Executor<'_>,
    keys: BufferViewMut<'_, K>,
    values: BufferViewMut<'_, V>,
) -> Result<()> {
    macro_rules! by_radix {
        ($($integer:ident $ty:ident),*) => {
            $(if const { K::IS_SCALAR && !K::NEEDS_REPAIR && matches!(K::VariantTag::SCALAR_TYPE, Type::$ty) } {
                run_sort_by_key(on, keys.cast::<$integer>()?, values)
            } else)* {
                merge_sort(on, keys, values)
            }
        };
    }
    by_radix!(u8 U8, i8 I8, u16 U16, i16 I16, u32 U32, i32 I32, u64 U64, i64 I64)
}

/// It works on copies, so that a comparison that panics loses nothing.
fn merge_sort<K: DeviceCopy + Ordered, V: DeviceCopy>(
    on: Executor<'_>,
    mut keys: BufferViewMut<'_, K>,
    mut values: BufferViewMut<'_, V>,
) -> Result<()> {
    let len = keys.len();
    let copy = || -> Result<(Temporary<'_, Buffer<K>>, Temporary<'_, Buffer<V>>)> {
        Ok((on.temporary(len)?, on.temporary(len)?))
    };
    let (mut sorted, mut spare) = (copy()?, copy()?);
    let mut width = 1;
    loop {
        let from = if width == 1 {
            (keys.as_view(), values.as_view())
        } else {
            (sorted.0.as_view(), sorted.1.as_view())
        };
        let run = RUN.min(2 * width);
        on.run(merge(from.0, from.1, width, run, &mut *spare.0, &mut *spare.1), len.div_ceil(run))?;
        std::mem::swap(&mut sorted, &mut spare);
        width *= 2;
        if width >= len {
            on.copy(&sorted.0, &mut keys)?;
            return on.copy(&sorted.1, &mut values);
        }
    }
}

/// Merges each two sorted stretches of `width` keys. A thread writes a `run` of the result.
#[kernel]
fn merge<K: DeviceCopy + Ord, V: DeviceCopy>(
    keys: &[K],
    values: &[V],
    width: usize,
    run: usize,
    merged_keys: &mut [K],
    merged_values: &mut [V],
) {
    let start = global_id().x * run;
    let (left, end) = (start & !(2 * width - 1), keys.len().min(start + run));
    let (right, past) = (keys.len().min(left + width), keys.len().min(left + 2 * width));
    // The first key on the left that goes to `to` or past it.
    let next_on_left = |to: usize| {
        let (mut low, mut high) = (left.max(to.saturating_sub(past - right)), to.min(right));
        while low < high {
            let middle = (low + high) / 2;
            if keys[right + to - middle - 1] < keys[middle] { high = middle } else { low = middle + 1 }
        }
        low
    };
    let mut a = next_on_left(start);
    for to in start..end {
        let b = right + to - a;
        let takes_right = a == right || (b < past && keys[b] < keys[a]);
        let from = if takes_right { b } else { a };
        (merged_keys[to], merged_values[to]) = (keys[from], values[from]);
        a += !takes_right as usize;
    }
    // Otherwise the next thread takes an element a second time, and another is lost.
    assert!(a == next_on_left(end), "the comparison of the keys is not a total order");
}
