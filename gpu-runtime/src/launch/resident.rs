//! An algorithm's arguments as views of device memory, so that host data is copied once for all its kernels.

use std::marker::PhantomData;

use gpu_intrinsics::{
    DeviceCopy, StridedView, StridedViewMut, View2, View2Mut,
    in_kernels::{Axes, in_memory},
};

use super::{Argument, Grid};
use crate::{
    BufferView, BufferViewMut, Device, Result, Stream, StridedBufferView, StridedBufferViewMut,
    backend::{Command, Operand, Place, Transfer},
    memory::{Allocation, Bindings, Irregular},
};

/// A parameter's type, and the view of a buffer that matches it.
pub(crate) trait Viewed {
    type Element: DeviceCopy;
    type View<'a>;

    /// A dense view has the extents, and a strided one the axes.
    ///
    /// # Safety
    /// As for [`BufferView::at`], and for [`BufferViewMut::new`] if the parameter is mutable.
    unsafe fn view(
        allocation: &Allocation,
        offset: usize,
        extents: [usize; 4],
        axes: Axes<4>,
    ) -> Self::View<'_>;
}

macro_rules! viewed {
    ($([$($generics:tt)*] $parameter:ty => $view:ident $rank:tt, $kind:ident $(by $wrap:path)?;)*) => {$(
        impl<T: DeviceCopy, $($generics)*> Viewed for $parameter {
            type Element = T;
            type View<'a> = $view<'a, T, $rank>;

            unsafe fn view(allocation: &Allocation, offset: usize, _extents: [usize; 4], _axes: Axes<4>) -> Self::View<'_> {
                // SAFETY: the caller's.
                unsafe {
                    let view = $kind::at(allocation, offset, viewed!(@shape $kind _extents _axes));
                    $(let view = $wrap(view);)?
                    view
                }
            }
        }
    )*};
    (@shape BufferView $extents:ident $axes:ident) => { std::array::from_fn(|axis| $extents[axis]) };
    (@shape StridedBufferView $extents:ident $axes:ident) => { $axes.with_rank() };
}

viewed! {
    [] &[T] => BufferView 1, BufferView;
    [] &mut [T] => BufferViewMut 1, BufferView by BufferViewMut::new;
    [] View2<'_, T> => BufferView 2, BufferView;
    [] View2Mut<'_, T> => BufferViewMut 2, BufferView by BufferViewMut::new;
    [const N: usize] StridedView<'_, T, N> => StridedBufferView N, StridedBufferView;
    [const N: usize] StridedViewMut<'_, T, N> => StridedBufferViewMut N, StridedBufferView by StridedBufferViewMut::new;
}

