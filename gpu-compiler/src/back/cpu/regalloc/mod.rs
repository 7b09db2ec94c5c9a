//! Register allocation, for all classes alike, in one walk over a routine's blocks.
//!
//! When registers run out, the one whose value is needed last gives it up, as in Belady's algorithm. So live ranges are
//! split wherever that helps, and a value is stored only when it is evicted, at most once. A loop chooses afresh what it
//! starts with. Copies on the edges make the blocks agree, and hints make most of those unnecessary.

#[cfg(feature = "__verify")]
pub mod check;
mod edges;
mod liveness;
mod slots;

use liveness::{Liveness, Position, is_immediate};

use super::{
    isa::InstructionSet,
    vir::{Class, Inst, Operands, Origin, Reg, Routine},
};

/// Where a value is, before the frame and the pool are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(u8),
    /// A computed value's spill slot, or wherever any other can be fetched from.
    Home(Reg),
    Swap,
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Copy {
        class: Class,
        to: Location,
        from: Location,
    },
    /// The block's operation at this index.
    Operation {
        index: usize,
        result: Option<u8>,
        operands: Operands<Location>,
    },
}

#[derive(Clone, Default)]
pub struct AllocatedBlock {
    pub steps: Vec<Step>,
    pub test: Operands<Location>,
    /// The copies on each edge.
    pub edges: [Vec<Step>; 2],
}

pub struct Allocation {
    pub blocks: Vec<AllocatedBlock>,
    /// For each register that is spilled, the number of its slot, which has room for a vector.
    pub slots: Vec<Option<u32>>,
}

/// The scalar, vector or mask registers.
type Bank = usize;
const CLASSES: [Class; 3] = [Class::Scalar, Class::Vector, Class::Mask];

