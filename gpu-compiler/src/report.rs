//! How generated code hands a fault and its printed output to the host.

use crate::fault::Fault;

/// What a kernel left in its report allocation.
///
/// The allocation starts with [`Report::HEADER_WORDS`] words that are zero before a launch and stay
/// zero unless the kernel faults or prints. The first fault wins, so launches that do not print may
/// share one allocation and be told apart by [`Report::tag`].
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// What the kernel printed.
    pub output: String,
    /// The fault, if there was one.
    pub fault: Option<Fault>,
}

impl Report {
    /// The words to clear before a launch, and to read after it.
    pub const HEADER_WORDS: usize = 16;
    /// The word whose low half is one more than the index of the check that failed.
    pub const SITE: usize = 0;
    /// The word whose low half counts the words of printed records, which follow the header.
    pub const PRINTED: usize = 1;
    /// The word that holds the faulting launch's tag.
    pub const TAG: usize = 2;
    /// Where the words of the fault's message start.
    pub const WORDS: usize = 3;
    /// The last word after the header at which a printed record may start: a note's number, then its words.
    pub const MAX_PRINTED_WORDS: usize = 1 << 20;

    /// The [`Slot::Tag`](crate::Slot::Tag) of the launch that faulted, if one did.
    pub fn tag(header: &[u64]) -> Option<u64> {
        (header[Self::SITE] != 0).then(|| header[Self::TAG])
    }

    /// How many words, header included, are worth reading back, unless the allocation is shorter.
    pub fn used_words(header: &[u64]) -> usize {
        Self::HEADER_WORDS + header[Self::PRINTED] as usize
    }
}
