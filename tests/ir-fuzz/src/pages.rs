//! Memory with a guard page on both sides.

use std::{io, ptr};

/// A multiple of any system's page size.
const GUARD: usize = 64 << 10;

/// Zeroed pages that are never unmapped. A forked process shares them with its parent.
pub struct Pages {
    start: *mut u8,
}

impl Pages {
    /// The bytes between the guards.
    pub const LEN: usize = 1 << 20;

    /// The address of the first byte.
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    /// Until it is called again.
    pub fn allow_writes(&self, is_allowed: bool) {
        let protection = libc::PROT_READ | if is_allowed { libc::PROT_WRITE } else { 0 };
        // SAFETY: the range is this value's own mapping.
        assert_eq!(unsafe { libc::mprotect(self.start.cast(), Self::LEN, protection) }, 0);
    }

    /// All that is between the guards.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: they are mapped for ever, and nothing else in this process has them.
        unsafe { std::slice::from_raw_parts_mut(self.start, Self::LEN) }
    }
}

impl Default for Pages {
    fn default() -> Self {
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS;
        // SAFETY: it is a new mapping, and the range that is opened is inside it.
        unsafe {
            let all = libc::mmap(ptr::null_mut(), Self::LEN + 2 * GUARD, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(all, libc::MAP_FAILED, "{}", io::Error::last_os_error());
            let start = all.byte_add(GUARD);
            assert_eq!(libc::mprotect(start, Self::LEN, libc::PROT_READ | libc::PROT_WRITE), 0);
            Self { start: start.cast() }
        }
    }
}
