//! One address for each thread of a warp, and accesses through that.
//!
//! The shape of the addresses picks the way to memory. Variables that differ between lanes are reached lane by
//! lane, out of line. Those calls get copies: a pointer whose own address left the kernel would stay in memory,
//! where LLVM could not find its shape.

use std::hint::cold_path;

use gpu_compiler::scalar::{AtomicOp, Type, Word, eval, op};
use gpu_intrinsics::__private::{Distance, Prim};
use gpu_macros::flatten;

use super::{
    access::{Rows, address},
    register::{Reg, Warp},
    shape::{Shape, Tile},
    vector::{Mask, collect, for_active, lane, set_lane, zeros},
};
use crate::native::memory;

/// A lane's address is `base` plus its `offset`. All zeros points nowhere.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Pointer {
    /// If it is regular, it is 0 in the first lane.
    offset: Reg<u64>,
    pub base: *mut u8,
    /// The lanes that point at a variable's cells, where each has its own lane of a [`Reg`].
    local: u32,
    /// The outermost depth of those variables.
    pub depth: u32,
    racy: bool,
    /// Whether it is into a buffer, which may not be in the cache.
    far: bool,
    /// Whether it is valid in the inactive lanes too, so that a load needs no mask.
    pub whole: bool,
}

/// Runs what is too slow for the instruction set to matter.
#[inline(never)]
pub fn slowly<R>(work: impl FnOnce() -> R) -> R {
    work()
}

#[flatten]
impl Pointer {
    pub fn to_memory(base: *mut u8, racy: bool) -> Self {
        Self { offset: Reg::scalar(0), base, local: 0, depth: u32::MAX, racy, far: false, whole: true }
    }

    pub fn to_buffer(base: *mut u8, racy: bool) -> Self {
        Self { far: true, ..Self::to_memory(base, racy) }
    }

    pub fn to_cells(base: *mut u8, depth: u32) -> Self {
        Self { local: !0, depth, ..Self::to_memory(base, false) }
    }

    /// Whether all lanes point at the cells at `base`.
    pub fn is_one_variable(&self) -> bool {
        self.offset.shape.is_uniform() & (self.local == !0)
    }

    /// Whether each lane points into memory, or each at a variable, so that one stride serves them all.
    fn is_of_one_kind(&self) -> bool {
        (self.local == 0) | (self.local == !0)
    }

    pub fn field(&self, offset: Distance, warp: Warp) -> Self {
        if !self.is_of_one_kind() {
            return self.advanced_by_kind(&Reg::scalar(1), offset, warp);
        }
        Self {
            base: self.base.wrapping_add(if self.local == 0 { offset.memory } else { offset.local }),
            ..*self
        }
    }

    /// `inside` says that the element is there in every lane, active or not.
    pub fn element(&self, count: &Reg<u64>, stride: Distance, inside: bool, warp: Warp) -> Self {
        if !self.is_of_one_kind() {
            return self.advanced_by_kind(count, stride, warp);
        }
        let size = if self.local == 0 { stride.memory } else { stride.local } as Word;
        let (step, own) = (count.shape.scaled(size, Type::U64), &self.offset.shape);
        let base = self.base.wrapping_add(step.base as usize);
        let shape = Shape::combined::<op::Add, u64>(own, &Shape { base: 0, ..step }, warp.tile);
        // Some lane is active, so an address that all of them have is valid.
        let whole = self.whole & inside | shape.is_uniform();
        if count.shape.is_uniform() {
            Self { base, whole, ..*self }
        } else if !shape.irregular {
            Self { base, offset: Reg::of_shape(shape), whole, ..*self }
        } else {
            cold_path();
            let offsets = warp.vectors.advance(self.offset.vector(warp), count.vector(warp), size);
            Self { offset: Reg::in_place_of(shape, offsets), whole, ..*self }
        }
    }

    fn advanced_by_kind(&self, count: &Reg<u64>, stride: Distance, warp: Warp) -> Self {
        let (offset, count, local, tile) = (self.offset, *count, self.local, warp.tile);
        let offsets = slowly(move || {
            collect::<u64>(|lane| {
                let size = if local >> lane & 1 == 0 { stride.memory } else { stride.local };
                offset.lane(lane, tile).wrapping_add(count.lane(lane, tile).wrapping_mul(size as Word))
            })
        });
        Self { offset: Reg::of_vector(offsets, warp), whole: false, ..*self }
    }

