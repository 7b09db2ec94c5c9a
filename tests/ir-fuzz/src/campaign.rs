//! Goes through the seeds, and shrinks the kernels that fail.

use std::{
    collections::BTreeSet,
    fs,
    os::unix::process::ExitStatusExt,
    panic::{self, AssertUnwindSafe},
    path::PathBuf,
    process::{ExitCode, ExitStatus},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Instant,
};

use clap::Parser;
use gpu_compiler::{back::cpu::Isa, ir::mnemonic};
use gpu_ir_fuzz::{Case, Machine, Pages, check_file, check_seed, generate, instruction_sets};

/// The seeds that one process takes. Each leaks its signature.
const BATCH: u64 = 2000;

/// Compares the CPU back end with the reference evaluator, on random IR.
#[derive(Parser)]
pub struct Options {
    /// The first kernel's seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many kernels to try
    #[arg(long, default_value_t = 10_000)]
    count: u64,
    /// The instruction sets, of avx2, avx512 and neon [default: all that this CPU has]
    #[arg(long, value_delimiter = ',', value_parser = available)]
    on: Vec<Isa>,
    /// Stop after so many kernels have failed
    #[arg(long, default_value_t = 1)]
    failures: usize,
    /// The seconds of CPU time after which a kernel counts as hung
    #[arg(long, default_value_t = 20)]
    timeout: u16,
    /// Only name the seeds that fail
    #[arg(long)]
    no_shrink: bool,
    /// Print each kernel
    #[arg(long)]
    print: bool,
    /// Check this file in all settings instead, and list the code that is wrong
    file: Option<PathBuf>,
}

fn available(name: &str) -> Result<Isa, &'static str> {
    instruction_sets().into_iter().find(|&isa| mnemonic(isa) == name).ok_or("this CPU does not have it")
}

/// What a process tells its parent.
struct Progress {
    seed: AtomicU64,
    /// How many kernels had each [`gpu_ir_fuzz::Ending`].
    endings: [AtomicU64; 3],
}

pub fn run(mut options: Options) -> ExitCode {
    if options.on.is_empty() {
        options.on = instruction_sets();
    }
    assert!(!options.on.is_empty(), "the back end has no instruction set of this CPU");
    let passes = match &options.file {
        Some(path) => {
            let source = fs::read_to_string(path).map_err(|error| error.to_string());
            let check = |case: Case| check_file(&mut Machine::default(), &case, &options.on, true);
            source.and_then(|source| check(source.parse()?)).inspect_err(|why| println!("{why}")).is_ok()
        }
        None => options.search(),
    };
    if passes { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Runs `body` in a copy of this process.
fn isolated(body: impl FnOnce() -> bool) -> ExitStatus {
    let mut status = 0;
    // SAFETY: this process has one thread, and the copy ends without returning.
    unsafe {
        match libc::fork() {
            0 => {
                libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
                libc::_exit(
                    panic::catch_unwind(AssertUnwindSafe(body)).map_or(101, |passes| (!passes).into()),
                )
            }
            child => assert!(child > 0 && libc::waitpid(child, &mut status, 0) == child, "cannot fork"),
        }
    }
    ExitStatus::from_raw(status)
}

/// Ends this process after so much more CPU time, unless it is called again. The clock would depend on the load.
fn alarm(seconds: u16) {
    let [it_interval, it_value] =
        [0, seconds].map(|seconds| libc::timeval { tv_sec: seconds.into(), tv_usec: 0 });
    // SAFETY: the timer is valid, and the old one may be left out.
    unsafe {
        libc::setitimer(libc::ITIMER_PROF, &libc::itimerval { it_interval, it_value }, std::ptr::null_mut())
    };
}

impl Options {
    /// Returns whether all kernels pass.
    fn search(&self) -> bool {
        // SAFETY: the pages are zeros, and are never unmapped.
        let progress = unsafe { &*Pages::default().start().cast::<Progress>() };
        let (start, end) = (Instant::now(), self.seed.saturating_add(self.count));
        let (mut next, mut failed) = (self.seed, Vec::new());
        while next < end && failed.len() < self.failures {
            let status = isolated(|| {
                let mut machine = Machine::default();
                (next..end.min(next.saturating_add(BATCH))).all(|seed| {
                    progress.seed.store(seed, Relaxed);
                    alarm(self.timeout);
                    let print = |case: &Case| _ = self.print.then(|| println!("{case}"));
                    check_seed(&mut machine, generate(seed, &BTreeSet::new()).case, &self.on, print)
                        .map(|ending| progress.endings[ending as usize].fetch_add(1, Relaxed))
                        .inspect_err(|why| println!("; {why}"))
                        .is_ok()
                })
            });
            let last = progress.seed.load(Relaxed);
            if !status.success() {
                println!("; Seed {last} fails ({status}).");
                failed.push(last);
                if !self.no_shrink {
                    self.shrink(last, status);
                }
            }
            next = last + 1;
        }
        let [completed, faulted, diverged] = progress.endings.each_ref().map(|count| count.load(Relaxed));
        println!(
            "; {} kernels on {:?} in {:.1?}: {completed} complete, {faulted} fault, {diverged} diverge, and {} fail {failed:?}",
            next - self.seed,
            self.on,
            start.elapsed(),
            failed.len(),
        );
        failed.is_empty()
    }

    /// Leaves out each part of a kernel without which it fails in the same way, and prints the rest.
    fn shrink(&self, seed: u64, failure: ExitStatus) {
        let attempt = |omitted: &BTreeSet<usize>, is_shown: bool| {
            isolated(|| {
                alarm(self.timeout.div_ceil(10));
                if !is_shown {
                    panic::set_hook(Box::new(|_| {}));
                }
                let print = |case: &Case| _ = is_shown.then(|| print!("{case}"));
                let result =
                    check_seed(&mut Machine::default(), generate(seed, omitted).case, &self.on, print);
                result.inspect_err(|why| _ = is_shown.then(|| println!("; {why}"))).is_ok()
            })
        };
        let (mut omitted, mut known) = (BTreeSet::new(), None);
        while known.replace(omitted.len()) != Some(omitted.len()) {
            let mut from = 0;
            while let Some(&part) = generate(seed, &omitted).parts.range(from..).next() {
                omitted.insert(part);
                if attempt(&omitted, false) != failure {
                    omitted.remove(&part);
                }
                from = part + 1;
            }
        }
        attempt(&omitted, true);
        println!();
    }
}
