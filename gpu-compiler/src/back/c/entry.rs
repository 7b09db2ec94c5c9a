//! What surrounds the body: types, tables, helpers, the entry point's parameters, and reporting a fault.

use std::fmt::Display;

use super::{
    Printer, Slot, Source,
    dialect::Space,
    matrix,
    memory::{is_scalar, pointee, union_of},
    names::ascii,
    type_name,
};
use crate::{
    analysis::proof::{Claim, Proof},
    ir::{self, Allocation, AllocationKind, Expr, Stmt},
    report::Report,
    scalar::{AtomicOp, Type},
    signature::{Passing, Signature},
};

/// The largest value that is passed among the parameters, of which OpenCL promises 1024 bytes in all.
pub const MAX_VALUE_BYTES: usize = 128;

/// Like the user's name, and unlike any variable's, which ends in `_`.
pub fn parameter_name(signature: &Signature, parameter: usize) -> String {
    format!("{}_{parameter}p", ascii(signature.parameters[parameter].name))
}

pub fn extent_name(signature: &Signature, parameter: usize, axis: usize) -> String {
    format!("{}_len{axis}", parameter_name(signature, parameter))
}

pub fn indent(lines: impl IntoIterator<Item = impl Display>) -> String {
    lines.into_iter().map(|line| format!("    {line}\n")).collect()
}

/// The entry point's parameters, with what they need before the function and at its start.
#[derive(Default)]
pub(super) struct EntryPoint {
    pub parameters: Vec<(String, Slot)>,
    before: String,
    pub prologue: Vec<String>,
    /// The shared memory that the prologue declares for the generated code's own use.
    pub shared_bytes: usize,
}

/// A pointer in a form that shows its alignment, which lets the compiler join neighbouring accesses into one.
///
/// NVRTC 12 ignores the usual hint, and 13 gives up the read-only cache for it. Both see through a mask, but may then no longer
/// know that a pointer is the only one to its memory, which matters if it is written through.
fn aligned(pointer: &str, is_writable: bool, before: &mut String) -> String {
    let hint =
        |pointer: &str| format!("__builtin_assume_aligned((const void*){pointer}, {})", Proof::ALIGNMENT);
    if is_writable {
        return hint(pointer);
    }
    if !before.contains("#define ALIGNED") {
        let mask =
            format!("__cvta_global_to_generic(__cvta_generic_to_global(p) & ~{}ull)", Proof::ALIGNMENT - 1);
        *before += &format!(
            "#ifdef __CUDA_ARCH__\n#define ALIGNED(p) {mask}\n#else\n#define ALIGNED(p) {}\n#endif\n\n",
            hint("p")
        );
    }
    format!("ALIGNED({pointer})")
}

