//! The vectors of floats, and `FloatExt`.

use glam::{Vec3, Vec3A, Vec4};
use gpu_compiler::scalar::op;
use gpu_macros::library;

use super::{
    family::{Len, Only, Real, Vector},
    lanes::{each_lane, filled, part, resize, tabulate, test_lanes, three, two, zip},
    quat::rotate,
    vector::splat,
};
use crate::library::primitive::{cast, recast, select};

/// The arc cosine as glam has it. For `f32` that is formula 4.4.46 of Abramowitz and Stegun.
#[library]
pub fn angle_of<T: Real>(cosine: T) -> T {
    if const { size_of::<T>() == 8 } {
        return cosine.clamp(-T::ONE, T::ONE).acos();
    }
    let x: f32 = cast(select(cosine.abs() > T::ONE, T::ONE, cosine.abs()));
    let mut sum = -0.0012624911f32;
    for coefficient in [0.00667009, -0.017088126, 0.03089188, -0.050174303, 0.08897899, -0.2145988, 1.5707963]
    {
        sum = sum * x + coefficient;
    }
    let angle: T = cast(sum * (1.0 - x).sqrt());
    select(cosine >= T::ZERO, angle, T::PI - angle)
}

#[library]
fn cosine_between<T: Real, V: Vector<Part = T>>(a: V, b: V) -> T {
    a.dot(b) / (a.length() * b.length())
}

/// How far to turn towards what is `angle` away: no further than to it, or back to its opposite.
#[library]
fn turn<T: Real>(angle: T, limit: T) -> T {
    limit.clamp(angle - T::PI, angle)
}

#[library]
fn with_length<T: Real, V: Vector<Part = T>>(vector: V, length: T) -> V {
    vector / vector.length() * length
}

/// The methods that are one of the machine's operations in each lane, before the others.
macro_rules! float_vector {
    ($($method:ident $op:ident),*; $($rest:tt)*) => {
        #[library(extension = FloatVector)]
        impl<T: Real, V: Vector<Part = T>> V {
            $(fn $method(self) -> V {
                each_lane::<op::$op, V>(self)
            })*
            $($rest)*
        }
    };
}

