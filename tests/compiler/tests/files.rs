//! Takes each `.ir` file under `files` through the passes, and compares the result with the `.out` file beside it.
//! `UPDATE_EXPECT=1` records new results.
//!
//! The file's folder names the analysis or the pass whose result is recorded. A file is what `simplify` gives, or a
//! trace where the subject is part of that. Comments at the start of a line say how to run it:
//!
//! | Comment | Meaning |
//! |---|---|
//! | `; launch 40 by 32: 2.5, any 40, 7 8 9` | Threads and block along x, then each argument's scalars. `any 40` is 0 to 39 |
//! | `; target opencl` | What the result is recorded for: `cuda`, which is the default, `opencl` or `opencl_cpu` |
//!
//! The first launch gives the proof for the recorded result. Every launch runs on the reference evaluator after
//! every pass for every target, and must do what it did before the first.

use std::{fmt::Write, fs, path::Path, sync::Mutex};

use expect_test::expect_file;
use gpu_compiler::{
    Element, FaultKind, FloatMode, Geometry, Parameter, Passing, Proof, Signature, Target,
    analysis::{
        barrier_intervals, dependence, facts,
        proof::{Claim, Prover},
        races::Races,
        spin_loops,
        uniformity::{Level, Uniformity},
    },
    ir::{self, Allocation, AllocationKind, Function, Stage, Stmt, ValueId},
    passes,
    scalar::Type,
};
use gpu_compiler_tests::{Argument, Arguments, Outcome, Parsed, evaluate, evaluate_trace, parse, parse_word};

const TARGETS: [(&str, Target); 3] =
    [("cuda", Target::CUDA), ("opencl", Target::OPENCL), ("opencl_cpu", Target::OPENCL_CPU)];

macro_rules! folders {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            folder(stringify!($name));
        })*

        #[test]
        fn every_folder_is_a_test() {
            assert_eq!(fs::read_dir("tests/files").unwrap().count(), [$(stringify!($name)),*].len());
        }
    };
}

folders! {
    barrier_intervals dependence facts points_to proof races uniformity waits
    partial_evaluation dead_code copy_elision dead_loops jump_threading loop_flattening
    structure spin_loops lost_lane_checks divergence_checks
    check_elimination warp_check_elimination loop_versioning narrowing predication fault_guards
}

fn folder(name: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|it| it == "ir")).collect();
    assert!(!files.is_empty());
    for path in files {
        println!("{}", path.display());
        expect_file![path.with_extension("out")]
            .assert_eq(&result(name, &fs::read_to_string(&path).unwrap()));
    }
}

fn result(subject: &str, source: &str) -> String {
    let Parsed { function, names } = parse(source).unwrap();
    let comments = |start| source.lines().filter_map(move |line: &str| line.strip_prefix(start));
    let is_for_cpu = matches!(subject, "jump_threading" | "loop_flattening");
    let is_trace =
        is_for_cpu || matches!(subject, "partial_evaluation" | "points_to" | "copy_elision" | "dead_loops");
    ir::verify(&function, if is_trace { Stage::Traced } else { Stage::Simplified }).unwrap();
    let wanted = comments("; target ").next().unwrap_or("cuda");
    let (mut shown, mut effects) = (None, String::new());
    for line in comments("; launch ") {
        let launch = Launch::parse(line, &function);
        let expected = launch.run(&function, is_trace);
        writeln!(effects, "; launch {line}\n{}", expected.describe(&function)).unwrap();
        for (name, target) in TARGETS {
            let (steps, proof) = compile(&function, is_trace.then_some(is_for_cpu), &launch, target);
            let mut is_checked = false;
            for (pass, after) in &steps {
                is_checked |= pass == "divergence_checks";
                let printed = after.to_string();
                let parsed = parse(&printed).unwrap().function;
                assert_eq!(parsed.to_string(), printed, "the printed form does not read back");
                for function in [after, &parsed] {
                    let actual = launch.run(function, false);
                    assert!(
                        actual.agrees_with(&expected, after, is_checked),
                        "`{pass}` for {name} gives {actual:?} on {line}:\n{after}"
                    );
                }
            }
            if name == wanted && shown.is_none() {
                shown = Some(analysis(subject, &function, &names, &launch, &proof).unwrap_or_else(|| {
                    let last = if is_for_cpu { "loop_flattening" } else { "dead_loops" };
                    let pass = if is_trace { last } else { subject };
                    steps.iter().find(|step| step.0 == pass).expect("the pass has run").1.to_string()
                }));
            }
        }
    }
    format!("{}\n{}", shown.expect("the file has a launch"), effects.replace("\n\n", "\n"))
}

