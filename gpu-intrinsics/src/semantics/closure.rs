//! Closures, and functions named as values.
//!
//! A closure is data, as in rustc: its captures, as a tree of pairs. Its code is in its type.

use std::marker::PhantomData;

use gpu_macros::inline_all;

use super::{
    Arguments, Call, Code, Direct, Frame, Handle, Lookup, Machine, NoSpare, Parameters, Place, Safe,
    Signature, Val, Value, Variable, Witness, any, assign, build, deref, field, held_as, inspect,
    place::copy, read, retype, run, witness,
};

/// What `Fn`, `FnMut` and `FnOnce` bounds become in a twin.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot call a `{Self}`",
    note = "pass a closure, or the name of a `#[device]` function"
)]
pub trait DeviceFn<P>: Value {
    type Output: Value;

    /// `A` is the values of the parameters.
    fn call_place<M: Machine, H: Handle<M>, A>(
        place: Place<M, Self, H>,
        arguments: A,
        m: &mut M,
    ) -> Val<M, Self::Output>;
}

impl<M, P, R> Call<M, P, R, ()> {
    /// Takes the closure to call, and gives a witness of its parameters.
    pub fn closure<F: DeviceFn<P, Output = R>>(self, _closure: &F) -> Witness<P> {
        any()
    }

    pub fn result(self) -> R {
        any()
    }
}

/// `place(arguments)`
#[inline_all]
pub fn call_closure<
    M: Machine,
    F: DeviceFn<P, Output = R>,
    H: Handle<M>,
    A: Arguments<M, P>,
    P: Parameters,
    R: Value,
>(
    (place, arguments): (Place<M, F, H>, A),
    _: Call<M, P, R, ()>,
    m: &mut M,
) -> Val<M, R> {
    F::call_place(place, arguments.pass(m), m)
}

macro_rules! references {
    ($($ty:ty),*) => {$(
        #[inline_all]
        impl<P, F: DeviceFn<P>> DeviceFn<P> for $ty {
            type Output = F::Output;

            fn call_place<M: Machine, H: Handle<M>, A>(place: Place<M, Self, H>, arguments: A, m: &mut M) -> Val<M, F::Output> {
                F::call_place(deref(place, m), arguments, m)
            }
        }
    )*};
}

references!(&F, &mut F);

/// A closure or a function, as a probe has it. Both are one type so that one impl can stand in for a user's
/// impl for any `F: Fn`, which neither meets.
pub struct KernelFn<K>(Witness<K>);

/// A closure with captures `E`, in a twin for the machine `M`. If it `MUTATES`, it owns variables that it
/// may assign to.
pub type Closure<M, P, R, E, C, const MUTATES: bool> = KernelFn<Written<M, P, R, E, C, MUTATES>>;
pub struct Written<M, P, R, E, C, const MUTATES: bool>(PhantomData<(M, P, R, E, C)>);

/// A function named as a value, and found by the [`Lookup`] `L`.
pub type Function<M, P, R, C, L> = KernelFn<Named<M, P, R, C, L>>;
pub struct Named<M, P, R, C, L>(PhantomData<(M, P, R, C, L)>);

copy!([K] KernelFn<K>);

held_as!([M, P, R, E: Value, C, const MUTATES: bool] Closure<M, P, R, E, C, MUTATES> => E);
held_as!([M, P, R, C, L] Function<M, P, R, C, L> => (), |_function| ());

/// Runs code that was written in a twin for the machine `Own`.
#[inline_all]
fn run_on<Own: Machine, M: Machine, C: Code<Own>, A, R: Value>(arguments: A, m: &mut M) -> Val<M, R> {
    // SAFETY: a closure is only ever called in the run that made it, so the machines are one.
    unsafe { retype(run::<Own, C, A, R>(witness(), arguments, retype(m))) }
}

#[inline_all]
impl<Own: Machine, P, R: Value, E: Value, C: Code<Own>, const MUTATES: bool> DeviceFn<P>
    for Closure<Own, P, R, E, C, MUTATES>
{
    type Output = R;

    fn call_place<M: Machine, H: Handle<M>, A>(
        place: Place<M, Self, H>,
        arguments: A,
        m: &mut M,
    ) -> Val<M, R> {
        inspect(E::read_place(place.handle, m), m, |captures, m| {
            let result = run_on::<Own, M, C, _, R>((captures, arguments), m);
            if const { MUTATES } {
                E::copy_place(captures, place.handle, m);
            }
            result
        })
    }
}

