//! `#[kernel]`: the function becomes one that packs its arguments into a `Launch`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{
    FnArg, GenericArgument, GenericParam, Generics, Ident, ItemFn, Lifetime, Pat, PathArguments, ReturnType,
    Type, ext::IdentExt, parse_quote, spanned::Spanned, visit_mut::VisitMut,
};

use crate::{
    context::Context,
    inline_all, lower, names,
    signature::{
        Header,
        bounds::{self, SetLifetimes},
    },
    syntax::bare_type,
};

/// The parameter types, besides references, that borrow from the launch.
const BORROWING: [&str; 6] = ["View2", "View2Mut", "View3", "View3Mut", "ConstantSlice", "SharedSlice"];

struct Parameter {
    name: Ident,
    ty: Type,
    by_value: bool,
}

impl Parameter {
    fn new(index: usize, pattern: &Pat, ty: &Type) -> Self {
        let name = match pattern {
            Pat::Ident(binding) => binding.ident.clone(),
            _ => format_ident!("argument_{index}"),
        };
        let mut ty = bare_type(ty).clone();
        let mut by_value = !matches!(ty, Type::Reference(_));
        if let Type::Path(path) = &mut ty
            && let Some(last) = path.path.segments.last_mut()
            && BORROWING.iter().any(|name| last.ident == name)
            && let PathArguments::AngleBracketed(arguments) = &mut last.arguments
        {
            by_value = false;
            if !matches!(arguments.args.first(), Some(GenericArgument::Lifetime(_))) {
                arguments.args.insert(0, parse_quote!('_));
            }
        }
        Self { name, ty, by_value }
    }

    fn ty(&self, mut lifetimes: SetLifetimes) -> Type {
        let mut ty = self.ty.clone();
        lifetimes.visit_type_mut(&mut ty);
        ty
    }

    /// A statement that fails at the user's type if that cannot cross to a device.
    fn check(&self, context: Context) -> TokenStream {
        let (root, private) = (&context.options.root, context.options.private());
        let element = match &self.ty {
            Type::Reference(reference) => match &*reference.elem {
                Type::Slice(slice) => Some(&*slice.elem),
                _ => None,
            },
            ty => self.by_value.then_some(ty),
        };
        let (mut ty, item) = match element {
            Some(element) => (element.clone(), quote!(#root::DeviceCopy>::NEEDS_REPAIR)),
            None => (self.ty.clone(), quote!(#private::Borrowed>::PASSING)),
        };
        SetLifetimes(parse_quote!('_)).visit_type_mut(&mut ty);
        quote!(let _ = <#ty as #item;)
    }
}

/// The type, unless the gate's constant failed to compile.
fn gated(ty: Type, gate: Option<&Ident>, context: Context) -> Type {
    let private = context.options.private();
    match gate {
        Some(gate) => parse_quote!(<#private::Gate<#gate> as #private::Through<#ty>>::Passed),
        None => ty,
    }
}

fn check_signature(function: &ItemFn, header: &Header, context: Context) {
    let (signature, errors) = (&function.sig, context.errors);
    if let ReturnType::Type(_, ty) = &signature.output
        && !matches!(&**ty, Type::Tuple(tuple) if tuple.elems.is_empty())
    {
        errors.at(ty, "a kernel cannot return a value; write it to a `&mut` parameter instead");
    }
    if let Some(FnArg::Receiver(receiver)) = signature.inputs.first() {
        errors.at(receiver, "a kernel cannot be a method; make it a free function that takes the value");
    }
    if let Some(token) = signature.constness {
        errors.at(token, "a kernel cannot be `const`");
    }
    for parameter in &header.anonymous {
        errors
            .at(&parameter.bounds, "a kernel cannot take `impl Trait`; give it a type parameter with a name");
    }
}

/// The user's function, for rustc and clippy to check. Where it can be a closure in a constant, the rest is
/// made to depend on that constant, so that a mistake is reported once.
fn verbatim(function: &ItemFn, parameters: &[Parameter], context: Context) -> (TokenStream, Option<Ident>) {
    let ItemFn { sig, block, .. } = function;
    let checks =
        parameters.iter().filter(|_| !context.errors.any()).map(|parameter| parameter.check(context));
    if sig.generics.params.is_empty() && sig.unsafety.is_none() && !context.errors.any() {
        let (gate, inputs) = (format_ident!("__COMPILES"), &sig.inputs);
        (quote!(const #gate: usize = { #(#checks)* let _ = |#inputs| -> () #block; 0 };), Some(gate))
    } else {
        (quote!(const _: () = { #[allow(dead_code)] #sig #block }; #(#checks)*), None)
    }
}

pub fn expand(function: &ItemFn, context: Context) -> TokenStream {
    let ItemFn { attrs, vis, sig, .. } = function;
    let (root, private) = (&context.options.root, context.options.private());
    let header = Header::new(sig, context);
    check_signature(function, &header, context);

    let parameters: Vec<_> = header
        .parameters
        .iter()
        .enumerate()
        .map(|(index, (pattern, ty))| Parameter::new(index, pattern, ty))
        .collect();
    let (verbatim, gate) = verbatim(function, &parameters, context);
    let mut generics = bounds::for_twin(&sig.generics, context);
    generics.params =
        generics.params.into_iter().filter(|p| !matches!(p, GenericParam::Lifetime(_))).collect();
    let entry = entry(function, header, &parameters, &generics, gate.clone(), context);
    if context.errors.any() {
        return refused(function, &verbatim, context);
    }

    let lifetime: Lifetime = parse_quote!('launch);
    let inputs = parameters.iter().map(|parameter| {
        let (name, ty) = (&parameter.name, parameter.ty(SetLifetimes(lifetime.clone())));
        if parameter.by_value {
            quote!(#name: #ty)
        } else {
            quote!(#name: impl #root::Argument<#lifetime, #ty>)
        }
    });
    let arguments = parameters.iter().map(|Parameter { name, ty, by_value }| {
        let pack = if *by_value { quote!(value) } else { quote!(argument) };
        let value = gate.as_ref().map_or(quote!(#name), |gate| quote!(#private::Gate::<#gate>.pass(#name)));
        quote_spanned!(ty.span()=> #private::#pack(#value))
    });
    let (_, instance, clause) = generics.split_for_impl();
    let (name, unsafety, declared, allow) =
        (&sig.ident, sig.unsafety, &generics.params, names::allow_lints());
    let split_bounds = bounds::allow_split_bounds();
    quote! {
        #(#attrs)*
        #split_bounds
        #vis #unsafety fn #name<#lifetime, #declared>(#(#inputs),*) -> #root::Launch<#lifetime> #clause {
            #verbatim
            #entry
            #allow
            let (kernel, arguments) = (
                const { &#private::Kernel::new::<__Kernel #instance>(::core::cfg!(debug_assertions)) },
                [#(#arguments),*],
            );
            #allow
            let launch = unsafe { #private::launch(kernel, arguments) };
            ::core::convert::identity(launch)
        }
    }
}

/// A function that takes any arguments, so that the calls of a refused kernel add no errors.
fn refused(function: &ItemFn, verbatim: &TokenStream, context: Context) -> TokenStream {
    let (ItemFn { attrs, vis, sig, .. }, root) = (function, &context.options.root);
    let (name, generics, clause) = (&sig.ident, &sig.generics, &sig.generics.where_clause);
    let inputs = sig.inputs.iter().map(|_| quote!(_: impl ::core::marker::Sized));
    let verbatim = sig.receiver().is_none().then_some(verbatim);
    quote! {
        #(#attrs)*
        #vis fn #name #generics(#(#inputs),*) -> #root::Launch<'static> #clause {
            #verbatim
            ::core::unreachable!()
        }
    }
}

/// The type that stands for one instantiation of the kernel.
fn entry(
    function: &ItemFn,
    mut header: Header,
    parameters: &[Parameter],
    generics: &Generics,
    gate: Option<Ident>,
    context: Context,
) -> TokenStream {
    let private = context.options.private();
    let (mut descriptions, mut received) = (Vec::new(), Vec::new());
    for (index, parameter) in parameters.iter().enumerate() {
        let (name, ty) = (
            parameter.name.unraw().to_string(),
            gated(parameter.ty(SetLifetimes::to_static()), gate.as_ref(), context),
        );
        let [describe, receive] = if parameter.by_value {
            [quote!(value_parameter), quote!(receive_value)]
        } else {
            [quote!(borrowed_parameter), quote!(receive_borrowed)]
        };
        descriptions.push(quote!(#private::#describe::<#ty>(#name)));
        received.push(quote!(#private::#receive::<#ty, __M>(#index, __machine)));
        header.parameters[index].1 = ty;
    }
    let (items, code) = lower::gated(&header, &function.block, gate, context);
    let received = names::list(&received);

    let floats = match (context.options.fast_math, context.options.fuse) {
        (true, _) => quote!(Fast),
        (_, true) => quote!(Fused),
        _ => quote!(Exact),
    };
    let (name, simd) = (function.sig.ident.unraw().to_string(), !context.options.no_simd);
    let site = quote_spanned!(function.sig.ident.span()=> ::core::panic::Location::caller());
    let (declared, instance, clause) = generics.split_for_impl();
    let types = generics.type_params().map(|parameter| &parameter.ident);
    let (allow, inline) = (names::allow_lints(), inline_all::inline());
    quote! {
        #items
        #allow
        struct __Kernel #declared(::core::marker::PhantomData<(#(#types,)*)>) #clause;
        #allow
        unsafe impl #declared #private::Entry for __Kernel #instance #clause {
            const NAME: &'static str = #name;
            const SITE: #private::Site = #site;
            const PARAMETERS: &'static [#private::Parameter] = &[#(#descriptions),*];
            const FLOATS: #private::FloatMode = #private::FloatMode::#floats;
            const SIMD: bool = #simd;

            #inline
            fn run<__M: #private::Machine>(__machine: &mut __M) {
                #private::run::<__M, _, _, ()>(#private::code_of(|| { #code }), #received, __machine);
            }
        }
    }
}
