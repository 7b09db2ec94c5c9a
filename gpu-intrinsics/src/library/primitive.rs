//! What the library needs beyond the kernel language: the machine's operations, and a few without checks.

use std::fmt::Debug;

use gpu_compiler::scalar::Operation;
use gpu_macros::library;

use crate::semantics::{
    self, Handle, Place, Prim, Primitive, Val, assign, borrow, build, referent, register, retype,
};

/// Calls a function of the library from code that has a machine `M`. Nothing checks the types of the values, which must
/// be held as those of its signature are.
macro_rules! call {
    ($function:ident $(::<$($generic:tt),*>)? ($($argument:ident),*), $m:ident) => {{
        use $crate::semantics::{any, code_of, run};
        let code = code_of(|| $function::in_kernel::<M $(, $($generic,)* (), (), (), ())?>($(call!(@any $argument),)* any()));
        run(code, call!(@list $($argument)*), $m)
    }};
    (@any $argument:ident) => { any() };
    (@list) => { () };
    (@list $first:ident $($rest:ident)*) => { ($first, call!(@list $($rest)*)) };
}
pub(super) use call;

#[library]
pub fn unary<O: Operation, T: Primitive>(a: T) -> T {
    machine!(|m| T::apply_unary::<O, _>(a, m))
}

/// The operation without Rust's checks.
#[library]
pub fn binary<O: Operation, T: Primitive>(a: T, b: T) -> T {
    machine!(|m| T::apply_binary::<O, _>(a, b, m))
}

/// The comparison that `O` is.
#[library]
pub fn compare<O: Operation, T: Primitive>(a: T, b: T) -> bool {
    machine!(|m| Val(T::apply_comparison::<O, _>(a, b, m)))
}

#[library]
pub fn mul_add<T: Prim>(a: T, b: T, c: T) -> T {
    machine!(|m| {
        let (a, b, c) = (register(a, m), register(b, m), register(c, m));
        T::wrap_register(m.mul_add::<T>(a, b, c))
    })
}

/// `if test { a } else { b }` without a branch.
#[library]
pub fn select<T: Primitive>(test: bool, a: T, b: T) -> T {
    machine!(|m| T::apply_select(test.0, a, b, m))
}

/// `value as B`, also through a reference.
#[library]
pub fn cast<A: semantics::Operand, B: Primitive>(value: A) -> B {
    machine!(|m| B::apply_cast(A::into_plain_operand(value, m), m))
}

#[library]
pub fn reinterpret<A: Prim, B: Prim>(value: A) -> B {
    machine!(|m| {
        let value = register(value, m);
        B::wrap_register(m.reinterpret::<A, B>(value))
    })
}

/// Between types that are held alike, such as `&T` and `&mut T`.
#[library]
pub fn recast<A, B>(value: A) -> B {
    // SAFETY: the library uses this only between such types.
    machine!(|_| unsafe { retype(value) })
}

/// The `T` that is at the start of a value, or of what its references lead to.
#[library]
pub fn leading_part<A, T>(value: A) -> T {
    machine!(|m| semantics::inspect(value, m, |value, m| {
        T::read_place(semantics::peel(Place::<_, A, _>::sized(value), m).handle, m)
    }))
}

/// A value that must be overwritten before it is used.
#[library]
pub fn unspecified<T>() -> T {
    machine!(|m| semantics::unspecified::<_, T>(m))
}

/// `if test { Some(value) } else { None }` without a branch, so that `value` stays as uniform as it is.
#[library]
pub fn some_if<T>(test: bool, value: T) -> Option<T> {
    machine!(|m| build(m, |option, m| {
        option.store::<bool>(test.0, m);
        assign(value, semantics::only_payload(Place::<_, Option<T>, _>::sized(option), m), m);
    }))
}

#[library]
pub fn len<T>(slice: &[T]) -> usize {
    machine!(|m| Val(referent(slice, m).len))
}

/// `&slice[index]`, unchecked.
#[library]
pub fn element<T>(slice: &[T], index: usize) -> &T {
    machine!(|m| borrow(semantics::element(referent(slice, m), index.0, m), m))
}

/// `&slice[start..][..len]`, unchecked.
#[library]
pub fn part<T>(slice: &[T], start: usize, len: usize) -> &[T] {
    machine!(|m| {
        let first = semantics::element(referent(slice, m), start.0, m);
        borrow(Place::<_, [T], _>::new(first.handle, len.0), m)
    })
}

/// `T::default()`
#[library]
pub fn default<T: Default>() -> T {
    machine!(|m| {
        let mut slot = semantics::slot::<_, T>();
        let variable = T::new_variable(slot.as_mut_ptr(), m);
        T::write_default(variable, m);
        T::read_place(variable, m)
    })
}

/// `T::clone(value)`
#[library]
pub fn clone<T>(value: &T) -> T {
    machine!(|m| semantics::clone::<T, _, _>(referent(value, m).handle, m))
}

/// `clamp` of any number.
#[library]
pub fn clamp<T: Primitive + PartialOrd + Debug>(value: T, min: T, max: T) -> T {
    if const { T::SCALAR_TYPE.is_float() } {
        check!(Panic, min <= max, "min > max, or either was NaN. min = {min:?}, max = {max:?}");
    } else {
        check!(Panic, min <= max, "min > max. min = {min:?}, max = {max:?}");
    }
    let raised = select(value < min, min, value);
    select(raised > max, max, raised)
}
