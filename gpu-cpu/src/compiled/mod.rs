//! Runs the machine code that the compiler generates.

mod job;

use std::io;

use gpu_compiler::{
    Signature,
    back::cpu::{Code, Variant, frame},
};
pub use job::CompiledJob;
use memmap2::{Mmap, MmapMut};

use crate::launch::Line;

#[cfg(target_arch = "x86_64")]
type Entry = unsafe extern "sysv64" fn(frame: *mut u8);
#[cfg(not(target_arch = "x86_64"))]
type Entry = unsafe extern "C" fn(frame: *mut u8);

const MARGIN_LINES: usize = frame::MARGIN / size_of::<Line>();

/// One variant of a kernel, ready to run.
pub struct MachineCode {
    signature: Signature,
    variant: Variant,
    /// Without its bytes and its tables.
    code: Code,
    executable: Mmap,
    /// With a margin on both sides.
    tables: Vec<Line>,
}

impl MachineCode {
    /// Maps the code, which is never writable and executable at once. It fails where the system forbids that.
    pub fn load(signature: Signature, variant: Variant, mut code: Code) -> io::Result<Self> {
        let (bytes, constants) = (std::mem::take(&mut code.bytes), std::mem::take(&mut code.tables));
        let mut writable = MmapMut::map_anon(bytes.len())?;
        writable.copy_from_slice(&bytes);
        let executable = writable.make_exec()?;
        #[cfg(target_arch = "aarch64")]
        // SAFETY: the range is mapped.
        if !unsafe {
            clear_cache::clear_cache(executable.as_ptr_range().start, executable.as_ptr_range().end)
        } {
            return Err(io::Error::other("the instruction cache cannot be flushed"));
        }
        let lines = if constants.is_empty() {
            0
        } else {
            constants.len().div_ceil(size_of::<Line>()) + 2 * MARGIN_LINES
        };
        let mut tables = vec![Line([0; 64]); lines];
        if let Some(inside) = tables.get_mut(MARGIN_LINES..) {
            // SAFETY: there is room for them, and any bytes are lines.
            unsafe {
                inside.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(constants.as_ptr(), constants.len())
            };
        }
        Ok(Self { signature, variant, code, executable, tables })
    }

    /// The launches that it is for.
    pub fn variant(&self) -> &Variant {
        &self.variant
    }

    /// Its address and its bytes, for profilers and dumps.
    pub fn bytes(&self) -> &[u8] {
        &self.executable
    }

    fn entry(&self) -> Entry {
        // SAFETY: the compiler has put a function of this type there.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.executable[self.code.entry..].as_ptr()) }
    }
}
