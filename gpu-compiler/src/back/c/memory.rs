//! Allocations, and accesses to them.
//!
//! Structs are never declared: every access is to a scalar at the host's offset, so there is only one layout.

use super::{
    Printer,
    dialect::Space,
    entry::{self, MAX_VALUE_BYTES},
    expr::Text,
    stored, type_name,
};
use crate::{
    ir::{self, Address, Allocation, AllocationId, AllocationKind, Stmt, ValueId},
    scalar::Type,
    signature::Passing,
};

/// The types that an allocation is accessed as.
pub fn stored_types(allocation: &Allocation) -> Vec<Type> {
    let mut types: Vec<_> = allocation.types.iter().map(|&ty| stored(ty)).collect();
    types.dedup();
    types
}

/// The type that a pointer to the allocation's elements has.
pub fn pointee(allocation: &Allocation) -> Type {
    if let [only] = stored_types(allocation)[..] { only } else { Type::U8 }
}

pub fn space(allocation: &Allocation) -> Space {
    match allocation.kind {
        AllocationKind::Local => Space::Private,
        AllocationKind::Argument(_, Passing::Value) if allocation.size <= MAX_VALUE_BYTES => Space::Private,
        AllocationKind::Shared | AllocationKind::Argument(_, Passing::Shared) => Space::Shared,
        AllocationKind::Table(_) | AllocationKind::Argument(_, Passing::Constant) => Space::Constant,
        AllocationKind::Argument(..) => Space::Global,
    }
}

/// A union with an array for each type of the allocation.
pub fn union_of(allocation: &Allocation) -> String {
    let arrays = stored_types(allocation)
        .into_iter()
        .map(|ty| format!("{0} {0}s[{1}];", type_name(ty), (allocation.size / ty.size()).max(1)));
    format!("union {{ {} }}", arrays.collect::<Vec<_>>().join(" "))
}

/// Whether a variable is declared as a plain array, and not as a union.
///
/// Intel's CPU runtime 2026.2 interleaves the threads' plain private arrays, and then can give all threads the
/// first one's element. In `int c[4]; c[2] = c[3] = 0; c[x % 2] = 1; c[x > 5 ? 3 : 2] += 7;` only the first adds.
fn is_array(allocation: &Allocation) -> bool {
    allocation.kind == AllocationKind::Shared && stored_types(allocation).len() == 1
}

/// Whether a value argument is one scalar.
pub fn is_scalar(allocation: &Allocation) -> bool {
    matches!(allocation.types[..], [only] if only.size() == allocation.size)
}

