//! Finds the loads that no thread can change the result of, as nothing writes their memory between the barriers
//! before and after them. All threads of a block that make such a load from one address get the same value.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::{
    ir::{self, AllocationId, AllocationKind, Expr, Function, Label, Stmt, ValueId},
    scalar::AtomicOp,
    signature::Passing,
};

/// The accesses that some thread may have made since the last barrier: a load, or with `None` a write.
type Accesses = BTreeSet<(AllocationId, Option<ValueId>)>;

/// The loads that nothing can write to between their two barriers.
pub fn stable_loads(function: &Function) -> HashSet<ValueId> {
    if !ir::contains(&function.body, &Stmt::is_barrier) {
        return HashSet::new();
    }
    let mut walk = Walk {
        function,
        exits: HashMap::new(),
        back_edges: HashMap::new(),
        all: Accesses::new(),
        raced: HashSet::new(),
    };
    loop {
        let before = walk.back_edges.clone();
        walk.block(&function.body, &mut Accesses::new());
        if walk.back_edges == before {
            break;
        }
    }
    let Walk { all, mut raced, .. } = walk;
    for &(id, load) in &all {
        match function[id].kind {
            AllocationKind::Shared | AllocationKind::Argument(_, Passing::Shared) => {}
            // A barrier does not hold other blocks back.
            AllocationKind::Table(_) | AllocationKind::Argument(..) if !all.contains(&(id, None)) => {}
            _ => raced.extend(load),
        }
    }
    all.into_iter().filter_map(|(_, load)| load).filter(|load| !raced.contains(load)).collect()
}

struct Walk<'a> {
    function: &'a Function,
    exits: HashMap<Label, Accesses>,
    back_edges: HashMap<Label, Accesses>,
    all: Accesses,
    raced: HashSet<ValueId>,
}

impl Walk<'_> {
    /// Other threads may take the other way at a branch, so both ways see the accesses of the first.
    fn block(&mut self, block: &[Stmt], open: &mut Accesses) {
        let function = self.function;
        for statement in block {
            match *statement {
                Stmt::Barrier(_) => open.clear(),
                Stmt::Store(address, value, _) => {
                    self.access(function.targets(address, function[value].ty, true), None, open)
                }
                Stmt::Let(value) => match function[value].expr {
                    Expr::Load(address) => {
                        self.access(function.targets(address, function[value].ty, false), Some(value), open)
                    }
                    Expr::Atomic(op, address, ..) if op != AtomicOp::Load => {
                        self.access(function.targets(address, function[value].ty, true), None, open);
                    }
                    _ => {}
                },
                Stmt::Exit { label, .. } => self.exits.entry(label).or_default().extend(open.iter()),
                Stmt::Region(ref region) => {
                    open.extend(self.back_edges.get(&region.label).into_iter().flatten());
                    self.block(&region.body, open);
                    if region.repeats {
                        self.back_edges.entry(region.label).or_default().append(open);
                    }
                    open.extend(self.exits.remove(&region.label).unwrap_or_default());
                }
                Stmt::If { .. } | Stmt::Guarded(_) => {
                    for inner in statement.blocks() {
                        let mut after = open.clone();
                        self.block(inner, &mut after);
                        open.append(&mut after);
                    }
                }
                _ => {}
            }
        }
    }

    fn access(&mut self, targets: Vec<AllocationId>, load: Option<ValueId>, open: &mut Accesses) {
        for id in targets {
            self.all.insert((id, load));
            if self.function[id].kind == AllocationKind::Local {
                continue;
            }
            open.insert((id, load));
            if open.contains(&(id, None)) {
                let loads = open.extract_if((id, Some(ValueId(0)))..=(id, Some(ValueId(u32::MAX))), |_| true);
                self.raced.extend(loads.filter_map(|(_, load)| load));
            }
        }
    }
}
