//! AVX2: four registers of 32-bit lanes, or eight of 64.
//!
//! Every `unsafe` block in this module needs only the instructions, which [`Simd`] promises, unless it says more.
#![allow(clippy::undocumented_unsafe_blocks)]

mod calls;
mod moves;

use std::{arch::x86_64::*, mem::MaybeUninit};

use gpu_compiler::scalar::{Op, Operation, Type, Word, op};
use gpu_intrinsics::__private::Prim;
use gpu_macros::flatten;

pub(super) use self::{
    calls::in_registers,
    moves::{load_some, racy_moves, store_some},
};
use self::{
    calls::{keeping_vectors, outlined},
    moves::{gather_32, gather_64, load_group, store_group, widened},
};
use super::{
    access::Rows,
    portable,
    simd::{Simd, choose, each, lane_type, logic},
    vector::{GROUPS, Mask, Narrow, Vector},
};
use crate::native::lanes::retype;

pub enum Avx2 {}

pub fn is_available() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
}

#[flatten]
fn lanes_of(mask: Mask) -> Narrow {
    // SAFETY: this instruction set makes no mask without them.
    unsafe { mask.lanes.assume_init() }
}

#[flatten]
fn mask_of(lanes: Narrow) -> Mask {
    let [a, b, c, d]: [i32; 4] = unsafe { each!(4, [lanes] _mm256_movemask_ps(lanes)) };
    Mask { lanes: MaybeUninit::new(lanes), bits: (a | b << 8 | c << 16 | d << 24) as u32 }
}

const EVEN: i32 = 0b10_00_10_00;
const ODD: i32 = 0b11_01_11_01;

/// The [`EVEN`] or the [`ODD`] halves of 64-bit lanes.
#[flatten]
fn halves<const WHICH: i32, V>(wide: V) -> Narrow {
    let pairs: [[__m256; 2]; 4] = retype(wide);
    unsafe {
        each!(4, [pairs] {
            let [low, high]: [__m256; 2] = pairs;
            _mm256_permute4x64_pd::<0b11_01_10_00>(_mm256_castps_pd(_mm256_shuffle_ps::<WHICH>(low, high)))
        })
    }
}

#[flatten]
impl Simd for Avx2 {
    const FMA: bool = true;

    fn outlined<R>(work: impl FnOnce() -> R) -> R {
        in_registers(outlined(work))
    }

    fn rarely<R>(work: impl FnOnce() -> R) -> R {
        std::hint::cold_path();
        // A crate that is built for AVX-512 has registers that the other call would not keep.
        in_registers(if const { cfg!(target_feature = "avx512f") } {
            outlined(work)
        } else {
            keeping_vectors(work)
        })
    }

    fn mask(bits: u32) -> Mask {
        const LANE_BITS: Narrow = {
            let (mut bits, mut lane) = ([0; 32], 0);
            while lane < 32 {
                bits[lane] = 1 << lane;
                lane += 1;
            }
            Narrow(bits)
        };
        let own = LANE_BITS;
        let all = unsafe { _mm256_set1_epi32(bits as i32) };
        Mask { lanes: unsafe { each!(4, [own] _mm256_cmpeq_epi32(_mm256_and_si256(all, own), own)) }, bits }
    }

    fn mask_alike(holds: bool) -> Mask {
        let bits = 0u32.wrapping_sub(holds.into());
        Mask { lanes: MaybeUninit::new(Self::splat::<u32>(bits.into())), bits }
    }

    fn logic<O: Operation>(a: Mask, b: Mask) -> Mask {
        Mask {
            lanes: MaybeUninit::new(Self::binary::<O, u32>(lanes_of(a), lanes_of(b))),
            bits: logic(O::OP, a.bits, b.bits),
        }
    }

    fn any(lanes: Narrow, mask: Mask) -> bool {
        let [a, b, c, d]: [__m256i; 4] = retype(Self::binary::<op::BitAnd, u32>(lanes, lanes_of(mask)));
        unsafe {
            let all = _mm256_or_si256(_mm256_or_si256(a, b), _mm256_or_si256(c, d));
            _mm256_testz_si256(all, all) == 0
        }
    }

    fn splat<T: Prim>(word: Word) -> Vector<T> {
        if const { size_of::<T>() == 8 } {
            retype([unsafe { _mm256_set1_epi64x(word as i64) }; 8])
        } else {
            retype([unsafe { _mm256_set1_epi32(word as i32) }; 4])
        }
    }

