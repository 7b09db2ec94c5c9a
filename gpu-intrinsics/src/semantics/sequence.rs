//! Arrays and slices.

use std::slice::SliceIndex;

use gpu_compiler::{
    Element,
    scalar::{Type, Word, op},
};
use gpu_macros::inline_all;

use super::{
    Direct, Fat, Handle, Indirect, Layout, Machine, MachineExt, On, Place, PlaceType, Storage, Thin, Val,
    Value, Variable, Witness, assign, build, coerce, inspect, ops, place::copy, retype, stride, table,
    witness,
};

/// The cells of an array.
#[repr(C)]
pub struct ArrayCells<C, const N: usize>([C; N]);

copy!([C: Copy, const N: usize] ArrayCells<C, N>);

impl<C: Copy, const N: usize> Layout for ArrayCells<C, N> {
    const OFFSETS: &'static [usize] = &[];
}

/// The items of [`PlaceType`] that arrays and slices share.
macro_rules! sequence {
    () => {
        type Peeled = Self;
        type Known = ();
        type PeeledHandle<M: Machine, H: Handle<M>> = H;
        type SequenceItem = T;

        #[inline(always)]
        fn peel_place<M: Machine, H: Handle<M>>(place: Place<M, Self, H>, _: &mut M) -> Place<M, Self, H> {
            place
        }

        #[inline(always)]
        fn places_equal<M: Machine, A: Handle<M>, U: PlaceType + ?Sized, B: Handle<M>>(
            a: Place<M, Self, A>,
            b: Place<M, U, B>,
            m: &mut M,
        ) -> M::Reg<bool> {
            slices_equal(unsize(a, m), unsize(b, m), m)
        }
    };
}

// SAFETY: a slice is not a reference.
#[inline_all]
unsafe impl<T: Value> PlaceType for [T] {
    type PlaceTypeSize = Fat;
    sequence!();

    fn static_place<M: Machine>(&self, m: &mut M) -> Place<M, Self, Indirect<M>> {
        Place::new(table(self, m), m.constant(self.len()))
    }
}

// SAFETY: an array is not a reference, and has `N` elements.
#[inline_all]
unsafe impl<T: Value, const N: usize> PlaceType for [T; N] {
    type PlaceTypeSize = Thin;
    const FIXED_LEN: usize = N;
    sequence!();

    fn static_place<M: Machine>(&self, m: &mut M) -> Place<M, Self, Indirect<M>> {
        Place::sized(table(self, m))
    }
}

// SAFETY: the cells are those of the elements, one after another.
#[inline_all]
unsafe impl<T: Value, const N: usize> Value for [T; N] {
    type OnMachine<S: Storage> = S::Block<Self::CellLayout<S>>;
    type CellLayout<S: Storage> = ArrayCells<On<S, T>, N>;
    type VariantTag = u8;

    const HAS_HOST_LAYOUT: bool = T::HAS_HOST_LAYOUT;
    const MEMORY_LAYOUT: Option<Element> = match T::MEMORY_LAYOUT {
        Some(Element { size, align }) => Some(Element { size: size * N, align }),
        None => None,
    };
    const CLONE_IS_COPY: bool = T::CLONE_IS_COPY;

    fn visit_host_scalars(
        &self,
        offset: usize,
        in_variable: bool,
        scalar: &mut dyn FnMut(usize, Type, Word),
    ) {
        let stride =
            if in_variable { size_of::<On<super::Bytes, T>>() } else { super::in_memory::<T>().size };
        for (index, value) in self.iter().enumerate() {
            value.visit_host_scalars(offset + index * stride, in_variable, scalar);
        }
    }

    fn visit_leaf_types(leaf: &mut dyn FnMut(Option<Type>)) {
        T::visit_leaf_types(leaf);
    }

