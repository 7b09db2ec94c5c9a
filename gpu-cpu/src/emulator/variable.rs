//! The memory that threads can race on, and what the user calls it.

use gpu_compiler::{Parameter, Passing, Program, Site};

use super::shadow::Shadow;
use crate::launch::HostArgument;

/// A mutable argument, or an allocation in shared memory.
pub struct Variable {
    pub start: usize,
    pub bytes: usize,
    pub is_shared: bool,
    pub shadow: Shadow,
    origin: Origin,
}

enum Origin {
    /// With its extents.
    Argument(&'static Parameter, Vec<usize>),
    /// A call of `shared`, and the name of its type.
    Allocation(Site, &'static str),
}

impl Variable {
    /// `None` for what cannot be written.
    pub fn argument(parameter: &'static Parameter, argument: &HostArgument, start: usize) -> Option<Self> {
        let rank = match parameter.passing {
            Passing::Global { rank, mutable: true } => rank.into(),
            Passing::Shared => 1,
            _ => return None,
        };
        let extents = argument.extents[..rank].to_vec();
        let bytes =
            extents.iter().fold(parameter.element.size, |bytes, &extent| bytes.saturating_mul(extent));
        Some(Self::new(
            start,
            bytes,
            parameter.passing == Passing::Shared,
            Origin::Argument(parameter, extents),
        ))
    }

    pub fn allocation(start: usize, bytes: usize, site: Site, type_name: &'static str) -> Self {
        Self::new(start, bytes, true, Origin::Allocation(site, type_name))
    }

    fn new(start: usize, bytes: usize, is_shared: bool, origin: Origin) -> Self {
        let shadow = Shadow::new(bytes);
        Self { start, bytes, is_shared, shadow, origin }
    }

    #[inline(always)]
    pub fn holds(&self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.bytes
    }

    /// The scalar at `address`, as the user would index it.
    pub fn describe(&self, program: &Program, address: usize, size: usize) -> String {
        let (name, extents, separator) = match &self.origin {
            Origin::Argument(parameter, extents) => (parameter.name.to_owned(), extents.clone(), ", "),
            Origin::Allocation(site, ty) => {
                let name = program.shared_name(site, self.bytes);
                (name.map_or_else(|| format!("shared::<{ty}>()"), str::to_owned), array_extents(ty), "][")
            }
        };
        let (mut stride, mut offset, mut indices) = (self.bytes, address - self.start, Vec::new());
        for extent in extents {
            stride /= extent;
            indices.push((offset / stride).to_string());
            offset %= stride;
        }
        let element = match (indices.len(), indices.join(separator)) {
            (0, _) => format!("`*{name}`"),
            (2.., list) if matches!(self.origin, Origin::Argument(..)) => format!("`{name}[[{list}]]`"),
            (_, list) => format!("`{name}[{list}]`"),
        };
        let space = if self.is_shared { " in shared memory" } else { "" };
        if size < stride {
            format!("bytes {offset}..{} of {element}{space}", offset + size)
        } else {
            element + space
        }
    }
}

/// The lengths in the name of a nested array type, outermost first.
fn array_extents(mut name: &str) -> Vec<usize> {
    std::iter::from_fn(|| {
        let (element, len) = name.strip_prefix('[')?.strip_suffix(']')?.rsplit_once("; ")?;
        name = element;
        len.parse().ok()
    })
    .collect()
}
