//! An algorithm's arguments as views of device memory, so that host data is copied once for all its kernels.

use std::marker::PhantomData;

use gpu_intrinsics::{
    __private::{Borrowed, in_memory},
    DeviceCopy, View2, View2Mut,
};

use super::Argument;
use crate::{
    BufferView, BufferViewMut, Device, Result,
    backend::{Command, Operand, Place, Transfer},
    memory::{Allocation, Bindings},
};

/// A parameter's type, and the view of a buffer that matches it.
pub(crate) trait Viewed: Borrowed {
    type View<'a>;

    /// # Safety
    /// As for [`BufferView::at`], and for [`BufferViewMut::new`] if the parameter is mutable.
    unsafe fn view(allocation: &Allocation, offset: usize, extents: [usize; 3]) -> Self::View<'_>;
}

macro_rules! viewed {
    ($($parameter:ty => $view:ident $rank:literal $(by $wrap:path)?;)*) => {$(
        impl<T: DeviceCopy> Viewed for $parameter {
            type View<'a> = $view<'a, T, $rank>;

            unsafe fn view(allocation: &Allocation, offset: usize, extents: [usize; 3]) -> Self::View<'_> {
                // SAFETY: the caller's.
                unsafe {
                    let view = BufferView::at(allocation, offset, std::array::from_fn(|axis| extents[axis]));
                    $(let view = $wrap(view);)?
                    view
                }
            }
        }
    )*};
}

viewed! {
    &[T] => BufferView 1;
    &mut [T] => BufferViewMut 1 by BufferViewMut::new;
    View2<'_, T> => BufferView 2;
    View2Mut<'_, T> => BufferViewMut 2 by BufferViewMut::new;
}

/// An argument for a parameter of type `P`.
pub(crate) struct Resident<'a, P> {
    /// Where a device has the elements if they are the host's. It is dropped first, which waits for its uses.
    stand_in: Option<Allocation>,
    /// The one binding.
    bindings: Bindings<'a>,
    parameter: PhantomData<P>,
}

impl<'a, P: Viewed> Resident<'a, P> {
    pub fn new(argument: impl Argument<'a, P>) -> Self {
        let mut bindings = Bindings::default();
        argument.__pass(&mut bindings);
        Self { stand_in: None, bindings, parameter: PhantomData }
    }

    /// The device that holds the elements, unless the host does.
    pub fn device(&self) -> Option<&'a Device> {
        self.bindings.accesses.first().map(|(_, access)| &access.allocation.device)
    }

    /// The view for queued work, which cannot have host memory.
    pub fn into_view(self, name: &str) -> Result<P::View<'a>> {
        self.bindings.check_queueable(|_| format!("`{name}`"))?;
        let (_, access) = &self.bindings.accesses[0];
        // SAFETY: the argument was such a view, which this takes the place of.
        Ok(unsafe { P::view(access.allocation, access.bytes.start, self.span().2) })
    }

    /// The elements as a view. Those of the host are copied to `device`, unless its memory is the host's.
    pub fn view(&mut self, device: &Device) -> Result<P::View<'_>> {
        let (place, bytes, extents, _) = self.span();
        let (allocation, offset) = match self.bindings.accesses.first() {
            Some((_, access)) => (access.allocation, access.bytes.start),
            None if device.is_host() => {
                (&*self.stand_in.insert(Allocation::borrowed(device.clone(), place.address())), 0)
            }
            None => {
                let copy = Allocation::new(device, bytes, in_memory::<P::Element>().align, false)?;
                // SAFETY: the elements are borrowed, and the copy is new.
                unsafe { copy_bytes(device, place, Place::Device(copy.start), bytes) }?;
                (&*self.stand_in.insert(copy), 0)
            }
        };
        // SAFETY: these are the argument's elements or a copy of them, and the view borrows this mutably.
        Ok(unsafe { P::view(allocation, offset, extents) })
    }

    /// Copies back what may have been written, once all work on the view is done.
    pub fn finish(self) -> Result<()> {
        match (&self.stand_in, self.span()) {
            // SAFETY: the elements are borrowed mutably, and the copy has their size.
            (Some(copy), (place, bytes, _, true)) if !copy.device.is_host() => unsafe {
                copy_bytes(&copy.device, Place::Device(copy.start), place, bytes)
            },
            _ => Ok(()),
        }
    }

    fn span(&self) -> (Place, usize, [usize; 3], bool) {
        let Operand::Elements { place, bytes, extents, mutable } = self.bindings.operands[0] else {
            unreachable!("a slice or a view has elements")
        };
        (place, bytes, extents, mutable)
    }
}

/// # Safety
/// Both places must have that many bytes, which nothing else uses meanwhile.
unsafe fn copy_bytes(device: &Device, from: Place, to: Place, bytes: usize) -> Result<()> {
    if bytes == 0 {
        return Ok(());
    }
    // SAFETY: the caller's.
    unsafe { device.backend().run(Command::Transfer(Transfer::Copy { from, to, bytes })) }.map(drop)
}
