//! Runs a launch on the CPU in a device's place, on host copies of its buffers.

use gpu_compiler::Report;
use gpu_intrinsics::in_kernels::Axes;

use super::Driver;
use crate::{
    Result,
    backend::{Address, Backend, Call, Command, Entry, Memory, Operand, Place},
};

/// A call whose elements are all on the host.
pub(super) struct HostCall {
    operands: Vec<Operand>,
    copies: Vec<HostCopy>,
}

struct HostCopy {
    memory: Memory,
    original: Address,
    bytes: usize,
    /// The elements that may be written, and the size of one. Those between them may be another view's.
    written: Option<(Axes<4>, usize)>,
}

impl HostCall {
    /// Makes room on the host for each operand that is on the device.
    pub fn new(cpu: &dyn Backend, call: Call<'_>) -> Result<Self> {
        let (mut operands, mut copies) = (call.operands.to_vec(), Vec::new());
        let Entry::Kernel(program, _) = call.entry else { unreachable!("the CPU accepts no other entry") };
        for (index, (operand, parameter)) in
            operands.iter_mut().zip(program.signature().parameters).enumerate()
        {
            if let Operand::Elements { ref mut place, bytes, mutable, .. } = *operand
                && let Place::Device(original) = *place
            {
                let align = parameter.element.align;
                let memory =
                    if bytes == 0 { Memory::empty(align) } else { cpu.allocate(bytes, align, false)? };
                *place = Place::Host(memory.start);
                let written = mutable.then(|| match Operand::axes(&call.operands[index..]) {
                    Some((axes, _)) => (Axes::simplify([axes], 4)[0], parameter.element.size),
                    None => (Axes::dense([1; 4]), bytes),
                });
                copies.extend((bytes > 0).then_some(HostCopy { memory, original, bytes, written }));
            }
        }
        Ok(Self { operands, copies })
    }

    /// The bytes that go to the host, and those that come back.
    pub fn bytes(&self) -> [usize; 2] {
        let written = self.copies.iter().filter_map(|copy| copy.written);
        [
            self.copies.iter().map(|copy| copy.bytes).sum(),
            written.map(|(axes, size)| axes.count() * size).sum(),
        ]
    }

    /// Queues filling the copies.
    ///
    /// # Safety
    /// This and the call's memory must last until the stream has done that.
    pub unsafe fn download<D: Driver>(&self, driver: &D, stream: &D::Stream) -> Result<()> {
        // SAFETY: each copy has its original's size, and the caller keeps both.
        self.copies.iter().try_for_each(|copy| unsafe {
            driver.copy(stream, Place::Device(copy.original), Place::Host(copy.memory.start), copy.bytes)
        })
    }

    /// # Safety
    /// As for [`Backend::run`] of `call`, which this was made of. The copies must be filled.
    pub unsafe fn run(&self, cpu: &dyn Backend, call: Call<'_>) -> Result<Report> {
        // SAFETY: the operands are the call's, or copies of them.
        unsafe { cpu.run(Command::Launch(Call { operands: &self.operands, ..call })) }
    }

    /// Queues writing back what the kernel may have changed.
    ///
    /// # Safety
    /// As for `download`.
    pub unsafe fn upload<D: Driver>(&self, driver: &D, stream: &D::Stream) -> Result<()> {
        for copy in &self.copies {
            let Some((axes, size)) = copy.written else { continue };
            let (from, to) = (Place::Host(copy.memory.start), Place::Device(copy.original));
            for run in axes.runs() {
                let (start, bytes) = (run.start * size, run.len() * size);
                // SAFETY: as in `download`, and these elements were lent for writing.
                unsafe { driver.copy(stream, from.plus(start), to.plus(start), bytes) }?;
            }
        }
        Ok(())
    }
}
