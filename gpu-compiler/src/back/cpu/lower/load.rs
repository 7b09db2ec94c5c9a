//! Loads: as one scalar, as whole vectors with their lanes rearranged, or as gathers.

use super::{
    Gang,
    place::{Place, Run},
};
use crate::{
    back::cpu::{
        analysis::is_always_readable,
        build::{Builder, Pointer},
        vir::{Class, Opcode, Reg},
    },
    ir::{Address, ValueId},
    scalar::{Op, Type, Word},
};

impl Gang<'_> {
    pub(super) fn load(&mut self, value: ValueId, address: Address) -> Vec<Reg> {
        let ty = self.function[value].ty;
        let place = self.place(address, ty);
        if self.shapes[value].is_uniform() {
            let at = self.first_element(&place);
            let (word, zero) = (
                self.b.load_uniform(place.ty, at, is_always_readable(self.function, address, ty)),
                self.b.word(0),
            );
            return vec![if ty == Type::Bool { self.b.compare(Op::Ne, Type::U64, word, zero) } else { word }];
        }
        let suits = |this: &Self, run: &Run| this.windows(&place, run).is_some();
        let parts = self.by_pattern(
            &place,
            suits,
            |this, run| this.load_run(&place, &run),
            |this| this.gather(&place),
        );
        let parts = if ty == Type::Bool { self.truth(Type::U32, parts) } else { parts };
        self.keep(value, ty, parts)
    }

    /// For each vector of lanes, the starts of a few whole vectors that have its elements, all between the gang's first
    /// element and its last. There are none for lanes that share one element.
    fn windows(&self, place: &Place, run: &Run) -> Option<Vec<Vec<i64>>> {
        let (lanes, (least, most)) = (self.b.lanes(place.ty) as i64, run.extremes());
        let last_start = if run.is_harmless(place) { most } else { most + 1 - lanes };
        let cover = |part: &[i64]| {
            let (mut sorted, mut starts) = (part.to_vec(), Vec::<i64>::new());
            sorted.sort_unstable();
            for &offset in sorted.iter().filter(|_| sorted[0] != sorted[sorted.len() - 1]) {
                starts.extend(
                    starts
                        .last()
                        .is_none_or(|start| offset >= start + lanes)
                        .then_some(offset.min(last_start)),
                );
            }
            (starts.len() <= self.b.lookup_limit() && starts.iter().all(|&start| start >= least))
                .then_some(starts)
        };
        run.offsets.chunks(lanes as usize).map(cover).collect()
    }

    fn load_run(&mut self, place: &Place, run: &Run) -> Vec<Reg> {
        let (ty, lanes) = (place.ty, self.b.lanes(place.ty));
        if run.is_harmless(place) || run.extremes() == (0, 0) {
            return self.load_windows(place, run);
        }
        if run.is_dense(lanes) && self.b.has_access(Opcode::Load, ty, true) {
            let masks = self.mask_for(ty);
            let load =
                |(part, mask): (&[i64], Reg)| self.b.load(Class::Vector, ty, run.at(ty, part[0]), Some(mask));
            return run.offsets.chunks(lanes).zip(masks).map(load).collect();
        }
        let all = self.all_active();
        Builder::either(self, &[all], |this| this.load_windows(place, run), |this| this.gather(place))
    }

    /// Loads for all lanes, active or not.
    fn load_windows(&mut self, place: &Place, run: &Run) -> Vec<Reg> {
        let (ty, lanes, windows) =
            (place.ty, self.b.lanes(place.ty), self.windows(place, run).expect("the run suits"));
        let mut loaded = Vec::<(Option<i64>, i64, Reg)>::new();
        let mut fetch = |b: &mut Builder, start: Option<i64>, single: i64| {
            let known = loaded
                .iter()
                .find(|known| known.0 == start && (start.is_some() || known.1 == single))
                .map(|known| known.2);
            let reg = known.unwrap_or_else(|| match start {
                Some(start) => b.load(Class::Vector, ty, run.at(ty, start), None),
                None => b.broadcast(ty, run.at(ty, single)),
            });
            loaded.push((start, single, reg));
            reg
        };
        let assemble = |(part, starts): (&[i64], Vec<i64>)| {
            if starts.is_empty() {
                return fetch(&mut self.b, None, part[0]);
            }
            let sources: Vec<_> = starts.iter().map(|&start| fetch(&mut self.b, Some(start), 0)).collect();
            let pick = |&offset: &i64| {
                let window = starts.iter().position(|start| (0..lanes as i64).contains(&(offset - start)))?;
                Some(window * lanes + (offset - starts[window]) as usize)
            };
            self.b.shuffle(ty, &sources, &Vec::from_iter(part.iter().map(pick)))
        };
        run.offsets.chunks(lanes).zip(windows).map(assemble).collect()
    }

    fn gather(&mut self, place: &Place) -> Vec<Reg> {
        let (ty, lanes, parts) = (place.ty, self.b.lanes(place.ty), self.parts(place.ty));
        let vector = |b: &mut Builder, start: Pointer, index: usize| {
            let at = start.advanced((index * lanes * ty.size()) as i32);
            if place.is_table {
                b.load_invariant(Class::Vector, ty, at)
            } else {
                b.load(Class::Vector, ty, at, None)
            }
        };
        if let Some(rows) = self.rows(place) {
            let choose = |part: usize| {
                rows.iter().fold(None, |chosen, (row, is_it)| {
                    let value = vector(&mut self.b, *row, part);
                    Some(chosen.map_or(value, |chosen| self.b.select(ty, is_it[part], value, chosen)))
                })
            };
            if let Some(parts) = (0..parts).map(choose).collect() {
                return parts;
            }
        }
        if let Some(len @ 1..) = place
            .len
            .filter(|&len| !place.is_private && ty.size() <= 4 && len <= lanes * self.b.lookup_limit())
        {
            let table: Vec<_> =
                (0..len.div_ceil(lanes)).map(|index| vector(&mut self.b, place.start, index)).collect();
            return self
                .lanes(place.offset, Type::U32)
                .into_iter()
                .map(|indices| self.b.lookup(&table, indices))
                .collect();
        }
        let lane_by_lane = |this: &mut Self| {
            this.for_each_element(place, |b, lane, at| {
                let word = b.load(Class::Scalar, if ty.is_float() { ty.unsigned() } else { ty }, at, None);
                b.set_lane(2, ty, lane, word);
            });
            this.b.collect(2, ty, parts)
        };
        if !self.variant.is_small && !place.is_own {
            return lane_by_lane(self);
        }
        let tests =
            Vec::from_iter((!self.b.has_access(Opcode::Gather, Type::U32, true)).then(|| self.all_active()));
        let vectors = |this: &mut Self| {
            let all = this.b.mask(true);
            let (masks, (_, indices)) =
                (if tests.is_empty() { this.mask_for(ty) } else { vec![all; parts] }, this.indices(place));
            let indices = this.resize(Type::U32, ty, indices);
            indices
                .into_iter()
                .zip(masks)
                .map(|(indices, mask)| this.gather_part(place, indices, mask))
                .collect()
        };
        Builder::either(self, &tests, vectors, lane_by_lane)
    }

    /// A short element is cut out of the aligned 32 bits around it, which cannot be on another page.
    fn gather_part(&mut self, place: &Place, indices: Reg, mask: Reg) -> Reg {
        let (b, ty) = (&mut self.b, place.ty);
        if ty.size() >= 4 {
            return b.gather(ty, place.start, indices, mask);
        }
        let address = b.address(place.start);
        let [aligned, excess] = [!3, 3].map(|bits| b.alu_by(Op::BitAnd, Type::U64, address, bits));
        let (bytes, excess) =
            (b.alu_by(Op::Mul, Type::U32, indices, ty.size() as Word), b.splat(Type::U32, excess));
        let bytes = b.alu(Op::Add, Type::U32, bytes, excess);
        let (words, bits) = (b.shift(Op::Shr, Type::U32, bytes, 2), b.shift(Op::Shl, Type::U32, bytes, 3));
        let words = b.gather(Type::U32, Pointer::new(aligned, 0), words, mask);
        let shifted = b.binary(Op::Shr, Type::U32, words, bits);
        b.wrap(ty, shifted)
    }
}
