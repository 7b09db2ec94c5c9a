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

/// Prints the geometric mean of all the kernels' ratios, and that of the core ones.
pub fn print_means(ratios: &[(&Kernel, f64)]) {
    for (label, groups) in [("", &[Group::Core, Group::Other][..]), (" core", &[Group::Core])] {
        let members: Vec<_> = ratios.iter().filter(|(kernel, _)| groups.contains(&kernel.group)).collect();
        if members.len() > 1 {
            let mean =
                (members.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / members.len() as f64).exp();
            println!("{:<38}{mean:>5.2}", format!("geometric mean of {}{label} kernels", members.len()));
        }
    }
}
