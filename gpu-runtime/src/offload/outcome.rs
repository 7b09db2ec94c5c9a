//! Items that are a success or a failure, and the steps that keep one kind.

use super::collect::Sink;
use crate::{
    algorithms::fused::{Chain, Filtered, Index, Step, hold, operands},
    in_kernels::{
        Key, Machine, MachineExt, Val, Value, Variable, field, is_variant, op, read, unit, witness,
    },
};

/// A `Result`, an `Option` or a `bool`.
#[diagnostic::on_unimplemented(
    message = "the closure must return a `Result` or an `Option`, and not `{Self}`"
)]
pub trait Outcome: Value {
    type Success: Value;
    type Failure: Value;

    fn succeeds<M: Machine>(outcome: Variable<M, Self>, m: &mut M) -> M::Reg<bool>;
    fn success<M: Machine>(outcome: Variable<M, Self>, m: &mut M) -> Val<M, Self::Success>;
    fn failure<M: Machine>(outcome: Variable<M, Self>, m: &mut M) -> Val<M, Self::Failure>;
    fn on_host(outcome: Result<Self::Success, Self::Failure>) -> Self;
}

const SOME: Key = <Option<()>>::VARIANT_TABLE.variants[1].key;
const OK: Key = <Result<(), ()>>::VARIANT_TABLE.variants[0].key;
const ERR: Key = <Result<(), ()>>::VARIANT_TABLE.variants[1].key;

fn payload<const VARIANT: Key, M: Machine, T: Value, P: Value>(of: Variable<M, T>, m: &mut M) -> Val<M, P> {
    read(field::<VARIANT, 0, _, _, _, _>(of, witness(), m), m)
}

macro_rules! outcomes {
    ($([$($generics:tt)*] $ty:ty, |$outcome:ident, $m:ident| $succeeds:expr, $success:ty = $get_success:expr, $failure:ty = $get_failure:expr, $on_host:expr;)*) => {$(
        #[allow(unused_variables)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Outcome for $ty {
            type Success = $success;
            type Failure = $failure;

            fn succeeds<M: Machine>($outcome: Variable<M, Self>, $m: &mut M) -> M::Reg<bool> {
                $succeeds
            }

            fn success<M: Machine>($outcome: Variable<M, Self>, $m: &mut M) -> Val<M, $success> {
                $get_success
            }

            fn failure<M: Machine>($outcome: Variable<M, Self>, $m: &mut M) -> Val<M, $failure> {
                $get_failure
            }

            fn on_host($outcome: Result<$success, $failure>) -> Self {
                $on_host
            }
        }
    )*};
}

outcomes! {
    [] bool, |it, m| read(it, m).0, () = unit(m), () = unit(m), it.is_ok();
    [T: Value] Option<T>, |it, m| is_variant::<SOME, _, _, _>(it, m), T = payload::<SOME, _, _, _>(it, m), () = unit(m), it.ok();
    [T: Value, E: Value] Result<T, E>, |it, m| is_variant::<OK, _, _, _>(it, m),
        T = payload::<OK, _, _, _>(it, m), E = payload::<ERR, _, _, _>(it, m), it;
}

/// Keeps what the successes hold.
pub struct Successes;

operands!([] Successes {});

impl<C: Chain<Item: Outcome, Static: Outcome>> Step<C> for Successes {
    type Output = <C::Item as Outcome>::Success;
    type Static = <C::Static as Outcome>::Success;
    type Density = Filtered;

    fn apply<M: Machine>(
        (): (),
        item: Val<M, C::Item>,
        _: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, Self::Output>> {
        hold(item, m, |item, m| {
            let succeeds = Outcome::succeeds(item, m);
            m.exit_unless(succeeds, skip).then(|| Outcome::success(item, m))
        })
    }
}

/// Keeps what the failures hold, and gives what the successes hold to a sink.
pub struct Failures<S>(pub S);

operands!([S: Sink] Failures<S> { 0: S });

impl<C: Chain<Item: Outcome<Failure: 'static>>, S: Sink> Step<C> for Failures<S> {
    type Output = <C::Item as Outcome>::Failure;
    type Static = Self::Output;
    type Density = Filtered;

    fn apply<M: Machine>(
        (sink,): Self::State<M>,
        item: Val<M, C::Item>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, Self::Output>> {
        hold(item, m, |item, m| {
            let succeeds = Outcome::succeeds(item, m);
            m.when(succeeds, |m| S::put(sink, index, Outcome::success(item, m), m));
            let fails = m.unary::<op::Not, bool>(succeeds);
            m.exit_unless(fails, skip).then(|| Outcome::failure(item, m))
        })
    }
}
