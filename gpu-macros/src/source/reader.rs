//! Goes through a crate's files as tokens, and fills in a [`Crate`].

use std::{cell::OnceCell, collections::HashSet, fs, path::Path};

use proc_macro2::{TokenStream, TokenTree};

use super::{
    attributes, braces,
    calls::CHOOSERS,
    crate_root, flatten,
    header::{self, Header, outside_brackets},
    inherents::{Crate, Inherent, MacroCall, Record},
    is, is_mark, lex,
    marking::{Marking, may_write_items},
    pieces,
};
use crate::syntax::has_word;

/// The crate is read once for each run of rustc.
pub fn with_crate<T>(look: impl FnOnce(&Crate) -> T) -> T {
    thread_local!(static CRATE: OnceCell<Crate> = const { OnceCell::new() });
    CRATE.with(|cell| {
        look(cell.get_or_init(|| {
            let mut all = Crate::default();
            if let Some(root) = crate_root() {
                all.read_file(&root, root.parent().unwrap_or(&root), "");
            }
            all
        }))
    })
}

/// Where some items stand.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// The folder of the file, and that of the modules that they declare.
    folders: [&'a Path; 2],
    /// The module's path without the crate, and with a `::` before each name.
    module: &'a str,
    in_block: bool,
    /// The name of the `macro_rules!` that they are in, from which they may end up in any module.
    rules: Option<&'a TokenTree>,
    marking: Marking,
}

impl Crate {
    fn record(&mut self, ty: impl ToString) -> &mut Record {
        self.types.entry(ty.to_string()).or_default()
    }

    fn read_file(&mut self, file: &Path, children: &Path, module: &str) {
        let Some(tokens) = fs::read_to_string(file).ok().and_then(|text| lex(&text)) else {
            self.has_gaps = true;
            return;
        };
        self.read_contents(tokens, [file.parent().unwrap_or(file), children], module);
    }

    pub(super) fn read_contents(&mut self, tokens: TokenStream, folders: [&Path; 2], module: &str) {
        self.read_macro_uses(tokens.clone());
        self.read(
            tokens,
            Place { folders, module, in_block: false, rules: None, marking: Marking::Unmarked },
            &HashSet::new(),
        );
    }

    /// `outer` has the types that an enclosing block or module defines.
    fn read(&mut self, tokens: TokenStream, place: Place, outer: &HashSet<String>) {
        let (pieces, mut defined) = (pieces(tokens), outer.clone());
        for piece in &pieces {
            if let (attributes, [word, TokenTree::Ident(name), ..]) = attributes(piece)
                && (is(word, "struct") || is(word, "enum"))
            {
                self.define(name, &attributes);
                defined.insert(name.to_string());
            }
        }
        for piece in &pieces {
            let (attributes, item) = attributes(piece);
            let mut place = Place { marking: place.marking.with(&attributes), ..place };
            let item =
                item.split_first().filter(|(word, _)| is(word, "unsafe")).map_or(item, |(_, rest)| rest);
            self.read_offloads(item);
            match item {
                [word, TokenTree::Ident(name), body] if is(word, "mod") => {
                    self.read_module(&header::unraw(name), &attributes, braces(body), place);
                    continue;
                }
                [word, header @ .., body]
                    if is(word, "impl")
                        && let Some(body) = braces(body) =>
                {
                    self.read_impl(Header::of_impl(header), body, place, &defined);
                    continue;
                }
                [word, name, .., body]
                    if is(word, "trait")
                        && let Some(body) = braces(body) =>
                {
                    *self.sized_traits.entry(name.to_string()).or_insert(true) &= place.marking
                        == Marking::Marked
                        && !attributes.iter().any(|attribute| has_word(attribute, "for_slices"));
                    let header = Header { of_trait: Some(name.to_string()), ty: None, is_bare: false };
                    self.read_impl(header, body, place, &defined);
                    continue;
                }
                [word, _, name, ..] if is(word, "macro_rules") => {
                    *self.macros.entry(name.to_string()).or_default() |= place.marking != Marking::Unmarked;
                    place.rules = Some(name);
                }
                [word, TokenTree::Ident(alias), rest @ .., _] if is(word, "type") => {
                    let target: Vec<_> =
                        outside_brackets(rest).skip_while(|token| !is_mark(token, '=')).collect();
                    self.alias(alias, header::last_name(&target));
                }
                [word, ..] if is(word, "use") => {
                    let words = flatten(item);
                    for [target, _, alias] in words.array_windows().filter(|[_, word, _]| is(word, "as")) {
                        self.alias(alias, Some(target.to_string()));
                    }
                }
                _ if let Some(bang) = item
                    .iter()
                    .position(|token| !matches!(token, TokenTree::Ident(_)) && !is_mark(token, ':'))
                    && is_mark(&item[bang], '!')
                    && bang > 0 =>
                {
                    self.read_macro_call(&item[bang - 1], &item[bang + 1..], place, &defined);
                    continue;
                }
                _ => {}
            }
            // The outermost marked item has the calls of those inside it.
            if place.marking == Marking::Marked && (!place.in_block || !attributes.is_empty()) {
                self.read_calls(item, None);
            }
            self.read_groups(item, place, &defined);
        }
    }

    fn read_groups(&mut self, tokens: &[TokenTree], place: Place, defined: &HashSet<String>) {
        // The items in a function's body are marked if it is.
        let is_function =
            tokens.windows(2).any(|pair| is(&pair[0], "fn") && matches!(pair[1], TokenTree::Ident(_)));
        let marking =
            if is_function && place.marking == Marking::Marked { Marking::Marked } else { Marking::Unmarked };
        for token in tokens {
            if let TokenTree::Group(group) = token {
                self.read(group.stream(), Place { in_block: true, marking, ..place }, defined);
            }
        }
    }

