//! Any device with an OpenCL 1.2 driver. The loader is found at run time.
//!
//! This uses the plain functions that opencl3 re-exports, as the drops of its own types can panic.

mod compiler;
mod driver;
pub(crate) mod handles;
pub(crate) mod queue;

use std::{
    ptr::{null, null_mut},
    sync::{Arc, Mutex, OnceLock},
    thread,
};

use compiler::Compiler;
use handles::{Handle, check, check_process};
use opencl3::{
    context::context,
    device::{self as cl, Device},
    error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED},
    platform::{Platform, get_platforms},
    types::cl_context,
};

use super::{
    Api, Backend, BlockLimits, DeviceInfo, DeviceKind, Discovery,
    compiled::{Compiled, Limits},
};
use crate::{
    Error, Result,
    process::{can_start, default_stack_bytes},
};

/// The name of PoCL's platform.
const POCL: &str = "Portable Computing Language";

pub(crate) struct OpenCl {
    info: DeviceInfo,
    limits: Limits,
    pub device: Device,
    compiler: Compiler,
    is_pocl: bool,
    /// Whether warp operations use subgroups.
    has_subgroup_warps: bool,
    /// Made on first use, so that listing devices stays cheap.
    context: OnceLock<Handle>,
    /// For the first use of each new buffer.
    allocation_queue: Mutex<Option<queue::Queue>>,
}

/// PoCL's first enumeration is not thread-safe: call this from one thread at a time.
pub(crate) fn discover() -> Discovery {
    const NO_DRIVER: &str = "loader found, but no driver: install your GPU vendor's, or PoCL for the CPU";
    check_process().map_err(|error| error.to_string())?;
    // PoCL ends the process if it cannot start its threads.
    if !can_start(thread::Builder::new().stack_size(default_stack_bytes())) {
        return Err("drivers need threads, and this process can start none".into());
    }
    let platforms = get_platforms().map_err(|ClError(code)| match code {
        DLOPEN_RUNTIME_LOAD_FAILED => "no loader found: install your GPU vendor's OpenCL driver".into(),
        CL_PLATFORM_NOT_FOUND_KHR => NO_DRIVER.into(),
        _ => handles::error("clGetPlatformIDs", code).to_string(),
    })?;
    if platforms.is_empty() {
        return Err(NO_DRIVER.into());
    }
    // A platform whose hardware is absent answers with an error.
    let ids = platforms
        .iter()
        .flat_map(|platform| platform.get_devices(cl::CL_DEVICE_TYPE_ALL).unwrap_or_default());
    let open = |(index, id)| match OpenCl::new(format!("opencl:{index}"), Device::new(id), None) {
        Ok(device) => Ok(Compiled::new(device) as Arc<dyn Backend>),
        Err(error) => Err(error.to_string()),
    };
    Ok(ids.enumerate().map(open).collect())
}

impl OpenCl {
    pub fn new(id: String, device: Device, context: Option<Handle>) -> Result<Self> {
        let (info, limits, usable) =
            describe(id, device).map_err(|ClError(code)| handles::error("clGetDeviceInfo", code))?;
        if !usable {
            let text =
                format!("{} is offline, big-endian, older than OpenCL 1.2 or without a compiler", info.name);
            return Err(Error::Unsupported(text));
        }
        let is_pocl = info.description.starts_with(POCL);
        Ok(Self {
            compiler: Compiler::of(device, &info),
            has_subgroup_warps: wants_subgroups(info.kind)? && has_subgroups_of_32(device),
            info,
            limits,
            device,
            is_pocl,
            context: context.map_or_else(OnceLock::new, OnceLock::from),
            allocation_queue: Mutex::default(),
        })
    }

    pub fn context(&self) -> Result<cl_context> {
        check_process()?;
        if let Some(context) = self.context.get() {
            return Ok(context.raw);
        }
        let created = context::create_context(&[self.device.id()], null(), None, null_mut());
        // SAFETY: the handle releases what the call created.
        let created = unsafe { Handle::new(check("clCreateContext", created)?, context::release_context) };
        Ok(self.context.get_or_init(|| created).raw)
    }

    pub fn has_context(&self, context: cl_context) -> bool {
        self.context.get().is_some_and(|own| own.raw == context)
    }
}

