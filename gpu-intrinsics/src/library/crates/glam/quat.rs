//! The quaternions.

use glam::{Affine3A, DQuat, Mat3A, Quat, Vec3A};
use gpu_compiler::scalar::op;
use gpu_macros::{inline_all, library};

use super::{
    family::{Columns, Element, Only, Quaternion, Real},
    float_vector::{angle_of, arc},
    lanes::{count, each_lane, four, part, resize, three},
    vector::{from_slice, write_to_slice},
};
use crate::{
    library::{
        crates::operator::apply,
        primitive::{recast, select},
    },
    semantics::{Machine, Val, Value, ops::Rules},
};

/// `*` with a quaternion or a vector.
#[inline_all]
pub fn multiply<M: Machine, T: Real, Q: Quaternion<Part = T>, B: Rules, Out: Value>(
    a: Val<M, Q>,
    b: Val<M, B>,
    m: &mut M,
) -> Val<M, Out> {
    // SAFETY: the number of its lanes tells what the right operand is, and the product is of its type.
    unsafe {
        if const { count::<T, B>() == 3 } {
            apply(rotate::in_kernel::<M, T, Q, _, _, _, _>, a, b, m)
        } else {
            apply(compose::in_kernel::<M, T, Q, _, _, _, _>, a, b, m)
        }
    }
}

#[library]
pub fn rotate<T: Real, Q: Quaternion<Part = T>>(rotation: Q, vector: T::Vec3) -> T::Vec3 {
    let (axis, w) = (rotation.xyz(), part(&rotation, 3));
    vector * (w * w - axis.length_squared())
        + axis * (vector.dot(axis) * T::TWO)
        + axis.cross(vector) * (w * T::TWO)
}

#[library]
fn compose<T: Real, Q: Quaternion<Part = T>>(a: Q, b: Q) -> Q {
    let ((ax, ay, az, aw), (bx, by, bz, bw)) = (four(a), four(b));
    recast((
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ))
}

#[library]
fn lanes<T: Element, Q: Quaternion<Part = T>>(quaternion: Q) -> T::Vec4 {
    recast(quaternion)
}

#[library]
fn identity<T: Real, Q: Quaternion<Part = T>>() -> Q {
    recast((T::ZERO, T::ZERO, T::ZERO, T::ONE))
}

/// The rotation of a matrix's top left corner, by Day's method, which starts from a lane that is far from zero.
#[library]
pub fn of_matrix<T: Real, A: Columns, Q: Quaternion<Part = T>>(matrix: A) -> Q {
    let ((xx, xy, xz), (yx, yy, yz), (zx, zy, zz)) =
        recast::<T::Mat3, ((T, T, T), (T, T, T), (T, T, T))>(resize(matrix));
    let (difference, sum) = (yy - xx, yy + xx);
    let (pivot, scaled) = if zz <= T::ZERO {
        let (x, y) = (T::ONE - zz - difference, T::ONE - zz + difference);
        if difference <= T::ZERO {
            (x, (x, xy + yx, xz + zx, yz - zy))
        } else {
            (y, (xy + yx, y, yz + zy, zx - xz))
        }
    } else {
        let (z, w) = (T::ONE + zz - sum, T::ONE + zz + sum);
        if sum <= T::ZERO { (z, (xz + zx, yz + zy, z, xy - yx)) } else { (w, (yz - zy, zx - xz, xy - yx, w)) }
    };
    recast(recast::<_, T::Vec4>(scaled) * (T::HALF / pivot.sqrt()))
}

/// Whether two unit vectors whose angle has this cosine point the same way.
#[library]
fn is_aligned<T: Real>(cosine: T) -> bool {
    cosine > T::ONE - T::TWO * T::EPSILON
}

#[library(extension = QuatMethods)]
impl<T: Real, Q: Quaternion<Part = T>> Q {
    fn from_xyzw(x: T, y: T, z: T, w: T) -> Q {
        recast((x, y, z, w))
    }
    fn from_array(lanes: [T; 4]) -> Q {
        recast(lanes)
    }
    fn from_vec4(lanes: T::Vec4) -> Q {
        recast(lanes)
    }
    fn from_slice(slice: &[T]) -> Q {
        from_slice(slice)
    }
    fn write_to_slice(self, slice: &mut [T]) {
        write_to_slice(self, slice)
    }
    fn to_array(&self) -> [T; 4] {
        recast(*self)
    }
    fn xyz(self) -> T::Vec3 {
        resize(self)
    }
    fn as_dquat(self) -> DQuat
    where
        T: Only<f32>,
    {
        resize(self)
    }
    fn as_quat(self) -> Quat
    where
        T: Only<f64>,
    {
        resize(self)
    }

    fn from_axis_angle(axis: T::Vec3, angle: T) -> Q {
        let (sin, cos) = (angle * T::HALF).sin_cos();
        recast((axis * sin, cos))
    }

    fn from_scaled_axis(scaled: T::Vec3) -> Q {
        let angle = scaled.length();
        if angle == T::ZERO { identity() } else { Q::from_axis_angle(scaled / angle, angle) }
    }

    fn from_rotation_x(angle: T) -> Q {
        recast(((angle * T::HALF).sin(), T::ZERO, T::ZERO, (angle * T::HALF).cos()))
    }
    fn from_rotation_y(angle: T) -> Q {
        recast((T::ZERO, (angle * T::HALF).sin(), T::ZERO, (angle * T::HALF).cos()))
    }
    fn from_rotation_z(angle: T) -> Q {
        recast((T::ZERO, T::ZERO, (angle * T::HALF).sin_cos()))
    }

