//! Atomics: the dialect's own where it has one, and otherwise a loop around its compare-exchange.

use super::{Printer, dialect::Space, expr::Text, memory::space, type_name};
use crate::{
    ir::{self, Address, AllocationId, Expr, Stmt, ValueId},
    scalar::{AtomicOp, Type},
    signature::FloatMode,
};

impl Printer<'_> {
    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        address: Address,
        operands: [ValueId; 2],
        ty: Type,
    ) -> Text {
        let count = match op {
            AtomicOp::Load => 0,
            AtomicOp::CompareExchange => 2,
            _ => 1,
        };
        let operands: String =
            operands[..count].iter().map(|&operand| format!(", {}", self.expr(operand))).collect();
        self.dispatch(address, ty, op != AtomicOp::Load, |this, allocation, place| {
            if !this.function[allocation].is_writable() {
                return place;
            }
            format!(
                "{}(&{place}{operands})",
                this.atomic_helper(op, ty, space(&this.function[allocation]), count)
            )
        })
    }

    /// What the operation leaves in place of `old`.
    fn updated(&self, op: AtomicOp, ty: Type) -> String {
        let (name, bits) = (type_name(ty), type_name(if ty.is_float() { ty } else { ty.unsigned() }));
        match op {
            AtomicOp::Load => "old".into(),
            AtomicOp::Exchange => "a".into(),
            AtomicOp::CompareExchange => "old == a ? b : old".into(),
            AtomicOp::Add => format!("({name})(({bits})old + ({bits})a)"),
            AtomicOp::Sub => format!("({name})(({bits})old - ({bits})a)"),
            AtomicOp::Min if ty.is_float() => format!("fmin{}(old, a)", self.suffix(ty)),
            AtomicOp::Max if ty.is_float() => format!("fmax{}(old, a)", self.suffix(ty)),
            AtomicOp::Min => "a < old ? a : old".into(),
            AtomicOp::Max => "a > old ? a : old".into(),
            AtomicOp::And => "old & a".into(),
            AtomicOp::Or => "old | a".into(),
            AtomicOp::Xor => "old ^ a".into(),
            AtomicOp::Inc => "old >= a ? 0u : old + 1u".into(),
            AtomicOp::Dec => "old == 0u || old > a ? a : old - 1u".into(),
        }
    }

    pub(super) fn atomic_helper(&mut self, op: AtomicOp, ty: Type, space: Space, operands: usize) -> String {
        let (name, qualifier) = (type_name(ty), self.spelling.pointers[space as usize]);
        let body = match space {
            _ if op == AtomicOp::Load && self.capabilities.atomic_volatile_loads => {
                vec!["return *at;".into()]
            }
            Space::Private => vec![
                format!("{name} old = *at;"),
                format!("*at = {};", self.updated(op, ty)),
                "return old;".into(),
            ],
            _ if ty.size() == 2 => self.within_word(op, space),
            _ => self.shared_update(op, ty, space, operands),
        };
        let parameters: String =
            ["a", "b"][..operands].iter().map(|operand| format!(", {name} {operand}")).collect();
        let place = ["private", "shared", "global", "constant"][space as usize];
        let helper = format!("{place}_{op:?}_{name}").to_lowercase();
        self.helper(helper, name, &format!("volatile {qualifier}{name}* at{parameters}"), &body)
    }

    /// The body of an atomic on memory that other threads can reach.
    fn shared_update(&self, op: AtomicOp, ty: Type, space: Space, operands: usize) -> Vec<String> {
        // Only an order depends on the sign, and subtracting is adding the opposite.
        let through =
            if ty.is_float() || matches!(op, AtomicOp::Min | AtomicOp::Max) { ty } else { ty.unsigned() };
        let (native, sign) = if op == AtomicOp::Sub { (AtomicOp::Add, "-") } else { (op, "") };
        let emulated = self.by_compare_exchange(op, ty, space);
        let Some(function) = (self.spelling.atomic)(native, through) else { return emulated };
        let (name, qualifier) = (type_name(through), self.spelling.pointers[space as usize]);
        let arguments: String =
            ["a", "b"][..operands].iter().map(|operand| format!(", {sign}({name}){operand}")).collect();
        let call = format!("return ({}){function}(({qualifier}{name}*)at{arguments});", type_name(ty));
        let flushes = self.quirks.flushes_in_atomic_add && self.signature.floats != FloatMode::Fast;
        if flushes && (native, ty, space) == (AtomicOp::Add, Type::F32, Space::Global) {
            // From 2^-101 on, an operand absorbs any subnormal number and cannot leave one. Zero is a common
            // operand, and changes only -0.0, so it needs no loop.
            let zero =
                self.compare_exchange(ty, space, "0x80000000u", &self.to_bits(ty, &format!("{sign}a")));
            let shortcuts = [
                format!("if (!(fabsf(a) < {})) {call}", self.literal(26 << 23, ty).0),
                format!("if (a == 0.0f) return {};", self.with_bits(ty, &zero)),
            ];
            return [&shortcuts[..], &emulated].concat();
        }
        match (self.spelling.has_atomic)(native, through) {
            Some(test) => {
                [vec![format!("#if {test}"), call, "#else".into()], emulated, vec!["#endif".into()]].concat()
            }
            None => vec![call],
        }
    }

    /// A load or a compare-exchange of 16 bits, by one of the word around them that leaves its other half as it is.
    /// Buffers and shared memory are made of whole words, so that the last element has one too.
    fn within_word(&self, op: AtomicOp, space: Space) -> Vec<String> {
        let mut body = vec!["u32 shift = ((u64)at & 2) * 8;".to_string(), "at -= shift / 16;".into()];
        let word = if self.capabilities.atomic_volatile_loads {
            format!("*(volatile {}u32*)at", self.spelling.pointers[space as usize])
        } else {
            self.compare_exchange(Type::U32, space, "0u", "0u")
        };
        body.push(format!("u32 seen = {word};"));
        if op == AtomicOp::CompareExchange {
            let found = self.compare_exchange(Type::U32, space, "seen", "seen ^ ((u32)(a ^ b) << shift)");
            body.extend([
                "while ((u16)(seen >> shift) == a) {".into(),
                format!("    u32 found = {found};"),
                "    if (found == seen) break;".into(),
                "    seen = found;".into(),
                "}".into(),
            ]);
        }
        body.push("return (u16)(seen >> shift);".into());
        body
    }

    /// Whether the allocation has to be made of whole words, for [`within_word`](Self::within_word).
    pub(super) fn needs_whole_words(&self, allocation: AllocationId) -> bool {
        ir::contains(&self.function.body, &|statement| {
            matches!(*statement, Stmt::Let(value)
                if matches!(self.function[value], ir::Value { expr: Expr::Atomic(_, address, ..), ty: Type::U16, .. }
                    if self.function.targets(address, Type::U16, true).contains(&allocation)))
        })
    }

    fn by_compare_exchange(&self, op: AtomicOp, ty: Type, space: Space) -> Vec<String> {
        let (name, bits) = (type_name(ty), type_name(ty.unsigned()));
        if op == AtomicOp::Load {
            let zero = format!("({bits})0");
            let found = self.compare_exchange(ty, space, &zero, &zero);
            return vec![format!("return ({name}){};", self.with_bits(ty, &found))];
        }
        let found = self.compare_exchange(ty, space, "seen", &self.to_bits(ty, &self.updated(op, ty)));
        vec![
            format!("{bits} seen = 0;"),
            "for (;;) {".into(),
            format!("    {name} old = {};", self.with_bits(ty, "seen")),
            format!("    {bits} found = {found};"),
            "    if (found == seen) return old;".into(),
            "    seen = found;".into(),
            "}".into(),
        ]
    }

    /// A compare-exchange of the bits at `at`.
    fn compare_exchange(&self, ty: Type, space: Space, expected: &str, new: &str) -> String {
        let function =
            (self.spelling.atomic)(AtomicOp::CompareExchange, ty.unsigned()).expect("every dialect has it");
        let (qualifier, bits) = (self.spelling.pointers[space as usize], type_name(ty.unsigned()));
        format!("{function}(({qualifier}{bits}*)at, {expected}, {new})")
    }
}
