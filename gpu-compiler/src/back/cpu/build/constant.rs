//! Registers that need no operation: constants, and the words of the frame.

use super::Builder;
use crate::{
    back::cpu::vir::{Class, MAX_LANES, Origin, Reg},
    scalar::{Type, Word},
};

impl Builder {
    pub(super) fn fixed(&mut self, class: Class, origin: Origin) -> Reg {
        if let Some(&known) = self.constants.get(&origin) {
            return known;
        }
        let reg = self.register(class, origin, 0);
        self.constants.insert(origin, reg);
        reg
    }

    pub fn word(&mut self, word: Word) -> Reg {
        self.fixed(Class::Scalar, Origin::Word(word))
    }

    pub fn input(&mut self, field: i32) -> Reg {
        self.fixed(Class::Scalar, Origin::Input(field))
    }

    /// A constant of any class, from each lane's word.
    pub fn constant(&mut self, class: Class, ty: Type, word: impl Fn(usize) -> Word) -> Reg {
        let (count, is_wide) = (self.isa.lanes(), ty.size() == 8);
        let shift = usize::from(is_wide);
        match class {
            Class::Scalar => self.word(word(0)),
            Class::Vector => {
                let mut halves = [0; MAX_LANES];
                for (at, half) in halves[..count].iter_mut().enumerate() {
                    *half = (word(at >> shift) >> (32 * (at & shift))) as u32;
                }
                self.fixed(class, Origin::Lanes(halves))
            }
            Class::Mask => {
                let bits = (0..count).fold(0, |bits, at| bits | u16::from(word(at >> shift) != 0) << at);
                // A mask that is the same in all lanes serves both widths.
                let is_mixed = bits != 0 && bits.count_ones() as usize != count;
                self.fixed(class, Origin::Mask { bits, is_wide: is_wide && is_mixed })
            }
        }
    }

    /// A constant of the same class as `like`, with one word in all lanes.
    pub fn constant_like(&mut self, like: Reg, ty: Type, word: Word) -> Reg {
        self.constant(self.class(like), ty, |_| word)
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Reg {
        let word = if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
        self.constant(Class::Vector, ty, |_| word)
    }

    pub fn mask(&mut self, is_set: bool) -> Reg {
        self.constant(Class::Mask, Type::U32, |_| is_set.into())
    }

    pub fn is_constant(&self, reg: Reg) -> bool {
        matches!(self.routine[reg].origin, Origin::Word(_) | Origin::Lanes(_) | Origin::Mask { .. })
    }

    /// One lane of a constant. A scalar has the same word in all.
    pub fn lane(&self, reg: Reg, ty: Type, lane: usize) -> Option<Word> {
        let is_wide = ty.size() == 8;
        match &self.routine[reg].origin {
            &Origin::Word(word) => Some(word),
            Origin::Lanes(halves) if is_wide => {
                Some(Word::from(halves[2 * lane]) | Word::from(halves[2 * lane + 1]) << 32)
            }
            Origin::Lanes(halves) => Some(ty.wrap(halves[lane].into())),
            Origin::Mask { bits, .. } => Some((bits >> (lane << usize::from(is_wide)) & 1).into()),
            _ => None,
        }
    }

    /// The word that a constant has in all its lanes.
    pub fn known(&self, reg: Reg, ty: Type) -> Option<Word> {
        let first = self.lane(reg, ty, 0)?;
        let is_even = self.class(reg) == Class::Scalar
            || (1..self.lanes(ty)).all(|lane| self.lane(reg, ty, lane) == Some(first));
        is_even.then_some(first)
    }

    pub fn is_all_set(&self, mask: Reg) -> bool {
        self.known(mask, Type::U32) == Some(1)
    }
}
