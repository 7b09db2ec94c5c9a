//! The drivers' own ways to use an OpenGL buffer in place.

use crate::{Device, Error, Result, backend::Address};

/// A registration with a driver. Both calls block until the buffer has changed hands.
pub(super) trait Share {
    fn acquire(&self) -> Result<Address>;

    fn release(&self) -> Result<()>;
}

/// Registers a buffer of the current OpenGL context, if the device's driver can share it.
pub(super) fn register(device: &Device, name: u32) -> Option<Box<dyn Share>> {
    let registered = match device.info().api {
        #[cfg(feature = "cuda")]
        crate::Api::Cuda => cuda::register(device, name),
        #[cfg(feature = "opencl")]
        crate::Api::OpenCl => opencl::register(device, name),
        api => Err(Error::Unsupported(format!("the {api} device has no driver"))),
    };
    registered.inspect_err(|error| log::info!("OpenGL buffer {name} is mapped for {device}: {error}")).ok()
}

#[cfg(feature = "cuda")]
mod cuda {
    use std::{
        ptr::{null_mut, without_provenance_mut},
        sync::Arc,
    };

    use cudarc::driver::sys;

    use super::{Address, Device, Result, Share};
    use crate::{
        backend::{
            compiled::Compiled,
            cuda::{Cuda, handles::Handle, library::call},
        },
        interop::foreign,
    };

    struct Resource {
        handle: Handle<sys::CUgraphicsResource_st>,
        backend: Arc<Compiled<Cuda>>,
    }

    pub fn register(device: &Device, name: u32) -> Result<Box<dyn Share>> {
        let backend = foreign::backend::<Cuda>(device)?;
        let (context, mut raw) = (backend.driver.enter()?, null_mut());
        // SAFETY: the handle unregisters what it registered.
        let handle = unsafe {
            call!(cuGraphicsGLRegisterBuffer(&mut raw, name, 0))?;
            context.own(raw, |raw| call!(cuGraphicsUnregisterResource(raw)))
        };
        Ok(Box::new(Resource { handle, backend }))
    }

    impl Share for Resource {
        fn acquire(&self) -> Result<Address> {
            let (mut raw, mut pointer, mut bytes) = (self.handle.raw, 0, 0);
            let _entered = self.backend.driver.enter()?;
            // SAFETY: the resource is registered, and the second call only writes its results.
            self.backend.blocking(|stream| unsafe {
                call!(cuGraphicsMapResources(1, &mut raw, stream.raw))?;
                call!(cuGraphicsResourceGetMappedPointer_v2(&mut pointer, &mut bytes, raw))
            })?;
            Ok(Address::new(without_provenance_mut(pointer as usize)))
        }

        fn release(&self) -> Result<()> {
            let mut raw = self.handle.raw;
            let _entered = self.backend.driver.enter()?;
            // SAFETY: the resource is registered.
            self.backend
                .blocking(|stream| unsafe { call!(cuGraphicsUnmapResources(1, &mut raw, stream.raw)) })
        }
    }
}

#[cfg(feature = "opencl")]
mod opencl {
    use opencl3::{
        command_queue::CommandQueue,
        memory::{Buffer, CL_MEM_READ_WRITE, ClMem},
    };

    use super::{Address, Device, Error, Result, Share};
    use crate::interop::opencl3::{check, context, queue};

    /// `CL_GL_CONTEXT_KHR` and `CL_CGL_SHAREGROUP_KHR`, and Apple's own name for the second.
    const SHARING_PROPERTIES: [isize; 3] = [0x2008, 0x200C, 0x1000_0000];

    struct Object {
        buffer: Buffer<u8>,
        queue: CommandQueue,
    }

    pub fn register(device: &Device, name: u32) -> Result<Box<dyn Share>> {
        let context = context(device)?;
        let properties = check("clGetContextInfo", context.properties())?;
        // A driver without the extension may not even have the function.
        if !properties.iter().step_by(2).any(|key| SHARING_PROPERTIES.contains(key)) {
            return Err(Error::Unsupported("its context was not created for an OpenGL one".into()));
        }
        // SAFETY: the context shares with OpenGL, where `name` is a buffer.
        let buffer = unsafe { Buffer::create_from_gl_buffer(&context, CL_MEM_READ_WRITE, name) };
        Ok(Box::new(Object {
            buffer: check("clCreateFromGLBuffer", buffer)?,
            queue: queue(&device.stream()?)?,
        }))
    }

    impl Share for Object {
        fn acquire(&self) -> Result<Address> {
            // SAFETY: the buffer was created from OpenGL's.
            let queued =
                unsafe { self.queue.enqueue_acquire_gl_objects(&[self.buffer.get().cast_const()], &[]) };
            check("clEnqueueAcquireGLObjects", queued.and_then(|event| event.wait()))?;
            Ok(Address::new(self.buffer.get().cast()))
        }

        fn release(&self) -> Result<()> {
            // SAFETY: as above.
            let queued =
                unsafe { self.queue.enqueue_release_gl_objects(&[self.buffer.get().cast_const()], &[]) };
            check("clEnqueueReleaseGLObjects", queued.and_then(|event| event.wait()))
        }
    }
}
