//! Polynomials, written out by a loop of the host's.

use crate::semantics::{Machine, Prim};

/// Defines functions of a `T` with these bounds, from their coefficients.
macro_rules! polynomials {
    (@one [$($generics:tt)*] $name:ident $coefficients:expr) => {
        #[library]
        fn $name<T: $($generics)*>(x: T) -> T {
            machine!(|m| T::wrap_register(super::polynomial::horner::<_, T>($coefficients, register(x, m), m)))
        }
    };
    ($generics:tt $($name:ident $coefficients:expr;)*) => {
        $(polynomials!(@one $generics $name $coefficients);)*
    };
}
pub(super) use polynomials;

/// The coefficients start with that of the highest power.
#[inline]
pub fn horner<M: Machine, T: Prim>(coefficients: &[T], x: M::Reg<T>, m: &mut M) -> M::Reg<T> {
    coefficients[1..].iter().fold(m.constant(coefficients[0]), |sum, &coefficient| {
        let term = m.constant(coefficient);
        m.mul_add::<T>(sum, x, term)
    })
}
