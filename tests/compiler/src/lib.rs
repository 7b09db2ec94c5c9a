//! What the compiler's tests share: a parser for the IR's printed form, and an evaluator that defines its meaning.

mod evaluate;
mod memory;
mod parse;

pub use evaluate::{Event, Outcome, Undefined, evaluate, evaluate_trace};
pub use memory::{Argument, Arguments};
pub use parse::{Parsed, parse, parse_word};
