//! Device code as a library would publish it.
//!
//! The crate is of the 2021 edition, knows `gpu-runtime` by another name, forbids `unsafe`, and turns on
//! lints that plain Rust of the same text passes. Generated code must be as quiet.

#![forbid(unsafe_code)]
#![warn(clippy::pedantic, unreachable_pub, unused_qualifications, missing_debug_implementations)]

use accelerator::prelude::*;

pub use internal::scramble as hash;

/// The dependency again, as a crate that wraps it would offer it.
pub mod reexported {
    pub use accelerator as runtime;
}

mod internal {
    use accelerator::prelude::device;

    const MULTIPLIER: u32 = 0x9e37_79b9;
    static SHIFTS: [u32; 2] = [15, 13];

    #[device(crate = accelerator)]
    fn round(x: u32, shift: u32) -> u32 {
        (x ^ (x >> shift)).wrapping_mul(MULTIPLIER)
    }

    /// Mixes the bits of `x`, with a helper, a constant and a table that are private.
    #[device(crate = crate::reexported::runtime)]
    #[must_use]
    pub fn scramble(x: u32) -> u32 {
        SHIFTS.iter().fold(x, |x, &shift| round(x, shift))
    }
}

/// A complex number, whose fields are private.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[device_copy(crate = accelerator)]
#[repr(C)]
pub struct Complex<T> {
    re: T,
    im: T,
}

#[device(crate = accelerator)]
impl<T: Float> Complex<T> {
    /// `re + im i`.
    pub fn new(re: T, im: T) -> Self {
        Self { re, im }
    }
}

#[device(crate = accelerator)]
impl<T: Float> std::ops::Mul for Complex<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }
}

/// Where a number lies.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[device_copy(crate = accelerator)]
#[repr(u8)]
pub enum Place {
    /// Within the limit.
    Inside,
    /// Past it, by this much.
    Outside(f32),
}

/// Something with a size.
#[device(crate = accelerator)]
pub trait Norm {
    /// The size.
    fn norm(&self) -> f32;

    /// The same for all.
    fn rank(self) -> u32
    where
        Self: Sized,
    {
        0
    }

    /// How the size compares with `limit`.
    fn place(&self, limit: f32) -> Place {
        match self.norm() - limit {
            excess if excess > 0.0 => Place::Outside(excess),
            _ => Place::Inside,
        }
    }
}

#[device(crate = accelerator)]
impl Norm for Complex<f32> {
    fn norm(&self) -> f32 {
        (self.re * self.re + self.im * self.im).sqrt()
    }
}

/// Folds one value from each of a block's `N` threads, in order. Every thread gets the result.
#[device(crate = accelerator)]
pub fn block_fold<T: Scalar, const N: usize>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let values = shared::<[T; N]>();
    values[thread_idx().x] = value;
    sync_threads();
    let result = values[1..].iter().fold(values[0], |sum, &next| combine(sum, next));
    sync_threads();
    result
}

/// The element at `index`. `gen` is a keyword only from the 2024 edition on.
#[device(crate = accelerator)]
#[must_use]
pub fn element(gen: &[u32], index: usize) -> u32 {
    gen[index]
}

/// The line on which [`element`] indexes.
pub const ELEMENT_LINE: u32 = line!() - 4;

/// Multiplies `data` by `factor`.
#[kernel(crate = accelerator)]
pub fn scale<T: Scalar>(factor: T, data: &mut [T]) {
    data[global_id().x] *= factor;
}

/// Replaces each number by its [`hash`].
#[kernel(crate = accelerator)]
pub fn hash_all(data: &mut [u32]) {
    if let Some(cell) = data.get_mut(global_id().x) {
        *cell = hash(*cell);
    }
}

/// Implements [`Norm`], as a derive might.
#[macro_export]
macro_rules! norm_of_zero {
    ($ty:ty) => {
        #[gpu_runtime::device]
        impl $crate::Norm for $ty {
            fn norm(&self) -> f32 {
                0.0
            }
        }
    };
}

/// Implements `Add` twice, and `Iterator`, for a struct of one `u32`.
#[macro_export]
macro_rules! counter {
    ($ty:ident) => {
        $crate::counter!($ty + u8);
        $crate::counter!($ty + u32);

        #[gpu_runtime::device]
        impl Iterator for $ty {
            type Item = u32;

            fn next(&mut self) -> Option<u32> {
                self.0 = self.0.checked_sub(1)?;
                Some(self.0)
            }
        }
    };
    ($ty:ident + $other:ty) => {
        #[gpu_runtime::device]
        impl std::ops::Add<$other> for $ty {
            type Output = u32;

            fn add(self, other: $other) -> u32 {
                self.0.wrapping_add(other as u32)
            }
        }
    };
}

/// Defines a struct of one `u32`, with all of the above.
#[macro_export]
macro_rules! newtype {
    ($name:ident) => {
        #[gpu_runtime::device]
        #[derive(Clone, PartialEq)]
        pub struct $name(pub u32);

        $crate::norm_of_zero!($name);
        $crate::counter!($name);
    };
}

/// Gives the caller's type `Expected` a private `rank`, without being told either name.
#[macro_export]
macro_rules! rank_of_expected {
    () => {
        $crate::method!([] Expected, rank);
    };
}

/// Gives a type an inherent method that returns 7, as a crate of getters might.
#[macro_export]
macro_rules! method {
    ([$($generic:ident)?] $ty:ty, $vis:vis $name:ident $(($other:ty))? $(, $attribute:meta)?) => {
        $(#[$attribute])?
        impl<$($generic)?> $ty {
            $vis fn $name(self $(, _: $other)?) -> u32 {
                7
            }
        }
    };
}
