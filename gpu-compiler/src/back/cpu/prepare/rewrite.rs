//! Copies a function, and lets a pass replace parts of it on the way.

use std::{cell::RefCell, mem::take};

use rustc_hash::FxHashMap;

use super::term::Term;
use crate::{
    ir::{self, Address, AllocationId, Expr, Function, Label, Region, Stmt, ValueId},
    scalar::{Type, Word},
    signature::Site,
};

/// A function with what a proof claims of its values.
#[derive(Default)]
pub struct Claimed {
    pub function: Function,
    /// For each value, a type that holds it wherever a thread uses it.
    pub holders: Vec<Type>,
}

/// Each method is given operands that are already rewritten.
pub trait Pass {
    /// What stands for a value, if not its copy. Leaves are all asked for at the start.
    fn value<'a>(&self, _editor: &'a Editor, _expr: Expr, _ty: Type) -> Option<Term<'a>> {
        None
    }

    fn store(&self, editor: &Editor, address: Address, value: ValueId) {
        editor.store(address, value);
    }

    fn region(&self, editor: &Editor, region: Region) {
        editor.push(Stmt::Region(region));
    }

    /// Writes the whole function, whose statements `body` writes.
    fn function(&self, _editor: &Editor, body: &mut dyn FnMut()) {
        body();
    }
}

struct Output {
    claimed: Claimed,
    block: Vec<Stmt>,
    site: Site,
    labels: u32,
    replacements: FxHashMap<ValueId, ValueId>,
}

/// The function that is being written. It is shared, so that [`Term`]s can have operators.
pub struct Editor(RefCell<Output>);

pub fn run(Claimed { mut function, holders }: Claimed, pass: &dyn Pass) -> Claimed {
    let new = Function {
        allocations: take(&mut function.allocations),
        notes: take(&mut function.notes),
        ..Function::default()
    };
    let editor = &Editor(RefCell::new(Output {
        claimed: Claimed { function: new, holders: Vec::new() },
        block: Vec::new(),
        site: std::panic::Location::caller(),
        labels: 0,
        replacements: FxHashMap::default(),
    }));
    let copies = vec![ValueId(0); function.values.len()];
    let mut copier = Copier { old: &function, holders, pass, editor, copies, labels: FxHashMap::default() };
    let leaves =
        (0..function.values.len() as u32).map(ValueId).filter(|&value| function[value].expr.is_leaf());
    leaves.for_each(|leaf| copier.define(leaf));
    pass.function(editor, &mut || copier.block(&function.body));
    let mut output = editor.0.borrow_mut();
    output.claimed.function.body = take(&mut output.block);
    take(&mut output.claimed)
}

struct Copier<'a> {
    old: &'a Function,
    holders: Vec<Type>,
    pass: &'a dyn Pass,
    editor: &'a Editor,
    copies: Vec<ValueId>,
    labels: FxHashMap<Label, Label>,
}

impl Copier<'_> {
    /// An undefined value, which can stand for any type, becomes a zero of the one that is wanted.
    fn get(&self, old: ValueId, ty: Type) -> ValueId {
        if self.old[old].expr == Expr::Undefined {
            return self.editor.constant(ty, 0).id;
        }
        let copy = self.copies[old.0 as usize];
        if self.old[old].expr != Expr::Phi {
            return copy;
        }
        self.editor.0.borrow().replacements.get(&copy).copied().unwrap_or(copy)
    }

    fn same(&self, old: ValueId) -> ValueId {
        self.get(old, self.old[old].ty)
    }

    fn address(&self, Address { allocation, offset }: Address) -> Address {
        Address { allocation: self.get(allocation, Type::U32), offset: self.get(offset, Type::U64) }
    }

    fn define(&mut self, old: ValueId) {
        let ir::Value { expr, ty, site, name } = self.old[old];
        self.editor.0.borrow_mut().site = site;
        let expr = match expr {
            Expr::Compare(_, a, b) => {
                let ty = self.old[if self.old[a].expr == Expr::Undefined { b } else { a }].ty;
                expr.map(|operand| self.get(operand, ty))
            }
            Expr::Select(test, a, b) => {
                Expr::Select(self.get(test, Type::Bool), self.get(a, ty), self.get(b, ty))
            }
            Expr::Unary(..) | Expr::Binary(..) | Expr::MulAdd(..) => {
                expr.map(|operand| self.get(operand, ty))
            }
            Expr::Read(address) => Expr::Read(self.address(address)),
            Expr::Load(address) => Expr::Load(self.address(address)),
            Expr::Atomic(op, address, a, b) => {
                Expr::Atomic(op, self.address(address), self.get(a, ty), self.get(b, ty))
            }
            Expr::Warp(op @ ir::WarpOp::Shuffle(_), a, by) => {
                Expr::Warp(op, self.get(a, ty), self.get(by, Type::U32))
            }
            Expr::Warp(op @ ir::WarpOp::Ballot, test, rest) => {
                Expr::Warp(op, self.get(test, Type::Bool), self.same(rest))
            }
            _ => expr.map(|operand| self.same(operand)),
        };
        let first_new = self.editor.0.borrow().claimed.holders.len();
        let new = self.pass.value(self.editor, expr, ty).unwrap_or_else(|| self.editor.add(expr, ty)).id;
        self.copies[old.0 as usize] = new;
        let Claimed { function, holders } = &mut self.editor.0.borrow_mut().claimed;
        // A claim is about one place in the kernel, so it says nothing of a value that was defined earlier.
        if new.0 as usize >= first_new {
            (holders[new.0 as usize], function.values[new.0 as usize].name) =
                (self.holders[old.0 as usize], name);
        }
        if let Some(targets) = self.old.points_to.get(&old) {
            function.points_to.insert(new, targets.clone());
        }
    }

    fn block(&mut self, block: &[Stmt]) {
        let words =
            |this: &Self, words: &[ValueId]| words.iter().map(|&word| this.get(word, Type::U64)).collect();
        for statement in block {
            let copy = match *statement {
                Stmt::Let(value) => {
                    self.define(value);
                    continue;
                }
                Stmt::Store(address, value, site) => {
                    self.editor.0.borrow_mut().site = site;
                    if self.old[value].expr != Expr::Undefined {
                        self.pass.store(self.editor, self.address(address), self.same(value));
                    }
                    continue;
                }
                Stmt::Region(ref region) => {
                    let label = self.editor.label();
                    self.labels.insert(region.label, label);
                    let editor = self.editor;
                    let body = editor.nested(|| self.block(&region.body));
                    self.pass.region(editor, Region { label, body, ..*region });
                    continue;
                }
                Stmt::Assign(ref moves) => Stmt::Assign(
                    moves
                        .iter()
                        .map(|&(phi, value)| (self.same(phi), self.get(value, self.old[phi].ty)))
                        .collect(),
                ),
                Stmt::Exit { label, unless } => Stmt::Exit {
                    label: self.labels[&label],
                    unless: unless.map(|test| self.get(test, Type::Bool)),
                },
                Stmt::Check { test, note, words: ref old } => {
                    Stmt::Check { test: self.get(test, Type::Bool), note, words: words(self, old) }
                }
                Stmt::Print { note, words: ref old } => Stmt::Print { note, words: words(self, old) },
                _ => statement.clone(),
            };
            self.editor.push(copy);
        }
    }
}

