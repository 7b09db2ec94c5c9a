//! The list of glam's types, each with its families.

use glam::*;

use super::{
    family::{
        Affine, Aligned, Columns, Element, Lanes, Len, Mask, Matrix, Negatable, Only, OtherThan, Parts,
        Quaternion, Real, Spatial, Vector,
    },
    value::glam_type,
};
use crate::{
    DeviceCopy,
    library::{crates::imports::Extended, operators::NeedsImport},
    semantics::{
        Derived, Direct, FieldVisitor, Handle, LeftOperand, Machine, Parameter, PartVisitor, Place,
        PlaceType, Storage, Val, Value, Variants, Whole, ops, refuse_mixed_equality,
    },
};

macro_rules! masks {
    ($($ty:ident: $shape:ident, $len:literal of $lane:ty;)*) => {$(
        glam_type!($ty: $shape, $len of $lane, $lane; const IS_MASK: bool = true;);
        super::convert::from_parts!($ty);

        impl Lanes for $ty {
            type Given = bool;
            type Array = [bool; $len];
        }

        impl Mask for $ty {}
    )*};
}

masks! {
    BVec2: Lanes2, 2 of bool;
    BVec3: Lanes3, 3 of bool;
    BVec4: Lanes4, 4 of bool;
    BVec3A: Lanes3, 3 of u32;
    BVec4A: Lanes4, 4 of u32;
}

/// Picks the mask of this size.
pub struct MaskOfSize<const SIZE: usize>;

pub trait Picks {
    type Mask;
}

impl Picks for MaskOfSize<4> {
    type Mask = BVec4;
}

impl Picks for MaskOfSize<16> {
    type Mask = BVec4A;
}

const fn size_of_mask<K>(_: fn(Vec4) -> K) -> usize {
    size_of::<K>()
}

/// It depends on glam's feature `scalar-math`.
type MaskOfVec4 = <MaskOfSize<{ size_of_mask(Vec4::is_nan_mask) }> as Picks>::Mask;

macro_rules! vector {
    ($ty:ident: $shape:ident, $len:literal of $lane:ty, $mask:ty, $plain:ident, $three:ty; $($at_least:literal)*) => {
        glam_type!($ty: $shape, $len of $lane, $lane;);
        super::convert::from_parts!($ty);

        impl Lanes for $ty {
            type Given = $lane;
            type Array = [$lane; $len];
        }

        impl Vector for $ty {
            type Mask = $mask;
            type With<U: Element> = U::$plain;
            type Three = $three;
        }

        $(impl Extended<$at_least> for $ty {})*
    };
}

macro_rules! elements {
    ($($lane:ty: $two:ident $three:ident $four:ident, $mask:ty;)*) => {
        $(
            vector!($two: Lanes2, 2 of $lane, BVec2, Vec2, $three; 2);
            vector!($three: Lanes3, 3 of $lane, BVec3, Vec3, $three; 2 3);
            vector!($four: Lanes4, 4 of $lane, $mask, Vec4, $three; 2 3 4);

            impl Element for $lane {
                type Vec2 = $two;
                type Vec3 = $three;
                type Vec4 = $four;
            }
        )*
        elements!(@differ $($lane),*);
    };
    (@differ $first:ty $(, $rest:ty)*) => {
        $(
            #[diagnostic::do_not_recommend]
            impl Only<OtherThan<$first>> for $rest {}
            #[diagnostic::do_not_recommend]
            impl Only<OtherThan<$rest>> for $first {}
        )*
        elements!(@differ $($rest),*);
    };
    (@differ) => {};
}

