//! Memory, programs, queues and launches on OpenCL.

use std::{
    ffi::{CString, c_void},
    ptr::{from_ref, null, null_mut},
    sync::{Arc, Mutex},
    time::Duration,
};

use gpu_compiler::{Dialect, Facts, FloatMode, Target};
use opencl3::{
    command_queue as queue,
    error_codes::{
        CL_BUILD_PROGRAM_FAILURE, CL_COMPILER_NOT_AVAILABLE, CL_INVALID_BINARY, CL_INVALID_BUILD_OPTIONS,
        CL_INVALID_KERNEL_NAME, CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE,
        CL_MISALIGNED_SUB_BUFFER_OFFSET, CL_OUT_OF_RESOURCES,
    },
    event, kernel, memory,
    platform::Platform,
    program,
    types::{CL_BLOCKING, CL_NON_BLOCKING, cl_mem},
};

use super::{
    OpenCl,
    handles::{Handle, allocating, check, check_process, error},
    queue::{Event, Queue, is_complete},
};
use crate::{
    Error, Result,
    backend::{
        Address, DeviceInfo, Memory, Place,
        compiled::{Argument, Driver, Limits, Part, Unit, past_limits},
    },
    lock,
};

/// What building a program fails with because of the program. Any other code is about the device.
const BAD_PROGRAM: [i32; 4] =
    [CL_BUILD_PROGRAM_FAILURE, CL_COMPILER_NOT_AVAILABLE, CL_INVALID_BINARY, CL_INVALID_BUILD_OPTIONS];
/// What a launch fails with if it needs more registers, local memory or constant memory than the device has.
const PAST_LIMITS: [i32; 3] = [CL_OUT_OF_RESOURCES, CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE];
const LAUNCH: &str = "clEnqueueNDRangeKernel";

pub(crate) struct Function {
    /// Locked from setting the arguments until the launch has copied them.
    ///
    /// On PoCL it has the event of its last launch, which the next one waits for. Version 3.1 miscounts the
    /// references to a kernel's code, and aborts, when a larger grid starts while a smaller one runs.
    kernel: Mutex<(Handle, Option<Arc<Handle>>)>,
    parameters: usize,
}

/// Host memory that the driver pinned: a buffer that stays mapped.
struct Mapping {
    pointer: Address,
    buffer: Handle,
    queue: Queue,
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let (buffer, pointer) = (self.buffer.raw, self.pointer.handle.cast());
        // SAFETY: this buffer was mapped at this address.
        _ = unsafe {
            self.queue.enqueue("", |queue| queue::enqueue_unmap_mem_object(queue, buffer, pointer, 0, null()))
        };
        _ = self.queue.finish();
    }
}

impl OpenCl {
    fn buffer(&self, flags: u64, bytes: usize) -> Result<Handle> {
        // SAFETY: no host pointer is given, and the handle releases what the call created.
        unsafe {
            let buffer = memory::create_buffer(self.context()?, flags, bytes, null_mut());
            Ok(Handle::new(check("clCreateBuffer", buffer).map_err(allocating)?, memory::release_mem_object))
        }
    }

    /// Writes a byte of a new buffer, since drivers only look for its memory at its first use.
    fn commit(&self, buffer: &Handle) -> Result<()> {
        let idle = lock(&self.allocation_queue).take();
        let queue = idle.map_or_else(|| self.stream(false), Ok)?;
        let (from, to) = (Place::host(&0u8), Place::Device(Address::new(buffer.raw.cast())));
        // SAFETY: no buffer is empty, and both ends outlive the wait.
        unsafe { self.copy(&queue, from, to, 1) }.and(queue.finish()).map_err(allocating)?;
        *lock(&self.allocation_queue) = Some(queue);
        Ok(())
    }

    /// Builds a program that was just created from source or from a binary.
    ///
    /// # Safety
    /// The caller must own the program.
    unsafe fn build(
        &self,
        name: &str,
        created: Result<*mut c_void, i32>,
        options: &[String],
    ) -> Result<Handle> {
        // SAFETY: the caller passes its reference on.
        let built = unsafe { Handle::new(check("clCreateProgram", created)?, program::release_program) };
        let failed = |log| Error::Compile { name: name.into(), log };
        let options =
            CString::new(options.join(" ")).map_err(|_| failed("an option holds a NUL byte".into()))?;
        let device = self.device.id();
        if let Err(code) = program::build_program(built.raw, &[device], &options, None, null_mut()) {
            if !BAD_PROGRAM.contains(&code) {
                return Err(error("clBuildProgram", code));
            }
            let log = program::get_program_build_info(built.raw, device, program::CL_PROGRAM_BUILD_LOG);
            return Err(failed(format!(
                "{}{}",
                log.map(String::from).unwrap_or_default(),
                error("clBuildProgram", code)
            )));
        }
        Ok(built)
    }

