//! The passes on the scalar IR that come before vectorising. Afterwards:
//!
//! - a value has one definition, and a loop's variables are used only inside it;
//! - an assignment comes directly before the exit, the loop or the end that it belongs to;
//! - the coordinates are those that the [`Walk`](super::Walk) supplies, and every access names its allocation;
//! - a shuffle names the lane that it reads, and has 32 bits;
//! - a transcendental function is left only where the host has to compute it.

mod coordinates;
mod counters;
mod devirtualise;
mod if_conversion;
mod loop_closing;
mod math;
mod peephole;
mod rewrite;
mod term;

pub use if_conversion::cost;
pub use rewrite::Claimed;

use super::Variant;
use crate::{
    analysis::proof::{Claim, Proof},
    ir::{self, Function, Stage, Stmt, ValueId},
    passes::{self, Observer, dead_code},
    signature::FloatMode,
};

pub fn run(
    function: &Function,
    proof: &Proof,
    variant: &Variant,
    floats: FloatMode,
    observer: Observer<'_>,
) -> Claimed {
    let holders =
        (0..function.values.len() as u32).map(|value| proof.holder(function, ValueId(value))).collect();
    let mut function = function.clone();
    passes::unit_strides::run(&mut function, proof);
    ir::visit_blocks(&mut function.body, &mut |block| {
        block.retain(
            |statement| !matches!(*statement, Stmt::Check { note, .. } if proof.has(Claim::Passes(note))),
        );
    });
    let passes: [(&str, &dyn rewrite::Pass); 6] = [
        ("peephole", &peephole::Peephole { floats, walk: variant.walk }),
        ("coordinates", &coordinates::Coordinates::new(variant)),
        ("devirtualise", &devirtualise::Devirtualise),
        ("if_conversion", &if_conversion::IfConversion),
        ("math", &math::Expansion),
        ("loop_closing", &loop_closing::LoopClosing),
    ];
    dead_code::run(&mut function);
    let mut claimed = Claimed { function, holders };
    for (name, pass) in passes {
        claimed = rewrite::run(claimed, pass);
        if name == "if_conversion" {
            counters::merge(&mut claimed.function);
        }
        if matches!(name, "devirtualise" | "if_conversion" | "loop_closing") {
            dead_code::run(&mut claimed.function);
        }
        passes::after(name, Stage::Simplified, &claimed.function, observer);
    }
    claimed
}
