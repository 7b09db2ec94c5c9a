//! Commands as the profiler names them.

use super::{Call, Entry, Place, Transfer};
use crate::profile::{Activity, ActivityKind};

impl Activity {
    pub fn launch(call: Call<'_>) -> Self {
        let kind = if call.stand_in.is_some() { ActivityKind::Fallback } else { ActivityKind::Launch };
        match call.entry {
            Entry::Kernel(program, _) => Self::new(kind, program.signature().name, 0),
            Entry::Raw(function) => Self::new(kind, function.name.to_string(), 0),
        }
    }

    pub fn transfer(transfer: &Transfer) -> Self {
        match *transfer {
            Transfer::Copy { from: Place::Host(from), to: Place::Device(_), bytes } => {
                Self { source: Some(from.pointer().addr()), ..Self::new(ActivityKind::Upload, "", bytes) }
            }
            Transfer::Copy { from: Place::Device(_), to: Place::Host(_), bytes } => {
                Self::new(ActivityKind::Download, "", bytes)
            }
            Transfer::Copy { bytes, .. } => Self::new(ActivityKind::Copy, "", bytes),
            Transfer::Zero { bytes, .. } | Transfer::Fill { bytes, .. } => {
                Self::new(ActivityKind::Fill, "", bytes)
            }
        }
    }

    /// A copy of a call's operand, which is named as in `saxpy(x)`.
    pub fn argument(call: Call<'_>, index: usize, copy: &Transfer) -> Self {
        let name = match call.entry {
            Entry::Kernel(program, _) => {
                format!("{}({})", program.signature().name, program.signature().parameters[index].name)
            }
            Entry::Raw(function) => format!("{}({index})", function.name),
        };
        Self { name: name.into(), ..Self::transfer(copy) }
    }
}
