//! The traits of `core` that kernels know, by their spelling.

use syn::{Ident, Path};

/// What stands for a trait of `core` in twins.
#[derive(Clone, Copy, PartialEq)]
pub enum Mirror {
    /// A trait of the same name in `ops`, which takes the code of the named method.
    Operator(&'static str),
    /// A trait of the same name in `library`, which has twins as a `#[device]` trait does.
    Library,
    /// An inherent function that overrides the derived equality.
    Equality,
    /// Nothing: the library has twins for every type that implements it, or it has no methods.
    Implied,
    /// The library has twins that follow from the type's copy or its `<`. An impl's own take their place where
    /// the type is known.
    Overridable,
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
        "Sum" | "Product" => Mirror::Refused("kernels sum and multiply only numbers; use `fold`"),
        "From" | "Into" => Mirror::Library,
        "PartialEq" => Mirror::Equality,
        "Copy" | "Default" | "Eq" => Mirror::Implied,
        "Clone" | "Ord" => Mirror::Overridable,
        "Fn" | "FnMut" | "FnOnce" => Mirror::Closure,
        "Iterator" | "IntoIterator" | "DoubleEndedIterator" | "ExactSizeIterator" => Mirror::Refused(
            "kernels use only the iterators of ranges, slices and arrays; write a `next` method for `while let`",
        ),
        "Deref" | "DerefMut" => {
            Mirror::Refused("kernels do not follow `Deref` impls; name the field instead")
        }
        "Drop" => Mirror::Refused("kernels do not run destructors"),
        _ => Mirror::Operator(OPERATORS.iter().find(|(operator, _)| *operator == name)?.1),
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
