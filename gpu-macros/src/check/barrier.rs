//! Barriers that only some threads of a block reach.

use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::Block;

use super::{
    dependence::Cause,
    flow::Exit,
    walk::{Reason, find},
};
use crate::{errors::Errors, syntax::any_token};

pub fn check(body: &Block, errors: &Errors) {
    let is_barrier =
        &mut |token: &TokenTree| matches!(token, TokenTree::Ident(name) if name == "sync_threads");
    if !any_token(body.to_token_stream(), is_barrier) {
        return;
    }
    for (call, reason, Cause { source, .. }) in find(body) {
        let (why, advice) = match reason {
            Reason::Branch => (
                "it is under a condition that".to_owned(),
                "move it out of the `if` or `match`, and keep only the work inside",
            ),
            Reason::Loop => (
                "it is in a loop whose number of passes".to_owned(),
                "give the loop the same bounds in all threads, and put the work, without the barrier, under an `if`",
            ),
            Reason::Exit(Exit { keyword, span, .. }) => (
                format!("some leave by the `{keyword}` on line {}, which", span.unwrap().line()),
                "in place of leaving early, put the work, without the barrier, under an `if`",
            ),
        };
        errors.at(
            call,
            format!("every thread of a block must reach `sync_threads()`, but {why} depends on `{source}()`\nhelp: {advice}"),
        );
    }
}
