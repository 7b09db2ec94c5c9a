//! Control flow and variables for a warp.
//!
//! Threads that exit a region wait at its end. An assignment must keep their lanes only if they will wake
//! up within the variable's scope. Regions and variables are numbered by their depth, and `floor` is the
//! deepest region at which threads may be waiting, so that is the case just when the variable is above the
//! floor. Otherwise it is overwritten, and keeps its shape. The floor depends only on shapes, never on
//! which lanes happen to be active, so it too is a constant to LLVM.

use std::{
    cell::Cell,
    hint::cold_path,
    ptr,
    sync::atomic::{Ordering, fence},
};

use gpu_compiler::{
    Geometry, Message, Passing, Site,
    ir::{Coordinate, Shuffle},
    scalar::{AtomicOp, Operation, Word, op},
};
use gpu_intrinsics::__private::{Distance, Entry, Machine, Mark, Prim, Seat, Storage, Value};
use gpu_macros::flatten;

use super::{
    arguments::Arguments,
    dispatch::Vectors,
    pointer::{Pointer, slowly},
    register::{Reg, Warp},
    shape::{Shape, Tile},
    vector::{Mask, for_active, is_halved},
};
use crate::native::{
    fiber::Fiber,
    lanes::retype,
    ring::{self, Turn},
    tiles::{Position, Run},
};

pub struct Lanes {
    /// The active lanes, if any are `alive`.
    mask: Mask,
    alive: bool,
    depth: u32,
    floor: u32,
    site: Site,
    mark: Mark,
    /// The lanes that are threads.
    threads: u32,
    warp: Warp,
    position: Position,
    geometry: Geometry,
    /// These outlive the machine, whatever their types say.
    arguments: &'static Arguments,
    fiber: &'static Fiber<'static>,
    turn: Option<&'static Turn>,
    /// What the first few calls of [`Machine::shared`] gave the last warp, and how many this one has made.
    allocations: &'static Allocations,
    allocated: usize,
}

type Allocations = [Cell<(usize, *mut u8)>; 4];

pub struct Region {
    entered: Mask,
    waiting: Mask,
    /// Whether all active lanes have exited to it at some point.
    reached: bool,
    depth: u32,
    floor: u32,
}

#[derive(Clone, Copy)]
pub struct Local {
    address: *mut u8,
    depth: u32,
}

#[flatten]
pub fn run<E: Entry>(vectors: Vectors, in_rows: bool, fiber: &Fiber, run: &Run) {
    let (arguments, allocations) = (Arguments::new(E::PARAMETERS, fiber), Allocations::default());
    // SAFETY: the machines end before this function does.
    let (fiber, arguments, allocations) = unsafe {
        (&*ptr::from_ref(fiber).cast::<Fiber>(), &*ptr::from_ref(&arguments), &*ptr::from_ref(&allocations))
    };
    let warp = Warp { vectors, tile: Tile::new(fiber.job.tile, in_rows) };
    let (threads, geometry, turn) = (warp.tile.covering(run.first.active), fiber.job.geometry, fiber.turn);
    fiber.for_each_tile_of(run, |position| {
        let (mask, site, mark) = (warp.mask(threads), E::SITE, typeid::of::<()>);
        E::run(&mut Lanes {
            mask,
            alive: true,
            depth: 0,
            floor: 0,
            site,
            mark,
            threads,
            warp,
            position,
            geometry,
            arguments,
            fiber,
            turn,
            allocations,
            allocated: 0,
        });
    });
}

#[flatten]
impl Lanes {
    /// Faults unless the whole warp is here.
    fn muster(&self) {
        if self.mask.bits != !0 {
            self.fiber.fail(self.site, Message::DIVERGENT_WARP, &[]);
        }
    }

