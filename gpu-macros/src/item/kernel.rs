//! `#[kernel]`: the function becomes one that packs its arguments into a `Launch`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{
    FnArg, GenericArgument, GenericParam, Generics, Ident, ItemFn, Lifetime, Pat, PathArguments, PathSegment,
    ReturnType, Type, WherePredicate,
    ext::IdentExt,
    parse_quote,
    spanned::Spanned,
    visit::{self, Visit},
    visit_mut::{self, VisitMut},
};

use super::data::{gated, is_number};
use crate::{
    context::Context,
    inline_all, lower, names,
    signature::{
        Header,
        bounds::{self, SetLifetimes},
    },
    source,
    syntax::bare_type,
};

/// The library's types that borrow, whose lifetime is usually left out.
const BORROWING: [&str; 8] = [
    "View2",
    "View2Mut",
    "View3",
    "View3Mut",
    "StridedView",
    "StridedViewMut",
    "ConstantSlice",
    "SharedSlice",
];

struct ShowLifetimes;

impl VisitMut for ShowLifetimes {
    fn visit_path_segment_mut(&mut self, segment: &mut PathSegment) {
        if BORROWING.iter().any(|name| segment.ident == name)
            && let PathArguments::AngleBracketed(arguments) = &mut segment.arguments
            && !matches!(arguments.args.first(), Some(GenericArgument::Lifetime(_)))
        {
            arguments.args.insert(0, parse_quote!('_));
        }
        visit_mut::visit_path_segment_mut(self, segment);
    }
}

/// Whether the type names one that has a lifetime, such as `Cells<'_>`.
fn names_a_borrower(ty: &Type) -> bool {
    struct Search(bool);

    impl Visit<'_> for Search {
        fn visit_generic_argument(&mut self, argument: &GenericArgument) {
            self.0 |= matches!(argument, GenericArgument::Lifetime(_));
            visit::visit_generic_argument(self, argument);
        }
    }

    let mut search = Search(false);
    search.visit_type(ty);
    search.0
}

fn lacks_copy(ty: &Type, generics: &Generics) -> bool {
    let Type::Path(syn::TypePath { qself: None, path }) = bare_type(ty) else { return false };
    let name = &path.segments.last().expect("a path has a segment").ident;
    !is_type_parameter(ty, generics) && source::with_crate(|all| all.lacks_copy(&name.to_string()))
}

/// What the host passes for a parameter.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    /// The parameter's own type, so that literals infer theirs, and `Some(&vec)` coerces, as for any function.
    Itself,
    /// Any `Argument`, such as a buffer.
    Argument,
    /// A `&` of a type that borrows or is not `Copy`, and so is in no buffer. Each thread has its own copy of that, and a reference to the copy.
    Reference,
}

struct Parameter {
    name: Ident,
    /// What crosses to the device: the declared type, but for the `&` of a [`Takes::Reference`].
    ty: Type,
    takes: Takes,
}

impl Parameter {
    fn new(index: usize, pattern: &Pat, ty: &Type, generics: &Generics) -> Self {
        let name = match pattern {
            Pat::Ident(binding) => binding.ident.clone(),
            _ => format_ident!("argument_{index}"),
        };
        let mut ty = bare_type(ty).clone();
        ShowLifetimes.visit_type_mut(&mut ty);
        let is_it = |(name, _): &(Ident, Type)| matches!(&ty, Type::Path(path) if path.path.is_ident(name));
        let is_closure = bounds::closures(generics).iter().any(is_it);
        let (ty, takes) = match ty {
            Type::Reference(reference)
                if reference.mutability.is_none()
                    && (names_a_borrower(&reference.elem) || lacks_copy(&reference.elem, generics))
                    && !matches!(bare_type(&reference.elem), Type::Slice(_)) =>
            {
                (*reference.elem, Takes::Reference)
            }
            _ if is_closure || matches!(ty, Type::Reference(_)) || names_a_borrower(&ty) => {
                (ty, Takes::Argument)
            }
            _ => (ty, Takes::Itself),
        };
        Self { name, ty, takes }
    }

    fn ty(&self, mut lifetimes: SetLifetimes) -> Type {
        let mut ty = self.ty.clone();
        lifetimes.visit_type_mut(&mut ty);
        ty
    }

