//! A vector clock that is cheap to copy and to merge, however many threads it speaks of.
//!
//! A million threads can hand their work over through one counter, so a clock is a persistent Patricia tree.
//! Clocks that descend from one another share most of their nodes, and a merge visits only the rest.

use std::rc::Rc;

/// Counts a launch's blocks, barriers and fences, from 1.
pub type Time = u64;

/// The neighbouring keys that share a leaf.
const LEAF: usize = 8;

/// The latest time known for each key, or 0.
#[derive(Clone, Default)]
pub struct Clock(Option<Rc<Node>>);

struct Node {
    /// What the keys below have in common.
    prefix: u64,
    /// The low bits that they do not.
    free: u64,
    content: Content,
}

enum Content {
    Leaf([Time; LEAF]),
    /// Split by the highest free bit.
    Halves([Rc<Node>; 2]),
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, key: u64) -> Time {
        let mut next = self.0.as_ref();
        while let Some(node) = next.filter(|node| node.holds(key)) {
            match &node.content {
                Content::Leaf(times) => return times[key as usize % LEAF],
                Content::Halves(halves) => next = Some(&halves[side(key, node.free)]),
            }
        }
        0
    }

    pub fn raise(&mut self, key: u64, time: Time) {
        let (free, mut times) = (LEAF as u64 - 1, [0; LEAF]);
        times[key as usize % LEAF] = time;
        self.merge(&Self(Some(Rc::new(Node { prefix: key & !free, free, content: Content::Leaf(times) }))));
    }

    pub fn merge(&mut self, other: &Self) {
        match (&mut self.0, &other.0) {
            (Some(ours), Some(theirs)) => absorb(ours, theirs),
            (ours @ None, theirs) => ours.clone_from(theirs),
            (_, None) => {}
        }
    }
}

impl Node {
    fn holds(&self, key: u64) -> bool {
        key & !self.free == self.prefix
    }
}

fn side(key: u64, free: u64) -> usize {
    usize::from(key & free > free >> 1)
}

fn latest(a: &[Time; LEAF], b: &[Time; LEAF]) -> [Time; LEAF] {
    std::array::from_fn(|index| a[index].max(b[index]))
}

/// [`union`], without copying the way down to `theirs` as far as no other clock shares it.
fn absorb(ours: &mut Rc<Node>, theirs: &Rc<Node>) {
    if let Some(node) = Rc::get_mut(ours).filter(|node| node.holds(theirs.prefix)) {
        match (&mut node.content, &theirs.content) {
            (Content::Leaf(own), Content::Leaf(other)) => return *own = latest(own, other),
            (Content::Halves(halves), _) if node.free > theirs.free => {
                return absorb(&mut halves[side(theirs.prefix, node.free)], theirs);
            }
            _ => {}
        }
    }
    *ours = union(theirs, ours);
}

/// Returns one of the two if it has all that the other has, which keeps later merges short.
fn union(a: &Rc<Node>, b: &Rc<Node>) -> Rc<Node> {
    if Rc::ptr_eq(a, b) {
        return a.clone();
    }
    let (a, b) = if a.free >= b.free { (a, b) } else { (b, a) };
    let mut free = a.free;
    let halves = match (&a.content, &b.content) {
        _ if !a.holds(b.prefix) => {
            free = u64::MAX >> (a.prefix ^ b.prefix).leading_zeros();
            (if a.prefix < b.prefix { [a, b] } else { [b, a] }).map(Rc::clone)
        }
        (Content::Leaf(first), Content::Leaf(second)) => {
            return match latest(first, second) {
                times if times == *first => a.clone(),
                times if times == *second => b.clone(),
                times => Rc::new(Node { prefix: a.prefix, free, content: Content::Leaf(times) }),
            };
        }
        (Content::Halves(first), Content::Halves(second)) if a.free == b.free => {
            [0, 1].map(|side| union(&first[side], &second[side]))
        }
        (Content::Halves(halves), _) => {
            let (mut halves, side) = (halves.clone(), side(b.prefix, free));
            halves[side] = union(&halves[side], b);
            halves
        }
        (Content::Leaf(_), Content::Halves(_)) => unreachable!("a leaf has the fewest free bits"),
    };
    let is_result = |node: &&Rc<Node>| matches!(&node.content, Content::Halves(own) if own.iter().zip(&halves).all(|(x, y)| Rc::ptr_eq(x, y)));
    [a, b]
        .into_iter()
        .find(is_result)
        .cloned()
        .unwrap_or_else(|| Rc::new(Node { prefix: a.prefix & !free, free, content: Content::Halves(halves) }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clocks_agree_with_plain_arrays() {
        let keys: [u64; 40] = std::array::from_fn(|index| (index as u64 / 4).pow(19) * 8 + index as u64 % 4);
        let mut clocks = vec![(Clock::default(), [0; 40]); 5];
        let mut seed = 1u64;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
            (seed >> 33) as usize % limit
        };
        for step in 0..2000 {
            let (other, key, time) = (clocks[below(5)].clone(), below(40), below(step + 1) as Time);
            let (clock, plain) = &mut clocks[below(5)];
            clock.raise(keys[key], time);
            plain[key] = plain[key].max(time);
            if below(4) == 0 {
                clock.merge(&other.0);
                *plain = std::array::from_fn(|index| plain[index].max(other.1[index]));
            }
            assert_eq!(keys.map(|key| clock.get(key)), *plain);
        }
    }
}
