//! The fields of an instruction's 32 bits, and constants and offsets that are too large for them.

use super::{FIRST, ZERO};
use crate::scalar::Word;

const LOAD: u32 = 1 << 22;

pub struct Encoder {
    pub code: Vec<u8>,
    pub host_call: usize,
    /// The last position that a jump may go to.
    pub label: usize,
}

/// One load or store, without its address.
#[derive(Clone, Copy)]
pub struct Access {
    bits: u32,
    size: usize,
}

impl Access {
    /// A store of `size` bytes from a general register, or from a vector's low end.
    pub fn store(size: usize, is_vector: bool) -> Self {
        let log = size.ilog2();
        Self { bits: 0x3800_0000 | (log & 3) << 30 | u32::from(is_vector) << 26 | (log >> 2) << 23, size }
    }

    /// A load, which clears the rest of the register.
    pub fn load(size: usize, is_vector: bool) -> Self {
        Self { bits: Self::store(size, is_vector).bits | LOAD, size }
    }

    pub fn load_signed(size: usize) -> Self {
        Self { bits: Self::store(size, false).bits | 1 << 23, size }
    }

    /// Whether an index can have this scale.
    pub fn takes_scale(self, scale: u8) -> bool {
        scale == 1 || usize::from(scale) == self.size
    }

    /// The instruction with an offset, if that fits: as twelve bits that count in its size, or as nine with a sign.
    pub fn with_offset(self, offset: i32) -> Option<u32> {
        let size = self.size as i32;
        if offset % size == 0 && (0..4096).contains(&(offset / size)) {
            return Some(self.bits | 1 << 24 | ((offset / size) as u32) << 10);
        }
        (-256..256).contains(&offset).then_some(self.bits | (offset as u32 & 0x1ff) << 12)
    }

    /// The instruction with an index in its third register.
    pub fn with_index(self, scale: u8) -> u32 {
        self.bits | 0x20_6800 | u32::from(scale > 1) << 12
    }
}

/// `add` or `sub` with a term of twelve bits, which may be shifted up by as many.
pub fn addition(term: Word) -> Option<u32> {
    let size = (term as i64).unsigned_abs();
    let field =
        if size < 1 << 12 { size } else { (size & !0xff_f000 == 0).then_some(size >> 12 | 1 << 12)? };
    Some(0x9100_0000 | ((term >> 63) as u32) << 30 | (field as u32) << 10)
}

/// The field of a logical operation's constant, which must be one run of ones, rotated and repeated.
pub fn bit_pattern(word: Word) -> Option<u32> {
    let period = (1..=6).map(|log| 1 << log).find(|&period| word.rotate_right(period) == word)?;
    let (ones, start) = (word.count_ones() * period / 64, (word & !word.rotate_left(1)).trailing_zeros());
    let is_one_run = start < 64 && word.rotate_right(start).trailing_ones() == ones;
    is_one_run.then(|| {
        (period / 64) << 22 | ((period - start) % period) << 16 | (!(2 * period - 1) & 63 | (ones - 1)) << 10
    })
}

impl Encoder {
    /// An instruction with the usual places for its result and two operands. One that it lacks is 0.
    pub fn put(&mut self, bits: u32, to: u8, a: u8, b: u8) {
        self.code.extend((bits | u32::from(b) << 16 | u32::from(a) << 5 | u32::from(to)).to_le_bytes());
    }

    pub fn constant(&mut self, to: u8, word: Word) {
        let part = |at: u32| u32::from((word >> (16 * at)) as u16);
        let others = |filler: u32| (0..4).filter(move |&at| part(at) != filler);
        // `movn` starts from all ones, and `movz` from zeros.
        let (first, filler) =
            if others(0xffff).count() < others(0).count() { (0x9280_0000, 0xffff) } else { (0xd280_0000, 0) };
        if let (2.., Some(pattern)) = (others(filler).count(), bit_pattern(word)) {
            return self.put(0xb200_0000 | pattern, to, ZERO, 0);
        }
        let mut parts = others(filler);
        let at = parts.next().unwrap_or(0);
        self.put(first | at << 21 | (part(at) ^ filler) << 5, to, 0, 0);
        parts.for_each(|at| self.put(0xf280_0000 | at << 21 | part(at) << 5, to, 0, 0));
    }

    /// `to = base + term`, for any term.
    pub fn add(&mut self, to: u8, base: u8, term: Word) {
        if let Some(add) = addition(term) {
            return self.put(add, to, base, 0);
        }
        self.constant(FIRST, term);
        self.put(0x8b00_0000, to, base, FIRST);
    }

    /// The register of the last instruction, if that accesses the vector before this one and the two can be a pair.
    fn partner(&self, access: Access, value: u8, base: u8, offset: i32) -> Option<u8> {
        let last = u32::from_le_bytes(*self.code[self.label..].last_chunk()?);
        let is_in_reach = access.size == 16 && offset % 16 == 0 && offset <= 1024;
        let is_before = last & !31 == access.with_offset(offset - 16)? | u32::from(base) << 5;
        Some(last as u8 & 31)
            .filter(|&first| is_in_reach && is_before && (first != value || access.bits & LOAD == 0))
    }

    /// An access at any offset from a base.
    pub fn access(&mut self, access: Access, value: u8, base: u8, offset: i32) {
        if let Some(first) = self.partner(access, value, base, offset) {
            self.code.truncate(self.code.len() - 4);
            // `ldp` or `stp`
            let pair = 0xad00_0000 | access.bits & LOAD | ((offset / 16 - 1) as u32 & 0x7f) << 15;
            return self.put(pair | u32::from(value) << 10, first, base, 0);
        }
        if let Some(near) = access.with_offset(offset) {
            return self.put(near, value, base, 0);
        }
        self.constant(FIRST, offset as Word);
        self.put(access.with_index(1), value, base, FIRST);
    }
}
