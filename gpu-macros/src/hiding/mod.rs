//! Refuses an inherent function without `#[device]` that has the name of a trait's function which kernels can call.
//! The host would call the first, and a kernel the second.
//!
//! A call cannot tell the two apart, so this is asked where the trait is implemented, by a path:
//!
//! - A type without parameters goes, as an associated type, into a module that has no trait in scope. Whatever
//!   the path finds there is inherent.
//! - A generic type cannot go there without its bounds. So the path, with `_` for the parameters, must have the type
//!   of the trait's function. An inherent `#[device]` function lifts that demand with its *pin*.
//! - For a type parameter there is no path to ask, and a path finds no function that is private to another module.
//!   These are left to [`reservation`].
//!
//! The impl's twins say what it has asked, since a call is refused for which there is no evidence.

pub mod defaults;
mod evidence;
pub mod reservation;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    FnArg, GenericArgument, GenericParam, Generics, Ident, ImplItemFn, ItemImpl, Pat, Path, PathArguments,
    Signature, Type, Visibility, parse_quote, visit_mut::VisitMut,
};

pub use self::evidence::Kind;
use crate::{
    context::Context,
    errors::Errors,
    mirror, names,
    signature::{
        self, Header,
        bounds::{self, SetLifetimes, SetSelf},
    },
    source,
    syntax::{bare_type, has_word},
};

/// A function of a trait.
pub struct Function {
    pub name: Ident,
    /// Whether it has type or const parameters, `impl Trait` included.
    is_generic: bool,
    /// Whether its signature has `Self` in it, from which the type's parameters follow.
    shows_self: bool,
}

impl Function {
    pub fn new(signature: &Signature) -> Self {
        let (inputs, output) = (&signature.inputs, &signature.output);
        let has = |word| has_word(inputs, word) || has_word(output, word);
        let is_generic =
            signature.generics.params.len() > signature.generics.lifetimes().count() || has("impl");
        Self { name: signature.ident.clone(), is_generic, shows_self: has("self") || has("Self") }
    }

    /// One of a trait of `std`.
    pub fn standard(name: Ident) -> Self {
        Self { name, is_generic: false, shows_self: true }
    }
}

/// How an impl's type can be asked for its inherent functions.
pub enum Subject {
    /// This type has no parameters, and the same inherent functions.
    Concrete(Type),
    /// This is the type with `_` for its parameters.
    Generic(Type),
    Unknown,
}

impl Subject {
    /// A method of `&T` can be hidden by one of `T`, so references are looked through.
    pub fn of(ty: &Type, generics: &Generics) -> Self {
        let mut referent = bare_type(ty);
        while let Type::Reference(reference) = referent {
            referent = bare_type(&reference.elem);
        }
        let mut subject = referent.clone();
        SetLifetimes::to_static().visit_type_mut(&mut subject);
        if !bounds::mentions(&subject, generics, &[]) {
            return Self::Concrete(subject);
        }
        let Type::Path(syn::TypePath { qself: None, path }) = &mut subject else {
            return match subject {
                Type::Slice(_) => Self::Concrete(parse_quote!([u8])),
                Type::Array(_) => Self::Concrete(parse_quote!([u8; 1])),
                Type::Tuple(_) => Self::Concrete(parse_quote!(())),
                _ => Self::Unknown,
            };
        };
        let last = path.segments.last_mut().expect("a path has a segment");
        let PathArguments::AngleBracketed(arguments) = &mut last.arguments else { return Self::Unknown };
        let is_standard = ["Option", "Range", "RangeInclusive"].iter().any(|name| last.ident == name)
            && !source::with_crate(|all| all.defines(&last.ident.to_string()));
        for argument in &mut arguments.args {
            *argument = match argument {
                GenericArgument::Lifetime(_) => parse_quote!('_),
                _ if is_standard => parse_quote!(u8),
                _ => parse_quote!(_),
            };
        }
        match bare_type(ty) {
            _ if is_standard => Self::Concrete(subject),
            // The trait may have no impl for the referent, and then the path would find nothing.
            Type::Reference(_) => Self::Unknown,
            _ => Self::Generic(subject),
        }
    }
}

/// An impl of a trait, written or derived.
pub struct Impl<'a> {
    pub generics: &'a Generics,
    pub path: &'a Path,
    pub ty: &'a Type,
}

