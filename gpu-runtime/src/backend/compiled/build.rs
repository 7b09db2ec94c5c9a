//! From source to a loaded function, through the cache on disk.

use std::sync::Arc;

use gpu_compiler::{Dialect, Geometry, Slot, Source, Variant};

use super::{Compiled, Driver, Unit, disk_cache, marshal};
use crate::{
    Error, Result,
    backend::{Code, Language, Memory, Place, RawFunction, RawModule},
    dump,
    kernel::Program,
    lock, profile,
};

/// A variant of a `#[kernel]` function, loaded on one device.
pub(super) struct Loaded<D: Driver> {
    /// As it was traced for this device, which its reports refer to.
    pub program: &'static Program,
    pub function: D::Function,
    pub slots: Vec<Slot>,
    /// As [`Source::bundle`](gpu_compiler::Source::bundle).
    pub bundle: usize,
    pub max_threads: usize,
    pub shared_bytes: usize,
    pub tables: Option<Arc<Memory>>,
}

impl<D: Driver> Loaded<D> {
    /// The blocks that the driver is given for a launch.
    pub fn blocks(&self, Geometry { blocks: [x, y, z], .. }: Geometry) -> [usize; 3] {
        [x.div_ceil(self.bundle), y, z]
    }
}

impl<D: Driver> Compiled<D> {
    const LANGUAGE: Language = match D::DIALECT {
        Dialect::Cuda => Language::CudaC,
        Dialect::OpenCl => Language::OpenClC,
    };

    pub(super) fn build(&self, program: &'static Program, variant: Variant<'_>) -> Result<Loaded<D>> {
        profile::compiling(&self.driver.info().id, program.signature().name, || {
            self.compile(program, variant)
        })
    }

    fn compile(&self, program: &'static Program, variant: Variant<'_>) -> Result<Loaded<D>> {
        let (kernel, source) = (program.signature(), program.source(variant)?);
        let (name, limits) = (kernel.name, self.driver.limits());
        let parameter_bytes = marshal::parameter_bytes(kernel, &source.slots);
        for (what, needed, most) in [
            ("parameters", parameter_bytes, limits.parameter_bytes),
            ("`shared` allocations", source.shared_bytes, limits.static_shared_bytes),
        ] {
            if needed > most {
                let id = &self.driver.info().id;
                let text = format!("kernel `{name}` has {needed} bytes of {what}, but {id} allows {most}");
                return Err(Error::Unsupported(text));
            }
        }
        let mut options = self.driver.options(kernel.floats, program.facts());
        options.extend(variant.line_info.then(|| "--generate-line-info".into()));
        let unit = Unit { name, language: Self::LANGUAGE, text: &source.text, options: &options };
        let extension = if unit.language == Language::CudaC { "cu" } else { "cl" };
        dump::write(format!("{}.{extension}", dump::name(&source.entry, unit.text)), unit.text);
        let module = self.pool.making_room(|| self.module(&unit, true))?;
        let (function, max_threads) = self.driver.function(Arc::new(module), &source.entry)?;
        let Source { slots, bundle, shared_bytes, tables, .. } = source;
        let tables = (!tables.is_empty()).then(|| self.upload_tables(&tables)).transpose()?;
        Ok(Loaded { program, function, slots, bundle, max_threads, shared_bytes, tables })
    }

    /// Puts tables on the device, once for all the variants and kernels that have the same.
    fn upload_tables(&self, bytes: &[u8]) -> Result<Arc<Memory>> {
        let key = xxhash_rust::xxh3::xxh3_128(bytes);
        let mut tables = lock(&self.tables);
        if let Some(known) = tables.get(&key) {
            return Ok(known.clone());
        }
        let memory = self.reserve(bytes.len())?;
        let (from, to) = (Place::host(bytes.as_ptr()), Place::Device(memory.start));
        // SAFETY: both are as long as `bytes`, and outlive the wait.
        self.blocking(|stream| unsafe { self.driver.copy(stream, from, to, bytes.len()) })?;
        Ok(tables.entry(key).or_insert(Arc::new(memory)).clone())
    }

    fn module(&self, unit: &Unit<'_>, cacheable: bool) -> Result<D::Module> {
        let identity = self.driver.identity();
        let key = [&identity, unit.text].into_iter().chain(unit.options.iter().map(String::as_str));
        let entry = cacheable.then(|| disk_cache::Entry::new(key)).flatten();
        if let Some(binary) = entry.as_ref().and_then(disk_cache::Entry::read) {
            // SAFETY: the checksum shows that this is what the same compiler produced.
            match unsafe { self.driver.load(unit.name, &binary, unit.options) } {
                Ok(module) => {
                    log::debug!("loaded `{}` from the cache", unit.name);
                    return Ok(module);
                }
                Err(error) => log::info!("the driver refused the cached `{}`: {error}", unit.name),
            }
        }
        let (module, binary) = self.driver.compile(unit, entry.is_some())?;
        log::debug!("compiled `{}` for {}", unit.name, self.driver.info().id);
        if let Some((entry, binary)) = entry.zip(binary) {
            entry.write(&binary);
        }
        Ok(module)
    }

    /// # Safety
    /// As for [`Driver::load`].
    pub(super) unsafe fn raw_module(&self, name: &str, code: Code<'_>) -> Result<Arc<dyn RawModule>> {
        let module = match (code, D::DIALECT) {
            (Code::Text { language: language @ Language::OpenClC, text, options }, Dialect::OpenCl)
            | (
                Code::Text { language: language @ (Language::CudaC | Language::Ptx), text, options },
                Dialect::Cuda,
            ) => {
                let options: Vec<String> = options.iter().map(|&option| option.into()).collect();
                // The key cannot cover what a header holds.
                let includes =
                    text.contains("include") || options.iter().any(|text| text.contains("include"));
                let unit = Unit { name, language, text, options: &options };
                profile::compiling(&self.driver.info().id, name, || self.module(&unit, !includes))?
            }
            // SAFETY: the caller vouches for the binary.
            (Code::Binary(binary), Dialect::Cuda) => unsafe { self.driver.load(name, binary, &[]) }?,
            _ => {
                let info = self.driver.info();
                return Err(Error::Unsupported(format!(
                    "`{name}` is not {} code, as {} needs",
                    info.api, info.id
                )));
            }
        };
        Ok(Arc::new(Module { module: Arc::new(module), driver: self.driver.clone() }))
    }
}

struct Module<D: Driver> {
    module: Arc<D::Module>,
    driver: Arc<D>,
}

impl<D: Driver> RawModule for Module<D> {
    fn function(self: Arc<Self>, name: &str) -> Result<RawFunction> {
        let (function, max_threads) = self.driver.function(self.module.clone(), name)?;
        Ok(RawFunction { handle: Arc::new(function), name: name.into(), max_threads })
    }
}
