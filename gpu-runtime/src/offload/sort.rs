//! `par_sort` and its kin, which are all stable here. Integers take the radix sort, and other keys a merge sort.

use gpu_compiler::scalar::Type;

use super::{
    adapters::Apply,
    closure::Function,
    collect::{Put, Slots},
    sources::Source,
};
use crate::{
    Argument, BufferViewMut, DeviceCopy, Result,
    algorithms::{
        executor::Executor,
        fused::{Array, Mapped, Room, run_each},
        merge::{Ordered, merge_sort},
        sort::run_sort_by_key,
    },
    in_kernels::Primitive,
    launch::Resident,
};

/// So few integers on the host are sorted there sooner than the first of a radix sort's kernels is done.
const FEW: usize = 1 << 12;

/// Elements that can be sorted.
pub trait Sortable<'a, T: DeviceCopy>: Argument<'a, &'a mut [T]> {
    fn on_host(&mut self) -> Option<&mut [T]>;
}

impl<'a, T: DeviceCopy> Sortable<'a, T> for &'a mut [T] {
    fn on_host(&mut self) -> Option<&mut [T]> {
        Some(self)
    }
}

impl<'a, T: DeviceCopy> Sortable<'a, T> for BufferViewMut<'a, T> {
    fn on_host(&mut self) -> Option<&mut [T]> {
        None
    }
}

impl<S> Source<S> {
    pub fn par_sort<'a, T: DeviceCopy + Ordered>(mut self, on: Executor<'_>) -> Result<()>
    where
        S: Sortable<'a, T>,
    {
        if const { T::IS_SCALAR }
            && let (Executor::Waiting(_), Some(items)) =
                (on, self.0.on_host().filter(|items| items.len() <= FEW))
        {
            items.sort_unstable();
            return Ok(());
        }
        self.in_view(on, |on, items| {
            let mut nothing = on.temporary::<[u8; 0]>(items.len())?;
            sort(on, items, nothing.as_view_mut())
        })
    }

    pub fn par_sort_by_key<'a, 'i, T: DeviceCopy, F>(self, key: F, on: Executor<'_>) -> Result<()>
    where
        S: Sortable<'a, T>,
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
    fn in_view<'a, T: DeviceCopy>(
        self,
        on: Executor<'_>,
        sort: impl FnOnce(Executor<'_>, BufferViewMut<'_, T>) -> Result<()>,
    ) -> Result<()>
    where
        S: Sortable<'a, T>,
    {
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
