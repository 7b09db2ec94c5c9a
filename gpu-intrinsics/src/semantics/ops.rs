//! The operators. Each trait mirrors the one of the same name in `core`.
//!
//! `#[device]` on an operator impl implements the mirror's `operator_code`, and a twin adds the mirror to
//! each bound on the original. Scalars override the other method instead, which leaves no call to inline.
//! Result types come from the probe, which has used the real operator.

use std::cmp::Ordering;

use gpu_compiler::scalar::{Op, Operation, op};
use gpu_macros::inline_all;

use super::{
    Access, Code, Direct, Frame, Handle, Indirect, Machine, MachineExt, Message, Place, PlaceType, Prim,
    Primitive, Val, Value, Witness, borrow, code_of, inspect, peel, read, referent, retype, run,
};

/// The `operator_code` of a type that does not need one.
macro_rules! operator_code {
    () => {
        fn operator_code<M: Machine>() -> impl Code<M> {
            |_: &mut M, _: Frame| unreachable!("a built-in operator was called as a function")
        }
    };
}

/// A built-in binary operator, with Rust's checks.
#[inline_all]
pub fn arithmetic<O: Operation, M: Machine, T: Prim>(a: M::Reg<T>, b: M::Reg<T>, m: &mut M) -> M::Reg<T> {
    if const { matches!(O::OP, Op::Div | Op::Rem) && T::SCALAR_TYPE.is_integer() } {
        let (by_zero, overflow) = match O::OP {
            Op::Div => (Message::DIVIDE_BY_ZERO, Message::DIVIDE_OVERFLOW),
            _ => (Message::REMAINDER_BY_ZERO, Message::REMAINDER_OVERFLOW),
        };
        let nonzero = m.compare_to::<op::Ne, T>(b, T::from_scalar_word(0));
        m.check(nonzero, by_zero, []);
        if const { T::SCALAR_TYPE.is_signed() } {
            let above_min = m.compare_to::<op::Ne, T>(a, T::from_scalar_word(T::SCALAR_TYPE.min_word()));
            let not_minus_one = m.compare_to::<op::Ne, T>(b, T::from_scalar_word(!0));
            let fits = m.binary::<op::BitOr, bool>(above_min, not_minus_one);
            m.check(fits, overflow, []);
        }
    }
    if const { !M::RECORDS && matches!(O::OP, Op::Add | Op::Sub | Op::Mul) && T::SCALAR_TYPE.is_integer() } {
        let (a, b) = (m.word::<T>(a), m.word::<T>(b));
        m.operator(O::OP, T::SCALAR_TYPE, a, b);
    }
    m.binary::<O, T>(a, b)
}

/// What the library has the operators of: a type that has [`Rules`], or a reference to one. One impl of each mirror
/// serves them all, which is much quicker to compile than one for each pair of types.
///
/// Users' generic code sees these names through `Scalar`, so they are unlike any of theirs.
pub trait Arithmetic: Value {
    /// The type without its references.
    type PlainOperand: Rules;

    fn into_plain_operand<M: Machine>(value: Val<M, Self>, m: &mut M) -> Val<M, Self::PlainOperand>;
}

macro_rules! references {
    ($($ty:ty),*) => {$(
        #[inline_all]
        #[diagnostic::do_not_recommend]
        impl<T: Arithmetic> Arithmetic for $ty {
            type PlainOperand = T::PlainOperand;

            fn into_plain_operand<M: Machine>(value: Val<M, Self>, m: &mut M) -> Val<M, T::PlainOperand> {
                T::into_plain_operand(read(referent(value, m), m), m)
            }
        }
    )*};
}

references!(&T, &mut T);

/// What the operators do to a type. Only those that it has on the host are asked for, and `Out` is their output.
pub trait Rules: Value + 'static {
    /// The scalar that it is, or is made of.
    type Lane: Prim;

    fn unary<O: Operation, M: Machine, Out: Value>(a: Val<M, Self>, m: &mut M) -> Val<M, Out>;
    fn binary<O: Operation, M: Machine, B: Rules, Out: Value>(
        a: Val<M, Self>,
        b: Val<M, B>,
        m: &mut M,
    ) -> Val<M, Out>;
    /// The same with this type on the right of a scalar.
    fn after_scalar<O: Operation, M: Machine, T: Prim, Out: Value>(
        a: M::Reg<T>,
        b: Val<M, Self>,
        m: &mut M,
    ) -> Val<M, Out>;
}

