//! How a CPU divides a product, so that what a block works on stays in its core's caches.

use super::super::layout::{Layout, Shape, THIN};
use crate::{Api, Isa, prelude::*};

/// The rows whose sums are in registers at once. With two vectors of columns they fill AVX2's, and with four AVX-512's.
pub(super) const ROWS: usize = 6;
pub(super) const MAX_VECTORS: usize = 4;
/// The rows of `a` that are copied at once. They are whole groups of `ROWS`, and whole vectors.
pub(super) const SLAB_ROWS: usize = 48;
/// The columns whose dot products are under way at once.
pub(super) const DOTS: usize = 4;

/// What a block may take of the second-level cache, and how much of that aligning its three parts may waste.
const MAX_BYTES: usize = 256 << 10;
const SPARE_BYTES: usize = 256;
/// The terms that are added in registers. A strip of `b` of this depth stays in the first-level cache.
const DEPTH: usize = 128;
/// A tile has as many rows as would fill the room at this width. That leaves half for the panel.
const TILE_WIDTH: usize = 256;
/// With rows that are no further apart, `b` suits the caches as well as a copy would.
const NARROW_BYTES: usize = 512;
/// The processor prefetches any other `b` along so many of its rows at once.
const SHORT_DEPTH: usize = 64;
/// The most sums of a tile of one row, and the most columns of one with dot products. Both stay in the first-level cache.
const ROW_BYTES: usize = 16 << 10;
const DOTS_COLUMNS: usize = 128;

/// How the terms of a tile are added up.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(u8)]
pub(super) enum Method {
    /// From the factors themselves. That is for a `b` with dense rows that is small, or used too seldom to be
    /// worth a copy.
    InPlace,
    /// From `a` itself and a copy of `b`.
    CopyB,
    /// From copies of both.
    CopyBoth,
    /// For one row, in one pass along the rows of `b`.
    Row,
    /// For a few rows, in one pass along the columns of `b`. Each lane has a sum of its own, so the order differs.
    Dots,
}

#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub(super) struct Plan {
    /// A block's tile, and how many of its terms it adds from one copy.
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    /// The distance between the rows of the sums and of the panel. It spreads them over the sets of a cache.
    pub pitch: usize,
    /// The threads of a block, which make one vector.
    pub lanes: usize,
    pub method: Method,
}

impl Plan {
    /// The sizes are those of a sum, and of the elements of `a` and `b`.
    pub fn new(
        device: &Device,
        layout: &Layout,
        [size, a_size, b_size]: [usize; 3],
        is_in_order: bool,
    ) -> Self {
        let (shape @ Shape { rows, depth, columns, .. }, info, lanes) =
            (layout.shape, device.info(), lanes(device));
        let (room, strip) =
            ((info.shared_memory.min(MAX_BYTES) - SPARE_BYTES) / size, lanes * strip_vectors(lanes, size));
        // A factor that is read in place is widened at each use.
        let keeps_a = if rows <= THIN { layout.a[3] != 0 } else { layout.a[3] == 1 && a_size == size };
        let keeps_b = keeps_a && layout.b[3] == 1 && (rows <= ROWS || b_size == size);
        let (method, most_depth) = match layout.b {
            [.., 1] if rows == 1 => (Method::Row, depth),
            [.., row, _] if keeps_b && row * size <= NARROW_BYTES => (Method::InPlace, DEPTH),
            // The narrower a strip is, the fewer rows it takes for a copy to pay.
            _ if keeps_b && rows <= strip * size => (Method::InPlace, SHORT_DEPTH),
            [.., 1, _] if rows <= THIN && !is_in_order => (Method::Dots, room / 8 / rows),
            _ if keeps_a => (Method::CopyB, DEPTH),
            _ => (Method::CopyBoth, DEPTH),
        };

        // Where there are too few columns for all cores, they share the rows.
        let shares = info.compute_units.div_ceil(shape.products() * columns.div_ceil(2 * strip)).max(1);
        let most_rows = (room / TILE_WIDTH).min(rows.div_ceil(shares).max(SLAB_ROWS));
        let tile_rows = if matches!(method, Method::Row | Method::Dots) {
            rows
        } else {
            even_part(rows, most_rows, ROWS)
        };
        let depth =
            even_part(depth, most_depth.min(room / 4 / tile_rows.min(SLAB_ROWS)), 2 * lanes.clamp(4, 8));
        let plan = Self { rows: tile_rows, columns: 0, depth, pitch: 0, lanes, method };

        let [fixed, with_one] = [0, 1].map(|pitch| Self { pitch, ..plan }.lengths().iter().sum::<usize>());
        let fitting = ((room - fixed) / (with_one - fixed)).saturating_sub(lanes);
        let most_columns = match method {
            Method::Row => fitting.min(ROW_BYTES / size),
            Method::Dots => fitting.min(DOTS_COLUMNS),
            _ => fitting,
        };
        let unit = if method != Method::Dots && most_columns >= strip { strip } else { lanes }.max(DOTS);
        // All cores get the same number of tiles.
        let others = shape.products() * rows.div_ceil(tile_rows);
        let tiles = others * columns.div_ceil(even_part(columns, most_columns, unit));
        let parts = tiles.next_multiple_of(info.compute_units.max(1)) / others;
        let columns = columns.div_ceil(parts).next_multiple_of(unit);
        Self { columns, pitch: columns | lanes, ..plan }
    }

    /// The elements of a block's slab, of its panel or its lanes' own sums, and of its sums.
    pub fn lengths(&self) -> [usize; 3] {
        let (slab_rows, panel) = match self.method {
            Method::InPlace => (0, self.depth * self.lanes),
            Method::CopyB => (0, self.depth * self.pitch),
            Method::CopyBoth => {
                (self.rows.min(SLAB_ROWS).next_multiple_of(self.lanes), self.depth * self.pitch)
            }
            Method::Row => (0, 0),
            Method::Dots => (self.rows, self.rows * self.pitch * self.lanes),
        };
        [slab_rows * self.depth, panel, self.rows * self.pitch]
    }
}

/// The length of the fewest equal parts of `len` that are multiples of `unit`, and no longer than `most` if they can be.
fn even_part(len: usize, most: usize, unit: usize) -> usize {
    let units = len.div_ceil(unit).max(1);
    unit * units.div_ceil(units.div_ceil((most / unit).max(1)))
}

/// The 32-bit lanes of a vector.
fn lanes(device: &Device) -> usize {
    let has = |isa: Isa| isa.is_available() && Device::cpu_with(isa).is_ok_and(|cpu| cpu == *device);
    match device.info().api {
        Api::Cpu if has(Isa::Avx512) => 16,
        Api::Cpu if has(Isa::Avx2) => 8,
        Api::Cpu if !has(Isa::Neon) => 1,
        _ => 4,
    }
}

/// The vectors of sums that each of `ROWS` rows can keep in registers. AVX2 has half as many as AVX-512 and NEON.
#[device]
pub(super) fn strip_vectors(lanes: usize, size: usize) -> usize {
    let registers = if lanes == 8 { MAX_VECTORS / 2 } else { MAX_VECTORS };
    (registers / size.div_ceil(4)).max(1)
}
