//! The surroundings of the code that is being expanded.

use syn::Type;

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
}

impl<'a> Context<'a> {
    pub fn new(options: &'a Options, errors: &'a Errors) -> Self {
        Self { options, errors, self_type: None }
    }

    pub fn is_library(self) -> bool {
        self.options.role == Role::Library
    }
}
