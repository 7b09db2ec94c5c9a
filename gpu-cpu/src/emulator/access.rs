//! An access in one word, since there is one for each scalar that a launch touches.

use std::collections::HashMap;

use gpu_compiler::Site;

use super::clock::Time;

/// Bits and not an enum, so that telling kinds apart takes no jumps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kind(u8);

impl Kind {
    pub const READ: Self = Self(0);
    pub const WRITE: Self = Self(1);
    pub const ATOMIC_READ: Self = Self(2);
    pub const ATOMIC_WRITE: Self = Self(3);
    /// A write that also stands for its thread's read or different write just before. So it races even with a
    /// write of the same value.
    pub const UPDATE: Self = Self(5);

    #[inline(always)]
    pub fn writes(self) -> bool {
        self.0 & 1 != 0
    }

    #[inline(always)]
    pub fn is_atomic(self) -> bool {
        self.0 & 2 != 0
    }
}

/// From the low bits up: its kind, the thread's rank, the site's number and the time, which also tells the block.
#[derive(Clone, Copy)]
pub struct Access(pub u64);

impl Access {
    pub const KIND_BITS: u32 = 3;
    const SITE_SHIFT: u32 = Self::KIND_BITS + 10;
    const TIME_SHIFT: u32 = Self::SITE_SHIFT + u16::BITS;
    pub const LAST_TIME: Time = u64::MAX >> Self::TIME_SHIFT;

    #[inline(always)]
    pub fn new(kind: Kind, rank: usize, site: u16, time: Time) -> Self {
        let (rank, site) = ((rank as u64) << Self::KIND_BITS, u64::from(site) << Self::SITE_SHIFT);
        Self(u64::from(kind.0) | rank | site | time << Self::TIME_SHIFT)
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        Kind(self.0 as u8 % (1 << Self::KIND_BITS))
    }

    #[inline(always)]
    pub fn with_kind(self, kind: Kind) -> Self {
        Self(self.0 >> Self::KIND_BITS << Self::KIND_BITS | u64::from(kind.0))
    }

    #[inline(always)]
    pub fn rank(self) -> usize {
        (self.0 % (1 << Self::SITE_SHIFT)) as usize >> Self::KIND_BITS
    }

    #[inline(always)]
    pub fn time(self) -> Time {
        self.0 >> Self::TIME_SHIFT
    }
}

/// Numbers the places in the source that access memory.
pub struct Sites {
    /// The last site, by its address, to have come to each slot.
    recent: [(usize, u16); 128],
    numbers: HashMap<usize, u16>,
    all: Vec<Site>,
}

impl Sites {
    /// `kernel` stands for any sites that there is no number left for.
    pub fn new(kernel: Site) -> Self {
        Self { recent: [(0, 0); _], numbers: HashMap::new(), all: vec![kernel] }
    }

    #[inline(always)]
    pub fn number(&mut self, site: Site) -> u16 {
        let address = std::ptr::from_ref(site).addr();
        let slot = address / align_of_val(site) % self.recent.len();
        if self.recent[slot].0 != address {
            self.recent[slot] = (address, self.look_up(site, address));
        }
        self.recent[slot].1
    }

    #[cold]
    fn look_up(&mut self, site: Site, address: usize) -> u16 {
        *self.numbers.entry(address).or_insert_with(|| {
            self.all.push(site);
            u16::try_from(self.all.len() - 1).unwrap_or(0)
        })
    }

    pub fn of(&self, access: Access) -> Site {
        self.all[usize::from((access.0 >> Access::SITE_SHIFT) as u16)]
    }
}
