//! The interface between lowered code and whatever runs or records it.

use std::{any::TypeId, panic::Location};

use gpu_compiler::{
    Passing,
    ir::{MatrixInput, MatrixOp},
    scalar::{AtomicOp, Op, Operation, Type, op},
};
pub use gpu_compiler::{Site, ir::Coordinate};
use gpu_macros::inline_all;

use super::{Code, Doubt, Evidence, Frame, Message, Prim, Shuffle, Value};

/// Identifies one place in one instantiation of a function.
pub type Mark = fn() -> TypeId;

/// How values are held.
pub trait Storage: 'static {
    /// A scalar.
    type Reg<T: Prim>: Copy;
    /// An address in any kind of memory.
    type Ptr: Copy;
    /// An aggregate, whose parts are laid out as `C`.
    type Block<C: Copy>: Copy;
}

/// The layout of variables in generated C: each scalar has its own size, and a pointer is an allocation and an offset.
pub enum Bytes {}

impl Storage for Bytes {
    type Reg<T: Prim> = T;
    type Ptr = [u64; 2];
    type Block<C: Copy> = C;
}

/// A distance in bytes. Buffers and shared memory have the host's layout, while variables have that of
/// [`Machine::Cells`]; only the machine knows which of them a pointer leads to.
#[derive(Clone, Copy)]
pub struct Distance {
    pub memory: usize,
    pub local: usize,
}

/// Runs or records one thread, which follows structured control flow.
pub trait Machine: Storage + Sized {
    /// The layout of variables.
    type Cells: Storage;
    /// The address of a variable, or of a part of it.
    type Local: Copy;
    /// An open region of control flow.
    type Region;

    /// Whether the machine only takes notes, and so goes on past code that never returns.
    const RECORDS: bool = false;

    /// Sets the place that faults and accesses are put down to.
    fn locate(&mut self, site: Site);

    fn constant<T: Prim>(&mut self, value: T) -> Self::Reg<T>;
    fn unary<O: Operation, T: Prim>(&mut self, a: Self::Reg<T>) -> Self::Reg<T>;
    fn binary<O: Operation, T: Prim>(&mut self, a: Self::Reg<T>, b: Self::Reg<T>) -> Self::Reg<T>;
    fn compare<O: Operation, T: Prim>(&mut self, a: Self::Reg<T>, b: Self::Reg<T>) -> Self::Reg<bool>;
    fn mul_add<T: Prim>(&mut self, a: Self::Reg<T>, b: Self::Reg<T>, c: Self::Reg<T>) -> Self::Reg<T>;
    fn select<T: Prim>(&mut self, test: Self::Reg<bool>, a: Self::Reg<T>, b: Self::Reg<T>) -> Self::Reg<T>;
    /// Rust's `as`.
    fn cast<A: Prim, B: Prim>(&mut self, a: Self::Reg<A>) -> Self::Reg<B>;
    /// Between a float and the unsigned integer of its size.
    fn reinterpret<A: Prim, B: Prim>(&mut self, a: Self::Reg<A>) -> Self::Reg<B>;

    /// Opens a region that the thread can leave early.
    fn enter(&mut self) -> Self::Region;
    /// Opens a region that starts over at its end.
    fn enter_loop(&mut self) -> Self::Region;
    /// Whether to go through the body of the innermost loop again.
    fn repeats(&mut self) -> bool;
    /// Sends the thread to the end of `region`.
    fn exit(&mut self, region: &mut Self::Region);
    /// Sends the thread to the end of `region` if it fails `test`, and says whether the code after this is to run.
    fn exit_unless(&mut self, test: Self::Reg<bool>, region: &mut Self::Region) -> bool;
    /// Closes the innermost region, and says whether the thread gets past its end.
    fn leave(&mut self, region: Self::Region) -> bool;
    /// Runs `body` for each index below `count`.
    fn count_to(&mut self, count: usize, body: impl FnMut(&mut Self, Self::Reg<usize>));

