//! What is done with each sum of a product before it is stored.

use std::fmt;

use crate::{
    Argument, Scalar, StridedView, Widen,
    algorithms::{Map, operation::Same},
    launch::Resident,
};

/// The last step of a [`gemm`](super::gemm), whose product has elements of the type `C`.
///
/// An element becomes `then(alpha * sum + beta * old + bias)`, computed in that order and in the type of the sum. `N` is
/// the rank of the bias, and `F` the function. Only another function makes rustc compile the kernels again.
#[must_use]
pub struct Epilogue<'a, C: Widen, const N: usize = 0, F = Same> {
    pub(super) alpha: C::Wide,
    pub(super) beta: C::Wide,
    pub(super) bias: Option<Resident<'a, StridedView<'a, C, N>>>,
    pub(super) then: F,
}

impl<C: Widen> Epilogue<'_, C> {
    /// Stores the sums as they are.
    pub fn new() -> Self {
        Self { alpha: C::Wide::ONE, beta: C::Wide::ZERO, bias: None, then: Same }
    }
}

impl<C: Widen> Default for Epilogue<'_, C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a, C: Widen, const N: usize, F> Epilogue<'a, C, N, F> {
    /// Sets the factor of the sum, which is 1 at first.
    pub fn alpha(self, alpha: C::Wide) -> Self {
        Self { alpha, ..self }
    }

    /// Sets the factor of the element's old value. While it is 0 that is not read, so a NaN there has no effect.
    pub fn beta(self, beta: C::Wide) -> Self {
        Self { beta, ..self }
    }

    /// Sets an array to add, which is broadcast to the product's shape. So a vector has a value for each column.
    pub fn bias<const M: usize>(
        self,
        bias: impl Argument<'a, StridedView<'a, C, M>>,
    ) -> Epilogue<'a, C, M, F> {
        Epilogue { alpha: self.alpha, beta: self.beta, bias: Some(Resident::new(bias)), then: self.then }
    }

    /// Sets the function that is applied last, such as an activation from [`device_fn!`](crate::device_fn).
    pub fn then<G: Map<C::Wide, Output = C::Wide>>(self, then: G) -> Epilogue<'a, C, N, G> {
        Epilogue { alpha: self.alpha, beta: self.beta, bias: self.bias, then }
    }
}

impl<C: Widen, const N: usize, F> fmt::Debug for Epilogue<'_, C, N, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Epilogue")
            .field("alpha", &self.alpha)
            .field("beta", &self.beta)
            .finish_non_exhaustive()
    }
}
