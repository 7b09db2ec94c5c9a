//! The machine that records a kernel as IR instead of running it.
//!
//! It takes every branch and goes through every loop once. All variables are memory, so it needs no
//! analysis; `passes::partial_evaluation` makes values of them.

use std::{any::TypeId, collections::HashMap, fmt};

use gpu_compiler::{
    Passing, Trace,
    ir::{
        Address, Allocation, AllocationId, AllocationKind, Expr, Label, MatrixInput, MatrixOp, Note, Region,
        Stmt, ValueId, WarpOp,
    },
    scalar::{AtomicOp, Op, Operation, Type, Word},
};

use crate::semantics::{
    Bytes, Code, Coordinate, Direct, Distance, Doubt, Entry, Evidence, Frame, Machine, Mark, Message, On,
    Prim, Shuffle, Site, Storage, Value, in_memory, invoke, write_host_values,
};

/// The most statements that a kernel can have once all its calls are inlined.
const MAX_STATEMENTS: usize = 2_000_000;
/// The longest array that is copied or filled element by element, which lets it become separate variables.
const MAX_UNROLLED: usize = 16;
/// The first value, which is undefined.
const NOTHING: ValueId = ValueId(0);

pub struct Tracer {
    trace: Trace,
    matrix_inputs: &'static [MatrixInput],
    /// The open regions, the function's body first.
    open: Vec<Region>,
    labels: u32,
    /// Whether control can get here.
    alive: bool,
    site: Site,
    mark: Option<Mark>,
    calls: Vec<TypeId>,
    /// Whether the next call may be of a function of an unmarked bound, and whether the last one may.
    next_is_under_bound: bool,
    is_under_bound: bool,
    /// Those that are not settled yet.
    doubts: Vec<(Doubt, Site)>,
    shared: HashMap<TypeId, Address>,
    /// Those of the same size are compared, which is quicker than hashing in a debug build.
    tables: HashMap<usize, Vec<Address>>,
    /// Room for `lasting_slot`, which holds no more than a handle.
    slot: [u64; 2],
}

pub struct OpenRegion {
    label: Label,
    exited: bool,
}

/// Records a kernel, for a target that has matrix instructions for these types.
pub fn record<E: Entry>(matrix_inputs: &'static [MatrixInput]) -> Trace {
    record_run(E::run::<Tracer>, E::SITE, matrix_inputs)
}

fn record_run(run: fn(&mut Tracer), site: Site, matrix_inputs: &'static [MatrixInput]) -> Trace {
    let mut tracer = Tracer {
        trace: Trace::default(),
        matrix_inputs,
        open: Vec::new(),
        labels: 0,
        alive: true,
        site,
        mark: None,
        calls: Vec::new(),
        next_is_under_bound: false,
        is_under_bound: false,
        doubts: Vec::new(),
        shared: HashMap::new(),
        tables: HashMap::new(),
        slot: [0; 2],
    };
    // Value 0, which is what all zeros in any of the tracer's values means.
    tracer.trace.function.add(Expr::Undefined, Type::U32, site);
    tracer.open_region(false);
    run(&mut tracer);
    if let Some((doubt, site)) = std::mem::take(&mut tracer.doubts).first() {
        tracer.site = *site;
        tracer.refuse(format_args!("{doubt}"));
    }
    tracer.trace.function.body = tracer.open.swap_remove(0).body;
    tracer.trace
}

impl Tracer {
    fn push(&mut self, statement: Stmt) {
        self.trace.statements += 1;
        if self.trace.statements == MAX_STATEMENTS {
            self.refuse(format_args!(
                "the kernel has more than {MAX_STATEMENTS} operations once its calls are inlined"
            ));
        }
        if self.alive && self.trace.refusal.is_none() {
            self.open.last_mut().expect("the body is open").body.push(statement);
        }
    }

    #[inline(never)]
    fn value(&mut self, expr: Expr, ty: Type) -> ValueId {
        let value = self.trace.function.add(expr, ty, self.site);
        self.push(Stmt::Let(value));
        value
    }