elements! {
    f32: Vec2 Vec3 Vec4, MaskOfVec4;
    f64: DVec2 DVec3 DVec4, BVec4;
    i8: I8Vec2 I8Vec3 I8Vec4, BVec4;
    u8: U8Vec2 U8Vec3 U8Vec4, BVec4;
    i16: I16Vec2 I16Vec3 I16Vec4, BVec4;
    u16: U16Vec2 U16Vec3 U16Vec4, BVec4;
    i32: IVec2 IVec3 IVec4, BVec4;
    u32: UVec2 UVec3 UVec4, BVec4;
    i64: I64Vec2 I64Vec3 I64Vec4, BVec4;
    u64: U64Vec2 U64Vec3 U64Vec4, BVec4;
    isize: ISizeVec2 ISizeVec3 ISizeVec4, BVec4;
    usize: USizeVec2 USizeVec3 USizeVec4, BVec4;
}

vector!(Vec3A: Lanes3, 3 of f32, BVec3A, Vec3, Vec3A; 2 3);

macro_rules! members {
    ($family:path: $($ty:ty),*) => { $(impl $family for $ty {})* };
}

members!(Negatable: f32, f64, i8, i16, i32, i64, isize);
members!(Extended<1>: f32, f64);
members!(Matrix: Mat2, Mat3, Mat3A, Mat4, DMat2, DMat3, DMat4);
members!(Spatial: Mat3, Mat3A, Mat4, Affine3, Affine3A, DMat3, DMat4, DAffine3);
members!(Only<Aligned>: Mat4, Affine3A);

/// The item of [`Parts`] that leaves `*` to the function of this module.
macro_rules! multiply_in {
    ($module:ident) => {
        #[inline]
        fn multiply<M: Machine, B: ops::Rules, Out: Value>(
            a: Val<M, Self>,
            b: Val<M, B>,
            m: &mut M,
        ) -> Val<M, Out> {
            super::$module::multiply(a, b, m)
        }
    };
}

macro_rules! reals {
    ($($lane:ty: $quat:ident $mat2:ident $mat3:ident $mat4:ident $affine3:ident;)*) => {$(
        glam_type!($quat: Lanes4, 4 of $lane, $lane; multiply_in!(quat););

        impl Quaternion for $quat {}

        impl Real for $lane {
            type Quat = $quat;
            type Mat2 = $mat2;
            type Mat3 = $mat3;
            type Mat4 = $mat4;
            type Affine3 = $affine3;

            const HALF: Self = 0.5;
            const TWO: Self = 2.0;
        }
    )*};
}

reals! {
    f32: Quat Mat2 Mat3 Mat4 Affine3;
    f64: DQuat DMat2 DMat3 DMat4 DAffine3;
}

macro_rules! columns {
    ($($ty:ident: $shape:ident, $len:literal of $column:ident, $square:ident $(, $linear:ident)?;)*) => {$(
        glam_type!($ty: $shape, $len of $column, <$column as Parts>::Scalar; multiply_in!(matrix););
        super::convert::from_parts!($ty);

        impl Columns for $ty {
            type Square = $square;
            type Flat = [<$column as Parts>::Part; $len * <$column>::LEN];
            type Nested = [<$column as Lanes>::Array; $len];
        }

        $(impl Affine for $ty {
            type Linear = $linear;
        })?
    )*};
}

columns! {
    Mat2: Columns2, 2 of Vec2, Mat2;
    Mat3: Columns3, 3 of Vec3, Mat3;
    Mat3A: Columns3, 3 of Vec3A, Mat3A;
    Mat4: Columns4, 4 of Vec4, Mat4;
    Affine2: Affine2, 3 of Vec2, Mat3, Mat2;
    Affine3: Affine3, 4 of Vec3, Mat4, Mat3;
    Affine3A: Affine3, 4 of Vec3A, Mat4, Mat3A;
    DMat2: Columns2, 2 of DVec2, DMat2;
    DMat3: Columns3, 3 of DVec3, DMat3;
    DMat4: Columns4, 4 of DVec4, DMat4;
    DAffine2: Affine2, 3 of DVec2, DMat3, DMat2;
    DAffine3: Affine3, 4 of DVec3, DMat4, DMat3;
}