    fn address(&self, lane: usize, tile: Tile) -> *mut u8 {
        address(self.base, self.offset.lane(lane, tile))
    }

    fn is_local(&self, lane: usize) -> bool {
        self.local >> lane & 1 != 0
    }

    /// `self` in the lanes of `mask`, and `other` in the rest.
    pub fn blend(&self, mask: &Mask, other: &Self, warp: Warp) -> Self {
        let same =
            (self.base == other.base) & self.offset.shape.is_uniform() & other.offset.shape.is_uniform();
        if other.base.is_null() | (same & (self.local == other.local) & (self.racy == other.racy)) {
            return *self;
        }
        let apart = self.base.expose_provenance().wrapping_sub(other.base.expose_provenance());
        let offset = self.offset.binary::<op::Add>(&Reg::scalar(apart as Word), warp);
        Self {
            offset: offset.blend(mask, &other.offset, warp),
            base: other.base,
            // Where neither is local, this stays a constant.
            local: other.local ^ (self.local ^ other.local) & mask.bits,
            depth: self.depth.min(other.depth),
            racy: self.racy | other.racy,
            far: false,
            whole: false,
        }
    }

    /// The addresses, if they are regular, with the steps that a dense access has as a constant.
    fn rows(&self, dx: Word, tile: Tile) -> Rows {
        Rows { first: self.base, dx, dy: self.offset.shape.dy, tile }
    }

    /// # Safety
    /// In each lane of `mask` the pointer is to a `T`, or to the cells of one.
    pub unsafe fn load<T: Prim>(&self, mask: &Mask, warp: Warp) -> Reg<T> {
        let (shape, bits, Warp { vectors, tile }) = (&self.offset.shape, mask.bits, warp);
        let (size, whole) = (size_of::<T>() as Word, self.whole | (bits == !0));
        // SAFETY: the caller's. Some lane is active, so an address that all lanes have is valid.
        let vector = unsafe {
            if self.is_one_variable() {
                return *self.base.cast();
            } else if self.local != 0 {
                let this = *self;
                vectors.outlined(move || {
                    let mut vector = zeros::<T>();
                    for_active(bits, |lane| {
                        set_lane::<T>(&mut vector, lane, this.load_lane::<T>(lane, tile))
                    });
                    vector
                })
            } else if shape.is_uniform() {
                return Reg::uniform(memory::load::<T>(self.base, self.racy), warp);
            } else if shape.irregular {
                cold_path();
                vectors.gather::<T>(self.base, self.offset.vector(warp), *mask)
            } else if shape.along_x & (shape.dx == size) {
                if whole {
                    vectors.load_dense::<T>(self.rows(size, tile), self.racy, self.far)
                } else {
                    cold_path();
                    vectors.load_masked::<T>(self.rows(size, tile), bits)
                }
            } else if whole & (shape.dx == 0) {
                vectors.load_groups::<T>(self.rows(0, tile), self.racy)
            } else {
                vectors.load_strided::<T>(self.rows(shape.dx, tile), bits)
            }
        };
        Reg::of_vector(vector, warp)
    }

    /// # Safety
    /// As for [`load`](Self::load), in this lane.
    unsafe fn load_lane<T: Prim>(&self, lane: usize, tile: Tile) -> Word {
        let at = self.address(lane, tile);
        // SAFETY: the caller's.
        unsafe {
            if self.is_local(lane) {
                (*at.cast::<Reg<T>>()).lane(lane, tile)
            } else {
                memory::load::<T>(at, true)
            }
        }
    }

    /// # Safety
    /// As for [`store`](Self::store), in this lane.
    unsafe fn store_lane<T: Prim>(&self, lane: usize, word: Word, warp: Warp) {
        let at = self.address(lane, warp.tile);
        // SAFETY: the caller's.
        unsafe {
            if self.is_local(lane) {
                (*at.cast::<Reg<T>>()).set_lane(lane, word, warp);
            } else {
                memory::store::<T>(at, word, true);
            }
        }
    }

