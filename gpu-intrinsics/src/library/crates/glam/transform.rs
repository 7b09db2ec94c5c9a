//! Rotations, scales and translations, as matrices and as affine transforms.

use glam::{Affine2, Affine3, Affine3A, DAffine2, DAffine3, Mat3A, Vec3A};
use gpu_compiler::scalar::op;
use gpu_macros::library;

use super::{
    family::{Affine, Aligned, Columns, Len, Matrix, Only, Parts, Real, Spatial, Vector},
    lanes::{at, each_lane, filled, four, part, resize, tabulate, three, two},
    matrix::weigh_columns,
    quat::of_matrix,
};
use crate::library::primitive::recast;

/// The last column of a transform is its translation.
#[library]
pub fn transform_point<A: Columns, W: Vector<Part = <A::Part as Parts>::Part>>(
    transform: A,
    point: W,
) -> A::Part {
    weigh_columns(transform, point) + part(&transform, A::LEN - 1)
}

/// The transform that is `linear`, and then a translation.
#[library]
fn translated<T: Real, L: Columns, W: Vector<Part = T>, A: Columns>(linear: L, translation: W) -> A {
    let mut transform = resize(linear);
    *at(&mut transform, A::LEN - 1) = filled(translation, T::ONE);
    transform
}

/// The lengths of a matrix's columns. The first is negative if the matrix mirrors.
#[library]
fn scale_of<T: Real, W: Vector<Part = T>, L: Matrix<Part = W>>(linear: L) -> W {
    let lengths: W = tabulate(|index| part(&linear, index).length());
    lengths.with_x(part(&lengths, 0) * linear.determinant().signum())
}

#[library(extension = Rotations)]
impl<T: Real, V: Vector<Part = T>, A: Spatial<Part = V>> A {
    fn from_quat(rotation: T::Quat) -> A {
        let (x, y, z, w) = four(rotation);
        let (twice_x, twice_y, twice_z) = (x + x, y + y, z + z);
        let (xx, yy, zz) = (x * twice_x, y * twice_y, z * twice_z);
        let diagonal = (T::ONE - (yy + zz), T::ONE - (xx + zz), T::ONE - (xx + yy));
        rotation_matrix(
            diagonal,
            (y * twice_z, x * twice_z, x * twice_y),
            (w * twice_x, w * twice_y, w * twice_z),
        )
    }

    fn from_axis_angle(axis: T::Vec3, angle: T) -> A {
        let ((x, y, z), (sin, cos)) = (three(axis), angle.sin_cos());
        let rest = T::ONE - cos;
        let diagonal = three(axis.map(|lane| lane * lane * rest + cos));
        rotation_matrix(diagonal, (y * z * rest, x * z * rest, x * y * rest), three(axis * sin))
    }

    fn from_rotation_x(angle: T) -> A {
        let ((sin, cos), zero) = (angle.sin_cos(), T::ZERO);
        resize::<T::Mat3, A>(recast(((T::ONE, zero, zero), (zero, cos, sin), (zero, -sin, cos))))
    }

    fn from_rotation_y(angle: T) -> A {
        let ((sin, cos), zero) = (angle.sin_cos(), T::ZERO);
        resize::<T::Mat3, A>(recast(((cos, zero, -sin), (zero, T::ONE, zero), (sin, zero, cos))))
    }

    fn from_rotation_z(angle: T) -> A {
        resize(<T::Mat2>::from_angle(angle))
    }
}

/// A rotation from its diagonal, and from the symmetric and the skew part of the rest, each by the axis that it lacks.
#[library]
fn rotation_matrix<T: Real, A: Columns>(
    (xx, yy, zz): (T, T, T),
    (yz, xz, xy): (T, T, T),
    (x, y, z): (T, T, T),
) -> A {
    resize::<T::Mat3, A>(recast(((xx, xy + z, xz - y), (xy - z, yy, yz + x), (xz + y, yz - x, zz))))
}

/// Transforms of the plane: `Mat3` and `Affine2`.
#[library(extension = Transform2)]
impl<T: Real, V: Vector<Part = T>, A: Columns<Part = V> + Len<3>> A {
    fn from_cols(x_axis: V, y_axis: V, z_axis: V) -> A {
        recast((x_axis, y_axis, z_axis))
    }
    fn from_mat2(matrix: T::Mat2) -> A {
        resize(matrix)
    }
    fn from_angle(angle: T) -> A {
        resize(<T::Mat2>::from_angle(angle))
    }
    fn from_scale(scale: T::Vec2) -> A {
        resize(<T::Mat2>::from_diagonal(recast(scale)))
    }
    fn from_translation(translation: T::Vec2) -> A {
        translated(<T::Mat2>::from_diagonal(filled(T::ONE, T::ONE)), translation)
    }
    fn from_scale_angle_translation(scale: T::Vec2, angle: T, translation: T::Vec2) -> A {
        translated(<T::Mat2>::from_scale_angle(scale, angle), translation)
    }
    fn transform_point2(&self, point: T::Vec2) -> T::Vec2 {
        resize(transform_point(*self, point))
    }
    fn transform_vector2(&self, vector: T::Vec2) -> T::Vec2 {
        resize(weigh_columns(*self, vector))
    }
}