/// Implements [`Arithmetic`] for a type that has [`Rules`].
macro_rules! plain_operand {
    ([$($generics:tt)*] $ty:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::semantics::ops::Arithmetic for $ty {
            type PlainOperand = Self;

            #[inline(always)]
            fn into_plain_operand<M: Machine>(value: Val<M, Self>, _: &mut M) -> Val<M, Self> {
                value
            }
        }
    };
}
#[allow(unused_imports, reason = "only the types of other crates need it")]
pub(crate) use plain_operand;

/// A built-in unary operator.
#[inline_all]
pub(crate) fn scalar_unary<O: Operation, M: Machine, T: Prim>(a: M::Reg<T>, m: &mut M) -> M::Reg<T> {
    if const { !M::RECORDS && matches!(O::OP, Op::Neg) && T::SCALAR_TYPE.is_integer() } {
        let a = m.word::<T>(a);
        m.operator(Op::Neg, T::SCALAR_TYPE, a, a);
    }
    m.unary::<O, T>(a)
}

/// A built-in binary operator. Only a shift count can have another type than the left operand.
#[inline_all]
pub(crate) fn scalar_binary<O: Operation, M: Machine, T: Prim, B: Prim>(
    a: M::Reg<T>,
    b: M::Reg<B>,
    m: &mut M,
) -> M::Reg<T> {
    if const { !M::RECORDS && matches!(O::OP, Op::Shl | Op::Shr) } {
        let count = m.word::<B>(b);
        m.operator(O::OP, T::SCALAR_TYPE, count, count);
    }
    let b = m.cast::<B, T>(b);
    arithmetic::<O, M, T>(a, b, m)
}

macro_rules! binary {
    ($($name:ident $assign:ident $message:literal;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, note = "put `#[device]` on the operator's impl")]
        #[inline_all]
        pub trait $name<B: Value = Self>: core::ops::$name<B> + Value {
            operator_code!();

            fn apply_operator<M: Machine, Out: Value>(a: Val<M, Self>, b: Val<M, B>, _: Witness<Out>, m: &mut M) -> Val<M, Out> {
                run(code_of(<Self as $name<B>>::operator_code::<M>), (a, (b, ())), m)
            }
        }

        #[inline_all]
        #[diagnostic::do_not_recommend]
        impl<A: Arithmetic + core::ops::$name<B>, B: Arithmetic> $name<B> for A {
            fn apply_operator<M: Machine, Out: Value>(a: Val<M, A>, b: Val<M, B>, _: Witness<Out>, m: &mut M) -> Val<M, Out> {
                let (a, b) = (A::into_plain_operand(a, m), B::into_plain_operand(b, m));
                Rules::binary::<op::$name, M, _, Out>(a, b, m)
            }
        }

        #[diagnostic::on_unimplemented(message = $message, note = "put `#[device]` on the operator's impl")]
        #[inline_all]
        pub trait $assign<B: Value = Self>: core::ops::$assign<B> + Value {
            operator_code!();

            fn apply_operator<M: Machine, H: Handle<M>>(b: Val<M, B>, a: Place<M, Self, H>, m: &mut M) {
                run::<M, _, _, ()>(code_of(<Self as $assign<B>>::operator_code::<M>), (borrow(a, m), (b, ())), m);
            }
        }

        #[inline_all]
        #[diagnostic::do_not_recommend]
        impl<A: Arithmetic + core::ops::$assign<B>, B: Arithmetic> $assign<B> for A {
            fn apply_operator<M: Machine, H: Handle<M>>(b: Val<M, B>, a: Place<M, A, H>, m: &mut M) {
                let (b, old) = (B::into_plain_operand(b, m), A::into_plain_operand(read(a, m), m));
                A::write_place(Rules::binary::<op::$name, M, _, A>(old, b, m), a.handle, m);
            }
        }
    )*};
}

binary! {
    Add AddAssign "a kernel cannot add `{B}` to `{Self}`";
    Sub SubAssign "a kernel cannot subtract `{B}` from `{Self}`";
    Mul MulAssign "a kernel cannot multiply `{Self}` by `{B}`";
    Div DivAssign "a kernel cannot divide `{Self}` by `{B}`";
    Rem RemAssign "a kernel cannot use `%` on `{Self}` and `{B}`";
    BitAnd BitAndAssign "a kernel cannot use `&` on `{Self}` and `{B}`";
    BitOr BitOrAssign "a kernel cannot use `|` on `{Self}` and `{B}`";
    BitXor BitXorAssign "a kernel cannot use `^` on `{Self}` and `{B}`";
    Shl ShlAssign "a kernel cannot use `<<` on `{Self}` and `{B}`";
    Shr ShrAssign "a kernel cannot use `>>` on `{Self}` and `{B}`";
}

