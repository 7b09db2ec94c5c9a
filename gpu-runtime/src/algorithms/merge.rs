//! A stable merge sort, for keys that have no digits.

use super::{executor::Executor, strategy::Strategy};
use crate::{
    BufferViewMut, Error, Result,
    in_kernels::{Value, library, ops},
    prelude::*,
};

/// The elements that a thread merges on a GPU, and on a CPU. They are powers of two.
const TILED_RUN: usize = 16;
const SERIAL_RUN: usize = 1 << 12;

/// `Ord`, with its twins.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no order that a device can use",
    label = "this needs `Ord`",
    note = "floats are not `Ord`: compare them with `total_cmp` in `min_by` or `max_by`, and sort them with `algorithms::sort`",
    note = "a type of your own needs `#[device]`, as do its impls of `PartialOrd` and `Ord` unless they are derived"
)]
pub trait Ordered: Ord + library::Ord + ops::PartialOrd + Value + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Ord + library::Ord + ops::PartialOrd + Value + 'static> Ordered for T {}

/// It works on copies, so that a comparison that panics loses nothing.
pub fn merge_sort<K: DeviceCopy + Ordered, V: DeviceCopy>(
    on: Executor<'_>,
    mut keys: BufferViewMut<'_, K>,
    mut values: BufferViewMut<'_, V>,
) -> Result<()> {
    let len = keys.len();
    let copy = || Ok::<_, Error>((on.temporary::<K>(len)?, on.temporary::<V>(len)?));
    let (mut sorted, mut spare) = (copy()?, copy()?);
    let (mut width, is_cpu) = (1, Strategy::of(on.device()) == Strategy::Serial);
    loop {
        let from = if width == 1 {
            (keys.as_view(), values.as_view())
        } else {
            (sorted.0.as_view(), sorted.1.as_view())
        };
        let run = (if is_cpu { SERIAL_RUN } else { TILED_RUN }).min(2 * width);
        // A block of one thread gets scalar code, which reads its runs in order where vectors would gather them.
        let grid = if is_cpu && run > TILED_RUN {
            Grid::new(len.div_ceil(run), 1)
        } else {
            len.div_ceil(run).into()
        };
        on.run(merge(from.0, from.1, width, run, &mut *spare.0, &mut *spare.1), grid)?;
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
