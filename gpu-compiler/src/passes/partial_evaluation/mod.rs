//! Partial evaluation: runs the trace on symbols, and keeps what cannot be done now.
//!
//! Variables become values, and with them references, slices, closures and iterators dissolve. Conditions
//! that are constant, or were tested on the way here, go too, which removes repeated bounds checks. A
//! variable's scalars of one type stay in memory only if an access to them depends on run-time values; that shows
//! while evaluating, and the pass then starts again.

mod jump_threading;
mod unrolling;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::fold::Folder;
use crate::analysis::points_to;
use crate::{
    ir::{self, Address, AllocationId, AllocationKind, Expr, Function, Label, Region, Stmt, ValueId},
    scalar::Type,
    signature::Site,
};

/// One scalar of a variable, by its offset.
type Cell = (AllocationId, u64);
type Cells = BTreeMap<Cell, ValueId>;
/// A region's statements, and its [`Exits::edges`].
type Body = (Vec<Stmt>, Vec<(Cells, usize)>);

/// Numbers the values anew, and finds the points-to sets. It leaves dead code behind.
///
/// `is_for_cpu` adds what is otherwise left to a C compiler. Jumps are threaded, and a short loop whose exits are all
/// decided here is written out, so that its arrays can dissolve too.
pub fn run(trace: Function, is_for_cpu: bool) -> Function {
    let mut in_memory = FxHashSet::default();
    loop {
        let start = Function {
            allocations: trace.allocations.clone(),
            notes: trace.notes.clone(),
            ..Function::default()
        };
        let before = in_memory.len();
        let mut evaluator = Evaluator {
            trace: &trace,
            folder: Folder::new(start, trace.values[0].site),
            values: vec![None; trace.values.len()],
            in_memory: &mut in_memory,
            state: State::default(),
            out: Vec::new(),
            exits: Vec::new(),
            carried: FxHashMap::default(),
            is_for_cpu,
            rolled: FxHashSet::default(),
            touched: None,
            pointed_to: FxHashSet::default(),
            stored_allocations: Vec::new(),
            moves: Vec::new(),
        };
        evaluator.block(&trace.body);
        let function = evaluator.finish();
        if in_memory.len() == before {
            return function;
        }
    }
}

/// What is known at a point, with a log by which leaving a region forgets it.
#[derive(Default)]
struct State {
    cells: FxHashMap<Cell, ValueId>,
    in_scope: FxHashSet<ValueId>,
    /// Tests that are known to hold.
    facts: FxHashSet<ValueId>,
    log: Vec<Change>,
}

enum Change {
    Cell(Cell, Option<ValueId>),
    Scope(ValueId),
    Fact(ValueId),
}

impl State {
    fn set(&mut self, cell: Cell, value: ValueId) {
        let old = self.cells.insert(cell, value);
        self.log.push(Change::Cell(cell, old));
    }

    fn undo(&mut self, to: usize) {
        for change in self.log.drain(to..).rev() {
            match change {
                Change::Cell(cell, Some(old)) => drop(self.cells.insert(cell, old)),
                Change::Cell(cell, None) => drop(self.cells.remove(&cell)),
                Change::Scope(value) => drop(self.in_scope.remove(&value)),
                Change::Fact(test) => drop(self.facts.remove(&test)),
            }
        }
    }

    /// The cells that were written since `start` and that `matter`, with their values now.
    fn written(&self, start: usize, matter: impl Fn(AllocationId) -> bool) -> Cells {
        let cells = self.log[start..].iter().filter_map(|change| match change {
            Change::Cell(cell, _) if matter(cell.0) => Some((*cell, self.cells[cell])),
            _ => None,
        });
        cells.collect()
    }
}

/// An open region, and the ways to its end so far.
struct Exits<'a> {
    label: Label,
    repeats: bool,
    /// What follows it in its block of the trace.
    rest: &'a [Stmt],
    /// Where it starts in the state's log, and in the output.
    start: usize,
    first_statement: usize,
    first_allocation: AllocationId,
    /// For each way, the cells on it, and the index in `moves` of the assignments that precede it.
    edges: Vec<(Cells, usize)>,
}

