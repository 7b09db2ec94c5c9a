//! What an item's attributes say about it.

use proc_macro2::{TokenStream, TokenTree};

use super::{is, is_mark};
use crate::syntax::{any_token, has_word};

/// The attributes and derives that are known to add no inherent functions, and to hand an item to no other macro.
const INERT: &str = "doc cfg allow expect warn deny forbid deprecated inline cold must_use track_caller rustfmt repr \
    non_exhaustive default path macro_export macro_use serde device_copy derive Clone Copy Debug Default PartialEq Eq PartialOrd Ord Hash \
    DeviceCopy Serialize Deserialize Pod Zeroable std core clone marker fmt cmp hash gpu_runtime bytemuck device kernel test ignore should_panic";

#[derive(Clone, Copy, PartialEq)]
pub enum Marking {
    Marked,
    Unmarked,
    Unknown,
}

impl Marking {
    /// That of an item with these attributes inside this one.
    pub fn with(self, attributes: &[TokenStream]) -> Self {
        attributes.iter().fold(self, |so_far, attribute| {
            let tokens = Vec::from_iter(attribute.clone());
            let name = tokens
                .iter()
                .take_while(|token| matches!(token, TokenTree::Ident(_)) || is_mark(token, ':'))
                .last();
            match name {
                Some(name) if is(name, "device") && has_word(attribute, "skip") => Self::Unmarked,
                Some(name) if is(name, "device") || is(name, "kernel") => Self::Marked,
                _ if so_far == Self::Marked || tokens.first().is_some_and(is_inert) => so_far,
                _ => Self::Unknown,
            }
        })
    }
}

fn is_inert(token: &TokenTree) -> bool {
    INERT.split_whitespace().any(|word| is(token, word))
}

/// Whether the attribute may be another crate's macro.
pub fn may_write_items(attribute: &TokenStream) -> bool {
    let is_unknown = |token: &TokenTree| matches!(token, TokenTree::Ident(_)) && !is_inert(token);
    match attribute.clone().into_iter().next() {
        Some(word) if is(&word, "derive") => any_token(attribute.clone(), &mut |token| is_unknown(token)),
        word => word.is_none_or(|word| !is_inert(&word)),
    }
}
