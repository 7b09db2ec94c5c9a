//! The plain data that crosses between the host and a device.
//!
//! Most types have the host's layout on a device too. Rust does not say how it lays out an enum without a `#[repr]`, so a
//! type that holds one is *marshalled*: a device has it as [`memory_layout`](super::memory_layout) says, the host
//! writes it there scalar by scalar, and builds a new value from what it finds there afterwards.

use std::mem::MaybeUninit;

use gpu_compiler::scalar::Type;

use super::{Parameter, Prim, Primitive, Value, Whole, in_memory, memory_offset};

/// Plain data, which can be a buffer's element as well as a kernel's argument.
///
/// Numbers, `bool` and `char` have it, as do arrays, tuples, `Option`s and `Result`s of such types. A `Copy` struct or enum of
/// such fields gets it from `#[derive(DeviceCopy)]` or `#[device]`.
///
/// # Safety
/// Only the macros may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be in a device's memory",
    label = "not `DeviceCopy`",
    note = "numbers, `bool` and `char` can, as can arrays, tuples, `Option`s and `Result`s of them, but not references or heap memory",
    note = "a struct or an enum of your own can if all its fields can, and it has `#[derive(Clone, Copy, DeviceCopy)]`",
    note = "for the types of `glam`, `num-complex` and `half`, turn on the Cargo feature of `gpu-runtime` that has the crate's name"
)]
pub unsafe trait DeviceCopy: Parameter<ParameterKind = Whole> + Copy + Send + Sync + 'static {
    /// Whether a device's bytes may not be a valid value as they are, as with `bool` and enums.
    #[doc(hidden)]
    const NEEDS_REPAIR: bool = false;

    /// Makes a valid value of whatever bytes a device has left. Kernels take any bytes; only what Rust code is about to
    /// see needs this.
    ///
    /// # Safety
    /// `from` must be such bytes, and `to` be valid for writes. Unless they are the same, which they can be if the type
    /// has the host's layout, they must not overlap.
    #[doc(hidden)]
    #[inline]
    unsafe fn read_from_device(from: *const u8, to: *mut Self) {
        // SAFETY: the caller vouches for the pointers.
        unsafe { to.copy_from(from.cast(), 1) }
    }
}

/// Implements [`Parameter`] for plain data that has no parts to speak of.
macro_rules! whole {
    ($($ty:ty),*) => {$(
        // SAFETY: it is passed as one value.
        #[diagnostic::do_not_recommend]
        unsafe impl $crate::semantics::Parameter for $ty {
            type ParameterKind = $crate::semantics::Whole;
        }
    )*};
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        whole!($ty);
        // SAFETY: every bit pattern is a number.
        unsafe impl DeviceCopy for $ty {}
    )*};
}

numbers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);
whole!(bool, char, u128, i128);
#[cfg(feature = "half")]
whole!(half::f16, half::bf16);

macro_rules! repaired {
    ($($ty:ty: $bits:ty),*) => {$(
        // SAFETY: `from_scalar_word` makes a valid value of any word.
        unsafe impl DeviceCopy for $ty {
            const NEEDS_REPAIR: bool = true;

            #[inline]
            unsafe fn read_from_device(from: *const u8, to: *mut Self) {
                // SAFETY: the caller vouches for the pointers, and any bytes are an integer.
                unsafe { to.write(Self::from_scalar_word(from.cast::<$bits>().read().into())) }
            }
        }
    )*};
}

repaired!(bool: u8, char: u32);

// SAFETY: it writes every element.
#[diagnostic::do_not_recommend]
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {
    const NEEDS_REPAIR: bool = T::NEEDS_REPAIR;

    #[inline]
    unsafe fn read_from_device(from: *const u8, to: *mut Self) {
        // SAFETY: an array is its elements, one after another.
        unsafe { read_elements::<T>(from, to.cast(), N) }
    }
}

/// [`DeviceCopy::read_from_device`] for `count` values in a row.
///
/// # Safety
/// As for that, for each of them.
#[inline]
pub unsafe fn read_elements<T: DeviceCopy>(from: *const u8, to: *mut T, count: usize) {
    let size = const { in_memory::<T>().size };
    // SAFETY: each value is within both ranges.
    unsafe {
        if T::NEEDS_REPAIR && size > 0 {
            (0..count).for_each(|index| T::read_from_device(from.add(index * size), to.add(index)));
        } else if from != to.cast() {
            to.copy_from_nonoverlapping(from.cast(), count);
        }
    }
}

/// Writes values as a device has them.
///
/// # Safety
/// `to` must be valid for writes of that many. Where they are marshalled it must hold zeros, which the variants that a
/// value does not hold then keep.
#[inline]
pub unsafe fn write_elements<T: Value>(values: &[T], to: *mut u8) {
    if const { T::HAS_HOST_LAYOUT } {
        // SAFETY: the caller vouches for the room.
        return unsafe { to.copy_from_nonoverlapping(values.as_ptr().cast(), size_of_val(values)) };
    }
    for (index, value) in values.iter().enumerate() {
        value.visit_host_scalars(index * const { in_memory::<T>().size }, false, &mut |offset, ty, word| {
            // SAFETY: the scalar is inside its value.
            unsafe { to.add(offset).copy_from_nonoverlapping(word.to_le_bytes().as_ptr(), ty.size()) }
        });
    }
}

/// The position of the variant that an enum's bytes hold. As in a kernel, an unknown tag counts as the first variant's.
///
/// # Safety
/// `from` must be the bytes of a `T` that a device has left.
#[inline]
pub unsafe fn read_variant<T: DeviceCopy>(from: *const u8) -> usize {
    // SAFETY: an enum starts with its tag, which is an integer or, as a byte, a `bool`.
    let tag = unsafe {
        match T::VariantTag::SCALAR_TYPE {
            Type::Bool => (from.read() != 0).into(),
            _ => from.cast::<T::VariantTag>().read().into_scalar_word(),
        }
    };
    T::VARIANT_TABLE.variants.iter().position(|variant| variant.tag == tag).unwrap_or(0)
}

/// [`DeviceCopy::read_from_device`] for one field of the `T` at `from`.
///
/// # Safety
/// As for that, and the field at `INDEX` must be an `F` of the variant that the bytes hold.
#[inline]
pub unsafe fn read_field<T: DeviceCopy, F: DeviceCopy, const INDEX: usize>(from: *const u8, to: *mut F) {
    // SAFETY: the field is inside the value.
    unsafe { read_elements(from.add(const { memory_offset::<T>(INDEX) }), to, 1) }
}

/// [`read_field`] for an enum, whose fields have no addresses until it is built.
///
/// # Safety
/// As for that.
#[inline]
pub unsafe fn field_value<T: DeviceCopy, F: DeviceCopy, const INDEX: usize>(from: *const u8) -> F {
    let mut value = MaybeUninit::uninit();
    // SAFETY: the caller vouches for the field, and reading it leaves a valid value.
    unsafe {
        read_field::<T, F, INDEX>(from, value.as_mut_ptr());
        value.assume_init()
    }
}

/// Has its own `DEVICE_COPY` only if `T` has the trait, by which the derive tells whether it has done its job.
pub struct Derivation<T>(T);

impl<T: DeviceCopy> Derivation<T> {
    pub const DEVICE_COPY: () = ();
}
