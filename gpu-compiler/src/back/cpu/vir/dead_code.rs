//! Removes what no effect depends on, and puts off what only a cold block or a loop's next pass needs.

use super::{Inst, Opcode, Origin, Reg, Routine};
use crate::scalar::Op;

pub fn remove_dead_code(routine: &mut Routine) {
    let live = live_registers(routine);
    let is_live = |reg: &Reg| live[reg.0 as usize];
    let kept: Vec<Vec<bool>> =
        routine.blocks.iter().map(|block| block.parameters.iter().map(is_live).collect()).collect();
    for block in &mut routine.blocks {
        block.parameters.retain(is_live);
        block.insts.retain(|inst| inst.opcode.has_effect() || inst.result.as_ref().is_some_and(is_live));
        for edge in block.end.edges_mut() {
            let mut kept = kept[edge.target].iter();
            edge.arguments.retain(|_| kept.next() == Some(&true));
        }
    }
    sink(routine);
    delay_increments(routine);
}

/// Moves the step of a loop's variable to the end of the pass, where it can take the variable's register.
fn delay_increments(routine: &mut Routine) {
    let mut uses = vec![0u32; routine.registers.len()];
    let mut homes = vec![None; routine.registers.len()];
    for (index, block) in routine.blocks.iter().enumerate() {
        let arguments = block.end.edges().iter().flat_map(|edge| edge.arguments.iter().flatten().copied());
        for reg in block.insts.iter().chain(block.end.test()).flat_map(Inst::uses).chain(arguments) {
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

fn live_registers(routine: &Routine) -> Vec<bool> {
    let mut definitions: Vec<Option<&Inst>> = vec![None; routine.registers.len()];
    let (mut arguments, mut work) = (Vec::new(), Vec::new());
    for block in &routine.blocks {
        for inst in block.insts.iter().chain(block.end.test()) {
            if let Some(result) = inst.result {
                definitions[result.0 as usize] = Some(inst);
            }
            if inst.opcode.has_effect() || inst.result.is_none() {
                work.extend(inst.uses());
            }
        }
        for edge in block.end.edges() {
            let pairs = routine.blocks[edge.target].parameters.iter().zip(&edge.arguments);
            arguments.extend(pairs.filter_map(|(&parameter, &argument)| Some((parameter, argument?))));
        }
    }
    arguments.sort_unstable();
    let mut live = vec![false; routine.registers.len()];
    while let Some(reg) = work.pop() {
        if std::mem::replace(&mut live[reg.0 as usize], true) {
            continue;
        }
        match definitions[reg.0 as usize] {
            Some(inst) => work.extend(inst.uses()),
            None => {
                let own = arguments[arguments.partition_point(|pair| pair.0 < reg)..].iter();
                work.extend(own.take_while(|pair| pair.0 == reg).map(|pair| pair.1));
            }
        }
    }
    live
}

#[derive(Clone, Copy, PartialEq)]
enum Users {
    None,
    In(usize),
    Many,
}

/// A definition comes before its uses, so one pass from the end finds whole chains.
fn sink(routine: &mut Routine) {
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
        let arguments = block.end.edges().iter().flat_map(|edge| edge.arguments.iter().flatten().copied());
        for reg in arguments.chain(block.end.test().into_iter().flat_map(Inst::uses)) {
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