    fn size(&mut self, size: usize) -> ValueId {
        self.value(Expr::Const(size as u64), Type::U64)
    }

    #[inline(never)]
    fn allocation(
        &mut self,
        kind: AllocationKind,
        size: usize,
        leaves: fn(&mut dyn FnMut(Option<Type>)),
    ) -> Address {
        let (mut types, mut irregular) = (Vec::new(), false);
        leaves(&mut |leaf| match leaf {
            Some(ty) => types.push(ty),
            None => irregular = true,
        });
        let is_local = kind == AllocationKind::Local;
        if is_local && irregular {
            types.extend([Type::U32, Type::U64]);
        }
        types.sort();
        types.dedup();
        let allocations = &mut self.trace.function.allocations;
        allocations.push(Allocation {
            kind,
            name: "",
            size,
            types,
            overlaps: irregular && !is_local,
            has_variable_layout: is_local,
        });
        let allocation = Expr::Allocation(AllocationId(allocations.len() as u32 - 1));
        Address {
            allocation: self.trace.function.add(allocation, Type::U32, self.site),
            offset: self.trace.function.add(Expr::Const(0), Type::U64, self.site),
        }
    }

    #[inline(never)]
    fn advance(
        &mut self,
        at: Address,
        count: Option<ValueId>,
        Distance { memory, local }: Distance,
    ) -> Address {
        let [memory, local] = [memory, local].map(|size| self.size(size));
        let is_local = self.value(Expr::IsLocal(at.allocation), Type::Bool);
        let size = self.value(Expr::Select(is_local, local, memory), Type::U64);
        let distance = count.map_or(size, |count| self.value(Expr::Binary(Op::Mul, count, size), Type::U64));
        Address {
            allocation: at.allocation,
            offset: self.value(Expr::Binary(Op::Add, at.offset, distance), Type::U64),
        }
    }

    #[inline(never)]
    fn write(&mut self, at: Address, value: ValueId) {
        self.push(Stmt::Store(at, value, self.site));
    }

    #[inline(never)]
    fn open_region(&mut self, repeats: bool) -> OpenRegion {
        let (label, first_allocation) =
            (Label(self.labels), AllocationId(self.trace.function.allocations.len() as u32));
        self.labels += 1;
        self.open.push(Region { label, repeats, first_allocation, body: Vec::new() });
        OpenRegion { label, exited: false }
    }

    fn note(&mut self, message: Message, words: &[ValueId]) -> usize {
        self.trace.function.notes.push(Note { message, site: self.site, words: words.len() });
        self.trace.function.notes.len() - 1
    }

    #[inline(never)]
    fn check_words(&mut self, test: ValueId, message: Message, words: &[ValueId]) {
        let note = self.note(message, words);
        self.push(Stmt::Check { test, note, words: words.to_vec() });
        self.alive &= self.trace.function.constant(test) != Some(0);
    }

    #[inline(never)]
    fn repeat(&mut self, count: usize, body: &mut dyn FnMut(&mut Self, ValueId)) {
        if count <= MAX_UNROLLED {
            for index in 0..count {
                let index = self.size(index);
                body(self, index);
            }
            return;
        }
        let [zero, one, count] = [0, 1, count].map(|number| self.size(number));
        let counter = self.new_cell::<usize>(std::ptr::null_mut(), zero);
        let mut region = self.enter_loop();
        let index = self.load::<usize>(counter);
        let more = self.value(Expr::Compare(Op::Lt, index, count), Type::Bool);
        self.exit_unless(more, &mut region);
        body(self, index);
        let next = self.value(Expr::Binary(Op::Add, index, one), Type::U64);
        self.write(counter, next);
        self.leave(region);
    }

    fn warp(&mut self, op: WarpOp, value: ValueId, by: ValueId, ty: Type) -> ValueId {
        self.in_whole_blocks("gpu_runtime::warp");
        self.trace.uses_warps = true;
        self.value(Expr::Warp(op, value, by), ty)
    }

