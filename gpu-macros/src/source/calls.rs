//! Finds the calls in a crate's source: those of macros, and those in marked code.

use proc_macro2::{TokenStream, TokenTree};

use super::{
    attributes, flatten,
    header::{self, outside_brackets},
    inherents::{Call, Crate, GIVEN},
    is, is_mark,
    marking::{Marking, may_write_items},
    pieces,
};
use crate::syntax::has_word;

/// The macros that write some of their arguments as they are.
pub const CHOOSERS: [&str; 2] = ["cfg_if", "cfg_select"];

impl Crate {
    /// Notes every macro that is used, wherever it stands.
    pub(super) fn read_macro_uses(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for (index, token) in tokens.iter().enumerate() {
            let TokenTree::Group(group) = token else { continue };
            match &tokens[..index] {
                [.., hash] if is_mark(hash, '#') => self.has_unread_items |= may_write_items(&group.stream()),
                // A keyword does not parse, as in `if !(..)`.
                [.., name, bang] if is_mark(bang, '!') => {
                    let name = syn::parse2::<syn::Ident>(name.clone().into());
                    let is_read =
                        CHOOSERS.iter().any(|chooser| name.as_ref().is_ok_and(|name| name == chooser));
                    self.has_unread_items |= !is_read && has_word(&group.stream(), "impl");
                    self.called_macros.extend(name.ok().filter(|_| !is_read).map(|name| name.to_string()));
                }
                _ => {}
            }
            self.read_macro_uses(group.stream());
        }
    }

    /// Notes what marked code calls. `own` is what `Self` means there.
    pub(super) fn read_calls(&mut self, tokens: &[TokenTree], own: Option<&str>) {
        for (index, token) in tokens.iter().enumerate() {
            let owner = match (&tokens[..index], token, tokens.get(index + 1)) {
                (_, TokenTree::Group(group), _) => {
                    self.read_calls(&Vec::from_iter(group.stream()), own);
                    continue;
                }
                ([.., dot], TokenTree::Ident(_), Some(next))
                    if is_mark(dot, '.') && (matches!(next, TokenTree::Group(_)) || is_mark(next, ':')) =>
                {
                    None
                }
                ([.., owner, a, b], TokenTree::Ident(_), _) if is_mark(a, ':') && is_mark(b, ':') => {
                    match owner {
                        _ if is(owner, "Self") => own.filter(|&own| own != GIVEN).map(String::from),
                        _ if index > 3 && is_mark(&tokens[index - 4], '$') => None,
                        TokenTree::Ident(owner) => Some(owner.to_string()),
                        _ => None,
                    }
                }
                _ => continue,
            };
            let name = header::unraw(token);
            if !name.starts_with(char::is_uppercase) && !["self", "super", "crate", "_"].contains(&&*name) {
                self.calls.insert(Call { name, owner });
            }
        }
    }

    /// Looks for marked items in a macro's arguments, which it may or may not write as they are. Gives the functions in
    /// them that may be inherent.
    pub(super) fn read_arguments(&mut self, tokens: &[TokenTree]) -> Vec<String> {
        let groups = tokens
            .iter()
            .filter_map(|token| if let TokenTree::Group(group) = token { Some(group) } else { None });
        let mut marked = Vec::new();
        for piece in groups.flat_map(|group| pieces(group.stream())) {
            let (attributes, item) = attributes(&piece);
            if Marking::Unmarked.with(&attributes) != Marking::Marked {
                self.read_offloads(item);
                marked.extend(self.read_arguments(item));
                continue;
            }
            self.read_calls(item, None);
            if !outside_brackets(item).any(|token| is(token, "for") || is(token, "trait")) {
                let words = flatten(item);
                let names = words.array_windows().filter(|[word, _]| is(word, "fn"));
                marked.extend(names.map(|[_, name]| header::unraw(name)));
            }
        }
        marked
    }

    /// The closures in an `offload!` are marked code.
    pub(super) fn read_offloads(&mut self, tokens: &[TokenTree]) {
        for call in tokens.windows(3).filter(|call| is(&call[0], "offload") && is_mark(&call[1], '!')) {
            self.read_calls(call, None);
        }
    }
}
