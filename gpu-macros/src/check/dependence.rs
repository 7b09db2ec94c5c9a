//! What can be seen of how a value differs between the threads of a block.

use syn::{BinOp, Expr, Lit, Member, Pat};

use crate::{names, syntax::bare};

/// Why threads disagree.
#[derive(Clone, Copy, PartialEq)]
pub struct Cause {
    /// `thread_idx` or `global_id`.
    pub source: &'static str,
    /// Whether the value is a coordinate of `thread_idx()` itself.
    pub is_thread_index: bool,
    /// Whether it is a condition that something common to all threads can turn off.
    pub is_gated: bool,
}

impl Cause {
    pub fn of(function: &syn::Ident) -> Option<Self> {
        let source = ["thread_idx", "global_id"].into_iter().find(|name| function == name)?;
        Some(Self { source, is_thread_index: source == "thread_idx", is_gated: false })
    }

    fn derived(self) -> Self {
        Self { is_thread_index: false, ..self }
    }
}

#[derive(Clone, Default, PartialEq)]
pub enum Dependence {
    /// The same in all threads, or not seen to differ.
    #[default]
    Unseen,
    Varies(Cause),
    /// A tuple or a struct.
    Parts(Vec<(Member, Dependence)>),
    /// A range or an iterator: whether its items differ, and whether their number does.
    Sequence {
        items: Option<Cause>,
        count: Option<Cause>,
    },
}

/// The cause, if there is just one. Two may cancel, as in `global_id().x - thread_idx().x`.
fn only(a: Option<Cause>, b: Option<Cause>) -> Option<Cause> {
    a.xor(b)
}

impl Dependence {
    /// A value that is computed from one that may vary.
    pub fn derived(cause: Option<Cause>) -> Self {
        cause.map_or(Self::Unseen, |cause| Self::Varies(cause.derived()))
    }

    pub fn cause(&self) -> Option<Cause> {
        match self {
            Self::Varies(cause) => Some(*cause),
            _ => None,
        }
    }

    /// What holds for a value that is one of the two. It varies only if both do, since the conditions that
    /// choose may go together with those around a barrier.
    pub fn meet(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Varies(a), Self::Varies(b)) => Self::Varies(Cause {
                source: a.source,
                is_thread_index: a.is_thread_index && b.is_thread_index,
                is_gated: a.is_gated || b.is_gated,
            }),
            _ if self == other => self.clone(),
            _ => Self::Unseen,
        }
    }

    pub fn part(&self, member: &Member) -> Self {
        match self {
            Self::Parts(parts) => parts
                .iter()
                .find(|(name, _)| name == member)
                .map(|(_, part)| part.clone())
                .unwrap_or_default(),
            Self::Varies(_) => self.clone(),
            _ => Self::Unseen,
        }
    }

    pub fn range(start: &Self, end: &Self) -> Self {
        Self::Sequence { items: start.cause(), count: only(start.cause(), end.cause()) }
    }

    /// `left op right`, or the same as an assignment.
    pub fn binary(op: BinOp, left: &Self, right: &Self, right_side: &Expr) -> Self {
        let (a, b) = (left.cause(), right.cause());
        let literal = match bare(right_side) {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse::<u64>().ok(),
            _ => None,
        };
        let both = a.and(b);
        Self::derived(match op {
            BinOp::And(_) => both.or(only(a, b).map(|cause| Cause { is_gated: true, ..cause })),
            BinOp::Or(_) => a.or(b),
            BinOp::Add(_) | BinOp::AddAssign(_) | BinOp::Mul(_) | BinOp::MulAssign(_) => {
                only(a, b).or(both.filter(|b| a.is_some_and(|a| a.source == b.source)))
            }
            // These drop low bits, which is how a block's index is had from a thread's.
            BinOp::Div(_) | BinOp::DivAssign(_) | BinOp::Shr(_) | BinOp::ShrAssign(_) => {
                a.filter(|a| a.is_thread_index && literal.is_some())
            }
            BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => {
                both.or(a.filter(|a| literal.is_some_and(|mask| a.is_thread_index || mask % 2 == 1)))
            }
            BinOp::BitOr(_) | BinOp::BitOrAssign(_) => both,
            _ => only(a, b),
        })
    }

    /// The result of one of the methods of `std` that commonly stand in conditions and loops.
    pub fn method(name: &str, receiver: &Self, arguments: &[Self]) -> Option<Self> {
        let own = receiver.cause();
        let (items, count) = match *receiver {
            Self::Sequence { items, count } => (items, count),
            _ => (None, None),
        };
        Some(match (name, arguments) {
            ("is_some" | "is_none" | "unwrap" | "abs" | "is_power_of_two", []) => Self::derived(own),
            ("min" | "max" | "pow" | "is_multiple_of" | "wrapping_add" | "wrapping_mul", [_]) => {
                Self::derived(own)
            }
            ("checked_sub" | "saturating_sub" | "wrapping_sub" | "abs_diff", [other]) => {
                Self::derived(only(own, other.cause()))
            }
            ("get" | "get_mut" | "contains", [key]) => Self::derived(only(own.or(items), key.cause())),
            ("rev" | "copied" | "cloned" | "into_iter", []) | ("step_by", [_]) => receiver.clone(),
            ("enumerate", []) | ("map", [_]) => Self::Sequence { items: None, count },
            // `skip(thread * 4).take(4)` is as long in all threads.
            ("take", [limit]) => Self::Sequence { items, count: limit.cause().filter(|_| count.is_none()) },
            ("skip", [first]) => Self::Sequence { items: None, count: only(count, first.cause()) },
            _ => return None,
        })
    }

    /// Calls `bind` for each variable of the pattern, and says whether threads disagree on a match.
    pub fn destructure(&self, pattern: &Pat, bind: &mut impl FnMut(&syn::PatIdent, Self)) -> Option<Cause> {
        let unseen = Self::Unseen;
        let mut each = |parts: &mut dyn Iterator<Item = (&Pat, Self)>| {
            parts.fold(None, |cause, (pattern, part)| part.destructure(pattern, bind).or(cause))
        };
        let whole = || self.cause().map_or(Self::Unseen, Self::Varies);
        match pattern {
            Pat::Ident(binding) if binding.subpat.is_none() && names::is_capitalised(&binding.ident) => {
                self.cause()
            }
            Pat::Ident(binding) => {
                bind(binding, self.clone());
                self.destructure(&binding.subpat.as_ref()?.1, bind)
            }
            Pat::Paren(syn::PatParen { pat, .. })
            | Pat::Reference(syn::PatReference { pat, .. })
            | Pat::Type(syn::PatType { pat, .. }) => self.destructure(pat, bind),
            Pat::Or(choice) => each(&mut choice.cases.iter().map(|case| (case, self.clone()))),
            Pat::Tuple(tuple) if !tuple.elems.iter().any(|part| matches!(part, Pat::Rest(_))) => each(
                &mut tuple.elems.iter().enumerate().map(|(index, part)| (part, self.part(&index.into()))),
            ),
            Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. }) => {
                each(&mut elems.iter().map(|part| (part, unseen.clone())))
            }
            Pat::Struct(structure) => {
                each(&mut structure.fields.iter().map(|field| (&*field.pat, self.part(&field.member))))
            }
            Pat::TupleStruct(variant) => {
                each(&mut variant.elems.iter().map(|part| (part, whole()))).or(self.cause())
            }
            Pat::Lit(_) | Pat::Range(_) | Pat::Path(_) | Pat::Const(_) => self.cause(),
            _ => None,
        }
    }
}
