//! Each value's words for the threads of a block.

use std::mem::take;

use gpu_compiler::scalar::Word;

/// A column's words. Lane `i` has `words[i & mask]`, and the mask is 0 if one word stands for all.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub words: &'a [Word],
    pub mask: usize,
}

impl Operand<'_> {
    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.mask == 0
    }
}

#[derive(Default)]
struct Column {
    words: Vec<Word>,
    varies: bool,
    /// For a variable, how many threads have it.
    owners: usize,
}

impl Column {
    /// Makes room for a word for each of `width` threads, or for one for all.
    fn reshape(&mut self, varies: bool, width: usize) -> &mut [Word] {
        let len = if varies { width } else { 1 };
        if self.words.len() < len {
            self.words.resize(len, 0);
        }
        self.varies = varies;
        &mut self.words[..len]
    }
}

/// A column is only read in lanes that were active when it was set, so the others hold anything.
#[derive(Default)]
pub struct Columns {
    all: Vec<Column>,
    /// The threads of the block.
    pub width: usize,
}

impl Columns {
    pub fn prepare(&mut self, count: usize) {
        self.all.resize_with(count.max(self.all.len()), Column::default);
    }

    pub fn operand(&self, column: usize) -> Operand<'_> {
        let Column { words, varies, .. } = &self.all[column];
        Operand { words, mask: if *varies { usize::MAX } else { 0 } }
    }

    pub fn set(&mut self, column: usize, word: Word) {
        self.all[column].reshape(false, 1)[0] = word;
    }

    /// Has `fill` set a column in some lanes: just in lane 0 if all would get the same, unless it `varies` anyway.
    pub fn compute<const N: usize>(
        &mut self,
        column: usize,
        operands: [usize; N],
        lanes: &[usize],
        mut varies: bool,
        fill: impl FnOnce(&mut [Word], [Operand<'_>; N], &[usize]),
    ) {
        let (mut result, mut read) = (take(&mut self.all[column]), [Operand { words: &[], mask: 0 }; N]);
        let mut index = 0;
        while index < N {
            read[index] = self.operand(operands[index]);
            varies |= !read[index].is_uniform();
            index += 1;
        }
        fill(result.reshape(varies, self.width), read, if varies { lanes } else { &[0] });
        self.all[column] = result;
    }

    /// Starts a variable for so many threads.
    pub fn declare(&mut self, column: usize, owners: usize) {
        self.set(column, 0);
        self.all[column].owners = owners;
    }

    pub fn copy(&mut self, from: usize, to: usize) {
        let (mut target, from) = (take(&mut self.all[to]), self.operand(from));
        let words = target.reshape(!from.is_uniform(), self.width);
        words.copy_from_slice(&from.words[..words.len()]);
        self.all[to] = target;
    }

    /// Sets a variable in some lanes, and keeps it in its other owners.
    pub fn assign(&mut self, from: usize, variable: usize, lanes: &[usize]) {
        if lanes.len() == self.all[variable].owners {
            return self.copy(from, variable);
        }
        let (mut target, from) = (take(&mut self.all[variable]), self.operand(from));
        let common = (!target.varies).then(|| target.words[0]);
        let words = target.reshape(true, self.width);
        common.into_iter().for_each(|word| words.fill(word));
        for_each!(lanes, |lane| words[lane] = word!(from, lane));
        self.all[variable] = target;
    }
}
