//! The coordinates of a thread, and the end of those that an exact grid does not have.

use super::{
    Printer, Slot,
    entry::{EntryPoint, indent},
    type_name,
};
use crate::{
    analysis::proof::{Claim, Proof},
    ir::Coordinate,
};

const AXES: [&str; 3] = ["x", "y", "z"];

/// A thread's position as `passes::widening` wants it: OpenCL's own, in a grid that is not split.
pub(super) fn wide_coordinate(coordinate: Coordinate, axis: usize) -> String {
    format!("get_{}_id({axis})", if coordinate == Coordinate::GlobalId { "global" } else { "local" })
}

impl Printer<'_> {
    pub(super) fn coordinate(&mut self, coordinate: Coordinate, axis: usize) -> String {
        self.coordinates.insert((coordinate, axis));
        let name = ["thread_idx", "block_idx", "block_dim", "grid_dim", "global_id", "global_size"]
            [coordinate as usize];
        format!("{name}_{}", AXES[axis])
    }

    /// Defines the coordinates that the body uses, and returns the body as each of the driver's threads runs it.
    pub(super) fn geometry(&mut self, entry: &mut EntryPoint) -> String {
        let (proof, whole_blocks) = (self.variant.proof, self.facts.needs_whole_blocks.is_some());
        let ragged = (0..3).filter(|&axis| !whole_blocks && !proof.has(Claim::Flush(axis)));
        let past_the_end: Vec<_> = ragged
            .map(|axis| {
                [Coordinate::GlobalId, Coordinate::GlobalSize]
                    .map(|of| self.coordinate(of, axis))
                    .join(" >= ")
            })
            .collect();
        let mut lines = Vec::new();
        for (coordinate, axis) in self.coordinates.clone() {
            let (ty, name) =
                (type_name(proof.coordinate_type(coordinate)), self.coordinate(coordinate, axis));
            let definition = self.coordinate_definition(coordinate, axis, entry);
            lines.push(format!("const {ty} {name} = {definition};"));
        }
        let skip = if proof.bundled().is_some() { "continue" } else { "return" };
        lines.extend(
            (!past_the_end.is_empty()).then(|| format!("if ({}) {skip};", past_the_end.join(" || "))),
        );
        let body = std::mem::take(&mut self.text);
        if proof.bundled().is_none() {
            entry.prologue.extend(lines);
            return body;
        }
        let (count, body) = (Proof::BUNDLE, indent((indent(lines) + &body).lines()));
        format!("    #pragma unroll\n    for (i32 part = 0; part < {count}; part++) {{\n{body}    }}\n")
    }

    fn coordinate_definition(&self, coordinate: Coordinate, axis: usize, entry: &mut EntryPoint) -> String {
        let (spelling, may_be_split) = (self.spelling, !self.variant.proof.has(Claim::SmallGrid));
        let [thread, mut block, mut size, mut global] =
            [spelling.thread, spelling.block, spelling.block_size, spelling.global_id]
                .map(|pattern| pattern.replace("{}", spelling.axes[axis]));
        // With the width a constant, the compiler sees that the parts of a bundle access different elements.
        if let (Some(width), 0) = (self.variant.proof.bundled(), axis) {
            (block, size) = (format!("(i32){block} * {} + part", Proof::BUNDLE), width.to_string());
            global = format!("({block}) * {size} + (i32){thread}");
        }
        let mut parameter = |name: &str, slot: Slot| {
            let name = format!("{name}_{}", AXES[axis]);
            if entry.parameters.iter().all(|(_, known)| *known != slot) {
                entry.parameters.push((format!("u64 {name}"), slot));
            }
            name
        };
        match coordinate {
            Coordinate::ThreadIdx => thread,
            // It changes nothing, but lets the compiler drop all that is for partial warps.
            Coordinate::BlockDim if axis == 0 && self.variant.proof.has(Claim::FullWarps) => {
                format!("{size} & ~31u")
            }
            Coordinate::BlockDim => size,
            Coordinate::BlockIdx | Coordinate::GlobalId if may_be_split => {
                let block = format!("{} + {block}", parameter("first_block", Slot::FirstBlock(axis)));
                if coordinate == Coordinate::BlockIdx {
                    block
                } else {
                    format!("({block}) * {size} + {thread}")
                }
            }
            Coordinate::BlockIdx => block,
            Coordinate::GlobalId => global,
            Coordinate::GridDim => parameter("blocks", Slot::Blocks(axis)),
            Coordinate::GlobalSize => parameter("threads", Slot::Threads(axis)),
        }
    }
}
