//! What the macros read from the crate's source files, since stable Rust has no other way to ask.

mod calls;
mod header;
mod inherents;
mod marking;
mod reader;
#[cfg(test)]
mod tests;

use std::{env, fs, path::PathBuf};

use proc_macro2::{Delimiter, Literal, Span, TokenStream, TokenTree};

pub use self::reader::with_crate;
use crate::names;

fn lex(text: &str) -> Option<TokenStream> {
    text.trim_start_matches('\u{feff}').parse().ok()
}

/// The file that rustc was given. An editor's macro server has none.
fn crate_root() -> Option<PathBuf> {
    env::args_os()
        .skip(1)
        .map(PathBuf::from)
        .find(|path| path.extension().is_some_and(|it| it == "rs") && path.is_file())
}

/// The values that rustc was given for an option.
fn option(name: &str) -> Vec<String> {
    thread_local!(static ARGUMENTS: Vec<String> = env::args_os().map(|it| it.to_string_lossy().into_owned()).collect());
    ARGUMENTS.with(|all| all.windows(2).filter(|pair| pair[0] == name).map(|pair| pair[1].clone()).collect())
}

/// Whether rustc was told of a crate of this name.
pub fn is_dependency(name: &proc_macro2::Ident) -> bool {
    option("--extern").iter().filter_map(|given| given.split('=').next()).any(|known| name == known)
}

fn crate_name() -> Option<String> {
    option("--crate-name").pop()
}

/// What tells this crate from others, even from the library that has a program's name.
pub fn crate_key() -> Literal {
    names::key_of((crate_name(), option("-C").into_iter().find(|value| value.starts_with("metadata="))))
}

fn is(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(name) if name == word)
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(it) if it.as_char() == mark)
}

fn braces(token: &TokenTree) -> Option<TokenStream> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group.stream()),
        _ => None,
    }
}

/// The tokens without the brackets around them.
fn flatten(tokens: &[TokenTree]) -> Vec<TokenTree> {
    let open = |token: &TokenTree| match token {
        TokenTree::Group(group) => flatten(&Vec::from_iter(group.stream())),
        _ => vec![token.clone()],
    };
    tokens.iter().flat_map(open).collect()
}

/// Cuts tokens after each `;` and each pair of braces, which leaves every item a piece of its own.
fn pieces(tokens: TokenStream) -> Vec<Vec<TokenTree>> {
    let tokens = Vec::from_iter(tokens);
    tokens
        .split_inclusive(|token| is_mark(token, ';') || braces(token).is_some())
        .map(<[_]>::to_vec)
        .collect()
}

/// A piece's attributes, and what follows them and its visibility.
fn attributes(mut piece: &[TokenTree]) -> (Vec<TokenStream>, &[TokenTree]) {
    let mut attributes = Vec::new();
    loop {
        piece = match piece {
            [hash, TokenTree::Group(attribute), rest @ ..] if is_mark(hash, '#') => {
                attributes.push(attribute.stream());
                rest
            }
            [hash, bang, _, rest @ ..] if is_mark(hash, '#') && is_mark(bang, '!') => rest,
            [word, TokenTree::Group(_), rest @ ..] | [word, rest @ ..] if is(word, "pub") => rest,
            _ => return (attributes, piece),
        };
    }
}

/// What the attribute that is being expanded stands in.
pub enum Surroundings {
    /// An impl. Its header is unknown if a macro fills it in.
    Impl(Option<Box<syn::ItemImpl>>),
    Trait,
    Other,
}

/// `None` if there is no file to tell.
pub fn surroundings() -> Option<Surroundings> {
    const HERE: &str = "__here_is_the_attribute";

    fn search(tokens: TokenStream, header: &[TokenTree]) -> Option<Vec<TokenTree>> {
        pieces(tokens).iter().find_map(|piece| {
            piece.iter().enumerate().find_map(|(index, token)| match token {
                TokenTree::Group(group) => search(group.stream(), &piece[..index]),
                _ => is(token, HERE).then(|| header.to_vec()),
            })
        })
    }

    let span = proc_macro::is_available().then(|| Span::call_site().unwrap())?;
    if span.column() == 1 {
        return Some(Surroundings::Other);
    }
    let text = fs::read_to_string(span.local_file()?).ok()?;
    let line: usize = text.split_inclusive('\n').take(span.line().checked_sub(1)?).map(str::len).sum();
    let (before, after) =
        text.split_at(line + text[line..].char_indices().nth(span.column().checked_sub(1)?)?.0);
    let header = search(lex(&format!("{before} {HERE} {after}"))?, &[])?;
    let header = attributes(&header).1;
    Some(match header.iter().find(|token| !is(token, "unsafe")) {
        Some(word) if is(word, "impl") => Surroundings::Impl(syn::parse2(quote::quote!(#(#header)* {})).ok()),
        Some(word) if is(word, "trait") => Surroundings::Trait,
        _ => Surroundings::Other,
    })
}
