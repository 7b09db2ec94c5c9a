//! The machine that runs 32 threads at a time in SIMD lanes.
//!
//! A value is 32 lanes, and control flow is a mask. Integers and pointers also carry a [`Shape`], which says
//! when they are the same in all lanes or step evenly across them; then they cost one scalar, and an access
//! through them is one bounds check and plain vector moves. Shapes are ordinary run-time data, so they pass
//! through any call, but a whole kernel is inlined into one function, where LLVM finds nearly all of them
//! constant and drops the other paths.
//!
//! The files form three layers:
//!
//! - `machine`, `pointer`, `register` and `shape` decide from shapes what has to be done.
//! - `operation`, `halves` and `access` do it to vectors, and [`dispatch`] picks their instruction set.
//! - `avx2`, `avx512` and `portable` have the instructions, behind [`Simd`](simd::Simd).
//!
//! [`Shape`]: shape::Shape

mod access;
mod arguments;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod dispatch;
mod halves;
mod machine;
mod operation;
mod pointer;
mod portable;
mod register;
mod shape;
mod simd;
mod vector;
mod warp;

pub use dispatch::{Isa, starts};
pub use shape::tile;
pub use warp::tiles_are_warps;

/// Converts between two spellings of one type, which rustc cannot see to be the same.
#[gpu_macros::flatten]
fn retype<A, B>(value: A) -> B {
    use std::mem::ManuallyDrop;

    union Either<A, B> {
        from: ManuallyDrop<A>,
        to: ManuallyDrop<B>,
    }
    // Different types meet here only in code that follows a `return` or the like.
    if const { size_of::<A>() != size_of::<B>() } {
        unreachable!("a value changed its type");
    }
    // The union costs a debug build no calls, but LLVM several copies of lanes.
    if const { size_of::<A>() > 64 } {
        // SAFETY: callers pass one type twice, up to lifetimes.
        let same = unsafe { std::mem::transmute_copy(&value) };
        std::mem::forget(value);
        return same;
    }
    // SAFETY: as above.
    ManuallyDrop::into_inner(unsafe { Either { from: ManuallyDrop::new(value) }.to })
}
