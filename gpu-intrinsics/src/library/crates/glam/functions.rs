//! The free constructors, such as `vec3`.

use glam::*;
use gpu_macros::library;

use super::vector::from_given;
use crate::library::primitive::recast;

macro_rules! constructors {
    ($make:ident: $($name:ident($($part:ident)*: $part_ty:ty) -> $ty:ty;)*) => {$(
        #[library]
        pub fn $name($($part: $part_ty),*) -> $ty {
            $make(($($part),*))
        }
    )*};
}

macro_rules! vectors {
    ($($lane:ty: $new2:ident $two:ty, $new3:ident $three:ty, $new4:ident $four:ty;)*) => {
        constructors! {
            from_given: $($new2(x y: $lane) -> $two; $new3(x y z: $lane) -> $three; $new4(x y z w: $lane) -> $four;)*
        }
    };
}

vectors! {
    f32: vec2 Vec2, vec3 Vec3, vec4 Vec4;
    f64: dvec2 DVec2, dvec3 DVec3, dvec4 DVec4;
    i8: i8vec2 I8Vec2, i8vec3 I8Vec3, i8vec4 I8Vec4;
    u8: u8vec2 U8Vec2, u8vec3 U8Vec3, u8vec4 U8Vec4;
    i16: i16vec2 I16Vec2, i16vec3 I16Vec3, i16vec4 I16Vec4;
    u16: u16vec2 U16Vec2, u16vec3 U16Vec3, u16vec4 U16Vec4;
    i32: ivec2 IVec2, ivec3 IVec3, ivec4 IVec4;
    u32: uvec2 UVec2, uvec3 UVec3, uvec4 UVec4;
    i64: i64vec2 I64Vec2, i64vec3 I64Vec3, i64vec4 I64Vec4;
    u64: u64vec2 U64Vec2, u64vec3 U64Vec3, u64vec4 U64Vec4;
    isize: isizevec2 ISizeVec2, isizevec3 ISizeVec3, isizevec4 ISizeVec4;
    usize: usizevec2 USizeVec2, usizevec3 USizeVec3, usizevec4 USizeVec4;
    bool: bvec2 BVec2, bvec3 BVec3, bvec4 BVec4;
}

constructors! {
    from_given:
    vec3a(x y z: f32) -> Vec3A;
    bvec3a(x y z: bool) -> BVec3A;
    bvec4a(x y z w: bool) -> BVec4A;
}

constructors! {
    recast:
    quat(x y z w: f32) -> Quat;
    mat2(x y: Vec2) -> Mat2;
    mat3(x y z: Vec3) -> Mat3;
    mat3a(x y z: Vec3A) -> Mat3A;
    mat4(x y z w: Vec4) -> Mat4;
    dquat(x y z w: f64) -> DQuat;
    dmat2(x y: DVec2) -> DMat2;
    dmat3(x y z: DVec3) -> DMat3;
    dmat4(x y z w: DVec4) -> DMat4;
}