/// What a loop does to a cell.
#[derive(Clone, Copy, PartialEq)]
enum Carried {
    /// It starts undefined, and is only ever set to this constant.
    Constant(ValueId),
    Varies(Type),
}

struct Evaluator<'a> {
    trace: &'a Function,
    folder: Folder,
    /// What each of the trace's values has become.
    values: Vec<Option<ValueId>>,
    in_memory: &'a mut FxHashSet<(AllocationId, Type)>,
    state: State,
    out: Vec<Stmt>,
    exits: Vec<Exits<'a>>,
    /// Kept between passes over an outer loop, so that nested loops do not take exponential time.
    carried: FxHashMap<Label, BTreeMap<Cell, Carried>>,
    is_for_cpu: bool,
    /// The loops that have turned out not to suit unrolling.
    rolled: FxHashSet<Label>,
    /// The cells that have been accessed, while a loop is being unrolled.
    touched: Option<Vec<Cell>>,
    /// The allocations that a reference has been made to.
    pointed_to: FxHashSet<AllocationId>,
    /// What has been stored in variables that are in memory, and may be an allocation.
    stored_allocations: Vec<ValueId>,
    /// An edge's assignments are known only at its region's end, so until `finish` it holds an index here.
    moves: Vec<Vec<(ValueId, ValueId)>>,
}

impl<'a> Evaluator<'a> {
    fn function(&self) -> &Function {
        &self.folder.function
    }

    fn get(&mut self, traced: ValueId) -> ValueId {
        let value = self.trace[traced];
        self.values[traced.0 as usize].unwrap_or_else(|| self.folder.pure(value.expr, value.ty))
    }

    /// Makes sure that a value and its operands are defined here.
    fn define(&mut self, value: ValueId) -> ValueId {
        let expr = self.function()[value].expr;
        if !expr.is_leaf() && self.state.in_scope.insert(value) {
            self.state.log.push(Change::Scope(value));
            expr.operands().into_iter().for_each(|operand| _ = self.define(operand));
            self.out.push(Stmt::Let(value));
        }
        value
    }

    fn impure(&mut self, expr: Expr, ty: Type) -> ValueId {
        let value = self.folder.function.add(expr, ty, self.folder.site);
        self.define(value)
    }

    fn learn(&mut self, test: ValueId) {
        if self.state.facts.insert(test) {
            self.state.log.push(Change::Fact(test));
        }
        if let Expr::Binary(crate::scalar::Op::BitAnd, a, b) = self.function()[test].expr {
            self.learn(a);
            self.learn(b);
        }
    }

    fn decide(&mut self, test: ValueId) -> Option<bool> {
        let opposite = self.folder.not(test);
        match self.function().constant(opposite) {
            Some(word) => Some(word == 0),
            None if self.state.facts.contains(&test) => Some(true),
            None => self.state.facts.contains(&opposite).then_some(false),
        }
    }

    /// The cell at an address, if that is in a variable whose scalars of this type are not in memory.
    fn cell(&mut self, address: Address, ty: Type) -> Option<Cell> {
        let Expr::Allocation(allocation) = self.function()[address.allocation].expr else {
            return None;
        };
        if self.function()[allocation].kind != AllocationKind::Local
            || self.in_memory.contains(&(allocation, ty))
        {
            return None;
        }
        let offset = self.function().constant(address.offset);
        if offset.is_none() {
            self.in_memory.insert((allocation, ty));
        }
        let cell = (allocation, offset?);
        self.touched.iter_mut().for_each(|touched| touched.push(cell));
        Some(cell)
    }

    fn in_units(&mut self, Address { allocation, offset }: Address, ty: Type) -> Address {
        let offset = self.folder.in_units(offset, ty.size());
        Address { allocation, offset: self.define(offset) }
    }

    fn cell_value(&mut self, cell: Cell, ty: Type) -> ValueId {
        self.state.cells.get(&cell).copied().unwrap_or_else(|| self.folder.pure(Expr::Undefined, ty))
    }

