//! The surroundings of the code that is being expanded.

use syn::{Generics, Type};

use crate::{
    errors::Errors,
    options::{Options, Role},
};

/// What expanding any one item needs.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub options: &'a Options,
    pub errors: &'a Errors,
    /// What `Self` is, in an impl.
    pub self_type: Option<&'a Type>,
    /// Those of the impl or the trait.
    pub generics: Option<&'a Generics>,
    /// Whether the impl is the copy for kernels of one that has a closure's bound.
    pub is_copy: bool,
}

impl<'a> Context<'a> {
    pub fn new(options: &'a Options, errors: &'a Errors) -> Self {
        Self { options, errors, self_type: None, generics: None, is_copy: false }
    }

    pub fn is_library(self) -> bool {
        self.options.role == Role::Library
    }
}
