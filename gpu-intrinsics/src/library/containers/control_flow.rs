//! `ControlFlow`, and what `?` does.

use std::ops::ControlFlow;

use gpu_macros::library;

use super::option::payload;
use crate::library::primitive::{recast, some_if};

/// What `?` applies to. As in `core`, the `Residual` is what remains of a value that ends the function.
#[library(no_markers)]
pub trait Try: FromResidual<<Self as Try>::Residual> {
    type Output;
    type Residual;

    fn from_output(output: Self::Output) -> Self;
    fn branch(self) -> ControlFlow<Self::Residual, Self::Output>;
}

/// What a function returns if `?` ends it.
#[library]
pub trait FromResidual<R> {
    fn from_residual(residual: R) -> Self;
}

/// `tried?` matches on this.
#[library]
pub fn branch<T: Try>(tried: T) -> ControlFlow<T::Residual, T::Output> {
    T::branch(tried)
}

/// What `?` returns for a `Break`. It takes that whole, so that the match needs no second test.
#[library]
pub fn from_residual<T: FromResidual<R>, R, C>(broken: ControlFlow<R, C>) -> T {
    T::from_residual(flow_parts(broken).2)
}

/// Whether it is `Break`, and both payloads, of which only one has a meaning.
#[library]
fn flow_parts<B, C>(flow: ControlFlow<B, C>) -> (bool, C, B) {
    recast(flow)
}

/// The inverse of that, which needs no branch.
#[library]
fn flow<B, C>(breaks: bool, output: C, residual: B) -> ControlFlow<B, C> {
    recast((breaks, output, residual))
}

#[library]
impl<T> Try for Option<T> {
    type Output = T;
    type Residual = ();

    fn from_output(output: T) -> Self {
        Some(output)
    }
    fn branch(self) -> ControlFlow<(), T> {
        flow(self.is_none(), payload(self), ())
    }
}

#[library]
impl<T> FromResidual<()> for Option<T> {
    fn from_residual(_: ()) -> Self {
        None
    }
}

#[library]
impl<T, E> Try for Result<T, E> {
    type Output = T;
    type Residual = E;

    fn from_output(output: T) -> Self {
        Ok(output)
    }
    fn branch(self) -> ControlFlow<E, T> {
        recast(self)
    }
}

#[library]
impl<T, E, F: From<E>> FromResidual<E> for Result<T, F> {
    fn from_residual(error: E) -> Self {
        Err(F::from(error))
    }
}

#[library]
impl<B, C> Try for ControlFlow<B, C> {
    type Output = C;
    type Residual = B;

    fn from_output(output: C) -> Self {
        ControlFlow::Continue(output)
    }
    fn branch(self) -> Self {
        self
    }
}

#[library]
impl<B, C> FromResidual<B> for ControlFlow<B, C> {
    fn from_residual(residual: B) -> Self {
        ControlFlow::Break(residual)
    }
}

#[library(extension = ControlFlowMethods)]
impl<B, C> ControlFlow<B, C> {
    fn is_break(&self) -> bool {
        flow_parts(*self).0
    }
    fn is_continue(&self) -> bool {
        !self.is_break()
    }
    fn break_value(self) -> Option<B> {
        some_if(self.is_break(), flow_parts(self).2)
    }
    fn continue_value(self) -> Option<C> {
        some_if(self.is_continue(), flow_parts(self).1)
    }

    fn map_break<T, F: FnOnce(B) -> T>(self, change: F) -> ControlFlow<T, C> {
        let (breaks, output, residual) = flow_parts(self);
        if breaks { ControlFlow::Break(change(residual)) } else { ControlFlow::Continue(output) }
    }

    fn map_continue<T, F: FnOnce(C) -> T>(self, change: F) -> ControlFlow<B, T> {
        ControlFlow::Continue(change(self?))
    }
}