    /// Checks an index, and returns whether it is seen to be in range in the inactive lanes too.
    fn check_range(&self, index: &Reg<usize>, len: &Reg<usize>) -> bool {
        let (fiber, site, bits, warp) = (self.fiber, self.site, self.mask.bits, self.warp);
        let (shape, limit) = (index.shape, len.shape.base);
        if shape.irregular | !len.shape.is_uniform() {
            cold_path();
            let outside = if len.shape.is_uniform() {
                warp.vectors.out_of_range(index.vector(warp), limit, self.mask)
            } else {
                warp.vectors.compare::<op::Ge, usize>(index.vector(warp), len.vector(warp)).bits
            };
            if bits & outside != 0 {
                fail(fiber, site, Message::INDEX, &[retype(*len), retype(*index)], bits & outside, warp.tile);
            }
            return false;
        }
        if shape.is_uniform() {
            if shape.base >= limit {
                fiber.fail(site, Message::INDEX, &[limit, shape.base]);
            }
            return true;
        }
        // In a loop, all of this but the last comparison is usually the same on every pass.
        let (below, span, known) = shape.spread(warp.tile);
        if shape.base.wrapping_sub(below) < if known { limit.saturating_sub(span) } else { 0 } {
            return true;
        }
        cold_path();
        let Shape { base, dx, dy, .. } = shape;
        let failed = bits & warp.vectors.outside(base, dx, dy, limit, warp.tile);
        if failed != 0 {
            fail_in_range(fiber, site, [base, dx, dy, limit], failed, warp.tile);
        }
        false
    }
}

/// Faults in the first of the lanes that have `failed`.
#[cold]
#[inline(never)]
fn fail(fiber: &Fiber, site: Site, message: Message, words: &[Reg<u64>], failed: u32, tile: Tile) -> ! {
    // A fiber's frames must own nothing when it stops.
    let mut scalars = [0; Message::MAX_WORDS];
    for (scalar, word) in scalars.iter_mut().zip(words) {
        *scalar = word.lane(failed.trailing_zeros() as usize, tile);
    }
    fiber.fail(site, message, &scalars)
}

#[cold]
#[inline(never)]
fn fail_in_range(fiber: &Fiber, site: Site, [base, dx, dy, len]: [Word; 4], failed: u32, tile: Tile) -> ! {
    fiber.fail(site, Message::INDEX, &[len, tile.in_lane(failed.trailing_zeros() as usize, base, dx, dy)])
}

impl Storage for Lanes {
    type Reg<T: Prim> = Reg<T>;
    type Ptr = Pointer;
    type Block<C: Copy> = C;
}

#[flatten]
impl Machine for Lanes {
    type Cells = Self;
    type Local = Local;
    type Region = Region;

    fn locate(&mut self, site: Site) {
        self.site = site;
    }

    fn site(&self) -> Site {
        self.site
    }

    fn constant<T: Prim>(&mut self, value: T) -> Reg<T> {
        Reg::uniform(value.into_scalar_word(), self.warp)
    }

    fn unary<O: Operation, T: Prim>(&mut self, a: Reg<T>) -> Reg<T> {
        a.unary::<O>(self.warp)
    }

    fn binary<O: Operation, T: Prim>(&mut self, a: Reg<T>, b: Reg<T>) -> Reg<T> {
        a.binary::<O>(&b, self.warp)
    }

    fn compare<O: Operation, T: Prim>(&mut self, a: Reg<T>, b: Reg<T>) -> Reg<bool> {
        a.compare::<O>(&b, self.warp)
    }

    fn mul_add<T: Prim>(&mut self, a: Reg<T>, b: Reg<T>, c: Reg<T>) -> Reg<T> {
        let warp = self.warp;
        Reg::of_vector(warp.vectors.mul_add::<T>(a.vector(warp), b.vector(warp), c.vector(warp)), warp)
    }

