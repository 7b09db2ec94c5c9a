//! `f16` and `bf16` of the `half` crate. Like that crate, they compute in `f32` and round.
//!
//! A machine holds one as the `u16` of its bits, so a device needs no 16-bit floats of its own. The conversions
//! have no branches, and no subnormal `f32` among their results.

use std::{
    cmp::Ordering,
    iter::{Product as Multiplies, Sum as Adds},
    num::FpCategory,
};

use gpu_compiler::scalar::{Operation, op};
use gpu_macros::library;
use half::{bf16, f16};

use super::{
    float::category,
    half_value::Half,
    primitive::{binary, cast, leading_part, recast, select},
};

const SIGN: u16 = 1 << 15;
/// The bits of `f32::INFINITY`, and the one that makes a NaN quiet.
const INFINITY: u32 = 0xff << 23;
const QUIET: u32 = 1 << 22;
/// What the exponents of `f32` and `f16` differ by, and the smallest normal `f16`, as bits of an `f32`.
const REBIAS: u32 = (127 - 15) << 23;
const SMALLEST_NORMAL: u32 = REBIAS + (1 << 23);

#[library]
fn magnitude<T: Half>(value: T) -> u16 {
    value.to_bits() & !SIGN
}

#[library]
fn widen<T: Half>(value: T) -> f32 {
    let (magnitude, sign) = (magnitude(value) as u32, ((value.to_bits() & SIGN) as u32) << 16);
    let quiet = select(value.is_nan(), QUIET, 0);
    if const { T::IS_BRAIN } {
        f32::from_bits(sign | magnitude << 16 | quiet)
    } else {
        let subnormal = (magnitude as i32 as f32 * const { 1.0 / (1 << 24) as f32 }).to_bits();
        let finite = select(magnitude < 1 << 10, subnormal, (magnitude << 13) + REBIAS);
        f32::from_bits(sign | select(value.is_finite(), finite, magnitude << 13 | INFINITY | quiet))
    }
}

/// Drops the low bits, and rounds to even.
#[library]
fn round_off(bits: u32, count: u32) -> u32 {
    (bits + (1 << (count - 1)) - 1 + (bits >> count & 1)) >> count
}

#[library]
fn narrow<T: Half>(value: f32) -> T {
    let (magnitude, sign) = (value.to_bits() << 1 >> 1, (value.to_bits() >> 16) as u16 & SIGN);
    let rounded = if const { T::IS_BRAIN } {
        select(magnitude > INFINITY, (magnitude | QUIET) >> 16, round_off(magnitude, 16))
    } else {
        // The last place of 0.5 is that of a subnormal `f16`, so the addition does the rounding.
        let subnormal = (f32::from_bits(magnitude.min(SMALLEST_NORMAL)) + 0.5).to_bits() - 0.5f32.to_bits();
        let normal = round_off(magnitude - REBIAS, 13).min(T::INFINITY_BITS as u32);
        let number = select(magnitude < SMALLEST_NORMAL, subnormal, normal);
        select(magnitude > INFINITY, (magnitude | QUIET) >> 13 & 0x7fff, number)
    };
    T::from_bits(sign | rounded as u16)
}

/// Rounds to odd, after which rounding to fewer bits is as good as rounding once.
#[library]
fn to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let (given, kept) = (value.abs(), (nearest as f64).abs());
    f32::from_bits((nearest.to_bits() - (kept > given) as u32) | ((kept > given) | (kept < given)) as u32)
}

/// The crate's portable `from_f64`, which looks at the upper 32 bits only.
#[library]
fn narrow_upper<T: Half>(value: f64) -> T {
    narrow(to_odd(select(value.is_nan(), value, f64::from_bits(value.to_bits() >> 32 << 32))))
}

/// Whether the host's `from_f64` rounds up what is past a tie by only this bit of the fraction.
#[library]
fn host_sees<T: Half, const BIT: u32>() -> bool {
    machine!(|m| {
        let tie = 1.0 + 1.0 / f64::from(2 << T::FRACTION_BITS);
        crate::semantics::Val(m.constant(T::is_above_one_on_host(tie + 1.0 / (1u64 << BIT) as f64)))
    })
}

#[library]
fn arithmetic<O: Operation, T: Half>(a: T, b: T) -> T {
    narrow(binary::<O, f32>(widen(a), widen(b)))
}

#[library(extension = HalfMethods)]
impl<T: Half> T {
    fn to_bits(self) -> u16 {
        recast(self)
    }
    fn from_bits(bits: u16) -> T {
        recast(bits)
    }
    fn to_le_bytes(self) -> [u8; 2] {
        self.to_bits().to_le_bytes()
    }
    fn from_le_bytes(bytes: [u8; 2]) -> T {
        T::from_bits(u16::from_le_bytes(bytes))
    }
    fn to_be_bytes(self) -> [u8; 2] {
        self.to_bits().to_be_bytes()
    }
    fn from_be_bytes(bytes: [u8; 2]) -> T {
        T::from_bits(u16::from_be_bytes(bytes))
    }
    fn to_ne_bytes(self) -> [u8; 2] {
        self.to_bits().to_ne_bytes()
    }
    fn from_ne_bytes(bytes: [u8; 2]) -> T {
        T::from_bits(u16::from_ne_bytes(bytes))
    }

