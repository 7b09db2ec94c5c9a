//! Device and pinned memory, and copies. Both are host memory, so ASan sees a kernel's stray accesses.
//!
//! A copy returns as early as the manual's "API synchronization behavior" allows.

use std::{
    alloc::{self, Layout},
    collections::BTreeMap,
    ffi::{c_uchar, c_uint, c_void},
    ptr, slice,
};

use cudarc::driver::sys::{CUresult::*, *};

use super::{Driver, Result, device, driver, require};
use crate::fatal;

const DEFAULT_STREAM: CUstream = ptr::null_mut();

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Device(usize),
    Pinned,
}

#[derive(Default)]
pub struct Memory {
    allocations: BTreeMap<usize, (Place, Layout)>,
}

impl Memory {
    pub fn allocation_count(&self) -> usize {
        self.allocations.len()
    }

    /// Where those bytes are, if one allocation holds them all.
    pub fn place(&self, address: usize, bytes: usize) -> Option<Place> {
        let (start, (place, layout)) = self.allocations.range(..=address).next_back()?;
        (address.checked_add(bytes)? <= start + layout.size()).then_some(*place)
    }

    fn free_bytes(&self, place: Place) -> usize {
        let used = self.allocations.values().filter(|allocation| allocation.0 == place);
        device::MEMORY_BYTES - used.map(|allocation| allocation.1.size()).sum::<usize>()
    }

    pub fn allocate(&mut self, place: Place, bytes: usize) -> Result<usize> {
        require(bytes > 0, CUDA_ERROR_INVALID_VALUE)?;
        require(bytes <= self.free_bytes(place), CUDA_ERROR_OUT_OF_MEMORY)?;
        let layout = Layout::from_size_align(bytes, 256).unwrap();
        // SAFETY: the size is not zero.
        let start = unsafe { alloc::alloc(layout) };
        require(!start.is_null(), CUDA_ERROR_OUT_OF_MEMORY)?;
        // SAFETY: within the new allocation. Fresh memory must not pass for zeros, and a mebibyte shows that.
        unsafe { start.write_bytes(0xa5, bytes.min(1 << 20)) };
        self.allocations.insert(start as usize, (place, layout));
        Ok(start as usize)
    }

    pub fn check_device(&self, address: CUdeviceptr, bytes: usize) -> Result<()> {
        require(bytes == 0 || self.place(address as usize, bytes).is_some(), CUDA_ERROR_INVALID_VALUE)
    }

    fn is_pinned(&self, address: *const c_void, bytes: usize) -> bool {
        self.place(address.addr(), bytes) == Some(Place::Pinned)
    }
}

/// Checks a copy between allocations, and returns what makes it.
pub fn copying(
    memory: &Memory,
    to: CUdeviceptr,
    from: CUdeviceptr,
    bytes: usize,
) -> Result<impl Fn(&Memory) -> Result<()> + use<>> {
    let check = move |memory: &Memory| memory.check_device(to, bytes).and(memory.check_device(from, bytes));
    check(memory)?;
    Ok(move |memory: &Memory| {
        check(memory).or(Err(CUDA_ERROR_ILLEGAL_ADDRESS))?;
        if to.abs_diff(from) < bytes as u64 {
            fatal("a copy whose two ranges overlap");
        }
        // SAFETY: both ranges were checked just now.
        unsafe { ptr::copy(from as *const u8, to as *mut u8, bytes) };
        Ok(())
    })
}

impl Driver {
    pub fn free(&mut self, address: usize, pinned: bool) -> Result<()> {
        let context = self.context_to_free_in();
        let outcome = self.finish_context(context);
        match self.memory.allocations.remove(&address) {
            // SAFETY: `allocate` made it with this layout. Work of other contexts checks before it touches it.
            Some((place, layout)) if (place == Place::Pinned) == pinned => unsafe {
                alloc::dealloc(address as *mut u8, layout)
            },
            _ => fatal(format!("free of {address:#x}, which is not such an allocation")),
        }
        outcome
    }

    /// Queues a copy between allocations.
    fn copy(&mut self, to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream) -> Result<()> {
        let copy = copying(&self.memory, to, from, bytes)?;
        self.submit(stream, copy).map(drop)
    }

    /// Queues a write to an allocation.
    fn write(
        &mut self,
        to: CUdeviceptr,
        bytes: usize,
        stream: CUstream,
        write: impl FnOnce(&mut [u8]) + Send + 'static,
    ) -> Result<()> {
        self.memory.check_device(to, bytes)?;
        let action = move |memory: &Memory| {
            memory.check_device(to, bytes).or(Err(CUDA_ERROR_ILLEGAL_ADDRESS))?;
            if bytes > 0 {
                // SAFETY: the range was checked just now.
                write(unsafe { slice::from_raw_parts_mut(to as *mut u8, bytes) });
            }
            Ok(())
        };
        self.submit(stream, action).map(drop)
    }

