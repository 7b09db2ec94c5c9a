//! From a kind to a random tree of that kind.

use std::{collections::BTreeMap, rc::Rc};

use fastrand::Rng;

use crate::{
    grammar::{self, Hole, Kind, Piece, RULES, Rule, SIGNED, Types, UNSIGNED},
    tree::{Node, Part},
};

/// The kinds that hold statements, and so get most of a rule's budget.
const LARGE: [&str; 6] = ["block", "statement", "phases", "phase", "effect", "work"];

/// What one use of a rule has decided so far.
#[derive(Clone, Default)]
struct Bindings {
    types: Types,
    names: BTreeMap<char, String>,
}

/// A rule that applies at some place.
#[derive(Clone)]
struct Visible {
    rule: &'static Rule,
    kind: Kind,
    /// For a rule that a hole added: the node that has the hole, and its bindings.
    origin: Option<Rc<(usize, Bindings)>>,
}

pub struct Expander {
    pub rng: Rng,
    /// The type variables that are the same throughout the kernel.
    pub fixed: Types,
    /// The types to prefer, so that variables and slices get used.
    pub palette: Vec<&'static str>,
    /// The last number that a node or a name took.
    pub count: usize,
}

impl Expander {
    /// A tree with about `budget` rules that are not leaves, and none with a `hidden` tag.
    pub fn tree(&mut self, kind: &'static str, hidden: &[&str], budget: usize) -> Node {
        let rules = RULES.iter().filter(|rule| !hidden.iter().any(|tag| rule.has(tag)));
        let scope: Vec<_> =
            rules.map(|rule| Visible { rule, kind: rule.kind.clone(), origin: None }).collect();
        self.node(&Kind::parse(kind), &scope, budget).expect("the grammar has a rule for each kernel")
    }

    /// `None` if there is no such thing here, as with a place of a type that no variable has.
    fn node(&mut self, kind: &Kind, scope: &[Visible], budget: usize) -> Option<Node> {
        let mut choices = Vec::new();
        for visible in scope {
            let is_leaf = visible.rule.tags.contains(&"leaf");
            if let Some(types) = visible.kind.unify(kind, &self.fixed).filter(|_| is_leaf || budget > 0) {
                // A leaf wastes the rest of the budget.
                let weight = visible.rule.weight * if is_leaf { 4 } else { 4 * budget.min(16).pow(2) as u32 };
                choices.push((weight, visible, types));
            }
        }
        while !choices.is_empty() {
            let mut ticket = self.rng.u32(..choices.iter().map(|choice| choice.0).sum::<u32>());
            let is_drawn =
                |choice: &(u32, _, _)| ticket.checked_sub(choice.0).map(|rest| ticket = rest).is_none();
            let (_, visible, types) = choices.swap_remove(choices.iter().position(is_drawn)?);
            let bindings = visible
                .origin
                .as_ref()
                .map_or(Bindings { types, ..Bindings::default() }, |origin| origin.1.clone());
            // Another attempt may pick types for which the holes can be filled.
            for _ in 0..if LARGE.contains(&kind.0[0]) { 4 } else { 1 } {
                if let Some(node) = self.apply(kind, visible, bindings.clone(), scope, budget) {
                    return Some(node);
                }
            }
        }
        None
    }

    fn apply(
        &mut self,
        kind: &Kind,
        Visible { rule, origin, .. }: &Visible,
        mut bindings: Bindings,
        scope: &[Visible],
        budget: usize,
    ) -> Option<Node> {
        self.count += 1;
        let needs = origin.iter().map(|origin| origin.0).collect();
        let mut node = Node { id: self.count, kind: kind.clone(), needs, parts: Vec::new() };
        let is_free = rule.tags.contains(&"leaf") || rule.tags.contains(&"free");
        let mut budgets = self.share(rule, budget - usize::from(!is_free)).into_iter();
        for piece in &rule.template {
            let text = match piece {
                Piece::Text(texts) => texts[self.rng.usize(..texts.len())].to_owned(),
                Piece::Type(letter) => self.ty(*letter, &mut bindings.types).to_owned(),
                Piece::Name(letter) => self.name(*letter, &mut bindings),
                Piece::Hole(hole) => {
                    let child = self.fill(hole, node.id, &mut bindings, scope, budgets.next()?)?;
                    let Some(alias) = hole.alias else {
                        node.parts.push(Part::Child(child));
                        continue;
                    };
                    // Text that is repeated cannot shrink.
                    child.visit(&mut |inner| node.needs.extend(&inner.needs));
                    bindings.names.entry(alias).insert_entry(child.to_string()).get().clone()
                }
            };
            node.parts.push(Part::Text(text));
        }
        Some(node)
    }

    fn fill(
        &mut self,
        hole: &'static Hole,
        parent: usize,
        bindings: &mut Bindings,
        scope: &[Visible],
        budget: usize,
    ) -> Option<Node> {
        let kind = self.kind(&hole.kind, &mut bindings.types);
        if hole.hidden.is_empty() && hole.added.is_empty() {
            return self.node(&kind, scope, budget);
        }
        let is_kept = |visible: &&Visible| !hole.hidden.iter().any(|tag| visible.rule.has(tag));
        let mut scope: Vec<_> = scope.iter().filter(is_kept).cloned().collect();
        for rule in &hole.added {
            let kind = self.kind(&rule.kind, &mut bindings.types);
            scope.push(Visible { rule, kind, origin: Some(Rc::new((parent, bindings.clone()))) });
        }
        self.node(&kind, &scope, budget)
    }

    /// Deals the budget out to the rule's holes.
    fn share(&mut self, rule: &Rule, budget: usize) -> Vec<usize> {
        let mut tickets = Vec::new();
        for (index, hole) in rule.holes().enumerate() {
            let count = if LARGE.contains(&hole.kind.0[0]) { 3 + self.rng.usize(..6) } else { 1 };
            tickets.extend([index].repeat(count));
        }
        let mut budgets = vec![0; rule.holes().count()];
        for index in (0..budget).filter_map(|_| self.rng.choice(&tickets)) {
            budgets[*index] += 1;
        }
        budgets
    }

    fn name(&mut self, letter: char, bindings: &mut Bindings) -> String {
        self.count += 1;
        bindings.names.entry(letter).or_insert_with(|| format!("{letter}{}_", self.count)).clone()
    }

    fn kind(&mut self, pattern: &Kind, types: &mut Types) -> Kind {
        Kind(
            pattern
                .0
                .iter()
                .map(|&word| grammar::variable(word).map_or(word, |v| self.ty(v, types)))
                .collect(),
        )
    }

    fn ty(&mut self, letter: char, types: &mut Types) -> &'static str {
        if let Some(known) = types.get(&letter) {
            return known;
        }
        let all = grammar::range(letter).concat();
        let twin = |other, of: [&str; 6]| of.iter().position(|ty| Some(ty) == types.get(&other));
        let index = match letter {
            'U' => twin('S', SIGNED),
            'S' => twin('U', UNSIGNED),
            _ => None,
        };
        let preferred: Vec<_> = self.palette.iter().copied().filter(|ty| all.contains(ty)).collect();
        let pool = if preferred.is_empty() || self.rng.u32(..6) == 0 { &all } else { &preferred };
        let ty = index.map_or_else(|| pool[self.rng.usize(..pool.len())], |index| all[index]);
        types.insert(letter, ty);
        ty
    }
}
