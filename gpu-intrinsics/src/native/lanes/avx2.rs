//! AVX2: four registers of 32-bit lanes, or eight of 64.
//!
//! Every `unsafe` block here needs only the instructions, which [`Simd`] promises, unless it says more.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::{
    arch::{asm, naked_asm, x86_64::*},
    mem::{ManuallyDrop, MaybeUninit},
};

use gpu_macros::flatten;

use super::{
    machine, portable,
    vector::{GROUP, Narrow, Rows, Simd, Vector, each, lane_type, logic, register},
};
use crate::{
    form::{Entry, retype},
    native::fiber::Fiber,
    scalar::{Op, Operation, Prim, Type, Word, op},
};

pub enum Avx2 {}

pub fn is_available() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
}

#[target_feature(enable = "avx2,fma,bmi1,bmi2")]
pub fn start<E: Entry>(fiber: &Fiber) {
    machine::run::<Avx2, E>(fiber);
}

/// rustc does not always honour `inline(never)` on a function that has target features, so there are two.
#[inline(never)]
fn outlined<R>(work: impl FnOnce() -> R) -> R {
    #[target_feature(enable = "avx2,fma,bmi1,bmi2")]
    fn with_instructions<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    unsafe { with_instructions(work) }
}

/// Calls `work` and keeps every vector register. An ordinary call keeps none, and one on a rare path of a loop
/// is enough for LLVM to hold the loop's vectors in memory.
#[flatten]
fn keeping_vectors<R, F: FnOnce() -> R>(work: F) -> R {
    #[target_feature(enable = "avx2,fma,bmi1,bmi2")]
    #[inline(never)]
    unsafe extern "sysv64" fn enter<R, F: FnOnce() -> R>(work: *mut F, result: *mut R) {
        // SAFETY: the caller gives up the closure, and has room for the result.
        unsafe { result.write(work.read()()) }
    }

    let (mut work, mut result) = (ManuallyDrop::new(work), MaybeUninit::<R>::uninit());
    let enter: unsafe extern "sysv64" fn(*mut F, *mut R) = enter::<R, F>;
    // SAFETY: these are the other registers that such a function may change, and it writes the result.
    unsafe {
        asm!(
            "call {}", sym call_keeping_vectors,
            inout("rdi") &raw mut work => _, inout("rsi") result.as_mut_ptr() => _, inout("rdx") enter => _,
            out("rax") _, out("rcx") _, out("r8") _, out("r9") _, out("r10") _, out("r11") _,
        );
        result.assume_init()
    }
}

/// Calls the function in `rdx`.
#[unsafe(naked)]
unsafe extern "sysv64" fn call_keeping_vectors() {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "sub rsp, 512",
        "and rsp, -32",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
        "vmovdqu [rsp + 32 * \\n], ymm\\n",
        ".endr",
        "call rdx",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
        "vmovdqu ymm\\n, [rsp + 32 * \\n]",
        ".endr",
        "leave",
        "ret",
    )
}

/// Moves a vector out of the memory that it was returned in. Otherwise LLVM has the inlined path beside the
/// call put its own result there too.
#[flatten]
pub fn in_registers<R>(result: R) -> R {
    if const { size_of::<R>() == size_of::<Narrow>() } {
        each!(4, [result] std::convert::identity::<__m256i>(result))
    } else {
        result
    }
}

/// Branches want bits and blends want lanes. Both are kept, and LLVM drops the one that goes unused.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Mask {
    lanes: Narrow,
    bits: u32,
}

#[flatten]
fn mask_of(lanes: Narrow) -> Mask {
    let [a, b, c, d]: [i32; 4] = unsafe { each!(4, [lanes] _mm256_movemask_ps(lanes)) };
    Mask { lanes, bits: (a | b << 8 | c << 16 | d << 24) as u32 }
}

