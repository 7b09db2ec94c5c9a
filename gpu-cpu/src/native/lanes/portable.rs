//! Operations as loops over the lanes, and the instruction set that has nothing else.

use gpu_compiler::{
    math::Transcendental,
    scalar::{Op, Operation, Type, Word, eval},
};
use gpu_intrinsics::__private::Prim;
use gpu_macros::flatten;

use super::{
    simd::{Simd, choose},
    vector::{LANES, Mask, Vector, collect, for_mostly_all, lane, set_lane, zeros},
};
use crate::native::{lanes::retype, memory};

pub enum Baseline {}

impl Simd for Baseline {
    const FMA: bool = cfg!(any(target_arch = "aarch64", target_feature = "fma"));
    const COMPOSES: bool = false;

    #[inline(never)]
    fn outlined<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// Runs a loop over the lanes. Inlined loops are slow to compile, so they are only where they are all that
/// there is; on x86-64 they serve rare operations and processors from before 2013.
#[flatten]
pub fn apart<I: Simd, R>(work: impl FnOnce() -> R) -> R {
    if cfg!(target_arch = "x86_64") { I::outlined(work) } else { work() }
}

#[flatten]
fn transcendental<I: Simd, O: Operation, F: Transcendental>(a: [F; LANES], b: [F; LANES]) -> [F; LANES] {
    macro_rules! functions {
        ($($op:ident $name:ident($($operand:ident),*))*) => {
            choose!(O::OP, {
                $(Op::$op if I::FMA => F::$name::<true>($($operand),*),
                Op::$op => F::$name::<false>($($operand),*),)*
            } else unreachable!())
        };
    }
    functions! {
        Exp exp(a) Exp2 exp2(a) ExpM1 exp_m1(a) Ln ln(a) Log2 log2(a) Log10 log10(a) Ln1p ln_1p(a) Cbrt cbrt(a)
        Sin sin(a) Cos cos(a) Tan tan(a) Asin asin(a) Acos acos(a) Atan atan(a)
        Sinh sinh(a) Cosh cosh(a) Tanh tanh(a) Asinh asinh(a) Acosh acosh(a) Atanh atanh(a)
        Powf powf(a, b) Atan2 atan2(a, b) Hypot hypot(a, b)
    }
}

#[flatten]
fn math<I: Simd, O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Vector<T> {
    if const { size_of::<T>() == 4 } {
        retype(transcendental::<I, O, f32>(retype(a), retype(b)))
    } else {
        retype(transcendental::<I, O, f64>(retype(a), retype(b)))
    }
}

#[flatten]
pub fn unary<I: Simd, O: Operation, T: Prim>(a: Vector<T>) -> Vector<T> {
    if const { O::OP.is_transcendental() } {
        return I::outlined(move || math::<I, O, T>(a, a));
    }
    apart::<I, _>(move || collect::<T>(|index| eval::unary(O::OP, T::SCALAR_TYPE, lane::<T>(&a, index))))
}

/// Whether every lane is from 0 to `i32::MAX`.
#[flatten]
fn all_small<T: Prim>(a: &Vector<T>) -> bool {
    (0..LANES).fold(0, |bits, index| bits | lane::<T>(a, index)) <= i32::MAX as Word
}

#[flatten]
pub fn binary<I: Simd, O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Vector<T> {
    if const { O::OP.is_transcendental() } {
        I::outlined(move || math::<I, O, T>(a, b))
    } else {
        apart::<I, _>(move || lanewise::<O, T>(a, b))
    }
}

#[flatten]
pub fn lanewise<O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Vector<T> {
    // No processor divides integers in vectors, but a quotient of doubles is exact enough for small ones.
    if const { matches!(O::OP, Op::Div | Op::Rem) && T::SCALAR_TYPE.is_integer() }
        && all_small::<T>(&a)
        && all_small::<T>(&b)
    {
        return collect::<T>(|index| {
            let (a, b) = (lane::<T>(&a, index) as i32, (lane::<T>(&b, index) as i32).max(1));
            // SAFETY: the quotient is from 0 to `a`.
            let quotient: i32 = unsafe { (f64::from(a) / f64::from(b)).to_int_unchecked() };
            (if O::OP == Op::Div { quotient } else { a - quotient * b }) as Word
        });
    }
    collect::<T>(|index| eval::binary(O::OP, T::SCALAR_TYPE, lane::<T>(&a, index), lane::<T>(&b, index)))
}

#[flatten]
pub fn compare<I: Simd, O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Mask {
    I::mask(apart::<I, _>(move || compared::<O, T>(a, b)))
}

#[flatten]
fn compared<O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> u32 {
    let mut bits = 0;
    for index in 0..LANES {
        bits |= u32::from(eval::compare(O::OP, T::SCALAR_TYPE, lane::<T>(&a, index), lane::<T>(&b, index)))
            << index;
    }
    bits
}

#[flatten]
pub fn mul_add<I: Simd, T: Prim>(a: Vector<T>, b: Vector<T>, c: Vector<T>) -> Vector<T> {
    apart::<I, _>(move || {
        collect::<T>(|index| {
            eval::mul_add(T::SCALAR_TYPE, lane::<T>(&a, index), lane::<T>(&b, index), lane::<T>(&c, index))
        })
    })
}

#[flatten]
pub fn select<I: Simd, T: Prim>(bits: u32, a: Vector<T>, b: Vector<T>) -> Vector<T> {
    apart::<I, _>(move || {
        collect::<T>(|index| {
            std::hint::select_unpredictable(
                bits & 1 << index != 0,
                lane::<T>(&a, index),
                lane::<T>(&b, index),
            )
        })
    })
}

#[flatten]
pub fn cast<I: Simd, A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> {
    apart::<I, _>(move || converted::<A, B>(a))
}

#[flatten]
pub fn converted<A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> {
    let (from, to) = (A::SCALAR_TYPE, B::SCALAR_TYPE);
    // Indices are 64 bits but small, and only 32-bit integers convert in vectors everywhere.
    if from.is_integer() && to.is_float() && all_small::<A>(&a) {
        return collect::<B>(|index| eval::cast(Type::I32, to, Type::I32.wrap(lane::<A>(&a, index))));
    }
    collect::<B>(|index| eval::cast(from, to, lane::<A>(&a, index)))
}

#[flatten]
pub fn reinterpret<I: Simd, A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> {
    apart::<I, _>(move || collect::<B>(|index| lane::<A>(&a, index)))
}

/// Loads the lanes in `bits`.
///
/// # Safety
/// As for [`memory::load`], at each of their addresses.
#[flatten]
pub unsafe fn load<T: Prim>(bits: u32, address: impl Fn(usize) -> *mut u8) -> Vector<T> {
    let mut vector = zeros::<T>();
    for_mostly_all(bits, |index| {
        // SAFETY: the caller's.
        set_lane::<T>(&mut vector, index, unsafe { memory::load::<T>(address(index), true) })
    });
    vector
}

/// Stores the lanes in `bits`.
///
/// # Safety
/// As for [`memory::store`], at each of their addresses.
#[flatten]
pub unsafe fn store<T: Prim>(bits: u32, vector: &Vector<T>, address: impl Fn(usize) -> *mut u8) {
    // SAFETY: the caller's.
    for_mostly_all(bits, |index| unsafe {
        memory::store::<T>(address(index), lane::<T>(vector, index), true)
    });
}
