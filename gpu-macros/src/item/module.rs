//! `#[device]` on a module, which puts it on all that can have it, and `#[device(skip)]`, which opts out.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, ImplItem, Item, ItemImpl, ItemMod, parse_quote};

use crate::{
    context::Context,
    syntax::{any_token, is_named},
};

/// The traits of `std` whose impls only the host can use.
const HOST_TRAITS: &str = "Debug Display Binary Octal LowerHex UpperHex LowerExp UpperExp Error Hash FromStr \
    Drop Send Sync Pod Zeroable Serialize Deserialize";

fn has_word(attribute: &Attribute, word: &str) -> bool {
    let Ok(list) = attribute.meta.require_list() else { return false };
    any_token(list.tokens.clone(), &mut |token| token.to_string() == word)
}

/// Removes any `#[device(skip)]`, and says whether there was one.
fn take_skip(attributes: &mut Vec<Attribute>) -> bool {
    attributes
        .extract_if(.., |attribute| is_named(attribute, "device") && has_word(attribute, "skip"))
        .count()
        > 0
}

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

/// Puts `#[device]` on an item, unless it is for the host alone or has what it needs.
pub fn mark(item: &mut Item, context: Context) {
    let is_for_host = |block: &ItemImpl| {
        let name = block.trait_.as_ref().and_then(|(_, path, _)| path.segments.last());
        name.is_some_and(|last| HOST_TRAITS.split_whitespace().any(|known| last.ident == known))
    };
    let (is_for_host, attributes) = match item {
        Item::Impl(block) => (is_for_host(block), &mut block.attrs),
        Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Trait(syn::ItemTrait { attrs, .. })
        | Item::Struct(syn::ItemStruct { attrs, .. })
        | Item::Enum(syn::ItemEnum { attrs, .. })
        | Item::Macro(syn::ItemMacro { attrs, .. })
        | Item::Mod(ItemMod { attrs, content: Some(_), .. }) => (false, attrs),
        _ => return,
    };
    let is_settled = |attribute: &Attribute| {
        ["device", "kernel", "test"].iter().any(|name| is_named(attribute, name))
            || (is_named(attribute, "derive") && has_word(attribute, "DeviceCopy"))
            || (is_named(attribute, "cfg")
                && attribute.parse_args::<syn::Ident>().is_ok_and(|word| word == "test"))
    };
    if !take_skip(attributes) && !is_for_host && !attributes.iter().any(is_settled) {
        let root = &context.options.root;
        attributes.insert(0, parse_quote!(#[#root::device(crate = #root)]));
    }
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
