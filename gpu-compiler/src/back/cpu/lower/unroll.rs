//! Scalar code makes several passes of a short counted loop for one test and one step, while enough are left.

use super::{Gang, Moves};
use crate::{
    back::cpu::{
        Walk,
        vir::{Class, Reg},
    },
    ir::{self, Region, Stmt},
    scalar::{Op, Type, Word},
};

const PASSES: Word = 4;
const MAX_STATEMENTS: usize = 20;

/// A loop's variables.
type State = Vec<(Class, Option<Reg>)>;

impl<'a> Gang<'a> {
    /// Takes `entry` on to where the loop itself has to go on. `state` gives the variables that some moves set.
    pub(super) fn unrolled(
        &mut self,
        region: &'a Region,
        entry: &mut State,
        state: impl Fn(&mut Self, Moves<'_>) -> State,
    ) {
        let Some((counter, limit)) = self.function.counter(region).filter(|_| self.width() == 1) else {
            return;
        };
        let (carried, mut statements) = (&self.structure[region.label].carried, 0);
        ir::visit(&region.body, &mut |_| statements += 1);
        let is_complex = |statement: &Stmt| {
            statement.is_loop() || matches!(*statement, Stmt::Let(value) if value == limit)
        };
        // Rows have scalar code for runs such as a sparse matrix's. Those are short, and two loops are guessed wrong twice.
        if statements > MAX_STATEMENTS
            || self.variant.walk == Walk::Rows
            || self.function[counter].ty.is_signed()
            || carried.contains(&limit)
            || ir::contains(&region.body, &is_complex)
        {
            return;
        }
        let test = region
            .body
            .iter()
            .position(|statement| matches!(statement, Stmt::Exit { .. }))
            .expect("it counts");
        let limit = self.scalar(limit);
        let raised = self.b.alu_by(Op::Max, Type::U64, limit, PASSES - 1);
        let (last_start, mut rest) = (self.b.alu_by(Op::Sub, Type::U64, raised, PASSES - 1), self.b.open());
        let (repeat, parameters) = self.b.begin_loop(entry);
        let mut variables: Vec<_> = parameters.into_iter().map(Some).collect();
        for pass in 0..PASSES {
            // Each value has one register, as it is uniform.
            carried
                .iter()
                .zip(&variables)
                .for_each(|(phi, reg)| self.values[phi.0 as usize] = reg.map(|reg| vec![reg]));
            if pass == 0 {
                let count = self.scalar(counter);
                let is_near_end = self.b.test(Op::Ge, Type::U64, count, last_start);
                self.b.branch(is_near_end, &mut rest, variables.clone());
            }
            self.block(&region.body[..test], &[]);
            let next = self.block(&region.body[test + 1..], &[]);
            if !self.b.is_reachable() {
                break;
            }
            variables = state(self, next).into_iter().map(|(_, reg)| reg).collect();
        }
        self.b.end_loop(repeat, None, variables);
        entry
            .iter_mut()
            .zip(self.b.close(rest).into_iter().flatten())
            .for_each(|(variable, reg)| variable.1 = reg);
    }
}
