//! From a script's steps to a driver's graphs.
//!
//! Each run of steps that can be nodes becomes one graph, a chain. The other steps are queued as usual in between:
//! kernels that print, fall back, are hand-written, or have huge values or grids, and fills with large elements.

use std::{
    any::Any,
    ops::Range,
    sync::{Arc, Mutex},
};

use gpu_compiler::{Report, Slot};

use super::{
    Compiled, Driver, DriverGraph, Node, Part,
    build::Loaded,
    marshal::{self, Frame},
    reporter::HEADER_BYTES,
};
use crate::{
    Error, Result,
    backend::{Backend, Call, Command, Entry, Memory, Place, Step, Transfer},
    kernel::Program,
    lock,
};

pub(super) struct Plan<D: Driver> {
    steps: Arc<[Arc<Step>]>,
    pub segments: Vec<Segment<D>>,
}

/// A range of the steps, with its graph if it has one.
type Segment<D> = (Range<usize>, Option<Arc<Chain<D>>>);

pub(super) struct Chain<D: Driver> {
    pub graph: Mutex<Box<dyn DriverGraph<D>>>,
    /// The header of a report, if a kernel can fault. Whoever reads it clears it.
    pub report: Option<Memory>,
    /// A kernel's tag is its index here.
    pub programs: Vec<&'static Program>,
}

impl<D: Driver> Plan<D> {
    /// The plan for `steps`: the one in `cache`, updated if need be, or else a new one.
    pub fn of<'a>(
        cache: &'a mut Option<Box<dyn Any + Send>>,
        device: &Compiled<D>,
        steps: &Arc<[Arc<Step>]>,
    ) -> &'a Self {
        cache.take_if(|plan| !plan.downcast_mut::<Self>().is_some_and(|plan| plan.update(device, steps)));
        let plan = cache.get_or_insert_with(|| Box::new(Self::new(device, steps)));
        plan.downcast_ref().expect("a plan of another type was removed")
    }

    fn new(device: &Compiled<D>, steps: &Arc<[Arc<Step>]>) -> Self {
        let (mut segments, mut start) = (Vec::new(), 0);
        for run in steps.chunk_by(|a, b| is_node(device, a) == is_node(device, b)) {
            let chain = is_node(device, &run[0]).then(|| Chain::new(device, run));
            let refused = |error: &Error| log::info!("a graph's steps are queued one by one: {error}");
            let chain = chain.and_then(|chain| chain.inspect_err(refused).ok());
            segments.push((start..start + run.len(), chain.map(Arc::new)));
            start += run.len();
        }
        Self { steps: steps.clone(), segments }
    }

    /// Gives the nodes of changed steps their new arguments. If that returns `false`, the plan is of no more use.
    fn update(&mut self, device: &Compiled<D>, steps: &Arc<[Arc<Step>]>) -> bool {
        if Arc::ptr_eq(&self.steps, steps) {
            return true;
        }
        let earlier = std::mem::replace(&mut self.steps, steps.clone());
        let update = |(range, chain): &Segment<D>| {
            let Some(chain) = chain else { return true };
            let mut changed = range.clone().filter(|&index| !Arc::ptr_eq(&earlier[index], &steps[index]));
            changed.all(|index| {
                // The code holds a proof about the arguments, so only a step that was given the same code may take its node.
                let code = |step| kernel::<D>(step).map(|(_, loaded)| std::ptr::from_ref(loaded));
                is_node(device, &steps[index])
                    && code(&earlier[index]) == code(&steps[index])
                    // SAFETY: the step was checked as it was recorded.
                    && chain.with_node(&steps[index], |graph, node| unsafe {
                        graph.update(&device.driver, index - range.start, node)
                    })
                    .is_ok()
            })
        };
        earlier.len() == steps.len() && self.segments.iter().all(update)
    }
}

