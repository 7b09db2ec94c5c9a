//! `TryFrom` between integers, `bool` and `char`.

use std::{
    char::{CharTryFromError, TryFromCharError},
    convert::TryFrom as Fallible,
};

use gpu_macros::library;

use super::{
    containers::result::ok_if,
    primitive::{cast, recast},
};
use crate::{
    Int,
    semantics::{Value, held_as},
};

held_as!([] CharTryFromError => (), |_error| ());
held_as!([] TryFromCharError => (), |_error| ());

/// Each of the errors is held as `()`.
#[library]
fn converted<T, E>(fits: bool, value: T) -> Result<T, E> {
    ok_if(fits, value, recast(()))
}

/// Whether `B` has the value. It tests only the bounds that `A` can be past, and in a form that proofs can use.
#[library]
fn fits<A: Int, B: Int>(value: A) -> bool {
    let mut fits = true;
    if const { A::IS_SIGNED && (!B::IS_SIGNED || B::BITS < A::BITS) } {
        fits &= value >= B::MIN.cast();
    }
    if const { B::BITS - (B::IS_SIGNED as u32) < A::BITS - A::IS_SIGNED as u32 } {
        fits &= value <= B::MAX.cast();
    }
    fits
}

#[library]
#[diagnostic::do_not_recommend]
impl<A: Int, B: Int + Fallible<A, Error: Value>> TryFrom<A> for B {
    fn try_from(value: A) -> Result<B, B::Error> {
        converted(fits::<A, B>(value), cast(value))
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<B: Int + Fallible<char, Error: Value>> TryFrom<char> for B {
    fn try_from(value: char) -> Result<B, B::Error> {
        converted(fits::<u32, B>(value as u32), cast(value))
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<A: Int> TryFrom<A> for char
where
    char: Fallible<A, Error: Value>,
{
    fn try_from(value: A) -> Result<char, Self::Error> {
        converted(char::from_u32(cast(value)).is_some(), cast(value))
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<A: Int> TryFrom<A> for bool
where
    bool: Fallible<A, Error: Value>,
{
    fn try_from(value: A) -> Result<bool, Self::Error> {
        converted((value == A::ZERO) | (value == A::ONE), value == A::ONE)
    }
}
