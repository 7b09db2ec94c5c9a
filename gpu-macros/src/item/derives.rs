//! Which of `std`'s traits a type derives. Only these may be done field by field.
//!
//! Stable Rust cannot ask this of a type, and a macro is given only the attributes below its own. The others are read
//! from the source file. Where that fails, a derive counts as hand-written, and kernels refuse to use it.

use std::fs;

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Ident, Meta, Path, Token, punctuated::Punctuated};

/// The most lines that one attribute is expected to take.
const MAX_LINES: usize = 64;

struct Derive {
    path: Path,
    /// The predicates of the `cfg_attr`s around it.
    conditions: Vec<Meta>,
    /// The position of its attribute.
    position: usize,
}

/// The derives that the macro has seen on a type, in order.
pub struct Derives(Vec<Derive>);

impl Derives {
    pub fn of(input: &DeriveInput) -> Self {
        let keyword = match &input.data {
            Data::Struct(data) => Ident::new("struct", data.struct_token.span),
            Data::Enum(data) => Ident::new("enum", data.enum_token.span),
            Data::Union(data) => Ident::new("union", data.union_token.span),
        };
        // If a `macro_rules!` writes the type, the attributes stand beside its keyword or beside its name.
        let written = attributes_before(&keyword).or_else(|| attributes_before(&input.ident));
        Self::among(written.unwrap_or_default(), input)
    }

    /// Only those that the macro was given, which are all in the library.
    pub fn given(input: &DeriveInput) -> Self {
        Self::among(Vec::new(), input)
    }

    fn among(written: Vec<Meta>, input: &DeriveInput) -> Self {
        let given = input.attrs.iter().map(|attribute| &attribute.meta);
        let mut derives = Self(Vec::new());
        for (position, attribute) in written.iter().chain(given).enumerate() {
            derives.add(attribute, &[], position);
        }
        derives
    }

    fn add(&mut self, attribute: &Meta, conditions: &[Meta], position: usize) {
        let Meta::List(list) = attribute else { return };
        let parts = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
        let mut parts = parts.into_iter().flatten();
        if list.path.is_ident("derive") {
            let derive =
                |part: Meta| Derive { path: part.path().clone(), conditions: conditions.to_vec(), position };
            self.0.extend(parts.map(derive));
        } else if list.path.is_ident("cfg_attr") {
            let conditions: Vec<_> = conditions.iter().cloned().chain(parts.next()).collect();
            parts.for_each(|part| self.add(&part, &conditions, position));
        }
    }

    /// A longer path counts only if it starts in `std`, since another crate's derive may do something else.
    fn named(&self, name: &'static str) -> impl Iterator<Item = &Derive> {
        self.0.iter().filter(move |Derive { path: Path { segments, .. }, .. }| {
            let is_standard =
                segments.len() == 1 || segments[0].ident == "std" || segments[0].ident == "core";
            is_standard && segments.last().is_some_and(|last| last.ident == name)
        })
    }

