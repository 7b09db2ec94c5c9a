//! The IR in a form that people and the tests can read. `docs/architecture.md` describes it.
//!
//! Values and allocations go by the user's names, or are numbered as they appear, so that a pass changes only the
//! lines that it touches. With `{:#}`, what can fault or wait also gets its place in the user's source.

use std::{
    collections::{BTreeSet, HashMap},
    fmt::{self, Debug, Display, Formatter},
};

use super::{Address, AllocationId, AllocationKind, Expr, Function, Stmt, Value, ValueId, WarpOp, visit};
use crate::{
    scalar::{AtomicOp, Type, Word},
    signature::{Passing, Site},
};

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let printer = Printer::new(self);
        let mut allocations = Vec::from_iter(printer.allocations.keys().copied());
        allocations.sort();
        allocations.into_iter().try_for_each(|id| printer.allocation(id, f))?;
        printer.block(&self.body, 0, f)
    }
}

/// The name of an operation or a coordinate: that of its variant, in snake case.
pub fn mnemonic(variant: impl Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars().filter(char::is_ascii_alphanumeric) {
        name.extend((letter.is_ascii_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    name
}

fn constant(word: Word, ty: Type) -> String {
    match ty {
        Type::Bool => (word != 0).to_string(),
        Type::F32 if f32::from_bits(word as u32).is_finite() => {
            typed(format!("{:?}", f32::from_bits(word as u32)), ty)
        }
        Type::F64 if f64::from_bits(word).is_finite() => typed(format!("{:?}", f64::from_bits(word)), ty),
        Type::F32 | Type::F64 => typed(format!("{word:#x}"), ty),
        _ if ty.is_signed() => typed((word as i64).to_string(), ty),
        _ => typed(word.to_string(), ty),
    }
}

/// A leaf is a `u64` unless it says otherwise.
fn typed(leaf: String, ty: Type) -> String {
    if ty == Type::U64 { leaf } else { format!("{leaf}:{ty}") }
}

/// Makes names distinct: `x`, `x.1`, `x.2`, or `0`, `1`, `2` for what has none.
#[derive(Default)]
struct Names(HashMap<&'static str, usize>);

impl Names {
    fn fresh(&mut self, sigil: char, name: &'static str) -> String {
        match (name, *self.0.entry(name).and_modify(|count| *count += 1).or_default()) {
            ("", number) => format!("{sigil}{number}"),
            (_, 0) => format!("{sigil}{name}"),
            (_, number) => format!("{sigil}{name}.{number}"),
        }
    }
}

struct Printer<'a> {
    function: &'a Function,
    values: HashMap<ValueId, String>,
    /// The arguments, and the other allocations that are still used.
    allocations: HashMap<AllocationId, String>,
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function) -> Self {
        let all = (0..function.allocations.len() as u32).map(AllocationId);
        let mut used: BTreeSet<_> =
            all.filter(|&id| matches!(function[id].kind, AllocationKind::Argument(..))).collect();
        let (mut values, mut names) = (HashMap::new(), Names::default());
        visit(&function.body, &mut |statement| {
            let mut operands = statement.uses();
            if let &Stmt::Let(value) = statement
                && !function[value].expr.is_leaf()
            {
                values.entry(value).or_insert_with(|| names.fresh('%', function[value].name));
                used.extend(function.points_to.get(&value).into_iter().flatten());
                operands = function[value].expr.operands();
            }
            for operand in operands {
                if let Expr::Allocation(id) = function[operand].expr {
                    used.insert(id);
                }
            }
        });
        let mut names = Names::default();
        let allocations = used.into_iter().map(|id| (id, names.fresh('@', function[id].name))).collect();
        Self { function, values, allocations }
    }

    fn allocation(&self, id: AllocationId, f: &mut Formatter<'_>) -> fmt::Result {
        let allocation = &self.function[id];
        write!(f, "{} = ", self.allocations[&id])?;
        match allocation.kind {
            AllocationKind::Local => write!(f, "local"),
            AllocationKind::Shared => write!(f, "shared"),
            AllocationKind::Table(_) => write!(f, "table"),
            AllocationKind::Argument(parameter, Passing::Global { rank, mutable }) => {
                write!(f, "argument {parameter} {} rank {rank}", if mutable { "mutable" } else { "global" })
            }
            AllocationKind::Argument(parameter, passing) => {
                write!(f, "argument {parameter} {}", mnemonic(passing))
            }
        }?;
        write!(f, ", size {} of", allocation.size)?;
        allocation.types.iter().try_for_each(|ty| write!(f, " {ty}"))?;
        if allocation.has_variable_layout && allocation.kind != AllocationKind::Local {
            write!(f, ", like_local")?;
        }
        if allocation.overlaps {
            write!(f, ", overlaps")?;
        }
        // A dump leaves out the contents of a large table.
        if let AllocationKind::Table(bytes) = &allocation.kind
            && (bytes.len() <= 4096 || !f.alternate())
        {
            // A table of several types is shown as bytes.
            let ty = if let [only] = allocation.types[..] { only } else { Type::U8 };
            let scalars = (0..bytes.len() / ty.size()).filter_map(|index| allocation.constant(index, ty));
            write!(f, " = {}", Vec::from_iter(scalars.map(|word| constant(word, ty))).join(", "))?;
        }
        writeln!(f)
    }

    fn value(&self, id: ValueId) -> String {
        let Value { expr, ty, .. } = self.function[id];
        match expr {
            Expr::Undefined => typed("undefined".into(), ty),
            Expr::Const(word) => constant(word, ty),
            Expr::Allocation(id) => self.allocations[&id].clone(),
            Expr::Coordinate(coordinate, axis) => {
                typed(format!("{}.{}", mnemonic(coordinate), ["x", "y", "z"][axis]), ty)
            }
            Expr::Extent(parameter, axis) => typed(format!("extent.{parameter}.{axis}"), ty),
            // A function that the verifier refuses must be printable too.
            _ => self.values.get(&id).cloned().unwrap_or_else(|| format!("%?{}", id.0)),
        }
    }

    fn list(&self, values: &[ValueId]) -> String {
        Vec::from_iter(values.iter().map(|&value| self.value(value))).join(", ")
    }

    fn address(&self, address: Address) -> String {
        format!("{}[{}]", self.value(address.allocation), self.value(address.offset))
    }

    fn expr(&self, expr: Expr) -> String {
        let name = match expr {
            Expr::Phi => return "phi".into(),
            Expr::Healthy => return "healthy".into(),
            Expr::MatrixResult(index) => return format!("matrix_result {index}"),
            Expr::Read(address) => return format!("read {}", self.address(address)),
            Expr::Load(address) => return format!("load {}", self.address(address)),
            Expr::Atomic(op, address, a, b) => {
                let operands = match op {
                    AtomicOp::Load => String::new(),
                    AtomicOp::CompareExchange => format!(", {}", self.list(&[a, b])),
                    _ => format!(", {}", self.value(a)),
                };
                return format!("atomic {} {}{operands}", mnemonic(op), self.address(address));
            }
            Expr::Warp(op, value, by) => {
                return match op {
                    WarpOp::Shuffle(_) => format!("warp {} {}", mnemonic(op), self.list(&[value, by])),
                    WarpOp::Ballot | WarpOp::AnyInBlock => {
                        format!("warp {} {}", mnemonic(op), self.value(value))
                    }
                    WarpOp::Barrier | WarpOp::IsWhole | WarpOp::Converged | WarpOp::BlockConverged => {
                        format!("warp {}", mnemonic(op))
                    }
                };
            }
            Expr::Unary(op, _) | Expr::Binary(op, ..) | Expr::Compare(op, ..) => mnemonic(op),
            Expr::Exact(op, ..) => format!("exact {}", mnemonic(op)),
            Expr::MulAdd(..) => "mul_add".into(),
            Expr::Select(..) => "select".into(),
            Expr::Cast(_) => "cast".into(),
            Expr::Reinterpret(_) => "reinterpret".into(),
            Expr::IsLocal(_) => "is_local".into(),
            Expr::Undefined
            | Expr::Const(_)
            | Expr::Allocation(_)
            | Expr::Coordinate(..)
            | Expr::Extent(..) => {
                unreachable!("a leaf is printed where it is used")
            }
        };
        format!("{name} {}", self.list(&expr.operands()))
    }

    /// A statement's first line, if it has one.
    fn head(&self, statement: &Stmt) -> Option<String> {
        Some(match *statement {
            Stmt::Let(value) if self.function[value].expr.is_leaf() => return None,
            Stmt::Let(value) => {
                let Value { expr, ty, .. } = self.function[value];
                let targets = self.function.points_to.get(&value).map_or(String::new(), |targets| {
                    targets.iter().fold(" ->".into(), |text, id| text + " " + &self.allocations[id])
                });
                format!("{}: {ty} = {}{targets}", self.value(value), self.expr(expr))
            }
            Stmt::Assign(ref moves) if moves.is_empty() => return None,
            Stmt::Assign(ref moves) => {
                let moves =
                    moves.iter().map(|&(to, from)| format!("{} = {}", self.value(to), self.value(from)));
                format!("set {}", Vec::from_iter(moves).join(", "))
            }
            Stmt::Store(address, value, _) => {
                format!("store {}, {}", self.address(address), self.value(value))
            }
            Stmt::Region(ref region) => {
                format!("{} '{} {{", if region.repeats { "loop" } else { "block" }, region.label.0)
            }
            Stmt::Exit { label, unless: None } => format!("exit '{}", label.0),
            Stmt::Exit { label, unless: Some(test) } => {
                format!("exit '{} unless {}", label.0, self.value(test))
            }
            Stmt::If { test, .. } => format!("if {} {{", self.value(test)),
            Stmt::Check { test, note, ref words } => {
                format!("check {} else #{note}({})", self.value(test), self.list(words))
            }
            Stmt::Print { note, ref words } => format!("print #{note}({})", self.list(words)),
            Stmt::Barrier(_) => "barrier".into(),
            Stmt::Fence => "fence".into(),
            Stmt::Matrix(op, input, ref operands) => {
                format!("matrix {op:?} {input:?} [").to_lowercase() + &self.list(operands) + "]"
            }
            Stmt::Lockstep { op, result, operands: [value, by] } => {
                let result = self.values.get(&result).map_or(String::new(), |name| format!("{name} = "));
                format!("lockstep {result}{}", self.expr(Expr::Warp(op, value, by)))
            }
            Stmt::Guarded(_) => "guarded {".into(),
            Stmt::Vote => "vote".into(),
        })
    }

    fn site(&self, statement: &Stmt) -> Option<Site> {
        match *statement {
            Stmt::Let(value) if self.function[value].expr.address().is_some() => {
                Some(self.function[value].site)
            }
            Stmt::Let(value) if matches!(self.function[value].expr, Expr::Warp(..)) => {
                Some(self.function[value].site)
            }
            Stmt::Check { note, .. } | Stmt::Print { note, .. } => {
                self.function.notes.get(note).map(|note| note.site)
            }
            Stmt::Barrier(site) | Stmt::Store(.., site) => Some(site),
            _ => None,
        }
    }

    fn block(&self, block: &[Stmt], depth: usize, f: &mut Formatter<'_>) -> fmt::Result {
        let indent = "    ".repeat(depth);
        for statement in block {
            let Some(head) = self.head(statement) else { continue };
            match self.site(statement).filter(|_| f.alternate()) {
                Some(site) => writeln!(f, "{indent}{head}  ; {}:{}", site.file(), site.line())?,
                None => writeln!(f, "{indent}{head}")?,
            }
            if head.ends_with('{') {
                let [first, second] = statement.blocks();
                self.block(first, depth + 1, f)?;
                if !second.is_empty() {
                    writeln!(f, "{indent}}} else {{")?;
                    self.block(second, depth + 1, f)?;
                }
                writeln!(f, "{indent}}}")?;
            }
        }
        Ok(())
    }
}
