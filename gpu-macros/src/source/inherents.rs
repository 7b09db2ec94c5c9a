//! The inherent functions without `#[device]` that a crate has.
//!
//! rustc can be asked for one only by the type's name, and only where it is visible. A call knows no name, and an
//! impl of a trait may not see it. So the macros list them from the source, and say if the list may lack some.

use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
    fs,
    path::Path,
};

use proc_macro2::{TokenStream, TokenTree};

use super::{attributes, braces, crate_root, is, is_mark, lex, pieces};
use crate::syntax::any_token;

/// The attributes and derives that are known to add no inherent functions, and to hand an item to no other macro.
const INERT: &str = "doc cfg allow expect warn deny forbid deprecated inline cold must_use track_caller rustfmt repr \
    non_exhaustive default path macro_export macro_use serde device_copy derive Clone Copy Debug Default PartialEq Eq PartialOrd Ord Hash \
    DeviceCopy Serialize Deserialize Pod Zeroable std core clone marker fmt cmp hash gpu_runtime bytemuck device";

#[derive(Clone)]
pub struct Inherent {
    pub name: String,
    /// How it takes `self`: not at all, by value, by reference or by mutable reference, as 0 to 3.
    pub receiver: u8,
    /// How the path of its type starts, as far as is known, without the crate.
    pub scope: String,
}

#[derive(Default)]
pub struct Crate {
    /// By the name of the type, which is `$` for the types that a `macro_rules!` is given.
    unmarked: HashMap<String, Vec<Inherent>>,
    marked: HashSet<(String, String)>,
    /// The types that were found, and the names for which other macros or aliases may have added functions.
    defined: HashSet<String>,
    doubtful: HashSet<String>,
    /// The types that may be `Copy`, with `$` if a `macro_rules!` implements that.
    copied: HashSet<String>,
    is_incomplete: bool,
    /// The names of the functions in traits and their impls.
    pub trait_functions: HashSet<String>,
    /// Whether any `macro_rules!` of a name is `#[device]`.
    pub macros: HashMap<String, bool>,
    /// Whether all traits of a name are `#[device]` without `for_slices`, so that kernels have them for sized types only.
    pub sized_traits: HashMap<String, bool>,
}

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

#[derive(Clone, Copy, PartialEq)]
enum Marking {
    Marked,
    Unmarked,
    Unknown,
}

impl Marking {
    /// That of an item with these attributes inside this one.
    fn with(self, attributes: &[TokenStream]) -> Self {
        attributes.iter().fold(self, |so_far, attribute| {
            let tokens = Vec::from_iter(attribute.clone());
            let name = tokens
                .iter()
                .take_while(|token| matches!(token, TokenTree::Ident(_)) || is_mark(token, ':'))
                .last();
            match name {
                Some(name) if is(name, "device") && has_word(attribute, "skip") => Self::Unmarked,
                Some(name) if is(name, "device") || is(name, "kernel") => Self::Marked,
                _ if so_far == Self::Marked || tokens.first().is_some_and(is_inert) => so_far,
                _ => Self::Unknown,
            }
        })
    }
}

fn is_inert(token: &TokenTree) -> bool {
    INERT.split_whitespace().any(|word| is(token, word))
}

fn has_word(tokens: &TokenStream, word: &str) -> bool {
    any_token(tokens.clone(), &mut |token| is(token, word))
}

/// Where some items stand.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// The folder of the file, and that of the modules that they declare.
    folders: [&'a Path; 2],
    /// The module's path with a `::` at its end, without the crate.
    module: &'a str,
    in_block: bool,
    marking: Marking,
}

impl Crate {
    /// The functions of the types of this name, and whether those are all.
    pub fn inherents(&self, ty: &str) -> (Vec<Inherent>, bool) {
        let is_doubtful = self.doubtful.contains(ty);
        let lists = [Some(ty), is_doubtful.then_some("$")]
            .into_iter()
            .flatten()
            .filter_map(|name| Some((name, self.unmarked.get(name)?)));
        let all = lists.flat_map(|(name, list)| list.iter().map(move |function| (name, function)));
        // A marked namesake, for other generic arguments or under another `cfg`, may be the one that is meant.
        let is_marked = |name: &str, function: &Inherent| {
            self.marked.contains(&(format!("{}{name}", function.scope), function.name.clone()))
        };
        let (unsure, sure): (Vec<_>, Vec<_>) =
            all.partition(|(name, function)| is_marked(name, function) || is_marked(ty, function));
        let is_whole = !self.is_incomplete && !is_doubtful && unsure.is_empty() && self.defined.contains(ty);
        (sure.into_iter().map(|(_, function)| function.clone()).collect(), is_whole)
    }

