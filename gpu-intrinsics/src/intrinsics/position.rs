//! Where a thread is in its launch.

use gpu_macros::{inline_all, library};

use crate::{
    Dim3,
    semantics::{Coordinate, Handle, Machine, Val, build, stride, unit},
};

#[inline_all]
fn position<M: Machine>(coordinate: Coordinate, m: &mut M) -> Val<M, Dim3> {
    build(m, |x, m| {
        let y = x.field(stride::<M, usize>(), m);
        let z = y.field(stride::<M, usize>(), m);
        x.store::<usize>(m.coordinate(coordinate, 0), m);
        y.store::<usize>(m.coordinate(coordinate, 1), m);
        z.store::<usize>(m.coordinate(coordinate, 2), m);
    })
}

/// The thread's position in its block.
#[library(host)]
pub fn thread_idx() -> Dim3 {
    machine!(|m| position(Coordinate::ThreadIdx, m))
}

/// The block's position in the grid.
#[library(host)]
pub fn block_idx() -> Dim3 {
    machine!(|m| position(Coordinate::BlockIdx, m))
}

/// The threads of a block along each axis.
#[library(host)]
pub fn block_dim() -> Dim3 {
    machine!(|m| position(Coordinate::BlockDim, m))
}

/// The blocks of the grid along each axis. A kernel that asks must be launched with a `Grid`.
#[library(host)]
pub fn grid_dim() -> Dim3 {
    machine!(|m| position(Coordinate::GridDim, m))
}

/// The thread's position among all threads: `block_idx() * block_dim() + thread_idx()`.
#[library(host)]
pub fn global_id() -> Dim3 {
    machine!(|m| position(Coordinate::GlobalId, m))
}

/// The threads of the launch along each axis.
#[library(host)]
pub fn global_size() -> Dim3 {
    machine!(|m| position(Coordinate::GlobalSize, m))
}

/// The threads of a warp: 32.
#[library(host)]
pub fn warp_size() -> usize {
    32
}

/// The thread's position in its warp. A block's threads form warps in order, with x varying fastest, so a
/// kernel that asks must be launched with a `Grid`.
#[library(host)]
pub fn lane_id() -> usize {
    needs_warps();
    let (at, size) = (thread_idx(), block_dim());
    ((at.z * size.y + at.y) * size.x + at.x) % warp_size()
}

#[library]
fn needs_warps() {
    machine!(|m| {
        m.in_whole_blocks("lane_id");
        unit(m)
    })
}
