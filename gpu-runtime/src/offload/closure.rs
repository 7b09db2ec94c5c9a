//! Closures of the host that run on a device.
//!
//! A twin is generic over the machine, which a closure cannot be. Nor can it be an item, since only rustc knows the types that
//! it captures. So the macro writes the twin once for each machine, with the captures as its first parameters, in code that is
//! never run. Only their types are kept. Dead code is not borrow-checked, so the twins' lifetimes are free to be `'static`.

use std::{any::TypeId, marker::PhantomData};

use super::{capture::Captures, lend::Lends};
use crate::{
    algorithms::fused::{Operands, respell},
    in_kernels::{
        self, Code, Description, DeviceFn, Machine, Place, Val, Value, Witness, any, inspect, unit,
    },
    memory::Bindings,
};

pub type Traced = gpu_intrinsics::trace::Tracer;
pub type Watched = gpu_cpu::Thread<true>;
/// Only a `no_simd` kernel runs on it.
pub type Unwatched = gpu_cpu::Thread<false>;

/// Witnesses of a list of parameters and of a result.
pub type Inferred<P, R> = (Witness<P>, Witness<R>);

/// The code of a closure as a function, for the machine `M`.
pub fn twin_of<M, P, R, C: Code<M>>(_: Inferred<P, R>, _code: C) -> in_kernels::Function<M, P, R, C, ()> {
    any()
}

/// The function that some code returns, which has these parameters and this result.
pub fn function_of<P, R, F: DeviceFn<P, Output = R>>(_: Inferred<P, R>, _: Inferred<(), F>) -> F {
    any()
}

/// The witnesses of code that takes nothing.
pub fn returned_by<F>() -> Inferred<(), F> {
    any()
}

/// One function for each machine: [`Traced`], [`Watched`] and [`Unwatched`].
pub trait Twins {
    type Output: Value + 'static;

    /// `A` is the values of the parameters.
    fn call<M: Machine, A>(arguments: A, m: &mut M) -> Val<M, Self::Output>;
}

impl<P, R, C, L, W, U> Twins for (in_kernels::Function<Traced, P, R, C, L>, W, U)
where
    R: Value + 'static,
    in_kernels::Function<Traced, P, R, C, L>: DeviceFn<P, Output = R>,
    W: DeviceFn<P, Output = R>,
    U: DeviceFn<P, Output = R>,
{
    type Output = R;

    fn call<M: Machine, A>(arguments: A, m: &mut M) -> Val<M, R> {
        // A function has no cells, so it can be said to be anywhere.
        inspect(unit(m), m, |nowhere, m| {
            if const { M::RECORDS } {
                in_kernels::Function::<Traced, P, R, C, L>::call_place(Place::sized(nowhere), arguments, m)
            } else if TypeId::of::<M>() == TypeId::of::<Watched>() {
                W::call_place(Place::sized(nowhere), arguments, m)
            } else {
                U::call_place(Place::sized(nowhere), arguments, m)
            }
        })
    }
}

/// A closure with the captures `E`, the list of parameters `P` and the result `R`. `H` is its code on the host, and `D` its twins.
pub struct Closure<E, P, R, H, D>(pub(super) E, PhantomData<Witness<(P, R, H, D)>>);

/// All the parameters of a closure's code.
type Inputs<'a, E, P> = <<E as Captures>::Kinds as Lends<<E as Captures>::Parameters>>::Before<'a, P>;

impl<E: Captures, P, R, H, D> Closure<E, P, R, H, D> {
    /// The macro shows this value to its context before it writes the code, so that rustc knows the parameters by then.
    pub fn capturing(captures: E, _parameters: Witness<P>) -> Self {
        Self(captures, PhantomData)
    }

    /// Takes the user's code, for rustc to check, and then the types of its twins.
    pub fn defined_as<'a>(self, _code: H, _twins: impl FnOnce(Inferred<Inputs<'a, E, P>, R>) -> D) -> Self
    where
        E::Parameters: 'a,
        H: FnOnce(Inputs<'a, E, P>) -> R,
    {
        self
    }
}

impl<E: Captures, P, R, H, D> Operands for Closure<E, P, R, H, D> {
    type State<M: Machine> = <E::Kinds as Lends<E::Parameters>>::State<M>;

    fn describe(description: &mut Description) {
        E::Kinds::describe(description);
    }

    fn bind<'k>(&'k mut self, bindings: &mut Bindings<'k>) {
        self.0.bind(bindings);
    }

    fn receive<M: Machine>(next: &mut usize, m: &mut M) -> Self::State<M> {
        E::Kinds::receive(next, m)
    }
}

/// What the methods of [`Parallel`](super::Parallel) take where rayon's take an `Fn`.
pub trait Function: Operands {
    type Parameters;
    type Output: Value;
    type Static: Value + 'static;

    /// `A` is the values of the parameters.
    fn call<M: Machine, A>(state: Self::State<M>, arguments: A, m: &mut M) -> Val<M, Self::Output>;
}

impl<E: Captures, P, R: Value, H, D: Twins> Function for Closure<E, P, R, H, D> {
    type Parameters = P;
    type Output = R;
    type Static = D::Output;

    fn call<M: Machine, A>(captures: Self::State<M>, arguments: A, m: &mut M) -> Val<M, R> {
        respell(E::Kinds::call::<M, D, A>(captures, arguments, m), m)
    }
}
