//! What the interpreter works out once for a kernel, and which launches it takes.

use std::collections::HashSet;

use gpu_compiler::{
    Geometry, Passing,
    ir::{self, Allocation, AllocationId, AllocationKind, Coordinate, Expr, Function, Stmt, ValueId},
    scalar::Word,
};

/// With fewer threads in a block, decoding a statement costs more than it saves.
const MIN_THREADS: usize = 8;
/// The most that a block's columns and arrays may take.
const MAX_BYTES: usize = 64 << 20;

/// Where an allocation is to be found.
pub(super) enum Home {
    Block { words: usize },
    Thread { words: usize },
    Table(Vec<Word>),
    Argument(usize, Passing),
}

pub struct Plan {
    /// Each value's column.
    column_of: Vec<usize>,
    /// All columns, of which the last are spare: one for each move of the longest assignment.
    pub(super) columns: usize,
    pub(super) first_spare: usize,
    /// The leaves that are the same in all blocks.
    pub(super) leaves: Vec<ValueId>,
    /// The column of each other leaf, with its coordinate and axis.
    pub(super) coordinates: Vec<(usize, Coordinate, usize)>,
    /// For each allocation.
    pub(super) homes: Vec<Home>,
    /// The most that one thread needs, in columns and arrays.
    thread_bytes: usize,
}

impl Plan {
    /// `function` is as `passes::simplify` left it. There is no plan if it nests too deeply.
    pub fn new(function: &Function) -> Option<Self> {
        if !ir::is_shallow(&function.body) {
            return None;
        }
        let (mut values, mut accessed, mut spares) = (Vec::new(), HashSet::new(), 0);
        ir::visit(&function.body, &mut |statement| {
            values.extend(statement.uses());
            match *statement {
                Stmt::Let(value) => {
                    let ir::Value { expr, ty, .. } = function[value];
                    values.extend(expr.operands().into_iter().chain([value]));
                    accessed
                        .extend(expr.address().into_iter().flat_map(|at| function.targets(at, ty, false)));
                }
                Stmt::Store(at, value, _) => accessed.extend(function.targets(at, function[value].ty, true)),
                Stmt::Assign(ref moves) => spares = spares.max(moves.len()),
                _ => {}
            }
        });
        values.sort_unstable();
        values.dedup();

        let (mut column_of, mut leaves, mut coordinates) =
            (vec![usize::MAX; function.values.len()], Vec::new(), Vec::new());
        for (column, &value) in values.iter().enumerate() {
            column_of[value.0 as usize] = column;
            match function[value].expr {
                Expr::Coordinate(coordinate, axis) => coordinates.push((column, coordinate, axis)),
                expr => leaves.extend(expr.is_leaf().then_some(value)),
            }
        }
        let allocations = function.allocations.iter().enumerate();
        let homes = Vec::from_iter(
            allocations.map(|(id, allocation)| home(allocation, accessed.contains(&AllocationId(id as u32)))),
        );
        let arrays: usize =
            homes.iter().map(|home| if let &Home::Thread { words } = home { words } else { 0 }).sum();
        let (first_spare, columns) = (values.len(), values.len() + spares);
        let thread_bytes = (columns - leaves.len() + arrays) * size_of::<Word>();
        Some(Self { column_of, columns, first_spare, leaves, coordinates, homes, thread_bytes })
    }

    /// Whether a launch is better interpreted than run one thread at a time.
    pub fn suits(&self, geometry: &Geometry) -> bool {
        Self::threads(geometry) >= MIN_THREADS && self.bytes(geometry) <= MAX_BYTES
    }

    /// The most threads that a block of the launch has.
    pub(super) fn threads(&Geometry { block, threads, .. }: &Geometry) -> usize {
        block[0].min(threads[0]) * block[1].min(threads[1]) * block[2].min(threads[2])
    }

    pub(super) fn bytes(&self, geometry: &Geometry) -> usize {
        self.thread_bytes * Self::threads(geometry)
    }

    pub(super) fn column(&self, value: ValueId) -> usize {
        self.column_of[value.0 as usize]
    }
}

/// Most variables have become values, and are not accessed at all.
fn home(allocation: &Allocation, is_accessed: bool) -> Home {
    let words = if is_accessed { allocation.size.div_ceil(size_of::<Word>()) } else { 0 };
    match allocation.kind {
        AllocationKind::Argument(parameter, passing) => Home::Argument(parameter, passing),
        AllocationKind::Local => Home::Thread { words },
        AllocationKind::Shared => Home::Block { words },
        AllocationKind::Table(ref bytes) => Home::Table(table(bytes)),
    }
}

/// Aligns the bytes.
fn table(bytes: &[u8]) -> Vec<Word> {
    let mut bytes = bytes.to_vec();
    bytes.resize(bytes.len().next_multiple_of(size_of::<Word>()), 0);
    bytes.as_chunks().0.iter().map(|&word| Word::from_le_bytes(word)).collect()
}
