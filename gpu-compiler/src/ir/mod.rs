//! The IR between the tracer and the back ends: one function, with every call inlined, on scalars.
//!
//! Values are defined once, and used only in the scope of their [`Stmt::Let`] or of the region that declares
//! them. Control flow is structured.

mod edit;
mod matrix;
mod print;
mod thread;
#[cfg(feature = "__verify")]
mod verify;
mod walk;

use std::{collections::HashMap, sync::Arc};

pub use matrix::{FRAGMENT_WORDS, MatrixInput, MatrixOp, MatrixOrder, MatrixRole, TILE};
pub use print::mnemonic;
pub use thread::{Coordinate, Shuffle, WARP};
#[cfg(feature = "__verify")]
pub use verify::verify;
pub use walk::{contains, is_shallow, visit, visit_blocks};

use crate::{
    fault::Message,
    scalar::{AtomicOp, Op, Type, Word},
    signature::{Passing, Site},
};

/// Indexes [`Function::values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueId(pub u32);

/// Indexes [`Function::allocations`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AllocationId(pub u32);

/// Names one of a function's regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u32);

/// An allocation and a position in it. The tracer counts in bytes; after `partial_evaluation`, in units of the type
/// that is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// A `u32` that is, or is chosen from, an [`Expr::Allocation`].
    pub allocation: ValueId,
    /// From the allocation's start.
    pub offset: ValueId,
}

/// How a value is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// Any value of its type.
    Undefined,
    /// A constant.
    Const(Word),
    /// An allocation's identity, as a `u32`.
    Allocation(AllocationId),
    /// Along an axis.
    Coordinate(Coordinate, usize),
    /// Of a parameter, along an axis.
    Extent(usize, usize),
    /// A variable, which [`Stmt::Assign`] sets on each way into or out of the region that declares it.
    Phi,
    /// An operation whose operand has the result's type.
    Unary(Op, ValueId),
    /// An operation whose operands have the result's type.
    Binary(Op, ValueId, ValueId),
    /// Made by `narrowing`: a sum, difference or product of signed integers that does not overflow.
    Exact(Op, ValueId, ValueId),
    /// A comparison of two operands of one type.
    Compare(Op, ValueId, ValueId),
    /// `a * b + c`, rounded once.
    MulAdd(ValueId, ValueId, ValueId),
    /// The second operand if the first is true, and otherwise the third.
    Select(ValueId, ValueId, ValueId),
    /// Rust's `as`.
    Cast(ValueId),
    /// The same bits, between a float and an integer of its size.
    Reinterpret(ValueId),
    /// An allocation's [`has_variable_layout`](Allocation::has_variable_layout).
    IsLocal(ValueId),
    /// From memory that nothing writes.
    Read(Address),
    /// From memory that may change.
    Load(Address),
    /// It gives the old value. Only a compare-exchange uses both operands.
    Atomic(AtomicOp, Address, ValueId, ValueId),
    /// Whether no thread has faulted so far.
    Healthy,
    /// What the threads of a warp do together, with a value and a shuffle's distance. It stays where it is.
    Warp(WarpOp, ValueId, ValueId),
    /// One of the `u32`s that the last [`Stmt::Matrix`] gave. It stays where it is.
    MatrixResult(usize),
}

/// What the threads of a warp, or of a block, do together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WarpOp {
    /// Another lane's value.
    Shuffle(Shuffle),
    /// A bit for each lane that passes a test.
    Ballot,
    /// Orders the warp's accesses to memory, and gives nothing.
    Barrier,
    /// Made by `lost_lane_checks`: whether none of the warp's threads has ended.
    IsWhole,
    /// Made by `divergence_checks`: whether all threads of the warp come here together.
    Converged,
    /// The same for the block. Its check is followed by the barrier that it is about.
    BlockConverged,
    /// Made by `predication`: a barrier that tells whether any thread of the block passes a test.
    AnyInBlock,
}