    /// Makes a variable of `value`, which may live in `slot`.
    fn new_cell<T: Prim>(&mut self, slot: *mut Self::Reg<T>, value: Self::Reg<T>) -> Self::Local;
    /// Makes `slot` a `T` of unspecified parts, and returns it as a variable.
    fn new_block<T: Value, C: Copy>(&mut self, slot: *mut Self::Block<C>) -> Self::Local;
    /// Turns the aggregate in `slot` into a variable.
    fn open_block<C: Copy>(&mut self, slot: *mut Self::Block<C>) -> Self::Local;
    /// Reads a whole aggregate. A recorder is not asked: it gets a copy part by part.
    fn read_block<C: Copy>(&mut self, _local: Self::Local) -> Self::Block<C> {
        unreachable!("a recorder reads aggregates part by part")
    }
    /// Gives a variable the user's name for it.
    fn name(&mut self, _local: Self::Local, _name: &'static str) {}

    fn local_field(&mut self, local: Self::Local, offset: usize) -> Self::Local;
    /// `index` comes from [`count_to`](Self::count_to).
    fn local_element(&mut self, local: Self::Local, index: Self::Reg<usize>, stride: usize) -> Self::Local;
    fn load_local<T: Prim>(&mut self, local: Self::Local) -> Self::Reg<T>;
    fn store_local<T: Prim>(&mut self, local: Self::Local, value: Self::Reg<T>);
    fn load_local_pointer(&mut self, local: Self::Local) -> Self::Ptr;
    fn store_local_pointer(&mut self, local: Self::Local, value: Self::Ptr);
    fn address(&mut self, local: Self::Local) -> Self::Ptr;
    /// The inverse of [`address`](Self::address).
    fn assume_local(&mut self, pointer: Self::Ptr) -> Self::Local;
    /// Whether a pointer leads to a variable.
    fn is_local(&mut self, pointer: Self::Ptr) -> Self::Reg<bool>;
    /// A number that tells apart the places outside variables, and is the same in all threads of a block.
    fn pointer_bits(&mut self, pointer: Self::Ptr) -> Self::Reg<u64>;

    fn field(&mut self, pointer: Self::Ptr, offset: Distance) -> Self::Ptr;
    fn element(&mut self, pointer: Self::Ptr, index: Self::Reg<usize>, stride: Distance) -> Self::Ptr;
    fn load<T: Prim>(&mut self, pointer: Self::Ptr) -> Self::Reg<T>;
    fn store<T: Prim>(&mut self, pointer: Self::Ptr, value: Self::Reg<T>);
    /// Only variables hold pointers.
    fn load_pointer(&mut self, pointer: Self::Ptr) -> Self::Ptr;
    fn store_pointer(&mut self, pointer: Self::Ptr, value: Self::Ptr);
    fn atomic<T: Prim>(
        &mut self,
        op: AtomicOp,
        at: Self::Ptr,
        a: Self::Reg<T>,
        b: Self::Reg<T>,
    ) -> Self::Reg<T>;

    /// The address of a kernel's argument, or of its first element.
    fn argument<T: Value>(&mut self, index: usize, passing: Passing) -> Self::Ptr;
    fn extent(&mut self, index: usize, axis: usize) -> Self::Reg<usize>;
    /// The address of constants that have the host's layout.
    fn table<T: Value>(&mut self, values: &[T]) -> Self::Ptr;
    /// The address of other constants, laid out as variables are. They are known by the `mark` of their use, or
    /// else last as long as the program, and are known by their address.
    fn converted_table<T: Value>(&mut self, values: &[T], mark: Option<Mark>) -> Self::Ptr;
    /// A slot that outlives the function that asks for it.
    fn lasting_slot<C>(&mut self, mark: Mark) -> *mut C;
    /// Identifies the call that comes next, for [`shared`](Self::shared).
    fn mark(&mut self, mark: Mark);
    /// The block's allocation for the last mark.
    fn shared<T: Value>(&mut self) -> Self::Ptr;

    fn coordinate(&mut self, coordinate: Coordinate, axis: usize) -> Self::Reg<usize>;
    /// Notes that `what` has a meaning only if the launch chooses the block.
    fn in_whole_blocks(&mut self, _what: &'static str) {}
    fn barrier(&mut self);
    fn fence(&mut self);

    /// Another lane's `value`, as [`Shuffle::source`] picks it; `by` is below 32. All threads of a warp must
    /// come to this and to the next two together.
    fn shuffle<T: Prim>(&mut self, shuffle: Shuffle, value: Self::Reg<T>, by: Self::Reg<u32>)
    -> Self::Reg<T>;
    /// A bit for each lane that passes `test`.
    fn ballot(&mut self, test: Self::Reg<bool>) -> Self::Reg<u32>;
    fn warp_barrier(&mut self);

    /// Only a recorder ever says yes, and only a recorder gets to the next two.
    fn has_matrix_instructions(&mut self, _input: MatrixInput) -> bool {
        false
    }
    /// A matrix instruction, with the start and the stride of the tile that it loads, or the words that it multiplies.
    fn matrix(
        &mut self,
        _: MatrixOp,
        _: MatrixInput,
        _: Option<(Self::Ptr, Self::Reg<usize>)>,
        _: &[Self::Reg<u32>],
    ) {
        unreachable!("this machine has no matrix instructions")
    }
    /// A word of the last one's result.
    fn matrix_result(&mut self, _index: usize) -> Self::Reg<u32> {
        unreachable!("this machine has no matrix instructions")
    }

    /// Faults unless `test` holds.
    fn check<const N: usize>(&mut self, test: Self::Reg<bool>, message: Message, words: [Self::Reg<u64>; N]);
    /// [`element`](Self::element), after a fault unless `index < len`.
    #[inline]
    fn checked_element(
        &mut self,
        pointer: Self::Ptr,
        index: Self::Reg<usize>,
        len: Self::Reg<usize>,
        stride: Distance,
    ) -> Self::Ptr {
        let inside = self.compare::<op::Lt, usize>(index, len);
        let words = [self.word::<usize>(len), self.word::<usize>(index)];
        self.check(inside, Message::INDEX, words);
        self.element(pointer, index, stride)
    }
    /// Like [`check`](Self::check), for what `unsafe` code has promised: only the emulator looks.
    fn assume<const N: usize>(
        &mut self,
        _test: Self::Reg<bool>,
        _message: Message,
        _words: [Self::Reg<u64>; N],
    ) {
    }
    fn print<const N: usize>(&mut self, message: Message, words: [Self::Reg<u64>; N]);

    /// Calls the function whose code is `C`, by [`invoke`](super::invoke). A recorder refuses recursion instead.
    ///
    /// It goes back to the call's site, so that what the library does after it has called the user's code is still put
    /// down to the user's call of the library.
    fn run_code<C: Code<Self>>(&mut self, frame: Frame);
    /// Notes whether the next call may be of a function of a bound whose trait is not `#[device]`.
    fn set_unmarked_bound(&mut self, _may_be: bool) {}
    /// What was noted for the call that began last. Only a recorder is asked.
    fn is_under_unmarked_bound(&self) -> bool {
        false
    }
    /// Rejects the kernel, unless that is settled later.
    fn doubt(&mut self, _doubt: Doubt) {}
    /// Takes evidence on the type of this name.
    fn settle(&mut self, _ty: &str, _evidence: &Evidence) {}
    /// Announces an operator that can overflow, with its operands as words.
    fn operator(&mut self, _op: Op, _ty: Type, _a: Self::Reg<u64>, _b: Self::Reg<u64>) {}
    /// The same for `u128` and `i128`, with the lower word of each operand first.
    fn wide_operator(&mut self, _op: Op, _is_signed: bool, _operands: [[Self::Reg<u64>; 2]; 2]) {}
    /// Rejects the kernel. Every kernel is recorded before it runs, so only a recorder gets here.
    fn refuse(&mut self, _why: std::fmt::Arguments<'_>) {}
}

/// Shorthands over [`Machine`].
#[inline_all]
pub trait MachineExt: Machine {
    /// Runs `body` if `test` holds.
    fn when(&mut self, test: Self::Reg<bool>, body: impl FnOnce(&mut Self)) {
        let mut region = self.enter();
        if self.exit_unless(test, &mut region) {
            body(self);
        }
        self.leave(region);
    }

    fn and(&mut self, a: Self::Reg<bool>, b: Self::Reg<bool>) -> Self::Reg<bool> {
        self.binary::<op::BitAnd, bool>(a, b)
    }

    /// Compares with a constant.
    fn compare_to<O: Operation, T: Prim>(&mut self, a: Self::Reg<T>, b: T) -> Self::Reg<bool> {
        let b = self.constant(b);
        self.compare::<O, T>(a, b)
    }

    /// The scalar as a `Word`.
    fn word<T: Prim>(&mut self, a: Self::Reg<T>) -> Self::Reg<u64> {
        if const { !T::SCALAR_TYPE.is_float() } {
            self.cast::<T, u64>(a)
        } else if const { size_of::<T>() == 4 } {
            let bits = self.reinterpret::<T, u32>(a);
            self.cast::<u32, u64>(bits)
        } else {
            self.reinterpret::<T, u64>(a)
        }
    }
}

impl<M: Machine> MachineExt for M {}

/// Puts what follows down to the caller's line.
#[track_caller]
#[inline(always)]
pub fn at<T, M: Machine>(value: T, m: &mut M) -> T {
    m.locate(Location::caller());
    value
}

/// The identity of the place where `_closure` is written.
#[inline(always)]
pub fn mark_of<K>(_closure: K) -> Mark {
    typeid::of::<K>
}
