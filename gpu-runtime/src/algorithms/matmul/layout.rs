//! From the shapes and strides of a product's arguments to one batch of products, whatever their ranks.

use crate::{Error, Result, StridedBufferView, prelude::*};

/// A product with so few rows uses each element of `b` too seldom to be worth copying it.
pub(super) const THIN: usize = 8;

/// The extents of a batch of products, in which `a` is `rows` by `depth` and `b` is `depth` by `columns`.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub(super) struct Shape {
    pub batches: [usize; 2],
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
}

/// The steps along the two axes of the batch, to the next row and to the next column. Where there is only one
/// element to step to, the step is 0.
pub(super) type Strides = [usize; 4];

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub shape: Shape,
    pub a: Strides,
    pub b: Strides,
    pub c: Strides,
    pub bias: Strides,
}

/// An argument's axes. Those that it lacks come first, with an extent of 1.
#[derive(Clone, Copy)]
pub(super) struct Axes {
    rank: usize,
    shape: [usize; 4],
    strides: Strides,
}

impl Axes {
    pub const NONE: Self = Self { rank: 0, shape: [1; 4], strides: [0; 4] };

    pub fn of<T: DeviceCopy, const N: usize>(view: StridedBufferView<'_, T, N>) -> Self {
        let lifted = view.lifted();
        Self { rank: N, shape: lifted.shape(), strides: lifted.strides() }
    }

    fn given(&self) -> &[usize] {
        &self.shape[4 - self.rank..]
    }

    /// Adds an axis of one element, in place of the first, which must be like it.
    fn with_axis(mut self, axis: usize) -> Option<Self> {
        self.shape[..=axis].rotate_left(1);
        self.strides[..=axis].rotate_left(1);
        (self.shape[axis] == 1).then_some(self)
    }

    /// The strides by which it fills a shape, if it has that or 1 along each axis.
    fn broadcast(self, shape: [usize; 4]) -> Option<Strides> {
        let fits = (0..4).all(|axis| [1, shape[axis]].contains(&self.shape[axis]));
        fits.then(|| std::array::from_fn(|axis| if self.shape[axis] == 1 { 0 } else { self.strides[axis] }))
    }
}

impl Layout {
    /// By the rules of NumPy's `matmul`.
    pub fn new(a: Axes, b: Axes, c: Axes, bias: Axes) -> Result<Self> {
        let [left, right, product, added] = [&a, &b, &c, &bias].map(Axes::given);
        let text = match Self::matching(a, b, c, bias) {
            Some(layout) => return Ok(layout.with_long_rows()),
            None if Self::matching(a, b, c, Axes::NONE).is_some() => {
                format!("a bias of the shape {added:?} cannot be broadcast to the shape {product:?}")
            }
            None => format!(
                "matrices of the shapes {left:?} and {right:?} have no product of the shape {product:?}"
            ),
        };
        Err(Error::InvalidInput(text))
    }

    fn matching(a: Axes, mut b: Axes, mut c: Axes, mut bias: Axes) -> Option<Self> {
        // A vector is a column on the right and a row on the left, and the product lacks that axis.
        if b.rank == 1 {
            (b, c, bias) = (b.with_axis(3)?, c.with_axis(3)?, bias.with_axis(3)?);
        }
        if a.rank == 1 {
            (c, bias) = (c.with_axis(2)?, bias.with_axis(2)?);
        }
        let ([outer, inner, rows, columns], depth) = (c.shape, a.shape[3]);
        if a.rank == 0 || b.rank == 0 || a.shape[2] != rows || b.shape[2..] != [depth, columns] {
            return None;
        }
        Some(Self {
            shape: Shape { batches: [outer, inner], rows, depth, columns },
            a: a.broadcast([outer, inner, rows, depth])?,
            b: b.broadcast([outer, inner, depth, columns])?,
            c: c.broadcast(c.shape)?,
            bias: bias.broadcast(c.shape)?,
        })
    }

    /// Makes one tall product of those that share their `b`, where their rows are evenly spaced.
    fn with_long_rows(mut self) -> Self {
        for axis in [1, 0] {
            let (rows, stacked) = (self.shape.rows, [&mut self.a, &mut self.c, &mut self.bias]);
            let follows =
                |strides: &Strides| rows == 1 || rows.checked_mul(strides[2]) == Some(strides[axis]);
            if self.b[axis] == 0
                && self.shape.batches[axis] > 1
                && stacked.iter().all(|strides| follows(strides))
            {
                for strides in stacked.into_iter().filter(|_| rows == 1) {
                    strides[2] = strides[axis];
                }
                self.shape.rows *= std::mem::replace(&mut self.shape.batches[axis], 1);
            }
        }
        self
    }

    /// Whether the kernels are better off with the transposed product. They want few rows rather than few columns,
    /// and otherwise to write neighbouring elements along a row.
    pub fn wants_transposing(&self) -> bool {
        let Shape { rows, columns, .. } = self.shape;
        if rows.min(columns) <= THIN { columns < rows } else { self.c[2] < self.c[3] }
    }

    /// That of the product of `b`'s transpose and `a`'s, which has the same terms in the same order.
    pub fn transposed(self) -> Self {
        let [a, b, c, bias] = [self.b, self.a, self.c, self.bias]
            .map(|[outer, inner, row, column]| [outer, inner, column, row]);
        Self {
            shape: Shape { rows: self.shape.columns, columns: self.shape.rows, ..self.shape },
            a,
            b,
            c,
            bias,
        }
    }
}

impl Shape {
    pub fn products(self) -> usize {
        self.batches[0] * self.batches[1]
    }

    /// A block for each tile: along x and y as in the product, and the products along z.
    pub fn grid(self, [rows, columns]: [usize; 2], threads: usize) -> Grid {
        Grid::new((self.columns.div_ceil(columns), self.rows.div_ceil(rows), self.products()), threads)
    }
}