impl Printer<'_> {
    pub(super) fn global(&self) -> &'static str {
        self.spelling.pointers[Space::Global as usize]
    }

    /// A pointer to the allocation's scalars of type `ty`.
    pub(super) fn pointer_type(&self, allocation: &Allocation, ty: Type) -> String {
        // Compilers take accesses of different types to be to different bytes, which in an enum they are not.
        let access = if !allocation.is_writable() {
            "const "
        } else if allocation.overlaps {
            "volatile "
        } else {
            ""
        };
        format!("{}{access}{}*", self.spelling.pointers[space(allocation) as usize], type_name(ty))
    }

    fn allocation_name(&mut self, id: AllocationId) -> String {
        let allocation = &self.function[id];
        match allocation.kind {
            AllocationKind::Argument(parameter, _) => entry::parameter_name(self.signature, parameter),
            _ => self.allocations.entry(id).or_insert_with(|| self.names.fresh(allocation.name)).clone(),
        }
    }

    /// The scalar at `index` as a C lvalue.
    pub(super) fn place(&mut self, id: AllocationId, index: &str, ty: Type) -> String {
        let (allocation, name, kept) = (&self.function[id], self.allocation_name(id), stored(ty));
        self.used.indexed.extend(index.parse::<i64>().is_err().then_some(id));
        match allocation.kind {
            AllocationKind::Table(_) => self.table_element(id, &name, index, ty),
            AllocationKind::Argument(_, Passing::Value) if is_scalar(allocation) => name,
            _ if is_array(allocation) => format!("{name}[{index}]"),
            AllocationKind::Local | AllocationKind::Shared => format!("{name}.{}s[{index}]", type_name(kept)),
            _ if space(allocation) == Space::Private => format!("{name}.{}s[{index}]", type_name(kept)),
            _ if pointee(allocation) == kept => format!("{name}[{index}]"),
            _ => format!("(({}){name})[{index}]", self.pointer_type(allocation, kept)),
        }
    }

    /// `access` on whichever of its allocations the address is in. An address with none is never reached.
    pub(super) fn dispatch(
        &mut self,
        address: Address,
        ty: Type,
        writes: bool,
        mut access: impl FnMut(&mut Self, AllocationId, String) -> String,
    ) -> Text {
        let (targets, index) = (self.function.targets(address, ty, writes), self.index(address.offset));
        let Some((&last, others)) = targets.split_last() else {
            return self.literal(0, ty);
        };
        let mut text = String::new();
        for &allocation in others {
            let place = self.place(allocation, &index, ty);
            text += &format!(
                "{} == {}u ? {} : ",
                self.operand(address.allocation),
                allocation.0,
                access(self, allocation, place)
            );
        }
        let place = self.place(last, &index, ty);
        Text(text + &access(self, last, place), others.is_empty())
    }

    fn index(&mut self, offset: ValueId) -> String {
        self.function.constant(offset).map_or_else(|| self.expr(offset), |index| (index as i64).to_string())
    }

    pub(super) fn load(&mut self, address: Address, ty: Type) -> Text {
        let text = self.dispatch(address, ty, false, |_, _, place| place);
        if ty == Type::Bool { Text(format!("{} != 0", text.operand()), false) } else { text }
    }

    pub(super) fn store(&mut self, address: Address, value: ValueId) {
        let (ty, value) = (self.function[value].ty, self.expr(value));
        let (targets, index) = (self.function.targets(address, ty, true), self.index(address.offset));
        for (position, &allocation) in targets.iter().enumerate() {
            let test = if position + 1 < targets.len() {
                format!("if ({} == {}u) ", self.operand(address.allocation), allocation.0)
            } else {
                String::new()
            };
            let line = format!(
                "{}{test}{} = {value};",
                if position > 0 { "else " } else { "" },
                self.place(allocation, &index, ty)
            );
            self.line(line);
        }
    }

    fn is_stored_to(&self, allocation: AllocationId) -> bool {
        ir::contains(&self.function.body, &|statement| {
            matches!(*statement, Stmt::Store(address, value, _)
                if self.function.targets(address, self.function[value].ty, true).contains(&allocation))
        })
    }

    /// The declarations of the variables in memory that the body uses.
    pub(super) fn variables(&self) -> Vec<String> {
        let declarations = self.allocations.iter().filter_map(|(&id, name)| {
            let allocation = &self.function[id];
            let qualifier = match allocation.kind {
                AllocationKind::Shared if self.used.indexed.contains(&id) && self.is_stored_to(id) => {
                    format!("{} ", self.spelling.shared_variable)
                }
                // PoCL lets LLVM make a private variable of one that every thread writes before it reads, and
                // LLVM takes a branch on one that nothing writes to be unreachable.
                AllocationKind::Shared => format!("volatile {} ", self.spelling.shared_variable),
                AllocationKind::Local => String::new(),
                _ => return None,
            };
            let (size, align) = match allocation.kind {
                AllocationKind::Shared if self.needs_whole_words(id) => {
                    (allocation.size.next_multiple_of(4), Some(8))
                }
                _ => (allocation.size, None),
            };
            let align = self.used.tiled.contains(&id).then_some(super::matrix::ALIGNMENT).or(align);
            let align = align.map_or(String::new(), |bytes| format!(" __attribute__((aligned({bytes})))"));
            let allocation = &Allocation { size, ..allocation.clone() };
            Some(match stored_types(allocation)[..] {
                [only] if is_array(allocation) => {
                    format!("{qualifier}{} {name}[{}]{align};", type_name(only), (size / only.size()).max(1))
                }
                _ => format!("{qualifier}{} {name}{align};", union_of(allocation)),
            })
        });
        declarations.collect()
    }
}
