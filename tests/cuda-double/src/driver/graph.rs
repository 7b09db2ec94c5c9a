//! Graphs of kernels, copies and fills. A node runs as late as its dependencies allow, so a missing one shows.

use std::{
    ffi::{c_uint, c_ulonglong, c_void},
    slice,
    sync::Arc,
};

use cudarc::driver::sys::{CUmemorytype::CU_MEMORYTYPE_DEVICE, CUresult::*, *};

use super::{
    Driver, Result, driver,
    memory::{Memory, copying},
    require,
};
use crate::kernel::Shape;

/// The first version of `CUDA_KERNEL_NODE_PARAMS`. cudarc declares only the second, and the functions that take that.
#[repr(C)]
struct KernelParameters {
    function: CUfunction,
    shape: Shape,
    arguments: *mut *mut c_void,
    extra: *mut *mut c_void,
}

/// What an update may not change. Early drivers keep a kernel's function too.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Kernel(usize),
    Copy,
    Fill,
}

type Action = Arc<dyn Fn(&Memory) -> Result<()> + Send + Sync>;

#[derive(Clone)]
struct Node {
    kind: Kind,
    after: Vec<usize>,
    action: Action,
}

/// A node's handle is its graph's, with one more than its index above that.
const NODE_SHIFT: u32 = 32;

#[derive(Default)]
pub struct Graph(Vec<Node>);

pub struct Executable {
    graph: usize,
    context: usize,
    nodes: Vec<Node>,
}

impl Driver {
    /// The graph must still exist.
    fn node_index(&mut self, graph: usize, node: CUgraphNode) -> Result<usize> {
        let (count, index) =
            (self.graphs.get(graph as CUgraph).0.len(), (node.addr() >> NODE_SHIFT).wrapping_sub(1));
        require(node.addr() as u32 as usize == graph && index < count, CUDA_ERROR_INVALID_VALUE)
            .map(|()| index)
    }

    unsafe fn add_node(
        &mut self,
        graph: CUgraph,
        (dependencies, count): (*const CUgraphNode, usize),
        (kind, action): (Kind, Action),
    ) -> Result<CUgraphNode> {
        // SAFETY: the caller lends that many handles.
        let after =
            (0..count).map(|index| self.node_index(graph.addr(), unsafe { *dependencies.add(index) }));
        let node = Node { kind, after: after.collect::<Result<_>>()?, action };
        let nodes = &mut self.graphs.get(graph).0;
        nodes.push(node);
        Ok((graph.addr() | nodes.len() << NODE_SHIFT) as CUgraphNode)
    }

    fn update_node(
        &mut self,
        executable: CUgraphExec,
        node: CUgraphNode,
        (kind, action): (Kind, Action),
    ) -> Result<()> {
        let graph = self.executables.get(executable).graph;
        let index = self.node_index(graph, node)?;
        let node = self.executables.get(executable).nodes.get_mut(index).filter(|node| node.kind == kind);
        node.ok_or(CUDA_ERROR_INVALID_VALUE).map(|node| node.action = action)
    }

    unsafe fn kernel_node(&mut self, kernel: &KernelParameters) -> Result<(Kind, Action)> {
        // SAFETY: the caller lends the arguments.
        let run = unsafe { self.launching(kernel.function, kernel.shape, kernel.arguments, kernel.extra) }?;
        Ok((Kind::Kernel(kernel.function.addr()), Arc::new(run)))
    }

    fn copy_node(&self, copy: &CUDA_MEMCPY3D, context: CUcontext) -> Result<(Kind, Action)> {
        self.context(context)?;
        let is_row = [copy.srcMemoryType, copy.dstMemoryType] == [CU_MEMORYTYPE_DEVICE; 2]
            && [copy.Height, copy.Depth] == [1; 2]
            && [copy.srcXInBytes, copy.srcY, copy.srcZ, copy.dstXInBytes, copy.dstY, copy.dstZ] == [0; 6];
        require(is_row, CUDA_ERROR_NOT_SUPPORTED)?;
        require(copy.WidthInBytes > 0, CUDA_ERROR_INVALID_VALUE)?;
        Ok((Kind::Copy, Arc::new(copying(&self.memory, copy.dstDevice, copy.srcDevice, copy.WidthInBytes)?)))
    }

