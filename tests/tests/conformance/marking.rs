//! `#[device]` on a method, a module and a `macro_rules!`, and results of `impl Trait` and `!`.

use crate::support::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Scaled<T>(T);

impl<T: Scalar> Scaled<T> {
    #[device]
    fn new(value: T) -> Scaled<T> {
        Scaled(value + T::ONE)
    }

    #[device]
    fn times(&self, by: T) -> T {
        self.0 * by
    }

    fn describe(&self) -> String {
        self.0.to_string()
    }
}

#[gpu_runtime::device]
mod shapes {
    macro_rules! square {
        ($side:expr) => {
            $side * $side
        };
    }

    pub trait Area {
        fn area(&self) -> u32;
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Square(pub u32);

    macro_rules! by_side {
        ($ty:ty) => {
            impl Area for $ty {
                fn area(&self) -> u32 {
                    square!(self.0 + 1)
                }
            }
        };
    }

    by_side!(Square);

    impl Square {
        pub fn corners(self) -> impl Iterator<Item = u32> {
            (0..4).map(move |corner| corner * self.0)
        }

        #[device(skip)]
        pub fn label(&self) -> Label {
            Label(format!("{self}"))
        }
    }

    impl std::fmt::Display for Square {
        fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            write!(f, "side {}", self.0)
        }
    }

    #[device(skip)]
    pub struct Label(pub String);
}

use shapes::{Area, Square};

#[test]
fn what_is_not_marked_stays_on_the_host() {
    fn crosses<T: DeviceCopy>(value: T) -> T {
        value
    }
    assert_eq!(crosses(Square(2)).label().0, "side 2");
    assert_eq!(Scaled::new(1).describe(), "2");
}

#[device]
macro_rules! largest {
    ($only:expr) => { $only };
    ($first:expr, $($rest:expr),+) => {{
        let (a, b) = ($first, largest!($($rest),+));
        if a > b { a } else { b }
    }};
}

#[device]
macro_rules! tally {
    ($total:ident, |$index:ident| $term:expr) => {
        let mut $total = 0;
        let a = 3;
        'outer: for $index in 0..a {
            $total += (|| $term + a)();
            if $total > 200 {
                break 'outer;
            }
        }
    };
}

#[device]
macro_rules! each_of {
    ($count:expr, $body:block) => {
        'outer: for pass in 0.. {
            if pass == $count {
                break 'outer;
            }
            $body
        }
    };
}

#[device]
macro_rules! small {
    () => {
        0 | 1 | 2
    };
}

#[device]
fn scaler(by: u32) -> impl Fn(u32) -> u32 + Copy {
    move |value| value.pow(2) * by
}

#[device]
fn evens<'a, T: Int>(values: &'a [T]) -> Option<impl DoubleEndedIterator<Item = &'a T>> {
    (values.len() > 1).then(|| values.iter().filter(|value| **value % (T::ONE + T::ONE) == T::ZERO))
}

#[device]
fn fail(value: u32) -> ! {
    panic!("{value} is too large") // !
}

#[device]
fn checked(value: u32) -> u32 {
    if value < 1000 {
        return match value {
            999 => fail(0),
            _ => value,
        };
    }
    fail(value);
}

#[allow(non_upper_case_globals)]
#[device]
fn padded<const n: usize>(value: u32) -> u32 {
    [value; n].iter().sum::<u32>() + n as u32
}

#[device]
fn f16(value: u32) -> u32 {
    value >> 1
}

/// The tests depend on a crate of this name.
#[device]
fn half(value: u32) -> u32 {
    value / 2
}

#[device]
fn marked(a: u32, b: u32) -> [u32; 9] {
    let mut rounds = 0;
    'outer: while rounds < 3 {
        rounds += 1;
        tally!(total, |k| k * a);
        each_of!(b % 4, {
            if total > 20 {
                continue 'outer;
            }
        });
        rounds += 10;
    }
    tally!(total, |k| k * a + rounds);
    assert!(largest!(a, b) >= a);
    [
        Scaled::new(a).times(b),
        Square(a).area() + [Square(b), Square(1)].into_iter().flat_map(Square::corners).sum::<u32>(),
        2 * largest!(a + 1, b, 50),
        total,
        matches!(a, 5) as u32 + if let small!() = a { 2 } else { 4 },
        scaler(a)(b) + (0..3).map(scaler(b)).sum::<u32>(),
        evens(&[a, b, 4]).unwrap().rev().copied().fold(0, mix),
        checked(a),
        padded::<3>(a) + f16(half(b)),
    ]
}

#[device]
fn with_inner_items(a: u32, b: u32) -> [u32; 2] {
    #[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
    struct Best(u32, u32);
    enum Side {
        Left,
        Right(Best),
    }
    trait Score {
        fn score(&self) -> u32;
    }
    impl Best {
        fn or(self, other: Self) -> Self {
            if other > self { other } else { self }
        }
    }
    impl Score for Side {
        fn score(&self) -> u32 {
            if let Side::Right(Best(x, y)) = self { x + 2 * y } else { 1 }
        }
    }
    [Side::Left, Side::Right(Best::default().or(Best(a, b)).or(Best(b, a)))].map(|side| side.score())
}

#[device]
trait Heavy {
    fn weight(&self) -> u32;
}

#[device]
impl Heavy for u32 {
    fn weight(&self) -> u32 {
        self.count_ones()
    }
}

#[device]
impl<T: Heavy + ?Sized> Heavy for &T {
    fn weight(&self) -> u32 {
        (**self).weight() + 1
    }
}

#[device]
fn weigh_any<T: ?Sized>(value: &T) -> u32
where
    T: Heavy,
{
    value.weight()
}

#[device]
fn maybe_sized(a: u32, b: u32) -> [u32; 2] {
    [weigh_any(&a), weigh_any(&&&b)]
}

#[test]
fn the_host_keeps_its_dyn() {
    assert_eq!(weigh_any(&7u32 as &dyn Heavy), 3);
}

like_rust! {
    items_in_a_body_need_no_attribute: with_inner_items;
    a_parameter_may_say_that_it_need_not_be_sized: maybe_sized;
    all_that_is_marked_runs: marked;
}

#[kernel]
fn too_large(value: &mut u32) {
    *value = checked(*value);
}

on_every_backend! {
    fn a_function_that_never_returns_faults(device: &Device) -> Result<()> {
        let fault = marked_fault(too_large(&mut 2000).launch(device, 1), FaultKind::Panic, include_str!("marking.rs"));
        assert!(fault.contains("2000 is too large"), "{fault}");
        Ok(())
    }
}