/// The function after each pass, and the launch's proof. A trace comes with whether it `is_for_cpu`.
fn compile(
    function: &Function,
    is_for_cpu: Option<bool>,
    launch: &Launch,
    target: Target,
) -> (Vec<(String, Function)>, Proof) {
    let steps = Mutex::new(Vec::new());
    let observer = |pass: &str, function: &Function| {
        steps.lock().unwrap().extend((pass != "trace").then(|| (pass.to_owned(), function.clone())));
    };
    let mut function = function.clone();
    if let Some(is_for_cpu) = is_for_cpu {
        function = passes::simplify(function, is_for_cpu, &observer);
    } else {
        passes::dead_code::run(&mut function);
        observer("dead_code", &function);
    }
    let parameters = parameters(&function).map(|(allocation, passing)| Parameter {
        name: allocation.name,
        passing,
        element: Element { size: allocation.size, align: 1 },
    });
    let (parameters, site) = (Vec::from_iter(parameters).leak(), function.values[0].site);
    let signature = Signature { name: "test", site, parameters, floats: FloatMode::Exact };
    let has_whole_blocks =
        ir::contains(&function.body, &Stmt::is_barrier) || function.has_warp_operations(&function.body);
    let prover = Prover::new(function.clone());
    let inputs =
        prover.launch_inputs(&signature, target, launch.geometry, false, &Arguments(&launch.arguments));
    let proof = prover.prove(&inputs, has_whole_blocks);
    passes::complete(&mut function, &observer);
    passes::specialise(function, target, &proof, &observer);
    (steps.into_inner().unwrap(), proof)
}

/// What an analysis says, unless the subject is a pass.
fn analysis(
    subject: &str,
    function: &Function,
    names: &[(String, ValueId)],
    launch: &Launch,
    proof: &Proof,
) -> Option<String> {
    let list = |title: &str, holds: &dyn Fn(ValueId) -> bool| {
        let names = names.iter().filter(|&&(_, value)| holds(value));
        names.fold(format!("{title}:"), |line, (name, _)| line + " " + name) + "\n"
    };
    Some(match subject {
        "uniformity" => {
            let uniformity = Uniformity::of(function, launch.geometry.block[0].is_multiple_of(ir::WARP));
            let level =
                |level: Level| list(&format!("{level:?}"), &|value| uniformity.of_value(value) == level);
            [Level::Always, Level::Block, Level::Warp, Level::Thread].map(level).concat()
        }
        "barrier_intervals" => {
            let stable = barrier_intervals::stable_loads(function);
            list("stable", &|value| stable.contains(&value))
        }
        "races" => {
            let race = Races::new(function).find(&launch.geometry, &Arguments(&launch.arguments));
            race.map_or("no race is certain".into(), |race| race.to_string()) + "\n"
        }
        "waits" => {
            let mut function = function.clone();
            passes::structure::run(&mut function);
            let loops = spin_loops::find(&function);
            let describe = |spin: &spin_loops::SpinLoop| {
                let verb = if spin.only_waits() { "only waits" } else { "may wait" };
                list(&format!("'{} {verb} for", spin.label.0), &|value| spin.polls.contains(&value))
            };
            loops.iter().map(describe).collect()
        }
        "dependence" => {
            let (name, last) = names.last()?;
            let sources = dependence::sources(function, vec![*last]);
            list(&format!("sources of {name}"), &|value| sources.contains(&value))
        }
        "facts" => {
            let facts = facts::survey(function);
            format!(
                "barriers: {}\nprints: {}\nlocal bytes: {}\nf64: {}\n64-bit atomics: {}\n",
                facts.has_barriers,
                facts.prints,
                facts.local_bytes,
                facts.uses_f64.is_some(),
                facts.uses_atomic64.is_some()
            )
        }
        "proof" => {
            let passing = (0..function.notes.len()).filter(|&note| proof.has(Claim::Passes(note)));
            passing.fold("passes:".to_owned(), |line, note| format!("{line} #{note}"))
                + "\n"
                + &list("fits i32", &|value| proof.has(Claim::Fits(value, Type::I32)))
                + &list("fits u32", &|value| proof.has(Claim::Fits(value, Type::U32)))
                + &list("exact", &|value| proof.has(Claim::Exact(value)))
        }
        _ => return None,
    })
}

