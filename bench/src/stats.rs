//! Ratios and their means.

use std::{fmt, time::Duration};

use crate::kernels::{Group, Kernel};

/// A ratio of times that was taken in each round.
pub struct Ratio {
    pub median: f64,
    least: f64,
    most: f64,
}

impl Ratio {
    pub fn of(numerators: &[Duration], denominators: &[Duration]) -> Self {
        let mut ratios: Vec<f64> =
            numerators.iter().zip(denominators).map(|(a, b)| a.div_duration_f64(*b)).collect();
        ratios.sort_by(f64::total_cmp);
        Self { median: ratios[ratios.len() / 2], least: ratios[0], most: ratios[ratios.len() - 1] }
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:>5.2} ({:.2}-{:.2})", self.median, self.least, self.most))
    }
}

/// Each side's time in each round.
#[derive(Default)]
pub struct Times {
    pub ours: Vec<Duration>,
    pub peer: Vec<Duration>,
}

impl Times {
    pub const HEADING: &str = "                      ours, ms  peer, ms  speed (least-most)";

    pub fn speed(&self) -> Ratio {
        Ratio::of(&self.peer, &self.ours)
    }

    /// The shortest time of each side, in seconds.
    pub fn best(&self) -> [f64; 2] {
        [&self.ours, &self.peer].map(|times| times.iter().min().unwrap().as_secs_f64())
    }

    pub fn row(&self, name: &str) -> String {
        let [ours, peer] = self.best().map(|seconds| 1e3 * seconds);
        format!("{name:<20}{ours:>10.3}{peer:>10.3}  {:<22}", self.speed())
    }
}

/// A speed as it counts in a mean. More than 4 only says that the peer was not vectorised.
pub fn capped(speed: f64) -> f64 {
    speed.min(4.0)
}

pub fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

/// Prints the geometric mean of all the kernels' ratios, and that of the core ones.
pub fn print_means(ratios: &[(&Kernel, f64)]) {
    for (label, groups) in [("", &[Group::Core, Group::Other][..]), (" core", &[Group::Core])] {
        let members: Vec<_> = ratios.iter().filter(|(kernel, _)| groups.contains(&kernel.group)).collect();
        if members.len() > 1 {
            let mean = geometric_mean(members.iter().map(|&&(_, ratio)| ratio));
            println!("{:<42}{mean:>5.2}", format!("geometric mean of {}{label} kernels", members.len()));
        }
    }
}
