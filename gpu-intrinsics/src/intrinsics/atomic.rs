//! Relaxed atomic accesses to global or shared memory.

use gpu_compiler::scalar::AtomicOp;
use gpu_macros::{inline_all, library};

use crate::{
    DeviceCopy, Int, Scalar,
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

/// The numbers that [`atomic_add`](fn@atomic_add) and [`atomic_sub`](fn@atomic_sub) take: those that are [`Atomic`], and
/// with the feature `half`, `f16` and `bf16`.
#[library]
#[diagnostic::on_unimplemented(
    message = "there are no atomics on `{Self}`",
    note = "use a 32- or 64-bit integer or float"
)]
pub trait AtomicAdd: DeviceCopy {
    fn add_atomically<const SUBTRACTS: bool>(place: &mut Self, value: Self) -> Self;
}

#[library]
#[diagnostic::do_not_recommend]
impl<T: Atomic> AtomicAdd for T {
    fn add_atomically<const SUBTRACTS: bool>(place: &mut T, value: T) -> T {
        machine!(|m| access(
            if SUBTRACTS { AtomicOp::Sub } else { AtomicOp::Add },
            place,
            [Some(value), None],
            m
        ))
    }
}

/// A half is added in the kernel language, so a machine needs only to load and to compare-exchange 16 bits.
#[cfg(feature = "half")]
mod halves {
    use super::{AtomicAdd, AtomicOp, access, library};
    use crate::library::primitive::recast;

    macro_rules! halves {
        ($($ty:ty),*) => {$(
            #[library]
            #[diagnostic::do_not_recommend]
            impl AtomicAdd for $ty {
                fn add_atomically<const SUBTRACTS: bool>(place: &mut Self, value: Self) -> Self {
                    let (bits, term) = (recast::<_, &mut u16>(place), if SUBTRACTS { -value } else { value });
                    let mut seen = load_bits(bits);
                    loop {
                        let found = compare_exchange_bits(bits, seen, (Self::from_bits(seen) + term).to_bits());
                        if found == seen {
                            return Self::from_bits(seen);
                        }
                        seen = found;
                    }
                }
            }
        )*};
    }

    halves!(half::f16, half::bf16);

    #[library]
    fn load_bits(place: &u16) -> u16 {
        machine!(|m| access(AtomicOp::Load, place, [None, None], m))
    }

    #[library]
    fn compare_exchange_bits(place: &mut u16, expected: u16, new: u16) -> u16 {
        machine!(|m| access(AtomicOp::CompareExchange, place, [Some(expected), Some(new)], m))
    }
}

macro_rules! implement {
    ($bound:ident: $($ty:ty)*) => { $(impl $bound for $ty {})* };
}

implement!(Atomic: u32 i32 u64 i64 usize isize f32 f64);
implement!(AtomicInt: u32 i32 u64 i64 usize isize);

#[inline_all]
fn access<M: Machine, T: Scalar + Prim, R: Reference<Referent = T>>(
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

/// Adds atomically. Integers wrap; the order in which floats are added is unspecified.
///
/// Returns the old value.
#[library(host)]
pub fn atomic_add<T: AtomicAdd>(place: &mut T, value: T) -> T {
    T::add_atomically::<false>(place, value)
}

/// Subtracts atomically. Integers wrap.
///
/// Returns the old value.
#[library(host)]
pub fn atomic_sub<T: AtomicAdd>(place: &mut T, value: T) -> T {
    T::add_atomically::<true>(place, value)
}

updates! {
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
