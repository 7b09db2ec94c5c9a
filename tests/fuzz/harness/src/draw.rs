//! The launches of a case: their grids, their numbers, and slices that are just long enough or just too short.

use fastrand::Rng;
use gpu_runtime::{Dim3, Grid};

use crate::{
    Arguments, Case,
    arguments::STARTS,
    plain::{self, Panic},
};

/// The slices whose lengths vary.
pub const SLICES: [&str; 7] = ["a", "b", "matrix", "links", "out", "sums", "digest"];
/// Longer than nearly any index that is not meant to fault.
pub const LONGEST: usize = 6000;

const ROUNDS: usize = 3;

/// The grids that a kernel is written for.
#[derive(Clone, Copy)]
pub struct Grids {
    /// How many axes may be longer than 1.
    pub rank: usize,
    /// Whether it knows about blocks.
    pub whole_blocks: bool,
    /// The most threads in a block.
    pub block_threads: usize,
}

/// All that decides a launch.
#[derive(Clone)]
pub struct Draw {
    pub n: usize,
    pub m: usize,
    pub big: usize,
    pub offset: i32,
    pub width: usize,
    pub height: usize,
    pub(crate) blocks: Dim3,
    pub(crate) block: Dim3,

    pub(crate) grid: Grid,
    pub(crate) order: Vec<u32>,
    pub(crate) starts: [usize; SLICES.len()],
    pub(crate) lengths: [usize; SLICES.len()],
}

/// A launch, with what plain Rust makes of it.
pub struct Expected {
    pub draw: Draw,
    /// Each output's name and bits, or the panics of which a device must report one.
    pub outcome: Result<Vec<(&'static str, Vec<u64>)>, Vec<Panic>>,
}

impl std::fmt::Display for Draw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { n, m, big, offset, width, height, lengths, .. } = self;
        let [blocks, block] = [self.blocks, self.block].map(<[usize; 3]>::from);
        write!(
            f,
            "{blocks:?} blocks of {block:?}, n {n}, m {m}, big {big:#x}, offset {offset}, width {width}, height {height}"
        )?;
        SLICES.iter().zip(lengths).try_for_each(|(name, length)| write!(f, ", {name}.len() {length}"))
    }
}

/// Rounds of one launch, or of two that differ by one element. A round that passes comes first, if any does.
pub fn rounds(case: &Case) -> Vec<Vec<Expected>> {
    let mut rng = Rng::with_seed(case.seed);
    let expect = |draw: Draw| {
        let arguments = Arguments::new(&draw);
        let panics = plain::run(case.plain, &arguments, false);
        let outputs = arguments.outputs.take().into_iter().map(|(name, output)| (name, output.bits()));
        Expected { outcome: if panics.is_empty() { Ok(outputs.collect()) } else { Err(panics) }, draw }
    };
    let round = |_| {
        let mut draw = Draw::new(case.grids, &mut rng);
        // The short one goes first, since the variant that is compiled for it serves the other too.
        let short = fit(case, &mut draw, &mut rng).map(|slice| {
            let mut short = draw.clone();
            short.lengths[slice] -= 1;
            short
        });
        short.into_iter().chain([draw]).map(expect).collect()
    };
    let mut rounds: Vec<Vec<_>> = (0..ROUNDS).map(round).collect();
    rounds.sort_by_key(|round| round.iter().all(|launch| launch.outcome.is_err()));
    rounds
}

/// Lengthens the slices if that avoids a fault, and returns one that could not be shorter by one.
fn fit(case: &Case, draw: &mut Draw, rng: &mut Rng) -> Option<usize> {
    let mut used = 0;
    let mut faults = |draw: &Draw| {
        let arguments = Arguments::new(draw);
        let faults = !plain::run(case.plain, &arguments, true).is_empty();
        used = arguments.used.get();
        faults
    };
    let drawn = draw.lengths;
    if !faults(draw) {
        return None;
    }
    draw.lengths = [LONGEST; SLICES.len()];
    if faults(draw) {
        draw.lengths = drawn;
        return None;
    }
    let mut slices: Vec<_> = (0..SLICES.len()).collect();
    rng.shuffle(&mut slices);
    let mut tight = None;
    for slice in slices {
        let (mut short, mut enough) = (drawn[slice], LONGEST);
        draw.lengths[slice] = short;
        let passes = |draw: &Draw| plain::run(case.plain, &Arguments::new(draw), true).is_empty();
        if used & 1 << slice == 0 || passes(draw) {
            continue;
        }
        while enough - short > 1 {
            draw.lengths[slice] = short.midpoint(enough).min(2 * short + 8);
            *(if passes(draw) { &mut enough } else { &mut short }) = draw.lengths[slice];
        }
        (draw.lengths[slice], tight) = (enough, Some(slice));
    }
    tight
}

/// A block, or for a kernel that knows of none, the whole grid.
fn block(grids: Grids, rng: &mut Rng) -> [usize; 3] {
    let most = if grids.whole_blocks { grids.block_threads } else { 140 };
    loop {
        let x =
            [most, rng.usize(1..=most), rng.usize(1..=12), 1 << rng.u32(2..7), 32][rng.usize(..5)].min(most);
        let y = if grids.rank < 2 { 1 } else { [most / x, rng.usize(1..=most / x)][rng.usize(..2)] };
        let z = if grids.rank < 3 { 1 } else { rng.usize(1..=(most / x / y).min(3)) };
        if x * y * z >= most / 4 || rng.u32(..8) == 0 {
            return [x, y, z];
        }
    }
}

impl Draw {
    fn new(grids: Grids, rng: &mut Rng) -> Self {
        let block = block(grids, rng);
        let (mut blocks, mut threads) = ([1; 3], block.iter().product::<usize>());
        for count in blocks.iter_mut().take(if grids.whole_blocks { grids.rank } else { 0 }) {
            *count = rng.usize(1..=(260 / threads).min(3));
            threads *= *count;
        }
        let mut extent = |axis: usize| {
            blocks[axis] * block[axis] - if grids.whole_blocks { rng.usize(..block[axis].min(9)) } else { 0 }
        };
        let (width, height) = (extent(0), extent(1));
        let mut order: Vec<u32> = (0..threads as u32).collect();
        rng.shuffle(&mut order[..threads / [1, 2][usize::from(width % 2 == 0)]]);
        let edge = [0, 1 << 16, 1 << 31, 1 << 32, 1 << 32, 1 << 33, 1 << 62, 1 << 63][rng.usize(..8)];
        let (blocks, block) = (Dim3::from(<(_, _, _)>::from(blocks)), Dim3::from(<(_, _, _)>::from(block)));
        Self {
            n: rng.usize(..10),
            m: rng.usize(1..7),
            offset: [rng.i32(-9..9), rng.i32(-9..9), i32::MAX - rng.i32(0..99), i32::MIN + rng.i32(0..2)]
                [rng.usize(..4)],
            big: usize::wrapping_add_signed(edge, [0, 0, 1, -1, -20][rng.usize(..5)]),
            width,
            height,
            blocks,
            block,
            grid: if grids.whole_blocks { Grid::new(blocks, block) } else { block.into() },
            order,
            starts: SLICES.map(|_| rng.usize(..STARTS)),
            lengths: SLICES.map(|name| match rng.u32(..10) {
                _ if name == "digest" => threads,
                0 => rng.usize(..3),
                1..6 => rng.usize(threads / 2..=threads + 4),
                _ => rng.usize(threads..=4 * threads),
            }),
        }
    }
}
