//! The host's CPU, as the fast fallback and as the emulator.

mod emulator;
mod pool;
mod queue;
mod schedule;

use std::{
    alloc::{self, Layout},
    sync::Arc,
};

pub use emulator::EmulatorOptions;
use gpu_compiler::{Geometry, Report};
use gpu_cpu::{Checks, CompiledJob, HostArgument, Isa, Job};
use pool::Pool;
use smallvec::SmallVec;

use super::{
    Address, Api, Backend, BlockLimits, Call, Code, Command, DeviceInfo, DeviceKind, Entry, Memory, Operand,
    Prepared, Queue, RawModule, Step, Transfer, append_report, launch_inputs::Operands,
};
use crate::{
    Error, Result,
    kernel::Program,
    process::Process,
    profile::{self, Activity, Lane},
};

/// Allocations start on a cache line, so that no vector load of a full warp straddles two.
const CACHE_LINE: usize = 64;
/// From this size on, an allocation is sure to hold a huge page, and starts on a page of any usual size.
const LARGE_BYTES: usize = 4 << 20;
const PAGE: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(crate) enum Engine {
    /// The instruction set must be available.
    Native(Isa),
    Emulator(Checks),
}

pub(crate) struct Cpu {
    info: DeviceInfo,
    /// An error stands for a wrong setting that `Device::cpu` had no way to return.
    engine: Result<Engine>,
    options: EmulatorOptions,
}

impl Cpu {
    pub fn new(id: String, engine: Result<Engine>) -> Self {
        // From here on forks are noticed, after which the program's own pools have no threads either.
        Process::current();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (api, description, compute_units) = match engine {
            Ok(Engine::Emulator(_)) => (Api::Emulator, "one thread at a time, with checks".into(), 1),
            Ok(Engine::Native(isa)) => (Api::Cpu, format!("{cores} threads, {}", isa_name(isa)), cores),
            Err(_) => (Api::Cpu, "unusable instruction set".into(), cores),
        };
        let threads = gpu_cpu::MAX_BLOCK_THREADS;
        let info = DeviceInfo {
            id,
            uuid: None,
            name: if api == Api::Emulator { "Emulator".into() } else { cpu_name() },
            description,
            api,
            kind: DeviceKind::Cpu,
            integrated: true,
            total_memory: None,
            max_buffer_bytes: isize::MAX as u64,
            compute_units,
            max_block: BlockLimits { threads, extent: (threads, threads, threads).into() },
            shared_memory: gpu_cpu::MAX_SHARED_BYTES,
            // What GPUs have, so that a launch which works here works there.
            constant_memory: 64 << 10,
            warp_size: Some(32),
            supports_f64: true,
            supports_atomic64: true,
            exact_division: true,
            subnormals: true,
        };
        Self { info, engine, options: EmulatorOptions::default() }
    }

    pub fn emulator(options: EmulatorOptions) -> Self {
        let mut emulator = Self { options, ..Self::new(options.id(), Ok(Engine::Emulator(options.checks))) };
        options.restrict(&mut emulator.info);
        emulator
    }

    /// Does a command on this thread, which for a stream is that of its `lane`.
    ///
    /// # Safety
    /// As for [`Backend::run`].
    unsafe fn perform(
        &self,
        command: Command<'_>,
        lane: Option<Lane>,
        pool: &dyn Fn() -> Pool,
    ) -> Result<Report> {
        let id = &self.info.id;
        // SAFETY: the caller vouches for the command, and so for each of its steps.
        unsafe {
            match command {
                Command::Transfer(work) => {
                    profile::timed(id, lane, || Activity::transfer(&work), || transfer(&work));
                    Ok(Report::default())
                }
                Command::Launch(call) => {
                    let engine = self.engine.clone()?;
                    profile::timed(id, lane, || Activity::launch(call), || launch(call, engine, pool))
                }
                Command::Replay(script) => self.replay(&script.steps, lane, pool),
            }
        }
    }

