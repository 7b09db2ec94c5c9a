//! Where an algorithm's kernels run, and its temporary buffers.

use std::{
    any::Any,
    mem::MaybeUninit,
    ops::{Deref, DerefMut},
};

use gpu_compiler::Element;

use crate::{
    BufferView, BufferViewMut, Launch, Pinned, Result, Stream,
    backend::{Address, Staging},
    device::Kept,
    in_kernels::in_memory,
    lock,
    memory::{Access, Allocation},
    prelude::*,
};

/// Dropping a buffer that queued work uses costs its stream a marker, which takes as long as a short kernel. So
/// a stream keeps this many temporary buffers, of up to this size, for its next algorithms.
const KEPT_BUFFERS: usize = 16;
const KEPT_BYTES: usize = 4 << 20;

#[derive(Clone, Copy)]
pub enum Executor<'a> {
    /// Waits for each kernel. On the host that costs nothing, and uses the caller's rayon pool.
    Waiting(&'a Device),
    /// A stream that the call waits for at its end, so a kernel on host memory may as well wait too.
    Spare(&'a Stream),
    Stream(&'a Stream),
}

/// Runs an algorithm, and waits for it once.
pub(super) fn wait(device: &Device, algorithm: impl FnOnce(Executor<'_>) -> Result<()>) -> Result<()> {
    if device.is_host() {
        return algorithm(Executor::Waiting(device));
    }
    let stream = Stream::spare(device)?;
    stream.scope(|_| algorithm(Executor::Spare(&stream)))
}

/// As [`wait`], for an algorithm that writes one value.
pub(crate) fn wait_for<T: DeviceCopy>(
    device: &Device,
    algorithm: impl FnOnce(Executor<'_>, BufferViewMut<'_, T, 0>) -> Result<()>,
) -> Result<T> {
    let (mut algorithm, mut value) = (Some(algorithm), MaybeUninit::<T>::uninit());
    let bytes = wait_for_bytes(device, in_memory::<T>(), &mut |on, bytes| {
        algorithm.take().expect("it runs once")(on, typed(bytes, []))
    })?;
    // SAFETY: any bytes of a device are read as a valid value.
    unsafe {
        T::read_from_device(bytes.start(), value.as_mut_ptr());
        Ok(value.assume_init())
    }
}

/// An algorithm's result as bytes. Code that knows no type is not compiled again in each program.
pub(super) type Bytes<'a> = BufferViewMut<'a, u8>;

/// The bytes as values, for kernels to write and read.
pub(super) fn typed<T: DeviceCopy, const N: usize>(
    bytes: Bytes<'_>,
    shape: [usize; N],
) -> BufferViewMut<'_, T, N> {
    assert!(bytes.len() == shape.iter().product::<usize>() * in_memory::<T>().size);
    let Access { allocation, bytes, .. } = bytes.into_view().access(true);
    // SAFETY: it takes the place of the view. Kernels take any bytes, and a buffer is aligned for every scalar.
    unsafe { BufferViewMut::new(BufferView::at(allocation, bytes.start, shape)) }
}

fn wait_for_bytes(
    device: &Device,
    element: Element,
    algorithm: &mut dyn FnMut(Executor<'_>, Bytes<'_>) -> Result<()>,
) -> Result<Staging> {
    let value = Staging::zeroed(element, 1);
    // SAFETY: it has that many bytes, which are zeros, and nothing else refers to them.
    let bytes = unsafe { std::slice::from_raw_parts_mut(value.start(), element.size) };
    if device.is_host() {
        let mut result = Buffer::allocate(device, [element.size], true)?;
        algorithm(Executor::Waiting(device), result.as_view_mut())?;
        return result.copy_to(bytes).map(|()| value);
    }
    // A copy to any other memory blocks on CUDA, and the fault report would then take a second round trip.
    let suits = |kept: &Pinned<u8>| kept.len() == element.size;
    let mut pinned = Temporary::new(Some(device.pinned_values()), suits, || device.pinned(0, element.size))?;
    let stream = Stream::spare(device)?;
    if device.backend().maps_pinned_memory() {
        // The last kernel writes to the host itself, since a copy after it would take as long as another kernel.
        let mapped = Allocation::borrowed(device.clone(), Address::new(pinned.as_mut_ptr()));
        // SAFETY: the bytes are aligned as the driver allocates them, and nothing else uses them until `mapped` is dropped.
        let result = unsafe { BufferViewMut::new(BufferView::at(&mapped, 0, [element.size])) };
        stream.scope(|_| algorithm(Executor::Spare(&stream), result))?;
    } else {
        let mut result = Buffer::allocate(device, [element.size], false)?;
        stream.scope(|scope| {
            algorithm(Executor::Spare(&stream), result.as_view_mut())?;
            scope.download(&result, &mut *pinned)
        })?;
    }
    bytes.copy_from_slice(&pinned);
    Ok(value)
}

impl<'a> Executor<'a> {
    pub fn device(self) -> &'a Device {
        match self {
            Self::Waiting(device) => device,
            Self::Spare(stream) | Self::Stream(stream) => stream.device(),
        }
    }

    /// Runs an algorithm of several kernels with at most one wait.
    pub fn at_once(self, algorithm: impl FnOnce(Executor<'_>) -> Result<()>) -> Result<()> {
        if let Self::Waiting(device) = self { wait(device, algorithm) } else { algorithm(self) }
    }

    /// An error unless an argument is on this device. A launch checks the same, in its kernel's words.
    pub fn check_owner(self, name: &str, owner: &Device) -> Result<()> {
        self.device().check_owner(owner, format_args!("`{name}`"))
    }

    pub fn run(self, launch: Launch<'_>, grid: impl Into<Grid>) -> Result<()> {
        match self {
            Self::Waiting(device) => launch.launch(device, grid),
            Self::Spare(stream) if launch.bindings.check_queueable(|_| "").is_err() => {
                launch.launch(stream.device(), grid)
            }
            Self::Spare(stream) | Self::Stream(stream) => launch.enqueue(stream, grid),
        }
    }

    pub fn copy<T: DeviceCopy>(self, from: &Buffer<T>, to: &mut BufferViewMut<'_, T>) -> Result<()> {
        match self {
            Self::Waiting(_) => to.copy_from(from),
            Self::Spare(stream) | Self::Stream(stream) => stream.copy(from, to),
        }
    }

    pub fn zero<T: DeviceCopy, const N: usize>(self, target: &mut BufferViewMut<'_, T, N>) -> Result<()> {
        match self {
            Self::Waiting(_) => target.zero(),
            Self::Spare(stream) | Self::Stream(stream) => stream.zero(target),
        }
    }

    /// A buffer with unspecified contents.
    pub fn temporary<T: DeviceCopy>(self, len: usize) -> Result<Temporary<'a, Buffer<T>>> {
        let home = match self {
            Self::Spare(stream) | Self::Stream(stream)
                if len.saturating_mul(size_of::<T>()) <= KEPT_BYTES =>
            {
                Some(&stream.kept)
            }
            _ => None,
        };
        // After a fault a stream's later kernels read what was never written, which the host must not.
        let allocate = || Buffer::allocate(self.device(), [len], self.device().is_host());
        Temporary::new(home, |kept: &Buffer<T>| kept.len() == len, allocate)
    }
}

/// Memory that goes back to its home on drop, if it has one.
pub struct Temporary<'a, M: Any + Send> {
    /// `None` only while this is dropped.
    memory: Option<Box<M>>,
    home: Option<&'a Kept>,
}

