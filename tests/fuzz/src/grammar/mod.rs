//! The rules in the text files here. The head of `core.txt` describes the notation.

use std::{collections::BTreeMap, sync::LazyLock};

pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let text = concat!(
        include_str!("core.txt"),
        include_str!("numbers.txt"),
        include_str!("containers.txt"),
        include_str!("traits.txt")
    )
    .replace("\n    ", " ");
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(Rule::parse).collect()
});

pub const UNSIGNED: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "usize"];
pub const SIGNED: [&str; 6] = ["i8", "i16", "i32", "i64", "i128", "isize"];
pub const FLOATS: [&str; 2] = ["f32", "f64"];
pub const OTHERS: [&str; 4] = ["bool", "char", "Record", "Shape"];

/// The types that a variable stands for. None, if the kernel fixes it.
pub fn range(variable: char) -> &'static [&'static [&'static str]] {
    match variable {
        'U' => &[&UNSIGNED],
        'S' => &[&SIGNED],
        'I' | 'J' => &[&UNSIGNED, &SIGNED],
        'F' => &[&FLOATS],
        'N' | 'M' => &[&UNSIGNED, &SIGNED, &FLOATS],
        'T' | 'X' => &[&UNSIGNED, &SIGNED, &FLOATS, &OTHERS],
        _ => &[],
    }
}

/// What each variable is known to stand for.
pub type Types = BTreeMap<char, &'static str>;

