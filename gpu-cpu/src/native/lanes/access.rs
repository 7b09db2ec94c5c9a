//! Moves between vectors and memory that has the host's layout.
//!
//! Each `unsafe` function needs what [`memory`] asks for, in the lanes that it says it touches.

use gpu_compiler::scalar::{AtomicOp, Word, eval, op};
use gpu_intrinsics::__private::Prim;
use gpu_macros::flatten;

use super::{
    halves::{self, Halves},
    operation, portable,
    shape::Tile,
    simd::Simd,
    vector::{GROUP, GROUPS, Mask, Vector, for_active, is_halved, lane, set_lane, zeros},
};
use crate::native::{lanes::retype, memory};

/// Addresses that are `first + dx * column + dy * row`.
#[derive(Clone, Copy)]
pub struct Rows {
    pub first: *mut u8,
    pub dx: Word,
    pub dy: Word,
    pub tile: Tile,
}

#[flatten]
impl Rows {
    /// The address in each group's first lane.
    pub fn starts(self) -> [*mut u8; GROUPS] {
        let [a, b, c, d] = self.tile.group_starts(0, self.dx, self.dy);
        let at = self.first;
        [at.wrapping_add(a as _), at.wrapping_add(b as _), at.wrapping_add(c as _), at.wrapping_add(d as _)]
    }

    fn in_lane(self, lane: usize) -> *mut u8 {
        self.first.wrapping_add(self.tile.in_lane(lane, 0, self.dx, self.dy) as usize)
    }

    /// A lane's address, where `dx` is the size of a `T`.
    pub fn dense<T>(self, lane: usize) -> *mut u8 {
        Self { dx: size_of::<T>() as Word, ..self }.in_lane(lane)
    }
}

/// A lane's address. Lanes may point into different allocations, so it takes whichever has been exposed.
#[flatten]
pub fn address(base: *mut u8, offset: Word) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(base.expose_provenance().wrapping_add(offset as usize))
}

/// `offsets + count * size`
#[flatten]
pub fn advance<I: Simd>(offsets: Vector<u64>, count: Vector<u64>, size: Word) -> Vector<u64> {
    let bytes = if size.is_power_of_two() {
        operation::binary::<I, op::Shl, u64>(count, operation::splat::<I, u64>(size.trailing_zeros().into()))
    } else {
        operation::binary::<I, op::Mul, u64>(count, operation::splat::<I, u64>(size))
    };
    operation::binary::<I, op::Add, u64>(bytes, offsets)
}

/// Asks for what a warp some way further along x will load. Warps are taken in that order, but may jump
/// between too many rows for the processor to see it.
#[flatten]
fn prefetch<T>(_rows: Rows) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let [first, _, third, _] = _rows.starts();
        let ahead = 8 * super::vector::LANES * size_of::<T>();
        // SAFETY: every x86-64 processor has the instruction, and it never faults.
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(first.wrapping_add(ahead).cast());
            if const { size_of::<T>() >= 4 } {
                _mm_prefetch::<_MM_HINT_T0>(third.wrapping_add(ahead).cast());
            }
        }
    }
}

/// Calls one of [`Simd`]'s loads for a vector of `$ty`s. Integers that are held as halves move as `f64`s.
macro_rules! load_as {
    ($ty:ty, $load:ident($($argument:expr),*)) => {
        if const { I::COMPOSES && is_halved::<$ty>() } {
            I::reinterpret::<f64, $ty>(I::$load::<f64>($($argument),*))
        } else {
            I::$load::<$ty>($($argument),*)
        }
    };
}

/// The same for a store.
macro_rules! store_as {
    ($ty:ty, $store:ident($rows:expr, $vector:expr, $last:expr)) => {
        if const { I::COMPOSES && is_halved::<$ty>() } {
            I::$store::<f64>($rows, I::reinterpret::<$ty, f64>($vector), $last)
        } else {
            I::$store::<$ty>($rows, $vector, $last)
        }
    };
}

/// Loads all lanes from neighbouring elements, which are `far` if they may not be in the cache.
#[flatten]
pub unsafe fn load_dense<I: Simd, T: Prim>(rows: Rows, racy: bool, far: bool) -> Vector<T> {
    if far {
        prefetch::<T>(rows);
    }
    // SAFETY: the caller's.
    unsafe { load_as!(T, load_dense(rows, racy)) }
}

/// Loads the lanes in `bits` from neighbouring elements.
#[flatten]
pub unsafe fn load_masked<I: Simd, T: Prim>(rows: Rows, bits: u32) -> Vector<T> {
    // SAFETY: the caller's.
    unsafe { load_as!(T, load_masked(rows, bits)) }
}

/// Loads all lanes, where those of a group have one address.
#[flatten]
pub unsafe fn load_groups<I: Simd, T: Prim>(rows: Rows, racy: bool) -> Vector<T> {
    let [a, b, c, d] = rows.starts();
    // SAFETY: the caller's.
    let words = unsafe {
        [
            memory::load::<T>(a, racy),
            memory::load::<T>(b, racy),
            memory::load::<T>(c, racy),
            memory::load::<T>(d, racy),
        ]
    };
    if const { I::COMPOSES && is_halved::<T>() } {
        retype(halves::splat_groups::<I>(words))
    } else {
        I::splat_groups::<T>(words)
    }
}

/// Loads the lanes in `bits`.
#[flatten]
pub unsafe fn load_strided<I: Simd, T: Prim>(rows: Rows, bits: u32) -> Vector<T> {
    // SAFETY: the caller's.
    unsafe {
        if const { gathers::<I, T>() }
            && (rows.dx as i64).unsigned_abs() <= (i32::MAX as Word) / GROUP as Word
        {
            let offsets = I::binary::<op::Mul, u32>(operation::PLACES, I::splat::<u32>(rows.dx));
            return load_as!(T, gather(rows.starts(), offsets, I::mask(bits)));
        }
        by_lane::<I, T, _>(move || portable::load::<T>(bits, |lane| rows.in_lane(lane)))
    }
}