/// The low halves of 64-bit lanes.
#[flatten]
fn narrow<V>(wide: V) -> Narrow {
    let pairs: [[__m256; 2]; 4] = retype(wide);
    unsafe {
        each!(4, [pairs] {
            let [low, high]: [__m256; 2] = pairs;
            _mm256_permute4x64_pd::<0b11_01_10_00>(_mm256_castps_pd(_mm256_shuffle_ps::<0b10_00_10_00>(low, high)))
        })
    }
}

/// Moves between registers and memory that other processors may be writing. To Rust, each is a relaxed
/// atomic access to every element.
macro_rules! racy_moves {
    ($($load:ident $store:ident: $ty:ty, $class:ident, $instruction:literal;)*) => {$(
        #[target_feature(enable = "avx")]
        #[inline]
        unsafe fn $load(at: *const u8, racy: bool) -> $ty {
            if !racy {
                return unsafe { at.cast::<$ty>().read_unaligned() };
            }
            let value;
            unsafe { asm!(concat!($instruction, " {}, [{}]"), out($class) value, in(reg) at, options(pure, readonly, nostack, preserves_flags)) };
            value
        }

        #[target_feature(enable = "avx")]
        #[inline]
        unsafe fn $store(at: *mut u8, value: $ty, racy: bool) {
            if !racy {
                return unsafe { at.cast::<$ty>().write_unaligned(value) };
            }
            unsafe { asm!(concat!($instruction, " [{}], {}"), in(reg) at, in($class) value, options(nostack, preserves_flags)) };
        }
    )*};
}

