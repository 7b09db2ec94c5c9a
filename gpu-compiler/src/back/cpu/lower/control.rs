//! Regions and exits.
//!
//! Lanes that leave for the end of a divergent region are *parked* there, and their results are blended into the
//! region's variables. Once no lane is active, control jumps to the nearest end that may have some waiting.

use std::ops::Range;

use super::{Gang, Moves};
use crate::{
    back::cpu::{
        build::{Join, Test, Values},
        prepare::cost,
        vir::{Class, Opcode, Reg},
    },
    ir::{Label, Region, Stmt, ValueId},
    scalar::{Op, Type},
};

/// How much arithmetic may run although no lane is active.
const IDLE_COST: usize = 3;

pub struct Open {
    label: Label,
    end: Join,
    repeats: bool,
    is_divergent: bool,
    /// Its results' registers in [`Gang::variables`], and then the parked lanes if those are counted.
    results: Range<usize>,
    parked: Range<usize>,
    has_parked: bool,
    /// For a loop, its passes since the routine began. One that a barrier has resumed is pass 0.
    pub passes: Option<Reg>,
}

impl<'a> Gang<'a> {
    /// `first` starts a loop's variables. `path` leads to the barrier to go on from, if that is inside.
    pub(super) fn region(&mut self, region: &'a Region, first: Moves<'a>, path: &[usize]) {
        let (label, info, entered) = (region.label, &self.structure[region.label], self.mask.clone());
        let is_divergent = self.shapes.is_divergent(label);
        // Unless some lanes go further, those at the end are those that entered.
        let loses_lanes =
            info.targets.iter().any(|&target| target != label && self.shapes.is_divergent(target));
        let start = self.variables.len();
        for &result in &info.results {
            let (class, count) = self.form(result);
            self.declare(class, count, None);
        }
        let (results, none) = (start..self.variables.len(), self.b.mask(false));
        self.declare(Class::Mask, if is_divergent && loses_lanes { self.mask.len() } else { 0 }, Some(none));
        let (parked, end) = (results.end..self.variables.len(), self.b.open());
        self.open.push(Open {
            label,
            end,
            repeats: region.repeats,
            is_divergent,
            results,
            parked,
            has_parked: false,
            passes: None,
        });

        let moves = if region.repeats && path.is_empty() { first } else { self.block(&region.body, path) };
        if self.b.is_reachable() {
            if region.repeats { self.repeat(region, moves) } else { self.exit(label, None, moves, &[]) }
        }

        let Open { end, parked, .. } = self.open.pop().expect("it was pushed above");
        let arrived = self.b.close(end);
        self.variables.truncate(start);
        if let Some(arrived) = arrived {
            self.variables.copy_from_slice(&arrived[..start]);
            let mut results = arrived[start..].iter().copied();
            for &result in &info.results {
                let (class, count) = self.form(result);
                let zero = self.b.constant(class, Type::U32, |_| 0);
                self.values[result.0 as usize] =
                    Some(results.by_ref().take(count).map(|reg| reg.unwrap_or(zero)).collect());
            }
            let mask = arrived[parked.start..].iter().flatten().copied();
            self.mask = if is_divergent && !loses_lanes { entered } else { mask.collect() };
            if !parked.is_empty() {
                self.skip_if_idle();
            }
        }
        self.classes.truncate(start);
    }

    fn declare(&mut self, class: Class, count: usize, first: Option<Reg>) {
        self.variables.extend(std::iter::repeat_n(first, count));
        self.classes.extend(std::iter::repeat_n(class, count));
    }

