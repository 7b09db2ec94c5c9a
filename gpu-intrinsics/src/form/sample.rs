//! Notices a hand-written `PartialEq` that lacks `#[device]`, in whose place a kernel would compare fields.
//!
//! A derive cannot see its siblings, so the host's `==` is tried on samples. Where it disagrees with the
//! fields' own, it is not the derived one.

use std::{
    marker::PhantomData,
    mem::MaybeUninit,
    panic::{self, AssertUnwindSafe},
};

use crate::DeviceCopy;

/// What the host can do with a `T`. The inherent functions take precedence where their bounds hold.
pub struct OnHost<T>(PhantomData<T>);

impl<T: DeviceCopy> OnHost<T> {
    pub fn filled_with(byte: u8) -> Option<T> {
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: `repair` makes a valid value of any bytes.
        unsafe {
            value.as_mut_ptr().write_bytes(byte, 1);
            T::repair(value.as_mut_ptr());
            Some(value.assume_init())
        }
    }
}

impl<T: PartialEq> OnHost<T> {
    pub fn equal(a: &T, b: &T) -> Option<bool> {
        Some(a == b)
    }
}

/// The same where they do not.
pub trait NotOnHost<T> {
    fn filled_with(_byte: u8) -> Option<T> {
        None
    }

    fn equal(_: &T, _: &T) -> Option<bool> {
        None
    }
}

impl<T> NotOnHost<T> for OnHost<T> {}

/// Whether `whole` disagrees with `by_fields` on some samples. `make` builds a variant from the byte that
/// fills each of the type's fields.
pub fn equalities_differ<T: super::Value>(
    make: fn(usize, &dyn Fn(usize) -> u8) -> Option<T>,
    whole: fn(&T, &T) -> Option<bool>,
    by_fields: fn(&T, &T) -> Option<bool>,
) -> bool {
    let differ = |a: &Option<T>, b: &Option<T>| {
        let (Some(a), Some(b)) = (a, b) else { return false };
        by_fields(a, b).is_some_and(|expected| whole(a, b) == Some(!expected))
    };
    let variants = T::VARIANT_TABLE.variants;
    let search = || {
        variants.iter().enumerate().any(|(index, variant)| {
            let base = make(index, &|_| 1);
            let mut fields = variant.first..variant.first + variant.count;
            (0..index).any(|other| differ(&base, &make(other, &|_| 1)))
                || differ(&base, &make(index, &|_| 2))
                || fields.any(|odd| {
                    // As floats, these are a tiny number, a NaN and zero.
                    [2, 0xff, 0].into_iter().any(|byte| {
                        let changed = make(index, &|field| if field == odd { byte } else { 1 });
                        differ(&base, &changed) || differ(&changed, &changed)
                    })
                })
        })
    };
    // A derived `==` never panics, but that of a field may, so a panic shows nothing.
    panic::catch_unwind(AssertUnwindSafe(search)).unwrap_or(false)
}
