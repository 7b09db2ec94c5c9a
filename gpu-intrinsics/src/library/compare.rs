//! `core::cmp`.

use std::cmp::{Ordering, Reverse};

use gpu_compiler::scalar::op;
use gpu_macros::{inline_all, library};

use super::primitive::{binary, clamp, element, len, recast, some_if};
use crate::semantics::{
    Code, Comparison, Fields, Handle, Machine, Outcome, Place, Value, any, borrow, code, code_of,
    compare_fields, markers, ops, read, referent, run, witness,
};

#[library]
fn ordering(less: bool, greater: bool) -> Ordering {
    let mut ordering = Ordering::Equal;
    if less {
        ordering = Ordering::Less;
    } else if greater {
        ordering = Ordering::Greater;
    }
    ordering
}

/// A type that compares as the scalar that it is, if it is one.
type Tag<T> = <T as Value>::VariantTag;

#[library(no_markers, for_slices)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot compare values of type `{Self}` by `Ord`",
    note = "derive `PartialOrd` and `Ord` or put `#[device]` on their impls, for the type and for those of its fields"
)]
pub trait Ord {
    fn cmp(&self, other: &Self) -> Ordering;

    fn min(self, other: Self) -> Self
    where
        Self: PartialOrd,
    {
        if const { Self::IS_SCALAR } {
            recast(binary::<op::Min, Tag<Self>>(recast(self), recast(other)))
        } else if other < self {
            other
        } else {
            self
        }
    }

    fn max(self, other: Self) -> Self
    where
        Self: PartialOrd,
    {
        if const { Self::IS_SCALAR } {
            recast(binary::<op::Max, Tag<Self>>(recast(self), recast(other)))
        } else if other < self {
            self
        } else {
            other
        }
    }

    fn clamp(self, min: Self, max: Self) -> Self
    where
        Self: PartialOrd,
    {
        if const { Self::IS_SCALAR } {
            recast(clamp::<Tag<Self>>(recast(self), recast(min), recast(max)))
        } else {
            check!(Panic, min <= max, "assertion failed: min <= max");
            if self < min {
                min
            } else if self > max {
                max
            } else {
                self
            }
        }
    }
}

markers! {
    /// In `Ord` itself these would be ambiguous with those of `Bounded`, for a type parameter that has both bounds.
    OrdMarkers: __gives_cmp __gives_min __gives_max __gives_clamp
}

impl<T: Ord + ?Sized> OrdMarkers for T {}

#[library]
fn by_operators<T: PartialOrd + ?Sized>(a: &T, b: &T) -> Ordering {
    ordering(a < b, a > b)
}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        #[library]
        impl Ord for $ty {
            fn cmp(&self, other: &Self) -> Ordering {
                by_operators(self, other)
            }
        }
    )*};
}

scalars!(bool u8 i8 u16 i16 u32 i32 u64 i64 usize isize);

macro_rules! references {
    ($($ty:ty),*) => {$(
        #[library]
        impl<T: Ord + ?Sized> Ord for $ty {
            fn cmp(&self, other: &Self) -> Ordering {
                T::cmp(*self, *other)
            }
        }
    )*};
}

references!(&T, &mut T);

/// The comparison of fields by `Ord`.
pub enum Total {}

#[inline_all]
impl<F: Ord + ops::PartialOrd + Value + 'static> Comparison<F> for Total {
    fn compare<M: Machine, A: Handle<M>, B: Handle<M>>(
        a: Place<M, F, A>,
        b: Place<M, F, B>,
        m: &mut M,
    ) -> Outcome<M> {
        if const { F::ORDER_IS_BUILT_IN } {
            return Outcome::by_operators(read(a, m), read(b, m), m);
        }
        let cmp = code_of(|| F::cmp_in_kernels::<M>(any(), any(), any()));
        Outcome::from_ordering::<Ordering>(run(cmp, (borrow(a, m), (borrow(b, m), ())), m), m)
    }
}

/// The code of a derived `cmp`.
pub fn derived_cmp<T: Value + 'static, All: Fields<Total> + 'static, M: Machine>() -> impl Code<M> {
    code(|m: &mut M, frame| {
        let (a, (b, ())) = frame.arguments(witness::<(&T, (&T, ()))>(), m);
        let outcome = compare_fields::<Total, All, M, T, _, _>(referent(a, m), referent(b, m), m);
        frame.finish(outcome.ordering(m), witness::<Ordering>(), m);
    })
}

