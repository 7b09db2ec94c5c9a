//! What the vectors of floats and of integers have in common.

use gpu_compiler::scalar::{Operation, op};
use gpu_macros::library;

use super::{
    family::{Element, Lanes, Len, Negatable, Parts, Vector},
    lanes::{
        at, compare, filled, first_if, inside, is_set, pack, part, reduce, resize, tabulate, three,
        to_mask_lane, two, unpack,
    },
};
use crate::{
    library::primitive::{recast, select},
    semantics::ops,
};

/// A vector or a mask, from what `new` takes: a tuple or an array of its lanes, or one for all.
#[library]
pub fn from_given<G, V: Lanes>(given: G) -> V {
    machine!(|m| {
        let given = unpack::<_, V::Given, G>(given, m);
        pack::<_, V::Scalar, V>(m, |index, m| {
            if const { V::IS_MASK } {
                to_mask_lane::<_, V::Scalar>(m.cast::<V::Given, bool>(given[index]), m)
            } else {
                m.cast::<V::Given, V::Scalar>(given[index])
            }
        })
    })
}

#[library(extension = NewLanes)]
impl<V: Lanes> V {
    fn splat(lane: V::Given) -> V {
        from_given(lane)
    }
    fn from_array(lanes: V::Array) -> V {
        from_given(lanes)
    }
}

#[library(extension = New2)]
impl<V: Lanes + Len<2>> V {
    fn new(x: V::Given, y: V::Given) -> V {
        from_given((x, y))
    }
}

#[library(extension = New3)]
impl<V: Lanes + Len<3>> V {
    fn new(x: V::Given, y: V::Given, z: V::Given) -> V {
        from_given((x, y, z))
    }
}

#[library(extension = New4)]
impl<V: Lanes + Len<4>> V {
    fn new(x: V::Given, y: V::Given, z: V::Given, w: V::Given) -> V {
        from_given((x, y, z, w))
    }
}

/// The vector that has this number in every lane.
#[library]
pub fn splat<V: Vector>(lane: V::Part) -> V {
    from_given(lane)
}

#[library]
#[diagnostic::do_not_recommend]
impl<V: Vector> Index<usize> for V {
    type Output = V::Part;

    fn index(&self, index: usize) -> &V::Part {
        at(self, inside::<V>(index))
    }
}

#[diagnostic::do_not_recommend]
impl<V: Vector> ops::IndexMut<usize> for V {}

#[library]
fn with<V: Vector>(mut vector: V, index: usize, lane: V::Part) -> V {
    *at(&mut vector, index) = lane;
    vector
}

/// The lane that wins the comparison. With a NaN, the order of the comparisons shows.
#[library]
fn extreme<O: Operation, T: Element, V: Vector<Part = T>>(vector: V) -> T {
    let winner = |a: T, b: T| part::<T::Vec2>(&first_if::<O, T, _>(splat(a), splat(b)), 0);
    let lane = |index| part(&vector, index);
    if const { V::LEN == 2 } {
        winner(lane(0), lane(1))
    } else if const { V::LEN == 3 } {
        winner(winner(lane(0), lane(1)), lane(2))
    } else {
        winner(winner(lane(0), lane(1)), winner(lane(2), lane(3)))
    }
}

/// The first of the smallest lanes, or of the largest. Of two, a NaN makes it the second.
#[library]
fn position<V: Vector, const SMALLEST: bool>(vector: V) -> usize {
    let (mut best, mut position) = (part(&vector, 0), 0);
    for index in 1..V::LEN {
        let lane = part(&vector, index);
        let (low, high) = if const { SMALLEST } { (lane, best) } else { (best, lane) };
        let wins = if const { V::LEN == 2 } { !(high <= low) } else { low < high };
        (best, position) = (select(wins, lane, best), select(wins, index, position));
    }
    position
}

/// The first lanes of a slice, which is checked once.
#[library]
pub fn from_slice<A: Parts>(slice: &[A::Part]) -> A {
    let lanes = &slice[..A::LEN];
    tabulate(|index| lanes[index])
}

#[library]
pub fn write_to_slice<A: Parts>(whole: A, slice: &mut [A::Part]) {
    let lanes = &mut slice[..A::LEN];
    for index in 0..A::LEN {
        lanes[index] = part(&whole, index);
    }
}

