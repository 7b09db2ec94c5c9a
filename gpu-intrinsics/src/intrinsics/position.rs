//! Where a thread is in its launch.

use gpu_macros::{flatten, library};

use crate::{
    Dim3,
    form::{Coordinate, Handle, Machine, Val, build, stride},
};

#[flatten]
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
