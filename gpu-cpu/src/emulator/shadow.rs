//! The histories of a variable's bytes.

use super::{
    access::Access,
    history::{Event, History, Links},
};

const PAGE_BYTES: usize = 1024;

/// Pages are made on first use, so a launch pays for what it touches and not for the size of its buffers.
///
/// A page has a history for every `1 << shift` bytes: the size of the smallest scalar accessed in it.
pub struct Shadow {
    /// For each page, 0 or `end << 2 | shift`, where `end` is just past its histories. Plain integers come from
    /// the allocator as untouched memory.
    pages: Vec<usize>,
    histories: Vec<History>,
}

impl Shadow {
    pub fn new(bytes: usize) -> Self {
        Self { pages: vec![0; bytes.div_ceil(PAGE_BYTES)], histories: Vec::new() }
    }

    /// As [`Links::record`], for each history of a scalar of `1 << shift` bytes, which is aligned to its size.
    #[inline(always)]
    pub fn record(
        &mut self,
        offset: usize,
        shift: usize,
        links: &mut Links,
        event: &Event,
    ) -> Result<bool, Access> {
        let page = self.pages[offset / PAGE_BYTES];
        if page == 0 || page & 3 != shift {
            return self.record_in_parts(offset, shift, links, *event);
        }
        links.record(&mut self.histories[position(page, offset)], event)
    }

    #[inline(never)]
    fn record_in_parts(
        &mut self,
        offset: usize,
        shift: usize,
        links: &mut Links,
        event: Event,
    ) -> Result<bool, Access> {
        let mut page = self.pages[offset / PAGE_BYTES];
        if page == 0 || page & 3 > shift {
            page = self.renew(offset / PAGE_BYTES, shift, links);
        }
        let parts = &mut self.histories[position(page, offset)..][..1 << (shift - (page & 3))];
        parts.iter_mut().try_fold(true, |written, history| Ok(links.record(history, &event)? && written))
    }

    /// Makes a page, or a finer copy of it.
    #[cold]
    fn renew(&mut self, number: usize, shift: usize, links: &mut Links) -> usize {
        let (end, coarse) = (self.pages[number] >> 2, self.pages[number] & 3);
        if end == 0 {
            self.histories.resize(self.histories.len() + (PAGE_BYTES >> shift), History::default());
        } else {
            for index in end - (PAGE_BYTES >> coarse)..end {
                let history = self.histories[index];
                self.histories.push(history);
                self.histories.extend((1..1 << (coarse - shift)).map(|_| links.duplicate(history)));
            }
        }
        self.pages[number] = self.histories.len() << 2 | shift;
        self.pages[number]
    }
}

/// Where the history of a byte in the page is.
#[inline(always)]
fn position(page: usize, offset: usize) -> usize {
    (page >> 2) - ((PAGE_BYTES - offset % PAGE_BYTES) >> (page & 3))
}
