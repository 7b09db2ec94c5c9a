//! What Rust reaches through a user's `Deref`.

use std::ops::{Deref, DerefMut};

use crate::support::*;

#[derive(Clone, Copy, DeviceCopy)]
pub struct Point {
    x: u32,
    y: u32,
}

#[device]
impl Point {
    fn sum(self) -> u32 {
        self.x + self.y
    }
    fn shift(&mut self, by: u32) {
        self.x += by;
    }
}

/// Its target is the second of two, and it counts how often that is borrowed mutably.
#[derive(Clone, DeviceCopy)]
struct Counted<T> {
    both: [T; 2],
    writes: u32,
}

#[device]
impl<T> Deref for Counted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.both[1]
    }
}

#[device]
impl<T> DerefMut for Counted<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.writes += 1;
        &mut self.both[1]
    }
}

#[device]
struct Stack([u32; 4], usize);

#[device]
impl Deref for Stack {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.0[..self.1]
    }
}

#[device]
mod outer {
    pub mod inner {
        use super::super::*;

        pub struct Framed {
            x: u32,
            pub(super) y: u32,
            pub point: Point,
        }

        impl Deref for Framed {
            type Target = Point;

            fn deref(&self) -> &Point {
                &self.point
            }
        }

        pub fn framed(point: Point) -> Framed {
            let mut framed = Framed { x: 1000, y: 0, point };
            framed.y = 2 * framed.x;
            framed
        }
    }

    pub fn from_parent(framed: &inner::Framed) -> u32 {
        framed.x + framed.y
    }
}

#[device]
fn total(values: &[u32]) -> u32 {
    values.iter().sum()
}

#[device]
fn through_bound<P: Deref<Target = Point>, S: Deref<Target = [u32]>>(point: P, values: S) -> u32 {
    point.y + point.sum() + values[0] + values.len() as u32
}

#[device]
fn derefs(a: u32, b: u32) -> [u32; 9] {
    let mut point = Counted { both: [Point { x: 1, y: 2 }, Point { x: a, y: b }], writes: 0 };
    point.y += 3;
    point.shift(b);
    (*point).x ^= 1;
    let mut twice = Counted { both: [point.clone(), point.clone()], writes: 0 };
    twice.x *= 2;
    let framed = outer::inner::framed(*point);
    let stack = Stack([a, b, 5, 6], 1 + a as usize % 4);
    let mut array = Counted { both: [[0; 2], [a, b]], writes: 0 };
    array[1] += 4;
    [
        point.x + 100 * point.y,
        point.writes + 10 * twice.writes + 100 * array.writes,
        twice.sum() + (&&twice).y,
        stack[stack.len() - 1] + stack.iter().max().unwrap(),
        total(&stack) + total(&stack[1..]) + total(&*array),
        array[1] + array.len() as u32,
        mix(framed.x + framed.y, outer::from_parent(&framed)),
        through_bound(&*point, &*stack),
        through_bound(point, stack),
    ]
}

like_rust! {
    fields_elements_methods_and_coercions: derefs;
}