macro_rules! unary {
    ($($name:ident $message:literal;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, note = "put `#[device]` on the operator's impl")]
        #[inline_all]
        pub trait $name: core::ops::$name + Value {
            operator_code!();

            fn apply_operator<M: Machine, Out: Value>(a: Val<M, Self>, _: Witness<Out>, m: &mut M) -> Val<M, Out> {
                run(code_of(<Self as $name>::operator_code::<M>), (a, ()), m)
            }
        }

        #[inline_all]
        #[diagnostic::do_not_recommend]
        impl<A: Arithmetic + core::ops::$name> $name for A {
            fn apply_operator<M: Machine, Out: Value>(a: Val<M, A>, _: Witness<Out>, m: &mut M) -> Val<M, Out> {
                Rules::unary::<op::$name, M, Out>(A::into_plain_operand(a, m), m)
            }
        }
    )*};
}

unary! {
    Neg "a kernel cannot negate a `{Self}`";
    Not "a kernel cannot use `!` on a `{Self}`";
}

/// `==`, or with `negate`, `!=`. Every type that kernels can hold knows how to compare itself.
#[inline_all]
pub fn equal<M: Machine, A: Value + PartialEq<B>, B: Value>(
    a: Val<M, A>,
    b: Val<M, B>,
    negate: bool,
    m: &mut M,
) -> Val<M, bool> {
    let equal = inspect(a, m, |a, m| {
        inspect(b, m, |b, m| A::places_equal(Place::sized(a), Place::<M, B, _>::sized(b), m))
    });
    if const { M::RECORDS && super::may_be_mixed::<A, B>() } {
        super::refuse_mixed_equality::<M, A, B>(m);
    }
    Val(if negate { m.unary::<op::Not, bool>(equal) } else { equal })
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot make the default of `{Self}`",
    note = "put `#[device]` on the `Default` impl",
    note = "if it is derived, put `#[derive(DeviceCopy)]` or `#[device]` above that `#[derive]`"
)]
#[inline_all]
pub trait Default: Value {
    operator_code!();

    fn write_default<M: Machine>(to: Direct<M>, m: &mut M) {
        Self::write_place(run(code_of(<Self as Default>::operator_code::<M>), (), m), to, m);
    }
}

/// Implements [`Default`] for types whose default is a constant that `std` defines.
macro_rules! constant_defaults {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        #[gpu_macros::inline_all]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::semantics::ops::Default for $ty {
            fn write_default<M: Machine>(to: Direct<M>, m: &mut M) {
                <Self as core::default::Default>::default().write_host_value(to, m);
            }
        }
    )*};
}
#[allow(unused_imports, reason = "only the types of other crates need it")]
pub(crate) use constant_defaults;

constant_defaults!([T: Value] &[T], [T: Value] &mut [T]);

/// The items of [`PartialOrd`] through which an impl overrides `<` and its kin, and `order_places`.
macro_rules! overrides {
    ($($op:ident $flag:ident $code:ident;)*) => {
        $(
            const $flag: bool = false;

            fn $code<M: Machine>() -> impl Code<M> {
                |_: &mut M, _: Frame| unreachable!("the operator is not overridden")
            }
        )*

        #[inline]
        fn order_places<O: Operation, M: Machine, H: Handle<M>, G: Handle<M>>(
            a: Place<M, Self, H>,
            b: Place<M, B, G>,
            m: &mut M,
        ) -> M::Reg<bool> {
            $(if const { matches!(O::OP, Op::$op) && Self::$flag } {
                let arguments = (borrow(a, m), (borrow(b, m), ()));
                return run::<M, _, _, bool>(code_of(Self::$code::<M>), arguments, m).0;
            })*
            satisfies::<O, M>(Self::partial_cmp_places(a, b, m), m)
        }
    };
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot order values of type `{Self}`",
    note = "derive `PartialOrd` or put `#[device]` on its impl, for the type and for those of its fields"
)]
#[inline_all]
pub trait PartialOrd<B: PlaceType + ?Sized = Self>: PlaceType {
    /// Whether `order_places` is the machine's own comparison, so that there is no code.
    const ORDER_IS_BUILT_IN: bool = false;

    // That of `partial_cmp`.
    operator_code!();

