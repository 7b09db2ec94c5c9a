//! Makes random kernels as IR, and compares the CPU back end's code for them with the reference evaluator.

#![cfg(unix)]

mod case;
mod compare;
mod data;
mod generate;
mod machine;
mod pages;
mod rival;

pub use case::Case;
pub use compare::{Ending, check_file, check_seed};
pub use generate::{Generated, generate};
pub use machine::{Compiler, Machine, Setting, Split, instruction_sets};
pub use pages::Pages;
