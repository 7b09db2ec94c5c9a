//! The choice of an instruction set.
//!
//! Most of the time that a kernel takes to compile goes into finding its shapes, which are the same for all
//! instruction sets. So a kernel is one function that takes the [`Isa`] as a value, and calls each vector
//! operation through a constant table. LLVM simplifies that function once. Only then does it inline it into an
//! entry for each instruction set, where the tables fold and the operations that are left are inlined in turn.
//! That makes a second entry cheap, for the warps that are a full row.

use gpu_compiler::{
    ir::Shuffle,
    scalar::{AtomicOp, Operation, Word},
};
use gpu_intrinsics::__private::{Entry, Prim};
use gpu_macros::flatten;

use super::{
    access::{self, Rows},
    machine, operation,
    portable::Baseline,
    shape::{Shape, Tile},
    simd::Simd,
    vector::{LANES, Mask, Vector},
    warp,
};
#[cfg(target_arch = "x86_64")]
use super::{
    avx2::{self, Avx2},
    avx512::{self, Avx512},
};
use crate::native::{Start, fiber::Fiber, tiles::Run};

/// An instruction set that native kernels are compiled for, narrowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Isa {
    /// What every processor of the target has: SSE2 on x86-64, NEON on Arm.
    Baseline,
    /// AVX2 and FMA.
    Avx2,
    /// AVX-512 F, BW, DQ and VL.
    Avx512,
}

impl Isa {
    /// All of them, narrowest first.
    pub const ALL: [Isa; 3] = [Isa::Baseline, Isa::Avx2, Isa::Avx512];

    /// Whether this processor has it.
    pub fn is_available(self) -> bool {
        match self {
            Isa::Baseline => true,
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => avx2::is_available(),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => avx512::is_available(),
            #[cfg(not(target_arch = "x86_64"))]
            _ => false,
        }
    }
}

