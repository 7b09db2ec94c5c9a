//! The types of `core` that kernels can hold.

use std::{
    array::TryFromSliceError,
    cmp::{Ordering, Reverse},
    convert::Infallible,
    marker::PhantomData,
    num::{FpCategory, TryFromIntError},
    ops::{ControlFlow, Range, RangeFrom, RangeFull, RangeTo, RangeToInclusive},
    slice::GetDisjointMutError,
};

use crate::semantics::held_as;

held_as!([] Infallible => (), |_never| ());
held_as!([] TryFromIntError => (), |_error| ());
held_as!([] TryFromSliceError => (), |_error| ());

// Only the orderings are derived in so many words. The macro takes `std` to derive all other traits that a type has.
gpu_macros::foreign_values! {
    #[derive(PartialOrd, Ord)] enum Option<T> { None, Some(T) }
    #[derive(PartialOrd, Ord)] enum Result<T, E> { Ok(T), Err(E) }
    enum ControlFlow<B, C> { Continue(C), Break(B) }
    enum GetDisjointMutError { IndexOutOfBounds, OverlappingIndices }
    #[derive(PartialOrd, Ord)] #[repr(i8)]
    enum Ordering { Less = -1, Equal = 0, Greater = 1 }
    enum FpCategory { Nan, Infinite, Zero, Subnormal, Normal }
    #[derive(PartialOrd, Ord)] struct PhantomData<T>;
    struct Reverse<T>(T);

    struct Range<T> { start: T, end: T }
    struct RangeFrom<T> { start: T }
    struct RangeTo<T> { end: T }
    struct RangeToInclusive<T> { end: T }
    struct RangeFull;

    #[derive(PartialOrd, Ord)] struct Tuple();
    #[derive(PartialOrd, Ord)] struct Tuple<A>(A);
    #[derive(PartialOrd, Ord)] struct Tuple<A, B>(A, B);
    #[derive(PartialOrd, Ord)] struct Tuple<A, B, C>(A, B, C);
    #[derive(PartialOrd, Ord)] struct Tuple<A, B, C, D>(A, B, C, D);
    #[derive(PartialOrd, Ord)] struct Tuple<A, B, C, D, E>(A, B, C, D, E);
    #[derive(PartialOrd, Ord)] struct Tuple<A, B, C, D, E, F>(A, B, C, D, E, F);
    #[derive(PartialOrd, Ord)] struct Tuple<A, B, C, D, E, F, G>(A, B, C, D, E, F, G);
    #[derive(PartialOrd, Ord)] struct Tuple<A, B, C, D, E, F, G, H>(A, B, C, D, E, F, G, H);
    #[derive(PartialOrd, Ord)] struct Tuple<A, B, C, D, E, F, G, H, I>(A, B, C, D, E, F, G, H, I);
    #[derive(PartialOrd, Ord)] struct Tuple<A, B, C, D, E, F, G, H, I, J>(A, B, C, D, E, F, G, H, I, J);
    #[derive(PartialOrd, Ord)] struct Tuple<A, B, C, D, E, F, G, H, I, J, K>(A, B, C, D, E, F, G, H, I, J, K);
    #[derive(PartialOrd, Ord)] struct Tuple<A, B, C, D, E, F, G, H, I, J, K, L>(A, B, C, D, E, F, G, H, I, J, K, L);
}
