//! `cargo xtask fuzz --namesakes`: calls that a planted function may take over, against plain Rust.

use std::{collections::BTreeMap, ops::Range};

use anyhow::{Context, Result, ensure};
use gpu_fuzz::namesake::{PRELUDE, Planted, unmarked};
use xshell::{Shell, cmd};

use super::batch::Builder;

pub fn run(sh: &Shell, builder: &Builder, seeds: Range<u64>, batch: usize) -> Result<()> {
    let (all, mut tally) = (Vec::from_iter(seeds.map(Planted::new)), BTreeMap::<_, usize>::new());
    for programs in all.chunks(batch) {
        let mut programs: Vec<_> = programs.iter().collect();
        build(builder, &mut programs, false)?;
        let mut verdicts: BTreeMap<_, _> =
            programs.iter().map(|it| (it.seed, "refused".to_owned())).collect();
        let valid = programs.clone();
        build(builder, &mut programs, true)?;
        let executable = builder.executable();
        for line in cmd!(sh, "{executable}").quiet().read()?.lines() {
            let (seed, verdict) = line.split_once(' ').context("the batch printed no verdict")?;
            verdicts.insert(seed.parse()?, verdict.into());
        }
        for program in valid {
            let verdict = &verdicts[&program.seed];
            if verdict == "differs" {
                println!("seed {} differs:\n{}\n", program.seed, program.source(true));
            }
            *tally
                .entry((if program.is_marked { "marked" } else { "unmarked" }, verdict.clone()))
                .or_default() += 1;
        }
    }
    tally.iter().for_each(|((kind, verdict), count)| println!("{kind:<10}{verdict:<9}{count:>6}"));
    ensure!(tally.keys().all(|(_, verdict)| verdict != "differs"), "some kernels differ from plain Rust");
    ensure!(tally.keys().any(|(_, verdict)| verdict == "same"), "no kernel ran");
    Ok(())
}

/// Drops the programs that have errors until the rest compile. One error can hide another of a later pass.
fn build(builder: &Builder, programs: &mut Vec<&Planted>, in_kernels: bool) -> Result<()> {
    loop {
        let mut source = if in_kernels { PRELUDE.to_owned() } else { unmarked(PRELUDE) };
        source.extend(programs.iter().map(|program| program.source(in_kernels) + "\n"));
        let runs =
            programs.iter().filter(|_| in_kernels).map(|program| format!("seed_{}::run();", program.seed));
        source += &format!("fn main() {{ {} }}", runs.collect::<String>());
        let Some(lines) = builder.lines_with_errors(&source)? else { return Ok(()) };
        let (before, mut line) = (programs.len(), PRELUDE.lines().count());
        programs.retain(|_| {
            line += 1;
            !lines.contains(&line)
        });
        ensure!(programs.len() < before, "the batch has errors outside its programs, on lines {lines:?}");
    }
}
