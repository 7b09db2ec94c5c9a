//! The data that a launch gets.

use std::{
    any::{Any, TypeId},
    cell::{Cell, RefCell},
    collections::BTreeMap,
    fmt::Debug,
    ptr::NonNull,
};

use fastrand::Rng;
use gpu_runtime::{DeviceCopy, Int};

use crate::{
    draw::{Draw, LONGEST, SLICES},
    types::{Digest, Record, Shape},
};

/// Elements on each side of an output, which no launch may change.
pub const MARGIN: usize = 8;
/// The length of a matrix's rows.
pub const COLUMNS: usize = 12;
/// The number of places in a pool at which a slice may start.
pub const STARTS: usize = 4096;

/// What a slice can hold.
pub trait Element: DeviceCopy + Digest + Debug + 'static {
    /// A small value, an extreme one or any, as `flavour` is 0, 1 or 2.
    fn sample(rng: &mut Rng, flavour: u32) -> Self;
}

macro_rules! elements {
    ($($($ty:ty),+ => |$rng:ident, $flavour:ident| $sample:expr;)*) => {$($(
        impl Element for $ty {
            fn sample($rng: &mut Rng, $flavour: u32) -> Self {
                $sample
            }
        }
    )+)*};
}

elements! {
    u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, u128, i128 => |rng, flavour| match flavour {
        0 => rng.i64(-3..20) as Self,
        1 => ((1u128 << rng.u32(..Self::BITS)) as Self).wrapping_sub(rng.u8(..2) as Self) ^ -rng.i64(0..2) as Self,
        _ => rng.u128(..) as Self,
    };
    f32, f64 => |rng, flavour| (if rng.bool() { 1.0 } else { -1.0 }) * match flavour {
        0 => rng.u8(..40) as Self / 4.0,
        1 => {
            let edge = Self::powi(2.0, [7, 8, 15, 16, 23, 31, 32, 52, 63, 64, 127][rng.usize(..11)]);
            let special = [0.0, Self::MIN_POSITIVE / 3.0, Self::MAX, Self::INFINITY, Self::NAN];
            [edge, edge.next_down(), edge - 0.5, special[rng.usize(..5)], special[rng.usize(..5)]][rng.usize(..5)]
        }
        _ => (rng.f64() * 2f64.powi(rng.i32(-12..40))) as Self,
    };
    bool => |rng, _flavour| rng.bool();
    char => |rng, flavour| rng.char(..=['z', '\u{800}', char::MAX][flavour as usize]);
    Record => |rng, flavour| Record {
        small: u8::sample(rng, flavour),
        wide: i64::sample(rng, flavour),
        real: f32::sample(rng, flavour),
    };
    Shape => |rng, flavour| Record::sample(rng, flavour).into();
}

/// A long slice that is made once, in stretches from `stretch`. Launches take parts of it.
fn pool<T: 'static>(name: &'static str, stretch: impl Fn(&mut Rng, usize) -> Vec<T>) -> &'static [T] {
    thread_local!(static POOLS: RefCell<BTreeMap<(&'static str, TypeId), &'static dyn Any>> = RefCell::default());
    let make = || -> &'static dyn Any {
        let (mut rng, mut all) = (Rng::with_seed(1), Vec::new());
        while all.len() < STARTS + LONGEST + 2 * MARGIN {
            let length = rng.usize(1..90);
            all.extend(stretch(&mut rng, length));
        }
        Box::leak(Box::new(all))
    };
    let any = POOLS.with_borrow_mut(|pools| *pools.entry((name, TypeId::of::<T>())).or_insert_with(make));
    any.downcast_ref::<Vec<T>>().unwrap()
}

fn data<T: Element>() -> &'static [T] {
    pool("data", |rng, length| match rng.u32(..8) {
        0 => vec![T::sample(rng, 0); length],
        flavour => (0..length).map(|_| T::sample(rng, flavour % 3)).collect(),
    })
}

/// An output with its margins, whatever its type.
pub trait Output: Any {
    /// The elements' digests.
    fn bits(&self) -> Vec<u64>;
    /// One element, for a report.
    fn show(&self, index: usize) -> String;
}

impl<T: Element> Output for Vec<T> {
    fn bits(&self) -> Vec<u64> {
        self.iter().map(|element| element.bits()).collect()
    }

    fn show(&self, index: usize) -> String {
        format!("{:?}", self[index])
    }
}

/// The arguments of one run of a launch.
pub struct Arguments<'a> {
    /// The numbers among them.
    pub draw: &'a Draw,
    /// A bit for each of [`SLICES`] that the kernel has.
    pub(crate) used: Cell<u32>,
    pub(crate) outputs: RefCell<BTreeMap<&'static str, Box<dyn Output>>>,
}

impl<'a> Arguments<'a> {
    pub(crate) fn new(draw: &'a Draw) -> Self {
        Self { draw, used: Cell::new(0), outputs: RefCell::default() }
    }

    fn part<T>(&self, name: &str, pool: &'static [T], extra: usize) -> &'static [T] {
        let index = SLICES.iter().position(|&slice| slice == name).unwrap();
        self.used.set(self.used.get() | 1 << index);
        &pool[self.draw.starts[index]..][..self.draw.lengths[index] + extra]
    }

    /// A slice of any values.
    pub fn input<T: Element>(&self, name: &str) -> &[T] {
        self.part(name, data(), 0)
    }

    /// Rows of any values.
    pub fn matrix<T: Element>(&self) -> &[[T; COLUMNS]] {
        let rows = pool("matrix", |rng, length| {
            let flavour = rng.u32(..3);
            (0..length).map(|_| std::array::from_fn(|_| T::sample(rng, flavour))).collect()
        });
        self.part("matrix", rows, 0)
    }

    /// Numbers below 256: scattered, equal, or in even steps.
    pub fn links<T: Int + 'static>(&self) -> &[T] {
        let links = pool("links", |rng, length| {
            let (start, step) = (rng.usize(..256), rng.usize(..5));
            let link = |k| if step < 3 { (start + k * step) % 256 } else { rng.usize(..=start) };
            (0..length).map(link).map(|link| T::from_f64(link as f64)).collect()
        });
        self.part("links", links, 0)
    }

    /// The threads' numbers, in some order.
    pub fn order(&self) -> &[u32] {
        &self.draw.order
    }

    /// Any value.
    pub fn value<T: Element>(&self) -> T {
        data()[self.draw.starts[0] / 2]
    }

    /// A slice to write. Each call for one name gives the same memory.
    ///
    /// # Safety
    ///
    /// A launch asks once. The threads of [`plain`](crate::plain) each ask, and between barriers they hold
    /// their references at the same time, which only code that is compiled without optimisation may do.
    #[expect(clippy::mut_from_ref)]
    pub unsafe fn output<T: Element>(&self, name: &'static str) -> &mut [T] {
        let mut outputs = self.outputs.borrow_mut();
        let new = || Box::new(self.part(name, data::<T>(), 2 * MARGIN).to_vec()) as _;
        let output: &mut dyn Any = &mut **outputs.entry(name).or_insert_with(new);
        let all = output.downcast_mut::<Vec<T>>().unwrap();
        let end = all.len() - MARGIN;
        // SAFETY: the vector lives as long as `self` and never grows. The caller answers for aliasing.
        unsafe { NonNull::from(&mut all[MARGIN..end]).as_mut() }
    }
}
