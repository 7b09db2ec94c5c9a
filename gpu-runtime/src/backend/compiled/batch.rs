//! The commands on a stream between two waits, with all that they need until they are done.

use std::{any::Any, sync::Arc};

use gpu_compiler::{Dialect, Report, Slot};

use super::{
    Argument, Compiled, Driver, Part,
    build::Loaded,
    graph::{Chain, Plan},
    laps::Lap,
    marshal::{self, Arguments, Frame},
    reporter::{HEADER_BYTES, Home, Reporter},
    stand_in::HostCall,
};
use crate::{
    Error, Result,
    backend::{
        Address, Backend, Call, Command, Entry, Operand, Place, RawFunction, Script, Step, Transfer, Value,
        append_report, own,
    },
    kernel::Program,
    lock,
    profile::{self, Activity, ActivityKind, Lane},
};

/// With more reporters or laps than this, a batch asks for a marker.
const MAX_REPORTERS: usize = 8;
const MAX_LAPS: usize = 256;

/// It must not be dropped while the stream is still working on it.
pub(super) struct Batch<D: Driver> {
    /// Where the profiler shows the next command, if one runs. The stream must then be timed.
    pub lane: Option<Lane>,
    laps: Vec<Lap<D>>,
    /// What was reported up to the last launch that ran on the CPU.
    earlier: Report,
    reporters: Vec<Reporter<D>>,
    /// Device copies of host slices, and the sources of uploads.
    temporaries: Vec<Box<dyn Any + Send + Sync>>,
    functions: Vec<RawFunction>,
}

impl<D: Driver> Default for Batch<D> {
    fn default() -> Self {
        let (lane, laps, earlier, reporters, temporaries, functions) = Default::default();
        Self { lane, laps, earlier, reporters, temporaries, functions }
    }
}

impl<D: Driver> Batch<D> {
    pub fn holds_memory(&self) -> bool {
        !self.temporaries.is_empty()
            || self.laps.len() > MAX_LAPS
            || self.reporters.len() > MAX_REPORTERS
            || self.reporters.iter().any(|reporter| matches!(reporter.home, Home::Printed(_)))
    }

    /// # Safety
    /// As for [`Queue::submit`](crate::backend::Queue::submit).
    pub unsafe fn submit(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        command: Command<'_>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the command's memory, and the batch keeps what it adds.
        unsafe {
            match command {
                Command::Launch(call @ Call { stand_in: Some(cpu), .. }) => {
                    self.stand_in(device, stream, &**cpu, call)
                }
                Command::Launch(call) => self.launch(device, stream, call),
                Command::Transfer(work) => self.transfer(device, stream, &work, || Activity::transfer(&work)),
                Command::Replay(script) => self.replay(device, stream, script),
            }
        }
    }

    /// Queues the reads that `into_report` needs.
    pub fn close(&mut self, device: &Compiled<D>, stream: &D::Stream) -> Result<()> {
        self.reporters.iter_mut().try_for_each(|reporter| reporter.close(&device.driver, stream))
    }

    /// What the kernels reported. The stream must have passed `close`.
    pub fn into_report(self, device: &Compiled<D>) -> Result<Report> {
        self.laps.into_iter().try_for_each(|lap| lap.finish(&device.driver))?;
        let mut report = self.earlier;
        for reporter in self.reporters {
            append_report(&mut report, reporter.into_report(device)?);
        }
        Ok(report)
    }

    /// Calls `queue_work`, between two events if the profiler runs.
    #[inline]
    fn timed(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        activity: impl FnOnce() -> Activity,
        queue_work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let Some(lane) = self.lane else { return queue_work() };
        let (anchor, start) = (device.anchor()?, device.driver.record(stream, false)?);
        let queued = queue_work();
        let events = [start, device.driver.record(stream, false)?];
        self.laps.push(Lap { activity: queued.is_ok().then(activity), lane, anchor, events });
        queued
    }

    unsafe fn transfer(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        work: &Transfer,
        activity: impl FnOnce() -> Activity,
    ) -> Result<()> {
        let driver = &device.driver;
        // SAFETY: the caller vouches for the ranges, and the batch keeps the value.
        unsafe {
            match *work {
                Transfer::Copy { from, to, bytes } => {
                    self.timed(device, stream, activity, || driver.copy(stream, from, to, bytes))
                }
                Transfer::Zero { to, bytes } => {
                    self.timed(device, stream, activity, || driver.zero(stream, to, bytes))
                }
                // Drivers fill with a few pattern sizes only, so one element is doubled up instead.
                Transfer::Fill { ref value, to, bytes } => {
                    let (first, mut filled) = (self.keep_value(value), value.bytes().len());
                    self.timed(device, stream, activity, || {
                        driver.copy(stream, first, Place::Device(to), filled)?;
                        while filled < bytes {
                            let run = filled.min(bytes - filled);
                            driver.copy(stream, Place::Device(to), Place::Device(to.plus(filled)), run)?;
                            filled += run;
                        }
                        Ok(())
                    })
                }
            }
        }
    }

