//! Where a launch runs: on its device, or on the CPU in that device's place.

use super::{Grid, Launch, describe};
use crate::{Api, Device, DeviceKind, Error, Result, backend::Call, kernel::Program};

impl Launch<'_> {
    /// Checks everything, compiles, and has `start` run or queue the call, unless it has no threads.
    ///
    /// If a device from [`Device::best`] refuses at any of these steps, `start` gets a call for the CPU. The
    /// reason does not matter: the CPU refuses too if the launch itself is wrong.
    pub(super) fn dispatch(
        &self,
        device: &Device,
        grid: Grid,
        start: &dyn Fn(Call<'_>) -> Result<()>,
    ) -> Result<()> {
        let program = self.kernel.program()?;
        self.bindings.check_device(device, |index| describe(program, index))?;
        self.bindings.check_dense(|index| describe(program, index))?;
        let plan = self.plan(program, device, grid);
        let outcome = match plan.as_ref().map(|plan| plan.as_ref().map(|plan| self.call(program, plan))) {
            // These are only risks, so a launch that might have worked must not fail, on whichever handle. It stays
            // on the same core.
            Ok(Some(call))
                if let Some(risk) =
                    stack_overflow(program, device, call).or_else(|| starvation(program, device, call)) =>
            {
                return self.fall_back(program, device, grid, risk, start);
            }
            Ok(call) => call.map_or(Ok(()), start),
            Err(error) => Err(error.clone()),
        };
        match outcome {
            Err(refusal) if device.falls_back() && refusal.is_refusal() => {
                self.fall_back(program, device, grid, refusal, start)
            }
            outcome => outcome,
        }
    }

    #[cold]
    fn fall_back(
        &self,
        program: &'static Program,
        device: &Device,
        grid: Grid,
        refusal: Error,
        start: &dyn Fn(Call<'_>) -> Result<()>,
    ) -> Result<()> {
        let cpu = Device::cpu().with_block_limits(device.block_limits())?;
        let plan = self.plan(program, &cpu, grid).map_err(|error| match error {
            Error::InvalidLaunch(text) if text != refusal.to_string() => {
                Error::InvalidLaunch(format!("{refusal}; and on the CPU, {text}"))
            }
            error => error,
        })?;
        let Some(plan) = plan else { return Ok(()) };
        crate::profile::note_fallback(program.signature().name, &refusal);
        if device.note_fallback(program.id) {
            log::warn!(
                "kernel `{}` runs on the CPU instead of {device}: {refusal}",
                program.signature().name
            );
        }
        start(Call { stand_in: Some(cpu.backend()), ..self.call(program, &plan) })
    }
}

/// A CPU's OpenCL driver keeps the variables of a whole block on one stack, and crashes if they overflow it.
fn stack_overflow(program: &Program, device: &Device, call: Call<'_>) -> Option<Error> {
    let (most, facts) = (device.backend().block_stack_bytes()?, program.facts());
    let needed = call.geometry.block_threads().saturating_mul(facts.local_bytes + facts.live_bytes);
    (needed > most).then(|| {
        Error::InvalidLaunch(format!(
            "a block of kernel `{}` has {needed} bytes of variables, but the stacks of {device} are only sure \
             to hold {most}",
            program.signature().name
        ))
    })
}

/// Such a driver also runs a block's threads one after another, so that one which waits for a later one waits for ever.
fn starvation(program: &Program, device: &Device, call: Call<'_>) -> Option<Error> {
    let info = program.facts().waits_on_atomics.then(|| device.info())?;
    ((info.api, info.kind) == (Api::OpenCl, DeviceKind::Cpu) && call.geometry.block_threads() > 1).then(
        || {
            let name = program.signature().name;
            Error::InvalidLaunch(format!(
                "kernel `{name}` has a spin loop, but the threads of a block take no turns on {device}"
            ))
        },
    )
}
