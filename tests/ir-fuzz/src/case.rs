//! A kernel with its launch, and the form that it has in a file.

use std::{fmt, str::FromStr};

use fastrand::Rng;
use gpu_compiler::{
    Geometry, Passing,
    ir::{Allocation, AllocationKind, Function},
};
use gpu_compiler_tests::{Argument, parse};

use crate::data;

/// A kernel and one launch of it. The kernel must be right for any contents of its arguments.
pub struct Case {
    /// It declares its arguments in order.
    pub function: Function,
    /// The launch's threads.
    pub geometry: Geometry,
    /// The elements of each argument.
    pub lengths: Vec<usize>,
    /// Decides the arguments' contents, and how the work is split.
    pub seed: u64,
}

/// The blocks of this size that cover so many threads.
pub(crate) fn geometry(threads: [usize; 3], block: [usize; 3]) -> Geometry {
    Geometry { blocks: [0, 1, 2].map(|axis| threads[axis].div_ceil(block[axis])), block, threads }
}

impl Case {
    pub(crate) fn parameters(&self) -> impl Iterator<Item = (&Allocation, Passing)> {
        self.function.allocations.iter().filter_map(|allocation| match allocation.kind {
            AllocationKind::Argument(_, passing) => Some((allocation, passing)),
            _ => None,
        })
    }

    /// The arguments before the launch.
    pub fn arguments(&self) -> Vec<Argument> {
        let mut rng = Rng::with_seed(self.seed);
        let argument = |((allocation, passing), &len): ((&Allocation, _), &usize)| {
            let bytes = if passing == Passing::Shared { 0 } else { len * allocation.size };
            Argument { bytes: data::bytes(&mut rng, allocation.types[0], bytes), extents: [len, 1, 1] }
        };
        self.parameters().zip(&self.lengths).map(argument).collect()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Geometry { threads, block, .. } = self.geometry;
        for (name, numbers) in [("threads", &threads[..]), ("block", &block), ("lengths", &self.lengths)] {
            writeln!(f, "; {name} {}", Vec::from_iter(numbers.iter().map(usize::to_string)).join(" "))?;
        }
        write!(f, "; seed {}\n{}", self.seed, self.function)
    }
}

impl FromStr for Case {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        let numbers = |name: &str| {
            let line = source.lines().find_map(|line| line.strip_prefix("; ")?.strip_prefix(name));
            let numbers = line.and_then(|line| line.split_whitespace().map(|it| it.parse().ok()).collect());
            numbers.ok_or_else(|| format!("a line must say `; {name}`, and then numbers"))
        };
        let three = |name| {
            let numbers: Vec<usize> = numbers(name)?;
            numbers.try_into().map_err(|_| format!("`{name}` takes three numbers"))
        };
        Ok(Self {
            function: parse(source)?.function,
            geometry: geometry(three("threads")?, three("block")?),
            lengths: numbers("lengths")?,
            seed: numbers("seed")?.first().map_or(0, |&seed| seed as u64),
        })
    }
}