impl Printer<'_> {
    /// Whether a thread can see what another one writes, other than by a race.
    fn threads_communicate(&self) -> bool {
        ir::contains(&self.function.body, &|statement| match *statement {
            Stmt::Let(value) => matches!(self.function[value].expr, Expr::Atomic(..) | Expr::Warp(..)),
            _ => statement.is_barrier() || matches!(statement, Stmt::Fence),
        })
    }

    fn argument(&self, allocation: &Allocation, parameter: usize, passing: Passing, entry: &mut EntryPoint) {
        let name = parameter_name(self.signature, parameter);
        let (pointer, restrict) =
            (self.pointer_type(allocation, pointee(allocation)), self.spelling.restrict);
        let mut add = |declaration: String, slot| entry.parameters.push((declaration, slot));
        let rank = match passing {
            Passing::Value => {
                match allocation.size {
                    _ if allocation.types.is_empty() || allocation.size == 0 => {}
                    _ if is_scalar(allocation) => {
                        add(format!("{} {name}", type_name(pointee(allocation))), Slot::Value { parameter })
                    }
                    ..=MAX_VALUE_BYTES => {
                        entry.before += &format!("typedef {} {name}_type;\n\n", union_of(allocation));
                        add(format!("{name}_type {name}"), Slot::Value { parameter });
                    }
                    _ => add(format!("{pointer} {restrict} {name}"), Slot::SpilledValue { parameter }),
                }
                0
            }
            Passing::Shared if self.capabilities.shared_arguments => {
                // The pointer's type gives the allocation its alignment.
                add(format!("__local u64* {name}_memory"), Slot::Shared { parameter });
                entry.prologue.push(format!("{pointer} {name} = ({pointer}){name}_memory;"));
                1
            }
            Passing::Shared => {
                add(format!("u64 {name}_offset"), Slot::SharedOffset { parameter });
                if !entry.before.contains("launch_shared") {
                    let align = if self.used.fragment { matrix::ALIGNMENT } else { Proof::ALIGNMENT };
                    entry.before += &format!("extern __shared__ __align__({align}) u8 launch_shared[];\n\n");
                }
                entry
                    .prologue
                    .push(format!("{pointer} {name} = ({pointer})(launch_shared + {name}_offset);"));
                1
            }
            Passing::Global { .. } | Passing::Constant => {
                // The borrow rules keep arguments apart, but other threads do write what this one may write.
                let is_shared = allocation.is_writable() && self.threads_communicate();
                let restrict = if is_shared { String::new() } else { format!("{restrict} ") };
                if !self.capabilities.interior_pointers {
                    add(
                        format!("{} {restrict}{name}_memory", self.pointer_type(allocation, Type::U8)),
                        Slot::Memory { parameter },
                    );
                    add(format!("u64 {name}_offset"), Slot::Offset { parameter });
                    entry
                        .prologue
                        .push(format!("{pointer} {name} = ({pointer})({name}_memory + {name}_offset);"));
                } else {
                    add(format!("{pointer} {restrict}{name}"), Slot::Pointer { parameter });
                    if self.variant.proof.has(Claim::Aligned(parameter)) {
                        let start = aligned(&name, allocation.is_writable(), &mut entry.before);
                        entry.prologue.push(format!("{name} = ({pointer}){start};"));
                    }
                }
                if let Passing::Global { rank, .. } = passing { rank.into() } else { 1 }
            }
        };
        for axis in 0..rank {
            add(
                format!("u64 {}", extent_name(self.signature, parameter, axis)),
                Slot::Extent { parameter, axis },
            );
        }
    }

    /// Declares a thread's fault, and returns the statement that puts it in the report if it is the first.
    fn faults(&mut self, words: usize, entry: &mut EntryPoint) -> String {
        entry.prologue.push("u32 fault = 0;".into());
        entry.prologue.extend((0..words).map(|index| format!("u64 fault{index} = 0;")));
        if self.used.votes {
            // For why it is volatile, see `variables`.
            let (shared, barrier) = (self.spelling.shared_variable, self.spelling.barrier);
            entry
                .prologue
                .push(format!("volatile {shared} u32 any_fault; u32 stop; any_fault = 0; {barrier}"));
            entry.shared_bytes += size_of::<u32>();
        }
        let claim = self.atomic_helper(AtomicOp::CompareExchange, Type::U32, Space::Global, 2);
        let words: String =
            (0..words).map(|index| format!(" report[{}] = fault{index};", Report::WORDS + index)).collect();
        let site = format!("(volatile {}u32*)&report[{}]", self.global(), Report::SITE);
        format!("if (fault && {claim}({site}, 0u, fault) == 0u) {{ report[{}] = tag;{words} }}", Report::TAG)
    }

    fn preamble(&self) -> String {
        let mut text = (self.spelling.pragmas)(self.signature.floats, self.facts);
        let doubles = self.facts.uses_f64.is_some();
        let types = [
            Type::U8,
            Type::I8,
            Type::U16,
            Type::I16,
            Type::U32,
            Type::I32,
            Type::U64,
            Type::I64,
            Type::F32,
            Type::F64,
        ];
        for (ty, spelled) in
            types.into_iter().zip(self.spelling.types).filter(|(ty, _)| *ty != Type::F64 || doubles)
        {
            text += &format!("typedef {spelled} {};\n", type_name(ty));
        }
        text
    }

    pub(super) fn translation_unit(mut self) -> Source {
        let mut entry = EntryPoint { prologue: self.variables(), ..EntryPoint::default() };
        for allocation in &self.function.allocations {
            if let AllocationKind::Argument(parameter, passing) = allocation.kind {
                self.argument(allocation, parameter, passing, &mut entry);
            }
        }
        if self.used.exchange {
            self.declare_exchange(&mut entry);
        }
        if self.used.fragment {
            entry.prologue.push(format!("u32 {}[{}] = {{}};", matrix::RESULTS, ir::FRAGMENT_WORDS + 1));
        }
        let tables = self.declare_tables(&mut entry);
        let mut body = self.geometry(&mut entry);
        if self.used.fault_words.is_some() || self.facts.prints {
            entry.parameters.push((format!("{}u64* report", self.global()), Slot::Report));
            entry.parameters.push(("u64 tag".into(), Slot::Tag));
        }

        if let Some(words) = self.used.fault_words {
            let report = self.faults(words, &mut entry);
            entry.before += &format!("#define REPORT_FAULT {report}\n\n");
            let label = if self.used.ends { " end:" } else { "" };
            let indented = indent(body.lines());
            body = format!("    {{\n{indented}    }}{label}\n    REPORT_FAULT\n");
            // A thread that exits casts its vote in advance.
            body.extend(
                (self.used.votes && self.exits_on_fault()).then_some("    if (fault) any_fault = 1;\n"),
            );
        }
        entry
            .before
            .extend((self.used.exchange && self.facts.uses_warps).then_some(super::exchange::ATTRIBUTE));
        let symbol = format!("{}_kernel", ascii(self.signature.name));
        let (parameters, slots): (Vec<_>, Vec<_>) = entry.parameters.into_iter().unzip();
        let helpers: String = self.helpers.iter().map(|(_, text)| format!("{text}\n")).collect();
        let prologue = indent(&entry.prologue);
        let bound =
            self.variant.block_threads.map_or(String::new(), |most| format!(" __launch_bounds__({most})"));
        let text = format!(
            "{}\n{tables}{helpers}{}{} void{bound} {symbol}(\n    {})\n{{\n{prologue}{body}}}\n",
            self.preamble(),
            entry.before,
            self.spelling.entry,
            parameters.join(",\n    "),
        );
        Source {
            text,
            entry: symbol,
            slots,
            bundle: self.variant.proof.bundled().map_or(1, |_| Proof::BUNDLE),
            shared_bytes: self.facts.shared_bytes + entry.shared_bytes,
            tables: self.tables.buffer,
        }
    }
}
