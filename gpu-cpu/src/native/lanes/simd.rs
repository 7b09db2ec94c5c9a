//! What an instruction set must do with vectors.

use gpu_compiler::scalar::{Op, Operation, Type, Word, op};
use gpu_intrinsics::__private::Prim;
use gpu_macros::flatten;

use super::{
    access::{Rows, address},
    portable,
    vector::{GROUP, GROUPS, Mask, Narrow, Vector, collect, lane},
    warp::Permute,
};

/// The vector of `$count` registers, each being `$body` with the named vectors standing for their registers.
#[cfg(target_arch = "x86_64")]
macro_rules! each {
    (2, $($rest:tt)*) => { each!([0 1], $($rest)*) };
    (4, $($rest:tt)*) => { each!([0 1 2 3], $($rest)*) };
    (8, $($rest:tt)*) => { each!([0 1 2 3 4 5 6 7], $($rest)*) };
    ([$($index:literal)*], $vectors:tt $body:expr) => { $crate::native::lanes::retype([$(each!(@ $index, $vectors $body)),*]) };
    (@ $index:literal, [$($vector:ident)*] $body:expr) => {{
        $(let $vector = $crate::native::lanes::simd::register(&$vector, $index);)*
        $body
    }};
}
#[cfg(target_arch = "x86_64")]
pub(super) use each;

/// A `match` on a constant, of which rustc generates only the arm that is taken.
macro_rules! choose {
    ($key:expr, { $($pattern:pat $(if $guard:expr)? => $arm:expr,)* } else $otherwise:expr) => {
        $(if const { matches!($key, $pattern $(if $guard)?) } { $arm } else)* { $otherwise }
    };
}
pub(super) use choose;

/// The type that an instruction sees in a lane of type `ty`.
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub const fn lane_type(ty: Type) -> Type {
    match ty {
        Type::Bool | Type::U8 | Type::U16 => Type::U32,
        Type::I8 | Type::I16 => Type::I32,
        _ => ty,
    }
}

