//! Memory, modules, streams and launches on CUDA.

use std::{
    ffi::{CStr, CString, c_int, c_uint, c_void},
    ptr::{null_mut, without_provenance_mut},
    sync::Arc,
    time::Duration,
};

use cudarc::driver::sys::{
    self,
    CUfunction_attribute::*,
    CUjit_option::*,
    CUresult::{self, *},
};
use gpu_compiler::{Dialect, Facts, FloatMode, Target};
use smallvec::SmallVec;

use super::{
    Cuda,
    graph::{Graph, KernelParameters},
    handles::{Handle, Stream},
    library::{allocating, call, is},
    nvrtc,
};
use crate::{
    Error, Result,
    backend::{
        Address, DeviceInfo, Language, Memory, Place,
        compiled::{Argument, Driver, DriverGraph, Limits, Part, Unit, past_limits},
    },
};

/// What loading a module fails with because of the image. Any other code is about the context.
const BAD_IMAGE: [CUresult; 9] = [
    CUDA_ERROR_INVALID_IMAGE,
    CUDA_ERROR_NO_BINARY_FOR_GPU,
    CUDA_ERROR_INVALID_PTX,
    CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
    CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
    CUDA_ERROR_JIT_COMPILATION_DISABLED,
    CUDA_ERROR_INVALID_SOURCE,
    CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND,
    CUDA_ERROR_SHARED_OBJECT_INIT_FAILED,
];
/// What a launch fails with if it needs more registers, shared memory or local memory than the GPU has.
const PAST_LIMITS: [CUresult; 2] = [CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, CUDA_ERROR_INVALID_VALUE];

pub(crate) struct Function {
    raw: sys::CUfunction,
    static_shared_bytes: usize,
    _module: Arc<Handle<sys::CUmod_st>>,
}

// SAFETY: the driver takes its handles from any thread.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

pub(super) fn device_pointer(address: Address) -> sys::CUdeviceptr {
    address.pointer().addr() as sys::CUdeviceptr
}

impl Cuda {
    /// Allows the function the shared memory of a launch, and shows that launch to `submit` as the driver takes it. The
    /// context must be current.
    #[inline]
    pub(super) fn with_parameters(
        &self,
        function: &Function,
        part: &Part<'_>,
        submit: impl FnOnce(&KernelParameters) -> Result<()>,
    ) -> Result<()> {
        if function.static_shared_bytes + part.shared_bytes > self.limits.static_shared_bytes {
            // Always the most, so that racing launches cannot lower it for each other.
            let most = self.info.shared_memory.saturating_sub(function.static_shared_bytes) as c_int;
            // SAFETY: the function is loaded.
            unsafe {
                call!(cuFuncSetAttribute(function.raw, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most))
            }?;
        }
        let word = |argument: &Argument| match *argument {
            Argument::Word(word) => word,
            Argument::Memory(Some(address)) => device_pointer(address),
            _ => 0,
        };
        let words: SmallVec<[u64; 32]> = part.arguments.iter().map(word).collect();
        let pointer = |(argument, word): (&Argument, &u64)| match *argument {
            Argument::Bytes(bytes) => bytes.cast_mut().cast(),
            _ => std::ptr::from_ref(word).cast_mut().cast(),
        };
        let mut pointers: SmallVec<[*mut c_void; 32]> =
            part.arguments.iter().zip(&words).map(pointer).collect();
        submit(&KernelParameters {
            function: function.raw,
            blocks: part.blocks.map(|n| n as c_uint),
            block: part.block.map(|n| n as c_uint),
            shared_bytes: part.shared_bytes as c_uint,
            arguments: pointers.as_mut_ptr(),
            extra: null_mut(),
        })
    }
}

impl Driver for Cuda {
    const DIALECT: Dialect = Dialect::Cuda;
    const HAS_GRAPHS: bool = true;

    type Stream = Stream;
    type Event = Handle<sys::CUevent_st>;
    type Module = Handle<sys::CUmod_st>;
    type Function = Function;

    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn target(&self) -> Target {
        let (nvrtc::Target::Cubin(architecture) | nvrtc::Target::Ptx(architecture)) = self.target;
        Target::cuda(architecture.unsigned_abs())
    }

    fn open(&self) -> Result<()> {
        self.context().map(drop)
    }