/// An instruction set that this processor has.
#[derive(Clone, Copy)]
pub struct Vectors(#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "there is one"))] Isa);

/// Expands `$each!(name, Type, attributes)` for every instruction set.
#[cfg(target_arch = "x86_64")]
macro_rules! instruction_sets {
    ($each:ident! $($rest:tt)*) => {
        $each!(baseline Baseline [] $($rest)*);
        $each!(avx2 Avx2 [#[target_feature(enable = "avx2,fma,bmi1,bmi2")]] $($rest)*);
        $each!(avx512 Avx512 [#[target_feature(enable = "avx2,fma,bmi1,bmi2,avx512f,avx512bw,avx512dq,avx512vl")]] $($rest)*);
    };
}

/// A kernel's code for a run of tiles, which the flag says are all full rows of 32 threads.
#[cfg(target_arch = "x86_64")]
type Code = fn(Vectors, bool, &Fiber, &Run);

/// Keeps a call indirect until LLVM has simplified the callee. rustc would make it direct before that, but does
/// not inline a function whose target features are spelled differently from its caller's.
#[cfg(target_arch = "x86_64")]
#[inline]
#[target_feature(enable = "sse2")]
fn call_later(code: &mut Code, vectors: Vectors, in_rows: bool, fiber: &Fiber, run: &Run) {
    code(vectors, in_rows, fiber, run);
}

/// A kernel's code for one instruction set.
type Specialised = unsafe fn(&Fiber, &Run);

/// Most warps are a full row. Their code has no masks to start from, and one address for an access.
///
/// # Safety
/// The processor has the instructions.
unsafe fn take_runs(fiber: &Fiber, for_rows: Specialised, for_others: Specialised) {
    for run in fiber.runs() {
        // SAFETY: the caller's.
        unsafe { if run.first.active[0] == LANES { for_rows(fiber, &run) } else { for_others(fiber, &run) } }
    }
}

/// A kernel's entry for each [`Isa`].
#[cfg(target_arch = "x86_64")]
pub const fn starts<E: Entry>() -> [Start; 3] {
    macro_rules! specialised {
        ($name:ident $set:ident [$($features:tt)*]) => {
            #[allow(unused_unsafe)]
            $($features)*
            fn $name<E: Entry, const IN_ROWS: bool>(fiber: &Fiber, run: &Run) {
                // SAFETY: every x86-64 processor has SSE2.
                unsafe { call_later(&mut (machine::run::<E> as _), Vectors(Isa::$set), IN_ROWS, fiber, run) };
            }
        };
    }
    instruction_sets!(specialised!);
    // SAFETY: whoever calls a `Start` has checked for its instructions.
    unsafe {
        [
            |fiber| take_runs(fiber, baseline::<E, false>, baseline::<E, false>),
            |fiber| take_runs(fiber, avx2::<E, true>, avx2::<E, false>),
            |fiber| take_runs(fiber, avx512::<E, true>, avx512::<E, false>),
        ]
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub const fn starts<E: Entry>() -> [Start; 3] {
    fn baseline<E: Entry, const IN_ROWS: bool>(fiber: &Fiber, run: &Run) {
        machine::run::<E>(Vectors(Isa::Baseline), IN_ROWS, fiber, run);
    }
    // SAFETY: these need no instructions that the target lacks.
    [|fiber| unsafe { take_runs(fiber, baseline::<E, true>, baseline::<E, false>) }; 3]
}

/// One operation, compiled for one instruction set.
#[cfg(target_arch = "x86_64")]
macro_rules! compiled {
    ($name:ident $set:ident [$($features:tt)*] $I:ident [$($generics:tt)*] ($($argument:ident: $ty:ty),*) $result:ty = $code:path) => {
        #[inline]
        #[allow(unused_unsafe)]
        $($features)*
        unsafe fn $name<$($generics)*>($($argument: $ty),*) -> $result {
            type $I = $set;
            // SAFETY: the caller's.
            unsafe { $code($($argument),*) }
        }
    };
}

/// Makes each function of an instruction set `$I` a method of [`Vectors`], with the same obligations.
macro_rules! operations {
    ($I:ident: $(
        $([$unsafe:ident])? fn $name:ident<$($generic:ident $(: $bound:path)?),*>($($argument:ident: $ty:ty),*) -> $result:ty = $code:path;
    )*) => {
        #[flatten]
        #[allow(clippy::missing_safety_doc, clippy::too_many_arguments, clippy::unused_unit, unused_unsafe)]
        impl Vectors {$(
            pub $($unsafe)? fn $name<$($generic $(: $bound)?),*>(self, $($argument: $ty),*) -> $result {
                #[cfg(target_arch = "x86_64")]
                {
                    instruction_sets!(compiled! $I [$($generic $(: $bound)?),*] ($($argument: $ty),*) $result = $code);
                    let table: &[unsafe fn($($ty),*) -> $result; 3] =
                        const { &[baseline::<$($generic),*>, avx2::<$($generic),*>, avx512::<$($generic),*>] };
                    // SAFETY: the processor has the instructions, and the rest is the caller's.
                    unsafe { table[self.0 as usize]($($argument),*) }
                }
                #[cfg(not(target_arch = "x86_64"))]
                {
                    type $I = Baseline;
                    // SAFETY: the caller's.
                    unsafe { $code($($argument),*) }
                }
            }
        )*}
    };
}

operations! { I:
    fn outlined<R, F: FnOnce() -> R>(work: F) -> R = I::outlined;

    fn mask<>(bits: u32) -> Mask = I::mask;
    fn mask_alike<>(holds: bool) -> Mask = I::mask_alike;
    fn logic<O: Operation>(a: Mask, b: Mask) -> Mask = I::logic::<O>;
    fn split<>(mask: Mask, test: Mask, waiting: Mask) -> [Mask; 2] = operation::split::<I>;

    fn splat<T: Prim>(word: Word) -> Vector<T> = operation::splat::<I, T>;
    fn spell_out<T: Prim>(is_uniform: bool, base: Word, dx: Word, dy: Word, tile: Tile) -> Vector<T> = operation::spell_out::<I, T>;
    fn unary<O: Operation, T: Prim>(a: Vector<T>) -> Vector<T> = I::unary::<O, T>;
    fn binary<O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Vector<T> = operation::binary::<I, O, T>;
    fn divide<O: Operation, T: Prim>(a: Vector<T>, b: Word) -> Vector<T> = operation::divide::<I, O, T>;
    fn compare<O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Mask = operation::compare::<I, O, T>;
    fn compare_steps<O: Operation, T: Prim>(a: Shape, b: Shape, tile: Tile) -> u32 = operation::compare_steps::<I, O, T>;
    fn outside<>(base: Word, dx: Word, dy: Word, len: Word, tile: Tile) -> u32 = operation::outside::<I>;
    fn out_of_range<>(index: Vector<u64>, len: Word, mask: Mask) -> u32 = operation::out_of_range::<I>;
    fn mul_add<T: Prim>(a: Vector<T>, b: Vector<T>, c: Vector<T>) -> Vector<T> = I::mul_add::<T>;
    fn select<T: Prim>(mask: Mask, a: Vector<T>, b: Vector<T>) -> Vector<T> = operation::select::<I, T>;
    fn cast<A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> = operation::cast::<I, A, B>;
    fn reinterpret<A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> = operation::reinterpret::<I, A, B>;
    fn shuffle<T: Prim>(shuffle: Shuffle, a: Vector<T>, by: Vector<u32>) -> Vector<T> = warp::permuted::<I, T>;

    fn advance<>(offsets: Vector<u64>, count: Vector<u64>, size: Word) -> Vector<u64> = access::advance::<I>;
    [unsafe] fn load_dense<T: Prim>(rows: Rows, racy: bool, far: bool) -> Vector<T> = access::load_dense::<I, T>;
    [unsafe] fn load_masked<T: Prim>(rows: Rows, bits: u32) -> Vector<T> = access::load_masked::<I, T>;
    [unsafe] fn load_groups<T: Prim>(rows: Rows, racy: bool) -> Vector<T> = access::load_groups::<I, T>;
    [unsafe] fn load_strided<T: Prim>(rows: Rows, bits: u32) -> Vector<T> = access::load_strided::<I, T>;
    [unsafe] fn gather<T: Prim>(base: *mut u8, offsets: Vector<u64>, mask: Mask) -> Vector<T> = access::gather::<I, T>;
    [unsafe] fn store_dense<T: Prim>(rows: Rows, vector: Vector<T>, racy: bool, far: bool) -> () = access::store_dense::<I, T>;
    [unsafe] fn store_masked<T: Prim>(rows: Rows, vector: Vector<T>, bits: u32) -> () = access::store_masked::<I, T>;
    [unsafe] fn store_strided<T: Prim>(rows: Rows, vector: Vector<T>, bits: u32) -> () = access::store_strided::<I, T>;
    [unsafe] fn scatter<T: Prim>(base: *mut u8, offsets: Vector<u64>, vector: Vector<T>, bits: u32) -> () = access::scatter::<I, T>;
    [unsafe] fn atomic<T: Prim>(op: AtomicOp, base: *mut u8, offsets: Vector<u64>, a: Vector<T>, b: Vector<T>, mask: Mask, racy: bool) -> Vector<T> = access::atomic::<I, T>;
    [unsafe] fn atomic_at<T: Prim>(op: AtomicOp, at: *mut u8, a: Vector<T>, b: Vector<T>, bits: u32, racy: bool) -> Vector<T> = access::atomic_at::<I, T>;
}
