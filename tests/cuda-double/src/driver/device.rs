//! What the devices say about themselves.

use std::{
    ffi::{CString, c_char, c_int, c_uint, c_void},
    sync::atomic::{AtomicBool, Ordering},
};

use cudarc::driver::sys::{CUdevice_attribute_enum::*, CUresult::*, *};

use super::{Result, require};

pub const COUNT: usize = 2;
pub const MEMORY_BYTES: usize = 6 << 30;
pub const MULTIPROCESSORS: u32 = 4;
pub const MAX_BLOCK_THREADS: u32 = 1024;
pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
pub const REGISTERS: u32 = 65_536;
pub const RESIDENT_THREADS: u32 = 2048;
/// What a block may have without asking, and at most.
pub const SHARED_BYTES: u32 = 48 << 10;
pub const SHARED_BYTES_ON_REQUEST: u32 = 227 << 10;

static INITIALISED: AtomicBool = AtomicBool::new(false);

pub fn initialised() -> Result<()> {
    require(INITIALISED.load(Ordering::Relaxed), CUDA_ERROR_NOT_INITIALIZED)
}

pub fn index(device: CUdevice) -> Result<usize> {
    initialised()?;
    usize::try_from(device).ok().filter(|&index| index < COUNT).ok_or(CUDA_ERROR_INVALID_DEVICE)
}

fn attribute(attribute: CUdevice_attribute, device: usize) -> u32 {
    let listed = || std::env::var("CUDA_DOUBLE_ARCHITECTURES").ok()?.split(',').nth(device)?.parse().ok();
    match attribute {
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR => listed().unwrap_or(90) / 10,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR => listed().unwrap_or(90) % 10,
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK => MAX_BLOCK_THREADS,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X => MAX_BLOCK[0],
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y => MAX_BLOCK[1],
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z => MAX_BLOCK[2],
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X => MAX_GRID[0],
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y => MAX_GRID[1],
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z => MAX_GRID[2],
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK => SHARED_BYTES,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN => SHARED_BYTES_ON_REQUEST,
        CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY => 64 << 10,
        CU_DEVICE_ATTRIBUTE_WARP_SIZE => 32,
        CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK => REGISTERS,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT => MULTIPROCESSORS,
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR => RESIDENT_THREADS,
        CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING => 1,
        CU_DEVICE_ATTRIBUTE_PCI_BUS_ID => device as u32 + 1,
        _ => 0,
    }
}

/// Unlike cudarc's declaration, this takes any code. It has words only for those that the double returns or that
/// tests plant, as a driver has none for codes newer than itself.
#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(code: u32, text: &mut *const c_char) -> CUresult {
    const KNOWN: [CUresult; 11] = [
        CUDA_ERROR_INVALID_VALUE,
        CUDA_ERROR_OUT_OF_MEMORY,
        CUDA_ERROR_DEVICE_UNAVAILABLE,
        CUDA_ERROR_INVALID_IMAGE,
        CUDA_ERROR_INVALID_CONTEXT,
        CUDA_ERROR_INVALID_HANDLE,
        CUDA_ERROR_ILLEGAL_ADDRESS,
        CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
        CUDA_ERROR_LAUNCH_TIMEOUT,
        CUDA_ERROR_LAUNCH_FAILED,
        CUDA_ERROR_NOT_SUPPORTED,
    ];
    let Some(error) = KNOWN.into_iter().find(|&known| known as u32 == code) else {
        *text = std::ptr::null();
        return CUDA_ERROR_INVALID_VALUE;
    };
    let words = format!("{error:?}").trim_start_matches("CUDA_ERROR_").replace('_', " ").to_lowercase();
    *text = CString::new(words).unwrap().into_raw();
    CUDA_SUCCESS
}

exports! {
    fn cuInit(flags: c_uint) {
        INITIALISED.store(true, Ordering::Relaxed);
        require(flags == 0, CUDA_ERROR_INVALID_VALUE)
    }

    fn cuDriverGetVersion(version: *mut c_int) {
        *version = 13_000;
        Ok(())
    }

    // NVRTC, since 12.9, asks the driver for its cache this way.
    fn cuGetExportTable(_table: *mut *const c_void, _id: *const CUuuid) {
        Err(CUDA_ERROR_NOT_SUPPORTED)
    }

    fn cuGetErrorName(error: CUresult, name: *mut *const c_char) {
        *name = CString::new(format!("{error:?}")).unwrap().into_raw();
        Ok(())
    }

    fn cuDeviceGetCount(count: *mut c_int) {
        *count = COUNT as c_int;
        initialised()
    }

    fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int) {
        *device = index(ordinal)? as CUdevice;
        Ok(())
    }

    fn cuDeviceGetName(name: *mut c_char, room: c_int, device: CUdevice) {
        let text = c"CUDA test double (not a GPU)";
        index(device)?;
        require(room as usize > text.count_bytes(), CUDA_ERROR_INVALID_VALUE)?;
        name.copy_from(text.as_ptr(), text.count_bytes() + 1);
        Ok(())
    }

    fn cuDeviceGetUuid_v2(uuid: *mut CUuuid, device: CUdevice) {
        (*uuid).bytes = [index(device)? as c_char + 1; 16];
        Ok(())
    }

    fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice) {
        *bytes = MEMORY_BYTES;
        index(device).map(drop)
    }

    fn cuDeviceGetAttribute(value: *mut c_int, which: CUdevice_attribute, device: CUdevice) {
        *value = attribute(which, index(device)?) as c_int;
        Ok(())
    }
}
