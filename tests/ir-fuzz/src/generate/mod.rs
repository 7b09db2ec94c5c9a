//! Makes a trace from a seed. It is well-formed and free of races, it ends, and all its results are determined.
//!
//! Each kernel has a theme: a few types and a few kinds of statement, so that those meet often. The random numbers that
//! are drawn do not depend on which parts are omitted, so shrinking leaves the rest of a kernel as it was.

mod buffer;
mod builder;
mod control;
mod idioms;
mod index;
mod memory;
mod value;

use std::collections::BTreeSet;

use fastrand::Rng;
use gpu_compiler::{
    Geometry,
    ir::{Expr, Function, Label, Stmt, ValueId},
    scalar::{Type, Word},
};

use crate::case::{Case, geometry};

/// A random kernel.
pub struct Generated {
    /// Its function is a trace.
    pub case: Case,
    /// The numbers of the parts that it still has, and can do without.
    pub parts: BTreeSet<usize>,
}

/// The threads that are sure to agree on a value, or to come to a place together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Block,
    Warp,
    Thread,
}

/// How a kernel may go wrong. Not in both ways, since either could be reported first.
#[derive(Clone, Copy, PartialEq)]
enum Risk {
    None,
    Faults,
    Diverges,
}

type Statement = fn(&mut Generator<'_>);

struct Theme {
    types: Vec<Type>,
    statements: Vec<Statement>,
    has_barriers: bool,
    has_warps: bool,
    observes_blocks: bool,
    risk: Risk,
}

#[derive(Clone, Copy)]
struct Variable {
    allocation: ValueId,
    ty: Type,
    level: Level,
    /// The most divergent control under which it may be set. Only its loop sets a counter.
    set_under: Option<Level>,
    /// A bound on a counter.
    most: Option<Word>,
}

struct Generator<'a> {
    rng: Rng,
    theme: Theme,
    geometry: Geometry,
    function: Function,
    out: Vec<Stmt>,
    labels: u32,

    omitted: &'a BTreeSet<usize>,
    next_part: usize,
    parts: Vec<usize>,
    /// The values that those under way are made of, each with the regions that were around it.
    operands: Vec<(ValueId, usize)>,

    variables: Vec<Variable>,
    /// What is not stored anywhere else is mixed into this.
    checksum: Option<Variable>,
    is_checksum_used: bool,
    buffers: Vec<buffer::Buffer>,
    /// For each parameter, its buffer.
    parameters: Vec<usize>,

    /// The regions that may be left from here, unless control is more divergent than theirs.
    exits: Vec<(Label, Level)>,
    control: Level,
    nesting: usize,
    loops: usize,
    /// How often a thread can come here.
    passes: usize,
    /// The statements that are yet to be made.
    budget: usize,
}

/// The kernel of a seed, without some of its parts.
pub fn generate(seed: u64, omitted: &BTreeSet<usize>) -> Generated {
    // Neighbouring seeds would give streams that are alike.
    let mut rng = Rng::with_seed(seed).fork();
    let budget = match rng.u32(..1000) {
        0 => rng.usize(60..200),
        1..8 => rng.usize(16..40),
        8..60 => rng.usize(5..12),
        60..450 => rng.usize(2..5),
        _ => 1,
    };
    let theme = Theme::new(&mut rng);
    let mut generator = Generator {
        geometry: theme.geometry(&mut rng),
        rng,
        theme,
        function: Function::default(),
        out: Vec::new(),
        labels: 0,
        omitted,
        next_part: 0,
        parts: Vec::new(),
        operands: Vec::new(),
        variables: Vec::new(),
        checksum: None,
        is_checksum_used: false,
        buffers: Vec::new(),
        parameters: Vec::new(),
        exits: Vec::new(),
        control: Level::Block,
        nesting: 0,
        loops: 0,
        passes: 1,
        budget,
    };
    // As in any trace, value 0 is undefined.
    generator.leaf(Expr::Undefined, Type::U32);
    generator.kernel();
    let lengths = generator.parameters.iter().map(|&buffer| generator.buffers[buffer].elements()).collect();
    let Generator { function, out: body, geometry, parts, .. } = generator;
    let case = Case { function: Function { body, ..function }, geometry, lengths, seed };
    Generated { case, parts: parts.into_iter().collect() }
}

fn pick<T: Copy>(rng: &mut Rng, all: &[T]) -> T {
    all[rng.usize(..all.len())]
}

