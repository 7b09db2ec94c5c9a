//! Regions: all control flow is a block or a loop that a thread leaves early.
//!
//! The live copy has a Rust label for each region. An exit breaks out of the innermost one, and then
//! out of each other one that the machine says the thread does not get past.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Expr, Ident, Lifetime};

use super::{Lowering, Pair, any_token};

/// What a region is for.
#[derive(Clone)]
pub enum Kind {
    /// A branch, or a pattern that may fail.
    Plain,
    /// The body of a function or a closure, and the variable for its result.
    Return(Ident),
    Loop {
        label: Option<Lifetime>,
        result: Option<Ident>,
    },
    /// One pass through the loop that encloses it.
    Continue,
    Labelled {
        label: Lifetime,
        result: Option<Ident>,
    },
}

/// A region's position among those that are open.
#[derive(Clone, Copy)]
pub struct RegionId(usize);

struct Region {
    name: Ident,
    kind: Kind,
    exited: bool,
    /// Whether code in it exits an outer region.
    escapes: bool,
}

#[derive(Default)]
pub struct Regions(Vec<Region>);

fn label(name: &Ident) -> Lifetime {
    Lifetime::new(&format!("'{name}"), name.span())
}

impl Regions {
    /// The open regions, from the innermost out.
    pub fn open(&self) -> impl Iterator<Item = (RegionId, &Kind)> {
        self.0.iter().enumerate().rev().map(|(index, region)| (RegionId(index), &region.kind))
    }

    /// The region for `continue`, which is the first one in its loop's body.
    pub fn pass_of(&self, RegionId(index): RegionId) -> Option<RegionId> {
        let pass = self.0[index + 1..]
            .iter()
            .position(|region| matches!(region.kind, Kind::Continue | Kind::Loop { .. }))?;
        matches!(self.0[index + 1 + pass].kind, Kind::Continue).then_some(RegionId(index + 1 + pass))
    }

    pub fn is_exited(&self, RegionId(index): RegionId) -> bool {
        self.0[index].exited
    }

    fn target(&mut self, RegionId(index): RegionId) -> Ident {
        self.0[index].exited = true;
        for inner in &mut self.0[index + 1..] {
            inner.escapes = true;
        }
        self.0[index].name.clone()
    }

    pub fn innermost_label(&self) -> Lifetime {
        label(&self.0.last().expect("a body has an outermost region").name)
    }

    /// The statement that skips the rest of the innermost region.
    pub fn abandon(&self) -> TokenStream {
        let label = self.innermost_label();
        quote!(break #label;)
    }
}

impl Lowering<'_> {
    fn open(&mut self, kind: Kind, lower: impl FnOnce(&mut Self, RegionId) -> Pair) -> (Region, Pair) {
        let name = self.name("region");
        let id = RegionId(self.body.regions.0.len());
        self.body.regions.0.push(Region { name, kind, exited: false, escapes: false });
        let pair = lower(self, id);
        (self.body.regions.0.pop().expect("pushed above"), pair)
    }

    /// A label around a whole body, which the machine is not told of.
    pub(super) fn outermost_region(&mut self, lower: impl FnOnce(&mut Self) -> Pair) -> Pair {
        let (region, Pair { probe, live }) = self.open(Kind::Plain, |this, _| lower(this));
        let label = label(&region.name);
        Pair::new(probe, quote!(#label: { #live }))
    }

    /// Wraps the live statements of `lower` in a region.
    pub(super) fn region(&mut self, kind: Kind, lower: impl FnOnce(&mut Self, RegionId) -> Pair) -> Pair {
        let (Region { name, kind, escapes, .. }, Pair { probe, live }) = self.open(kind, lower);
        let (m, label) = (&self.m, label(&name));
        let body = match kind {
            Kind::Loop { .. } => quote! {
                let mut #name = #m.enter_loop();
                #label: loop { { #live } if !#m.repeats() { break #label; } }
            },
            _ => quote!(let mut #name = #m.enter(); #label: { #live }),
        };
        let leave = if escapes {
            let abandon = self.body.regions.abandon();
            quote!(if !#m.leave(#name) { #abandon })
        } else {
            quote!(#m.leave(#name);)
        };
        Pair::new(probe, quote!(#body #leave))
    }

    pub(super) fn exit(&mut self, region: RegionId) -> TokenStream {
        let (name, m, abandon) = (self.body.regions.target(region), &self.m, self.body.regions.abandon());
        quote!(#m.exit(&mut #name); #abandon)
    }

    /// `test` is a register.
    pub(super) fn exit_unless(&mut self, test: TokenStream, region: RegionId) -> TokenStream {
        let holds = self.name("holds");
        let (name, m, abandon) = (self.body.regions.target(region), &self.m, self.body.regions.abandon());
        quote!(let #holds = #test; if !#m.exit_unless(#holds, &mut #name) { #abandon })
    }
}

pub fn may_return(body: &Expr) -> bool {
    any_token(body.to_token_stream(), &mut |token| match token {
        TokenTree::Ident(word) => word == "return",
        TokenTree::Punct(mark) => mark.as_char() == '?',
        _ => false,
    })
}

pub fn may_continue(body: &syn::Block) -> bool {
    any_token(
        body.to_token_stream(),
        &mut |token| matches!(token, TokenTree::Ident(word) if word == "continue"),
    )
}
