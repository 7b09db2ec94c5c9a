//! How a probe gets from a function's path to its twin, or to an error in the user's terms if there is none.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    AngleBracketedGenericArguments, ExprPath, GenericArgument, Ident, PathArguments, PathSegment, Type,
    ext::IdentExt,
};

use super::Lowering;
use crate::{
    context::Context,
    mirror::{self, Mirror},
    names,
    signature::SPARE,
};

/// The free functions of `std` that the library has twins for: name, module, parameters, and generic
/// arguments for one instance.
const STANDARD: [(&str, &str, usize, &str); 9] = [
    ("swap", "mem", 2, "u8"),
    ("replace", "mem", 2, "u8"),
    ("take", "mem", 1, "u8"),
    ("drop", "mem", 1, "u8"),
    ("size_of", "mem", 0, "u8"),
    ("align_of", "mem", 0, "u8"),
    ("min", "cmp", 2, "u8"),
    ("max", "cmp", 2, "u8"),
    ("from_fn", "array", 1, "u8, 1, fn(usize) -> u8"),
];

/// The most arguments that `Unmarked` takes. It spares most calls a fallback trait, which costs rustc more.
const MAX_UNMARKED_ARITY: usize = 12;

fn without_lifetimes(arguments: Option<&AngleBracketedGenericArguments>) -> Vec<&GenericArgument> {
    let all = arguments.into_iter().flat_map(|arguments| &arguments.args);
    all.filter(|argument| !matches!(argument, GenericArgument::Lifetime(_))).collect()
}

