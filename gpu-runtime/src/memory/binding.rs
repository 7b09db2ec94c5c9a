//! Borrowed arguments with their types erased, and the two ways to run a command on them.

use std::{fmt, mem::MaybeUninit, sync::Arc};

use gpu_compiler::Passing;
use gpu_intrinsics::{
    DeviceCopy,
    in_kernels::{self as semantics, in_memory, read_elements},
};
use smallvec::SmallVec;

use super::{Access, Irregular, allocation::Claim, packing::Packer};
use crate::{
    Device, Error, Result,
    backend::{Address, Command, Operand, Place, Staging, Value},
    timeline::{Timeline, deliver},
};

/// One argument of a launch or a copy, which is borrowed for `'a`.
pub struct Binding<'a> {
    pub(crate) operand: Operand,
    pub(crate) access: Option<Access<'a>>,
    pub(crate) epilogue: Option<Epilogue<'a>>,
    pub(crate) irregular: Option<Box<Irregular>>,
}

/// Makes so many valid elements of the bytes that a device left.
struct ReadBack {
    read: unsafe fn(*const u8, *mut u8, usize),
    from: Address,
    to: Address,
    count: usize,
}

/// What happens to host memory on drop, once the device is done with it.
#[derive(Default)]
pub(crate) struct Epilogue<'a> {
    read_back: Option<ReadBack>,
    /// What the device uses in place of elements that are marshalled.
    _staging: Option<Staging>,
    /// The owner of the elements if they are a dense copy, whose drop may write them back.
    _owner: Option<Box<dyn Send + 'a>>,
}

impl Drop for Epilogue<'_> {
    fn drop(&mut self) {
        if let Some(ReadBack { read, from, to, count }) = self.read_back {
            // SAFETY: the elements are of the function's type, and borrowed mutably for as long as this lives.
            unsafe { read(from.handle, to.handle, count) }
        }
    }
}

/// # Safety
/// As for `read_elements`, with `to` as a pointer to `T`.
unsafe fn read_back<T: DeviceCopy>(from: *const u8, to: *mut u8, count: usize) {
    // SAFETY: the caller's.
    unsafe { read_elements::<T>(from, to.cast(), count) }
}

/// A shape as four extents, of which the ones past its own are 1.
pub(super) fn extents<const N: usize>(shape: [usize; N]) -> [usize; 4] {
    const { assert!(N <= 4, "arrays have at most four dimensions") };
    std::array::from_fn(|axis| shape.get(axis).copied().unwrap_or(1))
}

impl<'a> Binding<'a> {
    #[inline]
    fn plain(operand: Operand) -> Self {
        Self { operand, access: None, epilogue: None, irregular: None }
    }

    /// With no value, its bytes are all zero.
    #[inline]
    pub(crate) fn value<T: semantics::Value>(value: Option<&T>) -> Self {
        Self::plain(Operand::Value(Value::new(value)))
    }

    pub(crate) fn shared<T: semantics::Value>(len: usize) -> Self {
        Self::plain(Operand::Shared { bytes: len.saturating_mul(in_memory::<T>().size), len })
    }

    /// What stands for the elements of a variant that an argument does not hold. It is not host memory, so that the
    /// launch can be queued, and not mutable, so that it does not count as an output.
    pub(crate) fn absent<T: DeviceCopy>(passing: Passing) -> Self {
        if passing == Passing::Shared {
            return Self::shared::<T>(0);
        }
        let place = Place::Device(Address::new(std::ptr::without_provenance_mut(in_memory::<T>().align)));
        Self::plain(Operand::Elements { place, bytes: 0, extents: [0; 4], mutable: false, is_span: false })
    }

    /// Host elements, whose number is the product of `shape`.
    #[inline]
    pub(crate) fn host<T: DeviceCopy, const N: usize>(elements: &'a [T], shape: [usize; N]) -> Self {
        // SAFETY: they are borrowed, and will not be written.
        unsafe { Self::host_raw(std::ptr::from_ref(elements).cast_mut(), extents(shape), false) }
    }

    /// As `host`, for writing.
    #[inline]
    pub(crate) fn host_mut<T: DeviceCopy, const N: usize>(elements: &'a mut [T], shape: [usize; N]) -> Self {
        // SAFETY: they are borrowed mutably.
        unsafe { Self::host_raw(elements, extents(shape), true) }
    }

    /// # Safety
    /// The elements must be borrowed for `'a`, and mutably if `mutable`. There must be as many as `extents` says.
    #[inline]
    pub(crate) unsafe fn host_raw<T: DeviceCopy>(
        elements: *mut [T],
        extents: [usize; 4],
        mutable: bool,
    ) -> Self {
        // SAFETY: the caller vouches for the elements.
        let staging = (!T::HAS_HOST_LAYOUT).then(|| Staging::of(unsafe { &*elements }));
        Self::staged(elements, staging, extents, mutable)
    }

    /// Host memory for a command to fill. Once that has succeeded and this is dropped, it holds valid elements.
    #[inline]
    pub(crate) fn host_uninit<T: DeviceCopy>(room: &'a mut [MaybeUninit<T>]) -> Self {
        // The epilogue reads the bytes even if the command fails.
        if T::NEEDS_REPAIR && T::HAS_HOST_LAYOUT {
            room.fill(MaybeUninit::zeroed());
        }
        let len = room.len();
        let staging = (!T::HAS_HOST_LAYOUT).then(|| Staging::zeroed(in_memory::<T>(), len));
        Self::staged(
            std::ptr::slice_from_raw_parts_mut(room.as_mut_ptr().cast::<T>(), len),
            staging,
            [len, 1, 1, 1],
            true,
        )
    }

