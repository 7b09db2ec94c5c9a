//! Lays allocated routines out as one function: the constants, the usual blocks, and then all that is cold.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{
    frame,
    isa::{Assembler, InstructionSet, Jump, Place},
    regalloc::{Allocation, Location, Step},
    vir::{Class, End, Inst, Operands, Origin, Routine},
};

/// A loop of one short block is written out up to this length, as a jump that is taken costs more than one that is not.
const UNROLLED_STEPS: usize = 32;

pub struct Emitted {
    pub bytes: Vec<u8>,
    pub entry: usize,
    /// Where the spill slots end.
    pub frame_bytes: usize,
    pub listing: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Label {
    Block(usize, usize),
    /// The copies on the first edge of a block.
    Edge(usize, usize),
    Return,
}

struct Emitter<'a> {
    isa: &'a dyn InstructionSet,
    assembler: Box<dyn Assembler>,
    routines: &'a [(Routine, Allocation)],
    pool: FxHashMap<Origin, i32>,
    first_slot: usize,
    bound: FxHashMap<Label, usize>,
    jumps: Vec<(Jump, Label)>,
    listing: Option<String>,
}

/// Gives `None` if the code is too long for its jumps. The spill slots start at `first_slot`, a multiple of 64.
pub fn emit(
    isa: &dyn InstructionSet,
    routines: &[(Routine, Allocation)],
    first_slot: usize,
    lists: bool,
) -> Option<Emitted> {
    let (pool, bytes) = pool(isa, routines);
    let (assembler, listing) = (isa.assembler(bytes), lists.then(String::new));
    let mut emitter = Emitter {
        isa,
        assembler,
        routines,
        pool,
        first_slot,
        bound: FxHashMap::default(),
        jumps: Vec::new(),
        listing,
    };
    emitter.assembler.host_call();
    let entry = emitter.assembler.code().len();
    emitter.assembler.prologue();

    let blocks = routines
        .iter()
        .enumerate()
        .flat_map(|(index, (routine, _))| (0..routine.blocks.len()).map(move |block| (index, block)));
    let (cold, usual): (Vec<_>, Vec<_>) =
        blocks.partition(|&(routine, block)| routines[routine].0.blocks[block].is_cold);
    let has_copies = |&&(routine, block): &&(usize, usize)| {
        routines[routine].0.blocks[block].end.test().is_some()
            && !routines[routine].1.blocks[block].edges[0].is_empty()
    };
    let edges =
        usual.iter().chain(&cold).filter(has_copies).map(|&(routine, block)| Label::Edge(routine, block));
    let labels = |blocks: &[(usize, usize)]| {
        Vec::from_iter(blocks.iter().map(|&(routine, block)| Label::Block(routine, block)))
    };
    let order: Vec<_> =
        labels(&usual).into_iter().chain([Label::Return]).chain(edges).chain(labels(&cold)).collect();
    for (index, &label) in order.iter().enumerate() {
        emitter.stretch(label, order.get(index + 1).copied());
    }

    let Emitter { mut assembler, bound, jumps, listing, .. } = emitter;
    let slots = routines
        .iter()
        .flat_map(|(_, allocation)| allocation.slots.iter().flatten())
        .max()
        .map_or(0, |&last| last as usize + 1);
    jumps.into_iter().all(|(jump, label)| assembler.link(jump, bound[&label])).then(|| Emitted {
        bytes: std::mem::take(assembler.code()),
        entry,
        frame_bytes: first_slot + slots * 4 * isa.lanes(),
        listing,
    })
}

