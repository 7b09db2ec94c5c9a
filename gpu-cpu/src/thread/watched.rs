//! What a watched thread shows to its spinner and to the emulator's watcher.

use gpu_compiler::scalar::{Op, Type, Word};
use gpu_intrinsics::in_kernels::Prim;
use gpu_macros::inline_all;

use super::{Pointer, Space, Thread, memory};
use crate::{emulator::Watcher, spin_loops::Spinner};

#[inline_all]
impl<const WATCHED: bool> Thread<WATCHED> {
    #[inline(always)]
    pub(super) fn spinner(&self) -> Option<&Spinner<'static>> {
        if let (true, Some(spinner)) = (WATCHED, &self.spinner) { Some(spinner) } else { None }
    }

    #[inline(always)]
    pub(super) fn watcher(&self) -> Option<&Watcher<'static>> {
        if let (true, Some(watcher)) = (WATCHED, &self.watcher) { Some(watcher) } else { None }
    }

    /// Shows the result of arithmetic to whoever wants it.
    #[inline(always)]
    pub(super) fn computed<T: Prim, const N: usize>(
        &self,
        op: Option<Op>,
        operands: [Word; N],
        result: Word,
    ) -> T {
        if const { WATCHED && T::SCALAR_TYPE.is_float() } {
            if self.shows_floats {
                // With a copy made here, the usual path keeps the operands in registers.
                self.show_float(op, T::SCALAR_TYPE, &{ operands }, result);
            }
        } else if const { WATCHED && !matches!(T::SCALAR_TYPE, Type::Bool) } && self.is_followed {
            self.follow(result);
        }
        T::from_scalar_word(result)
    }

    #[cold]
    #[inline(never)]
    fn show_float(&self, op: Option<Op>, ty: Type, operands: &[Word], result: Word) {
        self.float_watcher().inspect(|watcher| watcher.float(self.site, op, ty, operands, ty, result));
        self.follow(result);
    }

    #[cold]
    #[inline(never)]
    fn follow(&self, word: Word) {
        self.spinner().inspect(|spinner| spinner.follow(self.site, word));
    }

    pub(super) fn float_watcher(&self) -> Option<&Watcher<'static>> {
        if self.checks.non_finite { self.watcher() } else { None }
    }

    /// # Safety
    /// As for [`memory::load`].
    #[inline(never)]
    pub(super) unsafe fn watched_load<T: Prim>(&self, Pointer { address, space }: Pointer) -> Word {
        if let (Some(watcher), Space::Shared | Space::Racy) = (self.watcher(), space) {
            watcher.load(self.site, address, size_of::<T>());
        }
        // SAFETY: the caller's.
        let word = unsafe { memory::load::<T>(address, space == Space::Racy) };
        if let Some(spinner) = self.spinner() {
            spinner.observe(self.site, address.addr(), word);
        }
        word
    }

    /// # Safety
    /// As for [`memory::store`].
    #[inline(never)]
    pub(super) unsafe fn watched_store<T: Prim>(&self, address: *mut u8, word: Word) {
        // SAFETY: the caller's.
        unsafe {
            if let Some(watcher) = self.watcher() {
                watcher.store(self.site, address, size_of::<T>(), memory::load::<T>(address, false) == word);
            }
            memory::store::<T>(address, word, true);
        }
    }
}
