//! How each value differs between the threads of a gang, and which regions they leave at different times.
//!
//! A *linear* value is a scalar plus a constant for each lane, and a uniform one is the case where those are all 0. It
//! is held as its first lane alone, and its arithmetic is scalar. All other values are *varying*.
//!
//! Many values are linear in nearly all gangs: `x > 0`, `x.min(last)`, `i % width`. Where that can be tested before a
//! gang starts, a *speculative* analysis takes it for granted, and lists the tests as [`Guard`]s. Elsewhere the value
//! gets a *likely* pattern, which an access can test for.

use super::{Structure, Widths};
use crate::{
    ir::{Address, AllocationKind, Coordinate, Expr, Function, Label, Stmt, ValueId, WarpOp},
    scalar::{Op, Type, Word, eval},
    signature::Passing,
};

/// Names each lane's distance from the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pattern(usize);

impl Pattern {
    pub const UNIFORM: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linear {
    pub pattern: Pattern,
    /// How many low bits of the first lane are 0.
    pub alignment: u32,
    /// Whether only the low 32 bits follow the pattern. Those are then all that the value's lanes have.
    pub is_modular: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Linear(Linear),
    Varying { likely: Option<Pattern> },
}

impl Shape {
    const UNIFORM: Self = Self::of(Pattern::UNIFORM, 0);
    const VARYING: Self = Self::Varying { likely: None };

    const fn of(pattern: Pattern, alignment: u32) -> Self {
        Self::Linear(Linear { pattern, alignment, is_modular: false })
    }

    pub fn linear(self) -> Option<Linear> {
        if let Self::Linear(linear) = self { Some(linear) } else { None }
    }

    pub fn is_uniform(self) -> bool {
        self.linear().is_some_and(|linear| linear.pattern == Pattern::UNIFORM)
    }

    pub fn likely(self) -> Option<Pattern> {
        match self {
            Self::Linear(linear) => Some(linear.pattern),
            Self::Varying { likely } => likely,
        }
    }

    /// The shape of a value that is one of two, in all lanes alike.
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Linear(a), Self::Linear(b)) if a.pattern == b.pattern => Self::Linear(Linear {
                alignment: a.alignment.min(b.alignment),
                is_modular: a.is_modular || b.is_modular,
                ..a
            }),
            _ => Self::Varying {
                likely: self.likely().zip(other.likely()).and_then(|(a, b)| match (a, b) {
                    (Pattern::UNIFORM, other) | (other, Pattern::UNIFORM) => Some(other),
                    _ => (a == b).then_some(a),
                }),
            },
        }
    }
}

#[derive(Clone, Copy)]
pub enum Divisor {
    Value(ValueId),
    Constant(Word),
}

/// What a gang must pass for a speculative analysis to hold in it. The values are linear and invariant.
#[derive(Clone, Copy)]
pub enum Guard {
    /// A comparison comes out the same in all lanes.
    Agree(Op, ValueId, ValueId),
    /// A comparison holds in all lanes.
    Holds(Op, ValueId, ValueId),
    Is(ValueId, bool),
    /// The lanes do not wrap at the ends of their type.
    InRange(ValueId),
    /// The lanes are not negative, and all have one quotient.
    SameQuotient(ValueId, Divisor),
}

/// The threads of a gang.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub count: usize,
    /// The coordinate that counts them, and how many of its low bits are 0 in the first.
    pub coordinate: Coordinate,
    pub alignment: u32,
    pub is_speculative: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Variance {
    /// It is the same in all gangs of a row or a block.
    Fixed,
    /// It follows from the gang's position.
    Positional,
    Free,
}

pub struct Shapes<'a> {
    function: &'a Function,
    structure: &'a Structure,
    widths: &'a Widths,
    pub lanes: Lanes,
    patterns: Vec<Vec<i64>>,
    /// `None` for a variable that nothing sets.
    shapes: Vec<Option<Shape>>,
    variances: Vec<Variance>,
    divergent: Vec<bool>,
    pub guards: Vec<Guard>,
    has_changed: bool,
}

impl std::ops::Index<ValueId> for Shapes<'_> {
    type Output = Shape;

    fn index(&self, value: ValueId) -> &Shape {
        self.shapes[value.0 as usize].as_ref().unwrap_or(&Shape::UNIFORM)
    }
}

