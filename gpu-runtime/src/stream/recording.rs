//! What a stream keeps in place of running it, while it records a part of a graph.

use std::{ops::Range, sync::Arc};

use crate::{
    Error, Result,
    backend::{Command, Place, Step, Transfer},
    memory::{Allocation, Bindings},
};

/// What a stream was given while it recorded.
#[derive(Default)]
pub(crate) struct Recording {
    pub steps: Vec<Arc<Step>>,
    pub uses: Vec<Use>,
}

/// An access that keeps its allocation alive.
#[derive(Clone, PartialEq)]
pub(crate) struct Use {
    pub allocation: Allocation,
    pub bytes: Range<usize>,
    pub writes: bool,
}

impl Recording {
    /// Adds a command whose device memory is all among `bindings`.
    pub fn add(&mut self, bindings: &Bindings<'_>, command: Command<'_>) -> Result<()> {
        let refuse =
            |what| Err(Error::InvalidInput(format!("a graph could outlive {what}; copy it to a `Buffer`")));
        if bindings.check_queueable(|_| "").is_err()
            || matches!(command, Command::Transfer(Transfer::Copy { to: Place::Host(_), .. }))
        {
            return refuse("host memory");
        }
        let accesses = bindings.accesses.iter().map(|(_, access)| access);
        if accesses.clone().any(|access| access.allocation.is_borrowed()) {
            return refuse("another library's memory");
        }
        self.uses.extend(accesses.map(|access| Use {
            allocation: access.allocation.clone(),
            bytes: access.bytes.clone(),
            writes: access.writes,
        }));
        match command {
            Command::Transfer(transfer) => self.steps.push(Arc::new(Step::Transfer(transfer))),
            Command::Launch(call) => self.steps.push(Arc::new(Step::of(call))),
            Command::Replay(script) => self.steps.extend(script.steps.iter().cloned()),
        }
        Ok(())
    }
}
