//! Finding devices, and choosing one.

use std::{
    cmp::Reverse,
    collections::HashMap,
    fmt,
    sync::{Arc, LazyLock, Mutex, OnceLock},
};

use crate::backend::cpu::Engine;
use gpu_cpu::Isa;

use crate::{
    Api, Device, DeviceKind, EmulatorOptions, Error, Result,
    backend::{
        Discovery,
        cpu::{Cpu, isa_name},
    },
    lock, setting,
};

/// What one API offers on this machine, and why it offers no more. [`Device::report`] lists them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ApiStatus {
    /// The API.
    pub api: Api,
    /// Its usable devices.
    pub devices: Vec<Device>,
    /// Why it, or one of its devices, is passed over, and what would help.
    pub problems: Vec<String>,
}

impl fmt::Display for ApiStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.devices.iter().map(Device::to_string).chain(self.problems.clone()).collect();
        write!(f, "{}: {}", self.api, parts.join("; "))
    }
}

/// The devices of an API with a driver, which are looked for once.
struct Found {
    api: Api,
    devices: Result<Vec<Result<Device, String>>, String>,
}

static CUDA: LazyLock<Found> = LazyLock::new(|| {
    let discovery = cfg_select! {
        feature = "cuda" => { crate::backend::cuda::discover() }
        _ => { Err("gpu-runtime was built without its `cuda` feature".into()) }
    };
    Found::new(Api::Cuda, discovery)
});

static OPENCL: LazyLock<Found> = LazyLock::new(|| {
    let discovery = cfg_select! {
        feature = "opencl" => { crate::backend::opencl::discover() }
        _ => { Err("gpu-runtime was built without its `opencl` feature".into()) }
    };
    Found::new(Api::OpenCl, discovery)
});

impl Found {
    fn new(api: Api, discovery: Discovery) -> Self {
        let devices = discovery.and_then(|backends| match backends.len() {
            0 => Err("driver found, but no device".into()),
            // A problem that all devices have is the API's, and is told once.
            _ if let Err(first) = &backends[0]
                && backends.iter().all(|backend| backend.as_ref().err() == Some(first)) =>
            {
                Err(first.clone())
            }
            _ => Ok(backends.into_iter().map(|backend| backend.map(Device::new)).collect()),
        });
        let found = Self { api, devices };
        log::info!("{}", found.status());
        found
    }

    fn usable(&self) -> impl Iterator<Item = Device> {
        self.devices.iter().flatten().flatten().cloned()
    }

    fn status(&self) -> ApiStatus {
        let unusable = self.devices.iter().flatten().enumerate();
        let problems =
            unusable.filter_map(|(n, device)| Some(format!("device {n}: {}", device.as_ref().err()?)));
        let problems = problems.chain(self.devices.as_ref().err().cloned()).collect();
        ApiStatus { api: self.api, devices: self.usable().collect(), problems }
    }

    fn get(&self, index: usize) -> Result<Device> {
        let device = self.devices.as_ref().map_err(String::clone).and_then(|devices| {
            devices.get(index).cloned().unwrap_or_else(|| Err(format!("the last is {}", devices.len() - 1)))
        });
        device.map_err(|cause| Error::NoDevice(format!("there is no {} device {index}: {cause}", self.api)))
    }
}

impl Device {
    /// A CUDA GPU, else an OpenCL GPU, else the CPU.
    ///
    /// A launch that the GPU cannot run, for a missing feature or past one of its limits, falls back to the CPU,
    /// with one warning to `log` for each kernel. That holds for this handle and for the streams and buffers that
    /// it makes. Handles from any other function return the error.
    ///
    /// The environment variable `GPU_DEVICE` overrides this with `cpu`, `emulator`, `cuda[:N]` or
    /// `opencl[:N]`. A device that is named there returns the error too, and must not be missing.
    pub fn best() -> Result<Self> {
        match setting("GPU_DEVICE") {
            Some(id) => Self::with_id(&id.to_string_lossy()).map_err(|error| match error {
                Error::NoDevice(text) => Error::NoDevice(format!("GPU_DEVICE is {id:?}, but {text}")),
                Error::InvalidInput(text) => Error::InvalidInput(format!("GPU_DEVICE: {text}")),
                error => error,
            }),
            None => {
                Self::best_gpu().map(|gpu| Self { falls_back: true, ..gpu }).or_else(|_| Self::checked_cpu())
            }
        }
    }

