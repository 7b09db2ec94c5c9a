//! AVX-512: two registers of 32-bit lanes, or four of 64, and masks as bits.
//!
//! Every `unsafe` block here needs only the instructions, which [`Simd`] promises, unless it says more.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::arch::{asm, x86_64::*};

use gpu_compiler::scalar::{Op, Operation, Type, Word};
use gpu_intrinsics::__private::Prim;
use gpu_macros::flatten;

use super::{
    access::Rows,
    avx2::{self, Avx2, in_registers, racy_moves},
    portable,
    simd::{Simd, choose, each, lane_type},
    vector::{GROUPS, Mask, Narrow, Vector},
};
use crate::native::lanes::retype;

pub enum Avx512 {}

pub fn is_available() -> bool {
    avx2::is_available()
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
}

/// Two functions, as for AVX2.
#[inline(never)]
fn outlined<R>(work: impl FnOnce() -> R) -> R {
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,avx512f,avx512bw,avx512dq,avx512vl")]
    fn with_instructions<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    unsafe { with_instructions(work) }
}

racy_moves! {
    load_64 store_64: __m512i, zmm_reg, "vmovdqu64", "avx512f";
}

/// The addresses of the registers of a full row.
#[flatten]
fn along(rows: Rows) -> [*mut u8; 4] {
    [rows.first, rows.first.wrapping_add(64), rows.first.wrapping_add(128), rows.first.wrapping_add(192)]
}

/// A racy store that touches only the lanes of `mask`.
#[target_feature(enable = "avx512f,avx512dq,avx512vl")]
#[inline]
unsafe fn store_masked(at: *mut u8, value: __m256i, mask: __mmask8) {
    unsafe {
        asm!("vmovdqu32 [{}] {{{}}}, {}", in(reg) at, in(kreg) mask, in(ymm_reg) value, options(nostack, preserves_flags));
    }
}

/// What has no wider form here is left to AVX2. A group is one of its registers, so it also moves narrower rows.
#[flatten]
impl Simd for Avx512 {
    const FMA: bool = true;

    fn outlined<R>(work: impl FnOnce() -> R) -> R {
        in_registers(outlined(work))
    }

    fn splat<T: Prim>(word: Word) -> Vector<T> {
        if const { size_of::<T>() == 8 } {
            retype([unsafe { _mm512_set1_epi64(word as i64) }; 4])
        } else {
            retype([unsafe { _mm512_set1_epi32(word as i32) }; 2])
        }
    }

    fn splat_groups<T: Prim>(words: [Word; 4]) -> Vector<T> {
        Avx2::splat_groups::<T>(words)
    }

    fn unary<O: Operation, T: Prim>(a: Vector<T>) -> Vector<T> {
        unsafe {
            choose!((O::OP, lane_type(T::SCALAR_TYPE)), {
                (Op::Sqrt, Type::F32) => each!(2, [a] _mm512_sqrt_ps(a)),
                (Op::Sqrt, Type::F64) => each!(4, [a] _mm512_sqrt_pd(a)),
                (Op::Abs, Type::F32) => each!(2, [a] _mm512_abs_ps(a)),
                (Op::Abs, Type::F64) => each!(4, [a] _mm512_abs_pd(a)),
                (Op::Neg, Type::F32) => each!(2, [a] _mm512_xor_ps(a, _mm512_set1_ps(-0.0))),
                (Op::Neg, Type::F64) => each!(4, [a] _mm512_xor_pd(a, _mm512_set1_pd(-0.0))),
                (Op::Floor | Op::Ceil | Op::Trunc, Type::F32) => Avx2::unary::<O, T>(a),
            } else portable::unary::<Self, O, T>(a))
        }
    }