/// A twin's generic arguments: the machine, the user's, and the spare ones.
pub fn turbofish(arguments: Option<&AngleBracketedGenericArguments>) -> Option<TokenStream> {
    let (given, spare) = (without_lifetimes(arguments), (0..SPARE).map(|_| quote!(_)));
    let span = arguments.filter(|_| !given.is_empty())?.gt_token.span;
    Some(quote_spanned!(span=> ::<_, #(#given,)* #(#spare),*>))
}

/// A function's path, taken apart.
struct Function<'a> {
    /// Without the function's own generic arguments.
    plain: ExprPath,
    name: &'a Ident,
    arguments: Option<&'a AngleBracketedGenericArguments>,
    /// The segment before the name.
    owner: Option<&'a PathSegment>,
    /// The type in `<Type>::name` or `<Type as Trait>::name`.
    qualifier: Option<&'a Type>,
}

impl<'a> Function<'a> {
    fn new(path: &'a ExprPath) -> Self {
        let mut segments = path.path.segments.iter().rev();
        let (last, mut plain) = (segments.next().expect("a path has a segment"), path.clone());
        plain.path.segments.last_mut().expect("a path has a segment").arguments = PathArguments::None;
        let arguments = match &last.arguments {
            PathArguments::AngleBracketed(arguments) => Some(arguments),
            _ => None,
        };
        let qualifier = path.qself.as_ref().map(|qself| &*qself.ty);
        Self { plain, name: &last.ident, arguments, owner: segments.next(), qualifier }
    }

    fn is_associated(&self) -> bool {
        let is_type =
            |owner: &PathSegment| names::is_capitalised(&owner.ident) || names::is_primitive(&owner.ident);
        self.qualifier.is_some() || self.owner.is_some_and(is_type)
    }

    /// What stands before the name, if that is one word or a type in angle brackets. `Self` is spelled out.
    fn owner_type(&self, context: Context) -> Option<Type> {
        let tokens = match (self.owner, self.qualifier) {
            (Some(owner), None) if self.plain.path.segments.len() == 2 => owner.ident.to_token_stream(),
            (None, Some(ty)) => ty.to_token_stream(),
            _ => return None,
        };
        let own = context.self_type.filter(|_| tokens.to_string() == "Self");
        let mut ty = own.cloned().or_else(|| syn::parse2(tokens).ok())?;
        while let Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) = ty {
            ty = *elem;
        }
        Some(ty)
    }

    /// Where the library has the twin, if the path shows the function to be one of `core`'s.
    fn library_owner(&self, context: Context) -> Option<TokenStream> {
        let span = self.name.span();
        if let Some(Type::Path(ty)) = self.owner_type(context)
            && let Some(number) = ty.path.get_ident()
            && let Some(methods) = names::number_trait(number, self.name)
        {
            return Some(quote_spanned!(span=> <#number as __gpu::library::#methods<#number>>));
        }
        let PathSegment { ident: owner, arguments } = self.owner?;
        Some(match mirror::of_name(owner)? {
            Mirror::Library | Mirror::Implied | Mirror::Overridable => match self.qualifier {
                Some(ty) => quote!(<#ty>),
                None => quote_spanned!(span=> __gpu::library::#owner),
            },
            Mirror::Operator(_) => {
                let ty = self.qualifier.map_or(quote!(_), ToTokens::to_token_stream);
                let right = match (mirror::of_method(self.name)?, arguments) {
                    (0, _) => quote!(),
                    (_, PathArguments::AngleBracketed(right)) => right.args.to_token_stream(),
                    _ => ty.clone(),
                };
                quote_spanned!(span=> <#ty as __gpu::library::operators::#owner<_, #right>>)
            }
            _ => return None,
        })
    }

    /// An expression for the twin of an associated function.
    fn associated_twin(&self, arity: usize, context: Context) -> TokenStream {
        let (twin, generics) = (names::twin(self.name), turbofish(self.arguments));
        if let Some(owner) = self.library_owner(context) {
            return quote!(#owner::#twin #generics);
        }
        let mut path = self.plain.clone();
        path.path.segments.last_mut().expect("a path has a segment").ident = twin.clone();
        if context.is_library() {
            return quote!(#path #generics);
        }
        // For these the fallback would tie with a trait's twin.
        let may_be_reference = matches!(self.owner_type(context), Some(Type::Reference(_) | Type::Infer(_)));
        let operator =
            mirror::operator_of(self.name).map(|name| quote!(use __gpu::library::operators::#name as _;));
        let fallback = (!may_be_reference).then(|| self.fallback_trait(&twin, arity));
        quote_spanned!(self.name.span()=> ({ #operator #fallback #path #generics }))
    }

    /// A trait that has a function of the twin's name, and that the path's type then turns out not to implement.
    fn fallback_trait(&self, twin: &Ident, arity: usize) -> TokenStream {
        let span = self.name.span();
        // rustc's note names the trait, and by its whole path unless no other has its name.
        let name =
            format_ident!("CallOnLine{}Column{}", span.unwrap().line(), span.unwrap().column(), span = span);
        let (owner, item) = if self.is_associated() {
            ("{Self}::", "impl, and on its trait if it has one")
        } else {
            ("", "definition")
        };
        let message = format!("a kernel cannot call `{owner}{}`", self.name.unraw());
        let advice = format!("if it is yours, put `#[device]` on its {item}");
        let given = without_lifetimes(self.arguments);
        let generics = given.iter().enumerate().map(|(index, argument)| {
            let name = format_ident!("G{index}");
            if let GenericArgument::Const(_) = argument { quote!(const #name: usize) } else { quote!(#name) }
        });
        let spare = (0..SPARE).map(|index| format_ident!("S{index}"));
        let parameters = (0..=arity).map(|_| quote!(_: impl ::core::marker::Sized));
        quote_spanned! {span=>
            #[diagnostic::on_unimplemented(
                message = #message,
                label = "this function is not marked `#[device]`",
                note = #advice,
                note = "kernels cannot allocate, so use arrays and slices; the language guide lists what they have of `std`"
            )]
            trait #name {
                fn #twin<Lost, #(#generics,)* #(#spare),*>(#(#parameters),*) -> Lost { loop {} }
            }
            impl<__T: __gpu::HasDeviceFunction + ?::core::marker::Sized> #name for __T {}
        }
    }
}

/// How the probe reaches a function's twin.
#[derive(Default)]
pub struct Callee {
    /// Items for an outer and an inner block, and statements to follow the call.
    fallback: TokenStream,
    import: TokenStream,
    proof: TokenStream,
    pub twin: TokenStream,
    pub is_free: bool,
}

impl Callee {
    /// A function that is only named has no `arity`.
    pub(super) fn new(path: &ExprPath, arity: Option<usize>, site: &Ident, lowering: &Lowering) -> Self {
        let (function, context) = (Function::new(path), lowering.context);
        if function.is_associated() {
            return Self { twin: function.associated_twin(arity.unwrap_or(0), context), ..Self::default() };
        }
        let Function { plain, name, arguments, .. } = &function;
        let (span, mut callee) = (name.span(), Self { is_free: true, ..Self::default() });
        let (twin, generics) = (names::free_twin(span), turbofish(*arguments));
        if context.is_library() {
            return Self { twin: quote_spanned!(span=> #plain::#twin #generics), ..callee };
        }

        // The import brings a type only if the function has a twin; otherwise the outer alias shows through.
        callee.import = quote_spanned!(span=> use #plain as __Callee;);
        callee.twin = quote_spanned!(span=> __Callee::#twin #generics);
        let standard = STANDARD
            .iter()
            .find(|&&(known, _, count, _)| *name == known && arity.is_none_or(|arity| arity == count));
        let (arity, is_value) = (arity.unwrap_or(0), arity.is_none());
        let mut otherwise = if let Some(&(_, module, count, sample)) = standard {
            let (module, sample) =
                (Ident::new(module, span), sample.parse::<TokenStream>().expect("valid tokens"));
            // A closure's stand-in does not meet the real function's bounds.
            let named = if *name == "from_fn" {
                quote!(#plain::<#sample>)
            } else {
                quote!(#site.names::<#count, _>(#path))
            };
            callee.proof = quote_spanned!(span=> __Callee::is_standard(#named, ::core::#module::#name, ::core::#module::#name::<#sample>););
            quote_spanned!(span=> __gpu::library::#name)
        } else if generics.is_some() || arity > MAX_UNMARKED_ARITY {
            let (fallback, path) = (function.fallback_trait(&twin, arity), &callee.twin);
            callee.twin = quote_spanned!(span=> ({ #fallback #path }));
            quote_spanned!(span=> ())
        } else {
            quote_spanned!(span=> __gpu::Unmarked<#arity>)
        };
        // A misspelt variable ends up here. With a macro to import and an alias that is lost with the verbatim
        // body, only that reports it.
        if is_value && plain.path.get_ident().is_some() {
            callee.fallback = quote!(macro_rules! #name { () => {} });
            if let Some(gate) = &lowering.gate {
                otherwise = quote_spanned!(span=> <__gpu::Gate<#gate> as __gpu::Through<#otherwise>>::Passed);
            }
        }
        callee.fallback.extend(quote_spanned!(span=> type __Callee = #otherwise;));
        callee
    }

    /// `expr`, which mentions the twin, followed by the statements `after`.
    pub fn around(&self, expr: TokenStream, after: TokenStream, span: Span) -> TokenStream {
        let Self { fallback, import, proof, .. } = self;
        let result = names::hidden("returned");
        quote_spanned!(span=> { #fallback { #import let #result = #expr; #after #proof #result } })
    }
}
