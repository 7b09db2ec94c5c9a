//! The work that a back end is given, and the memory that it names.

use std::{
    alloc::{self, Layout},
    any::Any,
    mem::MaybeUninit,
    sync::Arc,
};

use gpu_compiler::{Element, Geometry};
use gpu_intrinsics::in_kernels::{self as semantics, Axes, in_memory, write_elements};

use super::{Backend, RawFunction, Script};
use crate::kernel::Program;

/// A position in a device's memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    /// The allocation: a pointer on the CPU and on CUDA, a `cl_mem` on OpenCL.
    pub handle: *mut u8,
    /// The distance from its start, in bytes.
    pub offset: usize,
}

// SAFETY: an address is only a number until an unsafe call uses it, and every driver takes its handles
// from any thread.
unsafe impl Send for Address {}
// SAFETY: as above.
unsafe impl Sync for Address {}

impl Address {
    pub fn new(handle: *mut u8) -> Self {
        Self { handle, offset: 0 }
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    /// The address as a pointer, where handles are pointers.
    pub fn pointer(self) -> *mut u8 {
        self.handle.wrapping_add(self.offset)
    }
}

/// An allocation, which is freed on drop.
pub(crate) struct Memory {
    pub start: Address,
    _owner: Box<dyn Any + Send + Sync>,
}

impl Memory {
    pub fn new(handle: *mut u8, owner: impl Any + Send + Sync) -> Self {
        Self { start: Address::new(handle), _owner: Box::new(owner) }
    }

    /// No bytes. Drivers have no such allocations, so its handle is never given to one.
    pub fn empty(align: usize) -> Self {
        Self::new(std::ptr::without_provenance_mut(align), ())
    }
}

/// Where some bytes are.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Host(Address),
    Device(Address),
}

impl Place {
    pub fn host<T>(pointer: *const T) -> Self {
        Self::Host(Address::new(pointer.cast_mut().cast()))
    }

    pub fn address(self) -> Address {
        let (Self::Host(address) | Self::Device(address)) = self;
        address
    }

    pub fn plus(self, bytes: usize) -> Self {
        match self {
            Self::Host(address) => Self::Host(address.plus(bytes)),
            Self::Device(address) => Self::Device(address.plus(bytes)),
        }
    }
}

/// Host memory with values as a device has them.
pub(crate) struct Staging {
    start: Address,
    bytes: usize,
    layout: Layout,
}

impl Staging {
    /// Zeros for `count` values. Like a `Vec`, it aborts if the host has no room.
    pub fn zeroed(element: Element, count: usize) -> Self {
        let bytes = element.size.saturating_mul(count);
        let layout =
            Layout::from_size_align(bytes.max(1), element.align).expect("values fit the address space");
        // SAFETY: the size is not 0.
        let start = unsafe { alloc::alloc_zeroed(layout) };
        if start.is_null() {
            alloc::handle_alloc_error(layout);
        }
        Self { start: Address::new(start), bytes, layout }
    }

    pub fn of<T: semantics::Value>(values: &[T]) -> Self {
        let staging = Self::zeroed(in_memory::<T>(), values.len());
        // SAFETY: it has zeros for that many.
        unsafe { write_elements(values, staging.start()) };
        staging
    }

    /// The first byte, which does not move with this.
    pub fn start(&self) -> *mut u8 {
        self.start.handle
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.start(), self.layout) }
    }
}

/// A copy of some plain data, as a device has it. Its padding is uninitialised, so Rust only ever copies its bytes.
#[derive(Clone)]
pub(crate) enum Value {
    /// Most values, so that a launch allocates nothing.
    Inline(MaybeUninit<[u64; 6]>, u8),
    Boxed(Arc<Staging>),
}