/// The files declare their arguments in order.
fn parameters(function: &Function) -> impl Iterator<Item = (&Allocation, Passing)> {
    function.allocations.iter().filter_map(|allocation| match allocation.kind {
        AllocationKind::Argument(_, passing) => Some((allocation, passing)),
        _ => None,
    })
}

struct Launch {
    geometry: Geometry,
    arguments: Vec<Argument>,
}

impl Launch {
    fn parse(line: &str, function: &Function) -> Self {
        let (grid, arguments) = line.split_once(':').unwrap();
        let (threads, block) = grid.split_once(" by ").unwrap();
        let [threads, block] = [threads, block].map(|count| count.parse::<usize>().unwrap());
        let arguments = arguments.split(',').zip(parameters(function)).map(|(scalars, (allocation, _))| {
            let scalars: Vec<_> = match scalars.trim().strip_prefix("any ") {
                Some(count) => (0..count.parse::<usize>().unwrap()).map(|index| index.to_string()).collect(),
                None => scalars.split_whitespace().map(String::from).collect(),
            };
            let ty = allocation.types[0];
            let words = scalars.iter().map(|scalar| parse_word(scalar, ty).unwrap());
            let bytes: Vec<_> =
                words.flat_map(|word| word.to_le_bytes().into_iter().take(ty.size())).collect();
            Argument { extents: [bytes.len() / allocation.size, 0, 0], bytes }
        });
        let geometry = Geometry {
            blocks: [threads.div_ceil(block), 1, 1],
            block: [block, 1, 1],
            threads: [threads, 1, 1],
        };
        Self { geometry, arguments: arguments.collect() }
    }

    fn run(&self, function: &Function, is_trace: bool) -> Effects {
        let mut arguments = self.arguments.clone();
        let outcome =
            if is_trace { evaluate_trace } else { evaluate }(function, self.geometry, &mut arguments);
        let mut outcome = outcome.unwrap_or_else(|why| panic!("{why:?} in\n{function}"));
        outcome.prints.sort_by_key(|print| print.thread);
        Effects { outcome, arguments }
    }
}

#[derive(Debug, PartialEq)]
struct Effects {
    outcome: Outcome,
    arguments: Vec<Argument>,
}

impl Effects {
    /// After a fault, only the one that a device would report counts, and that the launch ends. Divergence must be a
    /// fault once the function checks for it.
    fn agrees_with(&self, expected: &Self, function: &Function, is_checked: bool) -> bool {
        match self.outcome.faults.first() {
            Some(first) if expected.outcome.divergence.is_some() => {
                function.notes[first.note].message.kind == FaultKind::DivergentBarrier
            }
            None if expected.outcome.divergence.is_some() && is_checked => false,
            Some(first) => expected.outcome.faults.contains(first) && self.outcome.divergence.is_none(),
            None => self == expected,
        }
    }

    fn describe(&self, function: &Function) -> String {
        if self.outcome.divergence.is_some() {
            return ";   diverges".into();
        }
        let mut text = String::new();
        for (what, events) in [("faults at", &self.outcome.faults), ("prints", &self.outcome.prints)] {
            for event in events.iter().take(4) {
                writeln!(text, ";   thread {} {what} #{}{:?}", event.thread[0], event.note, event.words)
                    .unwrap();
            }
        }
        for ((allocation, passing), argument) in parameters(function).zip(&self.arguments) {
            if matches!(passing, Passing::Global { mutable: true, .. }) && self.outcome.faults.is_empty() {
                let scalars = argument.bytes.chunks(allocation.types[0].size());
                let scalars = scalars.map(|bytes| {
                    match (
                        bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
                        allocation.types[0],
                    ) {
                        (word, Type::F32) => f32::from_bits(word as u32).to_string(),
                        (word, ty) => (ty.wrap(word) as i64).to_string(),
                    }
                });
                writeln!(text, ";   @{} = {}", allocation.name, Vec::from_iter(scalars).join(" ")).unwrap();
            }
        }
        text
    }
}
