//! `core::mem` and `core::array`.

use gpu_macros::library;

use super::primitive::{default, element, recast, unspecified};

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
pub fn size_of<T>() -> usize {
    const { std::mem::size_of::<T>() }
}

#[library]
pub fn align_of<T>() -> usize {
    const { std::mem::align_of::<T>() }
}

#[library]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut make: F) -> [T; N] {
    let mut array: [T; N] = unspecified();
    for index in 0..N {
        *recast::<_, &mut T>(element(&array, index)) = make(index);
    }
    array
}
