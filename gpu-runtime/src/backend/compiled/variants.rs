//! Chooses the variant for a launch, among those of its kernel that are loaded or a new one.
//!
//! A variant leaves out what a proof about its first launch ruled out, and serves every launch for which that proof
//! holds too. Mostly that is all of them. One that may fault, or whose indices pass 2^31, needs another.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

use gpu_compiler::{Geometry, LaunchInputs, Proof, Variant};

use super::{Compiled, Driver};
use crate::{
    Error, Result,
    backend::{Operand, Prepared, launch_inputs},
    kernel::Program,
    lock,
};

/// After so many variants, launches that fit none of them get the general one.
const MAX_VARIANTS: usize = 8;
/// The launches whose choice is remembered, so that repeating one needs no proof.
const MAX_RECENT: usize = 64;

/// Locked while a variant compiles, so that racing threads compile it once and other kernels are not held up.
pub(super) type Variants = Mutex<Known>;

#[derive(Default)]
pub(super) struct Known {
    loaded: Vec<(Proof, Prepared)>,
    /// The variants that the device cannot have, so that no launch waits for the compiler to say so again.
    refused: Vec<(Proof, Error)>,
    recent: VecDeque<(LaunchInputs, Result<Prepared>)>,
}

impl<D: Driver> Compiled<D> {
    /// The operands must match the program's parameters.
    pub(super) fn kernel(
        &self,
        program: &'static Program,
        geometry: Geometry,
        operands: &[Operand],
    ) -> Result<Prepared> {
        let target = self.driver.target();
        let program = program.for_target(target)?;
        let inputs = launch_inputs(target, self.driver.limits().blocks, program, geometry, operands);
        let variants = self.variants(program);
        let mut known = lock(&variants);
        if let Some((_, loaded)) = known.recent.iter().find(|(earlier, _)| *earlier == inputs) {
            return loaded.clone();
        }
        let threads = geometry.block_threads();
        let loaded = self.choose(&mut known, program, &inputs, threads);
        if loaded.as_ref().err().is_none_or(is_lasting) {
            known.recent.truncate(MAX_RECENT - 1);
            known.recent.push_front((inputs, loaded.clone()));
        }
        loaded
    }

    fn variants(&self, program: &Program) -> Arc<Variants> {
        let id = program.id;
        let known = self.kernels.read().unwrap_or_else(PoisonError::into_inner).get(&id).cloned();
        known.unwrap_or_else(|| {
            self.kernels.write().unwrap_or_else(PoisonError::into_inner).entry(id).or_default().clone()
        })
    }

    fn choose(
        &self,
        known: &mut Known,
        program: &'static Program,
        inputs: &LaunchInputs,
        threads: usize,
    ) -> Result<Prepared> {
        let target = self.driver.target();
        let has_room = |max_threads: usize| threads <= max_threads || !target.capabilities.launch_bounds;
        let (proof, is_full) =
            (program.prove(inputs), known.loaded.len() + known.refused.len() >= MAX_VARIANTS);
        let fitting = known
            .loaded
            .iter()
            .filter(|(needed, loaded)| proof.implies(needed) && has_room(loaded.max_threads));
        if let Some((needed, loaded)) = fitting.max_by_key(|(needed, _)| needed.claims())
            && (*needed == proof || is_full || !inputs.is_large())
        {
            return Ok(loaded.clone());
        }
        let proof = if is_full { program.general_proof().clone() } else { proof };
        if let Some((_, error)) = known.refused.iter().find(|(refused, _)| *refused == proof) {
            return Err(error.clone());
        }
        let line_info = crate::dump::wants_line_info(D::DIALECT);
        let variant = Variant { dialect: D::DIALECT, target, proof: &proof, block_threads: None, line_info };
        let mut loaded = self.build(program, variant).inspect_err(|error| {
            known.refused.extend(is_lasting(error).then(|| (proof.clone(), error.clone())));
        })?;
        if !has_room(loaded.max_threads) {
            loaded =
                self.build(program, Variant { block_threads: Some(threads.next_power_of_two()), ..variant })?;
        }
        let (max_threads, shared_bytes) = (loaded.max_threads, loaded.shared_bytes);
        let prepared = Prepared { max_threads, shared_bytes, code: Some(Arc::new(loaded)) };
        known.loaded.push((proof, prepared.clone()));
        Ok(prepared)
    }
}

/// Whether building the same variant again would fail in the same way.
fn is_lasting(error: &Error) -> bool {
    matches!(error, Error::Compile { .. } | Error::Unsupported(_))
}
