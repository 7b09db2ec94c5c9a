//! Blocks, branches and loops. A block gets a parameter wherever the ways into it bring different registers.

use super::{Builder, Scope};
use crate::{
    back::cpu::vir::{Class, Edge, End, Inst, Opcode, Origin, Reg},
    scalar::{Op, Type},
};

/// What an edge carries. `None` is undefined.
pub type Values = Vec<Option<Reg>>;

/// Whether a scalar is not 0, or a question about a mask, and the answer that counts.
#[derive(Clone, Copy, PartialEq)]
pub struct Test {
    reg: Reg,
    of_mask: Option<Opcode>,
    when: bool,
}

impl Test {
    pub fn scalar(reg: Reg) -> Self {
        Self { reg, of_mask: None, when: true }
    }
}

impl std::ops::Not for Test {
    type Output = Self;

    fn not(self) -> Self {
        Self { when: !self.when, ..self }
    }
}

/// A place further on, and the ways to it so far.
#[derive(Default)]
pub struct Join {
    /// The block, which of its edges, and what that carries.
    edges: Vec<(usize, usize, Values)>,
    /// The scope that ends there, which a branch then makes conditional.
    scope: Option<usize>,
}

impl Join {
    pub fn ways(&self) -> usize {
        self.edges.len()
    }

    /// The first thing that each way carries.
    pub fn firsts(&self) -> impl Iterator<Item = Reg> {
        self.edges.iter().filter_map(|(.., values)| values[0])
    }
}

pub struct Loop {
    header: usize,
}

impl Builder {
    pub fn is_reachable(&self) -> bool {
        self.is_reachable
    }

    pub fn test(&mut self, op: Op, ty: Type, a: Reg, b: Reg) -> Test {
        Test::scalar(self.compare(op, ty, a, b))
    }

    pub fn any(&mut self, masks: &[Reg]) -> Test {
        Test { reg: self.reduce(Op::BitOr, Type::U32, masks), of_mask: Some(Opcode::Any), when: true }
    }

    pub fn all(&mut self, masks: &[Reg]) -> Test {
        Test { reg: self.reduce(Op::BitAnd, Type::U32, masks), of_mask: Some(Opcode::All), when: true }
    }

    /// Combines registers as a tree.
    pub fn reduce(&mut self, op: Op, ty: Type, regs: &[Reg]) -> Reg {
        if let &[only] = regs {
            return only;
        }
        let (left, right) = regs.split_at(regs.len() / 2);
        let (left, right) = (self.reduce(op, ty, left), self.reduce(op, ty, right));
        self.alu(op, ty, left, right)
    }

    pub fn decided(&self, test: Test) -> Option<bool> {
        let count = if test.of_mask.is_some() { self.isa.lanes() } else { 1 };
        self.lane(test.reg, Type::U32, 0)?;
        let mut lanes = (0..count).map(|lane| self.lane(test.reg, Type::U32, lane) != Some(0));
        let holds =
            if test.of_mask == Some(Opcode::All) { lanes.all(|set| set) } else { lanes.any(|set| set) };
        Some(holds == test.when)
    }

    fn end_block(&mut self, end: End) -> usize {
        let index = self.routine.blocks.len() - 1;
        if std::mem::take(&mut self.is_reachable) {
            self.routine.blocks[index].end = end;
        }
        index
    }

    /// Ends the block with a way to somewhere that is filled in later, and goes on in a new one unless that way is
    /// always taken. Returns the block, if the way can be taken.
    fn leave(&mut self, test: Option<Test>) -> Option<usize> {
        let decided = test.map_or(Some(true), |test| self.decided(test));
        if !self.is_reachable || decided == Some(false) {
            return None;
        }
        let Some(Test { reg, of_mask, when }) = test.filter(|_| decided.is_none()) else {
            return Some(self.end_block(End::Jump(Edge::default())));
        };
        let test = match (of_mask, self.definition(reg)) {
            (Some(opcode), _) => Inst::new(opcode, Type::U32, Class::Mask, &[reg]),
            (None, Some(inst @ Inst { opcode: Opcode::Compare(_), .. })) => inst,
            (None, _) => Inst::new(Opcode::Compare(Op::Ne), Type::U64, Class::Scalar, &[reg, self.word(0)]),
        };
        let next = Edge { target: self.routine.blocks.len(), arguments: Vec::new() };
        let block = self.end_block(End::Branch { test, when, edges: [Edge::default(), next] });
        self.start_block(Vec::new());
        Some(block)
    }

    /// Goes to `join` if the test holds, or always if there is none.
    pub fn branch(&mut self, test: impl Into<Option<Test>>, join: &mut Join, values: Values) {
        if let Some(block) = self.leave(test.into()) {
            join.edges.push((block, 0, values));
            if let Some(scope) = join.scope {
                self.scopes[scope].is_conditional = true;
            }
        }
    }

    pub fn goto(&mut self, routine: usize) {
        self.end_block(End::Goto(routine));
    }

    pub fn ret(&mut self) {
        self.end_block(End::Return);
    }

    fn open_scope(&mut self, preheader: Option<usize>) {
        let (parent, depth) = (self.scope, self.scopes[self.scope].depth + 1);
        self.scope = self.scopes.len();
        self.scopes.push(Scope { parent, depth, is_open: true, preheader, is_conditional: false });
    }

