//! Parts of buffers, and the methods that they share with whole ones.

use std::{
    fmt,
    marker::PhantomData,
    ops::{Bound, RangeBounds},
};

use gpu_intrinsics::{DeviceCopy, in_kernels::in_memory};

use super::{
    Access, Allocation, Binding, Buffer, Copying, Elements, ElementsMut, Flat, Sink, Source, Strided,
    StridedBufferView, StridedBufferViewMut, binding::extents, filling, room_for,
};
use crate::{
    Device, Error, Result,
    backend::{Command, Operand, Place},
};

/// A part of a [`Buffer`], for reading. It is what `&[T]` is to a `Vec<T>`.
pub struct BufferView<'a, T, const N: usize = 1> {
    pub(super) allocation: &'a Allocation,
    /// In bytes.
    pub(super) offset: usize,
    pub(super) shape: [usize; N],
    element: PhantomData<T>,
}

/// A part of a [`Buffer`], for reading and writing. It is what `&mut [T]` is to a `Vec<T>`.
pub struct BufferViewMut<'a, T, const N: usize = 1>(pub(super) BufferView<'a, T, N>);

impl<T, const N: usize> Clone for BufferView<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for BufferView<'_, T, N> {}

/// The number of elements in a shape, unless it or that of a part overflows.
pub(super) fn count(shape: &[usize]) -> Option<usize> {
    let filled = shape.iter().try_fold(1usize, |count, &extent| count.checked_mul(extent.max(1)))?;
    Some(if shape.contains(&0) { 0 } else { filled })
}

pub(super) fn check_shape(len: usize, shape: &[usize]) -> Result<()> {
    if count(shape) == Some(len) {
        return Ok(());
    }
    Err(Error::InvalidInput(format!("{len} elements do not have the shape {shape:?}")))
}

impl<'a, T: DeviceCopy, const N: usize> BufferView<'a, T, N> {
    /// # Safety
    /// The allocation must hold that many elements, and nothing but queued work may write them for `'a`.
    pub(crate) unsafe fn whole(allocation: &'a Allocation, shape: [usize; N]) -> Self {
        // SAFETY: the caller's.
        unsafe { Self::at(allocation, 0, shape) }
    }

    /// # Safety
    /// As for `whole`, of the bytes from `offset`, which must be aligned for a `T`.
    pub(crate) unsafe fn at(allocation: &'a Allocation, offset: usize, shape: [usize; N]) -> Self {
        Self { allocation, offset, shape, element: PhantomData }
    }

    pub(crate) fn access(self, writes: bool) -> Access<'a> {
        Access {
            allocation: self.allocation,
            bytes: self.offset..self.offset + self.len() * const { in_memory::<T>().size },
            writes,
        }
    }

    #[inline]
    pub(crate) fn bind(self) -> Binding<'a> {
        self.binding(false)
    }

    #[inline]
    pub(super) fn binding(self, mutable: bool) -> Binding<'a> {
        let (access, place) = (self.access(mutable), Place::Device(self.allocation.start.plus(self.offset)));
        let operand = Operand::Elements {
            place,
            bytes: access.bytes.len(),
            extents: extents(self.shape),
            mutable,
            is_span: false,
        };
        Binding { operand, access: Some(access), epilogue: None, irregular: None }
    }

    fn part(mut self, range: impl RangeBounds<usize>) -> Result<Self> {
        const { assert!(N > 0, "a single value has no parts") };
        let len = self.shape[0];
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => len as u128,
        };
        if start > end || end > len as u128 {
            return Err(Error::InvalidInput(format!(
                "the range {start}..{end} is not within a length of {len}"
            )));
        }
        self.offset += start as usize * self.shape[1..].iter().product::<usize>() * in_memory::<T>().size;
        self.shape[0] = (end - start) as usize;
        Ok(self)
    }

    /// A copy of this view.
    pub fn as_view(&self) -> BufferView<'a, T, N> {
        *self
    }
}