/// `a.cmp(b).is_gt()`
#[library]
pub(super) fn exceeds<T: std::cmp::Ord>(a: &T, b: &T) -> bool {
    if const { T::ORDER_IS_BUILT_IN } { *b < *a } else { T::cmp(a, b).is_gt() }
}

#[library]
fn own_partial_cmp<T: PartialOrd + ?Sized>(a: &T, b: &T) -> Option<Ordering> {
    machine!(|m| T::partial_cmp_places(referent(a, m), referent(b, m), m))
}

#[library(extension = PartialOrder)]
impl<T: PartialOrd + ?Sized> T {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        if const { T::ORDER_IS_BUILT_IN } {
            some_if((self <= other) | (self > other), by_operators(self, other))
        } else {
            own_partial_cmp(self, other)
        }
    }

    fn lt(&self, other: &T) -> bool {
        self < other
    }
    fn le(&self, other: &T) -> bool {
        self <= other
    }
    fn gt(&self, other: &T) -> bool {
        self > other
    }
    fn ge(&self, other: &T) -> bool {
        self >= other
    }
}

#[library(extension = Eq)]
impl<T: PartialEq + ?Sized> T {
    fn eq(&self, other: &T) -> bool {
        self == other
    }
    fn ne(&self, other: &T) -> bool {
        self != other
    }
}

#[library(extension = OrderingMethods)]
impl Ordering {
    fn is_eq(self) -> bool {
        self as i8 == 0
    }
    fn is_ne(self) -> bool {
        self as i8 != 0
    }
    fn is_lt(self) -> bool {
        (self as i8) < 0
    }
    fn is_le(self) -> bool {
        self as i8 <= 0
    }
    fn is_gt(self) -> bool {
        self as i8 > 0
    }
    fn is_ge(self) -> bool {
        self as i8 >= 0
    }
    fn reverse(self) -> Ordering {
        ordering(self.is_gt(), self.is_lt())
    }
    fn then(self, other: Ordering) -> Ordering {
        if self.is_eq() { other } else { self }
    }
    fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Ordering {
        if self.is_eq() { other() } else { self }
    }
}

#[library]
pub fn min<T: std::cmp::Ord>(a: T, b: T) -> T {
    a.min(b)
}

#[library]
pub fn max<T: std::cmp::Ord>(a: T, b: T) -> T {
    a.max(b)
}

#[library]
pub fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, compare: F) -> T {
    if compare(&a, &b).is_gt() { b } else { a }
}

#[library]
pub fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, compare: F) -> T {
    if compare(&a, &b).is_gt() { a } else { b }
}

#[library]
pub fn min_by_key<T, F: FnMut(&T) -> K, K: std::cmp::Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { b } else { a }
}

#[library]
pub fn max_by_key<T, F: FnMut(&T) -> K, K: std::cmp::Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { a } else { b }
}

#[library]
impl<T: PartialOrd> PartialOrd for [T] {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        for index in 0..len(self).min(len(other)) {
            let order = T::partial_cmp(element(self, index), element(other, index));
            if !matches!(order, Some(Ordering::Equal)) {
                return order;
            }
        }
        len(self).partial_cmp(&len(other))
    }
}

#[library]
impl<T: Ord> Ord for [T] {
    fn cmp(&self, other: &Self) -> Ordering {
        for index in 0..len(self).min(len(other)) {
            let order = T::cmp(element(self, index), element(other, index));
            if order.is_ne() {
                return order;
            }
        }
        len(self).cmp(&len(other))
    }
}

#[library]
impl<T: PartialOrd, const N: usize> PartialOrd for [T; N] {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        <[T]>::partial_cmp(self, other)
    }
}

#[library]
impl<T: Ord, const N: usize> Ord for [T; N] {
    fn cmp(&self, other: &Self) -> Ordering {
        <[T]>::cmp(self, other)
    }
}

#[library]
impl<T: PartialOrd + ?Sized> PartialOrd for &mut T {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        T::partial_cmp(*self, *other)
    }
}

#[library]
impl<T: PartialOrd> PartialOrd for Reverse<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        T::partial_cmp(&other.0, &self.0)
    }
    fn lt(&self, other: &Self) -> bool {
        other.0 < self.0
    }
    fn le(&self, other: &Self) -> bool {
        other.0 <= self.0
    }
    fn gt(&self, other: &Self) -> bool {
        other.0 > self.0
    }
    fn ge(&self, other: &Self) -> bool {
        other.0 >= self.0
    }
}

#[library]
impl<T: Ord> Ord for Reverse<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        T::cmp(&other.0, &self.0)
    }
}