/// What a piece of code is: a type such as `u32`, or a role such as `block` or `place<u32>`.
#[derive(Clone, Debug, PartialEq)]
pub struct Kind(pub Vec<&'static str>);

/// The letter of a word that is a type variable.
pub fn variable(word: &str) -> Option<char> {
    word.chars().next().filter(|letter| word.len() == 1 && letter.is_uppercase())
}

impl Kind {
    pub fn parse(text: &'static str) -> Self {
        Self(text.split(['<', ',', '>']).filter(|word| !word.is_empty()).collect())
    }

    /// `known` with what makes this pattern equal to `kind`, if anything does.
    pub fn unify(&self, kind: &Kind, known: &Types) -> Option<Types> {
        let pairs = || self.0.iter().zip(&kind.0);
        let fits = |(&pattern, word): (&&str, &&str)| match variable(pattern) {
            Some(letter) => known.get(&letter).map_or_else(
                || range(letter).iter().any(|types| types.contains(word)),
                |fixed| fixed == word,
            ),
            None => pattern == *word,
        };
        (self.0.len() == kind.0.len() && pairs().all(fits)).then(|| {
            let found = pairs().filter_map(|(pattern, &word)| Some((variable(pattern)?, word)));
            known.clone().into_iter().chain(found).collect()
        })
    }
}

/// One way to write a kind.
#[derive(Clone)]
pub struct Rule {
    pub kind: Kind,
    pub weight: u32,
    pub tags: Vec<&'static str>,
    pub template: Vec<Piece>,
}

#[derive(Clone)]
pub enum Piece {
    /// One of these texts.
    Text(Vec<&'static str>),
    /// What a type variable stands for.
    Type(char),
    /// A name of this use of the rule.
    Name(char),
    Hole(Hole),
}

#[derive(Clone)]
pub struct Hole {
    pub kind: Kind,
    /// A name by which the rest of the template repeats the hole's text.
    pub alias: Option<char>,
    /// The tags of the rules that do not apply inside.
    pub hidden: Vec<&'static str>,
    /// The rules that apply only inside.
    pub added: Vec<Rule>,
}

/// How much likelier a variable in scope is than a rule of weight 1.
const LOCAL_WEIGHT: u32 = 14;

impl Rule {
    fn parse(line: &str) -> Self {
        let (head, template) = line.split_once(" :").unwrap_or_else(|| panic!("no ` :` in `{line}`"));
        let mut words = head.to_owned().leak().split_whitespace();
        Self {
            kind: Kind::parse(words.next().unwrap()),
            weight: words.next().unwrap().parse().unwrap_or_else(|_| panic!("no weight in `{line}`")),
            tags: words.collect(),
            template: pieces(template.trim().to_owned().leak()),
        }
    }

    fn local(kind: Kind, is_mutable: bool, template: Vec<Piece>) -> Self {
        let tags = ["leaf", "outer"].into_iter().chain(is_mutable.then_some("mut")).collect();
        Self { kind, weight: LOCAL_WEIGHT, tags, template }
    }

    /// A rule's kind counts as one of its tags.
    pub fn has(&self, tag: &str) -> bool {
        self.kind.0[0] == tag || self.tags.contains(&tag)
    }

    pub fn holes(&self) -> impl Iterator<Item = &Hole> {
        self.template.iter().filter_map(|piece| if let Piece::Hole(hole) = piece { Some(hole) } else { None })
    }
}

fn pieces(mut text: &'static str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    while let Some(first) = text.chars().next() {
        let (rest, second) = (&text[1..], text.chars().nth(1).unwrap_or(' '));
        let (piece, length) = match (first, second) {
            ('%', 'A'..='Z') => (Piece::Type(second), 2),
            ('@', 'a'..='z') => (Piece::Name(second), 2),
            ('`', _) => {
                let inside = &rest[..rest.find('`').expect("a closing backtick")];
                (Piece::Text(inside.split(',').collect()), inside.len() + 2)
            }
            ('$', '{') => {
                let (clauses, length) = clauses(&rest[1..]);
                (Piece::Hole(Hole::parse(&clauses)), length + 2)
            }
            ('$', _) => {
                let mut end = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
                if rest[end..].starts_with('<') {
                    end = rest.find('>').expect("a closing `>`") + 1;
                }
                (Piece::Hole(Hole::parse(&[&rest[..end]])), end + 1)
            }
            _ => {
                let length = 1 + rest.find(['%', '@', '`', '$']).unwrap_or(rest.len());
                (Piece::Text(vec![&text[..length]]), length)
            }
        };
        pieces.push(piece);
        text = &text[length..];
    }
    pieces
}

/// The texts between the bars of a hole, and the length up to and with its closing brace.
fn clauses(text: &'static str) -> (Vec<&'static str>, usize) {
    let (mut clauses, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, character) in text.char_indices() {
        match (character, depth) {
            ('|' | '}', 0) => {
                clauses.push(text[start..at].trim());
                start = at + 1;
                if character == '}' {
                    return (clauses, start);
                }
            }
            ('{', _) => depth += 1,
            ('}', _) => depth -= 1,
            _ => {}
        }
    }
    panic!("no closing brace in `{text}`")
}

impl Hole {
    fn parse(clauses: &[&'static str]) -> Self {
        let (kind, alias) = clauses[0].split_once(" as ").unwrap_or((clauses[0], ""));
        let mut hole = Self {
            kind: Kind::parse(kind),
            alias: alias.chars().next(),
            hidden: Vec::new(),
            added: Vec::new(),
        };
        for &clause in &clauses[1..] {
            let (is_mutable, clause) =
                clause.strip_prefix("mut ").map_or((false, clause), |rest| (true, rest));
            if let Some(tag) = clause.strip_prefix('-') {
                hole.hidden.push(tag);
            } else if let Some((kind, template)) = clause.split_once(" = ") {
                hole.added.push(Rule::local(Kind::parse(kind), is_mutable, pieces(template)));
            } else {
                let (name, kind) = clause.split_once(": ").unwrap_or_else(|| panic!("bad clause `{clause}`"));
                let (name, kind) = (vec![Piece::Name(name.chars().next().unwrap())], Kind::parse(kind));
                if is_mutable {
                    let place = Kind([&["place"], &kind.0[..]].concat());
                    hole.added.push(Rule::local(place, true, name.clone()));
                }
                hole.added.push(Rule::local(kind, is_mutable, name));
            }
        }
        hole
    }
}