impl Editor {
    pub fn read<T>(&self, read: impl FnOnce(&Function) -> T) -> T {
        read(&self.0.borrow().claimed.function)
    }

    pub fn expr(&self, value: ValueId) -> Expr {
        self.read(|function| function[value].expr)
    }

    pub fn term(&self, id: ValueId) -> Term<'_> {
        Term { editor: self, id, ty: self.read(|function| function[id].ty) }
    }

    pub fn add(&self, expr: Expr, ty: Type) -> Term<'_> {
        let Output { claimed, block, site, .. } = &mut *self.0.borrow_mut();
        let id = claimed.function.add(expr, ty, site);
        claimed.holders.push(ty);
        block.extend((!expr.is_leaf()).then_some(Stmt::Let(id)));
        Term { editor: self, id, ty }
    }

    pub fn constant(&self, ty: Type, word: Word) -> Term<'_> {
        self.add(Expr::Const(ty.wrap(word)), ty)
    }

    pub fn push(&self, statement: Stmt) {
        self.0.borrow_mut().block.push(statement);
    }

    pub fn store(&self, address: Address, value: ValueId) {
        let site = self.0.borrow().site;
        self.push(Stmt::Store(address, value, site));
    }

    /// Takes back the assignment that belongs to a loop which comes next.
    pub fn take_assignment(&self) -> Vec<(ValueId, ValueId)> {
        let Output { claimed, block, .. } = &mut *self.0.borrow_mut();
        match claimed.function.loop_start(block).map(|start| block.remove(start)) {
            Some(Stmt::Assign(moves)) => moves,
            _ => Vec::new(),
        }
    }

    /// From here on `new` stands for the variable `old`, and gets its claim unless it is older.
    pub fn replace(&self, old: ValueId, new: ValueId, is_fresh: bool) {
        let output = &mut *self.0.borrow_mut();
        output.replacements.insert(old, new);
        let Claimed { function, holders } = &mut output.claimed;
        if is_fresh {
            holders[new.0 as usize] = holders[old.0 as usize];
        }
        if let Some(targets) = function.points_to.get(&old).cloned() {
            function.points_to.insert(new, targets);
        }
    }

    fn label(&self) -> Label {
        let output = &mut *self.0.borrow_mut();
        output.labels += 1;
        Label(output.labels - 1)
    }

    fn nested(&self, write: impl FnOnce()) -> Vec<Stmt> {
        let outer = take(&mut self.0.borrow_mut().block);
        write();
        std::mem::replace(&mut self.0.borrow_mut().block, outer)
    }

    /// Writes a region that does not repeat.
    pub fn region(&self, write: impl FnOnce(Label)) {
        let label = self.label();
        let body = self.nested(|| write(label));
        self.push(Stmt::Region(Region { label, repeats: false, first_allocation: AllocationId(0), body }));
    }

    /// Writes `if test { write() }`.
    pub fn when(&self, test: Term<'_>, write: impl FnOnce()) {
        self.region(|label| {
            self.push(Stmt::Exit { label, unless: Some(test.id) });
            write();
        });
    }

    /// Writes `if test { then() } else { otherwise }`.
    pub fn choose<'a>(
        &'a self,
        test: Term<'a>,
        then: impl FnOnce() -> Term<'a>,
        otherwise: Term<'a>,
    ) -> Term<'a> {
        let result = self.add(Expr::Phi, otherwise.ty);
        self.region(|label| {
            self.push(Stmt::Assign(vec![(result.id, otherwise.id)]));
            self.push(Stmt::Exit { label, unless: Some(test.id) });
            let value = then().id;
            self.push(Stmt::Assign(vec![(result.id, value)]));
        });
        result
    }
}