/// The constants that are used, each with the room of a vector, and their places.
fn pool(isa: &dyn InstructionSet, routines: &[(Routine, Allocation)]) -> (FxHashMap<Origin, i32>, Vec<u8>) {
    let (mut places, mut bytes, lanes) = (FxHashMap::default(), Vec::new(), isa.lanes());
    for (routine, block) in
        routines.iter().flat_map(|(routine, _)| routine.blocks.iter().map(move |block| (routine, block)))
    {
        for reg in
            block.insts.iter().chain(block.end.test()).flat_map(Inst::uses).chain(block.end.arguments())
        {
            let origin = routine[reg].origin;
            let halves = match origin {
                _ if places.contains_key(&origin) => continue,
                Origin::Lanes(halves) => halves,
                Origin::Mask { bits, .. } if isa.registers(Class::Mask).is_empty() => {
                    std::array::from_fn(|at| u32::from(bits >> at & 1).wrapping_neg())
                }
                Origin::Mask { bits, is_wide: true } => {
                    [(0..8).fold(0, |packed, lane| packed | u32::from(bits >> (2 * lane) & 1) << lane); _]
                }
                Origin::Mask { bits, .. } => [bits.into(); _],
                _ => continue,
            };
            places.insert(origin, bytes.len() as i32);
            bytes.extend(halves[..lanes].iter().flat_map(|half| half.to_le_bytes()));
        }
    }
    (places, bytes)
}

