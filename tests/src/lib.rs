//! The harness that runs one test on every back end, and keeps count of those that were missing.
//!
//! `cargo xtask test` sets the back ends up and reads the count. `docs/testing.md` has the rest.

mod backend;
pub mod cuda_double;
mod manual;
mod record;

pub use backend::Backend;
pub use record::is_present;

/// Makes a test of each function for each [`Backend`], named like `name::opencl`.
///
/// A function's attributes, such as `#[ignore]` or `#[cfg]`, apply to its tests too.
///
/// ```
/// use gpu_runtime::prelude::*;
///
/// gpu_tests::on_every_backend! {
///     fn zeros_are_zero(device: &Device) -> gpu_runtime::Result<()> {
///         assert_eq!(device.zeros::<u8>(2)?.to_vec()?, [0, 0]);
///         Ok(())
///     }
/// }
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! on_every_backend {
    ($($items:tt)*) => {
        $crate::on_backends! { [cpu, emulator, opencl, cuda] $($items)* }
    };
}

/// Like [`on_every_backend!`], for the back ends listed first: `on_backends! { [opencl, cuda] fn … }`.
/// `cpu` stands for all the instruction sets.
#[macro_export]
macro_rules! on_backends {
    (@tests [$($backend:ident),+] $attributes:tt $name:ident) => {
        $($crate::on_backends! { @test $backend $attributes $name })+
    };
    (@test cpu $attributes:tt $name:ident) => {
        $crate::on_backends! { @tests [cpu_baseline, cpu_avx2, cpu_avx512, cpu_neon] $attributes $name }
    };
    (@test $backend:ident [$($attribute:tt)*] $name:ident) => {
        #[test]
        $($attribute)*
        fn $backend() {
            $crate::Backend::named(stringify!($backend)).run(super::$name);
        }
    };
    ($backends:tt $($(#[$($attribute:tt)*])* fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {
        $(
            $(#[$($attribute)*])*
            fn $name $parameters -> $result $body

            #[allow(unfulfilled_lint_expectations)]
            mod $name {
                $crate::on_backends! { @tests $backends [$(#[$($attribute)*])*] $name }
            }
        )*
    };
}
