//! From a trace to the IR that is printed. Each pass is one file, and they run in this order.

mod contain;
mod dead_code;
mod evaluate;
mod fold;
mod structure;
mod waiting;

use crate::ir::Function;

/// Returns the function, and whether its threads may wait for one another on atomics.
pub fn run(trace: Function) -> (Function, bool) {
    let mut function = evaluate::run(trace);
    dead_code::run(&mut function);
    structure::run(&mut function);
    let waits = waiting::run(&mut function);
    contain::run(&mut function);
    (function, waits)
}
