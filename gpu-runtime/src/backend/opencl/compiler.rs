//! What a device's OpenCL C offers beyond version 1.2.

use gpu_compiler::{Facts, Target};
use opencl3::device::{CL_DEVICE_ATOMIC_ORDER_SEQ_CST, CL_DEVICE_ATOMIC_SCOPE_DEVICE, Device};

use crate::{DeviceInfo, DeviceKind};

const BASELINE: &str = "-cl-std=CL1.2";

pub(super) struct Compiler {
    pub target: Target,
    /// The option for a version of the language whose fences reach the whole device.
    fence_standard: Option<&'static str>,
}

/// A driver's answers, as far as fences depend on them.
struct Offer {
    is_cpu: bool,
    is_nvidia: bool,
    /// Such as `OpenCL C 2.0`. A driver of OpenCL 3.0 gives the last version that it has in full.
    language: String,
    /// What both atomics and fences can do. Only OpenCL 3.0 tells.
    atomics: u64,
}

impl Compiler {
    pub fn of(device: Device, info: &DeviceInfo) -> Self {
        let atomics = [device.atomic_memory_capabilities(), device.atomic_fence_capabilities()];
        let offer = Offer {
            is_cpu: info.kind == DeviceKind::Cpu,
            is_nvidia: info.description.starts_with("NVIDIA CUDA"),
            language: device.opencl_c_version().unwrap_or_default(),
            atomics: atomics.into_iter().fold(!0, |both, one| both & one.unwrap_or(0)),
        };
        let mut compiler = Self::new(&offer);
        compiler.target.capabilities.exact_division = info.exact_division;
        compiler
    }

    fn new(offer: &Offer) -> Self {
        const NEEDED: u64 = CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
        let fence_standard = match offer {
            Offer { is_nvidia: true, .. } => None,
            _ if offer.language.starts_with("OpenCL C 2.") => Some("-cl-std=CL2.0"),
            _ => (offer.atomics & NEEDED == NEEDED).then_some("-cl-std=CL3.0"),
        };
        let mut target = if offer.is_cpu { Target::OPENCL_CPU } else { Target::OPENCL };
        target.capabilities.inline_ptx = offer.is_nvidia;
        target.capabilities.device_fences = fence_standard.is_some() || offer.is_nvidia || offer.is_cpu;
        Self { target, fence_standard }
    }

    /// The option that picks the language: the oldest that will do, as drivers test that one best.
    pub fn standard(&self, facts: &Facts) -> &'static str {
        self.fence_standard.filter(|_| facts.has_fences).unwrap_or(BASELINE)
    }
}

#[cfg(test)]
mod tests {
    use gpu_compiler::{Dialect, Variant};

    use super::{BASELINE, Compiler, Offer};
    use crate::{memory_fence, prelude::*};

    #[kernel]
    fn fenced() {
        memory_fence();
    }

    #[test]
    fn a_fence_reaches_the_whole_device_or_is_refused() {
        let program = fenced().kernel.program().unwrap();
        for (is_nvidia, language, atomics, standard, expected) in [
            (true, "OpenCL C 1.2", 0x13, BASELINE, Ok("membar.gl")),
            (false, "OpenCL C 2.0", 0, "-cl-std=CL2.0", Ok("memory_scope_device")),
            (false, "OpenCL C 1.2", 0x7f, "-cl-std=CL3.0", Ok("memory_scope_device")),
            (false, "OpenCL C 1.2", 0x13, BASELINE, Err("`memory_fence`")),
        ] {
            let compiler =
                Compiler::new(&Offer { is_cpu: false, is_nvidia, language: language.into(), atomics });
            assert_eq!(compiler.standard(program.facts()), standard);
            let (target, proof) = (compiler.target, program.general_proof());
            match (
                program.source(Variant {
                    dialect: Dialect::OpenCl,
                    target,
                    proof,
                    block_threads: None,
                    line_info: false,
                }),
                expected,
            ) {
                (Ok(source), Ok(words)) => assert!(source.text.contains(words), "{}", source.text),
                (Err(refusal), Err(words)) => assert!(refusal.to_string().contains(words), "{refusal}"),
                (outcome, _) => panic!("{language}, {atomics:#x}: {outcome:?}"),
            }
        }
    }
}