    /// The predicate under which the trait is derived, if it ever is.
    pub fn condition(&self, name: &'static str) -> Option<TokenStream> {
        let each: Vec<_> =
            self.named(name).map(|Derive { conditions, .. }| quote!(all(#(#conditions),*))).collect();
        (!each.is_empty()).then(|| quote!(any(#(#each),*)))
    }

    /// Whether the derive of `Clone` has seen that of `Copy`. Unless the type is generic, it then only copies.
    pub fn has_copy_before_clone(&self) -> bool {
        let (copy, clone) = (self.named("Copy").next(), self.named("Clone").next());
        copy.zip(clone)
            .is_some_and(|(copy, clone)| copy.conditions.is_empty() && copy.position <= clone.position)
    }

    /// Whether the derive goes by its name alone, which an import may have given another meaning.
    pub fn is_bare(&self, name: &'static str) -> bool {
        self.named(name).any(|derive| derive.path.segments.len() == 1)
    }
}

/// The attributes that stand before the word in its file, provided that the one being expanded is among them.
fn attributes_before(word: &Ident) -> Option<Vec<Meta>> {
    let (span, own) = (word.span().unwrap(), Span::call_site().unwrap());
    let source = fs::read_to_string(span.local_file()?).ok()?;
    let mut lines: Vec<_> = source.lines().take(span.line()).collect();
    let last = lines.last_mut()?;
    let (before, rest) = last.split_at(last.char_indices().nth(span.column().checked_sub(1)?)?.0);
    *last = before;
    if lines.len() != span.line() || !rest.starts_with(&word.to_string()) || own.file() != span.file() {
        return None;
    }
    let (attributes, first_line) = trailing_attributes(&lines);
    (first_line..=span.line()).contains(&own.line()).then_some(attributes)
}

/// The attributes at the end of the lines, and the number of the first line that was read for them.
fn trailing_attributes(mut lines: &[&str]) -> (Vec<Meta>, usize) {
    let mut attributes = Vec::new();
    while let Some((tokens, start)) = last_tokens(lines) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let is_whole = take_attributes(&tokens, &mut attributes);
        // What comes before an attribute on its line may open a block.
        let is_cut = lines[start..].join("\n").parse::<TokenStream>().is_err();
        lines = &lines[..start];
        if !is_whole || is_cut {
            break;
        }
    }
    attributes.reverse();
    (attributes, lines.len() + 1)
}

/// The tokens of the last line, or of the attribute that ends on it, and the index of the line where they start.
fn last_tokens(lines: &[&str]) -> Option<(TokenStream, usize)> {
    let (last, end) = (lines.last()?, lines.len() - 1);
    let lex = |start: usize| Some((lines[start..].join("\n").parse().ok()?, start));
    lex(end).or_else(|| match last.find("#[") {
        Some(start) => Some((last[start..].parse().ok()?, end)),
        None if last.contains(']') => {
            let mut starts = (end.saturating_sub(MAX_LINES)..end).rev();
            lex(starts.find(|&start| lines[start].trim_start().starts_with("#["))?)
        }
        None => None,
    })
}

/// Collects attributes from the end backwards, and says whether there is nothing else but the start of an item.
fn take_attributes(mut tokens: &[TokenTree], attributes: &mut Vec<Meta>) -> bool {
    use TokenTree::{Group, Punct};
    loop {
        tokens = match tokens {
            [] => return true,
            [rest @ .., Punct(mark), Group(group)] if mark.as_char() == '#' => {
                attributes.extend(syn::parse2(group.stream()));
                rest
            }
            // `$visibility` or `$(..)*` in a `macro_rules!`.
            [rest @ .., Punct(mark), TokenTree::Ident(_)] | [rest @ .., Punct(mark), Group(_), Punct(_)]
                if mark.as_char() == '$' =>
            {
                rest
            }
            [rest @ .., word, Group(group)]
                if is(word, "pub") && group.delimiter() == Delimiter::Parenthesis =>
            {
                rest
            }
            [rest @ .., word] if ["pub", "struct", "enum"].iter().any(|keyword| is(word, keyword)) => rest,
            _ => return false,
        };
    }
}

fn is(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(_)) && token.to_token_stream().to_string() == word
}

#[cfg(test)]
mod tests {
    use super::*;

    fn derives_equality(before: &str) -> Option<String> {
        let mut derives = Derives(Vec::new());
        let (attributes, _) = trailing_attributes(&before.split('\n').collect::<Vec<_>>());
        attributes.iter().for_each(|attribute| derives.add(attribute, &[], 0));
        derives.condition("PartialEq").map(|condition| condition.to_string().replace(' ', ""))
    }

    #[test]
    fn finds_a_derive_in_any_layout() {
        for before in [
            "#[derive(PartialEq, DeviceCopy)]\n",
            "}\n#[derive(PartialEq)] // Why.\n/// What.\n\n#[repr(C)]\npub(crate) ",
            "fn f() {\n#[derive(\n    Clone,\n    core::cmp::PartialEq,\n)]\n#[derive(DeviceCopy)]\n",
            "mod inner { #[derive(PartialEq)] ",
            "#[derive(PartialEq)]\n$(#[$attribute])*\n$visibility struct ",
        ] {
            assert_eq!(derives_equality(before).as_deref(), Some("any(all())"), "{before}");
        }
        let conditional = derives_equality("#[cfg_attr(test, cfg_attr(unix, derive(PartialEq)))]\n");
        assert_eq!(conditional.as_deref(), Some("any(all(test,unix))"));
    }

    #[test]
    fn is_not_misled() {
        for before in [
            "#[derive(Clone, /* PartialEq, */ DeviceCopy)]\n",
            "// #[derive(PartialEq)]\n#[derive(DeviceCopy)]\n",
            "/*\n#[derive(PartialEq)]\n*/\n",
            "/*\n#[derive(PartialEq)] */\n",
            "/// ```\n/// #[derive(PartialEq)]\n",
            "#[derive(PartialEq)]\nstruct Other;\n",
            "#[derive(PartialEq)]\nstruct Other {\n}\n",
            "#[derive(PartialEq)]\nmod inner { #[derive(Clone)] ",
            "#[derive(other::PartialEq)]\n",
            "$(#[derive(PartialEq)])?\n",
        ] {
            assert_eq!(derives_equality(before), None, "{before}");
        }
    }
}
