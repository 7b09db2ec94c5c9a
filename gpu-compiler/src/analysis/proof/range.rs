//! Evenly spaced sets of integers, and arithmetic on them.

use crate::scalar::{Op, Type, Word};

/// The numbers `low`, `low + step`, and so on up to `high`. They are mathematical integers: nothing wraps
/// until [`wrapped`](Self::wrapped) says so.
///
/// The step is what shows that `start + 31 < n` in a loop over `(0..n).step_by(32)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
    /// 0 if there is just one number.
    step: i128,
}

/// Far past every type, and far enough below `i128::MAX` that sums of two are safe.
const LIMIT: i128 = 1 << 100;

fn gcd(mut a: i128, mut b: i128) -> i128 {
    while b > 1 {
        (a, b) = (b, a % b);
    }
    if b == 1 { 1 } else { a }
}

impl Range {
    /// The result of an operation that this module knows nothing of.
    pub const UNKNOWN: Self = Self::new(-LIMIT, LIMIT);

    pub const fn new(low: i128, high: i128) -> Self {
        Self::stepping(low, high, 1)
    }

    const fn stepping(low: i128, high: i128, step: i128) -> Self {
        Self { low, high, step: if low == high { 0 } else { step } }
    }

    pub const fn exactly(number: i128) -> Self {
        Self::new(number, number)
    }

    pub const fn of_word(word: Word, ty: Type) -> Self {
        Self::exactly(if ty.is_signed() { word as i64 as i128 } else { word as i128 })
    }

    /// All values of an integer type, or of `bool`.
    pub const fn of_type(ty: Type) -> Self {
        match ty {
            Type::Bool => Self::new(0, 1),
            _ => Self::new(Self::of_word(ty.min_word(), ty).low, Self::of_word(ty.max_word(), ty).low),
        }
    }

