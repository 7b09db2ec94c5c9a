//! The traits of `core` that kernels know, by their spelling.

use syn::{Ident, Path};

use crate::source;

/// What stands for a trait of `core` in twins.
#[derive(Clone, Copy, PartialEq)]
pub enum Mirror {
    /// A trait of the same name in `ops`, which takes the code of the named method.
    Operator(&'static str),
    /// A trait of the same name in `library`, which has twins as a `#[device]` trait does.
    Library,
    /// An inherent function that overrides the derived equality.
    Equality,
    /// The same for the derived clone, and an inherent twin for the calls that know the type.
    Clone,
    /// An inherent function that leads to the target, and for `Deref` a trait of that name.
    Deref,
    /// Nothing, as it has no methods.
    Implied,
    /// `DeviceFn`.
    Closure,
    /// Users cannot implement it for kernels, for this reason.
    Refused(&'static str),
}

const OPERATORS: [(&str, &str); 25] = [
    ("Add", "add"),
    ("Sub", "sub"),
    ("Mul", "mul"),
    ("Div", "div"),
    ("Rem", "rem"),
    ("BitAnd", "bitand"),
    ("BitOr", "bitor"),
    ("BitXor", "bitxor"),
    ("Shl", "shl"),
    ("Shr", "shr"),
    ("AddAssign", "add_assign"),
    ("SubAssign", "sub_assign"),
    ("MulAssign", "mul_assign"),
    ("DivAssign", "div_assign"),
    ("RemAssign", "rem_assign"),
    ("BitAndAssign", "bitand_assign"),
    ("BitOrAssign", "bitor_assign"),
    ("BitXorAssign", "bitxor_assign"),
    ("ShlAssign", "shl_assign"),
    ("ShrAssign", "shr_assign"),
    ("Neg", "neg"),
    ("Not", "not"),
    ("Index", "index"),
    ("IndexMut", "index_mut"),
    ("PartialOrd", "partial_cmp"),
];

pub fn of_name(name: &Ident) -> Option<Mirror> {
    let name = name.to_string();
    Some(match name.as_str() {
        "From" | "Into" | "TryFrom" | "TryInto" | "AsRef" | "AsMut" | "Ord" => Mirror::Library,
        "PartialEq" => Mirror::Equality,
        "Clone" => Mirror::Clone,
        "Default" => Mirror::Operator("default"),
        "Copy" | "Eq" | "FusedIterator" => Mirror::Implied,
        "Fn" | "FnMut" | "FnOnce" => Mirror::Closure,
        "Iterator" | "DoubleEndedIterator" | "ExactSizeIterator" | "IntoIterator" => Mirror::Library,
        "FromIterator" | "Extend" | "Sum" | "Product" => Mirror::Library,
        "Deref" | "DerefMut" => Mirror::Deref,
        "Drop" => Mirror::Refused("kernels do not run destructors"),
        _ => Mirror::Operator(OPERATORS.iter().find(|(operator, _)| *operator == name)?.1),
    })
}

/// Why the path's trait cannot have a `#[device]` impl, if it is surely one of `std` and has no mirror.
pub fn lacking(path: &Path) -> Option<String> {
    let (first, last) = (&path.segments.first()?.ident, &path.segments.last()?.ident);
    let is_standard =
        ["std", "core", "fmt", "Debug", "Display", "FromStr", "Hasher"].iter().any(|name| first == name)
            && !source::with_crate(|all| all.sized_traits.contains_key(&last.to_string()));
    is_standard.then(|| {
        format!("kernels cannot use `{last}`; leave `#[device]` off this impl, and the host still can")
    })
}

pub fn of(path: &Path) -> Option<Mirror> {
    of_name(&path.segments.last()?.ident)
}

/// The trait of the operator that has this method, if kernels can call it by that name.
pub fn operator_of(method: &Ident) -> Option<Ident> {
    match OPERATORS.iter().find(|(_, name)| method == name)?.0 {
        "Index" | "IndexMut" | "PartialOrd" => None,
        operator => Some(Ident::new(operator, method.span())),
    }
}

/// How many arguments such a method takes besides `self`.
pub fn of_method(method: &Ident) -> Option<usize> {
    operator_of(method).map(|operator| usize::from(operator != "Neg" && operator != "Not"))
}

/// The functions of the trait that a kernel can call by name.
pub fn functions(name: &Ident) -> Vec<Ident> {
    let names = match (name.to_string().as_str(), of_name(name)) {
        ("PartialOrd", _) => vec!["partial_cmp", "lt", "le", "gt", "ge"],
        ("Ord", _) => vec!["cmp", "min", "max", "clamp"],
        ("PartialEq", _) => vec!["eq", "ne"],
        ("Clone", _) => vec!["clone"],
        ("From", _) => vec!["from"],
        ("Into", _) => vec!["into"],
        ("Iterator", _) => vec!["next"],
        ("DoubleEndedIterator", _) => vec!["next_back"],
        ("IntoIterator", _) => vec!["into_iter"],
        ("TryFrom", _) => vec!["try_from"],
        ("AsRef", _) => vec!["as_ref"],
        ("AsMut", _) => vec!["as_mut"],
        ("Index" | "IndexMut", _) => vec![],
        (_, Some(Mirror::Operator(method))) => vec![method],
        _ => vec![],
    };
    names.into_iter().map(|function| Ident::new(function, name.span())).collect()
}

/// The methods that an iterator trait gives a type besides [`functions`], whether or not kernels have them.
pub fn provided_methods(name: &Ident) -> impl Iterator<Item = &'static str> {
    let names = match name.to_string().as_str() {
        "Iterator" => {
            "all any by_ref chain cloned cmp collect copied count cycle enumerate eq filter filter_map find find_map flat_map \
             flatten fold for_each fuse ge gt inspect into_iter is_sorted is_sorted_by is_sorted_by_key last le lt map \
             map_while max max_by max_by_key min min_by min_by_key ne nth partial_cmp partition peekable position product \
             reduce rev rposition scan size_hint skip skip_while step_by sum take take_while try_fold try_for_each unzip zip"
        }
        "DoubleEndedIterator" => "nth_back rfind rfold try_rfold",
        "ExactSizeIterator" => "len",
        _ => "",
    };
    names.split_whitespace()
}