#[library(extension = VectorMethods)]
impl<T: Element, V: Vector<Part = T>> V {
    fn map<F: FnMut(T) -> T>(self, mut change: F) -> V {
        tabulate(|index| change(part(&self, index)))
    }
    fn select(mask: V::Mask, if_true: V, if_false: V) -> V {
        tabulate(|index| select(is_set(part(&mask, index)), part(&if_true, index), part(&if_false, index)))
    }
    fn to_array(&self) -> V::Array {
        recast(*self)
    }
    fn from_slice(slice: &[T]) -> V {
        from_slice(slice)
    }
    fn write_to_slice(self, slice: &mut [T]) {
        write_to_slice(self, slice)
    }
    fn with_x(self, x: T) -> V {
        with(self, 0, x)
    }
    fn with_y(self, y: T) -> V {
        with(self, 1, y)
    }

    fn dot(self, other: V) -> T {
        reduce::<op::Add, V>(self * other)
    }
    fn dot_into_vec(self, other: V) -> V {
        splat(self.dot(other))
    }
    fn length_squared(self) -> T {
        self.dot(self)
    }
    fn element_sum(self) -> T {
        reduce::<op::Add, V>(self)
    }
    fn element_product(self) -> T {
        reduce::<op::Mul, V>(self)
    }

    fn min(self, other: V) -> V {
        first_if::<op::Lt, T, V>(self, other)
    }
    fn max(self, other: V) -> V {
        first_if::<op::Gt, T, V>(self, other)
    }
    fn clamp(self, min: V, max: V) -> V {
        self.max(min).min(max)
    }
    fn min_element(self) -> T {
        extreme::<op::Lt, T, V>(self)
    }
    fn max_element(self) -> T {
        extreme::<op::Gt, T, V>(self)
    }
    fn min_position(self) -> usize {
        position::<V, true>(self)
    }
    fn max_position(self) -> usize {
        position::<V, false>(self)
    }

    fn cmpeq(self, other: V) -> V::Mask {
        compare::<op::Eq, V>(self, other)
    }
    fn cmpne(self, other: V) -> V::Mask {
        compare::<op::Ne, V>(self, other)
    }
    fn cmplt(self, other: V) -> V::Mask {
        compare::<op::Lt, V>(self, other)
    }
    fn cmple(self, other: V) -> V::Mask {
        compare::<op::Le, V>(self, other)
    }
    fn cmpgt(self, other: V) -> V::Mask {
        compare::<op::Gt, V>(self, other)
    }
    fn cmpge(self, other: V) -> V::Mask {
        compare::<op::Ge, V>(self, other)
    }
}

#[library(extension = Vector2)]
impl<T: Element, V: Vector<Part = T> + Len<2>> V {
    fn extend(self, z: T) -> T::Vec3 {
        filled(self, z)
    }
}

#[library(extension = Vector3)]
impl<T: Element, V: Vector<Part = T> + Len<3>> V {
    fn extend(self, w: T) -> T::Vec4 {
        filled(self, w)
    }
    fn truncate(self) -> T::Vec2 {
        resize(self)
    }
    fn with_z(self, z: T) -> V {
        with(self, 2, z)
    }

    fn cross(self, other: V) -> V {
        let ((ax, ay, az), (bx, by, bz)) = (three(self), three(other));
        recast((ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx))
    }
}

#[library(extension = Vector4)]
impl<T: Element, V: Vector<Part = T> + Len<4>> V {
    fn truncate(self) -> T::Vec3 {
        resize(self)
    }
    fn with_z(self, z: T) -> V {
        with(self, 2, z)
    }
    fn with_w(self, w: T) -> V {
        with(self, 3, w)
    }
}

#[library(extension = SignedVector)]
impl<T: Negatable, V: Vector<Part = T>> V {
    fn distance_squared(self, other: V) -> T {
        (self - other).length_squared()
    }
}

#[library(extension = SignedVector2)]
impl<T: Negatable, V: Vector<Part = T> + Len<2>> V {
    fn perp(self) -> V {
        let (x, y) = two(self);
        recast((-y, x))
    }

    fn perp_dot(self, other: V) -> T {
        let ((ax, ay), (bx, by)) = (two(self), two(other));
        ax * by - ay * bx
    }

    fn rotate(self, other: V) -> V {
        let ((ax, ay), (bx, by)) = (two(self), two(other));
        recast((ax * bx - ay * by, ay * bx + ax * by))
    }
}