    fn compute(&mut self, expr: Expr, ty: Type) -> ValueId {
        let allocation_of = |this: &Self, address: Address| match this.function()[address.allocation].expr {
            Expr::Allocation(allocation) => Some(allocation),
            _ => None,
        };
        let value = match expr {
            Expr::Load(address) => {
                if let Some(cell) = self.cell(address, ty) {
                    return self.cell_value(cell, ty);
                }
                let address = self.in_units(address, ty);
                if allocation_of(self, address)
                    .is_none_or(|allocation| self.function()[allocation].is_writable())
                {
                    return self.impure(Expr::Load(address), ty);
                }
                self.folder.pure(Expr::Read(address), ty)
            }
            Expr::Atomic(op, address, a, b) => {
                if let Some((allocation, _)) = self.cell(address, ty) {
                    self.in_memory.insert((allocation, ty));
                }
                let address = self.in_units(address, ty);
                return self.impure(Expr::Atomic(op, address, a, b), ty);
            }
            Expr::Warp(..) | Expr::MatrixResult(_) => return self.impure(expr, ty),
            _ => self.folder.pure(expr, ty),
        };
        match (ty == Type::Bool).then(|| self.decide(value)).flatten() {
            Some(known) => self.folder.word(known.into(), ty),
            None => self.define(value),
        }
    }

    fn store(&mut self, address: Address, value: ValueId, site: Site) {
        let ir::Value { expr, ty, .. } = self.function()[value];
        if let Expr::Allocation(allocation) = expr {
            self.pointed_to.insert(allocation);
        }
        let Some(cell) = self.cell(address, ty) else {
            self.stored_allocations.extend((ty == Type::U32).then_some(value));
            let address = self.in_units(address, ty);
            return self.out.push(Stmt::Store(address, value, site));
        };
        self.state.set(cell, value);
        // Names go to a variable that is one scalar, and to the allocation that a reference is first made to.
        let function = &mut self.folder.function;
        let (name, whole) = (function[cell.0].name, function[cell.0].size == ty.size());
        match expr {
            Expr::Allocation(allocation) if function[allocation].name.is_empty() => {
                function.allocations[allocation.0 as usize].name = name
            }
            _ if whole && function[value].name.is_empty() => function.values[value.0 as usize].name = name,
            _ => {}
        }
    }

    /// Returns whether control gets to the end.
    fn block(&mut self, block: &'a [Stmt]) -> bool {
        block.iter().enumerate().all(|(index, statement)| self.statement(statement, &block[index + 1..]))
    }

    fn statement(&mut self, statement: &'a Stmt, rest: &'a [Stmt]) -> bool {
        match statement {
            &Stmt::Let(traced) => {
                let ir::Value { expr, ty, site, .. } = self.trace[traced];
                self.folder.site = site;
                let expr = expr.map(|operand| self.get(operand));
                self.values[traced.0 as usize] = Some(self.compute(expr, ty));
            }
            &Stmt::Store(Address { allocation, offset }, value, site) => {
                let (address, value) =
                    (Address { allocation: self.get(allocation), offset: self.get(offset) }, self.get(value));
                self.store(address, value, site);
            }
            Stmt::Region(region) if region.repeats => {
                if let Some(gets_past) = self.unrolled(region, rest) {
                    return gets_past;
                }
                let body = self.looping(region, rest);
                return self.join(region, body);
            }
            Stmt::Region(region) => {
                self.open(region, rest);
                let falls_through = self.block(&region.body) && !self.thread(region.label, None);
                return self.end_once(region, falls_through);
            }
            &Stmt::Exit { label, unless } => {
                let test = unless.map(|test| self.get(test));
                let stays = test.map_or(Some(false), |test| self.decide(test));
                if stays != Some(true) {
                    let unless = test.filter(|_| stays.is_none());
                    if !self.thread(label, unless) {
                        self.exit(label, unless);
                    }
                    test.into_iter().for_each(|test| self.learn(test));
                }
                return stays != Some(false);
            }
            Stmt::Check { test, note, words } => {
                let test = self.get(*test);
                let holds = self.decide(test);
                if holds != Some(true) {
                    let words = words.iter().map(|&word| self.get(word)).collect();
                    self.learn(test);
                    let test = if holds.is_some() { self.folder.word(0, Type::Bool) } else { test };
                    self.out.push(Stmt::Check { test, note: *note, words });
                }
                return holds != Some(false);
            }
            Stmt::Print { note, words } => {
                let words = words.iter().map(|&word| self.get(word)).collect();
                self.out.push(Stmt::Print { note: *note, words });
            }
            &Stmt::Matrix(op, input, ref operands) => {
                let operands = operands.iter().map(|&operand| self.get(operand)).collect();
                self.out.push(Stmt::Matrix(op, input, operands));
            }
            other => self.out.push(other.clone()),
        }
        true
    }

