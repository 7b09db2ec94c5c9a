//! The macros of `gpu-runtime`. Use them through that crate.
//!
//! `item` turns functions, impls, traits and types into their twins. It has `signature` make a twin's signature, and
//! `lower` turn its body into calls of `gpu-intrinsics`. `check` holds the rules on barriers and recursion.

mod argument;
mod cfg;
mod check;
mod context;
mod errors;
mod fragments;
mod hiding;
mod inline_all;
mod item;
mod limits;
mod lower;
mod marking;
mod mirror;
mod names;
mod offload;
mod options;
mod signature;
mod source;
mod standard;
mod syntax;
#[cfg(test)]
mod tests;

use options::{Options, Role};
use proc_macro::TokenStream;

/// Makes a function a kernel: calling it gives a `Launch`, which runs it once for each thread of a grid.
///
/// | Option | Meaning |
/// |---|---|
/// | `fuse` | A multiplication and an addition may round once, in the kernel and all that it calls. |
/// | `fast_math` | The same, and the device may use its fast, less exact math. |
/// | `no_simd` | The CPU runs it one thread at a time, as scalar code. Results are the same. |
/// | `crate = path` | Where `gpu_runtime` is, if it is renamed or re-exported. |
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(Role::Kernel, options.into(), item.into()).into()
}

/// Makes a function, a method, an impl, a trait, a type or a `macro_rules!` usable in kernels. It stays ordinary Rust on
/// the host. On an inline module it marks all that is inside.
///
/// | Option | Meaning |
/// |---|---|
/// | `skip` | In a marked module or impl: this item is only for the host. |
/// | `for_slices` | On a trait: it can be implemented for `[T]`. The host can then have no `dyn` of it. |
/// | `crate = path` | Where `gpu_runtime` is, if it is renamed or re-exported. |
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(Role::Device, options.into(), item.into()).into()
}

/// Lets a `Copy` struct or enum of plain data be a kernel's argument and a buffer's element.
///
/// `#[device_copy(crate = path)]` says where `gpu_runtime` is, if it is renamed or re-exported.
#[proc_macro_derive(DeviceCopy, attributes(device_copy))]
pub fn derive_device_copy(item: TokenStream) -> TokenStream {
    item::derive(item.into()).into()
}

/// Runs a chain of rayon's methods on a device, as one kernel. It gives a `Result` of what rayon would give.
///
/// ```text
/// let energy: f32 = offload!(&device, bodies.par_iter().map(|b| 0.5 * b.mass * b.speed * b.speed).sum())?;
/// ```
///
/// | Part | Methods |
/// |---|---|
/// | Source | `par_iter`, `par_iter_mut`, `par_chunks` with its `_mut` and `_exact` forms, and `par_windows`, on a slice, an array, a `Vec`, a `Buffer` or a view; `into_par_iter` on those and on a range |
/// | Adapter | `map`, `zip`, `enumerate`, `filter`, `filter_map`, `copied`, `cloned`, `rev`, `skip`, `take`, `step_by`, and hints such as `with_min_len` |
/// | End | `for_each`, `try_for_each`, `sum`, `product`, `count`, `reduce`, `min`, `max` and their `_by` and `_by_key` forms, `any`, `all`, `find_first`, `position_first`, `collect` |
/// | Sort | `par_sort`, `par_sort_unstable` and their `_by_key` forms |
///
/// Closures are in the kernel language. They can capture plain data, slices, `Vec`s and buffers, and cannot write to what they
/// capture, so there is no way to race. A panic is an `Err`.
///
/// | Form | Meaning |
/// |---|---|
/// | `offload!(&device, chain)` | Waits, and returns the result. |
/// | `offload!(&device, chain => &mut buffer)` | Waits, and leaves the result of `sum`, `product`, `count`, `reduce` or `collect` in a buffer. |
/// | `offload!(&stream, chain => &mut buffer)` | Queues the same. |
/// | `offload!(&stream, chain)` | Queues a `for_each` or a sort. |
/// | `offload!(crate = path, ..)` | Says where `gpu_runtime` is, if it is renamed or re-exported. |
#[proc_macro]
pub fn offload(arguments: TokenStream) -> TokenStream {
    offload::offload(arguments.into()).into()
}

/// Makes a closure, or the path of a `#[device]` function, into a value that a device can call.
///
/// | Form | Is taken by |
/// |---|---|
/// | `device_fn!(\|x\| x * k)`, `device_fn!(square)` | A kernel's `impl Fn` parameter, and `algorithms` as a `Map` |
/// | `device_fn!(1, \|a, b\| a * b)`, `device_fn!(0, u32::max)` | `algorithms` as a `Combine`, whose identity comes first |
///
/// The closure captures as one in [`offload!`] does. If it captures only plain data it copies that, and is `DeviceCopy`, as
/// `algorithms` requires. Otherwise it borrows. A first argument `crate = path` says where `gpu_runtime` is.
#[proc_macro]
pub fn device_fn(arguments: TokenStream) -> TokenStream {
    offload::device_fn(arguments.into()).into()
}

/// `#[device]` for the library in `gpu-intrinsics`. It emits only twins, so the code is not borrow-checked,
/// and faults are put down to the user's call. A body of `machine!(|m| ..)` is the live copy itself.
///
/// | Option | Meaning |
/// |---|---|
/// | `host` | Also emit the item. A free function's body becomes a panic, as for an intrinsic. |
/// | `local_self` | `&mut self` points into a variable, and `self` names that place. |
/// | `extension = Name` | The inherent impl is on a type of `core`, and becomes a trait of this name. |
/// | `through = Name` | A second trait gives its methods to this stand-in from `semantics::lookup`. |
/// | `no_markers` | The trait's markers are in another trait, so that a bound does not bring them. |
/// | `provided` | The function is a provided method of a trait that is not marked as a whole. |
#[doc(hidden)]
#[proc_macro_attribute]
pub fn library(options: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(Role::Library, options.into(), item.into()).into()
}

/// Lets kernels use types of `core`, from copies of their definitions. `struct Tuple<A, B>(A, B);` is a tuple.
#[doc(hidden)]
#[proc_macro]
pub fn foreign_values(items: TokenStream) -> TokenStream {
    item::foreign(items.into(), &Options::new(Role::Library)).into()
}

/// What `gpu_runtime::argument!` calls.
#[doc(hidden)]
#[proc_macro]
pub fn compound_argument(tokens: TokenStream) -> TokenStream {
    argument::expand(tokens.into()).into()
}

/// What the macro of a `#[device]` trait calls, to check the default methods that an impl leaves out.
#[doc(hidden)]
#[proc_macro]
pub fn check_defaults(tokens: TokenStream) -> TokenStream {
    hiding::defaults::check(tokens.into()).into()
}

/// What the last of the `#[device]` macros in an item calls, with all their expansions.
#[doc(hidden)]
#[proc_macro]
pub fn with_expansions(tokens: TokenStream) -> TokenStream {
    item::with_expansions(tokens.into()).into()
}

/// The most scalars that a message can show.
#[doc(hidden)]
#[proc_macro]
pub fn max_message_words(_: TokenStream) -> TokenStream {
    quote::ToTokens::into_token_stream(lower::MAX_WORDS).into()
}

/// Puts `#[inline]` on every function and closure of an item that does not say how it is to be inlined.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn inline_all(_: TokenStream, item: TokenStream) -> TokenStream {
    inline_all::expand(item.into()).into()
}
