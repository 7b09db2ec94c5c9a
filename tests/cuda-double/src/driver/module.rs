//! Modules, their functions, and the checks on a launch.

use std::{
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    sync::Arc,
};

use cudarc::driver::sys::{CUfunction_attribute_enum::*, CUresult::*, *};

use super::{
    Driver, Result, device, driver,
    memory::{Memory, Place},
    require,
};
use crate::{
    image::{Image, Resources},
    kernel::{Kernel, Shape},
};

pub struct Module {
    context: usize,
    image: Arc<Image>,
}

#[derive(Clone, Copy)]
pub struct Function {
    module: usize,
    context: usize,
    /// `None` if the image came without its source.
    kernel: Option<&'static Kernel>,
    resources: Resources,
    max_dynamic_shared: u32,
}

impl Function {
    fn max_threads(&self) -> u32 {
        // Each of a multiprocessor's four quarters gives registers to whole warps, eight a thread at a time.
        let warp_registers = self.resources.registers.max(1).next_multiple_of(8) * 32;
        let by_registers = device::REGISTERS / 4 / warp_registers * 4 * 32;
        by_registers.min(self.resources.launch_bound.unwrap_or(device::MAX_BLOCK_THREADS))
    }

    fn check(&self, shape: Shape) -> Result<()> {
        let within =
            |extent: [u32; 3], limit: [u32; 3]| (0..3).all(|axis| (1..=limit[axis]).contains(&extent[axis]));
        let fits = within(shape.grid, device::MAX_GRID)
            && within(shape.block, device::MAX_BLOCK)
            && shape.block_threads() <= self.resources.launch_bound.unwrap_or(device::MAX_BLOCK_THREADS)
            && shape.dynamic_shared <= self.max_dynamic_shared;
        require(fits, CUDA_ERROR_INVALID_VALUE)?;
        require(shape.block_threads() <= self.max_threads(), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
    }
}

/// Whether a kernel may be given that address. An empty slice's may be null, or dangle as Rust's do.
fn is_reachable(memory: &Memory, context: usize, address: usize) -> bool {
    let own = |place| place == Place::Pinned || place == Place::Device(context);
    address <= 4096 || memory.place(address, 0).is_some_and(own)
}

impl Driver {
    /// Checks a launch and copies its arguments, and returns what runs it.
    ///
    /// # Safety
    ///
    /// `arguments` points to a pointer to a value of each parameter.
    pub unsafe fn launching(
        &mut self,
        function: CUfunction,
        shape: Shape,
        arguments: *mut *mut c_void,
        extra: *mut *mut c_void,
    ) -> Result<impl Fn(&Memory) -> Result<()> + use<>> {
        let (function, context) = (*self.functions.get(function), self.current_context()?);
        require(function.context == context, CUDA_ERROR_INVALID_HANDLE)?;
        function.check(shape)?;
        let kernel = function.kernel.filter(|_| extra.is_null()).ok_or(CUDA_ERROR_NOT_SUPPORTED)?;
        // SAFETY: the caller's promise.
        let arguments = unsafe { kernel.copy_arguments(arguments.cast()) };
        Ok(move |memory: &Memory| {
            let reachable = kernel.pointers(&arguments).all(|address| is_reachable(memory, context, address));
            require(reachable, CUDA_ERROR_ILLEGAL_ADDRESS)?;
            kernel.run(shape, &arguments).or(Err(CUDA_ERROR_LAUNCH_FAILED))
        })
    }
}

fn load(image: &CStr) -> Result<CUmodule> {
    let image = Arc::new(Image::read(image).ok_or(CUDA_ERROR_INVALID_IMAGE)?);
    let mut driver = driver();
    let context = driver.current_context()?;
    Ok(driver.modules.insert(Module { context, image }))
}

exports! {
    fn cuModuleLoadData(module: *mut CUmodule, image: *const c_void) {
        load(CStr::from_ptr(image.cast())).map(|loaded| *module = loaded)
    }

    fn cuModuleLoadDataEx(
        module: *mut CUmodule,
        image: *const c_void,
        _options: c_uint,
        _keys: *mut CUjit_option,
        _values: *mut *mut c_void,
    ) {
        load(CStr::from_ptr(image.cast())).map(|loaded| *module = loaded)
    }

    fn cuModuleUnload(module: CUmodule) {
        let mut driver = driver();
        driver.context_to_free_in();
        driver.modules.remove(module);
        driver.functions.0.retain(|_, function| function.module != module.addr());
        Ok(())
    }

    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char) {
        let name = CStr::from_ptr(name).to_string_lossy();
        // The C++ compiler runs without the lock.
        let (context, image) = {
            let mut driver = driver();
            let module = driver.modules.get(module);
            (module.context, module.image.clone())
        };
        let (resources, kernel) = match &*image {
            Image::Noted(note) => {
                (*note.entries.get(&*name).ok_or(CUDA_ERROR_NOT_FOUND)?, Some(Kernel::load(note, &name)))
            }
            Image::Opaque => (Resources::default(), None),
        };
        let max_dynamic_shared = device::SHARED_BYTES - resources.shared_bytes;
        let new = Function { module: module.addr(), context, kernel, resources, max_dynamic_shared };
        *function = driver().functions.insert(new);
        Ok(())
    }

    fn cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, function: CUfunction) {
        let function = *driver().functions.get(function);
        *value = match attribute {
            CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => function.max_threads(),
            CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => function.resources.shared_bytes,
            CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES => function.resources.local_bytes,
            CU_FUNC_ATTRIBUTE_NUM_REGS => function.resources.registers,
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => function.max_dynamic_shared,
            _ => return Err(CUDA_ERROR_NOT_SUPPORTED),
        } as c_int;
        Ok(())
    }

    fn cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int) {
        require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CUDA_ERROR_NOT_SUPPORTED)?;
        let mut driver = driver();
        let function = driver.functions.get(function);
        let room = device::SHARED_BYTES_ON_REQUEST - function.resources.shared_bytes;
        require(value as u32 <= room, CUDA_ERROR_INVALID_VALUE)?;
        function.max_dynamic_shared = value as u32;
        Ok(())
    }

    fn cuOccupancyMaxPotentialBlockSize(
        blocks: *mut c_int,
        block: *mut c_int,
        function: CUfunction,
        _shared_for_block: CUoccupancyB2DSize,
        _shared: usize,
        limit: c_int,
    ) {
        let limit = if limit > 0 { limit as u32 } else { u32::MAX };
        let threads = driver().functions.get(function).max_threads().min(limit);
        *block = threads as c_int;
        *blocks = (device::MULTIPROCESSORS * (device::RESIDENT_THREADS / threads)) as c_int;
        Ok(())
    }

    fn cuLaunchKernel(
        function: CUfunction,
        grid_x: c_uint,
        grid_y: c_uint,
        grid_z: c_uint,
        block_x: c_uint,
        block_y: c_uint,
        block_z: c_uint,
        dynamic_shared: c_uint,
        stream: CUstream,
        arguments: *mut *mut c_void,
        extra: *mut *mut c_void,
    ) {
        let mut driver = driver();
        require(driver.stream_context(stream)? == driver.current_context()?, CUDA_ERROR_INVALID_HANDLE)?;
        let shape = Shape { grid: [grid_x, grid_y, grid_z], block: [block_x, block_y, block_z], dynamic_shared };
        let run = driver.launching(function, shape, arguments, extra)?;
        driver.submit(stream, run).map(drop)
    }
}
