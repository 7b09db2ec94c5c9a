//! The variables and exits of each region, and how long each value lives.

use rustc_hash::FxHashMap;

use crate::{
    ir::{Expr, Function, Label, Stmt, ValueId},
    scalar::{Op, Word},
    signature::Site,
};

#[derive(Clone, Default)]
pub struct RegionInfo {
    /// The variables that the ways to its end set.
    pub results: Vec<ValueId>,
    /// A loop's variables, which each pass sets for the next.
    pub carried: Vec<ValueId>,
    /// The regions, of itself and those around it, that exits in it lead to.
    pub targets: Vec<Label>,
}

pub struct Barrier {
    /// The index of its statement and of each region around that, from the outside in.
    pub path: Vec<usize>,
    pub site: Site,
    position: usize,
}

/// Statements are numbered in the order of the text.
#[derive(Default)]
pub struct Structure {
    regions: Vec<RegionInfo>,
    pub barriers: Vec<Barrier>,
    /// For each value, where it is defined and after where it is dead.
    lives: Vec<(usize, usize)>,
    /// The start and the end of each loop that has no other inside it.
    inner_loops: Vec<(usize, usize)>,
    /// Each use, by its position.
    uses: Vec<(usize, ValueId)>,
    /// What a pass adds to each variable of a loop, where that is a constant.
    pub steps: FxHashMap<ValueId, Word>,
    pub statements: usize,
}

impl std::ops::Index<Label> for Structure {
    type Output = RegionInfo;

    fn index(&self, label: Label) -> &RegionInfo {
        &self.regions[label.0 as usize]
    }
}

struct Open {
    label: Label,
    start: usize,
    /// For a loop, the values from before it that it uses.
    imports: Option<Vec<ValueId>>,
}

impl Structure {
    pub fn of(function: &Function) -> Self {
        let regions = vec![RegionInfo::default(); function.unused_label().0 as usize];
        let mut this = Self { regions, lives: vec![(0, 0); function.values.len()], ..Self::default() };
        this.block(function, &function.body, &mut Vec::new(), &mut Vec::new());
        this
    }

    fn block(&mut self, function: &Function, block: &[Stmt], open: &mut Vec<Open>, path: &mut Vec<usize>) {
        for (index, statement) in block.iter().enumerate() {
            self.statements += 1;
            for value in
                function.operands(statement).into_iter().filter(|&value| !function[value].expr.is_leaf())
            {
                let life = &mut self.lives[value.0 as usize];
                life.1 = life.1.max(self.statements);
                let outermost =
                    open.iter_mut().filter(|open| open.start > life.0).find_map(|open| open.imports.as_mut());
                outermost.into_iter().for_each(|imports| imports.push(value));
                self.uses.push((self.statements, value));
            }
            path.push(index);
            match *statement {
                Stmt::Let(value) if function[value].expr != Expr::Phi => {
                    self.lives[value.0 as usize].0 = self.statements
                }
                Stmt::Assign(ref moves) => {
                    let innermost = open.last().map(|open| (open.label, open.imports.is_some()));
                    let (label, is_carried) = match block.get(index + 1) {
                        Some(&Stmt::Exit { label, .. }) => (label, false),
                        Some(Stmt::Region(region)) => (region.label, true),
                        _ => innermost.expect("an assignment belongs to a region"),
                    };
                    let info = &mut self.regions[label.0 as usize];
                    let known = if is_carried { &mut info.carried } else { &mut info.results };
                    known.extend(moves.iter().map(|&(phi, _)| phi));
                    known.sort_unstable();
                    known.dedup();
                }
                Stmt::Exit { label, .. } => {
                    for open in
                        &open[open.iter().rposition(|open| open.label == label).expect("it is open")..]
                    {
                        let targets = &mut self.regions[open.label.0 as usize].targets;
                        targets.extend((!targets.contains(&label)).then_some(label));
                    }
                }
                Stmt::Barrier(site) => {
                    self.barriers.push(Barrier { path: path.clone(), site, position: self.statements })
                }
                Stmt::Region(ref region) => {
                    let (start, loops) = (self.statements, self.inner_loops.len());
                    if let (true, Some(Stmt::Assign(next))) = (region.repeats, region.body.last()) {
                        for &(phi, next) in next {
                            self.lives[phi.0 as usize].0 = start;
                            if let Expr::Binary(Op::Add, from, step) = function[next].expr
                                && from == phi
                            {
                                self.steps.extend(function.constant(step).map(|step| (phi, step)));
                            }
                        }
                    }
                    open.push(Open { label: region.label, start, imports: region.repeats.then(Vec::new) });
                    self.block(function, &region.body, open, path);
                    self.statements += 1;
                    for value in open.pop().and_then(|open| open.imports).into_iter().flatten() {
                        self.lives[value.0 as usize].1 = self.statements;
                    }
                    for result in &self.regions[region.label.0 as usize].results {
                        self.lives[result.0 as usize].0 = self.statements;
                    }
                    self.inner_loops.extend(
                        (region.repeats && loops == self.inner_loops.len())
                            .then_some((start, self.statements)),
                    );
                }
                _ => {}
            }
            path.pop();
        }
    }

    pub fn is_used(&self, value: ValueId) -> bool {
        self.lives[value.0 as usize].1 > 0
    }

    /// The values that are defined before a barrier and used after it.
    pub fn live_at(&self, barrier: &Barrier) -> impl Iterator<Item = ValueId> {
        let is_live =
            |&(_, &(start, end)): &(_, &(usize, usize))| start < barrier.position && barrier.position < end;
        self.lives.iter().enumerate().filter(is_live).map(|(index, _)| ValueId(index as u32))
    }

    /// The most that is live at once of what an innermost loop uses, or of what the function does if it has no loop.
    pub fn pressure(&self, weight: impl Fn(ValueId) -> usize) -> usize {
        let whole = [(0, self.statements)];
        let pressure = |&(start, end): &(usize, usize)| {
            let uses = &self.uses[self.uses.partition_point(|&(at, _)| at < start)..];
            let mut used: Vec<_> =
                uses.iter().take_while(|&&(at, _)| at <= end).map(|&(_, value)| value).collect();
            used.sort_unstable();
            used.dedup();
            let mut changes = vec![0; end - start + 1];
            for value in used {
                let (born, dead) = self.lives[value.0 as usize];
                changes[born.clamp(start, end) - start] += weight(value) as isize;
                changes[dead.clamp(start, end) - start] -= weight(value) as isize;
            }
            let totals = changes
                .into_iter()
                .scan(0, |total, change| Some(*total + change).inspect(|&next| *total = next));
            totals.max().unwrap_or(0) as usize
        };
        (if self.inner_loops.is_empty() { &whole[..] } else { &self.inner_loops })
            .iter()
            .map(pressure)
            .max()
            .unwrap_or(0)
    }
}