/// A scalar that each thread has.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// Its definition.
    pub expr: Expr,
    /// Its type.
    pub ty: Type,
    /// The user's name for it, or nothing.
    pub name: &'static str,
    /// Where it is in the user's source.
    pub site: Site,
}

/// Where an allocation is, and who sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AllocationKind {
    /// A thread's own variable.
    Local,
    /// Each block has one.
    Shared,
    /// Constants, with zeros for padding.
    Table(Arc<[u8]>),
    /// The parameter with this number.
    Argument(usize, Passing),
}

/// An allocation.
#[derive(Clone, Debug)]
pub struct Allocation {
    /// Where it is.
    pub kind: AllocationKind,
    /// The user's name for it, or nothing.
    pub name: &'static str,
    /// In bytes; for a slice, of one element.
    pub size: usize,
    /// The types of its scalars, sorted.
    pub types: Vec<Type>,
    /// Whether the same bytes can be accessed as different types.
    pub overlaps: bool,
    /// Whether its fields are where a variable has them, and not where the host does. So are those of a table whose
    /// type has no known layout on the host.
    pub has_variable_layout: bool,
}

impl Allocation {
    /// The scalar at an index in units of its type, if this is a table and has it.
    pub fn constant(&self, index: usize, ty: Type) -> Option<Word> {
        let AllocationKind::Table(bytes) = &self.kind else { return None };
        let mut word = [0; size_of::<Word>()];
        word[..ty.size()].copy_from_slice(bytes.chunks_exact(ty.size()).nth(index)?);
        Some(ty.wrap(Word::from_le_bytes(word)))
    }

    /// Whether the kernel may store to it.
    pub fn is_writable(&self) -> bool {
        matches!(
            self.kind,
            AllocationKind::Local
                | AllocationKind::Shared
                | AllocationKind::Argument(_, Passing::Shared | Passing::Global { mutable: true, .. })
        )
    }
}

/// Statements that a thread can leave early, and that may be a loop.
#[derive(Clone, Debug)]
pub struct Region {
    /// What its exits call it.
    pub label: Label,
    /// Whether it starts over at its end.
    pub repeats: bool,
    /// The first allocation that is made inside it.
    pub first_allocation: AllocationId,
    /// Its statements.
    pub body: Vec<Stmt>,
}

/// One step of a thread.
#[derive(Clone, Debug)]
pub enum Stmt {
    /// Computes a value, or declares a [`Expr::Phi`].
    Let(ValueId),
    /// Sets variables, all at once.
    Assign(Vec<(ValueId, ValueId)>),
    /// Writes a value, whose type is that of the access.
    Store(Address, ValueId, Site),
    /// Runs a region.
    Region(Region),
    /// Goes to the end of a region, unless a test holds.
    Exit {
        /// A region that encloses the statement.
        label: Label,
        /// With none, it always goes.
        unless: Option<ValueId>,
    },
    /// Made by `structure`.
    If {
        /// A `bool`.
        test: ValueId,
        /// What runs if it is true.
        then: Vec<Stmt>,
        /// What runs if it is false.
        otherwise: Vec<Stmt>,
    },
    /// Faults unless the test holds.
    Check {
        /// A `bool`.
        test: ValueId,
        /// Indexes [`Function::notes`].
        note: usize,
        /// The `u64`s that the note's message shows.
        words: Vec<ValueId>,
    },
    /// Adds a message to the launch's output.
    Print {
        /// Indexes [`Function::notes`].
        note: usize,
        /// The `u64`s that the note's message shows.
        words: Vec<ValueId>,
    },
    /// Waits for all threads of the block, and orders their accesses.
    Barrier(Site),
    /// Orders this thread's accesses, as all other threads see them.
    Fence,
    /// A matrix instruction. Checks before it have shown that the whole warp is here.
    Matrix(MatrixOp, MatrixInput, Vec<ValueId>),
    /// Made by `predication`: a warp operation that the whole block comes to, as to a barrier. It sets the variable
    /// `result`, and its operands are variables or leaves.
    Lockstep {
        /// The operation.
        op: WarpOp,
        /// It need not be declared if nothing uses it.
        result: ValueId,
        /// As in [`Expr::Warp`].
        operands: [ValueId; 2],
    },
    /// Made by `fault_guards`: what a thread skips once it has faulted. A fault outside ends the whole block.
    Guarded(Vec<Stmt>),
    /// Made by `fault_guards`: ends the whole block if any of its threads has faulted.
    Vote,
}