    /// # Safety
    /// As for [`Backend::run`], of each step.
    unsafe fn replay(
        &self,
        steps: &[Arc<Step>],
        lane: Option<Lane>,
        pool: &dyn Fn() -> Pool,
    ) -> Result<Report> {
        let mut report = Report::default();
        for step in steps {
            // SAFETY: the caller's.
            append_report(&mut report, unsafe { self.perform(step.command(), lane, pool) }?);
        }
        Ok(report)
    }
}

impl Backend for Cpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn open(&self) -> Result<()> {
        Ok(())
    }

    fn block_stack_bytes(&self) -> Option<usize> {
        None
    }

    fn free_memory(&self) -> Result<Option<u64>> {
        Ok(None)
    }

    fn allocate(&self, bytes: usize, align: usize, zeroed: bool) -> Result<Memory> {
        let no_room = || Error::OutOfMemory(format!("the host has no room for {bytes} bytes"));
        self.options.admit_buffer(bytes)?;
        // The allocator only hands out untouched zero pages at its natural alignment, so align by hand.
        let is_large = bytes >= LARGE_BYTES;
        let align = align.max(if is_large { PAGE } else { CACHE_LINE });
        let padded = bytes.checked_add(align).ok_or_else(no_room)?;
        let layout = Layout::from_size_align(padded, 1).map_err(|_| no_room())?;
        // SAFETY: the size is not 0.
        let start = unsafe { if zeroed { alloc::alloc_zeroed(layout) } else { alloc::alloc(layout) } };
        if start.is_null() {
            return Err(no_room());
        }
        let aligned = start.map_addr(|address| address.next_multiple_of(align));
        // Linux mostly gives huge pages only on request. They take far fewer faults to fill, and misses of the TLB.
        #[cfg(target_os = "linux")]
        if is_large {
            // SAFETY: the range is this allocation's, and the advice changes no byte of it.
            _ = unsafe { libc::madvise(aligned.cast(), bytes, libc::MADV_HUGEPAGE) };
        }
        Ok(Memory::new(aligned, HeapBlock(Address::new(start), layout)))
    }

    fn pin(&self, bytes: usize, _: bool) -> Result<Memory> {
        self.allocate(bytes, CACHE_LINE, false)
    }

    fn release_cached_memory(&self) {}

    fn prepare(
        &self,
        program: &'static Program,
        geometry: Geometry,
        operands: &[Operand],
    ) -> Result<Prepared> {
        self.options.admit(program)?;
        let code = machine_code(program, self.engine.clone()?, &geometry, operands)?.map(|code| code as _);
        Ok(Prepared { max_threads: gpu_cpu::MAX_BLOCK_THREADS, shared_bytes: 0, code })
    }

    unsafe fn load(&self, _: &str, _: Code<'_>) -> Result<Arc<dyn RawModule>> {
        Err(runs_only_rust())
    }

    unsafe fn run(&self, command: Command<'_>) -> Result<Report> {
        // SAFETY: the caller's.
        unsafe { self.perform(command, None, &Pool::of_caller) }
    }

    fn queue(self: Arc<Self>) -> Result<Box<dyn Queue>> {
        Ok(Box::new(queue::CpuQueue::new(self)))
    }
}

struct HeapBlock(Address, Layout);

impl Drop for HeapBlock {
    fn drop(&mut self) {
        // SAFETY: `allocate` got this block with this layout.
        unsafe { alloc::dealloc(self.0.handle, self.1) }
    }
}

/// # Safety
/// As for [`Backend::run`].
unsafe fn transfer(work: &Transfer) {
    // SAFETY: every access is within `bytes` of a start that the caller vouches for.
    unsafe {
        match *work {
            Transfer::Copy { from, to, bytes } => {
                to.address().pointer().copy_from_nonoverlapping(from.address().pointer(), bytes);
            }
            Transfer::Zero { to, bytes } => to.pointer().write_bytes(0, bytes),
            Transfer::Fill { ref value, to, bytes } => {
                let (start, value) = (to.pointer(), value.bytes());
                start.copy_from_nonoverlapping(value.cast(), value.len());
                // Doubles the filled part, up to a run that stays in the first-level cache.
                let longest = (16usize << 10).next_multiple_of(value.len());
                let mut filled = value.len();
                while filled < bytes {
                    let run = filled.min(longest).min(bytes - filled);
                    start.add(filled).copy_from_nonoverlapping(start, run);
                    filled += run;
                }
            }
        }
    }
}

