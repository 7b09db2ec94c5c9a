//! From a launch's operands to the parameters of a C entry point, and from a grid to the driver's grids.

use gpu_compiler::{Geometry, Signature, Slot};
use smallvec::SmallVec;

use super::Argument;
use crate::{
    Result,
    backend::{Address, Operand, Place},
};

pub(super) type Arguments = SmallVec<[Argument; 32]>;

/// An operand whose elements are on the device.
#[derive(Clone, Copy)]
pub(super) struct Staged {
    /// How hand-written code takes it.
    pub whole: Argument,
    pub extents: [usize; 4],
    /// For shared memory, its distance from the start of the launch's share.
    pub shared_offset: usize,
}

/// What a generated entry point takes besides the kernel's own arguments.
pub(super) struct Frame {
    pub geometry: Geometry,
    /// `None` if the variant takes none.
    pub report: Option<Address>,
    pub tag: u64,
    pub tables: Option<Address>,
}

/// Lays out the slices in shared memory, and returns their total too. `upload` brings the host elements of an operand, with
/// their size, to the device.
pub(super) fn stage(
    operands: &[Operand],
    mut upload: impl FnMut(usize, Place, usize) -> Result<Address>,
) -> Result<(SmallVec<[Staged; 12]>, usize)> {
    let (mut staged, mut shared_bytes) = (SmallVec::new(), 0usize);
    for (index, operand) in operands.iter().enumerate() {
        let shared_offset = shared_bytes.next_multiple_of(16);
        let (whole, extents) = match *operand {
            Operand::Value(ref value) => (Argument::Bytes(value.bytes()), [0; 4]),
            Operand::Elements { place, bytes, extents, .. } => {
                let address = match place {
                    _ if bytes == 0 => None,
                    Place::Device(address) => Some(address),
                    Place::Host(_) => Some(upload(index, place, bytes)?),
                };
                (Argument::Memory(address), extents)
            }
            Operand::Shared { bytes, len } => {
                let bytes = bytes.next_multiple_of(4);
                shared_bytes = shared_offset + bytes;
                (Argument::Local(bytes.max(1)), [len, 0, 0, 0])
            }
        };
        staged.push(Staged { whole, extents, shared_offset });
    }
    Ok((staged, shared_bytes))
}

pub(super) fn arguments(
    slots: &[Slot],
    staged: &[Staged],
    frame: &Frame,
    first_block: [usize; 3],
) -> Arguments {
    let word = |value: usize| Argument::Word(value as u64);
    let argument = |slot: &Slot| match *slot {
        Slot::Value { parameter }
        | Slot::SpilledValue { parameter }
        | Slot::Pointer { parameter }
        | Slot::Shared { parameter } => staged[parameter].whole,
        Slot::Memory { parameter } => match staged[parameter].whole {
            Argument::Memory(Some(address)) => Argument::Memory(Some(Address::new(address.handle))),
            whole => whole,
        },
        Slot::Offset { parameter } => match staged[parameter].whole {
            Argument::Memory(Some(address)) => word(address.offset),
            _ => word(0),
        },
        Slot::Extent { parameter, axis } => word(staged[parameter].extents[axis]),
        Slot::SharedOffset { parameter } => word(staged[parameter].shared_offset),
        Slot::FirstBlock(axis) => word(first_block[axis]),
        Slot::Blocks(axis) => word(frame.geometry.blocks[axis]),
        Slot::Threads(axis) => word(frame.geometry.threads[axis]),
        Slot::Tables => Argument::Memory(frame.tables),
        Slot::Report => Argument::Memory(frame.report),
        Slot::Tag => Argument::Word(frame.tag),
    };
    slots.iter().map(argument).collect()
}

/// The size of an entry point's parameters, laid out as the fields of a C struct.
pub(super) fn parameter_bytes(kernel: &Signature, slots: &[Slot]) -> usize {
    slots.iter().fold(0, |end: usize, slot| match *slot {
        Slot::Value { parameter } => {
            let element = kernel.parameters[parameter].element;
            end.next_multiple_of(element.align) + element.size
        }
        _ => end.next_multiple_of(8) + 8,
    })
}

/// Cuts a grid into parts of at most `most` blocks along each axis: the first block and the extent of each.
pub(super) fn split(blocks: [usize; 3], most: [usize; 3]) -> impl Iterator<Item = ([usize; 3], [usize; 3])> {
    let starts = move |axis: usize| (0..blocks[axis]).step_by(most[axis]);
    let firsts = starts(2).flat_map(move |z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])));
    firsts.map(move |first| (first, [0, 1, 2].map(|axis| most[axis].min(blocks[axis] - first[axis]))))
}

#[cfg(test)]
mod tests {
    #[test]
    fn parts_tile_the_grid() {
        let parts: Vec<_> = super::split([5, 3, 1], [4, 2, 9]).collect();
        let expected =
            [([0, 0, 0], [4, 2, 1]), ([4, 0, 0], [1, 2, 1]), ([0, 2, 0], [4, 1, 1]), ([4, 2, 0], [1, 1, 1])];
        assert_eq!(parts, expected);
    }
}
