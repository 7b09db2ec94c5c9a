//! Atomics: the dialect's own where it has one, and otherwise a loop around its compare-exchange.

use super::{Printer, dialect::Space, expr::Text, memory::space, type_name};
use crate::{
    ir::{Address, ValueId},
    scalar::{AtomicOp, Type},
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
        let (spelling, name, bits) = (self.spelling, type_name(ty), type_name(ty.unsigned()));
        let qualifier = spelling.pointers[space as usize];
        // Only an order depends on the sign, and subtracting is adding the opposite.
        let through =
            if ty.is_float() || matches!(op, AtomicOp::Min | AtomicOp::Max) { ty } else { ty.unsigned() };
        let (native, sign) = if op == AtomicOp::Sub { (AtomicOp::Add, "-") } else { (op, "") };
        let body = match (spelling.atomic)(native, through) {
            _ if op == AtomicOp::Load && self.capabilities.atomic_volatile_loads => {
                vec!["return *at;".into()]
            }
            _ if space == Space::Private => vec![
                format!("{name} old = *at;"),
                format!("*at = {};", self.updated(op, ty)),
                "return old;".into(),
            ],
            Some(function) => {
                let through = type_name(through);
                let arguments: String = ["a", "b"][..operands]
                    .iter()
                    .map(|operand| format!(", {sign}({through}){operand}"))
                    .collect();
                vec![format!("return ({name}){function}(({qualifier}{through}*)at{arguments});")]
            }
            None => {
                let convert = |patterns: [&str; 2], text: &str| {
                    if ty.is_float() { patterns[ty.size() / 8].replace("{}", text) } else { text.into() }
                };
                let exchange = (spelling.atomic)(AtomicOp::CompareExchange, ty.unsigned())
                    .expect("every dialect has it");
                if op == AtomicOp::Load {
                    let found = format!("{exchange}(({qualifier}{bits}*)at, ({bits})0, ({bits})0)");
                    vec![format!("return ({name}){};", convert(spelling.from_bits, &found))]
                } else {
                    vec![
                        format!("{bits} seen = 0;"),
                        "for (;;) {".into(),
                        format!("    {name} old = {};", convert(spelling.from_bits, "seen")),
                        format!(
                            "    {bits} found = {exchange}(({qualifier}{bits}*)at, seen, {});",
                            convert(spelling.to_bits, &self.updated(op, ty))
                        ),
                        "    if (found == seen) return old;".into(),
                        "    seen = found;".into(),
                        "}".into(),
                    ]
                }
            }
        };
        let parameters: String =
            ["a", "b"][..operands].iter().map(|operand| format!(", {name} {operand}")).collect();
        let place = ["private", "shared", "global", "constant"][space as usize];
        let helper = format!("{place}_{op:?}_{name}").to_lowercase();
        self.helper(helper, name, &format!("volatile {qualifier}{name}* at{parameters}"), &body)
    }
}
