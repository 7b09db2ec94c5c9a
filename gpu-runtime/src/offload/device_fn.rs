//! The values that `device_fn!` makes.
//!
//! A closure that captures only plain data copies it, and is plain data itself. Any other borrows what it captures, and is only an
//! argument, for which a kernel gets the same type with slices in it.

use std::marker::PhantomData;

use gpu_compiler::Passing;
use gpu_macros::library;

use super::{
    capture::{Captured, Captures},
    closure::{Closure, Twins},
    lend::{Behind, Itself, Lends, Referent, Through},
};
use crate::{
    DeviceCopy,
    algorithms::{Combine, Map, fused::respell},
    device,
    in_kernels::{
        DeviceFn, Function, Handle, Indirect, Machine, Place, Val, Value, Whole, field, value, witness,
    },
    launch::Pass,
    memory::{Binding, Bindings},
};

/// A closure as a kernel has it: a list of parameters, and in `C` its `Code`.
#[device]
#[derive(Clone, Copy)]
pub struct DeviceClosure<E, C>(E, PhantomData<C>);

/// A closure's parameters, result, code on the host, twins and kinds of capture. A kernel can hold a `Function` of any types,
/// and can be passed a `PhantomData` of what it can hold.
type Code<P, R, H, D, K> = PhantomData<Function<K, P, R, H, D>>;

#[diagnostic::do_not_recommend]
impl<E: Value, P, R: Value, H, D: Twins, K: Lends<E>> DeviceFn<P> for DeviceClosure<E, Code<P, R, H, D, K>> {
    type Output = R;

    fn call_place<M: Machine, X: Handle<M>, A>(
        closure: Place<M, Self, X>,
        arguments: A,
        m: &mut M,
    ) -> Val<M, R> {
        let captures = field::<0, 0, _, _, _, E>(closure, witness(), m);
        let captures = K::within(Place::sized(Indirect(captures.handle.pointer(m))), m);
        respell(K::call::<M, D, A>(captures, arguments, m), m)
    }
}

/// A closure that borrows its captures `E`.
pub struct BorrowingClosure<E, C>(E, PhantomData<C>);

/// What ends its list of parameters. As it is not plain data, no two captures are passed as one operand.
type End = &'static [u8];

impl<'k, E: Captures<End> + 'k, C: Value> Pass<'k, DeviceClosure<E::Parameters, C>, Whole>
    for BorrowingClosure<E, C>
{
    fn pass(self, bindings: &mut Bindings<'k>) {
        self.0.bind(bindings);
        bindings.push(Binding::absent::<u8>(Passing::Constant));
        value(PhantomData::<()>, bindings);
    }
}

/// Whether the captures of some kinds are all copied.
pub trait Copying {
    /// [`Copies`] or [`Borrows`].
    type Mode;
}

pub enum Copies {}
pub enum Borrows {}

impl Copying for () {
    type Mode = Copies;
}

impl<Rest: Copying> Copying for (Itself, Rest) {
    type Mode = Rest::Mode;
}

impl<Rest> Copying for (Referent, Rest) {
    type Mode = Borrows;
}

impl<K, Rest> Copying for (Through<K>, Rest) {
    type Mode = Borrows;
}

impl<K, Rest> Copying for (Behind<K>, Rest) {
    type Mode = Borrows;
}

/// Makes a value of a list of captures and the code `C`.
pub trait IntoValue<Mode, C> {
    type Value;

    fn into_value(self) -> Self::Value;
}

impl<E, C> IntoValue<Borrows, C> for E {
    type Value = BorrowingClosure<E, C>;

    fn into_value(self) -> Self::Value {
        BorrowingClosure(self, PhantomData)
    }
}

impl<C> IntoValue<Copies, C> for () {
    type Value = DeviceClosure<(), C>;

    fn into_value(self) -> Self::Value {
        DeviceClosure((), PhantomData)
    }
}

impl<X: DeviceCopy, Rest, E, C> IntoValue<Copies, C> for (Captured<'_, X, Itself>, Rest)
where
    Rest: IntoValue<Copies, C, Value = DeviceClosure<E, C>>,
{
    type Value = DeviceClosure<(X, E), C>;

    fn into_value(self) -> Self::Value {
        DeviceClosure((*self.0.0, self.1.into_value().0), PhantomData)
    }
}

impl<E: Captures<Kinds: Copying>, P, R, H, D> Closure<E, P, R, H, D> {
    pub fn into_value(self) -> E::Value
    where
        E: IntoValue<<E::Kinds as Copying>::Mode, Code<P, R, H, D, E::Kinds>>,
    {
        self.0.into_value()
    }
}

/// The kinds of captures that are all copied.
pub trait Copied<E: Value>: Lends<E> {
    fn before<P>(captures: &E, parameters: P) -> Self::Before<'_, P>;
}

impl Copied<()> for () {
    fn before<P>((): &(), parameters: P) -> P {
        parameters
    }
}

impl<X: DeviceCopy, E: Value, Rest: Copied<E>> Copied<(X, E)> for (Itself, Rest) {
    fn before<P>((first, rest): &(X, E), parameters: P) -> Self::Before<'_, P> {
        Rest::before(rest, (first, parameters))
    }
}

