//! What works on the lanes of any of glam's types alike. The loops here are the host's, so a trace has none.
//!
//! In a variable, each type is its scalars side by side, without the host's padding. So `Vec3`, `Vec3A`, `[f32; 3]` and
//! `(f32, f32, f32)` are held alike, and `recast` converts between them.

use gpu_compiler::scalar::{Op, Operation, Type, op};
use gpu_macros::{inline_all, library};

use super::family::{Mask, Parts, Vector};
use crate::{
    library::primitive::recast,
    semantics::{
        Bytes, Direct, Handle, Indirect, Machine, MachineExt, On, Place, Prim, Val, Value, borrow, build,
        inspect,
        ops::{self, Rules},
        read, referent, register, retype, stride,
    },
};

/// How many `T`s an `A` is made of.
pub const fn count<T, A: Value>() -> usize {
    size_of::<On<Bytes, A>>() / size_of::<T>()
}

#[inline_all]
fn cell<M: Machine, T: Prim>(whole: Direct<M>, index: usize, m: &mut M) -> Direct<M> {
    Direct(m.local_field(whole.0, index * stride::<M, T>().local))
}

/// The lanes of a value, and after them its first again and again, so that a scalar is in every lane.
#[inline_all]
pub fn unpack<M: Machine, T: Prim, A: Value>(value: Val<M, A>, m: &mut M) -> [M::Reg<T>; 16] {
    inspect(value, m, |whole, m| {
        let mut lanes = [whole.load::<T>(m); 16];
        for (index, lane) in lanes.iter_mut().enumerate().take(count::<T, A>()).skip(1) {
            *lane = cell::<M, T>(whole, index, m).load::<T>(m);
        }
        lanes
    })
}

/// Makes an aggregate of `T`s.
#[inline_all]
pub fn pack<M: Machine, T: Prim, A: Value>(
    m: &mut M,
    mut lane: impl FnMut(usize, &mut M) -> M::Reg<T>,
) -> Val<M, A> {
    build(m, |whole, m| {
        for index in 0..count::<T, A>() {
            let value = lane(index, m);
            cell::<M, T>(whole, index, m).store::<T>(value, m);
        }
    })
}

/// A mask's lane, which is a `bool`, or a `u32` whose bits are all alike.
#[inline_all]
pub fn to_mask_lane<M: Machine, T: Prim>(test: M::Reg<bool>, m: &mut M) -> M::Reg<T> {
    if const { matches!(T::SCALAR_TYPE, Type::Bool) } {
        return m.cast::<bool, T>(test);
    }
    let (ones, zeros) = (m.constant(T::from_scalar_word(!0)), m.constant(T::from_scalar_word(0)));
    m.select::<T>(test, ones, zeros)
}

#[inline_all]
pub fn from_mask_lane<M: Machine, T: Prim>(lane: M::Reg<T>, m: &mut M) -> M::Reg<bool> {
    if const { matches!(T::SCALAR_TYPE, Type::Bool) } {
        return m.cast::<T, bool>(lane);
    }
    m.compare_to::<op::Ne, T>(lane, T::from_scalar_word(0))
}

/// An operator on each pair of lanes.
#[inline_all]
pub fn combine_lanes<O: Operation, M: Machine, T: Prim, B: Rules, Out: Value>(
    a: Val<M, impl Value>,
    b: Val<M, B>,
    m: &mut M,
) -> Val<M, Out> {
    let (a, b) = (unpack::<M, T, _>(a, m), unpack::<M, B::Lane, B>(b, m));
    pack::<M, T, Out>(m, |index, m| ops::scalar_binary::<O, M, T, B::Lane>(a[index], b[index], m))
}

#[inline_all]
impl<A: Parts> Rules for A {
    type Lane = A::Scalar;

    fn unary<O: Operation, M: Machine, Out: Value>(a: Val<M, A>, m: &mut M) -> Val<M, Out> {
        let a = unpack::<M, A::Scalar, A>(a, m);
        pack::<M, A::Scalar, Out>(m, |index, m| ops::scalar_unary::<O, M, A::Scalar>(a[index], m))
    }

    fn binary<O: Operation, M: Machine, B: Rules, Out: Value>(
        a: Val<M, A>,
        b: Val<M, B>,
        m: &mut M,
    ) -> Val<M, Out> {
        if const { matches!(O::OP, Op::Mul) && !B::IS_SCALAR } {
            A::multiply(a, b, m)
        } else {
            combine_lanes::<O, M, A::Scalar, B, Out>(a, b, m)
        }
    }

    fn after_scalar<O: Operation, M: Machine, T: Prim, Out: Value>(
        a: M::Reg<T>,
        b: Val<M, A>,
        m: &mut M,
    ) -> Val<M, Out> {
        combine_lanes::<O, M, T, A, Out>(T::wrap_register(a), b, m)
    }
}

/// The operation on each lane.
#[library]
pub fn each_lane<O: Operation, A: Parts>(a: A) -> A {
    machine!(|m| A::unary::<O, _, A>(a, m))
}

/// The operation from the first lane to the last.
#[library]
pub fn reduce<O: Operation, V: Vector>(vector: V) -> V::Part {
    machine!(|m| {
        let lanes = unpack::<_, V::Part, V>(vector, m);
        let step = |so_far, &lane| ops::arithmetic::<O, _, V::Part>(so_far, lane, m);
        V::Part::wrap_register(lanes[1..V::LEN].iter().fold(lanes[0], step))
    })
}

