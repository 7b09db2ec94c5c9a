//! A call of a function that kernels have, and beside it a *namesake*: another function of that name, which gives
//! another answer. rustc may choose either, or refuse the program. A kernel must agree with it or be refused.

use fastrand::Rng;

/// What every planted program may use. To the macros, `unread!` looks like another crate's.
pub const PRELUDE: &str = "\
use gpu_runtime::{Device, DeviceCopy, device, kernel};
use std::ops::Range;
#[device] trait Shape { fn area(&self) -> u32; fn sides(&self) -> u32 { 2 } }
#[device] trait Summary { fn summary(&self) -> u32 { 3 } }
#[device] impl<T: Shape> Summary for T {}
macro_rules! same { ($($token:tt)*) => { $($token)* }; } use same as unread;
";

/// The types that each program declares for itself, so that it can give them inherent functions.
const OWN_TYPES: &str = "\
#[derive(Clone, Copy, PartialEq, DeviceCopy)] pub struct Own(pub u32); \
#[derive(Clone, Copy, DeviceCopy)] pub struct Boxed<T>(pub T); \
#[derive(Clone, Copy, DeviceCopy)] pub struct Once(pub u32);";

const OWN_IMPLS: &str = "\
#[device] impl Own { pub fn grow(&mut self) -> u32 { self.0 + 1 } } \
#[device] impl Shape for Own { fn area(&self) -> u32 { self.0 } } \
#[device] impl std::ops::Add<u32> for Own { type Output = u32; fn add(self, other: u32) -> u32 { self.0 + other } } \
#[device] impl<T> Shape for Boxed<T> { fn area(&self) -> u32 { 1 } } \
#[device] impl Iterator for Once { type Item = u32; fn next(&mut self) -> Option<u32> { self.0 = self.0.checked_sub(1)?; Some(1) } }";

const KERNEL: &str = "#[kernel] pub fn each(a: u32, b: u32, out: &mut u64) { *out = call(a, b); }";

/// A value, the types for which a namesake may be written, and methods. A method is its name, a parameter and an
/// argument if it has one, and the type of its result.
const RECEIVERS: [(&str, &[&str], &[&str]); 12] = [
    ("[a, b, 0, 1]", &["[u32; 4]", "[u32]"], &["len;;;usize", "is_empty;;;bool", "contains;&u32;&0;bool"]),
    (
        "a",
        &["u32"],
        &[
            "pow;u32;2;u32",
            "max;u32;b;u32",
            "add;u32;b;u32",
            "to_usize;;;usize",
            "to_be;;;u32",
            "clone;;;u32",
            "lt;&u32;&b;bool",
        ],
    ),
    ("(a as i32 - 9)", &["i32"], &["abs;;;i32", "neg;;;i32"]),
    ("(a as f32)", &["f32"], &["sqrt;;;f32", "min;f32;1.0;f32", "total_cmp;&f32;&1.0;std::cmp::Ordering"]),
    (
        "std::num::NonZero::new(a).unwrap()",
        &["std::num::NonZero<u32>"],
        &["get;;;u32", "leading_zeros;;;u32", "rotate_left;u32;b;u32"],
    ),
    ("Some(a)", &["Option<u32>"], &["is_none;;;bool", "unwrap_or;u32;b;u32"]),
    ("(a..b)", &["Range<u32>"], &["len;;;usize", "count;;;usize", "is_empty;;;bool"]),
    ("(a as u64..9)", &["Range<u64>"], &["len;;;usize", "contains;&u64;&0;bool"]),
    ("[1u32, 2].iter()", &["std::slice::Iter<'_, u32>"], &["len;;;usize", "count;;;usize"]),
    (
        "Own(a)",
        &["Own"],
        &[
            "grow;;;u32",
            "area;;;u32",
            "sides;;;u32",
            "summary;;;u32",
            "eq;&Own;&Own(b);bool",
            "add;u32;b;u32",
        ],
    ),
    ("Once(a)", &["Once"], &["count;;;usize", "is_sorted;;;bool"]),
    ("Boxed(a)", &["Boxed<u32>", "Boxed<T>"], &["area;;;u32", "sides;;;u32", "summary;;;u32"]),
];

/// One program.
pub struct Planted {
    /// What it was generated from.
    pub seed: u64,
    /// Whether the namesake has `#[device]`.
    pub is_marked: bool,
    items: String,
}

