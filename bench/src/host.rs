//! Gives the peers in plain Rust what the CPU device has: its instruction set, and its kind of memory.

use std::sync::LazyLock;

use gpu_runtime::{Isa, Pinned, prelude::*};

/// A copy in the CPU device's own memory, which has a buffer's alignment and huge pages.
pub fn copy<T: DeviceCopy>(elements: &[T]) -> Pinned<T> {
    let mut copy =
        Device::cpu().pinned(elements[0], elements.len()).expect("the host has room for a workload");
    copy.copy_from_slice(elements);
    copy
}

/// The CPU device's instruction set, which the CPU therefore has.
pub static ISA: LazyLock<Option<Isa>> = LazyLock::new(|| {
    Isa::ALL.into_iter().find(|&isa| Device::cpu_with(isa).is_ok_and(|cpu| cpu == Device::cpu()))
});

/// Compiles an expression for each instruction set, and evaluates it with the CPU device's.
///
/// Unlike `-C target-cpu=native`, this leaves one executable that runs anywhere and follows `GPU_CPU_ISA`. It only
/// reaches code that is inlined, so it goes inside rayon's closures, around a whole loop. Each set gets a closure of
/// its own, since LLVM is only sure to inline what has one caller.
macro_rules! native {
    ($work:expr) => {
        match *$crate::host::ISA {
            #[cfg(target_arch = "x86_64")]
            Some(gpu_runtime::Isa::Avx512) => {
                let work = || $work;
                // SAFETY: the CPU has the CPU device's instruction set.
                unsafe { $crate::host::with_avx512(work) }
            }
            #[cfg(target_arch = "x86_64")]
            Some(gpu_runtime::Isa::Avx2) => {
                let work = || $work;
                // SAFETY: as above.
                unsafe { $crate::host::with_avx2(work) }
            }
            _ => $work,
        }
    };
}
pub(crate) use native;

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
#[inline]
pub fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    work()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
#[inline]
pub fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
    work()
}
