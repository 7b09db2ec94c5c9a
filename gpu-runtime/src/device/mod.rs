//! A handle to a device.

mod select;

use std::{
    any::{Any, TypeId},
    collections::BTreeSet,
    fmt,
    hash::{Hash, Hasher},
    path::PathBuf,
    sync::{Arc, Mutex},
};

pub use select::ApiStatus;

use crate::{
    Api, BlockLimits, DeviceInfo, Error, Result,
    backend::{Backend, Place},
    lock,
    timeline::Timeline,
};

/// The most dropped streams whose faults are kept for [`Device::synchronize`].
const DROPPED_STREAMS: usize = 16;

/// Memory of any type that is kept for later algorithms, oldest first.
pub(crate) type Kept = Mutex<Vec<Box<dyn Any + Send>>>;

/// A GPU, the CPU or the emulator.
///
/// Handles are cheap to clone. Two handles to one device are equal and share buffers, and any number of
/// threads may use a device at once.
///
/// ```
/// use gpu_runtime::prelude::*;
///
/// let device = Device::best()?;
/// let buffer = device.upload(&[1, 2, 3])?;
/// assert_eq!(buffer.to_vec()?, [1, 2, 3]);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    shared: Arc<Shared>,
    block_limits: BlockLimits,
    /// Whether the CPU runs the launches that the device cannot.
    falls_back: bool,
}

struct Shared {
    backend: Arc<dyn Backend>,
    /// Those of the streams that are alive, and of dropped ones with a fault that no wait has returned.
    timelines: Mutex<Vec<Arc<Timeline>>>,
    /// Idle ones, for blocking calls that take several commands.
    spare_timelines: Mutex<Vec<Arc<Timeline>>>,
    /// Where such calls read their one result to. Pinning takes far longer than they do.
    pinned_values: Kept,
    /// The kernels that the CPU has run in the device's place.
    fallen_back: Mutex<BTreeSet<TypeId>>,
}

impl Device {
    pub(crate) fn new(backend: Arc<dyn Backend>) -> Self {
        crate::profiler::start_from_environment();
        let block_limits = backend.info().max_block;
        let (timelines, spare_timelines, pinned_values, fallen_back) = Default::default();
        let shared = Arc::new(Shared { backend, timelines, spare_timelines, pinned_values, fallen_back });
        Self { shared, block_limits, falls_back: false }
    }

    /// Its name, kind, sizes and optional features.
    pub fn info(&self) -> &DeviceInfo {
        self.backend().info()
    }

    /// Whether it multiplies [tiles](crate::mma) of `T` with matrix instructions, and not through ordinary code.
    pub fn has_tensor_cores<T: crate::mma::Input>(&self) -> bool {
        self.backend().matrix_inputs().contains(&T::KIND)
    }

    /// The bytes of memory that are free now, where the driver tells.
    pub fn free_memory(&self) -> Result<Option<u64>> {
        self.backend().free_memory()
    }

    /// Whether both are one physical device, such as a GPU that both CUDA and OpenCL offer.
    pub fn is_same_hardware(&self, other: &Self) -> bool {
        let (this, that) = (self.info(), other.info());
        let both_host = this.kind == crate::DeviceKind::Cpu && that.kind == this.kind;
        self == other || both_host || (this.uuid.is_some() && this.uuid == that.uuid)
    }

    /// The limits within which this handle picks a block for an exact grid.
    pub fn block_limits(&self) -> BlockLimits {
        self.block_limits
    }

    /// An equal handle that picks blocks for exact grids within `limits`, and within the device's own.
    /// Blocks that a [`Grid`](crate::Grid) names are not affected. A limit of 0 is an error.
    pub fn with_block_limits(&self, limits: BlockLimits) -> Result<Self> {
        let most = self.info().max_block;
        let (asked, own): ([usize; 3], [usize; 3]) = (limits.extent.into(), most.extent.into());
        if limits.threads == 0 || asked.contains(&0) {
            return Err(Error::InvalidInput(format!("a block needs a thread, which {limits:?} rules out")));
        }
        let [x, y, z] = [0, 1, 2].map(|axis| asked[axis].min(own[axis]));
        let block_limits =
            BlockLimits { threads: limits.threads.min(most.threads), extent: (x, y, z).into() };
        Ok(Self { block_limits, ..self.clone() })
    }

