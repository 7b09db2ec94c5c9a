//! Integers that follow from a thread's place, whose lanes the back end finds patterns in.

use gpu_compiler::{
    ir::{Coordinate, Expr, ValueId, WARP},
    scalar::{Op, Type, Word},
};

use super::{Generator, Level};

#[derive(Clone, Copy)]
pub struct Index {
    pub value: ValueId,
    /// If there is a bound, the index is not negative either.
    pub most: Option<Word>,
}

impl Generator<'_> {
    pub fn index_type(&mut self) -> Type {
        self.pick(&[Type::U64, Type::U64, Type::U64, Type::U32, Type::I32, Type::I64])
    }

    fn coordinate(&mut self, coordinate: Coordinate, axis: usize) -> Index {
        let geometry = self.geometry;
        let most = match coordinate {
            Coordinate::ThreadIdx => geometry.block[axis] - 1,
            Coordinate::BlockIdx => geometry.blocks[axis] - 1,
            Coordinate::BlockDim => geometry.block[axis],
            Coordinate::GridDim => geometry.blocks[axis],
            Coordinate::GlobalId => geometry.threads[axis] - 1,
            Coordinate::GlobalSize => geometry.threads[axis],
        };
        let mut leaf = |coordinate| self.leaf(Expr::Coordinate(coordinate, axis), Type::U64);
        let mut value = leaf(coordinate);
        if coordinate == Coordinate::GlobalId {
            let [block, size, thread] =
                [Coordinate::BlockIdx, Coordinate::BlockDim, Coordinate::ThreadIdx].map(leaf);
            if self.theme.observes_blocks && self.one_in(3) {
                let first = self.binary(Op::Mul, block, size);
                value = self.binary(Op::Add, first, thread);
            }
        }
        Index { value, most: Some(most as Word) }
    }

    /// The threads of a block or of the grid.
    pub fn count(&self, in_block: bool) -> usize {
        if in_block { self.geometry.block } else { self.geometry.threads }.iter().product()
    }

    /// A thread's number in its block or in the grid, with x varying fastest unless it is transposed.
    pub fn rank(&mut self, in_block: bool, is_transposed: bool, ty: Type) -> ValueId {
        let (position, size, sizes) = match in_block {
            true => (Coordinate::ThreadIdx, Coordinate::BlockDim, self.geometry.block),
            false => (Coordinate::GlobalId, Coordinate::GlobalSize, self.geometry.threads),
        };
        let mut rank = self.constant(ty, 0);
        for axis in if is_transposed { [0, 1, 2] } else { [2, 1, 0] } {
            if axis == 0 || sizes[axis] > 1 {
                let [position, size] = [position, size].map(|coordinate| {
                    let value = self.coordinate(coordinate, axis).value;
                    self.cast(value, ty)
                });
                let outer = self.binary(Op::Mul, rank, size);
                rank = self.binary(Op::Add, outer, position);
            }
        }
        rank
    }

    fn first_index(&mut self, level: Level) -> Index {
        let (axis, observes_blocks) = (self.pick(&[0, 0, 0, 0, 0, 1, 1, 2]), self.theme.observes_blocks);
        let counter = self.find_variable(|it| it.level <= level && it.most.is_some());
        match (self.rng.u8(..12), level, counter) {
            (0..4, _, Some(counter)) => Index { value: self.get(counter), most: counter.most },
            (4, ..) if self.nesting < 8 => {
                let (ty, most) = (self.index_type(), self.pick(&[1, 3, 7, 15, 63, 255]));
                let data = self.expression(ty, level, 0);
                Index { value: self.by(Op::BitAnd, data, most), most: Some(most) }
            }
            (5 | 6, Level::Thread, _) if observes_blocks => self.coordinate(Coordinate::ThreadIdx, axis),
            (7, Level::Thread, _) => {
                let ty = self.index_type();
                Index { value: self.rank(false, false, ty), most: Some(self.count(false) as Word - 1) }
            }
            (8, ..) if observes_blocks => self.coordinate(Coordinate::BlockIdx, axis),
            (_, Level::Thread, _) => self.coordinate(Coordinate::GlobalId, axis),
            (5.., Level::Warp, _) => {
                let rank = self.rank(true, false, Type::U32);
                Index {
                    value: self.by(Op::Div, rank, WARP as Word),
                    most: Some((self.count(true) / WARP) as Word),
                }
            }
            (0..7, ..) => {
                let word = self.rng.u64(..8);
                Index { value: self.constant(Type::U64, word), most: Some(word) }
            }
            _ => {
                let sizes = [Coordinate::GlobalSize, Coordinate::GridDim, Coordinate::BlockDim];
                let size = self.pick(&sizes[..2 + usize::from(observes_blocks)]);
                self.coordinate(size, axis)
            }
        }
    }

    /// A number in an index's range or just past it, and often at the end of a gang.
    pub fn near(&mut self, index: Index) -> Word {
        let most = index.most.unwrap_or(100).min(1 << 40);
        match self.rng.u8(..4) {
            0 => self.pick(&[0, 1, most, most + 1]),
            1 => (self.rng.u64(..=most) & !7).saturating_add_signed(self.rng.i64(-1..=1)),
            _ => self.rng.u64(..=most),
        }
    }

    /// An index that takes up to so many steps from a coordinate, a counter or data.
    pub fn index(&mut self, level: Level, steps: u32) -> Index {
        let mut index = self.first_index(level);
        if self.one_in(3) {
            let ty = self.index_type();
            index = self.converted(index, ty);
        }
        for _ in 0..self.rng.u32(..=steps + 1) {
            index = self.step(index, level);
        }
        index
    }

    fn converted(&mut self, index: Index, ty: Type) -> Index {
        Index { value: self.cast(index.value, ty), most: index.most.filter(|&most| most <= ty.max_word()) }
    }

    fn step(&mut self, index: Index, level: Level) -> Index {
        let (Index { value: a, most }, ty) = (index, self.ty(index.value));
        let small = self.pick(&[1, 2, 2, 3, 4, 4, 5, 7, 8, 16, 17, 32, 64, 100]);
        let (near, count) = (self.near(index).min(ty.max_word()), self.rng.u64(1..7));
        let (value, most) = match self.rng.u8(..22) {
            0 | 1 => (self.by(Op::Add, a, small), most.map(|most| most + small)),
            2 | 3 => (self.by(Op::Mul, a, small), most.map(|most| most * small)),
            4 => (self.by(Op::Shl, a, count), most.map(|most| most << count)),
            5 => (self.by(Op::Div, a, small), most.map(|most| most / small)),
            6 => (self.by(Op::Shr, a, count), most.map(|most| most >> count)),
            7 => (self.by(Op::Rem, a, small), most.map(|most| most.min(small - 1))),
            8 => {
                let mask = self.pick(&[(1 << count) - 1, !0 << count, small]);
                (self.by(Op::BitAnd, a, mask), most.map(|most| most.min(mask)))
            }
            9 => {
                let op = self.pick(&[Op::BitXor, Op::BitOr]);
                (self.by(op, a, small), most.map(|most| most + small))
            }
            10 => {
                let last = self.constant(ty, most.unwrap_or(near));
                (self.binary(Op::Sub, last, a), most)
            }
            11 => (self.by(Op::Min, a, near), most.map(|most| most.min(near))),
            12 => {
                let raised = self.by(Op::Max, a, small);
                (self.by(Op::Sub, raised, small), most.map(|most| most.saturating_sub(small)))
            }
            13 => (self.by(Op::Sub, a, small), None),
            // Some lanes wrap at the end of a type, and others do not.
            14 => {
                let end: Word = self.pick(&[0, 1 << 31, 1 << 32, 1 << 63]);
                (self.by(Op::Add, a, end.wrapping_sub(near)), None)
            }
            15 | 16 => {
                let narrow = self.pick(&[Type::U8, Type::I8, Type::U16, Type::I16]);
                let ty = if self.one_in(4) { narrow } else { self.index_type() };
                return self.converted(index, ty);
            }
            17 => {
                let (divisor, op) = (self.first_index(Level::Block).value, self.pick(&[Op::Div, Op::Rem]));
                let divisor = self.cast(divisor, ty);
                let divisor = self.by(Op::Max, divisor, 1);
                (self.binary(op, a, divisor), most)
            }
            choice => {
                let b = self.first_index(level);
                let b = self.converted(b, ty);
                let bounds = most.zip(b.most);
                match choice {
                    18 => {
                        let op = self.pick(&[Op::Lt, Op::Ge, Op::Ne]);
                        let test = self.by(op, a, near);
                        (self.select(test, a, b.value), bounds.map(|(a, b)| a.max(b)))
                    }
                    19 => {
                        let op = self.pick(&[Op::Sub, Op::Mul, Op::Min, Op::Max, Op::BitAnd]);
                        (self.binary(op, a, b.value), None)
                    }
                    _ => (self.binary(Op::Add, a, b.value), bounds.map(|(a, b)| a + b)),
                }
            }
        };
        Index { value, most: most.filter(|&most| most <= ty.max_word().min(1 << 40)) }
    }
}
