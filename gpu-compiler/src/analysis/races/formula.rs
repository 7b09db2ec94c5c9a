//! Straight-line arithmetic on a launch's numbers and a thread's position.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::{
    analysis::proof::{Arguments, Input},
    geometry::Geometry,
    ir::{Coordinate, Expr, ValueId},
    scalar::{Op, Type, Word, eval},
};

/// The most terms that a launch evaluates for one thread and one store.
pub const MAX_TERMS: usize = 128;

/// An index into a formula. Operands come before their users.
pub type Term = usize;

/// A bit for each axis of a block, and above those for each axis of the grid.
pub type Axes = u8;

pub const WITHIN_BLOCK: Axes = 0b111;

pub fn along(axis: usize) -> Axes {
    0b1001 << axis
}

/// The axes along which a launch has more than one thread or block.
#[inline]
pub fn axes_of(&Geometry { block: [x, y, z], blocks: [i, j, k], .. }: &Geometry) -> Axes {
    let bit = |size: usize, place: u8| Axes::from(size > 1) << place;
    bit(x, 0) | bit(y, 1) | bit(z, 2) | bit(i, 3) | bit(j, 4) | bit(k, 5)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Input(Input),
    /// Its operands are terms.
    Pure(Expr, Type),
}

pub struct Formula(Vec<Node>);

impl Formula {
    pub fn inputs(&self, arguments: &dyn Arguments) -> impl Iterator<Item = Word> {
        self.0
            .iter()
            .map_while(|node| if let Node::Input(input) = node { Some(input.read(arguments)) } else { None })
    }

    /// For the thread whose `global_id` is `position` along `axis`, and otherwise 0.
    pub fn evaluate(
        &self,
        axis: usize,
        position: usize,
        geometry: &Geometry,
        arguments: &dyn Arguments,
        words: &mut [Word],
    ) {
        for (term, &node) in self.0.iter().enumerate() {
            let get = |operand: ValueId| words[operand.0 as usize];
            let type_of = |operand: ValueId| self.0[operand.0 as usize].ty();
            words[term] = match node {
                Node::Input(input) => input.read(arguments),
                Node::Pure(expr, ty) => match expr {
                    Expr::Const(word) => word,
                    Expr::Coordinate(coordinate, own) => {
                        let position = if own == axis { position } else { 0 };
                        (match coordinate {
                            Coordinate::ThreadIdx => position % geometry.block[own],
                            Coordinate::BlockIdx => position / geometry.block[own],
                            Coordinate::GlobalId => position,
                            Coordinate::BlockDim => geometry.block[own],
                            Coordinate::GridDim => geometry.blocks[own],
                            Coordinate::GlobalSize => geometry.threads[own],
                        }) as Word
                    }
                    Expr::Unary(op, a) => eval::unary(op, ty, get(a)),
                    Expr::Binary(op, a, b) => eval::binary(op, ty, get(a), get(b)),
                    Expr::Compare(op, a, b) => eval::compare(op, type_of(a), get(a), get(b)).into(),
                    Expr::MulAdd(a, b, c) => eval::mul_add(ty, get(a), get(b), get(c)),
                    Expr::Select(test, a, b) => get(if get(test) != 0 { a } else { b }),
                    Expr::Cast(a) => eval::cast(type_of(a), ty, get(a)),
                    Expr::Reinterpret(a) => ty.wrap(get(a)),
                    _ => unreachable!("{expr:?} is in no formula"),
                },
            };
        }
    }
}

impl Node {
    fn ty(self) -> Type {
        match self {
            Node::Input(Input::Extent { .. }) => Type::U64,
            Node::Input(Input::Field { ty, .. }) | Node::Pure(_, ty) => ty,
        }
    }

    fn operands(self) -> Vec<Term> {
        let Node::Pure(expr, _) = self else { return Vec::new() };
        expr.operands().into_iter().map(|operand| operand.0 as Term).collect()
    }
}

/// How a term varies from thread to thread. The last two are guesses, which only spare a launch the search.
#[derive(Clone, Copy, Default)]
pub struct Variation {
    pub depends: Axes,
    /// The axes along which no two threads get the same number, or pass a test.
    pub separates: Axes,
    /// A divisor whose remainder it depends on.
    pub period: Option<Term>,
}

/// The terms of all of a kernel's formulas, each once.
#[derive(Default)]
pub struct Terms {
    nodes: Vec<(Node, Variation)>,
    known: HashMap<Node, Term>,
}