    /// The rest of a buffer from an offset on, for hand-written kernels, which take no offsets.
    fn tail(&self, address: Address) -> Result<Handle> {
        let buffer: cl_mem = address.handle.cast();
        let size = check("clGetMemObjectInfo", memory::get_mem_object_info(buffer, memory::CL_MEM_SIZE))?;
        let region = [address.offset, usize::from(size) - address.offset];
        // SAFETY: the two words are a `cl_buffer_region`, and the handle releases what the call created.
        unsafe {
            match memory::create_sub_buffer(
                buffer,
                0,
                memory::CL_BUFFER_CREATE_TYPE_REGION,
                region.as_ptr().cast(),
            ) {
                Err(CL_MISALIGNED_SUB_BUFFER_OFFSET) => Err(Error::InvalidInput(format!(
                    "a view for a module's kernel must start at a multiple of {} bytes on {}",
                    self.device.mem_base_addr_align().unwrap_or(0) / 8,
                    self.info.id
                ))),
                created => Ok(Handle::new(check("clCreateSubBuffer", created)?, memory::release_mem_object)),
            }
        }
    }
}

impl Driver for OpenCl {
    const DIALECT: Dialect = Dialect::OpenCl;

    type Stream = Queue;
    type Event = Event;
    type Module = Handle;
    type Function = Function;

    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn open(&self) -> Result<()> {
        self.context().map(drop)
    }

    fn free_memory(&self) -> Result<Option<u64>> {
        // Only AMD tells: in KiB, followed by the size of the largest free block.
        if !self.device.extensions().is_ok_and(|all| all.contains("cl_amd_device_attribute_query")) {
            return Ok(None);
        }
        let answer =
            self.device.get_data(opencl3::device::CL_DEVICE_GLOBAL_FREE_MEMORY_AMD).unwrap_or_default();
        Ok(answer.first_chunk().map(|&kib| usize::from_ne_bytes(kib) as u64 * 1024))
    }

    fn allocate(&self, bytes: usize) -> Result<Memory> {
        // Where memory is the host's anyway, this makes the driver take it now.
        let on_host = self.info.kind == crate::DeviceKind::Cpu;
        let flags = memory::CL_MEM_READ_WRITE | if on_host { memory::CL_MEM_ALLOC_HOST_PTR } else { 0 };
        let buffer = self.buffer(flags, bytes)?;
        self.commit(&buffer)?;
        Ok(Memory::new(buffer.raw.cast(), buffer))
    }

    fn pin(&self, bytes: usize) -> Result<Memory> {
        let buffer = self.buffer(memory::CL_MEM_READ_WRITE | memory::CL_MEM_ALLOC_HOST_PTR, bytes)?;
        let (queue, mut pointer) = (self.stream(false)?, null_mut());
        let access = memory::CL_MAP_READ | memory::CL_MAP_WRITE;
        // SAFETY: the range is the whole buffer.
        let mapped = unsafe {
            queue.enqueue("clEnqueueMapBuffer", |queue| {
                queue::enqueue_map_buffer(
                    queue,
                    buffer.raw,
                    CL_BLOCKING,
                    access,
                    0,
                    bytes,
                    &mut pointer,
                    0,
                    null(),
                )
            })
        };
        mapped.and_then(|_| queue.finish()).map_err(allocating)?;
        Ok(Memory::new(pointer.cast(), Mapping { pointer: Address::new(pointer.cast()), buffer, queue }))
    }

    fn identity(&self) -> String {
        // PoCL names the LLVM that it compiles with only in its platform's version.
        let platform = self.device.platform().and_then(|platform| Platform::new(platform).version());
        format!(
            "{}, {}, {:?}",
            self.info.name,
            self.info.description,
            [self.device.version().ok(), platform.ok()]
        )
    }

    fn target(&self) -> Target {
        self.compiler.target
    }

    fn options(&self, floats: FloatMode, facts: &Facts) -> Vec<String> {
        let floats = match floats {
            FloatMode::Fast => Some("-cl-fast-relaxed-math"),
            _ => self.info.exact_division.then_some("-cl-fp32-correctly-rounded-divide-sqrt"),
        };
        let subgroups = self.has_subgroup_warps.then_some("-DSUBGROUP_WARPS");
        // Without `-w`, PoCL prints a count of warnings to the terminal.
        [self.compiler.standard(facts), "-w"]
            .into_iter()
            .chain(floats)
            .chain(subgroups)
            .map(String::from)
            .collect()
    }