    fn exit(&mut self, label: Label, unless: Option<ValueId>) {
        self.edge(label);
        self.out.push(Stmt::Exit { label, unless });
    }

    /// The position of an open region.
    fn depth(&self, label: Label) -> usize {
        self.exits.iter().rposition(|open| open.label == label).expect("an exit is inside its region")
    }

    /// Notes a way from here to the end of a region.
    fn edge(&mut self, label: Label) {
        let depth = self.depth(label);
        let target = &mut self.exits[depth];
        // A temporary that is made inside the region can outlive it only through a reference.
        let cells = self.state.written(target.start, |allocation| {
            allocation < target.first_allocation || self.pointed_to.contains(&allocation)
        });
        target.edges.push((cells, self.moves.len()));
        self.out.push(Stmt::Assign(vec![(PENDING, ValueId(self.moves.len() as u32))]));
        self.moves.push(Vec::new());
    }

    fn phi(&mut self, cell: Cell, ty: Type) -> ValueId {
        let phi = self.impure(Expr::Phi, ty);
        self.folder.function.values[phi.0 as usize].name = self.function()[cell.0].name;
        phi
    }

    /// Emits a region, with a variable for each cell that differs between the ways to its end. Returns whether
    /// there is any way.
    fn join(&mut self, region: &Region, (body, edges): Body) -> bool {
        let cells: BTreeSet<Cell> = edges.iter().flat_map(|(cells, _)| cells.keys().copied()).collect();
        for cell in cells {
            let before = self.state.cells.get(&cell).copied();
            let inputs: Vec<_> = (edges.iter())
                .filter_map(|(cells, moves)| Some((cells.get(&cell).copied().or(before)?, *moves)))
                .filter(|&(value, _)| self.function()[value].expr != Expr::Undefined)
                .collect();
            let Some(&(first, _)) = inputs.first() else {
                continue;
            };
            let visible = self.function()[first].expr.is_leaf() || self.state.in_scope.contains(&first);
            if visible && inputs.iter().all(|&(value, _)| value == first) {
                self.state.set(cell, first);
                continue;
            }
            let phi = self.phi(cell, self.function()[first].ty);
            inputs.into_iter().for_each(|(value, moves)| self.moves[moves].push((phi, value)));
            self.state.set(cell, phi);
        }
        self.out.push(Stmt::Region(Region { body, ..*region }));
        !edges.is_empty()
    }

    fn open(&mut self, region: &Region, rest: &'a [Stmt]) {
        self.exits.push(Exits {
            label: region.label,
            repeats: region.repeats,
            rest,
            start: self.state.log.len(),
            first_statement: self.out.len(),
            first_allocation: region.first_allocation,
            edges: Vec::new(),
        });
    }

    /// Takes what the innermost region has become, and forgets what it did.
    fn close(&mut self) -> Body {
        let Exits { start, first_statement, edges, .. } = self.exits.pop().expect("a region is open");
        self.state.undo(start);
        (self.out.split_off(first_statement), edges)
    }

    /// Ends a region that does not repeat. If the only way to its end is from its last statement, as in
    /// most calls, it dissolves: its values and facts stay. Returns whether control gets past it.
    fn end_once(&mut self, region: &Region, falls_through: bool) -> bool {
        let open = self.exits.last().expect("it is open");
        let returns = matches!(self.out[open.first_statement..].last(),
            Some(&Stmt::Exit { label, unless: None }) if label == region.label);
        match (falls_through, returns, open.edges.len()) {
            (_, _, 0) => {}
            // The exit goes, with its assignments.
            (_, true, 1) => self.out.truncate(self.out.len() - 2),
            _ => {
                falls_through.then(|| self.edge(region.label));
                let body = self.close();
                return self.join(&Region { repeats: false, body: Vec::new(), ..*region }, body);
            }
        }
        self.exits.pop();
        falls_through || returns
    }

