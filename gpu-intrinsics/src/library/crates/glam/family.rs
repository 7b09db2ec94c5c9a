//! The families of glam's types, as the bounds of generic code. `types.rs` says which types are in each.

use std::ops::{Add, Div, Mul, Sub};

use gpu_compiler::scalar::op;

use crate::{
    Float, Scalar,
    semantics::{
        Machine, Prim, Val, Value,
        ops::{Arithmetic, Rules},
    },
};

/// Any of glam's types: two to four parts side by side, which are lanes or columns.
pub trait Parts: Arithmetic + Copy + 'static {
    type Part: Value + Copy + 'static;
    /// The type of all its lanes.
    type Scalar: Prim;

    const LEN: usize;
    const IS_MASK: bool = false;

    /// `a * b`, where `b` is no scalar.
    #[inline]
    fn multiply<M: Machine, B: Rules, Out: Value>(a: Val<M, Self>, b: Val<M, B>, m: &mut M) -> Val<M, Out> {
        super::lanes::combine_lanes::<op::Mul, M, Self::Scalar, B, Out>(a, b, m)
    }
}

/// A type of `N` parts.
pub trait Len<const N: usize>: Parts {}

/// A vector or a mask.
pub trait Lanes: Parts {
    /// What `new` takes for each lane.
    type Given: Prim;
    /// An array of those.
    type Array: Value + Copy;
}

pub trait Mask: Lanes<Given = bool, Part: Prim> {}

pub trait Vector:
    Lanes<Part: Element>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Mul<<Self as Parts>::Part, Output = Self>
    + Div<<Self as Parts>::Part, Output = Self>
{
    type Mask: Mask;
    /// The vector of as many `U`s.
    type With<U: Element>: Vector<Part = U>;
    /// What a swizzle of three letters gives.
    type Three: Value;
}

pub trait Quaternion: Parts<Part: Real> + Mul<Output = Self> {}

/// A matrix or an affine transform, whose last column is its translation.
pub trait Columns: Parts<Part: Vector<Part: Real>> {
    /// The matrix of as many columns.
    type Square: Matrix;
    /// The lanes, column after column.
    type Flat: Value + Copy;
    /// The same as an array of columns.
    type Nested: Value + Copy;
}

pub trait Matrix: Columns + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {}

pub trait Affine: Columns {
    /// All columns but the translation.
    type Linear: Matrix<Part = Self::Part>;
}

/// Columns that can hold a rotation in space.
pub trait Spatial: Columns {}

/// A vector's lane.
pub trait Element: Scalar + Prim {
    type Vec2: Vector<Part = Self> + Len<2>;
    type Vec3: Vector<Part = Self> + Len<3>;
    type Vec4: Vector<Part = Self> + Len<4>;
}

/// A lane that has a sign.
pub trait Negatable: Element + std::ops::Neg<Output = Self> {}

pub trait Real: Negatable + Float {
    type Quat: Quaternion<Part = Self>;
    type Mat2: Matrix<Part = Self::Vec2> + Len<2>;
    type Mat3: Matrix<Part = Self::Vec3> + Len<3> + Spatial;
    type Mat4: Matrix<Part = Self::Vec4> + Len<4> + Spatial;
    type Affine3: Affine<Part = Self::Vec3> + Len<4>;

    const HALF: Self;
    const TWO: Self;
}

/// The bound of a method that only some of a family have, as only those of `f32` have `mul_vec3a`.
#[diagnostic::on_unimplemented(
    message = "glam has no method of this name for this type",
    note = "kernels take the name for one of glam's, so rename yours"
)]
pub trait Only<Kind> {}

#[diagnostic::do_not_recommend]
impl<T> Only<T> for T {}

/// The [`Only`] of any lane but `T`.
pub struct OtherThan<T>(T);
/// The [`Only`] of the transforms that have methods for `Vec3A`.
pub struct Aligned;
