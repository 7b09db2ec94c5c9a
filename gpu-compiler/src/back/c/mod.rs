//! Prints the IR as CUDA C or OpenCL C. There is one printer; `dialect` has the spellings that differ, and a
//! [`Target`](crate::Target) says what the device and its driver can do.

mod atomic;
mod dialect;
mod entry;
mod exchange;
mod expr;
mod geometry;
mod matrix;
mod memory;
mod names;
mod opaque;
mod plan;
mod rounding;
mod source;
mod spin;
mod stmt;
mod tables;
mod unroll;
mod warp;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub use self::source::{Dialect, Slot, Source, Variant};
use self::{dialect::Spelling, names::Names, plan::Plan, tables::Tables};
use crate::{
    analysis::facts::Facts,
    ir::{AllocationId, Coordinate, Function, Label, ValueId},
    scalar::Type,
    signature::{Signature, Site},
    target::{Capabilities, Quirks},
};

/// Prints a function as [`specialise`](crate::passes::specialise) left it for the same target and proof.
pub fn print(signature: &Signature, function: &Function, facts: &Facts, variant: Variant<'_>) -> Source {
    let mut printer = Printer {
        signature,
        function,
        facts,
        variant,
        capabilities: variant.target.capabilities,
        quirks: variant.target.quirks,
        spelling: Spelling::of(variant.dialect),
        plan: Plan::new(function),
        tables: Tables::new(function, !variant.target.capabilities.global_constants),
        assignments: function.assignments(),
        names: Names::default(),
        values: HashMap::new(),
        allocations: BTreeMap::new(),
        declared: Vec::new(),
        coordinates: BTreeSet::new(),
        helpers: Vec::new(),
        used: Used::default(),
        text: String::new(),
        depth: 1,
        site: signature.site,
        loops: Vec::new(),
        spins: Vec::new(),
        jumped_to: HashSet::new(),
        guard: None,
    };
    printer.body();
    printer.translation_unit()
}

/// What the body has turned out to need from the rest of the source.
#[derive(Default)]
struct Used {
    /// The allocations that are accessed at an index that is not a constant.
    indexed: BTreeSet<AllocationId>,
    /// The most words of any fault, if there is one.
    fault_words: Option<usize>,
    /// Whether votes on faults go through shared memory.
    votes: bool,
    /// Whether warp operations go through local memory.
    exchange: bool,
    /// Whether there are matrix instructions, and the allocations that they load from.
    fragment: bool,
    tiled: BTreeSet<AllocationId>,
    ends: bool,
    guards: usize,
}

struct Printer<'a> {
    signature: &'a Signature,
    function: &'a Function,
    facts: &'a Facts,
    variant: Variant<'a>,
    capabilities: Capabilities,
    quirks: Quirks,
    spelling: &'static Spelling,
    plan: Plan,
    tables: Tables,
    assignments: HashMap<ValueId, Vec<ValueId>>,
    names: Names,
    /// The names of the values that are variables in scope.
    values: HashMap<ValueId, String>,
    /// The same values, in the order of their declarations.
    declared: Vec<ValueId>,
    allocations: BTreeMap<AllocationId, String>,
    coordinates: BTreeSet<(Coordinate, usize)>,
    /// The name and the source of each function that the body calls.
    helpers: Vec<(String, String)>,
    used: Used,
    text: String,
    depth: usize,
    /// The Rust that the next line comes from.
    site: Site,
    loops: Vec<Label>,
    spins: Vec<spin::Spin>,
    jumped_to: HashSet<Label>,
    /// The number of the enclosing guard, and whether a fault has jumped to its end.
    guard: Option<(usize, bool)>,
}

impl Printer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        if self.variant.line_info {
            self.text += &line_directive(self.site.line(), self.site.file());
        }
        self.text.extend(std::iter::repeat_n("    ", self.depth));
        self.text.push_str(line.as_ref());
        self.text.push('\n');
    }

    /// Adds a function to the source unless it is there, and returns its name.
    fn helper(&mut self, name: String, result: &str, parameters: &str, body: &[String]) -> String {
        if !self.helpers.iter().any(|(known, _)| *known == name) {
            let text = format!(
                "{} {result} {name}({parameters}) {{\n    {}\n}}\n",
                self.spelling.helper,
                body.join("\n    ")
            );
            self.helpers.push((name.clone(), text));
        }
        name
    }
}

/// A path stays text: whatever could end the string or the line, or begin a trigraph, is an octal escape.
fn line_directive(line: u32, path: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("#line {line} \"{}\"\n", String::from_iter(path.bytes().map(escape)))
}

/// A type's name in the source, which is Rust's.
fn type_name(ty: Type) -> &'static str {
    ty.name()
}

/// The type in memory. A `bool` there may be any byte.
fn stored(ty: Type) -> Type {
    if ty == Type::Bool { Type::U8 } else { ty }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_cannot_leave_its_directive() {
        assert_eq!(
            super::line_directive(7, "a\\b\"\n??/é.rs"),
            "#line 7 \"a\\134b\\042\\012\\077\\077/\\303\\251.rs\"\n"
        );
    }
}
