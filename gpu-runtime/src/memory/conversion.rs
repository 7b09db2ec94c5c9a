//! The same memory in another shape, or as elements of another type.

use std::{any::type_name, fmt};

use gpu_intrinsics::{DeviceCopy, Int, Scalar, in_kernels::in_memory};

use super::{Buffer, BufferView, BufferViewMut, view::check_shape};
use crate::{Api, Error, Result, backend::Staging};

/// Why a buffer could not be reshaped or cast, with the buffer itself. `?` makes an [`Error`] of it.
pub struct ConversionError<B>(Box<(Error, B)>);

impl<B> ConversionError<B> {
    /// The buffer, as it was.
    pub fn into_buffer(self) -> B {
        self.0.1
    }
}

impl<B> From<ConversionError<B>> for Error {
    fn from(error: ConversionError<B>) -> Self {
        error.0.0
    }
}

impl<B> fmt::Debug for ConversionError<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.0.fmt(f)
    }
}

impl<B> fmt::Display for ConversionError<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.0.fmt(f)
    }
}

impl<B> std::error::Error for ConversionError<B> {}

impl<T: DeviceCopy, const N: usize> Buffer<T, N> {
    /// The same buffer in another shape, which must have as many elements. Nothing is copied.
    pub fn reshape<const M: usize>(self, shape: [usize; M]) -> Result<Buffer<T, M>, ConversionError<Self>> {
        self.convert(|view| view.reshape(shape))
    }

    /// The same buffer with elements of another type, as for [`BufferView::cast`]. Nothing is copied.
    pub fn cast<U: DeviceCopy>(self) -> Result<Buffer<U, N>, ConversionError<Self>> {
        self.convert(|view| view.cast())
    }

    fn convert<U, const M: usize>(
        self,
        convert: impl FnOnce(BufferView<'_, T, N>) -> Result<BufferView<'_, U, M>>,
    ) -> Result<Buffer<U, M>, ConversionError<Self>> {
        match convert(self.as_view()).map(|view| view.shape) {
            // SAFETY: there is such a view of the whole buffer.
            Ok(shape) => Ok(unsafe { self.into_other(shape) }),
            Err(error) => Err(ConversionError(Box::new((error, self)))),
        }
    }
}

impl<'a, T: DeviceCopy, const N: usize> BufferView<'a, T, N> {
    /// The same elements in another shape, which must have as many.
    pub fn reshape<const M: usize>(self, shape: [usize; M]) -> Result<BufferView<'a, T, M>> {
        const { assert!(M <= 4, "a buffer has at most four dimensions") };
        check_shape(self.len(), &shape)?;
        // SAFETY: these are the same elements.
        Ok(unsafe { BufferView::at(self.allocation, self.offset, shape) })
    }

    /// The same bytes as elements of another type. If that has another size, the last axis gets another extent.
    ///
    /// ```
    /// # use gpu_runtime::prelude::*;
    /// let pixels = Device::best()?.upload(&[0x0403_0201u32])?;
    /// assert_eq!(pixels.as_view().cast::<u8>()?.to_vec()?, [1, 2, 3, 4]);
    /// # Ok::<(), gpu_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// Both types must be made of numbers, without padding. The last axis must hold a whole number of the new
    /// elements, and the view must start at a multiple of their alignment.
    pub fn cast<U: DeviceCopy>(self) -> Result<BufferView<'a, U, N>> {
        let refuse = |why: fmt::Arguments<'_>| {
            Err(Error::InvalidInput(format!(
                "cannot cast `{}` to `{}`: {why}",
                type_name::<T>(),
                type_name::<U>()
            )))
        };
        for (name, is_plain) in [(type_name::<T>(), is_plain::<T>()), (type_name::<U>(), is_plain::<U>())] {
            if !is_plain {
                return refuse(format_args!("`{name}` is not made of numbers alone, without padding"));
            }
        }
        let (mut shape, size) = (self.shape, size_of::<U>());
        let row = shape.last().map_or(1, |&extent| extent).saturating_mul(size_of::<T>());
        match shape.last_mut() {
            Some(extent) if row.is_multiple_of(size) => *extent = row / size,
            None if row == size => {}
            _ => return refuse(format_args!("{row} bytes are not a whole number of elements of {size}")),
        }
        // OpenCL's handles are no addresses, and it aligns every buffer for its largest type.
        let start = self.allocation.start.plus(self.offset);
        let address =
            if self.device().info().api == Api::OpenCl { start.offset } else { start.pointer().addr() };
        if !self.is_empty() && !address.is_multiple_of(align_of::<U>()) {
            return refuse(format_args!(
                "the view does not start at a multiple of {} bytes",
                align_of::<U>()
            ));
        }
        // SAFETY: these are the same bytes, which are aligned, and of which each type takes any and leaves none undefined.
        Ok(unsafe { BufferView::at(self.allocation, self.offset, shape) })
    }
}

impl<'a, T: DeviceCopy, const N: usize> BufferViewMut<'a, T, N> {
    /// The same elements in another shape, which must have as many.
    pub fn reshape<const M: usize>(self, shape: [usize; M]) -> Result<BufferViewMut<'a, T, M>> {
        self.0.reshape(shape).map(BufferViewMut)
    }

    /// The same bytes as elements of another type, as for [`BufferView::cast`].
    pub fn cast<U: DeviceCopy>(self) -> Result<BufferViewMut<'a, U, N>> {
        self.0.cast().map(BufferViewMut)
    }
}

impl<'a, T: Scalar> BufferViewMut<'a, T> {
    /// The same numbers as integers of their size, which cannot fail.
    pub(crate) fn into_bits<U: Int>(self) -> BufferViewMut<'a, U> {
        assert!(size_of::<U>() == size_of::<T>() && align_of::<U>() <= align_of::<T>());
        // SAFETY: any bits are a valid number of either type.
        BufferViewMut(unsafe { BufferView::at(self.0.allocation, self.0.offset, self.0.shape) })
    }
}

/// Whether numbers fill all of a `T`, and there is at least one.
fn is_plain<T: DeviceCopy>() -> bool {
    if T::NEEDS_REPAIR {
        return false;
    }
    let (zeros, mut filled) = (Staging::zeroed(in_memory::<T>(), 1), 0);
    // SAFETY: any bytes are a valid value of a type that needs no repair.
    unsafe { &*zeros.start().cast::<T>() }.visit_host_scalars(0, false, &mut |_, ty, _| filled += ty.size());
    filled > 0 && filled == size_of::<T>()
}
