//! The vectors of integers.

use gpu_macros::library;

use super::{
    family::{Element, Parts, Vector},
    lanes::{part, tabulate, test_lanes, zip},
};
use crate::{
    Int,
    library::int_sign::{Signed, Unsigned},
};

/// The results for each pair of lanes, if all have one.
#[library]
fn all_lanes<A: Parts, B: Parts, F: Fn(A::Part, B::Part) -> Option<A::Part>>(
    a: A,
    b: B,
    join: F,
) -> Option<A> {
    let mut all_fit = true;
    let lanes = zip(a, b, |a, b| {
        let lane = join(a, b);
        all_fit &= lane.is_some();
        lane.unwrap_or(a)
    });
    all_fit.then_some(lanes)
}

#[library]
fn distances<T: Element + Int<Unsigned: Element>, V: Vector<Part = T>>(a: V, b: V) -> V::With<T::Unsigned> {
    tabulate(|index| part(&a, index).abs_diff(part(&b, index)))
}

/// An extension whose methods, but for those in braces, are the lanes' own. Their right operand is an `$other`.
macro_rules! by_lane {
    (
        $name:ident[$($bound:tt)*], $other:ty:
        total $($total:ident)*; checked $($checked:ident)*; { $($rest:tt)* }
    ) => {
        #[library(extension = $name)]
        impl<T: Element + $($bound)*, V: Vector<Part = T>> V {
            $(fn $total(self, other: $other) -> V {
                zip(self, other, |a, b| a.$total(b))
            })*
            $(fn $checked(self, other: $other) -> Option<V> {
                all_lanes(self, other, |a, b| a.$checked(b))
            })*
            $($rest)*
        }
    };
}

by_lane! {
    IntVector[Int<Unsigned: Element>], V:
    total wrapping_add wrapping_sub wrapping_mul wrapping_div saturating_add saturating_sub saturating_mul saturating_div;
    checked checked_add checked_sub checked_mul checked_div;
    {
        fn manhattan_distance(self, other: V) -> T::Unsigned {
            distances(self, other).element_sum()
        }
        fn chebyshev_distance(self, other: V) -> T::Unsigned {
            distances(self, other).max_element()
        }

        fn checked_manhattan_distance(self, other: V) -> Option<T::Unsigned> {
            let distances = distances(self, other);
            let mut sum = part(&distances, 0);
            for index in 1..V::LEN {
                sum = sum.checked_add(part(&distances, index))?;
            }
            Some(sum)
        }
    }
}

by_lane! {
    SignedIntVector[Signed + Int<Unsigned: Element>], V::With<T::Unsigned>:
    total wrapping_add_unsigned wrapping_sub_unsigned saturating_add_unsigned saturating_sub_unsigned;
    checked checked_add_unsigned checked_sub_unsigned;
    {
        fn abs(self) -> V {
            self.map(|lane| lane.abs())
        }
        fn signum(self) -> V {
            self.map(|lane| lane.signum())
        }
        fn div_euclid(self, other: V) -> V {
            zip(self, other, |a, b| a.div_euclid(b))
        }
        fn rem_euclid(self, other: V) -> V {
            zip(self, other, |a, b| a.rem_euclid(b))
        }
        fn is_negative_mask(self) -> V::Mask {
            test_lanes(self, |lane| lane.is_negative())
        }
        fn is_negative_bitmask(self) -> u32 {
            self.is_negative_mask().bitmask()
        }
    }
}

by_lane! {
    UnsignedVector[Unsigned + Int<Signed: Element>], V::With<T::Signed>:
    total wrapping_add_signed saturating_add_signed;
    checked checked_add_signed;
    {}
}
