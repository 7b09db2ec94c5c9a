//! The commands on a stream between two waits, with all that they need until they are done.

use std::{any::Any, sync::Arc};

use gpu_compiler::{Dialect, Report, Slot};
use smallvec::SmallVec;

use super::{
    Argument, Compiled, Driver, Part,
    marshal::{self, Arguments, Frame, Staged},
    stand_in::HostCall,
};
use crate::{
    Error, Result,
    backend::{
        Address, Backend, Call, Command, Entry, Memory, Operand, Place, RawFunction, Transfer, Value,
        append_report, own,
    },
    kernel::Program,
    lock,
};

const HEADER_BYTES: usize = Report::HEADER_WORDS * size_of::<u64>();

/// A report's header on the device, and pinned memory to read it into without blocking.
pub(super) struct ReportSlot {
    device: Memory,
    host: Memory,
}

/// The report of one launch that prints, or of any number in a row that do not.
struct Reporter {
    slot: ReportSlot,
    /// A whole report with room for text, which stands in for the slot's header on the device.
    printed: Option<Memory>,
    /// A launch's tag is its index here.
    programs: Vec<&'static Program>,
}

impl Reporter {
    fn address(&self) -> Address {
        self.printed.as_ref().unwrap_or(&self.slot.device).start
    }
}

/// It must not be dropped while the stream is still working on it.
#[derive(Default)]
pub(super) struct Batch {
    /// What was reported up to the last launch that ran on the CPU.
    earlier: Report,
    reporters: Vec<Reporter>,
    /// Device copies of host slices, and the sources of uploads.
    temporaries: Vec<Box<dyn Any + Send + Sync>>,
    functions: Vec<RawFunction>,
}

impl Batch {
    pub fn holds_memory(&self) -> bool {
        !self.temporaries.is_empty() || self.reporters.iter().any(|reporter| reporter.printed.is_some())
    }

    /// # Safety
    /// As for [`Queue::submit`](crate::backend::Queue::submit).
    pub unsafe fn submit<D: Driver>(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        command: Command<'_>,
    ) -> Result<()> {
        let driver = &device.driver;
        // SAFETY: the caller vouches for the command's memory, and the batch keeps what it adds.
        unsafe {
            match command {
                Command::Launch(call @ Call { stand_in: Some(cpu), .. }) => {
                    self.stand_in(device, stream, cpu, call)
                }
                Command::Launch(call) => self.launch(device, stream, call),
                Command::Transfer(Transfer::Copy { from, to, bytes }) => driver.copy(stream, from, to, bytes),
                Command::Transfer(Transfer::Zero { to, bytes }) => driver.zero(stream, to, bytes),
                Command::Transfer(Transfer::Fill { value, to, bytes }) => {
                    // Drivers fill with a few pattern sizes only, so one element is doubled up instead.
                    let mut filled = value.bytes().len();
                    driver.copy(stream, self.keep_value(&value), Place::Device(to), filled)?;
                    while filled < bytes {
                        let run = filled.min(bytes - filled);
                        driver.copy(stream, Place::Device(to), Place::Device(to.plus(filled)), run)?;
                        filled += run;
                    }
                    Ok(())
                }
            }
        }
    }

    /// Queues the reads that `into_report` needs.
    pub fn close<D: Driver>(&self, device: &Compiled<D>, stream: &D::Stream) -> Result<()> {
        self.reporters.iter().try_for_each(|reporter| {
            let (from, to) = (Place::Device(reporter.address()), Place::Host(reporter.slot.host.start));
            // SAFETY: the batch owns both, and each has room for a header.
            unsafe { device.driver.copy(stream, from, to, HEADER_BYTES) }
        })
    }

