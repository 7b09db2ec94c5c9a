//! A kernel means what the same Rust means, on every back end.
//!
//! Most tests run a `#[device]` function in a kernel and on the host, and compare. Operands arrive in
//! buffers, so that no compiler can fold them, and neighbouring threads take different paths.

// Kernels spell out the construct under test, even where there is a neater way.
#![allow(clippy::complexity, clippy::style, clippy::suspicious, clippy::eq_op, clippy::never_loop)]

#[macro_use]
mod support;

mod access_patterns;
mod atomics;
mod barriers;
mod block_operations;
mod casts;
mod closures;
mod control_flow;
mod cross_crate;
mod divergence;
mod enums;
mod expressions;
mod faults;
mod floats;
mod functions;
mod generics;
mod grids;
mod halves;
mod indexed_memory;
mod integers;
mod iterators;
mod layout;
mod long_blocks;
mod macros;
mod marking;
mod memory_kinds;
mod names;
mod namesakes;
mod number_methods;
mod optimisations;
mod options;
mod orderings;
mod own_deref;
mod own_iterators;
mod parameters;
mod patterns;
mod printing;
mod proofs;
mod races;
mod random;
mod references;
mod resolution;
mod results;
mod shared_memory;
mod slice_methods;
mod slices;
mod standard_traits;
mod stepping_values;
mod strict;
mod strided;
mod structs;
mod tables;
mod text;
mod tiles;
mod traits;
mod transcendentals;
mod validity;
mod waiting;
mod warps;
mod wide_integers;