    fn splat_groups<T: Prim>(words: [Word; 4]) -> Vector<T> {
        if const { size_of::<T>() == 8 } {
            unsafe { each!(4, [words] [_mm256_set1_epi64x(words); 2]) }
        } else {
            unsafe { each!(4, [words] _mm256_set1_epi32(i64::wrapping_add(words, 0) as i32)) }
        }
    }

    fn unary<O: Operation, T: Prim>(a: Vector<T>) -> Vector<T> {
        const EXACT: i32 = _MM_FROUND_NO_EXC;
        let sign = 1 << (T::SCALAR_TYPE.bits() - 1);
        unsafe {
            choose!((O::OP, lane_type(T::SCALAR_TYPE)), {
                (Op::Neg, Type::F32 | Type::F64) => Self::binary::<op::BitXor, T>(a, Self::splat::<T>(sign)),
                (Op::Abs, _) => Self::binary::<op::BitAnd, T>(a, Self::splat::<T>(!sign)),
                (Op::Sqrt, Type::F32) => each!(4, [a] _mm256_sqrt_ps(a)),
                (Op::Sqrt, Type::F64) => each!(8, [a] _mm256_sqrt_pd(a)),
                (Op::Floor, Type::F32) => {
                    each!(4, [a] _mm256_round_ps::<{ _MM_FROUND_TO_NEG_INF | EXACT }>(a))
                },
                (Op::Ceil, Type::F32) => {
                    each!(4, [a] _mm256_round_ps::<{ _MM_FROUND_TO_POS_INF | EXACT }>(a))
                },
                (Op::Trunc, Type::F32) => each!(4, [a] _mm256_round_ps::<{ _MM_FROUND_TO_ZERO | EXACT }>(a)),
            } else portable::unary::<Self, O, T>(a))
        }
    }

    fn binary<O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Vector<T> {
        unsafe {
            choose!((O::OP, lane_type(T::SCALAR_TYPE)), {
                (Op::Add, Type::F32) => each!(4, [a b] _mm256_add_ps(a, b)),
                (Op::Sub, Type::F32) => each!(4, [a b] _mm256_sub_ps(a, b)),
                (Op::Mul, Type::F32) => each!(4, [a b] _mm256_mul_ps(a, b)),
                (Op::Div, Type::F32) => each!(4, [a b] _mm256_div_ps(a, b)),
                // The instructions give their second operand if either is NaN.
                (Op::Min, Type::F32) => {
                    each!(4, [a b] _mm256_blendv_ps(_mm256_min_ps(b, a), b, _mm256_cmp_ps::<_CMP_UNORD_Q>(a, a)))
                },
                (Op::Max, Type::F32) => {
                    each!(4, [a b] _mm256_blendv_ps(_mm256_max_ps(b, a), b, _mm256_cmp_ps::<_CMP_UNORD_Q>(a, a)))
                },
                (Op::Add, Type::F64) => each!(8, [a b] _mm256_add_pd(a, b)),
                (Op::Sub, Type::F64) => each!(8, [a b] _mm256_sub_pd(a, b)),
                (Op::Mul, Type::F64) => each!(8, [a b] _mm256_mul_pd(a, b)),
                (Op::Div, Type::F64) => each!(8, [a b] _mm256_div_pd(a, b)),
                (Op::BitAnd, Type::U32 | Type::I32 | Type::F32) => each!(4, [a b] _mm256_and_si256(a, b)),
                (Op::BitOr, Type::U32 | Type::I32) => each!(4, [a b] _mm256_or_si256(a, b)),
                (Op::BitXor, Type::U32 | Type::I32 | Type::F32) => each!(4, [a b] _mm256_xor_si256(a, b)),
                (Op::Add, Type::U32 | Type::I32) => each!(4, [a b] _mm256_add_epi32(a, b)),
                (Op::Sub, Type::U32 | Type::I32) => each!(4, [a b] _mm256_sub_epi32(a, b)),
                (Op::Mul, Type::U32 | Type::I32) => each!(4, [a b] _mm256_mullo_epi32(a, b)),
                (Op::Shl, Type::U32 | Type::I32) => each!(4, [a b] _mm256_sllv_epi32(a, b)),
                (Op::Shr, Type::U32) => each!(4, [a b] _mm256_srlv_epi32(a, b)),
                (Op::Shr, Type::I32) => each!(4, [a b] _mm256_srav_epi32(a, b)),
                (Op::Min, Type::U32) => each!(4, [a b] _mm256_min_epu32(a, b)),
                (Op::Min, Type::I32) => each!(4, [a b] _mm256_min_epi32(a, b)),
                (Op::Max, Type::U32) => each!(4, [a b] _mm256_max_epu32(a, b)),
                (Op::Max, Type::I32) => each!(4, [a b] _mm256_max_epi32(a, b)),
                (Op::MulHigh, Type::U32) if size_of::<T>() == 4 => each!(4, [a b] {
                    let odd = _mm256_mul_epu32(_mm256_srli_epi64::<32>(a), _mm256_srli_epi64::<32>(b));
                    _mm256_blend_epi32::<0b1010_1010>(_mm256_srli_epi64::<32>(_mm256_mul_epu32(a, b)), odd)
                }),
                (Op::BitAnd, _) => each!(8, [a b] _mm256_and_si256(a, b)),
                (Op::BitXor, _) => each!(8, [a b] _mm256_xor_si256(a, b)),
            } else portable::binary::<Self, O, T>(a, b))
        }
    }

