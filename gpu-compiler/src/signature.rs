//! A kernel as its callers see it.

use std::panic::Location;

/// A place in the user's source.
pub type Site = &'static Location<'static>;

/// All that the compiler knows of a kernel besides its body.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// The function's name.
    pub name: &'static str,
    /// Where it is defined.
    pub site: Site,
    /// Its parameters, in order.
    pub parameters: &'static [Parameter],
    /// Its float option.
    pub floats: FloatMode,
}

/// One parameter of a kernel, or one part of a parameter that holds references.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// The name in the user's source.
    pub name: &'static str,
    /// How the argument reaches the kernel.
    pub passing: Passing,
    /// The value's type, or the type of the elements.
    pub element: Element,
}

/// How an argument reaches a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    /// A `DeviceCopy` value.
    Value,
    /// Elements in global memory, with `rank` extents: 0 for `&T`, 1 for a slice, 2 or 3 for a view.
    Global {
        /// The number of extents. Elements are dense, and the last axis varies fastest.
        rank: u8,
        /// Whether the kernel may write them.
        mutable: bool,
    },
    /// A read-only slice in constant memory.
    Constant,
    /// A slice in shared memory, whose length the launch gives.
    Shared,
}

/// The room that a `DeviceCopy` type takes in a device's memory.
#[derive(Clone, Copy, Debug)]
pub struct Element {
    /// Its size, which is a multiple of the alignment.
    pub size: usize,
    /// Its alignment, which is a power of two.
    pub align: usize,
}

impl Element {
    /// That of a type which is laid out as on the host.
    pub const fn of<T>() -> Self {
        Self { size: size_of::<T>(), align: align_of::<T>() }
    }
}

/// How freely a kernel's float arithmetic may be rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatMode {
    /// Every operation rounds as in Rust.
    Exact,
    /// A multiplication and an addition may round once.
    Fused,
    /// The device's fast math.
    Fast,
}
