//! `argument!`: a literal of a parameter's type, whose fields are arguments.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Expr, Member, Path, Token,
    parse::{ParseStream, Parser},
    spanned::Spanned,
};

use crate::{
    names,
    syntax::{bare, span_of},
};

/// A struct, a tuple or a variant with all its fields.
struct Literal<'a> {
    /// `None` for a tuple.
    path: Option<&'a Path>,
    fields: Vec<(Member, &'a Expr)>,
}

impl<'a> Literal<'a> {
    fn of(expr: &'a Expr) -> Option<Self> {
        let numbered =
            |fields: syn::punctuated::Iter<'a, Expr>| (0usize..).map(Member::from).zip(fields).collect();
        match bare(expr) {
            Expr::Struct(literal) if literal.rest.is_none() => Some(Self {
                path: Some(&literal.path),
                fields: literal.fields.iter().map(|field| (field.member.clone(), &field.expr)).collect(),
            }),
            Expr::Call(call)
                if let Expr::Path(callee) = bare(&call.func)
                    && names::is_capitalised(&callee.path.segments.last()?.ident) =>
            {
                Some(Self { path: Some(&callee.path), fields: numbered(call.args.iter()) })
            }
            Expr::Tuple(tuple) => Some(Self { path: None, fields: numbered(tuple.elems.iter()) }),
            _ => None,
        }
    }

    /// Whether a `&` shows that it is more than plain data, which is passed whole.
    fn borrows(&self) -> bool {
        self.fields.iter().any(|(_, field)| {
            matches!(bare(field), Expr::Reference(_)) || Self::of(field).is_some_and(|inner| inner.borrows())
        })
    }

    /// The literal itself, which is never evaluated, has rustc check the fields' names and tell their types.
    fn expand(&self, root: &Path) -> TokenStream {
        let whole = names::hidden("whole");
        let given: Vec<_> =
            (0..self.fields.len()).map(|index| names::hidden(&format!("given{index}"))).collect();
        let members = self.fields.iter().map(|(member, _)| member);
        // With braces, it cannot be the call of a function.
        let (literal, variant) = match self.path.and_then(|path| Some((path, path.segments.last()?))) {
            Some((path, last)) => (
                quote_spanned!(path.span()=> #path { #(#members: #given.field()),* }),
                names::key(&last.ident).into_token_stream(),
            ),
            None => (quote!((#(#given.field(),)*)), quote!(0)),
        };
        let fields = self.fields.iter().map(|(member, field)| {
            let argument = match Self::of(field).filter(Self::borrows) {
                Some(inner) => inner.expand(root),
                None => field.to_token_stream(),
            };
            let key = names::member_key(member);
            quote!(#root::Argument::__for_field::<#key>(#argument))
        });
        let (fields, all_given, allow) =
            (names::list(fields.collect::<Vec<_>>()), names::list(&given), names::allow_lints());
        quote! {
            #root::in_kernels::Compound::<#variant, _, _>::new(#fields, |#whole, #all_given| {
                #allow
                let _ = #whole.see(#literal);
            })
        }
    }
}

/// The tokens are the crate's path, a comma and the literal.
pub fn expand(tokens: TokenStream) -> TokenStream {
    let parse = |input: ParseStream| {
        let (root, _, expr): (Path, Token![,], Expr) = (input.parse()?, input.parse()?, input.parse()?);
        let why = "`argument!` takes a struct, a tuple or an enum's variant, with all its fields written out";
        let literal = Literal::of(&expr).ok_or_else(|| syn::Error::new(span_of(&expr), why))?;
        Ok(literal.expand(&root))
    };
    parse.parse2(tokens).unwrap_or_else(syn::Error::into_compile_error)
}
