//! What each construct of Rust means on a machine. The macros lower a function to calls of this module.
//!
//! A function's *twin* holds two copies of its body. The *probe* is the user's code, never run, in
//! which [`Witness`]es pick up the types that rustc infers. The *live* copy does the same work through
//! the functions here, on any [`Machine`]. They reduce all of Rust's types, places, patterns and calls
//! to the machine's few scalar operations, so the machines agree by construction.
//!
//! Every function that generated code calls takes the machine last, so that its arguments can be
//! nested calls that use the machine too.
//!
//! Nothing here can run without a machine, and only an `unsafe impl` of [`Entry`] is handed one. The
//! functions rely on being called as the macros call them: for code that rustc accepted as plain Rust.

mod admission;
mod aggregate;
mod autoderef;
mod call;
mod closure;
mod constant;
mod constructor;
mod derived;
mod device_copy;
mod entry;
mod identity;
mod inherent;
mod lookup;
mod machine;
mod message;
pub mod ops;
mod place;
mod prim;
mod reference;
mod rival;
mod scalar;
mod sequence;
mod slice_parameter;
mod value;
mod warp;
mod witness;

pub use admission::*;
pub use aggregate::*;
pub use autoderef::*;
pub use call::*;
pub use closure::*;
pub use constant::*;
pub use constructor::*;
pub use derived::*;
pub use device_copy::*;
pub use entry::*;
pub use gpu_macros::with_expansions;
pub use identity::*;
pub use inherent::*;
pub use lookup::*;
pub use machine::*;
pub use message::*;
pub use place::*;
pub use prim::Prim;
pub use reference::*;
pub use rival::*;
pub use scalar::*;
pub use sequence::*;
pub use slice_parameter::*;
pub use value::*;
pub use warp::*;
pub use witness::*;

/// The traits that every probe has in scope.
pub(crate) mod in_scope {
    pub use super::{
        AnyLevel as _, Constructs as _, IndexingBound as _, IndexingTarget as _, LastLevel as _,
        NotAdmitted as _, NotConstructor as _, NotIndexing as _, NotShown as _, OnBoundedType as _,
        OnKnownType as _, OwnLevel as _, PassLevel as _, PlainBase as _, UnsizedLevel as _, Wrapped as _,
        ops::Overloaded as _,
    };
}
