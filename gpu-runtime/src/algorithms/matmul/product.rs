//! A product's operands, as the host has them and as every kernel takes them.

use gpu_compiler::Passing;

use super::layout::{Axes, Layout, Shape, Strides};
use crate::{
    Argument, BufferView, Result, StridedBufferView, StridedBufferViewMut, StridedViewMut, Widen,
    algorithms::{Map, executor::Executor, operation::is_float},
    argument,
    in_kernels::Lent,
    launch::Pass,
    memory::{Binding, Bindings},
    prelude::*,
};

/// The layout says where the elements are, counted from each argument's first.
pub(super) struct Operands<'a, S, A, B, C, F> {
    pub layout: Layout,
    pub a: BufferView<'a, A>,
    pub b: BufferView<'a, B>,
    c: StridedBufferViewMut<'a, C, 4>,
    bias: Option<BufferView<'a, C>>,
    alpha: S,
    beta: S,
    then: F,
}

impl<'a, S: Scalar, A: DeviceCopy, B: DeviceCopy, C: DeviceCopy, F: DeviceCopy> Operands<'a, S, A, B, C, F> {
    pub fn new<const I: usize, const J: usize, const K: usize, const N: usize>(
        a: StridedBufferView<'a, A, I>,
        b: StridedBufferView<'a, B, J>,
        c: StridedBufferViewMut<'a, C, K>,
        bias: Option<StridedBufferView<'a, C, N>>,
        [alpha, beta]: [S; 2],
        then: F,
    ) -> Result<Self> {
        let layout =
            Layout::new(Axes::of(a), Axes::of(b), Axes::of(c.as_view()), bias.map_or(Axes::NONE, Axes::of))?;
        // SAFETY: the kernels go by the layout, which reaches only the views' own elements.
        let (a, b, bias) = unsafe { (a.span(), b.span(), bias.map(|bias| bias.span())) };
        Ok(Self { layout, a, b, c: c.lifted(), bias, alpha, beta, then })
    }

    pub fn check_owners(&self, on: Executor<'_>) -> Result<()> {
        on.check_owner("a", self.a.device())?;
        on.check_owner("b", self.b.device())?;
        on.check_owner("product", self.c.device())?;
        self.bias.map_or(Ok(()), |bias| on.check_owner("bias", bias.device()))
    }

    pub fn is_empty(&self) -> bool {
        self.c.is_empty()
    }

    pub fn transposed(self) -> Operands<'a, S, B, A, C, F> {
        let Self { layout, a, b, c, bias, alpha, beta, then } = self;
        Operands { layout: layout.transposed(), a: b, b: a, c, bias, alpha, beta, then }
    }

    /// The same product, of factors that hold the same numbers.
    pub fn with_factors<T>(
        self,
        layout: Layout,
        a: BufferView<'a, T>,
        b: BufferView<'a, T>,
    ) -> Operands<'a, S, T, T, C, F> {
        let Self { c, bias, alpha, beta, then, .. } = self;
        Operands { layout, a, b, c, bias, alpha, beta, then }
    }

    pub fn argument<'p>(self) -> impl Argument<'a, Product<'p, S, A, B, C, F>> {
        let Self { layout, a, b, c, bias, alpha, beta, then } = self;
        argument!(Product {
            shape: layout.shape,
            a: argument!(Batch { elements: a, strides: layout.a }),
            b: argument!(Batch { elements: b, strides: layout.b }),
            c: c,
            c_strides: layout.c,
            bias: argument!(Batch { elements: OrEmpty(bias), strides: layout.bias }),
            alpha: alpha,
            beta: beta,
            then: then,
        })
    }
}

struct OrEmpty<'a, T>(Option<BufferView<'a, T>>);

impl<'k, T: DeviceCopy> Pass<'k, &[T], Lent> for OrEmpty<'k, T> {
    fn pass(self, bindings: &mut Bindings<'k>) {
        let empty = || Binding::absent::<T>(Passing::Global { rank: 1, mutable: false });
        bindings.push(self.0.map_or_else(empty, BufferView::bind));
    }
}

/// A batch of products, of which a block works on number `block_idx().z`. Their sums are of the type `S`.
#[device]
pub(super) struct Product<'a, S, A, B, C, F> {
    pub shape: Shape,
    pub a: Batch<'a, A>,
    pub b: Batch<'a, B>,
    c: StridedViewMut<'a, C, 4>,
    c_strides: Strides,
    /// It has no elements if there is none.
    bias: Batch<'a, C>,
    alpha: S,
    beta: S,
    then: F,
}

