//! Compares what the code does with what the evaluator does.

use fastrand::Rng;
use gpu_compiler::{
    FaultKind, Report,
    back::cpu::Isa,
    ir::{self, AllocationKind, Expr, Function, Stmt},
    passes,
    scalar::{Op, Type, Word, eval},
};
use gpu_compiler_tests::{Argument, Event, Outcome, evaluate, evaluate_trace};

use crate::{
    case::Case,
    machine::{Compiler, Machine, Setting, Split},
};

/// How a launch ends.
#[derive(Clone, Copy, Debug)]
pub enum Ending {
    /// All its results were compared.
    Completes,
    /// A check fails.
    Faults,
    /// Only some threads come to a barrier or a warp operation.
    Diverges,
}

/// Simplifies a generated trace, shows the result to `observer`, and checks one setting for each instruction set.
pub fn check_seed(
    machine: &mut Machine,
    mut case: Case,
    isas: &[Isa],
    observer: impl FnOnce(&Case),
) -> Result<Ending, String> {
    let mut rng = Rng::with_seed(!case.seed);
    // The trace takes longer to evaluate, but shows the mistakes of `simplify` too.
    let trace = (rng.u8(..4) == 0).then(|| case.function.clone());
    case.function = passes::simplify(case.function, rng.u8(..4) != 0, &|_, _| {});
    observer(&case);
    let (is_proven, is_small) = (rng.bool(), rng.u8(..4) != 0);
    let settings = isas.iter().map(|&isa| Setting { isa, is_proven, is_small });
    check(machine, &case, trace.as_ref(), settings, false)
}

/// Checks all settings of a simplified case. If it `lists`, a difference comes with the code's listing.
pub fn check_file(machine: &mut Machine, case: &Case, isas: &[Isa], lists: bool) -> Result<Ending, String> {
    let settings =
        |&isa| {
            [(false, true), (true, true), (false, false), (true, false)]
                .map(|(is_proven, is_small)| Setting { isa, is_proven, is_small })
        };
    check(machine, case, None, isas.iter().flat_map(settings), lists)
}

fn check(
    machine: &mut Machine,
    case: &Case,
    trace: Option<&Function>,
    settings: impl Iterator<Item = Setting>,
    lists: bool,
) -> Result<Ending, String> {
    let before = case.arguments();
    let mut after = before.clone();
    let outcome = match trace {
        Some(trace) => evaluate_trace(trace, case.geometry, &mut after),
        None => evaluate(&case.function, case.geometry, &mut after),
    };
    let mut outcome = outcome.map_err(|why| format!("the kernel has no meaning: {}", why.0))?;
    // A thread that waited for one that had faulted goes on, once an unused warp operation is gone.
    if trace.is_some()
        && !outcome.faults.is_empty()
        && let Ok(further) = evaluate(&case.function, case.geometry, &mut before.clone())
        && further.faults.len() > outcome.faults.len()
    {
        outcome = further;
    }
    let expected = Expected::new(case, outcome, after);
    let mut compiler = Compiler::new(case, &before);
    for setting in settings {
        let (code, listing) = compiler.compile(setting, lists);
        let mut rng = Rng::with_seed(case.seed);
        for split in [None, Some(Split { contended: rng.choice(atomic_arguments(&case.function)), rng })] {
            let mut arguments = before.clone();
            let report = machine.run(&code, case.geometry, &mut arguments, split);
            let listing = listing.as_deref().unwrap_or("");
            expected.compare(&report, &arguments).map_err(|why| format!("{listing}{setting:?}: {why}"))?;
        }
    }
    Ok(expected.ending)
}

/// The argument of each atomic operation on one.
fn atomic_arguments(function: &Function) -> Vec<usize> {
    let mut found = Vec::new();
    ir::visit(&function.body, &mut |statement| {
        if let &Stmt::Let(value) = statement
            && let Expr::Atomic(_, address, ..) = function[value].expr
        {
            for target in function.targets(address, function[value].ty, true) {
                if let AllocationKind::Argument(index, _) = function[target].kind {
                    found.push(index);
                }
            }
        }
    });
    found
}

struct Expected<'a> {
    case: &'a Case,
    ending: Ending,
    faults: Vec<Event>,
    /// Sorted.
    prints: Vec<String>,
    arguments: Vec<Argument>,
}

fn text(case: &Case, event: &Event) -> String {
    case.function.notes[event.note].message.text(&event.words)
}

impl<'a> Expected<'a> {
    fn new(
        case: &'a Case,
        Outcome { faults, prints, divergence }: Outcome,
        arguments: Vec<Argument>,
    ) -> Self {
        let ending = match divergence {
            Some(_) => Ending::Diverges,
            None if faults.is_empty() => Ending::Completes,
            None => Ending::Faults,
        };
        let mut prints: Vec<_> = prints.iter().map(|print| text(case, print)).collect();
        prints.sort_unstable();
        Self { case, ending, faults, prints, arguments }
    }

    /// After a fault, what the launch writes is unspecified, and some prints may be missing.
    fn compare(&self, report: &Report, arguments: &[Argument]) -> Result<(), String> {
        let mut faults = self.faults.iter().map(|fault| text(self.case, fault));
        let is_right = match (&report.fault, self.ending) {
            (None, ending) => matches!(ending, Ending::Completes),
            (Some(fault), Ending::Diverges) if fault.kind() == FaultKind::DivergentBarrier => true,
            (Some(fault), _) => faults.any(|text| text == fault.message()),
        };
        if !is_right {
            let (fault, first) = (report.fault.as_ref().map(|fault| fault.message()), self.faults.first());
            return Err(format!("the fault is {fault:?}, but the launch {:?}, with {first:?}", self.ending));
        }
        // A message is a list in brackets.
        let (mut prints, mut wanted) =
            (Vec::from_iter(report.output.split_inclusive(']')), self.prints.iter());
        prints.sort_unstable();
        if let Some(print) = prints.iter().find(|&print| !wanted.any(|wanted| wanted == print)) {
            return Err(format!("it prints {print} too often"));
        }
        if report.fault.is_none() && prints.len() < self.prints.len() {
            return Err(format!("it prints {} times, not {}", prints.len(), self.prints.len()));
        }
        let pairs = self.case.parameters().zip(arguments.iter().zip(&self.arguments)).enumerate();
        for (index, ((allocation, _), (got, wanted))) in pairs {
            if got == wanted || report.fault.is_some() && allocation.is_writable() {
                continue;
            }
            let ty = if let [only] = allocation.types[..] { only } else { Type::U8 };
            let is_nan = |word| eval::compare(Op::Ne, ty, word, word);
            let mut pairs = words(&got.bytes, ty).zip(words(&wanted.bytes, ty)).enumerate();
            if let Some((at, (got, wanted))) = pairs.find(|&(_, (a, b))| a != b && !(is_nan(a) && is_nan(b)))
            {
                return Err(format!("the {ty} at {at} in argument {index} is {got:#x}, not {wanted:#x}"));
            }
        }
        Ok(())
    }
}

fn words(bytes: &[u8], ty: Type) -> impl Iterator<Item = Word> {
    bytes
        .chunks(ty.size())
        .map(|bytes| bytes.iter().rev().fold(0, |word, &byte| word << 8 | Word::from(byte)))
}
