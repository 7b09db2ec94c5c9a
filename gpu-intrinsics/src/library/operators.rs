//! The operators as methods, such as `a.add(b)`. Each trait has the parameters of `core`'s, after one for `Self`.

use std::ops::Deref;

use gpu_macros::library;

use crate::semantics::{Declared, HasDeviceMethod, LeftOperand, Operator, Value, any, ops::BuiltIn};

/// The twins apply whether or not the user has imported the operators' traits, so the probe also calls the original's
/// name on this type. That returns `()` only if the trait is in scope.
pub struct ScopeTest;
/// What the call reaches otherwise, and returns.
pub struct NotImported;
/// What the probe calls the name on where no import is needed.
pub struct NoTest;

impl Deref for ScopeTest {
    type Target = NotImported;

    fn deref(&self) -> &NotImported {
        &NotImported
    }
}

macro_rules! scope_test {
    ($name:ident $method:ident($receiver:ty $(, $other:ty)?) $($output:ident)?) => {
        impl std::ops::$name$(<$other>)? for ScopeTest {
            $(type $output = ();)?

            fn $method(self: $receiver $(, _: $other)?) {}
        }

        impl NotImported {
            pub fn $method(&self $(, _: $other)?) -> Self {
                Self
            }
        }

        impl NoTest {
            pub fn $method(&self $(, _: $other)?) {}
        }
    };
}

/// No type meets the bound, so this only takes an operand whose type is unknown after an error.
impl<T: HasDeviceMethod> LeftOperand<T> {
    pub fn scope_test(self) -> NoTest {
        NoTest
    }
}

/// An operand that is no type parameter, whose bounds would give it the method. `Form` only keeps the impls apart.
pub trait NeedsImport<Form>: Sized {
    fn scope_test(self) -> ScopeTest {
        ScopeTest
    }
}

impl<T: BuiltIn> NeedsImport<[(); 0]> for LeftOperand<T> {}
impl<T: Declared> NeedsImport<[(); 1]> for LeftOperand<T> {}
impl<T> NeedsImport<[(); 2]> for LeftOperand<&T> {}
impl<T, const N: usize> NeedsImport<[(); 2]> for LeftOperand<[T; N]> {}
impl<T, Form> NeedsImport<(Form,)> for LeftOperand<&mut T> where LeftOperand<T>: NeedsImport<Form> {}

pub trait NeedsNoImport {
    fn scope_test(&self) -> NoTest {
        NoTest
    }
}

impl<T> NeedsNoImport for LeftOperand<T> {}

#[diagnostic::on_unimplemented(
    message = "on the host this is not the operator's method, since its trait is not imported",
    label = "not marked `#[device]`",
    note = "put `#[device]` on the trait that has this method, and on its impl"
)]
pub trait Imported {}

#[diagnostic::do_not_recommend]
impl Imported for () {}

pub fn require_import(_: impl Imported) {}

macro_rules! binary {
    ($($name:ident $method:ident $op:tt, $assign:ident $assign_method:ident $assign_op:tt;)*) => {$(
        #[library(extension = $name, through = Operator)]
        impl<A: std::ops::$name<B, Output: Value>, B> A {
            fn $method(self, other: B) -> <A as std::ops::$name<B>>::Output {
                self $op other
            }
        }

        #[library(extension = $assign, through = Operator)]
        impl<A: std::ops::$assign<B>, B> A {
            fn $assign_method(&mut self, other: B) {
                *self $assign_op other;
            }
        }

        scope_test!($name $method(Self, ()) Output);
        scope_test!($assign $assign_method(&mut Self, ()));
    )*};
}

binary! {
    Add add +, AddAssign add_assign +=;
    Sub sub -, SubAssign sub_assign -=;
    Mul mul *, MulAssign mul_assign *=;
    Div div /, DivAssign div_assign /=;
    Rem rem %, RemAssign rem_assign %=;
    BitAnd bitand &, BitAndAssign bitand_assign &=;
    BitOr bitor |, BitOrAssign bitor_assign |=;
    BitXor bitxor ^, BitXorAssign bitxor_assign ^=;
    Shl shl <<, ShlAssign shl_assign <<=;
    Shr shr >>, ShrAssign shr_assign >>=;
}

macro_rules! unary {
    ($($name:ident $method:ident $op:tt;)*) => {$(
        #[library(extension = $name, through = Operator)]
        impl<A: std::ops::$name<Output: Value>> A {
            fn $method(self) -> <A as std::ops::$name>::Output {
                $op self
            }
        }

        scope_test!($name $method(Self) Output);
    )*};
}

unary! {
    Neg neg -;
    Not not !;
}

/// What a probe has in scope around a call of one of these methods.
pub mod as_methods {
    pub use super::{NeedsImport as _, NeedsNoImport as _, NoOperator as _};
    pub use super::{
        ThroughAdd as _, ThroughAddAssign as _, ThroughBitAnd as _, ThroughBitAndAssign as _,
        ThroughBitOr as _, ThroughBitOrAssign as _, ThroughBitXor as _, ThroughBitXorAssign as _,
        ThroughDiv as _, ThroughDivAssign as _, ThroughMul as _, ThroughMulAssign as _, ThroughNeg as _,
        ThroughNot as _, ThroughRem as _, ThroughRemAssign as _, ThroughShl as _, ThroughShlAssign as _,
        ThroughShr as _, ThroughShrAssign as _, ThroughSub as _, ThroughSubAssign as _,
    };
}

macro_rules! no_operator {
    ($($unary:ident)*; $($binary:ident)*) => {
        /// Where the search for an operator of a user's type ends.
        pub trait NoOperator<T> {
            $(fn $unary<Lost>(&mut self, _: impl Sized) -> Lost where T: HasDeviceMethod {
                any()
            })*
            $(fn $binary<Lost>(&mut self, _: impl Sized, _: impl Sized) -> Lost where T: HasDeviceMethod {
                any()
            })*
        }
    };
}

no_operator! {
    neg_in_kernels not_in_kernels;
    add_in_kernels sub_in_kernels mul_in_kernels div_in_kernels rem_in_kernels
    bitand_in_kernels bitor_in_kernels bitxor_in_kernels shl_in_kernels shr_in_kernels
    add_assign_in_kernels sub_assign_in_kernels mul_assign_in_kernels
    div_assign_in_kernels rem_assign_in_kernels bitand_assign_in_kernels bitor_assign_in_kernels
    bitxor_assign_in_kernels shl_assign_in_kernels shr_assign_in_kernels
}

impl<T: Declared> NoOperator<T> for Operator<T> {}