impl Theme {
    fn new(rng: &mut Rng) -> Self {
        let types = (0..rng.usize(1..5)).map(|_| pick(rng, Type::ALL)).collect();
        let (has_barriers, has_warps) = (rng.u8(..4) == 0, rng.u8(..8) == 0);
        let cooperates = has_barriers || has_warps;
        let risk = match rng.u8(..16) {
            0..3 => Risk::Faults,
            3 if cooperates => Risk::Diverges,
            _ => Risk::None,
        };
        let mut statements: Vec<Statement> = Vec::new();
        // Each kind is in the theme with a chance in eighths, and then has a weight.
        let mut offer = |is_allowed: bool, chance: u8, weight: usize, kind: Statement| {
            if is_allowed && rng.u8(..8) < chance {
                statements.extend(std::iter::repeat_n(kind, weight));
            }
        };
        offer(true, 8, 2, |g| g.output());
        offer(true, 7, 3, |g| g.declaration());
        offer(true, 7, 3, |g| g.assignment());
        offer(true, 6, 3, |g| g.branch());
        offer(true, 5, 3, |g| g.repetition());
        offer(true, 5, 3, |g| g.jump());
        offer(true, 4, 2, |g| g.store());
        offer(true, 2, 2, |g| g.record());
        offer(true, 2, 1, |g| g.rotation());
        offer(true, 1, 1, |g| g.pressure());
        offer(true, 2, 2, |g| g.private_array());
        offer(true, 2, 2, |g| g.moved_array());
        offer(true, 2, 2, |g| g.option());
        offer(true, 1, 2, |g| g.filtered());
        offer(true, 2, 2, |g| g.fields());
        offer(true, 2, 2, |g| g.byte_filter());
        offer(true, 2, 4, |g| g.atomic());
        offer(true, 1, 1, |g| g.print());
        offer(risk == Risk::Faults, 6, 2, |g| g.assertion());
        offer(risk == Risk::Diverges, 8, 6, |g| g.divergence());
        offer(cooperates, 7, 3, |g| g.synchronisation());
        offer(cooperates, 6, 3, |g| g.shared_array());
        offer(has_warps, 8, 3, |g| g.warp_operation());
        Self {
            types,
            statements,
            has_barriers,
            has_warps,
            observes_blocks: cooperates || rng.u8(..3) == 0,
            risk,
        }
    }

    fn geometry(&self, rng: &mut Rng) -> Geometry {
        let block = match rng.u8(..8) {
            0..4 => [pick(rng, &[1, 1, 8, 16, 32, 32, 64, 64, 96, 128]), 1, 1],
            4 => [rng.usize(1..80), 1, 1],
            5 | 6 => [pick(rng, &[1, 2, 4, 8, 16, 32]), pick(rng, &[2, 3, 4]), pick(rng, &[1, 1, 2])],
            _ => [rng.usize(1..12), rng.usize(1..6), rng.usize(1..3)],
        };
        let across =
            if block[1] > 1 || rng.u8(..6) == 0 { [rng.usize(1..3), rng.usize(1..3)] } else { [1, 1] };
        if self.has_barriers || self.has_warps {
            return geometry([block[0] * rng.usize(1..3), block[1] * across[0], block[2] * across[1]], block);
        }
        let [y, z] = [1, 2].map(|axis| rng.usize(1..=block[axis] * across[axis - 1]));
        let x = match rng.u16(..400) {
            0 if y * z < 4 => rng.usize(1000..1200),
            ..80 => rng.usize(1..9),
            80..160 => rng.usize(1..64),
            _ if y * z > 4 => rng.usize(16..40),
            160..220 => 64 * rng.usize(1..3),
            _ => rng.usize(64..if y * z > 1 { 100 } else { 220 }),
        };
        geometry([x, y, z], block)
    }
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        pick(&mut self.rng, all)
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn any_type(&mut self) -> Type {
        if self.one_in(8) { self.pick(Type::ALL) } else { pick(&mut self.rng, &self.theme.types) }
    }

    fn any_level(&mut self) -> Level {
        match self.rng.u8(..8) {
            0 | 1 => Level::Block,
            2 if self.theme.has_warps => Level::Warp,
            _ => Level::Thread,
        }
    }

    /// Numbers a part, and returns whether the kernel has it.
    fn has_part(&mut self) -> bool {
        let is_kept = !self.omitted.contains(&self.next_part);
        self.parts.extend(is_kept.then_some(self.next_part));
        self.next_part += 1;
        is_kept
    }

    /// Makes statements that nothing after them relies on. Returns what `body` does, if they are kept.
    fn optional<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let (is_kept, statements, parts) = (self.has_part(), self.out.len(), self.parts.len());
        let result = body(self);
        if !is_kept {
            self.out.truncate(statements);
            self.parts.truncate(parts);
        }
        is_kept.then_some(result)
    }
}