    fn compile(&self, unit: &Unit<'_>, keep: bool) -> Result<(Handle, Option<Vec<u8>>)> {
        // A length of 0 would make the driver look for a C string's end.
        let text = if unit.text.is_empty() { " " } else { unit.text };
        let created = program::create_program_with_source(self.context()?, &[text]);
        // SAFETY: the program is new.
        let built = unsafe { self.build(unit.name, created, unit.options) }?;
        let binaries = keep.then(|| program::get_program_info(built.raw, program::CL_PROGRAM_BINARIES).ok());
        // In a context of several devices, only ours has a binary.
        let binaries = binaries.flatten().map(Vec::<Vec<u8>>::from).unwrap_or_default();
        Ok((built, binaries.into_iter().find(|binary| !binary.is_empty())))
    }

    unsafe fn load(&self, name: &str, binary: &[u8], options: &[String]) -> Result<Handle> {
        // SAFETY: the caller vouches for the binary, and the program is new.
        unsafe {
            let created =
                program::create_program_with_binary(self.context()?, &[self.device.id()], &[binary]);
            self.build(name, created, options)
        }
    }

    fn function(&self, module: Arc<Handle>, name: &str) -> Result<(Function, usize)> {
        let created = CString::new(name).map_err(|_| CL_INVALID_KERNEL_NAME);
        let raw = match created.and_then(|name| kernel::create_kernel(module.raw, &name)) {
            Err(CL_INVALID_KERNEL_NAME) => {
                Err(Error::InvalidInput(format!("the module has no kernel `{name}`")))
            }
            created => check("clCreateKernel", created),
        }?;
        // SAFETY: the handle releases what the call created. A kernel keeps its program alive.
        let handle = unsafe { Handle::new(raw, kernel::release_kernel) };
        let threads =
            kernel::get_kernel_work_group_info(raw, self.device.id(), kernel::CL_KERNEL_WORK_GROUP_SIZE);
        let parameters = check("clGetKernelInfo", kernel::get_kernel_info(raw, kernel::CL_KERNEL_NUM_ARGS))?;
        let function =
            Function { kernel: Mutex::new((handle, None)), parameters: u32::from(parameters) as usize };
        // NVIDIA's driver answers 256 for every kernel, and refuses a launch only if registers do run out.
        if self.info.description.starts_with("NVIDIA CUDA") {
            return Ok((function, self.info.max_block.threads));
        }
        Ok((function, check("clGetKernelWorkGroupInfo", threads)?.into()))
    }

