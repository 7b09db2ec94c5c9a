//! A kernel's entry point and its parameters.
//!
//! The compiler and the back ends know only *operands*: a value, or elements in some memory. Plain data is one operand,
//! and so is a reference, a slice or a dense view. Any other parameter is taken apart into those, so that each of its slices
//! has extents that proofs can use, and a pointer that aliases no other. An enum gives its tag, and then the operands of
//! all its variants, of which those that it does not hold are empty.

use std::{any::TypeId, fmt::Display};

use gpu_compiler::{FloatMode, Passing, Signature};
use gpu_macros::inline_all;

use super::{
    Direct, Distance, Handle, Indirect, Layout, Machine, On, PartVisitor, Prim, Val, Value, build, in_memory,
};
use crate::DeviceCopy;

/// One instantiation of a `#[kernel]` function.
///
/// # Safety
/// Only the macro may implement it.
pub unsafe trait Entry {
    /// Tells it from all others. The type may have lifetimes, which make no difference to its code.
    const ID: fn() -> TypeId = typeid::of::<Self>;
    const NAME: &'static str;
    const SITE: super::Site;
    const FLOATS: FloatMode;
    /// Whether the CPU may run it as generated SIMD code.
    const SIMD: bool;

    /// Adds each parameter, in order.
    fn describe(operands: &mut Description);
    fn run<M: Machine>(m: &mut M);
}

/// The kernel as the compiler sees it. Each call leaks the list of its operands.
pub fn signature<E: Entry>() -> Signature {
    let mut description = Description::default();
    E::describe(&mut description);
    Signature { name: E::NAME, site: E::SITE, parameters: description.operands.leak(), floats: E::FLOATS }
}

/// A type that a kernel can take as a parameter.
///
/// | Parameter | Holds |
/// |---|---|
/// | A [`DeviceCopy`] type `T` | A copy of one value |
/// | `&T`, `&[T]`, `&mut T`, `&mut [T]`, `&str` and the views | Elements in a buffer, or on the host |
/// | [`ConstantSlice<T>`](crate::ConstantSlice), [`SharedSlice<T>`](crate::SharedSlice) | Elements in constant or in shared memory |
/// | A `#[device]` struct or enum, a tuple, an array, an `Option` or a `Result` | Any of these, as its parts |
///
/// # Safety
/// Only the macros may implement it.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take a parameter of type `{Self}`",
    label = "this cannot cross from the host to a device",
    note = "kernels take plain data, references, slices and views of plain data, and tuples, arrays and `Option`s of all these",
    note = "take `&[T]` in place of a `Vec<T>`, and put `#[device]` on a struct or an enum of your own",
    note = "what is behind a reference must be `Copy`, or a type that borrows with its lifetime shown, as in `&Cells<'_>`",
    note = "for the types of `glam`, `num-complex` and `half`, turn on the Cargo feature of `gpu-runtime` that has the crate's name"
)]
#[inline_all]
pub unsafe trait Parameter: Value {
    /// [`Whole`] or [`Lent`].
    #[doc(hidden)]
    type ParameterKind;
    /// For a check that names the trait and nothing else.
    #[doc(hidden)]
    const IS_PARAMETER: () = ();

    /// Visits the fields of all variants, or the elements. Those that the value does not hold are `None`.
    #[doc(hidden)]
    fn visit_parameter_parts(_value: Option<&Self>, _visitor: &mut impl OperandVisitor) {}

    /// Visits what becomes the operands, in their order.
    #[doc(hidden)]
    fn visit_operands(value: Option<&Self>, visitor: &mut impl OperandVisitor) {
        if const { Self::MEMORY_LAYOUT.is_some() } {
            return visitor.value(value);
        }
        if const { Self::VARIANT_TABLE.is_enum } {
            visitor.value(value.map(tag_of).as_ref());
        }
        Self::visit_parameter_parts(value, visitor);
    }

