//! Finds the hot path in a listing of NVIDIA machine code.

use std::{cmp::Reverse, collections::HashMap};

/// What a thread does when nothing goes wrong. The path with the most of these has skipped no work.
const WORK: [&str; 11] = ["LDG", "STG", "LDS", "STS", "ATOMS", "RED", "REDG", "BAR", "FADD", "FMUL", "MUFU"];
/// What only a fault, or the slow case of a division or a square root, leads to.
const COLD: [&str; 3] = ["ATOM", "ATOMG", "CALL"];

struct Instruction<'a> {
    opcode: &'a str,
    /// Whether it may do nothing.
    conditional: bool,
    target: Option<&'a str>,
}

pub struct Listing<'a> {
    instructions: Vec<Instruction<'a>>,
    labels: HashMap<&'a str, usize>,
}

/// A way through the code.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Path {
    pub instructions: usize,
    /// How many of them are the kernel's unit of work.
    pub units: usize,
    pub is_loop: bool,
    work: usize,
}

impl Path {
    pub fn cost(self) -> f64 {
        self.instructions as f64 / self.units as f64
    }

    fn rank(&self) -> impl Ord + use<> {
        (self.work, Reverse(self.instructions))
    }
}

impl<'a> Listing<'a> {
    /// Reads the output of `nvdisasm --print-code`.
    pub fn parse(text: &'a str) -> Self {
        let (mut instructions, mut labels) = (Vec::new(), HashMap::new());
        for line in text.lines().map(str::trim) {
            if let Some(label) = line.strip_suffix(':') {
                labels.insert(label, instructions.len());
            } else if let Some((_, code)) = line.strip_prefix("/*").and_then(|rest| rest.split_once("*/")) {
                let code = code.trim_start();
                let opcode = code.split([' ', '.', ';']).find(|word| !word.starts_with('@')).unwrap_or("");
                let target = code.split_once("`(").and_then(|(_, rest)| rest.split(')').next());
                let conditional = code.starts_with('@') || opcode == "BRA" && code.contains(',');
                instructions.push(Instruction {
                    opcode,
                    conditional,
                    target: target.filter(|_| opcode == "BRA"),
                });
            }
        }
        Self { instructions, labels }
    }

    /// The loads from and stores to local memory.
    pub fn spills(&self) -> usize {
        self.instructions.iter().filter(|instruction| ["LDL", "STL"].contains(&instruction.opcode)).count()
    }

    /// The loop that takes the fewest instructions for each `unit`, which sees through unrolling and
    /// through a checked copy of the loop. If no loop has one, the way through the whole kernel.
    pub fn hot_path(&self, unit: &str) -> Option<Path> {
        let ends = 0..self.instructions.len();
        let cycle = |end| self.paths_from(self.target(end).filter(|&start| start < end)?, unit)[end];
        let cycles = ends.clone().filter_map(cycle).filter(|path| path.units > 0);
        let hottest = cycles.min_by(|a, b| a.cost().total_cmp(&b.cost()));
        hottest.map(|path| Path { is_loop: true, ..path }).or_else(|| {
            let paths = self.paths_from(0, unit);
            let exits =
                ends.filter(|&end| self.instructions[end].opcode == "EXIT").filter_map(|end| paths[end]);
            exits.filter(|path| path.units > 0).max_by_key(Path::rank)
        })
    }

    fn target(&self, index: usize) -> Option<usize> {
        self.labels.get(self.instructions[index].target?).copied()
    }

    /// The best way forwards from `start` through each instruction.
    fn paths_from(&self, start: usize, unit: &str) -> Vec<Option<Path>> {
        let mut best = vec![None; self.instructions.len() + 1];
        best[start] = Some(Path::default());
        for (index, &Instruction { opcode, conditional, .. }) in
            self.instructions.iter().enumerate().skip(start)
        {
            best[index].take_if(|_| COLD.contains(&opcode) && !conditional);
            let Some(path) = &mut best[index] else { continue };
            path.instructions += 1;
            path.units += usize::from(opcode == unit);
            path.work += usize::from(WORK.contains(&opcode));
            let path = *path;
            let falls_through = conditional || !["BRA", "EXIT", "RET"].contains(&opcode);
            let jump = self.target(index).filter(|&target| target > index);
            for next in jump.into_iter().chain(falls_through.then_some(index + 1)) {
                best[next] = best[next].into_iter().chain([path]).max_by_key(Path::rank);
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::Listing;

    fn hot_path(code: &str) -> (usize, usize, bool) {
        let line =
            |line: &str| if line.ends_with(':') { format!("{line}\n") } else { format!("/*0*/ {line} ;\n") };
        let text: String = code.split("; ").map(line).collect();
        let path = Listing::parse(&text).hot_path("FMUL").unwrap();
        (path.instructions, path.units, path.is_loop)
    }

    #[test]
    fn the_unrolled_loop_counts_and_not_its_remainder() {
        let code = "a:; FMUL; FMUL; @P0 BRA `(a); b:; FMUL; @P0 BRA `(b); EXIT";
        assert_eq!(hot_path(code), (3, 2, true));
    }

    #[test]
    fn neither_a_fault_nor_an_early_exit_is_the_hot_path() {
        let code = "@P0 EXIT; @P1 BRA `(a); ATOMG.E.CAS; STG.E; STG.E; a:; FMUL; STG.E; EXIT";
        assert_eq!(hot_path(code), (5, 1, false));
    }
}
