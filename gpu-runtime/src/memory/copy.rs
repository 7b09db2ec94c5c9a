//! Copies and fills, between any two places.

use gpu_intrinsics::DeviceCopy;

use super::{Binding, Bindings};
use crate::{
    Device, Error, Result,
    backend::{Command, Operand, Place, Transfer, Value},
};

/// The most bytes that a copy between two GPUs keeps on the host at a time.
const STAGING_BYTES: usize = 16 << 20;

/// A copy whose two ends are known to match.
pub(crate) struct Copying<'a> {
    pub bindings: Bindings<'a>,
    /// The source and the target, each with its device unless it is on the host.
    ends: [(Place, Option<&'a Device>); 2],
    bytes: usize,
}

impl Binding<'_> {
    /// The place, size and shape of elements. Other operands have no bytes.
    pub(crate) fn span(&self) -> (Place, usize, [usize; 4]) {
        match self.operand {
            Operand::Elements { place, bytes, extents, .. } => (place, bytes, extents),
            _ => (Place::host(std::ptr::null::<u8>()), 0, [0; 4]),
        }
    }
}

impl<'a> Copying<'a> {
    /// Arrays of one rank must have one shape, and others the same number of elements.
    pub fn new([from, to]: [Binding<'a>; 2], [from_rank, to_rank]: [usize; 2]) -> Result<Self> {
        let [(_, bytes, source), (_, room, target)] = [from.span(), to.span()];
        let (source, target) = (&source[..from_rank], &target[..to_rank]);
        if bytes != room || (from_rank == to_rank && source != target) {
            return Err(Error::InvalidInput(match (source, target) {
                ([source], [target]) => format!("cannot copy {source} elements into {target}"),
                _ => format!("cannot copy an array of shape {source:?} into one of shape {target:?}"),
            }));
        }
        let ends = [&from, &to]
            .map(|end| (end.span().0, end.access.as_ref().map(|access| &access.allocation.device)));
        let mut bindings = Bindings::default();
        bindings.push(from);
        bindings.push(to);
        Ok(Self { bindings, ends, bytes })
    }

    /// The copy as one command, if there is anything to copy.
    pub fn transfer(&self) -> Option<Transfer> {
        let [(from, _), (to, _)] = self.ends;
        (self.bytes > 0).then_some(Transfer::Copy { from, to, bytes: self.bytes })
    }

    pub fn run(self) -> Result<()> {
        let _claims = self.bindings.wait()?;
        // Memory of the CPU device counts as the host's, so any GPU copies it in one step.
        let [(from, source), (to, target)] = self.ends.map(|(place, device)| {
            device.and_then(|device| device.on_host(place)).map_or((place, device), |place| (place, None))
        });
        let copy = |device: &Device, from, to, bytes| {
            // SAFETY: both ends are borrowed, the target mutably, and no queued work conflicts.
            unsafe { device.backend().run(Command::Transfer(Transfer::Copy { from, to, bytes })) }.map(drop)
        };
        match (source, target) {
            _ if self.bytes == 0 => Ok(()),
            (Some(source), Some(target)) if source != target => {
                let mut staging = Vec::<u8>::with_capacity(self.bytes.min(STAGING_BYTES));
                let host = Place::host(staging.as_mut_ptr());
                (0..self.bytes).step_by(STAGING_BYTES).try_for_each(|done| {
                    let bytes = STAGING_BYTES.min(self.bytes - done);
                    copy(source, from.plus(done), host, bytes)?;
                    copy(target, host, to.plus(done), bytes)
                })
            }
            (Some(device), _) | (_, Some(device)) => copy(device, from, to, self.bytes),
            (None, None) => copy(&Device::cpu(), from, to, self.bytes),
        }
    }
}

/// The command that fills device elements with a value or else with zero bytes, unless there are none.
pub(crate) fn filling<T: DeviceCopy>(
    target: Binding<'_>,
    value: Option<T>,
) -> (Bindings<'_>, Option<Transfer>) {
    let (place, bytes, _) = target.span();
    let to = place.address();
    let transfer = match value {
        Some(value) => Transfer::Fill { value: Value::new(Some(&value)), to, bytes },
        None => Transfer::Zero { to, bytes },
    };
    let mut bindings = Bindings::default();
    bindings.push(target);
    (bindings, (bytes > 0).then_some(transfer))
}

/// An empty vector with room for `len` elements.
pub(crate) fn room_for<T>(len: usize) -> Result<Vec<T>> {
    let mut elements = Vec::new();
    let no_room = |_| {
        Error::OutOfMemory(format!("the host has no room for {len} elements of {} bytes", size_of::<T>()))
    };
    elements.try_reserve_exact(len).map_err(no_room).map(|()| elements)
}
