//! The `#[inline_all]` attribute.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Attribute, Expr, Item, parse_quote,
    visit_mut::{self, VisitMut},
};

/// Only a hint. LLVM then simplifies each function before it inlines it, and takes a third of the time that it would
/// with `inline(always)`.
pub fn inline() -> TokenStream {
    quote!(#[inline])
}

pub fn expand(item: TokenStream) -> TokenStream {
    match syn::parse2::<Item>(item) {
        Ok(mut item) => {
            Flatten.visit_item_mut(&mut item);
            item.into_token_stream()
        }
        Err(error) => error.into_compile_error(),
    }
}

struct Flatten;

fn mark(attributes: &mut Vec<Attribute>) {
    if !attributes.iter().any(|attribute| attribute.path().is_ident("inline")) {
        let inline = inline();
        attributes.push(parse_quote!(#inline));
    }
}

/// Stable Rust allows an attribute on a closure only where it is an argument.
fn mark_closures<'a>(arguments: impl Iterator<Item = &'a mut Expr>) {
    for argument in arguments {
        if let Expr::Closure(closure) = argument {
            mark(&mut closure.attrs);
        }
    }
}

impl VisitMut for Flatten {
    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        mark(&mut function.attrs);
        visit_mut::visit_item_fn_mut(self, function);
    }

    fn visit_impl_item_fn_mut(&mut self, function: &mut syn::ImplItemFn) {
        mark(&mut function.attrs);
        visit_mut::visit_impl_item_fn_mut(self, function);
    }

    fn visit_trait_item_fn_mut(&mut self, function: &mut syn::TraitItemFn) {
        if function.default.is_some() {
            mark(&mut function.attrs);
        }
        visit_mut::visit_trait_item_fn_mut(self, function);
    }

    fn visit_expr_call_mut(&mut self, call: &mut syn::ExprCall) {
        mark_closures(call.args.iter_mut());
        visit_mut::visit_expr_call_mut(self, call);
    }

    fn visit_expr_method_call_mut(&mut self, call: &mut syn::ExprMethodCall) {
        mark_closures(call.args.iter_mut());
        visit_mut::visit_expr_method_call_mut(self, call);
    }
}
