//! What the 32 threads of a warp do together.
//!
//! A block's threads form warps in order, with x varying fastest. If its size is not a multiple of 32, the last
//! warp is *partial*: its missing lanes take no part in anything here.
//!
//! **All threads of a warp must make each call together.** Different warps may take different paths. A call
//! that only part of a warp makes is an `Err` from the launch.

use gpu_macros::library;

use crate::{
    Scalar,
    library::primitive::select,
    semantics::{Seat, Shuffle, Val, seat, shuffled, unit},
};

macro_rules! seats {
    ($($name:ident = $seat:ident;)*) => {$(
        #[library]
        pub(super) fn $name() -> u32 {
            machine!(|m| Val(seat(Seat::$seat, m)))
        }
    )*};
}

seats! {
    own_lane = Lane;
    own_warp = Warp;
    last_warp = LastWarp;
    last_warp_len = LastLen;
}

/// The highest lane of this warp that is a thread.
#[library]
pub(super) fn last_lane() -> u32 {
    select(own_warp() == last_warp(), last_warp_len(), 32) - 1
}

macro_rules! shuffles {
    ($($(#[$doc:meta])* $name:ident($by:ident) = $shuffle:ident, $raw:ident, $own:ident;)*) => {$(
        #[library]
        fn $raw<T>(value: T, by: u32) -> T {
            machine!(|m| shuffled(Shuffle::$shuffle, value, by.0, m))
        }

        $(#[$doc])*
        ///
        /// If the warp has no such lane, the thread gets its own. The value may be anything without references.
        #[library(host)]
        pub fn $name<T: Copy>(value: T, $by: usize) -> T {
            $raw(value, select($by < 32, $by as u32, $own()))
        }
    )*};
}

#[library]
fn no_distance() -> u32 {
    0
}

shuffles! {
    /// The `value` of the thread in `lane`.
    shuffle(lane) = Lane, from_lane, own_lane;
    /// The `value` of the thread `delta` lanes before this one.
    shuffle_up(delta) = Up, from_before, no_distance;
    /// The `value` of the thread `delta` lanes after this one.
    shuffle_down(delta) = Down, from_after, no_distance;
    /// The `value` of the thread in lane `lane_id() ^ mask`.
    shuffle_xor(mask) = Xor, from_partner, no_distance;
}

/// A bit for each lane whose `test` is true. Lane 0 has the lowest.
#[library(host)]
pub fn ballot(test: bool) -> u32 {
    machine!(|m| Val(m.ballot(test.0)))
}

/// Whether `test` is true in any thread of the warp.
#[library(host)]
pub fn any(test: bool) -> bool {
    ballot(test) != 0
}

/// Whether `test` is true in every thread of the warp.
#[library(host)]
pub fn all(test: bool) -> bool {
    ballot(!test) == 0
}

/// Waits for the threads of the warp, which then see one another's writes to shared and global memory.
///
/// No other function here orders memory.
#[library(host)]
pub fn sync() {
    machine!(|m| {
        m.warp_barrier();
        unit(m)
    })
}

/// Combines the values of this lane and all before it, in order.
///
/// `op` must be associative, and need not be commutative. It must not use warp operations or barriers itself.
#[library(host)]
pub fn inclusive_scan<T: Copy>(value: T, op: impl Fn(T, T) -> T) -> T {
    scan_up_to(31, value, &op)
}

/// Leaves the lanes after `last` as they are. The steps are written out so that each distance is a constant.
#[library]
pub(super) fn scan_up_to<T: Copy, F: Fn(T, T) -> T>(last: u32, mut value: T, op: &F) -> T {
    let lane = own_lane();
    let mut step = |distance: u32| {
        let before = from_before(value, distance);
        if (lane >= distance) & (lane <= last) {
            value = op(before, value);
        }
    };
    step(1);
    step(2);
    step(4);
    step(8);
    step(16);
    value
}

/// Combines the values of the whole warp, in order, and gives every thread the result.
///
/// `op` is as for [`inclusive_scan`](fn@inclusive_scan).
#[library(host)]
pub fn reduce<T: Copy>(value: T, op: impl Fn(T, T) -> T) -> T {
    from_lane(scan_up_to(31, value, &op), last_lane())
}

/// The same for a commutative `op`, which in full warps spares the last shuffle and all tests.
#[library]
fn reduce_in_any_order<T: Scalar, F: Fn(T, T) -> T>(mut value: T, op: F) -> T {
    if last_warp_len() != 32 {
        return reduce(value, op);
    }
    let mut step = |distance: u32| {
        // Floats need the tree of `reduce`. Integers can start with whole vector registers, which is quicker.
        let distance = if const { T::SCALAR_TYPE.is_float() } { distance } else { 16 / distance };
        value = op(value, from_partner(value, distance));
    };
    step(1);
    step(2);
    step(4);
    step(8);
    step(16);
    value
}

/// The sum over the warp, in every thread. Integers wrap.
#[library(host)]
pub fn sum<T: Scalar>(value: T) -> T {
    reduce_in_any_order(value, |a: T, b: T| a + b)
}

/// The least value of the warp, in every thread. A NaN loses, as with `f32::min`.
#[library(host)]
pub fn min<T: Scalar>(value: T) -> T {
    reduce_in_any_order(value, |a: T, b: T| a.min(b))
}

/// The greatest value of the warp, in every thread. A NaN loses, as with `f32::max`.
#[library(host)]
pub fn max<T: Scalar>(value: T) -> T {
    reduce_in_any_order(value, |a: T, b: T| a.max(b))
}

/// The sum over this lane and all before it. Integers wrap.
#[library(host)]
pub fn inclusive_sum<T: Scalar>(value: T) -> T {
    inclusive_scan(value, |a: T, b: T| a + b)
}

/// The sum over the lanes before this one, which is zero in lane 0. Integers wrap.
#[library(host)]
pub fn exclusive_sum<T: Scalar>(value: T) -> T {
    let before = from_before(inclusive_sum(value), 1);
    if own_lane() == 0 { T::ZERO } else { before }
}