    pub fn only(self) -> Option<i128> {
        (self.step == 0).then_some(self.low)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn join(self, other: Self) -> Self {
        let step = gcd((self.low - other.low).abs(), gcd(self.step, other.step));
        Self::stepping(self.low.min(other.low), self.high.max(other.high), step)
    }

    /// Keeps the numbers from `low` to `high`, if there are any.
    pub fn clip(self, low: i128, high: i128) -> Option<Self> {
        let steps = |distance: i128| match self.step {
            _ if distance <= 0 => 0,
            0 | 1 => distance,
            step => (distance + step - 1) / step * step,
        };
        let (low, high) = (self.low + steps(low - self.low), self.high - steps(self.high - high));
        (low <= high).then(|| Self::stepping(low, high, self.step))
    }

    /// At least the numbers that are in both.
    pub fn meet(self, other: Self) -> Option<Self> {
        let (sparse, dense) = if self.step < other.step { (other, self) } else { (self, other) };
        sparse.clip(dense.low, dense.high)
    }

    /// Both ranges, with the ends at which `next` sticks out moved as far as `bounds` allow.
    pub fn widen(self, next: Self, bounds: Self) -> Self {
        let Self { mut low, mut high, step } = self.join(next);
        if low < self.low {
            low -= (low - bounds.low).max(0) / step * step;
        }
        if high > self.high {
            high += (bounds.high - high).max(0) / step * step;
        }
        Self::stepping(low, high, step)
    }

    /// What the numbers become in a type.
    pub fn wrapped(self, ty: Type) -> Self {
        let all = Self::of_type(ty);
        if self.is_within(all) {
            return self;
        }
        let modulus = all.high - all.low + 1;
        let shifted = self.sub(Self::exactly((self.low - all.low).div_euclid(modulus) * modulus));
        if shifted.is_within(all) { shifted } else { all }
    }

    pub fn add(self, other: Self) -> Self {
        Self::stepping(self.low + other.low, self.high + other.high, gcd(self.step, other.step))
    }

    pub fn sub(self, other: Self) -> Self {
        self.add(Self { low: -other.high, high: -other.low, ..other })
    }

    pub fn mul(self, other: Self) -> Self {
        let size = |range: Self| range.low.abs().max(range.high.abs());
        if size(self).saturating_mul(size(other)) >= LIMIT {
            return Self::UNKNOWN;
        }
        let across = gcd(self.step * other.low.abs(), other.step * self.low.abs());
        Self { step: gcd(self.step * other.step, across), ..self.corners(other, |a, b| a * b) }
    }

    /// The range of a function that is monotonic in each operand.
    fn corners(self, other: Self, function: impl Fn(i128, i128) -> i128) -> Self {
        let [a, b] = [other.low, other.high].map(|right| function(self.low, right));
        let [c, d] = [other.low, other.high].map(|right| function(self.high, right));
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    /// The results of an operation on integers of type `ty`, before they wrap.
    pub fn binary(op: Op, ty: Type, a: Self, b: Self) -> Self {
        let ones = |high: i128| Self::new(0, (high as u128 + 1).next_power_of_two() as i128 - 1);
        let counts = Self::new(0, i128::from(ty.bits()) - 1);
        let count = || if b.is_within(counts) { b } else { counts };
        match op {
            Op::Add => a.add(b),
            Op::Sub => a.sub(b),
            Op::Mul => a.mul(b),
            Op::Shl => a.mul(Self::new(1 << count().low, 1 << count().high)),
            Op::Shr => a.corners(count(), |a, count| a >> count),
            Op::Min => a.corners(b, i128::min),
            Op::Max => a.corners(b, i128::max),
            // A check has ruled out a divisor of 0.
            Op::Div if b.low >= 0 => a.corners(b, |a, b| a / b.max(1)),
            Op::Rem if a.low >= 0 && a.high < b.low => a,
            Op::Rem if b.low >= 0 => {
                let most = (b.high - 1).max(0);
                Self::new(a.low.clamp(-most, 0), a.high.clamp(0, most))
            }
            Op::BitAnd | Op::BitOr | Op::BitXor if a.step == 0 && b.step == 0 => Self::exactly(match op {
                Op::BitAnd => a.low & b.low,
                Op::BitOr => a.low | b.low,
                _ => a.low ^ b.low,
            }),
            Op::BitAnd if a.low >= 0 || b.low >= 0 => {
                let most = [a, b].iter().filter(|side| side.low >= 0).map(|side| side.high).min();
                let step = b.only().filter(|&mask| mask != 0).map_or(1, |mask| 1 << mask.trailing_zeros());
                Self::stepping(0, most.unwrap_or(0) / step * step, step)
            }
            Op::BitOr if a.low >= 0 && b.low >= 0 => {
                Self::new(a.low.max(b.low), ones(a.high | b.high).high.min(a.high + b.high))
            }
            Op::BitXor if a.low >= 0 && b.low >= 0 => {
                Self::new(0, ones(a.high | b.high).high.min(a.high + b.high))
            }
            _ => Self::UNKNOWN,
        }
    }

    /// As [`binary`](Self::binary), for one operand.
    pub fn unary(op: Op, ty: Type, a: Self) -> Self {
        match op {
            Op::Neg => Self::exactly(0).sub(a),
            Op::Not => Self::exactly(if ty.is_signed() { -1 } else { Self::of_type(ty).high }).sub(a),
            Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros => Self::new(0, ty.bits().into()),
            _ => Self::UNKNOWN,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scalar::eval;

    fn members(range: Range) -> impl Iterator<Item = i128> {
        (range.low..=range.high).step_by(range.step.max(1) as usize)
    }

    fn has(range: Range, number: i128) -> bool {
        range.clip(number, number).is_some()
    }

    /// Short ranges around the places where a type's arithmetic changes.
    fn samples(ty: Type) -> Vec<Range> {
        let all = Range::of_type(ty);
        let lows = [all.low, -9, -1, 0, 1, 6, 31, all.high / 2, all.high - 6];
        let shapes = [(0, 1), (2, 1), (2, 3), (1, 64)];
        lows.into_iter()
            .flat_map(|low| shapes.map(|(count, step)| Range::stepping(low, low + count * step, step)))
            .filter(|range| range.is_within(all))
            .collect()
    }

    #[test]
    fn every_result_is_in_its_range() {
        use Op::*;
        for ty in [Type::U8, Type::I8, Type::U64, Type::I64] {
            let samples = samples(ty);
            for (&a, &b) in samples.iter().flat_map(|a| samples.iter().map(move |b| (a, b))) {
                for (x, y) in members(a).flat_map(|x| members(b).map(move |y| (x, y))) {
                    let check = |op, range: Range, word| {
                        let result = Range::of_word(word, ty).low;
                        assert!(has(range.wrapped(ty), result), "{op:?} of {a:?} and {b:?} gives {result}");
                    };
                    for op in [Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr, Min, Max, MulHigh] {
                        if y != 0 || !matches!(op, Div | Rem) {
                            check(
                                op,
                                Range::binary(op, ty, a, b),
                                eval::binary(op, ty, x as Word, y as Word),
                            );
                        }
                    }
                    for op in [Neg, Not, CountOnes, LeadingZeros, TrailingZeros] {
                        check(op, Range::unary(op, ty, a), eval::unary(op, ty, x as Word));
                    }
                    for both in [a.join(b), a.widen(b, Range::of_type(ty))] {
                        assert!(has(both, x) && has(both, y), "{both:?} does not hold {a:?} and {b:?}");
                    }
                    assert!(x != y || a.meet(b).is_some_and(|common| has(common, x)), "{a:?} meets {b:?}");
                }
            }
        }
    }

    #[test]
    fn a_bound_is_rounded_to_the_step() {
        let starts = Range::exactly(0).widen(Range::exactly(32), Range::of_type(Type::U64));
        assert_eq!(starts.clip(0, 1023).map(|range| range.high), Some(992));
    }
}
