//! The emulator's options.

use gpu_cpu::Checks;

use crate::{DeviceInfo, Error, Result, kernel::Program};

/// What CUDA allows `shared` to declare. A block gets more only through slices that the launch sizes.
const DECLARED_SHARED_BYTES: usize = 48 << 10;

/// An NVIDIA GPU whose limits the emulator can take on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Model {
    name: &'static str,
    shared_kib: usize,
    memory_gib: u64,
}

const MODELS: [Model; 5] = [
    Model { name: "t4", shared_kib: 64, memory_gib: 16 },
    Model { name: "rtx3090", shared_kib: 99, memory_gib: 24 },
    Model { name: "rtx4090", shared_kib: 99, memory_gib: 24 },
    Model { name: "a100", shared_kib: 163, memory_gib: 40 },
    Model { name: "h100", shared_kib: 227, memory_gib: 80 },
];

/// What [`Device::emulator_with`](crate::Device::emulator_with) checks besides the usual.
///
/// ```
/// use gpu_runtime::{Device, EmulatorOptions};
///
/// let device = Device::emulator_with(EmulatorOptions::default().check_overflow().limits_of("t4")?);
/// assert_eq!(device, Device::with_id("emulator:overflow,t4")?);
/// assert_eq!(device.info().shared_memory, 64 << 10);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct EmulatorOptions {
    pub(crate) checks: Checks,
    model: Option<Model>,
}

impl EmulatorOptions {
    /// Faults where an integer operator would panic in a debug build of plain Rust. Methods are not checked.
    pub fn check_overflow(mut self) -> Self {
        self.checks.overflow = true;
        self
    }

    /// Faults at the first operation that makes a NaN of numbers, or an infinity of finite ones.
    pub fn check_nan(mut self) -> Self {
        self.checks.non_finite = true;
        self
    }

    /// Refuses the blocks, shared memory and buffers that are too large for a GPU: `t4`, `rtx3090`, `rtx4090`,
    /// `a100` or `h100`, in any letter case.
    pub fn limits_of(mut self, gpu: &str) -> Result<Self> {
        self.model = MODELS.into_iter().find(|model| model.name.eq_ignore_ascii_case(gpu));
        self.model.map(|_| self).ok_or_else(|| {
            let known = MODELS.map(|model| model.name).join(", ");
            Error::InvalidInput(format!("the emulator knows no GPU {gpu:?}, only {known}"))
        })
    }

    /// Reads what follows `emulator:` in a device's id.
    pub(crate) fn parse(list: &str) -> Result<Self> {
        list.split(',').try_fold(Self::default(), |options, word| match word {
            "overflow" => Ok(options.check_overflow()),
            "nan" => Ok(options.check_nan()),
            _ => options.limits_of(word).map_err(|error| {
                Error::InvalidInput(format!(
                    "\"emulator:{list}\" names no device: {error}; its checks are overflow and nan"
                ))
            }),
        })
    }

    pub(crate) fn id(self) -> String {
        let checks = [self.checks.overflow.then_some("overflow"), self.checks.non_finite.then_some("nan")];
        let words: Vec<_> = checks.into_iter().flatten().chain(self.model.map(|model| model.name)).collect();
        format!("emulator:{}", words.join(",")).trim_end_matches(':').into()
    }

    pub(super) fn restrict(self, info: &mut DeviceInfo) {
        if let Some(model) = self.model {
            info.max_block.extent.z = 64;
            info.shared_memory = model.shared_kib << 10;
            info.max_buffer_bytes = model.memory_gib << 30;
        }
    }

    pub(super) fn admit_buffer(self, bytes: usize) -> Result<()> {
        match self.model {
            Some(Model { name, memory_gib, .. }) if bytes as u64 > memory_gib << 30 => Err(
                Error::OutOfMemory(format!("the {name} has {memory_gib} GiB, and no room for {bytes} bytes")),
            ),
            _ => Ok(()),
        }
    }

    /// Refuses a kernel that the GPU's compiler would.
    pub(super) fn admit(self, program: &Program) -> Result<()> {
        let (kernel, bytes) = (program.signature().name, program.facts().shared_bytes);
        match self.model {
            Some(Model { name, .. }) if bytes > DECLARED_SHARED_BYTES => Err(Error::InvalidLaunch(format!(
                "kernel `{kernel}` declares {bytes} bytes of shared memory, but the {name} allows \
                 {DECLARED_SHARED_BYTES}; take the rest as a `SharedSlice`"
            ))),
            _ => Ok(()),
        }
    }
}
