//! Expressions of any type.

use gpu_compiler::{
    ir::{Expr, ValueId},
    scalar::{Op, Type, Word, eval},
};

use super::{Generator, Level, Risk, Variable};
use crate::data;

const COMPARISONS: [Op; 6] = [Op::Eq, Op::Ne, Op::Lt, Op::Le, Op::Gt, Op::Ge];

impl Generator<'_> {
    /// A value of about the usual size.
    pub fn value(&mut self, ty: Type, level: Level) -> ValueId {
        let depth = self.pick(&[0, 1, 1, 1, 2, 2, 3]);
        self.expression(ty, level, depth)
    }

    pub fn any_value(&mut self) -> ValueId {
        let (ty, level) = (self.any_type(), self.any_level());
        self.value(ty, level)
    }

    /// Shrinking makes it a constant, or one of its operands.
    pub fn expression(&mut self, ty: Type, level: Level, depth: u32) -> ValueId {
        let start = self.operands.len();
        let value = self.optional(|g| {
            let skips = [!g.has_part(), !g.has_part()];
            let value = if depth == 0 { g.operand(ty, level) } else { g.operation(ty, level, depth - 1) };
            let in_scope = g.operands[start..].iter().filter(|operand| operand.1 == g.nesting);
            let instead = in_scope.zip(skips).find(|&(_, skips)| skips).map(|(operand, _)| operand.0);
            instead.map_or(value, |operand| g.cast(operand, ty))
        });
        let value = value.unwrap_or_else(|| self.constant(ty, eval::cast(Type::U8, ty, 1)));
        self.operands.truncate(start);
        self.operands.push((value, self.nesting));
        value
    }

    pub fn any_constant(&mut self, ty: Type) -> ValueId {
        let word = data::word(&mut self.rng, ty);
        self.constant(ty, word)
    }

    pub fn find_variable(&mut self, suits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let found: Vec<_> = self.variables.iter().copied().filter(suits).collect();
        self.rng.choice(found)
    }

    fn operand(&mut self, ty: Type, level: Level) -> ValueId {
        let (any_type, choice) = (self.one_in(3), self.rng.u8(..8));
        let value = match self.find_variable(|it| it.level <= level && (it.ty == ty || any_type)) {
            Some(variable) if choice < 5 => self.get(variable),
            _ if ty == Type::Bool && choice != 0 => self.index_test(level),
            _ if self.one_in(3) => self.index(level, 1).value,
            _ => self.load(ty, level),
        };
        self.cast(value, ty)
    }

    /// A second operand, which is often constant or uniform.
    fn other(&mut self, ty: Type, level: Level, depth: u32) -> ValueId {
        match self.rng.u8(..8) {
            0..3 => self.any_constant(ty),
            3 => self.expression(ty, Level::Block, 0),
            _ => self.expression(ty, level, depth.saturating_sub(1)),
        }
    }

    fn pair(&mut self, ty: Type, level: Level, depth: u32) -> (ValueId, ValueId) {
        let (a, b) = (self.expression(ty, level, depth), self.other(ty, level, depth));
        if self.one_in(5) { (b, a) } else { (a, b) }
    }

    fn operation(&mut self, ty: Type, level: Level, depth: u32) -> ValueId {
        match self.rng.u8(..16) {
            0..8 if ty == Type::Bool => {
                let (ty, op) = (self.any_type(), self.pick(&COMPARISONS));
                let (a, b) = self.pair(ty, level, depth);
                self.binary(op, a, b)
            }
            8 | 9 => {
                let from = if self.rng.bool() { self.any_type() } else { self.pick(Type::ALL) };
                let value = self.expression(from, level, depth);
                self.cast(value, ty)
            }
            10 => {
                let (test, (a, b)) =
                    (self.expression(Type::Bool, level, depth / 2), self.pair(ty, level, depth));
                self.select(test, a, b)
            }
            11 | 12 => self.idiom(ty, level, depth),
            _ => loop {
                let op = self.pick(Op::ALL);
                if !op.applies_to(ty) || op.is_comparison() || op.is_transcendental() {
                    continue;
                } else if op.is_unary() {
                    let a = self.expression(ty, level, depth);
                    break self.emit(Expr::Unary(op, a), ty);
                }
                let (a, b) = self.pair(ty, level, depth);
                break self.total(op, a, b);
            },
        }
    }

    /// An operation with one result for any operands.
    pub fn total(&mut self, op: Op, a: ValueId, b: ValueId) -> ValueId {
        let ty = self.ty(a);
        match op {
            Op::Min | Op::Max if ty.is_float() => {
                // The sign of a zero is free, and adding one makes it positive.
                let extreme = self.binary(op, a, b);
                self.by(Op::Add, extreme, 0)
            }
            Op::Div | Op::Rem if ty.is_integer() => {
                let mut is_defined = self.by(Op::Ne, b, 0);
                if ty.is_signed() {
                    let (is_above, is_other) = (self.by(Op::Ne, a, ty.min_word()), self.by(Op::Ne, b, !0));
                    let fits = self.binary(Op::BitOr, is_above, is_other);
                    is_defined = self.binary(Op::BitAnd, is_defined, fits);
                }
                if self.theme.risk == Risk::Faults && self.one_in(3) {
                    self.check(is_defined, &[]);
                    return self.binary(op, a, b);
                }
                self.choose(Some(is_defined), |g| g.binary(op, a, b), a)
            }
            _ => self.binary(op, a, b),
        }
    }

    /// What the back end has a pattern or a way of its own for.
    fn idiom(&mut self, ty: Type, level: Level, depth: u32) -> ValueId {
        let choice = self.rng.u8(..6);
        if ty == Type::Bool && choice == 0 {
            return self.transcendental(level);
        } else if ty == Type::Bool && choice == 1 {
            return self.is_local(level);
        } else if ty.size() >= 4 && choice == 0 {
            let float = if ty.size() == 4 { Type::F32 } else { Type::F64 };
            let from = self.expression(if ty == float { ty.unsigned() } else { float }, level, depth);
            let from = self.without_nan(from);
            return self.emit(Expr::Reinterpret(from), ty);
        }
        let (a, b) = self.pair(ty, level, depth);
        match choice {
            1 if ty.is_integer() => {
                let count = self.rng.u64(1..ty.bits().into());
                let (up, down) =
                    (self.by(Op::Shl, a, count), self.by(Op::Shr, a, Word::from(ty.bits()) - count));
                self.binary(Op::BitOr, up, down)
            }
            2 if ty.is_integer() => {
                let [a, b] = [a, b].map(|factor| {
                    let narrow = self.cast(factor, Type::U32);
                    self.cast(narrow, Type::U64)
                });
                let product = self.binary(Op::Mul, a, b);
                let high = self.by(Op::Shr, product, 32);
                self.cast(high, ty)
            }
            3 if !ty.is_float() => {
                let complement = self.emit(Expr::Unary(Op::Not, b), ty);
                self.binary(Op::BitAnd, a, complement)
            }
            // Bounds on the operands let the back end take narrower lanes and shorter divisions.
            4 if ty.is_integer() => {
                let [a, b] = [a, b].map(|operand| {
                    let bits = self.pick(&[3, 5, 7, 8, 15, 16, 23, 24, 25, 31, 32, 33]);
                    self.by(Op::BitAnd, operand, (1 << bits) - 1)
                });
                let op = self.pick(&[Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Rem, Op::Shl, Op::Shr, Op::Max]);
                self.total(op, a, b)
            }
            1..4 if ty.is_float() => {
                let c = self.other(ty, level, depth);
                self.emit(Expr::MulAdd(a, b, c), ty)
            }
            _ => {
                let op = self.pick(&COMPARISONS);
                let test = self.binary(op, a, b);
                if self.rng.bool() { self.select(test, a, b) } else { self.select(test, b, a) }
            }
        }
    }

    /// Its result has only a bound, but whether that is a number is determined.
    fn transcendental(&mut self, level: Level) -> ValueId {
        let (ty, op) = (self.pick(&[Type::F32, Type::F64]), self.rng.usize(Op::Exp as usize..Op::ALL.len()));
        let (op, (a, b)) = (Op::ALL[op], self.pair(ty, level, 0));
        // C lets a signalling NaN make a difference to the functions of two arguments.
        let [a, b] = [a, b].map(|operand| if op.is_unary() { operand } else { self.without_nan(operand) });
        let result = self.emit(if op.is_unary() { Expr::Unary(op, a) } else { Expr::Binary(op, a, b) }, ty);
        self.binary(Op::Eq, result, result)
    }

    /// A comparison of the kind that is the same in most gangs.
    pub fn index_test(&mut self, level: Level) -> ValueId {
        let (a, op) = (self.index(level, 1), self.pick(&COMPARISONS));
        if self.one_in(3) {
            let b = self.index(level, 1).value;
            let b = self.cast(b, self.ty(a.value));
            return self.binary(op, a.value, b);
        }
        let limit = self.near(a);
        self.by(op, a.value, limit)
    }
}