    fn repeat(&mut self, region: &'a Region, first: Moves<'a>) {
        let info = &self.structure[region.label];
        if self.arrivals.is_some() && region.body.iter().any(Stmt::is_barrier) {
            // The routine ends before this pass does.
            let values: Vec<_> = first.iter().map(|&(phi, value)| (phi, self.coerce(value, phi))).collect();
            values.into_iter().for_each(|(phi, regs)| self.values[phi.0 as usize] = Some(regs));
            self.open.last_mut().expect("the loop is open").passes = Some(self.b.word(1));
            self.block(&region.body, &[]);
            return;
        }
        let mut changing = Vec::new();
        for open in
            self.open.iter_mut().filter(|open| open.is_divergent && info.targets.contains(&open.label))
        {
            open.has_parked = true;
            changing.push(open.results.start..open.parked.end);
        }
        let (masks, changing) = (
            if changing.is_empty() { 0 } else { self.mask.len() },
            Vec::from_iter(changing.into_iter().flatten()),
        );
        let state = |this: &mut Self, moves: Moves<'_>| {
            let mut state = Vec::new();
            for &phi in &info.carried {
                let (class, count) = this.form(phi);
                match moves.iter().find(|&&(set, _)| set == phi) {
                    Some(&(_, value)) => {
                        state.extend(this.coerce(value, phi).into_iter().map(|reg| (class, Some(reg))))
                    }
                    None => state.extend(std::iter::repeat_n((class, None), count)),
                }
            }
            state.extend(changing.iter().map(|&index| (this.classes[index], this.variables[index])));
            state.extend(this.mask[..masks].iter().map(|&mask| (Class::Mask, Some(mask))));
            state
        };
        let mut entry = state(self, first);
        self.unrolled(region, &mut entry, state);
        entry.push((Class::Scalar, Some(self.b.word(1))));
        let (repeat, mut parameters) = self.b.begin_loop(&entry);
        let (passes, arrived) =
            (parameters.pop().expect("it was pushed above"), self.arrivals.as_ref().map(Join::ways));
        self.open.last_mut().expect("the loop is open").passes = Some(passes);
        let mut parameters = parameters.into_iter();
        for &phi in &info.carried {
            self.values[phi.0 as usize] = Some(parameters.by_ref().take(self.form(phi).1).collect());
        }
        changing.iter().for_each(|&index| self.variables[index] = parameters.next());
        self.mask.splice(..masks, parameters);
        let next = self.block(&region.body, &[]);
        let mut next = if self.b.is_reachable() { state(self, next) } else { Vec::new() };
        self.may_miss_barriers |= self.b.is_reachable() && self.arrivals.as_ref().map(Join::ways) != arrived;
        next.push((Class::Scalar, Some(self.b.alu_by(Op::Add, Type::U64, passes, 1))));
        self.b.end_loop(repeat, None, next.into_iter().map(|(_, reg)| reg).collect());
    }

    /// `rest` is what follows in its block.
    pub(super) fn exit(&mut self, label: Label, unless: Option<ValueId>, moves: Moves<'_>, rest: &[Stmt]) {
        let target =
            self.open.iter().rposition(|open| open.label == label).expect("an exit is inside its region");
        match unless {
            Some(test) if !self.shapes[test].is_uniform() => {
                self.assign(target, moves);
                let (tests, mut leaving) = (self.lanes(test, Type::Bool), self.mask.clone());
                for ((mask, leaving), test) in self.mask.iter_mut().zip(&mut leaving).zip(tests) {
                    *leaving = self.b.op(Opcode::AndNot, Type::U32, &[*mask, test]);
                    *mask = self.b.alu(Op::BitAnd, Type::U32, *mask, test);
                }
                self.park(target, &leaving);
                self.open[target].has_parked = true;
                if !self.is_worth_running_idle(rest, target) {
                    self.skip_if_idle();
                }
            }
            Some(test) => {
                let (stays, variables) = (Test::scalar(self.scalar(test)), self.variables.clone());
                if self.open[target].is_divergent {
                    let mut rest = self.b.open();
                    self.b.branch(stays, &mut rest, Vec::new());
                    self.leave_together(None, target, moves);
                    self.b.close(rest);
                } else {
                    self.leave_together(Some(!stays), target, moves);
                }
                self.variables = variables;
            }
            None => self.leave_together(None, target, moves),
        }
    }

    /// Whether a little arithmetic is all that comes before the end of `target`, or before more lanes may leave. A
    /// branch around that would cost more.
    fn is_worth_running_idle(&self, block: &[Stmt], target: usize) -> bool {
        let mut spent = 0;
        for statement in block {
            spent += match (statement, cost(self.function, statement)) {
                (&Stmt::Exit { unless, .. }, _) => {
                    return unless.is_some_and(|test| !self.shapes[test].is_uniform());
                }
                (Stmt::Assign(moves), _) if std::ptr::eq(statement, &block[block.len() - 1]) => moves.len(),
                (Stmt::Let(_) | Stmt::Assign(_), Some(cost)) => cost,
                _ => return false,
            };
            if spent > IDLE_COST {
                return false;
            }
        }
        target + 1 == self.open.len() && !self.open[target].repeats
    }

    /// Sends all active lanes to the end of a region, by way of any nearer one where others wait.
    fn leave_together(&mut self, test: Option<Test>, target: usize, moves: Moves<'_>) {
        self.assign(target, moves);
        self.park(target, &self.mask.clone());
        let next = self.nearest_parked().filter(|&nearest| nearest > target).unwrap_or(target);
        self.open[target].has_parked |= next != target;
        self.jump(test, next);
    }

    fn assign(&mut self, target: usize, moves: Moves<'_>) {
        let Open { label, is_divergent, ref results, .. } = self.open[target];
        let mut index = results.start;
        for &phi in &self.structure[label].results {
            if let Some(&(_, value)) = moves.iter().find(|&&(set, _)| set == phi) {
                let (new, ty) = (self.coerce(value, phi), self.widths.holder(phi));
                let masks = if is_divergent { self.mask_for(ty) } else { Vec::new() };
                for (part, new) in new.into_iter().enumerate() {
                    let old = self.variables[index + part].filter(|_| is_divergent);
                    self.variables[index + part] =
                        Some(old.map_or(new, |old| self.b.select(ty, masks[part], new, old)));
                }
            }
            index += self.form(phi).1;
        }
    }

    fn park(&mut self, target: usize, lanes: &[Reg]) {
        for (index, &lanes) in self.open[target].parked.clone().zip(lanes) {
            self.variables[index] =
                self.variables[index].map(|parked| self.b.alu(Op::BitOr, Type::U32, parked, lanes));
        }
    }

    fn nearest_parked(&self) -> Option<usize> {
        self.open.iter().rposition(|open| open.has_parked)
    }

    fn skip_if_idle(&mut self) {
        if let Some(nearest) = self.nearest_parked() {
            let is_busy = self.b.any(&self.mask);
            self.jump(Some(!is_busy), nearest);
        }
    }

    fn jump(&mut self, test: Option<Test>, to: usize) {
        let open = &mut self.open[to];
        let mut values: Values = self.variables[..open.parked.end].to_vec();
        values.extend(self.mask.iter().filter(|_| !open.is_divergent).map(|&mask| Some(mask)));
        self.b.branch(test, &mut open.end, values);
    }
}
