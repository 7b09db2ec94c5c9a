//! Loads: as one scalar, as whole vectors with their lanes rearranged, or as gathers.

use super::{
    Gang,
    place::{Place, Run},
};
use crate::{
    back::cpu::{
        Walk,
        analysis::is_always_readable,
        build::{Builder, Pointer},
        vir::{Class, Opcode, Reg},
    },
    ir::{Address, Expr, ValueId},
    scalar::{Op, Type, Word},
};

/// How many loads back one looks for the same.
const RECENT_LOADS: usize = 16;
/// How far ahead a stream is fetched.
const PREFETCH_BYTES: i32 = 2048;
/// The bytes by which a loop moves on, if it is to fetch ahead for its next pass.
const LEAPS: std::ops::RangeInclusive<Word> = 1024..=16 << 10;

impl Gang<'_> {
    pub(super) fn load(&mut self, value: ValueId, address: Address) -> Vec<Reg> {
        let ty = self.function[value].ty;
        let is_same = |&&earlier: &&ValueId| {
            self.function[earlier].expr.address() == Some(address)
                && self.function[earlier].ty == ty
                && self.form(earlier) == self.form(value)
                && self.widths.holder(earlier) == self.widths.holder(value)
        };
        if let Some(&earlier) = self.loaded.iter().rev().take(RECENT_LOADS).find(is_same) {
            if let Some(&bytes) = self.bytes.get(&earlier) {
                self.bytes.insert(value, bytes);
            }
            return self.held(earlier);
        }
        self.loaded.push(value);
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
        self.note_bytes(value, &place);
        let is_scattered = self.pattern(&place, suits).is_none();
        let parts =
            is_scattered.then(|| self.gather_with_neighbours(value, &place)).flatten().unwrap_or_else(|| {
                self.by_pattern(
                    &place,
                    suits,
                    |this, run| this.load_run(&place, &run),
                    |this| this.gather(&place),
                )
            });
        let parts = if ty == Type::Bool { self.truth(Type::U32, parts) } else { parts };
        self.keep(value, ty, parts)
    }

    /// For each vector of lanes, the starts of a few whole vectors that have its elements, all between the gang's first
    /// element and its last. There are none for lanes that share one element.
    fn windows(&self, place: &Place, run: &Run) -> Option<Vec<Vec<i64>>> {
        let (lanes, (least, most)) = (self.b.lanes(place.ty) as i64, run.extremes());
        let last_start = if run.is_harmless(place) { most } else { most + 1 - lanes };
        // The fields of a struct share the vectors that the structs fill.
        if let Some((stride, field)) =
            self.field(place, run).filter(|&(stride, _)| stride <= self.b.lookup_limit() as i64)
        {
            let windows = |part: &[i64]| (0..stride).map(|window| part[0] - field + window * lanes).collect();
            return Some(run.offsets.chunks(lanes as usize).map(windows).collect());
        }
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
        self.prefetch(place, run);
        if let Some(unit) =
            run.packing(ty).filter(|&unit| self.is_full() || self.b.has_access(Opcode::Load, unit, true))
        {
            return self.load_packed(place, unit, run);
        }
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

    /// Asks for what a later gang will access here, unless an access nearby has. A loop mostly goes over data that is in
    /// the cache, but not one that strides through the grid.
    pub(super) fn prefetch(&mut self, place: &Place, run: &Run) {
        let (least, most) = run.extremes();
        let bytes = (most - least + 1) as usize * place.ty.size();
        let is_near = |other: &Pointer| {
            other.distance_to(run.first).is_some_and(|distance| distance.unsigned_abs() < 64)
        };
        let is_in_rows = self.variant.walk == Walk::Rows || self.variant.block[1..] == [1, 1];
        let strides = self.function[place.offset].expr == Expr::Phi;
        // The processor does not see that a loop is a stream if each of its loads moves on by a page or so.
        let leap = self.step(place.offset, 4).map(|step| step.saturating_mul(place.ty.size() as Word));
        let leap = leap.filter(|bytes| LEAPS.contains(bytes));
        let distance = leap.map_or(PREFETCH_BYTES, |bytes| bytes as i32);
        let is_streaming = leap.is_some() || strides || self.open.iter().all(|open| open.passes.is_none());
        if is_in_rows
            && !place.is_own
            && is_streaming
            && least == 0
            && bytes >= 64
            && !self.prefetched.iter().any(is_near)
        {
            self.prefetched.push(run.first);
            (0..bytes as i32)
                .step_by(64)
                .for_each(|line| self.b.prefetch(run.first.advanced(distance + line)));
        }
    }

    /// What a loop adds to an offset in each pass, if that is a sum with one of its variables.
    fn step(&self, offset: ValueId, depth: usize) -> Option<Word> {
        match self.function[offset].expr {
            Expr::Binary(Op::Add, a, b) if depth > 0 => {
                self.step(a, depth - 1).or_else(|| self.step(b, depth - 1))
            }
            _ => self.structure.steps.get(&offset).copied(),
        }
    }

    /// Where each lane has a struct of its own, side by side: how many elements one has, and which this field is.
    fn field(&self, place: &Place, run: &Run) -> Option<(i64, i64)> {
        let (stride, function) = (run.stride()?, self.function);
        let (start, field) = match function[place.offset].expr {
            Expr::Binary(Op::Add, start, field) => (start, function.constant(field)?),
            _ => (place.offset, 0),
        };
        let is_whole = matches!(function[start].expr, Expr::Binary(Op::Mul, _, size) if function.constant(size) == Some(stride as Word));
        let is_element = !place.is_private && place.granule == stride as usize * place.ty.size();
        (is_whole && is_element && field < stride as Word).then_some((stride, field as i64))
    }

    /// Cuts each element out of the `unit` around it: its struct, or else an aligned one, which is on the same page.
    fn load_packed(&mut self, place: &Place, unit: Type, run: &Run) -> Vec<Reg> {
        let (ty, field, b) = (place.ty, self.field(place, run), &mut self.b);
        let (first, bytes) = match field {
            Some((_, field)) => (run.at(ty, -field), b.word(field as Word * ty.size() as Word)),
            None => {
                let (address, low) = (b.address(run.first), unit.size() as Word - 1);
                let [aligned, excess] =
                    [!low, low].map(|bits| b.alu_by(Op::BitAnd, Type::U64, address, bits));
                (run.first.rebased(aligned), excess)
            }
        };
        let bits = b.shift(Op::Shl, Type::U64, bytes, 3);
        let (is_top, bits) =
            (b.known(bits, Type::U64) == Some((unit.bits() - ty.bits()).into()), b.splat(Type::U32, bits));
        let load = |(part, &mask)| {
            let units = b.load(
                Class::Vector,
                unit,
                first.advanced((part * b.isa.lanes() * unit.size()) as i32),
                Some(mask),
            );
            let shifted = b.alu(Op::Shr, Type::U32, units, bits);
            if is_top && !ty.is_signed() { shifted } else { b.wrap(ty, shifted) }
        };
        self.mask.iter().enumerate().map(load).collect()
    }

    /// Loads for all lanes, active or not.
    fn load_windows(&mut self, place: &Place, run: &Run) -> Vec<Reg> {
        if place.ty == Type::U8
            && run.is_dense(run.offsets.len())
            && let Some(parts) = self.b.load_bytes(run.at(place.ty, run.offsets[0]), run.offsets.len())
        {
            return parts;
        }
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

    /// Whether a whole allocation is so short that its elements are looked up in vectors.
    pub(super) fn fits_registers(&self, place: &Place) -> bool {
        self.in_registers(place).is_some()
    }

    /// How many vectors such an allocation takes, and how many of its elements each lane then has. Short ones stay packed
    /// if that saves enough vectors to pay for cutting them out.
    fn in_registers(&self, place: &Place) -> Option<(usize, usize)> {
        let len = place.len.filter(|_| !place.is_private && place.ty.size() <= 4)?;
        let (lanes, packed) = (self.b.isa.lanes(), 4 / place.ty.size());
        let per_lane = if len > 2 * lanes && len.is_multiple_of(packed * lanes) { packed } else { 1 };
        let vectors = len.div_ceil(per_lane * lanes);
        (1..=self.b.lookup_limit()).contains(&vectors).then_some((vectors, per_lane))
    }

    fn gather(&mut self, place: &Place) -> Vec<Reg> {
        let (ty, lanes, parts) = (place.ty, self.b.lanes(place.ty), self.parts(place.ty));
        let vector = |b: &mut Builder, ty: Type, start: Pointer, index: usize| {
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
                    let value = vector(&mut self.b, ty, *row, part);
                    Some(chosen.map_or(value, |chosen| self.b.select(ty, is_it[part], value, chosen)))
                })
            };
            if let Some(parts) = (0..parts).map(choose).collect() {
                return parts;
            }
        }
        if let Some((vectors, per_lane)) = self.in_registers(place) {
            let held = if per_lane > 1 { Type::U32 } else { ty };
            let table: Vec<_> =
                (0..vectors).map(|index| vector(&mut self.b, held, place.start, index)).collect();
            let (indices, b) = (self.lanes(place.offset, Type::U32), &mut self.b);
            let look_up = |indices| {
                if per_lane == 1 {
                    return b.lookup(&table, indices);
                }
                let lanes = b.shift(Op::Shr, Type::U32, indices, per_lane.ilog2());
                let (words, bits) =
                    (b.lookup(&table, lanes), b.shift(Op::Shl, Type::U32, indices, ty.bits().ilog2()));
                let shifted = b.binary(Op::Shr, Type::U32, words, bits);
                b.wrap(ty, shifted)
            };
            return indices.into_iter().map(look_up).collect();
        }
        if !self.variant.is_small && !place.is_own {
            self.for_each_element(place, true, |b, lane, at| {
                let word = b.load(Class::Scalar, if ty.is_float() { ty.unsigned() } else { ty }, at, None);
                b.set_lane(2, ty, lane, word);
            });
            return self.b.collect(2, ty, parts);
        }
        if let Some(run) =
            self.certain_run(place).filter(|run| ty.size() >= 4 && (self.is_full() || run.is_harmless(place)))
        {
            let least = run.extremes().0;
            let gather = |part: &[i64]| {
                let indices = self.b.constant(Class::Vector, ty, |lane| (part[lane] - least) as Word);
                self.b.gather(ty, run.at(ty, least), indices)
            };
            return run.offsets.chunks(lanes).map(gather).collect();
        }
        // Some lane is active, so the allocation has a first element for the others to take.
        let (zero, mask) = (self.b.constant(Class::Vector, Type::U32, |_| 0), self.mask.clone());
        let (_, indices) = self.indices(place);
        let indices = indices
            .into_iter()
            .zip(mask)
            .map(|(index, mask)| self.b.select(Type::U32, mask, index, zero))
            .collect();
        self.resize(Type::U32, ty, indices)
            .into_iter()
            .map(|indices| self.gather_part(place, indices))
            .collect()
    }

    /// A short element is cut out of the aligned 32 bits around it, which cannot be on another page.
    fn gather_part(&mut self, place: &Place, indices: Reg) -> Reg {
        let (b, ty) = (&mut self.b, place.ty);
        if ty.size() >= 4 {
            return b.gather(ty, place.start, indices);
        }
        let address = b.address(place.start);
        let [aligned, excess] = [!3, 3].map(|bits| b.alu_by(Op::BitAnd, Type::U64, address, bits));
        let (bytes, excess) =
            (b.alu_by(Op::Mul, Type::U32, indices, ty.size() as Word), b.splat(Type::U32, excess));
        let bytes = b.alu(Op::Add, Type::U32, bytes, excess);
        let (words, bits) = (b.shift(Op::Shr, Type::U32, bytes, 2), b.shift(Op::Shl, Type::U32, bytes, 3));
        let words = b.gather(Type::U32, place.start.rebased(aligned), words);
        let shifted = b.binary(Op::Shr, Type::U32, words, bits);
        b.wrap(ty, shifted)
    }
}