impl std::ops::Index<Pattern> for Shapes<'_> {
    type Output = [i64];

    fn index(&self, pattern: Pattern) -> &[i64] {
        &self.patterns[pattern.0]
    }
}

impl<'a> Shapes<'a> {
    pub fn of(function: &'a Function, structure: &'a Structure, widths: &'a Widths, lanes: Lanes) -> Self {
        let mut this = Self {
            function,
            structure,
            widths,
            lanes,
            patterns: vec![vec![0; lanes.count]],
            shapes: vec![None; function.values.len()],
            variances: vec![Variance::Free; function.values.len()],
            divergent: vec![false; function.unused_label().0 as usize],
            guards: Vec::new(),
            has_changed: true,
        };
        for (index, value) in function.values.iter().enumerate().filter(|(_, value)| value.expr.is_leaf()) {
            let (shape, variance) = match value.expr {
                Expr::Coordinate(coordinate, 0) if coordinate == lanes.coordinate => (
                    Shape::of(this.pattern(Type::U64, |lane| lane as i64), lanes.alignment),
                    Variance::Positional,
                ),
                Expr::Const(word) => (Shape::of(Pattern::UNIFORM, word.trailing_zeros()), Variance::Fixed),
                _ => (Shape::UNIFORM, Variance::Fixed),
            };
            (this.shapes[index], this.variances[index]) = (Some(shape), variance);
        }
        while std::mem::take(&mut this.has_changed) {
            this.guards.clear();
            this.block(&function.body, &mut Vec::new());
        }
        this
    }

    /// Whether threads may get to the end of a region at different times.
    pub fn is_divergent(&self, label: Label) -> bool {
        self.divergent[label.0 as usize]
    }

    /// Whether a value is linear, and can be computed anywhere from the launch and the gang's position.
    pub fn is_invariant(&self, value: ValueId) -> bool {
        self.variances[value.0 as usize] < Variance::Free
    }

    /// The least and the greatest offset.
    pub fn extremes(&self, pattern: Pattern) -> (i64, i64) {
        self[pattern].iter().fold((0, 0), |(least, most), &offset| (offset.min(least), offset.max(most)))
    }

    /// Whether the lanes lie close together.
    pub fn is_compact(&self, pattern: Pattern) -> bool {
        let (least, most) = self.extremes(pattern);
        most.abs_diff(least) < 1 << 16
    }

    /// Whether a linear value is known not to wrap between its lanes.
    pub fn never_wraps(&self, value: ValueId) -> bool {
        let Some(linear) = self[value].linear().filter(|linear| !linear.is_modular) else { return false };
        let ((least, most), ty) = (self.extremes(linear.pattern), self.function[value].ty);
        least == 0
            && (self.widths.most(value).checked_add(most as Word).is_some_and(|last| last <= ty.max_word())
                || (most as Word) < 1 << linear.alignment.min(ty.bits() - 1))
    }

    fn pattern(&mut self, ty: Type, offset: impl Fn(usize) -> i64) -> Pattern {
        let spare = 64 - ty.bits();
        let offsets: Vec<_> = (0..self.lanes.count).map(|lane| offset(lane) << spare >> spare).collect();
        Pattern(self.patterns.iter().position(|known| *known == offsets).unwrap_or_else(|| {
            self.patterns.push(offsets);
            self.patterns.len() - 1
        }))
    }

