//! Gives the spilled values slots in the frame. Those that are never live together share one.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{AllocatedBlock, Location, Step, liveness::Liveness};
use crate::back::cpu::vir::{Origin, Routine};

pub fn assign(routine: &Routine, liveness: &Liveness, blocks: &[AllocatedBlock]) -> Vec<Option<u32>> {
    let mut ranges = liveness.ranges.clone();
    // A parameter's slot is written on the edges, which may lie before its block or after its last use.
    for (block, next) in routine.blocks.iter().zip(&liveness.starts[1..]) {
        for parameter in block.end.edges().iter().flat_map(|edge| &routine.blocks[edge.target].parameters) {
            let range = &mut ranges[parameter.0 as usize];
            *range = (range.0.min(next - 1), range.1.max(next - 1));
        }
    }
    let mut spilled = Vec::new();
    for block in blocks {
        let steps = block.steps.iter().chain(block.edges.iter().flatten());
        let locations = steps.flat_map(|step| match *step {
            Step::Copy { to, from, .. } => [Some(to), Some(from), None, None],
            Step::Operation { operands, .. } => operands,
        });
        spilled.extend(locations.chain(block.test).filter_map(|location| match location {
            Some(Location::Home(reg)) if routine[reg].origin == Origin::Computed => {
                Some((ranges[reg.0 as usize], reg))
            }
            _ => None,
        }));
    }
    spilled.sort_unstable();
    spilled.dedup();
    let (mut slots, mut taken) = (vec![None; ranges.len()], BinaryHeap::<Reverse<(u32, u32)>>::new());
    for ((start, end), reg) in spilled {
        let slot = match taken.peek() {
            Some(&Reverse((free_after, slot))) if free_after < start => taken.pop().map_or(slot, |_| slot),
            _ => taken.len() as u32,
        };
        taken.push(Reverse((end, slot)));
        slots[reg.0 as usize] = Some(slot);
    }
    slots
}