    fn select<T: Prim>(&mut self, test: Reg<bool>, a: Reg<T>, b: Reg<T>) -> Reg<T> {
        // An index that is clamped or wrapped around keeps its shape in all but a few warps.
        let is_index = const { is_halved::<T>() } && !(a.shape.irregular | b.shape.irregular);
        let (bits, active) = (test.bits(), self.mask.bits);
        match () {
            () if !test.shape.irregular => {
                if test.shape.base != 0 {
                    a
                } else {
                    b
                }
            }
            () if is_index && bits & active == active => a,
            () if is_index && bits & active == 0 => b,
            () => a.blend(&test.mask(self.warp), &b, self.warp),
        }
    }

    fn cast<A: Prim, B: Prim>(&mut self, a: Reg<A>) -> Reg<B> {
        a.cast(self.warp)
    }

    fn reinterpret<A: Prim, B: Prim>(&mut self, a: Reg<A>) -> Reg<B> {
        a.reinterpret(self.warp)
    }

    fn enter(&mut self) -> Region {
        self.depth += 1;
        Region {
            entered: self.mask,
            waiting: Mask::EMPTY,
            reached: false,
            depth: self.depth,
            floor: self.floor,
        }
    }

    fn enter_loop(&mut self) -> Region {
        self.enter()
    }

    fn repeats(&mut self) -> bool {
        true
    }

    fn exit(&mut self, region: &mut Region) {
        region.waiting = self.warp.logic::<op::BitOr>(&region.waiting, &self.mask);
        (region.reached, self.alive) = (true, false);
    }

    fn exit_unless(&mut self, test: Reg<bool>, region: &mut Region) -> bool {
        if test.shape.irregular {
            (self.mask, region.waiting) = self.warp.split(&self.mask, &test.mask(self.warp), &region.waiting);
            (self.alive, self.floor) = (self.mask.bits != 0, self.floor.max(region.depth));
        } else if test.shape.base == 0 {
            self.exit(region);
        }
        self.alive
    }

    fn leave(&mut self, region: Region, escape: Option<&Region>) -> bool {
        self.depth = region.depth - 1;
        let Some(escape) = escape else {
            (self.mask, self.alive, self.floor) = (region.entered, true, region.floor);
            return true;
        };
        // While some lanes waited here, an exit to an outer region took only the others.
        if self.floor >= region.depth {
            self.floor = region.floor.max(escape.depth);
        }
        self.mask = if self.alive {
            self.warp.logic::<op::BitOr>(&self.mask, &region.waiting)
        } else {
            region.waiting
        };
        self.alive |= region.reached | (region.waiting.bits != 0);
        self.alive
    }

    fn count_to(&mut self, count: usize, mut body: impl FnMut(&mut Self, Reg<usize>)) {
        let mut index = 0;
        while index < count {
            body(self, Reg::scalar(index as Word));
            index += 1;
        }
    }

    fn new_cell<T: Prim>(&mut self, slot: *mut Reg<T>, value: Reg<T>) -> Local {
        // SAFETY: the form passes room for a register.
        unsafe { *slot = value };
        self.open_block(slot)
    }

    fn new_block<T: Value, C: Copy>(&mut self, slot: *mut C) -> Local {
        // SAFETY: the form passes room for a `C`, and all zeros is a value of every cell.
        unsafe { slot.write_bytes(0, 1) };
        self.open_block(slot)
    }

    fn open_block<C: Copy>(&mut self, slot: *mut C) -> Local {
        Local { address: slot.cast(), depth: self.depth }
    }

    fn read_block<C: Copy>(&mut self, local: Local) -> C {
        // SAFETY: a local is the address of cells of the type that the form asks for.
        unsafe { *local.address.cast() }
    }

    fn claim(&mut self, local: Local) -> Local {
        self.open_block(local.address)
    }

    fn local_field(&mut self, local: Local, offset: usize) -> Local {
        Local { address: local.address.wrapping_add(offset), ..local }
    }

    fn local_element(&mut self, local: Local, index: Reg<usize>, stride: usize) -> Local {
        self.local_field(local, index.shape.base as usize * stride)
    }