    fn binary<O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Vector<T> {
        unsafe {
            choose!((O::OP, lane_type(T::SCALAR_TYPE)), {
                (Op::Add, Type::F32) => each!(2, [a b] _mm512_add_ps(a, b)),
                (Op::Sub, Type::F32) => each!(2, [a b] _mm512_sub_ps(a, b)),
                (Op::Mul, Type::F32) => each!(2, [a b] _mm512_mul_ps(a, b)),
                (Op::Div, Type::F32) => each!(2, [a b] _mm512_div_ps(a, b)),
                (Op::Min | Op::Max, Type::F32) => Avx2::binary::<O, T>(a, b),
                (Op::Add, Type::F64) => each!(4, [a b] _mm512_add_pd(a, b)),
                (Op::Sub, Type::F64) => each!(4, [a b] _mm512_sub_pd(a, b)),
                (Op::Mul, Type::F64) => each!(4, [a b] _mm512_mul_pd(a, b)),
                (Op::Div, Type::F64) => each!(4, [a b] _mm512_div_pd(a, b)),
                (Op::BitAnd, Type::U32 | Type::I32) => each!(2, [a b] _mm512_and_si512(a, b)),
                (Op::BitOr, Type::U32 | Type::I32) => each!(2, [a b] _mm512_or_si512(a, b)),
                (Op::BitXor, Type::U32 | Type::I32) => each!(2, [a b] _mm512_xor_si512(a, b)),
                (Op::Add, Type::U32 | Type::I32) => each!(2, [a b] _mm512_add_epi32(a, b)),
                (Op::Sub, Type::U32 | Type::I32) => each!(2, [a b] _mm512_sub_epi32(a, b)),
                (Op::Mul, Type::U32 | Type::I32) => each!(2, [a b] _mm512_mullo_epi32(a, b)),
                (Op::Shl, Type::U32 | Type::I32) => each!(2, [a b] _mm512_sllv_epi32(a, b)),
                (Op::Shr, Type::U32) => each!(2, [a b] _mm512_srlv_epi32(a, b)),
                (Op::Shr, Type::I32) => each!(2, [a b] _mm512_srav_epi32(a, b)),
                (Op::Min, Type::U32) => each!(2, [a b] _mm512_min_epu32(a, b)),
                (Op::Min, Type::I32) => each!(2, [a b] _mm512_min_epi32(a, b)),
                (Op::Max, Type::U32) => each!(2, [a b] _mm512_max_epu32(a, b)),
                (Op::Max, Type::I32) => each!(2, [a b] _mm512_max_epi32(a, b)),
                (Op::MulHigh, Type::U32) if size_of::<T>() == 4 => each!(2, [a b] {
                    let odd = _mm512_mul_epu32(_mm512_srli_epi64::<32>(a), _mm512_srli_epi64::<32>(b));
                    _mm512_mask_blend_epi32(0xaaaa, _mm512_srli_epi64::<32>(_mm512_mul_epu32(a, b)), odd)
                }),
            } else portable::binary::<Self, O, T>(a, b))
        }
    }

    fn compare<O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Mask {
        macro_rules! by {
            ($count:tt, $compare:ident, $eq:ident $ne:ident $lt:ident $le:ident) => {
                choose!(O::OP, {
                    Op::Eq => each!($count, [a b] $compare::<$eq>(a, b)),
                    Op::Ne => each!($count, [a b] $compare::<$ne>(a, b)),
                    Op::Lt => each!($count, [a b] $compare::<$lt>(a, b)),
                    Op::Le => each!($count, [a b] $compare::<$le>(a, b)),
                    Op::Gt => each!($count, [a b] $compare::<$lt>(b, a)),
                } else each!($count, [a b] $compare::<$le>(b, a)))
            };
        }
        Mask::of_bits_alone(unsafe {
            choose!(lane_type(T::SCALAR_TYPE), {
                Type::F32 => by!(2, _mm512_cmp_ps_mask, _CMP_EQ_OQ _CMP_NEQ_UQ _CMP_LT_OQ _CMP_LE_OQ),
                Type::F64 => by!(4, _mm512_cmp_pd_mask, _CMP_EQ_OQ _CMP_NEQ_UQ _CMP_LT_OQ _CMP_LE_OQ),
                Type::U32 => by!(2, _mm512_cmp_epu32_mask, _MM_CMPINT_EQ _MM_CMPINT_NE _MM_CMPINT_LT _MM_CMPINT_LE),
            } else by!(2, _mm512_cmp_epi32_mask, _MM_CMPINT_EQ _MM_CMPINT_NE _MM_CMPINT_LT _MM_CMPINT_LE))
        })
    }