float_vector! {
    abs Abs, round Round, floor Floor, ceil Ceil, trunc Trunc, sqrt Sqrt, exp Exp, exp2 Exp2, ln Ln, log2 Log2,
    sin Sin, cos Cos;

    fn sin_cos(self) -> (V, V) {
        (self.sin(), self.cos())
    }
    fn powf(self, exponent: T) -> V {
        self.map(|lane| lane.powf(exponent))
    }
    fn signum(self) -> V {
        self.map(|lane| lane.signum())
    }
    fn copysign(self, signs: V) -> V {
        zip(self, signs, |a, b| a.copysign(b))
    }
    fn div_euclid(self, other: V) -> V {
        zip(self, other, |a, b| a.div_euclid(b))
    }
    fn rem_euclid(self, other: V) -> V {
        zip(self, other, |a, b| a.rem_euclid(b))
    }
    fn mul_add(self, factor: V, term: V) -> V {
        tabulate(|index| part(&self, index).mul_add(part(&factor, index), part(&term, index)))
    }
    fn recip(self) -> V {
        splat::<V>(T::ONE) / self
    }
    fn fract(self) -> V {
        self - self.trunc()
    }
    fn fract_gl(self) -> V {
        self - self.floor()
    }
    fn saturate(self) -> V {
        self.clamp(splat(T::ZERO), splat(T::ONE))
    }
    fn step(self, other: V) -> V {
        zip(self, other, |edge, lane| select(lane < edge, T::ZERO, T::ONE))
    }

    fn smoothstep(self, low: V, high: V) -> V {
        ((self - low) / (high - low)).saturate().map(|t| ease(t))
    }

    fn is_negative_mask(self) -> V::Mask {
        test_lanes(self, |lane| lane.is_sign_negative())
    }
    fn is_negative_bitmask(self) -> u32 {
        self.is_negative_mask().bitmask()
    }
    fn is_finite_mask(self) -> V::Mask {
        self.abs().cmplt(splat(T::INFINITY))
    }
    fn is_finite(self) -> bool {
        self.is_finite_mask().all()
    }
    fn is_nan_mask(self) -> V::Mask {
        self.cmpne(self)
    }
    fn is_nan(self) -> bool {
        self.is_nan_mask().any()
    }
    fn abs_diff_eq(self, other: V, tolerance: T) -> bool {
        (self - other).abs().cmple(splat(tolerance)).all()
    }

    fn length(self) -> T {
        self.length_squared().sqrt()
    }
    fn length_recip(self) -> T {
        self.length().recip()
    }
    fn distance(self, other: V) -> T {
        (self - other).length()
    }
    fn normalize(self) -> V {
        self * self.length_recip()
    }
    fn is_normalized(self) -> bool {
        (self.length_squared() - T::ONE).abs() <= T::from_f64(2e-4)
    }

    fn try_normalize(self) -> Option<V> {
        let scale = self.length_recip();
        if scale.is_finite() & (scale > T::ZERO) { Some(self * scale) } else { None }
    }

    fn normalize_or(self, fallback: V) -> V {
        self.try_normalize().unwrap_or(fallback)
    }
    fn normalize_or_zero(self) -> V {
        self.normalize_or(splat(T::ZERO))
    }

    fn normalize_and_length(self) -> (V, T) {
        match self.try_normalize() {
            Some(direction) => (direction, self.length()),
            None => (filled(T::ONE, T::ZERO), T::ZERO),
        }
    }

    fn clamp_length(self, min: T, max: T) -> V {
        if self.length_squared() < min * min { with_length(self, min) } else { self.clamp_length_max(max) }
    }
    fn clamp_length_min(self, min: T) -> V {
        if self.length_squared() < min * min { with_length(self, min) } else { self }
    }
    fn clamp_length_max(self, max: T) -> V {
        if self.length_squared() > max * max { with_length(self, max) } else { self }
    }

    fn project_onto(self, other: V) -> V {
        other * (self.dot(other) / other.length_squared())
    }
    fn project_onto_normalized(self, other: V) -> V {
        other * self.dot(other)
    }
    fn reject_from(self, other: V) -> V {
        self - self.project_onto(other)
    }
    fn reject_from_normalized(self, other: V) -> V {
        self - self.project_onto_normalized(other)
    }
    fn reflect(self, normal: V) -> V {
        self - normal * (T::TWO * self.dot(normal))
    }

    fn refract(self, normal: V, ratio: T) -> V {
        let incident = normal.dot(self);
        let square = T::ONE - ratio * ratio * (T::ONE - incident * incident);
        if square >= T::ZERO { self * ratio - normal * (ratio * incident + square.sqrt()) } else { splat(T::ZERO) }
    }

    fn lerp(self, end: V, t: T) -> V {
        self * (T::ONE - t) + end * t
    }
    fn lerp_monotonic(self, end: V, t: T) -> V {
        self + (end - self) * t
    }
    fn midpoint(self, other: V) -> V {
        (self + other) * T::HALF
    }

    fn move_towards(self, target: V, step: T) -> V {
        let distance = target.distance(self);
        let arrives = (distance <= step) | (distance <= T::from_f64(1e-4));
        if arrives { target } else { self + with_length(target - self, step) }
    }
}

/// The cubic that `smoothstep` takes from 0 to 1.
#[library]
fn ease<T: Real>(t: T) -> T {
    t * t * (T::TWO + T::ONE - T::TWO * t)
}

#[library(extension = FloatVector2)]
impl<T: Real, V: Vector<Part = T> + Len<2>> V {
    fn from_angle(angle: T) -> V {
        recast((angle.cos(), angle.sin()))
    }

    fn to_angle(self) -> T {
        let (x, y) = two(self);
        y.atan2(x)
    }

    fn angle_to(self, other: V) -> T {
        angle_of(cosine_between(self, other)) * self.perp_dot(other).signum()
    }
    fn rotate_angle(self, angle: T) -> V {
        self.rotate(V::from_angle(angle))
    }

    fn rotate_towards(self, target: V, limit: T) -> V {
        let angle = self.angle_to(target);
        self.rotate_angle(turn(angle.abs(), limit) * angle.signum())
    }
}

#[library(extension = FloatVector3)]
impl<T: Real, V: Vector<Part = T> + Len<3>> V {
    fn from_homogeneous(point: T::Vec4) -> V {
        recast(point.project())
    }
    fn to_homogeneous(self) -> T::Vec4 {
        self.extend(T::ONE)
    }
    fn to_vec3a(self) -> Vec3A
    where
        V: Only<Vec3>,
    {
        recast(self)
    }
    fn to_vec3(self) -> Vec3
    where
        V: Only<Vec3A>,
    {
        recast(self)
    }
    fn from_vec4(vector: Vec4) -> V
    where
        V: Only<Vec3A>,
    {
        resize(vector)
    }