    fn fill<const N: usize>(
        &mut self,
        to: CUdeviceptr,
        value: [u8; N],
        count: usize,
        stream: CUstream,
    ) -> Result<()> {
        require(to.is_multiple_of(N as u64), CUDA_ERROR_INVALID_VALUE)?;
        self.write(to, count * N, stream, move |bytes| bytes.as_chunks_mut().0.fill(value))
    }

    /// Pageable memory is read at once, but reaches the device in the stream's turn.
    unsafe fn upload(
        &mut self,
        to: CUdeviceptr,
        from: *const c_void,
        bytes: usize,
        stream: CUstream,
    ) -> Result<()> {
        if bytes == 0 || self.memory.is_pinned(from, bytes) {
            return self.copy(to, from as CUdeviceptr, bytes, stream);
        }
        // SAFETY: the caller lends that many bytes.
        let staged = unsafe { slice::from_raw_parts(from.cast::<u8>(), bytes) }.to_vec();
        self.write(to, bytes, stream, move |target| target.copy_from_slice(&staged))
    }

    /// Pageable memory is written before this returns.
    unsafe fn download(
        &mut self,
        to: *mut c_void,
        from: CUdeviceptr,
        bytes: usize,
        stream: CUstream,
    ) -> Result<()> {
        if bytes == 0 || self.memory.is_pinned(to, bytes) {
            return self.copy(to as CUdeviceptr, from, bytes, stream);
        }
        self.memory.check_device(from, bytes)?;
        self.finish_stream(stream)?;
        // SAFETY: the caller lends the target, and the source was checked under the same lock.
        unsafe { ptr::copy(from as *const u8, to.cast(), bytes) };
        Ok(())
    }
}

exports! {
    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) {
        let driver = driver();
        *free = driver.memory.free_bytes(Place::Device(driver.current_context()?));
        *total = device::MEMORY_BYTES;
        Ok(())
    }

    fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize) {
        let mut driver = driver();
        let place = Place::Device(driver.current_context()?);
        *address = driver.memory.allocate(place, bytes)? as CUdeviceptr;
        Ok(())
    }

    fn cuMemHostAlloc(address: *mut *mut c_void, bytes: usize, _flags: c_uint) {
        let mut driver = driver();
        driver.current_context()?;
        *address = driver.memory.allocate(Place::Pinned, bytes)? as *mut c_void;
        Ok(())
    }

    fn cuMemFree_v2(address: CUdeviceptr) {
        if address == 0 { Ok(()) } else { driver().free(address as usize, false) }
    }

    fn cuMemFreeHost(address: *mut c_void) {
        driver().free(address.addr(), true)
    }

    fn cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream) {
        driver().upload(to, from, bytes, stream)
    }

    fn cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, bytes: usize) {
        let mut driver = driver();
        driver.upload(to, from, bytes, DEFAULT_STREAM)?;
        if driver.memory.is_pinned(from, bytes) { driver.finish_stream(DEFAULT_STREAM) } else { Ok(()) }
    }

    fn cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream) {
        driver().download(to, from, bytes, stream)
    }

    fn cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize) {
        let mut driver = driver();
        driver.download(to, from, bytes, DEFAULT_STREAM)?;
        driver.finish_stream(DEFAULT_STREAM)
    }

    fn cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream) {
        driver().copy(to, from, bytes, stream)
    }

    fn cuMemcpyDtoD_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize) {
        driver().copy(to, from, bytes, DEFAULT_STREAM)
    }

    fn cuMemcpyPeerAsync(
        to: CUdeviceptr,
        _to_context: CUcontext,
        from: CUdeviceptr,
        _from_context: CUcontext,
        bytes: usize,
        stream: CUstream,
    ) {
        driver().copy(to, from, bytes, stream)
    }

    fn cuMemsetD8_v2(to: CUdeviceptr, value: c_uchar, count: usize) {
        driver().fill(to, [value], count, DEFAULT_STREAM)
    }

    fn cuMemsetD8Async(to: CUdeviceptr, value: c_uchar, count: usize, stream: CUstream) {
        driver().fill(to, [value], count, stream)
    }

    fn cuMemsetD16Async(to: CUdeviceptr, value: u16, count: usize, stream: CUstream) {
        driver().fill(to, value.to_ne_bytes(), count, stream)
    }

    fn cuMemsetD32Async(to: CUdeviceptr, value: c_uint, count: usize, stream: CUstream) {
        driver().fill(to, value.to_ne_bytes(), count, stream)
    }
}