/// What a check or a print says.
#[derive(Clone, Copy)]
pub struct Note {
    /// Its wording.
    pub message: Message,
    /// Where it is in the user's source.
    pub site: Site,
    /// How many words the message takes.
    pub words: usize,
}

/// How far the passes have taken a function, which decides the nodes that it may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Every variable is an allocation, and offsets count bytes.
    Traced,
    /// Adds [`Expr::Phi`], [`Expr::Read`] and [`Stmt::Assign`]. Offsets count scalars.
    Simplified,
    /// Adds [`Stmt::If`], [`Expr::Healthy`], [`WarpOp::IsWhole`], [`WarpOp::Converged`] and [`WarpOp::BlockConverged`].
    Structured,
    /// Adds [`Expr::Exact`]. Offsets and coordinates may have 32 bits.
    Narrowed,
    /// Adds [`Stmt::Lockstep`] and [`WarpOp::AnyInBlock`], which replace the two tests for convergence.
    Predicated,
    /// Adds [`Stmt::Guarded`] and [`Stmt::Vote`].
    Guarded,
}

/// A kernel's body. The first value is undefined, and has the kernel's own place in the source.
#[derive(Clone, Default)]
pub struct Function {
    /// Each comes after its operands. Some may no longer be used.
    pub values: Vec<Value>,
    /// The arguments, the variables, shared memory and tables.
    pub allocations: Vec<Allocation>,
    /// What its checks and prints say.
    pub notes: Vec<Note>,
    /// Its statements.
    pub body: Vec<Stmt>,
    /// For each allocation that is chosen at run time, the allocations that it can be.
    pub points_to: HashMap<ValueId, Vec<AllocationId>>,
}

impl std::ops::Index<ValueId> for Function {
    type Output = Value;

    fn index(&self, id: ValueId) -> &Value {
        &self.values[id.0 as usize]
    }
}

impl std::ops::Index<AllocationId> for Function {
    type Output = Allocation;

    fn index(&self, id: AllocationId) -> &Allocation {
        &self.allocations[id.0 as usize]
    }
}

impl Function {
    /// Where a statement reads or writes memory, if it does.
    pub fn accessed(&self, statement: &Stmt) -> Option<Address> {
        match *statement {
            Stmt::Let(value) => self[value].expr.address(),
            Stmt::Store(address, ..) => Some(address),
            _ => None,
        }
    }

    /// All the values that a statement itself reads, a `Let`'s operands included.
    pub fn operands(&self, statement: &Stmt) -> Vec<ValueId> {
        if let &Stmt::Let(value) = statement { self[value].expr.operands() } else { statement.uses() }
    }

    /// Makes a value. Unless that is a leaf, it still needs a [`Stmt::Let`].
    pub fn add(&mut self, expr: Expr, ty: Type, site: Site) -> ValueId {
        self.values.push(Value { expr, ty, name: "", site });
        ValueId(self.values.len() as u32 - 1)
    }

    /// The statements that compute a test, and fault with a new note unless it holds.
    pub fn check(&mut self, test: Expr, message: Message, site: Site) -> [Stmt; 2] {
        self.notes.push(Note { message, site, words: 0 });
        let test = self.add(test, Type::Bool, site);
        [Stmt::Let(test), Stmt::Check { test, note: self.notes.len() - 1, words: Vec::new() }]
    }

    /// The value's word, if it is a constant.
    pub fn constant(&self, id: ValueId) -> Option<Word> {
        if let Expr::Const(word) = self[id].expr { Some(word) } else { None }
    }

