//! The code of the swizzles. Their twins are made where they are called, as `crates::imports` describes.

use gpu_macros::inline_all;

use super::{
    family::{Element, Vector},
    lanes::{pack, unpack},
};
use crate::{
    library::crates::imports::Swizzle,
    semantics::{Frame, Machine, witness},
};

/// The lane that the letter at this position names.
const fn letter(word: usize, position: usize) -> usize {
    word >> (2 * position) & 3
}

macro_rules! swizzles {
    ($($len:literal => $lanes:ty;)*) => {$(
        #[inline_all]
        impl<V: Vector> Swizzle<$len> for V {
            type Lanes = $lanes;

            fn pick_lanes<M: Machine, const WORD: usize>(m: &mut M, frame: Frame) {
                let (whole, ()) = frame.arguments(witness::<(V, ())>(), m);
                let lanes = unpack::<M, V::Part, V>(whole, m);
                let picked = pack::<M, V::Part, $lanes>(m, |position, _| lanes[letter(WORD, position)]);
                frame.finish(picked, witness::<$lanes>(), m);
            }

            fn replace_lanes<M: Machine, const WORD: usize>(m: &mut M, frame: Frame) {
                let (whole, (new, ())) = frame.arguments(witness::<(V, ($lanes, ()))>(), m);
                let (mut lanes, new) = (unpack::<M, V::Part, V>(whole, m), unpack::<M, V::Part, _>(new, m));
                for position in 0..$len {
                    lanes[letter(WORD, position)] = new[position];
                }
                frame.finish(pack::<M, V::Part, V>(m, |index, _| lanes[index]), witness::<V>(), m);
            }
        }
    )*};
}

swizzles! {
    2 => <V::Part as Element>::Vec2;
    3 => V::Three;
    4 => <V::Part as Element>::Vec4;
}
