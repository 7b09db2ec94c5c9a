//! The threads of a launch, and the choice of a block for them.

use gpu_compiler::{Geometry, Parameter, Passing};
use gpu_intrinsics::Dim3;
use smallvec::SmallVec;

use crate::{BlockLimits, Device, Error, Result, backend::Operand};

/// Days of work for any device, so that more can only be a mistake such as an underflow.
const MAX_THREADS: u64 = 1 << 48;
/// Fills a GPU's multiprocessors well, and makes a block's overhead small on the CPU.
const USUAL_THREADS: usize = 256;
const WARP: usize = 32;
/// OpenCL on a CPU keeps the variables of a whole block on one stack.
const BLOCK_LOCAL_BYTES: usize = 1 << 20;

/// The threads of a launch.
///
/// A `usize`, or a tuple of two or three, converts to an exact grid: just those threads run, and the runtime
/// picks the block. So it is with [`Grid::per_element`]. Kernels whose threads work together need whole blocks, from [`Grid::new`] or
/// [`Grid::cover`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid(Shape);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Shape {
    Exact { threads: Dim3 },
    PerElement,
    Whole { blocks: Dim3, block: Dim3 },
}

impl Grid {
    /// So many blocks of so many threads, as in CUDA.
    pub fn new(blocks: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        Self(Shape::Whole { blocks: blocks.into(), block: block.into() })
    }

    /// The fewest whole blocks that have at least `threads` along each axis.
    pub fn cover(threads: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        let block = block.into();
        // An empty block is refused at the launch.
        Self::new(zip(threads.into(), block, |threads, block| threads.div_ceil(block.max(1))), block)
    }

    /// One thread for each element of the kernel's output, which is a `&mut [T]`, a `View2Mut` or a `View3Mut`.
    ///
    /// `x` runs along the last axis, so the thread at `global_id()` has `m[[y, x]]`, or `v[[z, y, x]]`. If there are
    /// several outputs they must have one shape, and if there is none the launch is an error. A `&mut T` does not count.
    pub fn per_element() -> Self {
        Self(Shape::PerElement)
    }

    pub(crate) fn is_exact(self) -> bool {
        !matches!(self.0, Shape::Whole { .. })
    }

    /// The grid for these arguments, if it depends on them.
    #[inline]
    pub(crate) fn fit(self, parameters: &[Parameter], operands: &[Operand]) -> Result<Self> {
        if self.0 != Shape::PerElement {
            return Ok(self);
        }
        let mut outputs = parameters.iter().enumerate().filter_map(|(index, parameter)| {
            let (
                Parameter { name, passing: Passing::Global { rank, .. }, .. },
                Operand::Elements { extents, mutable: true, .. },
            ) = (parameter, &operands[index])
            else {
                return None;
            };
            let shape: SmallVec<[usize; 4]> = match Operand::axes(&operands[index..]) {
                Some((axes, rank)) => axes.shape[4 - rank..].into(),
                None => extents[..usize::from(*rank)].into(),
            };
            (!shape.is_empty()).then_some((name, shape))
        });
        let problem = match outputs.next() {
            None => "the kernel writes no slice or view".into(),
            Some((first, shape)) => match outputs.find(|(_, other)| *other != shape) {
                Some((second, other)) => {
                    format!("`{first}` has the shape {shape:?} and `{second}` has {other:?}")
                }
                None => {
                    let mut extents = shape.iter().rev().copied();
                    let [x, y] = [(); 2].map(|()| extents.next().unwrap_or(1));
                    return Ok(Dim3 { x, y, z: extents.product() }.into());
                }
            },
        };
        Err(Error::InvalidLaunch(format!(
            "`Grid::per_element()` needs outputs of one shape, but {problem}; give the number of threads instead"
        )))
    }

    /// Checks the grid against a device and a kernel's own limit. Returns `None` if it has no threads.
    pub(crate) fn geometry(
        self,
        device: &Device,
        max_threads: usize,
        local_bytes: usize,
    ) -> Result<Option<Geometry>> {
        let info = device.info();
        let (blocks, block, threads) = match self.0 {
            Shape::Whole { blocks, block } => {
                check_block(block, max_threads, device)?;
                (blocks, block, zip(blocks, block, usize::saturating_mul))
            }
            Shape::PerElement => unreachable!("the grid has been fitted to the arguments"),
            Shape::Exact { threads } => {
                let mut limits = device.block_limits();
                limits.threads =
                    limits.threads.min(max_threads).min(BLOCK_LOCAL_BYTES / local_bytes.max(1)).max(1);
                let block = pick_block(threads, limits, info.compute_units);
                (zip(threads, block, usize::div_ceil), block, threads)
            }
        };
        match volume(threads) {
            0 => Ok(None),
            count if count > MAX_THREADS || <[usize; 3]>::from(threads).contains(&usize::MAX) => {
                Err(Error::InvalidLaunch(format!(
                    "a grid has at most 2^48 threads, and {} are more",
                    show(threads)
                )))
            }
            _ => Ok(Some(Geometry { blocks: blocks.into(), block: block.into(), threads: threads.into() })),
        }
    }
}

