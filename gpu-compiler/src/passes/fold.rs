//! Builds pure values: each distinct one once, folded and simplified.

use rustc_hash::FxHashMap;

use crate::{
    ir::{Address, Expr, Function, ValueId},
    scalar::{Op, Type, Word, eval},
    signature::Site,
};

pub struct Folder {
    pub function: Function,
    pub site: Site,
    known: FxHashMap<(Expr, Type), ValueId>,
}

impl Folder {
    pub fn new(function: Function, site: Site) -> Self {
        Self { function, site, known: FxHashMap::default() }
    }

    pub fn word(&mut self, word: Word, ty: Type) -> ValueId {
        self.intern(Expr::Const(ty.wrap(word)), ty)
    }

    fn intern(&mut self, expr: Expr, ty: Type) -> ValueId {
        *self.known.entry((expr, ty)).or_insert_with(|| self.function.add(expr, ty, self.site))
    }

    pub fn pure(&mut self, expr: Expr, ty: Type) -> ValueId {
        self.evaluated(expr, ty)
            .map(|word| self.word(word, ty))
            .or_else(|| self.simplified(expr, ty))
            .unwrap_or_else(|| self.intern(expr, ty))
    }

    pub fn not(&mut self, test: ValueId) -> ValueId {
        self.pure(Expr::Unary(Op::Not, test), Type::Bool)
    }

    fn evaluated(&self, expr: Expr, ty: Type) -> Option<Word> {
        let function = &self.function;
        let word = |value: ValueId| {
            if let Expr::Undefined = function[value].expr { Some(0) } else { function.constant(value) }
        };
        Some(match expr {
            Expr::Unary(op, a) => eval::unary(op, ty, word(a)?),
            Expr::Binary(op, a, b) => eval::binary(op, ty, word(a)?, word(b)?),
            Expr::Compare(op, a, b) => eval::compare(op, function[a].ty, word(a)?, word(b)?).into(),
            Expr::MulAdd(a, b, c) => eval::mul_add(ty, word(a)?, word(b)?, word(c)?),
            Expr::Cast(a) => eval::cast(function[a].ty, ty, word(a)?),
            Expr::Reinterpret(a) => word(a)?,
            Expr::IsLocal(allocation) => match function[allocation].expr {
                Expr::Allocation(allocation) => function[allocation].has_variable_layout.into(),
                _ => word(allocation)?,
            },
            Expr::Read(Address { allocation, offset }) => {
                let Expr::Allocation(allocation) = function[allocation].expr else {
                    return None;
                };
                function[allocation].constant(word(offset)? as usize, ty)?
            }
            _ => return None,
        })
    }

    fn simplified(&mut self, expr: Expr, ty: Type) -> Option<ValueId> {
        let function = &self.function;
        match expr {
            Expr::Select(_, a, b) if a == b => Some(a),
            Expr::Select(test, a, b) => Some(if function.constant(test)? != 0 { a } else { b }),
            Expr::Cast(a) if function[a].ty == ty => Some(a),
            Expr::Reinterpret(a) => match function[a].expr {
                Expr::Reinterpret(inner) if function[inner].ty == ty => Some(inner),
                _ => None,
            },
            Expr::Unary(Op::Not, a) => match function[a].expr {
                Expr::Unary(Op::Not, inner) => Some(inner),
                Expr::Compare(op, a, b) if !function[a].ty.is_float() => {
                    Some(self.pure(Expr::Compare(op.opposite(), a, b), ty))
                }
                _ => None,
            },
            Expr::Compare(op, a, b) if !function[a].ty.is_float() => self.comparison(op, a, b),
            Expr::Binary(op, a, b) if !ty.is_float() => self.integer(op, a, b, ty),
            _ => None,
        }
    }

