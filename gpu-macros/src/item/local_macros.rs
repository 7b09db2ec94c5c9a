//! A `macro_rules!` inside a function's body.
//!
//! Its calls expand in a [chain](super::macro_rules) outside the function, by a copy of its rules. Hygiene hides the
//! function's variables from that copy, so each call hands it the ones that its rules name.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::{Ident, ItemMacro, Macro};

use crate::syntax::same_hygiene;

/// The variables and the macros that are in scope at a point of a body.
#[derive(Default)]
pub struct Scope {
    variables: Vec<Ident>,
    macros: Vec<Local>,
    /// The copies of the macros that have been called.
    pub copies: Vec<ItemMacro>,
    pub refusals: Vec<syn::Error>,
}

struct Local {
    name: Ident,
    /// Each mention of one of the function's variables in the rules.
    captures: Vec<Ident>,
    copy: ItemMacro,
}

impl Scope {
    pub fn depth(&self) -> [usize; 2] {
        [self.variables.len(), self.macros.len()]
    }

    pub fn leave_to(&mut self, [variables, macros]: [usize; 2]) {
        self.variables.truncate(variables);
        self.macros.truncate(macros);
    }

    /// A call hands over the variable that has the name where the call is, so no later one may take it.
    pub fn bind(&mut self, variable: &Ident) {
        let is_shadowed =
            |earlier: &Ident| earlier == variable && same_hygiene(earlier.span(), variable.span());
        if let Some(Local { name, .. }) =
            self.macros.iter().find(|local| local.captures.iter().any(is_shadowed))
        {
            let why =
                format!("`{name}!` uses an earlier `{variable}`; in a kernel, give this one another name");
            self.refusals.push(syn::Error::new(variable.span(), why));
        }
        self.variables.push(variable.clone());
    }

    pub fn define(&mut self, name: &Ident, definition: &ItemMacro) {
        let (mut captures, mut copy) = (Vec::new(), definition.clone());
        let rules = Vec::from_iter(super::macro_rules::rules(definition).map(|(matcher, body)| {
            let mut own = Vec::new();
            declared(body.clone(), &mut own);
            let is_outer =
                |word: &Ident| word == "self" || (self.variables.contains(word) && !own.contains(word));
            (matcher, capture(body, &is_outer, &mut captures))
        }));
        let parameters = Vec::from_iter((0..captures.len()).map(parameter));
        let rule = |(matcher, body)| quote!(([#($#parameters:tt)*] #matcher) => { #body };);
        copy.mac.tokens = rules.into_iter().map(rule).collect();
        copy.attrs.clear();
        self.macros.push(Local { name: name.clone(), captures, copy });
    }

    /// The call of a copy that a call of a local macro stands for.
    pub fn redirect(&mut self, call: &Macro) -> Option<Macro> {
        let Local { name, captures, copy } =
            self.macros.iter().rfind(|local| call.path.is_ident(&local.name))?;
        let (name, arguments) = (format_ident!("__{name}_{}", self.copies.len()), &call.tokens);
        self.copies.push(ItemMacro { ident: Some(name.clone()), ..copy.clone() });
        Some(Macro { path: name.into(), tokens: quote!([#(#captures)*] #arguments), ..call.clone() })
    }
}

fn parameter(index: usize) -> Ident {
    format_ident!("__captured_{index}")
}

/// Finds the variables that a rule plainly declares for itself.
fn declared(body: TokenStream, own: &mut Vec<Ident>) {
    let mut follows_keyword = false;
    for token in body {
        follows_keyword = match token {
            TokenTree::Ident(word) if word == "mut" => follows_keyword,
            TokenTree::Ident(word) if follows_keyword => {
                own.push(word);
                false
            }
            TokenTree::Ident(word) => word == "let" || word == "for",
            TokenTree::Group(group) => {
                declared(group.stream(), own);
                false
            }
            _ => false,
        }
    }
}

/// Puts a parameter in place of each outer variable. That changes only hygiene, so a word that is no variable may be taken too.
fn capture(body: TokenStream, is_outer: &dyn Fn(&Ident) -> bool, captures: &mut Vec<Ident>) -> TokenStream {
    let mut marks = String::new();
    let each = |token: TokenTree| {
        let is_name = matches!(&marks[..], "." | "::") || marks.ends_with(['$', '\'']);
        match &token {
            TokenTree::Punct(mark) => marks.push(mark.as_char()),
            _ => marks.clear(),
        }
        match token {
            TokenTree::Ident(word) if !is_name && is_outer(&word) => {
                let name = parameter(captures.len());
                captures.push(word);
                quote!($#name)
            }
            TokenTree::Group(group) => {
                let mut rebuilt = Group::new(group.delimiter(), capture(group.stream(), is_outer, captures));
                rebuilt.set_span(group.span());
                TokenTree::Group(rebuilt).into()
            }
            token => token.into(),
        }
    };
    body.into_iter().map(each).collect()
}