    /// # Safety
    /// As for [`load`](Self::load), and the places are mutable.
    pub unsafe fn store<T: Prim>(&self, value: &Reg<T>, mask: &Mask, warp: Warp) {
        let (shape, bits, Warp { vectors, tile }) = (&self.offset.shape, mask.bits, warp);
        let (size, vector) = (size_of::<T>() as Word, value.vector(warp));
        // SAFETY: the caller's.
        unsafe {
            if self.local != 0 {
                let this = *self;
                vectors.outlined(move || {
                    for_active(bits, |index| this.store_lane::<T>(index, lane::<T>(&vector, index), warp));
                });
            } else if shape.is_uniform() {
                // The last thread wins, as it would if they took turns.
                let last = if const { !T::SCALAR_TYPE.is_float() } && value.shape.is_uniform() {
                    0
                } else {
                    (bits | 1).ilog2() as usize
                };
                memory::store::<T>(self.base, lane::<T>(&vector, last), self.racy);
            } else if shape.irregular {
                cold_path();
                vectors.scatter::<T>(self.base, self.offset.vector(warp), vector, bits);
            } else if !(shape.along_x & (shape.dx == size)) {
                vectors.store_strided::<T>(self.rows(shape.dx, tile), vector, bits);
            } else if bits == !0 {
                vectors.store_dense::<T>(self.rows(size, tile), vector, self.racy, self.far);
            } else if !self.racy & self.whole & tile.is_full_row {
                // Nothing else runs on this memory meanwhile, and lanes of one row do not overlap, so the others can put back what they find.
                let rows = self.rows(size, tile);
                let vector = vectors.select::<T>(*mask, vector, vectors.load_dense::<T>(rows, false, false));
                vectors.store_dense::<T>(rows, vector, false, false);
            } else {
                cold_path();
                vectors.store_masked::<T>(self.rows(size, tile), vector, bits);
            }
        }
    }

    /// # Safety
    /// As for [`store`](Self::store).
    pub unsafe fn atomic<T: Prim>(
        &self,
        op: AtomicOp,
        a: Reg<T>,
        b: Reg<T>,
        mask: &Mask,
        warp: Warp,
    ) -> Reg<T> {
        let (a, b, bits, vectors) = (a.vector(warp), b.vector(warp), mask.bits, warp.vectors);
        // SAFETY: the caller's.
        let old = unsafe {
            if self.local != 0 {
                let this = *self;
                slowly(move || {
                    let mut old = zeros::<T>();
                    for_active(bits, |index| {
                        let (word, a, b) = (
                            this.load_lane::<T>(index, warp.tile),
                            lane::<T>(&a, index),
                            lane::<T>(&b, index),
                        );
                        let word = if this.is_local(index) {
                            this.store_lane::<T>(index, eval::atomic(op, T::SCALAR_TYPE, word, a, b), warp);
                            word
                        } else {
                            memory::atomic::<T>(op, this.address(index, warp.tile), a, b, this.racy)
                        };
                        set_lane::<T>(&mut old, index, word);
                    });
                    old
                })
            } else if self.offset.shape.is_uniform() {
                vectors.atomic_at::<T>(op, self.base, a, b, bits, self.racy)
            } else {
                vectors.atomic::<T>(op, self.base, self.offset.vector(warp), a, b, *mask, self.racy)
            }
        };
        Reg::of_vector(old, warp)
    }

    /// # Safety
    /// In each lane of `bits` the pointer is to the cells of a pointer.
    #[inline(never)]
    pub unsafe fn gather_pointers(self, bits: u32, warp: Warp) -> Self {
        let mut all = Self::to_memory(std::ptr::null_mut(), false);
        for_active(bits, |lane| {
            // SAFETY: the caller's.
            let own = unsafe { *self.address(lane, warp.tile).cast::<Self>() };
            all = own.blend(&warp.mask(1 << lane), &all, warp);
        });
        all
    }

    /// # Safety
    /// As for [`gather_pointers`](Self::gather_pointers).
    #[inline(never)]
    pub unsafe fn scatter_pointers(self, value: Self, bits: u32, warp: Warp) {
        for_active(bits, |lane| {
            // SAFETY: the caller's.
            let cell = unsafe { &mut *self.address(lane, warp.tile).cast::<Self>() };
            *cell = value.blend(&warp.mask(1 << lane), cell, warp);
        });
    }
}
