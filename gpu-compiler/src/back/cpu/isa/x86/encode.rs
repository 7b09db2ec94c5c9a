//! The legacy, VEX and EVEX instruction formats.

use super::Jump;

/// What the ModRM byte's second field names.
#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Register(u8),
    Memory {
        base: u8,
        index: Option<u8>,
        scale: u8,
        offset: i32,
    },
    /// So many bytes into the code.
    Code(i32),
}

impl Operand {
    /// The numbers whose upper bits go in a prefix: the index, and the base or the register.
    fn extended(self) -> (u8, u8) {
        match self {
            Operand::Register(number) => (0, number),
            Operand::Memory { base, index, .. } => (index.unwrap_or(0), base),
            Operand::Code(_) => (0, 0),
        }
    }
}

/// An instruction with a VEX or EVEX prefix.
#[derive(Clone, Copy)]
pub struct Form {
    /// The implied prefix: none, 66, F3 or F2, as 0 to 3.
    prefix: u8,
    /// The escape: 0F, 0F38 or 0F3A, as 1 to 3.
    map: u8,
    opcode: u8,
    wide: bool,
    /// The vector length: 128, 256 or 512 bits as 0 to 2. `None` is the longest.
    length: Option<u8>,
    /// Whether it has only the VEX form.
    is_vex: bool,
    /// Whether its memory operand is a whole vector, which a short EVEX offset counts in.
    is_whole: bool,
    mask: u8,
    zeroes: bool,
    immediate: Option<u8>,
}

/// Takes the bytes as the manuals give them, such as `0x66_0f38_40` or `0x0f_58`.
pub fn form(bytes: u32) -> Form {
    let (opcode, rest) = (bytes as u8, bytes >> 8);
    let (map, prefix) = match rest & 0xffff {
        0x0f38 => (2, rest >> 16),
        0x0f3a => (3, rest >> 16),
        _ => (1, rest >> 8),
    };
    let prefix =
        [0, 0x66, 0xf3, 0xf2].iter().position(|&known| known == prefix).expect("it is a prefix") as u8;
    Form {
        prefix,
        map,
        opcode,
        wide: false,
        length: None,
        is_vex: false,
        is_whole: true,
        mask: 0,
        zeroes: false,
        immediate: None,
    }
}

impl Form {
    pub fn wide(self, wide: bool) -> Self {
        Self { wide, ..self }
    }

    pub fn length(self, length: u8) -> Self {
        Self { length: Some(length), is_whole: false, ..self }
    }

    pub fn vex(self, length: u8) -> Self {
        Self { is_vex: true, ..self.length(length) }
    }

    pub fn partial(self) -> Self {
        Self { is_whole: false, ..self }
    }

    /// With a mask register, if there is one.
    pub fn masked(self, mask: Option<u8>, zeroes: bool) -> Self {
        Self { mask: mask.unwrap_or(0), zeroes: zeroes && mask.is_some(), ..self }
    }

    pub fn immediate(self, immediate: u8) -> Self {
        Self { immediate: Some(immediate), ..self }
    }
}

pub struct Encoder {
    pub code: Vec<u8>,
    pub is_512: bool,
    pub host_call: usize,
}

fn bit(number: u8, position: u8) -> u8 {
    number >> position & 1
}

impl Encoder {
    /// The ModRM byte and what follows it. A short offset counts in `unit`s if there are any, and `trailing` bytes of
    /// the instruction are still to come.
    fn operands(&mut self, reg: u8, operand: Operand, unit: Option<i32>, trailing: usize) {
        let reg = (reg & 7) << 3;
        match operand {
            Operand::Register(number) => self.code.push(0xc0 | reg | number & 7),
            Operand::Code(offset) => {
                self.code.push(reg | 5);
                self.code.extend((offset - (self.code.len() + 4 + trailing) as i32).to_le_bytes());
            }
            Operand::Memory { base, index, scale, offset } => {
                let short =
                    unit.filter(|unit| offset % unit == 0).and_then(|unit| i8::try_from(offset / unit).ok());
                let mode = if offset == 0 && base & 7 != 5 {
                    0
                } else if short.is_some() {
                    0x40
                } else {
                    0x80
                };
                match index {
                    Some(index) => self
                        .code
                        .extend([mode | reg | 4, (scale.ilog2() as u8) << 6 | (index & 7) << 3 | base & 7]),
                    None if base & 7 == 4 => self.code.extend([mode | reg | 4, 0x24]),
                    None => self.code.push(mode | reg | base & 7),
                }
                match (mode, short) {
                    (0, _) => {}
                    (_, Some(short)) => self.code.push(short as u8),
                    _ => self.code.extend(offset.to_le_bytes()),
                }
            }
        }
    }

    /// An instruction on general registers, of which it uses `size` bytes. None of them reads the code.
    pub fn legacy(&mut self, size: usize, opcode: &[u8], reg: u8, operand: Operand) {
        let (index, base) = operand.extended();
        let rex = u8::from(size == 8) << 3 | bit(reg, 3) << 2 | bit(index, 3) << 1 | bit(base, 3);
        self.code.extend((size == 2).then_some(0x66));
        // Without the prefix, the byte registers 4 to 7 are other ones.
        self.code.extend((rex != 0 || size == 1).then_some(0x40 | rex));
        self.code.extend(opcode);
        self.operands(reg, operand, Some(1), 0);
    }

    /// An instruction whose opcode holds the register.
    pub fn with_register(&mut self, wide: bool, opcode: u8, number: u8) {
        let rex = u8::from(wide) << 3 | bit(number, 3);
        self.code.extend((rex != 0).then_some(0x40 | rex));
        self.code.push(opcode | number & 7);
    }

    pub fn relative(&mut self, opcode: &[u8]) -> Jump {
        self.code.extend(opcode.iter().chain(&[0; 4]));
        Jump(self.code.len())
    }

    /// `second` is the register in the prefix, or 0 if there is none.
    pub fn vector(&mut self, form: Form, reg: u8, second: u8, operand: Operand) {
        let ((index, base), is_evex) = (operand.extended(), self.is_512 && !form.is_vex);
        let length = form.length.unwrap_or(1 + u8::from(is_evex));
        let tail = u8::from(form.wide) << 7 | (!second & 15) << 3 | form.prefix;
        let beyond = if let (Operand::Register(number), true) = (operand, is_evex) {
            bit(number, 4)
        } else {
            bit(index, 3)
        };
        let inverted = !(bit(reg, 3) << 2 | beyond << 1 | bit(base, 3)) << 5;
        if is_evex {
            // A gather's index has its fifth bit where the second register would.
            let fifth = bit(second | index, 4);
            let last = u8::from(form.zeroes) << 7 | length << 5 | (1 - fifth) << 3 | form.mask;
            self.code.extend([0x62, inverted | (1 - bit(reg, 4)) << 4 | form.map, tail | 4, last]);
        } else if form.map == 1 && !form.wide && inverted & 0x60 == 0x60 {
            self.code.extend([0xc5, inverted & 0x80 | tail | length << 2]);
        } else {
            self.code.extend([0xc4, inverted | form.map, tail | length << 2]);
        }
        self.code.push(form.opcode);
        let unit = if is_evex { form.is_whole.then_some(64) } else { Some(1) };
        self.operands(reg, operand, unit, form.immediate.iter().len());
        self.code.extend(form.immediate);
    }
}
