//! What the analysis needs to know of a kernel that is the same for all launches.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Arguments;
use crate::{
    ir::{self, Address, Allocation, AllocationKind, Coordinate, Expr, Function, Region, Stmt, ValueId},
    scalar::{Op, Type, Word},
    signature::Passing,
};

/// A number that the host knows when it launches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Input {
    Extent {
        parameter: usize,
        axis: usize,
    },
    /// A scalar of a value argument, `offset` bytes into it.
    Field {
        parameter: usize,
        offset: usize,
        ty: Type,
    },
}

/// A loop's counter that keeps pace with the one that its test is about, as that of `enumerate` does. It
/// equals `start + (leader - leader_start) * pace`.
pub struct Follower {
    pub start: ValueId,
    pub leader: ValueId,
    pub leader_start: ValueId,
    /// `None` for 1.
    pub pace: Option<ValueId>,
}

pub struct Survey {
    /// The integers and tests that an address, a check or a branch depends on.
    matter: Vec<bool>,
    /// Those of them that the host knows.
    pub inputs: Vec<(ValueId, Input)>,
    /// The fields of arguments that multiply something which differs between neighbouring threads.
    pub strides: HashSet<ValueId>,
    pub followers: HashMap<ValueId, Follower>,
    /// The parameters whose scalars a thread may take several at a time, if their start is aligned.
    pub grouped: BTreeSet<usize>,
    /// Whether a thread does a little arithmetic on memory, and nothing else.
    pub is_streaming: bool,
    pub has_warps: bool,
    /// Whether a thread that faults goes on to the barriers, as `passes::fault_guards` describes.
    pub outlives_faults: bool,
    /// Values that the way there cannot depend on, since they come from memory or from the thread's position.
    varying: Vec<bool>,
}

impl Survey {
    pub fn new(function: &Function) -> Self {
        let (assigned, mut work, mut loops) = (function.assignments(), Vec::new(), Vec::new());
        let mut addresses = Vec::new();
        ir::visit(&function.body, &mut |statement| match statement {
            &Stmt::Let(value) => addresses.extend(function[value].expr.address()),
            &Stmt::Store(address, ..) => addresses.push(address),
            Stmt::Exit { unless, .. } => work.extend(unless),
            Stmt::Check { test, .. } => work.push(*test),
            Stmt::Region(region) if region.repeats => loops.push(region),
            _ => {}
        });
        work.extend(addresses.iter().map(|address| address.offset));
        let grouped =
            addresses.into_iter().filter(|address| is_in_group(function, address.offset) == Some(true));
        let has_warps = function.has_warp_operations(&function.body);
        let mut survey = Self {
            grouped: grouped.filter_map(|address| Some(argument(function, address)?.0)).collect(),
            matter: vec![false; function.values.len()],
            inputs: Vec::new(),
            strides: strides(function, &assigned),
            followers: HashMap::new(),
            is_streaming: is_streaming(function),
            has_warps,
            outlives_faults: has_warps || ir::contains(&function.body, &Stmt::is_barrier),
            varying: Vec::new(),
        };
        for value in &function.values {
            let is_varying = match value.expr {
                Expr::Coordinate(Coordinate::ThreadIdx | Coordinate::GlobalId, _) => true,
                Expr::Phi => false,
                expr => {
                    !expr.is_pure() || expr.operands().into_iter().any(|operand| survey.is_varying(operand))
                }
            };
            survey.varying.push(is_varying);
        }
        while let Some(value) = work.pop() {
            let ir::Value { expr, ty, .. } = function[value];
            if !ty.is_float() && !std::mem::replace(&mut survey.matter[value.0 as usize], true) {
                survey.inputs.extend(Input::of(function, value).map(|input| (value, input)));
                work.extend(assigned.get(&value).into_iter().flatten());
                work.extend(expr.is_pure().then(|| expr.operands()).into_iter().flatten());
            }
        }
        loops.into_iter().for_each(|region| survey.find_followers(function, region, &assigned));
        survey
    }

    pub fn matters(&self, value: ValueId) -> bool {
        self.matter[value.0 as usize]
    }

    pub fn is_varying(&self, value: ValueId) -> bool {
        self.varying[value.0 as usize]
    }

    fn find_followers(
        &mut self,
        function: &Function,
        region: &Region,
        assigned: &HashMap<ValueId, Vec<ValueId>>,
    ) {
        let Some(Stmt::Assign(moves)) = region.body.last() else {
            return;
        };
        let mut inside = HashSet::<ValueId>::from_iter(moves.iter().map(|&(phi, _)| phi));
        ir::visit(&region.body, &mut |statement| {
            if let &Stmt::Let(value) = statement {
                inside.insert(value);
            }
        });
        let counter = |&(phi, next): &(ValueId, ValueId)| match (function[next].expr, &assigned[&phi][..]) {
            (Expr::Binary(Op::Add, old, step), &[start, _])
                if old == phi && self.matters(phi) && !inside.contains(&step) =>
            {
                Some((phi, start, step))
            }
            _ => None,
        };
        let counters: Vec<_> = moves.iter().filter_map(counter).collect();
        let is_tested = |phi: ValueId| {
            region.body.iter().any(|statement| {
                matches!(*statement, Stmt::Exit { unless: Some(test), .. } if compares(function, test, phi))
            })
        };
        let Some(&(leader, leader_start, leader_step)) = counters.iter().find(|counter| is_tested(counter.0))
        else {
            return;
        };
        for &(phi, start, step) in &counters {
            let pace = (step != leader_step).then_some(step);
            let counts_passes = pace.is_none() || function.constant(leader_step) == Some(1);
            // The equation holds modulo the types' size, so they must be the same.
            if phi != leader && counts_passes && function[phi].ty == function[leader].ty {
                self.followers.insert(phi, Follower { start, leader, leader_start, pace });
            }
        }
    }
}