fn bank(isa: &dyn InstructionSet, class: Class) -> Bank {
    if class == Class::Mask && isa.registers(class).is_empty() {
        Class::Vector as Bank
    } else {
        class as Bank
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Held {
    reg: Reg,
    /// Whether its home lacks it.
    is_dirty: bool,
}

/// What each register of each bank holds. Any other live value is at home.
#[derive(Clone, Default)]
struct State([[Option<Held>; 32]; 3]);

impl State {
    fn find(&self, bank: Bank, reg: Reg) -> Option<u8> {
        self.0[bank]
            .iter()
            .position(|held| matches!(held, Some(held) if held.reg == reg))
            .map(|number| number as u8)
    }

    fn locate(&self, bank: Bank, reg: Reg) -> Location {
        self.find(bank, reg).map_or(Location::Home(reg), Location::Register)
    }

    fn all(&self) -> impl Iterator<Item = (Bank, u8, Held)> {
        let cells =
            self.0.iter().enumerate().flat_map(|(bank, cells)| {
                cells.iter().zip(0..).map(move |(held, number)| (bank, number, held))
            });
        cells.filter_map(|(bank, number, held)| Some((bank, number, (*held)?)))
    }
}

struct Allocator<'a> {
    routine: &'a Routine,
    isa: &'a dyn InstructionSet,
    liveness: Liveness,
    /// For each register, a parameter that it is passed to.
    passed_to: Vec<Option<Reg>>,
    /// For each parameter, the register that it has or would like.
    preferred: Vec<Option<u8>>,

    state: State,
    at: Position,
    open_loops: Vec<(Position, Position)>,
    steps: Vec<Step>,
}

pub fn allocate(routine: &Routine, isa: &dyn InstructionSet) -> Allocation {
    let (count, mut incoming) = (routine.registers.len(), vec![Vec::new(); routine.blocks.len()]);
    let mut passed_to = vec![None; count];
    for (index, block) in routine.blocks.iter().enumerate() {
        for (which, edge) in block.end.edges().iter().enumerate() {
            incoming[edge.target].extend((edge.target > index).then_some((index, which)));
            for (&parameter, argument) in routine.blocks[edge.target].parameters.iter().zip(&edge.arguments) {
                // The way back into a loop is the one that is taken most.
                if let Some(argument) = argument
                    .filter(|argument| edge.target <= index || passed_to[argument.0 as usize].is_none())
                {
                    passed_to[argument.0 as usize] = Some(parameter);
                }
            }
        }
    }
    let liveness = Liveness::of(routine, isa);
    let (state, preferred) = (State::default(), vec![None; count]);
    let mut allocator = Allocator {
        routine,
        isa,
        liveness,
        passed_to,
        preferred,
        state,
        at: 0,
        open_loops: Vec::new(),
        steps: Vec::new(),
    };
    let (mut blocks, mut entries, mut exits) = (Vec::new(), Vec::new(), Vec::new());
    for (index, incoming) in incoming.iter().enumerate() {
        allocator.enter(index, incoming, &exits);
        entries.push(allocator.state.clone());
        blocks.push(allocator.block(index));
        exits.push(allocator.state.clone());
    }
    for (index, block) in routine.blocks.iter().enumerate() {
        for (copies, edge) in blocks[index].edges.iter_mut().zip(block.end.edges()) {
            *copies = allocator.reconcile(&exits[index], edge, &entries[edge.target]);
        }
    }
    let slots = slots::assign(routine, &allocator.liveness, &blocks);
    Allocation { blocks, slots }
}

impl Allocator<'_> {
    fn bank(&self, reg: Reg) -> Bank {
        bank(self.isa, self.routine[reg].class)
    }

    fn registers(&self, bank: Bank) -> &'static [u8] {
        self.isa.registers(CLASSES[bank])
    }

    fn last_use(&self, reg: Reg) -> Position {
        self.liveness.ranges[reg.0 as usize].1
    }

    fn distance(&self, reg: Reg) -> u32 {
        self.liveness.distance(reg, self.at, &self.open_loops)
    }

    fn block(&mut self, index: usize) -> AllocatedBlock {
        let block = &self.routine.blocks[index];
        for (index, inst) in block.insts.iter().enumerate() {
            self.at += 1;
            let operands = self.operands(inst);
            let result = inst.result.map(|result| self.result(inst, result, &operands));
            self.steps.push(Step::Operation { index, result, operands });
        }
        self.at += 1;
        let test = block.end.test().map(|test| self.operands(test)).unwrap_or_default();
        for edge in block.end.edges() {
            for (&parameter, argument) in
                self.routine.blocks[edge.target].parameters.iter().zip(&edge.arguments)
            {
                let number = argument.and_then(|argument| self.state.find(self.bank(argument), argument));
                self.preferred[parameter.0 as usize] = self.preferred[parameter.0 as usize].or(number);
            }
        }
        AllocatedBlock { steps: std::mem::take(&mut self.steps), test, edges: Default::default() }
    }

    /// A register that holds nothing which is needed from `from` on.
    fn is_free(&self, bank: Bank, number: u8, from: Position) -> bool {
        self.state.0[bank][number as usize].is_none_or(|held| self.last_use(held.reg) < from)
    }

    fn free(&self, bank: Bank, from: Position) -> Option<u8> {
        self.registers(bank).iter().copied().find(|&number| self.is_free(bank, number, from))
    }

    /// The register that is best given up, and how much so. A value that needs no store is worth half as much.
    fn victim(&self, bank: Bank, inst: &Inst) -> (u32, u8) {
        let candidates = self.registers(bank).iter().filter_map(|&number| {
            let held = self.state.0[bank][number as usize]
                .filter(|held| !inst.operands.contains(&Some(held.reg)))?;
            Some((self.distance(held.reg).saturating_mul(if held.is_dirty { 1 } else { 2 }), number))
        });
        candidates.max().expect("there are more registers than operands")
    }

    fn evict(&mut self, bank: Bank, number: u8) -> u8 {
        if let Some(Held { reg, is_dirty: true }) = self.state.0[bank][number as usize].take() {
            self.steps.push(Step::Copy {
                class: self.routine[reg].class,
                to: Location::Home(reg),
                from: Location::Register(number),
            });
        }
        number
    }

    fn operands(&mut self, inst: &Inst) -> Operands<Location> {
        let (mut locations, mut has_memory) = ([None; 4], false);
        for position in (0..4).rev() {
            let Some(reg) = inst.operands[position] else { continue };
            let bank = self.bank(reg);
            locations[position] = Some(if reg == Reg::FRAME {
                Location::Register(self.isa.frame_register())
            } else if is_immediate(self.routine, self.isa, inst, position) {
                Location::Home(reg)
            } else if let Some(number) = self.state.find(bank, reg) {
                Location::Register(number)
            } else {
                let is_once = inst.uses().filter(|&used| used == reg).count() == 1
                    && !matches!(self.routine[reg].origin, Origin::Word(_));
                let free = self.free(bank, self.at);
                let victim = if free.is_none() { self.victim(bank, inst) } else { (u32::MAX, 0) };
                // It stays in memory unless it is needed again well before what it would push out.
                if !has_memory
                    && is_once
                    && self.isa.takes_memory(inst, position)
                    && self.distance(reg) >= victim.0 / 8
                {
                    has_memory = true;
                    Location::Home(reg)
                } else {
                    let number = free.unwrap_or_else(|| self.evict(bank, victim.1));
                    self.steps.push(Step::Copy {
                        class: self.routine[reg].class,
                        to: Location::Register(number),
                        from: Location::Home(reg),
                    });
                    self.state.0[bank][number as usize] = Some(Held { reg, is_dirty: false });
                    Location::Register(number)
                }
            });
        }
        locations
    }

    /// The register of a parameter that a value is on its way to.
    fn hint(&self, reg: Reg) -> Option<u8> {
        let onwards = std::iter::successors(self.passed_to[reg.0 as usize], |parameter| {
            self.passed_to[parameter.0 as usize]
        });
        onwards.take(4).find_map(|parameter| self.preferred[parameter.0 as usize])
    }

    fn result(&mut self, inst: &Inst, reg: Reg, operands: &Operands<Location>) -> u8 {
        let (bank, from) = (self.bank(reg), self.at + Position::from(!inst.opcode.writes_early()));
        // An operand's register suits the instructions that overwrite one.
        let held = |position: usize| match (inst.operands[position], operands[position]) {
            (Some(operand), Some(Location::Register(number)))
                if operand != Reg::FRAME && self.bank(operand) == bank =>
            {
                Some(number)
            }
            _ => None,
        };
        let costs_copy = |number| (0..4).any(|at| held(at) == Some(number) && self.isa.reads_late(inst, at));
        let wanted = (self.hint(reg).into_iter().chain((0..4).filter_map(held)))
            .chain(self.registers(bank).iter().copied())
            .find(|&number| self.is_free(bank, number, from) && !costs_copy(number));
        let number = wanted.unwrap_or_else(|| {
            // A register that costs a copy is better only than one that costs a store.
            let victim = self.victim(bank, inst).1;
            let is_dirty = self.state.0[bank][victim as usize].is_some_and(|held| held.is_dirty);
            self.free(bank, from).filter(|_| is_dirty).unwrap_or_else(|| self.evict(bank, victim))
        });
        self.state.0[bank][number as usize] = Some(Held { reg, is_dirty: true });
        number
    }
}