    fn compare<O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Mask {
        macro_rules! floats {
            ($count:tt, $compare:ident) => {
                choose!(O::OP, {
                    Op::Eq => each!($count, [a b] $compare::<_CMP_EQ_OQ>(a, b)),
                    Op::Ne => each!($count, [a b] $compare::<_CMP_NEQ_UQ>(a, b)),
                    Op::Lt => each!($count, [a b] $compare::<_CMP_LT_OQ>(a, b)),
                    Op::Le => each!($count, [a b] $compare::<_CMP_LE_OQ>(a, b)),
                    Op::Gt => each!($count, [a b] $compare::<_CMP_GT_OQ>(a, b)),
                } else each!($count, [a b] $compare::<_CMP_GE_OQ>(a, b)))
            };
        }
        unsafe {
            choose!(T::SCALAR_TYPE, {
                Type::F32 => mask_of(floats!(4, _mm256_cmp_ps)),
                Type::F64 => mask_of(halves::<EVEN, [__m256d; 8]>(floats!(8, _mm256_cmp_pd))),
            } else {
                // There is only `==` and a signed `>`.
                let bias = Self::splat::<u32>(if const { T::SCALAR_TYPE.is_signed() } { 0 } else { 1 << 31 });
                let (a, b) =
                    (Self::binary::<op::BitXor, u32>(retype(a), bias), Self::binary::<op::BitXor, u32>(retype(b), bias));
                let lanes: Narrow = choose!(O::OP, {
                    Op::Eq | Op::Ne => each!(4, [a b] _mm256_cmpeq_epi32(a, b)),
                    Op::Gt | Op::Le => each!(4, [a b] _mm256_cmpgt_epi32(a, b)),
                } else each!(4, [a b] _mm256_cmpgt_epi32(b, a)));
                let flip = if const { matches!(O::OP, Op::Ne | Op::Le | Op::Ge) } { !0 } else { 0 };
                mask_of(Self::binary::<op::BitXor, u32>(lanes, Self::splat::<u32>(flip)))
            })
        }
    }

    fn mul_add<T: Prim>(a: Vector<T>, b: Vector<T>, c: Vector<T>) -> Vector<T> {
        if const { size_of::<T>() == 8 } {
            unsafe { each!(8, [a b c] _mm256_fmadd_pd(a, b, c)) }
        } else {
            unsafe { each!(4, [a b c] _mm256_fmadd_ps(a, b, c)) }
        }
    }

    fn select<T: Prim>(mask: Mask, a: Vector<T>, b: Vector<T>) -> Vector<T> {
        let lanes = lanes_of(mask);
        if const { size_of::<T>() < 8 } {
            unsafe { each!(4, [lanes a b] _mm256_blendv_ps(b, a, lanes)) }
        } else {
            unsafe {
                each!(8, [lanes a b] _mm256_blendv_pd(b, a, _mm256_castsi256_pd(_mm256_cvtepi32_epi64(lanes))))
            }
        }
    }

