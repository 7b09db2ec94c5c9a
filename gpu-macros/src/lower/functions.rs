//! The free functions of `std` that the library has twins for. Spelling only says where to look.

use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::Ident;

/// Each module of `std`, where the library has its twins, and its functions with the number of their parameters.
/// A name that stands alone means the first function that has it.
const MODULES: &[(&str, &str, &str)] = &[
    ("mem", "", "swap/2 replace/2 take/1 drop/1 forget/1 needs_drop/0 discriminant/1 transmute/1"),
    ("mem", "", "size_of/0 size_of_val/1 align_of/0 align_of_val/1"),
    ("convert", "", "identity/1"),
    ("hint", "hint", "black_box/1 spin_loop/0 cold_path/0 select_unpredictable/3"),
    ("hint", "hint", "assert_unchecked/1 unreachable_unchecked/0"),
    ("cmp", "", "min/2 min_by/3 min_by_key/3 max/2 max_by/3 max_by_key/3"),
    ("array", "", "from_fn/1"),
    (
        "iter",
        "sources",
        "once/1 empty/0 repeat/1 repeat_n/2 repeat_with/1 once_with/1 from_fn/1 successors/2 zip/2 chain/2",
    ),
    ("slice", "slices", "from_ref/1 from_mut/1"),
    ("array", "arrays", "from_ref/1 from_mut/1 repeat/1"),
];

/// The struct of the twin of `owner::name`, if `std` has such a function.
pub fn twin(owner: Option<&Ident>, name: &Ident, arity: Option<usize>) -> Option<TokenStream> {
    let is_it = |function: &str| {
        let (known, count) = function.split_once('/').expect("each function has a count");
        name == known && arity.is_none_or(|arity| arity.to_string() == count)
    };
    let mut modules = MODULES.iter().filter(|(_, _, functions)| functions.split_whitespace().any(is_it));
    let named = modules.clone().find(|(module, ..)| owner.is_some_and(|owner| owner == module));
    let (_, path, _) = named.or(modules.next())?;
    let path = path.split_terminator("::").map(|segment| Ident::new(segment, name.span()));
    Some(quote_spanned!(name.span()=> __gpu::library::#(#path::)*#name))
}
