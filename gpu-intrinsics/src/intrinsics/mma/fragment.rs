//! A thread's part of a tile.
//!
//! With matrix instructions, the hardware chooses that part, and a thread asks it for the positions of its elements. So only the
//! product and the load of an aligned factor are instructions, and all else is the same code on every device.
//!
//! Without them, a thread holds a patch of 2 rows and 4 columns, a word for each element, in the type of the sums.

use gpu_compiler::ir::{FRAGMENT_WORDS, MatrixInput, MatrixOp, MatrixOrder, MatrixRole, TILE};
use gpu_macros::{inline_all, library};

use super::{Input, Layout, RowMajor};
use crate::{
    Scalar,
    intrinsics::warp::{ballot, own_lane, shuffle},
    library::primitive::{cast, element, mul_add, recast},
    semantics::{Handle, Machine, Val, build, inspect, referent, stride},
};

pub(super) type Words = [u32; FRAGMENT_WORDS];

const fn role(is_a: bool) -> MatrixRole {
    if is_a { MatrixRole::A } else { MatrixRole::B }
}

/// The first `count` results of the last instruction, and then zeros.
#[inline_all]
fn results<M: Machine>(count: usize, m: &mut M) -> Val<M, Words> {
    build(m, |words, m| {
        for index in 0..FRAGMENT_WORDS {
            let word = if index < count { m.matrix_result(index) } else { m.constant(0u32) };
            words.element(m.constant(index), stride::<M, u32>(), m).store::<u32>(word, m);
        }
    })
}

#[inline_all]
fn multiply<M: Machine>(
    op: MatrixOp,
    input: MatrixInput,
    tiles: [Val<M, Words>; 3],
    m: &mut M,
) -> Val<M, Words> {
    let mut operands = Vec::new();
    for (tile, count) in tiles.into_iter().zip([input.words(), input.words(), FRAGMENT_WORDS]) {
        inspect(tile, m, |words, m| {
            for index in 0..count {
                operands.push(words.element(m.constant(index), stride::<M, u32>(), m).load::<u32>(m));
            }
        });
    }
    m.matrix(op, input, None, &operands);
    results(FRAGMENT_WORDS, m)
}

#[library]
fn has_instructions<T: Input>() -> bool {
    machine!(|m| {
        let has = m.has_matrix_instructions(T::KIND);
        Val(m.constant(has))
    })
}

#[library]
fn factor_positions<T: Input, L: Layout, const IS_A: bool>() -> Words {
    machine!(|m| {
        m.matrix(MatrixOp::Positions(role(IS_A), L::ORDER), T::KIND, None, &[]);
        results(T::KIND.words(), m)
    })
}

#[library]
fn accumulator_positions<T: Input>() -> Words {
    machine!(|m| {
        m.matrix(MatrixOp::Positions(MatrixRole::C, MatrixOrder::Row), T::KIND, None, &[]);
        results(FRAGMENT_WORDS, m)
    })
}

#[library]
fn try_load<T: Input, L: Layout, const IS_A: bool>(elements: &[T::Element], stride: usize) -> Words {
    machine!(|m| {
        let start = referent(elements, m).handle.0;
        m.matrix(MatrixOp::Load(role(IS_A), L::ORDER), T::KIND, Some((start, stride.0)), &[]);
        results(T::KIND.words(), m)
    })
}

/// Whether the last `try_load` has loaded.
#[library]
fn has_loaded() -> u32 {
    machine!(|m| Val(m.matrix_result(FRAGMENT_WORDS)))
}

#[library]
fn multiply_by_instruction<T: Input, A: Layout, B: Layout>(a: Words, b: Words, c: Words) -> Words {
    machine!(|m| multiply(MatrixOp::Multiply(A::ORDER, B::ORDER), T::KIND, [a, b, c], m))
}

#[library]
fn is_in_variable<E>(elements: &[E]) -> bool {
    machine!(|m| {
        let start = referent(elements, m).handle.0;
        Val(m.is_local(start))
    })
}