/// A CPU's driver has to piece such wide subgroups together, which is slower than local memory.
fn wants_subgroups(kind: DeviceKind) -> Result<bool> {
    match crate::setting("GPU_OPENCL_SUBGROUPS") {
        None => Ok(kind == DeviceKind::Gpu),
        Some(word) if word == "on" || word == "off" => Ok(word == "on"),
        Some(word) => Err(Error::InvalidInput(format!("GPU_OPENCL_SUBGROUPS is {word:?}, not on or off"))),
    }
}

/// Only Intel's extensions let a kernel choose the size.
fn has_subgroups_of_32(device: Device) -> bool {
    const CL_DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;
    let extensions = device.extensions().unwrap_or_default();
    let has = |name| extensions.split_whitespace().any(|extension| extension == name);
    ["cl_intel_subgroups", "cl_intel_required_subgroup_size"].into_iter().all(has)
        && (device.get_data(CL_DEVICE_SUB_GROUP_SIZES_INTEL))
            .is_ok_and(|sizes| sizes.as_chunks().0.contains(&32usize.to_ne_bytes()))
}

/// The device's properties, and whether kernels can run on it.
fn describe(id: String, device: Device) -> opencl3::Result<(DeviceInfo, Limits, bool)> {
    let extensions = device.extensions()?;
    let has = |name: &str| extensions.split_whitespace().any(|extension| extension == name);
    let version = device.version()?;
    let usable = device.available()?
        && device.compiler_available()?
        && device.endian_little()? == cfg!(target_endian = "little")
        && !["OpenCL 1.0", "OpenCL 1.1"].iter().any(|old| version.starts_with(old));
    // Oclgrind claims to be everything at once, and must not be taken for the best GPU.
    let name = device.name()?.trim().to_owned();
    let kind = match device.dev_type()? {
        kinds if kinds & cl::CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        // This is Direct3D's software renderer.
        _ if name == "Microsoft Basic Render Driver" => DeviceKind::Cpu,
        kinds if kinds & cl::CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        _ => DeviceKind::Accelerator,
    };
    let platform = Platform::new(device.platform()?);
    let extents = device.max_work_item_sizes()?;
    let extent = |axis: usize| extents.get(axis).copied().unwrap_or(1);
    let floats = device.single_fp_config()?;
    let warp_size = match () {
        () if has("cl_nv_device_attribute_query") => device.wrap_size_nv().ok(),
        () if has("cl_amd_device_attribute_query") => device.wavefront_width_amd().ok(),
        () => None,
    };
    let info = DeviceInfo {
        id,
        uuid: has("cl_khr_device_uuid").then(|| device.uuid_khr().ok()).flatten(),
        name,
        description: format!("{}, driver {}", platform.name()?.trim(), device.driver_version()?.trim()),
        api: Api::OpenCl,
        kind,
        integrated: device.host_unified_memory().unwrap_or(false),
        total_memory: Some(device.global_mem_size()?),
        max_buffer_bytes: device.max_mem_alloc_size()?,
        compute_units: device.max_compute_units()? as usize,
        max_block: BlockLimits {
            threads: device.max_work_group_size()?,
            extent: (extent(0), extent(1), extent(2)).into(),
        },
        shared_memory: device.local_mem_size()? as usize,
        constant_memory: usize::try_from(device.max_constant_buffer_size()?).unwrap_or(usize::MAX),
        warp_size: warp_size.map(|size| size as usize),
        supports_f64: has("cl_khr_fp64"),
        supports_atomic64: has("cl_khr_int64_base_atomics"),
        exact_division: floats & cl::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
        subnormals: floats & cl::CL_FP_DENORM != 0,
    };
    let limits = Limits {
        maps_pinned_memory: false,
        // OpenCL names no limit, but drivers count threads in 32 bits, and NVIDIA's has CUDA's limits.
        blocks: [u32::MAX as usize / info.max_block.extent.x.max(2), 65535, 65535],
        parameter_bytes: device.max_parameter_size()?,
        static_shared_bytes: info.shared_memory,
        // Half is left for the driver's own frames, and for the temporaries that its compiler adds.
        block_stack_bytes: (kind == DeviceKind::Cpu || info.description.starts_with(POCL))
            .then(|| default_stack_bytes() / 2),
    };
    Ok((info, limits, usable))
}
