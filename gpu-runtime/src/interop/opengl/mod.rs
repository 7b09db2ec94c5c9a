//! OpenGL buffers as kernel arguments.
//!
//! | Device | How the buffer gets there |
//! |---|---|
//! | CUDA, on the GPU that runs the OpenGL context | shared |
//! | OpenCL, in a context that was created for the OpenGL one (`cl_khr_gl_sharing`) | shared |
//! | the CPU and the emulator | mapped, and used in place |
//! | any other | mapped, copied to the device, and copied back on release |

mod functions;
mod share;

use std::{
    cell::{RefCell, RefMut},
    ffi::{CStr, c_void},
    fmt,
    marker::PhantomData,
};

use functions::GlName;
use gpu_intrinsics::DeviceCopy;
use share::Share;

use crate::{
    BufferView, BufferViewMut, Device, Error, Result,
    backend::{Command, Place, Transfer},
    memory::{Allocation, Binding, Sink, Source},
};

/// An OpenGL buffer object, registered with a device. It stays on the thread of its OpenGL context.
pub struct GlBuffer<T: DeviceCopy> {
    device: Device,
    name: GlName,
    len: usize,
    share: Option<Box<dyn Share>>,
    /// Kept here and not in the guard, so that the buffer is released even if that is forgotten.
    held: RefCell<Option<Held>>,
    element: PhantomData<T>,
}

struct Held {
    allocation: Allocation,
    /// The mapping that the allocation is a copy of, if it is one.
    original: Option<Place>,
}

/// A [`GlBuffer`] that belongs to kernels and not to OpenGL, until this is released or dropped.
///
/// Pass `&guard` or `&mut guard` as a kernel's argument.
#[must_use = "the buffer goes back to OpenGL when this is dropped"]
pub struct Acquired<'a, T: DeviceCopy> {
    buffer: &'a GlBuffer<T>,
    held: RefMut<'a, Option<Held>>,
}

impl<T: DeviceCopy> GlBuffer<T> {
    /// Registers the buffer object `name`, as a slice of as many whole `T`s as it has room for.
    ///
    /// `load` finds a function of OpenGL 3.2 or OpenGL ES 3.0, as `eglGetProcAddress` does.
    ///
    /// # Safety
    /// `load` must return the named function or null. For as long as the result lives, its OpenGL context must
    /// be current on this thread, and the buffer must keep its storage. OpenGL must not use the buffer
    /// while it is acquired.
    pub unsafe fn register(
        device: &Device,
        name: u32,
        load: impl FnMut(&CStr) -> *const c_void,
    ) -> Result<Self> {
        if !T::HAS_HOST_LAYOUT {
            let name = std::any::type_name::<T>();
            return Err(Error::Unsupported(format!(
                "`{name}` holds an enum without a `#[repr]`, so OpenGL cannot know its layout"
            )));
        }
        // SAFETY: the caller vouches for the functions and the context.
        let name = unsafe { GlName::new(name, load) }?;
        let len = name.bytes() / size_of::<T>().max(1);
        if len * size_of::<T>() == 0 {
            return Err(Error::InvalidInput(format!("{name} has no room for one element")));
        }
        let share = share::register(device, name.number);
        Ok(Self { device: device.clone(), name, len, share, held: RefCell::new(None), element: PhantomData })
    }

    /// Whether kernels have the buffer now. Otherwise it is released, and OpenGL has it.
    pub fn is_acquired(&self) -> bool {
        self.held.try_borrow().is_err()
    }

    /// Whether the driver shares the buffer with OpenGL, so that it is never mapped or copied.
    pub fn is_shared(&self) -> bool {
        self.share.is_some()
    }

