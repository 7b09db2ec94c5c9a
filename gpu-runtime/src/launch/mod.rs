//! A kernel with its arguments, and the checks before it runs.

mod argument;
mod compound;
mod fallback;
mod grid;
#[cfg(feature = "algorithms")]
mod resident;
mod strided;

use std::fmt;

pub use argument::Argument;
#[cfg(feature = "algorithms")]
pub(crate) use argument::Pass;
use gpu_compiler::{Dialect, Geometry, Passing, Variant};
pub use grid::Grid;
#[cfg(feature = "algorithms")]
pub(crate) use resident::Resident;
#[cfg(feature = "algorithms")]
pub(crate) use strided::copying;

use crate::{
    Api, Device, Error, Result, Scope, Stream,
    backend::{Call, Command, Entry, Operand, Operands, Prepared, launch_inputs},
    dump::wants_line_info,
    kernel::{Kernel, Program},
    memory::Bindings,
};

/// What the macros' output calls.
pub(crate) mod private {
    pub use gpu_macros::compound_argument;

    pub use super::{
        argument::{argument, shared_value, value},
        compound::Compound,
        launch,
    };
}

/// A kernel with its arguments, which it borrows for `'k`. Calling a `#[kernel]` function makes one.
#[must_use = "a kernel runs only once `.launch(&device, grid)` is called"]
pub struct Launch<'k> {
    pub(crate) kernel: &'static Kernel,
    pub(crate) bindings: Bindings<'k>,
}

