//! Borrowed arguments with their types erased, and the two ways to run a command on them.

use std::{fmt, sync::Arc};

use gpu_intrinsics::DeviceCopy;
use smallvec::SmallVec;

use super::Access;
use crate::{
    Device, Error, Result,
    backend::{Address, Command, Operand, Place, Value},
    timeline::{Timeline, deliver},
};

/// One argument of a launch or a copy, which is borrowed for `'a`.
pub struct Binding<'a> {
    pub(crate) operand: Operand,
    pub(crate) access: Option<Access<'a>>,
    pub(crate) epilogue: Option<Epilogue<'a>>,
}

type Repair = unsafe fn(*mut u8, usize);

/// What happens to host memory on drop, once the device is done with it.
pub(crate) struct Epilogue<'a> {
    /// Makes so many elements valid again.
    repair: Option<(Repair, Address, usize)>,
    /// The owner of the elements if they are a dense copy, whose drop may write them back.
    _staging: Option<Box<dyn Send + 'a>>,
}

impl Drop for Epilogue<'_> {
    fn drop(&mut self) {
        if let Some((repair, start, count)) = self.repair {
            // SAFETY: the elements are of the function's type, and borrowed mutably for as long as this lives.
            unsafe { repair(start.handle, count) }
        }
    }
}

/// # Safety
/// `start` must be writable for `count` elements of `T`, whose bytes are those that a device left.
pub(super) unsafe fn repair<T: DeviceCopy>(start: *mut u8, count: usize) {
    if T::NEEDS_REPAIR && size_of::<T>() > 0 {
        // SAFETY: each element is within the range.
        (0..count).for_each(|index| unsafe { T::repair(start.cast::<T>().add(index)) });
    }
}

/// A shape as three extents, of which the ones past its own are 1.
pub(super) fn extents<const N: usize>(shape: [usize; N]) -> [usize; 3] {
    const { assert!(N <= 3, "arrays have at most three dimensions") };
    std::array::from_fn(|axis| shape.get(axis).copied().unwrap_or(1))
}

impl<'a> Binding<'a> {
    #[inline]
    fn plain(operand: Operand) -> Self {
        Self { operand, access: None, epilogue: None }
    }

    #[inline]
    pub(crate) fn value<T: DeviceCopy>(value: T) -> Self {
        Self::plain(Operand::Value(Value::new(value)))
    }

    pub(crate) fn shared<T>(len: usize) -> Self {
        Self::plain(Operand::Shared { bytes: len.saturating_mul(size_of::<T>()), len })
    }

    /// Host elements, whose number is the product of `shape`.
    #[inline]
    pub(crate) fn host<T: DeviceCopy, const N: usize>(elements: &'a [T], shape: [usize; N]) -> Self {
        let (place, bytes) = (Place::host(elements.as_ptr()), size_of_val(elements));
        Self::plain(Operand::Elements { place, bytes, extents: extents(shape), mutable: false })
    }

    /// As `host`, for writing.
    #[inline]
    pub(crate) fn host_mut<T: DeviceCopy, const N: usize>(elements: &'a mut [T], shape: [usize; N]) -> Self {
        let (count, bytes) = (elements.len(), size_of_val(elements));
        let place = Place::host(elements.as_mut_ptr());
        let epilogue = || Epilogue { repair: Some((repair::<T>, place.address(), count)), _staging: None };
        Self {
            operand: Operand::Elements { place, bytes, extents: extents(shape), mutable: true },
            access: None,
            epilogue: T::NEEDS_REPAIR.then(epilogue),
        }
    }

    /// Keeps `owner` until the device is done with the elements and they are valid again.
    #[cfg(feature = "ndarray")]
    pub(crate) fn owned_by(mut self, owner: impl Send + 'a) -> Self {
        let repair = self.epilogue.as_mut().and_then(|epilogue| epilogue.repair.take());
        self.epilogue = Some(Epilogue { repair, _staging: Some(Box::new(owner)) });
        self
    }

    pub(crate) fn is_on_host(&self) -> bool {
        matches!(self.operand, Operand::Elements { place: Place::Host(_), .. })
    }
}

/// All the arguments of one command. Up to a dozen take no allocation.
#[derive(Default)]
pub(crate) struct Bindings<'a> {
    pub operands: SmallVec<[Operand; 12]>,
    /// Each with the index of its operand.
    accesses: SmallVec<[(usize, Access<'a>); 12]>,
    pub epilogues: SmallVec<[Epilogue<'a>; 2]>,
}

impl<'a> Bindings<'a> {
    #[inline]
    pub fn push(&mut self, Binding { operand, access, epilogue }: Binding<'a>) {
        if let Some(access) = access {
            self.accesses.push((self.operands.len(), access));
        }
        if let Some(epilogue) = epilogue {
            self.epilogues.push(epilogue);
        }
        self.operands.push(operand);
    }

    /// An error unless every buffer is on `device`. `name` describes an operand by its index.
    pub fn check_device<D: fmt::Display>(&self, device: &Device, name: impl Fn(usize) -> D) -> Result<()> {
        self.accesses
            .iter()
            .try_for_each(|(index, access)| device.check_owner(&access.allocation.device, name(*index)))
    }

    /// An error if an operand is host memory, which queued work could outlive.
    pub fn check_queueable<D: fmt::Display>(&self, name: impl Fn(usize) -> D) -> Result<()> {
        let on_host = |operand: &Operand| matches!(operand, Operand::Elements { place: Place::Host(_), .. });
        self.operands.iter().position(on_host).map_or(Ok(()), |index| Err(needs_scope(name(index))))
    }

    /// Blocks until no queued work conflicts.
    pub fn wait(&self) -> Result<()> {
        self.accesses.iter().try_for_each(|(_, access)| access.wait())
    }

    /// Runs a command once no queued work conflicts, and waits for it.
    ///
    /// # Safety
    /// The command must suit `device`, and use no memory but these bindings', as they allow.
    pub unsafe fn run(&self, device: &Device, command: Command<'_>) -> Result<()> {
        self.wait()?;
        // SAFETY: the borrows keep the host away from the memory, and the wait keeps streams away.
        deliver(unsafe { device.backend().run(command) }?)
    }

    /// Queues a command behind the work of other streams that conflicts.
    ///
    /// # Safety
    /// As for `run`. Host memory must also stay borrowed, and `epilogues` alive, until the work is done.
    pub unsafe fn enqueue(&self, timeline: &Arc<Timeline>, command: Command<'_>) -> Result<()> {
        for (_, access) in &self.accesses {
            access.conflicts().iter().try_for_each(|point| timeline.follow(point))?;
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