    /// The table with these contents. Every use of a `const` may have a copy of its own on the host.
    #[inline(never)]
    fn table_of(
        &mut self,
        bytes: Vec<u8>,
        has_variable_layout: bool,
        leaves: fn(&mut dyn FnMut(Option<Type>)),
    ) -> Address {
        let size = bytes.len();
        let new = self.allocation(AllocationKind::Table(bytes.into()), size, leaves);
        let (function, known) = (&mut self.trace.function, self.tables.entry(size).or_default());
        function.allocations.last_mut().expect("it was just made").has_variable_layout = has_variable_layout;
        let contents = |table: Address| match function[table.allocation].expr {
            Expr::Allocation(id) => {
                (&function[id].kind, &function[id].types, function[id].has_variable_layout)
            }
            _ => unreachable!("a table's address names it"),
        };
        let Some(&same) = known.iter().find(|&&table| contents(table) == contents(new)) else {
            return *known.push_mut(new);
        };
        function.allocations.pop();
        function.values.truncate(new.allocation.0 as usize);
        same
    }

    /// A kernel is recorded once, so that code had better be small than fast: one copy of each function.
    #[inline(never)]
    fn call(&mut self, callee: &TypeId, code: fn(&mut Self, Frame), frame: Frame) {
        self.is_under_bound = std::mem::take(&mut self.next_is_under_bound);
        if self.calls.contains(callee) {
            self.refuse(format_args!(
                "this call is recursion, which GPUs cannot run; use a loop, with an array as its stack"
            ));
        }
        if self.trace.refusal.is_none() {
            let site = self.site;
            self.calls.push(*callee);
            code(self, frame);
            self.calls.pop();
            self.site = site;
        }
    }

    fn second_word(&mut self, at: Address) -> Address {
        self.local_field(at, size_of::<u64>())
    }
}

fn put(bytes: &mut [u8], ty: Type, word: Word) {
    bytes[..ty.size()].copy_from_slice(&word.to_le_bytes()[..ty.size()]);
}

/// The bytes of some values that have the host's layout, with zeros for padding.
fn host_bytes<T: Value>(values: &[T]) -> Vec<u8> {
    let mut bytes = vec![0; size_of_val(values)];
    let mut varies = false;
    T::visit_leaf_types(&mut |leaf| varies |= leaf.is_none());
    for (index, value) in values.iter().enumerate() {
        let mut filled = 0;
        value.visit_host_scalars(index * size_of::<T>(), false, &mut |offset, ty, word| {
            put(&mut bytes[offset..], ty, word);
            filled += ty.size();
        });
        if filled == size_of::<T>() && !varies {
            // SAFETY: scalars fill this value, and all values of its type have the same ones. So none has padding.
            return unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), bytes.len()) }.to_vec();
        }
    }
    bytes
}

impl Storage for Tracer {
    type Reg<T: Prim> = ValueId;
    type Ptr = Address;
    type Block<C: Copy> = Address;
}

// Each kernel has hundreds of calls of these, and builds sooner if the generic ones stay calls.
#[expect(clippy::not_unsafe_ptr_arg_deref, reason = "only a machine's caller has a slot to pass")]
impl Machine for Tracer {
    type Cells = Bytes;
    type Local = Address;
    type Region = OpenRegion;

    const RECORDS: bool = true;

    fn locate(&mut self, site: Site) {
        self.site = site;
    }

    #[inline(never)]
    fn constant<T: Prim>(&mut self, value: T) -> ValueId {
        self.value(Expr::Const(value.into_scalar_word()), T::SCALAR_TYPE)
    }

    #[inline(never)]
    fn unary<O: Operation, T: Prim>(&mut self, a: ValueId) -> ValueId {
        self.value(Expr::Unary(O::OP, a), T::SCALAR_TYPE)
    }

    #[inline(never)]
    fn binary<O: Operation, T: Prim>(&mut self, a: ValueId, b: ValueId) -> ValueId {
        self.value(Expr::Binary(O::OP, a, b), T::SCALAR_TYPE)
    }

