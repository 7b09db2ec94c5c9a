//! The kernels, a file each: written the plain way, with bounds checks, and beside each its peers.
//!
//! Every size is a whole number of blocks, so no peer needs a guard that ours lacks.

mod black_scholes;
mod blur;
mod hash;
mod histogram;
mod mandelbrot;
mod naive_matmul;
pub mod nbody;
mod reduction;
pub mod saxpy;
mod scan;
mod spmv;
mod stencil;
mod tiled_matmul;
mod transpose;

use std::sync::Arc;

use fastrand::Rng;
use gpu_runtime::{Pinned, prelude::*};
use rayon::prelude::*;

use crate::{
    contest::Contest,
    host::{self, native},
    workload::{Answer, Peers, Size, Threads, Workload, bind},
};

pub struct Kernel {
    pub name: &'static str,
    pub group: Group,
    pub prepare: fn(Size) -> Box<dyn Contest>,
}

impl Kernel {
    /// What a filter may find it by.
    pub fn names(&self) -> Vec<&'static str> {
        if self.group == Group::Core { vec![self.name, "core"] } else { vec![self.name] }
    }
}

/// Which means a kernel counts towards.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    /// The six kernels that also have a mean of their own.
    Core,
    Other,
    /// None: it is the named kernel written another way, and is compared with that.
    TwinOf(&'static str),
}

macro_rules! kernels {
    ($($name:literal, $group:expr, $workload:path;)*) => {
        &[$(Kernel { name: $name, group: $group, prepare: |size| Box::new($workload(size)) }),*]
    };
}

pub const ALL: &[Kernel] = kernels! {
    "saxpy", Group::Core, saxpy::workload;
    "stencil", Group::Core, stencil::workload;
    "blur", Group::Other, blur::workload;
    "transpose", Group::Other, transpose::workload;
    "naive-matmul", Group::Other, naive_matmul::workload;
    "tiled-matmul", Group::Core, tiled_matmul::workload;
    "reduction", Group::Core, reduction::workload;
    "scan", Group::Other, scan::workload;
    "histogram", Group::Other, histogram::workload;
    "mandelbrot", Group::Core, mandelbrot::workload;
    "nbody", Group::Core, nbody::with_structs;
    "nbody-floats", Group::TwinOf("nbody"), nbody::with_floats;
    "black-scholes", Group::Other, black_scholes::workload;
    "spmv", Group::Other, spmv::workload;
    "hash", Group::Other, hash::workload;
};

/// The elements in each task of a rayon loop that has no rows.
const CHUNK: usize = 1 << 12;

/// An input, which the rayon loop reads in place and each device gets a copy of.
type Input<T> = Arc<Pinned<T>>;

fn input<T: DeviceCopy>(elements: &[T]) -> Input<T> {
    Arc::new(host::copy(elements))
}

fn random<T: DeviceCopy>(len: usize, seed: u64, draw: impl Fn(&mut Rng) -> T) -> Input<T> {
    let mut rng = Rng::with_seed(seed);
    input(&(0..len).map(|_| draw(&mut rng)).collect::<Vec<_>>())
}

fn floats(len: usize, seed: u64) -> Input<f32> {
    random(len, seed, Rng::f32)
}
