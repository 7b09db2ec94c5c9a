//! Lets an array share the memory of one that it is copied from or to, wherever no load could tell. The copy then goes.
//!
//! Each move of a value is a copy in the trace. Partial evaluation dissolves most, but not those of arrays in memory.

use std::collections::{HashMap, HashSet};

use super::dead_code;
use crate::{
    analysis::array_accesses::{self, Event, Span},
    ir::{Address, AllocationId, Expr, Function, Label, Stmt},
    scalar::{Op, Type, Word},
    signature::Site,
};

/// Trying a pair of arrays takes a pass over the events. This bounds all those passes together.
const MAX_STEPS: usize = 1 << 24;

/// Numbers the values anew if it changes anything. It leaves the loops of the copies behind, with nothing to do.
pub fn run(function: &mut Function) {
    let (sizes, events) = array_accesses::find(function);
    let own = (0..function.allocations.len() as u32).map(AllocationId);
    let mut homes = Homes(own.map(|array| (array, 0)).collect());
    let mut tried = HashSet::new();
    for event in &events {
        let &Event::Copy { from, to, .. } = event else { continue };
        let mut pair = [from, to].map(|span| homes.of(span));
        pair.sort_by_key(|span| (function[span.array].size, std::cmp::Reverse(span.array)));
        let ([guest, host], size) = (pair, sizes[&from.array]);
        let len = |array: AllocationId| (function[array].size / size) as Word;
        if let Some(start) = host.start.checked_sub(guest.start)
            && guest.array != host.array
            && start + len(guest.array) <= len(host.array)
            && tried.len() * events.len() < MAX_STEPS
            && tried.insert((guest.array, host.array, start))
            && homes.can_share(&events, [guest.array, host.array], start)
        {
            for home in homes.0.iter_mut().filter(|home| home.0 == guest.array) {
                *home = (host.array, home.1 + start);
            }
            let guest = function[guest.array].clone();
            let host = &mut function.allocations[host.array.0 as usize];
            host.name = if host.name.is_empty() { guest.name } else { host.name };
            host.types.extend(guest.types);
            host.types.sort();
            host.types.dedup();
        }
    }
    let elided = events.into_iter().flat_map(|event| match event {
        Event::Copy { from, to, stores } if homes.is_same(from, to) => stores,
        _ => 0..0,
    });
    let mut rewriter = Rewriter { elided: elided.collect(), homes: &homes, stores: 0 };
    if !rewriter.elided.is_empty() {
        let body = std::mem::take(&mut function.body);
        function.body = rewriter.block(function, body);
        dead_code::run(function);
        function.renumber();
    }
}

/// For each allocation, the one whose memory it uses, and where in that it starts.
struct Homes(Vec<(AllocationId, Word)>);

/// What two arrays would do to each other in one memory. Each has a bit for each piece of that.
#[derive(Clone, Copy, Default, PartialEq)]
struct State {
    /// It may have a value there.
    written: [u128; 2],
    /// The other may have overwritten that.
    lost: [u128; 2],
}

impl State {
    fn join(&mut self, other: Self) {
        for side in 0..2 {
            self.written[side] |= other.written[side];
            self.lost[side] |= other.lost[side];
        }
    }
}

impl Homes {
    fn of(&self, span: Span) -> Span {
        let (array, start) = self.0[span.array.0 as usize];
        Span { array, start: start + span.start, ..span }
    }

    fn is_same(&self, a: Span, b: Span) -> bool {
        let (a, b) = (self.of(a), self.of(b));
        (a.array, a.start) == (b.array, b.start)
    }

