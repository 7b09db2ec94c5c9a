//! A variable with a copy on the host and one on a device.

use gpu_intrinsics::DeviceCopy;

use super::{Buffer, BufferView, BufferViewMut, view::check_shape};
use crate::{Device, Result};

/// One of the two copies of a [`Mirror`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The copy in host memory.
    Host,
    /// The copy in the device's memory.
    Device,
}

/// A value or an array with a copy on the host and one on a device, which knows which of them is stale.
///
/// Asking for a side brings it up to date if it is stale, and copies nothing otherwise. Asking for it
/// mutably makes the other side stale.
///
/// ```
/// use gpu_runtime::{Device, Mirror, Side};
///
/// let mut counts = Mirror::new(&Device::best()?, vec![1, 2, 3])?;
/// counts.on_device_mut()?.fill(7)?;
/// assert_eq!(counts.stale(), Some(Side::Host));
/// assert_eq!(counts.host()?, [7, 7, 7]);
/// assert_eq!(counts.stale(), None);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Mirror<T: DeviceCopy, const N: usize = 1> {
    host: Vec<T>,
    buffer: Buffer<T, N>,
    stale: Option<Side>,
}

impl<T: DeviceCopy> Mirror<T> {
    /// Mirrors an array.
    pub fn new(device: &Device, elements: impl Into<Vec<T>>) -> Result<Self> {
        let elements = elements.into();
        Self::with_shape(device, [elements.len()], elements)
    }
}

impl<T: DeviceCopy> Mirror<T, 0> {
    /// Mirrors a scalar or a struct.
    pub fn from_value(device: &Device, value: T) -> Result<Self> {
        Self::with_shape(device, [], [value])
    }

    /// The value, up to date.
    pub fn value(&mut self) -> Result<&T> {
        Ok(&self.host()?[0])
    }

    /// The value, up to date, for writing.
    pub fn value_mut(&mut self) -> Result<&mut T> {
        Ok(&mut self.host_mut()?[0])
    }
}

impl<T: DeviceCopy, const N: usize> Mirror<T, N> {
    /// Mirrors an array of a shape such as `[rows, columns]`, whose `elements` come row after row.
    pub fn with_shape(device: &Device, shape: [usize; N], elements: impl Into<Vec<T>>) -> Result<Self> {
        let host = elements.into();
        check_shape(host.len(), &shape)?;
        // Nothing reads the device's side while it is stale.
        Ok(Self { buffer: Buffer::allocate(device, shape, false)?, host, stale: Some(Side::Device) })
    }

    /// The extent of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.buffer.shape()
    }

    /// The device that holds the second copy.
    pub fn device(&self) -> &Device {
        self.buffer.device()
    }

    /// The side that is behind the other, if one is.
    pub fn stale(&self) -> Option<Side> {
        self.stale
    }

    /// Copies the host's side to the device, if the device's is stale.
    pub fn upload(&mut self) -> Result<()> {
        if self.stale == Some(Side::Device) {
            self.buffer.copy_from(&self.host)?;
            self.stale = None;
        }
        Ok(())
    }

    /// Copies the device's side to the host, if the host's is stale.
    pub fn download(&mut self) -> Result<()> {
        if self.stale == Some(Side::Host) {
            self.buffer.copy_to(&mut self.host)?;
            self.stale = None;
        }
        Ok(())
    }

    /// The host's side, up to date.
    pub fn host(&mut self) -> Result<&[T]> {
        self.download()?;
        Ok(&self.host)
    }

    /// The host's side, up to date, for writing.
    pub fn host_mut(&mut self) -> Result<&mut [T]> {
        self.download()?;
        self.stale = Some(Side::Device);
        Ok(&mut self.host)
    }

    /// The device's side, up to date: the argument for a parameter that a kernel reads.
    pub fn on_device(&mut self) -> Result<BufferView<'_, T, N>> {
        self.upload()?;
        Ok(self.buffer.as_view())
    }

    /// The device's side, up to date: the argument for a parameter that a kernel writes.
    pub fn on_device_mut(&mut self) -> Result<BufferViewMut<'_, T, N>> {
        self.upload()?;
        self.stale = Some(Side::Host);
        Ok(self.buffer.as_view_mut())
    }

    /// Replaces all elements with as many others, without first fetching the old ones from the device.
    pub fn assign(&mut self, elements: &[T]) -> Result<()> {
        if elements.len() != self.host.len() {
            let (given, len) = (elements.len(), self.host.len());
            return Err(crate::Error::InvalidInput(format!("cannot copy {given} elements into {len}")));
        }
        self.host.copy_from_slice(elements);
        self.stale = Some(Side::Device);
        Ok(())
    }
}