    /// Waits for OpenGL's work, and takes the buffer over. It is an error if it is acquired already.
    pub fn acquire(&self) -> Result<Acquired<'_, T>> {
        let taken = |_| Error::InvalidInput(format!("{} is acquired already", self.name));
        let mut held = self.held.try_borrow_mut().map_err(taken)?;
        self.name.finish();
        *held = Some(match &self.share {
            Some(share) => Held {
                allocation: Allocation::borrowed(self.device.clone(), share.acquire()?),
                original: None,
            },
            None => self.bring(self.name.map(self.bytes())?).inspect_err(|_| _ = self.name.unmap())?,
        });
        Ok(Acquired { buffer: self, held })
    }

    fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    /// Makes a mapping of the buffer available to the device.
    fn bring(&self, mapping: Place) -> Result<Held> {
        let device = self.device.clone();
        if device.on_host(mapping).is_some() && mapping.address().pointer().cast::<T>().is_aligned() {
            return Ok(Held { allocation: Allocation::borrowed(device, mapping.address()), original: None });
        }
        let allocation = Allocation::new(&device, self.bytes(), align_of::<T>(), false)?;
        self.copy(mapping, Place::Device(allocation.start))?;
        Ok(Held { allocation, original: Some(mapping) })
    }

    /// Copies between the mapping and its copy on the device, which no queued work may be using.
    fn copy(&self, from: Place, to: Place) -> Result<()> {
        let copy = Command::Transfer(Transfer::Copy { from, to, bytes: self.bytes() });
        // SAFETY: both have that size, and OpenGL leaves an acquired buffer alone.
        unsafe { self.device.backend().run(copy) }.map(drop)
    }

    fn view<'a>(&self, held: &'a Held) -> BufferView<'a, T> {
        // SAFETY: the allocation has `len` elements, and only its guard reaches it.
        unsafe { BufferView::whole(&held.allocation, [self.len]) }
    }

    fn release(&self, held: Option<Held>) -> Result<()> {
        let Some(held) = held else { return Ok(()) };
        let waited = self.view(&held).access(true).wait();
        let copied = held.original.map_or(Ok(()), |to| self.copy(Place::Device(held.allocation.start), to));
        let released = self.share.as_ref().map_or_else(|| self.name.unmap(), |share| share.release());
        waited.and(copied).and(released)
    }

    fn release_on_drop(&self, held: Option<Held>) {
        if let Err(error) = self.release(held) {
            log::warn!("releasing {}: {error}", self.name);
        }
    }
}

impl<T: DeviceCopy> Acquired<'_, T> {
    /// The elements, for reading.
    pub fn as_view(&self) -> BufferView<'_, T> {
        self.buffer.view(self.held.as_ref().expect("only `release` and `drop` take it"))
    }

    /// The elements, for writing.
    pub fn as_view_mut(&mut self) -> BufferViewMut<'_, T> {
        // SAFETY: the one guard is borrowed mutably.
        unsafe { BufferViewMut::new(self.as_view()) }
    }

    /// Waits for queued work on the buffer, and gives it back to OpenGL. Unlike a drop, this tells of errors.
    pub fn release(mut self) -> Result<()> {
        self.buffer.release(self.held.take())
    }
}

impl<T: DeviceCopy, How> Source<T, 1, How> for Acquired<'_, T> {
    fn __bind(&self) -> Binding<'_> {
        self.as_view().bind()
    }
}

impl<T: DeviceCopy, How> Sink<T, 1, How> for Acquired<'_, T> {
    fn __bind_mut(&mut self) -> Binding<'_> {
        self.as_view_mut().bind()
    }
}

impl<T: DeviceCopy> Drop for Acquired<'_, T> {
    fn drop(&mut self) {
        self.buffer.release_on_drop(self.held.take());
    }
}

impl<T: DeviceCopy> Drop for GlBuffer<T> {
    fn drop(&mut self) {
        let forgotten = self.held.get_mut().take();
        self.release_on_drop(forgotten);
    }
}

impl<T: DeviceCopy> fmt::Debug for GlBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("GlBuffer");
        fields.field("name", &self.name.number).field("len", &self.len).field("device", &self.device).finish()
    }
}

impl<T: DeviceCopy> fmt::Debug for Acquired<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Acquired").field(self.buffer).finish()
    }
}