    fn stream(&self, timed: bool) -> Result<Queue> {
        let properties = if timed { queue::CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the device is in the context, and the handle releases what the call created.
        unsafe {
            let created = queue::create_command_queue(self.context()?, self.device.id(), properties);
            Ok(Queue::new(Handle::new(check("clCreateCommandQueue", created)?, queue::release_command_queue)))
        }
    }

    unsafe fn copy(&self, stream: &Queue, from: Place, to: Place, bytes: usize) -> Result<()> {
        let (source, target) = (from.address(), to.address());
        let (input, output) = (source.handle.cast(), target.handle.cast());
        // SAFETY: the caller vouches for both ranges.
        let queued = unsafe {
            match (from, to) {
                (Place::Host(_), _) => stream.enqueue("clEnqueueWriteBuffer", |queue| {
                    let (offset, host) = (target.offset, source.pointer().cast());
                    queue::enqueue_write_buffer(
                        queue,
                        output,
                        CL_NON_BLOCKING,
                        offset,
                        bytes,
                        host,
                        0,
                        null(),
                    )
                }),
                (_, Place::Host(_)) => stream.enqueue("clEnqueueReadBuffer", |queue| {
                    let (offset, host) = (source.offset, target.pointer().cast());
                    queue::enqueue_read_buffer(queue, input, CL_NON_BLOCKING, offset, bytes, host, 0, null())
                }),
                _ => stream.enqueue("clEnqueueCopyBuffer", |queue| {
                    queue::enqueue_copy_buffer(
                        queue,
                        input,
                        output,
                        source.offset,
                        target.offset,
                        bytes,
                        0,
                        null(),
                    )
                }),
            }
        };
        queued.map(drop)
    }

    unsafe fn zero(&self, stream: &Queue, to: Address, bytes: usize) -> Result<()> {
        static ZEROS: [u128; 1] = [0];
        // Drivers store a pattern at a time, so take the longest that divides the range.
        let size = 1 << (to.offset | bytes | size_of_val(&ZEROS)).trailing_zeros();
        let (buffer, pattern) = (to.handle.cast(), ZEROS.as_ptr().cast());
        // SAFETY: the caller vouches for the range.
        let queued = unsafe {
            stream.enqueue("clEnqueueFillBuffer", |queue| {
                queue::enqueue_fill_buffer(queue, buffer, pattern, size, to.offset, bytes, 0, null())
            })
        };
        queued.map(drop)
    }

    unsafe fn launch(&self, stream: &Queue, function: &Function, part: &Part<'_>) -> Result<()> {
        // A kernel remembers its last arguments, so the driver would not notice too few.
        let (expected, given) = (function.parameters, part.arguments.len());
        if expected != given {
            return Err(Error::InvalidLaunch(format!("the kernel takes {expected} arguments, not {given}")));
        }
        check_process()?;
        let (kernel, previous) = &mut *lock(&function.kernel);
        let mut tails = Vec::new();
        for (index, argument) in (0..).zip(part.arguments) {
            let mut buffer: cl_mem = null_mut();
            let (size, value) = match *argument {
                Argument::Bytes(bytes) => (bytes.len(), bytes.cast()),
                Argument::Word(ref word) => (size_of_val(word), from_ref(word).cast()),
                Argument::Local(bytes) => (bytes, null()),
                Argument::Memory(address) => {
                    match address {
                        Some(address) if address.offset == 0 => buffer = address.handle.cast(),
                        Some(address) => buffer = tails.push_mut(self.tail(address)?).raw,
                        None => {}
                    }
                    (size_of::<cl_mem>(), from_ref(&buffer).cast())
                }
            };
            // SAFETY: `value` points to `size` bytes, and the caller vouches for their meaning.
            check("clSetKernelArg", unsafe { kernel::set_kernel_arg(kernel.raw, index, size, value) })?;
        }
        let threads = [0, 1, 2].map(|axis| part.blocks[axis] * part.block[axis]);
        let (threads, block) = (threads.as_ptr(), part.block.as_ptr());
        // A launch that waited for a failed one would fail too.
        previous.take_if(|event| is_complete(LAUNCH, event) != Ok(false));
        let (waits, events) = previous.as_ref().map_or((0, null()), |event| (1, from_ref(&event.raw)));
        // SAFETY: both arrays have three sizes, the event is alive, and every argument is set.
        let launched = unsafe {
            stream.enqueue(LAUNCH, |queue| {
                queue::enqueue_nd_range_kernel(queue, kernel.raw, 3, null(), threads, block, waits, events)
            })
        };
        let launched = launched.map_err(|error| match error {
            Error::Driver { code, .. } if PAST_LIMITS.contains(&code) => past_limits(&self.info, &error),
            error => allocating(error),
        })?;
        if self.is_pocl {
            // Another queue may only wait for a command that has been flushed.
            self.flush(stream)?;
            *previous = Some(launched);
        }
        Ok(())
    }

    fn flush(&self, stream: &Queue) -> Result<()> {
        stream.flush()
    }

    fn finish(&self, stream: &Queue) -> Result<()> {
        stream.finish()
    }

    fn record(&self, stream: &Queue, _: bool) -> Result<Event> {
        stream.record()
    }

    fn order_after(&self, stream: &Queue, event: &Event) -> Result<()> {
        // SAFETY: both are alive.
        let queued = unsafe {
            stream.enqueue("clEnqueueBarrierWithWaitList", |queue| {
                queue::enqueue_barrier_with_wait_list(queue, 1, &event.marker.raw)
            })
        };
        queued.map(drop)
    }

    fn is_reached(&self, event: &Event) -> Result<bool> {
        event.is_reached()
    }

    fn wait(&self, event: &Event) -> Result<()> {
        event.wait()
    }

    fn outcome(&self, event: &Event) -> Result<()> {
        event.outcome()
    }

    fn elapsed(&self, start: &Event, end: &Event) -> Result<Duration> {
        check_process()?;
        let time = |event: &Event| {
            let time = event::get_event_profiling_info(event.marker.raw, event::CL_PROFILING_COMMAND_END);
            check("clGetEventProfilingInfo", time).map(u64::from)
        };
        let ticks = time(end)?.saturating_sub(time(start)?);
        // Apple's driver gives its own GPUs' times in ticks of a 24 MHz clock, where OpenCL asks for nanoseconds.
        let is_apple_silicon =
            self.info.description.starts_with("Apple,") && self.info.name.starts_with("Apple ");
        Ok(Duration::from_nanos(if is_apple_silicon { ticks.saturating_mul(125) / 3 } else { ticks }))
    }
}
