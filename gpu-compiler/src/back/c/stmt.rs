//! Statements.
//!
//! Every label follows a closing brace, so that no `goto` jumps past a declaration, which C++ forbids.

use super::{Printer, dialect::Space, spin::Destination, type_name};
use crate::{
    ir::{self, Expr, Label, Region, Stmt, ValueId},
    report::Report,
    scalar::{AtomicOp, Type},
};

impl Printer<'_> {
    pub(super) fn body(&mut self) {
        self.block(&self.function.body);
        self.site = self.signature.site;
        if self.used.ends && self.facts.has_barriers && self.quirks.needs_final_barrier {
            self.line(self.spelling.barrier);
        }
    }

    pub(super) fn block(&mut self, block: &[Stmt]) {
        let outer = self.declared.len();
        block.iter().for_each(|statement| self.statement(statement));
        for value in self.declared.drain(outer..) {
            self.values.remove(&value);
        }
    }

    pub(super) fn indented(&mut self, block: &[Stmt]) {
        self.depth += 1;
        self.block(block);
        self.depth -= 1;
    }

    fn needs_variable(&self, value: ValueId) -> bool {
        !self.plan.is_inlined(value) && self.plan.is_used(value) && !self.values.contains_key(&value)
    }

    fn declare(&mut self, value: ValueId, name: String) {
        self.values.insert(value, name);
        self.declared.push(value);
    }

    fn define(&mut self, value: ValueId) {
        let ir::Value { expr, ty, name, .. } = self.function[value];
        if self.needs_variable(value) {
            let (text, name) = (self.definition(value).0, self.names.fresh(name));
            self.line(format!(
                "{}{} {name} = {text};",
                if expr == Expr::Phi { "" } else { "const " },
                type_name(ty)
            ));
            self.declare(value, name);
        } else if expr.has_effect() {
            let text = self.definition(value).0;
            self.line(text + ";");
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        self.site = match *statement {
            Stmt::Let(value) | Stmt::Lockstep { result: value, .. } => self.function[value].site,
            Stmt::If { test, .. } | Stmt::Exit { unless: Some(test), .. } => self.function[test].site,
            Stmt::Assign(ref moves) if let Some(&(_, value)) = moves.first() => self.function[value].site,
            Stmt::Check { note, .. } | Stmt::Print { note, .. } => self.function.notes[note].site,
            Stmt::Store(.., site) | Stmt::Barrier(site) => site,
            _ => self.site,
        };
        match statement {
            &Stmt::Let(value) => self.define(value),
            Stmt::Assign(moves) => self.assign(moves),
            &Stmt::Store(address, value, _) => self.store(address, value),
            Stmt::Region(region) => self.region(region),
            &Stmt::Exit { label, unless } => {
                let (test, jump) =
                    (unless.map(|test| format!("if ({}) ", self.negated(test))), self.jump(label));
                self.line(test.unwrap_or_default() + &jump);
            }
            Stmt::If { test, then, otherwise } => {
                let (test, then, otherwise) = match then.is_empty() {
                    true => (self.negated(*test), otherwise, then),
                    false => (self.expr(*test), then, otherwise),
                };
                self.line(format!("if ({test}) {{"));
                self.indented(then);
                if !otherwise.is_empty() {
                    self.line("} else {");
                    self.indented(otherwise);
                }
                self.line("}");
            }
            Stmt::Check { test, note, words } => self.check(*test, *note, words),
            Stmt::Print { note, words } => self.print(*note, words),
            Stmt::Barrier(_) => self.line(self.spelling.barrier),
            Stmt::Fence => match self.spelling.ptx_fence.filter(|_| self.capabilities.inline_ptx) {
                Some(instruction) => self.line(instruction),
                None => self.spelling.fence.iter().for_each(|line| self.line(line)),
            },
            &Stmt::Matrix(op, input, ref operands) => self.matrix(op, input, operands),
            &Stmt::Lockstep { op, result, operands } => self.lockstep(op, result, operands),
            Stmt::Guarded(body) => self.guarded(body),
            Stmt::Vote => self.vote(),
        }
    }

    fn vote(&mut self) {
        self.used.ends = true;
        self.used.fault_words.get_or_insert(0);
        if self.capabilities.voting_barriers && !self.exits_on_fault() {
            return self.line("if (__syncthreads_or(fault)) goto end;");
        }
        self.used.votes = true;
        // The second barrier keeps a thread that faults next from changing the count under the others.
        let barrier = self.spelling.barrier;
        self.line(format!("if (fault) any_fault = 1; {barrier} stop = any_fault; {barrier}"));
        self.line("if (stop) goto end;");
    }

    fn jump(&mut self, label: Label) -> String {
        if let Some(detour) = self.detour(Destination::After(label)) {
            return detour;
        }
        if self.loops.last() == Some(&label) {
            return "break;".into();
        }
        self.jumped_to.insert(label);
        format!("goto after{};", label.0)
    }

    pub(super) fn go_to(&mut self, destination: Destination) -> String {
        match destination {
            Destination::After(label) => self.jump(label),
            Destination::Fault(ref label) => {
                self.detour(destination.clone()).unwrap_or_else(|| format!("goto {label};"))
            }
        }
    }

    fn region(&mut self, region: &Region) {
        if self.is_spin_loop(region) {
            return self.spin_loop(region);
        }
        if self.unrolls(region) {
            self.line("#pragma unroll");
        }
        self.line(if region.repeats { "for (;;) {" } else { "{" });
        self.loops.extend(region.repeats.then_some(region.label));
        self.indented(&region.body);
        // PoCL puts a barrier here itself whenever it understands the loop, so this one costs nothing.
        if region.repeats && self.quirks.needs_barrier_at_loop_end && branches_after_barrier(&region.body) {
            self.depth += 1;
            for line in ["#ifdef POCL_DEVICE_ADDRESS_BITS", self.spelling.barrier, "#endif"] {
                self.line(line);
            }
            self.depth -= 1;
        }
        self.loops.pop_if(|label| *label == region.label);
        let label = if self.jumped_to.remove(&region.label) {
            format!(" after{}:;", region.label.0)
        } else {
            String::new()
        };
        self.line(format!("}}{label}"));
    }

    /// Whether the source of a value has the variable `phi` in it.
    fn mentions(&self, value: ValueId, phi: ValueId) -> bool {
        value == phi
            || (!self.values.contains_key(&value)
                && self.function[value].expr.operands().iter().any(|&operand| self.mentions(operand, phi)))
    }

    /// A variable that a later move reads gets its new value last, by way of a temporary.
    fn assign(&mut self, moves: &[(ValueId, ValueId)]) {
        let mut postponed = Vec::new();
        for (index, &(phi, value)) in moves.iter().enumerate() {
            let Some(name) = self.values.get(&phi).cloned() else {
                continue;
            };
            let is_handed_on = value != phi && moves.iter().any(|&(other, _)| other == value);
            let text = if is_handed_on { self.handed_on(value) } else { self.expr(value) };
            if moves[index + 1..].iter().any(|&(_, later)| self.mentions(later, phi)) {
                let temporary = self.names.fresh("");
                self.line(format!("const {} {temporary} = {text};", type_name(self.function[phi].ty)));
                postponed.push(format!("{name} = {temporary};"));
            } else {
                self.line(format!("{name} = {text};"));
            }
        }
        postponed.into_iter().for_each(|line| self.line(line));
    }

    fn check(&mut self, test: ValueId, note: usize, words: &[ValueId]) {
        self.used.fault_words = self.used.fault_words.max(Some(words.len()));
        let mut action = format!("fault = {};", note + 1);
        for (index, &word) in words.iter().enumerate() {
            action += &format!(" fault{index} = {};", self.expr(word));
        }
        let exits = self.exits_on_fault();
        // In lock step, a thread gets to the end only once its warp has, which may be waiting for the report.
        let mut reports_now = self.facts.waits_on_atomics;
        let target = match self.guard.as_mut().filter(|_| !exits) {
            Some((number, jumped_to)) => {
                *jumped_to = true;
                format!("skip{number}")
            }
            None => {
                self.used.ends = true;
                // PoCL loses a thread's variables on a jump over a barrier.
                reports_now |= !exits && (self.facts.has_barriers || self.facts.uses_warps);
                "end".into()
            }
        };
        action.extend(reports_now.then_some(" REPORT_FAULT"));
        let jump = self.go_to(Destination::Fault(target));
        let test = if self.function.constant(test).is_some() {
            String::new()
        } else {
            format!("if ({}) ", self.negated(test))
        };
        self.line(format!("{test}{{ {action} {jump} }} // line {}", self.function.notes[note].site.line()));
    }

    /// What is defined in a guard may be used after it, so it is declared before.
    fn guarded(&mut self, body: &[Stmt]) {
        let mut variables = Vec::new();
        for statement in body {
            if let &Stmt::Let(value) = statement
                && self.needs_variable(value)
                && !variables.iter().any(|(known, _)| *known == value)
            {
                let name = self.names.fresh(self.function[value].name);
                self.line(format!("{} {name} = 0;", type_name(self.function[value].ty)));
                variables.push((value, name));
            }
        }
        if body.iter().all(|statement| matches!(statement, &Stmt::Let(value) if self.plan.is_inlined(value)))
        {
            return;
        }
        self.used.fault_words.get_or_insert(0);
        self.used.guards += 1;
        self.guard = Some((self.used.guards, false));
        self.line("if (!fault) {");
        self.depth += 1;
        for statement in body {
            match variables
                .iter()
                .position(|(value, _)| matches!(statement, Stmt::Let(defined) if defined == value))
            {
                Some(position) => {
                    let (value, name) = variables.remove(position);
                    let text = self.definition(value).0;
                    self.line(format!("{name} = {text};"));
                    self.declare(value, name);
                }
                None => self.statement(statement),
            }
        }
        self.depth -= 1;
        let Some((number, true)) = self.guard.take() else {
            return self.line("}");
        };
        self.line(format!("}} skip{number}:;"));
        // Now, before the others fault on what this thread did not write, or wait for it for ever.
        self.line("REPORT_FAULT");
    }

    fn print(&mut self, note: usize, words: &[ValueId]) {
        let add = self.atomic_helper(AtomicOp::Add, Type::U32, Space::Global, 1);
        let (count, room) = (words.len() + 1, Report::MAX_PRINTED_WORDS);
        let cursor = format!("(volatile {}u32*)&report[{}]", self.global(), Report::PRINTED);
        // Looking first keeps the count from wrapping around.
        self.line(format!("if (*{cursor} <= {room}u) {{"));
        self.depth += 1;
        self.line(format!("const u32 at = {add}({cursor}, {count}u);"));
        let mut record = format!("report[{} + at] = {};", Report::HEADER_WORDS, note + 1);
        for (index, &word) in words.iter().enumerate() {
            record += &format!(" report[{} + at] = {};", Report::HEADER_WORDS + 1 + index, self.expr(word));
        }
        self.line(format!("if (at <= {room}u) {{ {record} }}"));
        self.depth -= 1;
        self.line("}");
    }
}

/// Whether a block has a barrier, and more than a straight line after the last.
fn branches_after_barrier(block: &[Stmt]) -> bool {
    let is_plain = |statement: &&Stmt| matches!(statement, Stmt::Let(_) | Stmt::Assign(_) | Stmt::Store(..));
    ir::contains(block, &Stmt::is_barrier)
        && !matches!(block.iter().rev().find(|statement| !is_plain(statement)), Some(Stmt::Barrier(_)))
}
