//! OpenGL buffers, against a headless context from Mesa.

use std::{
    ffi::{CStr, c_char, c_void},
    ptr::{null, null_mut},
    sync::LazyLock,
};

use gpu_runtime::{Result, interop::opengl::GlBuffer, prelude::*};
use gpu_tests::{cuda_double, on_backends, on_every_backend};
use libloading::Library;

use crate::{
    kernels::{add, churn, churned, double},
    refused,
};

const SURFACELESS_PLATFORM: u32 = 0x31DD;
const OPENGL_API: u32 = 0x30A2;
const COPY_WRITE_BUFFER: u32 = 0x8F37;
const DYNAMIC_DRAW: u32 = 0x88E8;
type Handle = *mut c_void;

fn load(name: &CStr) -> *const c_void {
    type Load = unsafe extern "C" fn(*const c_char) -> *const c_void;
    // SAFETY: this is the system's EGL, and that is the function's type.
    static EGL: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new("libEGL.so.1") }.ok());
    // SAFETY: as above.
    EGL.as_ref().map_or(null(), |egl| unsafe { egl.get::<Load>("eglGetProcAddress").unwrap()(name.as_ptr()) })
}

/// Calls a function of EGL or OpenGL, whose type is that of the arguments and the result.
macro_rules! call {
    ($name:literal($($argument:expr => $type:ty),*) -> $result:ty) => {
        // SAFETY: the types are those of the specification, and pointers have room for what is written.
        unsafe { std::mem::transmute::<*const c_void, unsafe extern "C" fn($($type),*) -> $result>(load($name))($($argument),*) }
    };
}

/// Makes a new context current on this thread.
fn make_context() -> std::result::Result<&'static str, &'static str> {
    if load(c"eglGetPlatformDisplay").is_null() {
        return Err("no EGL: install libegl1 and libgl1-mesa-dri");
    }
    let none: Handle = null_mut();
    let display = call!(c"eglGetPlatformDisplay"(SURFACELESS_PLATFORM => u32, none => Handle, none => Handle) -> Handle);
    call!(c"eglInitialize"(display => Handle, none => Handle, none => Handle) -> u32);
    call!(c"eglBindAPI"(OPENGL_API => u32) -> u32);
    let context = call!(c"eglCreateContext"(display => Handle, none => Handle, none => Handle, none => Handle) -> Handle);
    let made =
        call!(c"eglMakeCurrent"(display => Handle, none => Handle, none => Handle, context => Handle) -> u32);
    if context.is_null() || made == 0 {
        Err("EGL has no surfaceless platform")
    } else {
        Ok("a surfaceless EGL context")
    }
}

/// A new buffer, which stays bound.
fn create(values: &[u32]) -> u32 {
    let (mut name, bytes) = (0, size_of_val(values));
    call!(c"glGenBuffers"(1 => i32, &raw mut name => *mut u32) -> ());
    call!(c"glBindBuffer"(COPY_WRITE_BUFFER => u32, name => u32) -> ());
    call!(c"glBufferData"(COPY_WRITE_BUFFER => u32, bytes => usize, values.as_ptr() => *const u32, DYNAMIC_DRAW => u32) -> ());
    name
}

/// The start of the bound buffer, as OpenGL sees it.
fn read<const N: usize>() -> [u32; N] {
    let mut values = [0; N];
    call!(c"glGetBufferSubData"(COPY_WRITE_BUFFER => u32, 0 => usize, 4 * N => usize, values.as_mut_ptr() => *mut u32) -> ());
    assert_eq!(call!(c"glGetError"() -> u32), 0);
    values
}

fn register(device: &Device, name: u32) -> Result<GlBuffer<u32>> {
    // SAFETY: the context stays current on this thread, and no buffer is changed while it is acquired.
    unsafe { GlBuffer::register(device, name, load) }
}

on_every_backend! {
    fn kernels_read_and_write_opengl_s_buffers(device: &Device) -> Result<()> {
        if !gpu_tests::is_present("opengl", make_context()) {
            return Ok(());
        }
        let (input, output) = (register(device, create(&[1, 2, 3]))?, register(device, create(&[0; 3]))?);
        let (from, mut to) = (input.acquire()?, output.acquire()?);
        assert!(output.is_acquired());
        refused!(output.acquire(), InvalidInput, "acquired already");
        double(&from, &mut to).launch(device, 3)?;
        to.release()?;
        drop(from);
        assert!(!input.is_acquired() && !output.is_acquired());
        // This also shows that the program's binding was restored.
        assert_eq!(read(), [2, 4, 6]);

        let stream = device.stream()?;
        churn(9999, output.acquire()?.as_view_mut().view_mut(2..)?).enqueue(&stream, 1)?;
        assert_eq!(read(), [2, 4, churned(9999, 6)]);
        Ok(())
    }

    fn a_forgotten_guard_or_a_wrong_name_does_no_harm(device: &Device) -> Result<()> {
        if !gpu_tests::is_present("opengl", make_context()) {
            return Ok(());
        }
        refused!(register(device, 999), InvalidInput, "names no buffer");
        refused!(register(device, create(&[])), InvalidInput, "no room");
        let (buffer, stream) = (register(device, create(&[1]))?, device.stream()?);
        let mut guard = buffer.acquire()?;
        add(1, &mut guard).enqueue(&stream, 1)?;
        std::mem::forget(guard);
        assert!(buffer.is_acquired());
        drop(buffer);
        assert_eq!(read(), [2]);
        Ok(())
    }
}

on_backends! { [cuda]
    fn a_gpu_that_cannot_share_gets_a_copy(_device: &Device) -> Result<()> {
        if !gpu_tests::is_present("opengl", make_context()) {
            return Ok(());
        }
        for gpu in (0..).map_while(|index| Device::cuda(index).ok()) {
            let buffer = register(&gpu, create(&[1]))?;
            add(1, &mut buffer.acquire()?).launch(&gpu, 1)?;
            assert_eq!(read(), [2]);
            // The test double's first GPU is the one that runs OpenGL.
            assert!(!cuda_double::is_in_use() || buffer.is_shared() == (gpu.info().id == "cuda:0"));
        }
        Ok(())
    }
}