    /// The type of the elements, if it is plainly a slice or a view.
    fn element(&self) -> Option<&Type> {
        match &self.ty {
            Type::Reference(reference) => match bare_type(&reference.elem) {
                Type::Slice(slice) => Some(&slice.elem),
                _ => None,
            },
            Type::Path(path) => match path.path.segments.last()? {
                PathSegment { ident, arguments: PathArguments::AngleBracketed(arguments) }
                    if BORROWING.iter().any(|name| ident == name)
                        && let Some(GenericArgument::Type(element)) = arguments
                            .args
                            .iter()
                            .find(|argument| matches!(argument, GenericArgument::Type(_))) =>
                {
                    Some(element)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The type that has to cross, and the trait that says that it can.
    fn requirement(&self, context: Context) -> (&Type, TokenStream) {
        let (root, private) = (&context.options.root, context.options.private());
        self.element().map_or((&self.ty, quote!(#private::Parameter)), |ty| (ty, quote!(#root::DeviceCopy)))
    }

    /// A statement that fails at the user's type if that cannot cross to a device.
    fn check(&self, context: Context) -> TokenStream {
        let (ty, bound) = self.requirement(context);
        let item = if self.element().is_some() { quote!(NEEDS_REPAIR) } else { quote!(IS_PARAMETER) };
        let mut ty = ty.clone();
        SetLifetimes(parse_quote!('_)).visit_type_mut(&mut ty);
        quote!(let _ = <#ty as #bound>::#item;)
    }

    /// The bound that it puts on a type parameter, which the kernel need not spell out.
    fn implied_bound(&self, generics: &Generics, context: Context) -> Option<WherePredicate> {
        let root = &context.options.root;
        let (ty, bound) = match &self.ty {
            Type::Reference(one) if self.element().is_none() => (&*one.elem, quote!(#root::DeviceCopy)),
            _ => self.requirement(context),
        };
        is_type_parameter(ty, generics).then(|| parse_quote!(#ty: #bound))
    }

    /// The parameter of the function that the host calls.
    fn input(&self, lifetime: &Lifetime, generics: &Generics, context: Context) -> TokenStream {
        let (root, private) = (&context.options.root, context.options.private());
        let (name, ty) = (&self.name, self.ty(SetLifetimes(lifetime.clone())));
        match self.takes {
            Takes::Argument => quote!(#name: impl #root::Argument<#lifetime, #ty>),
            Takes::Reference => quote!(#name: &#lifetime #ty),
            Takes::Itself if is_number(&ty) || is_type_parameter(&ty, generics) => quote!(#name: #ty),
            // The type may have lifetimes that are left out, and the launch must not outlive them.
            Takes::Itself => {
                quote!(#[cfg(doc)] #name: #ty, #[cfg(not(doc))] #name: #private::Outliving<#lifetime, #ty>)
            }
        }
    }
}

fn is_type_parameter(ty: &Type, generics: &Generics) -> bool {
    let Type::Path(path) = bare_type(ty) else { return false };
    generics.type_params().any(|parameter| path.path.is_ident(&parameter.ident))
}

fn check_signature(function: &ItemFn, context: Context) {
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
}

/// The user's function, for rustc and clippy to check. Where it can be a closure in a constant, the rest is
/// made to depend on that constant, so that a mistake is reported once.
fn verbatim(
    function: &ItemFn,
    header: &Header,
    parameters: &[Parameter],
    context: Context,
) -> (TokenStream, Option<Ident>) {
    let ItemFn { sig, block, .. } = function;
    let checks =
        parameters.iter().filter(|_| !context.errors.any()).map(|parameter| parameter.check(context));
    if header.generics.params.is_empty() && sig.unsafety.is_none() && !context.errors.any() {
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
    check_signature(function, context);

    let parameters: Vec<_> = header
        .parameters
        .iter()
        .enumerate()
        .map(|(index, (pattern, ty))| Parameter::new(index, pattern, ty, &header.generics))
        .collect();
    let (verbatim, gate) = verbatim(function, &header, &parameters, context);
    let mut generics = bounds::for_twin(&header.generics, context);
    generics.params =
        generics.params.into_iter().filter(|p| !matches!(p, GenericParam::Lifetime(_))).collect();
    let implied =
        parameters.iter().filter_map(|parameter| parameter.implied_bound(&header.generics, context));
    generics.make_where_clause().predicates.extend(implied);
    let entry = entry(function, header, &parameters, &generics, gate.clone(), context);
    if context.errors.any() {
        return refused(function, &verbatim, context);
    }

    let lifetime: Lifetime = parse_quote!('launch);
    let inputs = parameters.iter().map(|parameter| parameter.input(&lifetime, &generics, context));
    let (kernel, bindings) = (names::hidden("kernel"), names::hidden("bindings"));
    let arguments = parameters.iter().map(|Parameter { name, ty, takes }| {
        let value = gate.as_ref().map_or(quote!(#name), |gate| quote!(#private::Gate::<#gate>.pass(#name)));
        match takes {
            Takes::Itself => quote_spanned!(ty.span()=> #private::value(#value, #bindings);),
            Takes::Argument => quote_spanned!(ty.span()=> #private::argument(#value, #bindings);),
            Takes::Reference => quote_spanned!(ty.span()=> #private::shared_value(#value, #bindings);),
        }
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
            let #kernel = const { &#private::Kernel::new::<__Kernel #instance>(::core::cfg!(debug_assertions)) };
            #allow
            let launch = unsafe { #private::launch(#kernel, |#bindings| { #(#arguments)* }) };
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
    let (mut descriptions, mut rooms, mut received) = (Vec::new(), Vec::new(), Vec::new());
    for (index, parameter) in parameters.iter().enumerate() {
        let name = parameter.name.unraw().to_string();
        let mut ty = gated(&parameter.ty(SetLifetimes::to_static()), gate.as_ref(), context);
        descriptions.push(quote!(__operands.add::<#ty>(#name);));
        let mut value = quote!(<#ty as #private::Parameter>::receive_argument(__next, __machine));
        if parameter.takes == Takes::Reference {
            let room = format_ident!("__room{index}");
            rooms.push(quote!(let #room = &mut #private::slot();));
            value = quote!(#private::borrow(#private::declare(#value, #room, #name, __machine), __machine));
            ty = parse_quote!(&'static #ty);
        }
        received.push(value);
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
            const FLOATS: #private::FloatMode = #private::FloatMode::#floats;
            const SIMD: bool = #simd;

            fn describe(__operands: &mut #private::Description) { #(#descriptions)* }

            #inline
            fn run<__M: #private::Machine>(__machine: &mut __M) {
                let __next = &mut 0;
                #(#rooms)*
                #private::run::<__M, _, _, ()>(#private::code_of(|| { #code }), #received, __machine);
            }
        }
    }
}
