//! Reports a type that kernels cannot hold once, where it comes into a function.
//!
//! Every use of such a type would fail a bound in the live copy. So the probe asks about it first, by a method that only
//! the other types have. The fallback returns a type `Lost` that nothing infers, after which rustc says no more.

use super::{PlaceType, Witness, any, witness};

impl<T: PlaceType + ?Sized> Witness<T> {
    #[inline(always)]
    pub fn admitted(self) -> Self {
        self
    }

    /// The same where the type has been reported already.
    pub fn if_admitted(self) -> Self {
        self
    }

    /// The same where the value that it is to see will be reported.
    pub fn expected(self) -> Self {
        self
    }
}

impl<T: ?Sized> Witness<T> {
    /// Another witness, unless this one is lost.
    #[inline(always)]
    pub fn and<U: ?Sized>(self) -> Witness<U> {
        witness()
    }

    /// The value, unless the witness is lost.
    #[inline(always)]
    pub fn pass<V>(self, value: V) -> V {
        value
    }
}

pub trait NotAdmitted<T: ?Sized> {
    fn admitted<Lost>(&self) -> Lost
    where
        T: UsableInKernels,
    {
        any()
    }

    fn if_admitted<Lost>(&self) -> Lost {
        any()
    }

    fn expected<Lost>(&self) -> Witness<Lost> {
        any()
    }
}

impl<T: ?Sized> NotAdmitted<T> for Witness<T> {}

/// Nothing implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    label = "a kernel cannot hold this type",
    note = "each struct or enum of your own needs `#[device]`",
    note = "kernels cannot allocate, so use an array or a slice in place of a `Vec`, a `Box` or a `String`",
    note = "for `glam`, `num-complex` or `half`, turn on the feature of that name in `gpu-runtime`"
)]
pub trait UsableInKernels {}
