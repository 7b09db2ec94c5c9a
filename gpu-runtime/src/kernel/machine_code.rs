//! Chooses the machine code for a launch, among its kernel's or a new one.
//!
//! A small launch takes code that holds for any arguments, so that it needs no proof. A large one is worth its own.

use std::{
    collections::VecDeque,
    io::Write,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use gpu_compiler::{
    Arguments, Geometry, LaunchInputs, Proof,
    back::cpu::{Isa, Kernel, Variant},
};
use gpu_cpu::MachineCode;

use super::{Program, with_deep_stack};
use crate::{Result, dump, lock, profile, setting};

/// Past so many, the code that was made first is dropped.
const MAX_VARIANTS: usize = 32;
/// Past so many with a proof of their own, launches that fit none of those get general code.
const MAX_PROVEN: usize = 8;
/// The large launches whose proof is remembered.
const MAX_RECENT: usize = 16;

/// Set once the system has refused executable memory.
static IS_REFUSED: AtomicBool = AtomicBool::new(false);

/// A kernel's machine code.
#[derive(Default)]
pub(super) struct Variants {
    kernel: OnceLock<Result<Kernel>>,
    /// Locked while code is generated, so that racing threads generate it once.
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    loaded: VecDeque<Loaded>,
    recent: VecDeque<(LaunchInputs, Option<Arc<Proof>>)>,
}

struct Loaded {
    variant: Variant,
    /// `None` for the general one.
    proof: Option<Arc<Proof>>,
    /// `None` if the kernel is too large.
    code: Option<Arc<MachineCode>>,
}

impl Program {
    /// The code for a launch, or `None` if it is to run one thread at a time. `largest` is as for [`Kernel::variant`].
    pub fn machine_code(
        &self,
        isa: Isa,
        geometry: &Geometry,
        arguments: &impl Arguments,
        largest: usize,
    ) -> Result<Option<Arc<MachineCode>>> {
        // Threads that go in step could wait for one another for ever.
        if !self.kernel.may_use_simd || self.facts().waits_on_atomics || IS_REFUSED.load(Relaxed) {
            return Ok(None);
        }
        let Variants { kernel, known } = &self.variants;
        let kernel = kernel.get_or_init(|| self.for_cpu()).as_ref().map_err(Clone::clone)?;
        let (variant, is_large) =
            (kernel.variant(isa, geometry, arguments, largest), kernel.is_worth_proving(geometry, largest));

        let mut known = lock(known);
        let proof =
            if is_large { known.proof(kernel, kernel.launch_inputs(*geometry, arguments)) } else { None };
        let is_it =
            |other: &Option<Arc<Proof>>| other.as_ref().map(Arc::as_ptr) == proof.as_ref().map(Arc::as_ptr);
        if let Some(loaded) =
            known.loaded.iter().find(|loaded| loaded.variant == variant && is_it(&loaded.proof))
        {
            return Ok(loaded.code.clone());
        }
        let compile =
            || with_deep_stack(|| Ok(generate(self, kernel, variant, proof.as_deref()).map(Arc::new)));
        let code = profile::compiling("cpu", self.signature().name, compile)?;
        known.loaded.truncate(MAX_VARIANTS - 1);
        known.loaded.push_front(Loaded { variant, proof, code: code.clone() });
        Ok(code)
    }
}

impl Known {
    /// The launch's own proof, or the best that it implies once there are enough. Equal ones are one allocation.
    fn proof(&mut self, kernel: &Kernel, inputs: LaunchInputs) -> Option<Arc<Proof>> {
        if let Some((_, proof)) = self.recent.iter().find(|(known, _)| *known == inputs) {
            return proof.clone();
        }
        let own = kernel.prove(&inputs);
        let proven = || self.loaded.iter().filter_map(|loaded| loaded.proof.as_ref());
        let best = proven().filter(|&proof| own.implies(proof)).max_by_key(|proof| proof.claims());
        let is_enough = own == *kernel.general_proof()
            || proven().count() >= MAX_PROVEN
            || best.is_some_and(|best| **best == own);
        let proof = if is_enough { best.cloned() } else { Some(Arc::new(own)) };
        self.recent.truncate(MAX_RECENT - 1);
        self.recent.push_front((inputs, proof.clone()));
        proof
    }
}

fn generate(
    program: &Program,
    kernel: &Kernel,
    variant: Variant,
    proof: Option<&Proof>,
) -> Option<MachineCode> {
    let (name, proof) = (program.signature().name, proof.unwrap_or_else(|| kernel.general_proof()));
    let stem = dump::name(format!("{:?}", variant.isa).to_lowercase(), (variant, proof));
    let folder = program.dump_folder().join(stem);
    let Some(mut code) = kernel.compile(proof, &variant, dump::is_on(), &dump::passes(folder.clone())) else {
        log::warn!("kernel `{name}` is too large to compile for the CPU, so it runs one thread at a time");
        return None;
    };
    if let Some(listing) = code.listing.take() {
        dump::write(folder.with_extension("listing"), listing);
        dump::write_bytes(folder.with_extension("bin"), &code.bytes);
    }
    let refused = |cause: &std::io::Error| {
        if cause.kind() == std::io::ErrorKind::OutOfMemory || !IS_REFUSED.swap(true, Relaxed) {
            log::warn!(
                "kernels on the CPU run one thread at a time, as there is no executable memory: {cause}"
            );
        }
    };
    let loaded = MachineCode::load(*program.signature(), variant, code).inspect_err(refused).ok()?;
    if setting("GPU_PERF_MAP").is_some() {
        name_for_perf(name, loaded.bytes());
    }
    Some(loaded)
}

/// Adds a line to the file in which Linux's `perf` looks up generated code.
fn name_for_perf(name: &str, code: &[u8]) {
    let (path, line) = (
        format!("/tmp/perf-{}.map", std::process::id()),
        format!("{:x} {:x} {name}\n", code.as_ptr().addr(), code.len()),
    );
    if let Err(error) = std::fs::File::options()
        .create(true)
        .append(true)
        .open(&path)
        .and_then(|mut file| file.write_all(line.as_bytes()))
    {
        log::warn!("cannot write {path}: {error}");
    }
}
