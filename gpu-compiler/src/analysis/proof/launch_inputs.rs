//! What is taken from a launch, and the claims that follow from that alone.

use std::{env, sync::LazyLock};

use super::{Claim, Proof, Prover};
use crate::{
    geometry::Geometry,
    ir::WARP,
    scalar::{Type, Word},
    signature::{Passing, Signature},
    target::Target,
};

/// The threads from which a launch is worth a variant of its own.
const LARGE: usize = 1 << 16;
/// The blocks, in all and along x, from which bundles of them still fill a GPU evenly.
const MANY_BLOCKS: usize = 1 << 14;
const LONG_ROW: usize = 16;

/// The fuzzer's launches are all small, so in this project's own builds a variable makes each count as large.
pub(crate) fn threshold(least: usize) -> usize {
    static ALL_LARGE: LazyLock<bool> = LazyLock::new(|| env::var_os("GPU_TESTS_ALL_LARGE").is_some());
    if cfg!(feature = "__verify") && *ALL_LARGE { 1 } else { least }
}

/// All that a proof depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LaunchInputs {
    target: Target,
    pub(super) geometry: Geometry,
    is_split: bool,
    /// A bit for each of the first parameters whose elements are aligned.
    aligned: u64,
    /// The value of each of the survey's inputs.
    pub(super) inputs: Vec<u64>,
}

/// The arguments of a launch, as far as a proof looks at them.
pub trait Arguments {
    /// One extent of a slice or a view.
    fn extent(&self, parameter: usize, axis: usize) -> usize;
    /// The scalar that lies `offset` bytes into a value argument. It is inside the value, and neither padding nor
    /// part of an enum.
    fn scalar(&self, parameter: usize, offset: usize, ty: Type) -> Word;
    /// Whether the elements start at a multiple of [`Proof::ALIGNMENT`].
    fn is_aligned(&self, parameter: usize) -> bool;
}

impl Prover {
    /// Takes from a launch what a proof depends on. `is_split` says that the driver needs the grid in parts.
    pub fn launch_inputs(
        &self,
        signature: &Signature,
        target: Target,
        geometry: Geometry,
        is_split: bool,
        arguments: &impl Arguments,
    ) -> LaunchInputs {
        let is_aligned = |&parameter: &usize| {
            target.capabilities.alignment_hints
                && matches!(signature.parameters[parameter].passing, Passing::Global { .. })
                && arguments.is_aligned(parameter)
        };
        let parameters = self.survey.grouped.range(..u64::BITS as usize).copied();
        let aligned = parameters.filter(is_aligned).fold(0, |bits, parameter| bits | 1 << parameter);
        let inputs = self.survey.inputs.iter().map(|&(_, input)| input.read(arguments)).collect();
        LaunchInputs { target, geometry, is_split, aligned, inputs }
    }
}

impl LaunchInputs {
    /// Whether the launch is worth a variant of its own, where another would do.
    pub fn is_large(&self) -> bool {
        self.geometry.threads.iter().product::<usize>() >= threshold(LARGE)
    }

    /// `is_streaming` says that a thread has little to do, and cannot fault.
    pub(super) fn claims(&self, has_whole_blocks: bool, has_warps: bool, is_streaming: bool) -> Vec<Claim> {
        let Geometry { blocks, block, threads } = self.geometry;
        let aligned = (0..u64::BITS as usize).filter(|parameter| self.aligned >> parameter & 1 != 0);
        let mut claims: Vec<_> = aligned.map(Claim::Aligned).collect();
        let fits = |axis: usize| (blocks[axis] + Proof::BUNDLE) * block[axis] <= i32::MAX as usize;
        let is_small = !self.is_split && (0..3).all(fits);
        claims.extend(is_small.then_some(Claim::SmallGrid));
        claims.extend((has_warps && block[0].is_multiple_of(WARP)).then_some(Claim::FullWarps));
        claims.extend((self.target.quirks.needs_vectoriser_hints && self.is_large()).then_some(Claim::OnCpu));
        if has_whole_blocks {
            return claims;
        }
        let are_many =
            blocks[0] >= threshold(LONG_ROW) && blocks.iter().product::<usize>() >= threshold(MANY_BLOCKS);
        let mut unit = block;
        if self.target.capabilities.thread_coarsening && is_small && is_streaming && are_many {
            claims.push(Claim::Bundled(block[0]));
            unit[0] *= Proof::BUNDLE;
        }
        // Small launches share one variant, whether or not their size happens to be round.
        let is_flush =
            |&axis: &usize| threads[axis].is_multiple_of(unit[axis]) && (unit[axis] == 1 || self.is_large());
        claims.extend((0..3).filter(is_flush).map(Claim::Flush));
        claims
    }
}
