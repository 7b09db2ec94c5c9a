//! Gathers neighbouring reads together: each lane's 16 bytes come in one load, and are then transposed.

use super::{Gang, place::Place};
use crate::{
    back::cpu::{
        analysis::Neighbour,
        build::Pointer,
        vir::{Class, Reg},
    },
    ir::ValueId,
    scalar::{Op, Type, Word},
};

/// What the reads of a group share.
#[derive(Clone)]
pub struct Fetched {
    /// Each lane's first byte is so far from `base`.
    base: Pointer,
    offsets: Vec<Reg>,
}

impl Gang<'_> {
    /// A read that would be a gather, if it has neighbours. They share the work, as equal loads are one.
    pub(super) fn gather_with_neighbours(&mut self, read: ValueId, place: &Place) -> Option<Vec<Reg>> {
        let Neighbour { group, position, ref chunk } = *self.neighbours.get(read)?;
        if !self.variant.is_small || !self.b.has_rows() || self.fits_registers(place) {
            return None;
        }
        let fetched = self.fetched.get(&group).cloned().unwrap_or_else(|| self.locate(place, position));
        self.fetched.insert(group, fetched.clone());
        let (b, ty, at) = (&mut self.b, place.ty, fetched.base.advanced(chunk.start as i32));
        let (word, byte, lanes) = ((position - chunk.start) / 4, (position - chunk.start) % 4, b.isa.lanes());
        let mut parts = Vec::new();
        for offsets in fetched.offsets {
            let words = b.gather_words(at, offsets, chunk.len() / 4);
            if ty.size() == 8 {
                for first in [0, lanes / 2] {
                    let picks =
                        Vec::from_iter((0..lanes).map(|half| Some(half % 2 * lanes + first + half / 2)));
                    parts.push(b.shuffle(Type::U32, &words[word..word + 2], &picks));
                }
            } else {
                let shifted = b.shift(Op::Shr, Type::U32, words[word], 8 * byte as u32);
                parts.push(if byte + ty.size() == 4 && !ty.is_signed() {
                    shifted
                } else {
                    b.wrap(ty, shifted)
                });
            }
        }
        Some(parts)
    }

    /// Finds a group from one of its reads.
    fn locate(&mut self, place: &Place, position: usize) -> Fetched {
        let size = place.ty.size() as i64;
        if let Some(run) = self.certain_run(place).filter(|_| self.is_full()) {
            let least = run.extremes().0;
            let offsets = run.offsets.chunks(self.b.isa.lanes()).map(|part| {
                self.b.constant(Class::Vector, Type::U32, |lane| ((part[lane] - least) * size) as Word)
            });
            return Fetched {
                offsets: offsets.collect(),
                base: run.at(place.ty, least).advanced(-(position as i32)),
            };
        }
        // Some lane is active, so the allocation is long enough for the others to start at its first byte.
        let (zero, indices) =
            (self.b.constant(Class::Vector, Type::U32, |_| 0), self.lanes(place.offset, Type::U32));
        let offset = |(index, &mask)| {
            let own = self.b.alu_by(Op::Mul, Type::U32, index, size as Word);
            let first = self.b.alu_by(Op::Sub, Type::U32, own, position as Word);
            self.b.select(Type::U32, mask, first, zero)
        };
        Fetched { base: place.start, offsets: indices.into_iter().zip(&self.mask).map(offset).collect() }
    }
}
