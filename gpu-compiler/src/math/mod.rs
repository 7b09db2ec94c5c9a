//! Transcendental functions over a warp's lanes, in portable Rust that LLVM vectorises.
//!
//! A lane's work has no branch, call, table look-up or float-to-integer cast, and all of it is inlined, so
//! it takes the instruction set of the kernel around it. Inactive lanes may hold anything. Results are
//! within 4 ulp, most within 2, and follow C's rules for zeros, infinities and NaN.

mod exponential;
mod logarithm;
mod power;
mod real;
mod tables;
mod trigonometry;

pub(crate) use logarithm::{acosh, asinh, atanh};
pub use real::Real;

pub const LANES: usize = 32;

macro_rules! transcendental {
    (
        unary: $($module:ident::$unary:ident),*;
        periodic: $($periodic:ident),*;
        binary: $($binary_module:ident::$binary:ident),*;
    ) => {
        /// The standard library's functions of the same names, lane by lane.
        ///
        /// `FMA` says that `mul_add` is one instruction in the caller. The last bits depend on it.
        pub trait Transcendental: Copy {
            $(fn $unary<const FMA: bool>(x: [Self; LANES]) -> [Self; LANES];)*
            $(fn $periodic<const FMA: bool>(x: [Self; LANES]) -> [Self; LANES];)*
            $(fn $binary<const FMA: bool>(a: [Self; LANES], b: [Self; LANES]) -> [Self; LANES];)*
            fn powf<const FMA: bool>(x: [Self; LANES], y: [Self; LANES]) -> [Self; LANES];
        }

        impl<T: Real> Transcendental for T {
            $(#[inline(always)]
            fn $unary<const FMA: bool>(mut x: [T; LANES]) -> [T; LANES] {
                for lane in &mut x {
                    *lane = $module::$unary::<T, FMA>(*lane);
                }
                x
            })*

            $(#[inline(always)]
            fn $periodic<const FMA: bool>(x: [T; LANES]) -> [T; LANES] {
                let (mut y, mut any_huge) = (x, false);
                for lane in &mut y {
                    any_huge |= trigonometry::is_huge(*lane);
                    *lane = trigonometry::$periodic::<T, FMA>(*lane);
                }
                if any_huge { redo_huge_angles(x, y, f64::$periodic) } else { y }
            })*

            $(#[inline(always)]
            fn $binary<const FMA: bool>(mut a: [T; LANES], b: [T; LANES]) -> [T; LANES] {
                for lane in 0..LANES {
                    a[lane] = $binary_module::$binary::<T, FMA>(a[lane], b[lane]);
                }
                a
            })*

            #[inline(always)]
            fn powf<const FMA: bool>(x: [T; LANES], y: [T; LANES]) -> [T; LANES] {
                power::powf::<T, FMA>(x, y)
            }
        }
    };
}

transcendental! {
    unary: exponential::exp, exponential::exp2, exponential::exp_m1,
        exponential::sinh, exponential::cosh, exponential::tanh,
        logarithm::ln, logarithm::log2, logarithm::log10, logarithm::ln_1p,
        logarithm::asinh, logarithm::acosh, logarithm::atanh,
        trigonometry::asin, trigonometry::acos, trigonometry::atan, power::cbrt;
    periodic: sin, cos, tan;
    binary: power::hypot, trigonometry::atan2;
}

#[cold]
#[inline(never)]
fn redo_huge_angles<T: Real>(x: [T; LANES], mut y: [T; LANES], function: fn(f64) -> f64) -> [T; LANES] {
    for (x, y) in x.into_iter().zip(&mut y) {
        if trigonometry::is_huge(x) {
            *y = T::of(function(x.wide()));
        }
    }
    y
}
