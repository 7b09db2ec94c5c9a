//! Euler angles, by Shoemake's method: all orders are one of two, once the axes are renamed.

use glam::EulerRot;
use gpu_macros::library;

use super::{
    family::{Matrix, Quaternion, Real, Spatial, Vector},
    lanes::{part, resize, tabulate},
    matrix::entry,
};
use crate::library::primitive::{recast, select};

macro_rules! orders {
    ($($intrinsic:ident)*; $($extrinsic:ident)*) => {
        gpu_macros::foreign_values!(enum EulerRot { $($intrinsic,)* $($extrinsic),* });

        /// The letters of each half of the variants.
        const AXES: [[u8; 3]; 12] = [$(*stringify!($intrinsic).as_bytes().first_chunk().unwrap()),*];
    };
}

orders! {
    ZYX ZXY YXZ YZX XYZ XZY ZYZ ZXZ YXY YZY XYX XZX;
    ZYXEx ZXYEx YXZEx YZXEx XYZEx XZYEx ZYZEx ZXZEx YXYEx YZYEx XYXEx XZXEx
}

/// An order of rotations. An extrinsic one is the intrinsic one of its letters and angles in reverse.
#[library]
#[derive(Clone, Copy)]
struct Order {
    /// The first two axes.
    first: usize,
    second: usize,
    /// Whether the third axis is the first again.
    repeats: bool,
    /// Whether the second axis follows the first, as y does x.
    is_even: bool,
    is_extrinsic: bool,
}

#[library]
impl Order {
    fn of(order: EulerRot) -> Order {
        let is_extrinsic = order as usize >= 12;
        let axis = |position: usize| (AXES[order as usize % 12][position] - b'X') as usize;
        let (first, second) = (select(is_extrinsic, axis(2), axis(0)), axis(1));
        Order { first, second, repeats: axis(0) == axis(2), is_even: second == (first + 1) % 3, is_extrinsic }
    }

    /// The axis at this position, where the third is the one that is left.
    fn axis(self, position: usize) -> usize {
        select(position == 0, self.first, select(position == 1, self.second, 3 - self.first - self.second))
    }

    fn position(self, axis: usize) -> usize {
        select(axis == self.first, 0, select(axis == self.second, 1, 2))
    }

    /// Between the caller's angles and those of the intrinsic order, either way.
    fn arrange<T: Real>(self, a: T, b: T, c: T) -> (T, T, T) {
        (select(self.is_extrinsic, c, a), b, select(self.is_extrinsic, a, c))
    }

    fn signed<T: Real>(self, value: T) -> T {
        select(self.is_even, -value, value)
    }
}

#[library]
fn angles_of<T: Real>(matrix: T::Mat3, order: EulerRot) -> (T, T, T) {
    let order = Order::of(order);
    let at = |column, row| entry(&matrix, order.axis(column), order.axis(row));
    // The sine and the cosine of each angle, times a common factor.
    let (first, length, middle, last) = if order.repeats {
        let length = (at(0, 1) * at(0, 1) + at(0, 2) * at(0, 2)).sqrt();
        ((at(0, 1), at(0, 2)), length, (length, at(0, 0)), (at(1, 0), -at(2, 0)))
    } else {
        let length = (at(0, 0) * at(0, 0) + at(1, 0) * at(1, 0)).sqrt();
        ((at(2, 1), at(2, 2)), length, (-at(2, 0), length), (at(1, 0), at(0, 0)))
    };
    let is_free = length > T::from_f64(16.0) * T::EPSILON;
    let (first, last) = if is_free { (first, last) } else { ((-at(1, 2), at(1, 1)), (T::ZERO, T::ONE)) };
    let angle = |(sin, cos): (T, T)| order.signed(sin.atan2(cos));
    order.arrange(angle(first), angle(middle), angle(last))
}

/// The products of the sines and cosines of two angles: of both sines, the first's sine, the last's, and neither.
#[library]
fn products<T: Real>(first: T, last: T) -> (T, T, T, T) {
    let ((first_sin, first_cos), (last_sin, last_cos)) = (first.sin_cos(), last.sin_cos());
    (first_sin * last_sin, first_sin * last_cos, first_cos * last_sin, first_cos * last_cos)
}

#[library(extension = EulerMatrix)]
impl<T: Real, V: Vector<Part = T>, A: Matrix<Part = V> + Spatial> A {
    fn from_euler(order: EulerRot, a: T, b: T, c: T) -> A {
        let order = Order::of(order);
        let (first, middle, last) = order.arrange(order.signed(a), order.signed(b), order.signed(c));
        let ((ss, sc, cs, cc), (sin, cos)) = (products(first, last), middle.sin_cos());
        let renamed: T::Mat3 = recast(if order.repeats {
            (
                (cos, sin * first.sin(), sin * first.cos()),
                (sin * last.sin(), cc - cos * ss, -cos * cs - sc),
                (-sin * last.cos(), cos * sc + cs, cos * cc - ss),
            )
        } else {
            (
                (cos * last.cos(), sin * sc - cs, sin * cc + ss),
                (cos * last.sin(), sin * ss + cc, sin * cs - sc),
                (-sin, cos * first.sin(), cos * first.cos()),
            )
        });
        resize::<T::Mat3, A>(tabulate(|i| {
            tabulate(|j| entry(&renamed, order.position(i), order.position(j)))
        }))
    }

    fn to_euler(&self, order: EulerRot) -> (T, T, T) {
        angles_of(resize(*self), order)
    }
}

#[library(extension = EulerQuat)]
impl<T: Real, Q: Quaternion<Part = T>> Q {
    fn from_euler(order: EulerRot, a: T, b: T, c: T) -> Q {
        let order = Order::of(order);
        let (first, middle, last) = order.arrange(a * T::HALF, order.signed(b) * T::HALF, c * T::HALF);
        let ((ss, sc, cs, cc), (sin, cos)) = (products(first, last), middle.sin_cos());
        let (x, y, z, w) = if order.repeats {
            (cos * (cs + sc), sin * (cc + ss), sin * (cs - sc), cos * (cc - ss))
        } else {
            (cos * sc - sin * cs, cos * ss + sin * cc, cos * cs - sin * sc, cos * cc + sin * ss)
        };
        let renamed: T::Vec3 = recast((x, order.signed(y), z));
        recast((tabulate::<T::Vec3, _>(|axis| part(&renamed, order.position(axis))), w))
    }

    fn to_euler(self, order: EulerRot) -> (T, T, T) {
        angles_of(<T::Mat3>::from_quat(recast(self)), order)
    }
}
