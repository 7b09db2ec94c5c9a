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

gpu_macros::foreign_values! {
    enum Option<T> { None, Some(T) }
    enum Result<T, E> { Ok(T), Err(E) }
    enum ControlFlow<B, C> { Continue(C), Break(B) }
    enum GetDisjointMutError { IndexOutOfBounds, OverlappingIndices }
    #[repr(i8)]
    enum Ordering { Less = -1, Equal = 0, Greater = 1 }
    enum FpCategory { Nan, Infinite, Zero, Subnormal, Normal }
    struct PhantomData<T>;
    struct Reverse<T>(T);

    struct Range<T> { start: T, end: T }
    struct RangeFrom<T> { start: T }
    struct RangeTo<T> { end: T }
    struct RangeToInclusive<T> { end: T }
    struct RangeFull;

    struct Tuple();
    struct Tuple<A>(A);
    struct Tuple<A, B>(A, B);
    struct Tuple<A, B, C>(A, B, C);
    struct Tuple<A, B, C, D>(A, B, C, D);
    struct Tuple<A, B, C, D, E>(A, B, C, D, E);
    struct Tuple<A, B, C, D, E, F>(A, B, C, D, E, F);
    struct Tuple<A, B, C, D, E, F, G>(A, B, C, D, E, F, G);
    struct Tuple<A, B, C, D, E, F, G, H>(A, B, C, D, E, F, G, H);
    struct Tuple<A, B, C, D, E, F, G, H, I>(A, B, C, D, E, F, G, H, I);
    struct Tuple<A, B, C, D, E, F, G, H, I, J>(A, B, C, D, E, F, G, H, I, J);
    struct Tuple<A, B, C, D, E, F, G, H, I, J, K>(A, B, C, D, E, F, G, H, I, J, K);
    struct Tuple<A, B, C, D, E, F, G, H, I, J, K, L>(A, B, C, D, E, F, G, H, I, J, K, L);
}
