//! Walks over nested statements.

use super::Stmt;

impl Stmt {
    /// The blocks directly inside it, with empty ones to make up two.
    pub fn blocks(&self) -> [&[Stmt]; 2] {
        match self {
            Stmt::Region(region) => [&region.body, &[]],
            Stmt::Guarded(body) => [body, &[]],
            Stmt::If { then, otherwise, .. } => [then, otherwise],
            _ => [&[], &[]],
        }
    }

    /// As [`blocks`](Self::blocks), to change them.
    pub fn blocks_mut(&mut self) -> Vec<&mut Vec<Stmt>> {
        match self {
            Stmt::Region(region) => vec![&mut region.body],
            Stmt::Guarded(body) => vec![body],
            Stmt::If { then, otherwise, .. } => vec![then, otherwise],
            _ => Vec::new(),
        }
    }
}

/// Calls `each` on every statement, in program order.
pub fn visit<'a>(block: &'a [Stmt], each: &mut impl FnMut(&'a Stmt)) {
    for statement in block {
        each(statement);
        statement.blocks().into_iter().for_each(|inner| visit(inner, each));
    }
}

/// Calls `each` on every block, inner ones first.
pub fn visit_blocks(block: &mut Vec<Stmt>, each: &mut impl FnMut(&mut Vec<Stmt>)) {
    for inner in block.iter_mut().flat_map(Stmt::blocks_mut) {
        visit_blocks(inner, each);
    }
    each(block);
}

/// Whether any statement passes a test, at any depth.
pub fn contains(block: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    block
        .iter()
        .any(|statement| test(statement) || statement.blocks().iter().any(|inner| contains(inner, test)))
}

/// Whether regions nest so little that a walk may recurse on the stack of the thread that launches.
pub fn is_shallow(block: &[Stmt]) -> bool {
    fn nesting(block: &[Stmt]) -> usize {
        let regions = block.iter().filter(|statement| matches!(statement, Stmt::Region(_)));
        regions.map(|region| 1 + nesting(region.blocks()[0])).max().unwrap_or(0)
    }
    nesting(block) <= 100
}
