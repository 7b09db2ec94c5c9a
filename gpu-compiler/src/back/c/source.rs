//! A kernel as C source code, and how to call it.

use crate::{analysis::proof::Proof, target::Target};

/// A language that a driver compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// CUDA C++, with no headers.
    Cuda,
    /// OpenCL C 1.2.
    OpenCl,
}

impl Dialect {
    /// The target of source code that is not made for any one device.
    pub fn target(self) -> Target {
        match self {
            Dialect::Cuda => Target::CUDA,
            Dialect::OpenCl => Target::OPENCL,
        }
    }
}

/// What one of a kernel's sources is made for.
#[derive(Clone, Copy, Debug)]
pub struct Variant<'a> {
    /// Its language.
    pub dialect: Dialect,
    /// The device and its driver.
    pub target: Target,
    /// What holds for all the launches that it serves.
    pub proof: &'a Proof,
    /// If the target has launch bounds, the threads of a block that its registers must leave room for.
    pub block_threads: Option<usize>,
    /// Whether `#line` directives name the Rust line of each statement.
    pub line_info: bool,
}

/// One self-contained translation unit with one entry point.
#[derive(Clone, Debug)]
pub struct Source {
    /// The source.
    pub text: String,
    /// The entry point's symbol.
    pub entry: String,
    /// The entry point's parameters, in order.
    pub slots: Vec<Slot>,
    /// How many of the grid's blocks along x each block of the driver's runs.
    pub bundle: usize,
    /// The shared memory that it declares: the kernel's own, and that of votes and warp operations.
    pub shared_bytes: usize,
    /// The contents of [`Slot::Tables`], if there is one.
    pub tables: Vec<u8>,
}

/// What to pass for one parameter of the C entry point. `parameter` indexes the Rust parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// The bytes of a value argument, exactly `size_of` of them and never none.
    Value {
        /// Which argument.
        parameter: usize,
    },
    /// A value argument too large for the parameter space, copied to a read-only allocation.
    SpilledValue {
        /// Which argument.
        parameter: usize,
    },
    /// A pointer to the first element.
    Pointer {
        /// Which argument.
        parameter: usize,
    },
    /// The allocation that holds the elements, which may be null if there are none.
    Memory {
        /// Which argument.
        parameter: usize,
    },
    /// A `u64`: the first element's distance in bytes from the start of the allocation.
    Offset {
        /// Which argument.
        parameter: usize,
    },
    /// A `u64`: one extent of a slice or view.
    Extent {
        /// Which argument.
        parameter: usize,
        /// Which of its axes.
        axis: usize,
    },
    /// A `u64`: a shared slice's offset in the launch's dynamic shared memory, a multiple of 16.
    SharedOffset {
        /// Which argument.
        parameter: usize,
    },
    /// Room for a shared slice, of at least one byte.
    Shared {
        /// Which argument.
        parameter: usize,
    },
    /// A read-only allocation that holds [`Source::tables`].
    Tables,
    /// A `u64`: the index, along this axis, of the first block of this part of a split grid.
    FirstBlock(usize),
    /// A `u64`: the whole grid's blocks along this axis.
    Blocks(usize),
    /// A `u64`: the whole grid's threads along this axis.
    Threads(usize),
    /// An allocation of `Program::report_words` `u64`s, where the kernel leaves a fault and what it
    /// prints. See [`Report`](crate::Report). A variant that can do neither takes no report and no tag.
    Report,
    /// A `u64` of the caller's choice, which a fault copies to the report.
    Tag,
}