    overrides! {
        Lt OVERRIDES_LT code_of_lt;
        Le OVERRIDES_LE code_of_le;
        Gt OVERRIDES_GT code_of_gt;
        Ge OVERRIDES_GE code_of_ge;
    }

    fn partial_cmp_places<M: Machine, H: Handle<M>, G: Handle<M>>(
        a: Place<M, Self, H>,
        b: Place<M, B, G>,
        m: &mut M,
    ) -> Val<M, Option<Ordering>> {
        run(code_of(<Self as PartialOrd<B>>::operator_code::<M>), (borrow(a, m), (borrow(b, m), ())), m)
    }
}

/// Whether the comparison `O` holds between two values that are ordered so.
#[inline_all]
fn satisfies<O: Operation, M: Machine>(ordering: Val<M, Option<Ordering>>, m: &mut M) -> M::Reg<bool> {
    inspect(ordering, m, |ordering, m| {
        let strict = if let Op::Lt | Op::Le = O::OP { Ordering::Less } else { Ordering::Greater };
        let holds = Some(strict).matches_place(ordering, m);
        if let Op::Lt | Op::Gt = O::OP {
            return holds;
        }
        let equal = Some(Ordering::Equal).matches_place(ordering, m);
        m.binary::<op::BitOr, bool>(holds, equal)
    })
}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        #[inline_all]
        impl Rules for $ty {
            type Lane = Self;

            fn unary<O: Operation, M: Machine, Out: Value>(a: Val<M, Self>, m: &mut M) -> Val<M, Out> {
                // SAFETY: the output is the operand's type.
                unsafe { retype(scalar_unary::<O, M, Self>(a.0, m)) }
            }

            fn binary<O: Operation, M: Machine, B: Rules, Out: Value>(a: Val<M, Self>, b: Val<M, B>, m: &mut M) -> Val<M, Out> {
                B::after_scalar::<O, M, Self, Out>(a.0, b, m)
            }

            fn after_scalar<O: Operation, M: Machine, T: Prim, Out: Value>(a: M::Reg<T>, b: Val<M, Self>, m: &mut M) -> Val<M, Out> {
                // SAFETY: between scalars, the output is the left one's type.
                unsafe { retype(scalar_binary::<O, M, T, Self>(a, b.0, m)) }
            }
        }

    )*};
}

scalars!(bool char u8 i8 u16 i16 u32 i32 u64 i64 usize isize f32 f64);

macro_rules! primitives {
    ($($ty:ty)*) => {$(
        impl BuiltIn for $ty {}

        constant_defaults!([] $ty);
        plain_operand!([] $ty);

        #[inline_all]
        impl PartialOrd for $ty {
            const ORDER_IS_BUILT_IN: bool = true;

            fn order_places<O: Operation, M: Machine, H: Handle<M>, G: Handle<M>>(
                a: Place<M, Self, H>,
                b: Place<M, Self, G>,
                m: &mut M,
            ) -> M::Reg<bool> {
                Self::apply_comparison::<O, M>(read(a, m), read(b, m), m)
            }
        }
    )*};
}

primitives!(bool char u8 i8 u16 i16 u32 i32 u64 i64 u128 i128 usize isize f32 f64);

#[inline_all]
impl<A: PartialOrd<B> + ?Sized, B: PlaceType + ?Sized> PartialOrd<&B> for &A {
    const ORDER_IS_BUILT_IN: bool = A::ORDER_IS_BUILT_IN;

    fn partial_cmp_places<M: Machine, H: Handle<M>, G: Handle<M>>(
        a: Place<M, Self, H>,
        b: Place<M, &B, G>,
        m: &mut M,
    ) -> Val<M, Option<Ordering>> {
        A::partial_cmp_places(super::deref(a, m), super::deref(b, m), m)
    }

    fn order_places<O: Operation, M: Machine, H: Handle<M>, G: Handle<M>>(
        a: Place<M, Self, H>,
        b: Place<M, &B, G>,
        m: &mut M,
    ) -> M::Reg<bool> {
        A::order_places::<O, M, _, _>(super::deref(a, m), super::deref(b, m), m)
    }
}

/// `<`, `<=`, `>` or `>=`.
#[inline_all]
pub fn order<O: Operation, M: Machine, A: PartialOrd<B> + Value, B: Value>(
    a: Val<M, A>,
    b: Val<M, B>,
    m: &mut M,
) -> Val<M, bool> {
    Val(inspect(a, m, |a, m| {
        inspect(b, m, |b, m| A::order_places::<O, M, _, _>(Place::sized(a), Place::sized(b), m))
    }))
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot index a `{Self}` by `{I}`",
    note = "put `#[device]` on the `Index` impl"
)]
#[inline_all]
pub trait Index<I: Value>: PlaceType {
    /// Whether `IndexMut` does just what `Index` does.
    const INDEX_MUT_IS_ALIKE: bool = false;