/// An instruction set. What it does not override is done by a loop that LLVM vectorises as it can.
///
/// An operation on integers of under 32 bits may leave any upper bits, and a shift's count is in range. If it
/// composes, it loads and stores every 64-bit number as an `f64`. Only code that has checked for the instructions may name an
/// implementation.
#[flatten]
pub trait Simd: Permute + Sized + 'static {
    /// Whether `mul_add` is one instruction.
    const FMA: bool;
    /// Whether operations on 32-bit lanes are instructions, and so worth building others from.
    const COMPOSES: bool = true;

    /// Runs `work` in a function of its own that has these instructions.
    fn outlined<R>(work: impl FnOnce() -> R) -> R;

    /// The same for a path that a loop seldom takes: the call may cost more, if that spares the code around it.
    fn rarely<R>(work: impl FnOnce() -> R) -> R {
        std::hint::cold_path();
        Self::outlined(work)
    }

    fn mask(bits: u32) -> Mask {
        Mask::of_bits_alone(bits)
    }

    fn mask_alike(holds: bool) -> Mask {
        Self::mask(0u32.wrapping_sub(holds.into()))
    }

    /// `O` is `BitAnd`, `BitOr` or `BitXor`.
    fn logic<O: Operation>(a: Mask, b: Mask) -> Mask {
        Self::mask(logic(O::OP, a.bits, b.bits))
    }

    /// Whether some lane of `mask` is not 0.
    fn any(lanes: Narrow, mask: Mask) -> bool {
        Self::compare::<op::Ne, u32>(lanes, Self::splat::<u32>(0)).bits & mask.bits != 0
    }

    fn splat<T: Prim>(word: Word) -> Vector<T> {
        portable::apart::<Self, _>(move || collect::<T>(|_| word))
    }

    /// One word for each group.
    fn splat_groups<T: Prim>(words: [Word; GROUPS]) -> Vector<T> {
        portable::apart::<Self, _>(move || collect::<T>(|lane| words[lane / GROUP]))
    }

    fn unary<O: Operation, T: Prim>(a: Vector<T>) -> Vector<T> {
        portable::unary::<Self, O, T>(a)
    }

    fn binary<O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Vector<T> {
        portable::binary::<Self, O, T>(a, b)
    }

    fn compare<O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Mask {
        portable::compare::<Self, O, T>(a, b)
    }

    fn mul_add<T: Prim>(a: Vector<T>, b: Vector<T>, c: Vector<T>) -> Vector<T> {
        portable::mul_add::<Self, T>(a, b, c)
    }

    fn select<T: Prim>(mask: Mask, a: Vector<T>, b: Vector<T>) -> Vector<T> {
        portable::select::<Self, T>(mask.bits, a, b)
    }

    fn cast<A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> {
        portable::cast::<Self, A, B>(a)
    }

    /// Between an `f64` and the halves of its bits.
    fn reinterpret<A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> {
        portable::reinterpret::<Self, A, B>(a)
    }

    /// Loads all lanes from neighbouring elements.
    ///
    /// # Safety
    /// As for [`memory::load`](crate::native::memory::load), for each of them.
    unsafe fn load_dense<T: Prim>(rows: Rows, _racy: bool) -> Vector<T> {
        // SAFETY: the caller's.
        portable::apart::<Self, _>(move || unsafe { portable::load::<T>(!0, |lane| rows.dense::<T>(lane)) })
    }

    /// Loads the lanes in `bits` from neighbouring elements.
    ///
    /// # Safety
    /// As for [`load_dense`](Self::load_dense), in those lanes.
    unsafe fn load_masked<T: Prim>(rows: Rows, bits: u32) -> Vector<T> {
        // SAFETY: the caller's.
        Self::rarely(move || unsafe { portable::load::<T>(bits, |lane| rows.dense::<T>(lane)) })
    }

    /// Loads the lanes of `mask` from signed offsets to their group's base. A `T` has at least 32 bits.
    ///
    /// # Safety
    /// As for [`load_dense`](Self::load_dense), in those lanes.
    unsafe fn gather<T: Prim>(bases: [*mut u8; GROUPS], offsets: Narrow, mask: Mask) -> Vector<T> {
        let at = move |index: usize| address(bases[index / GROUP], lane::<i32>(&offsets, index));
        // SAFETY: the caller's.
        Self::outlined(move || unsafe { portable::load::<T>(mask.bits, at) })
    }

    /// # Safety
    /// As for [`memory::store`](crate::native::memory::store), for each element that a load would read.
    unsafe fn store_dense<T: Prim>(rows: Rows, vector: Vector<T>, _racy: bool) {
        // SAFETY: the caller's.
        portable::apart::<Self, _>(move || unsafe {
            portable::store::<T>(!0, &vector, |lane| rows.dense::<T>(lane))
        });
    }

    /// # Safety
    /// As for [`store_dense`](Self::store_dense), in the lanes of `bits`.
    unsafe fn store_masked<T: Prim>(rows: Rows, vector: Vector<T>, bits: u32) {
        // SAFETY: the caller's.
        Self::rarely(move || unsafe { portable::store::<T>(bits, &vector, |lane| rows.dense::<T>(lane)) });
    }
}

#[inline(always)]
pub fn logic(op: Op, a: u32, b: u32) -> u32 {
    match op {
        Op::BitAnd => a & b,
        Op::BitOr => a | b,
        _ => a ^ b,
    }
}

/// One of the registers that a vector is made of.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn register<R, V>(vector: &V, index: usize) -> R {
    debug_assert!((index + 1) * size_of::<R>() <= size_of::<V>());
    // SAFETY: callers ask for registers that the vector has, and any bits are a register.
    unsafe { std::ptr::from_ref(vector).cast::<R>().add(index).read_unaligned() }
}
