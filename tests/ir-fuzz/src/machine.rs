//! Compiles a case, and runs the code on arguments that touch guard pages.

use fastrand::Rng;
use gpu_compiler::{
    Element, FloatMode, Geometry, Parameter, Proof, Report, Signature,
    back::cpu::{Isa, Kernel},
};
use gpu_compiler_tests::{Argument, Arguments};
use gpu_cpu::{CompiledJob, HostArgument, MachineCode, compiler_isa};

use crate::{case::Case, pages::Pages, rival::interleave};

/// What lies beside an argument, on the side where no guard page does.
const CANARY: [u8; 256] = [0xa5; 256];

/// Those that this CPU has.
pub fn instruction_sets() -> Vec<Isa> {
    gpu_cpu::Isa::ALL.into_iter().filter(|isa| isa.is_available()).filter_map(compiler_isa).collect()
}

/// One of the ways to compile a case.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// The CPU must have it.
    pub isa: Isa,
    /// Whether the code relies on the launch's own proof, and not on the general one.
    pub is_proven: bool,
    /// Whether it may take the launch for small, which it is.
    pub is_small: bool,
}

/// What the settings of one case share.
pub struct Compiler<'a> {
    case: &'a Case,
    arguments: &'a [Argument],
    signature: Signature,
    kernel: Kernel,
    proof: Option<Proof>,
}

impl<'a> Compiler<'a> {
    /// The case's function is simplified.
    pub fn new(case: &'a Case, arguments: &'a [Argument]) -> Self {
        let parameters = case.parameters().map(|(allocation, passing)| Parameter {
            name: "",
            passing,
            element: Element { size: allocation.size, align: 1 },
        });
        let (parameters, site) = (Vec::from_iter(parameters).leak(), case.function.values[0].site);
        let signature = Signature { name: "fuzz", site, parameters, floats: FloatMode::Exact };
        Self {
            case,
            arguments,
            signature,
            kernel: Kernel::new(signature, case.function.clone()),
            proof: None,
        }
    }

    /// Also returns the listing, if it `lists`.
    pub fn compile(&mut self, setting: Setting, lists: bool) -> (MachineCode, Option<String>) {
        let (kernel, geometry) = (&self.kernel, self.case.geometry);
        let prove = || kernel.prove(&kernel.launch_inputs(geometry, &Arguments(self.arguments)));
        let proof =
            if setting.is_proven { self.proof.get_or_insert_with(prove) } else { kernel.general_proof() };
        // Counters get copies only if they are few for the launch, as they are if they count as none.
        let empty = vec![Argument::default(); self.arguments.len()];
        let sizes = Arguments(if setting.is_proven { &empty } else { self.arguments });
        let variant =
            kernel.variant(setting.isa, &geometry, &sizes, if setting.is_small { 0 } else { usize::MAX });
        let mut code =
            kernel.compile(proof, &variant, lists, &|_, _| {}).expect("the kernel is not too large");
        let listing = code.listing.take();
        (MachineCode::load(self.signature, variant, code).expect("code can be mapped"), listing)
    }
}

/// How a launch is cut into pieces.
pub struct Split {
    /// Decides their sizes and their order.
    pub rng: Rng,
    /// An argument at whose first write every other piece is overtaken by the next.
    pub contended: Option<usize>,
}

/// The memory for any launch's arguments.
#[derive(Default)]
pub struct Machine(Vec<Pages>);

impl Machine {
    /// Runs a launch that the code was compiled for, and updates its arguments.
    ///
    /// With `split`, each argument ends at a guard page, and the units run in random pieces and in a random order.
    /// Otherwise each starts at one, and they run at once. It panics if a byte beside an argument is written.
    pub fn run(
        &mut self,
        code: &MachineCode,
        geometry: Geometry,
        arguments: &mut [Argument],
        split: Option<Split>,
    ) -> Report {
        self.0.resize_with(self.0.len().max(arguments.len()), Pages::default);
        let is_at_end = split.is_some();
        let starts = |len: usize| match is_at_end {
            true => (Pages::LEN - len, Pages::LEN - len - CANARY.len()),
            false => (0, len),
        };
        let place = |(Argument { bytes, extents }, pages): (&Argument, &mut Pages)| {
            let (start, canary) = starts(bytes.len());
            pages.bytes()[start..][..bytes.len()].copy_from_slice(bytes);
            pages.bytes()[canary..][..CANARY.len()].copy_from_slice(&CANARY);
            HostArgument { address: pages.start().wrapping_add(start), extents: *extents }
        };
        let placed: Vec<_> = arguments.iter().zip(&mut self.0).map(place).collect();
        // SAFETY: the code is for this launch and this CPU. Whether it is right is what the guard pages are to show.
        let job = unsafe { CompiledJob::new(code, geometry, &placed) };
        let mut pieces = Vec::from_iter(std::iter::once(0..job.units()));
        let contended = split.as_ref().and_then(|split| split.contended);
        if let Some(Split { mut rng, .. }) = split {
            while let Some(last) = pieces.pop_if(|last| last.len() > 1 && rng.u8(..4) != 0) {
                let middle = rng.usize(last.start + 1..last.end);
                pieces.extend([last.start..middle, middle..last.end]);
            }
            rng.shuffle(&mut pieces);
        }
        for pair in pieces.chunks(2) {
            match (pair, contended) {
                ([first, rival], Some(index)) => {
                    interleave(&self.0[index], || job.run(first.clone()), || job.run(rival.clone()))
                }
                _ => pair.iter().for_each(|units| job.run(units.clone())),
            }
        }
        let report = job.finish();
        for (index, (Argument { bytes, .. }, pages)) in arguments.iter_mut().zip(&mut self.0).enumerate() {
            let (len, (start, canary)) = (bytes.len(), starts(bytes.len()));
            bytes.copy_from_slice(&pages.bytes()[start..][..len]);
            assert!(
                pages.bytes()[canary..].starts_with(&CANARY),
                "a byte beside argument {index} is written"
            );
        }
        report
    }
}
