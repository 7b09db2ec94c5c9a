//! The items that are `#[device]` because of where they stand: in a marked module, or in a function's body.

use syn::{Attribute, Item, ItemImpl, ItemMod, parse_quote};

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
pub fn take_skip(attributes: &mut Vec<Attribute>) -> bool {
    attributes
        .extract_if(.., |attribute| is_named(attribute, "device") && has_word(attribute, "skip"))
        .count()
        > 0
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