    fn angle_between(self, other: V) -> T {
        angle_of(cosine_between(self, other))
    }
    fn angle_to(self, other: V, axis: V) -> T {
        self.cross(other).dot(axis).atan2(self.dot(other))
    }

    fn rotate_x(self, angle: T) -> V {
        let (x, y, z) = three(self);
        recast((x, turned(y, z, angle)))
    }

    fn rotate_y(self, angle: T) -> V {
        let (x, y, z) = three(self);
        let (z, x) = turned(z, x, angle);
        recast((x, y, z))
    }

    fn rotate_z(self, angle: T) -> V {
        let (x, y, z) = three(self);
        recast((turned(x, y, angle), z))
    }

    fn rotate_axis(self, axis: V, angle: T) -> V {
        recast(rotate(<T::Quat>::from_axis_angle(recast(axis), angle), recast(self)))
    }

    fn rotate_towards(self, target: V, limit: T) -> V {
        let axis =
            self.cross(target).try_normalize().unwrap_or_else(|| self.any_orthogonal_vector().normalize());
        self.rotate_axis(axis, turn(self.angle_between(target), limit))
    }

    fn any_orthogonal_vector(self) -> V {
        let (x, y, z) = three(self);
        recast(if x.abs() > y.abs() { (-z, T::ZERO, x) } else { (T::ZERO, z, -y) })
    }

    fn any_orthonormal_vector(self) -> V {
        self.any_orthonormal_pair().1
    }

    /// The basis of Duff and others.
    fn any_orthonormal_pair(self) -> (V, V) {
        let (x, y, z) = three(self);
        let sign = z.signum();
        let scale = -T::ONE / (sign + z);
        let mixed = x * y * scale;
        recast(((T::ONE + sign * x * x * scale, sign * mixed, -sign * x), (mixed, sign + y * y * scale, -y)))
    }

    fn slerp(self, end: V, t: T) -> V {
        let (from, to, cosine) = (self.length(), end.length(), cosine_between(self, end));
        let length = from + (to - from) * t;
        if cosine.abs() < T::ONE - T::from_f64(3e-7) {
            arc(self * (length / from), end * (length / to), cosine, t)
        } else if cosine < T::ZERO {
            self.rotate_axis(self.any_orthogonal_vector().normalize(), T::PI * t) * (length / from)
        } else {
            self.lerp(end, t)
        }
    }
}

/// A point in a plane, rotated about the origin.
#[library]
fn turned<T: Real>(x: T, y: T, angle: T) -> (T, T) {
    two(recast::<_, T::Vec2>((x, y)).rotate_angle(angle))
}

/// The point at the fraction `t` of the arc between two vectors, whose angle has this cosine.
#[library]
pub fn arc<T: Real, V: Vector<Part = T>>(start: V, end: V, cosine: T, t: T) -> V {
    let angle = angle_of(cosine);
    (start * (angle * (T::ONE - t)).sin() + end * (angle * t).sin()) * angle.sin().recip()
}

#[library(extension = FloatVector4)]
impl<T: Real, V: Vector<Part = T> + Len<4>> V {
    fn project(self) -> T::Vec3 {
        self.truncate() / part(&self, 3)
    }
}

#[library(extension = FloatExt, through = library::crates::imports::StandIn)]
impl<T: Real> T {
    fn lerp(self, end: T, t: T) -> T {
        self * (T::ONE - t) + end * t
    }
    fn lerp_monotonic(self, end: T, t: T) -> T {
        self + (end - self) * t
    }
    fn remap(self, from_start: T, from_end: T, start: T, end: T) -> T {
        start.lerp(end, (self - from_start) / (from_end - from_start))
    }
    fn smoothstep(self, low: T, high: T) -> T {
        ease(((self - low) / (high - low)).saturate())
    }
    fn fract_gl(self) -> T {
        self - self.floor()
    }
    fn step(self, value: T) -> T {
        select(value < self, T::ZERO, T::ONE)
    }
    fn saturate(self) -> T {
        self.clamp(T::ZERO, T::ONE)
    }

    fn move_towards(self, target: T, step: T) -> T {
        let way = target - self;
        select(way.abs() <= step, target, self + way.signum() * step)
    }
}
