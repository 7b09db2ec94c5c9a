//! The free functions of `core::mem`, and in modules those of `core::array`, `core::slice` and `core::hint`.

use std::mem::Discriminant;

use gpu_macros::library;

use super::primitive::{default, element, recast, unspecified};
use crate::semantics::{self, Val, held_as, referent};

#[library]
pub fn swap<T>(a: &mut T, b: &mut T) {
    (*a, *b) = (*b, *a);
}

#[library]
pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

#[library]
pub fn take<T: Default>(place: &mut T) -> T {
    replace(place, default())
}

#[library]
pub fn drop<T>(_value: T) {}

#[library]
pub fn forget<T>(_value: T) {}

#[library]
pub fn identity<T>(value: T) -> T {
    value
}

#[library]
pub fn needs_drop<T: ?Sized>() -> bool {
    const { std::mem::needs_drop::<T>() }
}

/// How many of its `SequenceItem` the value consists of.
#[library]
fn items<T: ?Sized>(value: &T) -> usize {
    machine!(|m| {
        let is_sequence = typeid::of::<T>() != typeid::of::<T::SequenceItem>();
        Val(if is_sequence { referent(value, m).len(m) } else { m.constant(1) })
    })
}

#[library]
pub fn size_of_val<T: ?Sized>(value: &T) -> usize {
    items(value) * size_of::<T::SequenceItem>()
}

#[library]
pub fn align_of_val<T: ?Sized>(_value: &T) -> usize {
    align_of::<T::SequenceItem>()
}

#[library]
pub fn size_of<T>() -> usize {
    const { std::mem::size_of::<T>() }
}

#[library]
pub fn align_of<T>() -> usize {
    const { std::mem::align_of::<T>() }
}

held_as!([T: Value] Discriminant<T> => (T::VariantTag,));

#[library]
fn tag<T>(value: &T) -> T::VariantTag {
    machine!(|m| semantics::discriminant(referent(value, m), m))
}

#[library]
pub fn discriminant<T>(value: &T) -> Discriminant<T> {
    recast((tag(value),))
}

#[library]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut make: F) -> [T; N] {
    let mut array: [T; N] = unspecified();
    for index in 0..N {
        *recast::<_, &mut T>(element(&array, index)) = make(index);
    }
    array
}

pub mod arrays {
    use gpu_macros::library;

    use crate::library::primitive::{clone, recast};

    #[library]
    pub fn from_ref<T>(value: &T) -> &[T; 1] {
        recast(value)
    }

    #[library]
    pub fn from_mut<T>(value: &mut T) -> &mut [T; 1] {
        recast(value)
    }

    /// As in `std`, the last element gets the value itself.
    #[library]
    pub fn repeat<T, const N: usize>(value: T) -> [T; N] {
        super::from_fn(|index| if index + 1 < N { clone(&value) } else { value })
    }
}

pub mod slices {
    use gpu_macros::library;

    #[library]
    pub fn from_ref<T>(value: &T) -> &[T] {
        super::arrays::from_ref(value)
    }

    #[library]
    pub fn from_mut<T>(value: &mut T) -> &mut [T] {
        super::arrays::from_mut(value)
    }
}

/// `std` promises no effect of these on the code, and they make it no faster.
pub mod hint {
    use gpu_macros::library;

    #[library]
    pub fn black_box<T>(value: T) -> T {
        value
    }

    #[library]
    pub fn spin_loop() {}

    #[library]
    pub fn cold_path() {}

    #[library]
    pub fn select_unpredictable<T>(test: bool, a: T, b: T) -> T {
        if test { a } else { b }
    }

    #[library]
    pub unsafe fn assert_unchecked(holds: bool) {
        assume!(Panic, holds, "`assert_unchecked` was called with a condition that is false");
    }

    #[library]
    pub unsafe fn unreachable_unchecked() -> ! {
        panic!("`unreachable_unchecked` was reached")
    }
}
