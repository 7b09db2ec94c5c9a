//! The histories of a variable's bytes.

use super::history::History;

const PAGE_BYTES: usize = 1024;

/// Pages are made on first use, so a launch pays for what it touches and not for the size of its buffers.
pub struct Shadow(Vec<Option<Box<Page>>>);

/// Has a history for every `1 << shift` bytes: the size of the smallest scalar accessed in it.
#[derive(Clone)]
struct Page {
    shift: u32,
    histories: Vec<History>,
}

impl Shadow {
    pub fn new(bytes: usize) -> Self {
        Self(vec![None; bytes.div_ceil(PAGE_BYTES)])
    }

    /// The histories of just the bytes of a scalar, which is aligned to its size.
    #[inline(always)]
    pub fn of_scalar(&mut self, offset: usize, size: usize) -> &mut [History] {
        let (shift, start) = (size.trailing_zeros(), offset % PAGE_BYTES);
        let page = self.0[offset / PAGE_BYTES].get_or_insert_with(|| Page::new(shift));
        if shift < page.shift {
            page.split(shift);
        }
        &mut page.histories[start >> page.shift..(start + size) >> page.shift]
    }
}

impl Page {
    #[cold]
    fn new(shift: u32) -> Box<Self> {
        let histories = (0..PAGE_BYTES >> shift).map(|_| History::Empty).collect();
        Box::new(Self { shift, histories })
    }

    #[cold]
    fn split(&mut self, shift: u32) {
        let parts = |history| std::iter::repeat_n(history, 1 << (self.shift - shift));
        self.histories = self.histories.drain(..).flat_map(parts).collect();
        self.shift = shift;
    }
}