/// # Safety
/// `bind` must add the arguments of the kernel's parameters, in order, and of their very types.
#[inline]
pub unsafe fn launch<'k>(kernel: &'static Kernel, bind: impl FnOnce(&mut Bindings<'k>)) -> Launch<'k> {
    let mut launch = Launch { kernel, bindings: Bindings::default() };
    bind(&mut launch.bindings);
    launch
}

impl Launch<'_> {
    /// Runs the kernel and waits for it. The first launch on a device compiles it.
    ///
    /// Host memory is copied to the device and, if it is mutable, back. The CPU uses it in place, unless it holds enums
    /// without a `#[repr]`.
    ///
    /// # Errors
    /// [`Error::Fault`] if a thread panics, after which the mutable arguments hold unspecified valid values.
    /// Nothing has run if the grid, an argument or the kernel itself does not suit the device. On a device from
    /// [`Device::best`], a launch that suits only the CPU runs there.
    #[inline]
    pub fn launch(mut self, device: &Device, grid: impl Into<Grid>) -> Result<()> {
        self.bindings.pack_for(device);
        self.run(device, grid.into())
    }

    /// Queues the kernel on a stream, and returns at once. A fault comes back at the next wait.
    ///
    /// The arguments must be values and buffers, which are free for other uses straight away: whatever would
    /// race with the kernel waits for it. For host memory there is [`Stream::scope`].
    ///
    /// A launch that [falls back](Device::best) to the CPU waits for the stream, and runs before this returns.
    pub fn enqueue(self, stream: &Stream, grid: impl Into<Grid>) -> Result<()> {
        let program = self.kernel.program()?;
        self.bindings.check_queueable(|index| describe(program, index))?;
        // SAFETY: no host memory is borrowed.
        unsafe { self.submit(stream, grid.into()) }
    }

    /// Does all that [`launch`](Self::launch) does but run the kernel, so that launches like this one need
    /// not wait for the compiler.
    pub fn compile(&self, device: &Device, grid: impl Into<Grid>) -> Result<()> {
        self.dispatch(device, grid.into(), &|_| Ok(()))
    }

    /// The kernel as self-contained CUDA C that is right for any launch. It needs no device. [Tiles](crate::mma) become the
    /// matrix instructions of sm_80 and later.
    pub fn cuda_source(&self) -> Result<String> {
        self.source(Dialect::Cuda, None)
    }

    /// The kernel as self-contained OpenCL C that is right for any launch. It needs no device.
    pub fn opencl_source(&self) -> Result<String> {
        self.source(Dialect::OpenCl, None)
    }

    /// The CUDA C that a launch with these arguments and this grid runs: without the checks that cannot fail
    /// in it, and with 32-bit indices where they fit. It needs no device. One that has to split the grid, or picks
    /// another block, may run a more general variant.
    pub fn cuda_source_for(&self, grid: impl Into<Grid>) -> Result<String> {
        self.source(Dialect::Cuda, Some(grid.into()))
    }

    /// As [`cuda_source_for`](Self::cuda_source_for), in OpenCL C.
    pub fn opencl_source_for(&self, grid: impl Into<Grid>) -> Result<String> {
        self.source(Dialect::OpenCl, Some(grid.into()))
    }

    fn source(&self, dialect: Dialect, grid: Option<Grid>) -> Result<String> {
        /// What CUDA takes in one piece. OpenCL's limit along x depends on the device, and is about 2^22.
        const MOST_BLOCKS: [usize; 3] = [i32::MAX as usize, 65535, 65535];
        let target = dialect.target();
        let program = self.kernel.program()?.for_target(target)?;
        // The CPU takes the same blocks as a GPU does.
        let geometry =
            grid.map(|grid| self.geometry(program, &Device::cpu(), grid, usize::MAX)).transpose()?;
        let proof = geometry.flatten().map(|geometry| {
            program.prove(&launch_inputs(target, MOST_BLOCKS, program, geometry, &self.bindings.operands))
        });
        let proof = proof.as_ref().unwrap_or(program.general_proof());
        Ok(program
            .source(Variant {
                dialect,
                target,
                proof,
                block_threads: None,
                line_info: wants_line_info(dialect),
            })?
            .text)
    }

    fn run(&self, device: &Device, grid: Grid) -> Result<()> {
        // SAFETY: the macro matched the arguments to the kernel, and `dispatch` both to the device.
        self.dispatch(device, grid, &|call| unsafe { self.bindings.run(device, Command::Launch(call)) })
    }

    /// # Safety
    /// Host memory must stay borrowed, and the bindings' epilogues alive, until the stream is done with it.
    pub(crate) unsafe fn submit(&self, stream: &Stream, grid: Grid) -> Result<()> {
        // SAFETY: as in `run`, and the caller vouches for host memory.
        let start = |call: Call<'_>| unsafe { stream.submit(&self.bindings, Command::Launch(call)) };
        self.dispatch(stream.device(), grid, &start)
    }

    /// Checks the launch against a device's features and limits, and compiles. Returns `None` if there are no
    /// threads to run.
    fn plan(
        &self,
        program: &'static Program,
        device: &Device,
        grid: Grid,
    ) -> Result<Option<(Prepared, Geometry)>> {
        let (name, facts, operands) =
            (program.signature().name, program.facts(), &self.bindings.operands[..]);
        self.check_features(program, device)?;
        check_shared(name, facts.shared_bytes, operands, device)?;
        self.check_constants(program, device)?;
        // The code depends on the block, and may then turn out to leave no room for one so large.
        let mut max_threads = if facts.uses_warps { 1024 } else { usize::MAX };
        while let Some(geometry) = self.geometry(program, device, grid, max_threads)? {
            // The emulator finds the same race by itself, and can say more about it.
            if let Some(race) =
                program.race(&geometry, &Operands(operands)).filter(|_| device.info().api != Api::Emulator)
            {
                return Err(Error::Fault(race));
            }
            let prepared = device.backend().prepare(program, geometry, operands)?;
            if prepared.shared_bytes > facts.shared_bytes {
                check_shared(name, prepared.shared_bytes, operands, device)?;
            }
            max_threads = prepared.max_threads;
            if geometry.block_threads() <= max_threads.max(1) {
                return Ok(Some((prepared, geometry)));
            }
        }
        Ok(None)
    }

    fn call<'a>(
        &'a self,
        program: &'static Program,
        (prepared, geometry): &'a (Prepared, Geometry),
    ) -> Call<'a> {
        let entry = Entry::Kernel(program, prepared);
        Call { entry, geometry: *geometry, operands: &self.bindings.operands, stand_in: None }
    }

    fn geometry(
        &self,
        program: &Program,
        device: &Device,
        grid: Grid,
        max_threads: usize,
    ) -> Result<Option<Geometry>> {
        let (name, facts) = (self.kernel.name, program.facts());
        if let Some(cause) = facts.needs_whole_blocks.filter(|_| grid.is_exact()) {
            return Err(Error::InvalidLaunch(format!(
                "kernel `{name}` uses `{cause}`, so it needs whole blocks: launch it with \
                 `Grid::cover(threads, block)` or `Grid::new(blocks, block)`"
            )));
        }
        grid.fit(program.signature().parameters, &self.bindings.operands)
            .and_then(|grid| grid.geometry(device, max_threads, facts.local_bytes))
            .map_err(|error| naming(name, error))
    }

    fn check_features(&self, program: &Program, device: &Device) -> Result<()> {
        let (name, facts, info) = (self.kernel.name, program.facts(), device.info());
        for (feature, offered, place) in [
            ("`f64`", info.supports_f64, &facts.uses_f64),
            ("a 64-bit atomic", info.supports_atomic64, &facts.uses_atomic64),
        ] {
            if let (false, Some(place)) = (offered, place) {
                let text =
                    format!("kernel `{name}` uses {feature} at {place}, which {device} does not support");
                return Err(Error::Unsupported(text));
            }
        }
        Ok(())
    }

    fn check_constants(&self, program: &Program, device: &Device) -> Result<()> {
        let sizes =
            program.signature().parameters.iter().zip(&self.bindings.operands).map(|pair| match pair {
                (parameter, &Operand::Elements { bytes, .. }) if parameter.passing == Passing::Constant => {
                    bytes
                }
                _ => 0,
            });
        let needed = sizes.fold(0, usize::saturating_add);
        check_room(self.kernel.name, "constant", needed, device.info().constant_memory, device)
    }
}

