//! The options of the attributes.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Path, meta::ParseNestedMeta, parse_quote};

/// Which attribute is being expanded.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Kernel,
    Device,
    Library,
}

#[derive(Clone)]
pub struct Options {
    pub role: Role,
    /// The path of `gpu_runtime`.
    pub root: Path,
    pub fuse: bool,
    pub fast_math: bool,
    pub no_simd: bool,
    /// Whether the item itself is emitted beside its twins.
    pub host: bool,
    pub local_self: bool,
    /// Whether a trait's methods get markers.
    pub markers: bool,
    /// Whether a function is a trait's provided method.
    pub provided: bool,
    /// The trait to make of an inherent impl on a type of `core`.
    pub extension: Option<syn::Ident>,
    /// The stand-in for a receiver through which the extension's methods can also be reached.
    pub through: Option<Path>,
    /// Whether a trait can be implemented for `[T]`, at the cost of `dyn`.
    pub for_slices: bool,
}

impl Options {
    pub fn new(role: Role) -> Self {
        let library = role == Role::Library;
        let root = if library { parse_quote!(crate) } else { parse_quote!(::gpu_runtime) };
        Self {
            role,
            root,
            fuse: false,
            fast_math: false,
            no_simd: false,
            host: !library,
            local_self: false,
            markers: true,
            provided: false,
            extension: None,
            through: None,
            for_slices: false,
        }
    }

    pub fn parse(&mut self, option: ParseNestedMeta) -> syn::Result<()> {
        let name = option.path.get_ident().map(ToString::to_string).unwrap_or_default();
        match (self.role, name.as_str()) {
            (_, "crate") => {
                let value = option.value()?;
                self.root = match value.parse::<Option<syn::LitStr>>()? {
                    Some(text) => text.parse()?,
                    None => value.parse()?,
                };
            }
            (Role::Kernel, "fuse") => self.fuse = true,
            (Role::Kernel, "fast_math") => self.fast_math = true,
            (Role::Kernel, "no_simd") => self.no_simd = true,
            (Role::Device | Role::Library, "for_slices") => self.for_slices = true,
            (Role::Library, "through") => self.through = Some(option.value()?.parse()?),
            (Role::Library, "provided") => self.provided = true,
            (Role::Library, "no_markers") => self.markers = false,
            (Role::Library, "host") => self.host = true,
            (Role::Library, "local_self") => self.local_self = true,
            (Role::Library, "extension") => self.extension = Some(option.value()?.parse()?),
            (Role::Kernel, _) => {
                return Err(option.error("expected `fuse`, `fast_math`, `no_simd` or `crate = path`"));
            }
            _ => {
                return Err(option
                    .error("expected `crate = path` or `for_slices`; float options go on the `#[kernel]`"));
            }
        }
        Ok(())
    }

    /// The module that generated code uses.
    pub fn private(&self) -> TokenStream {
        let root = &self.root;
        quote!(#root::in_kernels)
    }
}