    fn from_rotation_axes(x_axis: T::Vec3, y_axis: T::Vec3, z_axis: T::Vec3) -> Q {
        Q::from_mat3(&recast((x_axis, y_axis, z_axis)))
    }
    fn from_mat3(matrix: &T::Mat3) -> Q {
        of_matrix(*matrix)
    }
    fn from_mat4(matrix: &T::Mat4) -> Q {
        of_matrix(*matrix)
    }
    fn from_affine3(transform: &T::Affine3) -> Q {
        of_matrix(*transform)
    }
    fn from_mat3a(matrix: &Mat3A) -> Q
    where
        T: Only<f32>,
    {
        of_matrix(*matrix)
    }
    fn from_affine3a(transform: &Affine3A) -> Q
    where
        T: Only<f32>,
    {
        of_matrix(*transform)
    }

    fn from_rotation_arc(from: T::Vec3, to: T::Vec3) -> Q {
        let cosine = from.dot(to);
        if is_aligned(cosine) {
            identity()
        } else if is_aligned(-cosine) {
            Q::from_axis_angle(from.any_orthonormal_vector(), T::PI)
        } else {
            recast(from.cross(to).extend(T::ONE + cosine).normalize())
        }
    }

    fn from_rotation_arc_colinear(from: T::Vec3, to: T::Vec3) -> Q {
        Q::from_rotation_arc(from, if from.dot(to) < T::ZERO { each_lane::<op::Neg, _>(to) } else { to })
    }

    fn from_rotation_arc_2d(from: T::Vec2, to: T::Vec2) -> Q {
        let cosine = from.dot(to);
        if is_aligned(cosine) {
            identity()
        } else if is_aligned(-cosine) {
            recast((T::ZERO, T::ZERO, T::ONE, T::ZERO))
        } else {
            recast((T::ZERO, T::ZERO, recast::<_, T::Vec2>((from.perp_dot(to), T::ONE + cosine)).normalize()))
        }
    }

    fn to_axis_angle(self) -> (T::Vec3, T) {
        let sine = self.xyz().length();
        if sine >= T::from_f64(1e-8) {
            (self.xyz() / sine, T::TWO * sine.atan2(part(&self, 3)))
        } else {
            (recast((T::ONE, T::ZERO, T::ZERO)), T::ZERO)
        }
    }

    fn to_scaled_axis(self) -> T::Vec3 {
        let (axis, angle) = self.to_axis_angle();
        axis * angle
    }

    fn conjugate(self) -> Q {
        let (x, y, z) = three(self.xyz());
        recast((-x, -y, -z, part(&self, 3)))
    }

    fn inverse(self) -> Q {
        self.conjugate()
    }
    fn dot(self, other: Q) -> T {
        lanes(self).dot(lanes(other))
    }
    fn length(self) -> T {
        lanes(self).length()
    }
    fn length_squared(self) -> T {
        self.dot(self)
    }
    fn length_recip(self) -> T {
        lanes(self).length_recip()
    }
    fn normalize(self) -> Q {
        recast(lanes(self).normalize())
    }
    fn is_finite(self) -> bool {
        lanes(self).is_finite()
    }
    fn is_nan(self) -> bool {
        lanes(self).is_nan()
    }
    fn is_normalized(self) -> bool {
        lanes(self).is_normalized()
    }
    fn abs_diff_eq(self, other: Q, tolerance: T) -> bool {
        lanes(self).abs_diff_eq(lanes(other), tolerance)
    }
    fn is_near_identity(self) -> bool {
        part(&self, 3).abs() > T::ONE - T::from_f64(const { if size_of::<T>() == 4 { 1e-6 } else { 1e-14 } })
    }
    fn angle_between(self, other: Q) -> T {
        angle_of(self.dot(other).abs()) * T::TWO
    }

    fn mul_quat(self, other: Q) -> Q {
        self * other
    }
    fn mul_vec3(self, vector: T::Vec3) -> T::Vec3 {
        rotate(self, vector)
    }
    fn mul_vec3a(self, vector: Vec3A) -> Vec3A
    where
        T: Only<f32>,
    {
        recast(rotate(self, recast(vector)))
    }

    fn lerp(self, end: Q, t: T) -> Q {
        let nearer = lanes(end) * select(self.dot(end) >= T::ZERO, T::ONE, -T::ONE);
        recast(lanes(self).lerp(nearer, t).normalize())
    }

    fn slerp(self, end: Q, t: T) -> Q {
        self.slerp_long(if self.dot(end) < T::ZERO { each_lane::<op::Neg, Q>(end) } else { end }, t)
    }

    fn slerp_long(self, end: Q, t: T) -> Q {
        let (start, end, cosine) = (lanes(self), lanes(end), self.dot(end));
        recast(if cosine.abs() > T::ONE - T::EPSILON {
            start.lerp(end, t).normalize()
        } else {
            arc(start, end, cosine, t)
        })
    }

    /// A negative limit turns away from the target, towards the rotation that is furthest from it.
    fn rotate_towards(self, mut target: Q, limit: T) -> Q {
        let close = T::from_f64(1e-4);
        if (limit < T::ZERO) & !(self.angle_between(target) <= close) {
            target = recast(lanes(self).reject_from_normalized(lanes(target)).normalize());
        }
        let angle = self.angle_between(target);
        let fraction = select(limit < T::ZERO, -limit, limit) / angle;
        if angle <= close { target } else { self.slerp(target, fraction.clamp(T::ZERO, T::ONE)) }
    }
}
