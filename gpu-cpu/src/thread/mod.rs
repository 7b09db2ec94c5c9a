//! The thread machine, which runs the native Rust that the macro wrote, one thread at a time.
//!
//! It serves the emulator, `no_simd` kernels, those with spin loops, and hosts for which no code is generated. Every
//! kernel compiles its methods again, so they do little besides calling code that is not generic.

mod memory;
mod watched;

use std::sync::atomic::{Ordering, fence};

use gpu_compiler::{
    Message, Passing, Site,
    ir::{Coordinate, Shuffle},
    scalar::{AtomicOp, Op, Operation, Type, Word, eval},
};
use gpu_intrinsics::in_kernels::{
    Code, Direct, Distance, Entry, Frame, Machine, Mark, Prim, Storage, Val, Value, in_memory, invoke,
    mark_of, write_host_values,
};
use gpu_macros::inline_all;

use crate::{
    emulator::{Checks, Emulator, Watcher},
    fiber::Fiber,
    position::{Position, ThreadId},
    rendezvous::{Halt, Member, Warps},
    spin_loops::{Spinner, Waiters},
};

/// What the threads of a fiber run in.
pub struct Surroundings<'a> {
    pub fiber: &'a Fiber<'a>,
    pub warps: &'a Warps,
    /// If the kernel has spin loops.
    pub waiters: Option<&'a Waiters<'a>>,
    pub emulator: Option<&'a Emulator>,
}

/// Unless it is `WATCHED`, it has neither a spinner nor a watcher, and LLVM leaves plain scalar code.
#[derive(Clone, Copy)]
pub struct Thread<const WATCHED: bool> {
    /// All that it borrows outlives it, whatever the types say.
    fiber: &'static Fiber<'static>,
    warps: &'static Warps,
    position: Position,
    alive: bool,
    site: Site,
    mark: Mark,
    /// A hash of the calls in progress and of the passes made through the loops around them, and [`OWN_CODE`].
    calls: usize,
    uses_warps: bool,
    /// If the kernel has spin loops.
    spinner: Option<Spinner<'static>>,
    /// Whether that wants to see what the thread computes.
    is_followed: bool,
    /// Whether it or the watcher wants to see floats. Each test for that slows all kernels down, so there is one.
    shows_floats: bool,
    /// On the emulator, with the checks that were asked for.
    watcher: Option<Watcher<'static>>,
    checks: Checks,
}

/// Says that the current function is the user's. Only those locate themselves, and do before each operator.
const OWN_CODE: usize = 1;
const MIXER: usize = 0x9e37_79b9_7f4a_7c15;

#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
enum Space {
    Local,
    ReadOnly,
    /// Memory that no other core writes.
    Shared,
    Racy,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    address: *mut u8,
    space: Space,
}

#[derive(Clone, Copy)]
pub struct Region {
    /// Whether the thread has exited to it.
    exited: bool,
    /// For a loop, the thread's `calls` before it.
    calls: Option<usize>,
}

pub fn start_watched<E: Entry>(surroundings: &Surroundings) {
    run_watched(surroundings, |thread| E::run(thread));
}

fn run_watched(surroundings: &Surroundings, kernel: fn(&mut Thread<true>)) {
    // SAFETY: the machines end before this function does.
    let (mut first, &Surroundings { fiber, waiters, emulator, .. }) = unsafe { Thread::new(surroundings) };
    first.checks = emulator.map(|emulator| emulator.checks).unwrap_or_default();
    first.shows_floats = first.checks.non_finite;
    fiber.for_each_thread(|position| {
        let spinner = waiters.map(|waiters| Spinner::start(fiber, waiters, &position));
        let watcher = emulator.map(|emulator| Watcher::start(emulator, fiber, &position));
        let mut thread = Thread { position, spinner, watcher, ..first };
        kernel(&mut thread);
        thread.leave_warp(Halt::End);
        thread.watcher().inspect(|watcher| watcher.finish());
    });
}

pub fn start_unwatched<E: Entry>(surroundings: &Surroundings) {
    // SAFETY: the machines end before this function does.
    let (first, _) = unsafe { Thread::<false>::new(surroundings) };
    first.fiber.for_each_thread(|position| {
        let mut thread = Thread { position, ..first };
        E::run(&mut thread);
        thread.leave_warp(Halt::End);
    });
}

