//! Removes what no effect depends on.

use super::{Inst, Reg, Routine};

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
