//! One address for each thread of a warp, and accesses through that.
//!
//! The common cases are inlined: one address for all lanes, or neighbouring elements for a full warp.
//! Anything else goes lane by lane, out of line, and touches only the active lanes' addresses.

use gpu_macros::flatten;

use super::{
    register::Reg,
    shape::{Shape, Tile},
    vector::{LANES, Rows, Simd, active, collect, prefetch, set_lane, zeros},
};
use crate::{
    form::Distance,
    native::memory,
    scalar::{AtomicOp, Op, Prim, Type, Word, eval},
};

/// A lane's address is `base` plus its `offset`. All zeros points nowhere.
#[repr(C, packed)]
pub struct Pointer<I: Simd> {
    offset: Reg<I, u64>,
    pub base: *mut u8,
    /// The lanes that point at a variable's cells, where each has its own lane of a [`Reg`].
    local: u32,
    /// The outermost depth of those variables.
    pub depth: u32,
    racy: bool,
    /// Whether it is into a buffer, which may not be in the cache.
    far: bool,
}

impl<I: Simd> Clone for Pointer<I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: Simd> Copy for Pointer<I> {}

/// The lanes that take part in an access.
#[derive(Clone, Copy)]
pub struct Warp {
    pub bits: u32,
    pub tile: Tile,
}

#[flatten]
impl<I: Simd> Pointer<I> {
    pub fn to_memory(base: *mut u8, racy: bool) -> Self {
        Self { offset: Reg::uniform(0), base, local: 0, depth: u32::MAX, racy, far: false }
    }

    pub fn to_buffer(base: *mut u8, racy: bool) -> Self {
        Self { far: true, ..Self::to_memory(base, racy) }
    }

    pub fn to_cells(base: *mut u8, depth: u32) -> Self {
        Self { offset: Reg::uniform(0), base, local: !0, depth, racy: false, far: false }
    }

    /// Whether all lanes point at the cells at `base`. A uniform part of the offset is always in `base`.
    pub fn is_one_variable(self) -> bool {
        self.offset.shape.is_uniform() & (self.local == !0)
    }

    pub fn advanced(self, count: Reg<I, u64>, stride: Distance, tile: &Tile) -> Self {
        let size = if self.local == 0 { stride.memory } else { stride.local } as Word;
        let (alike, step) = ((self.local == 0) | (self.local == !0), count.shape.scaled(size, Type::U64));
        let base = self.base.wrapping_add(step.base as usize);
        if alike & count.shape.is_uniform() {
            return Self { base, ..self };
        }
        let shape = Shape::combined(Op::Add, Type::U64, self.offset.shape, Shape { base: 0, ..step });
        if alike & !shape.irregular {
            return Self { base, offset: Reg::of_shape(shape), ..self };
        }
        let (offset, local, tile) = (self.offset, self.local, *tile);
        let offset = I::outlined(move || {
            let (offset, count) = (offset.vector(&tile), count.vector(&tile));
            let moved = |lane: usize, size: usize| {
                offset.0[lane].wrapping_add(count.0[lane].wrapping_mul(size as Word))
            };
            if local == 0 && stride.memory.is_power_of_two() {
                return collect::<u64>(|lane| moved(lane, 1 << stride.memory.trailing_zeros()));
            }
            collect::<u64>(|lane| {
                moved(lane, if local >> lane & 1 == 0 { stride.memory } else { stride.local })
            })
        });
        Self { offset: Reg::of_vector(offset), ..self }
    }

