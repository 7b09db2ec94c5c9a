//! Scalar accesses to memory in the host's layout.
//!
//! Memory is *racy* if other cores may be writing it. There every access is a relaxed atomic, so that
//! a data race in a kernel is not one in Rust.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use gpu_compiler::scalar::{AtomicOp, Type, Word, eval};
use gpu_intrinsics::in_kernels::Prim;

/// Evaluates `$body` with `$plain` and `$atomic` as the integer types of `T`'s size.
macro_rules! by_size {
    ($ty:ty, |$plain:ident, $atomic:ident| $body:expr) => {
        by_size!(@ $ty, $plain, $atomic, $body, 1 u8 AtomicU8, 2 u16 AtomicU16, 4 u32 AtomicU32, 8 u64 AtomicU64)
    };
    (@ $ty:ty, $plain:ident, $atomic:ident, $body:expr, $($size:literal $integer:ident $cell:ident),*) => {
        match const { size_of::<$ty>() } {
            $($size => {
                type $plain = $integer;
                type $atomic = $cell;
                $body
            })*
            _ => unreachable!(),
        }
    };
}

#[inline(always)]
fn word_of<T: Prim>(bits: Word) -> Word {
    if const { matches!(T::SCALAR_TYPE, Type::Bool) } {
        (bits != 0) as Word
    } else {
        T::from_scalar_word(bits).into_scalar_word()
    }
}

/// # Safety
/// `at` is aligned, and valid for reading a `T`.
#[inline(always)]
pub unsafe fn load<T: Prim>(at: *const u8, racy: bool) -> Word {
    // SAFETY: the caller's.
    word_of::<T>(unsafe {
        by_size!(T, |Plain, Atomic| if racy {
            (*at.cast::<Atomic>()).load(Relaxed)
        } else {
            *at.cast::<Plain>()
        } as Word)
    })
}

/// # Safety
/// `at` is aligned, and valid for writing a `T`.
#[inline(always)]
pub unsafe fn store<T: Prim>(at: *mut u8, word: Word, racy: bool) {
    // SAFETY: the caller's.
    unsafe {
        by_size!(T, |Plain, Atomic| if racy {
            (*at.cast::<Atomic>()).store(word as Plain, Relaxed)
        } else {
            *at.cast::<Plain>() = word as Plain
        });
    }
}

/// Returns the old value.
///
/// # Safety
/// As for [`store`], or for [`load`] if that is the operation.
#[inline(always)]
pub unsafe fn atomic<T: Prim>(op: AtomicOp, at: *mut u8, a: Word, b: Word, racy: bool) -> Word {
    // SAFETY: the caller's.
    unsafe {
        if op == AtomicOp::Load {
            load::<T>(at, racy)
        } else if racy && op == AtomicOp::Add && T::SCALAR_TYPE.is_integer() {
            word_of::<T>(
                by_size!(T, |Plain, Atomic| (*at.cast::<Atomic>()).fetch_add(a as Plain, Relaxed) as Word)
            )
        } else {
            update::<T>(at, racy, |old| eval::atomic(op, T::SCALAR_TYPE, old, a, b))
        }
    }
}

/// Replaces a value in one step, and returns the old one. `new` may be called more than once.
///
/// # Safety
/// As for [`store`].
#[inline(always)]
pub unsafe fn update<T: Prim>(at: *mut u8, racy: bool, mut new: impl FnMut(Word) -> Word) -> Word {
    // SAFETY: the caller's.
    unsafe {
        if !racy {
            let old = load::<T>(at, false);
            store::<T>(at, new(old), false);
            return old;
        }
        word_of::<T>(by_size!(T, |Plain, Atomic| {
            (*at.cast::<Atomic>()).update(Relaxed, Relaxed, |old| new(word_of::<T>(old as Word)) as Plain)
                as Word
        }))
    }
}