    /// A CUDA GPU, else an OpenCL GPU. One whose context cannot be made, as when another process has taken it
    /// or all its memory, is passed over. The error says why each API has none.
    pub fn best_gpu() -> Result<Self> {
        // The choice is made once, as buffers from an earlier call must suit the device of a later one.
        static BEST: LazyLock<Result<Device>> = LazyLock::new(|| {
            let mut causes = String::new();
            let mut opens = |gpu: &Device| {
                let opened = gpu.backend().open().inspect_err(|error| {
                    log::warn!("{gpu} is passed over: {error}");
                    causes += &format!("\n  {gpu} is passed over: {error}");
                });
                opened.is_ok()
            };
            let found =
                Device::search("GPU", |device| device.info().kind == DeviceKind::Gpu && opens(device));
            found.map_err(|error| Error::NoDevice(format!("{error}{causes}")))
        });
        let gpu = BEST.clone()?;
        // It may since have been left behind by a fork.
        gpu.backend().open().map_err(|error| Error::NoDevice(format!("{gpu} is passed over: {error}")))?;
        Ok(gpu)
    }

    /// The first device of a kind, in the order of [`Device::all`].
    pub fn first(kind: DeviceKind) -> Result<Self> {
        Self::search(&kind.to_string(), |device| device.info().kind == kind)
    }

    /// The first device that `suits`, in the order of [`Device::all`].
    ///
    /// ```
    /// let device = gpu_runtime::Device::find(|device| device.info().supports_f64)?;
    /// # Ok::<(), gpu_runtime::Error>(())
    /// ```
    pub fn find(suits: impl FnMut(&Self) -> bool) -> Result<Self> {
        Self::search("suitable device", suits)
    }

    /// Every usable device, best first: CUDA's, OpenCL's GPUs, the CPU, and the rest of OpenCL's.
    /// The emulator is not listed.
    pub fn all() -> Vec<Self> {
        ranked().collect()
    }

    /// The device with an id such as `cuda:1`, as [`DeviceInfo::id`](crate::DeviceInfo::id) and `GPU_DEVICE`
    /// spell it, in any letter case. An index of 0 may be left out.
    pub fn with_id(id: &str) -> Result<Self> {
        let lower = id.to_ascii_lowercase();
        let (name, detail) =
            lower.split_once(':').map_or((&*lower, None), |(name, detail)| (name, Some(detail)));
        let index = detail.map_or(Some(0), |digits| digits.parse().ok());
        match (name, detail, index) {
            ("cpu", None, _) => Self::checked_cpu(),
            ("cpu", Some(name), _) if let Some(isa) = isa_named(name) => Self::cpu_with(isa),
            ("emulator", None, _) => Ok(Self::emulator()),
            ("emulator", Some(list), _) => EmulatorOptions::parse(list).map(Self::emulator_with),
            ("cuda", _, Some(index)) => Self::cuda(index),
            ("opencl", _, Some(index)) => Self::opencl(index),
            _ => Err(Error::InvalidInput(format!(
                "{id:?} names no device; write cpu, emulator, cuda, cuda:N, opencl or opencl:N"
            ))),
        }
    }

    /// The CUDA device with this ordinal.
    pub fn cuda(index: usize) -> Result<Self> {
        CUDA.get(index)
    }

    /// The OpenCL device with this index, counting through all platforms.
    pub fn opencl(index: usize) -> Result<Self> {
        OPENCL.get(index)
    }

    /// The host's CPU, with the widest instruction set that it has.
    ///
    /// `GPU_CPU_ISA` = `baseline`, `avx2`, `avx512` or `neon` picks another. If that is one which the CPU
    /// lacks, every launch returns the error.
    pub fn cpu() -> Self {
        static UNUSABLE: OnceLock<Device> = OnceLock::new();
        Self::checked_cpu()
            .unwrap_or_else(|error| UNUSABLE.get_or_init(|| native("cpu".into(), Err(error))).clone())
    }