    fn copy_place<M: Machine, A: Handle<M>, B: Handle<M>>(from: A, to: B, m: &mut M) {
        m.count_to(N, |m, index| {
            T::copy_place(
                from.element(index, stride::<M, T>(), m),
                to.element(index, stride::<M, T>(), m),
                m,
            );
        });
    }

    fn clone_place<M: Machine, A: Handle<M>, B: Handle<M>>(from: A, to: B, m: &mut M) {
        m.count_to(N, |m, index| {
            T::clone_place(
                from.element(index, stride::<M, T>(), m),
                to.element(index, stride::<M, T>(), m),
                m,
            );
        });
    }

    fn write_host_value<M: Machine>(&self, to: Direct<M>, m: &mut M) {
        if const { T::HAS_HOST_LAYOUT } {
            return Self::copy_place(table(self, m), to, m);
        }
        super::write_host_values(self, to, m);
    }

    fn matches_place<M: Machine, H: Handle<M>>(&self, place: H, m: &mut M) -> M::Reg<bool> {
        inspect(self.lift_host_value(m), m, |constant, m| {
            Self::places_equal(Place::sized(place), Variable::<M, Self>::sized(constant), m)
        })
    }
}

/// A slice's place.
pub type SlicePlace<M, T> = Place<M, [T], Indirect<M>>;

#[inline_all]
fn unsize<M: Machine, S: PlaceType + ?Sized, H: Handle<M>>(
    place: Place<M, S, H>,
    m: &mut M,
) -> SlicePlace<M, S::SequenceItem> {
    Place::new(Indirect(place.handle.pointer(m)), place.len(m))
}

/// `slice[index]`, unchecked.
#[inline_all]
pub fn element<M: Machine, T: Value>(
    slice: SlicePlace<M, T>,
    index: M::Reg<usize>,
    m: &mut M,
) -> Place<M, T, Indirect<M>> {
    Place::sized(Indirect(m.element(slice.handle.0, index, stride::<M, T>())))
}

#[inline_all]
fn slices_equal<M: Machine, A: Value, B: Value>(
    a: SlicePlace<M, A>,
    b: SlicePlace<M, B>,
    m: &mut M,
) -> M::Reg<bool> {
    let same_len = Val::<M, bool>(m.compare::<op::Eq, usize>(a.len, b.len));
    inspect(same_len, m, |result, m| {
        inspect(0usize.lift_host_value(m), m, |counter, m| {
            let mut region = m.enter_loop();
            loop {
                let (index, so_far) = (counter.load::<usize>(m), result.load::<bool>(m));
                let more = m.compare::<op::Lt, usize>(index, a.len);
                let more = m.and(more, so_far);
                if !m.exit_unless(more, &mut region) {
                    break;
                }
                result.store::<bool>(A::places_equal(element(a, index, m), element(b, index, m), m), m);
                let one = m.constant(1usize);
                counter.store::<usize>(m.binary::<op::Add, usize>(index, one), m);
                if !m.repeats() {
                    break;
                }
            }
            m.leave(region);
        });
        result.load::<bool>(m)
    })
}

#[inline_all]
impl<T: Value> ops::Index<usize> for [T] {
    const INDEX_MUT_IS_ALIKE: bool = true;

    fn index_place<M: Machine, H: Handle<M>, Out: PlaceType + ?Sized>(
        place: Place<M, Self, H>,
        index: Val<M, usize>,
        m: &mut M,
    ) -> Place<M, Out, Indirect<M>> {
        let slice = unsize(place, m);
        let element = m.checked_element(slice.handle.0, index.0, slice.len, stride::<M, T>());
        // SAFETY: `Out` is the real operator's output, which is `T`.
        unsafe { retype(Place::<M, T, _>::sized(Indirect(element))) }
    }
}

impl<T: Value, I: Value + SliceIndex<[T]>> ops::IndexMut<I> for [T] where [T]: ops::Index<I> {}

