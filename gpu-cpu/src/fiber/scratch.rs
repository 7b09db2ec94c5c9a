//! The memory that kernel code has besides its arguments and its stack.

use std::{
    any::TypeId,
    cell::{Cell, RefCell},
};

use gpu_compiler::Passing;
use gpu_intrinsics::in_kernels::Mark;

use crate::launch::{Launch, Line};

/// What the fibers of one host thread share. Each block finds it as the last one left it.
#[derive(Default)]
pub struct Scratch {
    /// Shared memory, which is accessed only through `start`. The launch's slices come first.
    lines: Vec<Line>,
    start: *mut Line,
    used: Cell<usize>,
    /// Where the allocation for each place in the source is.
    allocations: RefCell<Vec<(TypeId, usize)>>,
    /// For constants that lack the host's layout, by their place in the source or on the host, and their size.
    pub constants: Rooms<(TypeId, usize, usize)>,
}

impl Scratch {
    /// Zeroing keeps what one launch left, padding included, from the next.
    pub(super) fn reset(&mut self, launch: &Launch) {
        let (facts, slices) = (launch.program.facts(), argument_lines(launch, launch.arguments.len()));
        self.lines.clear();
        self.lines.resize(
            slices + facts.shared_bytes / size_of::<Line>() + facts.shared_allocations,
            Line([0; 64]),
        );
        self.start = self.lines.as_mut_ptr();
        self.used.set(slices);
        self.allocations.get_mut().clear();
    }

    /// The block's allocation for a place in the source.
    pub fn shared(&self, mark: Mark, size: usize) -> *mut u8 {
        let (place, mut allocations) = (mark(), self.allocations.borrow_mut());
        let offset = match allocations.iter().find(|(known, _)| *known == place) {
            Some(&(_, offset)) => offset,
            None => {
                let offset = self.used.replace(self.used.get() + size.div_ceil(size_of::<Line>()));
                allocations.push((place, offset));
                offset
            }
        };
        self.start.wrapping_add(offset).cast()
    }

    /// The address of a shared slice that the launch has sized.
    pub fn shared_argument(&self, launch: &Launch, index: usize) -> *mut u8 {
        self.start.wrapping_add(argument_lines(launch, index)).cast()
    }
}

/// The lines of shared memory that the slices before parameter `index` take.
fn argument_lines(launch: &Launch, index: usize) -> usize {
    let pairs = launch.program.signature().parameters[..index].iter().zip(launch.arguments);
    pairs
        .filter(|(parameter, _)| parameter.passing == Passing::Shared)
        .map(|(parameter, argument)| {
            (parameter.element.size * argument.extents[0]).div_ceil(size_of::<Line>())
        })
        .sum()
}

/// Room for each key that asks for some.
pub struct Rooms<K = TypeId>(RefCell<Vec<(K, Vec<Line>)>>);

impl<K> Default for Rooms<K> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: PartialEq> Rooms<K> {
    /// Its address, and whether this is its first use.
    pub fn get(&self, key: K, size: usize) -> (*mut u8, bool) {
        let mut rooms = self.0.borrow_mut();
        let known = rooms.iter().position(|(known, _)| *known == key);
        let (_, lines) = match known {
            Some(index) => &mut rooms[index],
            None => rooms.push_mut((key, vec![Line([0; 64]); size.div_ceil(size_of::<Line>())])),
        };
        (lines.as_mut_ptr().cast(), known.is_none())
    }
}
