//! Relaxed atomic accesses to global or shared memory.

use gpu_compiler::scalar::AtomicOp;
use gpu_macros::{inline_all, library};

use crate::{
    Int, Scalar,
    semantics::{Machine, Prim, Reference, Val, referent, register, unit},
};

/// The numbers that have atomics: the 32- and 64-bit integers and floats.
#[diagnostic::on_unimplemented(
    message = "there are no atomics on `{Self}`",
    note = "use a 32- or 64-bit integer or float"
)]
pub trait Atomic: Scalar + Prim {}

/// The integers that have atomics: those of 32 and 64 bits.
#[diagnostic::on_unimplemented(
    message = "this atomic is not defined on `{Self}`",
    note = "use a 32- or 64-bit integer"
)]
pub trait AtomicInt: Atomic + Int {}

macro_rules! implement {
    ($bound:ident: $($ty:ty)*) => { $(impl $bound for $ty {})* };
}

implement!(Atomic: u32 i32 u64 i64 usize isize f32 f64);
implement!(AtomicInt: u32 i32 u64 i64 usize isize);

#[inline_all]
fn access<M: Machine, T: Atomic, R: Reference<Referent = T>>(
    op: AtomicOp,
    place: Val<M, R>,
    operands: [Option<Val<M, T>>; 2],
    m: &mut M,
) -> Val<M, T> {
    let [a, b] = operands;
    let zero = m.constant(T::ZERO);
    let a = if let Some(a) = a { register(a, m) } else { zero };
    let b = if let Some(b) = b { register(b, m) } else { zero };
    let pointer = referent(place, m).handle.0;
    T::wrap_register(m.atomic::<T>(op, pointer, a, b))
}

macro_rules! updates {
    ($($(#[$doc:meta])* $name:ident$(<$T:ident: $bound:ident>)?($ty:ty) = $op:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// Returns the old value.
        #[library(host)]
        pub fn $name$(<$T: $bound>)?(place: &mut $ty, value: $ty) -> $ty {
            machine!(|m| access(AtomicOp::$op, place, [Some(value), None], m))
        }
    )*};
}

updates! {
    /// Adds atomically. Integers wrap; the order in which floats are added is unspecified.
    atomic_add<T: Atomic>(T) = Add;
    /// Subtracts atomically. Integers wrap.
    atomic_sub<T: Atomic>(T) = Sub;
    /// Keeps the smaller value, atomically. A NaN loses, as with `f32::min`.
    atomic_min<T: Atomic>(T) = Min;
    /// Keeps the larger value, atomically. A NaN loses, as with `f32::max`.
    atomic_max<T: Atomic>(T) = Max;
    /// Stores atomically.
    atomic_exchange<T: Atomic>(T) = Exchange;
    /// `*place &= value`, atomically.
    atomic_and<T: AtomicInt>(T) = And;
    /// `*place |= value`, atomically.
    atomic_or<T: AtomicInt>(T) = Or;
    /// `*place ^= value`, atomically.
    atomic_xor<T: AtomicInt>(T) = Xor;
    /// Adds 1 atomically, but stores 0 if the old value is `value` or more.
    atomic_inc(u32) = Inc;
    /// Subtracts 1 atomically, but stores `value` if the old value is 0 or more than `value`.
    atomic_dec(u32) = Dec;
}

/// Stores `new` if the old value is `expected`, atomically.
///
/// Returns the old value, so the store happened if that is `expected`.
#[library(host)]
pub fn atomic_compare_exchange<T: AtomicInt>(place: &mut T, expected: T, new: T) -> T {
    machine!(|m| access(AtomicOp::CompareExchange, place, [Some(expected), Some(new)], m))
}

/// Reads a value that other threads may be changing with atomics.
#[library(host)]
pub fn atomic_load<T: Atomic>(place: &T) -> T {
    machine!(|m| access(AtomicOp::Load, place, [None, None], m))
}

/// Writes a value that other threads may be using with atomics.
#[library(host)]
pub fn atomic_store<T: Atomic>(place: &mut T, value: T) {
    machine!(|m| {
        access(AtomicOp::Exchange, place, [Some(value), None], m);
        unit(m)
    })
}