    unsafe fn replay(&mut self, device: &Compiled<D>, stream: &D::Stream, script: &Script) -> Result<()> {
        let mut cache = lock(&script.plan);
        // The profiler could not tell the steps of a driver's graph apart.
        let segments = match D::HAS_GRAPHS && self.lane.is_none() {
            true => &Plan::of(&mut cache, device, &script.steps).segments[..],
            false => &[(0..script.steps.len(), None)],
        };
        for (range, chain) in segments {
            // SAFETY: the caller vouches for the steps, which a chain's nodes are.
            unsafe {
                match chain {
                    Some(chain) => self.launch_chain(device, stream, chain)?,
                    None => {
                        let mut steps = script.steps[range.clone()].iter();
                        steps.try_for_each(|step| self.step(device, stream, script, step))?;
                    }
                }
            }
        }
        Ok(())
    }

    unsafe fn launch_chain(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        chain: &Arc<Chain<D>>,
    ) -> Result<()> {
        let is_own =
            |last: &mut Reporter<D>| matches!(&last.home, Home::Graph(other) if Arc::ptr_eq(other, chain));
        if chain.report.is_some() && !self.open_reporter().is_some_and(is_own) {
            self.add_reporter(device, stream, Home::Graph(chain.clone()), chain.programs.clone())?;
        }
        // SAFETY: the caller vouches for the nodes' memory, and the reporter keeps their report.
        unsafe { lock(&chain.graph).launch(&device.driver, stream) }
    }

    /// Queues one step of a script. Some drivers refuse a launch only now, long after it was recorded.
    unsafe fn step(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        script: &Script,
        step: &Step,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the step.
        let refusal = match unsafe { self.submit(device, stream, step.command()) } {
            Err(error) if error.is_refusal() => error,
            outcome => return outcome,
        };
        // Earlier steps may have run, so the error can no longer be a refusal.
        let failed = |cause| Error::system("replaying a graph", cause);
        let (Some(cpu), Command::Launch(call @ Call { entry: Entry::Kernel(program, _), .. })) =
            (&script.fallback, step.command())
        else {
            return Err(failed(refusal));
        };
        profile::note_fallback(program.signature().name, &refusal);
        let prepared = cpu.prepare(program, call.geometry, call.operands).map_err(failed)?;
        let call = Call { entry: Entry::Kernel(program, &prepared), stand_in: Some(cpu), ..call };
        // SAFETY: as above, and the CPU takes any block that a GPU does.
        unsafe { self.stand_in(device, stream, &**cpu, call) }
    }

    /// Waits for the stream, runs the call on the CPU, and queues the way back for what it wrote.
    unsafe fn stand_in(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        cpu: &dyn Backend,
        call: Call<'_>,
    ) -> Result<()> {
        let (driver, on_host) = (&*device.driver, Arc::new(HostCall::new(cpu, call)?));
        let ([read, written], lane) = (on_host.bytes(), self.lane);
        let copying = |kind, bytes| move || Activity { kind, bytes, ..Activity::launch(call) };
        // SAFETY: the caller vouches for the call. The copies outlive the wait, and then the batch keeps them.
        unsafe {
            let queued = self.timed(device, stream, copying(ActivityKind::Download, read), || {
                on_host.download(driver, stream)
            });
            queued.and_then(|()| self.close(device, stream)).and(driver.finish(stream))?;
            self.earlier = std::mem::replace(self, Self { lane, ..Self::default() }).into_report(device)?;
            append_report(&mut self.earlier, on_host.run(cpu, call)?);
            self.temporaries.push(Box::new(on_host.clone()));
            self.timed(device, stream, copying(ActivityKind::Upload, written), || {
                on_host.upload(driver, stream)
            })
        }
    }

