//! Values with operators, in which passes write the code that they add.

use std::ops;

use super::rewrite::Editor;
use crate::{
    ir::{Expr, ValueId},
    scalar::{Op, Type, Word},
};

#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub editor: &'a Editor,
    pub id: ValueId,
    pub ty: Type,
}

/// A term, or a number that takes the type of the term beside it.
pub trait Operand<'a>: Copy {
    fn beside(self, other: Term<'a>) -> Term<'a>;
}

impl<'a> Operand<'a> for Term<'a> {
    fn beside(self, _: Term<'a>) -> Term<'a> {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        let word = if other.ty == Type::F32 { (self as f32).to_bits().into() } else { self.to_bits() };
        other.editor.constant(other.ty, word)
    }
}

impl<'a> Operand<'a> for usize {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.editor.constant(other.ty, self as Word)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident,)*) => {$(
        impl<'a, T: Operand<'a>> ops::$name<T> for Term<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Op::$name, other)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div, Rem rem, BitAnd bitand, BitOr bitor, BitXor bitxor, Shl shl, Shr shr,);

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Op::Neg)
    }
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        match self.editor.expr(self.id) {
            Expr::Unary(Op::Not, inner) => self.editor.term(inner),
            Expr::Compare(op, a, b) if !self.editor.term(a).ty.is_float() => {
                self.editor.add(Expr::Compare(op.opposite(), a, b), self.ty)
            }
            _ => self.unary(Op::Not),
        }
    }
}

impl<'a> Term<'a> {
    /// A number of this term's type.
    pub fn like(self, number: impl Operand<'a>) -> Self {
        number.beside(self)
    }

    pub fn word(self) -> Option<Word> {
        self.editor.read(|function| function.constant(self.id))
    }

    pub fn unary(self, op: Op) -> Self {
        self.editor.add(Expr::Unary(op, self.id), self.ty)
    }

    pub fn binary(self, op: Op, other: impl Operand<'a>) -> Self {
        self.editor.add(Expr::Binary(op, self.id, other.beside(self).id), self.ty)
    }

    pub fn is(self, op: Op, other: impl Operand<'a>) -> Self {
        self.editor.add(Expr::Compare(op, self.id, other.beside(self).id), Type::Bool)
    }

    pub fn mul_add(self, factor: impl Operand<'a>, term: impl Operand<'a>) -> Self {
        self.editor.add(Expr::MulAdd(self.id, factor.beside(self).id, term.beside(self).id), self.ty)
    }

    /// This term where the test holds, and otherwise the other.
    pub fn or_unless(self, test: Self, other: impl Operand<'a>) -> Self {
        self.editor.add(Expr::Select(test.id, self.id, other.beside(self).id), self.ty)
    }

    /// The other where the test holds, and otherwise this term.
    pub fn or_if(self, test: Self, other: impl Operand<'a>) -> Self {
        other.beside(self).or_unless(test, self)
    }

    pub fn cast(self, ty: Type) -> Self {
        if ty == self.ty { self } else { self.editor.add(Expr::Cast(self.id), ty) }
    }

    /// A float's bits, or an integer itself.
    pub fn bits(self) -> Self {
        if self.ty.is_float() {
            self.editor.add(Expr::Reinterpret(self.id), self.ty.unsigned())
        } else {
            self
        }
    }

    /// The inverse of [`bits`](Self::bits), for a float.
    pub fn float(self) -> Self {
        self.editor.add(Expr::Reinterpret(self.id), if self.ty.size() == 4 { Type::F32 } else { Type::F64 })
    }
}
