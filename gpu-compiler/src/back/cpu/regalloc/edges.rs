//! What a block starts with in registers, and the copies that give it that on each way in.

use super::{Allocator, Bank, Held, Location, State, Step, liveness::Position};
use crate::back::cpu::vir::{Class, Edge, Origin, Reg};

/// The registers that a block's parameters leave for other values to pass through.
const SPARE: usize = 2;
/// How soon a value must be used for it to be worth loading on one way into a block.
const SOON: u32 = 32;

impl Allocator<'_> {
    /// Whether a value from before a block is still needed there.
    fn outlives(&self, reg: Reg, start: Position) -> bool {
        let (defined, last_use) = self.liveness.ranges[reg.0 as usize];
        defined < start && last_use >= start
    }

    /// Chooses a block's first state. `incoming` has the edges from earlier blocks, which ended in `exits`.
    pub(super) fn enter(&mut self, index: usize, incoming: &[(usize, usize)], exits: &[State]) {
        let (routine, start) = (self.routine, self.liveness.starts[index]);
        self.at = start;
        self.open_loops.retain(|&(_, end)| end > start);
        let is_usual =
            |&&(from, _): &&(usize, usize)| routine.blocks[index].is_cold || !routine.blocks[from].is_cold;
        // Copies on a way around a whole loop would lie out of line. After the loop they hardly count.
        let is_hot_loop =
            |header: usize| self.liveness.loops[header].is_some() && !routine.blocks[header].is_cold;
        let skipping =
            incoming.iter().find(is_usual).filter(|&&(from, _)| (from + 1..index).any(is_hot_loop));
        let Some(&(main, which)) = skipping.or(incoming.iter().rfind(is_usual)).or(incoming.last()) else {
            return;
        };
        let mut state = State::default();
        for (bank, number, Held { reg, .. }) in
            exits[main].all().filter(|(.., held)| self.outlives(held.reg, start))
        {
            let held = |&(from, _): &(usize, usize)| {
                exits[from].find(bank, reg).and_then(|number| exits[from].0[bank][number as usize])
            };
            if skipping.is_some()
                || incoming.iter().filter(is_usual).all(|edge| held(edge).is_some())
                || self.distance(reg) < SOON
            {
                let is_dirty = incoming.iter().filter_map(held).any(|held| held.is_dirty);
                state.0[bank][number as usize] = Some(Held { reg, is_dirty });
            }
        }
        self.state = state;
        let imports = self.start_loop(index);

        let (mut homeless, arguments) = (Vec::new(), &routine.blocks[main].end.edges()[which].arguments);
        for (&parameter, argument) in routine.blocks[index].parameters.iter().zip(arguments) {
            let bank = self.bank(parameter);
            let inherited = argument.and_then(|argument| exits[main].find(bank, argument));
            match inherited
                .into_iter()
                .chain(self.hint(parameter))
                .find(|&number| self.state.0[bank][number as usize].is_none())
            {
                Some(number) => self.hold(parameter, number),
                // One that comes from memory stays there, unless a loop is about to use it.
                None => homeless.extend(
                    (inherited.is_some()
                        || self.liveness.loops[index].is_some()
                        || self.distance(parameter) < SOON)
                        .then_some(parameter),
                ),
            }
        }
        homeless.sort_by_cached_key(|&parameter| self.distance(parameter));
        let mut left = [0, 1, 2].map(|bank| self.registers(bank).len().saturating_sub(SPARE));
        self.state
            .all()
            .filter(|(.., held)| !self.outlives(held.reg, start))
            .for_each(|(bank, ..)| left[bank] = left[bank].saturating_sub(1));
        homeless.retain(|&parameter| {
            let left = &mut left[self.bank(parameter)];
            std::mem::replace(left, left.saturating_sub(1)) > 0
        });
        for reg in homeless.into_iter().chain(imports) {
            let bank = self.bank(reg);
            if let Some(&number) =
                self.registers(bank).iter().rfind(|&&number| self.state.0[bank][number as usize].is_none())
            {
                self.hold(reg, number);
            }
        }
    }

    fn hold(&mut self, reg: Reg, number: u8) {
        let is_parameter = self.liveness.ranges[reg.0 as usize].0 == self.at;
        self.state.0[self.bank(reg)][number as usize] = Some(Held { reg, is_dirty: is_parameter });
        self.preferred[reg.0 as usize] = Some(number);
    }

    /// If the block starts a loop, keeps what that has room for beside its own values, and returns what to load too.
    fn start_loop(&mut self, index: usize) -> Vec<Reg> {
        let Some(found) = &self.liveness.loops[index] else { return Vec::new() };
        self.open_loops.push((found.start, found.end));
        let mut missing = Vec::new();
        for bank in 0..3 {
            let room = self.registers(bank).len().saturating_sub(found.pressure[bank]);
            let mut wanted: Vec<_> =
                found.imports.iter().copied().filter(|&reg| self.bank(reg) == bank).collect();
            // If not all fit, the rest needs a register to pass through.
            let is_tight = wanted.len() > room;
            wanted.truncate(room.saturating_sub(is_tight.into()));
            let mut spare = if is_tight { 0 } else { room - wanted.len() };
            for cell in &mut self.state.0[bank] {
                let Some(held) = cell else { continue };
                if wanted.contains(&held.reg) {
                    // It may be evicted, and should not then be stored on each pass.
                    held.is_dirty &= !is_tight;
                } else if spare > 0 {
                    spare -= 1;
                } else {
                    *cell = None;
                }
            }
            missing.extend(wanted.into_iter().filter(|&reg| self.state.find(bank, reg).is_none()));
        }
        missing
    }

    /// The copies on an edge from one state to another.
    pub(super) fn reconcile(&self, from: &State, edge: &Edge, to: &State) -> Vec<Step> {
        let (parameters, start) =
            (&self.routine.blocks[edge.target].parameters, self.liveness.starts[edge.target]);
        let mut copies = Vec::new();
        let mut copy = |to: Location, value: Reg| {
            let bank = self.bank(value);
            let from = if value == Reg::FRAME {
                Location::Register(self.isa.frame_register())
            } else {
                from.locate(bank, value)
            };
            copies.extend((to != from).then_some(Copy { bank, class: self.routine[value].class, to, from }));
        };
        for (&parameter, argument) in parameters.iter().zip(&edge.arguments) {
            argument.iter().for_each(|&argument| copy(to.locate(self.bank(parameter), parameter), argument));
        }
        for (_, number, held) in to.all().filter(|(.., held)| self.outlives(held.reg, start)) {
            copy(Location::Register(number), held.reg);
        }
        for (bank, _, held) in from.all().filter(|(.., held)| held.is_dirty && self.outlives(held.reg, start))
        {
            debug_assert_eq!(self.routine[held.reg].origin, Origin::Computed);
            if !to.0[bank].contains(&Some(held)) {
                copy(Location::Home(held.reg), held.reg);
            }
        }
        in_sequence(copies)
    }
}

struct Copy {
    bank: Bank,
    class: Class,
    to: Location,
    from: Location,
}

/// Orders copies that are meant to happen at once. A cycle goes through the frame.
fn in_sequence(mut copies: Vec<Copy>) -> Vec<Step> {
    let mut steps = Vec::new();
    while !copies.is_empty() {
        let is_read =
            |copy: &Copy| copies.iter().any(|other| other.from == copy.to && other.bank == copy.bank);
        if let Some(ready) = copies.iter().position(|copy| !is_read(copy)) {
            let Copy { class, to, from, .. } = copies.swap_remove(ready);
            steps.push(Step::Copy { class, to, from });
        } else {
            let Copy { class, from, .. } = copies[0];
            steps.push(Step::Copy { class, to: Location::Swap, from });
            copies[0].from = Location::Swap;
        }
    }
    steps
}
