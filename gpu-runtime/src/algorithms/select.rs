//! Selection: a scan of the flags says where each span's elements go.

use super::{
    Map, Sum, check_lengths,
    executor::{Executor, wait_for},
    reduce::terms,
    scan::{Own, run_scan},
    strategy::{Strategy, THREADS, own_run, spans},
};
use crate::{BufferView, BufferViewMut, Error, Result, block, prelude::*};

pub(super) fn run_select<T: DeviceCopy>(
    on: Executor<'_>,
    input: BufferView<'_, T>,
    flags: BufferView<'_, bool>,
    output: BufferViewMut<'_, T>,
    count: BufferViewMut<'_, usize, 0>,
) -> Result<()> {
    let (len, room) = (input.len(), output.len());
    check_lengths(("input", len), ("flags", flags.len()))?;
    if room < len {
        let text = format!("`output` has {room} elements, but all {len} of `input` could be selected");
        return Err(Error::InvalidInput(text));
    }
    select_into(on, input, flags, output, count)
}

/// The selected elements, in a buffer of just their number.
pub(crate) fn selection<T: DeviceCopy>(
    input: BufferView<'_, T>,
    flags: BufferView<'_, bool>,
) -> Result<Buffer<T>> {
    let device = input.device();
    let len = wait_for(device, |on, count| terms(flags, OneIfSet).reduce(on, Sum, count))?;
    let mut output = Buffer::allocate(device, [len], false)?;
    wait_for(device, |on, count| select_into(on, input, flags, output.as_view_mut(), count))?;
    Ok(output)
}

/// `output` has room for what is selected.
fn select_into<T: DeviceCopy>(
    on: Executor<'_>,
    input: BufferView<'_, T>,
    flags: BufferView<'_, bool>,
    output: BufferViewMut<'_, T>,
    count: BufferViewMut<'_, usize, 0>,
) -> Result<()> {
    let len = input.len();
    let strategy = Strategy::of(on.device());
    let span = strategy.span::<usize>();
    let mut starts = on.temporary(spans(len, span))?;
    terms(flags, OneIfSet).reduce_spans(on, strategy, span, Sum, starts.as_view_mut())?;
    run_scan(on, starts.as_view_mut(), Sum, Own::Excluded)?;
    let launch = match strategy {
        Strategy::Serial => select::<T, 1>(input, flags, &*starts, span, output, count),
        Strategy::Tiled => select::<T, THREADS>(input, flags, &*starts, span, output, count),
    };
    on.run(launch, Grid::new(starts.len(), strategy.threads()))
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct OneIfSet;

#[device]
impl Map<bool> for OneIfSet {
    type Output = usize;

    fn apply(&self, flag: bool) -> usize {
        flag as usize
    }
}

/// For blocks of `N` threads.
#[kernel]
fn select<T: DeviceCopy, const N: usize>(
    input: &[T],
    flags: &[bool],
    starts: &[usize],
    span: usize,
    output: &mut [T],
    count: &mut usize,
) {
    let own = own_run(input.len(), span / N);
    let (input, flags) = (&input[own.clone()], &flags[own]);
    let selected: u32 = flags.iter().map(|&flag| flag as u32).sum();
    let before = if const { N > 1 } { block::exclusive_scan(selected, 0, |a, b| a + b) } else { 0 };
    let start = starts[block_idx().x] + before as usize;
    // Every element is written, and the next overwrites it unless it is selected: no branch to mispredict.
    let (output, mut at, mut i) = (&mut output[start..][..selected as usize], 0, 0);
    while at < output.len() {
        output[at] = input[i];
        at += flags[i] as usize;
        i += 1;
    }
    if global_id().x + 1 == global_size().x {
        *count = start + output.len();
    }
}