    /// The argument, from the operands that start at `next`, which then moves past them.
    #[doc(hidden)]
    fn receive_argument<M: Machine>(next: &mut usize, m: &mut M) -> Val<M, Self> {
        if const { Self::MEMORY_LAYOUT.is_some() } {
            Self::read_place(Indirect(m.argument::<Self>(advance(next), Passing::Value)), m)
        } else {
            build(m, |to, m| Self::visit_operands(None, &mut Receiver { next, to, m }))
        }
    }
}

/// The kind of a parameter whose argument is a value of its own type.
pub enum Whole {}
/// The kind of a [`Borrowed`] parameter, whose argument is anything that has such elements.
pub enum Lent {}

/// A parameter that is the address and the extents of some elements.
///
/// # Safety
/// `PASSING` must say that they may be written only if the type lends them for that.
pub unsafe trait Borrowed: Value {
    type Element: DeviceCopy;
    const PASSING: Passing;

    /// The elements and their extents, of which those past its rank are 1.
    fn elements(&self) -> (*mut [Self::Element], [usize; 4]);
    /// Puts it together from the address of the operand at `index`.
    fn assemble<M: Machine>(start: M::Ptr, index: usize, m: &mut M) -> Val<M, Self>;
}

/// Implements [`Parameter`] for a [`Borrowed`] type.
macro_rules! lent {
    ([$($generics:tt)*] $ty:ty) => {
        const _: () = {
            use $crate::semantics::{Borrowed, Lent, Machine, OperandVisitor, Parameter, Val, receive_borrowed};

            // SAFETY: it is the one operand that its `Borrowed` describes.
            #[gpu_macros::inline_all]
            #[diagnostic::do_not_recommend]
            unsafe impl<$($generics)*> Parameter for $ty {
                type ParameterKind = Lent;

                fn visit_operands(value: Option<&Self>, visitor: &mut impl OperandVisitor) {
                    visitor.borrowed(value);
                }

                fn receive_argument<M: Machine>(next: &mut usize, m: &mut M) -> Val<M, Self> {
                    receive_borrowed(next, <Self as Borrowed>::PASSING, m)
                }
            }
        };
    };
}
pub(crate) use lent;

// SAFETY: its parts are its elements.
#[inline_all]
#[diagnostic::do_not_recommend]
unsafe impl<P: Parameter, const N: usize> Parameter for [P; N] {
    type ParameterKind = Whole;

    fn visit_parameter_parts(value: Option<&Self>, visitor: &mut impl OperandVisitor) {
        (0..N).for_each(|index| visitor.part::<Self, P>(index, index, value.map(|array| &array[index])));
    }
}

/// Goes through the operands of a parameter, with an argument's values or with none.
pub trait OperandVisitor: Sized {
    fn value<T: Value>(&mut self, value: Option<&T>);
    fn borrowed<B: Borrowed>(&mut self, value: Option<&B>);
    /// A strided view `V`, which has its span and its axes as parts. The value is the span, with the shape and the strides.
    #[inline]
    fn strided<V: Parameter, B: Borrowed, const N: usize>(&mut self, _: Option<(&B, [[usize; N]; 2])>) {
        V::visit_parameter_parts(None, self);
    }
    /// The field or the element at `index` of a `W`. One without a name goes by that of the whole.
    fn part<W: Value, P: Parameter>(&mut self, index: usize, name: impl Display, value: Option<&P>);
}

/// [`Parameter`], as a bound on the field at `INDEX`. rustc could not choose between two bounds on one trait whose types
/// differ only in their lifetimes.
#[doc(hidden)]
pub trait ParameterField<const INDEX: usize> {
    fn visit_field<W: Value>(name: &str, value: Option<&Self>, visitor: &mut impl OperandVisitor);
}

#[inline_all]
#[doc(hidden)]
impl<P: Parameter, const INDEX: usize> ParameterField<INDEX> for P {
    fn visit_field<W: Value>(name: &str, value: Option<&Self>, visitor: &mut impl OperandVisitor) {
        visitor.part::<W, P>(INDEX, name, value);
    }
}

