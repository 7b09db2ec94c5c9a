//! Analyses, which read a function and change nothing.

pub mod dependence;
pub mod facts;
pub mod points_to;
pub mod proof;
pub mod uniformity;