    #[inline]
    fn staged<T: DeviceCopy>(
        elements: *mut [T],
        staging: Option<Staging>,
        extents: [usize; 4],
        mutable: bool,
    ) -> Self {
        let (to, count) = (Address::new(elements.cast()), elements.len());
        let from = staging.as_ref().map_or(to, |staging| Address::new(staging.start()));
        let read_back =
            (mutable && T::NEEDS_REPAIR).then_some(ReadBack { read: read_back::<T>, from, to, count });
        let bytes = count * const { in_memory::<T>().size };
        Self {
            operand: Operand::Elements { place: Place::Host(from), bytes, extents, mutable, is_span: false },
            access: None,
            irregular: None,
            epilogue: (read_back.is_some() || staging.is_some()).then(|| Epilogue {
                read_back,
                _staging: staging,
                _owner: None,
            }),
        }
    }

    /// Keeps `owner` until the device is done with the elements and they are valid again.
    pub(crate) fn owned_by(mut self, owner: impl Send + 'a) -> Self {
        self.epilogue.get_or_insert_default()._owner = Some(Box::new(owner));
        self
    }

    /// The same elements, with one extent.
    #[inline]
    pub(crate) fn flat(mut self) -> Self {
        if let Operand::Elements { extents, .. } = &mut self.operand {
            *extents = [extents.iter().product(), 1, 1, 1];
        }
        self
    }

    pub(crate) fn is_on_host(&self) -> bool {
        matches!(self.operand, Operand::Elements { place: Place::Host(_), .. })
    }
}

/// All the arguments of one command. Up to a dozen take no allocation.
#[derive(Default)]
pub struct Bindings<'a> {
    pub(crate) operands: SmallVec<[Operand; 12]>,
    /// Each with the index of its operand.
    pub(crate) accesses: SmallVec<[(usize, Access<'a>); 12]>,
    pub(crate) epilogues: SmallVec<[Epilogue<'a>; 2]>,
    /// The spans on the host that have gaps, each by the index of its operand.
    pub(crate) scattered: Vec<(usize, Packer<'a>)>,
    /// The first operand that should be dense and is not, by its index.
    pub(crate) irregular: Option<(usize, Box<Irregular>)>,
}

impl<'a> Bindings<'a> {
    #[inline]
    pub(crate) fn push(&mut self, Binding { operand, access, epilogue, irregular }: Binding<'a>) {
        if let Some(irregular) = irregular {
            self.irregular.get_or_insert((self.operands.len(), irregular));
        }
        if let Some(access) = access {
            self.accesses.push((self.operands.len(), access));
        }
        if let Some(epilogue) = epilogue {
            self.epilogues.push(epilogue);
        }
        self.operands.push(operand);
    }

    /// An error unless every buffer is on `device`. `name` describes an operand by its index.
    pub(crate) fn check_device<D: fmt::Display>(
        &self,
        device: &Device,
        name: impl Fn(usize) -> D,
    ) -> Result<()> {
        self.accesses
            .iter()
            .try_for_each(|(index, access)| device.check_owner(&access.allocation.device, name(*index)))
    }

    /// An error if an operand is host memory, which queued work could outlive.
    pub(crate) fn check_queueable<D: fmt::Display>(&self, name: impl Fn(usize) -> D) -> Result<()> {
        let on_host = |operand: &Operand| matches!(operand, Operand::Elements { place: Place::Host(_), .. });
        self.operands.iter().position(on_host).map_or(Ok(()), |index| Err(needs_scope(name(index))))
    }

    /// Keeps graphs from starting on the memory. All threads lock in one order, so none waits for another in a circle.
    #[inline]
    fn claim(&self) -> Vec<Claim<'a>> {
        let accesses = self.accesses.iter().map(|(_, access)| access);
        let mut shared = Vec::from_iter(accesses.filter(|access| access.allocation.is_in_graph()));
        shared.sort_unstable_by_key(|access| (access.allocation.id(), !access.writes));
        shared.dedup_by_key(|access| access.allocation.id());
        shared.into_iter().map(Access::claim).collect()
    }

    /// Blocks until no queued work conflicts. No graph starts on the memory until the result is dropped.
    pub(crate) fn wait(&self) -> Result<Vec<Claim<'a>>> {
        let claims = self.claim();
        self.accesses.iter().try_for_each(|(_, access)| access.wait()).map(|()| claims)
    }

    /// Runs a command once no queued work conflicts, and waits for it.
    ///
    /// # Safety
    /// The command must suit `device`, and use no memory but these bindings', as they allow.
    pub(crate) unsafe fn run(&self, device: &Device, command: Command<'_>) -> Result<()> {
        let _claims = self.wait()?;
        // SAFETY: the borrows keep the host away from the memory, and the wait keeps streams away.
        deliver(unsafe { device.backend().run(command) }?)
    }

    /// Queues a command behind the work of other streams that conflicts.
    ///
    /// # Safety
    /// As for `run`. Host memory must also stay borrowed, and `epilogues` alive, until the work is done.
    pub(crate) unsafe fn enqueue(&self, timeline: &Arc<Timeline>, command: Command<'_>) -> Result<()> {
        let _claims = self.claim();
        for (_, access) in &self.accesses {
            access.conflicts(Some(timeline)).iter().try_for_each(|point| timeline.follow(point))?;
        }
        // SAFETY: the uses noted below keep buffers alive and others away from them until it is done.
        let (done, submitted) = unsafe { timeline.submit(command) };
        self.accesses.iter().for_each(|(_, access)| access.note(&done));
        submitted
    }
}

pub(crate) fn needs_scope(what: impl fmt::Display) -> Error {
    Error::InvalidInput(format!(
        "{what} is host memory, which queued work could outlive; use a `Buffer`, or lend it to `Stream::scope`"
    ))
}