    fn to_f32(self) -> f32 {
        widen(self)
    }
    fn to_f32_const(self) -> f32 {
        widen(self)
    }
    fn to_f64(self) -> f64 {
        widen(self) as f64
    }
    fn to_f64_const(self) -> f64 {
        widen(self) as f64
    }
    fn from_f32(value: f32) -> T {
        narrow(value)
    }
    fn from_f32_const(value: f32) -> T {
        narrow(value)
    }
    fn from_f64_const(value: f64) -> T {
        narrow_upper(value)
    }

    /// The crate rounds once on Arm, twice on x86, and otherwise as its constants do.
    fn from_f64(value: f64) -> T {
        if host_sees::<T, 52>() {
            narrow(to_odd(value))
        } else if host_sees::<T, 23>() {
            narrow(value as f32)
        } else {
            narrow_upper(value)
        }
    }

    fn is_nan(self) -> bool {
        magnitude(self) > T::INFINITY_BITS
    }
    fn is_infinite(self) -> bool {
        magnitude(self) == T::INFINITY_BITS
    }
    fn is_finite(self) -> bool {
        magnitude(self) < T::INFINITY_BITS
    }
    fn is_normal(self) -> bool {
        self.is_finite() & (magnitude(self) >> T::FRACTION_BITS != 0)
    }
    fn classify(self) -> FpCategory {
        category(self.is_nan(), self.is_infinite(), self.is_normal(), magnitude(self) != 0)
    }
    fn is_sign_negative(self) -> bool {
        self.to_bits() >= SIGN
    }
    fn is_sign_positive(self) -> bool {
        self.to_bits() < SIGN
    }
    fn signum(self) -> T {
        either(self.is_nan(), self, narrow::<T>(1.0).copysign(self))
    }
    fn copysign(self, sign: T) -> T {
        T::from_bits(magnitude(self) | sign.to_bits() & SIGN)
    }
    fn min(self, other: T) -> T {
        either(self.is_nan() | (other < self), other, self)
    }
    fn max(self, other: T) -> T {
        either(self.is_nan() | (other > self), other, self)
    }

    fn clamp(self, min: T, max: T) -> T {
        check!(Panic, min <= max, "assertion failed: min <= max");
        either(self < min, min, either(self > max, max, self))
    }

    fn total_cmp(&self, other: &T) -> Ordering {
        let rank = |value: T| select(value.is_sign_negative(), !value.to_bits(), value.to_bits() | SIGN);
        rank(*self).cmp(&rank(*other))
    }
}

#[library]
fn either<T: Half>(test: bool, a: T, b: T) -> T {
    T::from_bits(select(test, a.to_bits(), b.to_bits()))
}

macro_rules! operators {
    ($ty:ty: $($name:ident $method:ident $assign:ident $assign_method:ident;)*) => {$(
        operators!(@with $ty, $ty, $name $method $assign $assign_method);
        operators!(@with $ty, &'static $ty, $name $method $assign $assign_method);
    )*};
    (@with $ty:ty, $right:ty, $name:ident $method:ident $assign:ident $assign_method:ident) => {
        #[library]
        impl $name<$right> for $ty {
            fn $method(self, other: $right) -> $ty {
                arithmetic::<op::$name, $ty>(self, other.clone())
            }
        }

        #[library]
        impl $name<$right> for &'static $ty {
            fn $method(self, other: $right) -> $ty {
                arithmetic::<op::$name, $ty>(*self, other.clone())
            }
        }

        #[library]
        impl $assign<$right> for $ty {
            fn $assign_method(&mut self, other: $right) {
                *self = arithmetic::<op::$name, $ty>(*self, other.clone());
            }
        }
    };
}

/// For a half, and for a reference to one.
macro_rules! operands {
    ($ty:ty: $($operand:ty),*) => {$(
        #[library]
        impl Neg for $operand {
            fn neg(self) -> $ty {
                recast(self.to_bits() ^ SIGN)
            }
        }
    )*};
}

/// Like the crate, these round once, at the end.
macro_rules! totals {
    ($ty:ty: $($name:ident $real:ident $method:ident),*) => {$(
        #[library]
        #[diagnostic::do_not_recommend]
        impl<A> $name<A> for $ty where $ty: $real<A> {
            fn $method<I: Iterator<Item = A>>(items: I) -> $ty {
                narrow(items.map(|item| widen(leading_part::<A, $ty>(item))).$method())
            }
        }
    )*};
}

macro_rules! conversions {
    ($($from:ty => $to:ty, $convert:ident;)*) => {$(
        #[library]
        impl From<$from> for $to {
            fn from(value: $from) -> $to {
                $convert(value)
            }
        }
    )*};
}

#[library]
fn to_float<T: Half, F: crate::Float>(value: T) -> F {
    cast(widen(value))
}

#[library]
fn from_byte<B: crate::Int, T: Half>(value: B) -> T {
    narrow(cast(value))
}

macro_rules! halves {
    ($($ty:ty),*) => {$(
        operators! {
            $ty:
            Add add AddAssign add_assign;
            Sub sub SubAssign sub_assign;
            Mul mul MulAssign mul_assign;
            Div div DivAssign div_assign;
            Rem rem RemAssign rem_assign;
        }
        operands!($ty: $ty, &'static $ty);
        totals!($ty: Sum Adds sum, Product Multiplies product);
        conversions! {
            $ty => f32, to_float;
            $ty => f64, to_float;
            u8 => $ty, from_byte;
            i8 => $ty, from_byte;
        }
    )*};
}

halves!(f16, bf16);