/// Transforms of space: `Mat4` and `Affine3`.
#[library(extension = Transform3)]
impl<T: Real, V: Vector<Part = T>, A: Spatial<Part = V> + Len<4>> A {
    fn from_cols(x_axis: V, y_axis: V, z_axis: V, w_axis: V) -> A {
        recast((x_axis, y_axis, z_axis, w_axis))
    }
    fn from_mat3(matrix: T::Mat3) -> A {
        resize(matrix)
    }
    fn from_mat3_translation(matrix: T::Mat3, translation: T::Vec3) -> A {
        translated(matrix, translation)
    }
    fn from_scale(scale: T::Vec3) -> A {
        resize(<T::Mat3>::from_diagonal(recast(scale)))
    }
    fn from_translation(translation: T::Vec3) -> A {
        translated(<T::Mat3>::from_diagonal(filled(T::ONE, T::ONE)), translation)
    }
    fn from_rotation_translation(rotation: T::Quat, translation: T::Vec3) -> A {
        translated(<T::Mat3>::from_quat(rotation), translation)
    }

    /// In a matrix, the zeros of the last row are scaled too.
    fn from_scale_rotation_translation(scale: T::Vec3, rotation: T::Quat, translation: T::Vec3) -> A {
        let ((x_axis, y_axis, z_axis, w_axis), (x, y, z)) =
            (four(A::from_rotation_translation(rotation, translation)), three(scale));
        recast((x_axis * x, y_axis * y, z_axis * z, w_axis))
    }

    fn to_scale_rotation_translation(&self) -> (T::Vec3, T::Quat, T::Vec3) {
        let linear: T::Mat3 = resize(*self);
        let scale = scale_of(linear);
        (scale, of_matrix(linear.mul_diagonal_scale(recast(scale.recip()))), resize(part(self, 3)))
    }

    fn transform_point3(&self, point: T::Vec3) -> T::Vec3 {
        resize(transform_point(*self, point))
    }
    fn transform_vector3(&self, vector: T::Vec3) -> T::Vec3 {
        resize(weigh_columns(*self, vector))
    }
    fn transform_point3a(&self, point: Vec3A) -> Vec3A
    where
        A: Only<Aligned>,
    {
        recast(self.transform_point3(recast(point)))
    }
    fn transform_vector3a(&self, vector: Vec3A) -> Vec3A
    where
        A: Only<Aligned>,
    {
        recast(self.transform_vector3(recast(vector)))
    }
}

#[library(extension = AffineMethods)]
impl<T: Real, V: Vector<Part = T>, A: Affine<Part = V>> A {
    fn inverse(&self) -> A {
        let linear = resize::<A, A::Linear>(*self).inverse();
        recast((linear, each_lane::<op::Neg, V>(weigh_columns(linear, part(self, A::LEN - 1)))))
    }
}

#[library(extension = Affine2Methods)]
impl<T: Real, V: Vector<Part = T>, A: Affine<Part = V> + Len<3>> A {
    fn from_mat2_translation(matrix: T::Mat2, translation: T::Vec2) -> A {
        recast((matrix, translation))
    }
    fn from_angle_translation(angle: T, translation: T::Vec2) -> A {
        recast((<T::Mat2>::from_angle(angle), translation))
    }
    fn from_mat3(matrix: T::Mat3) -> A {
        resize(matrix)
    }
    fn from_mat3a(matrix: Mat3A) -> A
    where
        T: Only<f32>,
    {
        resize(matrix)
    }
    fn as_affine2(&self) -> Affine2
    where
        T: Only<f64>,
    {
        resize(*self)
    }
    fn as_daffine2(&self) -> DAffine2
    where
        T: Only<f32>,
    {
        resize(*self)
    }

    fn to_scale_angle_translation(&self) -> (T::Vec2, T, T::Vec2) {
        let (linear, translation) = recast::<A, (T::Mat2, T::Vec2)>(*self);
        let (x, y) = two(part(&linear, 1));
        (scale_of(linear), (-x).atan2(y), translation)
    }
}

#[library(extension = Affine3Methods)]
impl<T: Real, V: Vector<Part = T>, A: Affine<Part = V> + Len<4>> A {
    fn from_mat4(matrix: T::Mat4) -> A {
        resize(matrix)
    }
    fn as_affine3(&self) -> Affine3
    where
        T: Only<f64>,
    {
        resize(*self)
    }
    fn as_affine3a(&self) -> Affine3A
    where
        T: Only<f64>,
    {
        resize(*self)
    }
    fn as_daffine3(&self) -> DAffine3
    where
        T: Only<f32>,
    {
        resize(*self)
    }
}
