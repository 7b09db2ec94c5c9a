//! Structs and enums: the tables and visitors through which lowered code handles them.

mod crossing;
mod fields;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    DeriveInput, Expr, Generics, Ident, Member, Type, Visibility,
    parse::{ParseStream, Parser},
    parse_quote,
    spanned::Spanned,
};

pub use self::fields::{gated, is_number};
use super::{
    derives::Derives,
    layout::{self, HostLayout, Repr},
    ordering,
};
use crate::{
    context::Context,
    errors::Errors,
    hiding::{self, Function, Subject, reservation},
    inline_all, mirror, names,
    options::Options,
    source, standard,
};

/// The traits whose derives kernels know, with their modules.
const DERIVABLE: [(&str, &str); 5] =
    [("clone", "Clone"), ("cmp", "PartialEq"), ("cmp", "PartialOrd"), ("cmp", "Ord"), ("default", "Default")];

pub struct Field {
    pub member: Member,
    pub ty: Type,
    vis: Visibility,
}

pub struct Variant {
    /// `None` for a struct or a tuple.
    pub name: Option<Ident>,
    pub discriminant: Option<Expr>,
    pub fields: Vec<Field>,
}

pub struct Data {
    pub is_enum: bool,
    /// Whether it is an enum without variants.
    pub is_empty: bool,
    pub is_tuple: bool,
    pub repr: Repr,
    pub variants: Vec<Variant>,
}

impl Data {
    fn new(input: &DeriveInput, context: Context) -> Option<Self> {
        let fields = |fields: &syn::Fields| {
            fields
                .members()
                .zip(fields)
                .map(|(member, field)| Field { member, ty: field.ty.clone(), vis: field.vis.clone() })
                .collect()
        };
        let variants = match &input.data {
            syn::Data::Struct(data) => {
                vec![Variant { name: None, discriminant: None, fields: fields(&data.fields) }]
            }
            // No value of it exists, so it may as well be a struct without fields.
            syn::Data::Enum(data) if data.variants.is_empty() => {
                vec![Variant { name: None, discriminant: None, fields: Vec::new() }]
            }
            syn::Data::Enum(data) => (data.variants.iter())
                .map(|variant| Variant {
                    name: Some(variant.ident.clone()),
                    discriminant: variant.discriminant.as_ref().map(|(_, value)| value.clone()),
                    fields: fields(&variant.fields),
                })
                .collect(),
            syn::Data::Union(data) => {
                context.errors.at(data.union_token, "a kernel cannot use a union; use an enum, or `to_bits`");
                return None;
            }
        };
        let is_enum = variants[0].name.is_some();
        Some(Self {
            is_enum,
            is_empty: !is_enum && matches!(input.data, syn::Data::Enum(_)),
            is_tuple: input.ident == "Tuple" && context.is_library(),
            repr: Repr::new(&input.attrs, context),
            variants,
        })
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }

