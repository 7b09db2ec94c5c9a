//! Decides which values are written where they are used, and which get a variable.

use std::collections::{HashMap, HashSet};

use crate::ir::{Expr, Function, Stmt, ValueId};

/// How deep expressions nest before a variable breaks them up.
const MAX_DEPTH: usize = 12;

pub struct Plan {
    inlined: HashSet<ValueId>,
    used: HashSet<ValueId>,
}

/// Where in the source something is evaluated.
#[derive(Clone, Copy, PartialEq, Default)]
struct Point {
    /// Changes with whatever could change memory or decide whether code runs.
    epoch: usize,
    loops: usize,
    depth: usize,
}

#[derive(Default)]
struct Survey {
    now: Point,
    definitions: HashMap<ValueId, Point>,
    /// The uses by statements.
    uses: HashMap<ValueId, Vec<Point>>,
}

impl Survey {
    fn block(&mut self, function: &Function, block: &[Stmt]) {
        for statement in block {
            statement.uses().into_iter().for_each(|value| self.uses.entry(value).or_default().push(self.now));
            match statement {
                &Stmt::Let(value) => {
                    self.definitions.insert(value, self.now);
                    self.now.epoch += usize::from(function[value].expr.has_effect());
                }
                Stmt::Check { .. } => {}
                _ => {
                    let repeats = usize::from(statement.is_loop());
                    self.now.loops += repeats;
                    for inner in statement.blocks() {
                        self.now.epoch += 1;
                        self.block(function, inner);
                    }
                    self.now.epoch += 1;
                    self.now.loops -= repeats;
                }
            }
        }
    }
}

impl Plan {
    pub fn new(function: &Function) -> Self {
        let mut survey = Survey::default();
        survey.block(function, &function.body);
        let mut inlined = HashSet::new();
        // Operands are made before their users, so going backwards sees every use first.
        for (index, value) in function.values.iter().enumerate().rev() {
            let id = ValueId(index as u32);
            let Some(&defined) = survey.definitions.get(&id) else {
                continue;
            };
            let uses = survey.uses.get(&id).map_or(&[][..], Vec::as_slice);
            let is_argument =
                matches!(value.expr, Expr::Read(address) if function[address.offset].expr.is_leaf());
            let point = match (uses, value.expr) {
                _ if is_argument => Some(defined),
                (_, Expr::Phi | Expr::Atomic(..) | Expr::Warp(..)) => None,
                (&[only], expr) if value.name.is_empty() && only.depth < MAX_DEPTH => {
                    (only.loops == defined.loops && (expr.is_pure() || only.epoch == defined.epoch))
                        .then_some(only)
                }
                _ => None,
            };
            inlined.extend(point.map(|_| id));
            let point = point.map_or(defined, |point| Point { depth: point.depth + 1, ..point });
            value
                .expr
                .operands()
                .into_iter()
                .for_each(|operand| survey.uses.entry(operand).or_default().push(point));
        }
        Self { inlined, used: survey.uses.into_keys().collect() }
    }

    pub fn is_inlined(&self, value: ValueId) -> bool {
        self.inlined.contains(&value)
    }

    pub fn is_used(&self, value: ValueId) -> bool {
        self.used.contains(&value)
    }
}
