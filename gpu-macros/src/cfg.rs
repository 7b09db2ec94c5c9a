//! `#[cfg]` inside an item.
//!
//! A macro cannot evaluate a predicate, but rustc can: the item is emitted once for each outcome of its
//! first predicate, under that `#[cfg]` and the macro's own attribute. Only one copy is expanded further.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Attribute, Expr, FnArg, ImplItem, Item, Stmt, TraitItem,
    parse::{ParseStream, Parser},
    punctuated::Punctuated,
    visit::Visit,
    visit_mut::{self, VisitMut},
};

/// The two copies of an item that has a `#[cfg]` inside it.
pub fn split(item: &Item, attribute: &TokenStream) -> Option<TokenStream> {
    let mut first = First(None);
    first.visit_item(item);
    let predicate = first.0?;
    let [kept, dropped] = [true, false].map(|holds| {
        let mut item = item.clone();
        Resolve { predicate: predicate.to_string(), holds }.visit_item_mut(&mut item);
        item
    });
    Some(quote! {
        #[cfg(#predicate)] #attribute #kept
        #[cfg(not(#predicate))] #attribute #dropped
    })
}

fn predicate(attribute: &Attribute) -> Option<&TokenStream> {
    let list = attribute.meta.require_list().ok()?;
    list.path.is_ident("cfg").then_some(&list.tokens)
}

struct First(Option<TokenStream>);

impl Visit<'_> for First {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        if self.0.is_none() {
            self.0 = predicate(attribute).cloned();
        }
    }
}

struct Resolve {
    predicate: String,
    holds: bool,
}

impl Resolve {
    fn decides(&self, attribute: &Attribute) -> bool {
        predicate(attribute).is_some_and(|tokens| tokens.to_string() == self.predicate)
    }

    fn keeps(&self, node: &impl ToTokens) -> bool {
        let leading = |input: ParseStream| {
            let attributes = input.call(Attribute::parse_outer)?;
            input.parse::<TokenStream>()?;
            Ok(attributes)
        };
        self.holds
            || !leading.parse2(node.to_token_stream()).is_ok_and(|all| all.iter().any(|a| self.decides(a)))
    }

    fn retain<T: ToTokens, P: Default>(&self, list: &mut Punctuated<T, P>) {
        if !list.iter().all(|node| self.keeps(node)) {
            *list = std::mem::take(list).into_iter().filter(|node| self.keeps(node)).collect();
        }
    }
}

impl VisitMut for Resolve {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.retain(|attribute| !self.decides(attribute));
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.retain(|statement: &Stmt| self.keeps(statement));
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Match(expr) => expr.arms.retain(|arm| self.keeps(arm)),
            Expr::Struct(expr) => self.retain(&mut expr.fields),
            Expr::Array(syn::ExprArray { elems: list, .. })
            | Expr::Tuple(syn::ExprTuple { elems: list, .. })
            | Expr::Call(syn::ExprCall { args: list, .. })
            | Expr::MethodCall(syn::ExprMethodCall { args: list, .. }) => self.retain(list),
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_pat_struct_mut(&mut self, pattern: &mut syn::PatStruct) {
        self.retain(&mut pattern.fields);
        visit_mut::visit_pat_struct_mut(self, pattern);
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        self.retain::<FnArg, _>(&mut signature.inputs);
        visit_mut::visit_signature_mut(self, signature);
    }

    fn visit_fields_named_mut(&mut self, fields: &mut syn::FieldsNamed) {
        self.retain(&mut fields.named);
        visit_mut::visit_fields_named_mut(self, fields);
    }

    fn visit_fields_unnamed_mut(&mut self, fields: &mut syn::FieldsUnnamed) {
        self.retain(&mut fields.unnamed);
        visit_mut::visit_fields_unnamed_mut(self, fields);
    }

    fn visit_item_enum_mut(&mut self, item: &mut syn::ItemEnum) {
        self.retain(&mut item.variants);
        visit_mut::visit_item_enum_mut(self, item);
    }

    fn visit_item_impl_mut(&mut self, item: &mut syn::ItemImpl) {
        item.items.retain(|item: &ImplItem| self.keeps(item));
        visit_mut::visit_item_impl_mut(self, item);
    }

    fn visit_item_trait_mut(&mut self, item: &mut syn::ItemTrait) {
        item.items.retain(|item: &TraitItem| self.keeps(item));
        visit_mut::visit_item_trait_mut(self, item);
    }
}
