//! The ways in which a kernel fails.

use std::fmt::{self, Write};

use crate::{scalar::Word, signature::Site};

/// A panic in a kernel, a mistake in how its threads work together, or another bug that the emulator found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    kernel: &'static str,
    file: &'static str,
    line: u32,
    kind: FaultKind,
    message: String,
}

/// The cause of a [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// An index or a range outside its slice.
    OutOfBounds,
    /// A division by zero, or one that overflows.
    Arithmetic,
    /// `panic!`, a failed assertion, `unwrap` of `None` and the like.
    Panic,
    /// A barrier that only some threads of a block reached, or a warp operation that only some of a warp did.
    DivergentBarrier,
    /// Two threads' accesses to one place, one of them a write, with nothing to order them. Other devices than the
    /// emulator report only those that are certain before the launch.
    DataRace,
    /// On the emulator: a read of shared memory that no thread of the block has written.
    UnwrittenRead,
    /// On the emulator, if asked for: an integer operator whose result wrapped.
    Overflow,
    /// On the emulator, if asked for: the first NaN or infinity that an operation produced.
    NonFinite,
    /// A loop that waits for a thread which the device need not run meanwhile, or for one that does not exist.
    Deadlock,
}

impl Fault {
    #[doc(hidden)]
    pub fn new(kernel: &'static str, site: Site, kind: FaultKind, message: String) -> Self {
        Self { kernel, file: site.file(), line: site.line(), kind, message }
    }

    /// The kernel's name.
    pub fn kernel(&self) -> &str {
        self.kernel
    }

    /// The file of the failing expression.
    pub fn file(&self) -> &str {
        self.file
    }

    /// The line of the failing expression.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> FaultKind {
        self.kind
    }

    /// The cause, in the words of Rust's own panic where there is one.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel `{}` failed at {}:{}: {}", self.kernel, self.file, self.line, self.message)
    }
}

impl std::error::Error for Fault {}

/// What a fault or a print says, with holes for words.
#[derive(Clone, Copy)]
pub struct Message {
    /// The kind of fault, if it is one.
    pub kind: FaultKind,
    /// Fills in the holes.
    pub write: fn(&[Word], &mut String) -> fmt::Result,
}

macro_rules! messages {
    ($($name:ident: $kind:ident, $text:literal $(, $index:literal)*;)*) => {$(
        #[doc = concat!("`", $text, "`")]
        pub const $name: Self = Self {
            kind: FaultKind::$kind,
            write: |_words, out| write!(out, $text $(, _words[$index])*),
        };
    )*};
}

impl Message {
    /// The most scalars that a fault's message can show.
    pub const MAX_WORDS: usize = 12;

    messages! {
        INDEX: OutOfBounds, "index out of bounds: the len is {} but the index is {}", 0, 1;
        DIVIDE_BY_ZERO: Arithmetic, "attempt to divide by zero";
        DIVIDE_OVERFLOW: Arithmetic, "attempt to divide with overflow";
        REMAINDER_BY_ZERO: Arithmetic, "attempt to calculate the remainder with a divisor of zero";
        REMAINDER_OVERFLOW: Arithmetic, "attempt to calculate the remainder with overflow";
        ABANDONED: Panic, "another thread faulted while this one waited";
        ENDLESS_WAIT: Deadlock, "a thread has waited here for 2^30 passes or more, so the device seems not to run the one that it waits for";
        DIVERGENT_BARRIER: DivergentBarrier, "only some threads of a block reached this `sync_threads`; all of them must";
        DIVERGENT_WARP: DivergentBarrier, "only some threads of a warp reached this warp operation; all of them must";
        NO_ARM: Panic, "another thread changed a value while it was being matched";
    }

    /// The message with its holes filled.
    pub fn text(self, words: &[Word]) -> String {
        let mut text = String::new();
        // Only a width or precision that is out of range can fail, and then the text just ends there.
        let _ = (self.write)(words, &mut text);
        text
    }
}

/// Why a kernel cannot be translated, where that only shows once all its types and callees are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(pub(crate) String);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}
