//! Changes to a whole function that keep its meaning.

use super::{Function, Stmt, ValueId, visit, visit_blocks};

impl Function {
    /// Changes what each use of a value refers to.
    pub fn replace_uses(&mut self, new: impl Fn(ValueId) -> ValueId) {
        self.values.iter_mut().for_each(|value| value.expr = value.expr.map(&new));
        visit_blocks(&mut self.body, &mut |block| {
            block.iter_mut().flat_map(Stmt::uses_mut).for_each(|value| *value = new(*value));
        });
    }

    /// Numbers the values in the order of their definitions, after a pass has given some of them newer operands.
    pub fn renumber(&mut self) {
        let all = (0..self.values.len() as u32).map(ValueId);
        let mut order: Vec<_> = all.filter(|&value| self[value].expr.is_leaf()).collect();
        visit(&self.body, &mut |statement| {
            if let &Stmt::Let(value) = statement {
                order.push(value);
            }
        });
        let (old, mut numbers) = (std::mem::take(&mut self.values), std::collections::HashMap::new());
        for value in order {
            numbers.entry(value).or_insert_with(|| {
                self.values.push(old[value.0 as usize]);
                ValueId(self.values.len() as u32 - 1)
            });
        }
        self.replace_uses(|value| numbers[&value]);
        visit_blocks(&mut self.body, &mut |block| {
            for statement in block {
                match statement {
                    Stmt::Let(value) => *value = numbers[value],
                    Stmt::Assign(moves) => moves.iter_mut().for_each(|(phi, _)| *phi = numbers[phi]),
                    _ => {}
                }
            }
        });
        let chosen = std::mem::take(&mut self.points_to).into_iter();
        self.points_to =
            chosen.filter_map(|(value, targets)| Some((*numbers.get(&value)?, targets))).collect();
    }
}
