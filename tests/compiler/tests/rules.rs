//! The verifier and the evaluator refuse what the IR does not allow, so that the other tests can rely on them.

use gpu_compiler::{
    Geometry,
    ir::{Stage, verify},
};
use gpu_compiler_tests::{Argument, Outcome, Undefined, evaluate, parse};

/// One statement a line, after the declaration of `@x`.
fn function(lines: &str) -> gpu_compiler::ir::Function {
    parse(&format!("@x = argument 0 mutable rank 1, size 4 of u32\n{}", lines.replace(" / ", "\n")))
        .unwrap()
        .function
}

#[test]
fn the_verifier_names_the_broken_rule() {
    for (stage, lines, rule) in [
        (Stage::Simplified, "block '0 { / %a: u32 = load @x[0] / } / store @x[0], %a", "not in scope"),
        (Stage::Simplified, "%a: u32 = add 1:u32, 1", "wrong type"),
        (Stage::Simplified, "%a: u32 = lt 1, 2", "wrong type"),
        (Stage::Simplified, "%a: u32 = sqrt 1:u32", "does not apply"),
        (Stage::Simplified, "%a: f64 = reinterpret 1:u32", "does not apply"),
        (Stage::Simplified, "store @x[0], 256:u8", "out of its type's range"),
        (Stage::Simplified, "store @x[0:i32], 1:u32", "an offset has the wrong type"),
        (Stage::Simplified, "block '0 { / } / exit '0", "outside its region"),
        (Stage::Simplified, "block '0 { / } / loop '0 { / }", "one label"),
        (Stage::Simplified, "%a: u32 = load @x[0] / set %a = 1:u32", "only a variable"),
        (Stage::Simplified, "%a: u64 = phi / set %a = 1, %a = 2", "set twice"),
        (Stage::Simplified, "%a: u32 = read @x[0]", "nothing writes"),
        (Stage::Simplified, "%a: u32 = phi / store %a[0], 1:u32", "no points-to set"),
        (Stage::Simplified, "print #0(1) / print #0(1, 2)", "number of words"),
        (Stage::Traced, "%a: u64 = phi", "at this stage"),
        (Stage::Simplified, "if true { / }", "at this stage"),
        (Stage::Structured, "%a: i32 = exact add 1:i32, 1:i32", "at this stage"),
        (Stage::Predicated, "vote", "at this stage"),
        (Stage::Predicated, "%a: bool = warp any_in_block true", "in lockstep"),
        (Stage::Predicated, "%a: bool = warp converged", "must replace it"),
    ] {
        let verdict = verify(&function(lines), stage);
        assert!(verdict.as_ref().is_err_and(|why| why.contains(rule)), "{lines}: {verdict:?}");
    }
}

#[test]
fn the_parser_names_the_line() {
    for (source, error) in [
        ("fence\nstore @x[0], 1", "line 2: `@x` is not defined"),
        ("loop '0 {\nfence", "line 2: `}` is missing"),
        ("%a: u64 = add 1, 2, 3", "line 1: `3` is too much"),
    ] {
        assert_eq!(parse(source).err().as_deref(), Some(error));
    }
}

/// Runs 3 × 3 threads, in blocks of 2 × 2, on nine zeros.
fn run(lines: &str) -> Result<(Outcome, Vec<u8>), Undefined> {
    let geometry = Geometry { blocks: [2, 2, 1], block: [2, 2, 1], threads: [3, 3, 1] };
    let mut arguments = [Argument { bytes: vec![0; 36], extents: [9, 0, 0] }];
    let outcome = evaluate(&function(lines), geometry, &mut arguments)?;
    Ok((outcome, arguments[0].bytes.iter().copied().step_by(4).collect()))
}

#[test]
fn the_evaluator_runs_each_thread_of_a_partial_block_once() {
    let lines = "%row: u64 = mul global_id.y, 3 / %i: u64 = add %row, global_id.x / %b: u32 = cast block_idx.y \
        / %v: u32 = add %b, 1:u32 / %old: u32 = atomic add @x[%i], %v";
    assert_eq!(run(lines), Ok((Outcome::default(), vec![1, 1, 1, 1, 1, 1, 2, 2, 2])));
}

#[test]
fn the_evaluator_finds_what_has_no_meaning() {
    for (lines, why) in [
        ("store @x[9], 1:u32", "may not write"),
        ("%a: u32 = load @x[-1:i32]", "may not read"),
        ("%a: i32 = exact add 2147483647:i32, 1:i32", "overflows"),
        ("loop '0 { / }", "does not end"),
    ] {
        assert!(run(lines).is_err_and(|undefined| undefined.0.contains(why)), "{lines}");
    }
    let (outcome, _) = run("%first: bool = eq thread_idx.x, 0 / if %first { / barrier / }").unwrap();
    assert!(outcome.divergence.is_some());
}
