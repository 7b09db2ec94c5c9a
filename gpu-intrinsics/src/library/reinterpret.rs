//! `mem::transmute`. A value is written to an array of words at the host's offsets, and another is read from it.
//!
//! The words are all of one type, so that partial evaluation turns them into values like any other array's.

use std::{any::type_name, mem::MaybeUninit};

use gpu_compiler::scalar::{Type, op};
use gpu_macros::{inline_all, library};

use crate::semantics::{
    Direct, Distance, Handle, Layout, Machine, Place, PlaceType, Prim, Storage, Val, Value, slot, stride,
    unspecified,
};

#[library]
pub unsafe fn transmute<A: Copy, B>(value: A) -> B {
    same_bytes(value)
}

/// The `B` that has the bytes of `value`. Bytes that are no valid `B` count as they do in a buffer.
#[library]
pub fn same_bytes<A: Copy, B>(value: A) -> B {
    machine!(|m| {
        if const { !A::HAS_HOST_LAYOUT || !B::HAS_HOST_LAYOUT || size_of::<A>() != size_of::<B>() } {
            let (a, b) = (type_name::<A>(), type_name::<B>());
            m.refuse(format_args!(
                "a kernel cannot take the bytes of `{a}` for `{b}`: both must be of one size, and hold no reference, \
                 and no enum without a `#[repr]`"
            ));
            unspecified(m)
        } else if const { align_of::<A>() >= 8 && align_of::<B>() >= 8 } {
            through_words::<_, A, B, u64>(value, m)
        } else {
            through_words::<_, A, B, u32>(value, m)
        }
    })
}

#[inline_all]
fn through_words<M: Machine, A: Value + Copy, B: Value, W: Prim>(value: Val<M, A>, m: &mut M) -> Val<M, B> {
    let mut slot = slot::<M, Words<A, W>>();
    let words = Words::<A, W>::new_variable(slot.as_mut_ptr(), m);
    let zero = m.constant(W::from_scalar_word(0));
    m.count_to(size_of::<A>().div_ceil(size_of::<W>()), |m, index| {
        words.element(index, stride::<M, W>(), m).store::<W>(zero, m);
    });
    let start = InWords::<M, W> { words, offset: m.constant(0), _word: [] };
    A::write_place(value, start, m);
    B::read_place(start, m)
}

/// As many `W`s as hold the bytes of a `T`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Words<T: Copy, W>([W; 0], MaybeUninit<T>);

impl<T: Copy, W: Copy> Layout for Words<T, W> {
    const OFFSETS: &'static [usize] = &[];
}

// SAFETY: it is not a reference.
unsafe impl<T: Copy, W: Prim> PlaceType for Words<T, W> {
    crate::__plain_place_type!();
    type SequenceItem = Self;

    fn places_equal<M: Machine, A: Handle<M>, U: PlaceType + ?Sized, B: Handle<M>>(
        _: Place<M, Self, A>,
        _: Place<M, U, B>,
        _: &mut M,
    ) -> M::Reg<bool> {
        unreachable!("it is only ever a variable")
    }
}

// SAFETY: it is its own cells, since a `W` in a variable is a `W` on every machine.
unsafe impl<T: Copy, W: Prim> Value for Words<T, W> {
    type OnMachine<S: Storage> = S::Block<Self>;
    type CellLayout<S: Storage> = Self;
    type VariantTag = u8;

    const HAS_HOST_LAYOUT: bool = false;

    fn visit_leaf_types(leaf: &mut dyn FnMut(Option<Type>)) {
        W::visit_leaf_types(leaf);
    }
}

/// A place in those words. It starts as zeros, and each byte is written at most once.
struct InWords<M: Machine, W> {
    words: Direct<M>,
    offset: M::Reg<usize>,
    _word: [W; 0],
}

impl<M: Machine, W: Copy> Clone for InWords<M, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Machine, W: Copy> Copy for InWords<M, W> {}

#[inline_all]
impl<M: Machine, W: Prim> InWords<M, W> {
    /// The word that the place starts in, and how many of its bits come before.
    fn word(self, m: &mut M) -> (Direct<M>, M::Reg<W>) {
        let (size, eight) = (m.constant(size_of::<W>()), m.constant(8usize));
        let (index, byte) =
            (m.binary::<op::Div, usize>(self.offset, size), m.binary::<op::Rem, usize>(self.offset, size));
        let bit = m.binary::<op::Mul, usize>(byte, eight);
        (self.words.element(index, stride::<M, W>(), m), m.cast::<usize, W>(bit))
    }

