//! A struct, a tuple or an enum's variant whose fields are arguments.

use std::{any::TypeId, fmt::Display};

use gpu_intrinsics::{
    Parameter,
    in_kernels::{Borrowed, Key, OperandVisitor, Prim, Value, Whole, Witness, mark_of, witness},
};

use super::argument::{Pass, absent};
use crate::memory::{Binding, Bindings};

/// The argument for a struct or an enum that borrows, with buffers for its fields.
///
/// It is written as a literal of the type. Each field takes what a [parameter](crate::Argument) of its type would.
///
/// ```
/// use gpu_runtime::{argument, prelude::*};
///
/// #[device]
/// struct Layer<'a> {
///     scale: f32,
///     bias: Option<&'a [f32]>,
/// }
///
/// #[kernel]
/// fn apply(layer: Layer<'_>, x: &mut [f32]) {
///     let i = global_id().x;
///     x[i] = x[i] * layer.scale + layer.bias.map_or(0.0, |bias| bias[i]);
/// }
///
/// fn main() -> gpu_runtime::Result<()> {
///     let device = Device::best()?;
///     let (bias, mut x) = (device.upload(&[0.5, 0.25])?, [1.0, 2.0]);
///     apply(argument!(Layer { scale: 2.0, bias: Some(&bias) }), &mut x).launch(&device, 2)?;
///     assert_eq!(x, [2.5, 4.25]);
///     Ok(())
/// }
/// ```
///
/// A literal inside it is read in the same way if one of its own fields starts with `&`. Give any other that holds a view
/// of a buffer an `argument!` of its own.
#[macro_export]
macro_rules! argument {
    ($literal:expr $(,)?) => {
        $crate::in_kernels::compound_argument!($crate, $literal)
    };
}

/// The argument `A` for the field with this key, whose type is `F`.
pub struct Given<'k, const KEY: Key, F, A> {
    argument: Option<A>,
    pass: fn(A, &mut Bindings<'k>),
    field: Witness<F>,
}

impl<'k, const KEY: Key, F, A> Given<'k, KEY, F, A> {
    #[inline]
    pub(super) fn new(argument: A, pass: fn(A, &mut Bindings<'k>)) -> Self {
        Self { argument: Some(argument), pass, field: witness() }
    }

    /// Stands for the field in the probe.
    pub fn field(&self) -> F {
        self.field.get()
    }
}

/// The variant of `P` with this key, and a list `(Given, (Given, ()))` for its fields.
pub struct Compound<const VARIANT: Key, P, L>(L, Witness<P>);

impl<const VARIANT: Key, P, L> Compound<VARIANT, P, L> {
    /// `_probe` is never called. It ties the types together.
    #[inline]
    pub fn new(fields: L, _probe: impl FnOnce(Witness<P>, &L)) -> Self {
        Self(fields, witness())
    }
}

#[doc(hidden)]
pub trait Fields<'k> {
    /// Adds the argument that has the key, which is for a field of the type `ty`.
    fn pass_field(&mut self, key: Key, ty: TypeId, bindings: &mut Bindings<'k>);
}

/// A variant is found by its name, and `use` may have given that to another.
const MISNAMED: &str = "`argument!` must name an enum's variant as it is declared";

impl Fields<'_> for () {
    fn pass_field(&mut self, _: Key, _: TypeId, _: &mut Bindings<'_>) {
        panic!("{MISNAMED}");
    }
}

impl<'k, const KEY: Key, F, A, Rest: Fields<'k>> Fields<'k> for (Given<'k, KEY, F, A>, Rest) {
    #[inline]
    fn pass_field(&mut self, key: Key, ty: TypeId, bindings: &mut Bindings<'k>) {
        match self.0.argument.take_if(|_| key == KEY && ty == type_of::<F>()) {
            Some(argument) => (self.0.pass)(argument, bindings),
            None => self.1.pass_field(key, ty, bindings),
        }
    }
}

#[inline]
fn type_of<T>() -> TypeId {
    mark_of(witness::<T>())()
}

impl<'k, const VARIANT: Key, P: Parameter, L: Fields<'k>> Pass<'k, P, Whole> for Compound<VARIANT, P, L> {
    #[inline]
    fn pass(self, bindings: &mut Bindings<'k>) {
        const { assert!(P::MEMORY_LAYOUT.is_none(), "a type that borrows nothing needs no `argument!`") };
        if P::VARIANT_TABLE.is_enum {
            let tag = P::VariantTag::from_scalar_word(const { P::VARIANT_TABLE.variant(VARIANT).tag });
            bindings.push(Binding::value(Some(&tag)));
        }
        P::visit_parameter_parts(None, &mut Filler::<VARIANT, L> { fields: self.0, bindings });
    }
}

struct Filler<'a, 'k, const VARIANT: Key, L> {
    fields: L,
    bindings: &'a mut Bindings<'k>,
}

impl<'k, const VARIANT: Key, L: Fields<'k>> OperandVisitor for Filler<'_, 'k, VARIANT, L> {
    fn value<T: Value>(&mut self, _: Option<&T>) {
        unreachable!("only parts are visited")
    }

    fn borrowed<B: Borrowed>(&mut self, _: Option<&B>) {
        unreachable!("only parts are visited")
    }

    #[inline]
    fn part<W: Value, P: Parameter>(&mut self, index: usize, _: impl Display, _: Option<&P>) {
        let table = W::VARIANT_TABLE;
        let variant = table.variant(VARIANT);
        if (variant.first..variant.first + variant.count).contains(&index) {
            self.fields.pass_field(table.fields[index].key, type_of::<P>(), self.bindings);
        } else {
            absent::<P>(self.bindings);
        }
    }
}
