//! How the lanes of a value are laid out.

use std::mem::MaybeUninit;

use gpu_compiler::scalar::Word;
use gpu_intrinsics::__private::{Class, Prim};

use crate::native::lanes::retype;

pub const LANES: usize = 32;
/// The lanes of a group are neighbours along x.
pub const GROUP: usize = 8;
pub const GROUPS: usize = LANES / GROUP;

/// Numbers of up to 32 bits, each extended to 32 by its own signedness.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Narrow(pub [u32; LANES]);

/// Floats in order, or the low halves of all integers and then their high halves.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Wide(pub [u64; LANES]);

/// A `T` in each lane; a `bool` is 0 or 1.
pub type Vector<T> = <<T as Prim>::RegisterClass as Class>::Pick<Narrow, Narrow, Wide>;

/// A `bool` in each lane. Branches want bits and AVX2's blends want lanes, which the other instruction sets
/// leave unset. LLVM drops the form that goes unused.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Mask {
    pub lanes: MaybeUninit<Narrow>,
    pub bits: u32,
}

impl Mask {
    pub const EMPTY: Self = Self { lanes: MaybeUninit::zeroed(), bits: 0 };

    #[inline(always)]
    pub fn of_bits_alone(bits: u32) -> Self {
        Self { lanes: MaybeUninit::uninit(), bits }
    }
}

/// Whether a `T` is held as two halves.
pub const fn is_halved<T: Prim>() -> bool {
    size_of::<T>() == 8 && T::SCALAR_TYPE.is_integer()
}

#[inline(always)]
pub fn lane<T: Prim>(vector: &Vector<T>, lane: usize) -> Word {
    if const { is_halved::<T>() } {
        let [low, high] = retype::<_, &[Narrow; 2]>(vector);
        Word::from(low.0[lane]) | Word::from(high.0[lane]) << 32
    } else if const { size_of::<T>() == 8 } {
        retype::<_, &Wide>(vector).0[lane]
    } else if const { T::SCALAR_TYPE.is_signed() } {
        retype::<_, &Narrow>(vector).0[lane] as i32 as Word
    } else {
        retype::<_, &Narrow>(vector).0[lane].into()
    }
}

#[inline(always)]
pub fn set_lane<T: Prim>(vector: &mut Vector<T>, lane: usize, word: Word) {
    if const { is_halved::<T>() } {
        let [low, high] = retype::<_, &mut [Narrow; 2]>(vector);
        (low.0[lane], high.0[lane]) = (word as u32, (word >> 32) as u32);
    } else if const { size_of::<T>() == 8 } {
        retype::<_, &mut Wide>(vector).0[lane] = word;
    } else {
        retype::<_, &mut Narrow>(vector).0[lane] = word as u32;
    }
}

#[inline(always)]
pub fn zeros<T: Prim>() -> Vector<T> {
    // SAFETY: a vector is integers.
    unsafe { std::mem::zeroed() }
}

#[inline(always)]
pub fn collect<T: Prim>(mut word: impl FnMut(usize) -> Word) -> Vector<T> {
    let mut vector = zeros::<T>();
    for lane in 0..LANES {
        set_lane::<T>(&mut vector, lane, word(lane));
    }
    vector
}

/// Calls `visit` for the lanes whose bits are set, in order.
#[inline(always)]
pub fn for_active(mut bits: u32, mut visit: impl FnMut(usize)) {
    while bits != 0 {
        visit(bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}

/// The same, with a loop of its own for a full warp.
#[inline(always)]
pub fn for_mostly_all(bits: u32, mut visit: impl FnMut(usize)) {
    if bits != !0 {
        return for_active(bits, visit);
    }
    for lane in 0..LANES {
        visit(lane);
    }
}