#[library]
pub fn compare<O: Operation, V: Vector>(a: V, b: V) -> V::Mask {
    machine!(|m| {
        let (a, b) = (unpack::<_, V::Part, V>(a, m), unpack::<_, V::Part, V>(b, m));
        pack::<_, <V::Mask as Parts>::Part, _>(m, |index, m| {
            to_mask_lane::<_, <V::Mask as Parts>::Part>(m.compare::<O, V::Part>(a[index], b[index]), m)
        })
    })
}

/// `a` where it compares so with `b`, and otherwise `b`.
#[library]
pub fn first_if<O: Operation, T: Prim, A>(a: A, b: A) -> A {
    machine!(|m| {
        let (a, b) = (unpack::<_, T, A>(a, m), unpack::<_, T, A>(b, m));
        pack::<_, T, A>(m, |index, m| {
            let holds = m.compare::<O, T>(a[index], b[index]);
            m.select::<T>(holds, a[index], b[index])
        })
    })
}

/// As many of the lanes as fit, and then `fill`.
#[library]
pub fn filled<T: Prim, A, B>(lanes: A, fill: T) -> B {
    machine!(|m| {
        let (lanes, fill) = (unpack::<_, T, A>(lanes, m), register(fill, m));
        pack::<_, T, B>(m, |index, _| if index < count::<T, A>() { lanes[index] } else { fill })
    })
}

/// The top left corner of `a`, which has `columns` of `T`s, cast to the lanes of `B`. The rest is that of the identity.
#[inline_all]
pub fn resize_columns<M: Machine, T: Prim, A: Value, B: Parts>(
    a: Val<M, A>,
    columns: usize,
    m: &mut M,
) -> Val<M, B> {
    let (lanes, rows, new_rows) =
        (unpack::<M, T, A>(a, m), count::<T, A>() / columns, count::<B::Scalar, B::Part>());
    pack::<M, B::Scalar, B>(m, |index, m| match (index / new_rows, index % new_rows) {
        (column, row) if column < columns && row < rows => m.cast::<T, B::Scalar>(lanes[column * rows + row]),
        (column, row) => {
            let entry = m.constant(u8::from(column == row));
            m.cast::<u8, B::Scalar>(entry)
        }
    })
}

/// [`resize_columns`] of any of glam's types. Each lane of a vector counts as a column.
#[library]
pub fn resize<A: Parts, B: Parts>(a: A) -> B {
    machine!(|m| resize_columns::<_, A::Scalar, A, B>(a, A::LEN, m))
}

/// A part, unchecked.
#[library]
pub fn at<A: Parts>(whole: &A, index: usize) -> &mut A::Part {
    machine!(|m| {
        let whole = referent(whole, m).handle.0;
        let part = Indirect(m.element(whole, index.0, stride::<__M, A::Part>()));
        // SAFETY: the two kinds of reference are held alike, and only the callers that have a `&mut` write.
        unsafe { retype(borrow(Place::<_, A::Part, _>::sized(part), m)) }
    })
}

#[library]
pub fn part<A: Parts>(whole: &A, index: usize) -> A::Part {
    machine!(|m| {
        let whole = referent(whole, m).handle.0;
        read(Place::sized(Indirect(m.element(whole, index.0, stride::<__M, A::Part>()))), m)
    })
}

/// The index, or glam's panic if `A` has no such part.
#[library]
pub fn inside<A: Parts>(index: usize) -> usize {
    check!(OutOfBounds, index < A::LEN, "index out of bounds");
    index
}

/// Makes each part from its index.
#[library]
pub fn tabulate<A: Parts, F: FnMut(usize) -> A::Part>(mut make: F) -> A {
    if const { A::LEN == 2 } {
        recast((make(0), make(1)))
    } else if const { A::LEN == 3 } {
        recast((make(0), make(1), make(2)))
    } else {
        recast((make(0), make(1), make(2), make(3)))
    }
}

#[library]
pub fn zip<A: Parts, B: Parts, F: FnMut(A::Part, B::Part) -> A::Part>(a: A, b: B, mut join: F) -> A {
    tabulate(|index| join(part(&a, index), part(&b, index)))
}

/// The mask of the lanes that pass the test.
#[library]
pub fn test_lanes<V: Vector, F: FnMut(V::Part) -> bool>(vector: V, mut test: F) -> V::Mask {
    tabulate(|index| mask_lane(test(part(&vector, index))))
}

#[library]
pub fn mask_lane<T: Prim>(test: bool) -> T {
    machine!(|m| T::wrap_register(to_mask_lane::<_, T>(test.0, m)))
}

#[library]
pub fn is_set<T: Prim>(lane: T) -> bool {
    machine!(|m| Val(from_mask_lane::<_, T>(register(lane, m), m)))
}

/// `&` or `|` of all of a mask's lanes.
#[library]
pub fn reduce_mask<O: Operation, K: Mask>(mask: K) -> bool {
    machine!(|m| {
        let tests = unpack::<_, K::Part, K>(mask, m);
        let first = from_mask_lane::<_, K::Part>(tests[0], m);
        Val(tests[1..K::LEN].iter().fold(first, |so_far, &lane| {
            let test = from_mask_lane::<_, K::Part>(lane, m);
            m.binary::<O, bool>(so_far, test)
        }))
    })
}

/// The parts of a type that has two.
#[library]
pub fn two<A: Parts>(whole: A) -> (A::Part, A::Part) {
    recast(whole)
}

#[library]
pub fn three<A: Parts>(whole: A) -> (A::Part, A::Part, A::Part) {
    recast(whole)
}

#[library]
pub fn four<A: Parts>(whole: A) -> (A::Part, A::Part, A::Part, A::Part) {
    recast(whole)
}