#[inline_all]
impl<Own: Machine, P, R: Value, C: Code<Own>, L: Lookup> DeviceFn<P> for Function<Own, P, R, C, L> {
    type Output = R;

    fn call_place<M: Machine, H: Handle<M>, A>(_: Place<M, Self, H>, arguments: A, m: &mut M) -> Val<M, R> {
        if const { L::IS_UNDER_UNMARKED_BOUND } {
            m.set_unmarked_bound(true);
        }
        run_on::<Own, M, C, A, R>(arguments, m)
    }
}

/// The closure that the probe passes around.
pub fn closure_of<const MUTATES: bool, M, P, R, E, C>(
    _: Call<M, P, R, C>,
    _: Witness<E>,
) -> Closure<M, P, R, E, C, MUTATES> {
    any()
}

impl<M, P, R, C> Call<M, P, R, C> {
    /// Takes the parameters and the result of a closure.
    pub fn defines(self, _: Witness<P>, _: Witness<R>) {}

    /// Takes the twin of a function that is named as a value, and gives what that returns.
    pub fn named<Arity, K: Safe, O, Q, T>(
        self,
        _: Witness<Q>,
        _twin: impl Twin<Signature<M, P, Q, NoSpare, K, O>, T, Arity>,
        _: Witness<O>,
    ) -> T {
        any()
    }

    pub fn function<L>(self, _lookup: L) -> Function<M, P, R, C, L> {
        any()
    }
}

/// A closure expression.
#[inline_all]
pub fn closure<const MUTATES: bool, M: Machine, P, R, E: Value, C: Fn(&mut M, Frame) + Copy>(
    captures: Val<M, E>,
    _: Witness<E>,
    _: Call<M, P, R, C>,
    _code: C,
) -> Val<M, Closure<M, P, R, E, C, MUTATES>> {
    // SAFETY: a closure is held as its captures are.
    unsafe { retype(captures) }
}

/// A function named as a value.
#[inline_all]
pub fn function<M: Machine, P, R, C, L: Lookup>(
    _: Call<M, P, R, C>,
    lookup: L,
    m: &mut M,
) -> Val<M, Function<M, P, R, C, L>> {
    if const { M::RECORDS } {
        lookup.check(m);
    }
    build(m, |_, _| ())
}

/// A twin of any arity, whose last parameter is `S`.
pub trait Twin<S, C, Arity> {}

macro_rules! twins {
    ($($first:ident $($rest:ident)*)?) => {
        impl<F, S, C, $($first, $($rest),*)?> Twin<S, C, ($($first, $($rest,)*)?)> for F
        where
            F: FnOnce($($first, $($rest,)*)? S) -> C,
        {
        }
        $(twins!($($rest)*);)?
    };
}

twins!(A0 A1 A2 A3 A4 A5 A6 A7);

/// Joins two captures, or two trees of them.
#[inline_all]
pub fn capture<M: Machine, A: Value, Rest: Value>(
    first: Val<M, A>,
    rest: Val<M, Rest>,
    m: &mut M,
) -> Val<M, (A, Rest)> {
    build(m, |pair, m| {
        let pair = Place::<M, (A, Rest), _>::sized(pair);
        assign(first, field::<0, 0, _, _, _, A>(pair, witness(), m), m);
        assign(rest, field::<0, 1, _, _, _, Rest>(pair, witness(), m), m);
    })
}

/// The two sides of a tree of captures.
#[inline_all]
pub fn captured<M: Machine, A: Value, Rest: Value>(
    list: Variable<M, (A, Rest)>,
    m: &mut M,
) -> (Variable<M, A>, Variable<M, Rest>) {
    (field::<0, 0, _, _, _, _>(list, witness(), m), field::<0, 1, _, _, _, _>(list, witness(), m))
}

/// The variable that a closure has borrowed.
#[inline_all]
pub fn borrowed<M: Machine, T: Value>(capture: Variable<M, &T>, m: &mut M) -> Variable<M, T> {
    super::local_referent(read(capture, m), m)
}

#[inline_all]
impl Frame {
    /// A closure's captures and arguments.
    pub fn captures<M: Machine, E: Value, P: Parameters>(
        self,
        _: Witness<E>,
        _: Witness<P>,
        _: &mut M,
    ) -> (Variable<M, E>, P::Values<M>) {
        let (captures, arguments): (Direct<M>, _) = self.read();
        (Place::sized(captures), arguments)
    }
}
