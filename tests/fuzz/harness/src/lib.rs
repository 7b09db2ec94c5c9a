//! Runs generated kernels on each back end, and compares them with plain Rust.
//!
//! `cargo xtask fuzz` writes each batch of kernels twice, on the same lines: with `#[kernel]`, and without
//! it against [`plain`]. The two link to this crate, and make an executable that needs nothing else.

mod arguments;
mod compare;
mod draw;
pub mod plain;
pub mod types;

use std::{env, process::ExitCode};

pub use arguments::Arguments;
pub use draw::Grids;
use gpu_runtime::{Device, Isa, Launch};

/// What the kernels of a batch import, where their plain twins import [`plain`].
pub mod real {
    pub use std::convert::identity as view;

    pub use gpu_runtime::{ConstantSlice, SharedSlice, View2, block, prelude::*, warp};

    /// The argument for a `SharedSlice`.
    pub fn shared_slice<T, const N: usize>() -> usize {
        N
    }
}

/// One generated kernel.
pub struct Case {
    /// What its launches are drawn from.
    pub seed: u64,
    /// The grids that it is written for.
    pub grids: Grids,
    /// The kernel.
    pub launch: for<'a> fn(&'a Arguments<'a>) -> Launch<'a>,
    /// One thread of it, as plain Rust.
    pub plain: fn(&Arguments<'_>),
}

/// A batch's `main`. Its arguments are back ends, and perhaps the number of the first case to run.
///
/// For each case and back end it prints a line, with tabs between the case's number, its seed, the back end,
/// and either `same` with the counts of all launches and of those that fault, or what differs. The first three
/// are out before the case runs, so that a crash shows whose it is.
pub fn main(cases: &[Case]) -> ExitCode {
    let (mut first, mut devices) = (0, Vec::new());
    for word in env::args().skip(1) {
        match (word.parse(), word) {
            (Ok(number), _) => first = number,
            (_, name) => match open(&name) {
                Ok(device) => devices.push((name, device)),
                Err(error) => println!("missing\t{name}\t{}", error.to_string().replace('\n', " ")),
            },
        }
    }
    // No kernel comes twice.
    gpu_runtime::set_cache_dir(None);
    plain::catch_panics();
    let mut all_same = !devices.is_empty();
    for (number, case) in cases.iter().enumerate().skip(first) {
        let mut rounds = None;
        for (name, device) in &devices {
            print!("{number}\t{}\t{name}\t", case.seed);
            std::io::Write::flush(&mut std::io::stdout()).expect("standard output is open");
            limit_processor_time();
            match compare::on(device, case, rounds.get_or_insert_with(|| draw::rounds(case))) {
                Ok([launches, faults]) => println!("same\t{launches}\t{faults}"),
                Err((kind, detail)) => {
                    println!("{kind}\t{}", detail.replace(['\n', '\t'], " "));
                    all_same = false;
                }
            }
        }
    }
    if all_same { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn open(name: &str) -> gpu_runtime::Result<Device> {
    match name {
        "cpu_baseline" => Device::cpu_with(Isa::Baseline),
        "cpu_avx2" => Device::cpu_with(Isa::Avx2),
        "cpu_avx512" => Device::cpu_with(Isa::Avx512),
        "cpu_neon" => Device::cpu_with(Isa::Neon),
        _ => Device::with_id(name),
    }
}

/// Has the system end this process if the next case takes a minute, as a loop that lost its exit would.
fn limit_processor_time() {
    #[cfg(target_os = "linux")]
    {
        let time = |tv_sec| libc::timeval { tv_sec, tv_usec: 0 };
        let timer = libc::itimerval { it_interval: time(0), it_value: time(60) };
        // SAFETY: the pointer is valid, and the old value is not asked for.
        unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) };
    }
}
