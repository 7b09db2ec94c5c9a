//! Checks an allocation symbolically, knowing nothing of how it was made: on every path, each operand's location holds
//! that operand.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Allocation, Location, Step, bank};
use crate::back::cpu::{
    isa::InstructionSet,
    vir::{Class, Inst, Operands, Origin, Reg, Routine},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Register(usize, u8),
    Slot(u32),
    Swap,
}

#[derive(Clone, Default, PartialEq)]
struct Knowledge {
    /// Each cell, with each value that it is known to equal.
    facts: FxHashSet<(Cell, Reg)>,
    /// The values that are undefined, which any cell will do for.
    undefined: BTreeSet<Reg>,
}

struct Checker<'a> {
    routine: &'a Routine,
    allocation: &'a Allocation,
    isa: &'a dyn InstructionSet,
}

pub fn check(routine: &Routine, allocation: &Allocation, isa: &dyn InstructionSet) -> Result<(), String> {
    let (checker, mut entries) =
        (Checker { routine, allocation, isa }, vec![None::<Knowledge>; routine.blocks.len()]);
    entries[0] = Some(Knowledge::default());
    let mut ways_in = vec![0; routine.blocks.len()];
    routine.blocks.iter().flat_map(|block| block.end.edges()).for_each(|edge| ways_in[edge.target] += 1);
    // What is known only shrinks, so an operand that is missing now is missing in the end too.
    let mut work = BTreeSet::from([0]);
    while let Some(index) = work.pop_first() {
        let (block, allocated) = (&routine.blocks[index], &allocation.blocks[index]);
        let mut known = entries[index].clone().expect("it has been reached");
        let in_block = |why| format!("{why}, in block {index}");
        checker.run(&mut known, &block.insts, &allocated.steps).map_err(in_block)?;
        block
            .end
            .test()
            .map_or(Ok(()), |test| checker.operands(&known, test, &allocated.test))
            .map_err(in_block)?;
        for (edge, copies) in block.end.edges().iter().zip(&allocated.edges) {
            let mut known = known.clone();
            checker.run(&mut known, &[], copies)?;
            known.rename(&routine.blocks[edge.target].parameters, &edge.arguments);
            let earlier = entries[edge.target].take().filter(|_| ways_in[edge.target] > 1);
            entries[edge.target] =
                Some(if let Some(earlier) = &earlier { earlier.meet(&known) } else { known });
            if entries[edge.target] != earlier {
                work.insert(edge.target);
            }
        }
    }
    Ok(())
}

impl Knowledge {
    fn rename(&mut self, parameters: &[Reg], arguments: &[Option<Reg>]) {
        if parameters.is_empty() {
            return;
        }
        let pairs = || parameters.iter().copied().zip(arguments.iter().copied());
        let mut facts = FxHashSet::default();
        for &(cell, value) in &self.facts {
            facts.extend((!parameters.contains(&value)).then_some((cell, value)));
            facts
                .extend(pairs().filter(|pair| pair.1 == Some(value)).map(|(parameter, _)| (cell, parameter)));
        }
        let kept = self.undefined.iter().copied().filter(|value| !parameters.contains(value));
        let unset = pairs()
            .filter(|(_, argument)| argument.is_none_or(|argument| self.undefined.contains(&argument)));
        *self = Self { facts, undefined: kept.chain(unset.map(|(parameter, _)| parameter)).collect() };
    }

    fn meet(&self, other: &Self) -> Self {
        let mut facts = self.facts.clone();
        facts.retain(|fact| other.facts.contains(fact) || other.undefined.contains(&fact.1));
        facts.extend(other.facts.iter().filter(|(_, value)| self.undefined.contains(value)));
        Self { facts, undefined: &self.undefined & &other.undefined }
    }
}

impl Checker<'_> {
    /// The cell at a location, or the value that is always there.
    fn cell(&self, class: Class, location: Location) -> Result<Cell, Reg> {
        match location {
            Location::Register(number) if class == Class::Scalar && number == self.isa.frame_register() => {
                Err(Reg::FRAME)
            }
            Location::Register(number) => Ok(Cell::Register(bank(self.isa, class), number)),
            Location::Home(reg) if self.routine[reg].origin != Origin::Computed => Err(reg),
            Location::Home(reg) => {
                Ok(Cell::Slot(self.allocation.slots[reg.0 as usize].expect("it has a slot")))
            }
            Location::Swap => Ok(Cell::Swap),
        }
    }

    fn contents(&self, known: &Knowledge, class: Class, location: Location) -> Vec<Reg> {
        match self.cell(class, location) {
            Ok(cell) => known.facts.iter().filter(|fact| fact.0 == cell).map(|fact| fact.1).collect(),
            Err(fixed) => vec![fixed],
        }
    }

    fn operands(&self, known: &Knowledge, inst: &Inst, locations: &Operands<Location>) -> Result<(), String> {
        for (reg, location) in
            inst.operands.iter().zip(locations).filter_map(|(reg, location)| reg.zip(*location))
        {
            let is_there = match self.cell(self.routine[reg].class, location) {
                Ok(cell) => known.facts.contains(&(cell, reg)),
                Err(fixed) => fixed == reg,
            };
            if !is_there && !known.undefined.contains(&reg) {
                return Err(format!("{inst} does not find {reg:?} in {location:?}"));
            }
        }
        Ok(())
    }

    fn run(&self, known: &mut Knowledge, insts: &[Inst], steps: &[Step]) -> Result<(), String> {
        for step in steps {
            let (class, to, values) = match *step {
                Step::Copy { class, to, from } => (class, to, self.contents(known, class, from)),
                Step::Operation { index, result, operands } => {
                    let inst = &insts[index];
                    let Some((reg, number)) = inst.result.zip(result) else {
                        self.operands(known, inst, &operands)?;
                        continue;
                    };
                    if let (true, Ok(cell)) =
                        (inst.opcode.writes_early(), self.cell(inst.class, Location::Register(number)))
                    {
                        known.facts.retain(|fact| fact.0 != cell);
                    }
                    self.operands(known, inst, &operands)?;
                    known.facts.retain(|fact| fact.1 != reg);
                    (inst.class, Location::Register(number), vec![reg])
                }
            };
            let cell = self.cell(class, to).map_err(|fixed| format!("{fixed:?} is overwritten"))?;
            known.facts.retain(|fact| fact.0 != cell);
            known.facts.extend(values.into_iter().map(|value| (cell, value)));
        }
        Ok(())
    }
}
