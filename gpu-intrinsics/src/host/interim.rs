//! The signatures of the compiler's entry points, ahead of their bodies.
#![allow(missing_docs, unused_variables, dead_code, clippy::missing_safety_doc)]

use std::{any::TypeId, marker::PhantomData, ops::Range};

use super::*;

/// One instantiation of a `#[kernel]` function.
pub struct Kernel {
    pub name: &'static str,
    pub parameters: &'static [Parameter],
    pub floats: FloatMode,
}

impl Kernel {
    /// Differs for each kernel and each of its instantiations.
    pub fn id(&self) -> TypeId {
        todo!()
    }

    /// Traces the kernel on the first call. Later calls allocate nothing and take no shared lock.
    pub fn program(&'static self) -> Result<&'static Program, Refusal> {
        todo!()
    }
}

/// A kernel with all its types and callees known.
pub struct Program {}

impl Program {
    pub fn kernel(&self) -> &'static Kernel {
        todo!()
    }
    pub fn facts(&self) -> &Facts {
        todo!()
    }
    pub fn source(&self, dialect: Dialect) -> Source {
        todo!()
    }
    /// `Report::HEADER_WORDS` unless the kernel prints.
    pub fn report_words(&self) -> usize {
        todo!()
    }
    /// `words` is the start of the report allocation: at least `Report::used_words`, or all of it.
    pub fn read_report(&self, words: &[u64]) -> Report {
        todo!()
    }
}

/// An instruction set that native kernels are compiled for, narrowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Isa {
    Baseline,
    Avx2,
    Avx512,
}

impl Isa {
    pub const ALL: [Isa; 3] = [Isa::Baseline, Isa::Avx2, Isa::Avx512];

    pub fn is_available(self) -> bool {
        todo!()
    }
}

/// What runs the native form of a kernel.
#[derive(Clone, Copy, Debug)]
pub enum Engine {
    /// Warps in SIMD lanes. The instruction set must be available.
    Lanes(Isa),
    /// One thread at a time, with checks. Call `run` once, with all units.
    Emulator,
}

/// One launch on the host's processor. It is `Sync`, and making one allocates nothing.
pub struct Job<'a>(PhantomData<&'a ()>);

impl<'a> Job<'a> {
    pub const MAX_BLOCK_THREADS: usize = 1024;
    pub const MAX_SHARED_BYTES: usize = 256 << 10;

    /// Safety: `arguments` match the kernel's parameters and stay valid, and the block is within the limits.
    pub unsafe fn new(
        program: &'static Program,
        engine: Engine,
        geometry: Geometry,
        arguments: &'a [HostArgument],
    ) -> Self {
        todo!()
    }
    /// The number of independent pieces of work: a block each, x fastest.
    pub fn units(&self) -> usize {
        todo!()
    }
    /// Runs some units on the calling thread; any number of threads may run disjoint ranges at once.
    /// Each call has a set-up cost of some 50 ns. Returns early once any unit has faulted.
    pub fn run(&self, units: Range<usize>) {
        todo!()
    }
    /// The fault and the printed text.
    pub fn finish(self) -> Report {
        todo!()
    }
}

pub unsafe trait DeviceCopy: Copy + Send + Sync + 'static {
    /// Whether some bit patterns are invalid, as with `bool` and enums.
    #[doc(hidden)]
    const NEEDS_REPAIR: bool = false;
    /// Turns whatever bytes are at `value` into a valid `Self`, and leaves a valid one as it is.
    /// Kernels take any bytes; only what Rust code is about to see needs this.
    #[doc(hidden)]
    unsafe fn repair(value: *mut Self) {}
}
macro_rules! plain { ($($t:ty)*) => { $(unsafe impl DeviceCopy for $t {})* } }
plain!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);
unsafe impl DeviceCopy for bool {
    const NEEDS_REPAIR: bool = true;
    unsafe fn repair(value: *mut Self) {
        unsafe { value.write(value.cast::<u8>().read() != 0) }
    }
}
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {}

// Kernel parameter types besides values, `&T`, `&mut T`, `&[T]` and `&mut [T]`.
pub struct View2<'a, T>(PhantomData<&'a T>);
pub struct View2Mut<'a, T>(PhantomData<&'a mut T>);
pub struct View3<'a, T>(PhantomData<&'a T>);
pub struct View3Mut<'a, T>(PhantomData<&'a mut T>);
pub struct ConstantSlice<'a, T>(PhantomData<&'a T>);
pub struct SharedSlice<'a, T>(PhantomData<&'a mut T>);
