//! Puts off what only a cold block or a loop's next pass needs.

use super::{Inst, Opcode, Origin, Reg, Routine};
use crate::scalar::Op;

pub fn sink(routine: &mut Routine) {
    into_cold_blocks(routine);
    delay_increments(routine);
}

#[derive(Clone, Copy, PartialEq)]
enum Users {
    None,
    In(usize),
    Many,
}

/// A definition comes before its uses, so one pass from the end finds whole chains.
fn into_cold_blocks(routine: &mut Routine) {
    let mut users = vec![Users::None; routine.registers.len()];
    let mut sunk = vec![Vec::new(); routine.blocks.len()];
    let is_cold: Vec<bool> = routine.blocks.iter().map(|block| block.is_cold).collect();
    let note = |users: &mut [Users], reg: Reg, block: usize| {
        let known = &mut users[reg.0 as usize];
        *known = if matches!(*known, Users::None) || *known == Users::In(block) {
            Users::In(block)
        } else {
            Users::Many
        };
    };
    for (index, block) in routine.blocks.iter_mut().enumerate().rev() {
        for reg in block.end.arguments().chain(block.end.test().into_iter().flat_map(Inst::uses)) {
            note(&mut users, reg, index);
        }
        block.insts.reverse();
        block.insts.retain(|inst| {
            let home = match inst.result.map(|result| users[result.0 as usize]) {
                Some(Users::In(user)) if is_cold[user] && !is_cold[index] && inst.opcode.mode().is_none() => {
                    user
                }
                _ => index,
            };
            inst.uses().for_each(|reg| note(&mut users, reg, home));
            sunk[home].extend((home != index).then_some(*inst));
            home == index
        });
    }
    for (block, sunk) in routine.blocks.iter_mut().zip(sunk) {
        block.insts.extend(sunk);
        block.insts.reverse();
    }
}

/// Moves the step of a loop's variable to the end of the pass, where it can take the variable's register.
fn delay_increments(routine: &mut Routine) {
    let mut uses = vec![0u32; routine.registers.len()];
    let mut homes = vec![None; routine.registers.len()];
    for (index, block) in routine.blocks.iter().enumerate() {
        for reg in
            block.insts.iter().chain(block.end.test()).flat_map(Inst::uses).chain(block.end.arguments())
        {
            uses[reg.0 as usize] += 1;
        }
        block.insts.iter().filter_map(|inst| inst.result).for_each(|reg| homes[reg.0 as usize] = Some(index));
    }
    for index in 0..routine.blocks.len() {
        let Some(back) = routine.blocks[index].end.edges().iter().find(|edge| edge.target <= index) else {
            continue;
        };
        let pairs = routine.blocks[back.target].parameters.iter().zip(&back.arguments);
        for (variable, next) in Vec::from_iter(pairs.filter_map(|(&variable, &next)| Some((variable, next?))))
        {
            let Some(home) = homes[next.0 as usize].filter(|_| uses[next.0 as usize] == 1) else { continue };
            let is_step = |inst: &Inst| {
                inst.result == Some(next)
                    && inst.opcode == Opcode::Alu(Op::Add)
                    && inst.operands[0] == Some(variable)
                    && routine[inst.operand(1)].origin != Origin::Computed
            };
            if let Some(at) = routine.blocks[home].insts.iter().position(is_step) {
                let step = routine.blocks[home].insts.remove(at);
                routine.blocks[index].insts.push(step);
            }
        }
    }
}
