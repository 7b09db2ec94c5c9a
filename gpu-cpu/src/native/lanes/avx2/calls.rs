//! Calls out of a kernel's own code that cost its vectors as little as they can.

use std::{
    arch::{asm, naked_asm, x86_64::__m256i},
    mem::{ManuallyDrop, MaybeUninit},
};

use gpu_macros::flatten;

use crate::native::lanes::{simd::each, vector::Narrow};

/// rustc does not always honour `inline(never)` on a function that has target features, so there are two.
#[inline(never)]
pub fn outlined<R>(work: impl FnOnce() -> R) -> R {
    #[target_feature(enable = "avx2,fma,bmi1,bmi2")]
    fn with_instructions<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    unsafe { with_instructions(work) }
}

/// Calls `work` and keeps every vector register. An ordinary call keeps none, and one on a rare path of a loop
/// is enough for LLVM to hold the loop's vectors in memory.
#[flatten]
pub fn keeping_vectors<R, F: FnOnce() -> R>(work: F) -> R {
    #[target_feature(enable = "avx2,fma,bmi1,bmi2")]
    #[inline(never)]
    unsafe extern "sysv64" fn enter<R, F: FnOnce() -> R>(work: *mut F, result: *mut R) {
        // SAFETY: the caller gives up the closure, and has room for the result.
        unsafe { result.write(work.read()()) }
    }

    let (mut work, mut result) = (ManuallyDrop::new(work), MaybeUninit::<R>::uninit());
    let enter: unsafe extern "sysv64" fn(*mut F, *mut R) = enter::<R, F>;
    // SAFETY: these are the other registers that such a function may change, and it writes the result.
    unsafe {
        asm!(
            "call {}", sym call_keeping_vectors,
            inout("rdi") &raw mut work => _, inout("rsi") result.as_mut_ptr() => _, inout("rdx") enter => _,
            out("rax") _, out("rcx") _, out("r8") _, out("r9") _, out("r10") _, out("r11") _,
        );
        result.assume_init()
    }
}

/// Calls the function in `rdx`.
#[unsafe(naked)]
unsafe extern "sysv64" fn call_keeping_vectors() {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "sub rsp, 512",
        "and rsp, -32",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
        "vmovdqu [rsp + 32 * \\n], ymm\\n",
        ".endr",
        "call rdx",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
        "vmovdqu ymm\\n, [rsp + 32 * \\n]",
        ".endr",
        "leave",
        "ret",
    )
}

/// Moves a vector out of the memory that it was returned in. Otherwise LLVM has the inlined path beside the
/// call put its own result there too.
#[flatten]
pub fn in_registers<R>(result: R) -> R {
    if const { size_of::<R>() == size_of::<Narrow>() } {
        each!(4, [result] std::convert::identity::<__m256i>(result))
    } else {
        result
    }
}