#[library]
fn start_of<E>(elements: &[E]) -> u64 {
    machine!(|m| {
        let start = referent(elements, m).handle.0;
        Val(m.pointer_bits(start))
    })
}

/// This and the checks of agreement are in the form that `passes::warp_check_elimination` looks for.
#[library]
fn check_whole_warp() {
    check!(
        DivergentBarrier,
        ballot(true) == u32::MAX,
        "a tile needs all 32 threads of a warp, but this warp has fewer"
    );
}

#[library(host)]
pub(super) fn check_tile<E>(elements: &[E], stride: usize) {
    let (start, len) = (start_of(elements), elements.len());
    check!(
        Panic,
        !is_in_variable(elements),
        "a tile must be in global or shared memory, and not in a thread's own variable"
    );
    check!(
        DivergentBarrier,
        shuffle(start, 0) == start,
        "the threads of a warp passed different slices for one tile"
    );
    check!(
        DivergentBarrier,
        shuffle(stride, 0) == stride,
        "the threads of a warp passed different strides for one tile"
    );
    // No slice is as long as a stride that would overflow here.
    let last = stride.min(usize::MAX / TILE) * (TILE - 1) + (TILE - 1);
    check!(
        OutOfBounds,
        last < len,
        "a tile with a stride of {stride} does not fit in a slice of length {len}"
    );
}

#[library(host)]
pub(super) fn check_store<E>(elements: &[E], stride: usize) {
    check_tile(elements, stride);
    check!(
        Panic,
        stride >= TILE,
        "a tile cannot be stored with a stride of {stride}, as its elements would overlap"
    );
}

/// An element of a tile that has passed `check_tile`.
#[library(host)]
pub(super) fn element_in<E, L: Layout>(elements: &[E], stride: usize, row: usize, column: usize) -> &E {
    let is_row_major = const { matches!(L::ORDER, MatrixOrder::Row) };
    element(elements, if is_row_major { row * stride + column } else { column * stride + row })
}

#[library(host)]
pub(super) fn element_in_mut<E, L: Layout>(
    elements: &mut [E],
    stride: usize,
    row: usize,
    column: usize,
) -> &mut E {
    recast(element_in::<E, L>(elements, stride, row, column))
}

/// `array::from_fn`, written out so that the words stay out of memory.
#[library]
fn each_word<F: FnMut(usize) -> u32>(mut word: F) -> Words {
    [word(0), word(1), word(2), word(3), word(4), word(5), word(6), word(7)]
}

#[library]
fn to_word<S: Scalar>(sum: S) -> u32 {
    if const { S::SCALAR_TYPE.is_float() } { cast::<S, f32>(sum).to_bits() } else { cast(sum) }
}

#[library]
fn from_word<S: Scalar>(word: u32) -> S {
    if const { S::SCALAR_TYPE.is_float() } { cast(f32::from_bits(word)) } else { cast(word) }
}

/// The row and the column in the lowest byte of a position. They are inside the tile whatever the hardware says.
#[library]
fn coordinates<L: Layout>(position: u32) -> (usize, usize) {
    let (major, minor) = ((position >> 4 & 15) as usize, (position & 15) as usize);
    if const { matches!(L::ORDER, MatrixOrder::Row) } { (major, minor) } else { (minor, major) }
}

#[library]
fn patch_positions() -> Words {
    let corner = own_lane() / 4 * 32 + own_lane() % 4 * 4;
    each_word(|index: usize| corner + (index / 4 * TILE + index % 4) as u32)
}

/// A factor's fragment, made element by element.
#[library]
fn gather<T: Input, L: Layout, F: Fn(usize, usize) -> T::Element, const IS_A: bool>(element: &F) -> Words {
    if !has_instructions::<T>() {
        let positions = patch_positions();
        return each_word(|index: usize| {
            let (row, column) = coordinates::<RowMajor>(positions[index]);
            to_word(T::element_value(element(row, column)))
        });
    }
    let positions = factor_positions::<T, L, IS_A>();
    each_word(|index: usize| {
        let part = |shift: u32| {
            let (row, column) = coordinates::<L>(positions[index] >> shift);
            T::element_bits(element(row, column)) << shift
        };
        if index >= const { T::KIND.words() } {
            0
        } else if const { T::KIND.size() == 1 } {
            part(0) | part(8) | part(16) | part(24)
        } else if const { T::KIND.size() == 2 } {
            part(0) | part(16)
        } else {
            part(0)
        }
    })
}

