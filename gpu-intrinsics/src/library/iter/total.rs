//! The mirrors of `Sum` and `Product`.

use std::iter::{Product as Multiplies, Sum as Adds};

use gpu_macros::library;

use crate::semantics::{Value, ops::Arithmetic};

macro_rules! totals {
    ($($name:ident $real:ident $method:ident $operator:ident $op:tt $start:ident, $message:literal, $note:literal;)*) => {$(
        #[library]
        #[diagnostic::on_unimplemented(message = $message, note = $note)]
        pub trait $name<A = Self>: $real<A> {
            fn $method<I: Iterator<Item = A>>(items: I) -> Self;
        }

        /// What the host gives for no items, which for a sum of floats is -0.0.
        #[library]
        fn $start<S: $real<A>, A>() -> S {
            machine!(|m| Value::lift_host_value(&S::$method(std::iter::empty::<A>()), m))
        }

        #[library]
        #[diagnostic::do_not_recommend]
        impl<S: Arithmetic + $real + std::ops::$operator<Output = S>> $name for S {
            fn $method<I: Iterator<Item = S>>(items: I) -> S {
                items.fold($start::<S, S>(), |total, item| total $op item)
            }
        }

        #[library]
        #[diagnostic::do_not_recommend]
        impl<'a, S: Arithmetic + $real<&'a S> + std::ops::$operator<Output = S>> $name<&'a S> for S {
            fn $method<I: Iterator<Item = &'a S>>(items: I) -> S {
                items.fold($start::<S, &S>(), |total, item| total $op *item)
            }
        }

        #[library]
        #[diagnostic::do_not_recommend]
        impl<S: $name<A>, A> $name<Option<A>> for Option<S> {
            fn $method<I: Iterator<Item = Option<A>>>(items: I) -> Option<S> {
                <Result<S, ()>>::$method(items.map(|item| item.map_or(Err(()), Ok))).ok()
            }
        }

        #[library]
        #[diagnostic::do_not_recommend]
        impl<S: $name<A>, A, E> $name<Result<A, E>> for Result<S, E> {
            fn $method<I: Iterator<Item = Result<A, E>>>(items: I) -> Result<S, E> {
                let mut error = None;
                let total = S::$method(items.map_while(|item| item.map_err(|met| error = Some(met)).ok()));
                error.map_or(Ok(total), Err)
            }
        }
    )*};
}

totals! {
    Sum Adds sum Add + empty_sum, "a kernel cannot make a `{Self}` by summing `{A}`s", "put `#[device]` on the impl of `Sum`";
    Product Multiplies product Mul * empty_product, "a kernel cannot make a `{Self}` by multiplying `{A}`s", "put `#[device]` on the impl of `Product`";
}
