//! Calls.
//!
//! A function's twin has the function's parameters and one more, a [`Signature`]. It is never called:
//! the probe mentions it so that rustc resolves the path or the method, infers the generic arguments and
//! coerces the rest. What it returns is the type of its [`Code`], which the live copy then runs.

use std::{marker::PhantomData, mem::MaybeUninit};

use gpu_macros::inline_all;

use super::{Access, Lookup, Machine, Val, Value, Witness, any, coerce, place::copy, witness};

/// The live copy of a function or a closure: a Rust closure that captures only witnesses.
pub trait Code<M>: Fn(&mut M, Frame) + Copy + 'static {}

impl<M, F: Fn(&mut M, Frame) + Copy + 'static> Code<M> for F {}

/// Gives a closure the signature of [`Code`].
#[inline(always)]
pub fn code<M, F: Fn(&mut M, Frame) + Copy>(code: F) -> F {
    code
}

/// The one value of a closure type that captures nothing but witnesses.
#[inline(always)]
pub(super) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "two variables of one name, made by a macro, meet in this closure") };
    // SAFETY: the type has no bytes, and is inhabited since a value of it was written in the source.
    unsafe { std::mem::zeroed() }
}

/// A call's arguments and the room for its result.
///
/// They are untyped because a twin's return type cannot spell the elided lifetimes of its parameters.
/// Both sides take their types from the same signature.
#[derive(Clone, Copy)]
pub struct Frame {
    arguments: *const (),
    result: *mut (),
}

#[inline_all]
impl Frame {
    pub fn arguments<M: Machine, P: Parameters>(self, _: Witness<P>, _: &mut M) -> P::Values<M> {
        self.read()
    }

    pub(super) fn read<A>(self) -> A {
        // SAFETY: `run` put a value of this type there.
        unsafe { self.arguments.cast::<A>().read() }
    }

    pub fn finish<M: Machine, A: Value, R: Value>(self, value: Val<M, A>, ty: Witness<R>, m: &mut M) {
        let value = coerce(value, ty, m);
        // SAFETY: `run` made room for a value of this type.
        unsafe { self.result.cast::<Val<M, R>>().write(value) }
    }
}

/// Runs code whose parameters and result are known to be `A` and `R`.
#[inline_all]
pub fn run<M: Machine, C: Code<M>, A, R: Value>(_: Witness<C>, arguments: A, m: &mut M) -> Val<M, R> {
    // A recorder comes back from a function that always panics, and all zeros is one of its values.
    let mut result =
        if const { M::RECORDS } { MaybeUninit::zeroed() } else { MaybeUninit::<Val<M, R>>::uninit() };
    m.run_code::<C>(Frame { arguments: (&raw const arguments).cast(), result: result.as_mut_ptr().cast() });
    // SAFETY: on any other machine, code that returns has called `Frame::finish`.
    unsafe { result.assume_init() }
}

/// For [`Machine::run_code`], which a machine may do through a pointer to this.
#[inline]
pub fn invoke<M: Machine, C: Code<M>>(m: &mut M, frame: Frame) {
    conjure::<C>()(m, frame);
}

/// Runs a part of a long function, which rustc then checks by itself.
#[inline(always)]
pub fn apart<M, R>(part: impl FnOnce(&mut M) -> R, m: &mut M) -> R {
    part(m)
}

/// The type of a twin's code, from a closure that is never called.
#[inline(always)]
pub fn code_of<C>(_twin: impl FnOnce() -> C) -> Witness<C> {
    witness()
}

/// Parameter types, as a list `(First, (Second, ()))`.
pub trait Parameters {
    type Values<M: Machine>;
}

impl Parameters for () {
    type Values<M: Machine> = ();
}

impl<T: Value, Rest: Parameters> Parameters for (T, Rest) {
    type Values<M: Machine> = (Val<M, T>, Rest::Values<M>);
}

/// A list of values that coerce to the parameters `P`.
pub trait Arguments<M: Machine, P: Parameters> {
    fn pass(self, m: &mut M) -> P::Values<M>;
}

#[inline_all]
impl<M: Machine> Arguments<M, ()> for () {
    fn pass(self, _: &mut M) {}
}

#[inline_all]
impl<M: Machine, A: Value, T: Value, Rest: Arguments<M, P>, P: Parameters> Arguments<M, (T, P)>
    for (Val<M, A>, Rest)
{
    fn pass(self, m: &mut M) -> (Val<M, T>, P::Values<M>) {
        (coerce(self.0, witness(), m), self.1.pass(m))
    }
}

