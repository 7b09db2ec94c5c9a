//! The methods that a type has only where a trait of another crate is imported, as glam's swizzles and `FloatExt`.
//!
//! Elsewhere the name means a method of the user's. So the twins are not on the type, but on a stand-in that the probe
//! takes if it has found no `#[device]` method. The probe then calls a *witness*, one method of the trait, twice. With
//! [`Absent`] in scope, that shows that the user's imports give it. With [`traits`], it is ambiguous unless the
//! import that gives it is the crate's.

use crate::semantics::{Frame, LibraryMethod, Machine, Value, any};

/// A type that gets methods from the trait for scalars if `LANES` is 1, and otherwise those of vectors of so many lanes.
pub trait Extended<const LANES: usize> {}

/// Where the search for a `#[device]` method has ended: at a reference if it has found none.
pub struct Receiver<R, const LANES: usize>(pub R);

impl<T: Extended<LANES>, const LANES: usize> Receiver<&T, LANES> {
    /// What the witness is called on, and the outcome and the receiver with which the probe goes on.
    pub fn choose<'a, O, R, S>(self, _: O, _: R, _stand_in: impl Fn(T) -> S) -> (T, LibraryMethod, &'a S) {
        any()
    }
}

/// Leaves any other call as it is.
pub trait OtherReceiver: Sized {
    fn choose<O, R, S>(self, outcome: O, reference: R, _: impl Fn(()) -> S) -> (Exempt, O, R) {
        (Exempt, outcome, reference)
    }
}

impl<R, const LANES: usize> OtherReceiver for Receiver<R, LANES> {}

/// The stand-in for a scalar.
pub struct StandIn<T>(pub T);

/// A vector, with the swizzles of `LEN` letters. Each is two bits of a `WORD`, the first the lowest.
pub trait Swizzle<const LEN: usize>: Value + 'static {
    /// The vector of `LEN` lanes.
    type Lanes: Value;

    fn pick_lanes<M: Machine, const WORD: usize>(m: &mut M, frame: Frame);
    fn replace_lanes<M: Machine, const WORD: usize>(m: &mut M, frame: Frame);
}

/// What has the witnesses without an import.
#[derive(Clone, Copy)]
pub struct Exempt;
/// What a witness returns if no import gives it.
pub struct NotImported;

macro_rules! witnesses {
    ($($name:ident)*) => {
        impl Exempt {
            $(pub fn $name(self) {})*
        }

        pub trait Absent {
            $(fn $name(&self) -> NotImported {
                NotImported
            })*
        }
    };
}

witnesses!(yyyy fract_gl);

impl<T> Absent for T {}

pub mod traits {
    #[cfg(feature = "glam")]
    pub use glam::{FloatExt as _, Vec2Swizzles as _, Vec3Swizzles as _, Vec4Swizzles as _};
}

#[diagnostic::on_unimplemented(
    message = "on the host this is not glam's method, since its trait is not imported",
    label = "not marked `#[device]`",
    note = "put `#[device]` on the trait that has this method, and on its impl"
)]
pub trait FromGlam {}

#[diagnostic::do_not_recommend]
impl<T: Value> FromGlam for T {}

pub fn require(_witness: impl FromGlam) {}
