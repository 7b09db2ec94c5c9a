//! The instruction sets, and which of them this CPU has.

use gpu_compiler::back::cpu;

/// An instruction set that the CPU device can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Isa {
    /// Whatever the program itself was built for. Kernels run one thread at a time, as the Rust that the macro wrote.
    Baseline,
    /// x86-64 with AVX2, FMA and the bit manipulation instructions.
    Avx2,
    /// The same with AVX-512 F, BW, CD, DQ and VL.
    Avx512,
    /// AArch64.
    Neon,
}

impl Isa {
    /// All of them. Of those that one CPU has, the fastest is last.
    pub const ALL: [Isa; 4] = [Isa::Baseline, Isa::Avx2, Isa::Avx512, Isa::Neon];

    /// Whether this CPU has it.
    pub fn is_available(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        macro_rules! has {
            ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        match self {
            Isa::Baseline => true,
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => has!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt"),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => {
                Isa::Avx2.is_available() && has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl")
            }
            _ => self == Isa::Neon && cfg!(target_arch = "aarch64"),
        }
    }
}

/// What the compiler calls an instruction set, if it generates code for it.
pub fn compiler_isa(isa: Isa) -> Option<cpu::Isa> {
    match isa {
        Isa::Baseline => None,
        Isa::Avx2 => Some(cpu::Isa::Avx2),
        Isa::Avx512 => Some(cpu::Isa::Avx512),
        Isa::Neon => Some(cpu::Isa::Neon),
    }
}
