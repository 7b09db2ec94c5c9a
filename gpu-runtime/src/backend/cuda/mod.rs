//! NVIDIA GPUs, through the driver API and NVRTC. Both are loaded at run time.

mod driver;
mod graph;
pub(crate) mod handles;
pub(crate) mod library;
mod locate;
mod nvrtc;

use std::{
    ffi::{CStr, c_int},
    sync::{Arc, OnceLock},
};

use cudarc::driver::sys::{self, CUdevice_attribute::*};
use handles::{Context, Entered, Stream};
use library::call;
use locate::Compilers;
use nvrtc::{Nvrtc, Target};

use super::{
    Api, Backend, BlockLimits, DeviceInfo, DeviceKind, Discovery, compiled::Compiled, compiled::Limits,
};
use crate::{Error, Result};

pub(crate) struct Cuda {
    info: DeviceInfo,
    limits: Limits,
    nvrtc: Arc<Nvrtc>,
    target: Target,
    pub ordinal: usize,
    device: sys::CUdevice,
    /// The primary context, which other libraries share. It takes much memory, so listing does without it.
    context: OnceLock<Context>,
}

pub(crate) fn discover() -> Discovery {
    library::load()?;
    let (mut version, mut count) = (0, 0);
    // SAFETY: these calls only write their results.
    unsafe { call!(cuDriverGetVersion(&mut version)).and_then(|()| call!(cuDeviceGetCount(&mut count))) }
        .map_err(|error| format!("driver found, but {error}"))?;
    let mut compilers = Compilers::new(version / 1000).map_err(lacks_nvrtc)?;
    let open = |ordinal| match Cuda::new(ordinal, version, &mut compilers) {
        Ok(cuda) => Ok(Compiled::new(cuda) as Arc<dyn Backend>),
        Err(error) => Err(error.to_string()),
    };
    Ok((0..count).map(open).collect())
}

fn lacks_nvrtc(cause: String) -> String {
    format!("driver found, NVRTC not: {cause}")
}

impl Cuda {
    /// The driver's `version` is 1000 times the major one, plus 10 times the minor.
    fn new(ordinal: c_int, version: c_int, compilers: &mut Compilers) -> Result<Self> {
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
        let (nvrtc, target) =
            compilers.choose(architecture as c_int).map_err(lacks_nvrtc).map_err(Error::NoDevice)?;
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
                block_stack_bytes: None,
                maps_pinned_memory: attribute(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING)? != 0,
            },
            nvrtc,
            target,
            ordinal: ordinal as usize,
            device,
            context: OnceLock::new(),
        })
    }

    pub fn context(&self) -> Result<Context> {
        if let Some(context) = self.context.get() {
            return Ok(*context);
        }
        let retained = Context::primary(self.device)?;
        Ok(*self.context.get_or_init(|| retained))
    }

    /// Makes the device's context current on this thread for a while, as every other call needs.
    pub fn enter(&self) -> Result<Entered> {
        self.context()?.enter()
    }

    /// As `enter`, but a queued launch mostly does without the push and the pop, which would be much of its cost.
    ///
    /// A thread with no context keeps the first device's, as it would after any call of CUDA's own runtime.
    fn enter_to_launch(&self, stream: &Stream) -> Result<Option<Entered>> {
        let (context, mut current) = (self.context()?, std::ptr::null_mut());
        if stream.is_for_queue {
            // SAFETY: the first call only writes its result, and the context is never released.
            unsafe {
                call!(cuCtxGetCurrent(&mut current))?;
                if current.is_null() && self.ordinal == 0 {
                    return call!(cuCtxSetCurrent(context.raw)).map(|()| None);
                }
            }
        }
        (current != context.raw).then(|| context.enter()).transpose()
    }
}
