//! Finds the 64-bit integers that can have lanes of 32 bits: those that fit, and those whose upper half nothing needs.

use crate::{
    back::cpu::{Variant, Walk, prepare::Claimed},
    ir::{self, Coordinate, Expr, Function, Stmt, ValueId},
    scalar::{Op, Type, Word},
};

/// Which of the 32-bit types hold a value in the threads that use it.
#[derive(Clone, Copy, PartialEq)]
struct Fit {
    signed: bool,
    unsigned: bool,
}

pub struct Widths {
    /// A bound on each value's word that holds in any thread, active or not.
    most: Vec<Word>,
    fits: Vec<Fit>,
    holders: Vec<Type>,
}

impl Widths {
    pub fn of(Claimed { function, holders: claims }: &Claimed, variant: &Variant) -> Self {
        let mut this = Self { most: Vec::new(), fits: Vec::new(), holders: Vec::new() };
        // A value comes after its operands.
        for (value, &claim) in function.values.iter().zip(claims) {
            let all =
                if value.ty.is_signed() || value.ty.is_float() { Word::MAX } else { value.ty.max_word() };
            let most = this
                .bound(function, value, variant)
                .filter(|&most| most <= value.ty.max_word())
                .unwrap_or(all);
            let is_short = |ty: Type| ty.is_signed() && ty.size() <= 4;
            let is_short_signed = match value.expr {
                Expr::Const(word) => word as i64 == word as i32 as i64 && value.ty.is_signed(),
                Expr::Cast(a) => value.ty == Type::I64 && is_short(function[a].ty),
                _ => false,
            };
            this.most.push(most);
            this.fits.push(Fit {
                signed: most <= i32::MAX as Word || is_short(claim) || is_short_signed,
                unsigned: most <= u32::MAX.into() || value.ty == Type::U64 && claim.size() == 4,
            });
        }
        let needs_high = this.demand(function, variant);
        let holder = |(index, value): (usize, &ir::Value)| match this.fits[index] {
            _ if value.ty.size() < 8 || value.ty.is_float() => value.ty,
            Fit { unsigned: true, .. } => Type::U32,
            Fit { signed: true, .. } => Type::I32,
            _ if needs_high[index] => value.ty,
            _ => Type::U32,
        };
        this.holders = function.values.iter().enumerate().map(holder).collect();
        this
    }

    fn bound(&self, function: &Function, value: &ir::Value, variant: &Variant) -> Option<Word> {
        let most = |operand: ValueId| self.most[operand.0 as usize];
        let natural =
            |operand: ValueId| Some(most(operand)).filter(|&most| most <= function[operand].ty.max_word());
        match value.expr {
            _ if value.ty.is_float() => None,
            Expr::Const(word) => Some(word),
            Expr::Coordinate(Coordinate::ThreadIdx, _) if variant.walk == Walk::Blocks => {
                Some(variant.block.iter().product::<usize>() as Word - 1)
            }
            Expr::Coordinate(..) | Expr::Extent(..) => variant.is_small.then_some(Variant::SMALL as Word),
            Expr::Cast(a) if !function[a].ty.is_float() => natural(a),
            Expr::Select(_, a, b) => Some(natural(a)?.max(natural(b)?)),
            Expr::Unary(Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros, _) => Some(64),
            Expr::Binary(op, a, b) => match op {
                Op::Add => natural(a)?.checked_add(natural(b)?),
                Op::Sub => function.constant(a).and(natural(a)).filter(|&a| a >= most(b)),
                Op::Mul => natural(a)?.checked_mul(natural(b)?),
                Op::BitAnd => Some(most(a).min(most(b))),
                Op::BitOr | Op::BitXor => {
                    Some((natural(a)? | natural(b)?).checked_add(1)?.checked_next_power_of_two()? - 1)
                }
                Op::Min if !value.ty.is_signed() => Some(most(a).min(most(b))),
                Op::Min | Op::Max => Some(natural(a)?.max(natural(b)?)),
                Op::Shl => {
                    natural(a)?.checked_mul(1 << (function.constant(b)? % Word::from(value.ty.bits())))
                }
                Op::Shr => {
                    Some(natural(a)? >> (function.constant(b).unwrap_or(0) % Word::from(value.ty.bits())))
                }
                Op::Div => natural(b).and(natural(a)?.checked_div(function.constant(b).unwrap_or(1))),
                Op::Rem => Some(
                    natural(a)?
                        .min(function.constant(b).and(natural(b)).map_or(Word::MAX, |b| b.wrapping_sub(1))),
                ),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether the low half of an operation's result depends only on the low halves of its operands.
    pub fn is_modular(&self, expr: Expr) -> bool {
        match expr {
            Expr::Binary(Op::Shl, _, count) => self.most(count) < 32,
            Expr::Unary(op, _) | Expr::Binary(op, ..) => {
                matches!(
                    op,
                    Op::Neg | Op::Not | Op::Add | Op::Sub | Op::Mul | Op::BitAnd | Op::BitOr | Op::BitXor
                )
            }
            _ => matches!(expr, Expr::Select(..) | Expr::Cast(_)),
        }
    }

    /// The values whose upper half is needed. In a small launch no valid offset has one.
    fn demand(&self, function: &Function, variant: &Variant) -> Vec<bool> {
        let passes_on =
            |value: ValueId| function[value].ty.is_integer() && self.is_modular(function[value].expr);
        let (mut work, mut assigned) = (Vec::new(), function.assignments());
        ir::visit(&function.body, &mut |statement| match *statement {
            Stmt::Let(value) if passes_on(value) => {}
            Stmt::Let(value) => match function[value].expr {
                Expr::Read(_) | Expr::Load(_) if variant.is_small => {}
                Expr::Atomic(_, _, a, b) if variant.is_small => work.extend([a, b]),
                expr => work.extend(expr.operands()),
            },
            Stmt::Store(_, value, _) if variant.is_small => work.push(value),
            Stmt::Assign(_) => {}
            _ => work.extend(statement.uses()),
        });
        let mut needs_high = vec![false; function.values.len()];
        while let Some(value) = work.pop() {
            let Fit { signed, unsigned } = self.fits[value.0 as usize];
            if function[value].ty.size() == 8
                && !signed
                && !unsigned
                && !std::mem::replace(&mut needs_high[value.0 as usize], true)
            {
                work.extend(assigned.remove(&value).into_iter().flatten());
                work.extend(passes_on(value).then(|| function[value].expr.operands()).into_iter().flatten());
            }
        }
        needs_high
    }

    pub fn most(&self, value: ValueId) -> Word {
        self.most[value.0 as usize]
    }

    /// As [`most`](Self::most), for the threads that use the value.
    pub fn most_used(&self, value: ValueId) -> Word {
        match self.fits[value.0 as usize] {
            Fit { unsigned: true, signed } => {
                self.most(value).min(if signed { i32::MAX as Word } else { u32::MAX.into() })
            }
            _ => self.most(value),
        }
    }

    /// The type that a value's lanes have.
    pub fn holder(&self, value: ValueId) -> Type {
        self.holders[value.0 as usize]
    }

    /// The cheapest type in which all these values of type `ty` are the numbers that they stand for.
    pub fn common(&self, ty: Type, values: &[ValueId]) -> Type {
        let all = |holds: fn(Fit) -> bool| values.iter().all(|value| holds(self.fits[value.0 as usize]));
        match ty {
            _ if !ty.is_integer() => ty,
            _ if all(|fit| fit.signed) => Type::I32,
            _ if all(|fit| fit.unsigned) => Type::U32,
            _ => ty,
        }
    }
}
