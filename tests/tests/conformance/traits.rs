//! The user's traits, and operators on the user's types.

use std::cmp::Ordering;
use std::ops::{Add, AddAssign, BitXor, Div, Index, IndexMut, Mul, MulAssign, Neg, Not, Shl, Sub};

use crate::support::*;

#[device]
trait Figure {
    const SIDES: u32;
    const NAME: u32 = 7;
    type Size: Scalar;

    fn of(size: u32) -> Self;
    fn size(&self) -> Self::Size;
    fn grow(&mut self, by: u32);

    fn perimeter(&self) -> u32 {
        self.size().cast::<u32>() * Self::SIDES
    }
}

#[device]
trait Solid: Figure {
    fn edges(&self) -> u32 {
        self.perimeter() * 3 + Self::NAME
    }
}

#[derive(Clone, Copy, DeviceCopy)]
struct Square(f32);

#[derive(Clone, Copy, DeviceCopy)]
struct Triangle {
    side: u16,
}

#[device]
impl Figure for Square {
    const SIDES: u32 = 4;
    type Size = f32;

    fn of(size: u32) -> Self {
        Square(size as f32 + 0.5)
    }

    fn size(&self) -> f32 {
        self.0
    }

    fn grow(&mut self, by: u32) {
        self.0 *= by as f32;
    }
}

#[device]
impl Figure for Triangle {
    const SIDES: u32 = 3;
    const NAME: u32 = 8;
    type Size = u16;

    fn of(size: u32) -> Self {
        Self { side: size as u16 }
    }

    fn size(&self) -> Self::Size {
        self.side
    }

    fn grow(&mut self, by: u32) {
        self.side += by as u16;
    }

    fn perimeter(&self) -> u32 {
        self.side as u32 * 1000
    }
}

#[device]
impl Solid for Square {}

#[device]
impl Solid for Triangle {}

#[device]
impl Triangle {
    /// An inherent method wins over a trait's.
    fn edges(&self) -> u32 {
        6
    }
}

#[device]
trait Doubled {
    fn doubled(self) -> Self;
}

#[device]
impl<T: Scalar> Doubled for T {
    fn doubled(self) -> T {
        self + self
    }
}

#[device]
trait Weigh<Unit> {
    fn weigh(&self, unit: Unit) -> u32;
}

#[device]
impl Weigh<u32> for [u32; 2] {
    fn weigh(&self, unit: u32) -> u32 {
        self[0] * unit
    }
}

#[device]
impl Weigh<bool> for [u32; 2] {
    fn weigh(&self, unit: bool) -> u32 {
        self[unit as usize]
    }
}

#[device]
fn measure<S>(a: u32, b: u32) -> u32
where
    S: Solid,
{
    let mut solid = S::of(a);
    solid.grow(b);
    solid.edges() + <S as Figure>::SIDES
}

#[device]
fn around(figure: &impl Figure) -> u32 {
    figure.perimeter()
}

#[device]
fn dispatch(a: u32, b: u32) -> [u32; 8] {
    let triangle: Triangle = Figure::of(a);
    [
        measure::<Square>(a, b),
        measure::<Triangle>(a, b),
        around(&Square::of(b)) + around(&triangle),
        triangle.edges(),
        Solid::edges(&triangle),
        <Triangle as Figure>::size(&triangle) as u32 + Square::SIDES,
        a.doubled() + (b as f32 / 4.0).doubled() as u32,
        [a, b].weigh(3u32) + [a, b].weigh(a > b),
    ]
}

#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
struct Vector {
    x: i32,
    y: i32,
}

macro_rules! componentwise {
    ($($operator:ident::$method:ident($sign:tt)),*) => {$(
        #[device]
        impl $operator for Vector {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self { x: self.x $sign other.x, y: self.y $sign other.y }
            }
        }
    )*};
}

componentwise!(Add::add(+), Sub::sub(-), Div::div(/), BitXor::bitxor(^));

#[device]
impl Mul for Vector {
    type Output = i32;

    fn mul(self, other: Self) -> i32 {
        self.x * other.x + self.y * other.y
    }
}

#[device]
impl Mul<Vector> for i32 {
    type Output = Vector;

    fn mul(self, v: Vector) -> Vector {
        Vector { x: self * v.x, y: self * v.y }
    }
}

#[device]
impl Add<&Vector> for &Vector {
    type Output = Vector;

    fn add(self, other: &Vector) -> Vector {
        *self + 10 * *other
    }
}

#[device]
impl Shl<u32> for Vector {
    type Output = Self;

    fn shl(self, by: u32) -> Self::Output {
        (1i32 << by) * self
    }
}

#[device]
impl Neg for Vector {
    type Output = Self;

    fn neg(self) -> Self {
        -1 * self
    }
}

#[device]
impl Not for Vector {
    type Output = Self;

    fn not(self) -> Self {
        Self { x: self.y, y: self.x }
    }
}

#[device]
impl AddAssign for Vector {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[device]
impl MulAssign<i32> for Vector {
    fn mul_assign(&mut self, factor: i32) {
        self.x *= factor;
    }
}

#[device]
impl Index<bool> for Vector {
    type Output = i32;

    fn index(&self, second: bool) -> &i32 {
        if second { &self.y } else { &self.x }
    }
}

#[device]
impl IndexMut<bool> for Vector {
    fn index_mut(&mut self, second: bool) -> &mut i32 {
        if second { &mut self.y } else { &mut self.x }
    }
}

/// Vectors compare by length, so a translation that compared fields would be caught.
#[device]
impl PartialEq for Vector {
    fn eq(&self, other: &Self) -> bool {
        *self * *self == *other * *other
    }
}

#[device]
impl PartialOrd for Vector {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (*self * *self).partial_cmp(&(*other * *other))
    }
}

#[device]
impl Default for Vector {
    fn default() -> Self {
        Self { x: 1, y: -1 }
    }
}

#[device]
impl From<u32> for Vector {
    fn from(n: u32) -> Self {
        Self { x: n as i32 / 10, y: n as i32 % 10 }
    }
}

#[device]
fn sum_of_three<T: Add<Output = T> + Copy>(value: T) -> T {
    value + value + value
}

#[device]
fn operators(a: u32, b: u32) -> [Vector; 8] {
    let (p, q): (Vector, Vector) = (Vector::from(a), b.into());
    let mut changed = [p, Vector::default()];
    changed[b as usize % 2] += q;
    changed[0] *= 3;
    changed[1][a > b] -= p[b > 50];
    let compared = (p == !p) as i32 + 2 * (p != q) as i32 + 4 * (p < q) as i32 + 8 * (p >= q) as i32;
    [
        p + q - 2 * q,
        (p * q) * -p,
        &p + &q,
        (p ^ q) / Vector::default() << b % 4,
        changed[0],
        changed[1],
        sum_of_three(p) + q,
        Vector { x: compared, y: sum_of_three(a as i32) },
    ]
}

like_rust! {
    default_methods_consts_and_types: dispatch, u32 => u32, small_pairs();
    overloaded_operators: operators, u32 => Vector, small_pairs();
}
