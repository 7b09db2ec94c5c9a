//! Many kinds of kernel, on which the CPU device meets their own generated OpenCL C on a CPU driver.
//!
//! A kernel needs no peer, as the two devices check each other. To add one, write it and a function that gives
//! its [`Case`] in the file of its theme, and name that function in the file's `KERNELS`. At full size it should
//! take 2 to 10 ms on two AVX-512 cores, and as long in each of many launches on the same buffers.

mod analytics;
mod blocks;
mod case;
mod codes;
mod images;
mod inference;
mod integers;
mod media;
mod physics;
mod records;
mod rendering;
mod search;
mod solvers;

use anyhow::{Context, Result};
use case::{Case, Data, Meeting};
use fastrand::Rng;
use gpu_runtime::prelude::*;

use crate::{
    stats::{Times, capped, geometric_mean},
    workload::{Answer, Size, Threads},
};

/// Kernels that are reported together.
struct Group {
    name: &'static str,
    themes: &'static [(&'static str, &'static [Kernel])],
}

const GROUPS: [Group; 2] = [
    Group {
        name: "tuned",
        themes: &[
            ("images", images::KERNELS),
            ("codes", codes::KERNELS),
            ("integers", integers::KERNELS),
            ("search", search::KERNELS),
            ("physics", physics::KERNELS),
            ("rendering", rendering::KERNELS),
            ("blocks", blocks::KERNELS),
            ("records", records::KERNELS),
        ],
    },
    // The CPU back end is never tuned on these, so they show what to expect of a new kernel.
    Group {
        name: "held-out",
        themes: &[
            ("analytics", analytics::KERNELS),
            ("media", media::KERNELS),
            ("inference", inference::KERNELS),
            ("solvers", solvers::KERNELS),
        ],
    },
];

struct Kernel {
    name: &'static str,
    meet: fn(&Meeting) -> Result<Times>,
}

macro_rules! kernels {
    ($($name:literal => $case:path,)*) => {
        &[$(Kernel { name: $name, meet: |meeting| meeting.run($case) }),*]
    };
}
use kernels;

impl Group {
    /// Each kernel, with the names that a filter may find it by.
    fn kernels(&self) -> impl Iterator<Item = (&Kernel, [&'static str; 3])> {
        self.themes.iter().flat_map(move |&(theme, kernels)| {
            kernels.iter().map(move |kernel| (kernel, [kernel.name, theme, self.name]))
        })
    }
}

/// For each kernel, its own name, its theme's and its group's.
pub fn names() -> impl Iterator<Item = [&'static str; 3]> {
    GROUPS.iter().flat_map(Group::kernels).map(|(_, names)| names)
}

/// Checks the answers of the selected kernels, and prints the times of each as soon as they are known.
pub fn print(
    title: &str,
    driver: Device,
    size: Size,
    rounds: usize,
    selects: impl Fn(&[&str]) -> bool,
) -> Result<()> {
    let meeting = Meeting { devices: [Device::cpu(), driver], size, rounds };
    for group in &GROUPS {
        let mut speeds = Vec::new();
        for (kernel, _) in group.kernels().filter(|(_, names)| selects(names)) {
            let times = (kernel.meet)(&meeting).context(kernel.name)?;
            if rounds == 0 {
                eprint!("{} ", kernel.name);
                continue;
            }
            if speeds.is_empty() {
                println!("\n{title}: {} kernels\n{}", group.name, Times::HEADING);
            }
            println!("{}", times.row(kernel.name).trim_end());
            speeds.push((times.speed().median, kernel.name));
        }
        if let Some((least, name)) = speeds.iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
            let mean = geometric_mean(speeds.iter().map(|&(speed, _)| capped(speed)));
            println!(
                "{:<42}{mean:>5.2}",
                format!("geometric mean of {} {} kernels", speeds.len(), group.name)
            );
            println!("{:<42}{least:>5.2}", format!("least, {name}"));
        }
    }
    if rounds == 0 {
        eprintln!();
        println!("same answers: {title}");
    }
    Ok(())
}
