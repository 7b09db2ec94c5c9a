//! The tests that rustdoc runs: the manual's page on other crates, and programs that must not compile.

#![cfg(doctest)]

#[doc = include_str!("../../../docs/crates.md")]
struct Manual;

/// Without `FloatExt` in scope, `lerp` is the user's, which kernels cannot call.
///
/// ```compile_fail,E0277
/// # use gpu_runtime::prelude::*;
/// trait Lerp: Sized {
///     fn lerp(self, _end: Self, _t: Self) -> Self {
///         self
///     }
/// }
/// impl Lerp for f32 {}
///
/// #[kernel]
/// fn blend(x: &mut f32) {
///     *x = x.lerp(1.0, 0.5);
/// }
/// ```
///
/// The same holds if the user's trait has the method by which a probe looks for glam's.
///
/// ```compile_fail,E0034
/// # use gpu_runtime::prelude::*;
/// trait Swizzle: Sized {
///     fn yyyy(self) -> glam::Vec4 {
///         glam::Vec4::ZERO
///     }
/// }
/// impl Swizzle for glam::Vec4 {}
///
/// #[kernel]
/// fn spread(v: &mut glam::Vec4) {
///     *v = v.yyyy();
/// }
/// ```
struct Namesakes;
