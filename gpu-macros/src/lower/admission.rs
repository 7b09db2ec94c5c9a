//! Where a type that kernels may lack comes into a function. `semantics::admission` in `gpu-intrinsics` has the reason.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Expr, ExprMethodCall, GenericArgument, Generics, Ident, Path, Type, spanned::Spanned, visit_mut::VisitMut,
};

use super::{Lowering, Pair, any_token};
use crate::{
    names,
    signature::{Header, bounds::SetSelf},
    syntax::{bare, bare_type},
};

impl Lowering<'_> {
    /// Whether the type is more than numbers and type parameters, and sequences and references of them.
    pub(super) fn needs_admission(&self, ty: &Type) -> bool {
        let is_parameter = |name: &Ident| {
            let mut parameters = self.generics.iter().flat_map(Generics::type_params);
            parameters.any(|parameter| parameter.ident == *name)
                || (name == "Self" && self.context.self_type.is_none())
        };
        let is_unknown = |token: &TokenTree| matches!(token, TokenTree::Ident(name) if names::is_capitalised(name) && !is_parameter(name));
        !self.is_library() && any_token(ty.to_token_stream(), &mut |token| is_unknown(token))
    }

    /// A witness that is lost if a type of the signature is not admitted.
    pub(super) fn admit_signature(&self, header: &Header) -> TokenStream {
        let types = header
            .parameters
            .iter()
            .map(|(_, ty)| ty)
            .chain([&header.output])
            .filter(|ty| self.needs_admission(ty));
        types.fold(quote!(__gpu::witness::<()>()), |so_far, mut ty| {
            while let Type::Reference(reference) = bare_type(ty) {
                ty = &reference.elem;
            }
            // All methods of an impl then give the same error, which rustc shows once.
            let mut ty = ty.clone();
            self.context.self_type.iter().for_each(|own| SetSelf(own).visit_type_mut(&mut ty));
            quote_spanned!(ty.span()=> #so_far.and::<#ty>().admitted())
        })
    }

    /// `value`, which the pattern matches and the witness sees. Both are of the struct or the variant `path`.
    pub(super) fn admit_literal(
        &self,
        witness: &Ident,
        path: &Path,
        pattern: TokenStream,
        value: TokenStream,
    ) -> TokenStream {
        let (span, ty) = (path.span(), names::hidden("literal"));
        let is_known = self.is_library()
            || path.segments[0].ident == "Self"
            || path.leading_colon.is_some()
            || ["Some", "Ok", "Err"].iter().any(|name| path.is_ident(name));
        let admitted = (!is_known).then(|| quote_spanned!(span=> .admitted()));
        quote_spanned!(span=> {
            let #ty = #witness.and();
            let #pattern = #ty.get() else { loop {} };
            #witness.see(#ty #admitted.see(#value))
        })
    }

    /// The `probe` of `init`, as the value of a `let` of that type.
    pub(super) fn admit_annotation(&mut self, ty: &Type, init: &Expr, probe: TokenStream) -> TokenStream {
        // These take any type that they are asked for. All else that makes a value has had its own admitted.
        const OPEN: &str =
            "None default from from_iter into try_into collect partition unzip sum product parse";
        let maker = match bare(if let Expr::Call(call) = bare(init) { &call.func } else { init }) {
            Expr::Path(name) => name.path.segments.last().map(|last| &last.ident),
            Expr::MethodCall(call) if call.turbofish.is_none() => Some(&call.method),
            _ => None,
        };
        let is_open = maker.is_some_and(|maker| OPEN.split(' ').any(|name| maker == name));
        let check = if is_open { "admitted" } else { "expected" };
        let (span, check, gated) = (ty.span(), Ident::new(check, ty.span()), self.witness(ty.span()));
        quote_spanned!(span=> { #gated.see(()); #gated.and::<#ty>().#check().see(#probe) })
    }

    /// The `receiver` of a call, which is lost if that is to `collect` into a type that is not admitted. What follows it
    /// goes after the call, which gives `result`.
    pub(super) fn admit_collection(
        &mut self,
        call: &ExprMethodCall,
        receiver: TokenStream,
        result: &Ident,
    ) -> [TokenStream; 2] {
        let first = call.turbofish.as_ref().and_then(|turbofish| turbofish.args.first());
        let Some(GenericArgument::Type(ty)) = first.filter(|_| call.method == "collect") else {
            return [receiver, quote!()];
        };
        let (span, witness) = (ty.span(), self.witness(ty.span()));
        // The result fills in any `_`.
        let has_hole = any_token(ty.to_token_stream(), &mut |token| token.to_string() == "_");
        [
            quote_spanned!(span=> (*{ let _: __gpu::Witness<#ty> = #witness; #witness.admitted() }.pass(&(#receiver)))),
            has_hole.then(|| quote!(let #result = #witness.if_admitted().see(#result);)).into_token_stream(),
        ]
    }

    /// The place of a constant, which the witness sees, and the `live` reference to it unless its type is not admitted.
    pub(super) fn admit_constant(
        &mut self,
        witness: &Ident,
        constant: impl ToTokens,
        is_named: bool,
        live: TokenStream,
    ) -> Pair {
        let span = witness.span();
        if self.is_library() || !is_named {
            return Pair::new(quote_spanned!(span=> (*#witness.at(&(#constant)))), live);
        }
        let (ty, reference, gate) = (names::hidden("ty"), names::hidden("constant"), self.witness(span));
        let probe = quote_spanned!(span=> (*{
            let (#ty, #reference) = (#witness.and(), &(#constant));
            #ty.behind(#reference);
            #witness.at(#gate.see(#ty.admitted().and::<()>()).pass(#reference))
        }));
        Pair::new(probe, quote_spanned!(span=> #gate.parts().pass(#live)))
    }
}
