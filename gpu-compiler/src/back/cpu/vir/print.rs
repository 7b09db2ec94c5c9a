//! Operations as they appear in a listing.

use std::fmt;

use super::{Class, Inst, Mode, Opcode};

impl fmt::Display for Inst {
    /// The operation and its type, without the operands.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.opcode {
            Opcode::Alu(op) | Opcode::Compare(op) => format!("{op:?}"),
            Opcode::Halves(op) => format!("{op:?}_halves"),
            Opcode::Convert { to, half } => format!("to_{to:?}{}", if half == 0 { "" } else { "_high" }),
            other => format!("{other:?}").split('(').take(1).collect(),
        };
        let class = match self.class {
            Class::Scalar => "",
            Class::Vector => "v",
            Class::Mask => "m",
        };
        f.write_str(&format!("{class}{name}.{:?}", self.ty).to_lowercase())?;
        match self.opcode.mode() {
            Some(Mode { scale, offset }) => write!(f, "[×{scale}{offset:+}]"),
            None => Ok(()),
        }
    }
}
