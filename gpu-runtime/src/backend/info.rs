//! What a device says about itself.

use std::fmt;

use gpu_intrinsics::Dim3;

/// The way in which a device is driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// NVIDIA's driver, with NVRTC as the compiler.
    Cuda,
    /// An OpenCL driver.
    OpenCl,
    /// Native code in SIMD lanes.
    Cpu,
    /// Native code, one thread at a time, with checks.
    Emulator,
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cuda => "CUDA",
            Self::OpenCl => "OpenCL",
            Self::Cpu => "CPU",
            Self::Emulator => "emulator",
        })
    }
}

/// What sort of hardware a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU.
    Gpu,
    /// The host's CPU, whether driven natively or through OpenCL.
    Cpu,
    /// Anything else, such as an FPGA.
    Accelerator,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "GPU",
            Self::Cpu => "CPU",
            Self::Accelerator => "accelerator",
        })
    }
}

/// A language of hand-written kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// CUDA C++, for CUDA devices. Declare its kernels `extern "C"`.
    CudaC,
    /// NVIDIA's assembly language, for CUDA devices.
    Ptx,
    /// OpenCL C, for OpenCL devices.
    OpenClC,
}

/// How large a block may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockLimits {
    /// The most threads in all.
    pub threads: usize,
    /// The most threads along each axis.
    pub extent: Dim3,
}

/// The fixed properties of a device.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What `GPU_DEVICE` calls it, such as `cuda:0`. It holds from run to run while the drivers and the
    /// hardware stay the same. Devices made with an instruction set or from a foreign context add to it.
    pub id: String,
    /// The identity of the physical device, the same under CUDA and OpenCL, where the driver tells.
    pub uuid: Option<[u8; 16]>,
    /// The product's name.
    pub name: String,
    /// The driver, or the instruction set, in a few words.
    pub description: String,
    /// How it is driven.
    pub api: Api,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// Whether it uses the host's memory, as an integrated GPU does.
    pub integrated: bool,
    /// Its memory in bytes, where a driver tells.
    pub total_memory: Option<u64>,
    /// The most bytes in one buffer.
    pub max_buffer_bytes: u64,
    /// Multiprocessors, or cores.
    pub compute_units: usize,
    /// The largest block. A kernel that needs many registers may allow less.
    pub max_block: BlockLimits,
    /// The bytes of shared memory that a block may use.
    pub shared_memory: usize,
    /// The bytes of constant memory that a launch may use.
    pub constant_memory: usize,
    /// The threads that run in lockstep, where the driver tells.
    pub warp_size: Option<usize>,
    /// Whether kernels may compute with `f64`.
    pub supports_f64: bool,
    /// Whether kernels may use 64-bit atomics.
    pub supports_atomic64: bool,
    /// Whether the driver's own `f32` division and square root round as in Rust. If not, kernels correct them, which is slower.
    pub exact_division: bool,
    /// Whether `f32` keeps subnormal numbers.
    pub subnormals: bool,
}
