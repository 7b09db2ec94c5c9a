//! Tables of constants. Small ones are arrays in the source, and the others share one buffer that the host fills.
//!
//! OpenCL promises a kernel only 64 KiB of constant memory, in 8 pieces, and counts each array and each `Constant`
//! parameter against that. Compilers also take long over large initialisers.

use std::collections::{BTreeMap, BTreeSet};

use super::{Printer, Slot, entry::EntryPoint, memory::stored_types, stored, type_name};
use crate::{
    ir::{self, AllocationId, AllocationKind, Function, Stmt},
    scalar::{Type, Word},
    signature::Passing,
};

const MAX_ARRAYS: usize = 8;
const MAX_ARRAY_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Tables {
    /// The arrays that the body reads, each with the type that it declares: a table has one for each type of scalar.
    arrays: BTreeMap<(AllocationId, Type), Type>,
    /// Where each of the other tables starts in the buffer.
    offsets: BTreeMap<AllocationId, usize>,
    pub buffer: Vec<u8>,
}

impl Tables {
    /// Gives the room in the source to the smallest of the tables that are read.
    pub fn new(function: &Function, limits_constants: bool) -> Self {
        let mut read = BTreeSet::new();
        ir::visit(&function.body, &mut |statement| {
            if let &Stmt::Let(value) = statement
                && let Some(address) = function[value].expr.address()
            {
                let targets = function.targets(address, function[value].ty, false);
                read.extend(targets.into_iter().map(|id| (function[id].size, id)));
            }
        });
        // A launch may fill all of constant memory with its arguments.
        let is_taken = limits_constants
            && function
                .allocations
                .iter()
                .any(|allocation| matches!(allocation.kind, AllocationKind::Argument(_, Passing::Constant)));
        let (mut this, mut arrays, mut array_bytes) = (Self::default(), 0, 0);
        for (size, id) in read {
            let AllocationKind::Table(bytes) = &function[id].kind else { continue };
            let types = stored_types(&function[id]).len();
            (arrays, array_bytes) = (arrays + types, array_bytes + types * size);
            if is_taken || array_bytes > MAX_ARRAY_BYTES || limits_constants && arrays > MAX_ARRAYS {
                this.offsets.insert(id, this.buffer.len());
                this.buffer.extend_from_slice(bytes);
                this.buffer.resize(this.buffer.len().max(1).next_multiple_of(size_of::<Word>()), 0);
            }
        }
        this
    }
}

impl Printer<'_> {
    pub(super) fn table_element(&mut self, id: AllocationId, name: &str, index: &str, ty: Type) -> String {
        let (function, ty) = (self.function, stored(ty));
        if let Some(offset) = self.tables.offsets.get(&id) {
            return format!("(({}const {}*)(tables + {offset}))[{index}]", self.global(), type_name(ty));
        }
        // An array of floats holds their bits if one of them has no literal.
        let has_literal = |word: Word| match ty {
            Type::F32 => f32::from_bits(word as u32).is_finite(),
            Type::F64 => f64::from_bits(word).is_finite(),
            _ => true,
        };
        let declared = || if scalars(function, id, ty).all(has_literal) { ty } else { ty.unsigned() };
        let element = format!("{name}{}[{index}]", type_name(ty));
        if *self.tables.arrays.entry((id, ty)).or_insert_with(declared) == ty {
            element
        } else {
            self.with_bits(ty, &element)
        }
    }

    /// Returns the definitions of the arrays, and adds the buffer to the parameters if there is one.
    pub(super) fn declare_tables(&self, entry: &mut EntryPoint) -> String {
        if !self.tables.buffer.is_empty() {
            let declaration = format!("{}const u8* {} tables", self.global(), self.spelling.restrict);
            entry.parameters.push((declaration, Slot::Tables));
        }
        let arrays = self.tables.arrays.iter().map(|(&(id, ty), &declared)| {
            let mut words: Vec<_> = scalars(self.function, id, ty).collect();
            words.resize(words.len().max(1), 0);
            let rows = words.chunks(8).map(|row| {
                row.iter().map(|&word| self.literal(word, declared).0 + ",").collect::<Vec<_>>().join(" ")
            });
            format!(
                "{} {} {}{}[{}] = {{\n    {}\n}};\n\n",
                self.spelling.table,
                type_name(declared),
                self.allocations[&id],
                type_name(ty),
                words.len(),
                rows.collect::<Vec<_>>().join("\n    ")
            )
        });
        arrays.collect()
    }
}

/// A table's bytes, read as scalars of one type.
fn scalars(function: &Function, id: AllocationId, ty: Type) -> impl Iterator<Item = Word> {
    (0..).map_while(move |index| function[id].constant(index, ty))
}
