//! The signature of a function's twin.

pub mod bounds;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    FnArg, GenericParam, Generics, Ident, Pat, Signature, Type, TypeParam, parse_quote,
    visit::Visit,
    visit_mut::{self, VisitMut},
};

use crate::{context::Context, names, syntax::bare_type};

/// How many type parameters every generic twin has for its `impl Trait`s.
pub const SPARE: usize = 4;

/// A function's parameters and result, with a name for each `impl Trait`.
pub struct Header {
    pub parameters: Vec<(Pat, Type)>,
    pub output: Type,
    /// The twin's own `impl Trait`, if the result has one. The `output` is then `()`.
    pub opaque: Option<Type>,
    pub anonymous: Vec<TypeParam>,
    /// The function's own, and those names.
    pub generics: Generics,
    pub is_unsafe: bool,
}

impl Header {
    pub fn new(signature: &Signature, context: Context) -> Self {
        let errors = context.errors;
        if let Some(token) = signature.asyncness {
            errors.at(token, "a kernel cannot use `async` functions");
        }
        let mut namer = NameImplTraits(Vec::new());
        let mut parameters = Vec::new();
        for input in &signature.inputs {
            let (pattern, mut ty) = match input {
                FnArg::Receiver(receiver) => {
                    let mutable = receiver.mutability.filter(|_| receiver.reference.is_none());
                    let name = names::self_variable();
                    (parse_quote!(#mutable #name), (*receiver.ty).clone())
                }
                FnArg::Typed(typed) => ((*typed.pat).clone(), (*typed.ty).clone()),
            };
            namer.visit_type_mut(&mut ty);
            RefuseTypes(context).visit_type(&ty);
            parameters.push((pattern, ty));
        }
        let mut output = bounds::output_type(&signature.output);
        RefuseTypes(context).visit_type(&output);
        let mut mirrored = (MirrorImplTraits { context, found: false }, output.clone());
        mirrored.0.visit_type_mut(&mut mirrored.1);
        let opaque = mirrored.0.found.then_some(mirrored.1);
        if opaque.is_some() {
            output = parse_quote!(());
        }
        let mut generics = signature.generics.clone();
        generics.params.extend(namer.0.iter().cloned().map(GenericParam::Type));
        Self {
            parameters,
            output,
            opaque,
            anonymous: namer.0,
            generics,
            is_unsafe: signature.unsafety.is_some(),
        }
    }

    pub fn diverges(&self) -> bool {
        matches!(bare_type(&self.output), Type::Never(_))
    }

    /// The type that the code returns.
    pub fn held_output(&self, context: Context) -> TokenStream {
        let (private, output) = (context.options.private(), &self.output);
        if self.diverges() { quote!(#private::Never) } else { quote!(#output) }
    }

    /// A pointer type that the function coerces to, with function pointers for its closures.
    fn pointer(&self, abi: Option<&syn::Abi>, context: Context) -> Type {
        let types = self.parameters.iter().map(|(_, ty)| ty);
        let output = if self.opaque.is_some() { &parse_quote!(__Original) } else { &self.output };
        let mut pointer = parse_quote!(unsafe #abi fn(#(#types),*) -> #output);
        SetClosures(bounds::closures(&self.generics), context.is_library()).visit_type_mut(&mut pointer);
        pointer
    }
}

/// Replaces the closures' types. The flag says that the signature is the library's.
struct SetClosures(Vec<(Ident, Type)>, bool);

impl VisitMut for SetClosures {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        // In the type of an iterator, the library has these for the closure that is their first argument.
        if let Type::Path(path) = ty
            && let Some(last) =
                path.path.segments.last().filter(|last| last.ident == "Tests" || last.ident == "Makes")
            && let syn::PathArguments::AngleBracketed(arguments) = &last.arguments
            && let Some(syn::GenericArgument::Type(closure)) = arguments.args.first()
            && self.1
        {
            *ty = closure.clone();
        }
        let is_it = |(name, _): &(Ident, Type)| matches!(&*ty, Type::Path(path) if path.path.is_ident(name));
        // A closure's own signature may name others, and without it the replacing is sure to end.
        let closure = self.0.iter().position(is_it).map(|index| self.0.swap_remove(index));
        if let Some((_, pointer)) = &closure {
            *ty = pointer.clone();
        }
        visit_mut::visit_type_mut(self, ty);
        self.0.extend(closure);
    }
}

struct NameImplTraits(Vec<TypeParam>);

impl VisitMut for NameImplTraits {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty {
            let name = format_ident!("ImplTraitParameter{}", self.0.len());
            self.0.push(parse_quote!(#name: #bounds));
            *ty = parse_quote!(#name);
        }
    }
}

/// Gives each `impl Trait` in a result the bounds that a twin's parameter would have.
struct MirrorImplTraits<'a> {
    context: Context<'a>,
    found: bool,
}

impl VisitMut for MirrorImplTraits<'_> {
    fn visit_type_impl_trait_mut(&mut self, ty: &mut syn::TypeImplTrait) {
        visit_mut::visit_type_impl_trait_mut(self, ty);
        let private = self.context.options.private();
        let traits = ty.bounds.iter().filter(|bound| matches!(bound, syn::TypeParamBound::Trait(_)));
        ty.bounds = traits.cloned().chain([parse_quote!(#private::Value), parse_quote!('static)]).collect();
        bounds::add_mirrors(&mut ty.bounds, self.context);
        bounds::SetLifetimes::to_static().visit_type_impl_trait_mut(ty);
        self.found = true;
    }
}

/// Refuses the types that are wrong by their syntax alone.
pub struct RefuseTypes<'a>(pub Context<'a>);

impl Visit<'_> for RefuseTypes<'_> {
    fn visit_type(&mut self, ty: &Type) {
        let why = match ty {
            Type::TraitObject(_) => "a kernel cannot use `dyn`; use a generic parameter, or an enum",
            Type::BareFn(_) => "a kernel cannot use function pointers; take `impl Fn(..)` instead",
            Type::Ptr(_) => "a kernel cannot use raw pointers; use a reference or a slice",
            _ => return syn::visit::visit_type(self, ty),
        };
        self.0.errors.at(ty, why);
    }
}

/// Where a twin stands, which decides what it may assume about `Self`.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Free,
    Inherent,
    Trait,
    TraitImpl,
    /// The user's impl of a trait of the library, which mirrors one of `std`.
    MirrorImpl,
    /// The trait of a stand-in for the receiver.
    StandIn,
}

/// A twin's signature, with no attributes or visibility.
pub fn of_twin(
    name: &Ident,
    original: &Signature,
    header: &Header,
    owner: Owner,
    context: Context,
) -> TokenStream {
    let private = context.options.private();
    let takes_turbofish = original.generics.params.len() > original.generics.lifetimes().count();
    let mut generics = bounds::for_twin(&header.generics, context);

    let (mut used, mut code) = (header.anonymous.len(), quote!(impl #private::Code<__M>));
    if let Some(opaque) = &header.opaque {
        used += usize::from(owner == Owner::Free);
        generics
            .params
            .extend::<Option<GenericParam>>((owner == Owner::Free).then(|| parse_quote!(__Original)));
        code = quote!(#private::Opaque<#code, #opaque>);
    } else if header.diverges() {
        code = quote!(#private::Diverges<#code>);
    }
    let mut spare = vec![quote!(()); SPARE];
    for (index, ty) in spare.iter_mut().enumerate().skip(used).filter(|_| takes_turbofish) {
        let name = format_ident!("__Spare{index}");
        generics.params.push(parse_quote!(#name));
        *ty = quote!(#name);
    }
    generics.params.insert(generics.lifetimes().count(), parse_quote!(__M: #private::Machine));
    let predicates = &mut generics.make_where_clause().predicates;
    if matches!(owner, Owner::Trait | Owner::TraitImpl | Owner::MirrorImpl) {
        predicates.push(parse_quote!(Self: 'static));
    }
    if owner == Owner::Trait {
        // A bound that implies `Sized` keeps the twin out of the host's `dyn`.
        let borrows = original.receiver().is_some_and(|receiver| receiver.reference.is_some());
        let for_slices = context.options.for_slices || context.options.extension.is_some();
        // The library gives `str` functions that have no receiver.
        let is_str = matches!(context.self_type, Some(Type::Path(ty)) if ty.path.is_ident("str"));
        let bound = if (borrows || is_str) && for_slices { quote!(PlaceType) } else { quote!(Value) };
        predicates.push(parse_quote!(Self: #private::#bound));
    }

    let inputs = original.inputs.iter().zip(&header.parameters).map(|(input, (_, ty))| match input {
        FnArg::Receiver(_) if owner == Owner::StandIn => quote!(&self),
        FnArg::Receiver(receiver) => {
            let token = receiver.self_token;
            quote!(#token: #ty)
        }
        FnArg::Typed(_) => quote!(_: #ty),
    });
    let (types, output) =
        (names::list(header.parameters.iter().map(|(_, ty)| ty)), header.held_output(context));
    let clause = &generics.where_clause;
    let safety = if header.is_unsafe { quote!(Unchecked) } else { quote!(Checked) };
    let pointer = match owner {
        // A refused signature may not make a pointer, and its calls should add no errors.
        Owner::Free if context.errors.any() => parse_quote!(impl ::core::marker::Sized),
        Owner::Free => header.pointer(original.abi.as_ref(), context),
        Owner::Inherent => parse_quote!(()),
        Owner::Trait | Owner::TraitImpl if !context.is_library() => {
            parse_quote!(#private::OfTrait<Self, true>)
        }
        Owner::Trait | Owner::TraitImpl | Owner::MirrorImpl => parse_quote!(#private::OfTrait<Self, false>),
        Owner::StandIn => {
            let ty = context.self_type;
            parse_quote!(#private::OfTrait<#ty, false>)
        }
    };
    quote! {
        fn #name #generics(#(#inputs,)* _: #private::Signature<__M, #types, #output, (#(#spare),*), #private::#safety, #pointer>)
            -> #code
        #clause
    }
}

/// The attributes of every twin.
pub fn attributes() -> TokenStream {
    let allow = names::allow_lints();
    quote!(#[doc(hidden)] #allow)
}