#[inline_all]
impl<const WATCHED: bool> Thread<WATCHED> {
    /// # Safety
    /// Neither result is used once the surroundings are gone.
    unsafe fn new(surroundings: &Surroundings) -> (Self, &'static Surroundings<'static>) {
        // SAFETY: the caller's.
        let surroundings =
            unsafe { std::mem::transmute::<&Surroundings, &Surroundings<'static>>(surroundings) };
        let &Surroundings { fiber, warps, .. } = surroundings;
        let thread = Self {
            fiber,
            warps,
            position: Position::default(),
            alive: true,
            site: fiber.launch.program.signature().site,
            mark: typeid::of::<()>,
            calls: 0,
            uses_warps: fiber.launch.program.facts().uses_warps,
            spinner: None,
            is_followed: false,
            shows_floats: false,
            watcher: None,
            checks: Checks::default(),
        };
        (thread, surroundings)
    }

    fn leave_loop(&mut self, calls: usize) {
        self.calls = calls | self.calls & OWN_CODE;
        if let Some(spinner) = self.spinner() {
            spinner.leave_loop();
        }
    }

    fn member(&self) -> Member<'static> {
        Member {
            fiber: self.fiber,
            warps: self.warps,
            thread: ThreadId::at(&self.position, &self.fiber.launch.geometry),
        }
    }

    /// Tells the warp that this thread will not come to an operation that others may be waiting at.
    fn leave_warp(&self, halt: Halt) {
        if self.uses_warps {
            self.member().arrive(halt, 0);
        }
    }

    /// Leaves a word for the warp, and reads those of all its lanes. The last thread to come calls `complete`.
    #[inline(never)]
    fn exchange(
        &self,
        word: Word,
        complete: impl FnOnce(),
        read: impl FnOnce(&[Word], usize) -> Word,
    ) -> Word {
        if let Some(spinner) = self.spinner() {
            spinner.pause();
        }
        let member = self.member();
        let (round, is_last) = member.arrive(Halt::Operation(self.site, self.calls | OWN_CODE), word);
        if is_last {
            complete();
        }
        let result = member.gather(round, |words| read(words, member.lane()));
        if let Some(spinner) = self.spinner() {
            spinner.observe(self.site, 0, result);
        }
        result
    }
}

impl<const WATCHED: bool> Storage for Thread<WATCHED> {
    type Reg<T: Prim> = T;
    type Ptr = Pointer;
    type Block<C: Copy> = C;
}

#[inline_all]
#[expect(clippy::not_unsafe_ptr_arg_deref, reason = "only lowered code is ever given a machine")]
impl<const WATCHED: bool> Machine for Thread<WATCHED> {
    type Cells = Self;
    type Local = *mut u8;
    type Region = Region;

    #[inline(always)]
    fn locate(&mut self, site: Site) {
        self.site = site;
        self.calls |= OWN_CODE;
    }

    #[inline(always)]
    fn constant<T: Prim>(&mut self, value: T) -> T {
        value
    }

    fn unary<O: Operation, T: Prim>(&mut self, a: T) -> T {
        let a = a.into_scalar_word();
        self.computed(Some(O::OP), [a], eval::unary(O::OP, T::SCALAR_TYPE, a))
    }

    fn binary<O: Operation, T: Prim>(&mut self, a: T, b: T) -> T {
        let (a, b) = (a.into_scalar_word(), b.into_scalar_word());
        self.computed(Some(O::OP), [a, b], eval::binary(O::OP, T::SCALAR_TYPE, a, b))
    }

    fn compare<O: Operation, T: Prim>(&mut self, a: T, b: T) -> bool {
        eval::compare(O::OP, T::SCALAR_TYPE, a.into_scalar_word(), b.into_scalar_word())
    }

    fn mul_add<T: Prim>(&mut self, a: T, b: T, c: T) -> T {
        let (a, b, c) = (a.into_scalar_word(), b.into_scalar_word(), c.into_scalar_word());
        self.computed(None, [a, b, c], eval::mul_add(T::SCALAR_TYPE, a, b, c))
    }

    #[inline(always)]
    fn select<T: Prim>(&mut self, test: bool, a: T, b: T) -> T {
        if test { a } else { b }
    }