/// # Safety
/// As for [`Backend::run`].
unsafe fn launch(call: Call<'_>, engine: Engine, pool: &dyn Fn() -> Pool) -> Result<Report> {
    let Call { entry: Entry::Kernel(program, prepared), geometry, operands, .. } = call else {
        return Err(runs_only_rust());
    };
    let arguments: SmallVec<[HostArgument; 12]> = operands.iter().map(host_argument).collect();
    // One kernel may have short launches and long ones in turn, so those of each magnitude count as a kernel of their own.
    let magnitude = operands.iter().map(size).max().unwrap_or(0).checked_ilog2().unwrap_or(0);
    let identity = std::ptr::from_ref(program).addr() + magnitude as usize;
    if let Some(code) = prepared.code::<gpu_cpu::MachineCode>() {
        // SAFETY: the caller vouches for the operands, and the code was chosen for them.
        let job = unsafe { CompiledJob::new(code, geometry, &arguments) };
        schedule::run(job.units(), identity, pool, &|units| job.run(units));
        return Ok(job.finish());
    }
    let emulation = if let Engine::Emulator(checks) = engine { Some(checks) } else { None };
    // SAFETY: the caller vouches for the operands and the block.
    let job = unsafe { Job::new(&program.executable, emulation, geometry, &arguments) };
    if emulation.is_some() {
        job.run(0..job.units());
    } else {
        schedule::run(job.units(), identity, pool, &|units| job.run(units));
    }
    Ok(job.finish())
}

fn machine_code(
    program: &Program,
    engine: Engine,
    geometry: &Geometry,
    operands: &[Operand],
) -> Result<Option<Arc<gpu_cpu::MachineCode>>> {
    let isa = if let Engine::Native(isa) = engine { gpu_cpu::compiler_isa(isa) } else { None };
    let largest = operands.iter().map(size).max().unwrap_or(0);
    isa.map_or(Ok(None), |isa| program.machine_code(isa, geometry, &Operands(operands), largest))
}

/// An argument's bytes, or its longest extent if that is more.
fn size(operand: &Operand) -> usize {
    match *operand {
        Operand::Value(_) => 0,
        Operand::Elements { bytes, extents: [x, y, z, _], .. } => bytes.max(x).max(y).max(z),
        Operand::Shared { len, .. } => len,
    }
}

fn host_argument(operand: &Operand) -> HostArgument {
    let (address, extents) = match *operand {
        Operand::Value(ref value) => (value.bytes().cast_mut().cast(), [0; 3]),
        Operand::Elements { place, extents: [x, y, z, _], .. } => (place.address().pointer(), [x, y, z]),
        Operand::Shared { len, .. } => (std::ptr::null_mut(), [len, 0, 0]),
    };
    HostArgument { address, extents }
}

fn runs_only_rust() -> Error {
    Error::Unsupported("the CPU device runs only #[kernel] functions; modules need CUDA or OpenCL".into())
}

/// What `GPU_CPU_ISA` calls an instruction set.
pub(crate) fn isa_name(isa: Isa) -> String {
    format!("{isa:?}").to_lowercase()
}

#[cfg(target_arch = "x86_64")]
fn cpu_name() -> String {
    let leaves = (0x8000_0002..=0x8000_0004).map(std::arch::x86_64::__cpuid);
    let bytes = leaves.flat_map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx]).flat_map(u32::to_le_bytes);
    bytes.take_while(|&byte| byte != 0).map(char::from).collect::<String>().trim().into()
}

#[cfg(not(target_arch = "x86_64"))]
fn cpu_name() -> String {
    format!("{} CPU", std::env::consts::ARCH)
}
