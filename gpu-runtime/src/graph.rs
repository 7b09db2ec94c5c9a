//! Work that is recorded once and replayed.

use std::{
    fmt,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use crate::{
    Device, Error, Result, Stream,
    backend::{Command, Script},
    memory::{Access, Allocation, Bindings},
    stream::{Recording, Use},
};

/// Launches, algorithms, copies and fills that are checked and compiled once, and then replayed for less than it costs to
/// queue them. On CUDA it is a CUDA graph.
///
/// A graph keeps its buffers alive, but does not borrow them. Between replays they can be read and refilled, and as with
/// any queued work, whatever would race with a replay waits for it.
///
/// ```
/// use gpu_runtime::{Graph, algorithms::enqueue, prelude::*};
///
/// #[kernel]
/// fn add(amount: u32, values: &mut [u32]) {
///     values[global_id().x] += amount;
/// }
///
/// fn main() -> gpu_runtime::Result<()> {
///     let device = Device::best()?;
///     let (mut values, mut total) = (device.zeros(4)?, device.upload_value(0)?);
///     let mut graph = Graph::new(&device);
///     let adding = graph.record(|stream| add(1, &mut values).enqueue(stream, 4))?;
///     graph.record(|stream| enqueue::sum(stream, &values, &mut total))?;
///     graph.launch()?;
///     assert_eq!(total.get()?, 4);
///
///     graph.replace(adding, |stream| add(10, &mut values).enqueue(stream, 4))?;
///     graph.launch()?;
///     assert_eq!(total.get()?, 44);
///     Ok(())
/// }
/// ```
pub struct Graph {
    device: Device,
    id: u64,
    parts: Vec<Recording>,
    /// The steps of all parts.
    script: Script,
    /// The uses of all parts, and one that makes replays take turns. It is empty until a replay needs it.
    uses: Vec<Use>,
    /// What that last use is of. A driver's graph has one report of faults for all its replays.
    turn: Allocation,
}

/// What one call of [`Graph::record`] added to a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GraphPart {
    graph: u64,
    index: usize,
}

impl Graph {
    /// A graph with no work in it.
    pub fn new(device: &Device) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            device: device.clone(),
            id: NEXT_ID.fetch_add(1, Relaxed),
            parts: Vec::new(),
            script: Script::new(device.falls_back().then(|| Device::cpu().backend().clone())),
            uses: Vec::new(),
            turn: Allocation::empty(device),
        }
    }

    /// The device that runs the graph.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Adds what `queue_work` queues to the end of the graph. Its stream checks and compiles the work, but runs none.
    ///
    /// Whatever the closure does without the stream, such as `launch` or `to_vec`, happens at once and is not recorded.
    ///
    /// # Errors
    /// The stream refuses host memory, another library's memory, events and waits. After an error the graph is as it was.
    pub fn record(&mut self, queue_work: impl FnOnce(&Stream) -> Result<()>) -> Result<GraphPart> {
        self.parts.push(Stream::recording(&self.device, queue_work)?);
        self.uses.clear();
        self.gather_steps();
        Ok(GraphPart { graph: self.id, index: self.parts.len() - 1 })
    }

    /// Records a part anew, for later replays. This is how it gets other scalar arguments, grids or buffers.
    ///
    /// Only that part is checked again. A CUDA graph is updated in place if the part runs the same code as before.
    pub fn replace(&mut self, part: GraphPart, queue_work: impl FnOnce(&Stream) -> Result<()>) -> Result<()> {
        if part.graph != self.id {
            return Err(Error::InvalidInput("the part belongs to another graph".into()));
        }
        let recording = Stream::recording(&self.device, queue_work)?;
        if recording.uses != self.parts[part.index].uses {
            self.uses.clear();
        }
        self.parts[part.index] = recording;
        self.gather_steps();
        Ok(())
    }

    /// Replays the graph, waits for it, and returns its first fault. The steps after a fault still run.
    pub fn launch(&mut self) -> Result<()> {
        self.gather_uses();
        // SAFETY: the steps were checked for this device, and the bindings cover all their memory.
        unsafe { self.bindings().run(&self.device, Command::Replay(&self.script)) }
    }

    /// Queues a replay on a stream of the graph's device. A fault comes back at the next wait.
    pub fn enqueue(&mut self, stream: &Stream) -> Result<()> {
        self.device.check_owner(stream.device(), "the stream")?;
        self.gather_uses();
        // SAFETY: as in `launch`, and no step has host memory.
        unsafe { stream.submit(&self.bindings(), Command::Replay(&self.script)) }
    }

    fn gather_steps(&mut self) {
        self.script.steps = self.parts.iter().flat_map(|part| &part.steps).cloned().collect();
    }

    /// Leaves one use for the reads of each allocation, and one for its writes.
    fn gather_uses(&mut self) {
        if !self.uses.is_empty() {
            return;
        }
        self.uses.extend(self.parts.iter().flat_map(|part| &part.uses).cloned());
        self.uses.push(Use { allocation: self.turn.clone(), bytes: 0..1, writes: true });
        self.uses.sort_unstable_by_key(|used| (used.allocation.id(), !used.writes));
        self.uses.dedup_by(|later, kept| {
            let is_alike = later.allocation == kept.allocation && later.writes == kept.writes;
            if is_alike {
                kept.bytes = kept.bytes.start.min(later.bytes.start)..kept.bytes.end.max(later.bytes.end);
            }
            is_alike
        });
    }

    fn bindings(&self) -> Bindings<'_> {
        let accesses = self.uses.iter().map(|Use { allocation, bytes, writes }| {
            (0, Access { allocation, bytes: bytes.clone(), writes: *writes })
        });
        Bindings { accesses: accesses.collect(), ..Bindings::default() }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = self.script.steps.len();
        f.debug_struct("Graph").field("device", &self.device).field("steps", &steps).finish_non_exhaustive()
    }
}