impl<'a, T: DeviceCopy, const N: usize> BufferViewMut<'a, T, N> {
    /// # Safety
    /// Nothing but queued work may use the view's elements for `'a`.
    pub(crate) unsafe fn new(view: BufferView<'a, T, N>) -> Self {
        Self(view)
    }

    #[inline]
    pub(crate) fn bind(self) -> Binding<'a> {
        self.0.binding(true)
    }

    pub(crate) fn into_view(self) -> BufferView<'a, T, N> {
        self.0
    }

    /// The same elements, for reading.
    pub fn as_view(&self) -> BufferView<'_, T, N> {
        self.0
    }

    /// The same elements, for a shorter time.
    pub fn as_view_mut(&mut self) -> BufferViewMut<'_, T, N> {
        BufferViewMut(self.0)
    }
}

/// Lets a function take a reference to a buffer or a view, or a view itself.
macro_rules! conversions {
    ($($from:ty => $view:ident by $method:ident;)*) => {$(
        impl<'a, T: DeviceCopy, const N: usize> From<$from> for $view<'a, T, N> {
            fn from(array: $from) -> Self {
                array.$method()
            }
        }
    )*};
}

conversions! {
    &'a Buffer<T, N> => BufferView by as_view;
    &'a mut Buffer<T, N> => BufferView by as_view;
    &'a BufferView<'_, T, N> => BufferView by as_view;
    &'a BufferViewMut<'_, T, N> => BufferView by as_view;
    BufferViewMut<'a, T, N> => BufferView by into_view;
    &'a mut Buffer<T, N> => BufferViewMut by as_view_mut;
    &'a mut BufferViewMut<'_, T, N> => BufferViewMut by as_view_mut;
}

/// The methods for reading, of a type with `as_view`, whose views live for `$life`.
macro_rules! readable {
    ($type:ident $(<$own:lifetime>)?, $life:lifetime) => {
        impl<$($own,)? T: DeviceCopy, const N: usize> $type<$($own,)? T, N> {
            /// The number of elements, along all axes together.
            pub fn len(&self) -> usize {
                self.shape().iter().product()
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The extent of each axis. The last varies fastest, as in `[rows, columns]`.
            pub fn shape(&self) -> [usize; N] {
                self.as_view().shape
            }

            /// The device that holds the elements.
            pub fn device(&self) -> &$life Device {
                &self.as_view().allocation.device
            }

            /// A range of the first axis: elements, rows or planes.
            pub fn view(&self, range: impl RangeBounds<usize>) -> Result<BufferView<$life, T, N>> {
                self.as_view().part(range)
            }

            /// The same elements as a view that can be transposed, and cut along any axis.
            pub fn strided(&self) -> StridedBufferView<$life, T, N> {
                self.as_view().into()
            }

            /// The transpose, as a strided view.
            pub fn t(&self) -> StridedBufferView<$life, T, N> {
                self.strided().t()
            }

            /// Copies the elements to the host, in the order of memory.
            pub fn to_vec(&self) -> Result<Vec<T>> {
                to_vec(self.as_view())
            }

            /// A new buffer on the same device, with a copy of the elements.
            pub fn try_clone(&self) -> Result<Buffer<T, N>> {
                self.device().upload_array(self)
            }

            /// Copies the elements into existing storage, on the host or on any device.
            ///
            /// It must have the same shape, or else another rank and as many elements.
            pub fn copy_to<const M: usize>(&self, target: &mut (impl ElementsMut<T, M> + ?Sized)) -> Result<()> {
                Copying::new([self.as_view().bind(), target.__bind_mut()], [N, M])?.run()
            }
        }

        impl<$($own,)? T: DeviceCopy, const N: usize> Source<T, N> for $type<$($own,)? T, N> {
            #[inline]
            fn __bind(&self) -> Binding<'_> {
                self.as_view().bind()
            }
        }

        impl<$($own,)? T: DeviceCopy, const N: usize> Source<T, N, Strided> for $type<$($own,)? T, N> {
            #[inline]
            fn __bind(&self) -> Binding<'_> {
                self.as_view().bind()
            }
        }

        impl<$($own,)? T: DeviceCopy, const N: usize> Source<T, 1, Flat> for $type<$($own,)? T, N> {
            #[inline]
            fn __bind(&self) -> Binding<'_> {
                self.as_view().bind().flat()
            }
        }

        impl<$($own,)? T: DeviceCopy, const N: usize> fmt::Debug for $type<$($own,)? T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($type)).field("shape", &self.shape()).field("device", self.device()).finish()
            }
        }
    };
}