    fn free_memory(&self) -> Result<Option<u64>> {
        let _entered = self.enter()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: the call only writes its results.
        unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) }.map(|()| Some(free as u64))
    }

    fn allocate(&self, bytes: usize) -> Result<Memory> {
        let (context, mut pointer) = (self.enter()?, 0);
        // SAFETY: the handle frees what the call allocated.
        unsafe {
            call!(cuMemAlloc_v2(&mut pointer, bytes)).map_err(allocating)?;
            let free = |pointer: *mut u8| call!(cuMemFree_v2(pointer.addr() as sys::CUdeviceptr));
            let handle = context.own(without_provenance_mut(pointer as usize), free);
            Ok(Memory::new(handle.raw, handle))
        }
    }

    fn pin(&self, bytes: usize) -> Result<Memory> {
        let (context, mut pointer) = (self.enter()?, null_mut());
        // SAFETY: the handle frees what the call allocated.
        unsafe {
            call!(cuMemHostAlloc(&mut pointer, bytes, sys::CU_MEMHOSTALLOC_PORTABLE)).map_err(allocating)?;
            Ok(Memory::new(pointer.cast(), context.own(pointer, |raw| call!(cuMemFreeHost(raw)))))
        }
    }

    fn identity(&self) -> String {
        format!("{}, {}, {:?}", self.info.name, self.info.description, self.nvrtc.origin())
    }

    fn options(&self, floats: FloatMode, _: &Facts) -> Vec<String> {
        let flags: &[&str] = match floats {
            FloatMode::Exact => &["--fmad=false", "--prec-div=true", "--prec-sqrt=true", "--ftz=false"],
            FloatMode::Fused => &["--fmad=true", "--prec-div=true", "--prec-sqrt=true", "--ftz=false"],
            FloatMode::Fast => &["--use_fast_math"],
        };
        ["--std=c++17"].iter().chain(flags).map(|&flag| flag.into()).collect()
    }

    fn compile(&self, unit: &Unit<'_>, _: bool) -> Result<(Self::Module, Option<Vec<u8>>)> {
        // The driver caches what it makes of PTX itself.
        let binary = match unit.language {
            Language::Ptx => None,
            _ => Some(self.nvrtc.compile(unit, self.target)?),
        };
        if binary.is_none() && !unit.text.contains(".version") {
            // The driver would look for a binary's header in it.
            return Err(Error::Compile {
                name: unit.name.into(),
                log: "PTX needs a .version directive".into(),
            });
        }
        // SAFETY: it is NVRTC's own output, or source.
        let module = unsafe { self.load(unit.name, binary.as_deref().unwrap_or(unit.text.as_bytes()), &[]) }?;
        Ok((module, binary))
    }

    unsafe fn load(&self, name: &str, binary: &[u8], _: &[String]) -> Result<Self::Module> {
        let context = self.enter()?;
        // PTX is a C string, and a cubin does not mind the extra byte.
        let image = [binary, &[0]].concat();
        let (mut module, mut log) = (null_mut(), vec![0u8; 16 << 10]);
        let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), without_provenance_mut(log.len() - 1)];
        // SAFETY: the caller vouches for the image, and the options describe `log`.
        let loaded = unsafe {
            let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
            call!(cuModuleLoadDataEx(&mut module, image.as_ptr().cast(), 2, options, values))
        };
        match loaded {
            // SAFETY: the handle unloads what the call loaded.
            Ok(()) => Ok(unsafe { context.own(module, |raw| call!(cuModuleUnload(raw))) }),
            Err(error @ Error::Driver { code, .. }) if is(code, &BAD_IMAGE) => {
                let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
                Err(Error::Compile { name: name.into(), log: format!("{error}\n{log}") })
            }
            Err(error) => Err(allocating(error)),
        }
    }

    fn function(&self, module: Arc<Self::Module>, name: &str) -> Result<(Function, usize)> {
        let _entered = self.enter()?;
        let missing = || Error::InvalidInput(format!("the module has no `extern \"C\"` kernel `{name}`"));
        let symbol = CString::new(name).map_err(|_| missing())?;
        let (mut raw, mut threads, mut shared) = (null_mut(), 0, 0);
        // SAFETY: the module is loaded, and these calls only write their results.
        unsafe {
            // Drivers load lazily, so this is where a function's code may find no room.
            let found =
                call!(cuModuleGetFunction(&mut raw, module.raw, symbol.as_ptr()) unless CUDA_ERROR_NOT_FOUND);
            found.map_err(allocating)?.then_some(()).ok_or_else(missing)?;
            call!(cuFuncGetAttribute(&mut threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, raw))?;
            call!(cuFuncGetAttribute(&mut shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, raw))?;
        }
        Ok((Function { raw, static_shared_bytes: shared as usize, _module: module }, threads as usize))
    }

    fn stream(&self, timed: bool) -> Result<Stream> {
        let (context, mut raw) = (self.enter()?, null_mut());
        // SAFETY: the handle destroys what the call created.
        unsafe {
            call!(cuStreamCreate(&mut raw, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as c_uint))?;
            Ok(Stream {
                raw,
                is_for_queue: timed,
                _owner: Box::new(context.own(raw, |raw| call!(cuStreamDestroy_v2(raw)))),
            })
        }
    }

    unsafe fn copy(&self, stream: &Stream, from: Place, to: Place, bytes: usize) -> Result<()> {
        let _entered = self.enter()?;
        let (source, target) = (from.address(), to.address());
        // SAFETY: the caller vouches for both ranges.
        unsafe {
            match (from, to) {
                (Place::Host(_), _) => {
                    call!(cuMemcpyHtoDAsync_v2(
                        device_pointer(target),
                        source.pointer().cast(),
                        bytes,
                        stream.raw
                    ))
                }
                (_, Place::Host(_)) => {
                    call!(cuMemcpyDtoHAsync_v2(
                        target.pointer().cast(),
                        device_pointer(source),
                        bytes,
                        stream.raw
                    ))
                }
                _ => call!(cuMemcpyDtoDAsync_v2(
                    device_pointer(target),
                    device_pointer(source),
                    bytes,
                    stream.raw
                )),
            }
        }
    }

    unsafe fn zero(&self, stream: &Stream, to: Address, bytes: usize) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: the caller vouches for the range.
        unsafe { call!(cuMemsetD8Async(device_pointer(to), 0, bytes, stream.raw)) }
    }

    unsafe fn launch(&self, stream: &Stream, function: &Function, part: &Part<'_>) -> Result<()> {
        let _entered = self.enter_to_launch(stream)?;
        let launched = self.with_parameters(function, part, |kernel| {
            let KernelParameters {
                function,
                blocks: [gx, gy, gz],
                block: [bx, by, bz],
                shared_bytes,
                arguments,
                extra,
            } = *kernel;
            // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
            unsafe {
                call!(cuLaunchKernel(
                    function,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    shared_bytes,
                    stream.raw,
                    arguments,
                    extra
                ))
            }
        });
        launched.map_err(|error| match error {
            Error::Driver { code, .. } if is(code, &PAST_LIMITS) => past_limits(&self.info, &error),
            error => allocating(error),
        })
    }

    fn flush(&self, _: &Stream) -> Result<()> {
        Ok(())
    }

    fn finish(&self, stream: &Stream) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: the stream is alive.
        unsafe { call!(cuStreamSynchronize(stream.raw)) }
    }

    fn record(&self, stream: &Stream, sleeps: bool) -> Result<Self::Event> {
        let flags = if sleeps { sys::CUevent_flags::CU_EVENT_BLOCKING_SYNC as c_uint } else { 0 };
        let (context, mut raw) = (self.enter()?, null_mut());
        // SAFETY: the handle destroys what the call created, and the stream is alive.
        unsafe {
            call!(cuEventCreate(&mut raw, flags))?;
            let event = context.own(raw, |raw| call!(cuEventDestroy_v2(raw)));
            call!(cuEventRecord(raw, stream.raw)).map(|()| event)
        }
    }

    fn order_after(&self, stream: &Stream, event: &Self::Event) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: both are alive.
        unsafe { call!(cuStreamWaitEvent(stream.raw, event.raw, 0)) }
    }

    fn is_reached(&self, event: &Self::Event) -> Result<bool> {
        let _entered = self.enter()?;
        // SAFETY: the event is alive.
        unsafe { call!(cuEventQuery(event.raw) unless CUDA_ERROR_NOT_READY) }
    }

    fn wait(&self, event: &Self::Event) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: the event is alive.
        unsafe { call!(cuEventSynchronize(event.raw)) }
    }

    fn outcome(&self, _: &Self::Event) -> Result<()> {
        Ok(())
    }

    fn elapsed(&self, start: &Self::Event, end: &Self::Event) -> Result<Duration> {
        let _entered = self.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive.
        unsafe { call!(cuEventElapsedTime(&mut milliseconds, start.raw, end.raw)) }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    fn graph(&self) -> Result<Box<dyn DriverGraph<Self>>> {
        Ok(Box::new(Graph::new(self)?))
    }
}
