//! Analyses, which read a function and change nothing.

pub mod array_accesses;
pub mod barrier_intervals;
pub mod dependence;
pub mod facts;
pub mod points_to;
pub mod proof;
pub mod races;
pub mod spin_loops;
pub mod uniformity;
pub mod waits;
