//! A kernel as the runtime holds it.

use std::{
    any::TypeId,
    cell::RefCell,
    collections::BTreeMap,
    sync::{Mutex, OnceLock, PoisonError},
};

use super::{FloatMode, Parameter, Program, Refusal};
use crate::{
    form::{Entry, Site},
    native::Entries,
    trace::Tracer,
};

/// One instantiation of a `#[kernel]` function.
pub struct Kernel {
    /// The function's name.
    pub name: &'static str,
    /// Its parameters, in order.
    pub parameters: &'static [Parameter],
    /// Its float option.
    pub floats: FloatMode,
    pub(crate) site: Site,
    id: fn() -> TypeId,
    pub(crate) trace: fn(&mut Tracer),
    pub(crate) native: Entries,
}

type Traced = OnceLock<Result<Program, Refusal>>;

impl Kernel {
    /// Lanes are slower than one thread at a time unless they are optimised, so a `debug` build has none.
    pub const fn new<E: Entry>(debug: bool) -> Self {
        Self {
            name: E::NAME,
            parameters: E::PARAMETERS,
            floats: E::FLOATS,
            site: E::SITE,
            id: TypeId::of::<E>,
            trace: E::run::<Tracer>,
            native: Entries::new::<E>(debug),
        }
    }

    /// Differs for each kernel and each of its instantiations.
    pub fn id(&self) -> TypeId {
        (self.id)()
    }

    /// Traces the kernel on the first call. A thread's later calls allocate nothing and take no lock.
    pub fn program(&'static self) -> Result<&'static Program, Refusal> {
        static ALL: Mutex<BTreeMap<TypeId, &Traced>> = Mutex::new(BTreeMap::new());
        thread_local!(static SEEN: RefCell<BTreeMap<TypeId, &'static Traced>> = const { RefCell::new(BTreeMap::new()) });

        let id = self.id();
        let shared = || {
            *ALL.lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(id)
                .or_insert_with(|| Box::leak(Box::default()))
        };
        let traced = SEEN
            .try_with(|seen| *seen.borrow_mut().entry(id).or_insert_with(shared))
            .unwrap_or_else(|_| shared());
        traced.get_or_init(|| Program::new(self)).as_ref().map_err(Refusal::clone)
    }
}