fn operand(term: Term) -> ValueId {
    ValueId(term as u32)
}

impl Terms {
    pub fn add(&mut self, node: Node) -> Term {
        if let Some(&term) = self.known.get(&node) {
            return term;
        }
        self.nodes.push((node, self.derive(node)));
        *self.known.entry(node).or_insert(self.nodes.len() - 1)
    }

    pub fn variation(&self, term: Term) -> Variation {
        self.nodes[term].1
    }

    pub fn truth(&mut self, truth: bool) -> Term {
        self.add(Node::Pure(Expr::Const(truth.into()), Type::Bool))
    }

    pub fn not(&mut self, test: Term) -> Term {
        let expr = match self.nodes[test].0 {
            Node::Pure(Expr::Unary(Op::Not, inner), _) => return inner.0 as Term,
            Node::Pure(Expr::Const(word), _) => Expr::Const(word ^ 1),
            Node::Pure(Expr::Compare(op @ (Op::Eq | Op::Ne), a, b), _) => Expr::Compare(op.opposite(), a, b),
            _ => Expr::Unary(Op::Not, operand(test)),
        };
        self.add(Node::Pure(expr, Type::Bool))
    }

    /// `op` is [`Op::BitAnd`] or [`Op::BitOr`].
    pub fn join(&mut self, op: Op, a: Term, b: Term) -> Term {
        match [op == Op::BitAnd, op == Op::BitOr].map(|truth| self.truth(truth)) {
            [neutral, absorbing] if a == neutral || b == absorbing || a == b => b,
            [neutral, absorbing] if b == neutral || a == absorbing => a,
            _ => self.add(Node::Pure(Expr::Binary(op, operand(a), operand(b)), Type::Bool)),
        }
    }

    pub fn select(&mut self, test: Term, a: Term, b: Term) -> Term {
        self.add(Node::Pure(Expr::Select(operand(test), operand(a), operand(b)), self.nodes[a].0.ty()))
    }

    fn derive(&self, node: Node) -> Variation {
        let Node::Pure(expr, ty) = node else { return Variation::default() };
        let of = |value: ValueId| self.variation(value.0 as Term);
        let operands = expr.operands();
        let either = |a, b| of(a).separates & !of(b).depends | of(b).separates & !of(a).depends;
        let is_number = |value: ValueId| self.nodes[value.0 as Term].0.ty() != Type::Bool;
        let separates = match expr {
            Expr::Coordinate(Coordinate::ThreadIdx, axis) => along(axis) & WITHIN_BLOCK,
            Expr::Coordinate(Coordinate::BlockIdx, axis) => along(axis) & !WITHIN_BLOCK,
            Expr::Coordinate(Coordinate::GlobalId, axis) => along(axis),
            Expr::Binary(Op::BitAnd, a, b) if ty == Type::Bool => of(a).separates | of(b).separates,
            Expr::Binary(Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::BitXor, a, b)
            | Expr::Compare(Op::Eq, a, b)
                if is_number(a) =>
            {
                either(a, b)
            }
            Expr::Cast(a) if ty.size() >= 4 && is_number(a) => of(a).separates,
            _ => 0,
        };
        let period = match expr {
            Expr::Binary(Op::Rem, _, divisor) => Some(divisor.0 as Term),
            _ => operands.iter().find_map(|&operand| of(operand).period),
        };
        Variation {
            depends: operands.iter().fold(separates, |all, &operand| all | of(operand).depends),
            separates,
            period,
        }
    }

    /// The formula for some terms, with its inputs first, and the place of each term in it. There is none if it is too long.
    pub fn extract(&self, mut work: Vec<Term>) -> Option<(Formula, BTreeMap<Term, Term>)> {
        let mut needed = BTreeSet::new();
        while let Some(term) = work.pop() {
            if needed.insert((matches!(self.nodes[term].0, Node::Pure(..)), term)) {
                work.extend(self.nodes[term].0.operands());
            }
            if needed.len() > MAX_TERMS {
                return None;
            }
        }
        let places: BTreeMap<_, _> = needed.iter().map(|&(_, term)| term).zip(0..).collect();
        let renumbered = |&(_, term): &(bool, Term)| match self.nodes[term].0 {
            Node::Pure(expr, ty) => Node::Pure(expr.map(|old| operand(places[&(old.0 as Term)])), ty),
            input => input,
        };
        Some((Formula(needed.iter().map(renumbered).collect()), places))
    }
}
