//! Makes sure that a macro, a derive or a trait that is spelled like one of `std` is that one.
//!
//! rustc calls an import ambiguous if a glob and an outer scope give its name different meanings. So importing the
//! name next to a glob of `std`'s compiles only if the user's means the same.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Ident, Path};

use crate::context::Context;

/// The macros of `std`, which the lowering translates or refuses.
const MACROS: &str = "assert assert_eq assert_ne cfg column compile_error concat dbg debug_assert debug_assert_eq \
    debug_assert_ne env eprint eprintln file format format_args include include_bytes include_str line matches module_path \
    option_env panic print println stringify thread_local todo unimplemented unreachable vec write writeln offset_of addr_of addr_of_mut";

pub fn is_macro(name: &str) -> bool {
    MACROS.split_whitespace().any(|known| known == name)
}

/// A block that compiles only if the path means the item of `std` that has its last name.
pub fn require(path: &Path, context: Context) -> Option<TokenStream> {
    let names: Vec<_> = path.segments.iter().map(|segment| &segment.ident).collect();
    let (first, name) = (names.first()?, names.last()?);
    if context.is_library() || (names.len() > 1 && ["std", "core", "__gpu"].iter().any(|root| first == root))
    {
        return None;
    }
    let colon = path.leading_colon;
    let import = (names.len() > 1).then(|| quote!(use #colon #(#names)::*;));
    let check = require_names([(*name).clone()], context);
    Some(quote!({ #import #check }))
}

/// A block that compiles only if each name means the item of `std`.
pub fn require_names(names: impl IntoIterator<Item = Ident>, context: Context) -> TokenStream {
    // `cfg` is an attribute too, so it cannot be imported.
    let mentions = names.into_iter().map(|name| match name == "cfg" {
        true => quote_spanned!(name.span()=> #name!(all());),
        false => quote_spanned!(name.span()=> use #name as _;),
    });
    let private = context.options.private();
    quote!({ use #private::standard::*; #(#mentions)* })
}