    fn close_scope(&mut self) {
        self.scopes[self.scope].is_open = false;
        self.scope = self.scopes[self.scope].parent;
    }

    /// Starts code that branches may leave. [`close`](Self::close) ends it, and they nest.
    pub fn open(&mut self) -> Join {
        self.open_scope(None);
        Join { edges: Vec::new(), scope: Some(self.scope) }
    }

    /// Goes on where the edges lead, with what they carry. The code before must have left by one of them.
    pub fn close(&mut self, join: Join) -> Option<Values> {
        self.close_scope();
        self.bind(join)
    }

    fn is_in_closed_loop(&self, reg: Reg) -> bool {
        let scope = &self.scopes[self.definitions[reg.0 as usize].1];
        std::iter::successors(Some(scope), |scope| Some(&self.scopes[scope.parent]))
            .take_while(|scope| !scope.is_open)
            .any(|scope| scope.preheader.is_some())
    }

    fn bind(&mut self, join: Join) -> Option<Values> {
        debug_assert!(!self.is_reachable, "control cannot fall into a join");
        let (target, mut parameters) = (self.routine.blocks.len(), Vec::new());
        let mut arguments = vec![Vec::new(); join.edges.len()];
        let mut merged = join.edges.first()?.2.clone();
        for (index, merged) in merged.iter_mut().enumerate() {
            let incoming = || join.edges.iter().map(|(.., values)| values[index]);
            let Some(first) = incoming().flatten().next() else { continue };
            let is_fixed = self.routine[first].origin != Origin::Computed;
            // What leaves a loop gets a register of its own, or the loop could not reuse that of its variable.
            if incoming().all(|value| value.map_or(is_fixed, |value| value == first))
                && !self.is_in_closed_loop(first)
            {
                *merged = Some(first);
                continue;
            }
            let parameter = self.register(self.class(first), Origin::Computed, self.scope);
            arguments.iter_mut().zip(incoming()).for_each(|(arguments, value)| arguments.push(value));
            parameters.push(parameter);
            *merged = Some(parameter);
        }
        for (&(block, edge, _), arguments) in join.edges.iter().zip(arguments) {
            self.routine.blocks[block].end.edges_mut()[edge] = Edge { target, arguments };
        }
        self.start_block(parameters);
        Some(merged)
    }

    /// Starts a loop with these variables, and returns them as they are at the start of a pass.
    pub fn begin_loop(&mut self, variables: &[(Class, Option<Reg>)]) -> (Loop, Vec<Reg>) {
        let (header, was_reachable) = (self.routine.blocks.len(), self.is_reachable);
        let arguments = variables.iter().map(|&(_, first)| first).collect();
        let preheader = self.end_block(End::Jump(Edge { target: header, arguments }));
        self.open_scope(Some(preheader));
        let parameters: Vec<_> =
            variables.iter().map(|&(class, _)| self.register(class, Origin::Computed, self.scope)).collect();
        if was_reachable {
            self.start_block(parameters.clone());
        }
        (Loop { header }, parameters)
    }

    /// Starts the next pass if the test holds, or always if there is none. Otherwise control goes on past the loop.
    pub fn end_loop(&mut self, Loop { header }: Loop, test: impl Into<Option<Test>>, arguments: Values) {
        if let Some(block) = self.leave(test.into()) {
            self.routine.blocks[block].end.edges_mut()[0] = Edge { target: header, arguments };
        }
        self.close_scope();
    }

    /// Runs `usual` if all the tests hold, and otherwise `rare`, which is cold. Gives what the one that ran gives.
    pub fn either<T: AsMut<Self>>(
        owner: &mut T,
        tests: &[Test],
        usual: impl FnOnce(&mut T) -> Vec<Reg>,
        rare: impl FnOnce(&mut T) -> Vec<Reg>,
    ) -> Vec<Reg> {
        let this = owner.as_mut();
        if !this.is_reachable || tests.iter().all(|&test| this.decided(test) == Some(true)) {
            return usual(owner);
        }
        if tests.iter().any(|&test| this.decided(test) == Some(false)) {
            return rare(owner);
        }
        let (mut end, mut other) = (Join::default(), Join::default());
        this.open_scope(None);
        tests.iter().for_each(|&test| this.branch(!test, &mut other, Vec::new()));
        let results = usual(owner);
        let this = owner.as_mut();
        this.branch(None, &mut end, results.into_iter().map(Some).collect());
        this.close_scope();

        let was_cold = std::mem::replace(&mut this.is_cold, true);
        this.open_scope(None);
        this.bind(other);
        let results = rare(owner);
        let this = owner.as_mut();
        this.branch(None, &mut end, results.into_iter().map(Some).collect());
        this.is_cold = was_cold;
        this.close(end).into_iter().flatten().flatten().collect()
    }

    /// Runs `body` if the test holds.
    pub fn when(&mut self, test: Test, body: impl FnOnce(&mut Self)) {
        let mut end = self.open();
        self.branch(!test, &mut end, Vec::new());
        body(self);
        self.branch(None, &mut end, Vec::new());
        self.close(end);
    }
}

impl AsMut<Self> for Builder {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}