racy_moves! {
    load_8 store_8: i64, reg, "mov";
    load_16 store_16: __m128i, xmm_reg, "vmovdqu";
    load_32 store_32: __m256i, ymm_reg, "vmovdqu";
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

#[flatten]
impl Simd for Avx2 {
    type Mask = Mask;
    const FMA: bool = true;
    const MASKS_LOADS: bool = true;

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

    fn bits(mask: Mask) -> u32 {
        mask.bits
    }

    fn logic<O: Operation>(a: Mask, b: Mask) -> Mask {
        Mask { lanes: Self::binary::<O, u32>(a.lanes, b.lanes), bits: logic(O::OP, a.bits, b.bits) }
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
            match const { (O::OP, lane_type(T::SCALAR_TYPE)) } {
                (Op::Neg, Type::F32 | Type::F64) => Self::binary::<op::BitXor, T>(a, Self::splat::<T>(sign)),
                (Op::Abs, _) => Self::binary::<op::BitAnd, T>(a, Self::splat::<T>(!sign)),
                (Op::Sqrt, Type::F32) => each!(4, [a] _mm256_sqrt_ps(a)),
                (Op::Sqrt, Type::F64) => each!(8, [a] _mm256_sqrt_pd(a)),
                (Op::Floor, Type::F32) => {
                    each!(4, [a] _mm256_round_ps::<{ _MM_FROUND_TO_NEG_INF | EXACT }>(a))
                }
                (Op::Ceil, Type::F32) => {
                    each!(4, [a] _mm256_round_ps::<{ _MM_FROUND_TO_POS_INF | EXACT }>(a))
                }
                (Op::Trunc, Type::F32) => each!(4, [a] _mm256_round_ps::<{ _MM_FROUND_TO_ZERO | EXACT }>(a)),
                _ => portable::unary::<Self, O, T>(a),
            }
        }
    }

    fn binary<O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Vector<T> {
        unsafe {
            match const { (O::OP, lane_type(T::SCALAR_TYPE)) } {
                (Op::Add, Type::F32) => each!(4, [a b] _mm256_add_ps(a, b)),
                (Op::Sub, Type::F32) => each!(4, [a b] _mm256_sub_ps(a, b)),
                (Op::Mul, Type::F32) => each!(4, [a b] _mm256_mul_ps(a, b)),
                (Op::Div, Type::F32) => each!(4, [a b] _mm256_div_ps(a, b)),
                // The instructions give their second operand if either is NaN.
                (Op::Min, Type::F32) => {
                    each!(4, [a b] _mm256_blendv_ps(_mm256_min_ps(b, a), b, _mm256_cmp_ps::<_CMP_UNORD_Q>(a, a)))
                }
                (Op::Max, Type::F32) => {
                    each!(4, [a b] _mm256_blendv_ps(_mm256_max_ps(b, a), b, _mm256_cmp_ps::<_CMP_UNORD_Q>(a, a)))
                }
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
                (Op::BitAnd, _) => each!(8, [a b] _mm256_and_si256(a, b)),
                (Op::BitXor, _) => each!(8, [a b] _mm256_xor_si256(a, b)),
                _ => portable::binary::<Self, O, T>(a, b),
            }
        }
    }

    fn compare<O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Mask {
        macro_rules! floats {
            ($count:tt, $compare:ident) => {
                match O::OP {
                    Op::Eq => each!($count, [a b] $compare::<_CMP_EQ_OQ>(a, b)),
                    Op::Ne => each!($count, [a b] $compare::<_CMP_NEQ_UQ>(a, b)),
                    Op::Lt => each!($count, [a b] $compare::<_CMP_LT_OQ>(a, b)),
                    Op::Le => each!($count, [a b] $compare::<_CMP_LE_OQ>(a, b)),
                    Op::Gt => each!($count, [a b] $compare::<_CMP_GT_OQ>(a, b)),
                    _ => each!($count, [a b] $compare::<_CMP_GE_OQ>(a, b)),
                }
            };
        }
        unsafe {
            match const { lane_type(T::SCALAR_TYPE) } {
                Type::F32 => mask_of(floats!(4, _mm256_cmp_ps)),
                Type::F64 => mask_of(narrow::<[__m256d; 8]>(floats!(8, _mm256_cmp_pd))),
                Type::U64 | Type::I64 => portable::compare::<Self, O, T>(a, b),
                ty => {
                    // There is only `==` and a signed `>`.
                    let bias = Self::splat::<T>(if ty.is_signed() { 0 } else { 1 << 31 });
                    let (a, b) =
                        (Self::binary::<op::BitXor, T>(a, bias), Self::binary::<op::BitXor, T>(b, bias));
                    let lanes: Narrow = match O::OP {
                        Op::Eq | Op::Ne => each!(4, [a b] _mm256_cmpeq_epi32(a, b)),
                        Op::Gt | Op::Le => each!(4, [a b] _mm256_cmpgt_epi32(a, b)),
                        _ => each!(4, [a b] _mm256_cmpgt_epi32(b, a)),
                    };
                    let flip = if let Op::Ne | Op::Le | Op::Ge = O::OP { !0 } else { 0 };
                    mask_of(Self::binary::<op::BitXor, u32>(lanes, Self::splat::<u32>(flip)))
                }
            }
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
        let lanes = mask.lanes;
        if const { size_of::<T>() < 8 } {
            unsafe { each!(4, [lanes a b] _mm256_blendv_ps(b, a, lanes)) }
        } else if const { T::SCALAR_TYPE.is_float() } {
            unsafe {
                each!(8, [lanes a b] _mm256_blendv_pd(b, a, _mm256_castsi256_pd(_mm256_cvtepi32_epi64(lanes))))
            }
        } else {
            portable::select::<Self, T>(mask.bits, a, b)
        }
    }

    fn cast<A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> {
        unsafe {
            match const { (A::SCALAR_TYPE, lane_type(B::SCALAR_TYPE)) } {
                (Type::U8 | Type::I8 | Type::U16 | Type::I16 | Type::I32, Type::F32) => {
                    each!(4, [a] _mm256_cvtepi32_ps(a))
                }
                (Type::F32, Type::F64) => each!(8, [a] _mm256_cvtps_pd(a)),
                (Type::F64, Type::F32) => each!(8, [a] _mm256_cvtpd_ps(a)),
                (Type::F32, Type::U32 | Type::I32) if size_of::<B>() < 4 || B::SCALAR_TYPE.is_signed() => {
                    let [low, high] = [B::SCALAR_TYPE.min_word(), B::SCALAR_TYPE.max_word()];
                    let (low, high) = (_mm256_set1_ps(low as i32 as f32), _mm256_set1_ps(high as i32 as f32));
                    let past = _mm256_set1_ps(-(i32::MIN as f32));
                    // The instruction gives `i32::MIN` for 2^31, whose complement is `i32::MAX`.
                    each!(4, [a] {
                        let number = _mm256_and_ps(a, _mm256_cmp_ps::<_CMP_ORD_Q>(a, a));
                        let number = _mm256_min_ps(_mm256_max_ps(number, low), high);
                        _mm256_xor_si256(_mm256_cvttps_epi32(number), _mm256_castps_si256(_mm256_cmp_ps::<_CMP_GE_OQ>(number, past)))
                    })
                }
                _ => portable::cast::<Self, A, B>(a),
            }
        }
    }

    unsafe fn load_rows<T: Prim>(rows: Rows, racy: bool) -> Vector<T> {
        unsafe {
            match T::SCALAR_TYPE {
                Type::Bool | Type::U8 => {
                    each!(4, [rows] _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load_8(rows, racy))))
                }
                Type::I8 => each!(4, [rows] _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(load_8(rows, racy)))),
                Type::U16 => each!(4, [rows] _mm256_cvtepu16_epi32(load_16(rows, racy))),
                Type::I16 => each!(4, [rows] _mm256_cvtepi16_epi32(load_16(rows, racy))),
                Type::U32 | Type::I32 | Type::F32 => each!(4, [rows] load_32(rows, racy)),
                _ => each!(4, [rows] [load_32(rows, racy), load_32(<*const u8>::add(rows, 32), racy)]),
            }
        }
    }

    unsafe fn load_strided<T: Prim>(rows: Rows, step: usize, bits: u32) -> Vector<T> {
        let lanes = Self::mask(bits).lanes;
        if const { size_of::<T>() == 4 } && step == 4 {
            unsafe { each!(4, [rows lanes] load_masked(rows, lanes)) }
        } else {
            unsafe { portable::load_strided::<T>(rows, step, bits) }
        }
    }

    unsafe fn store_strided<T: Prim>(rows: Rows, step: usize, mut bits: u32, vector: Vector<T>) {
        // Masked stores are slow on AMD's processors, so only whole groups are stored at once.
        for (group, row) in rows.into_iter().enumerate() {
            if const { size_of::<T>() == 4 } && step == 4 && (bits >> (GROUP * group)) as u8 == !0 {
                unsafe { store_32(row, register(&vector, group), true) };
                bits ^= 0xff << (GROUP * group);
            }
        }
        unsafe { portable::store_strided::<T>(rows, step, bits, vector) }
    }

    unsafe fn store_rows<T: Prim>(rows: Rows, vector: Vector<T>, racy: bool) {
        /// The low 16 bits of each lane.
        fn halves(lanes: __m256i) -> __m128i {
            unsafe {
                let lanes = _mm256_and_si256(lanes, _mm256_set1_epi32(0xffff));
                _mm_packus_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256::<1>(lanes))
            }
        }
        let _: [(); 4] = unsafe {
            match const { size_of::<T>() } {
                1 => each!(4, [rows vector] {
                    let bytes = _mm_and_si128(halves(vector), _mm_set1_epi16(0xff));
                    store_8(rows, _mm_cvtsi128_si64(_mm_packus_epi16(bytes, bytes)), racy)
                }),
                2 => each!(4, [rows vector] store_16(rows, halves(vector), racy)),
                4 => each!(4, [rows vector] store_32(rows, vector, racy)),
                _ => each!(4, [rows vector] {
                    let pair: [__m256i; 2] = vector;
                    store_32(rows, register(&pair, 0), racy);
                    store_32(<*mut u8>::add(rows, 32), register(&pair, 1), racy)
                }),
            }
        };
    }
}
