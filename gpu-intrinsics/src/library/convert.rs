//! Conversions, copies and defaults.

use gpu_macros::library;

use super::primitive::{cast, clone, default};

#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot convert `{T}` to `{Self}`",
    note = "put `#[device]` on the `From` impl"
)]
pub trait From<T> {
    fn from(value: T) -> Self;
}

#[library]
pub trait Into<T> {
    fn into(self) -> T;
}

use self::{From as Source, Into as Target};

#[library]
impl<A: 'static, B: Source<A>> Target<B> for A {
    fn into(self) -> B {
        B::from(self)
    }
}

#[library]
impl<T> Source<T> for T {
    fn from(value: T) -> T {
        value
    }
}

/// Between scalars, the original has checked that nothing is lost.
macro_rules! lossless {
    ($($from:ty: $($to:ty)*;)*) => {$($(
        #[library]
        impl Source<$from> for $to {
            fn from(value: $from) -> $to {
                cast(value)
            }
        }
    )*)*};
}

lossless! {
    bool: u8 i8 u16 i16 u32 i32 u64 i64 usize isize f32 f64;
    u8: u16 i16 u32 i32 u64 i64 usize isize f32 f64;
    i8: i16 i32 i64 isize f32 f64;
    u16: u32 i32 u64 i64 usize f32 f64;
    i16: i32 i64 isize f32 f64;
    u32: u64 i64 f64;
    i32: i64 f64;
    f32: f64;
}

#[library]
pub trait Clone {
    fn clone(&self) -> Self;
}

use self::Clone as Cloned;

#[library]
impl<T: std::clone::Clone> Cloned for T {
    fn clone(&self) -> T {
        clone(self)
    }
}

#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot make the default of `{Self}`",
    note = "put `#[device]` on the `Default` impl",
    note = "if it is derived, put `#[derive(DeviceCopy)]` or `#[device]` above that `#[derive]`"
)]
pub trait Default {
    fn default() -> Self;
}

use self::Default as Made;

#[library]
#[diagnostic::do_not_recommend]
impl<T: std::default::Default> Made for T {
    fn default() -> T {
        default()
    }
}

/// The traits that every probe has in scope.
pub(super) mod in_scope {
    pub use super::{Clone as _, Default as _, From as _, Into as _};
}