/// A closure that the host can call too, as it can any `Map` or `Combine`.
pub trait Callable<P>: DeviceCopy + DeviceFn<P, Output: DeviceCopy> {
    fn call_on_host(&self, parameters: P) -> Self::Output;
}

impl<E, P, R, H, D, K> Callable<P> for DeviceClosure<E, Code<P, R, H, D, K>>
where
    Self: DeviceCopy,
    E: DeviceCopy,
    R: DeviceCopy,
    H: Copy + FnOnce(K::Before<'static, P>) -> R,
    D: Twins,
    K: Copied<E>,
{
    fn call_on_host(&self, parameters: P) -> R {
        const {
            assert!(
                size_of::<H>() == 0,
                "a variable that a closure for a device captures needs a name in lower case"
            )
        };
        // SAFETY: the code has no bytes. It is in the kernel language and returns plain data, so it keeps no reference.
        let (code, captures) = unsafe { (std::mem::zeroed::<H>(), &*std::ptr::from_ref(&self.0)) };
        code(K::before(captures, parameters))
    }
}

fn call_one<F: Callable<(A, ())>, A>(function: &F, a: A) -> F::Output {
    function.call_on_host((a, ()))
}

#[library]
fn call_one<F: Callable<(A, ())>, A>(function: &F, a: A) -> F::Output {
    function(a)
}

fn call_two<F: Callable<(A, (B, ()))>, A, B>(function: &F, a: A, b: B) -> F::Output {
    function.call_on_host((a, (b, ())))
}

#[library]
fn call_two<F: Callable<(A, (B, ()))>, A, B>(function: &F, a: A, b: B) -> F::Output {
    function(a, b)
}

/// The list of a closure's parameters, which takes the `Input` of a [`Map`] whole or as a pair.
#[device]
pub trait Takes<Input>: Sized {
    fn apply_to<F: Callable<Self>>(function: &F, input: Input) -> F::Output;
}

#[device]
impl<A> Takes<A> for (A, ()) {
    fn apply_to<F: Callable<Self>>(function: &F, input: A) -> F::Output {
        call_one(function, input)
    }
}

#[device]
impl<A, B> Takes<(A, B)> for (A, (B, ())) {
    fn apply_to<F: Callable<Self>>(function: &F, (a, b): (A, B)) -> F::Output {
        call_two(function, a, b)
    }
}

/// The list of parameters in a `Code`.
pub trait Signed {
    type Parameters: Value + 'static;
}

impl<P: Value + 'static, R, H, D, K> Signed for Code<P, R, H, D, K> {
    type Parameters = P;
}

#[device]
impl<E, C: Signed<Parameters: Takes<Input>>, Input> Map<Input> for DeviceClosure<E, C>
where
    Self: Callable<C::Parameters>,
{
    type Output = <Self as DeviceFn<C::Parameters>>::Output;

    fn apply(&self, input: Input) -> <Self as DeviceFn<C::Parameters>>::Output {
        <C::Parameters as Takes<Input>>::apply_to(self, input)
    }
}

/// An operation with its identity.
#[device]
#[derive(Clone, Copy)]
pub struct WithIdentity<T, F>(T, F);

pub fn with_identity<T, F: DeviceFn<(T, (T, ())), Output = T>>(identity: T, op: F) -> WithIdentity<T, F> {
    WithIdentity(identity, op)
}

#[device]
impl<T: DeviceCopy, F: Callable<(T, (T, ())), Output = T>> Combine<T> for WithIdentity<T, F> {
    fn identity(&self) -> T {
        self.0
    }

    fn combine(&self, left: T, right: T) -> T {
        call_two(&self.1, left, right)
    }
}

/// A function of the host, which takes its parameters as the list `P`.
pub trait Spread<P, R, Arity> {
    fn spread(self, parameters: P) -> R;
}

macro_rules! list {
    () => { () };
    ($first:ident $($rest:ident)*) => { ($first, list!($($rest)*)) };
}

macro_rules! arities {
    ($($first:ident $($rest:ident)*)?) => {
        #[allow(non_snake_case)]
        impl<F: FnOnce($($first, $($rest),*)?) -> R, R, $($first, $($rest),*)?> Spread<list!($($first $($rest)*)?), R, ($($first, $($rest,)*)?)> for F {
            fn spread(self, list!($($first $($rest)*)?): list!($($first $($rest)*)?)) -> R {
                self($($first, $($rest),*)?)
            }
        }
        $(arities!($($rest)*);)?
    };
}

arities!(A0 A1 A2 A3 A4 A5 A6 A7);
