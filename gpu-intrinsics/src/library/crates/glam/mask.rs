//! The masks, `BVec2` to `BVec4A`.

use gpu_compiler::scalar::op;
use gpu_macros::library;

use super::{
    family::Mask,
    lanes::{at, inside, is_set, mask_lane, part, reduce_mask},
};

#[library(extension = MaskMethods)]
impl<K: Mask> K {
    fn any(self) -> bool {
        reduce_mask::<op::BitOr, K>(self)
    }
    fn all(self) -> bool {
        reduce_mask::<op::BitAnd, K>(self)
    }
    fn test(self, index: usize) -> bool {
        is_set(part(&self, inside::<K>(index)))
    }
    fn set(&mut self, index: usize, value: bool) {
        *at(self, inside::<K>(index)) = mask_lane(value);
    }

    fn bitmask(self) -> u32 {
        let mut bits = 0;
        for index in 0..K::LEN {
            bits |= (is_set(part(&self, index)) as u32) << index;
        }
        bits
    }
}
