//! Witnesses and slots, and where they are declared.
//!
//! Two of rustc's passes are quadratic in the size of a function: inference looks over every type that is still
//! unknown at each step, and the borrow checker has a bit for each variable at each call. So a long block is
//! cut into *runs* of statements. A run has one witness, which both copies take apart where the run starts, and
//! its live copy is a closure.

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Ident, ext::IdentExt};

use super::{Lowering, Pair};
use crate::{inline_all, names::hidden, signature::Header};

/// How many witnesses a run of statements needs before it takes them for itself.
const RUN: usize = 256;

pub struct Witness {
    name: Ident,
    /// Its type, with holes.
    ty: TokenStream,
}

impl Lowering<'_> {
    /// rustc often blames a witness for a type that kernels lack, so it stands at the user's token.
    fn new_witness(&mut self, stem: &str, span: Span, ty: TokenStream) -> Ident {
        let mut name = self.name(&format!("__gpu_{stem}"));
        name.set_span(span);
        self.witnesses.push(Witness { name: name.clone(), ty });
        name
    }

    pub(super) fn witness(&mut self, span: Span) -> Ident {
        self.new_witness("ty", span, quote_spanned!(span=> __gpu::Witness<_>))
    }

    pub(super) fn call_site(&mut self, span: Span) -> Ident {
        self.new_witness("call", span, quote_spanned!(span=> __gpu::Call<__M, _, _, _>))
    }

    /// `&mut` to room for a variable.
    pub(super) fn slot(&mut self, span: Span) -> TokenStream {
        let name = self.name("slot");
        self.body.prologue.push((quote!(mut #name), quote_spanned!(span=> __gpu::slot())));
        quote!(&mut #name)
    }

    /// The pattern and the type of a tuple of the witnesses from `first` on, which are then done with.
    fn take_witnesses(&mut self, first: usize) -> (TokenStream, TokenStream) {
        let (names, types): (Vec<_>, Vec<_>) =
            self.witnesses.drain(first..).map(|it| (it.name, it.ty)).unzip();
        (quote!((#(#names,)*)), quote!((#(#types,)*)))
    }

    /// A statement for the start of the function.
    pub(super) fn declare_witnesses(&mut self, header: &Header) -> TokenStream {
        let (names, types) = self.take_witnesses(0);
        let admitted = self.admit_signature(header);
        let all = quote!(#admitted.pass(__gpu::witnesses::<#types>()));
        match &self.gate {
            Some(gate) => quote!(let #names = __gpu::Gate::<#gate>.pass(#all);),
            None => quote!(let #names = #all;),
        }
    }

    /// Lowers statements, none of whose temporaries outlive the block that they are in.
    pub(super) fn in_runs<T>(&mut self, statements: &[T], lower: impl Fn(&mut Self, &T) -> Pair) -> Pair {
        let (mut done, mut run, mut start) = (Pair::default(), Pair::default(), self.start_of_run());
        for statement in statements {
            run.extend(lower(self, statement));
            if self.witnesses.len() - start.witness >= RUN && !self.is_library() {
                done.extend(self.set_apart(std::mem::take(&mut run), start));
                start = self.start_of_run();
            }
        }
        done.extend(run);
        done
    }

    fn start_of_run(&self) -> Start {
        Start { witness: self.witnesses.len(), slot: self.body.prologue.len(), variable: self.scope.len() }
    }

    /// The closure hands back the variables that the run declares, unless the thread leaves it early. Around
    /// it are as few `let`s as can be: each is a nested scope, and LLVM recurses over those for debug information.
    fn set_apart(&mut self, Pair { probe, live }: Pair, start: Start) -> Pair {
        let (names, types) = self.take_witnesses(start.witness);
        let (whole, slots) = (self.witness(Span::call_site()), self.body.prologue.split_off(start.slot));
        let (patterns, slots): (Vec<_>, Vec<_>) = slots.into_iter().unzip();
        let groups = distinct_groups(self.scope.since(start.variable));
        let (declared, positions) = (hidden("declared"), (0..groups.len()).map(syn::Index::from));
        let (m, inline) = (&self.m, inline_all::inline());
        let label = self.body.regions.innermost_label();
        Pair::new(
            quote!(let #names = #whole.see(__gpu::any::<#types>()); #probe),
            quote! {
                let (#(#patterns,)*) = (#(#slots,)*);
                let ::core::option::Option::Some(#declared) = __gpu::apart(#inline |#m: &mut __M| {
                    let #names = #whole.parts();
                    #label: { #live return ::core::option::Option::Some((#(#groups,)*)); }
                    ::core::option::Option::None
                }, #m) else { break #label };
                #(let #groups = #declared.#positions;)*
            },
        )
    }
}

/// Tuples of the variables in order, none of which has a name twice.
fn distinct_groups(mut variables: &[Ident]) -> Vec<TokenStream> {
    let mut groups = Vec::new();
    while !variables.is_empty() {
        let mut seen = HashSet::new();
        let (group, rest) =
            variables.split_at(variables.iter().take_while(|name| seen.insert(name.unraw())).count());
        groups.push(quote!((#(#group,)*)));
        variables = rest;
    }
    groups
}

/// How many of each there were before a run.
#[derive(Clone, Copy)]
struct Start {
    witness: usize,
    slot: usize,
    variable: usize,
}
