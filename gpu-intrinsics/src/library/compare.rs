//! `core::cmp`.

use std::cmp::Ordering;

use gpu_compiler::scalar::op;
use gpu_macros::library;

use super::primitive::{binary, clamp, recast, some_if};
use crate::semantics::Value;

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

#[library(extension = Ord)]
impl<T: std::cmp::Ord> T {
    fn cmp(&self, other: &T) -> Ordering {
        ordering(*self < *other, *self > *other)
    }

    fn min(self, other: T) -> T {
        if const { T::IS_SCALAR } {
            recast(binary::<op::Min, Tag<T>>(recast(self), recast(other)))
        } else if other < self {
            other
        } else {
            self
        }
    }

    fn max(self, other: T) -> T {
        if const { T::IS_SCALAR } {
            recast(binary::<op::Max, Tag<T>>(recast(self), recast(other)))
        } else if other < self {
            self
        } else {
            other
        }
    }

    fn clamp(self, min: T, max: T) -> T {
        if const { T::IS_SCALAR } {
            recast(clamp::<Tag<T>>(recast(self), recast(min), recast(max)))
        } else {
            check!(Panic, min <= max, "assertion failed: min <= max");
            self.max(min).min(max)
        }
    }
}

#[library(extension = PartialOrder)]
impl<T: PartialOrd> T {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        some_if((*self <= *other) | (*self > *other), ordering(*self < *other, *self > *other))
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
                $(if self.$index != other.$index { return self.$index.partial_cmp(&other.$index); })*
                self.$last.partial_cmp(&other.$last)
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