impl<'a, M: Any + Send> Temporary<'a, M> {
    fn new(
        home: Option<&'a Kept>,
        suits: impl Fn(&M) -> bool,
        allocate: impl FnOnce() -> Result<M>,
    ) -> Result<Self> {
        let suits = |kept: &mut Box<dyn Any + Send>| kept.downcast_ref().is_some_and(&suits);
        let reused = home.and_then(|home| lock(home).extract_if(.., suits).next()?.downcast().ok());
        Ok(Self { memory: Some(reused.map_or_else(|| allocate().map(Box::new), Ok)?), home })
    }
}

impl<M: Any + Send> Deref for Temporary<'_, M> {
    type Target = M;

    fn deref(&self) -> &M {
        self.memory.as_ref().expect("only `drop` takes it")
    }
}

impl<M: Any + Send> DerefMut for Temporary<'_, M> {
    fn deref_mut(&mut self) -> &mut M {
        self.memory.as_mut().expect("only `drop` takes it")
    }
}

impl<M: Any + Send> Drop for Temporary<'_, M> {
    fn drop(&mut self) {
        if let Some((home, memory)) = self.home.zip(self.memory.take()) {
            let mut kept = lock(home);
            let oldest = (kept.len() == KEPT_BUFFERS).then(|| kept.remove(0));
            kept.push(memory);
            drop((kept, oldest));
        }
    }
}