/// Loads the lanes of `mask`.
#[flatten]
pub unsafe fn gather<I: Simd, T: Prim>(base: *mut u8, offsets: Vector<u64>, mask: Mask) -> Vector<T> {
    let (parts, bits): (Halves, _) = (retype(offsets), mask.bits);
    // SAFETY: the caller's.
    unsafe {
        if const { gathers::<I, T>() } && halves::fit_i32::<I, i64>(parts, mask) {
            return load_as!(T, gather([base; GROUPS], parts[0], mask));
        }
        by_lane::<I, T, _>(move || {
            portable::load::<T>(bits, |index| address(base, lane::<u64>(&offsets, index)))
        })
    }
}

const fn gathers<I: Simd, T>() -> bool {
    I::COMPOSES && size_of::<T>() >= 4
}

/// Runs a load that goes lane by lane, as is rare where there is a gather.
#[flatten]
fn by_lane<I: Simd, T, R>(load: impl FnOnce() -> R) -> R {
    if const { gathers::<I, T>() } { I::rarely(load) } else { I::outlined(load) }
}

/// Stores all lanes to neighbouring elements.
#[flatten]
pub unsafe fn store_dense<I: Simd, T: Prim>(rows: Rows, vector: Vector<T>, racy: bool, far: bool) {
    if far {
        prefetch::<T>(rows);
    }
    // SAFETY: the caller's.
    unsafe { store_as!(T, store_dense(rows, vector, racy)) }
}

/// Stores the lanes in `bits` to neighbouring elements.
#[flatten]
pub unsafe fn store_masked<I: Simd, T: Prim>(rows: Rows, vector: Vector<T>, bits: u32) {
    // SAFETY: the caller's.
    unsafe { store_as!(T, store_masked(rows, vector, bits)) }
}

/// Stores the lanes in `bits`.
#[flatten]
pub unsafe fn store_strided<I: Simd, T: Prim>(rows: Rows, vector: Vector<T>, bits: u32) {
    I::outlined(move || {
        let starts = rows.starts();
        let at =
            |lane: usize| starts[lane / GROUP].wrapping_add((rows.dx as usize).wrapping_mul(lane % GROUP));
        // SAFETY: the caller's.
        unsafe { portable::store::<T>(bits, &vector, at) }
    });
}

/// Stores the lanes in `bits`.
#[flatten]
pub unsafe fn scatter<I: Simd, T: Prim>(base: *mut u8, offsets: Vector<u64>, vector: Vector<T>, bits: u32) {
    I::outlined(move || {
        let offsets = I::reinterpret::<u64, f64>(offsets);
        // SAFETY: the caller's.
        unsafe { portable::store::<T>(bits, &vector, |index| address(base, lane::<f64>(&offsets, index))) }
    });
}

/// Does an atomic access for each lane of `mask`, and returns the old values.
#[flatten]
pub unsafe fn atomic<I: Simd, T: Prim>(
    op: AtomicOp,
    base: *mut u8,
    offsets: Vector<u64>,
    a: Vector<T>,
    b: Vector<T>,
    mask: Mask,
    racy: bool,
) -> Vector<T> {
    // The commonest gets a loop with no choices in it, and LLVM drops the old values if nothing wants them.
    let (parts, bits): (Halves, _) = (retype(offsets), mask.bits);
    if op == AtomicOp::Add && !racy && I::COMPOSES && halves::fit_i32::<I, i64>(parts, mask) {
        let mut old = zeros::<T>();
        for_active(bits, |index| {
            let at = address(base, lane::<i32>(&parts[0], index));
            // SAFETY: the caller's.
            let word = unsafe { memory::atomic::<T>(AtomicOp::Add, at, lane::<T>(&a, index), 0, false) };
            set_lane::<T>(&mut old, index, word);
        });
        return old;
    }
    I::outlined(move || {
        let mut old = zeros::<T>();
        for_active(bits, |index| {
            let (at, a, b) =
                (address(base, lane::<u64>(&offsets, index)), lane::<T>(&a, index), lane::<T>(&b, index));
            // SAFETY: the caller's.
            set_lane::<T>(&mut old, index, unsafe { memory::atomic::<T>(op, at, a, b, racy) });
        });
        old
    })
}

/// The same where all lanes have one address. They take it together, as other processors may want it too.
#[flatten]
pub unsafe fn atomic_at<I: Simd, T: Prim>(
    op: AtomicOp,
    at: *mut u8,
    a: Vector<T>,
    b: Vector<T>,
    bits: u32,
    racy: bool,
) -> Vector<T> {
    I::outlined(move || {
        let mut old = zeros::<T>();
        let mut in_turn = |op, mut word| {
            for_active(bits, |index| {
                set_lane::<T>(&mut old, index, word);
                word = eval::atomic(op, T::SCALAR_TYPE, word, lane::<T>(&a, index), lane::<T>(&b, index));
            });
            word
        };
        // SAFETY: the caller's.
        unsafe {
            if op == AtomicOp::Load {
                return operation::splat::<I, T>(memory::load::<T>(at, racy));
            }
            if const { T::SCALAR_TYPE.is_integer() } && op == AtomicOp::Add {
                let first = memory::atomic::<T>(op, at, in_turn(AtomicOp::Add, 0), 0, racy);
                return operation::binary::<I, op::Add, T>(old, operation::splat::<I, T>(first));
            }
            memory::update::<T>(at, racy, |word| in_turn(op, word));
        }
        old
    })
}