    /// The values that each variable is given, in program order.
    pub fn assignments(&self) -> HashMap<ValueId, Vec<ValueId>> {
        let mut assigned = HashMap::<_, Vec<_>>::new();
        visit(&self.body, &mut |statement| {
            if let Stmt::Assign(moves) = statement {
                moves.iter().for_each(|&(phi, value)| assigned.entry(phi).or_default().push(value));
            }
        });
        assigned
    }

    /// A label that no region has, nor any after it.
    pub fn unused_label(&self) -> Label {
        let mut unused = 0;
        visit(&self.body, &mut |statement| {
            if let Stmt::Region(region) = statement {
                unused = unused.max(region.label.0 + 1);
            }
        });
        Label(unused)
    }

    /// Where the assignment is that starts a loop's variables, given what precedes the loop. Only declarations can be
    /// in between.
    pub fn loop_start(&self, before: &[Stmt]) -> Option<usize> {
        let declares =
            |statement: &Stmt| matches!(*statement, Stmt::Let(value) if self[value].expr == Expr::Phi);
        before
            .iter()
            .rposition(|statement| !declares(statement))
            .filter(|&last| matches!(before[last], Stmt::Assign(_)))
    }

    /// The variable and the limit of a loop that starts by testing `counter < limit`, and adds 1 in each pass.
    pub fn counter(&self, region: &Region) -> Option<(ValueId, ValueId)> {
        let is_step = |statement: &&Stmt| !matches!(statement, Stmt::Let(_) | Stmt::Assign(_));
        let (&Stmt::Exit { label, unless }, Stmt::Assign(next)) =
            (region.body.iter().find(is_step)?, region.body.last()?)
        else {
            return None;
        };
        let Expr::Compare(Op::Lt, counter, limit) = self[unless?].expr else { return None };
        let &(_, next) = next.iter().find(|&&(phi, _)| phi == counter)?;
        let counts = matches!(self[next].expr, Expr::Binary(Op::Add, from, step) if from == counter && self.constant(step) == Some(1));
        (region.repeats && label == region.label && counts && self[counter].ty.is_integer())
            .then_some((counter, limit))
    }

    /// Whether a block has one, at any depth.
    pub fn has_warp_operations(&self, block: &[Stmt]) -> bool {
        contains(
            block,
            &|statement| matches!(*statement, Stmt::Let(value) if matches!(self[value].expr, Expr::Warp(..))),
        )
    }

    /// The allocations that an access of type `ty` can go to.
    pub fn targets(&self, address: Address, ty: Type, writes: bool) -> Vec<AllocationId> {
        let all = match &self[address.allocation].expr {
            Expr::Allocation(allocation) => std::slice::from_ref(allocation),
            _ => self.points_to.get(&address.allocation).map_or(&[][..], Vec::as_slice),
        };
        all.iter()
            .copied()
            .filter(|&allocation| {
                self[allocation].types.contains(&ty) && (!writes || self[allocation].is_writable())
            })
            .collect()
    }
}

impl Expr {
    /// Whether it has no operands and no definition, and so is in scope everywhere.
    pub fn is_leaf(self) -> bool {
        matches!(
            self,
            Expr::Undefined | Expr::Const(_) | Expr::Allocation(_) | Expr::Coordinate(..) | Expr::Extent(..)
        )
    }

    /// Whether its value depends on its operands alone.
    pub fn is_pure(self) -> bool {
        !matches!(
            self,
            Expr::Phi
                | Expr::Load(_)
                | Expr::Atomic(..)
                | Expr::Healthy
                | Expr::Warp(..)
                | Expr::MatrixResult(_)
        )
    }

    /// Whether it changes what loads give, and so is needed even if its value is not.
    pub fn has_effect(self) -> bool {
        matches!(self, Expr::Atomic(..) | Expr::Warp(WarpOp::Barrier, ..))
    }

    /// The address that it accesses, if any.
    pub fn address(self) -> Option<Address> {
        match self {
            Expr::Read(address) | Expr::Load(address) | Expr::Atomic(_, address, ..) => Some(address),
            _ => None,
        }
    }

