//! Runs a launch on the CPU in a device's place, on host copies of its buffers.

use gpu_compiler::Report;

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
    mutable: bool,
}

impl HostCall {
    /// Makes room on the host for each operand that is on the device.
    pub fn new(cpu: &dyn Backend, call: Call<'_>) -> Result<Self> {
        let (mut operands, mut copies) = (call.operands.to_vec(), Vec::new());
        let Entry::Kernel(program, _) = call.entry else { unreachable!("the CPU accepts no other entry") };
        for (operand, parameter) in operands.iter_mut().zip(program.signature().parameters) {
            if let Operand::Elements { ref mut place, bytes, mutable, .. } = *operand
                && let Place::Device(original) = *place
            {
                let align = parameter.element.align;
                let memory =
                    if bytes == 0 { Memory::empty(align) } else { cpu.allocate(bytes, align, false)? };
                *place = Place::Host(memory.start);
                copies.extend((bytes > 0).then_some(HostCopy { memory, original, bytes, mutable }));
            }
        }
        Ok(Self { operands, copies })
    }

    /// The bytes that go to the host, and those that come back.
    pub fn bytes(&self) -> [usize; 2] {
        let written = self.copies.iter().filter(|copy| copy.mutable);
        [self.copies.iter().map(|copy| copy.bytes).sum(), written.map(|copy| copy.bytes).sum()]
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
        // SAFETY: as in `download`, and these originals were lent for writing.
        self.copies.iter().filter(|copy| copy.mutable).try_for_each(|copy| unsafe {
            driver.copy(stream, Place::Host(copy.memory.start), Place::Device(copy.original), copy.bytes)
        })
    }
}