/// A twin's last parameter, which tells the call what the others are.
///
/// A twin names the types of `impl Trait` parameters, so a turbofish must cover them. Every generic twin
/// has four such type parameters, and `Spare` fixes the ones that it does not use.
///
/// `Safety` is [`Checked`] or [`Unchecked`]. A free function's `Pointer` is one that the original coerces to. A trait's
/// function has an [`OfTrait`](super::OfTrait) there.
pub struct Signature<M, P, R, Spare, Safety, Pointer>(
    PhantomData<Witness<(M, P, R, Spare)>>,
    PhantomData<(Safety, Witness<Pointer>)>,
);

pub type NoSpare = ((), (), (), ());

/// The original is a safe function.
pub enum Checked {}
/// The original is an `unsafe fn`. The twin is not, since its body must not count as an `unsafe` block.
pub enum Unchecked {}

/// Keeps safe code from an unchecked twin, even if it should ever be given the wrong one.
#[diagnostic::on_unimplemented(
    message = "in a kernel this would call an `unsafe` function",
    label = "this is not in an `unsafe` block",
    note = "if it means a safe function of yours with the same name, put `#[device]` on its impl and on its trait"
)]
pub trait Safe {}

#[diagnostic::do_not_recommend]
impl Safe for Checked {}

/// What the twin of a function that returns an `impl Trait` does: the type of its own result, and its code.
pub struct Opaque<C, R>(pub Witness<R>, pub C);

/// The same for a function that returns `!`. No trait can be implemented for that, so its code returns a [`Never`].
pub struct Diverges<C>(pub C);

pub enum Never {}

super::held_as!([] Never => ());

/// What a twin has returned. Its `result` gives what the function would have, and takes the result's type as the twin's
/// [`Signature`] has it.
pub struct Returned<T>(pub T);

/// rustc also takes this if it does not know the type yet, as for `Default::default()`.
impl<C: Copy> Returned<C> {
    pub fn result<M, P, R>(self, _: Call<M, P, R, C>, _: Witness<R>) -> R {
        any()
    }
}

/// The same for the other two kinds of twin.
pub trait Wrapped<C, R>: Sized {
    type InSignature;
    type InProbe;

    fn result<M, P>(self, _: Call<M, P, R, C>, _: Witness<Self::InSignature>) -> Self::InProbe {
        any()
    }
}

impl<C, R> Wrapped<C, R> for Returned<Opaque<C, R>> {
    type InSignature = ();
    type InProbe = R;
}

impl<C> Wrapped<C, Never> for Returned<Diverges<C>> {
    type InSignature = Never;
    type InProbe = <fn() -> ! as Nullary>::Output;
}

/// Names the type `!`, which stable Rust can only write as a function's result.
pub trait Nullary {
    type Output;
}

impl<T> Nullary for fn() -> T {
    type Output = T;
}

/// One call in the source.
pub struct Call<M, P, R, C>(PhantomData<Witness<(M, P, R, C)>>);

copy!([M, P, R, C] Call<M, P, R, C>);

impl<M, P, R, C> Call<M, P, R, C> {
    pub fn signature<Q, K: Safe, O>(
        self,
        _result: Witness<Q>,
        _pointer: Witness<O>,
    ) -> Signature<M, P, Q, NoSpare, K, O> {
        any()
    }

    /// The same for a call in an `unsafe` block or function, or in the library.
    pub fn any_signature<Q, K, O>(
        self,
        _result: Witness<Q>,
        _pointer: Witness<O>,
    ) -> Signature<M, P, Q, NoSpare, K, O> {
        any()
    }
}

#[inline_all]
impl<M, First: Value, Rest, R, C> Call<M, (First, Rest), R, C> {
    pub fn receiver(self) -> Witness<First> {
        witness()
    }

    pub fn receiver_access(self) -> Access {
        Access { writes: First::IS_MUTABLE_REFERENCE, borrows: First::REFERENCE_DEPTH > 0 }
    }
}

#[inline_all]
pub fn call<M: Machine, A: Arguments<M, P>, P: Parameters, R: Value, C: Code<M>, L: Lookup>(
    arguments: A,
    _: Call<M, P, R, C>,
    lookup: L,
    m: &mut M,
) -> Val<M, R> {
    let arguments = arguments.pass(m);
    if const { M::RECORDS } {
        lookup.check(m);
    }
    run(witness::<C>(), arguments, m)
}