    /// Waits for all of the device's streams, and returns a fault of theirs that no wait has returned yet.
    pub fn synchronize(&self) -> Result<()> {
        let timelines = lock(&self.shared.timelines).clone();
        timelines.iter().map(|timeline| timeline.end().wait()).fold(Ok(()), Result::and)
    }

    /// Gives the memory of dropped buffers, some of which is kept for reuse, back to the driver.
    /// It waits for queued work that still uses any.
    pub fn release_cached_memory(&self) {
        self.reclaim_dropped_buffers();
        lock(self.pinned_values()).clear();
        self.backend().release_cached_memory();
    }

    /// Frees the buffers that were dropped while queued work used them, once that is done.
    pub(crate) fn reclaim_dropped_buffers(&self) {
        let timelines = lock(&self.shared.timelines).clone();
        timelines.iter().filter_map(Timeline::last_retaining).for_each(|point| _ = point.reach());
    }

    pub(crate) fn backend(&self) -> &Arc<dyn Backend> {
        &self.shared.backend
    }

    pub(crate) fn falls_back(&self) -> bool {
        self.falls_back
    }

    /// Notes that the CPU runs a kernel in this device's place, and returns whether that is news.
    pub(crate) fn note_fallback(&self, kernel: TypeId) -> bool {
        lock(&self.shared.fallen_back).insert(kernel)
    }

    /// Whether the host runs its kernels, in its own memory.
    pub(crate) fn is_host(&self) -> bool {
        matches!(self.info().api, Api::Cpu | Api::Emulator)
    }

    /// The same place as the host would name it, if this device's memory is the host's.
    pub(crate) fn on_host(&self, place: Place) -> Option<Place> {
        self.is_host().then(|| Place::Host(place.address()))
    }

    /// An error unless `owner`, which `what` belongs to, is this device.
    pub(crate) fn check_owner(&self, owner: &Self, what: impl fmt::Display) -> Result<()> {
        if self == owner {
            return Ok(());
        }
        Err(Error::WrongDevice(format!("{what} belongs to another device: {owner}, not {self}")))
    }

    pub(crate) fn spare_timelines(&self) -> &Mutex<Vec<Arc<Timeline>>> {
        &self.shared.spare_timelines
    }

    pub(crate) fn pinned_values(&self) -> &Kept {
        &self.shared.pinned_values
    }

    pub(crate) fn add_timeline(&self, timeline: Arc<Timeline>) {
        lock(&self.shared.timelines).push(timeline);
    }

    /// Forgets a dropped stream, unless `synchronize` has a fault of it to return.
    pub(crate) fn remove_timeline(&self, dropped: &Arc<Timeline>) {
        let keep = dropped.has_failures();
        let mut timelines = lock(&self.shared.timelines);
        timelines.retain(|timeline| !Arc::ptr_eq(timeline, dropped));
        if keep {
            // Dropped streams gather at the front, newest first.
            timelines.insert(0, dropped.clone());
            if timelines.get(DROPPED_STREAMS).is_some_and(|oldest| oldest.is_closed()) {
                timelines.remove(DROPPED_STREAMS);
            }
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.shared).hash(state);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} ({})", self.info().id, self.info().name))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("id", &self.info().id).field("name", &self.info().name).finish()
    }
}

/// Chooses the folder that compiled kernels are kept in from now on, or with `None` keeps none on disk.
///
/// This overrides `GPU_CACHE_DIR`, for all devices of the process.
pub fn set_cache_dir(folder: Option<PathBuf>) {
    #[cfg(any(feature = "cuda", feature = "opencl"))]
    lock(&crate::backend::compiled::disk_cache::CHOSEN_FOLDER).replace(folder);
    #[cfg(not(any(feature = "cuda", feature = "opencl")))]
    drop(folder);
}