/// An argument for a parameter of type `P`.
pub(crate) struct Resident<'a, P> {
    /// Where a device has the elements if they are the host's, or if they should be dense and are not. It is dropped first,
    /// which waits for its uses if it is the host's memory.
    stand_in: Option<Allocation>,
    /// The elements, and for a strided view its axes.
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

    /// The view for queued work, which cannot have host memory. Nothing is copied.
    pub fn into_view(self, name: &str) -> Result<P::View<'a>> {
        self.bindings.check_queueable(|_| format!("`{name}`"))?;
        self.bindings.check_dense(|_| format!("`{name}`"))?;
        let (_, access) = &self.bindings.accesses[0];
        // SAFETY: the argument was such a view, which this takes the place of.
        Ok(unsafe { self.view_at(access.allocation, access.bytes.start) })
    }

    /// The elements as a view. Those of the host are copied to `device`, unless its memory is the host's.
    pub fn view(&mut self, device: &Device) -> Result<P::View<'_>> {
        if self.device().is_none() {
            self.bindings.pack_for(device);
            let (place, bytes, ..) = self.span();
            self.stand_in = Some(if device.is_host() {
                Allocation::borrowed(device.clone(), place.address())
            } else {
                let copy = Allocation::new(device, bytes, in_memory::<P::Element>().align, false)?;
                // SAFETY: the elements are borrowed, and the copy is new.
                unsafe { copy_bytes(device, place, Place::Device(copy.start), bytes) }?;
                copy
            });
        }
        self.on_device(None)
    }

    /// The same for queued work, which cannot have host memory.
    pub fn view_on(&mut self, stream: &Stream, name: &str) -> Result<P::View<'_>> {
        self.bindings.check_queueable(|_| format!("`{name}`"))?;
        if let Some(owner) = self.device().filter(|_| self.irregular().is_some()) {
            stream.device().check_owner(owner, format_args!("`{name}`"))?;
        }
        self.on_device(Some(stream))
    }

    /// Copies back what may have been written, once all work on the view is done.
    pub fn finish(self) -> Result<()> {
        match (&self.stand_in, self.span()) {
            (Some(copy), (.., true)) if self.irregular().is_some() => self.exchange(copy, Way::Back, None),
            // SAFETY: the elements are borrowed mutably, and the copy has their size.
            (Some(copy), (place, bytes, _, true)) if !copy.device.is_host() => unsafe {
                copy_bytes(&copy.device, Place::Device(copy.start), place, bytes)
            },
            _ => Ok(()),
        }
    }

    /// The same after [`view_on`](Self::view_on), once all work on the view is queued.
    pub fn finish_on(self, stream: &Stream) -> Result<()> {
        match (&self.stand_in, self.span()) {
            (Some(copy), (.., true)) => self.exchange(copy, Way::Back, Some(stream)),
            _ => Ok(()),
        }
    }

    fn on_device(&mut self, stream: Option<&Stream>) -> Result<P::View<'_>> {
        if let Some((irregular, device)) = self.irregular().zip(self.device()) {
            let element = in_memory::<P::Element>();
            let bytes = irregular.axes.count().saturating_mul(element.size);
            let copy = Allocation::new(device, bytes, element.align, false)?;
            self.exchange(&copy, Way::There, stream)?;
            self.stand_in = Some(copy);
        }
        let (allocation, offset) = match &self.stand_in {
            Some(stand_in) => (stand_in, 0),
            None => (self.bindings.accesses[0].1.allocation, self.bindings.accesses[0].1.bytes.start),
        };
        // SAFETY: these are the argument's elements or a copy of them, and the view borrows this mutably.
        Ok(unsafe { self.view_at(allocation, offset) })
    }

    /// # Safety
    /// The argument's elements or a copy of them must be there, and be borrowed as the parameter says.
    unsafe fn view_at<'b>(&self, allocation: &'b Allocation, offset: usize) -> P::View<'b> {
        let extents = self.irregular().map_or(self.span().2, |irregular| irregular.extents);
        let axes = Operand::axes(&self.bindings.operands).map_or(Axes::dense(extents), |(axes, _)| axes);
        // SAFETY: the caller's.
        unsafe { P::view(allocation, offset, extents, axes) }
    }

    /// Copies between an irregular argument and its dense stand-in.
    fn exchange(&self, dense: &Allocation, way: Way, stream: Option<&Stream>) -> Result<()> {
        let (Some(&Irregular { axes, copy, .. }), [(_, access)]) =
            (self.irregular(), &self.bindings.accesses[..])
        else {
            unreachable!("the argument is a view of a buffer")
        };
        let [own, packed] = Axes::simplify([axes, Axes::dense(axes.shape)], 4);
        // SAFETY: these are the argument and its copy, of the kernel's element type. Only a mutable one is copied back.
        let launch = unsafe {
            let view = StridedBufferView::<P::Element, 4>::at;
            let (own, packed) = (view(access.allocation, access.bytes.start, own), view(dense, 0, packed));
            let (input, output) = if way == Way::There { (own, packed) } else { (packed, own) };
            super::launch(copy, |bindings| {
                input.push(false, bindings);
                output.push(true, bindings);
            })
        };
        match stream {
            Some(stream) => launch.enqueue(stream, Grid::per_element()),
            None => launch.launch(&dense.device, Grid::per_element()),
        }
    }

    fn irregular(&self) -> Option<&Irregular> {
        self.bindings.irregular.as_ref().map(|(_, irregular)| &**irregular)
    }

    fn span(&self) -> (Place, usize, [usize; 4], bool) {
        let Operand::Elements { place, bytes, extents, mutable, .. } = self.bindings.operands[0] else {
            unreachable!("a slice or a view has elements")
        };
        (place, bytes, extents, mutable)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    There,
    Back,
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
