//! From a trace to the IR that a back end takes. Each pass is one file, and they run in the order below.

pub mod check_elimination;
pub mod copy_elision;
pub mod dead_code;
pub mod dead_loops;
pub mod divergence_checks;
pub mod fault_guards;
mod fold;
pub mod loop_flattening;
pub mod loop_versioning;
pub mod lost_lane_checks;
pub mod narrowing;
pub mod partial_evaluation;
pub mod predication;
pub mod spin_loops;
pub mod structure;
pub mod unit_strides;
pub mod warp_check_elimination;
mod widening;

use crate::{
    analysis::{
        proof::{Claim, Proof},
        spin_loops as spins,
        waits::Waits,
    },
    ir::{Function, Stage},
    target::Target,
};

/// Is shown the function after each pass, with the name of the pass.
pub type Observer<'a> = &'a (dyn Fn(&str, &Function) + Sync);

/// Every pass ends with this.
#[cfg_attr(not(feature = "__verify"), expect(unused_variables))]
pub(crate) fn after(pass: &str, stage: Stage, function: &Function, observer: Observer<'_>) {
    observer(pass, function);
    #[cfg(feature = "__verify")]
    if let Err(why) = crate::ir::verify(function, stage) {
        panic!("the IR is wrong after `{pass}`: {why}\n{function:#}");
    }
}

/// Gives the form that proofs are about, in which all control flow is regions and exits.
///
/// `is_for_cpu` adds the changes to control flow that are otherwise left to a C compiler.
pub fn simplify(trace: Function, is_for_cpu: bool, observer: Observer<'_>) -> Function {
    after("trace", Stage::Traced, &trace, observer);
    let mut function = partial_evaluation::run(trace, is_for_cpu);
    after("partial_evaluation", Stage::Simplified, &function, observer);
    dead_code::run(&mut function);
    after("dead_code", Stage::Simplified, &function, observer);
    copy_elision::run(&mut function);
    after("copy_elision", Stage::Simplified, &function, observer);
    dead_loops::run(&mut function);
    after("dead_loops", Stage::Simplified, &function, observer);
    if is_for_cpu {
        loop_flattening::run(&mut function);
        after("loop_flattening", Stage::Simplified, &function, observer);
    }
    function
}

/// The passes that all variants of a kernel share. They keep the numbers of values and notes.
///
/// Returns where threads wait for one another in spin loops, if there are any.
pub fn complete(function: &mut Function, observer: Observer<'_>) -> Option<Waits> {
    structure::run(function);
    after("structure", Stage::Structured, function, observer);
    let loops = spins::find(function);
    let waits = (!loops.is_empty()).then(|| Waits::new(function, &loops));
    spin_loops::run(function, &loops);
    after("spin_loops", Stage::Structured, function, observer);
    lost_lane_checks::run(function);
    after("lost_lane_checks", Stage::Structured, function, observer);
    divergence_checks::run(function, false);
    after("divergence_checks", Stage::Structured, function, observer);
    waits
}

/// The passes that follow for one variant. They add no notes.
pub fn specialise(mut function: Function, target: Target, proof: &Proof, observer: Observer<'_>) -> Function {
    let proof = &mut proof.clone();
    let (has_full_warps, has_warp_instructions) =
        (proof.has(Claim::FullWarps), target.capabilities.warp_instructions);
    if has_full_warps {
        divergence_checks::run(&mut function, true);
    }
    if unit_strides::run(&mut function, proof) {
        after("unit_strides", Stage::Structured, &function, observer);
    }
    check_elimination::run(&mut function, proof);
    after("check_elimination", Stage::Structured, &function, observer);
    warp_check_elimination::run(&mut function, has_full_warps, target.capabilities.early_exit);
    after("warp_check_elimination", Stage::Structured, &function, observer);
    loop_versioning::run(&mut function, proof);
    after("loop_versioning", Stage::Structured, &function, observer);
    let mut function = narrowing::run(function, proof);
    dead_code::run(&mut function);
    after("narrowing", Stage::Narrowed, &function, observer);
    if predication::applies(&function, &function.body, has_warp_instructions) {
        predication::run(&mut function, has_warp_instructions, has_full_warps);
        after("predication", Stage::Predicated, &function, observer);
    }
    fault_guards::run(&mut function);
    after("fault_guards", Stage::Guarded, &function, observer);
    function
}
