//! Owned arrays in a device's memory.

use std::marker::PhantomData;

use gpu_intrinsics::{
    DeviceCopy,
    in_kernels::{Element, in_memory},
};

use super::{
    Allocation, Binding, BufferView, BufferViewMut, Copying, Elements,
    view::{check_shape, count},
};
use crate::{Device, Error, Result};

/// An array with `N` dimensions, from 0 to 4, in a device's memory.
///
/// It keeps its device alive, and is freed on drop, or once queued work is done with it. Every method that
/// touches the elements first waits for the queued work that it would race with.
///
/// ```
/// use gpu_runtime::prelude::*;
///
/// let mut buffer = Device::best()?.upload(&[1, 2, 3, 4])?;
/// buffer.view_mut(1..3)?.fill(9)?;
/// assert_eq!(buffer.to_vec()?, [1, 9, 9, 4]);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
pub struct Buffer<T, const N: usize = 1> {
    allocation: Allocation,
    shape: [usize; N],
    element: PhantomData<T>,
}

impl<T: DeviceCopy, const N: usize> Buffer<T, N> {
    /// Unless `zeroed`, the caller must write all elements before anything reads them.
    pub(crate) fn allocate(device: &Device, shape: [usize; N], zeroed: bool) -> Result<Self> {
        const { assert!(N <= 4, "a buffer has at most four dimensions") };
        let Element { size, align } = in_memory::<T>();
        let too_large =
            || Error::OutOfMemory(format!("{shape:?} elements of {size} bytes fit no address space"));
        let bytes = count(&shape).and_then(|count| count.checked_mul(size)).ok_or_else(too_large)?;
        let allocation = Allocation::new(device, bytes, align, zeroed)?;
        Ok(Self { allocation, shape, element: PhantomData })
    }

    fn holding(device: &Device, shape: [usize; N], source: Binding<'_>, rank: usize) -> Result<Self> {
        let mut buffer = Self::allocate(device, shape, false)?;
        Copying::new([source, buffer.as_view_mut().bind()], [rank, N])?.run()?;
        Ok(buffer)
    }

    /// # Safety
    /// The bytes must be that many `U`s, as for [`BufferView::whole`].
    pub(super) unsafe fn into_other<U, const M: usize>(self, shape: [usize; M]) -> Buffer<U, M> {
        Buffer { allocation: self.allocation, shape, element: PhantomData }
    }

    /// The whole buffer, for reading.
    #[inline]
    pub fn as_view(&self) -> BufferView<'_, T, N> {
        // SAFETY: the allocation was made for this shape, and is borrowed.
        unsafe { BufferView::whole(&self.allocation, self.shape) }
    }

    /// The whole buffer, for writing.
    #[inline]
    pub fn as_view_mut(&mut self) -> BufferViewMut<'_, T, N> {
        // SAFETY: the buffer is borrowed mutably.
        unsafe { BufferViewMut::new(self.as_view()) }
    }
}

impl<T: DeviceCopy> Buffer<T, 0> {
    /// Copies the value to the host.
    pub fn get(&self) -> Result<T> {
        Ok(self.to_vec()?[0])
    }
}

pub(super) fn shape_of<const N: usize>(array: &Binding<'_>) -> [usize; N] {
    std::array::from_fn(|axis| array.span().2[axis])
}

impl Device {
    /// A buffer with a copy of `elements`.
    pub fn upload<T: DeviceCopy>(&self, elements: &[T]) -> Result<Buffer<T>> {
        self.upload_shaped([elements.len()], elements)
    }

    /// A buffer of one value, for a `&T` or `&mut T` parameter.
    pub fn upload_value<T: DeviceCopy>(&self, value: T) -> Result<Buffer<T, 0>> {
        self.upload_shaped([], &[value])
    }

    /// A buffer of a shape such as `[rows, columns]`, with a copy of `elements`, row after row.
    pub fn upload_shaped<T: DeviceCopy, const N: usize>(
        &self,
        shape: [usize; N],
        elements: &[T],
    ) -> Result<Buffer<T, N>> {
        check_shape(elements.len(), &shape)?;
        Buffer::holding(self, shape, Binding::host(elements, shape), N)
    }

    /// A buffer with the shape and a copy of an array of the host or of any device.
    ///
    /// Nested arrays can be read at several ranks, so name the one that you mean:
    ///
    /// ```
    /// # use gpu_runtime::prelude::*;
    /// let matrix: Buffer<i32, 2> = Device::best()?.upload_array(&[[1, 2, 3], [4, 5, 6]])?;
    /// assert_eq!(matrix.shape(), [2, 3]);
    /// # Ok::<(), gpu_runtime::Error>(())
    /// ```
    pub fn upload_array<T: DeviceCopy, const N: usize>(
        &self,
        array: &(impl Elements<T, N> + ?Sized),
    ) -> Result<Buffer<T, N>> {
        let source = array.__bind();
        Buffer::holding(self, shape_of(&source), source, N)
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: DeviceCopy>(&self, len: usize) -> Result<Buffer<T>> {
        self.zeros_shaped([len])
    }

    /// A buffer of a shape such as `[rows, columns]`, whose bytes are all zero.
    pub fn zeros_shaped<T: DeviceCopy, const N: usize>(&self, shape: [usize; N]) -> Result<Buffer<T, N>> {
        Buffer::allocate(self, shape, true)
    }

    /// A buffer with the shape of an array of the host or of any device, whose bytes are all zero.
    pub fn zeros_like<T: DeviceCopy, const N: usize>(
        &self,
        array: &(impl Elements<T, N> + ?Sized),
    ) -> Result<Buffer<T, N>> {
        self.zeros_shaped(shape_of(&array.__bind()))
    }
}