    fn cast<A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> {
        unsafe {
            choose!((A::SCALAR_TYPE, B::SCALAR_TYPE), {
                (Type::Bool | Type::U8 | Type::I8 | Type::U16 | Type::I16 | Type::I32, Type::F32) => {
                    each!(4, [a] _mm256_cvtepi32_ps(a))
                },
                // Both halves and the product are exact, so this rounds once.
                (Type::U32, Type::F32) => each!(4, [a] _mm256_fmadd_ps(
                    _mm256_cvtepi32_ps(_mm256_srli_epi32::<16>(a)),
                    _mm256_set1_ps(65536.0),
                    _mm256_cvtepi32_ps(_mm256_and_si256(a, _mm256_set1_epi32(0xffff))),
                )),
                (Type::Bool | Type::U8 | Type::I8 | Type::U16 | Type::I16 | Type::I32, Type::F64) => {
                    each!(8, [a] _mm256_cvtepi32_pd(a))
                },
                (Type::F32, Type::F64) => each!(8, [a] _mm256_cvtps_pd(a)),
                (Type::F64, Type::F32) => each!(8, [a] _mm256_cvtpd_ps(a)),
                (Type::F32, Type::U8 | Type::I8 | Type::U16 | Type::I16 | Type::I32) => {
                    let [low, high] = [B::SCALAR_TYPE.min_word(), B::SCALAR_TYPE.max_word()];
                    let (low, high) = (_mm256_set1_ps(low as i32 as f32), _mm256_set1_ps(high as i32 as f32));
                    let past = _mm256_set1_ps(-(i32::MIN as f32));
                    // The instruction gives `i32::MIN` for 2^31, whose complement is `i32::MAX`.
                    each!(4, [a] {
                        let number = _mm256_and_ps(a, _mm256_cmp_ps::<_CMP_ORD_Q>(a, a));
                        let number = _mm256_min_ps(_mm256_max_ps(number, low), high);
                        _mm256_xor_si256(_mm256_cvttps_epi32(number), _mm256_castps_si256(_mm256_cmp_ps::<_CMP_GE_OQ>(number, past)))
                    })
                },
            } else portable::cast::<Self, A, B>(a))
        }
    }

    fn reinterpret<A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> {
        if const { A::SCALAR_TYPE.is_float() } {
            return retype([halves::<EVEN, _>(a), halves::<ODD, _>(a)]);
        }
        let [low, high]: [Narrow; 2] = retype(a);
        unsafe {
            each!(4, [low high] {
                let (first, second) = (_mm256_unpacklo_epi32(low, high), _mm256_unpackhi_epi32(low, high));
                [_mm256_permute2x128_si256::<0x20>(first, second), _mm256_permute2x128_si256::<0x31>(first, second)]
            })
        }
    }

    unsafe fn load_dense<T: Prim>(rows: Rows, racy: bool) -> Vector<T> {
        let starts = rows.starts();
        if const { size_of::<T>() == 8 } {
            unsafe { each!(4, [starts] load_group::<T, [__m256i; 2]>(starts, racy)) }
        } else {
            unsafe { each!(4, [starts] load_group::<T, __m256i>(starts, racy)) }
        }
    }

    unsafe fn load_masked<T: Prim>(rows: Rows, bits: u32) -> Vector<T> {
        unsafe { load_some::<Self, T>(rows, bits) }
    }

    unsafe fn gather<T: Prim>(bases: [*mut u8; GROUPS], offsets: Narrow, mask: Mask) -> Vector<T> {
        let lanes = lanes_of(mask);
        if const { size_of::<T>() == 4 } {
            return unsafe { each!(4, [bases offsets lanes] gather_32(bases, offsets, lanes)) };
        }
        unsafe {
            each!(4, [bases offsets lanes] {
                let ([first, second], [low, high]): ([__m128i; 2], _) = (offsets, widened(lanes));
                [gather_64(bases, first, low), gather_64(bases, second, high)]
            })
        }
    }

    unsafe fn store_dense<T: Prim>(rows: Rows, vector: Vector<T>, racy: bool) {
        let starts = rows.starts();
        unsafe {
            store_group::<T>(starts[0], &vector, 0, racy);
            store_group::<T>(starts[1], &vector, 1, racy);
            store_group::<T>(starts[2], &vector, 2, racy);
            store_group::<T>(starts[3], &vector, 3, racy);
        }
    }

    unsafe fn store_masked<T: Prim>(rows: Rows, vector: Vector<T>, bits: u32) {
        unsafe { store_some::<Self, T>(rows, vector, bits) }
    }
}
