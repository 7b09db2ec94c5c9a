//! `cargo xtask imports`: refuses a cycle among the top-level modules of any of the library's crates.
//!
//! It reads tokens and not syntax, so it also sees the paths in macros. Tests may import what they like.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow, bail};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use walkdir::WalkDir;

use crate::packages::CRATES;

/// For each module, the modules that it uses, each with a file that does.
type Graph = BTreeMap<String, BTreeMap<String, String>>;

pub fn run() -> Result<()> {
    let mut cycles = String::new();
    for name in CRATES {
        let (source, mut files) = (crate::root().join(name).join("src"), Vec::new());
        for entry in WalkDir::new(&source).sort_by_file_name() {
            let path = entry?.into_path();
            if path.extension().is_some_and(|extension| extension == "rs") {
                let relative = path.strip_prefix(&source)?.to_string_lossy().replace('\\', "/");
                files.push((relative, std::fs::read_to_string(&path)?));
            }
        }
        cycles.extend(cycle(&files)?.map(|cycle| format!("\n  {name}: {cycle}")));
    }
    if !cycles.is_empty() {
        bail!("modules import one another:{cycles}");
    }
    Ok(())
}

/// Describes one cycle among the files of a crate, each given by its path under `src` and its contents.
fn cycle(files: &[(String, String)]) -> Result<Option<String>> {
    let (mut graph, mut exports) = (Graph::new(), Exports::default());
    for (path, contents) in files {
        let tokens = tokens(contents.parse().map_err(|error| anyhow!("{path}: {error}"))?);
        let module: Vec<_> = path.trim_end_matches(".rs").trim_end_matches("/mod").split('/').collect();
        if path == "lib.rs" {
            exports = Exports::of(&tokens);
        } else if module.last() != Some(&"tests") {
            let mut names = BTreeSet::new();
            find_uses(&tokens, module.len(), &mut names);
            graph
                .entry(module[0].into())
                .or_default()
                .extend(names.into_iter().map(|name| (name, path.clone())));
        }
    }
    let modules: BTreeSet<_> = graph.keys().cloned().collect();
    for (module, uses) in &mut graph {
        let resolved = uses.iter().flat_map(|(name, file)| {
            let homes = if modules.contains(name) { vec![name] } else { exports.homes(name) };
            homes.into_iter().map(move |home| (home.clone(), format!("{file} uses `{name}`")))
        });
        *uses = resolved.filter(|(home, _)| home != module && modules.contains(home)).collect();
    }
    // Once every module that uses none of the others is gone, any way through the rest ends in a cycle.
    while let Some(leaf) = graph.iter().find(|(_, uses)| uses.is_empty()).map(|(module, _)| module.clone()) {
        graph.remove(&leaf);
        graph.values_mut().for_each(|uses| _ = uses.remove(&leaf));
    }
    let (mut way, mut next) = (Vec::new(), graph.keys().next());
    while let Some(module) = next {
        if let Some(start) = way.iter().position(|&(seen, _)| seen == module) {
            return Ok(Some(
                Vec::from_iter(way[start..].iter().map(|&(_, why): &(_, &str)| why)).join(", and "),
            ));
        }
        let (used, why) = graph[module].first_key_value().expect("the leaves are gone");
        way.push((module, why));
        next = Some(used);
    }
    Ok(None)
}

/// A word or a mark, or what is between brackets.
enum Token {
    Word(String),
    Group(Delimiter, Vec<Token>),
}

impl Token {
    fn is(&self, word: &str) -> bool {
        matches!(self, Token::Word(own) if own == word)
    }
}

fn tokens(stream: TokenStream) -> Vec<Token> {
    let token = |tree| match tree {
        TokenTree::Group(group) => Token::Group(group.delimiter(), tokens(group.stream())),
        other => Token::Word(other.to_string()),
    };
    stream.into_iter().map(token).collect()
}

/// What follows `first::`, if the tokens start with that.
fn after<'a>(first: &str, tokens: &'a [Token]) -> Option<&'a [Token]> {
    match tokens {
        [word, a, b, rest @ ..] if word.is(first) && a.is(":") && b.is(":") => Some(rest),
        _ => None,
    }
}

/// Collects the names that are taken from the crate's root, by code that is `depth` modules below it.
fn find_uses(tokens: &[Token], depth: usize, names: &mut BTreeSet<String>) {
    for (index, token) in tokens.iter().enumerate() {
        let from_root = after("crate", &tokens[index..])
            .or_else(|| (0..depth).try_fold(&tokens[index..], |rest, _| after("super", rest)));
        let paths = match from_root {
            Some([Token::Group(_, list), ..]) => list.split(|token| token.is(",")).collect(),
            other => Vec::from_iter(other),
        };
        for path in paths {
            if let [Token::Word(name), ..] = path {
                names.insert(name.clone());
            }
        }
        if let Token::Group(delimiter, inner) = token {
            let module = tokens[..index]
                .last_chunk()
                .filter(|[word, _]| word.is("mod") && *delimiter == Delimiter::Brace);
            if !module.is_some_and(|[_, name]| name.is("tests")) {
                find_uses(inner, depth + usize::from(module.is_some()), names);
            }
        }
    }
}

/// Where the names in a crate's root come from.
#[derive(Default)]
struct Exports {
    /// `None` for a name that the root defines.
    homes: BTreeMap<String, Option<String>>,
    globs: Vec<String>,
}

impl Exports {
    fn of(root: &[Token]) -> Self {
        let mut exports = Self::default();
        for (index, token) in root.iter().enumerate() {
            let [Token::Word(first), rest @ ..] = &root[index + 1..] else { continue };
            if token.is("use") {
                exports.add(first, rest.split(|token| token.is(";")).next().unwrap_or_default());
            } else if token.is("fn") || token.is("mod") {
                exports.homes.insert(first.clone(), None);
            }
        }
        exports
    }

    fn add(&mut self, home: &str, tree: &[Token]) {
        for path in tree.split(|token| token.is(",")) {
            match path.last() {
                Some(Token::Group(_, inner)) => self.add(home, inner),
                Some(star) if star.is("*") => self.globs.push(home.into()),
                Some(Token::Word(name)) => _ = self.homes.insert(name.clone(), Some(home.into())),
                None => {}
            }
        }
    }

    fn homes(&self, name: &str) -> Vec<&String> {
        match self.homes.get(name) {
            Some(home) => home.iter().collect(),
            // An exported macro is in the root, whichever module defines it.
            None if name.starts_with("__") => Vec::new(),
            None => self.globs.iter().collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cycle_is_found_however_it_is_spelled() {
        for (in_b, is_cycle) in [
            ("use crate::a::A;", true),
            ("use crate::{c, a::{self, A}};", true),
            ("fn f() { super::super::a::f() }", true),
            ("mod inner { use super::super::super::a; }", true),
            ("use crate::Named;", true),
            ("macro_rules! m { () => { $crate::Globbed } }", true),
            ("use super::a; use crate::{helper, c::a}; // crate::a", false),
            ("mod inner { use super::super::a; } mod tests { use crate::a; }", false),
        ] {
            let root = "mod a; mod b; mod c; pub use a::{x::Named, *}; fn helper() {}";
            let files = [("lib.rs", root), ("a.rs", "use super::b;"), ("b/part.rs", in_b), ("c/mod.rs", "")];
            let cycle = super::cycle(&files.map(|(path, contents)| (path.into(), contents.into()))).unwrap();
            assert_eq!(cycle.is_some(), is_cycle, "{in_b}: {cycle:?}");
        }
    }
}