    #[inline(always)]
    fn cast<A: Prim, B: Prim>(&mut self, a: A) -> B {
        if const { A::SCALAR_TYPE as u8 == B::SCALAR_TYPE as u8 } {
            B::from_scalar_word(a.into_scalar_word())
        } else {
            let result = eval::cast(A::SCALAR_TYPE, B::SCALAR_TYPE, a.into_scalar_word());
            if const { matches!((A::SCALAR_TYPE, B::SCALAR_TYPE), (Type::F64, Type::F32)) }
                && let Some(watcher) = self.float_watcher()
            {
                watcher.float(self.site, None, Type::F64, &[a.into_scalar_word()], Type::F32, result);
            }
            B::from_scalar_word(result)
        }
    }

    #[inline(always)]
    fn reinterpret<A: Prim, B: Prim>(&mut self, a: A) -> B {
        B::from_scalar_word(a.into_scalar_word())
    }

    #[inline(always)]
    fn enter(&mut self) -> Region {
        Region { exited: false, calls: None }
    }

    #[inline(always)]
    fn enter_loop(&mut self) -> Region {
        if let Some(spinner) = self.spinner() {
            spinner.enter_loop();
        }
        Region { exited: false, calls: Some(self.calls) }
    }

    #[inline(always)]
    fn repeats(&mut self) -> bool {
        if let Some(spinner) = self.spinner() {
            self.is_followed = spinner.repeat();
            self.shows_floats = self.is_followed || self.checks.non_finite;
        }
        self.calls = (self.calls | OWN_CODE).wrapping_mul(MIXER) & !OWN_CODE | self.calls & OWN_CODE;
        true
    }

    #[inline(always)]
    fn exit(&mut self, region: &mut Region) {
        (region.exited, self.alive) = (true, false);
    }

    #[inline(always)]
    fn exit_unless(&mut self, test: bool, region: &mut Region) -> bool {
        (region.exited, self.alive) = (!test, test);
        test
    }

    #[inline(always)]
    fn leave(&mut self, region: Region) -> bool {
        if let Some(calls) = region.calls {
            self.leave_loop(calls);
        }
        self.alive |= region.exited;
        self.alive
    }

    fn count_to(&mut self, count: usize, mut body: impl FnMut(&mut Self, usize)) {
        (0..count).for_each(|index| body(self, index));
    }

    #[inline(always)]
    fn new_cell<T: Prim>(&mut self, slot: *mut T, value: T) -> *mut u8 {
        // SAFETY: lowered code passes room for a `T`.
        unsafe { *slot = value };
        slot.cast()
    }

    #[inline(always)]
    fn new_block<T: Value, C: Copy>(&mut self, slot: *mut C) -> *mut u8 {
        // SAFETY: lowered code passes room for a `C`, and all zeros is a value of every cell.
        unsafe { slot.write_bytes(0, 1) };
        slot.cast()
    }

    #[inline(always)]
    fn open_block<C: Copy>(&mut self, slot: *mut C) -> *mut u8 {
        slot.cast()
    }

    #[inline(always)]
    fn read_block<C: Copy>(&mut self, local: *mut u8) -> C {
        // SAFETY: a local is the address of cells of the type that lowered code asks for.
        unsafe { *local.cast() }
    }

    #[inline(always)]
    fn local_field(&mut self, local: *mut u8, offset: usize) -> *mut u8 {
        local.wrapping_add(offset)
    }

    #[inline(always)]
    fn local_element(&mut self, local: *mut u8, index: usize, stride: usize) -> *mut u8 {
        local.wrapping_add(index.wrapping_mul(stride))
    }

    #[inline(always)]
    fn load_local<T: Prim>(&mut self, local: *mut u8) -> T {
        self.read_block(local)
    }

    #[inline(always)]
    fn store_local<T: Prim>(&mut self, local: *mut u8, value: T) {
        self.new_cell(local.cast(), value);
    }

    #[inline(always)]
    fn load_local_pointer(&mut self, local: *mut u8) -> Pointer {
        self.read_block(local)
    }

    #[inline(always)]
    fn store_local_pointer(&mut self, local: *mut u8, value: Pointer) {
        // SAFETY: as in `read_block`.
        unsafe { *local.cast() = value };
    }