    fn comparison(&mut self, op: Op, a: ValueId, b: ValueId) -> Option<ValueId> {
        let ty = self.function[a].ty;
        if a == b {
            return Some(self.word(matches!(op, Op::Eq | Op::Le | Op::Ge).into(), Type::Bool));
        }
        if let (Type::Bool, Op::Eq | Op::Ne, Some(wanted)) = (ty, op, self.function.constant(b)) {
            return Some(if (wanted != 0) == (op == Op::Eq) { a } else { self.not(a) });
        }
        // Whether an unsigned difference has wrapped, in a form that says something of its terms.
        if let (Op::Gt | Op::Le, Expr::Binary(Op::Sub, left, right)) = (op, self.function[a].expr)
            && left == b
            && !ty.is_signed()
        {
            return Some(self.pure(Expr::Compare(op, right, left), Type::Bool));
        }
        let ((a_low, a_high), (b_low, b_high)) = (self.range(a), self.range(b));
        let (first, second) = (eval::compare(op, ty, a_low, b_high), eval::compare(op, ty, a_high, b_low));
        let apart = eval::compare(Op::Lt, ty, a_high, b_low) || eval::compare(Op::Lt, ty, b_high, a_low);
        let decided = if let Op::Eq | Op::Ne = op { apart } else { first == second };
        decided.then(|| self.word(first.into(), Type::Bool))
    }

    /// The least and the most that an integer can be, from its definition alone.
    fn range(&self, value: ValueId) -> (Word, Word) {
        let (function, ty) = (&self.function, self.function[value].ty);
        let unsigned = |value: ValueId| !function[value].ty.is_signed() && !function[value].ty.is_float();
        match function[value].expr {
            Expr::Const(word) => (word, word),
            Expr::Cast(a) if unsigned(a) && self.range(a).1 <= ty.max_word() => self.range(a),
            Expr::Binary(op, a, b) if unsigned(value) => match (op, function.constant(b)) {
                (Op::BitAnd | Op::Min, Some(limit)) => (0, limit),
                (Op::Rem, Some(divisor @ 1..)) => (0, divisor - 1),
                (Op::Shr | Op::Div, Some(by)) => (0, eval::binary(op, ty, self.range(a).1, by)),
                _ => (0, ty.max_word()),
            },
            _ => (ty.min_word(), ty.max_word()),
        }
    }

    fn integer(&mut self, op: Op, a: ValueId, b: ValueId, ty: Type) -> Option<ValueId> {
        let commutes = matches!(op, Op::Add | Op::Mul | Op::BitAnd | Op::BitOr | Op::BitXor);
        if commutes && self.function.constant(a).is_some() {
            return Some(self.pure(Expr::Binary(op, b, a), ty));
        }
        let (right, all) = (self.function.constant(b)?, ty.wrap(!0));
        match (op, self.function[a].expr) {
            (Op::Add | Op::Sub | Op::BitOr | Op::BitXor | Op::Shl | Op::Shr, _) if right == 0 => Some(a),
            (Op::Mul | Op::Div, _) if right == 1 => Some(a),
            (Op::BitAnd, _) if right == all => Some(a),
            (Op::Mul | Op::BitAnd, _) if right == 0 => Some(b),
            (Op::BitOr, _) if right == all => Some(b),
            (Op::Sub, Expr::Binary(Op::Add, inner, term)) if term == b => Some(inner),
            (Op::Add | Op::Mul, Expr::Binary(inner_op, inner, first)) if inner_op == op => {
                let both = self.word(eval::binary(op, ty, self.function.constant(first)?, right), ty);
                Some(self.pure(Expr::Binary(op, inner, both), ty))
            }
            _ => None,
        }
    }

    /// A byte offset in units of `size`, which divides it.
    pub fn in_units(&mut self, offset: ValueId, size: usize) -> ValueId {
        self.divided(offset, size as Word).unwrap_or_else(|| {
            let shift = self.word(size.ilog2().into(), Type::U64);
            self.pure(Expr::Binary(Op::Shr, offset, shift), Type::U64)
        })
    }

    fn divided(&mut self, value: ValueId, size: Word) -> Option<ValueId> {
        let expr = match self.function[value].expr {
            Expr::Const(word) if word % size == 0 => Expr::Const(word / size),
            Expr::Binary(Op::Add, a, b) => {
                Expr::Binary(Op::Add, self.divided(a, size)?, self.divided(b, size)?)
            }
            Expr::Binary(Op::Mul, a, b) => Expr::Binary(Op::Mul, a, self.divided(b, size)?),
            _ => return None,
        };
        Some(self.pure(expr, Type::U64))
    }
}
