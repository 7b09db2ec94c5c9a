//! Loads, stores and atomics.

use gpu_compiler::{
    Passing,
    ir::{Address, ValueId},
    scalar::{AtomicOp, Type, Word},
};

use super::{Interpreter, Job, Plan, plan::Home};
use crate::native::memory;

/// Where an allocation is.
#[derive(Clone, Copy)]
struct Base {
    start: *mut u8,
    /// The bytes from one thread's to the next one's, or 0 if they share it.
    stride: usize,
    /// Whether other processors may write it.
    racy: bool,
}

#[derive(Default)]
pub struct Memory {
    /// For each allocation.
    bases: Vec<Base>,
    /// Shared memory and the threads' arrays, which hold whatever the last block left.
    words: Vec<Word>,
}

impl Memory {
    pub fn prepare(&mut self, job: &Job, plan: &Plan) {
        let threads = Plan::threads(&job.geometry);
        let parameters = job.program.signature().parameters;
        let words = |home: &Home| match *home {
            Home::Block { words } => words,
            Home::Thread { words } => words * threads,
            Home::Argument(index, Passing::Shared) => {
                (parameters[index].element.size * job.arguments[index].extents[0]).div_ceil(size_of::<Word>())
            }
            Home::Argument(..) | Home::Table(_) => 0,
        };
        let needed = plan.homes.iter().map(words).sum();
        if self.words.len() < needed {
            self.words = vec![0; needed];
        }
        let mut free = self.words.as_mut_ptr();
        self.bases.clear();
        self.bases.extend(plan.homes.iter().map(|home| {
            let own = Base { start: free.cast(), stride: 0, racy: false };
            free = free.wrapping_add(words(home));
            match *home {
                Home::Block { .. } | Home::Argument(_, Passing::Shared) => own,
                Home::Thread { words } => Base { stride: words * size_of::<Word>(), ..own },
                Home::Table(ref words) => Base { start: words.as_ptr().cast_mut().cast(), ..own },
                Home::Argument(index, passing) => {
                    let racy = matches!(passing, Passing::Global { mutable: true, .. });
                    Base { start: job.arguments[index].address, stride: 0, racy }
                }
            }
        }));
    }
}

/// Runs `$body` for each of `$lanes`, with `$T` as the type `$ty` and `$at` as the lane's address of one.
///
/// Each such address is valid: the kernel has checked every index on the way to it, as for the C text.
macro_rules! for_each_address {
    ($bases:expr, $ty:expr, $allocation:ident, $offset:ident, $lanes:expr, |$lane:ident, $T:ident, $at:ident, $racy:ident| $body:expr) => {
        for_each_address!(@ $bases, $ty, $allocation, $offset, $lanes, $lane, $T, $at, $racy, $body,
            Bool bool, U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64)
    };
    (@ $bases:expr, $ty:expr, $allocation:ident, $offset:ident, $lanes:expr, $lane:ident, $T:ident, $at:ident, $racy:ident,
        $body:expr, $($variant:ident $rust:ty),*) => {{
        let bases: &[Base] = $bases;
        match $ty {
            $(Type::$variant => for_each!($lanes, |$lane| {
                type $T = $rust;
                let Base { start, stride, racy: $racy } = bases[word!($allocation, $lane) as usize];
                let $at = start.wrapping_add($lane * stride + word!($offset, $lane) as usize * const { size_of::<$T>() });
                $body
            }),)*
        }
    }};
}

impl Interpreter<'_> {
    pub(super) fn load(&mut self, value: ValueId, address: Address) {
        let (plan, ty, bases) = (self.plan, self.function[value].ty, &self.room.memory.bases[..]);
        let operands = [plan.column(address.allocation), plan.column(address.offset)];
        let allocation = self.room.columns.operand(operands[0]);
        let is_own = allocation.is_uniform() && bases[allocation.words[0] as usize].stride != 0;
        let lanes = self.room.lanes.active();
        self.room.columns.compute(
            plan.column(value),
            operands,
            lanes,
            is_own,
            |out, [allocation, offset], lanes| {
                // SAFETY: see the macro.
                for_each_address!(bases, ty, allocation, offset, lanes, |lane, T, at, racy| unsafe {
                    out[lane] = memory::load::<T>(at, racy);
                });
            },
        );
    }

    pub(super) fn store(&mut self, address: Address, value: ValueId) {
        let operand = |value| self.room.columns.operand(self.plan.column(value));
        let (ty, allocation, offset, value) =
            (self.function[value].ty, operand(address.allocation), operand(address.offset), operand(value));
        let (bases, lanes) = (&self.room.memory.bases, self.room.lanes.active());
        // SAFETY: see the macro, and rustc has checked that the place is mutable.
        for_each_address!(bases, ty, allocation, offset, lanes, |lane, T, at, racy| unsafe {
            memory::store::<T>(at, word!(value, lane), racy);
        });
    }

    pub(super) fn atomic(&mut self, value: ValueId, op: AtomicOp, address: Address, [a, b]: [ValueId; 2]) {
        let (plan, ty, bases) = (self.plan, self.function[value].ty, &self.room.memory.bases[..]);
        let operands = [address.allocation, address.offset, a, b].map(|operand| plan.column(operand));
        let lanes = self.room.lanes.active();
        self.room.columns.compute(
            plan.column(value),
            operands,
            lanes,
            true,
            |out, [allocation, offset, a, b], lanes| {
                // SAFETY: as in `store`.
                for_each_address!(bases, ty, allocation, offset, lanes, |lane, T, at, racy| unsafe {
                    out[lane] = memory::atomic::<T>(op, at, word!(a, lane), word!(b, lane), racy);
                });
            },
        );
    }
}