#[inline_all]
impl<T: Value, I: Value, const N: usize> ops::Index<I> for [T; N]
where
    [T]: ops::Index<I>,
{
    const INDEX_MUT_IS_ALIKE: bool = <[T] as ops::Index<I>>::INDEX_MUT_IS_ALIKE;

    fn index_place<M: Machine, H: Handle<M>, Out: PlaceType + ?Sized>(
        place: Place<M, Self, H>,
        index: Val<M, I>,
        m: &mut M,
    ) -> Place<M, Out, Indirect<M>> {
        <[T] as ops::Index<I>>::index_place(unsize(place, m), index, m)
    }
}

impl<T: Value, I: Value + SliceIndex<[T]>, const N: usize> ops::IndexMut<I> for [T; N] where [T]: ops::Index<I>
{}

#[inline_all]
impl<T: ops::Default, const N: usize> ops::Default for [T; N] {
    fn write_default<M: Machine>(to: Direct<M>, m: &mut M) {
        m.count_to(N, |m, index| T::write_default(to.element(index, stride::<M, T>(), m), m));
    }
}

/// `[value; N]`
#[inline_all]
pub fn repeat<M: Machine, A: Value, T: Value, const N: usize>(
    value: Val<M, A>,
    _: Witness<[T; N]>,
    m: &mut M,
) -> Val<M, [T; N]> {
    inspect(coerce(value, witness::<T>(), m), m, |value, m| {
        build(m, |array, m| {
            m.count_to(N, |m, index| T::copy_place(value, array.element(index, stride::<M, T>(), m), m))
        })
    })
}

/// Sets one element of an array literal.
#[inline_all]
pub fn set_element<M: Machine, A: Value, T: Value, const N: usize>(
    value: Val<M, A>,
    array: Place<M, [T; N], Direct<M>>,
    index: usize,
    m: &mut M,
) {
    let handle = array.handle.element(m.constant(index), stride::<M, T>(), m);
    assign(value, Place::<M, T, _>::sized(handle), m);
}

/// Whether a slice pattern with `count` elements fits, with a `..` or without.
#[inline_all]
pub fn has_len<M: Machine, S: PlaceType + ?Sized, H: Handle<M>>(
    place: Place<M, S, H>,
    count: usize,
    rest: bool,
    m: &mut M,
) -> M::Reg<bool> {
    let len = place.len(m);
    if rest { m.compare_to::<op::Ge, usize>(len, count) } else { m.compare_to::<op::Eq, usize>(len, count) }
}

#[inline_all]
fn len_minus<M: Machine>(len: M::Reg<usize>, count: usize, m: &mut M) -> M::Reg<usize> {
    let count = m.constant(count);
    m.binary::<op::Sub, usize>(len, count)
}

/// The element of a slice pattern that has `before` others in front of it.
#[inline_all]
pub fn from_start<M: Machine, S: PlaceType + ?Sized, H: Handle<M>>(
    place: Place<M, S, H>,
    before: usize,
    m: &mut M,
) -> Place<M, S::SequenceItem, H> {
    Place::sized(place.handle.element(m.constant(before), stride::<M, S::SequenceItem>(), m))
}

/// The element of a slice pattern that has `after` others behind it.
#[inline_all]
pub fn from_end<M: Machine, S: PlaceType + ?Sized, H: Handle<M>>(
    place: Place<M, S, H>,
    after: usize,
    m: &mut M,
) -> Place<M, S::SequenceItem, Indirect<M>> {
    let slice = unsize(place, m);
    element(slice, len_minus(slice.len, after + 1, m), m)
}

/// The `..` of a slice pattern.
#[inline_all]
pub fn between<M: Machine, S: PlaceType + ?Sized, H: Handle<M>>(
    place: Place<M, S, H>,
    before: usize,
    after: usize,
    m: &mut M,
) -> SlicePlace<M, S::SequenceItem> {
    let slice = unsize(place, m);
    Place::new(element(slice, m.constant(before), m).handle, len_minus(slice.len, before + after, m))
}
