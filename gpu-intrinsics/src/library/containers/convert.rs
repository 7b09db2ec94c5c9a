//! `From` and `TryFrom` between slices, arrays, tuples and `Option`s.

use std::{array::TryFromSliceError, convert::TryFrom as Attempts};

use gpu_macros::library;

use crate::library::{From as Source, primitive::recast};

macro_rules! from_slices {
    ($($slice:ty => $array:ty, |$whole:ident| $convert:expr;)*) => {$(
        #[library]
        impl<'a, T, const N: usize> TryFrom<$slice> for $array
        where
            Self: Attempts<$slice, Error = TryFromSliceError>,
        {
            fn try_from(slice: $slice) -> Result<Self, TryFromSliceError> {
                if let Some($whole) = slice.as_array::<N>() { Ok($convert) } else { Err(recast(())) }
            }
        }
    )*};
}

from_slices! {
    &'a [T] => [T; N], |array| *array;
    &'a mut [T] => [T; N], |array| *array;
    &'a [T] => &'a [T; N], |array| array;
    &'a mut [T] => &'a mut [T; N], |array| recast(array);
}

/// A tuple whose parts have one type has the cells of an array.
macro_rules! tuples {
    ($len:literal $($shorter:literal)*; $first:ident $($rest:ident)*) => {
        #[library]
        #[diagnostic::do_not_recommend]
        impl<T> Source<($first, $($rest),*)> for [T; $len] {
            fn from(tuple: ($first, $($rest),*)) -> Self { recast(tuple) }
        }

        #[library]
        #[diagnostic::do_not_recommend]
        impl<T> Source<[T; $len]> for ($first, $($rest),*) {
            fn from(array: [T; $len]) -> Self { recast(array) }
        }

        tuples!($($shorter)*; $($rest)*);
    };
    (;) => {};
}

tuples!(12 11 10 9 8 7 6 5 4 3 2 1; T T T T T T T T T T T T);

#[library]
impl<T> From<T> for Option<T> {
    fn from(value: T) -> Self {
        Some(value)
    }
}

#[library]
impl<'a, T> From<&'a Option<T>> for Option<&'a T> {
    fn from(option: &'a Option<T>) -> Self {
        option.as_ref()
    }
}

#[library]
impl<'a, T> From<&'a mut Option<T>> for Option<&'a mut T> {
    fn from(option: &'a mut Option<T>) -> Self {
        option.as_mut()
    }
}
