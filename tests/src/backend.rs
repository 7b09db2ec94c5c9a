//! The back ends under test, and what happens when one is missing.

use std::{
    env,
    ffi::OsString,
    fmt::Display,
    process::Command,
    sync::{LazyLock, OnceLock},
};

use gpu_runtime::{Api, Device, DeviceKind, Isa};

use crate::{cuda_double, record::is_present};

/// If set, only a real GPU counts as a back end.
const NEED_GPU: &str = "GPU_TESTS_NEED_GPU";

/// Names the emulator that the tests run under, which the system does not start for a child by itself.
const RUNNER: &str = "GPU_TESTS_RUNNER";

/// Khronos's loader cuts this list of drivers short in place, so children need it as it was before.
const DRIVERS: &str = "OCL_ICD_FILENAMES";
static WHOLE_DRIVERS: LazyLock<Option<OsString>> = LazyLock::new(|| env::var_os(DRIVERS));

/// One way to run a kernel.
pub struct Backend {
    name: &'static str,
    open: fn() -> gpu_runtime::Result<Device>,
    device: OnceLock<Result<Device, String>>,
}

static ALL: [Backend; 7] = [
    Backend::new("cpu_baseline", || Device::cpu_with(Isa::Baseline)),
    Backend::new("cpu_avx2", || Device::cpu_with(Isa::Avx2)),
    Backend::new("cpu_avx512", || Device::cpu_with(Isa::Avx512)),
    Backend::new("cpu_neon", || Device::cpu_with(Isa::Neon)),
    Backend::new("emulator", || Ok(Device::emulator())),
    Backend::new("opencl", || {
        Device::find(|device| device.info().api == Api::OpenCl && is_gpu(device))
            .or_else(|_| Device::opencl(0))
    }),
    Backend::new("cuda", || Device::cuda(0)),
];

fn is_gpu(device: &Device) -> bool {
    let info = device.info();
    info.kind == DeviceKind::Gpu && !(info.api == Api::Cuda && cuda_double::is_in_use())
}

impl Backend {
    const fn new(name: &'static str, open: fn() -> gpu_runtime::Result<Device>) -> Self {
        Self { name, open, device: OnceLock::new() }
    }

    /// The back end that tests know as `cpu_baseline`, `cpu_avx2`, `cpu_avx512`, `cpu_neon`, `emulator`,
    /// `opencl` or `cuda`.
    pub fn named(name: &str) -> &'static Self {
        ALL.iter()
            .find(|backend| backend.name == name)
            .unwrap_or_else(|| panic!("no back end is named {name}"))
    }

    /// The device, with the calling test recorded as run on it; or `None`, with the test recorded as
    /// skipped.
    ///
    /// # Panics
    ///
    /// If the back end is missing, and `GPU_TESTS_REQUIRE` names it.
    pub fn device(&self) -> Option<&Device> {
        let device = self.device.get_or_init(|| self.open());
        is_present(self.name, device.as_ref());
        device.as_ref().ok()
    }

    /// Starts the running test executable again, where it finds the same devices.
    pub fn child_process() -> Command {
        let (tests, runner) = (env::current_exe().expect("the tests have a path"), env::var_os(RUNNER));
        let mut command = Command::new(runner.as_deref().unwrap_or(tests.as_os_str()));
        command.args(runner.map(|_| tests));
        command.envs(WHOLE_DRIVERS.as_ref().map(|drivers| (DRIVERS, drivers)));
        command
    }

    fn open(&self) -> Result<Device, String> {
        LazyLock::force(&WHOLE_DRIVERS);
        let device = (self.open)().map_err(|error| error.to_string())?;
        if env::var_os(NEED_GPU).is_some() && !is_gpu(&device) {
            return Err(format!("{device} is not a GPU"));
        }
        Ok(device)
    }

    /// Runs `test` on [`Self::device`], if there is one, and panics if it fails.
    pub fn run<E: Display>(&self, test: impl FnOnce(&Device) -> Result<(), E>) {
        if let Some(device) = self.device()
            && let Err(error) = test(device)
        {
            panic!("on {device}: {error}");
        }
    }
}