fn strides(function: &Function, assigned: &HashMap<ValueId, Vec<ValueId>>) -> HashSet<ValueId> {
    let (mut follows_x, mut strides) = (HashSet::new(), HashSet::new());
    for (value, ir::Value { expr, .. }) in (0..).map(ValueId).zip(&function.values) {
        // A loop's counter differs if its start does.
        let mut sources =
            expr.operands().into_iter().chain(assigned.get(&value).into_iter().flatten().copied());
        if matches!(expr, Expr::Coordinate(Coordinate::ThreadIdx | Coordinate::GlobalId, 0))
            || (expr.is_pure() || *expr == Expr::Phi) && sources.any(|source| follows_x.contains(&source))
        {
            follows_x.insert(value);
        }
        if let Expr::Binary(Op::Mul, a, b) = *expr {
            let is_field = |value| matches!(Input::of(function, value), Some(Input::Field { .. }));
            let pairs = [(a, b), (b, a)].into_iter();
            strides.extend(pairs.filter_map(|(index, stride)| {
                (follows_x.contains(&index) && is_field(stride)).then_some(stride)
            }));
        }
    }
    strides
}

fn is_streaming(function: &Function) -> bool {
    const MAX_VALUES: usize = 150;
    const MAX_PASSES: u64 = 4;
    let ends_soon = |statement: &Stmt| {
        matches!(*statement, Stmt::Exit { unless: Some(test), .. }
            if matches!(function[test].expr, Expr::Compare(Op::Lt, _, end)
                if function.constant(end).is_some_and(|end| end <= MAX_PASSES)))
    };
    let (mut values, mut is_plain) = (0, true);
    ir::visit(&function.body, &mut |statement| match statement {
        &Stmt::Let(value) => {
            values += 1;
            is_plain &= !function[value].expr.has_effect();
        }
        Stmt::Region(region) if region.repeats => is_plain &= region.body.iter().any(ends_soon),
        Stmt::Print { .. } | Stmt::Fence => is_plain = false,
        _ => {}
    });
    is_plain && values <= MAX_VALUES
}

fn compares(function: &Function, test: ValueId, value: ValueId) -> bool {
    match function[test].expr {
        Expr::Binary(Op::BitAnd, a, b) => compares(function, a, value) || compares(function, b, value),
        Expr::Compare(_, a, b) => a == value || b == value,
        _ => false,
    }
}

/// The parameter that an address is in.
fn argument(function: &Function, address: Address) -> Option<(usize, Passing, &Allocation)> {
    let Expr::Allocation(allocation) = function[address.allocation].expr else {
        return None;
    };
    match function[allocation].kind {
        AllocationKind::Argument(parameter, passing) => Some((parameter, passing, &function[allocation])),
        _ => None,
    }
}

/// Whether an offset is like `4 * i + k`: some even multiple, and otherwise just constants and counters. It is
/// `None` if there is any other term.
fn is_in_group(function: &Function, offset: ValueId) -> Option<bool> {
    let mut terms = vec![offset];
    let mut has_multiple = false;
    for _ in 0..32 {
        let Some(term) = terms.pop() else {
            return Some(has_multiple);
        };
        match function[term].expr {
            Expr::Binary(Op::Add, a, b) => terms.extend([a, b]),
            Expr::Binary(Op::Mul, _, factor) if function.constant(factor)? % 2 == 0 => has_multiple = true,
            Expr::Const(_) | Expr::Phi => {}
            _ => return None,
        }
    }
    None
}

impl Input {
    pub fn read(self, arguments: &(impl Arguments + ?Sized)) -> Word {
        match self {
            Input::Extent { parameter, axis } => arguments.extent(parameter, axis) as Word,
            Input::Field { parameter, offset, ty } => arguments.scalar(parameter, offset, ty),
        }
    }

    pub fn of(function: &Function, value: ValueId) -> Option<Input> {
        let ir::Value { expr, ty, .. } = function[value];
        match expr {
            Expr::Extent(parameter, axis) => Some(Input::Extent { parameter, axis }),
            Expr::Read(address) => {
                let (parameter, Passing::Value, allocation) = argument(function, address)? else {
                    return None;
                };
                let offset = (function.constant(address.offset)? as usize).checked_mul(ty.size())?;
                // An enum's fields may be uninitialised, and so the host may not read them.
                let is_readable = !allocation.overlaps && offset < allocation.size;
                is_readable.then_some(Input::Field { parameter, offset, ty })
            }
            _ => None,
        }
    }
}
