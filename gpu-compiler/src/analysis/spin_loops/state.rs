//! The state that a loop carries from pass to pass.

use std::collections::HashSet;

use super::{Loop, last_moves};
use crate::{
    ir::{Expr, ValueId},
    scalar::{Op, Type},
};

impl Loop<'_> {
    /// Those that one pass hands to the next.
    pub(super) fn variables(&self) -> impl Iterator<Item = ValueId> {
        last_moves(&self.region.body).iter().map(|&(phi, _)| phi)
    }

    /// The counters that the `slice` uses only as in `counter % n`, with their steps, copies and casts. They grow for ever,
    /// but what the loop does with them repeats.
    pub(super) fn behind_remainders(&self, slice: &HashSet<ValueId>) -> HashSet<ValueId> {
        let function = self.function;
        let is_low_mask = |mask: ValueId| match function[mask].expr {
            Expr::Const(word) => word & word.wrapping_add(1) == 0,
            expr => matches!(expr, Expr::Binary(Op::Sub, _, one) if function.constant(one) == Some(1)),
        };
        let family = |counter: ValueId| {
            let (mut family, mut work) = (HashSet::from([counter]), vec![counter]);
            while let Some(member) = work.pop() {
                for &user in slice {
                    let is_member = match function[user].expr {
                        Expr::Phi => self.assigned.get(&user).is_some_and(|values| values.contains(&member)),
                        expr if !expr.operands().contains(&member) => false,
                        Expr::Cast(_) if function[user].ty.is_integer() => true,
                        Expr::Binary(op, _, other) if !self.variant.contains(&other) => match op {
                            Op::Add | Op::Sub => true,
                            Op::Rem => continue,
                            Op::BitAnd if is_low_mask(other) => continue,
                            _ => return None,
                        },
                        _ => return None,
                    };
                    work.extend((is_member && family.insert(user)).then_some(user));
                }
            }
            Some(family)
        };
        let is_counter =
            |phi: &ValueId| slice.contains(phi) && function[*phi].ty.is_integer() && self.evolves(*phi);
        self.variables().filter(is_counter).filter_map(family).flatten().collect()
    }

    /// Whether a number's next value is computed from a variable, as a counter's is, and not just copied or polled.
    pub(super) fn evolves(&self, phi: ValueId) -> bool {
        let (mut seen, mut work) = (HashSet::new(), vec![(phi, false)]);
        while let Some((value, is_computed)) = work.pop() {
            match self.function[value].expr {
                _ if !self.variant.contains(&value) || !seen.insert((value, is_computed)) => {}
                Expr::Phi => work
                    .extend(self.assigned.get(&value).into_iter().flatten().map(|&from| (from, is_computed))),
                Expr::Atomic(..) => {}
                expr => work.extend(expr.operands().into_iter().map(|operand| (operand, true))),
            }
        }
        self.function[phi].ty != Type::Bool
            && seen.iter().any(|&(value, is_computed)| is_computed && self.function[value].expr == Expr::Phi)
    }
}