    /// The same expression on other operands.
    pub fn map(self, mut new: impl FnMut(ValueId) -> ValueId) -> Self {
        let mut address =
            |Address { allocation, offset }| Address { allocation: new(allocation), offset: new(offset) };
        match self {
            Expr::Read(at) => Expr::Read(address(at)),
            Expr::Load(at) => Expr::Load(address(at)),
            Expr::Atomic(op, at, a, b) => Expr::Atomic(op, address(at), new(a), new(b)),
            Expr::Warp(op, a, b) => Expr::Warp(op, new(a), new(b)),
            Expr::Unary(op, a) => Expr::Unary(op, new(a)),
            Expr::Binary(op, a, b) => Expr::Binary(op, new(a), new(b)),
            Expr::Exact(op, a, b) => Expr::Exact(op, new(a), new(b)),
            Expr::Compare(op, a, b) => Expr::Compare(op, new(a), new(b)),
            Expr::MulAdd(a, b, c) => Expr::MulAdd(new(a), new(b), new(c)),
            Expr::Select(test, a, b) => Expr::Select(new(test), new(a), new(b)),
            Expr::Cast(a) => Expr::Cast(new(a)),
            Expr::Reinterpret(a) => Expr::Reinterpret(new(a)),
            Expr::IsLocal(a) => Expr::IsLocal(new(a)),
            Expr::Undefined
            | Expr::Const(_)
            | Expr::Allocation(_)
            | Expr::Coordinate(..)
            | Expr::Extent(..)
            | Expr::Phi
            | Expr::Healthy
            | Expr::MatrixResult(_) => self,
        }
    }

    /// The values that it is computed from.
    pub fn operands(self) -> Vec<ValueId> {
        let mut operands = Vec::new();
        self.map(|operand| {
            operands.push(operand);
            operand
        });
        operands
    }
}

impl Stmt {
    /// Whether every thread of the block must come to it.
    pub fn is_barrier(&self) -> bool {
        matches!(self, Stmt::Barrier(_) | Stmt::Lockstep { .. })
    }

    /// Whether it is a region that repeats.
    pub fn is_loop(&self) -> bool {
        matches!(self, Stmt::Region(region) if region.repeats)
    }

    /// As [`uses`](Self::uses), to replace them.
    pub fn uses_mut(&mut self) -> Vec<&mut ValueId> {
        match self {
            Stmt::Assign(moves) => moves.iter_mut().map(|(_, value)| value).collect(),
            Stmt::Store(Address { allocation, offset }, value, _) => vec![allocation, offset, value],
            Stmt::Exit { unless, .. } => unless.iter_mut().collect(),
            Stmt::If { test, .. } => vec![test],
            Stmt::Check { test, words, .. } => words.iter_mut().chain([test]).collect(),
            Stmt::Print { words, .. } | Stmt::Matrix(.., words) => words.iter_mut().collect(),
            Stmt::Lockstep { operands, .. } => operands.iter_mut().collect(),
            Stmt::Let(_)
            | Stmt::Region(_)
            | Stmt::Barrier(_)
            | Stmt::Fence
            | Stmt::Guarded(_)
            | Stmt::Vote => Vec::new(),
        }
    }

    /// The values that the statement itself uses, apart from a `Let`'s operands.
    pub fn uses(&self) -> Vec<ValueId> {
        match self {
            Stmt::Assign(moves) => moves.iter().map(|&(_, value)| value).collect(),
            Stmt::Store(address, value, _) => vec![address.allocation, address.offset, *value],
            Stmt::Exit { unless, .. } => unless.iter().copied().collect(),
            Stmt::If { test, .. } => vec![*test],
            Stmt::Check { test, words, .. } => words.iter().chain([test]).copied().collect(),
            Stmt::Print { words, .. } | Stmt::Matrix(.., words) => words.clone(),
            Stmt::Lockstep { operands, .. } => operands.to_vec(),
            Stmt::Let(_)
            | Stmt::Region(_)
            | Stmt::Barrier(_)
            | Stmt::Fence
            | Stmt::Guarded(_)
            | Stmt::Vote => Vec::new(),
        }
    }
}