/// A type that also says that a `T` outlives `'k`, which a signature cannot say of lifetimes that it leaves out.
pub type Outliving<'k, T> = <&'k T as super::Shared>::Target;

#[inline_all]
fn tag_of<T: Value>(value: &T) -> T::VariantTag {
    struct Position(usize);

    impl PartVisitor for Position {
        fn variant<const INDEX: usize>(&mut self) {
            self.0 = INDEX;
        }

        fn field<F: Value, const INDEX: usize>(&mut self, _: &F) {}
    }

    let mut position = Position(0);
    value.visit_host_parts(&mut position);
    Prim::from_scalar_word(T::VARIANT_TABLE.variants[position.0].tag)
}

/// How a part of a parameter is passed. A back end may load from a `&T` ahead of a test, but this one may be in a variant
/// that the argument does not hold, so it goes as a slice.
const fn as_part(passing: Passing) -> Passing {
    match passing {
        Passing::Global { rank: 0, mutable: false } => Passing::Global { rank: 1, mutable: false },
        _ => passing,
    }
}

/// The operands of a kernel, named by their paths, as in `cells.starts`.
#[derive(Default)]
pub struct Description {
    operands: Vec<gpu_compiler::Parameter>,
    path: Vec<String>,
}

impl Description {
    pub fn add<P: Parameter>(&mut self, name: &str) {
        self.path.push(name.to_owned());
        P::visit_operands(None, self);
        self.path.pop();
    }

    fn push(&mut self, passing: Passing, element: gpu_compiler::Element) {
        let passing = if self.path.len() > 1 { as_part(passing) } else { passing };
        let name = self.path.join(".").leak().trim_end_matches('.');
        self.operands.push(gpu_compiler::Parameter { name, passing, element });
    }
}

impl OperandVisitor for Description {
    fn value<T: Value>(&mut self, _: Option<&T>) {
        self.push(Passing::Value, const { in_memory::<T>() });
    }

    fn borrowed<B: Borrowed>(&mut self, _: Option<&B>) {
        self.push(B::PASSING, const { in_memory::<B::Element>() });
    }

    fn part<W: Value, P: Parameter>(&mut self, _: usize, name: impl Display, _: Option<&P>) {
        self.add::<P>(&name.to_string());
    }
}

#[inline]
fn advance(next: &mut usize) -> usize {
    std::mem::replace(next, *next + 1)
}

#[inline_all]
pub fn receive_borrowed<B: Borrowed, M: Machine>(next: &mut usize, passing: Passing, m: &mut M) -> Val<M, B> {
    let index = advance(next);
    B::assemble(m.argument::<B::Element>(index, passing), index, m)
}

/// Fills in a variable from the operands of its parts.
struct Receiver<'a, M: Machine> {
    next: &'a mut usize,
    to: Direct<M>,
    m: &'a mut M,
}

#[inline_all]
impl<M: Machine> OperandVisitor for Receiver<'_, M> {
    fn value<T: Value>(&mut self, _: Option<&T>) {
        T::copy_place(Indirect(self.m.argument::<T>(advance(self.next), Passing::Value)), self.to, self.m);
    }

    fn borrowed<B: Borrowed>(&mut self, _: Option<&B>) {
        B::write_place(receive_borrowed(self.next, const { as_part(B::PASSING) }, self.m), self.to, self.m);
    }

    fn part<W: Value, P: Parameter>(&mut self, index: usize, _: impl Display, _: Option<&P>) {
        let local = match W::FIXED_LEN {
            0 => W::CellLayout::<M::Cells>::OFFSETS[index],
            _ => index * size_of::<On<M::Cells, P>>(),
        };
        let to = self.to.field(Distance { memory: local, local }, self.m);
        P::visit_operands(None, &mut Receiver { next: self.next, to, m: self.m });
    }
}