    /// What the kernels reported. The stream must have passed `close`.
    pub fn into_report<D: Driver>(self, device: &Compiled<D>) -> Result<Report> {
        let mut report = self.earlier;
        for reporter in self.reporters {
            // SAFETY: the driver has filled the header.
            let header = unsafe {
                reporter.slot.host.start.handle.cast::<[u64; Report::HEADER_WORDS]>().read_unaligned()
            };
            if header != [0; Report::HEADER_WORDS] {
                let tag = Report::tag(&header).unwrap_or(0);
                let Some(program) = reporter.programs.get(tag as usize) else {
                    return Err(Error::system("reading a kernel's report", "a stray write has damaged it"));
                };
                let mut words = header.to_vec();
                words.resize(Report::used_words(&header).min(program.report_words()), 0);
                if let Some(printed) = &reporter.printed {
                    let (from, to) = (Place::Device(printed.start), Place::host(words.as_mut_ptr()));
                    let bytes = size_of_val(&*words);
                    // SAFETY: both are `bytes` long, and outlive the wait.
                    device.blocking(|stream| unsafe { device.driver.copy(stream, from, to, bytes) })?;
                }
                append_report(&mut report, program.read_report(&words));
                if reporter.printed.is_none() {
                    continue;
                }
            }
            lock(&device.clean_reports).push(reporter.slot);
        }
        Ok(report)
    }

    /// Waits for the stream, runs the call on the CPU, and queues the way back for what it wrote.
    unsafe fn stand_in<D: Driver>(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        cpu: &dyn Backend,
        call: Call<'_>,
    ) -> Result<()> {
        let (driver, on_host) = (&*device.driver, Arc::new(HostCall::new(cpu, call)?));
        // SAFETY: the caller vouches for the call. The copies outlive the wait, and then the batch keeps them.
        unsafe {
            let queued = on_host.download(driver, stream).and_then(|()| self.close(device, stream));
            queued.and(driver.finish(stream))?;
            self.earlier = std::mem::take(self).into_report(device)?;
            append_report(&mut self.earlier, on_host.run(cpu, call)?);
            self.temporaries.push(Box::new(on_host.clone()));
            on_host.upload(driver, stream)
        }
    }

    unsafe fn launch<D: Driver>(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        call: Call<'_>,
    ) -> Result<()> {
        let driver = &device.driver;
        let [blocks, block] = [call.geometry.blocks, call.geometry.block];
        let most = driver.limits().blocks;
        // SAFETY: the caller vouches for the operands.
        let (mut staged, shared_bytes) = unsafe { self.stage(device, stream, call.operands) }?;
        match call.entry {
            Entry::Kernel(program, prepared) => {
                let kernel = device.loaded(prepared);
                for slot in &kernel.slots {
                    if let Slot::SpilledValue { parameter } = *slot
                        && let Operand::Value(value) = &call.operands[parameter]
                    {
                        let from = self.keep_value(value);
                        // SAFETY: the batch keeps the value.
                        let copy = unsafe { self.upload(device, stream, from, value.bytes().len()) }?;
                        staged[parameter].whole = Argument::Memory(Some(copy));
                    }
                }
                let (report, tag) = if kernel.slots.contains(&Slot::Report) {
                    self.report(device, stream, program).map(|(report, tag)| (Some(report), tag))?
                } else {
                    (None, 0)
                };
                let tables = kernel.tables.as_ref().map(|tables| tables.start);
                let frame = Frame { geometry: call.geometry, report, tag, tables };
                let blocks = [blocks[0].div_ceil(kernel.bundle), blocks[1], blocks[2]];
                for (first, blocks) in marshal::split(blocks, most) {
                    let arguments = &marshal::arguments(&kernel.slots, &staged, &frame, first);
                    let part = Part { blocks, block, arguments, shared_bytes };
                    // SAFETY: the arguments follow the slots that the compiler gave for this function.
                    let launch = || unsafe { driver.launch(stream, &kernel.function, &part) };
                    device.pool.making_room(launch).map_err(|error| match first {
                        [0, 0, 0] => error,
                        _ => Error::system("launching the rest of a grid", error),
                    })?;
                }
            }
            Entry::Raw(function) => {
                if (0..3).any(|axis| blocks[axis] > most[axis]) {
                    return Err(Error::InvalidLaunch(format!(
                        "a module's kernel takes at most {most:?} blocks on {}, not {blocks:?}",
                        driver.info().id
                    )));
                }
                if !self.functions.iter().any(|kept| Arc::ptr_eq(&kept.handle, &function.handle)) {
                    self.functions.push(function.clone());
                }
                // CUDA sizes shared memory with the launch, not by a parameter.
                let is_parameter = |argument: &Argument| {
                    D::DIALECT == Dialect::OpenCl || !matches!(argument, Argument::Local(_))
                };
                let arguments: Arguments =
                    staged.iter().map(|operand| operand.whole).filter(is_parameter).collect();
                let part = Part { blocks, block, arguments: &arguments, shared_bytes };
                // SAFETY: the caller vouches that the operands match the function.
                let launch = || unsafe { driver.launch(stream, own(&*function.handle)?, &part) };
                device.pool.making_room(launch)?;
            }
        }
        for (operand, staged) in call.operands.iter().zip(staged) {
            if let Operand::Elements { place: to @ Place::Host(_), bytes, mutable: true, .. } = *operand
                && let Argument::Memory(Some(copy)) = staged.whole
            {
                // SAFETY: the copy has the operand's size, and the caller lent the operand for writing.
                unsafe { driver.copy(stream, Place::Device(copy), to, bytes) }?;
            }
        }
        Ok(())
    }

