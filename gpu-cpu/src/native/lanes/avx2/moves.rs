//! Loads, gathers and stores.

use std::arch::{asm, x86_64::*};

use gpu_compiler::scalar::{Type, op};
use gpu_intrinsics::__private::Prim;
use gpu_macros::flatten;

use super::{Avx2, lanes_of};
use crate::native::lanes::{
    access::Rows,
    portable, retype,
    simd::{Simd, choose, each, register},
    vector::{GROUP, GROUPS, Vector},
};

/// Moves between registers and memory that other processors may be writing. To Rust, each is a relaxed
/// atomic access to every element.
macro_rules! racy_moves {
    ($($load:ident $store:ident: $ty:ty, $class:ident, $instruction:literal, $feature:literal;)*) => {$(
        #[target_feature(enable = $feature)]
        #[inline]
        unsafe fn $load(at: *const u8, racy: bool) -> $ty {
            if !racy {
                return unsafe { at.cast::<$ty>().read_unaligned() };
            }
            let value;
            unsafe { asm!(concat!($instruction, " {}, [{}]"), out($class) value, in(reg) at, options(pure, readonly, nostack, preserves_flags)) };
            value
        }

        #[target_feature(enable = $feature)]
        #[inline]
        unsafe fn $store(at: *mut u8, value: $ty, racy: bool) {
            if !racy {
                return unsafe { at.cast::<$ty>().write_unaligned(value) };
            }
            unsafe { asm!(concat!($instruction, " [{}], {}"), in(reg) at, in($class) value, options(nostack, preserves_flags)) };
        }
    )*};
}
pub(crate) use racy_moves;

racy_moves! {
    load_8 store_8: i64, reg, "mov", "avx";
    load_16 store_16: __m128i, xmm_reg, "vmovdqu", "avx";
    load_32 store_32: __m256i, ymm_reg, "vmovdqu", "avx";
}

/// A racy load that touches only the lanes of `mask`.
#[target_feature(enable = "avx")]
#[inline]
unsafe fn load_masked(at: *const u8, mask: __m256i) -> __m256i {
    let value;
    unsafe {
        asm!("vmaskmovps {}, {}, [{}]", out(ymm_reg) value, in(ymm_reg) mask, in(reg) at, options(pure, readonly, nostack, preserves_flags));
    }
    value
}

/// Racy gathers of the lanes of `mask`.
macro_rules! gathers {
    ($($name:ident: $offsets:ty, $class:ident, $instruction:literal;)*) => {$(
        #[target_feature(enable = "avx2")]
        #[inline]
        pub unsafe fn $name(base: *const u8, offsets: $offsets, mask: __m256i) -> __m256i {
            let value;
            // The instruction wants three different registers, which an output that is not late gets.
            unsafe {
                asm!(
                    "vpxor {value:x}, {value:x}, {value:x}",
                    concat!($instruction, " {value}, [{base} + {offsets}], {mask}"),
                    value = out(ymm_reg) value, base = in(reg) base, offsets = in($class) offsets, mask = inout(ymm_reg) mask => _,
                    options(pure, readonly, nostack, preserves_flags),
                );
            }
            value
        }
    )*};
}

gathers! {
    gather_32: __m256i, ymm_reg, "vpgatherdd";
    gather_64: __m128i, xmm_reg, "vpgatherdq";
}

/// A group's elements, in one register or in two.
#[flatten]
pub unsafe fn load_group<T: Prim, R>(at: *const u8, racy: bool) -> R {
    unsafe {
        choose!(T::SCALAR_TYPE, {
            Type::Bool | Type::U8 => retype(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load_8(at, racy)))),
            Type::I8 => retype(_mm256_cvtepi8_epi32(_mm_cvtsi64_si128(load_8(at, racy)))),
            Type::U16 => retype(_mm256_cvtepu16_epi32(load_16(at, racy))),
            Type::I16 => retype(_mm256_cvtepi16_epi32(load_16(at, racy))),
            Type::F64 => retype([load_32(at, racy), load_32(at.add(32), racy)]),
        } else retype(load_32(at, racy)))
    }
}

#[flatten]
pub unsafe fn store_group<T: Prim>(at: *mut u8, vector: &Vector<T>, group: usize, racy: bool) {
    unsafe {
        if const { size_of::<T>() == 8 } {
            store_32(at, register(vector, 2 * group), racy);
            return store_32(at.add(32), register(vector, 2 * group + 1), racy);
        }
        let lanes: __m256i = register(vector, group);
        if const { size_of::<T>() == 4 } {
            return store_32(at, lanes, racy);
        }
        let lanes = _mm256_and_si256(lanes, _mm256_set1_epi32((1 << (8 * size_of::<T>() % 32)) - 1));
        let shorts = _mm_packus_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256::<1>(lanes));
        if const { size_of::<T>() == 2 } {
            store_16(at, shorts, racy);
        } else {
            store_8(at, _mm_cvtsi128_si64(_mm_packus_epi16(shorts, shorts)), racy);
        }
    }
}

/// Calls `whole` for each group that has all its lanes in `bits`, and returns the other lanes.
#[flatten]
fn by_groups(mut bits: u32, mut whole: impl FnMut(usize)) -> u32 {
    for group in 0..GROUPS {
        if (bits >> (GROUP * group)) as u8 == !0 {
            whole(group);
            bits ^= 0xff << (GROUP * group);
        }
    }
    bits
}

/// A mask for each half of a group of 64-bit lanes.
#[flatten]
pub fn widened(lanes: __m256i) -> [__m256i; 2] {
    unsafe {
        [
            _mm256_cvtepi32_epi64(_mm256_castsi256_si128(lanes)),
            _mm256_cvtepi32_epi64(_mm256_extracti128_si256::<1>(lanes)),
        ]
    }
}

/// [`Simd::load_masked`], for `I`'s way of making a call.
#[flatten]
pub unsafe fn load_some<I: Simd, T: Prim>(rows: Rows, bits: u32) -> Vector<T> {
    let (starts, lanes) = (rows.starts(), lanes_of(Avx2::mask(bits)));
    unsafe {
        choose!(size_of::<T>(), {
            4 => each!(4, [starts lanes] load_masked(starts, lanes)),
            8 => each!(4, [starts lanes] {
                let [low, high] = widened(lanes);
                [load_masked(starts, low), load_masked(<*const u8>::wrapping_add(starts, 32), high)]
            }),
        } else I::rarely(move || {
            let (starts, mut groups) = (rows.starts(), [_mm256_setzero_si256(); GROUPS]);
            let rest = by_groups(bits, |group| groups[group] = load_group::<T, _>(starts[group], true));
            let rest = portable::load::<T>(rest, |lane| rows.dense::<T>(lane));
            retype(Avx2::binary::<op::BitOr, u32>(retype(groups), retype(rest)))
        }))
    }
}

/// [`Simd::store_masked`]. Masked stores are slow on AMD's processors, so only whole groups are stored at once.
#[flatten]
pub unsafe fn store_some<I: Simd, T: Prim>(rows: Rows, vector: Vector<T>, bits: u32) {
    I::rarely(move || unsafe {
        let starts = rows.starts();
        let rest = by_groups(bits, |group| store_group::<T>(starts[group], &vector, group, true));
        portable::store::<T>(rest, &vector, |lane| {
            starts[lane / GROUP].wrapping_add(lane % GROUP * size_of::<T>())
        });
    });
}