    /// Whether no load would find a value lost, if the first array were at `start` in the second.
    fn can_share(&self, events: &[Event], pair: [AllocationId; 2], start: Word) -> bool {
        let place = |span: Span| {
            let span = self.of(span);
            let side = pair.iter().position(|&array| array == span.array)?;
            let first = span.start + if side == 0 { start } else { 0 };
            Some((side, [first, first + span.len]))
        };
        let spans = events.iter().filter_map(|event| match *event {
            Event::Load(span) | Event::Store { to: span, .. } | Event::Copy { to: span, .. } => place(span),
            _ => None,
        });
        let mut cuts: Vec<_> = spans.flat_map(|(_, ends)| ends).collect();
        cuts.sort_unstable();
        cuts.dedup();
        if cuts.len() > u128::BITS as usize {
            return false;
        }
        let pieces = |span: Span| {
            let (side, ends) = place(span)?;
            let [first, end] = ends.map(|end| 1u128 << cuts.partition_point(|&cut| cut < end));
            Some((side, end - first))
        };
        let oldest = pair.map(|array| self.0.iter().position(|home| home.0 == array).unwrap_or(0));

        let (mut passes, mut ends) = (HashMap::<Label, State>::new(), HashMap::<Label, State>::new());
        loop {
            let (mut now, known) = (State::default(), passes.clone());
            for event in events {
                let (to, is_whole, changes) = match *event {
                    Event::Load(span)
                        if pieces(span).is_some_and(|(side, bits)| now.lost[side] & bits != 0) =>
                    {
                        return false;
                    }
                    Event::Store { to, is_whole } => (to, is_whole, true),
                    Event::Copy { from, to, .. } if !self.is_same(from, to) => {
                        (to, true, place(from).map(|place| place.1) != place(to).map(|place| place.1))
                    }
                    _ => {
                        follow(event, &mut now, [&mut passes, &mut ends], oldest);
                        continue;
                    }
                };
                let Some((side, bits)) = pieces(to) else { continue };
                now.lost[1 - side] |= if changes { now.written[1 - side] & bits } else { 0 };
                now.lost[side] &= if is_whole { !bits } else { !0 };
                now.written[side] |= bits;
            }
            if passes == known {
                return true;
            }
        }
    }
}

/// Takes a state along the control flow. Code that is not reached has the empty state.
fn follow(
    event: &Event,
    now: &mut State,
    [passes, ends]: [&mut HashMap<Label, State>; 2],
    oldest: [usize; 2],
) {
    match *event {
        Event::Pass(label, first_new) => {
            now.join(passes.get(&label).copied().unwrap_or_default());
            for side in (0..2).filter(|&side| oldest[side] >= first_new.0 as usize) {
                (now.written[side], now.lost[side]) = (0, 0);
            }
        }
        Event::Repeat(label) => passes.entry(label).or_default().join(std::mem::take(now)),
        Event::Exit(label, is_sure) => {
            ends.entry(label).or_default().join(if is_sure { std::mem::take(now) } else { *now })
        }
        Event::End(label) => now.join(ends.remove(&label).unwrap_or_default()),
        _ => {}
    }
}

struct Rewriter<'a> {
    homes: &'a Homes,
    /// The numbers of the stores to drop, and how many stores have come so far.
    elided: HashSet<usize>,
    stores: usize,
}

impl Rewriter<'_> {
    fn block(&mut self, function: &mut Function, block: Vec<Stmt>) -> Vec<Stmt> {
        let mut out = Vec::new();
        for mut statement in block {
            match &mut statement {
                &mut Stmt::Let(value) if let Expr::Load(address) = function[value].expr => {
                    let address = self.address(function, address, function[value].site, &mut out);
                    function.values[value.0 as usize].expr = Expr::Load(address);
                }
                Stmt::Store(address, _, site) => {
                    self.stores += 1;
                    if self.elided.contains(&(self.stores - 1)) {
                        continue;
                    }
                    *address = self.address(function, *address, site, &mut out);
                }
                Stmt::Region(region) => region.body = self.block(function, std::mem::take(&mut region.body)),
                _ => {}
            }
            out.push(statement);
        }
        out
    }

    fn address(&self, function: &mut Function, address: Address, site: Site, out: &mut Vec<Stmt>) -> Address {
        let Expr::Allocation(array) = function[address.allocation].expr else { return address };
        let (home, start) = self.homes.0[array.0 as usize];
        if home == array {
            return address;
        }
        let offset = match function.constant(address.offset) {
            _ if start == 0 => address.offset,
            Some(word) => function.add(Expr::Const(word.wrapping_add(start)), Type::U64, site),
            None => {
                let start = function.add(Expr::Const(start), Type::U64, site);
                let sum = function.add(Expr::Binary(Op::Add, address.offset, start), Type::U64, site);
                out.push(Stmt::Let(sum));
                sum
            }
        };
        Address { allocation: function.add(Expr::Allocation(home), Type::U32, site), offset }
    }
}