    fn edge_counts(&self) -> Vec<usize> {
        self.exits.iter().map(|open| open.edges.len()).collect()
    }

    fn forget_edges(&mut self, counts: Vec<usize>) {
        self.exits.iter_mut().zip(counts).for_each(|(open, count)| open.edges.truncate(count));
    }

    /// Supposes that a pass changes only the cells that it is known to, until that turns out to be so.
    fn looping(&mut self, region: &'a Region, rest: &'a [Stmt]) -> Body {
        loop {
            let (log, out, mut carried) = (
                self.state.log.len(),
                self.out.len(),
                self.carried.remove(&region.label).unwrap_or_default(),
            );
            let edges = self.edge_counts();
            let (mut first, mut phis) = (Vec::new(), Vec::new());
            for (&cell, carried) in &mut carried {
                let before = self
                    .state
                    .cells
                    .get(&cell)
                    .copied()
                    .filter(|&value| self.function()[value].expr != Expr::Undefined);
                let ty = match *carried {
                    Carried::Constant(value) if before.is_none_or(|before| before == value) => {
                        self.state.set(cell, value);
                        continue;
                    }
                    Carried::Constant(value) => self.function()[value].ty,
                    Carried::Varies(ty) => ty,
                };
                *carried = Carried::Varies(ty);
                let phi = self.phi(cell, ty);
                first.extend(before.map(|before| (phi, before)));
                phis.push((cell, phi));
                self.state.set(cell, phi);
            }
            self.out.push(Stmt::Assign(first));

            let (start, mut last) = (self.state.log.len(), Cells::new());
            self.open(region, rest);
            if self.block(&region.body) {
                last = self.state.written(start, |allocation| allocation < region.first_allocation);
                self.settle_flags(&mut last);
                let next = phis
                    .iter()
                    .map(|(cell, phi)| (*phi, self.state.cells[cell]))
                    .filter(|(phi, value)| phi != value);
                self.out.push(Stmt::Assign(next.collect()));
            }
            let result = self.close();
            let mut settled = true;
            for (cell, value) in last {
                let (ir::Value { expr, ty, .. }, before) =
                    (self.function()[value], self.state.cells.get(&cell).copied());
                if before != Some(value)
                    && expr != Expr::Undefined
                    && !matches!(carried.get(&cell), Some(Carried::Varies(_)))
                {
                    let undefined =
                        before.is_none_or(|before| self.function()[before].expr == Expr::Undefined);
                    carried.insert(
                        cell,
                        if undefined && expr.is_leaf() {
                            Carried::Constant(value)
                        } else {
                            Carried::Varies(ty)
                        },
                    );
                    settled = false;
                }
            }
            self.carried.insert(region.label, carried);
            if settled {
                return result;
            }
            self.state.undo(log);
            self.out.truncate(out);
            self.forget_edges(edges);
        }
    }

    /// Fills in the edges' assignments.
    fn finish(mut self) -> Function {
        ir::visit_blocks(&mut self.out, &mut |block| {
            for statement in block {
                if let Stmt::Assign(moves) = statement
                    && let [(PENDING, index)] = moves[..]
                {
                    *moves = std::mem::take(&mut self.moves[index.0 as usize]);
                }
            }
        });
        if self.is_for_cpu {
            unrolling::relabel(&mut self.out, &mut FxHashMap::default(), &mut 0);
        }
        let mut function = Function { body: self.out, ..self.folder.function };
        function.points_to = points_to::find(&function, &self.stored_allocations);
        let chosen = function.points_to.values().flatten();
        for &allocation in chosen.filter(|&&allocation| function[allocation].kind == AllocationKind::Local) {
            self.in_memory.extend(Type::ALL.iter().map(|&ty| (allocation, ty)));
        }
        function
    }
}

/// Marks an assignment whose moves are not known yet.
const PENDING: ValueId = ValueId(u32::MAX);
