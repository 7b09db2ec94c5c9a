//! Checks an allocation symbolically, knowing nothing of how it was made: on every path, each operand's location holds
//! that operand.

use std::collections::{BTreeSet, HashMap};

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
    /// The values that each cell is known to equal.
    cells: HashMap<Cell, BTreeSet<Reg>>,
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
            let merged =
                Some(entries[edge.target].as_ref().map_or(known.clone(), |earlier| earlier.meet(&known)));
            if std::mem::replace(&mut entries[edge.target], merged) != entries[edge.target] {
                work.insert(edge.target);
            }
        }
    }
    Ok(())
}

impl Knowledge {
    fn rename(&mut self, parameters: &[Reg], arguments: &[Option<Reg>]) {
        let rename = |values: &mut BTreeSet<Reg>, if_missing: bool| {
            let holds =
                |argument: &Option<Reg>| argument.map_or(if_missing, |argument| values.contains(&argument));
            let new: Vec<_> = parameters
                .iter()
                .zip(arguments)
                .filter(|(_, argument)| holds(argument))
                .map(|(&parameter, _)| parameter)
                .collect();
            values.retain(|value| !parameters.contains(value));
            values.extend(new);
        };
        if !parameters.is_empty() {
            self.cells.values_mut().for_each(|values| rename(values, false));
            rename(&mut self.undefined, true);
        }
    }

    fn meet(&self, other: &Self) -> Self {
        let mut cells = HashMap::<_, BTreeSet<_>>::new();
        for (one, other) in [(self, other), (other, self)] {
            for (cell, values) in &one.cells {
                let agrees = |value: &&Reg| {
                    other.undefined.contains(value)
                        || other.cells.get(cell).is_some_and(|values| values.contains(value))
                };
                cells.entry(*cell).or_default().extend(values.iter().filter(agrees));
            }
        }
        cells.retain(|_, values| !values.is_empty());
        Self { cells, undefined: &self.undefined & &other.undefined }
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

    fn contents(&self, known: &Knowledge, class: Class, location: Location) -> BTreeSet<Reg> {
        self.cell(class, location)
            .map_or_else(|fixed| [fixed].into(), |cell| known.cells.get(&cell).cloned().unwrap_or_default())
    }

    fn operands(&self, known: &Knowledge, inst: &Inst, locations: &Operands<Location>) -> Result<(), String> {
        for (reg, location) in
            inst.operands.iter().zip(locations).filter_map(|(reg, location)| reg.zip(*location))
        {
            if !known.undefined.contains(&reg)
                && !self.contents(known, self.routine[reg].class, location).contains(&reg)
            {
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
                        known.cells.remove(&cell);
                    }
                    self.operands(known, inst, &operands)?;
                    known.cells.values_mut().for_each(|values| _ = values.remove(&reg));
                    (inst.class, Location::Register(number), [reg].into())
                }
            };
            known
                .cells
                .insert(self.cell(class, to).map_err(|fixed| format!("{fixed:?} is overwritten"))?, values);
        }
        Ok(())
    }
}
