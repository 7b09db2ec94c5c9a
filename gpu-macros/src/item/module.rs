//! `#[device]` on a module, which puts it on all that can have it, and `#[device(skip)]`, which opts out.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ImplItem, Item, ItemImpl, ItemMod};

use crate::{
    context::Context,
    marking::{mark, take_skip},
    syntax::is_named,
};

pub fn expand(mut module: ItemMod, context: Context) -> TokenStream {
    if let Some((_, items)) = &mut module.content {
        let macros = items
            .iter()
            .filter_map(|item| if let Item::Macro(rules) = item { rules.ident.clone() } else { None });
        let macros: Vec<_> = macros.collect();
        for item in items {
            let is_foreign = matches!(item, Item::Macro(call) if call.ident.is_none() && !macros.iter().any(|name| call.mac.path.is_ident(name)));
            if !is_foreign {
                mark(item, context);
            }
        }
    }
    quote!(#module)
}

/// Moves the methods that opt out to an impl of their own. The others need no `#[device]` besides their impl's.
pub fn take_skipped(block: &mut ItemImpl, context: Context) -> Option<ItemImpl> {
    let is_skipped = |item: &mut ImplItem| {
        let ImplItem::Fn(method) = item else { return false };
        let is_skipped = take_skip(&mut method.attrs);
        method.attrs.retain(|attribute| !is_named(attribute, "device"));
        if is_skipped && block.trait_.is_some() {
            context
                .errors
                .at(&method.sig.ident, "an impl of a trait is `#[device]` as a whole, or not at all");
            return false;
        }
        is_skipped
    };
    let items: Vec<_> = block.items.extract_if(.., is_skipped).collect();
    (!items.is_empty()).then(|| ItemImpl { items, ..block.clone() })
}
