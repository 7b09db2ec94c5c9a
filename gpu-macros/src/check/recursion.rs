//! A function that calls itself by name.

use syn::{Block, Expr, ExprCall, ExprMethodCall, Ident, Item, PatIdent, Signature, UseTree, visit::Visit};

use crate::{errors::Errors, signature::Owner, syntax::bare};

pub fn check(signature: &Signature, body: &Block, owner: Owner, errors: &Errors) {
    let mut search = Search { name: &signature.ident, owner, calls: Vec::new(), shadowed: false };
    search.visit_signature(signature);
    search.visit_block(body);
    if owner == Owner::Free && search.shadowed {
        return;
    }
    for call in search.calls {
        errors.at(
            call,
            "this call is recursion, which GPUs cannot run; use a loop, with an array as its stack if it needs one",
        );
    }
}

struct Search<'a> {
    name: &'a Ident,
    /// In a trait or its impl, the name may be that of an inherent method, so nothing is refused there.
    owner: Owner,
    calls: Vec<&'a Ident>,
    /// Whether the body may give the bare name another meaning.
    shadowed: bool,
}

impl<'a> Visit<'a> for Search<'a> {
    fn visit_expr_call(&mut self, call: &'a ExprCall) {
        if let Expr::Path(function) = bare(&call.func)
            && function.qself.is_none()
            && function.path.leading_colon.is_none()
        {
            let names: Vec<_> = function.path.segments.iter().map(|part| &part.ident).collect();
            match (self.owner, &names[..]) {
                (Owner::Free, &[name]) if name == self.name => self.calls.push(name),
                (Owner::Inherent, &[ty, name]) if ty == "Self" && name == self.name => self.calls.push(name),
                _ => {}
            }
        }
        syn::visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &'a ExprMethodCall) {
        if self.owner == Owner::Inherent
            && call.method == *self.name
            && matches!(bare(&call.receiver), Expr::Path(receiver) if receiver.path.is_ident("self"))
        {
            self.calls.push(&call.method);
        }
        syn::visit::visit_expr_method_call(self, call);
    }

    fn visit_pat_ident(&mut self, binding: &'a PatIdent) {
        self.shadowed |= binding.ident == *self.name;
        syn::visit::visit_pat_ident(self, binding);
    }

    fn visit_item(&mut self, item: &'a Item) {
        match item {
            Item::Fn(inner) => self.shadowed |= inner.sig.ident == *self.name,
            Item::Use(import) => self.visit_use_tree(&import.tree),
            _ => {}
        }
    }

    fn visit_use_tree(&mut self, tree: &'a UseTree) {
        match tree {
            UseTree::Name(import) => self.shadowed |= import.ident == *self.name,
            UseTree::Rename(import) => self.shadowed |= import.rename == *self.name,
            UseTree::Glob(_) => self.shadowed = true,
            _ => syn::visit::visit_use_tree(self, tree),
        }
    }
}
