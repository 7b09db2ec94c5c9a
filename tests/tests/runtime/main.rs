//! The host side: devices, memory, launches, streams, caches, modules and interop, on every back end.

mod arguments;
mod cache;
mod child;
#[cfg(target_os = "linux")]
mod cuda_driver;
mod cudarc;
mod devices;
mod driver_calls;
#[cfg(target_os = "linux")]
mod fallback;
mod futures;
mod graphs;
#[cfg(unix)]
mod hosts;
mod kernels;
mod launches;
mod leaks;
#[cfg(target_os = "linux")]
mod machine_code;
mod memory;
mod mirror;
mod modules;
mod ndarray;
mod opencl3;
#[cfg(target_os = "linux")]
mod opencl_driver;
#[cfg(target_os = "linux")]
mod opengl;
mod profiler;
mod rounding;
mod shapes;
#[cfg(target_os = "linux")]
mod shim;
mod streams;
mod strided;
mod traits;

use gpu_runtime::{Device, Result};

/// Asserts that a result is an `Error` of one kind, whose text holds each of some fragments.
macro_rules! refused {
    ($result:expr, $kind:ident $(, $fragment:expr)*) => {
        match $result {
            Err(error @ gpu_runtime::Error::$kind { .. }) => {
                let _text = error.to_string();
                $(assert!(_text.contains($fragment), "{_text:?} lacks {:?}", $fragment);)*
            }
            Err(error) => panic!("expected {}, got {error:?}", stringify!($kind)),
            Ok(_) => panic!("expected {}, got Ok", stringify!($kind)),
        }
    };
}
use refused;

/// A device that is always there, and is not this one.
fn another(device: &Device) -> Device {
    if *device == Device::emulator() { Device::cpu() } else { Device::emulator() }
}

/// Calls `work` with each index below `count`, all at once.
fn on_threads(count: usize, work: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
    let work = &work;
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|index| scope.spawn(move || work(index))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}