    /// Lanes may point into different allocations, so the address takes whichever has been exposed.
    fn address(&self, lane: usize, tile: &Tile) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(
            self.base.expose_provenance().wrapping_add(self.offset.lane(lane, tile) as usize),
        )
    }

    fn is_local(&self, lane: usize) -> bool {
        self.local >> lane & 1 != 0
    }

    fn rows(self, tile: &Tile) -> Rows {
        let row = |group| self.base.wrapping_add(self.offset.shape.in_group(group, tile) as usize);
        [row(0), row(1), row(2), row(3)]
    }

    /// Whether the lanes of each group are neighbouring `T`s in memory.
    fn is_dense<T>(self) -> bool {
        let shape = self.offset.shape;
        (self.local == 0) & !shape.irregular & shape.along_x & (shape.dx == size_of::<T>() as Word)
    }

    /// `self` in the lanes of `warp`, and `other` in the rest.
    pub fn blend(self, warp: Warp, other: Self) -> Self {
        let same =
            (self.base == other.base) & self.offset.shape.is_uniform() & other.offset.shape.is_uniform();
        if other.base.is_null() | (same & (self.local == other.local) & (self.racy == other.racy)) {
            return self;
        }
        let offset = I::outlined(move || {
            let address =
                |lane| if warp.bits >> lane & 1 != 0 { &self } else { &other }.address(lane, &warp.tile);
            collect::<u64>(|lane| address(lane).addr().wrapping_sub(other.base.addr()) as Word)
        });
        // Where neither is local, this stays a constant.
        let local = other.local ^ (self.local ^ other.local) & warp.bits;
        Self {
            offset: Reg::of_vector(offset),
            base: other.base,
            local,
            depth: self.depth.min(other.depth),
            racy: self.racy | other.racy,
            far: false,
        }
    }

    /// # Safety
    /// In each active lane the pointer is to a `T`, or to the cells of one.
    pub unsafe fn load<T: Prim>(self, warp: Warp) -> Reg<I, T> {
        let shape = self.offset.shape;
        // SAFETY: the caller's. Some lane is active, so an address that all lanes have is valid.
        unsafe {
            if self.is_one_variable() {
                return *self.base.cast();
            }
            if shape.is_uniform() & (self.local == 0) {
                return Reg::uniform(memory::load::<T>(self.base, self.racy));
            }
            let (full, rows, racy) = (warp.bits == !0, self.rows(&warp.tile), self.racy);
            let in_memory = (self.local == 0) & !shape.irregular;
            Reg::of_vector(if full & self.is_dense::<T>() {
                if self.far {
                    prefetch::<T>(rows);
                }
                I::load_rows::<T>(rows, racy)
            } else if full & in_memory & !shape.along_x {
                let load = |row: *mut u8| memory::load::<T>(row, racy);
                I::splat_groups::<T>([load(rows[0]), load(rows[1]), load(rows[2]), load(rows[3])])
            } else if const { I::MASKS_LOADS && size_of::<T>() == 4 } && self.is_dense::<T>() {
                I::load_strided::<T>(rows, size_of::<T>(), warp.bits)
            } else if in_memory {
                let (step, bits) = (shape.dx as usize, warp.bits);
                I::rarely(move || I::load_strided::<T>(rows, step, bits))
            } else {
                I::outlined(move || self.gather::<T>(&warp))
            })
        }
    }

    /// # Safety
    /// As for [`load`](Self::load).
    unsafe fn gather<T: Prim>(&self, warp: &Warp) -> super::vector::Vector<T> {
        let (mut vector, tile) = (zeros::<T>(), &warp.tile);
        // SAFETY: the caller's.
        unsafe {
            if self.local == 0 {
                let (offsets, base) = (self.offset.vector(tile), self.base.expose_provenance());
                let load = |lane: usize| {
                    memory::load::<T>(
                        std::ptr::with_exposed_provenance(base.wrapping_add(offsets.0[lane] as usize)),
                        true,
                    )
                };
                if warp.bits == !0 {
                    return collect::<T>(load);
                }
                active(warp.bits).for_each(|lane| set_lane::<T>(&mut vector, lane, load(lane)));
            } else {
                active(warp.bits)
                    .for_each(|lane| set_lane::<T>(&mut vector, lane, self.load_lane::<T>(lane, tile)));
            }
        }
        vector
    }

    /// # Safety
    /// As for [`load`](Self::load), in this lane.
    unsafe fn load_lane<T: Prim>(&self, lane: usize, tile: &Tile) -> Word {
        let at = self.address(lane, tile);
        // SAFETY: the caller's.
        unsafe {
            if self.is_local(lane) {
                (*at.cast::<Reg<I, T>>()).lane(lane, tile)
            } else {
                memory::load::<T>(at, true)
            }
        }
    }

    /// # Safety
    /// As for [`load`](Self::load), and the places are mutable.
    pub unsafe fn store<T: Prim>(self, value: Reg<I, T>, warp: Warp) {
        let vector = value.vector(&warp.tile);
        // SAFETY: the caller's.
        unsafe {
            let (rows, shape) = (self.rows(&warp.tile), self.offset.shape);
            if (warp.bits == !0) & self.is_dense::<T>() {
                if self.far {
                    prefetch::<T>(rows);
                }
                return I::store_rows::<T>(rows, vector, self.racy);
            }
            if (self.local == 0) & !shape.irregular {
                let (step, bits) = (shape.dx as usize, warp.bits);
                return I::rarely(move || I::store_strided::<T>(rows, step, bits, vector));
            }
            I::outlined(move || {
                let (offsets, base) = (self.offset.vector(&warp.tile), self.base.expose_provenance());
                for lane in active(warp.bits) {
                    let at: *mut u8 =
                        std::ptr::with_exposed_provenance_mut(base.wrapping_add(offsets.0[lane] as usize));
                    let word = super::vector::lane::<T>(&vector, lane);
                    if self.is_local(lane) {
                        (*at.cast::<Reg<I, T>>()).set_lane(lane, word, &warp.tile);
                    } else {
                        memory::store::<T>(at, word, true);
                    }
                }
            });
        }
    }

    /// # Safety
    /// As for [`store`](Self::store).
    pub unsafe fn atomic<T: Prim>(self, op: AtomicOp, a: Reg<I, T>, b: Reg<I, T>, warp: Warp) -> Reg<I, T> {
        Reg::of_vector(I::outlined(move || {
            let (mut old, tile) = (zeros::<T>(), &warp.tile);
            // The commonest gets a loop with no choices in it.
            if op == AtomicOp::Add && self.local == 0 && !self.racy {
                let (offsets, terms, base) =
                    (self.offset.vector(tile), a.vector(tile), self.base.expose_provenance());
                for lane in active(warp.bits) {
                    let at =
                        std::ptr::with_exposed_provenance_mut(base.wrapping_add(offsets.0[lane] as usize));
                    let term = super::vector::lane::<T>(&terms, lane);
                    // SAFETY: the caller's.
                    set_lane::<T>(&mut old, lane, unsafe {
                        memory::atomic::<T>(AtomicOp::Add, at, term, 0, false)
                    });
                }
                return old;
            }
            for lane in active(warp.bits) {
                let (at, a, b) = (self.address(lane, tile), a.lane(lane, tile), b.lane(lane, tile));
                // SAFETY: the caller's.
                let word = unsafe {
                    if self.is_local(lane) {
                        let word = self.load_lane::<T>(lane, tile);
                        (*at.cast::<Reg<I, T>>()).set_lane(
                            lane,
                            eval::atomic(op, T::SCALAR_TYPE, word, a, b),
                            tile,
                        );
                        word
                    } else {
                        memory::atomic::<T>(op, at, a, b, self.racy)
                    }
                };
                set_lane::<T>(&mut old, lane, word);
            }
            old
        }))
    }

    /// # Safety
    /// In each active lane the pointer is to the cells of a pointer.
    pub unsafe fn gather_pointers(self, warp: Warp) -> Self {
        I::outlined(move || {
            active(warp.bits).fold(Self::to_memory(std::ptr::null_mut(), false), |others, lane| {
                // SAFETY: the caller's.
                let own = unsafe { *self.address(lane, &warp.tile).cast::<Self>() };
                own.blend(Warp { bits: 1 << lane, ..warp }, others)
            })
        })
    }

    /// # Safety
    /// As for [`gather_pointers`](Self::gather_pointers).
    pub unsafe fn scatter_pointers(self, value: Self, warp: Warp) {
        I::outlined(move || {
            for lane in (0..LANES).filter(|lane| warp.bits >> lane & 1 != 0) {
                // SAFETY: the caller's.
                let cell = unsafe { &mut *self.address(lane, &warp.tile).cast::<Self>() };
                *cell = value.blend(Warp { bits: 1 << lane, ..warp }, *cell);
            }
        });
    }
}