#[device]
impl<S: Scalar, A, B, C: DeviceCopy, F: DeviceCopy> Product<'_, S, A, B, C, F> {
    /// This block's matrix of `c`.
    pub fn output(&mut self) -> Output<'_, S, C, F> {
        Output {
            // SAFETY: the strides reach only the view's own elements.
            elements: unsafe { self.c.span_mut() },
            start: own_start(self.shape, self.c_strides),
            strides: [self.c_strides[2], self.c_strides[3]],
            bias: self.bias.matrix(self.shape),
            alpha: self.alpha,
            beta: self.beta,
            then: self.then,
        }
    }
}

#[device]
pub(super) struct Output<'a, S, C, F> {
    elements: &'a mut [C],
    start: usize,
    strides: [usize; 2],
    bias: Matrix<'a, C>,
    alpha: S,
    beta: S,
    then: F,
}

#[device]
impl<S: Scalar, C: Widen<Wide = S>, F: Map<S, Output = S>> Output<'_, S, C, F> {
    /// Makes an element from the sum of its terms. It must be within the shape.
    pub fn finish(&mut self, row: usize, column: usize, sum: S) {
        let (start, stride, bias) = (self.start + row * self.strides[0], self.strides[1], self.bias);
        let mut value = self.alpha * sum;
        if self.beta != S::ZERO {
            value += self.beta * C::widen(element(self.elements, start, stride, column));
        }
        if !bias.elements.is_empty() {
            value += C::widen(element(bias.elements, bias.position(row, 0), bias.strides[1], column));
        }
        let value = C::narrow(self.then.apply(value));
        if stride == 1 {
            self.elements[start + column] = value;
        } else {
            self.elements[start + column * stride] = value;
        }
    }
}

/// An element of a row. A CPU loads whole vectors only where the code shows that the stride is 1.
#[device]
fn element<T: DeviceCopy>(elements: &[T], start: usize, stride: usize, column: usize) -> T {
    if stride == 1 { elements[start + column] } else { elements[start + column * stride] }
}

/// Where this block's matrix starts in a batch.
#[device]
fn own_start(shape: Shape, strides: Strides) -> usize {
    block_idx().z / shape.batches[1] * strides[0] + block_idx().z % shape.batches[1] * strides[1]
}

#[device]
pub(super) struct Batch<'a, T> {
    elements: &'a [T],
    strides: Strides,
}

#[device]
impl<'a, T: DeviceCopy> Batch<'a, T> {
    /// This block's.
    pub fn matrix(&self, shape: Shape) -> Matrix<'a, T> {
        let strides = [self.strides[2], self.strides[3]];
        Matrix { elements: self.elements, start: own_start(shape, self.strides), strides }
    }
}

/// A matrix whose shape its user knows.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a, T> {
    pub elements: &'a [T],
    pub start: usize,
    pub strides: [usize; 2],
}

#[device]
impl<'a, T: DeviceCopy> Matrix<'a, T> {
    pub fn position(self, row: usize, column: usize) -> usize {
        self.start + row * self.strides[0] + column * self.strides[1]
    }

    pub fn at(self, row: usize, column: usize) -> T {
        self.elements[self.position(row, column)]
    }

    /// The `len` elements in memory from the start of a row on.
    pub fn run(self, row: usize, len: usize) -> &'a [T] {
        &self.elements[self.position(row, 0)..][..len]
    }

    pub fn starting_at(self, row: usize, column: usize) -> Self {
        Matrix { elements: self.elements, start: self.position(row, column), strides: self.strides }
    }

    pub fn transposed(self) -> Self {
        Matrix { elements: self.elements, start: self.start, strides: [self.strides[1], self.strides[0]] }
    }
}

/// `sum + a * b`, which `f32` and `f64` round once.
#[device]
pub(super) fn add_product<T: Scalar>(sum: T, a: T, b: T) -> T {
    if const { is_float::<T>() && size_of::<T>() == 4 } {
        a.to_f32().mul_add(b.to_f32(), sum.to_f32()).cast()
    } else if const { is_float::<T>() && size_of::<T>() == 8 } {
        a.to_f64().mul_add(b.to_f64(), sum.to_f64()).cast()
    } else {
        sum + a * b
    }
}
