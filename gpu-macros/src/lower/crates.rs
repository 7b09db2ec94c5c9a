//! Calls of what other crates have outside their types: free functions, and the methods of their traits. Spelling only
//! says where to look. Without the crate's feature, nothing is found there.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Ident;

use crate::names;

/// The functions of `libm` for `f64`. Those for `f32` have an `f` after the name.
const LIBM: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 \
    fabs fdim floor fma fmax fmaximum fmaximum_num fmin fminimum fminimum_num fmod frexp hypot ilogb ldexp lgamma log \
    log10 log1p log2 modf nextafter pow remainder remquo rint round roundeven scalbn sin sincos sinh sqrt tan tanh \
    tgamma trunc j0 j1 jn y0 y1 yn";

/// The methods of glam's `FloatExt`.
const FLOAT_EXT: &str = "lerp lerp_monotonic smoothstep remap fract_gl step saturate move_towards";

fn is_among(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|known| known == name)
}

/// The module of the library that may have a twin for a free function of this name.
fn module_of(name: &str) -> Option<&'static str> {
    let is_constructor = |kind: &str| {
        name.split_once(kind).is_some_and(|(lane, size)| {
            (lane.is_empty() || is_among("b d i u i8 u8 i16 u16 i64 u64 isize usize", lane))
                && is_among("2 3 4 3a 4a", size)
        })
    };
    Some(match name {
        "c32" | "c64" => "num_complex",
        "cast" | "must_cast" => "bytemuck",
        "lgamma_r" | "lgammaf_r" => "libm",
        _ if is_among(LIBM, name) || name.strip_suffix('f').is_some_and(|name| is_among(LIBM, name)) => {
            "libm"
        }
        _ if is_among("quat dquat", name) || is_constructor("vec") || is_constructor("mat") => "glam",
        _ => return None,
    })
}

/// The type that has the library's twin for a free function of this name, or else is `otherwise`, and items that
/// it needs.
pub fn function(name: &Ident, otherwise: &TokenStream) -> Option<(TokenStream, TokenStream)> {
    let module = Ident::new(module_of(&name.to_string())?, name.span());
    let items = quote_spanned! {name.span()=>
        enum __InCrate {}
        const _: () = {
            type #name = #otherwise;
            {
                use __gpu::library::crates::functions::#module::*;
                impl __gpu::Through<()> for __InCrate { type Passed = #name; }
            }
        };
    };
    Some((quote_spanned!(name.span()=> <__InCrate as __gpu::Through<()>>::Passed), items))
}

/// A method of one of glam's swizzle traits, such as `zyx` or `with_xy`.
struct Swizzle {
    lanes: Vec<usize>,
    replaces: bool,
}

impl Swizzle {
    fn new(name: &str) -> Option<Self> {
        let word = name.strip_prefix("with_");
        let lanes: Vec<_> =
            word.unwrap_or(name).chars().map(|letter| "xyzw".find(letter)).collect::<Option<_>>()?;
        let repeats = (1..lanes.len()).any(|index| lanes[..index].contains(&lanes[index]));
        let replaces = word.is_some();
        ((2..=4).contains(&lanes.len()) && !(replaces && repeats)).then_some(Self { lanes, replaces })
    }

    /// The fewest lanes of a vector that has the method.
    fn shortest(&self) -> usize {
        let whole = if self.replaces { self.lanes.len() + 1 } else { 2 };
        self.lanes.iter().map(|lane| lane + 1).fold(whole, usize::max)
    }

    /// A stand-in for the vector, which has the twin. There are some 400, so each is made where it is called.
    fn stand_in(&self, method: &Ident) -> TokenStream {
        let (twin, len) = (names::twin(method), self.lanes.len());
        let word = self.lanes.iter().rev().fold(0, |word, lane| word << 2 | lane);
        let (part, parameters, output, code) = match self.replaces {
            true => {
                (quote!(_: __V::Lanes,), quote!((__V, (__V::Lanes, ()))), quote!(__V), quote!(replace_lanes))
            }
            false => (quote!(), quote!((__V, ())), quote!(__V::Lanes), quote!(pick_lanes)),
        };
        quote! {
            struct __StandIn<__V>(__V);
            impl<__V: __gpu::library::crates::imports::Swizzle<#len>> __StandIn<__V> {
                fn #twin<__N: __gpu::Machine>(
                    &self,
                    #part
                    _: __gpu::Signature<__N, #parameters, #output, __gpu::NoSpare, __gpu::Checked, ()>,
                ) -> impl __gpu::Code<__N> {
                    __V::#code::<__N, #word>
                }
            }
        }
    }
}

/// A statement to follow the search for a user's marker. If that found none and the receiver has this method from a
/// trait of another crate, it replaces the `outcome` and the `reference` to the receiver by those for a stand-in.
/// `library::crates::imports` in `gpu-intrinsics` has the rest.
pub fn trait_method(method: &Ident, outcome: &Ident, reference: &Ident) -> Option<TokenStream> {
    let (name, span) = (method.to_string(), method.span());
    let (lanes, stand_in, witness) = match Swizzle::new(&name) {
        Some(swizzle) => (swizzle.shortest(), swizzle.stand_in(method), "yyyy"),
        None if is_among(FLOAT_EXT, &name) => (
            1,
            quote!(
                use __imports::StandIn as __StandIn;
            ),
            "fract_gl",
        ),
        None => return None,
    };
    let (witness, subject) = (Ident::new(witness, span), Ident::new("__gpu_subject", span));
    Some(quote_spanned! {span=>
        let (#outcome, #reference) = {
            use __gpu::library::crates::imports::{self as __imports, OtherReceiver as _};
            #stand_in
            let (#subject, #outcome, #reference) =
                __imports::Receiver::<_, #lanes>(#outcome.deeper()).choose(#outcome, #reference, __StandIn);
            { use __imports::Absent as _; __imports::require(#subject.#witness()); }
            { use __imports::traits::*; #subject.#witness(); }
            (#outcome, #reference)
        };
    })
}
