//! Which names are local variables. Which variable a name means is left to rustc.

use std::collections::HashMap;

use syn::{Expr, Ident, ext::IdentExt};

use super::{Lowering, bare, self_variable};
use crate::syntax::same_hygiene;

#[derive(Clone)]
pub struct Binding {
    pub name: Ident,
    pub mutable: bool,
}

#[derive(Default)]
pub struct Scope {
    bindings: HashMap<String, Vec<Binding>>,
    /// The names in the order in which they were bound.
    order: Vec<Ident>,
}

impl Scope {
    pub fn bind(&mut self, name: &Ident, mutable: bool) {
        let binding = Binding { name: name.clone(), mutable };
        self.bindings.entry(name.unraw().to_string()).or_default().push(binding);
        self.order.push(name.clone());
    }

    /// How many variables are in scope, shadowed ones included.
    pub fn len(&self) -> usize {
        self.order.len()
    }

    /// All but the first `count` of them.
    pub fn since(&self, count: usize) -> &[Ident] {
        &self.order[count..]
    }

    fn all(&self, name: &str) -> &[Binding] {
        let name = if name == "self" { &self_variable().to_string() } else { name.trim_start_matches("r#") };
        self.bindings.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.all(name).last()
    }

    /// The variables that the name may mean: the latest, and those that hygiene may keep it from shadowing.
    pub fn namesakes(&self, name: &str) -> Vec<Binding> {
        let all = self.all(name);
        let is_visible = |&(index, binding): &(usize, &Binding)| {
            !all[index + 1..].iter().any(|later| same_hygiene(later.name.span(), binding.name.span()))
        };
        all.iter().enumerate().filter(is_visible).map(|(_, binding)| binding.clone()).collect()
    }
}

impl Lowering<'_> {
    /// Forgets the variables that `lower` binds.
    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.order.len();
        let result = lower(self);
        for name in self.scope.order.drain(outer..) {
            self.scope.bindings.get_mut(&name.unraw().to_string()).and_then(Vec::pop);
        }
        result
    }

    /// The variable that an expression names, if it is just that.
    pub(super) fn local(&self, expr: &Expr) -> Option<Ident> {
        let Expr::Path(syn::ExprPath { qself: None, path, .. }) = bare(expr) else {
            return None;
        };
        let name = path.get_ident()?;
        self.scope.get(&name.to_string())?;
        Some(if name == "self" { self_variable() } else { name.clone() })
    }
}