    /// `open` has the enclosing regions, and for each whether threads may be waiting at its end.
    fn block(&mut self, block: &[Stmt], open: &mut Vec<(Label, bool)>) {
        for (index, statement) in block.iter().enumerate() {
            match *statement {
                Stmt::Let(value) if self.function[value].expr != Expr::Phi => self.define(value),
                Stmt::Assign(ref moves) => {
                    let label = match block.get(index + 1) {
                        Some(&Stmt::Exit { label, .. } | &Stmt::Region(crate::ir::Region { label, .. })) => {
                            label
                        }
                        _ => open[open.len() - 1].0,
                    };
                    for &(phi, value) in moves {
                        let is_mixed =
                            self.is_divergent(label) && self.structure[label].results.contains(&phi);
                        let incoming = if is_mixed { Shape::VARYING } else { self[value] };
                        let shape =
                            self.shapes[phi.0 as usize].map_or(incoming, |known| known.join(incoming));
                        let shape = Some(self.held(phi, shape));
                        self.has_changed |=
                            std::mem::replace(&mut self.shapes[phi.0 as usize], shape) != shape;
                    }
                }
                Stmt::Exit { label, unless } => {
                    let target = open.iter().rposition(|open| open.0 == label).expect("it is open");
                    if unless.is_some_and(|test| !self[test].is_uniform())
                        || open[target + 1..].iter().any(|inner| inner.1)
                    {
                        self.has_changed |= !std::mem::replace(&mut self.divergent[label.0 as usize], true);
                        open[target].1 = true;
                    }
                }
                Stmt::Region(ref region) => {
                    open.push((region.label, false));
                    for (label, has_waiting) in open.iter_mut().filter(|_| region.repeats) {
                        *has_waiting |=
                            self.is_divergent(*label) && self.structure[region.label].targets.contains(label);
                    }
                    self.block(&region.body, open);
                    open.pop();
                }
                _ => {}
            }
        }
    }

    /// A pattern that holds only for 32 bits is no more than likely for 64.
    fn held(&self, value: ValueId, shape: Shape) -> Shape {
        match shape {
            Shape::Linear(Linear { pattern, is_modular: true, .. })
                if self.widths.holder(value).size() == 8 =>
            {
                Shape::Varying { likely: Some(pattern) }
            }
            Shape::Linear(linear) if self.function[value].ty.size() < 8 => {
                Shape::Linear(Linear { is_modular: false, ..linear })
            }
            _ => shape,
        }
    }

    fn define(&mut self, value: ValueId) {
        let (expr, ty) = (self.function[value].expr, self.function[value].ty);
        let operands = expr.operands();
        let is_movable = match expr {
            Expr::Read(address) => is_always_readable(self.function, address, ty),
            _ => expr.is_pure() && !needs_host(expr, ty),
        };
        let variances = operands.iter().map(|operand| self.variances[operand.0 as usize]);
        let variance = variances.fold(if is_movable { Variance::Fixed } else { Variance::Free }, |a, b| {
            if b > a { b } else { a }
        });
        let shape = match self.exact(expr, ty, &operands) {
            Some(shape) => shape,
            None => match self.guess(expr, ty, &operands) {
                Some((pattern, Some(guard))) if self.lanes.is_speculative && variance < Variance::Free => {
                    self.guards.push(guard);
                    Shape::of(pattern, 0)
                }
                Some((pattern, Some(Guard::InRange(_)))) => {
                    Shape::Linear(Linear { pattern, alignment: 0, is_modular: true })
                }
                guess => Shape::Varying { likely: guess.map(|(pattern, _)| pattern) },
            },
        };
        let shape = self.held(value, shape);
        self.shapes[value.0 as usize] = Some(shape);
        self.variances[value.0 as usize] = if shape.linear().is_some() { variance } else { Variance::Free };
    }

    /// The shape that follows for certain from those of the operands.
    fn exact(&mut self, expr: Expr, ty: Type, operands: &[ValueId]) -> Option<Shape> {
        let is_private = |address: Address| matches!(self.function[address.allocation].expr, Expr::Allocation(id) if self.function[id].kind == AllocationKind::Local);
        match expr {
            Expr::Warp(WarpOp::Shuffle(_), value, source)
                if !self[value].is_uniform() && !self[source].is_uniform() =>
            {
                return Some(Shape::VARYING);
            }
            Expr::Warp(..) => return Some(Shape::UNIFORM),
            _ if self.lanes.count > 1 && (expr.has_effect() || expr.address().is_some_and(is_private)) => {
                return Some(Shape::VARYING);
            }
            _ => {}
        }
        if ty.is_integer()
            && let Some(shape) = self.arithmetic(expr, ty, operands)
        {
            return Some(shape);
        }
        operands.iter().all(|&operand| self[operand].is_uniform()).then_some(Shape::UNIFORM)
    }

