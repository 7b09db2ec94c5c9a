//! Memory that threads share, and what orders their accesses to it.

use gpu_macros::library;

use crate::semantics::{Indirect, Place, refer, unit};

/// Memory that the threads of a block share, such as `shared::<[[f32; 16]; 16]>()`.
///
/// Each place in the source, in each generic instantiation, has one allocation a block: a helper that is
/// called twice gets the same memory. It starts with unspecified values. `T` is any type that holds no
/// reference.
#[library(host)]
pub fn shared<T>() -> &'static mut T {
    machine!(|m| {
        if T::MEMORY_LAYOUT.is_none() {
            let name = std::any::type_name::<T>();
            m.refuse(format_args!(
                "shared memory cannot hold `{name}`: it takes only plain data, and no references"
            ));
        }
        refer(Place::sized(Indirect(m.shared::<T>())), m)
    })
}

/// Waits for all threads of the block, which then see one another's writes to shared and global memory.
///
/// Every thread of the block must reach it.
#[library(host)]
pub fn sync_threads() {
    machine!(|m| {
        m.barrier();
        unit(m)
    })
}

/// Orders this thread's accesses before it ahead of those after it, as all other threads see them.
///
/// To hand data to another block, write it, fence, and set a flag with an atomic; the reader sees the flag
/// with an atomic, fences, and reads.
#[library(host)]
pub fn memory_fence() {
    machine!(|m| {
        m.fence();
        unit(m)
    })
}