    /// Whether the crate has types of this name, none of which is `Copy`.
    pub fn lacks_copy(&self, ty: &str) -> bool {
        let is_by_macro = self.copied.contains("$") && self.doubtful.contains(ty);
        self.defined.contains(ty) && !self.copied.contains(ty) && !is_by_macro
    }

    fn read_file(&mut self, file: &Path, children: &Path, module: &str) {
        let Some(tokens) = fs::read_to_string(file).ok().and_then(|text| lex(&text)) else {
            self.is_incomplete = true;
            return;
        };
        let folders = [file.parent().unwrap_or(file), children];
        self.read(
            tokens,
            Place { folders, module, in_block: false, marking: Marking::Unmarked },
            &HashMap::new(),
        );
    }

    /// `outer` has the scope of each type that an enclosing block or module defines.
    fn read(&mut self, tokens: TokenStream, place: Place, outer: &HashMap<String, String>) {
        let (pieces, mut scopes) = (pieces(tokens), outer.clone());
        for piece in &pieces {
            if let (attributes, [word, TokenTree::Ident(name), ..]) = attributes(piece)
                && (is(word, "struct") || is(word, "enum"))
            {
                self.define(name.to_string(), &attributes);
                scopes.insert(
                    name.to_string(),
                    if place.in_block { place.module.into() } else { format!("{}{name}", place.module) },
                );
            }
        }
        for piece in &pieces {
            let (attributes, item) = attributes(piece);
            let place = Place { marking: place.marking.with(&attributes), ..place };
            match item {
                [word, TokenTree::Ident(name), body] if is(word, "mod") => {
                    self.read_module(
                        name.to_string().trim_start_matches("r#"),
                        &attributes,
                        braces(body),
                        place,
                    );
                    continue;
                }
                [word, header @ .., body]
                    if is(word, "impl")
                        && let Some(body) = braces(body) =>
                {
                    self.read_impl(header, body, place, &scopes);
                    continue;
                }
                [word, name, .., body]
                    if is(word, "trait")
                        && let Some(body) = braces(body) =>
                {
                    *self.sized_traits.entry(name.to_string()).or_insert(true) &= place.marking
                        == Marking::Marked
                        && !attributes.iter().any(|attribute| has_word(attribute, "for_slices"));
                    self.read_impl(&[], body, place, &scopes);
                    continue;
                }
                [word, _, name, ..] if is(word, "macro_rules") => {
                    *self.macros.entry(name.to_string()).or_default() |= place.marking != Marking::Unmarked;
                }
                [word, rest @ ..]
                    if is(word, "type")
                        || (is(word, "use") && has_word(&rest.iter().cloned().collect(), "as")) =>
                {
                    self.doubt(rest)
                }
                [word, bang, ..] if is(word, "include") && is_mark(bang, '!') => self.is_incomplete = true,
                _ if let Some(bang) = item
                    .iter()
                    .position(|token| !matches!(token, TokenTree::Ident(_)) && !is_mark(token, ':'))
                    && is_mark(&item[bang], '!')
                    && bang > 0 =>
                {
                    if !place.in_block || self.macros.contains_key(&item[bang - 1].to_string()) {
                        self.doubt(item);
                    }
                    continue;
                }
                _ => {}
            }
            self.read_groups(item, place, &scopes);
        }
    }

    fn read_groups(&mut self, tokens: &[TokenTree], place: Place, scopes: &HashMap<String, String>) {
        // The items in a function's body are marked if it is.
        let is_function =
            tokens.windows(2).any(|pair| is(&pair[0], "fn") && matches!(pair[1], TokenTree::Ident(_)));
        let marking =
            if is_function && place.marking == Marking::Marked { Marking::Marked } else { Marking::Unmarked };
        for token in tokens {
            if let TokenTree::Group(group) = token {
                self.read(group.stream(), Place { in_block: true, marking, ..place }, scopes);
            }
        }
    }

    fn define(&mut self, name: String, attributes: &[TokenStream]) {
        let is_unknown = |token: &TokenTree| matches!(token, TokenTree::Ident(_)) && !is_inert(token);
        let may_add = |attribute: &TokenStream| match attribute.clone().into_iter().next() {
            Some(word) if is(&word, "derive") => any_token(attribute.clone(), &mut |token| is_unknown(token)),
            word => word.is_none_or(|word| !is_inert(&word)),
        };
        if attributes.iter().any(may_add) {
            self.doubtful.insert(name.clone());
        }
        if attributes.iter().any(|attribute| has_word(attribute, "Copy") || may_add(attribute)) {
            self.copied.insert(name.clone());
        }
        self.defined.insert(name);
    }

