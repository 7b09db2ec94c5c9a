//! The evaluator's memory: a buffer of bytes for each allocation, with every access checked.

use gpu_compiler::{
    Passing,
    ir::{AllocationKind, Function},
    scalar::{Type, Word},
};

/// One argument of a launch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Argument {
    /// The value, or all the elements. A shared slice has none.
    pub bytes: Vec<u8>,
    /// As many extents as the parameter has; the rest are ignored.
    pub extents: [usize; 3],
}

/// A launch's arguments as a proof looks at them. They all count as aligned.
pub struct Arguments<'a>(pub &'a [Argument]);

impl gpu_compiler::Arguments for Arguments<'_> {
    fn extent(&self, parameter: usize, axis: usize) -> usize {
        self.0[parameter].extents[axis]
    }

    fn scalar(&self, parameter: usize, offset: usize, ty: Type) -> Word {
        read(&self.0[parameter].bytes[offset..], ty)
    }

    fn is_aligned(&self, _: usize) -> bool {
        true
    }
}

#[inline]
pub(crate) fn read(bytes: &[u8], ty: Type) -> Word {
    let word = bytes[..ty.size()].iter().rev().fold(0, |word, &byte| word << 8 | Word::from(byte));
    if ty == Type::Bool { (word != 0).into() } else { ty.wrap(word) }
}

#[inline]
pub(crate) fn write(bytes: &mut [u8], ty: Type, word: Word) {
    bytes[..ty.size()].copy_from_slice(&word.to_le_bytes()[..ty.size()]);
}

/// Where an allocation's bytes are.
enum Home {
    /// From this position on in each thread's own bytes.
    Thread(usize),
    Block(Vec<u8>),
    Table(Vec<u8>),
    Argument(usize),
}

pub(crate) struct Memory<'a> {
    function: &'a Function,
    pub arguments: &'a mut [Argument],
    homes: Vec<Home>,
    pub thread_bytes: usize,
}

impl<'a> Memory<'a> {
    pub fn new(function: &'a Function, arguments: &'a mut [Argument]) -> Self {
        let mut thread_bytes = 0;
        let homes = function.allocations.iter().map(|allocation| match allocation.kind {
            AllocationKind::Local => {
                thread_bytes += allocation.size;
                Home::Thread(thread_bytes - allocation.size)
            }
            AllocationKind::Shared => Home::Block(vec![0; allocation.size]),
            AllocationKind::Argument(parameter, Passing::Shared) => {
                Home::Block(vec![0; allocation.size * arguments[parameter].extents[0]])
            }
            AllocationKind::Argument(parameter, _) => Home::Argument(parameter),
            AllocationKind::Table(ref bytes) => Home::Table(bytes.to_vec()),
        });
        Self { function, homes: homes.collect(), arguments, thread_bytes }
    }

    pub fn start_block(&mut self) {
        for home in &mut self.homes {
            if let Home::Block(bytes) = home {
                bytes.fill(0);
            }
        }
    }

    /// The bytes of a scalar, unless it is outside its allocation, or is written and may not be.
    #[inline]
    pub fn scalar<'b>(
        &'b mut self,
        own: &'b mut [u8],
        id: usize,
        offset: usize,
        ty: Type,
        writes: bool,
    ) -> Option<&'b mut [u8]> {
        let allocation = self.function.allocations.get(id).filter(|it| !writes || it.is_writable())?;
        let bytes = match &mut self.homes[id] {
            Home::Thread(start) => &mut own[*start..][..allocation.size],
            Home::Block(bytes) | Home::Table(bytes) => bytes,
            Home::Argument(parameter) => &mut self.arguments[*parameter].bytes,
        };
        bytes.get_mut(offset..offset.checked_add(ty.size())?)
    }
}
