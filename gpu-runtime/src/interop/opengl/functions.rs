//! The few calls of OpenGL that a buffer object needs.

use std::{
    ffi::{CStr, c_void},
    fmt,
    marker::PhantomData,
};

use crate::{Error, Result, backend::Place};

/// A binding point that draws nothing. The same number asks what is bound to it.
const COPY_WRITE_BUFFER: u32 = 0x8F37;
const BUFFER_SIZE: u32 = 0x8764;
const MAP_READ_AND_WRITE: u32 = 0x1 | 0x2;

/// A buffer object of the context that is current on this thread.
pub(super) struct GlName {
    pub number: u32,
    bind_buffer: unsafe extern "system" fn(u32, u32),
    finish: unsafe extern "system" fn(),
    get_integer: unsafe extern "system" fn(u32, *mut i32),
    get_parameter: unsafe extern "system" fn(u32, u32, *mut i64),
    map_range: unsafe extern "system" fn(u32, isize, isize, u32) -> *mut c_void,
    unmap: unsafe extern "system" fn(u32) -> u8,
    _one_thread: PhantomData<*const ()>,
}

impl GlName {
    /// # Safety
    /// As for `GlBuffer::register`.
    pub unsafe fn new(number: u32, mut load: impl FnMut(&CStr) -> *const c_void) -> Result<Self> {
        /// # Safety
        /// `F` must be the type of the function that `load` finds.
        unsafe fn find<F>(load: &mut impl FnMut(&CStr) -> *const c_void, name: &CStr) -> Result<F> {
            let address = load(name);
            if address.is_null() {
                return Err(Error::Unsupported(format!("this OpenGL has no {name:?}")));
            }
            // SAFETY: the caller vouches for the type.
            Ok(unsafe { std::mem::transmute_copy(&address) })
        }

        // SAFETY: the types are those of the OpenGL specification, and the context is current.
        unsafe {
            if find::<unsafe extern "system" fn(u32) -> u8>(&mut load, c"glIsBuffer")?(number) == 0 {
                return Err(Error::InvalidInput(format!(
                    "{number} names no buffer of the current OpenGL context"
                )));
            }
            Ok(Self {
                number,
                bind_buffer: find(&mut load, c"glBindBuffer")?,
                finish: find(&mut load, c"glFinish")?,
                get_integer: find(&mut load, c"glGetIntegerv")?,
                get_parameter: find(&mut load, c"glGetBufferParameteri64v")?,
                map_range: find(&mut load, c"glMapBufferRange")?,
                unmap: find(&mut load, c"glUnmapBuffer")?,
                _one_thread: PhantomData,
            })
        }
    }

    pub fn finish(&self) {
        // SAFETY: the context is current.
        unsafe { (self.finish)() }
    }

    pub fn bytes(&self) -> usize {
        let mut bytes = 0;
        // SAFETY: the call writes one number.
        self.bound(|| unsafe { (self.get_parameter)(COPY_WRITE_BUFFER, BUFFER_SIZE, &mut bytes) });
        bytes as usize
    }

    pub fn map(&self, bytes: usize) -> Result<Place> {
        // SAFETY: OpenGL checks the range.
        let start = self
            .bound(|| unsafe { (self.map_range)(COPY_WRITE_BUFFER, 0, bytes as isize, MAP_READ_AND_WRITE) });
        if start.is_null() {
            let cause = format!("{self} is mapped already, or its storage cannot be read and written");
            return Err(Error::system("glMapBufferRange", cause));
        }
        Ok(Place::host(start))
    }

    pub fn unmap(&self) -> Result<()> {
        // SAFETY: the context is current.
        match self.bound(|| unsafe { (self.unmap)(COPY_WRITE_BUFFER) }) {
            0 => Err(Error::system("glUnmapBuffer", format!("the contents of {self} were lost"))),
            _ => Ok(()),
        }
    }

    /// Binds the buffer for `call`, and then restores the program's own binding.
    fn bound<R>(&self, call: impl FnOnce() -> R) -> R {
        let mut before = 0;
        // SAFETY: the context is current, and the query writes one number.
        unsafe {
            (self.get_integer)(COPY_WRITE_BUFFER, &mut before);
            (self.bind_buffer)(COPY_WRITE_BUFFER, self.number);
            let result = call();
            (self.bind_buffer)(COPY_WRITE_BUFFER, before as u32);
            result
        }
    }
}

impl fmt::Display for GlName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OpenGL buffer {}", self.number)
    }
}