impl Value {
    /// With no value, its bytes are all zero.
    #[inline]
    pub fn new<T: semantics::Value>(value: Option<&T>) -> Self {
        let (element, mut words) = (const { in_memory::<T>() }, MaybeUninit::<[u64; 6]>::zeroed());
        let values = value.map_or(&[][..], std::slice::from_ref);
        if element.size > size_of_val(&words) || element.align > align_of_val(&words) {
            let staging = if value.is_some() { Staging::of(values) } else { Staging::zeroed(element, 1) };
            return Self::Boxed(Arc::new(staging));
        }
        // SAFETY: the words are zeros, and their size and alignment were just checked.
        unsafe { write_elements(values, words.as_mut_ptr().cast()) };
        Self::Inline(words, element.size as u8)
    }

    /// The bytes, which are valid until `self` moves.
    pub fn bytes(&self) -> *const [u8] {
        let (start, size) = match self {
            Self::Inline(words, size) => (words.as_ptr().cast(), usize::from(*size)),
            Self::Boxed(staging) => (staging.start().cast_const(), staging.bytes),
        };
        std::ptr::slice_from_raw_parts(start, size)
    }
}

/// One argument of a launch.
#[derive(Clone)]
pub(crate) enum Operand {
    Value(Value),
    /// Dense elements. A back end copies those on the host in, and out again if they are `mutable`.
    Elements {
        place: Place,
        bytes: usize,
        extents: [usize; 4],
        mutable: bool,
        /// Whether they are the span of a strided view, whose [`Axes`] are the next operand. The gaps in a span may be another
        /// view's, so they must not be written, and a span on the host that has any goes to no device but the host's own.
        is_span: bool,
    },
    /// Room in each block's shared memory.
    Shared {
        bytes: usize,
        len: usize,
    },
}

impl Operand {
    /// The axes of the first of `operands` if that is a span, and how many of the last ones are its own.
    pub fn axes(operands: &[Self]) -> Option<(Axes<4>, usize)> {
        let [Self::Elements { is_span: true, .. }, Self::Value(value), ..] = operands else { return None };
        let bytes = value.bytes();
        // SAFETY: the value is an `Axes`, which is two arrays of `usize`.
        let words = unsafe { std::slice::from_raw_parts(bytes.cast(), bytes.len() / size_of::<usize>()) };
        let (mut axes, rank) = (Axes::dense([1; 4]), words.len() / 2);
        axes.shape[4 - rank..].copy_from_slice(&words[..rank]);
        axes.strides[4 - rank..].copy_from_slice(&words[rank..]);
        Some((axes, rank))
    }

    pub fn is_on_device(&self) -> bool {
        matches!(self, Self::Elements { place: Place::Device(_), .. })
    }
}

/// A copy or a fill of `bytes`, which is not 0.
#[derive(Clone)]
pub(crate) enum Transfer {
    /// The two ranges do not overlap.
    Copy {
        from: Place,
        to: Place,
        bytes: usize,
    },
    Zero {
        to: Address,
        bytes: usize,
    },
    Fill {
        value: Value,
        to: Address,
        bytes: usize,
    },
}

/// A kernel's code that is ready for a launch.
#[derive(Clone)]
pub(crate) struct Prepared {
    /// The most threads that its blocks may have.
    pub max_threads: usize,
    /// The shared memory that it declares, which may be more than the kernel's own.
    pub shared_bytes: usize,
    /// In the back end's own type. It holds only for the arguments and the grid that it was prepared for.
    pub code: Option<Arc<dyn Any + Send + Sync>>,
}

impl Prepared {
    pub fn code<T: Any>(&self) -> Option<&T> {
        self.code.as_ref()?.downcast_ref()
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Entry<'a> {
    Kernel(&'static Program, &'a Prepared),
    Raw(&'a RawFunction),
}

/// A launch of at least one thread.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub entry: Entry<'a>,
    pub geometry: Geometry,
    pub operands: &'a [Operand],
    /// The CPU, if the kernel was prepared for that and is to run there in the device's place.
    pub stand_in: Option<&'a Arc<dyn Backend>>,
}

pub(crate) enum Command<'a> {
    Transfer(Transfer),
    Launch(Call<'a>),
    /// All steps in order, those after a fault too.
    Replay(&'a Script),
}
