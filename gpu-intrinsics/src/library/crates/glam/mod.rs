//! glam's vectors, masks, quaternions, matrices and affine transforms.
//!
//! Each method is written once, for a family of types that `family.rs` describes. The operations and their order are
//! those of glam's scalar code, which is what gives the same bits.

mod convert;
mod euler;
mod family;
mod float_vector;
pub mod functions;
mod int_vector;
mod lanes;
mod mask;
mod matrix;
mod quat;
mod swizzle;
mod transform;
mod types;
mod value;
mod vector;

/// The traits that every probe has in scope.
pub mod in_scope {
    pub use super::{
        convert::{Casts2 as _, Casts3 as _, Casts4 as _},
        euler::{EulerMatrix as _, EulerQuat as _},
        float_vector::{
            FloatVector as _, FloatVector2 as _, FloatVector3 as _, FloatVector4 as _, ThroughFloatExt as _,
        },
        int_vector::{IntVector as _, SignedIntVector as _, UnsignedVector as _},
        mask::MaskMethods as _,
        matrix::{AnyColumns as _, Matrix2 as _, Matrix3 as _, Matrix4 as _, MatrixMethods as _},
        quat::QuatMethods as _,
        transform::{
            Affine2Methods as _, Affine3Methods as _, AffineMethods as _, Rotations as _, Transform2 as _,
            Transform3 as _,
        },
        vector::{
            New2 as _, New3 as _, New4 as _, NewLanes as _, SignedVector as _, SignedVector2 as _,
            Vector2 as _, Vector3 as _, Vector4 as _, VectorMethods as _,
        },
    };
}
