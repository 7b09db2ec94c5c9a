//! What faults and `println!` say. A kernel hands over scalars, and the host formats them with Rust's own
//! machinery.

use std::fmt;

pub use gpu_compiler::Message;
use gpu_compiler::{
    FaultKind,
    scalar::{Type, Word},
};
use gpu_macros::inline_all;

use super::{Handle, Machine, MachineExt, Operand, Pointee, Prim, Val, Value, Variable, conjure, peel};

const _: () = assert!(gpu_macros::max_message_words!() == Message::MAX_WORDS);

/// The arguments of a format string, as a list `(first, (second, ()))`.
pub trait Formatted<M: Machine> {
    /// The same list on the host.
    type Scalars;

    fn write_words(self, words: &mut [M::Reg<u64>], m: &mut M);
    fn read_words(words: &[Word]) -> Self::Scalars;
}

#[inline_all]
impl<M: Machine> Formatted<M> for () {
    type Scalars = ();

    fn write_words(self, _: &mut [M::Reg<u64>], _: &mut M) {}

    fn read_words(_: &[Word]) {}
}

#[inline_all]
impl<M: Machine, T: Prim, Rest: Formatted<M>> Formatted<M> for (Val<M, T>, Rest) {
    type Scalars = (T, Rest::Scalars);

    fn write_words(self, words: &mut [M::Reg<u64>], m: &mut M) {
        let register = super::register(self.0, m);
        words[0] = m.word::<T>(register);
        self.1.write_words(&mut words[1..], m);
    }

    fn read_words(words: &[Word]) -> Self::Scalars {
        (T::from_scalar_word(words[0]), Rest::read_words(&words[1..]))
    }
}

/// One argument of a format string.
#[inline_all]
pub fn formatted<M: Machine, T: Operand>(value: Val<M, T>, m: &mut M) -> Val<M, T::OperandScalar> {
    Prim::wrap_register(T::into_register(value, m))
}

/// A message and its words. `_write` captures nothing, so its type is all that is needed of it.
#[inline_all]
pub fn message<const N: usize, M: Machine, A: Formatted<M>, F>(
    arguments: A,
    kind: FaultKind,
    _write: F,
    m: &mut M,
) -> (Message, [M::Reg<u64>; N])
where
    F: Fn(A::Scalars, &mut String) -> fmt::Result + Copy,
{
    let mut words = [m.constant(0u64); N];
    arguments.write_words(&mut words, m);
    (Message { kind, write: |words, out| conjure::<F>()(A::read_words(words), out) }, words)
}

/// `panic!`. No thread gets past it, but a recorder does return.
#[inline_all]
pub fn fail<const N: usize, M: Machine>((message, words): (Message, [M::Reg<u64>; N]), m: &mut M) {
    let never = m.constant(false);
    m.check(never, message, words);
}

#[inline_all]
pub fn print<const N: usize, M: Machine>((message, words): (Message, [M::Reg<u64>; N]), m: &mut M) {
    m.print(message, words);
}

#[inline_all]
pub fn check<const N: usize, M: Machine>(
    test: Val<M, bool>,
    (message, words): (Message, [M::Reg<u64>; N]),
    m: &mut M,
) {
    m.check(test.0, message, words);
}

#[inline_all]
pub fn assume<const N: usize, M: Machine>(
    test: Val<M, bool>,
    (message, words): (Message, [M::Reg<u64>; N]),
    m: &mut M,
) {
    m.assume(test.0, message, words);
}

/// One side of a failed `assert_eq!`, as the two words that [`Side`] shows.
#[inline_all]
pub fn side<M: Machine, T: Value>(side: Variable<M, T>, m: &mut M) -> (Val<M, u8>, Val<M, u64>) {
    // A scalar is its own tag.
    type Scalar<T> = <<<T as Pointee>::Peeled as Pointee>::SequenceItem as Value>::VariantTag;
    if const { T::Peeled::IS_SCALAR } {
        let value = peel(side, m).handle.load::<Scalar<T>>(m);
        (Val(m.constant(Scalar::<T>::SCALAR_TYPE as u8)), Val(m.word::<Scalar<T>>(value)))
    } else {
        (Val(m.constant(u8::MAX)), Val(m.constant(0u64)))
    }
}

/// Shows a scalar as `{:?}` does, and anything else as `..`.
pub struct Side(pub u8, pub Word);

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Side(ty, word) = *self;
        let is = |types: &[Type]| types.iter().any(|&candidate| candidate as u8 == ty);
        match () {
            () if is(&[Type::Bool]) => write!(f, "{}", word != 0),
            () if is(&[Type::F32]) => write!(f, "{:?}", f32::from_scalar_word(word)),
            () if is(&[Type::F64]) => write!(f, "{:?}", f64::from_scalar_word(word)),
            () if is(&[Type::I8, Type::I16, Type::I32, Type::I64]) => write!(f, "{}", word as i64),
            () if is(&[Type::U8, Type::U16, Type::U32, Type::U64]) => write!(f, "{word}"),
            () => f.write_str(".."),
        }
    }
}
