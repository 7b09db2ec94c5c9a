//! NVIDIA GPUs, through the driver API and NVRTC. Both are loaded at run time.
//!
//! cudarc loads each symbol on first use and panics if it is missing. So `discover` checks for the newest
//! one that is called here, `cuDeviceGetUuid_v2` of CUDA 11.4, before anything else is.

mod driver;
pub(crate) mod handles;
mod nvrtc;

use std::{
    ffi::{CStr, c_int},
    sync::{Arc, OnceLock},
};

use cudarc::driver::sys::{self, CUdevice_attribute::*};
use handles::{Context, call};
use libloading::Library;
use nvrtc::{Nvrtc, Target};

use super::{
    Api, Backend, BlockLimits, DeviceInfo, DeviceKind, Discovery, compiled::Compiled, compiled::Limits,
};
use crate::{Error, Result};

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// What all CUDA devices share.
struct Installation {
    library: Library,
    /// 1000 times the major version, plus 10 times the minor.
    version: c_int,
    nvrtc: Nvrtc,
}

pub(crate) struct Cuda {
    info: DeviceInfo,
    limits: Limits,
    target: Target,
    pub ordinal: usize,
    device: sys::CUdevice,
    /// The primary context, which other libraries share. It takes much memory, so listing does without it.
    context: OnceLock<Context>,
    installation: Arc<Installation>,
}

pub(crate) fn discover() -> Discovery {
    // SAFETY: this is the system's CUDA driver, whose initialiser is fit to run.
    let library = unsafe { Library::new(LIBRARY) }
        .map_err(|_| format!("no driver found: {LIBRARY} comes with NVIDIA's display driver"))?;
    // SAFETY: the symbol is not used.
    if unsafe { library.get::<*const ()>("cuDeviceGetUuid_v2") }.is_err() {
        return Err("the driver is older than CUDA 11.4: update it".into());
    }
    let (mut version, mut count) = (0, 0);
    // SAFETY: these calls only write their results.
    let started = unsafe {
        call!(cuInit(0))
            .and_then(|()| call!(cuDriverGetVersion(&mut version)))
            .and_then(|()| call!(cuDeviceGetCount(&mut count)))
    };
    started.map_err(|error| format!("driver found, but {error}"))?;
    let nvrtc = Nvrtc::find(version / 1000).map_err(|cause| format!("driver found, NVRTC not: {cause}"))?;
    let installation = Arc::new(Installation { library, version, nvrtc });
    let open = |ordinal| match Cuda::new(ordinal, installation.clone()) {
        Ok(cuda) => Ok(Compiled::new(cuda) as Arc<dyn Backend>),
        Err(error) => Err(error.to_string()),
    };
    Ok((0..count).map(open).collect())
}

impl Cuda {
    fn new(ordinal: c_int, installation: Arc<Installation>) -> Result<Self> {
        let (mut device, mut name, mut memory) = (0, [0u8; 256], 0);
        let mut uuid = sys::CUuuid { bytes: [0; 16] };
        // SAFETY: these calls only write their results, and the name's last byte stays 0.
        unsafe {
            call!(cuDeviceGet(&mut device, ordinal))?;
            call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int - 1, device))?;
            call!(cuDeviceTotalMem_v2(&mut memory, device))?;
            call!(cuDeviceGetUuid_v2(&mut uuid, device))?;
        }
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: as above.
            unsafe { call!(cuDeviceGetAttribute(&mut value, which, device)) }.map(|()| value as usize)
        };
        let axes = |[x, y, z]: [_; 3]| Ok::<_, Error>((attribute(x)?, attribute(y)?, attribute(z)?));
        let architecture = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? * 10
            + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let static_shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?;
        let Installation { version, nvrtc, .. } = &*installation;
        let info = DeviceInfo {
            id: format!("cuda:{ordinal}"),
            uuid: Some(uuid.bytes.map(|byte| byte as u8)),
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
            description: format!(
                "sm_{architecture}, CUDA {}.{}, {nvrtc}",
                version / 1000,
                version % 1000 / 10
            ),
            api: Api::Cuda,
            kind: DeviceKind::Gpu,
            integrated: attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0,
            total_memory: Some(memory as u64),
            max_buffer_bytes: memory as u64,
            compute_units: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            max_block: BlockLimits {
                threads: attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
                extent: axes([
                    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
                    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
                    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
                ])?
                .into(),
            },
            shared_memory: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
                .max(static_shared_bytes),
            constant_memory: attribute(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY)?,
            warp_size: Some(attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?),
            supports_f64: true,
            supports_atomic64: true,
            exact_division: true,
            subnormals: true,
        };
        let blocks = axes([
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
        ])?;
        Ok(Self {
            info,
            limits: Limits {
                blocks: blocks.into(),
                parameter_bytes: 4096,
                static_shared_bytes,
                alignment: 256,
            },
            target: nvrtc.target(architecture as c_int)?,
            ordinal: ordinal as usize,
            device,
            context: OnceLock::new(),
            installation,
        })
    }

    /// Makes the device's context current on this thread, as every other call needs.
    pub fn enter(&self) -> Result<Context> {
        let context = match self.context.get() {
            Some(context) => *context,
            None => {
                let retained = Context::primary(self.device)?;
                *self.context.get_or_init(|| retained)
            }
        };
        context.enter().map(|()| context)
    }

    /// A driver function that cudarc does not declare under all of its version features.
    ///
    /// # Safety
    /// `F` must be the function's type.
    pub unsafe fn symbol<F: Copy>(&self, name: &'static str) -> Result<F> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        let symbol = unsafe { self.installation.library.get::<F>(name) };
        symbol.map(|symbol| *symbol).map_err(|cause| Error::system(name, cause))
    }
}
