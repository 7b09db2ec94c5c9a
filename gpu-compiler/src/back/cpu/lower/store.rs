//! Stores. Other host threads may write an argument, so there only the active lanes' elements are touched.

use std::collections::BTreeMap;

use super::{
    Gang,
    place::{Place, Run},
};
use crate::{
    back::cpu::{
        build::{Builder, Pointer},
        vir::{Class, Opcode, Reg},
    },
    ir::{Address, Expr, Stmt, ValueId},
    scalar::{Op, Type},
};

/// A store with gaps between its lanes. It waits for those that fill the gaps, such as a struct's other fields.
pub struct Strided {
    allocation: ValueId,
    place: Place,
    run: Run,
    parts: Vec<Reg>,
}

impl Gang<'_> {
    pub(super) fn store(&mut self, address: Address, value: ValueId) {
        let place = self.place(address, self.function[value].ty);
        let (ty, lanes) = (place.ty, self.b.lanes(place.ty));
        let is_single = self.shapes[place.offset].is_uniform() && (!place.is_private || self.width() == 1);
        if is_single && self.shapes[value].is_uniform() {
            self.flush();
            let (at, word) = (self.first_element(&place), self.scalar(value));
            return self.b.store(ty, at, word, None);
        }
        if self.store_bytes(&place, value) {
            return;
        }
        let parts: Vec<_> = self.lanes(value, ty).into_iter().map(|part| self.number(part)).collect();
        if is_single {
            self.flush();
            // If several lanes are active they race, and any one's value will do.
            let (slot, lanes) = (self.b.spread(1, ty, &parts), self.active_bits());
            let lane = self.b.unary(Op::TrailingZeros, Type::U64, lanes);
            let (at, word) = (self.first_element(&place), self.b.get_lane(slot, ty, lane));
            return self.b.store(ty, at, word, None);
        }
        let is_certain = self.shapes[place.offset].linear().is_some();
        let is_close = |this: &Self, run: &Run| {
            let (least, most) = run.extremes();
            run.is_dense(lanes) || (most - least) < (this.b.lookup_limit() * this.width()) as i64
        };
        let linear = |this: &mut Self, run: Run| {
            let joins = |first: &Strided| {
                // Short lanes are extended by their sign, which the store has to know.
                let is_alike = first.place.ty == ty || first.place.ty.size() == ty.size() && ty.size() >= 4;
                is_alike
                    && first.run.offsets == run.offsets
                    && this.function[first.allocation].expr == this.function[address.allocation].expr
                    && first.run.first.distance_to(run.first).is_some_and(|bytes| bytes.unsigned_abs() < 64)
            };
            if !is_certain || !this.deferred.first().is_none_or(joins) {
                this.flush();
            }
            if run.is_dense(lanes) {
                this.flush();
                this.store_dense(&place, &run, &parts);
            } else {
                this.deferred.push(Strided {
                    allocation: address.allocation,
                    place,
                    run,
                    parts: parts.clone(),
                });
            }
            if !is_certain {
                this.flush();
            }
            Vec::new()
        };
        if !is_certain {
            self.flush();
        }
        self.by_pattern(&place, is_close, linear, |this| {
            this.flush();
            this.scatter(&place, &parts)
        });
    }

    /// Writes what is deferred, unless the statement cannot tell. A fault leaves unspecified values anyway.
    pub(super) fn flush_before(&mut self, statement: &Stmt) {
        let Some(first) = self.deferred.first() else { return };
        let is_elsewhere =
            |address: Address| self.function[address.allocation].expr != self.function[first.allocation].expr;
        let can_wait = match *statement {
            Stmt::Let(value) => match self.function[value].expr {
                Expr::Load(address) => is_elsewhere(address),
                expr => expr.is_pure(),
            },
            Stmt::Store(..) | Stmt::Check { .. } => true,
            _ => false,
        };
        if !can_wait {
            self.flush();
        }
    }

    pub(super) fn flush(&mut self) {
        let stores = std::mem::take(&mut self.deferred);
        let Some(Strided { place, run, .. }) = stores.first() else { return };
        let (ty, lanes) = (place.ty, self.b.lanes(place.ty));
        // For each element, the lane among all the stores' that has its value.
        let (mut cells, sources) =
            (BTreeMap::new(), Vec::from_iter(stores.iter().flat_map(|store| store.parts.iter().copied())));
        for (index, store) in stores.iter().enumerate() {
            let distance =
                i64::from(run.first.distance_to(store.run.first).expect("they are close")) / ty.size() as i64;
            cells.extend(
                store
                    .run
                    .offsets
                    .iter()
                    .zip(index * self.width()..)
                    .map(|(offset, lane)| (offset + distance, lane)),
            );
        }
        let mut windows = Vec::<(i64, Vec<Option<usize>>)>::new();
        for &offset in cells.keys() {
            if windows.last().is_none_or(|(start, _)| offset >= start + lanes as i64) {
                windows.push((
                    offset,
                    (offset..).take(lanes).map(|offset| cells.get(&offset).copied()).collect(),
                ));
            }
        }
        let has_gaps = windows.iter().any(|(_, picks)| picks.contains(&None));
        let scattered = |this: &mut Self| {
            stores.iter().for_each(|store| _ = this.scatter(&store.place, &store.parts));
            Vec::new()
        };
        if has_gaps && !self.b.isa.has_fast_masks() && !run.is_harmless(place) {
            scattered(self);
            return;
        }
        let whole = |this: &mut Self| {
            if let Some(unit) =
                run.packing(ty).filter(|&unit| !has_gaps && stores.len() * ty.size() == unit.size())
            {
                return this.store_packed(unit, run.at(ty, windows[0].0), &stores);
            }
            for (start, picks) in &windows {
                let value = this.b.shuffle(ty, &sources, picks);
                let mask = this.b.constant(Class::Mask, ty, |lane| picks[lane].is_some().into());
                this.store_some(place, run.at(ty, *start), value, mask);
            }
            Vec::new()
        };
        let all = self.all_active();
        Builder::either(self, &[all], whole, scattered);
    }

    /// Puts the short fields that fill a `unit` together, for all lanes.
    fn store_packed(&mut self, unit: Type, first: Pointer, stores: &[Strided]) -> Vec<Reg> {
        for part in 0..self.mask.len() {
            let field = |store: &Strided| {
                let (bytes, ty) =
                    (first.distance_to(store.run.first).expect("they are close"), store.place.ty);
                let bits = if ty.is_signed() {
                    self.b.wrap(ty.unsigned(), store.parts[part])
                } else {
                    store.parts[part]
                };
                self.b.shift(Op::Shl, Type::U32, bits, 8 * bytes as u32)
            };
            let fields: Vec<_> = stores.iter().map(field).collect();
            let units = self.b.reduce(Op::BitOr, Type::U32, &fields);
            self.b.store(unit, first.advanced((part * self.b.isa.lanes() * unit.size()) as i32), units, None);
        }
        Vec::new()
    }

    /// Stores some lanes of a vector, where there is no need to test the mask first.
    fn store_some(&mut self, place: &Place, at: Pointer, value: Reg, mask: Reg) {
        if self.b.is_all_set(mask) || self.b.isa.has_fast_masks() && !place.is_own {
            return self.b.store(place.ty, at, value, Some(mask));
        }
        // A later load gets its data sooner from a whole store, too.
        let old = self.b.load(Class::Vector, place.ty.unsigned(), at, None);
        let merged = self.b.select(place.ty, mask, value, old);
        self.b.store(place.ty, at, merged, None);
    }

    fn store_dense(&mut self, place: &Place, run: &Run, parts: &[Reg]) {
        let (ty, lanes, masks) = (place.ty, self.b.lanes(place.ty), self.mask_for(place.ty));
        self.prefetch(place, run);
        let places = || run.offsets.chunks(lanes).map(|part| run.at(ty, part[0])).zip(parts).zip(&masks);
        if run.is_harmless(place) {
            return places().for_each(|((at, &value), &mask)| self.store_some(place, at, value, mask));
        }
        let stores = |this: &mut Self, is_masked: bool| {
            places().for_each(|((at, &value), &mask)| this.b.store(ty, at, value, is_masked.then_some(mask)));
            Vec::new()
        };
        if self.b.isa.has_fast_masks() {
            stores(self, true);
            return;
        }
        let all = self.all_active();
        Builder::either(
            self,
            &[all],
            |this| stores(this, false),
            |this| {
                if this.b.has_access(Opcode::Store, ty, true) {
                    stores(this, true)
                } else {
                    this.scatter(place, parts)
                }
            },
        );
    }

    fn scatter(&mut self, place: &Place, parts: &[Reg]) -> Vec<Reg> {
        let (ty, bytes) = (place.ty, self.b.lanes(place.ty) * place.ty.size());
        if let Some(rows) = self.rows(place) {
            let masks = self.mask_for(ty);
            for (row, is_it) in rows {
                for (part, &value) in parts.iter().enumerate() {
                    let mask = self.b.alu(
                        Op::BitAnd,
                        if ty.size() == 8 { Type::U64 } else { Type::U32 },
                        masks[part],
                        is_it[part],
                    );
                    self.store_some(place, row.advanced((part * bytes) as i32), value, mask);
                }
            }
            return Vec::new();
        }
        let values = self.b.spread(2, ty, parts);
        self.for_each_element(place, true, |b, lane, at| {
            let word = b.get_lane(values, ty, lane);
            b.store(ty, at, word, None);
        });
        Vec::new()
    }
}
