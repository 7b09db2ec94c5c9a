//! Commands that own their arguments, to be run any number of times.

use std::{
    any::Any,
    sync::{Arc, Mutex},
};

use gpu_compiler::Geometry;

use super::{Backend, Call, Command, Entry, Operand, Prepared, RawFunction, Transfer};
use crate::kernel::Program;

/// A graph as a back end sees it.
pub(crate) struct Script {
    /// A step never changes, so one that is still the same allocation needs no second look.
    pub steps: Arc<[Arc<Step>]>,
    /// The CPU, if it is to run a launch that the driver refuses.
    #[cfg_attr(not(any(feature = "cuda", feature = "opencl")), allow(dead_code))]
    pub fallback: Option<Arc<dyn Backend>>,
    /// What the back end made of the steps at an earlier replay.
    #[cfg_attr(not(any(feature = "cuda", feature = "opencl")), allow(dead_code))]
    pub plan: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Script {
    pub fn new(fallback: Option<Arc<dyn Backend>>) -> Self {
        Self { steps: Arc::default(), fallback, plan: Mutex::default() }
    }
}

pub(crate) enum Step {
    Transfer(Transfer),
    Launch {
        entry: OwnedEntry,
        geometry: Geometry,
        operands: Vec<Operand>,
        stand_in: Option<Arc<dyn Backend>>,
    },
}

pub(crate) enum OwnedEntry {
    Kernel(&'static Program, Prepared),
    Raw(RawFunction),
}

impl Step {
    pub fn of(Call { entry, geometry, operands, stand_in }: Call<'_>) -> Self {
        let entry = match entry {
            Entry::Kernel(program, prepared) => OwnedEntry::Kernel(program, prepared.clone()),
            Entry::Raw(function) => OwnedEntry::Raw(function.clone()),
        };
        Self::Launch { entry, geometry, operands: operands.to_vec(), stand_in: stand_in.cloned() }
    }

    pub fn command(&self) -> Command<'_> {
        match self {
            Self::Transfer(transfer) => Command::Transfer(transfer.clone()),
            Self::Launch { entry, geometry, operands, stand_in } => {
                let entry = match entry {
                    OwnedEntry::Kernel(program, prepared) => Entry::Kernel(program, prepared),
                    OwnedEntry::Raw(function) => Entry::Raw(function),
                };
                Command::Launch(Call { entry, geometry: *geometry, operands, stand_in: stand_in.as_ref() })
            }
        }
    }
}
