//! Dissolves a region that computes little and touches no memory: all threads do all of it, and select their results.

use std::collections::{BTreeMap, HashSet};

use super::{
    rewrite::{Editor, Pass},
    term::Term,
};
use crate::{
    ir::{self, Expr, Function, Region, Stmt, ValueId},
    scalar::{Op, Type},
};

/// About what it costs to test a mask, to branch on it, and now and then to guess wrong.
const MAX_COST: usize = 16;

pub struct IfConversion;

/// `None` if only the threads that get to the statement may run it, or if it is always worth a branch.
pub fn cost(function: &Function, statement: &Stmt) -> Option<usize> {
    match *statement {
        Stmt::Let(value) => match function[value].expr {
            Expr::Unary(op, _) | Expr::Binary(op, ..) if op.is_transcendental() => None,
            Expr::Binary(Op::Div | Op::Rem, _, divisor) if function[value].ty.is_integer() => {
                function.constant(divisor).filter(|&divisor| divisor != 0).map(|_| 4)
            }
            Expr::Unary(Op::Sqrt, _) | Expr::Binary(Op::Rem, ..) => None,
            Expr::Binary(Op::Div, ..) => Some(10),
            Expr::Phi => Some(0),
            expr => (expr.is_pure() && expr.address().is_none()).then_some(1),
        },
        Stmt::Assign(_) | Stmt::Exit { .. } | Stmt::Check { .. } => Some(0),
        _ => None,
    }
}

/// Whether a statement may belong to the exit or the region after it.
fn is_preamble(function: &Function, statement: &Stmt) -> bool {
    matches!(statement, Stmt::Assign(_))
        || matches!(*statement, Stmt::Let(value) if function[value].expr == Expr::Phi)
}

/// `a & b`, where `None` is true.
fn both<'a>(a: Option<Term<'a>>, b: Option<Term<'a>>) -> Option<Term<'a>> {
    a.zip(b).map(|(a, b)| a & b).or(a).or(b)
}

/// `if test { a } else { b }`. Tests are combined by logic, which later analyses see through.
fn select<'a>(test: Term<'a>, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    match (a.ty, a.word(), b.word()) {
        (Type::Bool, Some(1), Some(0)) => test,
        (Type::Bool, Some(0), Some(1)) => !test,
        (Type::Bool, _, Some(0)) => test & a,
        (Type::Bool, ..) if b.id == test.id => test & a,
        (Type::Bool, _, Some(1)) => !test | a,
        (Type::Bool, Some(0), _) => !test & b,
        (Type::Bool, Some(1), _) => test | b,
        _ => a.or_unless(test, b),
    }
}

/// The variables that all ways to a region's end set to one value from before it. They would count as varying.
fn common_results(region: &Region) -> Vec<(ValueId, ValueId)> {
    let (mut results, mut inside) = (BTreeMap::new(), HashSet::new());
    let mut note = |statement: Option<&Stmt>| {
        let Some(Stmt::Assign(moves)) = statement else { return };
        for &(phi, value) in moves {
            results.entry(phi).or_insert(Some(value)).take_if(|known| *known != value);
        }
    };
    if region.repeats {
        return Vec::new();
    }
    let mut previous = None;
    ir::visit(&region.body, &mut |statement| {
        match *statement {
            Stmt::Let(value) => _ = inside.insert(value),
            Stmt::Exit { label, .. } if label == region.label => note(previous),
            _ => {}
        }
        previous = Some(statement);
    });
    note(region.body.last());
    let is_outside = |(phi, value): &(ValueId, ValueId)| !inside.contains(phi) && !inside.contains(value);
    results.into_iter().filter_map(|(phi, value)| Some((phi, value?))).filter(is_outside).collect()
}

impl Pass for IfConversion {
    fn region(&self, editor: &Editor, mut region: Region) {
        // What comes before the first way out is not conditional, whatever it does.
        let leaves =
            |statement: &Stmt| matches!(*statement, Stmt::Exit { label, .. } if label == region.label);
        let first_exit =
            region.body.iter().position(|statement| ir::contains(std::slice::from_ref(statement), &leaves));
        let mut head = if region.repeats { 0 } else { first_exit.unwrap_or(0) };
        while head > 0 && editor.read(|function| is_preamble(function, &region.body[head - 1])) {
            head -= 1;
        }
        region.body.drain(..head).for_each(|statement| editor.push(statement));
        let costs = |function: &Function| {
            region.body.iter().map(|statement| cost(function, statement)).sum::<Option<usize>>()
        };
        if region.repeats || editor.read(costs).is_none_or(|cost| cost > MAX_COST) {
            for (phi, value) in common_results(&region) {
                editor.replace(phi, value, false);
            }
            return editor.push(Stmt::Region(region));
        }
        let first_new = editor.constant(Type::Bool, 0).id;
        // The threads that have not gone to the region's end, and each variable's value in those that have.
        let (mut inside, mut results) = (None, BTreeMap::<ValueId, Term<'_>>::new());
        let mut moves = Vec::new();
        let end = Stmt::Exit { label: region.label, unless: None };
        for statement in region.body.into_iter().chain([end]) {
            match statement {
                Stmt::Assign(next) => moves = next,
                Stmt::Exit { label, unless } if label == region.label => {
                    for (phi, value) in moves.drain(..) {
                        let (value, earlier) = (editor.term(value), results.get(&phi).copied());
                        let merged = inside.zip(earlier).filter(|(_, earlier)| earlier.id != value.id);
                        results.insert(
                            phi,
                            merged.map_or(value, |(inside, earlier)| select(inside, value, earlier)),
                        );
                    }
                    let Some(test) = unless else { break };
                    inside = both(inside, Some(editor.term(test)));
                }
                Stmt::Exit { label, unless } => {
                    let leaves = both(inside, unless.map(|test| !editor.term(test)));
                    let stays = leaves.map(|leaves| (!leaves).id);
                    editor.push(Stmt::Assign(std::mem::take(&mut moves)));
                    editor.push(Stmt::Exit { label, unless: stays });
                    if unless.is_none() {
                        break;
                    }
                }
                Stmt::Check { test, note, words } => {
                    let test = editor.term(test);
                    let passes = inside
                        .map_or(test, |inside| if test.word() == Some(0) { !inside } else { !inside | test });
                    editor.push(Stmt::Check { test: passes.id, note, words });
                }
                other => editor.push(other),
            }
        }
        results.into_iter().for_each(|(phi, value)| {
            editor.replace(phi, value.id, value.id > first_new && value.ty != Type::Bool)
        });
    }
}
