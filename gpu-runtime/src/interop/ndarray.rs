//! ndarray's arrays as elements. One in the standard layout is used in place, and any other through a
//! dense copy, which is written back once the device is done with it.

use ::ndarray::{ArrayBase, ArrayRef, Data, DataMut, Dim, Dimension};
use gpu_intrinsics::DeviceCopy;

use crate::memory::{Binding, Sink, Source};

fn shape<T, D: Dimension, const N: usize>(array: &ArrayRef<T, D>) -> [usize; N] {
    std::array::from_fn(|axis| array.shape()[axis])
}

impl<T: DeviceCopy, const N: usize, How> Source<T, N, How> for ArrayRef<T, Dim<[usize; N]>>
where
    Dim<[usize; N]>: Dimension,
{
    fn __bind(&self) -> Binding<'_> {
        let shape: [usize; N] = shape(self);
        if let Some(elements) = self.as_slice() {
            return Binding::host(elements, shape);
        }
        let dense: Vec<T> = self.iter().copied().collect();
        // SAFETY: the binding owns the vector, whose elements do not move with it.
        Binding::host(unsafe { std::slice::from_raw_parts(dense.as_ptr(), dense.len()) }, shape)
            .owned_by(dense)
    }
}

impl<T: DeviceCopy, const N: usize, How> Sink<T, N, How> for ArrayRef<T, Dim<[usize; N]>>
where
    Dim<[usize; N]>: Dimension,
{
    fn __bind_mut(&mut self) -> Binding<'_> {
        let shape: [usize; N] = shape(self);
        if self.is_standard_layout() {
            return Binding::host_mut(self.as_slice_mut().unwrap_or_default(), shape);
        }
        let mut dense: Vec<T> = self.iter().copied().collect();
        // SAFETY: the binding owns the vector, whose elements do not move with it.
        let elements = unsafe { std::slice::from_raw_parts_mut(dense.as_mut_ptr(), dense.len()) };
        Binding::host_mut(elements, shape).owned_by(WriteBack { dense, array: self })
    }
}

struct WriteBack<'a, T: Copy, D: Dimension> {
    dense: Vec<T>,
    array: &'a mut ArrayRef<T, D>,
}

impl<T: Copy, D: Dimension> Drop for WriteBack<'_, T, D> {
    fn drop(&mut self) {
        self.array.iter_mut().zip(&self.dense).for_each(|(element, &value)| *element = value);
    }
}

impl<T: DeviceCopy, S: Data<Elem = T>, const N: usize, How> Source<T, N, How>
    for ArrayBase<S, Dim<[usize; N]>, T>
where
    Dim<[usize; N]>: Dimension,
{
    fn __bind(&self) -> Binding<'_> {
        <ArrayRef<T, _> as Source<T, N>>::__bind(self)
    }
}

impl<T: DeviceCopy, S: DataMut<Elem = T>, const N: usize, How> Sink<T, N, How>
    for ArrayBase<S, Dim<[usize; N]>, T>
where
    Dim<[usize; N]>: Dimension,
{
    fn __bind_mut(&mut self) -> Binding<'_> {
        <ArrayRef<T, _> as Sink<T, N>>::__bind_mut(self)
    }
}
