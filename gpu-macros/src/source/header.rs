//! What the first tokens of an impl or a function say. They may be a macro's, which `syn` cannot parse.

use proc_macro2::TokenTree;

use super::{inherents::GIVEN, is, is_mark};

/// The last names in the paths of an impl, or the name of a trait.
pub struct Header {
    pub of_trait: Option<String>,
    pub ty: Option<String>,
    /// Whether the type stands without a path.
    pub is_bare: bool,
}

impl Header {
    /// From what follows `impl`.
    pub fn of_impl(tokens: &[TokenTree]) -> Self {
        let words: Vec<_> = outside_brackets(tokens).take_while(|token| !is(token, "where")).collect();
        let mut paths = words.rsplitn(2, |token| is(token, "for"));
        let (ty, of_trait) = (paths.next().unwrap_or_default(), paths.next());
        Self { of_trait: of_trait.and_then(last_name), ty: last_name(ty), is_bare: ty.len() == 1 }
    }
}

/// That of a path.
pub fn last_name(path: &[&TokenTree]) -> Option<String> {
    match path {
        [.., dollar, _] if is_mark(dollar, '$') => Some(GIVEN.into()),
        _ => path.last().map(ToString::to_string),
    }
}

pub fn unraw(name: &impl ToString) -> String {
    name.to_string().trim_start_matches("r#").into()
}

/// The tokens that are not between angle brackets.
pub fn outside_brackets(tokens: &[TokenTree]) -> impl Iterator<Item = &TokenTree> {
    let (mut depth, mut after_dash) = (0, false);
    tokens.iter().filter(move |token| {
        let closes = is_mark(token, '>') && !std::mem::replace(&mut after_dash, false);
        after_dash = is_mark(token, '-');
        depth += i32::from(is_mark(token, '<')) - i32::from(closes);
        depth == 0 && !closes
    })
}

/// The name of the function whose tokens follow `fn`.
pub fn function(tokens: &[TokenTree]) -> Option<String> {
    tokens.first().filter(|name| matches!(name, TokenTree::Ident(_))).map(unraw)
}