    /// The host's CPU with one instruction set. Each set is a device of its own.
    pub fn cpu_with(isa: Isa) -> Result<Self> {
        static DEVICES: [OnceLock<Device>; Isa::ALL.len()] = [const { OnceLock::new() }; Isa::ALL.len()];
        if !isa.is_available() {
            return Err(Error::NoDevice(format!("this CPU lacks {}", isa_name(isa))));
        }
        let device = DEVICES[isa as usize].get_or_init(|| {
            let id = if *DEFAULT_ISA == Ok(isa) { "cpu".into() } else { format!("cpu:{}", isa_name(isa)) };
            native(id, Ok(Engine::Native(isa)))
        });
        Ok(device.clone())
    }

    /// The host's CPU, running one thread at a time and checking each.
    pub fn emulator() -> Self {
        Self::emulator_with(EmulatorOptions::default())
    }

    /// The emulator, with more checks or a GPU's limits. Each choice of options is a device of its own.
    pub fn emulator_with(options: EmulatorOptions) -> Self {
        static DEVICES: LazyLock<Mutex<HashMap<EmulatorOptions, Device>>> = LazyLock::new(Mutex::default);
        let new = || Self::new(Arc::new(Cpu::emulator(options)));
        lock(&DEVICES).entry(options).or_insert_with(new).clone()
    }

    /// What CUDA, OpenCL and the CPU each offer, and why any was passed over. The same goes to `log`.
    pub fn report() -> Vec<ApiStatus> {
        let cpu = Self::checked_cpu();
        let problems = cpu.as_ref().err().map(Error::to_string).into_iter().collect();
        vec![
            CUDA.status(),
            OPENCL.status(),
            ApiStatus { api: Api::Cpu, devices: cpu.into_iter().collect(), problems },
        ]
    }

    fn checked_cpu() -> Result<Self> {
        DEFAULT_ISA.clone().and_then(Self::cpu_with)
    }

    fn search(wanted: &str, suits: impl FnMut(&Self) -> bool) -> Result<Self> {
        ranked().find(suits).ok_or_else(|| {
            let report: Vec<_> = Self::report().iter().map(ApiStatus::to_string).collect();
            Error::NoDevice(format!("there is no {wanted}\n  {}", report.join("\n  ")))
        })
    }
}

static DEFAULT_ISA: LazyLock<Result<Isa>> = LazyLock::new(|| {
    let Some(name) = setting("GPU_CPU_ISA") else {
        return Ok(Isa::ALL.into_iter().rfind(|isa| isa.is_available()).unwrap_or(Isa::Baseline));
    };
    match isa_named(&name.to_string_lossy()) {
        Some(isa) if isa.is_available() => Ok(isa),
        Some(_) => Err(Error::NoDevice(format!("GPU_CPU_ISA is {name:?}, which this CPU lacks"))),
        None => {
            Err(Error::InvalidInput(format!("GPU_CPU_ISA is {name:?}; write baseline, avx2, avx512 or neon")))
        }
    }
});

fn isa_named(name: &str) -> Option<Isa> {
    Isa::ALL.into_iter().find(|&isa| isa_name(isa).eq_ignore_ascii_case(name))
}

fn native(id: String, engine: Result<Engine>) -> Device {
    Device::new(Arc::new(Cpu::new(id, engine)))
}

/// All devices, best first. OpenCL is only loaded once CUDA's have been passed over.
fn ranked() -> impl Iterator<Item = Device> {
    let rest = std::iter::once_with(|| {
        let (mut gpus, others): (Vec<_>, Vec<_>) =
            OPENCL.usable().partition(|device| device.info().kind == DeviceKind::Gpu);
        gpus.sort_by_key(|gpu| {
            let info = gpu.info();
            // Microsoft's layer over Direct3D 12 lists every GPU again, with fewer features and often more memory.
            (info.description.starts_with("OpenCLOn12"), info.integrated, Reverse(info.total_memory))
        });
        gpus.into_iter().chain(Device::checked_cpu()).chain(others)
    });
    CUDA.usable().chain(rest.flatten())
}
