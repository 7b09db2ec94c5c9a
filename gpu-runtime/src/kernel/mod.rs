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
    Signature, Source, Trace, Variant,
    back::cpu,
    ir::{self, Stmt},
    passes,
};
use gpu_cpu::{Entries, Executable};
use gpu_intrinsics::{
    __private::{Entry, signature},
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
    trace: fn() -> Trace,
    native: Entries,
    may_use_simd: bool,
}

/// A kernel that has been traced. It dereferences to the compiler's own program.
pub(crate) struct Program {
    /// Differs for each kernel and each of its instantiations.
    pub id: TypeId,
    pub executable: Executable,
    may_use_simd: bool,
    variants: Variants,
    trace: fn() -> Trace,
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
        traced.get_or_init(|| with_deep_stack(|| Program::new(self))).as_ref().map_err(Error::clone)
    }
}

fn ir_folder(signature: &Signature, id: TypeId) -> PathBuf {
    Path::new("ir").join(dump::name(signature.name, id))
}

impl Program {
    fn new(kernel: &Kernel) -> Result<Self> {
        let signature = (kernel.signature)();
        let observer = dump::passes(ir_folder(&signature, (kernel.id)()));
        let program = gpu_compiler::Program::new(signature, kernel.trace, &observer)?;
        // SAFETY: `Kernel::new` took the trace and the native code from one entry.
        let executable = unsafe { Executable::new(program, kernel.native) };
        let &Kernel { may_use_simd, trace, .. } = kernel;
        Ok(Self { id: (kernel.id)(), executable, may_use_simd, variants: Variants::default(), trace })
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
                passes::simplify((self.trace)().function, true, &dump::passes(self.dump_folder().join("cpu")))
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
