//! How a probe gets from a function's path to its twin, or to an error in the user's terms if there is none.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    AngleBracketedGenericArguments, ExprPath, GenericArgument, Generics, Ident, Path, PathArguments,
    PathSegment, Type, ext::IdentExt,
};

use super::{Lowering, functions};
use crate::{
    context::Context,
    mirror::{self, Mirror},
    names,
    signature::{SPARE, bounds},
    source, standard,
    syntax::bare_type,
};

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

/// A reference to the `Spelling` of a call.
pub fn spelling(name: &Ident, owner: Option<String>) -> TokenStream {
    let owner = owner.map_or(quote!(None), |owner| quote!(Some(#owner)));
    let (name, key) = (name.unraw().to_string(), source::crate_key());
    quote!(&__gpu::Spelling { name: #name, owner: ::core::option::Option::#owner, module: ::core::module_path!(), crate_key: #key })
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
        let is_type = |PathSegment { ident, .. }: &PathSegment| {
            names::is_capitalised(ident) || names::is_primitive(ident) || ident == "f16" || ident == "bf16"
        };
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
        Some(bare_type(&own.cloned().or_else(|| syn::parse2(tokens).ok())?).clone())
    }

    /// The path of the trait, if that stands before the name and is spelled like one of `std`.
    fn standard_trait(&self) -> Option<Path> {
        let mut path = self.plain.path.clone();
        path.segments.pop();
        path.segments.pop_punct();
        self.library_owner().map(|_| path)
    }

    /// Where the library has the twin, if the path shows the function to be one of `core`'s.
    fn library_owner(&self) -> Option<TokenStream> {
        let (span, PathSegment { ident: owner, arguments }) = (self.name.span(), self.owner?);
        let (ty, given) =
            (self.qualifier.map_or(quote!(_), ToTokens::to_token_stream), bounds::type_arguments(arguments));
        match mirror::of_name(owner)? {
            // Types have these names too.
            _ if ["Sum", "Product", "Extend"].iter().any(|name| owner == name)
                && *self.name != owner.to_string().to_lowercase() =>
            {
                None
            }
            Mirror::Library | Mirror::Clone | Mirror::Operator("default") => Some(match self.qualifier {
                Some(_) => quote_spanned!(span=> <#ty as __gpu::library::#owner<#given>>),
                None => quote_spanned!(span=> __gpu::library::#owner::<#given>),
            }),
            Mirror::Operator("partial_cmp") => {
                Some(quote_spanned!(span=> <#ty as __gpu::library::PartialOrder<_>>))
            }
            Mirror::Equality => Some(quote_spanned!(span=> <#ty as __gpu::library::Eq<_>>)),
            Mirror::Operator(_) => {
                let right = match mirror::of_method(self.name)? {
                    0 => quote!(),
                    _ if given.is_empty() => ty.clone(),
                    _ => given,
                };
                Some(quote_spanned!(span=> <#ty as __gpu::library::operators::#owner<_, #right>>))
            }
            _ => None,
        }
    }

    /// Whether the path has the form `<Type as Trait>::name`.
    fn is_qualified(&self) -> bool {
        self.plain
            .qself
            .as_ref()
            .is_some_and(|qself| qself.position > 0 && qself.position + 1 == self.plain.path.segments.len())
    }

    /// If the path starts with a type parameter, whether it goes on to an associated type. That may be a known one.
    fn parameter(&self, lowering: &Lowering) -> Option<bool> {
        let (path, own) = match self.owner_type(lowering.context) {
            Some(Type::Path(ty)) => (ty.path, 1),
            Some(_) => return None,
            None => (self.plain.path.clone(), 2),
        };
        let (first, mut parameters) =
            (&path.segments[0].ident, lowering.generics.iter().flat_map(Generics::type_params));
        (first == "Self" || parameters.any(|parameter| parameter.ident == *first))
            .then_some(path.segments.len() > own)
    }

    /// The function itself, with `_` for a closure's type: the probe's closures do not meet its bounds.
    fn original(&self, lowering: &Lowering) -> TokenStream {
        let closures: Vec<_> = lowering.generics.iter().flat_map(bounds::closures).collect();
        let arguments = without_lifetimes(self.arguments).into_iter().map(|argument| match argument {
            GenericArgument::Type(Type::Path(ty))
                if closures.iter().any(|(name, _)| ty.path.is_ident(name)) =>
            {
                quote!(_)
            }
            _ => argument.to_token_stream(),
        });
        let (plain, turbofish) = (&self.plain, self.arguments.map(|_| quote!(::<#(#arguments),*>)));
        quote!(#plain #turbofish)
    }

    /// An expression for the twin of an associated function.
    fn associated_twin(&self, arity: usize, context: Context) -> TokenStream {
        let (twin, generics) = (names::twin(self.name), turbofish(self.arguments));
        if let Some(owner) = self.library_owner() {
            return quote!(#owner::#twin #generics);
        }
        let (span, mut path) = (self.name.span(), self.plain.clone());
        path.path.segments.last_mut().expect("a path has a segment").ident = twin.clone();
        // The modules `std::char` and `std::str` have the same functions as the types do.
        if let [root, module, _] = &Vec::from_iter(&path.path.segments)[..]
            && (root.ident == "std" || root.ident == "core")
            && names::is_primitive(&module.ident)
        {
            path.path.segments.insert(1, Ident::new("primitive", span).into());
        }
        if context.is_library() {
            return quote!(#path #generics);
        }
        let mut path = quote!(#path #generics);
        // A number's own function comes first. The import has a trait of the twin's name if the library has one.
        if let Some(Type::Path(ty)) = self.owner_type(context)
            && let Some(kind) = ty.path.get_ident().and_then(names::number_kind)
        {
            path = quote_spanned! {span=>
                type #twin<T> = T;
                { use __gpu::library::own::#kind::*; #twin::<#ty>::#twin #generics }
            };
        }
        // For these the fallback would tie with a trait's twin.
        let may_be_reference = matches!(self.owner_type(context), Some(Type::Reference(_) | Type::Infer(_)));
        let operator =
            mirror::operator_of(self.name).map(|name| quote!(use __gpu::library::operators::#name as _;));
        let fallback = (!may_be_reference).then(|| self.fallback_trait(&twin, arity));
        quote_spanned!(span=> ({ #operator #fallback #path }))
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
                note = "kernels cannot allocate, so use arrays and slices; the language guide lists what they lack of `std`",
                note = "for `glam`, `num-complex`, `libm` or `bytemuck`, turn on the feature of that name in `gpu-runtime`"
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
    /// A statement that names the function itself, items for an outer and an inner block after that, and statements to
    /// follow the call.
    original: TokenStream,
    fallback: TokenStream,
    import: TokenStream,
    proof: TokenStream,
    pub twin: TokenStream,
    /// What tells a recorder how the callee was found: a `Lookup`.
    pub lookup: TokenStream,
    /// The witness of the last argument of the twin's `Signature`.
    pub pointer: Option<Ident>,
    pub is_free: bool,
    /// Whether the path starts with a type parameter.
    pub is_of_parameter: bool,
}

impl Callee {
    /// A function that is only named has no `arity`.
    pub(super) fn new(path: &ExprPath, arity: Option<usize>, site: &Ident, lowering: &mut Lowering) -> Self {
        let function = Function::new(path);
        let Function { plain, name, arguments, .. } = &function;
        let (span, is_free) = (name.span(), !function.is_associated());
        let mut callee = Self { is_free, lookup: quote!(()), ..Self::default() };
        let (twin, generics) = (names::free_twin(span), turbofish(*arguments));
        let is_trusted = lowering.is_library() || path.path.segments[0].ident == "__gpu";
        if !is_free {
            callee.twin = function.associated_twin(arity.unwrap_or(0), lowering.context);
            if !is_trusted {
                callee.add_associated_evidence(&function, arity, site, lowering);
            }
            return callee;
        } else if is_trusted {
            return Self { twin: quote_spanned!(span=> #plain::#twin #generics), ..callee };
        }

        // The import brings a type only if the function has a twin; otherwise the outer alias shows through.
        // rustc does not let a type that a macro has made shadow a crate or a primitive in an import.
        let shadows = |name: &Ident| name == "f16" || name == "f128" || source::is_dependency(name);
        let is_local = lowering.imported.iter().any(|local| local == *name);
        let module = plain
            .path
            .get_ident()
            .filter(|name| shadows(name) && !is_local)
            .map(|_| quote_spanned!(span=> self::));
        callee.import = quote_spanned!(span=> use #module #plain as __Callee;);
        callee.twin = quote_spanned!(span=> __Callee::#twin #generics);
        let (lookup, pointer, original) =
            (lowering.witness(span), lowering.witness(span), names::hidden("original"));
        let path = function.original(lowering);
        callee.original = quote_spanned!(span=> let #original = #path;);
        // An intrinsic coerces to no pointer.
        let has_call_types = match (*name == "transmute", arity) {
            (true, Some(1)) => quote!(#site.names_intrinsic(|value| unsafe { #original(value) })),
            _ => quote_spanned!(span=> #pointer.see(#original)),
        };
        callee.proof = quote_spanned! {span=>
            #lookup.names(__gpu::witness::<__Callee>(), &#original);
            #has_call_types;
        };
        (callee.lookup, callee.pointer) = (quote!(#lookup), Some(pointer));
        let standard = functions::twin(function.owner.map(|owner| &owner.ident), name, arity);
        let (arity, is_value) = (arity.unwrap_or(0), arity.is_none());
        let mut otherwise = if let Some(twin) = standard {
            twin
        } else if generics.is_some() || arity > MAX_UNMARKED_ARITY {
            let (fallback, path) = (function.fallback_trait(&twin, arity), &callee.twin);
            callee.twin = quote_spanned!(span=> ({ #fallback #path }));
            quote_spanned!(span=> ())
        } else {
            quote_spanned!(span=> __gpu::Unmarked<#arity>)
        };
        if let Some((in_crate, items)) = super::crates::function(name, &otherwise) {
            (otherwise, callee.fallback) = (in_crate, items);
        }
        // A misspelt variable ends up here. With a macro to import and an alias that is lost with the verbatim
        // body, only that reports it.
        if is_value && plain.path.get_ident().is_some() {
            callee.fallback.extend(quote!(macro_rules! #name { () => {} }));
            if let Some(gate) = &lowering.gate {
                otherwise = quote_spanned!(span=> <__gpu::Gate<#gate> as __gpu::Through<#otherwise>>::Passed);
            }
        }
        callee.fallback.extend(quote_spanned!(span=> type __Callee = #otherwise;));
        callee
    }

    fn add_associated_evidence(
        &mut self,
        function: &Function,
        arity: Option<usize>,
        site: &Ident,
        lowering: &mut Lowering,
    ) {
        let (name, span) = (function.name, function.name.span());
        if let Some(path) = function.standard_trait() {
            self.proof = standard::require(&path, lowering.context).into_token_stream();
            return;
        }
        if let (Some(operator), Some(others)) = (mirror::operator_of(name), mirror::of_method(name))
            && arity.is_none_or(|arity| arity == others + 1)
        {
            // The twins of the operators apply whether or not the user has imported their traits. With the import,
            // a function of another trait is ambiguous.
            let names = Ident::new(["names_operator", "names_binary_operator"][others], span);
            let path = function.original(lowering);
            self.proof = quote_spanned!(span=> { use ::core::ops::#operator as _; #site.#names(#path); });
        }
        if function.is_qualified() {
            return;
        }
        let parameter = function.parameter(lowering);
        self.is_of_parameter = parameter.is_some();
        if parameter == Some(false) {
            if arity.is_none() && lowering.bounds_are_marked.is_some() {
                self.lookup = quote_spanned!(span=> __gpu::UnderUnmarkedBound);
            }
        } else {
            let owner = function.owner.map(|owner| owner.ident.unraw().to_string()).unwrap_or_default();
            let (found, spelling) = (lowering.witness(span), spelling(name, Some(owner)));
            self.lookup =
                quote_spanned!(span=> __gpu::ByName(__gpu::witness::<__gpu::KnownType>(), #found, #spelling));
            self.pointer = Some(found);
        }
    }

    /// `expr`, which mentions the twin, followed by the statements `after`.
    pub fn around(&self, expr: TokenStream, after: TokenStream, span: Span) -> TokenStream {
        let Self { original, fallback, import, proof, .. } = self;
        let result = names::hidden("returned");
        quote_spanned!(span=> { #original { #fallback { #import let #result = #expr; #after #proof #result } } })
    }
}