impl<'a> Impl<'a> {
    pub fn new(block: &'a ItemImpl, path: &'a Path) -> Self {
        Self { generics: &block.generics, path, ty: &block.self_ty }
    }

    /// An item that checks the functions. For a generic type, the generic ones are left to [`Self::check_inside`].
    pub fn check(&self, functions: &[Function], context: Context) -> Option<TokenStream> {
        let checks = match Subject::of(self.ty, self.generics) {
            _ if context.is_library() || functions.is_empty() => return None,
            Subject::Unknown => return None,
            Subject::Concrete(ty) => in_module(&ty, functions, mirror::of(self.path).is_none(), context),
            Subject::Generic(open) => {
                let plain = functions.iter().filter(|function| !function.is_generic);
                let checks = plain.map(|function| self.compare(function, &open, quote!(), quote!(), context));
                let mut generics = bounds::for_twin(self.generics, context);
                SetSelf(self.ty).visit_generics_mut(&mut generics);
                let (parameters, _, clause) = generics.split_for_impl();
                quote!(fn gpu_check #parameters() #clause { loop {} #(#checks)* })
            }
        };
        let allow = names::allow_lints();
        Some(quote!(#allow const _: () = { #checks };))
    }

    /// A generic method can only be named with its own parameters and bounds in scope, which is in its body.
    pub fn check_inside(&self, method: &mut ImplItemFn, context: Context) {
        let function = Function::new(&method.sig);
        let (true, Subject::Generic(open)) = (function.is_generic, Subject::of(self.ty, self.generics))
        else {
            return;
        };
        let parameters = method.sig.generics.params.iter().filter_map(|parameter| match parameter {
            GenericParam::Type(parameter) => Some(&parameter.ident),
            GenericParam::Const(parameter) => Some(&parameter.ident),
            GenericParam::Lifetime(_) => None,
        });
        let arguments = method.sig.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => receiver.self_token.to_token_stream(),
            FnArg::Typed(typed) => match &*typed.pat {
                Pat::Ident(binding) if binding.by_ref.is_none() => binding.ident.to_token_stream(),
                _ => quote!(loop {}),
            },
        });
        let (own, allow) = (names::hidden("own"), names::allow_lints());
        let call = quote!(unsafe { #own(#(#arguments),*); });
        let check = self.compare(&function, &open, quote!(::<#(#parameters),*>), call, context);
        method.block.stmts.insert(0, parse_quote!(#allow if false { loop {} #check };));
    }

    /// A block that compiles if the path finds the trait's function or a marked one. `infer` may use the first.
    fn compare(
        &self,
        function: &Function,
        open: &Type,
        turbofish: TokenStream,
        infer: TokenStream,
        context: Context,
    ) -> TokenStream {
        let (private, name, ty, own) =
            (context.options.private(), &function.name, self.ty, names::hidden("own"));
        let (pin, mut path) = (names::pin(name), self.path.clone());
        SetSelf(ty).visit_path_mut(&mut path);
        let (colon, segments) = (path.leading_colon, path.segments.iter().map(|segment| &segment.ident));
        let open = if function.shows_self { open } else { ty };
        let found = quote_spanned!(name.span()=> <#open>::#pin(<#open>::#name, #own, ::core::marker::PhantomData::<#ty>));
        quote! {{
            use #colon #(#segments)::* as _;
            trait GpuUnmarked {
                fn #pin<A, B>(_: A, _: B, _: ::core::marker::PhantomData<Self>) where (A, B): #private::Unhidden {}
            }
            impl<__T> GpuUnmarked for __T {}
            let #own = <#ty as #path>::#name #turbofish;
            #infer
            #found;
        }}
    }
}

/// The checks for a type without parameters.
fn in_module(ty: &Type, functions: &[Function], asks_library: bool, context: Context) -> TokenStream {
    let private = context.options.private();
    let (mut outer, mut inner) = (TokenStream::new(), TokenStream::new());
    let all: Vec<_> = functions.iter().map(|function| &function.name).collect();
    for (index, name) in all.iter().enumerate() {
        let (flag, marker) = (names::flag(name), names::library_marker(name));
        // What the library has for a type of `std` comes before a trait's, as on the host.
        let in_library = (asks_library && *name != "into").then(|| {
            quote! {|| !#private::Origin::<#ty>::IS_DECLARED && {
                use #private::{any, is_in_library, methods::*};
                trait __Absent: ::core::marker::Sized { fn #marker(self) -> u8 { 0 } }
                impl<__T: ?::core::marker::Sized> __Absent for &mut &__T {}
                is_in_library(&|| any::<&#ty>().#marker())
            }}
        });
        outer.extend(quote! {
            impl gpu_inherent::lookup::Subject<#index> for gpu_inherent::lookup::Key {
                type Type = <#private::Unless<{ <#ty>::#flag #in_library }> as #private::Keep<#ty>>::Kept;
            }
        });
        inner.extend(quote_spanned!(name.span()=> super::unique(<<Key as Subject<#index>>::Type>::#name);));
    }
    let flags = all.iter().map(|name| names::flag(name));
    quote! {
        use #private::NotDeclared as _;
        trait GpuUnmarked { #(const #flags: bool = false;)* }
        impl<__T: ?::core::marker::Sized> GpuUnmarked for __T {}
        #outer
        mod gpu_inherent {
            struct Absent;
            #[diagnostic::on_unimplemented(
                message = "this type has another function of this name, which is not `#[device]`",
                label = "it hides this one",
                note = "a call would mean that one on the host; put `#[device]` on its impl, or rename one"
            )]
            trait Unique {}
            #[diagnostic::do_not_recommend]
            impl Unique for Absent {}
            fn unique(_: impl Unique) {}

            #[no_implicit_prelude]
            pub(super) mod lookup {
                pub(in super::super) struct Key;
                pub(in super::super) trait Subject<const INDEX: usize> { type Type: ?::core::marker::Sized; }
                trait Otherwise { #(const #all: super::Absent = super::Absent;)* }
                impl<T: ?::core::marker::Sized> Otherwise for T {}
                // Inside the impl of a trait, only another impl takes that trait out of scope.
                impl Key { fn look() { #inner } }
            }
        }
    }
}

/// The items by which an inherent function shows that it is marked: a flag, and for a generic type a pin.
///
/// The pin takes the function that a path found, the trait's, and the impl's type. It accepts any, and only serves
/// to infer the generic arguments of the first.
pub fn flags(block: &ItemImpl, vis: &Visibility, function: &Signature, context: Context) -> TokenStream {
    let (attributes, flag) = (signature::attributes(), names::flag(&function.ident));
    let flag = quote!(#attributes pub const #flag: bool = true;);
    let Type::Path(ty) = bare_type(&block.self_ty) else { return flag };
    if ty.path.segments.last().is_none_or(|last| last.arguments.is_none()) {
        return flag;
    }
    let (pin, ignored) = (names::pin(&function.ident), Errors::default());
    let header = Header::new(function, Context { errors: &ignored, ..context });
    let mut generics = header.generics.clone();
    generics.params.push(parse_quote!(__R));
    let (parameters, _, clause) = generics.split_for_impl();
    let types = header.parameters.iter().map(|(_, ty)| ty);
    let (pointer, anything) = (quote!(unsafe fn(#(#types),*) -> __R), quote!(impl ::core::marker::Sized));
    let other = if Function::new(function).is_generic || function.receiver().is_none() {
        &pointer
    } else {
        &anything
    };
    let is_generic = bounds::mentions(&block.self_ty, &block.generics, &[]);
    let subject = if is_generic { quote!(::core::marker::PhantomData<Self>) } else { anything.clone() };
    quote!(#flag #attributes #vis fn #pin #parameters(_: #pointer, _: #other, _: #subject) #clause {})
}