    fn mul_add<T: Prim>(a: Vector<T>, b: Vector<T>, c: Vector<T>) -> Vector<T> {
        if const { size_of::<T>() == 8 } {
            unsafe { each!(4, [a b c] _mm512_fmadd_pd(a, b, c)) }
        } else {
            unsafe { each!(2, [a b c] _mm512_fmadd_ps(a, b, c)) }
        }
    }

    fn select<T: Prim>(mask: Mask, a: Vector<T>, b: Vector<T>) -> Vector<T> {
        let mask = mask.bits;
        if const { size_of::<T>() == 8 } {
            unsafe { each!(4, [mask a b] _mm512_mask_blend_pd(mask, b, a)) }
        } else {
            unsafe { each!(2, [mask a b] _mm512_mask_blend_ps(mask, b, a)) }
        }
    }

    fn cast<A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> {
        unsafe {
            choose!((lane_type(A::SCALAR_TYPE), B::SCALAR_TYPE), {
                (Type::I32, Type::F32) => each!(2, [a] _mm512_cvtepi32_ps(a)),
                (Type::U32, Type::F32) => each!(2, [a] _mm512_cvtepu32_ps(a)),
                (Type::I32, Type::F64) => each!(4, [a] _mm512_cvtepi32_pd(a)),
                (Type::U32, Type::F64) => each!(4, [a] _mm512_cvtepu32_pd(a)),
                (Type::F32, Type::F64) => each!(4, [a] _mm512_cvtps_pd(a)),
                (Type::F64, Type::F32) => each!(4, [a] _mm512_cvtpd_ps(a)),
                // Only those that AVX2 does inline: its calls do not keep these registers.
                (Type::F32, Type::U8 | Type::I8 | Type::U16 | Type::I16 | Type::I32) => Avx2::cast::<A, B>(a),
            } else portable::cast::<Self, A, B>(a))
        }
    }

    fn reinterpret<A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> {
        Avx2::reinterpret::<A, B>(a)
    }

    unsafe fn load_dense<T: Prim>(rows: Rows, racy: bool) -> Vector<T> {
        let at = along(rows);
        unsafe {
            if const { size_of::<T>() < 4 } || !rows.tile.is_full_row {
                Avx2::load_dense::<T>(rows, racy)
            } else if const { size_of::<T>() == 4 } {
                each!(2, [at] load_64(at, racy))
            } else {
                each!(4, [at] load_64(at, racy))
            }
        }
    }

    unsafe fn load_masked<T: Prim>(rows: Rows, bits: u32) -> Vector<T> {
        unsafe { avx2::load_some::<Self, T>(rows, bits) }
    }

    unsafe fn gather<T: Prim>(bases: [*mut u8; GROUPS], offsets: Narrow, mask: Mask) -> Vector<T> {
        unsafe { Avx2::gather::<T>(bases, offsets, Avx2::mask(mask.bits)) }
    }

    unsafe fn store_dense<T: Prim>(rows: Rows, vector: Vector<T>, racy: bool) {
        let at = along(rows);
        unsafe {
            if const { size_of::<T>() < 4 } || !rows.tile.is_full_row {
                Avx2::store_dense::<T>(rows, vector, racy);
            } else if const { size_of::<T>() == 4 } {
                let _: [(); 2] = each!(2, [at vector] store_64(at, vector, racy));
            } else {
                let _: [(); 4] = each!(4, [at vector] store_64(at, vector, racy));
            }
        }
    }

    unsafe fn store_masked<T: Prim>(rows: Rows, vector: Vector<T>, bits: u32) {
        if const { size_of::<T>() != 4 } {
            return unsafe { avx2::store_some::<Self, T>(rows, vector, bits) };
        }
        let starts = rows.starts();
        let _: [(); 4] = unsafe { each!(4, [starts vector bits] store_masked(starts, vector, bits)) };
    }
}