    #[inline(never)]
    fn compare<O: Operation, T: Prim>(&mut self, a: ValueId, b: ValueId) -> ValueId {
        self.value(Expr::Compare(O::OP, a, b), Type::Bool)
    }

    #[inline(never)]
    fn mul_add<T: Prim>(&mut self, a: ValueId, b: ValueId, c: ValueId) -> ValueId {
        self.value(Expr::MulAdd(a, b, c), T::SCALAR_TYPE)
    }

    #[inline(never)]
    fn select<T: Prim>(&mut self, test: ValueId, a: ValueId, b: ValueId) -> ValueId {
        self.value(Expr::Select(test, a, b), T::SCALAR_TYPE)
    }

    #[inline(never)]
    fn cast<A: Prim, B: Prim>(&mut self, a: ValueId) -> ValueId {
        if A::SCALAR_TYPE == B::SCALAR_TYPE { a } else { self.value(Expr::Cast(a), B::SCALAR_TYPE) }
    }

    #[inline(never)]
    fn reinterpret<A: Prim, B: Prim>(&mut self, a: ValueId) -> ValueId {
        self.value(Expr::Reinterpret(a), B::SCALAR_TYPE)
    }

    fn enter(&mut self) -> OpenRegion {
        self.open_region(false)
    }

    fn enter_loop(&mut self) -> OpenRegion {
        self.open_region(true)
    }

    fn repeats(&mut self) -> bool {
        false
    }

    fn exit(&mut self, region: &mut OpenRegion) {
        self.push(Stmt::Exit { label: region.label, unless: None });
        region.exited |= std::mem::take(&mut self.alive);
    }

    fn exit_unless(&mut self, test: ValueId, region: &mut OpenRegion) -> bool {
        self.push(Stmt::Exit { label: region.label, unless: Some(test) });
        region.exited |= self.alive;
        true
    }

    fn leave(&mut self, open: OpenRegion) -> bool {
        let region = self.open.pop().expect("regions are left in order");
        self.alive = open.exited || (self.alive && !region.repeats);
        self.open.last_mut().expect("the body is open").body.push(Stmt::Region(region));
        self.alive
    }

    fn count_to(&mut self, count: usize, mut body: impl FnMut(&mut Self, ValueId)) {
        self.repeat(count, &mut body);
    }

    #[inline(never)]
    fn new_cell<T: Prim>(&mut self, _: *mut ValueId, value: ValueId) -> Address {
        let local = self.allocation(AllocationKind::Local, size_of::<T>(), T::visit_leaf_types);
        self.write(local, value);
        local
    }

    #[inline(never)]
    fn new_block<T: Value, C: Copy>(&mut self, slot: *mut Address) -> Address {
        let local = self.allocation(AllocationKind::Local, size_of::<On<Bytes, T>>(), T::visit_leaf_types);
        // SAFETY: lowered code passes room for a block.
        unsafe { slot.write(local) };
        local
    }

    fn open_block<C: Copy>(&mut self, slot: *mut Address) -> Address {
        // SAFETY: lowered code passes a slot that holds a block.
        unsafe { slot.read() }
    }

    fn name(&mut self, local: Address, name: &'static str) {
        if let (Expr::Allocation(allocation), false) =
            (self.trace.function[local.allocation].expr, name.is_empty())
        {
            self.trace.function.allocations[allocation.0 as usize].name = name;
        }
    }

    fn local_field(&mut self, local: Address, offset: usize) -> Address {
        if offset == 0 {
            local
        } else {
            self.advance(local, None, Distance { memory: offset, local: offset })
        }
    }

    fn local_element(&mut self, local: Address, index: ValueId, stride: usize) -> Address {
        self.advance(local, Some(index), Distance { memory: stride, local: stride })
    }

    fn load_local<T: Prim>(&mut self, local: Address) -> ValueId {
        self.load::<T>(local)
    }

    fn store_local<T: Prim>(&mut self, local: Address, value: ValueId) {
        self.write(local, value);
    }

