//! Hand-written CUDA C, PTX, cubins and OpenCL C.

mod file;

use std::{fmt, path::Path, sync::Arc};

use gpu_intrinsics::DeviceCopy;

use crate::{
    Device, Elements, ElementsMut, Error, Grid, Language, Result, Stream,
    backend::{Call, Code, Command, Entry, Operand, RawFunction, RawModule},
    launch::{check_shared, naming},
    memory::{Binding, Bindings},
};

/// Hand-written kernels, loaded on one device.
///
/// ```no_run
/// use gpu_runtime::{Device, Grid, Language, Module};
///
/// let device = Device::opencl(0)?;
/// let text = "__kernel void scale(float a, __global float *x) { x[get_global_id(0)] *= a; }";
/// let scale = Module::compile(&device, Language::OpenClC, text, &[])?.kernel("scale")?;
/// let mut x = [1.0f32; 64];
/// // SAFETY: the arguments match the parameters, and there is an element for each thread.
/// unsafe { scale.call().value(2.0f32).output(&mut x).launch(Grid::new(2, 32)) }?;
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Module {
    device: Device,
    loaded: Arc<dyn RawModule>,
}

impl Module {
    /// Compiles source with the driver's defaults and `options`, such as `-DTILE=16`. PTX takes none.
    ///
    /// # Errors
    /// [`Error::Compile`] has the compiler's log.
    pub fn compile(device: &Device, language: Language, text: &str, options: &[&str]) -> Result<Self> {
        // SAFETY: it is source.
        unsafe { Self::load(device, "module", Code::Text { language, text, options }) }
    }

    /// Loads a cubin or a fatbin on a CUDA device.
    ///
    /// # Safety
    /// The image must be whole and valid, as the driver trusts the sizes in it.
    pub unsafe fn from_cubin(device: &Device, image: &[u8]) -> Result<Self> {
        // SAFETY: the caller vouches for the image.
        unsafe { Self::load(device, "cubin", Code::Binary(image)) }
    }

    /// Loads a `.cu`, `.ptx`, `.cubin`, `.fatbin` or `.cl` file, in any letter case.
    ///
    /// Source may be in UTF-8 or in any other encoding that extends ASCII, and may `#include` files beside it.
    ///
    /// # Safety
    /// For a cubin or a fatbin, as for [`Module::from_cubin`].
    pub unsafe fn from_file(device: &Device, path: impl AsRef<Path>, options: &[&str]) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let unusable = |cause: &dyn fmt::Display| Error::InvalidInput(format!("cannot load {name}: {cause}"));
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let language = match extension.to_str() {
            Some("cu") => Some(Language::CudaC),
            Some("ptx") => Some(Language::Ptx),
            Some("cl") => Some(Language::OpenClC),
            Some("cubin" | "fatbin") => None,
            _ => {
                return Err(unusable(&"its name must end in .cu, .ptx, .cubin, .fatbin or .cl"));
            }
        };
        let bytes = std::fs::read(path).map_err(|cause| unusable(&cause))?;
        let text;
        let code = match language {
            Some(language) => {
                text =
                    file::source(&bytes, path.parent().unwrap_or(path)).map_err(|cause| unusable(&cause))?;
                Code::Text { language, text: &text, options }
            }
            None => Code::Binary(&bytes),
        };
        // SAFETY: the caller vouches for a binary.
        unsafe { Self::load(device, &name, code) }
    }

    /// The kernel with this symbol. It keeps the module loaded.
    pub fn kernel(&self, name: &str) -> Result<RawKernel> {
        Ok(RawKernel {
            device: self.device.clone(),
            name: name.into(),
            function: self.loaded.clone().function(name)?,
        })
    }

    unsafe fn load(device: &Device, name: &str, code: Code<'_>) -> Result<Self> {
        // SAFETY: the caller vouches for a binary.
        Ok(Self { device: device.clone(), loaded: unsafe { device.backend().load(name, code) }? })
    }
}

/// One kernel of a [`Module`].
#[derive(Clone)]
pub struct RawKernel {
    device: Device,
    name: String,
    function: RawFunction,
}

