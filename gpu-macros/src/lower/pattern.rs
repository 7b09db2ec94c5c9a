//! Patterns. Matching walks places, so it copies nothing that it does not bind.
//!
//! The macro cannot see default binding modes, and need not: it follows references before every test, and
//! lets each binding's type say whether it is a copy or a reference.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, Ident, Pat, PatIdent, RangeLimits, punctuated::Punctuated, spanned::Spanned};

use super::{
    Lowering, Pair,
    aggregate::variant_key,
    binding::{self, Bindings},
    place::Access,
    region::{Kind, RegionId},
    span_of,
};
use crate::names;

/// The place that a pattern is matched against.
pub struct Subject {
    pub place: Ident,
    pub witness: Ident,
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

impl Lowering<'_> {
    /// Evaluates what `patterns` will be matched against.
    pub(super) fn subject<'p>(
        &mut self,
        expr: &Expr,
        patterns: impl IntoIterator<Item = &'p Pat>,
    ) -> (Pair, Subject) {
        let bindings = patterns.into_iter().flat_map(binding::all_in);
        let access = match bindings.filter(|b| b.by_ref.is_some()).map(|b| b.mutability.is_some()).max() {
            None => Access::Read,
            Some(false) => Access::Borrow,
            Some(true) => Access::Write,
        };
        let span = span_of(expr);
        let (Pair { probe, live }, place, witness) =
            (self.place(expr, access), self.name("subject"), self.witness(span));
        let live = self.at(span, live);
        (
            Pair::new(quote_spanned!(span=> #witness.behind(&#probe);), quote!(let #place = #live;)),
            Subject { place, witness },
        )
    }

    /// Matches, sending the threads that fail to the end of `failed`. With no such region, none can.
    pub(super) fn test(
        &mut self,
        pattern: &Pat,
        subject: &Subject,
        bindings: &Bindings,
        failed: Option<RegionId>,
    ) -> Pair {
        let (Subject { place, witness }, m, span) = (subject, self.m.clone(), pattern.span());
        if let Some(test) = self.comparison(pattern, place, bindings.refutable || failed.is_some()) {
            return Pair::new(quote!(), self.require(test, failed));
        }
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => Pair::default(),
            Pat::Paren(inner) => self.test(&inner.pat, subject, bindings, failed),
            Pat::Ident(binding) => {
                let mut pair = match &binding.subpat {
                    Some((_, inner)) => self.test(inner, subject, bindings, failed),
                    None => Pair::default(),
                };
                pair.live.extend(bindings.assignment(&binding.ident, place, &m, span));
                pair
            }
            Pat::Or(or) => self.region(Kind::Plain, |this, matched| {
                let mut pair = Pair::default();
                for (index, case) in or.cases.iter().enumerate() {
                    pair.extend(if index + 1 == or.cases.len() {
                        this.test(case, subject, bindings, failed)
                    } else {
                        this.region(Kind::Plain, |this, next| {
                            let mut pair = this.test(case, subject, bindings, Some(next));
                            pair.live.extend(this.exit(matched));
                            pair
                        })
                    });
                }
                pair
            }),
            Pat::Reference(reference) => {
                let inner = Subject { place: self.name("part"), witness: self.witness(span) };
                let Subject { place: inner_place, witness: inner_witness } = &inner;
                let mut pair = Pair::new(
                    quote_spanned!(span=> #inner_witness.behind(&**#witness.by_ref());),
                    quote_spanned!(span=> let #inner_place = __gpu::deref(#place, #m);),
                );
                pair.extend(self.test(&reference.pat, &inner, bindings, failed));
                pair
            }
            Pat::Tuple(_) | Pat::TupleStruct(_) | Pat::Struct(_) | Pat::Slice(_) => {
                self.parts(pattern, subject, bindings, failed)
            }
            Pat::Macro(call) => self.refuse(call, "put `#[device]` on this macro's `macro_rules!`"),
            _ => self.refuse(pattern, "a kernel cannot use this kind of pattern"),
        }
    }

    fn require(&mut self, test: TokenStream, failed: Option<RegionId>) -> TokenStream {
        failed.map(|failed| self.exit_unless(test, failed)).unwrap_or_default()
    }

    /// A register that says whether the pattern matches, if it only compares with constants.
    fn comparison(&self, pattern: &Pat, place: &Ident, refutable: bool) -> Option<TokenStream> {
        let (m, span) = (&self.m, pattern.span());
        let peeled = quote_spanned!(span=> __gpu::peel(#place, #m));
        let constant = |value: TokenStream| {
            let value = self.host_reference(value, span);
            Some(quote_spanned!(span=> __gpu::matches_constant(#peeled, #value, #m)))
        };
        match pattern {
            Pat::Lit(literal) => match &literal.lit {
                // The place has lost its references, and so does the literal.
                syn::Lit::Str(_) | syn::Lit::ByteStr(_) => constant(quote_spanned!(span=> *#literal)),
                _ => constant(quote!(#literal)),
            },
            Pat::Path(path) => constant(quote!(#path)),
            Pat::Ident(binding) if !binding::binds(binding, refutable) => constant(quote!(#binding)),
            Pat::Paren(inner) => self.comparison(&inner.pat, place, refutable),
            Pat::Range(range) => {
                let upper = if let RangeLimits::Closed(_) = range.limits { quote!(Le) } else { quote!(Lt) };
                let bounds = [(&range.start, quote!(Ge)), (&range.end, upper)].into_iter().filter_map(|(bound, op)| {
                    let bound = self.host_reference(bound.as_ref()?, span);
                    Some(quote_spanned!(span=> __gpu::within::<__gpu::op::#op, _, _, _>(#peeled, *#bound, #m)))
                });
                bounds.reduce(|a, b| quote!(__gpu::combine::<__gpu::op::BitAnd, _>(#a, #b, #m)))
            }
            Pat::Or(or) => {
                let cases: Option<Vec<_>> =
                    or.cases.iter().map(|case| self.comparison(case, place, true)).collect();
                names::tree(&cases?, &|a, b| quote!(__gpu::combine::<__gpu::op::BitOr, _>(#a, #b, #m)))
            }
            _ => None,
        }
    }

    /// A pattern with fields or elements. The probe matches one level of it against a reference, which
    /// gives a reference to each part whatever the binding mode.
    fn parts(
        &mut self,
        pattern: &Pat,
        subject: &Subject,
        bindings: &Bindings,
        failed: Option<RegionId>,
    ) -> Pair {
        let (m, span, whole) = (self.m.clone(), pattern.span(), self.name("whole"));
        let mut shallow = pattern.clone();
        let variant = match pattern {
            Pat::TupleStruct(syn::PatTupleStruct { path, .. }) | Pat::Struct(syn::PatStruct { path, .. }) => {
                Some(variant_key(path))
            }
            _ => None,
        };
        let key = variant.clone().unwrap_or(Literal::u64_unsuffixed(0));
        let mut test =
            variant.map(|key| quote_spanned!(span=> __gpu::is_variant::<#key, _, _, _>(#whole, #m)));
        let field = |field: Literal| {
            let (key, whole, m) = (&key, &whole, &m);
            Box::new(
                move |witness: &Ident| quote_spanned!(span=> __gpu::field::<#key, #field, _, _, _, _>(#whole, #witness, #m)),
            )
        };
        let parts: Vec<(&mut Pat, Projection)> = match &mut shallow {
            Pat::Struct(pattern) => (pattern.fields.iter_mut())
                .map(|part| {
                    part.colon_token = Some(Default::default());
                    (&mut *part.pat, field(names::member_key(&part.member)) as Projection)
                })
                .collect(),
            Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) => {
                positions(elems)
                    .filter_map(|(part, position)| match position {
                        Position::FromStart(before) => {
                            Some((part, field(Literal::u64_unsuffixed(before as u64)) as Projection))
                        }
                        Position::FromEnd(after) => {
                            Some((part, field(Literal::u64_unsuffixed(!(after as u64))) as Projection))
                        }
                        Position::Between(..) => None,
                    })
                    .collect()
            }
            Pat::Slice(slice) => {
                let rest = slice.elems.iter().any(is_rest);
                let count = slice.elems.len() - usize::from(rest);
                test = Some(quote_spanned!(span=> __gpu::has_len(#whole, #count, #rest, #m)));
                positions(&mut slice.elems)
                    .map(|(part, position)| (part, position.element(&whole, &m, span)))
                    .collect()
            }
            _ => unreachable!("a pattern without parts"),
        };

        let (Subject { place, witness }, mut types) = (subject, TokenStream::new());
        let test = test.map(|test| self.require(test, failed));
        let mut pair =
            Pair::new(quote!(), quote_spanned!(span=> let #whole = __gpu::peel(#place, #m); #test));
        for (part, project) in
            parts.into_iter().filter(|(part, _)| !matches!(part, Pat::Wild(_) | Pat::Rest(_)))
        {
            let inner = Subject { place: self.name("part"), witness: self.witness(span) };
            let (name, projected, inner_witness) = (&inner.place, project(&inner.witness), &inner.witness);
            pair.live.extend(quote!(let #name = #projected;));
            pair.extend(self.test(part, &inner, bindings, failed));
            types.extend(quote!(#inner_witness.behind(#name);));
            *part = if is_rest(part) { syn::parse_quote!(#name @ ..) } else { syn::parse_quote!(#name) };
        }
        let inner = pair.probe;
        Pair::new(
            quote_spanned!(span=> let #shallow = #witness.by_ref() else { loop {} }; #types #inner),
            pair.live,
        )
    }
}

/// The live place of a part, given the witness of its type.
type Projection<'a> = Box<dyn Fn(&Ident) -> TokenStream + 'a>;

/// Where a part of a tuple or slice pattern is, by how many others come before or after it.
#[derive(Clone, Copy)]
enum Position {
    FromStart(usize),
    Between(usize, usize),
    FromEnd(usize),
}

impl Position {
    fn element<'a>(self, whole: &'a Ident, m: &'a Ident, span: Span) -> Projection<'a> {
        Box::new(move |_| match self {
            Position::FromStart(before) => quote_spanned!(span=> __gpu::from_start(#whole, #before, #m)),
            Position::Between(before, after) => {
                quote_spanned!(span=> __gpu::between(#whole, #before, #after, #m))
            }
            Position::FromEnd(after) => quote_spanned!(span=> __gpu::from_end(#whole, #after, #m)),
        })
    }
}

fn positions<P>(parts: &mut Punctuated<Pat, P>) -> impl Iterator<Item = (&mut Pat, Position)> {
    let (len, rest) = (parts.len(), parts.iter().position(is_rest));
    parts.iter_mut().enumerate().map(move |(index, part)| {
        let position = match rest {
            Some(rest) if index == rest => Position::Between(index, len - 1 - index),
            Some(rest) if index > rest => Position::FromEnd(len - 1 - index),
            _ => Position::FromStart(index),
        };
        (part, position)
    })
}