fn describe(program: &Program, index: usize) -> impl fmt::Display {
    let kernel = program.signature();
    fmt::from_fn(move |f| {
        write!(f, "argument `{}` of kernel `{}`", kernel.parameters[index].name, kernel.name)
    })
}

impl<'env> Scope<'env> {
    /// Queues a kernel whose arguments may be host memory. They all stay borrowed until the scope ends.
    pub fn enqueue(&self, mut launch: Launch<'env>, grid: impl Into<Grid>) -> Result<()> {
        launch.bindings.pack_for(self.device());
        let stream = self.adopt(&mut launch.bindings);
        // SAFETY: the borrows outlive the scope, which keeps the epilogues until it has waited.
        unsafe { launch.submit(stream, grid.into()) }
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch").field("kernel", &self.kernel.name).finish_non_exhaustive()
    }
}

/// An error unless a block has room for `declared` bytes and for the operands in shared memory.
pub(crate) fn check_shared(name: &str, declared: usize, operands: &[Operand], device: &Device) -> Result<()> {
    let needed = operands.iter().fold(declared, |end, operand| match *operand {
        Operand::Shared { bytes, .. } => {
            end.checked_next_multiple_of(16).unwrap_or(end).saturating_add(bytes)
        }
        _ => end,
    });
    check_room(name, "shared", needed, device.info().shared_memory, device)
}

fn check_room(name: &str, space: &str, needed: usize, most: usize, device: &Device) -> Result<()> {
    if needed <= most {
        return Ok(());
    }
    Err(Error::InvalidLaunch(format!(
        "kernel `{name}` needs {needed} bytes of {space} memory, but {device} has {most}"
    )))
}

/// Adds the kernel's name to an error about its grid.
pub(crate) fn naming(kernel: &str, error: Error) -> Error {
    Error::InvalidLaunch(format!("cannot launch kernel `{kernel}`: {error}"))
}