impl<D: Driver> Chain<D> {
    fn new(device: &Compiled<D>, steps: &[Arc<Step>]) -> Result<Self> {
        let mut programs: Vec<&Program> = Vec::new();
        for (program, loaded) in steps.iter().filter_map(|step| kernel::<D>(step)) {
            if loaded.slots.contains(&Slot::Report) && !programs.iter().any(|known| known.id == program.id) {
                programs.push(program);
            }
        }
        let report = (!programs.is_empty()).then(|| device.allocate(HEADER_BYTES, 8, true)).transpose()?;
        let chain = Self { graph: Mutex::new(device.driver.graph()?), report, programs };
        for step in steps {
            // SAFETY: the step was checked as it was recorded.
            chain.with_node(step, |graph, node| unsafe { graph.push(&device.driver, node) })?;
        }
        lock(&chain.graph).instantiate(&device.driver)?;
        Ok(chain)
    }

    /// Shows the graph, and the node for a step that can be one, to `change`.
    fn with_node(
        &self,
        step: &Step,
        change: impl FnOnce(&mut dyn DriverGraph<D>, Node<'_, D>) -> Result<()>,
    ) -> Result<()> {
        let graph = &mut **lock(&self.graph);
        let (geometry, operands) = match *step {
            Step::Transfer(Transfer::Copy { from, to, bytes }) => {
                return change(graph, Node::Copy { from: from.address(), to: to.address(), bytes });
            }
            Step::Transfer(Transfer::Zero { to, bytes }) => {
                return change(graph, Node::Fill { element: &[0u8][..], to, bytes });
            }
            Step::Transfer(Transfer::Fill { ref value, to, bytes }) => {
                return change(graph, Node::Fill { element: value.bytes(), to, bytes });
            }
            Step::Launch { geometry, ref operands, .. } => (geometry, operands),
        };
        let (program, loaded) = kernel::<D>(step).expect("only a compiled kernel's launch is a node");
        let (staged, shared_bytes) =
            marshal::stage(operands, |_, _, _| unreachable!("no step has host memory"))?;
        let frame = Frame {
            geometry,
            report: self.report.as_ref().map(|report| report.start),
            tag: self.programs.iter().position(|known| known.id == program.id).unwrap_or(0) as u64,
            tables: loaded.tables.as_ref().map(|tables| tables.start),
        };
        let arguments = &marshal::arguments(&loaded.slots, &staged, &frame, [0; 3]);
        let part = Part { blocks: loaded.blocks(geometry), block: geometry.block, arguments, shared_bytes };
        change(graph, Node::Launch(&loaded.function, &part))
    }
}

/// The kernel that a step runs on the device, unless it is hand-written.
fn kernel<D: Driver>(step: &Step) -> Option<(&'static Program, &Loaded<D>)> {
    match step.command() {
        Command::Launch(Call { entry: Entry::Kernel(_, prepared), stand_in: None, .. }) => {
            prepared.code::<Loaded<D>>().map(|loaded| (loaded.program, loaded))
        }
        _ => None,
    }
}

fn is_node<D: Driver>(device: &Compiled<D>, step: &Step) -> bool {
    match *step {
        // A node copies one row of a matrix, whose pitch is limited.
        Step::Transfer(Transfer::Copy { from, to, bytes }) => {
            matches!((from, to), (Place::Device(_), Place::Device(_))) && i32::try_from(bytes).is_ok()
        }
        Step::Transfer(Transfer::Zero { .. }) => true,
        Step::Transfer(Transfer::Fill { ref value, to, .. }) => {
            let size = value.bytes().len();
            matches!(size, 1 | 2 | 4) && to.pointer().addr().is_multiple_of(size)
        }
        Step::Launch { geometry, .. } => kernel::<D>(step).is_some_and(|(program, loaded)| {
            program.report_words() == Report::HEADER_WORDS
                && !loaded.slots.iter().any(|slot| matches!(slot, Slot::SpilledValue { .. }))
                && marshal::split(loaded.blocks(geometry), device.driver.limits().blocks).nth(1).is_none()
        }),
    }
}
