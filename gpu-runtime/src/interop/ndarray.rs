//! ndarray's arrays as elements. One is used in place if it has the standard layout, or if a strided view is wanted and no
//! stride is negative. Any other goes through a dense copy, which is written back once the device is done with it.

use ::ndarray::{ArrayBase, ArrayRef, Data, DataMut, Dim, Dimension};
use gpu_intrinsics::{DeviceCopy, in_kernels::Axes};

use crate::memory::{Binding, Bindings, Sink, Source};

fn shape<T, D: Dimension, const N: usize>(array: &ArrayRef<T, D>) -> [usize; N] {
    std::array::from_fn(|axis| array.shape()[axis])
}

fn axes<T, D: Dimension, const N: usize>(array: &ArrayRef<T, D>) -> Option<Axes<N>> {
    let strides = std::array::from_fn(|axis| array.strides()[axis].unsigned_abs());
    let is_forward =
        array.shape().iter().zip(array.strides()).all(|(&extent, &stride)| extent <= 1 || stride >= 0);
    is_forward.then(|| Axes { shape: shape(array), strides })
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

    fn __push_strided<'a>(&'a self, bindings: &mut Bindings<'a>) {
        match axes::<_, _, N>(self) {
            // SAFETY: these are the array's elements, which are borrowed.
            Some(axes) => unsafe { bindings.push_host(self.as_ptr().cast_mut(), axes, false) },
            None => bindings.push_dense::<N>(<Self as Source<T, N>>::__bind(self)),
        }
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

    fn __push_strided_mut<'a>(&'a mut self, bindings: &mut Bindings<'a>) {
        match axes::<_, _, N>(self) {
            // SAFETY: these are the array's elements, which are borrowed mutably, and ndarray lets none of them overlap.
            Some(axes) => unsafe { bindings.push_host(self.as_mut_ptr(), axes, true) },
            None => bindings.push_dense::<N>(<Self as Sink<T, N>>::__bind_mut(self)),
        }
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

    fn __push_strided<'a>(&'a self, bindings: &mut Bindings<'a>) {
        <ArrayRef<T, _> as Source<T, N>>::__push_strided(self, bindings);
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

    fn __push_strided_mut<'a>(&'a mut self, bindings: &mut Bindings<'a>) {
        <ArrayRef<T, _> as Sink<T, N>>::__push_strided_mut(self, bindings);
    }
}
