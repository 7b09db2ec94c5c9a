//! The variables that a pattern binds.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{
    Expr, Ident, Pat, PatIdent, Type,
    ext::IdentExt,
    visit::Visit,
    visit_mut::{self, VisitMut},
};

use super::{Lowering, Pair, pattern::Subject};
use crate::names;

/// A variable of a pattern. It has a hidden name until the pattern has matched.
struct Bound {
    binding: PatIdent,
    hidden: Ident,
    witness: Ident,
}

pub struct Bindings {
    variables: Vec<Bound>,
    pub refutable: bool,
}

impl Bindings {
    /// The statement that gives a variable its value from `place`. rustc reports a name that only some
    /// alternatives bind.
    pub fn assignment(&self, name: &Ident, place: &Ident, m: &Ident, span: Span) -> Option<TokenStream> {
        let Bound { hidden, witness, .. } =
            self.variables.iter().find(|bound| bound.binding.ident.unraw() == name.unraw())?;
        Some(quote_spanned!(span=> __gpu::assign(__gpu::adjust(#place, #witness, #m), #hidden, #m);))
    }
}

/// The bindings of a pattern that may fail.
pub fn all_in(pattern: &Pat) -> Vec<PatIdent> {
    Names::of(pattern, true).found
}

/// A pattern that is just a name.
pub fn simple(pattern: &Pat) -> Option<&PatIdent> {
    match pattern {
        Pat::Ident(binding @ PatIdent { by_ref: None, subpat: None, .. }) => Some(binding),
        _ => None,
    }
}

/// Where a pattern may fail, a lone capitalised name is a constant or a variant.
pub fn binds(binding: &PatIdent, refutable: bool) -> bool {
    let marked = binding.by_ref.is_some() || binding.mutability.is_some() || binding.subpat.is_some();
    marked || !refutable || !names::is_capitalised(&binding.ident)
}

/// Finds a pattern's bindings.
struct Names {
    refutable: bool,
    found: Vec<PatIdent>,
    binds_in_alternatives: bool,
}

impl Names {
    fn of(pattern: &Pat, refutable: bool) -> Self {
        let mut names = Self { refutable, found: Vec::new(), binds_in_alternatives: false };
        names.visit_pat(pattern);
        names
    }
}

impl Visit<'_> for Names {
    fn visit_pat_ident(&mut self, binding: &PatIdent) {
        if binds(binding, self.refutable) {
            self.found.push(binding.clone());
        }
        syn::visit::visit_pat_ident(self, binding);
    }

    fn visit_pat_or(&mut self, alternatives: &syn::PatOr) {
        // All alternatives bind the same names.
        let (before, outer) = (self.found.len(), std::mem::replace(&mut self.refutable, true));
        alternatives.cases.iter().take(1).for_each(|first| self.visit_pat(first));
        self.binds_in_alternatives |= self.found.len() > before;
        self.refutable = outer;
    }

    fn visit_expr(&mut self, _: &Expr) {}
}

/// Rewrites `name` as `name @ _`, which rustc accepts only as a binding.
struct ProveBindings(bool);

impl VisitMut for ProveBindings {
    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        visit_mut::visit_pat_ident_mut(self, binding);
        if binds(binding, self.0) && binding.subpat.is_none() {
            binding.subpat = Some((Default::default(), Box::new(syn::parse_quote!(_))));
        }
    }

    fn visit_pat_or_mut(&mut self, alternatives: &mut syn::PatOr) {
        visit_mut::visit_pat_or_mut(&mut Self(true), alternatives);
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token = Some(Default::default());
        visit_mut::visit_field_pat_mut(self, field);
    }
}

/// A pattern's alternatives, as far as they bind: a guard is tried for each that matches.
pub fn alternatives(pattern: &Pat) -> Vec<Pat> {
    struct Choose(usize, Option<usize>);

    impl VisitMut for Choose {
        fn visit_pat_mut(&mut self, pattern: &mut Pat) {
            match &*pattern {
                _ if self.1.is_some() => {}
                Pat::Or(or) if Names::of(pattern, true).binds_in_alternatives => {
                    self.1 = Some(or.cases.len());
                    *pattern = or.cases[self.0].clone();
                }
                _ => visit_mut::visit_pat_mut(self, pattern),
            }
        }
    }

    let choose = |index| {
        let (mut chosen, mut choose) = (pattern.clone(), Choose(index, None));
        choose.visit_pat_mut(&mut chosen);
        (chosen, choose.1)
    };
    match choose(0).1 {
        Some(count) => (0..count).flat_map(|index| alternatives(&choose(index).0)).collect(),
        None => vec![pattern.clone()],
    }
}

impl Lowering<'_> {
    /// Makes the variables of a pattern. The probe matches the pattern as it was written.
    pub(super) fn declare_bindings(
        &mut self,
        pattern: &Pat,
        subject: &Subject,
        refutable: bool,
    ) -> (Pair, Bindings) {
        let (Names { found, .. }, whole) = (Names::of(pattern, refutable), &subject.witness);
        let mut proven = pattern.clone();
        ProveBindings(refutable).visit_pat_mut(&mut proven);
        let mut pair = Pair::new(quote!(let (#proven) = *#whole.by_ref() else { loop {} };), quote!());
        let variables = found.into_iter().map(|binding| self.declare_binding(binding, &mut pair)).collect();
        (pair, Bindings { variables, refutable })
    }

    fn declare_binding(&mut self, binding: PatIdent, pair: &mut Pair) -> Bound {
        let (name, span) = (&binding.ident, binding.ident.span());
        let (hidden, witness, slot) = (self.name("bound"), self.witness(span), self.slot(span));
        let (m, text) = (&self.m, self.variable_name(name));
        pair.extend(Pair::new(
            quote_spanned!(span=> #witness.behind(&#name);),
            quote_spanned!(span=> let #hidden = __gpu::variable(#witness, #slot, #text, #m);),
        ));
        Bound { binding, hidden, witness }
    }

    /// `let pattern: ty;`
    pub(super) fn bind_nothing(&mut self, pattern: &Pat, ty: Option<&Type>) -> Pair {
        let ty = ty.map(|ty| quote!(: #ty));
        let mut pair = Pair::new(quote!(let #pattern #ty;), quote!());
        let variables = Names::of(pattern, false)
            .found
            .into_iter()
            .map(|binding| self.declare_binding(binding, &mut pair))
            .collect();
        pair.live.extend(self.expose(&Bindings { variables, refutable: false }));
        pair
    }

    /// Brings the variables into scope.
    pub(super) fn expose(&mut self, bindings: &Bindings) -> TokenStream {
        let lets = bindings.variables.iter().map(|Bound { binding, hidden, .. }| {
            let name = &binding.ident;
            self.scope.bind(name, binding.mutability.is_some());
            quote!(let #name = #hidden;)
        });
        lets.collect()
    }
}