    unsafe fn launch(&mut self, device: &Compiled<D>, stream: &D::Stream, call: Call<'_>) -> Result<()> {
        let driver = &device.driver;
        let [blocks, block] = [call.geometry.blocks, call.geometry.block];
        let most = driver.limits().blocks;
        let (mut staged, shared_bytes) = marshal::stage(call.operands, |index, from, bytes| {
            // SAFETY: the caller vouches for the operands.
            unsafe { self.upload(device, stream, from, bytes, |copy| Activity::argument(call, index, copy)) }
        })?;
        match call.entry {
            Entry::Kernel(_, prepared) => {
                let kernel: &Loaded<D> = prepared.code().expect("this device has prepared the kernel");
                for slot in &kernel.slots {
                    if let Slot::SpilledValue { parameter } = *slot
                        && let Operand::Value(value) = &call.operands[parameter]
                    {
                        let from = self.keep_value(value);
                        let activity =
                            |copy: &_| Activity { source: None, ..Activity::argument(call, parameter, copy) };
                        // SAFETY: the batch keeps the value.
                        let copy =
                            unsafe { self.upload(device, stream, from, value.bytes().len(), activity) }?;
                        staged[parameter].whole = Argument::Memory(Some(copy));
                    }
                }
                let (report, tag) = if kernel.slots.contains(&Slot::Report) {
                    self.report(device, stream, kernel.program).map(|(report, tag)| (Some(report), tag))?
                } else {
                    (None, 0)
                };
                let tables = kernel.tables.as_ref().map(|tables| tables.start);
                let frame = Frame { geometry: call.geometry, report, tag, tables };
                let launch_part = |(first, blocks)| {
                    let arguments = &marshal::arguments(&kernel.slots, &staged, &frame, first);
                    let part = Part { blocks, block, arguments, shared_bytes };
                    // SAFETY: the arguments follow the slots that the compiler gave for this function.
                    let launch = || unsafe { driver.launch(stream, &kernel.function, &part) };
                    device.pool.making_room(launch).map_err(|error| match first {
                        [0, 0, 0] => error,
                        _ => Error::system("launching the rest of a grid", error),
                    })
                };
                let mut parts = marshal::split(kernel.blocks(call.geometry), most);
                self.timed(device, stream, || Activity::launch(call), || parts.try_for_each(launch_part))?;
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
                self.timed(device, stream, || Activity::launch(call), || device.pool.making_room(launch))?;
            }
        }
        for (index, (operand, staged)) in call.operands.iter().zip(&staged).enumerate() {
            if let Operand::Elements { place: to @ Place::Host(_), bytes, mutable: true, .. } = *operand
                && let Argument::Memory(Some(copy)) = staged.whole
            {
                let back = Transfer::Copy { from: Place::Device(copy), to, bytes };
                // SAFETY: the copy has the operand's size, and the caller lent the operand for writing.
                unsafe { self.transfer(device, stream, &back, || Activity::argument(call, index, &back)) }?;
            }
        }
        Ok(())
    }

    /// # Safety
    /// `from` must hold `bytes` until the batch is done.
    unsafe fn upload(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        from: Place,
        bytes: usize,
        activity: impl FnOnce(&Transfer) -> Activity,
    ) -> Result<Address> {
        let copy = device.reserve(bytes)?;
        let start = copy.start;
        self.temporaries.push(Box::new(copy));
        let upload = Transfer::Copy { from, to: Place::Device(start), bytes };
        // SAFETY: the batch keeps the copy, and the caller the source.
        unsafe { self.transfer(device, stream, &upload, || activity(&upload)) }?;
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
    fn report(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        program: &'static Program,
    ) -> Result<(Address, u64)> {
        let prints = program.report_words() > Report::HEADER_WORDS;
        if !prints && let Some(last) = self.open_reporter().filter(|last| matches!(last.home, Home::Slot)) {
            let known = last.programs.iter().position(|&known| std::ptr::eq(known, program));
            let tag = known.unwrap_or_else(|| {
                last.programs.push(program);
                last.programs.len() - 1
            });
            return Ok((last.address(), tag as u64));
        }
        let home = if prints {
            Home::Printed(device.reserve(program.report_words() * size_of::<u64>())?)
        } else {
            Home::Slot
        };
        let address = self.add_reporter(device, stream, home, vec![program])?;
        if prints {
            // SAFETY: the batch keeps the allocation, which starts with a header.
            unsafe { device.driver.zero(stream, address, HEADER_BYTES) }?;
        }
        Ok((address, 0))
    }

    fn open_reporter(&mut self) -> Option<&mut Reporter<D>> {
        self.reporters.last_mut().filter(|last| !last.is_closed)
    }

    fn add_reporter(
        &mut self,
        device: &Compiled<D>,
        stream: &D::Stream,
        home: Home<D>,
        programs: Vec<&'static Program>,
    ) -> Result<Address> {
        // A graph's next replay writes the same header, and its fault must not pass for an earlier one.
        if let Some(last) = self.open_reporter().filter(|last| matches!(last.home, Home::Graph(_))) {
            last.close(&device.driver, stream)?;
        }
        Ok(self.reporters.push_mut(Reporter::new(device, home, programs)?).address())
    }
}