    fn load_local_pointer(&mut self, local: Address) -> Address {
        self.load_pointer(local)
    }

    fn store_local_pointer(&mut self, local: Address, value: Address) {
        self.store_pointer(local, value);
    }

    fn address(&mut self, local: Address) -> Address {
        local
    }

    fn assume_local(&mut self, pointer: Address) -> Address {
        pointer
    }

    fn is_local(&mut self, pointer: Address) -> ValueId {
        self.value(Expr::IsLocal(pointer.allocation), Type::Bool)
    }

    fn pointer_bits(&mut self, pointer: Address) -> ValueId {
        /// No allocation is larger.
        const OFFSET_BITS: usize = 44;
        let (allocation, shift) = (self.cast::<u32, u64>(pointer.allocation), self.size(OFFSET_BITS));
        let upper = self.value(Expr::Binary(Op::Shl, allocation, shift), Type::U64);
        self.value(Expr::Binary(Op::Add, upper, pointer.offset), Type::U64)
    }

    fn field(&mut self, pointer: Address, offset: Distance) -> Address {
        self.advance(pointer, None, offset)
    }

    fn element(&mut self, pointer: Address, index: ValueId, stride: Distance) -> Address {
        self.advance(pointer, Some(index), stride)
    }

    #[inline(never)]
    fn load<T: Prim>(&mut self, pointer: Address) -> ValueId {
        self.value(Expr::Load(pointer), T::SCALAR_TYPE)
    }

    fn store<T: Prim>(&mut self, pointer: Address, value: ValueId) {
        self.write(pointer, value);
    }

    #[inline(never)]
    fn load_pointer(&mut self, pointer: Address) -> Address {
        let second = self.second_word(pointer);
        Address { allocation: self.load::<u32>(pointer), offset: self.load::<u64>(second) }
    }

    #[inline(never)]
    fn store_pointer(&mut self, pointer: Address, value: Address) {
        let second = self.second_word(pointer);
        self.write(pointer, value.allocation);
        self.write(second, value.offset);
    }

    #[inline(never)]
    fn atomic<T: Prim>(&mut self, op: AtomicOp, at: Address, a: ValueId, b: ValueId) -> ValueId {
        self.value(Expr::Atomic(op, at, a, b), T::SCALAR_TYPE)
    }

    #[inline(never)]
    fn argument<T: Value>(&mut self, index: usize, passing: Passing) -> Address {
        if passing == Passing::Shared {
            self.in_whole_blocks("a `SharedSlice`");
        }
        self.allocation(AllocationKind::Argument(index, passing), in_memory::<T>().size, T::visit_leaf_types)
    }

    fn extent(&mut self, index: usize, axis: usize) -> ValueId {
        self.value(Expr::Extent(index, axis), Type::U64)
    }

    #[inline(never)]
    fn table<T: Value>(&mut self, values: &[T]) -> Address {
        self.table_of(host_bytes(values), false, T::visit_leaf_types)
    }

    #[inline(never)]
    fn converted_table<T: Value>(&mut self, values: &[T], _: Option<Mark>) -> Address {
        let size = size_of::<On<Bytes, T>>();
        // A table cannot hold references, so each thread writes those into a variable.
        if const { T::MEMORY_LAYOUT.is_none() } {
            let local = self.allocation(AllocationKind::Local, values.len() * size, T::visit_leaf_types);
            write_host_values(values, Direct(local), self);
            return local;
        }
        let mut bytes = vec![0; values.len() * size];
        for (index, value) in values.iter().enumerate() {
            value.visit_host_scalars(index * size, true, &mut |offset, ty, word| {
                put(&mut bytes[offset..], ty, word)
            });
        }
        self.table_of(bytes, true, T::visit_leaf_types)
    }

    fn lasting_slot<C>(&mut self, _: Mark) -> *mut C {
        assert!(size_of::<C>() <= size_of_val(&self.slot));
        self.slot.as_mut_ptr().cast()
    }

