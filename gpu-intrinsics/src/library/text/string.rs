//! The methods of `str`.

use gpu_macros::library;

use crate::library::primitive::{len, recast};

#[library(extension = StrMethods)]
impl str {
    fn as_bytes(&self) -> &[u8] {
        recast(self)
    }
    fn len(&self) -> usize {
        len(self.as_bytes())
    }
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