    /// Brings host elements to the device, and lays out the slices in shared memory. Returns their total too.
    unsafe fn stage<D: Driver>(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        operands: &[Operand],
    ) -> Result<(SmallVec<[Staged; 12]>, usize)> {
        let (mut staged, mut shared_bytes) = (SmallVec::new(), 0usize);
        for operand in operands {
            let shared_offset = shared_bytes.next_multiple_of(16);
            let (whole, extents) = match *operand {
                Operand::Value(ref value) => (Argument::Bytes(value.bytes()), [0; 3]),
                Operand::Elements { place, bytes, extents, .. } => {
                    let address = match place {
                        _ if bytes == 0 => None,
                        Place::Device(address) => Some(address),
                        // SAFETY: the caller vouches for the operand.
                        Place::Host(_) => Some(unsafe { self.upload(device, stream, place, bytes) }?),
                    };
                    (Argument::Memory(address), extents)
                }
                Operand::Shared { bytes, len } => {
                    let bytes = bytes.next_multiple_of(4);
                    shared_bytes = shared_offset + bytes;
                    (Argument::Local(bytes.max(1)), [len, 0, 0])
                }
            };
            staged.push(Staged { whole, extents, shared_offset });
        }
        Ok((staged, shared_bytes))
    }

    /// # Safety
    /// `from` must hold `bytes` until the batch is done.
    unsafe fn upload<D: Driver>(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        from: Place,
        bytes: usize,
    ) -> Result<Address> {
        let copy = device.reserve(bytes)?;
        let start = copy.start;
        self.temporaries.push(Box::new(copy));
        // SAFETY: the batch keeps the copy, and the caller the source.
        unsafe { device.driver.copy(stream, from, Place::Device(start), bytes) }?;
        Ok(start)
    }

    /// Gives a value an address that lasts as long as the batch.
    fn keep_value(&mut self, value: &Value) -> Place {
        let value = Arc::new(value.clone());
        let place = Place::host(value.bytes().cast::<u8>());
        self.temporaries.push(Box::new(value));
        place
    }

    /// The report allocation and the tag for the next launch.
    fn report<D: Driver>(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        program: &'static Program,
    ) -> Result<(Address, u64)> {
        let prints = program.report_words() > Report::HEADER_WORDS;
        if !prints && let Some(last) = self.reporters.last_mut().filter(|last| last.printed.is_none()) {
            let known = last.programs.iter().position(|&known| std::ptr::eq(known, program));
            let tag = known.unwrap_or_else(|| {
                last.programs.push(program);
                last.programs.len() - 1
            });
            return Ok((last.address(), tag as u64));
        }
        let printed =
            prints.then(|| device.reserve(program.report_words() * size_of::<u64>())).transpose()?;
        let clean = lock(&device.clean_reports).pop();
        let slot = clean.map_or_else(|| ReportSlot::new(device), Ok)?;
        let reporter = Reporter { slot, printed, programs: vec![program] };
        let address = reporter.address();
        self.reporters.push(reporter);
        if prints {
            // SAFETY: the batch keeps the allocation, which starts with a header.
            unsafe { device.driver.zero(stream, address, HEADER_BYTES) }?;
        }
        Ok((address, 0))
    }
}

impl ReportSlot {
    fn new<D: Driver>(device: &Compiled<D>) -> Result<Self> {
        let slot = Self { device: device.reserve(HEADER_BYTES)?, host: device.driver.pin(HEADER_BYTES)? };
        // SAFETY: the allocation outlives the wait.
        device.blocking(|stream| unsafe { device.driver.zero(stream, slot.device.start, HEADER_BYTES) })?;
        Ok(slot)
    }
}