    operator_code!();

    fn index_place<M: Machine, H: Handle<M>, Out: PlaceType + ?Sized>(
        place: Place<M, Self, H>,
        index: Val<M, I>,
        m: &mut M,
    ) -> Place<M, Out, Indirect<M>> {
        let code = code_of(<Self as Index<I>>::operator_code::<M>);
        referent::<M, &Out>(run(code, (borrow(place, m), (index, ())), m), m)
    }
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot write to an element of a `{Self}`",
    note = "put `#[device]` on the `IndexMut` impl"
)]
pub trait IndexMut<I: Value>: Index<I> {
    operator_code!();
}

/// `place[index]`, where only the types may show that it is written, as with a method's receiver.
#[inline_all]
pub fn index<
    M: Machine,
    T: PlaceType<Peeled: Index<I>> + ?Sized,
    H: Handle<M>,
    I: Value,
    Out: PlaceType + ?Sized,
>(
    place: Place<M, T, H>,
    index: Val<M, I>,
    access: Access,
    _: Witness<Out>,
    m: &mut M,
) -> Place<M, Out, Indirect<M>> {
    if const { !T::Peeled::INDEX_MUT_IS_ALIKE } && access.writes {
        m.refuse(format_args!(
            "a kernel must ask for `IndexMut` in so many words here: write `(&mut a[i]).method()`"
        ));
    }
    T::Peeled::index_place(peel(place, m), index, m)
}

/// `place[index]`, assigned to or borrowed mutably.
#[inline_all]
pub fn index_mut<
    M: Machine,
    T: PlaceType<Peeled: IndexMut<I>> + ?Sized,
    H: Handle<M>,
    I: Value,
    Out: PlaceType + ?Sized,
>(
    place: Place<M, T, H>,
    index: Val<M, I>,
    _: Witness<Out>,
    m: &mut M,
) -> Place<M, Out, Indirect<M>> {
    let place = peel(place, m);
    if const { T::Peeled::INDEX_MUT_IS_ALIKE } {
        T::Peeled::index_place(place, index, m)
    } else {
        let code = code_of(<T::Peeled as IndexMut<I>>::operator_code::<M>);
        referent::<M, &Out>(run(code, (borrow(place, m), (index, ())), m), m)
    }
}

/// A primitive that is known to be one where the code is written, as a type parameter never is.
pub trait BuiltIn {}

/// The two sides of a compound assignment.
pub struct Sides<A, B>(pub Witness<A>, pub Witness<B>);

impl<A: BuiltIn, B: BuiltIn> Sides<A, B> {
    /// Whether rustc evaluates the right side first. Otherwise the operator is a call, and the left comes first.
    #[inline(always)]
    pub fn are_built_in(self) -> bool {
        true
    }
}

/// The sides to which the inherent method does not apply.
pub trait Overloaded: Sized {
    #[inline(always)]
    fn are_built_in(self) -> bool {
        false
    }
}

impl<A, B> Overloaded for Sides<A, B> {}

/// The counter of a `for` over `start..end`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot loop over a range of `{Self}`",
    note = "count with integers or `char`s"
)]
#[inline_all]
pub trait Counter: Primitive {
    fn counter_after<M: Machine>(value: Val<M, Self>, m: &mut M) -> Val<M, Self> {
        let one = Self::apply_cast(1u8.lift_host_value(m), m);
        Self::apply_binary::<op::Add, M>(value, one, m)
    }
}

#[inline_all]
impl Counter for char {
    fn counter_after<M: Machine>(value: Val<M, char>, m: &mut M) -> Val<M, char> {
        let (one, after_surrogates) = (m.constant('\u{1}'), m.constant('\u{e000}'));
        let (next, is_at_gap) =
            (m.binary::<op::Add, char>(value.0, one), m.compare_to::<op::Eq, char>(value.0, '\u{d7ff}'));
        Val(m.select::<char>(is_at_gap, after_surrogates, next))
    }
}

#[inline_all]
pub fn step<M: Machine, T: Counter, H: Handle<M>>(counter: Place<M, T, H>, m: &mut M) {
    T::write_place(T::counter_after(read(counter, m), m), counter.handle, m);
}
