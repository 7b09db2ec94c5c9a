//! The reducers of `sum`, `product`, `count` and `reduce`.

use std::{
    iter::{Product, Sum},
    marker::PhantomData,
};

use gpu_macros::library;

use super::closure::Function;
use crate::{
    DeviceCopy,
    algorithms::fused::{Chain, Index, Reducer, Terms, Visit, call_twin, hold, operands, respell, skippable},
    in_kernels::{Machine, PlaceType, Prim, Val, Value, adjust, assign, library, op, read, witness},
};

/// Each line is a reducer of items of the type `I`, and all that stands for its operation.
macro_rules! totals {
    ($($name:ident: $trait:ident $method:ident [$none:ident $one:ident $two:ident] $op:ident $start:literal, $commutes:expr;)*) => {$(
        pub struct $name<S, I>(pub PhantomData<(S, I)>);

        operands!([S, I] $name<S, I> {});

        // As in rayon, all is done by the total's own impl, on none, one or two items.
        #[library]
        fn $none<S: $trait<S>>() -> S {
            let items: [S; 0] = [];
            items.into_iter().$method()
        }

        #[library]
        fn $one<S: $trait<I>, I>(item: I) -> S {
            [item].into_iter().$method()
        }

        #[library]
        fn $two<S: $trait<S>>(left: S, right: S) -> S {
            [left, right].into_iter().$method()
        }

        impl<S: DeviceCopy + library::$trait<I> + library::$trait<S>, I: Value + 'static> Reducer for $name<S, I> {
            type Total = S;
            const COMMUTES: bool = $commutes;

            fn identity<M: Machine>((): (), m: &mut M) -> Val<M, S> {
                if const { S::IS_SCALAR } {
                    let start = m.constant::<f32>($start);
                    number(m.cast::<f32, S::VariantTag>(start), m)
                } else {
                    call_twin::<M, (), S, _, _, _>($none::in_kernel, (), m)
                }
            }

            fn combine<M: Machine>((): (), left: Val<M, S>, right: Val<M, S>, m: &mut M) -> Val<M, S> {
                if const { S::IS_SCALAR } {
                    let (left, right) = (S::cast_value::<M, S::VariantTag>(left, m), S::cast_value::<M, S::VariantTag>(right, m));
                    number(m.binary::<op::$op, S::VariantTag>(left, right), m)
                } else {
                    call_twin::<M, (S, (S, ())), S, _, _, _>($two::in_kernel, (left, (right, ())), m)
                }
            }

            fn term<M: Machine, C: Chain>(
                (): (),
                chain: C::State<M>,
                index: Index<M>,
                skip: &mut M::Region,
                m: &mut M,
            ) -> Option<Val<M, S>> {
                let item = C::item(chain, index, skip, m)?;
                Some(if const { S::IS_SCALAR && I::Peeled::IS_SCALAR } {
                    hold(item, m, |item, m| adjust(item, witness(), m))
                } else {
                    call_twin::<M, (I, ()), S, _, _, _>($one::in_kernel, (respell(item, m), ()), m)
                })
            }
        }
    )*};
}

// A sum of the user's own may depend on the order, as may any product but that of numbers.
totals! {
    Summing: Sum sum [empty_sum sum_of_one sum_of_two] Add -0.0, !S::IS_DECLARED && S::HAS_HOST_LAYOUT;
    Multiplying: Product product [empty_product product_of_one product_of_two] Mul 1.0, S::IS_SCALAR;
}

/// A total that is known by a constant to be a number, and so to be its own tag.
fn number<M: Machine, S: Value>(register: M::Reg<S::VariantTag>, m: &mut M) -> Val<M, S> {
    respell(S::VariantTag::wrap_register(register), m)
}

pub struct Counting;

operands!([] Counting {});

impl Reducer for Counting {
    type Total = usize;
    const COMMUTES: bool = true;

    fn identity<M: Machine>((): (), m: &mut M) -> Val<M, usize> {
        Val(m.constant(0))
    }

    fn combine<M: Machine>((): (), left: Val<M, usize>, right: Val<M, usize>, m: &mut M) -> Val<M, usize> {
        Val(m.binary::<op::Add, usize>(left.0, right.0))
    }

    fn term<M: Machine, C: Chain>(
        (): (),
        chain: C::State<M>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, usize>> {
        C::ticket(chain, index, skip, m).map(|_| Val(m.constant(1)))
    }

    /// A thread's own count fits 32 bits, of which a vector holds twice as many.
    fn accumulate<M: Machine>(
        (): (),
        terms: Terms<'_, M, usize>,
        indices: Visit<'_, M>,
        m: &mut M,
    ) -> Val<M, usize> {
        let one = m.constant(1);
        hold(Val::<M, u32>(m.constant(0)), m, |count, m| {
            let add = |m: &mut M| {
                let before = read(count, m).0;
                assign(Val::<M, u32>(m.binary::<op::Add, u32>(before, one)), count, m);
            };
            indices(&mut |index, m| skippable(m, |skip, m| terms(index, skip, m).map(|_| add(m))), m);
            let count = read(count, m).0;
            Val(m.cast::<u32, usize>(count))
        })
    }
}

/// The two closures of `reduce`.
pub struct Folding<I, F>(pub I, pub F);

operands!([I: Function, F: Function] Folding<I, F> { 0: I, 1: F });

impl<T: DeviceCopy, I: Function<Output = T>, F: Function<Output = T>> Reducer for Folding<I, F> {
    type Total = T;
    const COMMUTES: bool = false;

    fn identity<M: Machine>((identity, _): Self::State<M>, m: &mut M) -> Val<M, T> {
        I::call(identity, (), m)
    }

    fn combine<M: Machine>(
        (_, op): Self::State<M>,
        left: Val<M, T>,
        right: Val<M, T>,
        m: &mut M,
    ) -> Val<M, T> {
        F::call(op, (left, (right, ())), m)
    }
}