    #[inline(always)]
    fn address(&mut self, address: *mut u8) -> Pointer {
        Pointer { address, space: Space::Local }
    }

    #[inline(always)]
    fn assume_local(&mut self, pointer: Pointer) -> *mut u8 {
        pointer.address
    }

    fn is_local(&mut self, pointer: Pointer) -> bool {
        pointer.space == Space::Local
    }

    fn pointer_bits(&mut self, pointer: Pointer) -> u64 {
        pointer.address.addr() as u64
    }

    #[inline(always)]
    fn field(&mut self, pointer: Pointer, offset: Distance) -> Pointer {
        self.element(pointer, 1, offset)
    }

    #[inline(always)]
    fn element(&mut self, pointer: Pointer, index: usize, stride: Distance) -> Pointer {
        let stride = if let Space::Local = pointer.space { stride.local } else { stride.memory };
        Pointer { address: self.local_element(pointer.address, index, stride), ..pointer }
    }

    fn load<T: Prim>(&mut self, Pointer { address, space }: Pointer) -> T {
        // SAFETY: lowered code has checked every index on the way to this address.
        T::from_scalar_word(unsafe {
            match space {
                _ if WATCHED && self.is_followed => self.watched_load::<T>(Pointer { address, space }),
                Space::Shared | Space::Racy if WATCHED => self.watched_load::<T>(Pointer { address, space }),
                _ => memory::load::<T>(address, matches!(space, Space::Racy)),
            }
        })
    }

    fn store<T: Prim>(&mut self, Pointer { address, space }: Pointer, value: T) {
        // SAFETY: as in `load`, and rustc has checked that the place is mutable.
        unsafe {
            match space {
                Space::Shared | Space::Racy if WATCHED => {
                    self.watched_store::<T>(address, value.into_scalar_word())
                }
                _ => memory::store::<T>(address, value.into_scalar_word(), matches!(space, Space::Racy)),
            }
        }
    }

    #[inline(always)]
    fn load_pointer(&mut self, pointer: Pointer) -> Pointer {
        self.load_local_pointer(pointer.address)
    }

    #[inline(always)]
    fn store_pointer(&mut self, pointer: Pointer, value: Pointer) {
        self.store_local_pointer(pointer.address, value);
    }

    fn atomic<T: Prim>(&mut self, op: AtomicOp, at: Pointer, a: T, b: T) -> T {
        if let Some(spinner) = self.spinner() {
            spinner.before_atomic(self.site, op != AtomicOp::Load);
        }
        let (a, b) = (a.into_scalar_word(), b.into_scalar_word());
        if let Some(watcher) = self.watcher() {
            watcher.atomic(self.site, at.address, size_of::<T>(), op);
        }
        // SAFETY: as in `store`.
        let old = unsafe { memory::atomic::<T>(op, at.address, a, b, at.space == Space::Racy) };
        if let Some(spinner) = self.spinner() {
            spinner.observe(self.site, at.address.addr(), old);
        }
        if const { T::SCALAR_TYPE.is_float() }
            && let Some(watcher) = self.float_watcher()
        {
            watcher.float_atomic(self.site, op, T::SCALAR_TYPE, old, a);
        }
        T::from_scalar_word(old)
    }

    fn argument<T: Value>(&mut self, index: usize, passing: Passing) -> Pointer {
        match passing {
            Passing::Shared => Pointer {
                address: self.fiber.scratch.shared_argument(self.fiber.launch, index),
                space: Space::Shared,
            },
            Passing::Global { mutable: true, .. } => {
                Pointer { address: self.fiber.launch.arguments[index].address, space: Space::Racy }
            }
            _ => Pointer { address: self.fiber.launch.arguments[index].address, space: Space::ReadOnly },
        }
    }

    fn extent(&mut self, index: usize, axis: usize) -> usize {
        self.fiber.launch.arguments[index].extents[axis]
    }

    #[inline(always)]
    fn table<T: Value>(&mut self, values: &[T]) -> Pointer {
        Pointer { address: values.as_ptr().cast_mut().cast(), space: Space::ReadOnly }
    }

