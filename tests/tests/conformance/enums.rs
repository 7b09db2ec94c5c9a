//! Enums, with and without data, in each representation.

use crate::support::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[repr(u8)]
enum Colour {
    Red = 1,
    #[default]
    Green = 5,
    Blue,
}

/// The same enum and the same work on it, under each `repr`.
macro_rules! representations {
    ($($tests:ident: $repr:meta;)*) => {$(
        mod $tests {
            use super::*;

            #[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
            #[$repr]
            enum Shape {
                Empty,
                Dot(u8),
                Line(u16, f64),
                Box { sides: [u32; 3], colour: Colour },
            }

            #[device]
            fn edit(mut a: Shape, b: Shape) -> [Shape; 3] {
                match &mut a {
                    Shape::Empty => a = Shape::Dot(1),
                    Shape::Dot(size) => *size /= 2,
                    Shape::Line(n, length) => *length *= *n as f64,
                    Shape::Box { sides, colour: Colour::Red } => sides[sides[0] as usize % 3] = 0,
                    Shape::Box { colour, .. } => *colour = Colour::default(),
                }
                let joined = match (a, b) {
                    (Shape::Dot(n), Shape::Line(_, x)) | (Shape::Line(_, x), Shape::Dot(n)) => {
                        Shape::Line(n as u16, x)
                    }
                    (Shape::Box { sides, .. }, _) => Shape::Box { colour: Colour::Blue, sides },
                    (_, other) => other,
                };
                [a, joined, if joined == b { Shape::Empty } else { b }]
            }

            fn shapes() -> Vec<(Shape, Shape)> {
                let shape = |n: u32| match n % 5 {
                    0 => Shape::Empty,
                    1 => Shape::Dot(n as u8),
                    2 => Shape::Line(n as u16 * 300, f64::from(n) / 3.0),
                    3 => Shape::Box { sides: [n, 2, 3], colour: Colour::Red },
                    _ => Shape::Box { sides: [1, n, 3], colour: Colour::Blue },
                };
                small_pairs().into_iter().map(|(a, b)| (shape(a), shape(b))).collect()
            }

            like_rust! { in_buffers: edit, Shape => Shape, shapes(); }
        }
    )*};
}

representations! {
    repr_c: repr(C);
    repr_u8: repr(u8);
    repr_c_u16: repr(C, u16);
}

#[derive(Clone, Copy, DeviceCopy)]
enum Either<L, R> {
    Left(L),
    Right(R),
}

#[device]
enum Target<'a> {
    Cell(&'a mut u32),
    Nowhere,
}

#[derive(Clone, Copy, PartialEq, DeviceCopy)]
enum State {
    Start,
    Counting { left: u32 },
    Done(Option<u32>),
}

#[device]
impl State {
    fn step(&mut self, input: u32) {
        *self = match *self {
            Self::Start => Self::Counting { left: input % 7 },
            Self::Counting { left: 0 } => Self::Done(input.checked_sub(50)),
            Self::Counting { left } => Self::Counting { left: left - 1 },
            done @ Self::Done(_) => done,
        }
    }
}

#[device]
fn locals(a: u32, b: u32) -> [u32; 5] {
    use Colour::{Blue, Green, Red as Crimson};

    let mut state = State::Start;
    for _ in 0..b % 9 {
        state.step(a);
    }
    let either = if a > b { Either::Left(a as f32 / 2.0) } else { Either::Right((b, true)) };
    let mut cell = a;
    let target = if b % 2 == 0 { Target::Cell(&mut cell) } else { Target::Nowhere };
    if let Target::Cell(place) = target {
        *place += 100;
    }
    let colour = [Crimson, Green, Blue][a as usize % 3];
    [
        match state {
            State::Start => 0,
            State::Counting { left } => left + 1,
            State::Done(None) => 100,
            State::Done(Some(n)) => 200 + n,
        },
        match either {
            Either::Left(x) => x as u32,
            Either::Right((n, flag)) => n + flag as u32,
        },
        cell,
        match colour {
            Crimson => 0,
            Green => 10,
            other => other as u32,
        },
        (state == State::Counting { left: 1 }) as u32 + 2 * (colour != Green) as u32,
    ]
}

like_rust! { generic_nested_and_borrowing_enums: locals; }