macro_rules! exact {
    ($($extent:ty),*) => {$(
        impl From<$extent> for Grid {
            fn from(threads: $extent) -> Self {
                Self(Shape::Exact { threads: Dim3::from(threads) })
            }
        }
    )*};
}

exact!(usize, (usize, usize), (usize, usize, usize), Dim3);

fn check_block(block: Dim3, max_threads: usize, device: &Device) -> Result<()> {
    let BlockLimits { threads, extent } = device.info().max_block;
    let problem = match volume(block) {
        0 => "is empty".into(),
        count if count > threads as u64 => format!("is too large: {device} allows {threads} threads"),
        _ if zip(block, extent, usize::min) != block => {
            format!("is too large: {device} allows {}", show(extent))
        }
        count if count > max_threads as u64 => {
            format!("is too large: this kernel's registers leave room for {max_threads} threads on {device}")
        }
        _ => return Ok(()),
    };
    Err(Error::InvalidLaunch(format!("a block of {} {problem}", show(block))))
}

/// A block that is a whole number of warps wide, unless the grid or the limits are narrower than one.
///
/// Its extents are powers of two, as some drivers compile a kernel anew for each block.
fn pick_block(threads: Dim3, limits: BlockLimits, compute_units: usize) -> Dim3 {
    let floor = |count: usize| 1 << count.max(1).ilog2();
    // Small grids get small blocks, so that every compute unit has some.
    let share = usize::try_from(volume(threads) / compute_units.max(1) as u64).unwrap_or(usize::MAX);
    let budget = floor(share.clamp(2 * WARP, USUAL_THREADS).min(limits.threads));
    let fit = |wanted: usize, most: usize, room: usize| wanted.min(room).next_power_of_two().min(floor(most));
    let is_row = threads.y <= 1 && threads.z <= 1;
    // Rows are kept short enough to waste few threads at the edge, and for stencils to share cache lines.
    let x = fit(if is_row { threads.x.max(WARP) } else { threads.x.min(WARP) }, limits.extent.x, budget);
    let y = fit(threads.y, limits.extent.y, budget / x);
    let z = fit(threads.z, limits.extent.z, budget / (x * y));
    Dim3 { x: x.max(fit(threads.x, limits.extent.x, budget / (y * z))), y, z }
}

fn zip(a: Dim3, b: Dim3, combine: impl Fn(usize, usize) -> usize) -> Dim3 {
    Dim3 { x: combine(a.x, b.x), y: combine(a.y, b.y), z: combine(a.z, b.z) }
}

fn volume(Dim3 { x, y, z }: Dim3) -> u64 {
    (x as u64).saturating_mul(y as u64).saturating_mul(z as u64)
}

fn show(Dim3 { x, y, z }: Dim3) -> String {
    format!("{x} × {y} × {z} threads")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_wide_and_within_the_limits() {
        let usual = BlockLimits { threads: 1024, extent: (1024, 1024, 64).into() };
        let narrow = BlockLimits { threads: 100, extent: (20, 2, 1).into() };
        for (threads, limits, block) in [
            ((1, 1, 1), usual, (32, 1, 1)),
            ((64, 1, 1), usual, (64, 1, 1)),
            ((1 << 20, 1, 1), usual, (256, 1, 1)),
            ((4096, 4096, 1), usual, (32, 8, 1)),
            ((4096, 2, 1), usual, (128, 2, 1)),
            ((3, 100_000, 1), usual, (4, 64, 1)),
            ((1, 1, 100_000), usual, (1, 1, 64)),
            ((100, 2, 100), usual, (32, 2, 4)),
            ((4096, 4096, 9), narrow, (16, 2, 1)),
            ((0, 0, 0), usual, (32, 1, 1)),
            ((usize::MAX, usize::MAX, usize::MAX), usual, (32, 8, 1)),
        ] {
            assert_eq!(pick_block(threads.into(), limits, 4), block.into(), "{threads:?}");
        }
    }
}
