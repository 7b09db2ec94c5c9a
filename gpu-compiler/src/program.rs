//! Takes one kernel through the passes, and keeps what its launches need.

use crate::{
    analysis::{
        facts::{self, Facts, place},
        proof::{Arguments, LaunchInputs, Proof, Prover},
        races::Races,
        waits::Waits,
    },
    back::c::{self, Source, Variant},
    fault::{Fault, FaultKind, Message, Refusal},
    geometry::Geometry,
    ir::{AllocationKind, Expr, Function},
    passes::{self, Observer},
    report::Report,
    signature::{Signature, Site},
    target::Target,
};

/// The most that a thread's variables can take on an NVIDIA GPU.
const MAX_LOCAL_BYTES: usize = 512 << 10;

/// What tracing a kernel gives.
#[derive(Default)]
pub struct Trace {
    /// The body, at [`Stage::Traced`](crate::ir::Stage::Traced).
    pub function: Function,
    /// The first thing reached that only makes sense in whole blocks.
    pub needs_whole_blocks: Option<&'static str>,
    /// Whether it reached a warp operation.
    pub uses_warps: bool,
    /// Whether it asked for matrix instructions.
    pub uses_tiles: bool,
    /// Why the kernel cannot be translated, with the place.
    pub refusal: Option<String>,
    /// How many statements were recorded.
    pub statements: usize,
}

/// A kernel with all its types and callees known.
///
/// [`new`](Self::new) and [`source`](Self::source) recurse as deep as the kernel nests, so call them on a large stack.
pub struct Program {
    signature: Signature,
    function: Function,
    prover: Prover,
    facts: Facts,
    waits: Waits,
    races: Races,
}

impl Program {
    /// Calls `trace`, and runs the passes that all of the kernel's variants share.
    pub fn new(
        signature: Signature,
        trace: impl FnOnce() -> Trace,
        observer: Observer<'_>,
    ) -> Result<Self, Refusal> {
        let refusal = |why| Refusal(format!("kernel `{}` cannot be translated: {why}", signature.name));
        let trace = trace();
        if let Some(why) = trace.refusal {
            return Err(refusal(why));
        }
        let sizes = |kind: AllocationKind| {
            trace
                .function
                .allocations
                .iter()
                .filter(move |allocation| allocation.kind == kind)
                .map(|allocation| allocation.size)
        };
        let (traced_bytes, shared_allocations) =
            (sizes(AllocationKind::Local).sum(), sizes(AllocationKind::Shared).count());
        let shared_bytes = sizes(AllocationKind::Shared).map(|size| size.next_multiple_of(8)).sum();
        let simplified = passes::simplify(trace.function, false, observer);
        let mut function = simplified.clone();
        let waits = passes::complete(&mut function, observer);
        let facts = Facts {
            needs_whole_blocks: trace.needs_whole_blocks,
            uses_warps: trace.uses_warps,
            uses_tiles: trace.uses_tiles,
            waits_on_atomics: waits.is_some(),
            shared_bytes,
            traced_bytes,
            traced_statements: trace.statements,
            shared_allocations,
            ..facts::survey(&function)
        };
        if facts.local_bytes > MAX_LOCAL_BYTES {
            let (place, bytes) = (place(signature.site), facts.local_bytes);
            return Err(refusal(format!(
                "{place}: its arrays take {bytes} bytes a thread, and the limit is {MAX_LOCAL_BYTES}"
            )));
        }
        let (waits, races) = (waits.unwrap_or_default(), Races::new(&simplified));
        Ok(Self { signature, function, prover: Prover::new(simplified), facts, waits, races })
    }

    /// The kernel's name and parameters.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// What it uses.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// Its spin loops.
    pub fn waits(&self) -> &Waits {
        &self.waits
    }

    /// A data race that this launch is sure to have, if one is known. It allocates nothing otherwise.
    #[inline]
    pub fn race(&self, geometry: &Geometry, arguments: &impl Arguments) -> Option<Fault> {
        let race = self.races.find(geometry, arguments)?;
        Some(Fault::new(self.signature.name, race.site, FaultKind::DataRace, race.to_string()))
    }

    /// As [`passes::simplify`] left it.
    pub fn simplified(&self) -> &Function {
        self.prover.function()
    }

    /// The user's name for the shared memory of this size that is allocated at `site`, if it has just one.
    pub fn shared_name(&self, site: Site, size: usize) -> Option<&'static str> {
        let mut names = self.function.values.iter().filter_map(|value| {
            let Expr::Allocation(allocation) = value.expr else { return None };
            let allocation = &self.function[allocation];
            (allocation.kind == AllocationKind::Shared && allocation.size == size && value.site == site)
                .then_some(allocation.name)
        });
        names.next().filter(|&first| !first.is_empty() && names.all(|name| name == first))
    }

    /// Takes from a launch what a proof depends on. `is_split` says that the driver needs the grid in parts.
    pub fn launch_inputs(
        &self,
        target: Target,
        geometry: Geometry,
        is_split: bool,
        arguments: &impl Arguments,
    ) -> LaunchInputs {
        self.prover.launch_inputs(&self.signature, target, geometry, is_split, arguments)
    }

    /// What holds for a launch. It implies [`general_proof`](Self::general_proof).
    pub fn prove(&self, launch: &LaunchInputs) -> Proof {
        self.prover.prove(launch, self.facts.needs_whole_blocks.is_some())
    }

    /// What holds for all launches.
    pub fn general_proof(&self) -> &Proof {
        self.prover.general()
    }

    /// Prints one variant as C.
    pub fn source(&self, variant: Variant<'_>, observer: Observer<'_>) -> Result<Source, Refusal> {
        if self.facts.has_fences && !variant.target.capabilities.device_fences {
            return Err(Refusal(format!(
                "kernel `{}` at {} uses `memory_fence`, but this driver's fences reach only one block",
                self.signature.name,
                place(self.signature.site)
            )));
        }
        let function = passes::specialise(self.function.clone(), variant.target, variant.proof, observer);
        Ok(c::print(&self.signature, &function, &self.facts, variant))
    }

    /// The size of the report allocation: [`Report::HEADER_WORDS`], unless the kernel prints.
    pub fn report_words(&self) -> usize {
        Report::HEADER_WORDS
            + if self.facts.prints { Report::MAX_PRINTED_WORDS + 1 + Message::MAX_WORDS } else { 0 }
    }

    /// `words` is the start of the report allocation: at least [`Report::used_words`], or all of it.
    pub fn read_report(&self, words: &[u64]) -> Report {
        let note = |number: u64| self.function.notes.get((number as usize).wrapping_sub(1));
        let fault = note(words[Report::SITE]).map(|note| {
            Fault::new(
                self.signature.name,
                note.site,
                note.message.kind,
                note.message.text(&words[Report::WORDS..]),
            )
        });
        let (mut output, mut at, printed) = (String::new(), 0, words[Report::PRINTED] as usize);
        while at < printed && at <= Report::MAX_PRINTED_WORDS {
            let record = &words[Report::HEADER_WORDS + at..];
            let Some(note) = note(record[0]) else { break };
            output += &note.message.text(&record[1..]);
            at += 1 + note.words;
        }
        if at > Report::MAX_PRINTED_WORDS {
            output += &format!(
                "[kernel `{}` filled the room for its output, and any more was dropped]\n",
                self.signature.name
            );
        }
        Report { output, fault }
    }
}