    fn load_local<T: Prim>(&mut self, local: Local) -> Reg<T> {
        self.read_block(local)
    }

    fn store_local<T: Prim, const FRESH: bool>(&mut self, local: Local, mut value: Reg<T>) {
        // An index that is stepped in a loop, such as a grid-stride one, can keep its shape for as long as
        // every thread is still there. That is worth finding out at run time.
        let all_here = const { is_halved::<T>() } && !value.shape.irregular && self.mask.bits == self.threads;
        if !FRESH && local.depth < self.floor && !all_here {
            let old = self.read_block(local);
            value = value.blend(&self.mask, &old, self.warp);
        }
        self.new_cell(local.address.cast(), value);
    }

    fn load_local_pointer(&mut self, local: Local) -> Pointer {
        self.read_block(local)
    }

    fn store_local_pointer<const FRESH: bool>(&mut self, local: Local, mut value: Pointer) {
        if !FRESH && local.depth < self.floor {
            let old = self.read_block(local);
            value = value.blend(&self.mask, &old, self.warp);
        }
        // SAFETY: as in `read_block`.
        unsafe { *local.address.cast() = value };
    }

    fn address(&mut self, local: Local) -> Pointer {
        Pointer::to_cells(local.address, local.depth)
    }

    fn assume_local(&mut self, pointer: Pointer) -> Local {
        Local { address: pointer.base, depth: pointer.depth }
    }

    fn field(&mut self, pointer: Pointer, offset: Distance) -> Pointer {
        pointer.field(offset, self.warp)
    }

    fn element(&mut self, pointer: Pointer, index: Reg<usize>, stride: Distance) -> Pointer {
        pointer.element(retype(&index), stride, false, self.warp)
    }

    fn checked_element(
        &mut self,
        pointer: Pointer,
        index: Reg<usize>,
        len: Reg<usize>,
        stride: Distance,
    ) -> Pointer {
        let inside = self.check_range(&index, &len);
        pointer.element(retype(&index), stride, inside, self.warp)
    }

    fn load<T: Prim>(&mut self, pointer: Pointer) -> Reg<T> {
        // SAFETY: the form has checked every index on the way to this address, in the active lanes.
        unsafe { pointer.load(&self.mask, self.warp) }
    }

    fn store<T: Prim>(&mut self, pointer: Pointer, value: Reg<T>) {
        if pointer.is_one_variable() {
            let local = self.assume_local(pointer);
            return self.store_local::<T, false>(local, value);
        }
        // SAFETY: as in `load`, and rustc has checked that the place is mutable.
        unsafe { pointer.store(&value, &self.mask, self.warp) }
    }

    fn load_pointer(&mut self, pointer: Pointer) -> Pointer {
        let local = self.assume_local(pointer);
        if pointer.is_one_variable() {
            self.read_block(local)
        } else {
            // SAFETY: as in `load`.
            unsafe { pointer.gather_pointers(self.mask.bits, self.warp) }
        }
    }

    fn store_pointer(&mut self, pointer: Pointer, value: Pointer) {
        if pointer.is_one_variable() {
            let local = self.assume_local(pointer);
            return self.store_local_pointer::<false>(local, value);
        }
        // SAFETY: as in `store`.
        unsafe { pointer.scatter_pointers(value, self.mask.bits, self.warp) }
    }

    fn atomic<T: Prim>(&mut self, op: AtomicOp, at: Pointer, a: Reg<T>, b: Reg<T>) -> Reg<T> {
        // SAFETY: as in `store`.
        unsafe { at.atomic(op, a, b, &self.mask, self.warp) }
    }

    fn argument<T: Value>(&mut self, index: usize, passing: Passing) -> Pointer {
        match passing {
            Passing::Shared => Pointer::to_memory(self.fiber.shared_argument(index), false),
            Passing::Value if const { T::IS_SCALAR } => {
                Pointer::to_memory(self.arguments.scalar(index, self.fiber), false)
            }
            _ => Pointer::to_buffer(
                self.arguments.get(index, self.fiber).address,
                matches!(passing, Passing::Global { mutable: true, .. }),
            ),
        }
    }