    fn fill_node(&self, fill: &CUDA_MEMSET_NODE_PARAMS, context: CUcontext) -> Result<(Kind, Action)> {
        self.context(context)?;
        require(fill.height == 1, CUDA_ERROR_NOT_SUPPORTED)?;
        let (to, size, value) = (fill.dst, fill.elementSize as usize, fill.value.to_le_bytes());
        let bytes = size * fill.width;
        require(
            matches!(size, 1 | 2 | 4) && bytes > 0 && to.is_multiple_of(size as u64),
            CUDA_ERROR_INVALID_VALUE,
        )?;
        self.memory.check_device(to, bytes)?;
        let action = move |memory: &Memory| {
            memory.check_device(to, bytes).or(Err(CUDA_ERROR_ILLEGAL_ADDRESS))?;
            // SAFETY: the range was checked just now.
            let target = unsafe { slice::from_raw_parts_mut(to as *mut u8, bytes) };
            target.chunks_mut(size).for_each(|element| element.copy_from_slice(&value[..size]));
            Ok(())
        };
        Ok((Kind::Fill, Arc::new(action)))
    }
}

/// Runs the last node that is ready, until none is left.
fn run(nodes: &[Node], memory: &Memory) -> Result<()> {
    let mut is_done = vec![false; nodes.len()];
    while let Some(index) = (0..nodes.len())
        .rfind(|&index| !is_done[index] && nodes[index].after.iter().all(|&before| is_done[before]))
    {
        (nodes[index].action)(memory)?;
        is_done[index] = true;
    }
    Ok(())
}

exports! { unchecked
    fn cuGraphAddKernelNode(
        node: *mut CUgraphNode,
        graph: CUgraph,
        dependencies: *const CUgraphNode,
        count: usize,
        kernel: *const KernelParameters,
    ) {
        let mut driver = driver();
        let work = driver.kernel_node(&*kernel)?;
        driver.add_node(graph, (dependencies, count), work).map(|added| *node = added)
    }

    fn cuGraphExecKernelNodeSetParams(executable: CUgraphExec, node: CUgraphNode, kernel: *const KernelParameters) {
        let mut driver = driver();
        let work = driver.kernel_node(&*kernel)?;
        driver.update_node(executable, node, work)
    }
}

exports! {
    fn cuGraphCreate(graph: *mut CUgraph, flags: c_uint) {
        require(flags == 0, CUDA_ERROR_INVALID_VALUE).map(|()| *graph = driver().graphs.insert(Graph::default()))
    }

    fn cuGraphDestroy(graph: CUgraph) {
        driver().graphs.remove(graph);
        Ok(())
    }

    fn cuGraphAddMemcpyNode(
        node: *mut CUgraphNode,
        graph: CUgraph,
        dependencies: *const CUgraphNode,
        count: usize,
        copy: *const CUDA_MEMCPY3D,
        context: CUcontext,
    ) {
        let mut driver = driver();
        let work = driver.copy_node(&*copy, context)?;
        driver.add_node(graph, (dependencies, count), work).map(|added| *node = added)
    }

    fn cuGraphAddMemsetNode(
        node: *mut CUgraphNode,
        graph: CUgraph,
        dependencies: *const CUgraphNode,
        count: usize,
        fill: *const CUDA_MEMSET_NODE_PARAMS,
        context: CUcontext,
    ) {
        let mut driver = driver();
        let work = driver.fill_node(&*fill, context)?;
        driver.add_node(graph, (dependencies, count), work).map(|added| *node = added)
    }

    fn cuGraphInstantiateWithFlags(executable: *mut CUgraphExec, graph: CUgraph, flags: c_ulonglong) {
        require(flags == 0, CUDA_ERROR_NOT_SUPPORTED)?;
        let mut driver = driver();
        let (context, nodes) = (driver.current_context()?, driver.graphs.get(graph).0.clone());
        *executable = driver.executables.insert(Executable { graph: graph.addr(), context, nodes });
        Ok(())
    }

    fn cuGraphExecDestroy(executable: CUgraphExec) {
        driver().executables.remove(executable);
        Ok(())
    }

    fn cuGraphExecMemcpyNodeSetParams(executable: CUgraphExec, node: CUgraphNode, copy: *const CUDA_MEMCPY3D, context: CUcontext) {
        let mut driver = driver();
        let work = driver.copy_node(&*copy, context)?;
        driver.update_node(executable, node, work)
    }

    fn cuGraphExecMemsetNodeSetParams(
        executable: CUgraphExec,
        node: CUgraphNode,
        fill: *const CUDA_MEMSET_NODE_PARAMS,
        context: CUcontext,
    ) {
        let mut driver = driver();
        let work = driver.fill_node(&*fill, context)?;
        driver.update_node(executable, node, work)
    }

    // The launch has its own copy of the nodes, as neither an update nor the graph's end affects one that is queued.
    fn cuGraphLaunch(executable: CUgraphExec, stream: CUstream) {
        let mut driver = driver();
        let Executable { context, nodes, .. } = driver.executables.get(executable);
        let (context, nodes) = (*context, nodes.clone());
        require(driver.current_context()? == context && driver.stream_context(stream)? == context, CUDA_ERROR_INVALID_VALUE)?;
        driver.submit(stream, move |memory| run(&nodes, memory)).map(drop)
    }
}