    /// The operations that keep a pattern, be it certain or likely.
    fn arithmetic(&mut self, expr: Expr, ty: Type, operands: &[ValueId]) -> Option<Shape> {
        let alignment = |value: ValueId| self[value].linear().map_or(0, |linear| linear.alignment);
        let (factors, alignment) = match expr {
            Expr::Binary(op @ (Op::Add | Op::Sub), a, b) => {
                ([1, if op == Op::Add { 1 } else { -1 }], alignment(a).min(alignment(b)))
            }
            Expr::Unary(Op::Neg, a) => ([-1, 0], alignment(a)),
            Expr::Unary(Op::Not, _) => ([-1, 0], 0),
            Expr::Binary(Op::Mul, a, b) if self[a].is_uniform() && self[b].is_uniform() => {
                ([0, 0], alignment(a) + alignment(b))
            }
            Expr::Binary(Op::Mul, a, b) => {
                ([self.function.constant(b)? as i64, 0], alignment(a) + alignment(b))
            }
            Expr::Binary(Op::Shl, a, b) => {
                let count = self.function.constant(b)? as u32 % ty.bits();
                ([1 << count, 0], alignment(a) + count)
            }
            Expr::Cast(a)
                if self.function[a].ty.is_integer()
                    && (self.function[a].ty.size() >= ty.size() || self.never_wraps(a)) =>
            {
                ([1, 0], alignment(a))
            }
            Expr::Select(test, a, b) if self[test].is_uniform() => {
                return Some(self[a].join(self[b])).filter(|shape| shape.linear().is_some());
            }
            Expr::Binary(op, a, b) => return self.low_bits(op, ty, a, self.function.constant(b)?),
            _ => return None,
        };
        let patterns = operands
            .iter()
            .map(|&operand| Some(self[self[operand].likely()?].to_vec()))
            .collect::<Option<Vec<_>>>()?;
        let term = |lane: usize, (offsets, factor): (&Vec<i64>, i64)| offsets[lane].wrapping_mul(factor);
        let pattern = self.pattern(ty, |lane| {
            patterns.iter().zip(factors).fold(0, |sum, pair| term(lane, pair).wrapping_add(sum))
        });
        Some(match operands.iter().map(|&operand| self[operand].linear()).collect::<Option<Vec<_>>>() {
            Some(all) => Shape::Linear(Linear {
                pattern,
                alignment: alignment.min(64),
                is_modular: all.iter().any(|linear| linear.is_modular),
            }),
            None => Shape::Varying { likely: Some(pattern) },
        })
    }

    /// Bit operations and divisions by a constant, where the first lane's zeros keep it and the offsets apart.
    fn low_bits(&mut self, op: Op, ty: Type, a: ValueId, constant: Word) -> Option<Shape> {
        let linear = self[a].linear().filter(|linear| !linear.is_modular)?;
        let ((least, span), zeros) = (self.extremes(linear.pattern), linear.alignment.min(ty.bits() - 1));
        let (low, is_natural) = ((1 << zeros) - 1, self.widths.most(a) <= ty.max_word());
        let (op, constant) = match op {
            _ if least < 0 => return None,
            Op::Div | Op::Rem if !is_natural || constant == 0 || constant > ty.max_word() => return None,
            Op::Div if constant.is_power_of_two() => (Op::Shr, constant.ilog2().into()),
            Op::Rem if constant.is_power_of_two() => (Op::BitAnd, constant - 1),
            _ => (op, constant),
        };
        let (are_apart, count) = (span as Word <= low, constant as u32 % ty.bits());
        let alignment = match op {
            Op::Shr if are_apart || count <= zeros && self.never_wraps(a) => {
                if linear.alignment == 64 {
                    64
                } else {
                    zeros.saturating_sub(count)
                }
            }
            Op::BitAnd if constant <= low => 64,
            Op::BitAnd if are_apart || ty.wrap(!constant) <= low => linear.alignment,
            Op::BitOr | Op::BitXor if are_apart || constant <= low => {
                linear.alignment.min(constant.trailing_zeros())
            }
            Op::Div | Op::Rem if (span as Word) < 1 << zeros.min(constant.trailing_zeros()) => {
                if op == Op::Div { 0 } else { zeros.min(constant.trailing_zeros()) }
            }
            _ => return None,
        };
        let (offsets, result) =
            (self[linear.pattern].to_vec(), |offset: i64| eval::binary(op, ty, offset as Word, constant));
        Some(Shape::of(
            self.pattern(ty, |lane| result(offsets[lane]).wrapping_sub(result(0)) as i64),
            alignment,
        ))
    }

