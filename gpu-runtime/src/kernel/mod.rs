//! A kernel as the runtime holds it.

mod machine_code;

use std::{
    any::TypeId,
    cell::RefCell,
    collections::BTreeMap,
    ops::Deref,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
};

use corosensei::stack::DefaultStack;
use gpu_compiler::{
    Signature, Source, Target, Trace, Variant,
    back::cpu,
    ir::{self, MatrixInput, Stmt},
    passes,
};
use gpu_cpu::{Entries, Executable};
use gpu_intrinsics::{
    in_kernels::{Entry, signature},
    trace,
};

use crate::{Error, Result, dump};
use machine_code::Variants;

/// For tracing and the passes, which recurse as deep as the kernel nests. Only the pages in use take memory.
const STACK_BYTES: usize = 256 << 20;

/// One instantiation of a `#[kernel]` function.
pub struct Kernel {
    pub(crate) name: &'static str,
    signature: fn() -> Signature,
    id: fn() -> TypeId,
    trace: fn(&'static [MatrixInput]) -> Trace,
    native: Entries,
    may_use_simd: bool,
}

/// A kernel that has been traced. It dereferences to the compiler's own program.
pub(crate) struct Program {
    /// Differs for each kernel and each of its instantiations.
    pub id: TypeId,
    pub executable: Executable,
    kernel: &'static Kernel,
    variants: Variants,
    /// The same kernel, traced for each set of matrix instructions that a target has had.
    with_matrices: Mutex<Vec<(&'static [MatrixInput], &'static Program)>>,
}

type Traced = OnceLock<Result<Program>>;

impl Kernel {
    /// `debug` says that the kernel's crate is built without optimisation.
    pub const fn new<E: Entry>(debug: bool) -> Self {
        Self {
            name: E::NAME,
            signature: signature::<E>,
            id: E::ID,
            trace: trace::record::<E>,
            native: Entries::new::<E>(debug),
            may_use_simd: E::SIMD,
        }
    }

    /// Traces the kernel on the first call. A thread's later calls allocate nothing and take no lock.
    pub(crate) fn program(&'static self) -> Result<&'static Program> {
        static ALL: Mutex<BTreeMap<TypeId, &Traced>> = Mutex::new(BTreeMap::new());
        thread_local!(static SEEN: RefCell<BTreeMap<TypeId, &'static Traced>> = const { RefCell::new(BTreeMap::new()) });

        let id = (self.id)();
        let shared = || {
            *ALL.lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(id)
                .or_insert_with(|| Box::leak(Box::default()))
        };
        let traced = SEEN
            .try_with(|seen| *seen.borrow_mut().entry(id).or_insert_with(shared))
            .unwrap_or_else(|_| shared());
        traced.get_or_init(|| with_deep_stack(|| Program::new(self, &[]))).as_ref().map_err(Error::clone)
    }
}

fn ir_folder(signature: &Signature, id: TypeId) -> PathBuf {
    Path::new("ir").join(dump::name(signature.name, id))
}

impl Program {
    fn new(kernel: &'static Kernel, matrix_inputs: &'static [MatrixInput]) -> Result<Self> {
        let signature = (kernel.signature)();
        let mut folder = ir_folder(&signature, (kernel.id)());
        folder.extend((!matrix_inputs.is_empty()).then(|| dump::name("matrices", matrix_inputs)));
        let observer = dump::passes(folder);
        let program = gpu_compiler::Program::new(signature, || (kernel.trace)(matrix_inputs), &observer)?;
        // SAFETY: `Kernel::new` took the trace and the native code from one entry.
        let executable = unsafe { Executable::new(program, kernel.native) };
        let (variants, with_matrices) = Default::default();
        Ok(Self { id: (kernel.id)(), executable, kernel, variants, with_matrices })
    }

    /// The program to compile for a target. A kernel with tiles is traced again if that has matrix instructions, so no
    /// other back end ever sees one. Proofs and reports are about the result, and not about `self`.
    #[inline]
    pub fn for_target(&'static self, target: Target) -> Result<&'static Self> {
        let inputs = target.capabilities.matrix_inputs;
        if !self.facts().uses_tiles || inputs.is_empty() {
            return Ok(self);
        }
        let mut known = crate::lock(&self.with_matrices);
        if let Some(&(_, program)) = known.iter().find(|&&(others, _)| others == inputs) {
            return Ok(program);
        }
        let program = Box::leak(Box::new(with_deep_stack(|| Self::new(self.kernel, inputs))?));
        Ok(known.push_mut((inputs, program)).1)
    }

    /// Where its dumps go.
    fn dump_folder(&self) -> PathBuf {
        ir_folder(self.signature(), self.id)
    }

    /// The kernel for the CPU's back end. One whose control flow can be improved is traced again for that.
    fn for_cpu(&self) -> Result<cpu::Kernel> {
        with_deep_stack(|| {
            let can_gain = ir::contains(&self.simplified().body, &|statement| {
                statement.is_loop() || matches!(statement, Stmt::Assign(_))
            });
            let again = || {
                passes::simplify(
                    (self.kernel.trace)(&[]).function,
                    true,
                    &dump::passes(self.dump_folder().join("cpu")),
                )
            };
            Ok(cpu::Kernel::new(
                *self.signature(),
                if can_gain { again() } else { self.simplified().clone() },
            ))
        })
    }

    /// Prints one variant as C.
    pub fn source(&self, variant: Variant<'_>) -> Result<Source> {
        let name =
            dump::name(format!("{:?}", variant.dialect).to_lowercase(), (variant.target, variant.proof));
        let observer = dump::passes(self.dump_folder().join(name));
        with_deep_stack(|| Ok(self.executable.program().source(variant, &observer)?))
    }
}

impl Deref for Program {
    type Target = gpu_compiler::Program;

    fn deref(&self) -> &Self::Target {
        self.executable.program()
    }
}

/// Runs `work` on a stack that is large enough, whatever the caller's has. It takes no thread, as none may start.
fn with_deep_stack<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let stack = DefaultStack::new(STACK_BYTES).map_err(|cause| {
        Error::OutOfMemory(format!("no room for a stack to translate a kernel on: {cause}"))
    })?;
    corosensei::on_stack(stack, || catch_unwind(AssertUnwindSafe(work)))
        .unwrap_or_else(|panic| resume_unwind(panic))
}
