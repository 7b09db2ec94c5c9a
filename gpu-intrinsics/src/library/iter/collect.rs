//! The mirrors of `FromIterator` and `Extend`, for collections that do not allocate.

use std::iter::{Extend as Grows, FromIterator as Collects};

use gpu_macros::library;

#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot collect into a `{Self}`",
    note = "kernels cannot allocate, so fill an array in place of a `Vec`",
    note = "if the type is yours, put `#[device]` on its impl of `FromIterator`"
)]
pub trait FromIterator<A>: Collects<A> {
    fn from_iter<I: IntoIterator<Item = A>>(items: I) -> Self;
}

#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot extend a `{Self}`",
    note = "if the type is yours, put `#[device]` on its impl of `Extend`"
)]
pub trait Extend<A>: Grows<A> {
    fn extend<I: IntoIterator<Item = A>>(&mut self, items: I);
}

#[library]
#[diagnostic::do_not_recommend]
impl FromIterator<()> for () {
    fn from_iter<I: IntoIterator<Item = ()>>(items: I) {
        for () in items {}
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<C: FromIterator<A>, A> FromIterator<Option<A>> for Option<C> {
    fn from_iter<I: IntoIterator<Item = Option<A>>>(items: I) -> Option<C> {
        <Result<C, ()>>::from_iter(items.into_iter().map(|item| item.map_or(Err(()), Ok))).ok()
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<C: FromIterator<A>, A, E> FromIterator<Result<A, E>> for Result<C, E> {
    fn from_iter<I: IntoIterator<Item = Result<A, E>>>(items: I) -> Result<C, E> {
        let mut error = None;
        let all =
            C::from_iter(items.into_iter().map_while(|item| item.map_err(|met| error = Some(met)).ok()));
        error.map_or(Ok(all), Err)
    }
}

#[library]
pub(super) fn unzip<I: Iterator<Item = (A, B)>, A, B, C: Default + Extend<A>, D: Default + Extend<B>>(
    pairs: I,
) -> (C, D) {
    let (mut left, mut right) = (C::default(), D::default());
    for (a, b) in pairs {
        C::extend(&mut left, Some(a));
        D::extend(&mut right, Some(b));
    }
    (left, right)
}
