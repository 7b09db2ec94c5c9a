//! Picks lanes out of several vectors.

use super::{Builder, Pointer};
use crate::{
    back::cpu::vir::{Class, Inst, Opcode, Reg},
    scalar::{Op, Type, Word},
};

impl Builder {
    fn has_pairs(&self) -> bool {
        self.isa.has(&Inst::new(Opcode::PermutePair, Type::U32, Class::Vector, &[]))
    }

    /// How many vectors it is worth looking a lane up in, rather than in memory.
    pub fn lookup_limit(&self) -> usize {
        if self.has_pairs() { 8 } else { 4 }
    }

    /// The 32-bit lanes of `table` at `indices`. One that is out of range gives anything.
    pub fn lookup(&mut self, table: &[Reg], indices: Reg) -> Reg {
        let lanes = self.isa.lanes();
        if self.is_constant(indices) {
            let index = |lane| {
                self.lane(indices, Type::U32, lane).map(|index| index as usize % (table.len() * lanes))
            };
            let picks: Vec<_> = (0..lanes).map(index).collect();
            return self.shuffle(Type::U32, table, &picks);
        }
        match *table {
            [only] => self.op(Opcode::Permute, Type::U32, &[indices, only]),
            [a, b] if self.has_pairs() => self.op(Opcode::PermutePair, Type::U32, &[indices, a, b]),
            _ => {
                let (low, high) = table.split_at(table.len().next_power_of_two() / 2);
                let bit = self.alu_by(Op::BitAnd, Type::U32, indices, (low.len() * lanes) as Word);
                let zero = self.constant_like(bit, Type::U32, 0);
                let is_low = self.compare(Op::Eq, Type::U32, bit, zero);
                let (low, high) = (self.lookup(low, indices), self.lookup(high, indices));
                self.select(Type::U32, is_low, low, high)
            }
        }
    }

    /// A vector whose lanes are those of `sources` at `picks`, or anything where there is no pick.
    pub fn shuffle(&mut self, ty: Type, sources: &[Reg], picks: &[Option<usize>]) -> Reg {
        if ty.size() == 8 {
            let halves = picks.iter().flat_map(|pick| [0, 1].map(|half| pick.map(|pick| 2 * pick + half)));
            return self.shuffle(Type::U32, sources, &halves.collect::<Vec<_>>());
        }
        let (lanes, mut result) = (self.isa.lanes(), None::<(Reg, Vec<_>)>);
        for (index, &source) in sources.iter().enumerate() {
            let own = |lane: usize| picks[lane].filter(|pick| pick / lanes == index).map(|pick| pick % lanes);
            if (0..lanes).all(|lane| own(lane).is_none()) {
                continue;
            }
            result = Some(match result {
                None => (source, (0..lanes).map(own).collect::<Vec<_>>()),
                Some((so_far, places)) => {
                    let merged =
                        self.merge(so_far, &places, source, &(0..lanes).map(own).collect::<Vec<_>>());
                    (merged, (0..lanes).map(|lane| places[lane].or(own(lane)).map(|_| lane)).collect())
                }
            });
        }
        result.map_or(sources[0], |(source, places)| self.permute(source, &places))
    }

    fn permute(&mut self, source: Reg, picks: &[Option<usize>]) -> Reg {
        if picks.iter().enumerate().all(|(lane, pick)| pick.is_none_or(|pick| pick == lane)) {
            return source;
        }
        if let Some(shuffled) = self.without_indices([source; 2], |lane| picks[lane]) {
            return shuffled;
        }
        let indices = self.constant(Class::Vector, Type::U32, |lane| picks[lane].unwrap_or(0) as Word);
        self.op(Opcode::Permute, Type::U32, &[indices, source])
    }

    /// A shuffle that needs no register for its picks, if the instruction set has such.
    fn without_indices(&mut self, sources: [Reg; 2], pick: impl Fn(usize) -> Option<usize>) -> Option<Reg> {
        let opcode = Opcode::Shuffle(std::array::from_fn(|lane| Some(pick(lane)? as u8)));
        let inst = Inst::new(opcode, Type::U32, Class::Vector, &sources);
        self.isa.has(&inst).then(|| self.pure(inst))
    }

    /// Each lane from whichever of two vectors has a pick for it.
    fn merge(&mut self, a: Reg, from_a: &[Option<usize>], b: Reg, from_b: &[Option<usize>]) -> Reg {
        let lanes = self.isa.lanes();
        let pick = |lane: usize| from_a[lane].or(from_b[lane].map(|pick| pick + lanes));
        if let Some(shuffled) = self.without_indices([a, b], pick) {
            return shuffled;
        }
        if self.has_pairs() {
            let indices = self.constant(Class::Vector, Type::U32, |lane| pick(lane).unwrap_or(0) as Word);
            return self.op(Opcode::PermutePair, Type::U32, &[indices, a, b]);
        }
        let (a, b) = (self.permute(a, from_a), self.permute(b, from_b));
        let takes_b = self.constant(Class::Mask, Type::U32, |lane| from_b[lane].is_some().into());
        self.select(Type::U32, takes_b, b, a)
    }

    /// The lanes of `count` neighbouring bytes, if they are whole vectors that are quicker to load and take apart.
    pub fn load_bytes(&mut self, at: Pointer, count: usize) -> Option<Vec<Reg>> {
        let (lanes, mut parts) = (self.isa.lanes(), Vec::new());
        let has_permute = self.isa.has(&Inst::new(Opcode::PermuteBytes, Type::U32, Class::Vector, &[]));
        if !has_permute || !count.is_multiple_of(4 * lanes) {
            return None;
        }
        for start in (0..count).step_by(4 * lanes) {
            let bytes = self.load(Class::Vector, Type::U32, at.advanced(start as i32), None);
            for part in 0..4 {
                let indices =
                    self.constant(Class::Vector, Type::U32, |lane| !0xff | (part * lanes + lane) as Word);
                parts.push(self.op(Opcode::PermuteBytes, Type::U32, &[indices, bytes]));
            }
        }
        Some(parts)
    }

    pub(super) fn permute_by_bytes(&mut self, indices: Reg, table: Reg) -> Reg {
        let lanes = self.alu_by(Op::BitAnd, Type::U32, indices, self.isa.lanes() as Word - 1);
        let firsts = self.alu_by(Op::Mul, Type::U32, lanes, 0x0404_0404);
        let bytes = self.alu_by(Op::Add, Type::U32, firsts, 0x0302_0100);
        self.op(Opcode::PermuteBytes, Type::U32, &[bytes, table])
    }
}
