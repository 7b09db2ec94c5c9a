//! When each register is live and used, over the positions of a routine's blocks in their order.

use super::{Bank, bank};
use crate::back::cpu::{
    isa::InstructionSet,
    vir::{Inst, Origin, Reg, Routine},
};

/// A block takes one position for its parameters, one for each operation and one for its end.
pub type Position = u32;

#[derive(Clone, Default)]
pub struct Loop {
    pub start: Position,
    pub end: Position,
    /// The registers from outside that it uses, the most used first.
    pub imports: Vec<Reg>,
    /// For each bank, the most that is live at once of what it defines.
    pub pressure: [usize; 3],
}

pub struct Liveness {
    /// Where each block starts, and where the last one ends.
    pub starts: Vec<Position>,
    /// Where each register is defined and last needed. A loop needs to its end what it uses from outside.
    pub ranges: Vec<(Position, Position)>,
    /// Each register's uses by operations. A use in a cold block does not count for one that is defined outside.
    uses: Vec<Vec<Position>>,
    /// For each block, the loop that it starts.
    pub loops: Vec<Option<Loop>>,
}

/// Whether an operand is part of its instruction, and so needs no register.
pub fn is_immediate(routine: &Routine, isa: &dyn InstructionSet, inst: &Inst, position: usize) -> bool {
    match routine[inst.operand(position)].origin {
        Origin::Word(word) => isa.takes_immediate(inst, position, word),
        Origin::Lanes(_) => isa.takes_constant(inst, position),
        _ => false,
    }
}

impl Liveness {
    pub fn of(routine: &Routine, isa: &dyn InstructionSet) -> Self {
        let mut starts = vec![1];
        routine
            .blocks
            .iter()
            .for_each(|block| starts.push(starts[starts.len() - 1] + block.insts.len() as Position + 2));
        let mut loops = vec![None; routine.blocks.len()];
        for (index, block) in routine.blocks.iter().enumerate() {
            for edge in block.end.edges().iter().filter(|edge| edge.target <= index) {
                loops[edge.target] =
                    Some(Loop { start: starts[edge.target], end: starts[index + 1] - 1, ..Loop::default() });
            }
        }
        let count = routine.registers.len();
        let mut this = Self { starts, ranges: vec![(0, 0); count], uses: vec![Vec::new(); count], loops };
        let (mut open, mut last_hot) = (Vec::<usize>::new(), 0);
        for (index, block) in routine.blocks.iter().enumerate() {
            let start = this.starts[index];
            open.retain(|&header| this.loops[header].as_ref().is_some_and(|open| open.end > start));
            open.extend(this.loops[index].is_some().then_some(index));
            block.parameters.iter().for_each(|parameter| this.ranges[parameter.0 as usize] = (start, start));
            for (inst, at) in block.insts.iter().chain(block.end.test()).zip(start + 1..) {
                for position in (0..4).filter(|&position| {
                    inst.operands[position].is_some() && !is_immediate(routine, isa, inst, position)
                }) {
                    let reg = inst.operand(position);
                    let counts = !block.is_cold || this.ranges[reg.0 as usize].0 > last_hot;
                    this.note(reg, at, &open, counts);
                }
                inst.result.into_iter().for_each(|result| this.ranges[result.0 as usize] = (at, at));
            }
            let end = this.starts[index + 1] - 1;
            for argument in block.end.arguments() {
                if routine[argument].origin == Origin::Computed {
                    this.note(argument, end, &open, !block.is_cold);
                }
            }
            last_hot = if block.is_cold { last_hot } else { end };
        }
        this.weigh_loops(routine, isa);
        this
    }

    fn note(&mut self, reg: Reg, at: Position, open: &[usize], counts: bool) {
        let range = &mut self.ranges[reg.0 as usize];
        range.1 = range.1.max(at);
        for &header in open {
            let open = self.loops[header].as_mut().expect("it starts a loop");
            if open.start > range.0 && reg != Reg::FRAME {
                range.1 = range.1.max(open.end);
                open.imports.extend(counts.then_some(reg));
            }
        }
        self.uses[reg.0 as usize].extend(counts.then_some(at));
    }

    fn weigh_loops(&mut self, routine: &Routine, isa: &dyn InstructionSet) {
        let mut live = vec![[0i32; 3]; self.starts[routine.blocks.len()] as usize + 1];
        for (register, &(start, end)) in
            routine.registers.iter().zip(&self.ranges).filter(|(_, range)| range.0 > 0)
        {
            let bank: Bank = bank(isa, register.class);
            live[start as usize][bank] += 1;
            live[end.max(start + 1) as usize][bank] -= 1;
        }
        for at in 1..live.len() {
            live[at] = [0, 1, 2].map(|bank| live[at][bank] + live[at - 1][bank]);
        }
        for (header, found) in self.loops.iter_mut().enumerate() {
            let Some(found) = found else { continue };
            let inside = routine.blocks[header..]
                .iter()
                .zip(self.starts[header..].windows(2))
                .take_while(|(_, span)| span[0] < found.end);
            let usual = inside.filter(|(block, _)| block.is_cold == routine.blocks[header].is_cold);
            let mut outer = live[found.start as usize];
            routine.blocks[header]
                .parameters
                .iter()
                .for_each(|&parameter| outer[bank(isa, routine[parameter].class)] -= 1);
            for counts in usual.flat_map(|(_, span)| &live[span[0] as usize..span[1] as usize]) {
                found.pressure = [0, 1, 2]
                    .map(|bank| found.pressure[bank].max((counts[bank] - outer[bank]).max(0) as usize));
            }
            found.imports.sort_unstable();
            let mut counted: Vec<_> =
                found.imports.chunk_by(|a, b| a == b).map(|same| (same.len(), same[0])).collect();
            counted.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
            found.imports = counted.into_iter().map(|(_, reg)| reg).collect();
        }
    }

    /// How far it is to a register's next use after `at`, within these loops. Leaving a loop counts as a long way.
    pub fn distance(&self, reg: Reg, at: Position, open: &[(Position, Position)]) -> u32 {
        const FAR: u32 = 1 << 20;
        let (uses, defined) = (&self.uses[reg.0 as usize], self.ranges[reg.0 as usize].0);
        let after = |at: Position| uses.get(uses.partition_point(|&used| used <= at)).copied();
        let (next, mut detour) = (after(at), 0);
        for &(start, end) in open.iter().rev() {
            if next.is_some_and(|next| next <= end) {
                break;
            }
            if let Some(again) = after(start).filter(|&again| again <= at && defined < start) {
                return detour + (end - at) + (again - start);
            }
            detour += FAR;
        }
        next.map_or(u32::MAX, |next| detour + next - at)
    }
}