    /// The pattern that most gangs have, and the guard that makes sure of it if the operands are linear.
    fn guess(&self, expr: Expr, ty: Type, operands: &[ValueId]) -> Option<(Pattern, Option<Guard>)> {
        let (uniform, count) = (Pattern::UNIFORM, self.lanes.count as Word);
        let patterns = operands.iter().map(|&operand| self[operand].likely()).collect::<Option<Vec<_>>>()?;
        // A value that starts over every few lanes meets any limit in most gangs.
        let roams = |(&value, &pattern): (&ValueId, &Pattern)| {
            pattern == uniform
                || self.is_compact(pattern)
                    && self.function[value].ty.size() >= 4
                    && self.widths.most(value) >= 4 * count - 1
        };
        if !operands.iter().zip(&patterns).all(roams) {
            return None;
        }
        let quotient = |a: ValueId, divisor: Divisor, is_remainder: bool| {
            let (least, span) = self.extremes(patterns[0]);
            let is_long = match divisor {
                Divisor::Value(_) => span as Word <= 4 * count,
                Divisor::Constant(divisor) => {
                    divisor <= ty.max_word()
                        && (divisor / 8 > span as Word || divisor % (span as Word + 1) == 0)
                }
            };
            (least == 0 && is_long).then_some((
                if is_remainder { patterns[0] } else { uniform },
                Guard::SameQuotient(a, divisor),
            ))
        };
        let (pattern, guard) = match (expr, &patterns[..]) {
            (Expr::Select(test, a, b), &[Pattern::UNIFORM, first, second])
                if first != uniform || second != uniform =>
            {
                let pattern = self[a].join(self[b]).likely()?;
                let is_positional = self.variances[test.0 as usize] == Variance::Positional;
                if !is_positional {
                    return Some((pattern, None));
                }
                (pattern, Guard::Is(test, first == pattern))
            }
            _ if patterns.iter().all(|&pattern| pattern == uniform) => return Some((uniform, None)),
            (Expr::Compare(op, a, b), &[first, second])
                if first == second || first == uniform || second == uniform =>
            {
                (uniform, Guard::Agree(op, a, b))
            }
            (Expr::Cast(a), &[pattern]) if ty.is_integer() => (pattern, Guard::InRange(a)),
            (Expr::Binary(op @ (Op::Min | Op::Max), a, b), &[first, second])
                if first == uniform || second == uniform =>
            {
                let (kept, limit, pattern) = if second == uniform { (a, b, first) } else { (b, a, second) };
                (pattern, Guard::Holds(if op == Op::Min { Op::Le } else { Op::Ge }, kept, limit))
            }
            (Expr::Binary(op, a, b), &[_, Pattern::UNIFORM]) => match (op, self.function.constant(b)) {
                (Op::Div | Op::Rem, divisor) => quotient(
                    a,
                    divisor.filter(|&word| word != 0).map_or(Divisor::Value(b), Divisor::Constant),
                    op == Op::Rem,
                )?,
                (Op::Shr, Some(count)) => {
                    quotient(a, Divisor::Constant(1 << (count % Word::from(ty.bits()))), false)?
                }
                (Op::BitAnd, Some(mask)) if mask.wrapping_add(1).is_power_of_two() => {
                    quotient(a, Divisor::Constant(mask + 1), true)?
                }
                (Op::BitAnd, None) => return Some((patterns[0], None)),
                _ => return None,
            },
            _ => return None,
        };
        Some((pattern, operands.iter().all(|&operand| self[operand].linear().is_some()).then_some(guard)))
    }
}

/// Whether an address is at a constant place inside one value that the launch is sure to have.
pub fn is_always_readable(function: &Function, address: Address, ty: Type) -> bool {
    let Expr::Allocation(id) = function[address.allocation].expr else { return false };
    let is_single = matches!(
        function[id].kind,
        AllocationKind::Table(_)
            | AllocationKind::Argument(_, Passing::Value | Passing::Global { rank: 0, mutable: false })
    );
    is_single
        && function
            .constant(address.offset)
            .is_some_and(|offset| offset < (function[id].size / ty.size()) as Word)
}

/// Whether an operation is one that `prepare` has left to the host.
pub fn needs_host(expr: Expr, ty: Type) -> bool {
    matches!(expr, Expr::Unary(op, _) | Expr::Binary(op, ..) if op.is_transcendental() || op == Op::Rem && ty.is_float())
}
