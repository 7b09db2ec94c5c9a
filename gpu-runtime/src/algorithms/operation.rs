//! The operations that algorithms take.

use crate::prelude::*;

/// An associative operation with an identity, for reductions and scans.
///
/// [`device_fn!`](crate::device_fn) makes one of a closure. For a type of your own, put `#[device]` on the impl.
/// The value goes to the device, so its fields can hold parameters.
///
/// ```
/// use gpu_runtime::{algorithms::{self, Combine}, prelude::*};
///
/// #[derive(Clone, Copy, DeviceCopy)]
/// #[repr(C)]
/// struct ProductModulo(u64);
///
/// #[device]
/// impl Combine<u64> for ProductModulo {
///     const COMMUTES: bool = true;
///
///     fn identity(&self) -> u64 {
///         1
///     }
///
///     fn combine(&self, left: u64, right: u64) -> u64 {
///         left * right % self.0
///     }
/// }
///
/// let values = Device::best()?.upload(&[4, 5, 6])?;
/// assert_eq!(algorithms::reduce(&values, ProductModulo(100))?, 20);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
#[device]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operation that combines two `{T}`s",
    note = "give a closure its identity in `gpu_runtime::device_fn!`, as in `device_fn!(0, |a, b| a + b)`"
)]
pub trait Combine<T>: DeviceCopy {
    /// Whether the operands may be swapped, which allows faster reductions. Otherwise `left` always stands for
    /// the earlier elements.
    const COMMUTES: bool = false;

    /// The value that leaves any other unchanged, on either side.
    fn identity(&self) -> T;

    /// The operation.
    fn combine(&self, left: T, right: T) -> T;
}

/// A function of one element, or with a tuple as `Input` of a pair.
///
/// [`device_fn!`](crate::device_fn) makes one of a closure. For a type of your own, put `#[device]` on the impl.
/// The value goes to the device, so its fields can hold parameters.
///
/// ```
/// use gpu_runtime::{algorithms::{self, Map}, prelude::*};
///
/// #[derive(Clone, Copy, DeviceCopy)]
/// #[repr(C)]
/// struct AddScaled(f32);
///
/// #[device]
/// impl Map<(f32, f32)> for AddScaled {
///     type Output = f32;
///
///     fn apply(&self, (y, x): (f32, f32)) -> f32 {
///         y + self.0 * x
///     }
/// }
///
/// let device = Device::best()?;
/// let (mut y, x) = (device.upload(&[1.0, 2.0])?, device.upload(&[10.0, 20.0])?);
/// algorithms::zip_map_in_place(&mut y, &x, AddScaled(0.5))?;
/// assert_eq!(y.to_vec()?, [6.0, 12.0]);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
#[device]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a function of `{Input}` that an algorithm can take",
    note = "wrap a closure in `gpu_runtime::device_fn!`; here it can capture only plain data, and `offload!` takes the rest"
)]
pub trait Map<Input>: DeviceCopy {
    /// What the function returns.
    type Output: DeviceCopy;

    /// The function.
    fn apply(&self, input: Input) -> Self::Output;
}

/// Addition, which wraps for integers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceCopy)]
#[repr(C)]
pub struct Sum;

#[device]
impl<T: Scalar> Combine<T> for Sum {
    const COMMUTES: bool = true;

    fn identity(&self) -> T {
        T::ZERO
    }

    fn combine(&self, left: T, right: T) -> T {
        left + right
    }
}

/// The lesser number. For floats it is `f32::min`, whose identity is NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceCopy)]
#[repr(C)]
pub struct Min;

#[device]
impl<T: Scalar> Combine<T> for Min {
    const COMMUTES: bool = true;

    fn identity(&self) -> T {
        nan_or(T::MAX)
    }

    fn combine(&self, left: T, right: T) -> T {
        left.min(right)
    }
}

/// The greater number. For floats it is `f32::max`, whose identity is NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceCopy)]
#[repr(C)]
pub struct Max;

#[device]
impl<T: Scalar> Combine<T> for Max {
    const COMMUTES: bool = true;

    fn identity(&self) -> T {
        nan_or(T::MIN)
    }

    fn combine(&self, left: T, right: T) -> T {
        left.max(right)
    }
}

pub(super) const fn is_float<T: Scalar>() -> bool {
    T::SCALAR_TYPE.is_float()
}

#[device]
fn nan_or<T: Scalar>(integer: T) -> T {
    if const { is_float::<T>() } { T::from_f32(f32::NAN) } else { integer }
}

/// Leaves an element as it is.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Same;

#[device]
impl<T: DeviceCopy> Map<T> for Same {
    type Output = T;

    fn apply(&self, input: T) -> T {
        input
    }
}

/// An element as an index.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub(super) struct AsIndex;

#[device]
impl<T: Int> Map<T> for AsIndex {
    type Output = usize;

    fn apply(&self, input: T) -> usize {
        as_index(input)
    }
}

/// `as usize`, except that a 128-bit integer that does not fit is past the end of any slice.
#[device]
pub(super) fn as_index<T: Int>(index: T) -> usize {
    if T::BITS > usize::BITS && index.unbounded_shr(usize::BITS) != T::ZERO {
        usize::MAX
    } else {
        index.to_usize()
    }
}
