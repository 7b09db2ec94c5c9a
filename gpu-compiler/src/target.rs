//! What the passes and the back ends may assume of a device and its driver.

use crate::ir::MatrixInput::{self, Bf16, F16, I8, Tf32};

/// A device and its driver, as far as they change the generated code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    /// What it can do.
    pub capabilities: Capabilities,
    /// What must be worked around.
    pub quirks: Quirks,
}

/// What a target can do. Without a capability, the code does the same by other means, or is slower.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Capabilities {
    /// A warp can shuffle and vote by itself. Otherwise the whole block does, with barriers and shared memory.
    pub warp_instructions: bool,
    /// Barriers and warp operations do not wait for a thread that has returned.
    pub early_exit: bool,
    /// A volatile read is a relaxed atomic load. Otherwise it is a race, and a load takes a compare-exchange.
    pub atomic_volatile_loads: bool,
    /// An argument can point into the middle of an allocation. Otherwise an offset goes with it.
    pub interior_pointers: bool,
    /// Each shared slice is an argument. Otherwise they are all parts of one allocation that the launch sizes.
    pub shared_arguments: bool,
    /// The code can state that a pointer is aligned.
    pub alignment_hints: bool,
    /// The code can ask the compiler to leave registers for a block of some size.
    pub launch_bounds: bool,
    /// A streaming kernel gets faster if each thread does the work of several, and so has more loads under way.
    pub thread_coarsening: bool,
    /// A barrier can also tell whether any thread passed a test. Otherwise a vote takes shared memory.
    pub voting_barriers: bool,
    /// Constant arrays in the source are in global memory. Otherwise they share constant memory with the arguments.
    pub global_constants: bool,
    /// Division and square root of `f32` are correctly rounded.
    pub exact_division: bool,
    /// The compiler takes inline PTX, as NVIDIA's do.
    pub inline_ptx: bool,
    /// A fence can order accesses for the whole device. Otherwise a kernel with one is refused.
    pub device_fences: bool,
    /// The types of tile that a warp has matrix instructions for. A kernel with tiles is traced again for them.
    pub matrix_inputs: &'static [MatrixInput],
}

/// The faults and weaknesses of drivers that only some targets need a way around.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Quirks {
    /// Where a whole block can jump to the end, PoCL can send all threads the first one's way at a branch that no
    /// barrier follows.
    pub needs_final_barrier: bool,
    /// PoCL can mistake a loop with barriers for several if threads get to its end by different ways.
    pub needs_barrier_at_loop_end: bool,
    /// Intel's CPU runtime (2026.2) overflows its stack on a loop like Fibonacci's, in which one variable takes
    /// another's value, if threads make different numbers of passes.
    pub fails_on_rotated_variables: bool,
    /// A driver for a CPU uses vectors only if addresses keep their 64 bits and short loops are unrolled.
    pub needs_vectoriser_hints: bool,
    /// NVIDIA's atomic addition of `f32` in global memory flushes subnormal operands and results to zero.
    pub flushes_in_atomic_add: bool,
}

impl Target {
    /// NVIDIA's GPUs, through CUDA. Its matrix instructions are those of sm_80 and later.
    pub const CUDA: Self = Self {
        capabilities: Capabilities {
            warp_instructions: true,
            early_exit: true,
            atomic_volatile_loads: true,
            interior_pointers: true,
            shared_arguments: false,
            alignment_hints: true,
            launch_bounds: true,
            thread_coarsening: true,
            voting_barriers: true,
            global_constants: true,
            exact_division: true,
            inline_ptx: true,
            device_fences: true,
            matrix_inputs: &[F16, I8, Bf16, Tf32],
        },
        quirks: Quirks {
            needs_final_barrier: false,
            needs_barrier_at_loop_end: false,
            fails_on_rotated_variables: false,
            needs_vectoriser_hints: false,
            flushes_in_atomic_add: true,
        },
    };

    /// NVIDIA's GPUs of one architecture, such as 75 for sm_75.
    pub fn cuda(architecture: u32) -> Self {
        let mut target = Self::CUDA;
        match architecture {
            ..70 => target.capabilities.matrix_inputs = &[],
            70..72 => target.capabilities.matrix_inputs = &[F16],
            72..80 => target.capabilities.matrix_inputs = &[F16, I8],
            80.. => {}
        }
        target
    }

    /// Any OpenCL 1.2 device. The same source may go to any driver, so it allows for the faults of all.
    pub const OPENCL: Self = Self {
        capabilities: Capabilities {
            warp_instructions: false,
            early_exit: false,
            atomic_volatile_loads: false,
            interior_pointers: false,
            shared_arguments: true,
            alignment_hints: false,
            launch_bounds: false,
            thread_coarsening: false,
            voting_barriers: false,
            global_constants: false,
            exact_division: false,
            inline_ptx: false,
            device_fences: true,
            matrix_inputs: &[],
        },
        quirks: Quirks {
            needs_final_barrier: true,
            needs_barrier_at_loop_end: true,
            fails_on_rotated_variables: true,
            needs_vectoriser_hints: false,
            flushes_in_atomic_add: false,
        },
    };

    /// An OpenCL device that is a CPU.
    pub const OPENCL_CPU: Self =
        Self { quirks: Quirks { needs_vectoriser_hints: true, ..Self::OPENCL.quirks }, ..Self::OPENCL };
}