    fn extent(&mut self, index: usize, axis: usize) -> Reg<usize> {
        Reg::scalar(self.arguments.get(index, self.fiber).extents[axis] as Word)
    }

    fn table<T: Value>(&mut self, values: &[T]) -> Pointer {
        Pointer::to_memory(values.as_ptr().cast_mut().cast(), false)
    }

    fn lasting_slot<C>(&mut self, mark: Mark) -> *mut C {
        self.fiber.lasting(mark, size_of::<C>()).cast()
    }

    fn mark(&mut self, mark: Mark) {
        self.mark = mark;
    }

    fn shared<T: Value>(&mut self) -> Pointer {
        // Marks that have one address are equal.
        let (place, remembered) = (self.mark as usize, self.allocations.get(self.allocated));
        self.allocated += 1;
        let address = match remembered.map(Cell::get) {
            Some((known, address)) if known == place => address,
            _ => {
                cold_path();
                let address = self.fiber.shared(self.mark, size_of::<T>());
                remembered.inspect(|cell| cell.set((place, address)));
                address
            }
        };
        Pointer::to_memory(address, false)
    }

    fn coordinate(&mut self, coordinate: Coordinate, axis: usize) -> Reg<usize> {
        let per_thread = matches!(coordinate, Coordinate::ThreadIdx | Coordinate::GlobalId);
        let (along_x, along_y) = (per_thread && axis == 0, per_thread && axis == 1);
        // No coordinate has these bits. LLVM then sees that adding the lanes' steps does not wrap.
        let mut base = self.position.coordinate(&self.geometry, coordinate, axis) as Word;
        if per_thread {
            base &= if coordinate == Coordinate::ThreadIdx { 0xffff } else { Word::MAX >> 1 };
        }
        Reg::of_shape(Shape {
            base,
            dx: along_x.into(),
            dy: along_y.into(),
            along_x,
            along_y,
            irregular: false,
        })
    }

    fn barrier(&mut self) {
        if self.mask.bits != self.threads {
            self.fiber.diverge(self.site);
        }
        if ring::IS_AVAILABLE {
            // SAFETY: lanes wait only at barriers, so where there are rings they are always in one.
            let turn = unsafe { self.turn.unwrap_unchecked() };
            self.turn = Some(self.fiber.wait_in_ring(turn, Some(self.site)));
        } else {
            self.fiber.barrier(self.site);
        }
    }

    fn fence(&mut self) {
        fence(Ordering::SeqCst);
    }

    fn shuffle<T: Prim>(&mut self, shuffle: Shuffle, value: Reg<T>, by: Reg<u32>) -> Reg<T> {
        self.muster();
        super::warp::shuffle(shuffle, value, by, self.warp)
    }

    fn ballot(&mut self, test: Reg<bool>) -> Reg<u32> {
        self.muster();
        Reg::uniform(test.bits().into(), self.warp)
    }

    fn warp_barrier(&mut self) {
        self.muster();
    }

    fn seat(&mut self, seat: Seat) -> Reg<u32> {
        super::warp::seat(seat, self.position.thread, self.geometry.block, self.warp)
    }

    fn check<const N: usize>(&mut self, test: Reg<bool>, message: Message, words: [Reg<u64>; N]) {
        let failed = self.mask.bits & !test.bits();
        if failed != 0 {
            fail(self.fiber, self.site, message, &{ words }, failed, self.warp.tile);
        }
    }

    fn print<const N: usize>(&mut self, message: Message, words: [Reg<u64>; N]) {
        let (fiber, bits, tile) = (self.fiber, self.mask.bits, self.warp.tile);
        slowly(move || {
            for_active(bits, |lane| {
                fiber.job.print(&message.text(&words.each_ref().map(|word| word.lane(lane, tile))))
            });
        });
    }
}