    /// The bits from here to the end of the word.
    fn load_bits(self, m: &mut M) -> M::Reg<W> {
        let (word, bit) = self.word(m);
        let bits = word.load::<W>(m);
        m.binary::<op::Shr, W>(bits, bit)
    }

    fn store_bits(self, bits: M::Reg<W>, m: &mut M) {
        let (word, bit) = self.word(m);
        let (old, placed) = (word.load::<W>(m), m.binary::<op::Shl, W>(bits, bit));
        word.store::<W>(m.binary::<op::BitOr, W>(old, placed), m);
    }

    /// The unsigned integer `U`. Being aligned, it is in one word or in two whole ones.
    fn load_unsigned<U: Prim>(self, m: &mut M) -> M::Reg<U> {
        let low = self.load_bits(m);
        let low = m.cast::<W, U>(low);
        if const { size_of::<U>() <= size_of::<W>() } {
            return low;
        }
        let (high, width) =
            (self.field(stride::<M, W>(), m).load_bits(m), m.constant(U::from_scalar_word(32)));
        let high = m.cast::<W, U>(high);
        let high = m.binary::<op::Shl, U>(high, width);
        m.binary::<op::BitOr, U>(low, high)
    }

    fn store_unsigned<U: Prim>(self, value: M::Reg<U>, m: &mut M) {
        self.store_bits(m.cast::<U, W>(value), m);
        if const { size_of::<U>() > size_of::<W>() } {
            let width = m.constant(U::from_scalar_word(32));
            let high = m.binary::<op::Shr, U>(value, width);
            self.field(stride::<M, W>(), m).store_bits(m.cast::<U, W>(high), m);
        }
    }
}

/// Evaluates `$body` with `$unsigned` as the unsigned integer of the size of `$ty`.
macro_rules! with_unsigned {
    ($ty:ty, |$unsigned:ident| $body:expr) => {
        with_unsigned!($ty, $unsigned, $body, u8 u16 u32 u64)
    };
    ($ty:ty, $unsigned:ident, $body:expr, $($candidate:ty)*) => {
        $(if const { size_of::<$ty>() == size_of::<$candidate>() } {
            type $unsigned = $candidate;
            $body
        } else)* {
            unreachable!("a scalar has one of these sizes")
        }
    };
}

/// The scalar that has the same bits.
#[inline_all]
fn same_bits<M: Machine, A: Prim, B: Prim>(value: M::Reg<A>, m: &mut M) -> M::Reg<B> {
    if const { A::SCALAR_TYPE.is_float() || B::SCALAR_TYPE.is_float() } {
        m.reinterpret::<A, B>(value)
    } else {
        m.cast::<A, B>(value)
    }
}

#[inline_all]
impl<M: Machine, W: Prim> Handle<M> for InWords<M, W> {
    const DIRECT: bool = false;

    fn field(self, offset: Distance, m: &mut M) -> Self {
        self.element(m.constant(1), offset, m)
    }

    fn element(self, index: M::Reg<usize>, stride: Distance, m: &mut M) -> Self {
        let stride = m.constant(stride.memory);
        let distance = m.binary::<op::Mul, usize>(index, stride);
        Self { offset: m.binary::<op::Add, usize>(self.offset, distance), ..self }
    }

    fn load<T: Prim>(self, m: &mut M) -> M::Reg<T> {
        with_unsigned!(T, |U| same_bits::<M, U, T>(self.load_unsigned::<U>(m), m))
    }

    fn store<T: Prim>(self, value: M::Reg<T>, m: &mut M) {
        with_unsigned!(T, |U| self.store_unsigned::<U>(same_bits::<M, T, U>(value, m), m))
    }

    fn load_pointer(self, _: &mut M) -> M::Ptr {
        unreachable!("it holds only scalars")
    }

    fn store_pointer(self, _: M::Ptr, _: &mut M) {
        unreachable!("it holds only scalars")
    }

    fn pointer(self, _: &mut M) -> M::Ptr {
        unreachable!("it is only copied")
    }

    fn local(self, _: &mut M) -> M::Local {
        unreachable!("it is only copied")
    }
}
