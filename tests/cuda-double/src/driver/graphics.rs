//! OpenGL buffers, which only the first device shares. A mapping is a copy, so what is written after it
//! ends never reaches OpenGL.

use std::{
    ffi::{CStr, c_char, c_uint, c_void},
    sync::LazyLock,
};

use cudarc::driver::sys::{CUresult::*, *};
use libloading::Library;

use super::{Result, driver, memory::Place, require};

pub struct Resource {
    name: u32,
    bytes: usize,
    mapping: Option<usize>,
}

/// A function of the OpenGL context that is current.
///
/// # Safety
///
/// `F` is its signature.
unsafe fn opengl<F>(name: &CStr) -> F {
    type Load = unsafe extern "C" fn(*const c_char) -> *const c_void;
    // SAFETY: the caller has loaded this library already.
    static EGL: LazyLock<Library> = LazyLock::new(|| unsafe { Library::new("libEGL.so.1") }.unwrap());
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute_copy(&EGL.get::<Load>("eglGetProcAddress").unwrap()(name.as_ptr())) }
}

type Transfer = unsafe extern "C" fn(u32, usize, usize, usize);

/// cudarc does not declare this one.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuGraphicsGLRegisterBuffer(
    resource: &mut CUgraphicsResource,
    name: u32,
    _: c_uint,
) -> CUresult {
    const BUFFER_SIZE: u32 = 0x8764;
    type Query = unsafe extern "C" fn(u32, u32, &mut i64);
    let (mut driver, mut bytes) = (driver(), 0);
    if driver.current_context() != Ok(0) {
        return CUDA_ERROR_INVALID_GRAPHICS_CONTEXT;
    }
    // SAFETY: that is its signature.
    unsafe { opengl::<Query>(c"glGetNamedBufferParameteri64v")(name, BUFFER_SIZE, &mut bytes) };
    *resource = driver.resources.insert(Resource { name, bytes: bytes as usize, mapping: None });
    CUDA_SUCCESS
}

exports! {
    fn cuGraphicsUnregisterResource(resource: CUgraphicsResource) {
        let mut driver = driver();
        driver.context_to_free_in();
        require(driver.resources.remove(resource).mapping.is_none(), CUDA_ERROR_ALREADY_MAPPED)
    }

    fn cuGraphicsMapResources(count: c_uint, resources: *mut CUgraphicsResource, stream: CUstream) {
        let mut driver = driver();
        require(count == 1 && driver.stream_context(stream)? == driver.current_context()?, CUDA_ERROR_INVALID_VALUE)?;
        let &mut Resource { name, bytes, mapping } = driver.resources.get(*resources);
        require(mapping.is_none(), CUDA_ERROR_ALREADY_MAPPED)?;
        let address = driver.memory.allocate(Place::Device(0), bytes)?;
        opengl::<Transfer>(c"glGetNamedBufferSubData")(name, 0, bytes, address);
        driver.resources.get(*resources).mapping = Some(address);
        Ok(())
    }

    fn cuGraphicsResourceGetMappedPointer_v2(address: *mut CUdeviceptr, bytes: *mut usize, resource: CUgraphicsResource) {
        let mut driver = driver();
        let resource = driver.resources.get(resource);
        (*address, *bytes) = (resource.mapping.ok_or(CUDA_ERROR_NOT_MAPPED)? as CUdeviceptr, resource.bytes);
        Ok(())
    }

    fn cuGraphicsUnmapResources(count: c_uint, resources: *mut CUgraphicsResource, stream: CUstream) {
        let mut driver = driver();
        require(count == 1, CUDA_ERROR_INVALID_VALUE)?;
        driver.finish_stream(stream)?;
        let resource = driver.resources.get(*resources);
        let address = resource.mapping.take().ok_or(CUDA_ERROR_NOT_MAPPED)?;
        opengl::<Transfer>(c"glNamedBufferSubData")(resource.name, 0, resource.bytes, address);
        driver.free(address, false)
    }
}
