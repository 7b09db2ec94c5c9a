//! Builds a [`Routine`]. Each pure operation is folded, legalised for the instruction set, shared with an equal one
//! that is in scope, and hoisted out of the loops that it does not depend on, in that order.

mod arithmetic;
mod constant;
mod control;
mod convert;
mod divide;
mod fold;
mod legalise;
mod memory;
mod permute;

pub use arithmetic::container;
pub use control::{Join, Test, Values};
pub use memory::Pointer;
use rustc_hash::FxHashMap;

use super::{
    isa::InstructionSet,
    vir::{self, Block, Class, End, Inst, Opcode, Origin, Reg, Register, Routine},
};
use crate::scalar::Type;

/// A stretch of code whose start dominates the rest of it.
struct Scope {
    parent: usize,
    depth: usize,
    is_open: bool,
    /// For a loop, the block that leads to it.
    preheader: Option<usize>,
    /// Whether a branch may skip what comes next in it.
    is_conditional: bool,
}

pub struct Builder {
    pub isa: &'static dyn InstructionSet,
    routine: Routine,
    /// For each register, its pure operation and the scope that it is in.
    definitions: Vec<(Option<Inst>, usize)>,
    constants: FxHashMap<Origin, Reg>,
    computed: FxHashMap<Inst, Reg>,
    scopes: Vec<Scope>,
    scope: usize,
    /// Whether control can get to the end of the last block. Otherwise operations are dropped.
    is_reachable: bool,
    is_cold: bool,
}

impl Builder {
    pub fn new(isa: &'static dyn InstructionSet) -> Self {
        let mut builder = Self {
            isa,
            routine: Routine::default(),
            definitions: Vec::new(),
            constants: FxHashMap::default(),
            computed: FxHashMap::default(),
            scopes: vec![Scope {
                parent: 0,
                depth: 0,
                is_open: true,
                preheader: None,
                is_conditional: false,
            }],
            scope: 0,
            is_reachable: true,
            is_cold: false,
        };
        builder.fixed(Class::Scalar, Origin::Frame);
        builder.start_block(Vec::new());
        builder
    }

    pub fn finish(mut self) -> Routine {
        vir::remove_dead_code(&mut self.routine);
        vir::sink(&mut self.routine);
        self.routine
    }

    pub fn class(&self, reg: Reg) -> Class {
        self.routine[reg].class
    }

    /// How many lanes of this type a vector has.
    pub fn lanes(&self, ty: Type) -> usize {
        self.isa.lanes() * 4 / ty.size().max(4)
    }

    fn definition(&self, reg: Reg) -> Option<Inst> {
        self.definitions[reg.0 as usize].0
    }

    fn register(&mut self, class: Class, origin: Origin, scope: usize) -> Reg {
        self.routine.registers.push(Register { class, origin });
        self.definitions.push((None, scope));
        Reg(self.definitions.len() as u32 - 1)
    }

    fn start_block(&mut self, parameters: Vec<Reg>) {
        self.routine.blocks.push(Block {
            parameters,
            insts: Vec::new(),
            end: End::Return,
            is_cold: self.is_cold,
        });
        self.is_reachable = true;
    }

    /// Appends an operation that stays where it is.
    fn push(&mut self, mut inst: Inst, has_result: bool) -> Option<Reg> {
        debug_assert!(self.isa.has(&inst), "the instruction set has no {inst}");
        inst.result = has_result.then(|| self.register(inst.class, Origin::Computed, self.scope));
        if self.is_reachable {
            self.routine.blocks.last_mut().expect("there is a block").insts.push(inst);
        }
        inst.result
    }

    /// An operation whose result has the class of the values that it works on.
    pub fn op(&mut self, opcode: Opcode, ty: Type, operands: &[Reg]) -> Reg {
        let class = self.class(operands[if opcode == Opcode::Select { 1 } else { 0 }]);
        self.op_to(class, opcode, ty, operands)
    }

    fn op_to(&mut self, class: Class, opcode: Opcode, ty: Type, operands: &[Reg]) -> Reg {
        let inst = self.canonical(Inst::new(opcode, ty, class, operands));
        match self.fold(&inst) {
            Some(folded) => folded,
            None if self.isa.has(&inst) => self.pure(inst),
            None => self.legalise(&inst),
        }
    }

    fn pure(&mut self, inst: Inst) -> Reg {
        self.shared(inst, true)
    }

    fn shared(&mut self, inst: Inst, may_move: bool) -> Reg {
        if let Some(&known) = self.computed.get(&inst)
            && self.scopes[self.definitions[known.0 as usize].1].is_open
        {
            return known;
        }
        let (scope, block) = self.placement(&inst, may_move);
        let result = self.register(inst.class, Origin::Computed, scope);
        if self.is_reachable {
            self.definitions[result.0 as usize].0 = Some(inst);
            self.routine.blocks[block].insts.push(Inst { result: Some(result), ..inst });
            self.computed.insert(inst, result);
        }
        result
    }

    /// That of the innermost open scope around a register's definition.
    fn depth(&self, reg: Reg) -> usize {
        let mut scope = &self.scopes[self.definitions[reg.0 as usize].1];
        while !scope.is_open {
            scope = &self.scopes[scope.parent];
        }
        scope.depth
    }

    /// Whether an operation on this register alone would leave a loop.
    fn is_invariant(&self, reg: Reg) -> bool {
        self.placement(&Inst::new(Opcode::Wrap, Type::U32, Class::Scalar, &[reg]), true).0 != self.scope
    }

    /// The scope and the block for a pure operation. It leaves an arm of a branch only if it then leaves all loops,
    /// since the arm may run less often than the code around an inner loop.
    fn placement(&self, inst: &Inst, may_move: bool) -> (usize, usize) {
        let mut best = (self.scope, self.routine.blocks.len() - 1);
        if self.is_cold || !may_move {
            return best;
        }
        let floor = inst.uses().map(|reg| self.depth(reg)).max().unwrap_or(0);
        let (mut scope, mut is_in_arm) = (&self.scopes[self.scope], false);
        while scope.depth > floor {
            is_in_arm |= scope.is_conditional;
            if let Some(preheader) = scope.preheader
                && (!is_in_arm || floor == 0)
            {
                best = (scope.parent, preheader);
            }
            scope = &self.scopes[scope.parent];
        }
        best
    }
}
