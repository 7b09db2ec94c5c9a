//! The CPU back end: from the scalar IR to machine code that runs a gang of threads in vectors.
//!
//! ```text
//! prepare ─ analysis ─ lower ─ build ─ vir ─ regalloc ─ emit ─ isa
//! ```
//!
//! `prepare` rewrites the scalar IR, and `analysis` finds how its values differ between threads. `lower` vectorises it
//! through `build`, which folds, legalises and hoists, into the vector IR. `regalloc` and `emit` turn that into code for
//! an `isa`. Only the last knows an opcode.

mod analysis;
mod build;
mod emit;
pub mod frame;
pub mod isa;
mod lower;
mod prepare;
mod regalloc;
mod request;
mod variant;
pub mod vir;

pub use isa::Isa;
pub use request::{Request, Response};
pub use variant::{Variant, Walk};

use crate::{
    analysis::proof::{Arguments, LaunchInputs, Proof, Prover, threshold},
    geometry::Geometry,
    ir::{AllocationKind, Function},
    passes::Observer,
    signature::Signature,
    target::Target,
};
use variant::Traits;

/// The most statements that are compiled, and the most memory that a block's arrays can take.
const MAX_STATEMENTS: usize = 200_000;
const MAX_DATA_BYTES: usize = 1 << 30;
/// The largest argument that is among a variant's `copies`.
const MAX_COPY_BYTES: usize = 16 << 10;

/// Position-independent machine code, and what it needs to run.
pub struct Code {
    /// They must start at a multiple of 64.
    pub bytes: Vec<u8>,
    /// Where the function starts. It takes the [`frame`], by the C calling convention or System V's on x86-64.
    pub entry: usize,
    /// The bytes below the frame's address, of which the last are shared memory, and the bytes from there up.
    pub data_bytes: usize,
    pub shared_bytes: usize,
    pub frame_bytes: usize,
    /// What [`frame::TABLES`] must lead to, with [`frame::MARGIN`] around it.
    pub tables: Vec<u8>,
    pub requests: Vec<Request>,
    /// Each parameter among the variant's `copies`, with the size of its integers.
    pub copies: Vec<(usize, usize)>,
    /// The threads that usually run together. A row's walk starts at a multiple of the instruction set's lanes.
    pub gang: usize,
    /// How many threads of a row are best run before those of the next.
    pub tile_width: usize,
    pub listing: Option<String>,
}

/// A kernel as this back end takes it.
///
/// [`new`](Self::new) and [`compile`](Self::compile) recurse as deep as the kernel nests, so call them on a large stack.
pub struct Kernel {
    signature: Signature,
    prover: Prover,
    general: Proof,
    traits: Traits,
}

impl Kernel {
    /// `function` is simplified, and best for the CPU.
    pub fn new(signature: Signature, function: Function) -> Self {
        let (traits, prover) = (Traits::of(&function), Prover::new(function));
        Self { signature, general: prover.general().clone().without_geometry(), prover, traits }
    }

    /// The variant for a launch. `largest` is the most bytes, or elements if they have none, that an argument has.
    #[inline]
    pub fn variant(
        &self,
        isa: Isa,
        geometry: &Geometry,
        arguments: &impl Arguments,
        largest: usize,
    ) -> Variant {
        let variant = Variant::choose(self.traits, isa, geometry, largest);
        if self.traits.counters == 0 {
            variant
        } else {
            Variant { copies: self.copies(geometry, arguments, largest), ..variant }
        }
    }

    /// The counters that are so few that each piece of a launch had better add up its own, without a lock.
    fn copies(&self, Geometry { threads, .. }: &Geometry, arguments: &impl Arguments, largest: usize) -> u64 {
        let work =
            (threads[0] * threads[1] * threads[2]).max(if self.traits.has_loops { largest / 16 } else { 0 });
        let is_few = |&index: &usize| {
            let bytes = frame::bytes(&self.signature.parameters[index], |axis| arguments.extent(index, axis));
            bytes <= MAX_COPY_BYTES.min(work / 16)
        };
        (0..64)
            .filter(|index| self.traits.counters >> index & 1 != 0)
            .filter(is_few)
            .map(|index| 1 << index)
            .sum()
    }

    /// Whether a launch is likely to take far longer than its proof.
    #[inline]
    pub fn is_worth_proving(&self, Geometry { threads, .. }: &Geometry, largest: usize) -> bool {
        threads[0] * threads[1] * threads[2] >= threshold(1 << 14)
            || self.traits.has_loops && largest >= 1 << 17
    }

    pub fn launch_inputs(&self, geometry: Geometry, arguments: &impl Arguments) -> LaunchInputs {
        self.prover.launch_inputs(&self.signature, Target::default(), geometry, false, arguments)
    }

    /// What holds for a launch. It implies [`general_proof`](Self::general_proof).
    pub fn prove(&self, launch: &LaunchInputs) -> Proof {
        self.prover.with_unit_strides(self.prover.prove(launch, true).without_geometry(), launch)
    }

    pub fn general_proof(&self) -> &Proof {
        &self.general
    }

    /// Compiles it for the launches that a proof and a variant hold for, unless it is too large.
    pub fn compile(
        &self,
        proof: &Proof,
        variant: &Variant,
        lists: bool,
        observer: Observer<'_>,
    ) -> Option<Code> {
        let prepared = prepare::run(self.prover.function(), proof, variant, self.signature.floats, observer);
        let (function, isa) = (&prepared.function, variant.isa.description());
        let (structure, widths) =
            (&analysis::Structure::of(function), &analysis::Widths::of(&prepared, variant));
        if structure.statements > MAX_STATEMENTS {
            return None;
        }
        let neighbours = &analysis::Neighbours::of(function);
        let lowered = lower::lower(lower::Kernel { function, structure, widths, neighbours, variant });
        let allocate = |routine| {
            let allocation = regalloc::allocate(&routine, isa);
            #[cfg(feature = "__verify")]
            if let Err(why) = regalloc::check::check(&routine, &allocation, isa) {
                panic!("the registers of `{}` are wrong: {why}", self.signature.name);
            }
            (routine, allocation)
        };
        let routines: Vec<_> = lowered.routines.into_iter().map(allocate).collect();
        let first_slot = (frame::argument(self.signature.parameters.len()) as usize).next_multiple_of(64);
        let emit::Emitted { bytes, entry, frame_bytes, listing } =
            emit::emit(isa, &routines, first_slot, lists)?;
        let lower::Layout { bytes: data_bytes, shared_bytes, tables, .. } = lowered.layout;
        let (requests, gang, tile_width) = (lowered.requests, lowered.gang, lowered.tile_width);
        let copies = function.allocations.iter().filter_map(|allocation| match allocation.kind {
            AllocationKind::Argument(index, _) if variant.has_copy_of(index) => {
                Some((index, allocation.types[0].size()))
            }
            _ => None,
        });
        (data_bytes <= MAX_DATA_BYTES).then_some(Code {
            bytes,
            entry,
            data_bytes,
            shared_bytes,
            frame_bytes,
            tables,
            requests,
            copies: copies.collect(),
            gang,
            tile_width,
            listing,
        })
    }
}
