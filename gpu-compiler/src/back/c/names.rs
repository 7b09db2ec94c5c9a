//! Identifiers. The user's all end in `_`, which keeps them clear of C's keywords, of every driver's macros
//! and built-in functions, and of the printer's own.

use std::{collections::HashSet, fmt::Write};

#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    temporaries: usize,
}

/// The name in ASCII, starting with a letter.
pub fn ascii(name: &str) -> String {
    let mut text = String::from(if name.starts_with('_') { "v" } else { "" });
    for letter in name.chars() {
        match letter {
            '_' | '0'..='9' | 'a'..='z' | 'A'..='Z' => text.push(letter),
            '.' => text.push('_'),
            _ => _ = write!(text, "u{:04x}", u32::from(letter)),
        }
    }
    text
}

impl Names {
    /// A new identifier, like the user's `name` if there is one.
    pub fn fresh(&mut self, name: &str) -> String {
        if name.is_empty() {
            self.temporaries += 1;
            return format!("t{}", self.temporaries);
        }
        let stem = ascii(name);
        let mut candidate = format!("{stem}_");
        // Numbers run on from the last, so that a name used a thousand times costs no more.
        while !self.taken.insert(candidate.clone()) {
            self.temporaries += 1;
            candidate = format!("{stem}_{}_", self.temporaries);
        }
        candidate
    }
}
