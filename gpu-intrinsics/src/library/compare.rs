//! `core::cmp`.

use std::cmp::Ordering;

use gpu_compiler::scalar::op;
use gpu_macros::library;

use super::primitive::{binary, clamp, recast, some_if};
use crate::semantics::{Value, markers, referent};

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

#[library(no_markers)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot compare values of type `{Self}` by `Ord`",
    note = "write `impl Ord` out with `#[device]` on it"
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

impl<T: Ord> OrdMarkers for T {}

#[library]
fn by_operators<T: PartialOrd>(a: &T, b: &T) -> Ordering {
    ordering(*a < *b, *a > *b)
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

#[library]
impl<T: Ord> Ord for &T {
    fn cmp(&self, other: &Self) -> Ordering {
        T::cmp(*self, *other)
    }
}

/// `a.cmp(b).is_gt()`
#[library]
pub(super) fn exceeds<T: std::cmp::Ord>(a: &T, b: &T) -> bool {
    if const { T::ORDER_IS_BUILT_IN } { *b < *a } else { T::cmp(a, b).is_gt() }
}

#[library]
fn own_partial_cmp<T: PartialOrd>(a: &T, b: &T) -> Option<Ordering> {
    machine!(|m| T::partial_cmp_places(referent(a, m), referent(b, m), m))
}

#[library(extension = PartialOrder)]
impl<T: PartialOrd> T {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        if const { T::ORDER_IS_BUILT_IN } {
            some_if((*self <= *other) | (*self > *other), by_operators(self, other))
        } else {
            own_partial_cmp(self, other)
        }
    }

    fn lt(&self, other: &T) -> bool {
        *self < *other
    }
    fn le(&self, other: &T) -> bool {
        *self <= *other
    }
    fn gt(&self, other: &T) -> bool {
        *self > *other
    }
    fn ge(&self, other: &T) -> bool {
        *self >= *other
    }
}

#[library(extension = Eq)]
impl<T: PartialEq> T {
    fn eq(&self, other: &T) -> bool {
        *self == *other
    }
    fn ne(&self, other: &T) -> bool {
        *self != *other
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

/// Tuples compare by their first parts that differ.
macro_rules! tuples {
    ($([$($ty:ident $index:tt),*] $last_ty:ident $last:tt;)*) => {$(
        #[library]
        impl<$($ty: PartialOrd,)* $last_ty: PartialOrd> PartialOrd for ($($ty,)* $last_ty,) {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                $(
                    let order = self.$index.partial_cmp(&other.$index);
                    if !matches!(order, Some(Ordering::Equal)) { return order; }
                )*
                self.$last.partial_cmp(&other.$last)
            }
        }

        #[library]
        impl<$($ty: Ord,)* $last_ty: Ord> Ord for ($($ty,)* $last_ty,) {
            fn cmp(&self, other: &Self) -> Ordering {
                $(
                    let order = $ty::cmp(&self.$index, &other.$index);
                    if order.is_ne() { return order; }
                )*
                $last_ty::cmp(&self.$last, &other.$last)
            }
        }
    )*};
}

tuples! {
    [A 0] B 1;
    [A 0, B 1] C 2;
    [A 0, B 1, C 2] D 3;
}

#[library]
impl<T: PartialOrd> PartialOrd for Option<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Some(a), Some(b)) => (*a).partial_cmp(b),
            _ => self.is_some().partial_cmp(&other.is_some()),
        }
    }
}

#[library]
impl<T: Ord> Ord for Option<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Some(a), Some(b)) => T::cmp(a, b),
            _ => self.is_some().cmp(&other.is_some()),
        }
    }
}
