//! The scalar types and operations that every machine offers, and what each operation means.

pub mod eval;
pub mod op;
mod types;

pub use op::{AtomicOp, Op, Operation};
pub use types::{Type, Word};
