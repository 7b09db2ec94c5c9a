//! The `as_*` casts of vectors, and `From` between glam's types, arrays and tuples.

use std::convert::From as OnHost;

use glam::*;
use gpu_macros::library;

use super::{
    family::{Len, Only, OtherThan, Parts, Vector},
    lanes::{from_mask_lane, pack, resize, to_mask_lane, unpack},
};
use crate::{library::primitive::recast, semantics::Prim};

macro_rules! casts {
    ($name:ident $len:literal: $($method:ident $to:ident,)*) => {
        #[library(extension = $name)]
        impl<V: Vector + Len<$len>> V {
            $(fn $method(self) -> $to where V::Part: Only<OtherThan<<$to as Parts>::Part>> {
                resize(self)
            })*
        }
    };
}

casts! {
    Casts2 2:
    as_vec2 Vec2, as_dvec2 DVec2, as_i8vec2 I8Vec2, as_u8vec2 U8Vec2, as_i16vec2 I16Vec2, as_u16vec2 U16Vec2,
    as_ivec2 IVec2, as_uvec2 UVec2, as_i64vec2 I64Vec2, as_u64vec2 U64Vec2, as_isizevec2 ISizeVec2,
    as_usizevec2 USizeVec2,
}

casts! {
    Casts3 3:
    as_vec3 Vec3, as_dvec3 DVec3, as_i8vec3 I8Vec3, as_u8vec3 U8Vec3, as_i16vec3 I16Vec3, as_u16vec3 U16Vec3,
    as_ivec3 IVec3, as_uvec3 UVec3, as_i64vec3 I64Vec3, as_u64vec3 U64Vec3, as_isizevec3 ISizeVec3,
    as_usizevec3 USizeVec3, as_vec3a Vec3A,
}

casts! {
    Casts4 4:
    as_vec4 Vec4, as_dvec4 DVec4, as_i8vec4 I8Vec4, as_u8vec4 U8Vec4, as_i16vec4 I16Vec4, as_u16vec4 U16Vec4,
    as_ivec4 IVec4, as_uvec4 UVec4, as_i64vec4 I64Vec4, as_u64vec4 U64Vec4, as_isizevec4 ISizeVec4,
    as_usizevec4 USizeVec4,
}

/// What glam's types are made from. The host's impl of `From` has checked that the sizes fit.
#[library(no_markers)]
pub trait Source {
    fn convert<B: Parts>(source: Self) -> B;
}

/// A source that is not `B` itself, which every type converts to already.
pub trait Unlike<B> {}

impl<A: Vector<Part: Only<OtherThan<B::Part>>>, B: Vector> Unlike<B> for A {}
impl<T, const N: usize, B> Unlike<B> for [T; N] {}

macro_rules! unlike {
    ($($mask:ty)*; $($from:ty => $($to:ty),*;)*) => {
        $(impl<B: Vector> Unlike<B> for $mask {})*
        $($(impl Unlike<$to> for $from {})*)*
    };
}

unlike! {
    BVec2 BVec3 BVec4 BVec3A BVec4A;
    Vec3 => Vec3A;
    Vec3A => Vec3;
    Quat => Vec4;
    Mat3 => Mat3A;
    Mat3A => Mat3;
    Affine2 => Mat3, Mat3A;
    Affine3 => Mat4, Affine3A;
    Affine3A => Mat4, Affine3;
    DQuat => DVec4;
    DAffine2 => DMat3;
    DAffine3 => DMat4;
}

#[library]
impl<A: Parts> Source for A {
    fn convert<B: Parts>(source: A) -> B {
        if const { A::IS_MASK && !B::IS_MASK } {
            from_mask::<A, B::Scalar, B, false>(source)
        } else {
            resize(source)
        }
    }
}

#[library]
impl<T: Prim, const N: usize> Source for [T; N] {
    fn convert<B: Parts>(source: [T; N]) -> B {
        if const { B::IS_MASK } { from_bools(source) } else { recast(source) }
    }
}

#[library]
fn from_bools<A, B: Parts>(tests: A) -> B {
    machine!(|m| {
        let tests = unpack::<_, bool, A>(tests, m);
        pack::<_, B::Scalar, B>(m, |index, m| to_mask_lane::<_, B::Scalar>(tests[index], m))
    })
}

/// A mask's lanes as `T`s, in which true is 1, or has `ALL_BITS` set.
#[library]
fn from_mask<K: Parts, T: Prim, B, const ALL_BITS: bool>(mask: K) -> B {
    machine!(|m| {
        let lanes = unpack::<_, K::Scalar, K>(mask, m);
        pack::<_, T, B>(m, |index, m| {
            let test = from_mask_lane::<_, K::Scalar>(lanes[index], m);
            if ALL_BITS { to_mask_lane::<_, T>(test, m) } else { m.cast::<bool, T>(test) }
        })
    })
}

/// Implements `From` for one of glam's types.
macro_rules! from_parts {
    ($ty:ty) => {
        #[gpu_macros::library]
        #[diagnostic::do_not_recommend]
        impl<A: super::convert::Source + super::convert::Unlike<$ty>> From<A> for $ty
        where
            $ty: super::convert::FromOnHost<A>,
        {
            fn from(source: A) -> $ty {
                A::convert(source)
            }
        }
    };
}
pub(super) use from_parts;

/// `From`, under a name that twins do not add a mirror to.
pub trait FromOnHost<A> {}

impl<A, B: OnHost<A>> FromOnHost<A> for B {}

#[library]
#[diagnostic::do_not_recommend]
impl<A: Parts, T: Prim, const N: usize> From<A> for [T; N]
where
    [T; N]: OnHost<A>,
{
    fn from(source: A) -> [T; N] {
        if const { A::IS_MASK } { from_mask::<A, T, _, true>(source) } else { recast(source) }
    }
}

macro_rules! tuples {
    ($(($($part:ident)*))*) => {$(
        impl<$($part),*, B> Unlike<B> for ($($part),*) {}

        #[library]
        impl<$($part),*> Source for ($($part),*) {
            fn convert<B: Parts>(source: ($($part),*)) -> B {
                recast(source)
            }
        }

        #[library]
        #[diagnostic::do_not_recommend]
        impl<A: Parts, $($part),*> From<A> for ($($part),*)
        where
            ($($part),*): OnHost<A>,
        {
            fn from(source: A) -> ($($part),*) {
                recast(source)
            }
        }
    )*};
}

tuples!((X Y) (X Y Z) (X Y Z W));
