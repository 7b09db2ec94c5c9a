//! CUDA graphs. They are built node by node, as a capture would fail if any thread synchronised the context.

use std::{
    ffi::{c_uint, c_void},
    mem::MaybeUninit,
    ptr::{from_ref, null, null_mut},
};

use cudarc::driver::sys::{self, CUmemorytype::CU_MEMORYTYPE_DEVICE};

use super::{
    Cuda,
    driver::device_pointer,
    handles::{Handle, Stream},
    library::call,
};
use crate::{
    Error, Result,
    backend::{
        Address,
        compiled::{DriverGraph, Node},
    },
};

/// The first version of `CUDA_KERNEL_NODE_PARAMS`, which every driver takes. cudarc's depends on its version feature.
#[repr(C)]
pub(crate) struct KernelParameters {
    pub function: sys::CUfunction,
    pub blocks: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub arguments: *mut *mut c_void,
    pub extra: *mut *mut c_void,
}

pub(super) struct Graph {
    executable: Option<Handle<sys::CUgraphExec_st>>,
    /// An update of the executable names a node of this, so it has to stay.
    template: Handle<sys::CUgraph_st>,
    nodes: Vec<sys::CUgraphNode>,
}

// SAFETY: any thread may use a graph, as long as only one does at a time.
unsafe impl Send for Graph {}

impl Graph {
    pub fn new(cuda: &Cuda) -> Result<Self> {
        let (context, mut raw) = (cuda.enter()?, null_mut());
        // SAFETY: the handle destroys what the call created.
        let template = unsafe {
            call!(cuGraphCreate(&mut raw, 0))?;
            context.own(raw, |raw| call!(cuGraphDestroy(raw)))
        };
        Ok(Self { executable: None, template, nodes: Vec::new() })
    }

    fn executable(&self) -> Result<sys::CUgraphExec> {
        let executable = self.executable.as_ref().map(|executable| executable.raw);
        executable.ok_or_else(|| Error::system("using a graph", "it was not instantiated"))
    }
}

impl DriverGraph<Cuda> for Graph {
    unsafe fn push(&mut self, cuda: &Cuda, node: Node<'_, Cuda>) -> Result<()> {
        let (_entered, context, graph) = (cuda.enter()?, cuda.context()?.raw, self.template.raw);
        let (after, count) = self.nodes.last().map_or((null(), 0), |last| (from_ref(last), 1));
        let mut added = null_mut();
        // SAFETY: the caller vouches for the node, whose parameters the driver copies.
        unsafe {
            match node {
                Node::Launch(function, part) => cuda.with_parameters(function, part, |kernel| {
                    call!(cuGraphAddKernelNode(&mut added, graph, after, count, kernel))
                }),
                Node::Copy { from, to, bytes } => {
                    call!(cuGraphAddMemcpyNode(
                        &mut added,
                        graph,
                        after,
                        count,
                        &copy(from, to, bytes),
                        context
                    ))
                }
                Node::Fill { element, to, bytes } => {
                    let fill = fill(element, to, bytes);
                    call!(cuGraphAddMemsetNode(&mut added, graph, after, count, fill.as_ptr(), context))
                }
            }?;
        }
        self.nodes.push(added);
        Ok(())
    }

    fn instantiate(&mut self, cuda: &Cuda) -> Result<()> {
        let (context, mut raw) = (cuda.enter()?, null_mut());
        // SAFETY: the handle destroys what the call created, which the driver puts off while a launch of it runs.
        unsafe {
            call!(cuGraphInstantiateWithFlags(&mut raw, self.template.raw, 0))?;
            self.executable = Some(context.own(raw, |raw| call!(cuGraphExecDestroy(raw))));
        }
        Ok(())
    }

    unsafe fn update(&mut self, cuda: &Cuda, index: usize, node: Node<'_, Cuda>) -> Result<()> {
        let (_entered, context) = (cuda.enter()?, cuda.context()?.raw);
        let (graph, old) = (self.executable()?, self.nodes[index]);
        // SAFETY: as in `push`. The driver refuses a node of another kind.
        unsafe {
            match node {
                Node::Launch(function, part) => cuda.with_parameters(function, part, |kernel| {
                    call!(cuGraphExecKernelNodeSetParams(graph, old, kernel))
                }),
                Node::Copy { from, to, bytes } => {
                    call!(cuGraphExecMemcpyNodeSetParams(graph, old, &copy(from, to, bytes), context))
                }
                Node::Fill { element, to, bytes } => {
                    let fill = fill(element, to, bytes);
                    call!(cuGraphExecMemsetNodeSetParams(graph, old, fill.as_ptr(), context))
                }
            }
        }
    }

    unsafe fn launch(&mut self, cuda: &Cuda, stream: &Stream) -> Result<()> {
        let (_entered, graph) = (cuda.enter_to_launch(stream)?, self.executable()?);
        // SAFETY: the caller vouches for the nodes' memory.
        unsafe { call!(cuGraphLaunch(graph, stream.raw)) }
    }
}

fn copy(from: Address, to: Address, bytes: usize) -> sys::CUDA_MEMCPY3D {
    sys::CUDA_MEMCPY3D {
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcMemoryType: CU_MEMORYTYPE_DEVICE,
        srcHost: null(),
        srcDevice: device_pointer(from),
        srcArray: null_mut(),
        reserved0: null_mut(),
        srcPitch: bytes,
        srcHeight: 1,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstMemoryType: CU_MEMORYTYPE_DEVICE,
        dstHost: null_mut(),
        dstDevice: device_pointer(to),
        dstArray: null_mut(),
        reserved1: null_mut(),
        dstPitch: bytes,
        dstHeight: 1,
        WidthInBytes: bytes,
        Height: 1,
        Depth: 1,
    }
}

/// The result may hold the element's padding, which Rust must not read as a number.
///
/// # Safety
/// `element` must be valid, and have 1, 2 or 4 bytes.
unsafe fn fill(element: *const [u8], to: Address, bytes: usize) -> MaybeUninit<sys::CUDA_MEMSET_NODE_PARAMS> {
    let mut fill = MaybeUninit::new(sys::CUDA_MEMSET_NODE_PARAMS {
        dst: device_pointer(to),
        pitch: 0,
        value: 0,
        elementSize: element.len() as c_uint,
        width: bytes / element.len(),
        height: 1,
    });
    // SAFETY: the field has four bytes, of which the first are the lowest on every host that CUDA runs on.
    unsafe { (&raw mut (*fill.as_mut_ptr()).value).cast::<u8>().copy_from(element.cast(), element.len()) };
    fill
}