    fn mark(&mut self, mark: Mark) {
        self.mark = Some(mark);
    }

    #[inline(never)]
    fn shared<T: Value>(&mut self) -> Address {
        self.in_whole_blocks("shared");
        let Some(place) = self.mark.take().map(|mark| mark()) else {
            self.refuse(format_args!("`shared` must be called where it is named"));
            return self.allocation(AllocationKind::Shared, 0, T::visit_leaf_types);
        };
        if !self.shared.contains_key(&place) {
            let allocation =
                self.allocation(AllocationKind::Shared, in_memory::<T>().size, T::visit_leaf_types);
            self.shared.insert(place, allocation);
        }
        self.shared[&place]
    }

    fn coordinate(&mut self, coordinate: Coordinate, axis: usize) -> ValueId {
        if coordinate == Coordinate::GridDim {
            self.in_whole_blocks("grid_dim");
        }
        self.value(Expr::Coordinate(coordinate, axis), Type::U64)
    }

    fn in_whole_blocks(&mut self, what: &'static str) {
        self.trace.needs_whole_blocks.get_or_insert(what);
    }

    fn barrier(&mut self) {
        self.in_whole_blocks("sync_threads");
        self.push(Stmt::Barrier(self.site));
    }

    fn fence(&mut self) {
        self.push(Stmt::Fence);
    }

    #[inline(never)]
    fn shuffle<T: Prim>(&mut self, shuffle: Shuffle, value: ValueId, by: ValueId) -> ValueId {
        self.warp(WarpOp::Shuffle(shuffle), value, by, T::SCALAR_TYPE)
    }

    fn ballot(&mut self, test: ValueId) -> ValueId {
        self.warp(WarpOp::Ballot, test, NOTHING, Type::U32)
    }

    fn warp_barrier(&mut self) {
        self.warp(WarpOp::Barrier, NOTHING, NOTHING, Type::U32);
    }

    fn has_matrix_instructions(&mut self, input: MatrixInput) -> bool {
        self.trace.uses_tiles = true;
        self.matrix_inputs.contains(&input)
    }

    fn matrix(
        &mut self,
        op: MatrixOp,
        input: MatrixInput,
        tile: Option<(Address, ValueId)>,
        words: &[ValueId],
    ) {
        let operands =
            tile.map_or_else(|| words.to_vec(), |(at, stride)| vec![at.allocation, at.offset, stride]);
        self.push(Stmt::Matrix(op, input, operands));
    }

    fn matrix_result(&mut self, index: usize) -> ValueId {
        self.value(Expr::MatrixResult(index), Type::U32)
    }

    #[inline(never)]
    fn check<const N: usize>(&mut self, test: ValueId, message: Message, words: [ValueId; N]) {
        self.check_words(test, message, &words);
    }

    fn print<const N: usize>(&mut self, message: Message, words: [ValueId; N]) {
        let note = self.note(message, &words);
        self.push(Stmt::Print { note, words: words.to_vec() });
    }

    #[inline(never)]
    fn set_unmarked_bound(&mut self, may_be: bool) {
        self.next_is_under_bound = may_be;
    }

    fn is_under_unmarked_bound(&self) -> bool {
        self.is_under_bound
    }

    #[inline(never)]
    fn doubt(&mut self, doubt: Doubt) {
        if self.doubts.iter().all(|(known, _)| *known != doubt) {
            self.doubts.push((doubt, self.site));
        }
    }

    #[inline(never)]
    fn settle(&mut self, ty: &str, evidence: &Evidence) {
        self.doubts.retain(|(doubt, _)| !doubt.is_settled_by(ty, evidence));
    }

    fn run_code<C: Code<Self>>(&mut self, frame: Frame) {
        self.call(const { &TypeId::of::<C>() }, invoke::<Self, C>, frame);
    }

    #[inline(never)]
    fn refuse(&mut self, why: fmt::Arguments<'_>) {
        self.trace.refusal.get_or_insert_with(|| format!("{}:{}: {why}", self.site.file(), self.site.line()));
    }
}