/// The methods for writing, of a type with `as_view_mut`.
macro_rules! writable {
    ($type:ident $(<$own:lifetime>)?) => {
        impl<T: DeviceCopy, const N: usize> $type<$($own,)? T, N> {
            /// A range of the first axis, for writing.
            pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<BufferViewMut<'_, T, N>> {
                self.as_view_mut().0.part(range).map(BufferViewMut)
            }

            /// The same elements as a strided view, for writing.
            pub fn strided_mut(&mut self) -> StridedBufferViewMut<'_, T, N> {
                self.as_view_mut().into()
            }

            /// The parts before and from `mid` along the first axis, which can be written at once.
            pub fn split_at_mut(&mut self, mid: usize) -> Result<(BufferViewMut<'_, T, N>, BufferViewMut<'_, T, N>)> {
                let whole = self.as_view_mut().0;
                Ok((BufferViewMut(whole.part(..mid)?), BufferViewMut(whole.part(mid..)?)))
            }

            /// Overwrites the elements with those of the host or of any device.
            ///
            /// The source must have the same shape, or else another rank and as many elements.
            pub fn copy_from<const M: usize>(&mut self, source: &(impl Elements<T, M> + ?Sized)) -> Result<()> {
                Copying::new([source.__bind(), self.as_view_mut().bind()], [M, N])?.run()
            }

            /// Sets every element to `value`.
            pub fn fill(&mut self, value: T) -> Result<()> {
                fill(self.as_view_mut(), Some(value))
            }

            /// Sets every byte to zero.
            pub fn zero(&mut self) -> Result<()> {
                fill(self.as_view_mut(), None)
            }
        }

        impl<T: DeviceCopy, const N: usize> Sink<T, N> for $type<$($own,)? T, N> {
            #[inline]
            fn __bind_mut(&mut self) -> Binding<'_> {
                self.as_view_mut().bind()
            }
        }

        impl<T: DeviceCopy, const N: usize> Sink<T, N, Strided> for $type<$($own,)? T, N> {
            #[inline]
            fn __bind_mut(&mut self) -> Binding<'_> {
                self.as_view_mut().bind()
            }
        }

        impl<T: DeviceCopy, const N: usize> Sink<T, 1, Flat> for $type<$($own,)? T, N> {
            #[inline]
            fn __bind_mut(&mut self) -> Binding<'_> {
                self.as_view_mut().bind().flat()
            }
        }
    };
}

readable!(Buffer, '_);
readable!(BufferView<'a>, 'a);
readable!(BufferViewMut<'a>, '_);
writable!(Buffer);
writable!(BufferViewMut<'_>);

fn to_vec<T: DeviceCopy, const N: usize>(view: BufferView<'_, T, N>) -> Result<Vec<T>> {
    let len = view.len();
    let mut elements = room_for::<T>(len)?;
    let room = Binding::host_uninit(&mut elements.spare_capacity_mut()[..len]);
    Copying::new([view.bind(), room], [N, 1])?.run()?;
    // SAFETY: the copy wrote all `len` elements, and its binding has been dropped.
    unsafe { elements.set_len(len) };
    Ok(elements)
}

fn fill<T: DeviceCopy, const N: usize>(view: BufferViewMut<'_, T, N>, value: Option<T>) -> Result<()> {
    let device = view.0.device();
    let (bindings, transfer) = filling(view.bind(), value);
    // SAFETY: the transfer covers the binding, which is on this device.
    transfer.map_or(Ok(()), |transfer| unsafe { bindings.run(device, Command::Transfer(transfer)) })
}
