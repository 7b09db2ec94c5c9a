//! Fibers that hand the processor straight on to one another.
//!
//! Where the tiles of a block wait only at barriers, they can take turns in a fixed order with no scheduler. A
//! hand-over is then ten instructions in the kernel's own code, and a jump that goes to the same place for all
//! but one tile. That comes to the same as splitting the kernel at its barriers into loops over the tiles, but
//! works for a barrier anywhere.

use std::{cell::Cell, ptr};

use corosensei::stack::{DefaultStack, Stack};

use gpu_compiler::Site;

/// Whether this target has rings. Windows wants to be told of each change of stack.
pub const IS_AVAILABLE: bool = cfg!(all(target_arch = "x86_64", unix));

/// What a fiber does once it is started. It must leave the ring's stacks for good instead of returning.
pub type Body<'a> = &'a dyn Fn(&Turn);

/// One fiber's place in a ring.
#[repr(C)]
pub struct Turn {
    /// While the fiber waits: its stack pointer, where it goes on, and the registers that Rust reserves.
    saved: Cell<[usize; 4]>,
    next: Cell<*const Turn>,
    /// The barrier at which it waits, or none at the end of a block.
    site: Cell<Option<Site>>,
    /// The turn before this one in each round; for the first, itself.
    before: Cell<*const Turn>,
    body: Cell<*const Body<'static>>,
    pub index: usize,
}

impl Turn {
    pub fn new(index: usize) -> Self {
        Self {
            saved: Cell::default(),
            next: Cell::new(ptr::null()),
            site: Cell::new(None),
            before: Cell::new(ptr::null()),
            body: Cell::new(ptr::null()),
            index,
        }
    }

    /// Notes where the fiber has got to. If the one before it went elsewhere, returns where that was.
    ///
    /// # Safety
    /// The turn has been [joined](join).
    #[inline(always)]
    pub unsafe fn arrive(&self, site: Option<Site>) -> Result<(), Option<Site>> {
        self.site.set(site);
        // SAFETY: the ring's turns all last as long as one another.
        let other = unsafe { (*self.before.get()).site.get() };
        if other.map(ptr::from_ref) == site.map(ptr::from_ref) { Ok(()) } else { Err(other) }
    }

    /// Fetches some cache lines, counted from its stack pointer, for the fiber after the next. That pays in a ring
    /// whose stacks are too many for the first levels of the cache and of the TLB.
    #[inline(always)]
    pub fn prefetch_ahead(&self, _lines: std::ops::Range<isize>) {
        // SAFETY: a turn is joined before its fiber runs, and a prefetch never faults.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            let stack = (*(*self.next.get()).next.get()).saved.get()[0];
            _lines.for_each(|line| {
                _mm_prefetch::<_MM_HINT_T0>(ptr::without_provenance(stack.wrapping_add_signed(64 * line)))
            });
        }
    }

    /// Lets each other fiber of the ring run until it does the same. Returns `self`, which then has not had to
    /// be kept on the stack.
    ///
    /// # Safety
    /// The turn has been [joined](join), and is that of the fiber that is running.
    #[inline(always)]
    pub unsafe fn pass(&self) -> &Self {
        #[cfg_attr(not(target_arch = "x86_64"), expect(unused_mut))]
        let mut turn = ptr::from_ref(self);
        // SAFETY: the next fiber is stopped in a copy of this code, or is as `join` left it. When one comes back
        // here, it has restored what is not declared as changed.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            std::arch::asm!(
                "lea rax, [rip + 2f]",
                "mov [rdi], rsp",
                "mov [rdi + 8], rax",
                "mov [rdi + 16], rbx",
                "mov [rdi + 24], rbp",
                "mov rdi, [rdi + {next}]",
                "mov rsp, [rdi]",
                "mov rbx, [rdi + 16]",
                "mov rbp, [rdi + 24]",
                "jmp [rdi + 8]",
                "2:",
                next = const std::mem::offset_of!(Turn, next),
                inout("rdi") turn,
                out("r12") _, out("r13") _, out("r14") _, out("r15") _,
                clobber_abi("sysv64"),
            );
            &*turn
        }
    }
}

/// Makes a ring of `turns`. The first is for the caller's own fiber, and each of the others will run `body` on
/// one of `stacks`.
///
/// # Safety
/// There is a stack for each of those, and nothing here moves or is used otherwise while the ring runs.
pub unsafe fn join<'a>(turns: impl Iterator<Item = &'a Turn>, stacks: &[DefaultStack], body: &Body<'_>) {
    extern "C" fn begin(turn: &Turn) -> ! {
        // SAFETY: `join`'s caller keeps the body in place.
        unsafe { (*turn.body.get())(turn) };
        unreachable!("a fiber of a ring returned")
    }

    let mut last: Option<&Turn> = None;
    for turn in turns {
        turn.before.set(last.unwrap_or(turn));
        turn.next.set(last.map_or(turn, |last| last.next.replace(turn)));
        if last.replace(turn).is_some() {
            // Stacks all start at one offset in a page, where their frames would share a few sets of the cache.
            let top = stacks[turn.index - 1].base().get() - turn.index * STAGGER % 4096 - size_of::<usize>();
            // SAFETY: the stack is idle. It gets a null return address, which ends a backtrace.
            unsafe { ptr::with_exposed_provenance_mut::<usize>(top).write(0) };
            turn.saved.set([top, (begin as *const ()).addr(), 0, 0]);
            turn.body.set(ptr::from_ref(body).cast());
        }
    }
}

/// An odd number of cache lines, and about the part of a frame that a kernel keeps using.
const STAGGER: usize = 7 * 64;
