//! A stable radix sort, from the lowest byte of the keys to the highest.
//!
//! In a pass, each block counts the digits of its span. A scan of those counts, digit by digit, says where each
//! block's keys of each digit go, and the blocks move them there in order.

mod serial;
mod tiled;

use super::{
    Sum, check_lengths,
    executor::Executor,
    operation::is_float,
    scan::{Own, run_scan},
    strategy::{SERIAL_SPAN, Strategy, THREADS, long_span, spans},
};
use crate::{BufferViewMut, Result, prelude::*};

const DIGIT_BITS: u32 = u8::BITS;
const DIGITS: usize = 1 << DIGIT_BITS;

/// The values of a sort that has only keys.
type Nothing = [u8; 0];

/// How one pass divides the keys among blocks, and finds their digits. It flips bits so that digits rise as keys do.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Pass {
    span: usize,
    shift: u32,
    flipped: u32,
    /// What is flipped besides, if the key's highest bit is set.
    flipped_if_negative: u32,
    is_signed: bool,
}

impl Pass {
    /// The pass over a byte of `T`, counted from the lowest.
    fn new<T: Scalar>(byte: usize, span: usize) -> Self {
        let is_signed = T::MIN < T::ZERO;
        let flipped = u32::from(is_signed && byte + 1 == size_of::<T>()) << (DIGIT_BITS - 1);
        let flipped_if_negative = if is_float::<T>() { !flipped } else { 0 };
        Self { span, shift: byte as u32 * DIGIT_BITS, flipped, flipped_if_negative, is_signed }
    }
}

#[device]
impl Pass {
    /// The key whose every digit is the last.
    fn greatest<K: Int>(self) -> K {
        K::MAX >> self.is_signed as u32
    }

    /// A key's digit, but for the bits that are flipped in all keys.
    fn bin<K: Int>(self, key: K) -> usize {
        let is_negative = (key >> (K::BITS - 1)).cast::<u32>();
        ((key >> self.shift).cast::<u32>() ^ (is_negative * self.flipped_if_negative)) as usize % DIGITS
    }

    /// It also gives the bin of a digit.
    fn digit_of(self, bin: usize) -> usize {
        (bin ^ self.flipped as usize) % DIGITS
    }
}

pub(super) fn run_sort<T: Scalar>(on: Executor<'_>, keys: BufferViewMut<'_, T>) -> Result<()> {
    let mut nothing = on.temporary::<Nothing>(keys.len())?;
    run_sort_by_key(on, keys, nothing.as_view_mut())
}

/// Keys are sorted as unsigned integers, so types of one size share their kernels.
pub(crate) fn run_sort_by_key<T: Scalar, V: DeviceCopy>(
    on: Executor<'_>,
    keys: BufferViewMut<'_, T>,
    values: BufferViewMut<'_, V>,
) -> Result<()> {
    check_lengths(("keys", keys.len()), ("values", values.len()))?;
    on.check_owner("keys", keys.device())?;
    on.check_owner("values", values.device())?;
    let pass = Pass::new::<T>;
    match () {
        () if keys.len() < 2 => Ok(()),
        () if const { size_of::<T>() == 1 } => sort_bits::<u8, V>(on, keys.into_bits(), values, pass),
        () if const { size_of::<T>() == 2 } => sort_bits::<u16, V>(on, keys.into_bits(), values, pass),
        () if const { size_of::<T>() == 4 } => sort_bits::<u32, V>(on, keys.into_bits(), values, pass),
        () if const { size_of::<T>() == 8 } => sort_bits::<u64, V>(on, keys.into_bits(), values, pass),
        () => sort_bits::<u128, V>(on, keys.into_bits(), values, pass),
    }
}

fn sort_bits<K: Int, V: DeviceCopy>(
    on: Executor<'_>,
    mut keys: BufferViewMut<'_, K>,
    mut values: BufferViewMut<'_, V>,
    pass: fn(usize, usize) -> Pass,
) -> Result<()> {
    let (len, strategy) = (keys.len(), Strategy::of(on.device()));
    let tile = THREADS * tiled::items::<K, V>();
    let origins = if size_of::<V>() > 0 { tile } else { 0 };
    // Enough blocks to even out the load. Each adds a count for every digit to the scan.
    let span = match strategy {
        Strategy::Serial => long_span(on.device(), len, SERIAL_SPAN, 4),
        Strategy::Tiled => long_span(on.device(), len, tile, 8),
    };
    let blocks = spans(len, span);
    let grid = Grid::new(blocks, strategy.threads());
    let (mut spare_keys, mut spare_values) = (on.temporary(len)?, on.temporary(len)?);
    let mut starts = on.temporary::<usize>(DIGITS * blocks)?;
    let tiles = if strategy == Strategy::Tiled { spans(len, tile) } else { 0 };
    let mut earlier = on.temporary::<u32>(DIGITS * tiles)?;
    let staged =
        if strategy == Strategy::Serial { starts.len() * serial::batch::<K, V>(span.min(len)) } else { 0 };
    let mut staged = (on.temporary(staged)?, on.temporary(staged)?);

    let mut from = (keys.as_view_mut(), values.as_view_mut());
    let mut to = (spare_keys.as_view_mut(), spare_values.as_view_mut());
    for byte in 0..size_of::<K>() {
        let (keys, values, pass) = (from.0.as_view(), from.1.as_view(), pass(byte, span));
        let count = match strategy {
            Strategy::Serial => serial::count_digits(keys, pass, &mut *starts),
            Strategy::Tiled => tiled::count_digits::<K, V>(keys, pass, &mut *earlier, &mut *starts),
        };
        on.run(count, grid)?;
        run_scan(on, starts.as_view_mut(), Sum, Own::Excluded)?;
        let (starts, staged) = (&*starts, (&mut *staged.0, &mut *staged.1));
        let (sorted_keys, sorted_values, reach) = (&mut to.0, &mut to.1, len.next_power_of_two() - 1);
        match strategy {
            Strategy::Serial => on.run(
                serial::distribute(
                    keys,
                    values,
                    pass,
                    starts,
                    staged.0,
                    staged.1,
                    sorted_keys,
                    sorted_values,
                ),
                grid,
            ),
            Strategy::Tiled => on.run(
                tiled::distribute(
                    keys,
                    values,
                    pass,
                    &*earlier,
                    starts,
                    reach,
                    tile,
                    origins,
                    sorted_keys,
                    sorted_values,
                ),
                Grid::new(tiles, THREADS),
            ),
        }?;
        std::mem::swap(&mut from, &mut to);
    }
    if size_of::<K>() % 2 == 1 {
        on.copy(&spare_keys, &mut keys)?;
        on.copy(&spare_values, &mut values)?;
    }
    Ok(())
}

/// Where this block's count of a digit is.
#[device]
fn slot(digit: usize) -> usize {
    digit * grid_dim().x + block_idx().x
}
