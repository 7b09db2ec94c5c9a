//! The types that cross between the host and a device.

use super::{Prim, Value};

/// A type that can be a kernel's argument or a buffer's element.
///
/// Integers of up to 64 bits, floats, `bool` and arrays of them have it. For a `Copy` struct or enum of such
/// fields, give it a `#[repr]` and use `#[derive(DeviceCopy)]`.
///
/// # Safety
/// Only the derive may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot cross between the host and a device",
    label = "not `DeviceCopy`",
    note = "integers up to 64 bits, floats, `bool` and arrays of them can; pass a `Vec<T>` as `&[T]`, and a tuple's parts one by one",
    note = "a struct or enum of such fields needs `#[derive(Clone, Copy, DeviceCopy)]` and `#[repr(C)]`"
)]
pub unsafe trait DeviceCopy: Value + Copy + Send + Sync + 'static {
    /// Whether some bit patterns are invalid, as with `bool` and enums.
    #[doc(hidden)]
    const NEEDS_REPAIR: bool = false;

    /// Turns whatever bytes are at `value` into a valid `Self`, and leaves a valid one as it is. Kernels take
    /// any bytes; only what Rust code is about to see needs this.
    ///
    /// # Safety
    /// `value` must be valid for reads and writes.
    #[doc(hidden)]
    unsafe fn repair(_value: *mut Self) {}
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        // SAFETY: every bit pattern is a number.
        unsafe impl DeviceCopy for $ty {}
    )*};
}

numbers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

// SAFETY: `repair` leaves 0 or 1.
unsafe impl DeviceCopy for bool {
    const NEEDS_REPAIR: bool = true;

    unsafe fn repair(value: *mut Self) {
        // SAFETY: the caller vouches for the pointer, and any byte is a `u8`.
        unsafe { value.write(value.cast::<u8>().read() != 0) }
    }
}

// SAFETY: `repair` repairs every element.
#[diagnostic::do_not_recommend]
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {
    const NEEDS_REPAIR: bool = T::NEEDS_REPAIR;

    unsafe fn repair(value: *mut Self) {
        for index in 0..N {
            // SAFETY: the element is inside the array.
            unsafe { T::repair(value.cast::<T>().add(index)) }
        }
    }
}

/// Gives an enum that has an unknown tag its first variant's, and returns the variant's position.
///
/// # Safety
/// As for [`DeviceCopy::repair`].
pub unsafe fn repair_tag<T: DeviceCopy>(value: *mut T) -> usize {
    let table = T::VARIANT_TABLE;
    if !table.is_enum {
        return 0;
    }
    let tag = value.cast::<T::VariantTag>();
    // SAFETY: an enum that has a `#[repr]` starts with its tag, which is an integer.
    let word = unsafe { tag.read() }.into_scalar_word();
    table.variants.iter().position(|variant| variant.tag == word).unwrap_or_else(|| {
        // SAFETY: as above.
        unsafe { tag.write(Prim::from_scalar_word(table.variants[0].tag)) };
        0
    })
}

/// # Safety
/// As for [`DeviceCopy::repair`], and the field at `index` must be an `F` of the variant that `value` holds.
pub unsafe fn repair_field<T: DeviceCopy, F: DeviceCopy>(value: *mut T, index: usize) {
    // SAFETY: the field is inside the value.
    unsafe { F::repair(value.byte_add(T::VARIANT_TABLE.fields[index].1).cast()) }
}