impl Planted {
    /// The program of that seed.
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let (value, types, methods) = RECEIVERS[rng.usize(..RECEIVERS.len())];
        let (is_marked, is_inherent) = (rng.u32(..3) == 0, value.starts_with(['O', 'B']) && rng.bool());
        let mut pick = |all: &[&'static str]| all[rng.usize(..all.len())];
        let [name, parameter, argument, output] = pick(methods).split(';').collect::<Vec<_>>()[..] else {
            unreachable!("a method has four parts")
        };

        let (borrow, ty) = (pick(&["", "&", "&mut "]), pick(types));
        let parameter = if parameter.is_empty() { String::new() } else { format!(", _: {parameter}") };
        let answer = match output {
            "bool" => "true".into(),
            "std::cmp::Ordering" => format!("{output}::Equal"),
            _ => format!("99 as {output}"),
        };
        let signature = format!("fn {name}({borrow}self{parameter}) -> {output}");
        let mark = if is_marked { "#[device] " } else { "" };
        let target = match pick(&["", "", "", "&", "&mut ", "T"]) {
            _ if is_inherent => ty.into(),
            "T" => "T".into(),
            reference => format!("{reference}{ty}"),
        };
        let generics = if target.ends_with('T') || target.contains("<T>") { "<T>" } else { "" };
        let namesake = match is_inherent {
            true => format!("{mark}impl{generics} {target} {{ {signature} {{ {answer} }} }}"),
            false => format!(
                "mod inner {{ use super::*; {mark}pub trait Namesake {{ {signature}; }} \
                 {mark}impl{generics} Namesake for {target} {{ {signature} {{ {answer} }} }} }} use inner::{};",
                pick(&["*", "Namesake", "Namesake as _"])
            ),
        };
        let import = pick(&["", "", "use std::ops::{Add, Neg};", "use gpu_runtime::Scalar;"]);

        let call = match pick(&["", "", "&", "&mut ", "&&", "&mut &", "path"]) {
            "path" => format!("<{}>::{name}({borrow}value, {argument})", types[0]),
            references => format!("({references}value).{name}({argument})"),
        };
        let mut body = format!("let mut value = {value}; {call} as u64");
        // A bound's method comes before that of a blanket impl.
        if name == "summary" && !is_inherent && rng.bool() {
            body = format!(
                "fn bounded<T: Shape + inner::Namesake>(mut value: T) -> u64 {{ value.{name}() as u64 }} bounded({value})"
            );
        }
        let call = format!("#[device] fn call(a: u32, b: u32) -> u64 {{ {body} }}");
        let sibling = format!(
            "mod sibling {{ pub struct Own; pub struct Once; impl Own {{ fn {name}(self) {{}} }} impl Once {{ fn {name}(self) {{}} }} }}"
        );
        let sibling = if rng.u32(..4) == 0 { &sibling } else { "" };
        let mut disguise = |items: &str, can_be_in_block: bool| match rng.u32(..6) {
            0 => format!("unread! {{ {items} }}"),
            1 if can_be_in_block => format!("const _: () = {{ unread! {{ {items} }} }};"),
            _ => items.into(),
        };
        let (types, impls) = (disguise(OWN_TYPES, false), disguise(OWN_IMPLS, true));
        let (namesake, call) = (disguise(&namesake, is_inherent), disguise(&call, false));
        // From another module, the impls of traits cannot see a private namesake.
        let rest =
            format!("{namesake} {import} pub(super) fn host() -> u64 {{ call(4, 7) }} {call} {KERNEL}");
        let mut items = match rng.bool() {
            true => format!("pub mod user {{ use super::*; {types} {impls} {rest} }} {sibling}"),
            false => format!("{types} {impls} pub mod user {{ use super::*; {rest} }} {sibling}"),
        };
        // The macros take types of one name for one, in all of a batch.
        if rng.u32(..4) > 0 {
            items = ["Own", "Boxed", "Once"]
                .iter()
                .fold(items, |items, ty| items.replace(ty, &format!("{ty}{seed}")));
        }
        Self { seed, is_marked, items }
    }

    /// A module on one line. Its `run` prints the seed and `same`, `refused` or `differs`. Without `in_kernels` nothing
    /// is marked and it has no `run`, which shows whether the program is Rust at all.
    pub fn source(&self, in_kernels: bool) -> String {
        let Self { seed, items, .. } = self;
        if !in_kernels {
            return format!("mod seed_{seed} {{ use super::*; {} }}", unmarked(&items.replace(KERNEL, "")));
        }
        format!(
            "mod seed_{seed} {{ use super::*; {items} \
             pub fn run() {{ let mut out = 0; println!(\"{seed} {{}}\", match user::each(4, 7, &mut out).launch(&Device::emulator(), 1) {{ \
             Ok(()) if out == user::host() => \"same\", Err(gpu_runtime::Error::Unsupported(_)) => \"refused\", _ => \"differs\" }}) }} }}"
        )
    }
}

/// The code without the attributes that give it to kernels.
pub fn unmarked(code: &str) -> String {
    code.replace("#[device] ", "").replace(", DeviceCopy)", ")")
}