    fn converted_table<T: Value>(&mut self, values: &[T], mark: Option<Mark>) -> Pointer {
        let size = values.len() * size_of::<Val<Self, T>>();
        let (of_type, address) = mark.map_or((mark_of(values), values.as_ptr().addr()), |mark| (mark, 0));
        let (slot, is_new) = self.fiber.scratch.constants.get((of_type(), address, size), size);
        if is_new {
            write_host_values(values, Direct(slot), self);
        }
        self.address(slot)
    }

    fn lasting_slot<C>(&mut self, mark: Mark) -> *mut C {
        self.fiber.lasting.get(mark(), size_of::<C>()).0.cast()
    }

    #[inline(always)]
    fn mark(&mut self, mark: Mark) {
        self.mark = mark;
    }

    fn shared<T: Value>(&mut self) -> Pointer {
        let size = const { in_memory::<T>().size };
        let address = self.fiber.scratch.shared(self.mark, size);
        if let Some(watcher) = self.watcher() {
            watcher.allocation(self.site, address, size, std::any::type_name::<T>());
        }
        Pointer { address, space: Space::Shared }
    }

    fn coordinate(&mut self, coordinate: Coordinate, axis: usize) -> usize {
        self.position.coordinate(&self.fiber.launch.geometry, coordinate, axis)
    }

    fn barrier(&mut self) {
        if let Some(spinner) = self.spinner() {
            spinner.pause();
        }
        self.leave_warp(Halt::Barrier(self.site));
        match self.watcher() {
            Some(watcher) => watcher.arrive(Some((self.site, self.calls | OWN_CODE))),
            None => self.member().arrive_at_barrier(self.site, self.calls | OWN_CODE),
        }
        self.fiber.barrier(self.site);
    }

    fn fence(&mut self) {
        if let Some(watcher) = self.watcher() {
            watcher.fence();
        }
        fence(Ordering::SeqCst);
    }

    fn shuffle<T: Prim>(&mut self, shuffle: Shuffle, value: T, by: u32) -> T {
        T::from_scalar_word(self.exchange(
            value.into_scalar_word(),
            || (),
            |words, lane| words[shuffle.source(lane as u32, by, words.len() as u32)],
        ))
    }

    fn ballot(&mut self, test: bool) -> u32 {
        self.exchange(test.into(), || (), |words, _| words.iter().rfold(0, |bits, &word| bits << 1 | word))
            as u32
    }

    fn warp_barrier(&mut self) {
        self.exchange(0, || self.watcher().into_iter().for_each(Watcher::warp_barrier), |_, _| 0);
    }

    #[inline(always)]
    fn check<const N: usize>(&mut self, test: bool, message: Message, words: [u64; N]) {
        if !test {
            self.fiber.fail(self.site, message, &{ words });
        }
    }

    #[inline(always)]
    fn checked_element(&mut self, pointer: Pointer, index: usize, len: usize, stride: Distance) -> Pointer {
        self.check(index < len, Message::INDEX, [len as u64, index as u64]);
        self.element(pointer, index, stride)
    }

    fn assume<const N: usize>(&mut self, test: bool, message: Message, words: [u64; N]) {
        self.check(test || self.watcher().is_none(), message, words);
    }

    #[inline(always)]
    fn run_code<C: Code<Self>>(&mut self, frame: Frame) {
        let (caller, site) = (self.calls, self.site);
        let both = (caller | OWN_CODE) ^ std::ptr::from_ref(site).addr();
        self.calls = both.wrapping_mul(MIXER) & !OWN_CODE;
        invoke::<Self, C>(self, frame);
        (self.calls, self.site) = (caller, site);
    }

    #[inline(always)]
    fn operator(&mut self, op: Op, ty: Type, a: u64, b: u64) {
        if self.checks.overflow
            && self.calls & OWN_CODE != 0
            && let Some(watcher) = self.watcher()
        {
            watcher.operator(self.site, op, ty, a, b);
        }
    }

    fn wide_operator(&mut self, op: Op, is_signed: bool, operands: [[u64; 2]; 2]) {
        if self.checks.overflow
            && self.calls & OWN_CODE != 0
            && let Some(watcher) = self.watcher()
        {
            watcher.wide_operator(self.site, op, is_signed, operands);
        }
    }

    fn print<const N: usize>(&mut self, message: Message, words: [u64; N]) {
        self.fiber.launch.outcome.print(&message.text(&words));
    }
}