    fn doubt(&mut self, tokens: &[TokenTree]) {
        any_token(tokens.iter().cloned().collect(), &mut |token| {
            self.doubtful.extend(matches!(token, TokenTree::Ident(_)).then(|| token.to_string()));
            false
        });
    }

    fn read_module(
        &mut self,
        name: &str,
        attributes: &[TokenStream],
        body: Option<TokenStream>,
        place: Place,
    ) {
        let (module, [beside, children]) = (format!("{}{name}::", place.module), place.folders);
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
                &HashMap::new(),
            );
        }
        // A module under a `cfg` need not exist, and one could name its own file.
        match given {
            _ if module.matches("::").count() > 32 => self.is_incomplete = true,
            Some(file) => self.read_file(&file, file.parent().unwrap_or(&file), &module),
            None if folder.join("mod.rs").is_file() => {
                self.read_file(&folder.join("mod.rs"), &folder, &module)
            }
            None => self.read_file(&children.join(format!("{name}.rs")), &folder, &module),
        }
    }

    fn read_impl(
        &mut self,
        header: &[TokenTree],
        body: TokenStream,
        place: Place,
        scopes: &HashMap<String, String>,
    ) {
        let subject = subject(header);
        if outside_brackets(header).any(|token| is(token, "Copy")) {
            self.copied.extend(outside_brackets(header).map(ToString::to_string));
        }
        for piece in pieces(body) {
            let (attributes, item) = attributes(&piece);
            self.read_groups(item, Place { marking: place.marking.with(&attributes), ..place }, scopes);
            let function =
                item.iter().position(|token| is(token, "fn")).and_then(|index| function(&item[index + 1..]));
            let Some((ty, is_bare)) = &subject else {
                self.trait_functions.extend(function.map(|(name, _)| name));
                continue;
            };
            let scope = scopes.get(ty).filter(|_| *is_bare).cloned().unwrap_or_default();
            match (function, place.marking.with(&attributes)) {
                (Some((name, receiver)), Marking::Unmarked) => {
                    self.unmarked.entry(ty.clone()).or_default().push(Inherent { name, receiver, scope })
                }
                (Some((name, _)), Marking::Marked) => self.marked.extend([(format!("{scope}{ty}"), name)]),
                (None, _) if item.first().is_none_or(|word| is(word, "const") || is_mark(word, ';')) => {}
                _ => self.doubtful.extend([ty.clone()]),
            }
        }
    }
}

/// The tokens that are not between angle brackets.
fn outside_brackets(tokens: &[TokenTree]) -> impl Iterator<Item = &TokenTree> {
    let (mut depth, mut after_dash) = (0, false);
    tokens.iter().filter(move |token| {
        let closes = is_mark(token, '>') && !std::mem::replace(&mut after_dash, false);
        after_dash = is_mark(token, '-');
        depth += i32::from(is_mark(token, '<')) - i32::from(closes);
        depth == 0 && !closes
    })
}

/// The name of the type of an inherent impl, and whether it stands without a path.
fn subject(header: &[TokenTree]) -> Option<(String, bool)> {
    let words: Vec<_> = outside_brackets(header).take_while(|token| !is(token, "where")).collect();
    match &words[..] {
        _ if words.iter().any(|token| is(token, "for")) => None,
        [.., dollar, _] if is_mark(dollar, '$') => Some(("$".into(), false)),
        [path @ .., name] => Some((name.to_string(), path.is_empty())),
        [] => None,
    }
}

/// The name and the receiver of the function whose tokens follow `fn`.
fn function(tokens: &[TokenTree]) -> Option<(String, u8)> {
    let [TokenTree::Ident(name), TokenTree::Group(parameters), ..] =
        Vec::from_iter(outside_brackets(tokens))[..]
    else {
        return None;
    };
    let first: Vec<_> = parameters.stream().into_iter().take_while(|token| !is_mark(token, ',')).collect();
    let (has, borrows) =
        (|word| first.iter().any(|token| is(token, word)), first.iter().any(|token| is_mark(token, '&')));
    let receiver = if has("self") { 1 + u8::from(borrows) + u8::from(borrows && has("mut")) } else { 0 };
    Some((name.to_string().trim_start_matches("r#").into(), receiver))
}
