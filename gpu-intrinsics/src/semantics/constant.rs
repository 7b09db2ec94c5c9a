//! Literals, constants and statics: values that the host computes.

use gpu_compiler::scalar::Operation;
use gpu_macros::inline_all;

use super::{
    Direct, Handle, Indirect, Machine, Mark, Place, PlaceType, Primitive, Slot, Val, Value, Witness, read,
    stride,
};

#[inline_all]
pub fn constant<M: Machine, T: Value>(value: &T, _: Witness<T>, m: &mut M) -> Val<M, T> {
    value.lift_host_value(m)
}

/// Constants in memory. Unless they have the host's layout, they must be behind a constant's reference.
#[inline_all]
pub fn table<M: Machine, T: Value>(values: &[T], m: &mut M) -> Indirect<M> {
    Indirect(if const { T::HAS_HOST_LAYOUT } { m.table(values) } else { m.converted_table(values, None) })
}

/// Writes constants one after another, into a variable that has room for them.
#[inline]
pub fn write_host_values<M: Machine, T: Value>(values: &[T], to: Direct<M>, m: &mut M) {
    for (index, value) in values.iter().enumerate() {
        value.write_host_value(to.element(m.constant(index), stride::<M, T>(), m), m);
    }
}

/// How a place is about to be used.
#[derive(Clone, Copy)]
pub struct Access {
    pub writes: bool,
    /// Whether a reference to it may be kept.
    pub borrows: bool,
}

impl Access {
    pub const READ: Self = Self { writes: false, borrows: false };
    pub const BORROW: Self = Self { writes: false, borrows: true };
    pub const WRITE: Self = Self { writes: true, borrows: true };
}

/// Room for a copy of a small constant. Its size is fixed, since a frame with room for a table could overflow its stack.
pub type ConstantSlot<M> = Slot<M, [u64; 8]>;

/// A constant as a place. Rust may promote it to a static, so a reference to it must outlive `slot`.
#[inline_all]
pub fn constant_place<M: Machine, T: Value>(
    value: &T,
    _: Witness<T>,
    access: Access,
    mark: Mark,
    slot: &mut ConstantSlot<M>,
    m: &mut M,
) -> Place<M, T, Indirect<M>> {
    if T::HAS_HOST_LAYOUT && !access.writes {
        return value.static_place(m);
    }
    if const { !T::HAS_HOST_LAYOUT && size_of::<T>() > 256 } && !access.writes {
        return Place::sized(Indirect(m.converted_table(std::slice::from_ref(value), Some(mark))));
    }
    let lasting = access.borrows && !access.writes && T::REFERENCE_DEPTH == 0;
    let fits = const {
        size_of::<Slot<M, T>>() <= size_of::<ConstantSlot<M>>()
            && align_of::<Slot<M, T>>() <= align_of::<ConstantSlot<M>>()
    };
    let slot = if fits && !lasting { slot.as_mut_ptr().cast() } else { m.lasting_slot(mark) };
    let variable = T::new_variable(slot, m);
    value.write_host_value(variable, m);
    Place::sized(Indirect(variable.pointer(m)))
}

/// A type whose constants can be patterns.
pub trait Matched: PlaceType {
    #[inline]
    fn is_matched_by<M: Machine, H: Handle<M>>(&self, place: Place<M, Self, H>, m: &mut M) -> M::Reg<bool> {
        Self::places_equal(place, self.static_place(m), m)
    }
}

#[inline_all]
#[diagnostic::do_not_recommend]
impl<T: Value> Matched for T {
    fn is_matched_by<M: Machine, H: Handle<M>>(&self, place: Place<M, T, H>, m: &mut M) -> M::Reg<bool> {
        self.matches_place(place.handle, m)
    }
}

impl<T: Value> Matched for [T] {}

impl Matched for str {}

/// Whether a place matches a literal, a constant or a variant without fields.
#[inline_all]
pub fn matches_constant<M: Machine, T: Matched + ?Sized, H: Handle<M>>(
    place: Place<M, T, H>,
    value: &T,
    m: &mut M,
) -> M::Reg<bool> {
    value.is_matched_by(place, m)
}

/// One end of a range pattern.
#[inline_all]
pub fn within<O: Operation, M: Machine, T: Primitive, H: Handle<M>>(
    place: Place<M, T, H>,
    bound: T,
    m: &mut M,
) -> M::Reg<bool> {
    T::apply_comparison::<O, M>(read(place, m), bound.lift_host_value(m), m)
}
