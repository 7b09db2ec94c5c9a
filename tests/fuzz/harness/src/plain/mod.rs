//! The intrinsics for a kernel that is compiled as plain Rust, which share no code with the real ones.

#![expect(missing_docs, reason = "each item is the intrinsic of its name")]

mod collective;
mod threads;

use std::{ops::Index, panic::Location};

pub use collective::{block, warp};
use gpu_runtime::{Dim3, Int};
pub(crate) use threads::{Panic, catch_panics, run};
use threads::{SHARED, thread, wait};

pub type ConstantSlice<'a, T> = &'a [T];
pub type SharedSlice<'a, T> = &'a mut [T];

pub struct View2<'a, T>(&'a [[T; crate::arguments::COLUMNS]]);

impl<T> View2<'_, T> {
    pub fn shape(&self) -> [usize; 2] {
        [self.0.len(), crate::arguments::COLUMNS]
    }
}

impl<T> Index<[usize; 2]> for View2<'_, T> {
    type Output = T;

    #[track_caller]
    fn index(&self, [row, column]: [usize; 2]) -> &T {
        for (axis, (len, index)) in self.shape().into_iter().zip([row, column]).enumerate() {
            assert!(
                index < len,
                "index out of bounds: the len is {len} but the index is {index} on axis {axis}"
            );
        }
        &self.0[row][column]
    }
}

/// The argument for a `View2`.
pub fn view<T>(rows: &[[T; crate::arguments::COLUMNS]]) -> View2<'_, T> {
    View2(rows)
}

/// The argument for a `SharedSlice`.
#[track_caller]
pub fn shared_slice<T: 'static, const N: usize>() -> SharedSlice<'static, T> {
    shared::<[T; N]>()
}

pub fn sync_threads() {
    wait(u32::MAX);
}

/// Only for arrays of numbers, and as for [`Arguments::output`](crate::Arguments::output), only for code that is not optimised.
#[track_caller]
pub fn shared<T>() -> &'static mut T {
    let (site, words) = (Location::caller(), size_of::<T>().div_ceil(16));
    let memory = SHARED.with_borrow_mut(|all| all.entry(site).or_insert_with(|| vec![0; words]).as_mut_ptr());
    // SAFETY: zeros are numbers, and the memory stays until the block has ended.
    unsafe { &mut *memory.cast() }
}

pub fn thread_idx() -> Dim3 {
    thread().index
}

pub fn block_idx() -> Dim3 {
    thread().block
}

pub fn block_dim() -> Dim3 {
    thread().block_dim
}

pub fn grid_dim() -> Dim3 {
    thread().grid_dim
}

fn scaled(blocks: Dim3, plus: Dim3) -> Dim3 {
    let size = block_dim();
    Dim3 { x: blocks.x * size.x + plus.x, y: blocks.y * size.y + plus.y, z: blocks.z * size.z + plus.z }
}

pub fn global_id() -> Dim3 {
    scaled(block_idx(), thread_idx())
}

pub fn global_size() -> Dim3 {
    scaled(grid_dim(), Dim3 { x: 0, y: 0, z: 0 })
}

pub fn lane_id() -> usize {
    thread().rank() % 32
}

macro_rules! atomics {
    ($($name:ident($old:ident, $($operand:ident),+) = $new:expr;)*) => {$(
        pub fn $name<T: Int>(place: &mut T, $($operand: T),+) -> T {
            let $old = *place;
            *place = $new;
            $old
        }
    )*};
}

atomics! {
    atomic_add(old, value) = old.wrapping_add(value);
    atomic_sub(old, value) = old.wrapping_sub(value);
    atomic_min(old, value) = if value < old { value } else { old };
    atomic_max(old, value) = if value > old { value } else { old };
    atomic_and(old, value) = old & value;
    atomic_or(old, value) = old | value;
    atomic_xor(old, value) = old ^ value;
    atomic_exchange(old, value) = value;
    atomic_compare_exchange(old, expected, new) = if old == expected { new } else { old };
}