impl RawKernel {
    /// Starts a launch, to which the arguments are then added in the order of the parameters.
    pub fn call(&self) -> RawLaunch<'_> {
        RawLaunch { kernel: self, bindings: Bindings::default() }
    }
}

/// A [`RawKernel`] with its arguments so far.
#[must_use = "a kernel runs only once `.launch(grid)` is called"]
pub struct RawLaunch<'k> {
    kernel: &'k RawKernel,
    bindings: Bindings<'k>,
}

impl<'k> RawLaunch<'k> {
    /// Adds a value.
    pub fn value<T: DeviceCopy>(self, value: T) -> Self {
        self.with(Binding::value(Some(&value)))
    }

    /// Adds a pointer to elements that the kernel only reads. It is null if there are none.
    pub fn input<T, const N: usize>(self, elements: &'k (impl Elements<T, N> + ?Sized)) -> Self {
        self.with(elements.__bind())
    }

    /// Adds a pointer to elements that the kernel may read and write. It is null if there are none.
    pub fn output<T, const N: usize>(self, elements: &'k mut (impl ElementsMut<T, N> + ?Sized)) -> Self {
        self.with(elements.__bind_mut())
    }

    /// Adds room for `len` elements in each block's shared memory: a `__local` pointer on OpenCL, and on
    /// CUDA a part of the `extern __shared__` array, which starts at the next multiple of 16 bytes.
    pub fn shared<T>(self, len: usize) -> Self {
        let operand = Operand::Shared { bytes: len.saturating_mul(size_of::<T>()), len };
        self.with(Binding { operand, access: None, epilogue: None, irregular: None })
    }

    /// Runs the kernel in whole blocks, and waits for it.
    ///
    /// # Safety
    /// The arguments must match the parameters in number and type. The kernel must stay within them, and
    /// write only its outputs.
    pub unsafe fn launch(self, grid: Grid) -> Result<()> {
        let Some(command) = self.command(grid)? else {
            return Ok(());
        };
        // SAFETY: the caller vouches for the kernel, and `command` checked the device.
        unsafe { self.bindings.run(&self.kernel.device, command) }
    }

    /// Queues the kernel on a stream of its device. No argument may be host memory.
    ///
    /// # Safety
    /// As for [`RawLaunch::launch`].
    pub unsafe fn enqueue(self, stream: &Stream, grid: Grid) -> Result<()> {
        self.kernel.device.check_owner(stream.device(), "the stream")?;
        self.bindings.check_queueable(|index| self.describe(index))?;
        let Some(command) = self.command(grid)? else {
            return Ok(());
        };
        // SAFETY: as in `launch`, and no host memory is borrowed.
        unsafe { stream.submit(&self.bindings, command) }
    }

    fn with(mut self, binding: Binding<'k>) -> Self {
        self.bindings.push(binding);
        self
    }

    fn command(&self, grid: Grid) -> Result<Option<Command<'_>>> {
        let (RawKernel { device, name, function }, operands) = (self.kernel, &self.bindings.operands[..]);
        if grid.is_exact() {
            let text = format!("kernel `{name}` is a module's, so it needs whole blocks: use `Grid::cover`");
            return Err(Error::InvalidLaunch(text));
        }
        self.bindings.check_device(device, |index| self.describe(index))?;
        check_shared(name, 0, operands, device)?;
        let geometry = grid.geometry(device, function.max_threads, 0).map_err(|error| naming(name, error))?;
        Ok(geometry.map(|geometry| {
            Command::Launch(Call { entry: Entry::Raw(function), geometry, operands, stand_in: None })
        }))
    }

    fn describe(&self, index: usize) -> impl fmt::Display {
        fmt::from_fn(move |f| write!(f, "argument {index} of kernel `{}`", self.kernel.name))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("device", &self.device).finish_non_exhaustive()
    }
}

impl fmt::Debug for RawKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RawKernel").field("name", &self.name).field("device", &self.device).finish()
    }
}

impl fmt::Debug for RawLaunch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RawLaunch").field("kernel", self.kernel).finish_non_exhaustive()
    }
}