#[library(host)]
pub(super) fn tile_from_fn<T: Input, F: Fn(usize, usize) -> T::Element, const IS_A: bool>(
    element: &F,
) -> Words {
    check_whole_warp();
    gather::<T, RowMajor, F, IS_A>(element)
}

#[library(host)]
pub(super) fn load_tile<T: Input, L: Layout, const IS_A: bool>(
    elements: &[T::Element],
    stride: usize,
) -> Words {
    check_tile(elements, stride);
    check_whole_warp();
    if has_instructions::<T>() {
        let words = try_load::<T, L, IS_A>(elements, stride);
        if has_loaded() != 0 {
            return words;
        }
    }
    gather::<T, L, _, IS_A>(&|row: usize, column: usize| {
        *element_in::<T::Element, L>(elements, stride, row, column)
    })
}

#[library(host)]
pub(super) fn splat_tile<S: Scalar>(value: S) -> Words {
    [to_word(value); FRAGMENT_WORDS]
}

#[library(host)]
pub(super) fn map_tile<S: Scalar, F: Fn(S) -> S>(words: Words, change: &F) -> Words {
    each_word(|index: usize| to_word(change(from_word::<S>(words[index]))))
}

/// Shows each sum of a fragment to `visit`, with its row and column, and collects what that returns.
#[library(host)]
pub(super) fn for_each_in_tile<T: Input, F: FnMut(usize, usize, T::Sum) -> T::Sum>(
    words: Words,
    visit: F,
) -> Words {
    let mut visit = visit;
    check_whole_warp();
    let positions = if has_instructions::<T>() { accumulator_positions::<T>() } else { patch_positions() };
    each_word(|index: usize| {
        let (row, column) = coordinates::<RowMajor>(positions[index]);
        to_word(visit(row, column, from_word::<T::Sum>(words[index])))
    })
}

#[library(host)]
pub(super) fn sums_from_fn<T: Input, F: Fn(usize, usize) -> T::Sum>(element: &F) -> Words {
    for_each_in_tile::<T, _>([0; FRAGMENT_WORDS], |row: usize, column: usize, _: T::Sum| element(row, column))
}

/// `sum + a * b` on the words of three sums. Floats round once.
#[library]
fn add_term<S: Scalar>(sum: u32, a: u32, b: u32) -> u32 {
    if const { S::SCALAR_TYPE.is_float() } {
        mul_add(f32::from_bits(a), f32::from_bits(b), f32::from_bits(sum)).to_bits()
    } else {
        sum + a * b
    }
}

#[library(host)]
pub(super) fn multiply_tiles<T: Input, A: Layout, B: Layout>(a: Words, b: Words, c: Words) -> Words {
    check_whole_warp();
    if has_instructions::<T>() {
        return multiply_by_instruction::<T, A, B>(a, b, c);
    }
    // Four terms of a patch's sums are in one patch of `a` to its side, and in two of `b` above or below it.
    let (first_in_row, column) = ((own_lane() / 4 * 4) as usize, (own_lane() % 4) as usize);
    let mut sums = c;
    for step in 0..4 {
        let left = shuffle(a, first_in_row + step);
        let (upper, lower) = (shuffle(b, step * 8 + column), shuffle(b, step * 8 + 4 + column));
        sums = each_word(|index: usize| {
            let (i, j) = (index / 4 * 4, index % 4);
            let sum = add_term::<T::Sum>(sums[index], left[i], upper[j]);
            let sum = add_term::<T::Sum>(sum, left[i + 1], upper[4 + j]);
            let sum = add_term::<T::Sum>(sum, left[i + 2], lower[j]);
            add_term::<T::Sum>(sum, left[i + 3], lower[4 + j])
        });
    }
    sums
}
