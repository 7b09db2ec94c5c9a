//! The faults of `expect`, and of `unwrap` on a `Result`.
//!
//! A string that passes through a kernel is cut short, and takes code to copy. So the macro gives the twin of `expect` a
//! `()` in place of a literal, and hands what that returns to a [`Wrapper`], whose text never leaves the host.

use std::{
    fmt::{self, Debug, Write},
    ptr::NonNull,
};

use gpu_compiler::{FaultKind, scalar::op};
use gpu_macros::{inline_all, library};

use super::{option::payload, result::parts};
use crate::semantics::{
    Handle, Machine, MachineExt, Place, PlaceType, Prim, Val, Value, any, check, discriminant, field,
    formatted, inspect, loosely_formatted, message, only_payload, read, retype, witness,
};

/// The argument of `expect` on an `R`.
#[library(no_markers)]
pub trait Reason<R> {
    type Output;

    fn demand(self, wrapped: R) -> Self::Output;
}

#[library]
impl<R> Reason<R> for () {
    type Output = R;

    fn demand(self, wrapped: R) -> R {
        wrapped
    }
}

#[library]
impl<T> Reason<Option<T>> for &str {
    type Output = T;

    fn demand(self, option: Option<T>) -> T {
        if option.is_none() {
            panic!("{}", self);
        }
        payload(option)
    }
}

#[library]
impl<T, E> Reason<Result<T, E>> for &str {
    type Output = T;

    fn demand(self, result: Result<T, E>) -> T {
        let (failed, value, error) = parts(result);
        if failed {
            panic!("{}: {error:?}", self);
        }
        value
    }
}

/// A closure that captures nothing, and returns a literal.
pub trait Text: Fn() -> &'static str + Copy {}

impl<F: Fn() -> &'static str + Copy> Text for F {}

/// An `Option` or a `Result`.
pub trait Wrapper: Value {
    type Inner: Value;

    fn inner_or_fault<F: Text, M: Machine>(wrapped: Val<M, Self>, text: F, m: &mut M) -> Val<M, Self::Inner>;

    /// What a probe has in the place of that.
    fn inner(self) -> Self::Inner {
        any()
    }
}

#[inline_all]
impl<T: Value> Wrapper for Option<T> {
    type Inner = T;

    fn inner_or_fault<F: Text, M: Machine>(option: Val<M, Self>, text: F, m: &mut M) -> Val<M, T> {
        inspect(option, m, |option, m| {
            let message =
                message::<0, M, _, _>((), FaultKind::Panic, move |(), out| out.write_str(text()), m);
            check(Val(option.load::<bool>(m)), message, m);
            read(only_payload(Place::sized(option), m), m)
        })
    }
}

#[inline_all]
impl<T: Value, E: Value + Debug> Wrapper for Result<T, E> {
    type Inner = T;

    fn inner_or_fault<F: Text, M: Machine>(result: Val<M, Self>, text: F, m: &mut M) -> Val<M, T> {
        // SAFETY: these are the cells of a `Result`, as `parts` has it.
        inspect(unsafe { retype::<_, Val<M, (bool, T, E)>>(result) }, m, |whole, m| {
            let (failed, whole) = (whole.load::<bool>(m), Place::<M, (bool, T, E), _>::sized(whole));
            let fault_unless = |holds, m: &mut M| {
                let error = field::<0, 2, M, _, _, E>(whole, witness(), m);
                let tag = formatted(discriminant(error, m), m);
                let shown = (loosely_formatted(read(error, m), m), (tag, ()));
                let message = message::<2, M, _, _>(
                    shown,
                    FaultKind::Panic,
                    move |(error, (tag, ())), out| {
                        write!(out, "{}: ", text())?;
                        describe::<E>(&error, tag.into_scalar_word(), out)
                    },
                    m,
                );
                check(Val(holds), message, m);
            };
            // Only a string is worth a branch, which spares copying it while all is well.
            if const { E::Peeled::IS_STRING_SLICE } {
                m.when(failed, |m| fault_unless(m.constant(false), m));
            } else {
                fault_unless(m.unary::<op::Not, bool>(failed), m);
            }
            read(field::<0, 1, M, _, _, T>(whole, witness(), m), m)
        })
    }
}

/// Writes what is known of an error: all of one that has no bytes, the variant of an enum, or else `loosely`.
fn describe<E: Value + Debug>(loosely: &dyn Debug, tag: u64, out: &mut String) -> fmt::Result {
    let table = E::VARIANT_TABLE;
    match table.variants.iter().find(|variant| table.is_enum && variant.tag == tag) {
        // SAFETY: the type has no bytes, and is inhabited since the kernel had a value of it.
        _ if size_of::<E>() == 0 => write!(out, "{:?}", unsafe { NonNull::<E>::dangling().as_ref() }),
        Some(variant) => write!(out, "{}{}", variant.name, if variant.count > 0 { "(..)" } else { "" }),
        None => write!(out, "{loosely:?}"),
    }
}
