//! How machines hold `str`, which is as they hold its bytes.

use gpu_macros::inline_all;

use crate::semantics::{Fat, Handle, Indirect, Machine, Place, PlaceType};

// SAFETY: it is not a reference, and has a length as a slice does.
#[inline_all]
unsafe impl PlaceType for str {
    type PlaceTypeSize = Fat;
    type Peeled = Self;
    type Known = ();
    type PeeledHandle<M: Machine, H: Handle<M>> = H;
    type SequenceItem = u8;

    const IS_STRING_SLICE: bool = true;

    fn peel_place<M: Machine, H: Handle<M>>(place: Place<M, Self, H>, _: &mut M) -> Place<M, Self, H> {
        place
    }

    fn places_equal<M: Machine, A: Handle<M>, U: PlaceType + ?Sized, B: Handle<M>>(
        a: Place<M, Self, A>,
        b: Place<M, U, B>,
        m: &mut M,
    ) -> M::Reg<bool> {
        <[u8]>::places_equal(Place::new(a.handle, a.len), b, m)
    }

    fn static_place<M: Machine>(&self, m: &mut M) -> Place<M, Self, Indirect<M>> {
        let bytes = self.as_bytes().static_place(m);
        Place::new(bytes.handle, bytes.len)
    }
}