impl Emitter<'_> {
    fn list(&mut self, text: impl FnOnce() -> String) {
        if let Some(listing) = &mut self.listing {
            _ = writeln!(listing, "{:6x}  {}", self.assembler.code().len(), text());
        }
    }

    /// Where a jump to a block ends up, past those that are empty.
    fn destination(&self, routine: usize, mut block: usize) -> Label {
        let (code, allocation) = &self.routines[routine];
        while let End::Jump(edge) = &code.blocks[block].end
            && edge.target > block
            && allocation.blocks[block].steps.is_empty()
            && allocation.blocks[block].edges[0].is_empty()
        {
            block = edge.target;
        }
        Label::Block(routine, block)
    }

    fn go(&mut self, label: Label, next: Option<Label>) {
        if Some(label) != next {
            self.list(|| format!("    jump {label}"));
            self.jumps.push((self.assembler.jump(), label));
        }
    }

    /// Emits what is at a label. `next` is what comes after it.
    fn stretch(&mut self, label: Label, next: Option<Label>) {
        let routines = self.routines;
        if let Label::Block(routine, index) = label {
            let blocks = &routines[routine].0.blocks;
            let starts_loop = |header: usize| {
                blocks[header..]
                    .iter()
                    .take(8)
                    .flat_map(|block| block.end.edges())
                    .any(|edge| edge.target == header)
            };
            let is_repeated = starts_loop(index) && !self.is_rotated(routine, index)
                || index > 0 && starts_loop(index - 1) && self.is_rotated(routine, index - 1);
            if is_repeated && !blocks[index].is_cold {
                self.assembler.align_loop();
            }
        }
        self.bound.insert(label, self.assembler.label());
        self.list(|| format!("{label}:"));
        let (Label::Block(routine, index) | Label::Edge(routine, index)) = label else {
            return self.assembler.epilogue();
        };
        let (block, allocated) = (&routines[routine].0.blocks[index], &routines[routine].1.blocks[index]);
        let mut edge = 0;
        if label == Label::Block(routine, index) {
            self.steps(routine, &block.insts, &allocated.steps);
            match &block.end {
                End::Branch { .. } => {
                    self.branch(routine, index, true, self.taken(routine, index));
                    edge = 1;
                }
                &End::Goto(routine) => return self.go(Label::Block(routine, 0), next),
                End::Return => return self.go(Label::Return, next),
                End::Jump(_) => {}
            }
        }
        self.steps(routine, &[], &allocated.edges[edge]);
        let target = block.end.edges()[edge].target;
        if target <= index && self.is_rotated(routine, target) {
            let (header, allocated) =
                (&routines[routine].0.blocks[target], &routines[routine].1.blocks[target]);
            self.steps(routine, &header.insts, &allocated.steps);
            if index == target + 1 && matches!(block.end, End::Jump(_)) && !block.is_cold {
                let body = &routines[routine].1.blocks[index];
                for _ in 1..(UNROLLED_STEPS / (body.steps.len() + allocated.steps.len() + 1)).min(4) {
                    self.branch(routine, target, true, self.taken(routine, target));
                    self.steps(routine, &block.insts, &body.steps);
                    self.steps(routine, &[], &body.edges[0]);
                    self.steps(routine, &header.insts, &allocated.steps);
                }
            }
            self.branch(routine, target, false, Label::Block(routine, target + 1));
            self.go(self.taken(routine, target), next);
        } else if next != Some(Label::Block(routine, target)) {
            self.go(self.destination(routine, target), next);
        }
    }

    /// Whether a loop's first block is a short test, which is repeated at its end to save a jump on each pass.
    fn is_rotated(&self, routine: usize, header: usize) -> bool {
        let (code, allocation) = &self.routines[routine];
        let allocated = &allocation.blocks[header];
        matches!(&code.blocks[header].end, End::Branch { edges, .. } if edges[0].target > header)
            && allocated.steps.len() <= 4
            && allocated.edges[1].is_empty()
    }

    /// Where a block's first edge leads.
    fn taken(&self, routine: usize, block: usize) -> Label {
        let (code, allocation) = &self.routines[routine];
        if allocation.blocks[block].edges[0].is_empty() {
            self.destination(routine, code.blocks[block].end.edges()[0].target)
        } else {
            Label::Edge(routine, block)
        }
    }

    /// Makes a block's test, and jumps if that does or does not choose the first edge.
    fn branch(&mut self, routine: usize, block: usize, on_first: bool, to: Label) {
        let (code, allocation) = &self.routines[routine];
        let End::Branch { test, when, .. } = &code.blocks[block].end else { unreachable!("it has a test") };
        let (operands, when) = (self.places(routine, allocation.blocks[block].test), *when == on_first);
        self.list(|| {
            format!("    if {}{test}{} jump {to}", if when { "" } else { "not " }, Shown(None, operands))
        });
        self.jumps.push((self.assembler.branch(test, operands, when), to));
    }

    fn place(&self, routine: usize, location: Location) -> Place {
        let (routine, allocation) = &self.routines[routine];
        match location {
            Location::Register(number) => Place::Register(number),
            Location::Swap => Place::Frame(frame::SWAP),
            Location::Home(reg) => match routine[reg].origin {
                Origin::Computed => {
                    let slot = allocation.slots[reg.0 as usize].expect("a spilled value has a slot") as usize;
                    Place::Frame((self.first_slot + slot * 4 * self.isa.lanes()) as i32)
                }
                Origin::Frame => Place::Register(self.isa.frame_register()),
                Origin::Input(field) => Place::Frame(field),
                Origin::Word(word) => Place::Immediate(word),
                ref constant => Place::Pool(self.pool[constant]),
            },
        }
    }

    fn places(&self, routine: usize, locations: Operands<Location>) -> Operands<Place> {
        locations.map(|location| Some(self.place(routine, location?)))
    }

    fn steps(&mut self, routine: usize, insts: &[Inst], steps: &[Step]) {
        for &step in steps {
            match step {
                Step::Copy { class, to, from } => {
                    let (to, from) = (self.place(routine, to), self.place(routine, from));
                    self.list(|| {
                        format!("    copy.{class:?}{}", Shown(Some(to), [Some(from), None, None, None]))
                            .to_lowercase()
                    });
                    self.assembler.copy(class, to, from);
                }
                Step::Operation { index, result, operands } => {
                    let operands = self.places(routine, operands);
                    self.list(|| {
                        format!("    {}{}", insts[index], Shown(result.map(Place::Register), operands))
                    });
                    self.assembler.operation(&insts[index], result, operands);
                }
            }
        }
    }
}

impl std::fmt::Display for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Label::Block(routine, block) => write!(f, "block_{routine}_{block}"),
            Label::Edge(routine, block) => write!(f, "edge_{routine}_{block}"),
            Label::Return => f.write_str("return"),
        }
    }
}

/// A result and operands, as a listing has them.
struct Shown(Option<Place>, Operands<Place>);

impl std::fmt::Display for Shown {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let places = self
            .0
            .iter()
            .map(|&result| (result, " ="))
            .chain(self.1.iter().flatten().map(|&operand| (operand, "")));
        places.into_iter().try_for_each(|(place, mark)| match place {
            Place::Register(number) => write!(f, " r{number}{mark}"),
            Place::Frame(offset) => write!(f, " frame[{offset}]{mark}"),
            Place::Pool(offset) => write!(f, " pool[{offset}]"),
            Place::Immediate(word) => write!(f, " {}", word as i64),
        })
    }
}