    /// The variant with these fields, as an expression or a pattern.
    fn literal(&self, variant: &Variant, fields: &[impl ToTokens]) -> TokenStream {
        let members = variant.fields.iter().map(|field| &field.member);
        match &variant.name {
            _ if self.is_tuple => quote!((#(#fields,)*)),
            Some(name) => quote!(Self::#name { #(#members: #fields),* }),
            None => quote!(Self { #(#members: #fields),* }),
        }
    }

    /// Each variant, with the indices of its fields among all fields.
    pub fn numbered(&self) -> impl Iterator<Item = (&Variant, std::ops::Range<usize>)> {
        self.variants.iter().scan(0, |first, variant| {
            *first += variant.fields.len();
            Some((variant, *first - variant.fields.len()..*first))
        })
    }
}

pub fn foreign(tokens: TokenStream, options: &Options) -> TokenStream {
    let errors = Errors::default();
    let definitions =
        |input: ParseStream| std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect();
    let inputs: Vec<DeriveInput> = errors.check(definitions.parse2(tokens)).unwrap_or_default();
    let impls: Vec<_> =
        inputs.iter().map(|input| expand(input, true, Context::new(options, &errors))).collect();
    quote!(#errors #(#impls)*)
}

/// A type of the user's also gets `Parameter` and `DeviceCopy` where they can hold. With `crosses`, so does one of the
/// library's, and the user is told if `DeviceCopy` cannot.
pub fn expand(input: &DeriveInput, crosses: bool, context: Context) -> TokenStream {
    let Some(mut data) = Data::new(input, context) else {
        return TokenStream::new();
    };
    let private = context.options.private();
    let generics = fields::bounded(&input.generics, &data, &quote!(#private::Value));
    let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    let parts: Vec<_> = data.fields().map(|field| &field.ty).collect();
    let ty = if data.is_tuple { quote!((#(#parts,)*)) } else { quote!(#name #arguments) };
    let may_cross = !data.is_empty && (crosses || !context.is_library());
    // Its bounds show in rustdoc, so they name the fields' types as they are written.
    let device_copy = may_cross.then(|| crossing::device_copy(&data, &input.generics, &ty, context));
    let (check, gate) = fields::gate(&mut data, &generics, context);

    let layout = layout::of(&data);
    let (cells, cells_type) = cells(&data, &layout, &generics, &ty, context);
    let derives = (!context.is_library()).then(|| Derives::of(input));
    let reservation = derives.as_ref().map(|derives| {
        let derived = DERIVABLE.iter().filter(|(_, derive)| derives.condition(derive).is_some());
        let derived: Vec<_> = derived.map(|(_, derive)| Ident::new(derive, name.span())).collect();
        reservation::of_type(name, &input.generics, &derived, context)
    });
    let (reserved, inherents) = reservation.unzip();
    let value = value(&data, &layout, &generics, &ty, &cells_type, derives.as_ref().zip(inherents), context);
    let derived = match &derives {
        Some(derives) => derived_impls(&data, derives, name, &generics, &ty, context),
        None => default(&data, &generics, &ty, context),
    };
    let ordered =
        ordering::derived(&data, &derives.unwrap_or_else(|| Derives::given(input)), &generics, &ty, context);
    let parameter = may_cross.then(|| crossing::parameter(&data, &generics, &ty, context));
    let derivation = (crosses && !context.is_library()).then(|| crossing::check_derive(input, context));
    let (allow, items) = (names::allow_lints(), &layout.items);
    // A generic type is checked where a kernel makes a value of it.
    let no_destructor = (input.generics.params.is_empty() && !context.is_library()).then(|| {
        let why = "kernels do not run destructors, so their types cannot have one; call a method in place of `Drop`";
        let ty = gated(&parse_quote!(#name), gate.as_ref(), context);
        quote_spanned!(name.span()=> ::core::assert!(!<#ty as #private::PlaceType>::HAS_DESTRUCTOR, #why);)
    });
    quote! {
        #allow
        const _: () = { #check #items #cells #value #derived #ordered #parameter #device_copy #no_destructor };
        #reserved
        #derivation
    }
}

/// The struct of a variable's cells, and its type for the storage `__S`. Were the fields' types in an
/// associated type instead, they would have to be as public as the type.
fn cells(
    data: &Data,
    layout: &HostLayout,
    generics: &Generics,
    ty: &TokenStream,
    context: Context,
) -> (TokenStream, TokenStream) {
    let private = context.options.private();
    let mut generics = generics.clone();
    generics.params.insert(generics.lifetimes().count(), parse_quote!(__S: #private::Storage));
    let (declared, arguments, clause) = generics.split_for_impl();
    let tag_type = &layout.tag_type;
    let tag = data.is_enum.then(|| quote!(tag: #private::On<__S, #tag_type>,));
    let names: Vec<_> = (0..data.fields().count()).map(|index| format_ident!("field{index}")).collect();
    let types = data
        .fields()
        .map(|Field { ty, .. }| quote_spanned!(ty.span()=> <#ty as #private::Value>::OnMachine<__S>));
    let items = quote! {
        #[repr(C)]
        pub struct __Cells #declared #clause {
            #tag
            #(#names: #types,)*
            of: ::core::marker::PhantomData<fn() -> (__S, #ty)>,
        }
        impl #declared ::core::clone::Clone for __Cells #arguments #clause {
            fn clone(&self) -> Self { *self }
        }
        impl #declared ::core::marker::Copy for __Cells #arguments #clause {}
        impl #declared #private::Layout for __Cells #arguments #clause {
            const OFFSETS: &'static [usize] = &[#(::core::mem::offset_of!(Self, #names)),*];
        }
    };
    (items, quote!(__Cells #arguments))
}

fn variant_table(data: &Data, layout: &HostLayout, context: Context) -> TokenStream {
    let private = context.options.private();
    let variants = data.numbered().zip(&layout.tags).map(|((variant, fields), tag)| {
        let key = variant.name.as_ref().map_or(quote!(0), |name| names::key(name).into_token_stream());
        let (first, count) = (fields.start, fields.len());
        let name = variant.name.as_ref().map(ToString::to_string).unwrap_or_default();
        quote!(#private::Variant { name: #name, key: #key, tag: #tag, first: #first, count: #count })
    });
    let fields = data.fields().zip(&layout.offsets).map(|(Field { member, ty, .. }, offset)| {
        let key = names::member_key(member);
        quote!(#private::FieldEntry { key: #key, offset: #offset, layout: <#ty as #private::Value>::MEMORY_LAYOUT })
    });
    let (is_enum, checks) = (data.is_enum, &layout.checks);
    quote! {
        #private::Variants {
            is_enum: #is_enum,
            variants: &const { [#(#variants),*] },
            fields: &const { #checks [#(#fields),*] },
        }
    }
}

fn visitors(data: &Data, context: Context) -> TokenStream {
    let (private, inline) = (context.options.private(), inline_all::inline());
    let (mut types, mut parts) = (Vec::new(), Vec::new());
    for (index, (variant, indices)) in data.numbered().enumerate() {
        let indices: Vec<_> = indices.collect();
        let field_types: Vec<_> = variant.fields.iter().map(|field| &field.ty).collect();
        if !indices.is_empty() {
            types.push(quote! {
                visitor.variant::<#index>(#inline |visitor| { #(visitor.field::<#field_types, #indices>();)* });
            });
        }
        let bindings: Vec<_> = indices.iter().map(|index| format_ident!("__field{index}")).collect();
        let pattern = data.literal(variant, &bindings);
        parts.push(quote!(#pattern => {
            visitor.variant::<#index>();
            #(visitor.field::<#field_types, #indices>(#bindings);)*
        }));
    }
    if data.is_empty {
        return quote!();
    }
    quote! {
        #inline
        fn visit_field_types(visitor: &mut impl #private::FieldVisitor) { #(#types)* }
        #inline
        fn visit_host_parts(&self, visitor: &mut impl #private::PartVisitor) { match self { #(#parts)* } }
    }
}

/// Where a field can be named, unless that is anywhere.
fn privacy(Field { member, vis, .. }: &Field, context: Context) -> Option<TokenStream> {
    let path: Vec<_> = match vis {
        Visibility::Public(_) => return None,
        Visibility::Restricted(within) => {
            within.path.segments.iter().map(|segment| segment.ident.to_string()).collect()
        }
        Visibility::Inherited => Vec::new(),
    };
    let (up, down): (Vec<_>, Vec<_>) =
        path.iter().filter(|name| *name != "self").partition(|name| *name == "super" || *name == "crate");
    let up = if path.first().is_some_and(|first| first == "crate") { usize::MAX } else { up.len() };
    let (private, key) = (context.options.private(), names::member_key(member));
    Some(
        quote!(#private::PrivateField { key: #key, module: ::core::module_path!(), up: #up, down: &[#(#down),*] }),
    )
}

fn value(
    data: &Data,
    layout: &HostLayout,
    generics: &Generics,
    ty: &TokenStream,
    cells: &TokenStream,
    of_user: Option<(&Derives, TokenStream)>,
    context: Context,
) -> TokenStream {
    let (derives, inherents) = of_user.unzip();
    let inherents = inherents.into_iter();
    let (private, inline) = (context.options.private(), inline_all::inline());
    let (declared, _, clause) = generics.split_for_impl();
    let (table, visitors) = (variant_table(data, layout, context), visitors(data, context));
    // The types of the library and of `std` derive all that they have.
    let [derives_equality, derives_clone] = ["PartialEq", "Clone"].map(|name| match derives {
        Some(derives) => {
            derives.condition(name).map_or(quote!(false), |condition| quote!(::core::cfg!(#condition)))
        }
        None => quote!(true),
    });
    let only_copies =
        generics.type_params().next().is_none() && derives.is_some_and(Derives::has_copy_before_clone);
    let parts = data.fields().map(|field| &field.ty).filter(|_| !only_copies);
    let is_declared = !context.is_library();
    let private_fields =
        data.fields().filter(|_| is_declared && !data.is_enum).filter_map(|field| privacy(field, context));
    let declared_type =
        is_declared.then(|| quote!(#[doc(hidden)] impl #declared #private::Declared for #ty #clause {}));
    let (tag_type, known) = (&layout.tag_type, layout.known);
    let types = data.fields().map(|field| &field.ty);
    quote! {
        #[doc(hidden)]
        unsafe impl #declared #private::PlaceType for #ty #clause {
            #private::plain_place_type!();
            type SequenceItem = Self;
            const IS_DECLARED: bool = #is_declared;
            const PRIVATE_FIELDS: &'static [#private::PrivateField] = &[#(#private_fields),*];
            #(const INHERENTS: ::core::option::Option<&'static #private::Inherents> = ::core::option::Option::Some(&#inherents);)*

            #inline
            fn places_equal<
                __M: #private::Machine,
                __A: #private::Handle<__M>,
                __U: #private::PlaceType + ?::core::marker::Sized,
                __B: #private::Handle<__M>,
            >(
                __a: #private::Place<__M, Self, __A>,
                __b: #private::Place<__M, __U, __B>,
                __machine: &mut __M,
            ) -> <__M as #private::Storage>::Reg<bool> {
                use #private::Derived as _;
                if #private::refuse_mixed_equality::<__M, Self, __U>(__machine) {
                    return __machine.constant(false);
                }
                Self::equal_on_machine(__a.handle, __b.handle, #derives_equality, __machine)
            }
        }

        #declared_type

        #[doc(hidden)]
        unsafe impl #declared #private::Value for #ty #clause {
            type OnMachine<__S: #private::Storage> = <__S as #private::Storage>::Block<#cells>;
            type CellLayout<__S: #private::Storage> = #cells;
            type VariantTag = #tag_type;

            const HAS_HOST_LAYOUT: bool = #known #(&& <#types as #private::Value>::HAS_HOST_LAYOUT)*;
            const MEMORY_LAYOUT: ::core::option::Option<#private::Element> = #private::memory_layout::<Self>();
            const VARIANT_TABLE: #private::Variants = #table;
            const CLONE_IS_COPY: bool = #derives_clone #(&& <#parts as #private::Value>::CLONE_IS_COPY)*;

            #inline
            fn clone_place<__M: #private::Machine, __A: #private::Handle<__M>, __B: #private::Handle<__M>>(
                __from: __A,
                __to: __B,
                __machine: &mut __M,
            ) {
                use #private::Derived as _;
                Self::clone_on_machine(__from, __to, #derives_clone, __machine)
            }

            #visitors
        }
    }
}

/// The mirror of a derived `Default`, and the checks that a `#[device]` impl of each derived trait would get.
fn derived_impls(
    data: &Data,
    derives: &Derives,
    name: &Ident,
    generics: &Generics,
    ty: &TokenStream,
    context: Context,
) -> TokenStream {
    let (mut items, mut merged, subject) = (TokenStream::new(), Vec::new(), parse_quote!(#ty));
    let is_left_to_calls = |function: &Ident| {
        let name = name.to_string();
        source::with_crate(|all| all.is_whole(&name) || all.unmarked(&name).contains(&*function.to_string()))
    };
    for (module, derive) in DERIVABLE {
        let Some(condition) = derives.condition(derive) else { continue };
        if derive == "Default" {
            let mirror = default(data, generics, ty, context);
            items.extend(quote!(#[cfg(#condition)] #mirror));
        }
        // A type may well have a `min` or a `clamp` for the host alone. A call rules out those that the source shows.
        let is_ordering = derive.ends_with("Ord");
        let [module, derive] = [module, derive].map(|word| Ident::new(word, name.span()));
        let functions = mirror::functions(&derive)
            .into_iter()
            .filter(|function| !(is_ordering && is_left_to_calls(function)));
        let functions: Vec<_> = functions.map(Function::standard).collect();
        if let Subject::Concrete(_) = Subject::of(&subject, generics) {
            merged.extend(functions);
            continue;
        }
        let (path, mut generics) = (&parse_quote!(::core::#module::#derive), generics.clone());
        generics.make_where_clause().predicates.push(parse_quote!(for<'__any> #ty: #path));
        let check = hiding::Impl { generics: &generics, path, ty: &subject }.check(&functions, context);
        items.extend(check.map(|check| quote!(#[cfg(#condition)] #check)));
    }
    // The check of a concrete type does not depend on the trait, and one is quicker to compile than several.
    let any_trait = &parse_quote!(::core::clone::Clone);
    let hidden = hiding::Impl { generics, path: any_trait, ty: &subject }.check(&merged, context);
    let bare = DERIVABLE.iter().filter(|(_, derive)| derives.is_bare(derive));
    let are_standard =
        standard::require_names(bare.map(|(_, derive)| Ident::new(derive, name.span())), context);
    quote!(#items #hidden #are_standard)
}

/// `Default` as its derive defines it: each field's, or an enum's variant that has none.
fn default(data: &Data, generics: &Generics, ty: &TokenStream, context: Context) -> TokenStream {
    let (private, inline, mut generics) = (context.options.private(), inline_all::inline(), generics.clone());
    let types: Vec<_> = data.fields().map(|field| &field.ty).filter(|_| !data.is_enum).collect();
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.push(parse_quote!(for<'__any> #ty: ::core::default::Default));
    predicates.extend(
        types
            .iter()
            .map(|ty| -> syn::WherePredicate { parse_quote!(for<'__any> #ty: #private::ops::Default) }),
    );
    let ((declared, _, clause), indices) = (generics.split_for_impl(), 0..types.len());
    let write = match data.is_enum {
        true => {
            quote!(#private::Value::write_host_value(&<Self as ::core::default::Default>::default(), __to, __machine);)
        }
        false => quote!(#(#private::default_field::<__M, Self, #types, #indices>(__to, __machine);)*),
    };
    quote! {
        #[doc(hidden)]
        impl #declared #private::ops::Default for #ty #clause {
            #inline
            fn write_default<__M: #private::Machine>(__to: #private::Direct<__M>, __machine: &mut __M) { #write }
        }
    }
}
