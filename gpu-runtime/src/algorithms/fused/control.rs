//! Arithmetic on indices, loops and variables, for code that is written against the machine.

use std::panic::Location;

use crate::in_kernels::{
    Handle, Machine, Place, Storage, Val, Value, Variable, captured, coerce, inspect, op, read, witness,
};

/// A `usize` on a machine.
pub type Index<M> = <M as Storage>::Reg<usize>;

/// `first + index * step`
pub fn step_from<M: Machine>(first: Index<M>, index: Index<M>, step: Index<M>, m: &mut M) -> Index<M> {
    let distance = m.binary::<op::Mul, usize>(index, step);
    m.binary::<op::Add, usize>(first, distance)
}

/// Runs `body` again and again, until it leaves its region and returns `None`.
#[inline(never)]
pub fn repeat<M: Machine>(m: &mut M, body: Skipping<'_, M>) {
    let mut region = m.enter_loop();
    while body(&mut region, m).is_some() && m.repeats() {}
    m.leave(region);
}

type Skipping<'a, M> = &'a mut dyn FnMut(&mut <M as Machine>::Region, &mut M) -> Option<()>;

/// `for index in (start..end).step_by(step)`, where `end + step` does not overflow.
#[inline(never)]
pub fn count<M: Machine>(
    [start, end]: [Index<M>; 2],
    step: usize,
    m: &mut M,
    body: &mut dyn FnMut(Index<M>, &mut M),
) {
    inspect(Val::<M, usize>(start), m, |counter, m| {
        let step = m.constant(step);
        repeat(m, &mut |done, m| {
            let index = counter.load::<usize>(m);
            let is_inside = m.compare::<op::Lt, usize>(index, end);
            m.exit_unless(is_inside, done).then_some(())?;
            body(index, m);
            counter.store::<usize>(m.binary::<op::Add, usize>(index, step), m);
            Some(())
        });
    });
}

/// Runs `body` in a region that it may leave early, and then returns `None` from.
#[inline]
pub fn skippable<M: Machine>(m: &mut M, body: impl FnOnce(&mut M::Region, &mut M) -> Option<()>) {
    let mut region = m.enter();
    body(&mut region, m);
    m.leave(region);
}

/// Runs `body` with the value in a variable.
#[inline]
pub fn hold<M: Machine, T: Value, R>(
    value: Val<M, T>,
    m: &mut M,
    body: impl FnOnce(Variable<M, T>, &mut M) -> R,
) -> R {
    inspect(value, m, |handle, m| body(Place::sized(handle), m))
}

/// The two parts of a pair.
#[inline]
pub fn split<M: Machine, A: Value, B: Value>(pair: Val<M, (A, B)>, m: &mut M) -> (Val<M, A>, Val<M, B>) {
    hold(pair, m, |pair, m| {
        let (first, second) = captured(pair, m);
        (read(first, m), read(second, m))
    })
}

/// The same value as another spelling of its type, as with other lifetimes.
#[inline]
pub fn respell<M: Machine, A: Value, B: Value>(value: Val<M, A>, m: &mut M) -> Val<M, B> {
    coerce(value, witness(), m)
}

/// `sync_threads()`. A machine tells barriers apart by their lines, and a thread's last may be any of a closure's.
#[track_caller]
#[inline(never)]
pub fn barrier<M: Machine>(m: &mut M) {
    m.locate(Location::caller());
    m.barrier();
}