    fn read_macro_call(
        &mut self,
        name: &TokenTree,
        arguments: &[TokenTree],
        place: Place,
        defined: &HashSet<String>,
    ) {
        if CHOOSERS.iter().any(|chooser| is(name, chooser)) {
            return self.read_groups(arguments, place, defined);
        }
        let (name, words) = (name.to_string(), flatten(arguments));
        self.has_gaps |= name == "include";
        if !place.in_block || self.macros.contains_key(&name) {
            for word in words.iter().filter(|token| matches!(token, TokenTree::Ident(_))) {
                let record = self.record(word);
                (record.is_given, record.is_doubtful) = (true, true);
            }
        }
        let marked = self.read_arguments(arguments);
        let words =
            words.iter().filter(|token| !matches!(token, TokenTree::Literal(_))).map(header::unraw).collect();
        self.macro_calls.push(MacroCall { name, words, marked });
    }

    fn define(&mut self, name: impl ToString, attributes: &[TokenStream]) {
        let (is_doubtful, has) =
            (attributes.iter().any(may_write_items), |word| attributes.iter().any(|it| has_word(it, word)));
        let record = self.record(name);
        record.definitions += 1;
        record.may_be_copy |= is_doubtful || has("Copy");
        record.is_doubtful |= is_doubtful;
        let derives = ["Clone", "Default", "PartialEq", "PartialOrd", "Ord"].into_iter();
        record.traits.extend(derives.filter(|&derive| has(derive)).map(String::from));
    }

    fn alias(&mut self, alias: impl ToString, target: Option<String>) {
        let is_name = |name: &String| name.starts_with(char::is_alphabetic);
        let pair = target.map(|target| [alias.to_string(), target]);
        self.aliases.extend(pair.filter(|pair| pair.iter().all(is_name)));
    }

    fn read_module(
        &mut self,
        name: &str,
        attributes: &[TokenStream],
        body: Option<TokenStream>,
        place: Place,
    ) {
        let (module, [beside, children]) = (format!("{}::{name}", place.module), place.folders);
        let given = attributes.iter().find_map(|attribute| match syn::parse2(attribute.clone()) {
            Ok(syn::MetaNameValue {
                path,
                value: syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }),
                ..
            }) if path.is_ident("path") => Some(beside.join(text.value())),
            _ => None,
        });
        let folder = children.join(name);
        if let Some(body) = body {
            let folder = given.as_deref().unwrap_or(&folder);
            return self.read(
                body,
                Place { folders: [folder; 2], module: &module, in_block: false, ..place },
                &HashSet::new(),
            );
        }
        // A module under a `cfg` need not exist, and one could name its own file.
        match given {
            _ if module.matches("::").count() > 32 => self.has_gaps = true,
            Some(file) => self.read_file(&file, file.parent().unwrap_or(&file), &module),
            None if folder.join("mod.rs").is_file() => {
                self.read_file(&folder.join("mod.rs"), &folder, &module)
            }
            None => self.read_file(&children.join(format!("{name}.rs")), &folder, &module),
        }
    }

    fn read_impl(&mut self, header: Header, body: TokenStream, place: Place, defined: &HashSet<String>) {
        let mut functions = Vec::new();
        for piece in pieces(body) {
            let (attributes, item) = attributes(&piece);
            let place = Place { marking: place.marking.with(&attributes), ..place };
            self.read_groups(item, place, defined);
            if place.marking == Marking::Marked {
                self.read_calls(item, header.ty.as_deref());
            }
            let is_plain = |word: &TokenTree| is(word, "const") || is(word, "type") || is_mark(word, ';');
            let function = match item.iter().position(|token| is(token, "fn")) {
                Some(index) => header::function(&item[index + 1..]),
                None if item.first().is_none_or(is_plain) => continue,
                None => {
                    // It is a call of a macro, which may be given the names of its functions.
                    let words = flatten(item).into_iter().filter(|_| place.marking == Marking::Marked);
                    if let Header { of_trait: None, ty: Some(ty), .. } = &header {
                        self.record(ty)
                            .marked
                            .extend(words.map(|word| Inherent { name: header::unraw(&word), module: None }));
                    }
                    None
                }
            };
            functions.push((function, place.marking));
        }
        match header {
            Header { of_trait: None, ty: Some(ty), is_bare } => {
                let is_known = is_bare && place.rules.is_none() && defined.contains(&ty);
                let (record, module) = (self.record(ty), is_known.then(|| place.module.to_owned()));
                for (name, marking) in functions {
                    record.has_host_impl |= marking != Marking::Marked;
                    match (name.map(|name| Inherent { name, module: module.clone() }), marking) {
                        (Some(function), Marking::Unmarked) => record.unmarked.push(function),
                        (Some(function), Marking::Marked) => record.marked.push(function),
                        _ => {
                            let rules = place.rules.filter(|_| marking == Marking::Marked);
                            record.marking_macros.extend(rules.map(ToString::to_string));
                            record.is_doubtful = true;
                        }
                    }
                }
            }
            Header { of_trait, ty, .. } => {
                let functions: Vec<_> = functions.into_iter().filter_map(|(name, _)| name).collect();
                self.trait_functions.extend(functions.iter().cloned());
                let of_trait = of_trait.unwrap_or_default();
                let Some(ty) = ty else { return self.traits.entry(of_trait).or_default().extend(functions) };
                let record = self.record(ty);
                record.may_be_copy |= of_trait == "Copy";
                record.is_doubtful |= place.marking == Marking::Unknown;
                if place.marking != Marking::Unmarked {
                    record.traits.push(of_trait);
                    record.trait_functions.extend(functions);
                }
            }
        }
    }
}
