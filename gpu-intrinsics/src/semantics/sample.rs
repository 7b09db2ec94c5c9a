//! Notices a hand-written `PartialEq` that lacks `#[device]`, in whose place a kernel would compare fields.
//!
//! A derive cannot see its siblings, and the trait that marks a derived `PartialEq` is unstable. So the host's
//! `==` is tried on pairs of samples, which mostly differ in one scalar. Where it disagrees with the scalars'
//! own, or panics, it is not the derived one.

use std::{
    any::{TypeId, type_name},
    collections::BTreeMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    panic::{self, AssertUnwindSafe},
    sync::{Mutex, PoisonError},
};

use gpu_compiler::scalar::{Op, Type, Word, eval};

use super::{Machine, Pointee, Prim, Value};

/// A made-up value, unless the type has none.
pub type Sample<T> = Option<Box<T>>;

/// How many pairs are tried, and about how many values may be made for them in all.
const PAIRS: u64 = 4096;
const STEPS: usize = 200_000;
/// The first pairs hold only small numbers, on which a hand-written `==` is the least likely to panic.
const TAME_PAIRS: u64 = 256;
/// How many elements of a sequence vary.
const ELEMENTS: usize = 4;
/// The most references in one sample, which ends those of a type that refers to itself.
const REFERENCES: usize = 64;

fn noise(key: (u64, usize, u8)) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(key)
}

/// Makes one sample.
#[derive(Default)]
pub struct Sampler {
    pair: u64,
    /// The position of the scalar in which the second of a pair differs from the first.
    changed: Option<usize>,
    /// Each scalar, variant and length that could vary.
    scalars: Vec<(Type, Word)>,
    /// Whether the part being made is the same in all samples.
    is_fixed: bool,
    has_declared_type: bool,
    has_marked_equality: bool,
    steps: usize,
    /// Frees what the sample refers to.
    referents: Vec<Box<dyn FnOnce()>>,
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.referents.drain(..).for_each(|free| free());
    }
}

impl Sampler {
    /// A number for the next scalar, and another if that is the one to change.
    fn draw(&self) -> (u64, Option<u64>) {
        let position = self.scalars.len();
        (
            noise((self.pair, position, 0)),
            (self.changed == Some(position)).then(|| noise((self.pair, position, 1))),
        )
    }

    fn choose(&mut self, count: usize) -> usize {
        if self.is_fixed || count == 1 {
            return 0;
        }
        let (first, second) = self.draw();
        let choice = second.unwrap_or(first) % count as u64;
        self.scalars.push((Type::U64, choice));
        choice as usize
    }

    pub(crate) fn scalar<T: Prim>(&mut self) -> T {
        let ty = T::SCALAR_TYPE;
        let number = |value: u64| ty.wrap(eval::cast(Type::I64, ty, value));
        if self.is_fixed {
            return T::from_scalar_word(number(1));
        }
        let ((first, second), is_tame) = (self.draw(), self.pair < TAME_PAIRS);
        let word = match first % 5 {
            _ if ty == Type::Bool => first >> 8 & 1,
            _ if is_tame => number(1 + (first >> 8) % 4),
            0 => number(((first >> 8) % 5).wrapping_sub(2)),
            1 | 2 => number((first >> 8) % 128),
            3 => ty.wrap(first.rotate_right(8)),
            // As a float, a NaN.
            _ => ty.wrap(!0),
        };
        let word = second.map_or(word, |second| match second % 3 {
            _ if ty == Type::Bool => word ^ 1,
            _ if is_tame => number(1 + (second >> 8) % 8),
            0 => ty.wrap(word ^ 1 << ((second >> 8) % u64::from(ty.bits()))),
            1 => eval::binary(Op::Add, ty, word, number(1 + (second >> 8) % 16)),
            _ => eval::binary(Op::Add, ty, word, number(1 + (second >> 8) % 512)),
        });
        self.scalars.push((ty, word));
        T::from_scalar_word(word)
    }

    /// A float that has fewer bits than an `f32`.
    #[cfg(feature = "half")]
    pub(crate) fn narrowed<T: Copy>(&mut self, narrow: fn(f32) -> T, widen: fn(T) -> f32) -> T {
        let position = self.scalars.len();
        let value = narrow(self.scalar());
        self.scalars[position..].fill((Type::F32, widen(value).into_scalar_word()));
        value
    }

    pub fn value<T: Value>(&mut self) -> Option<T> {
        self.steps += 1;
        T::make_sample(self).map(|value| *value)
    }

    pub(crate) fn fixed_if<T>(&mut self, is_fixed: bool, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.is_fixed;
        self.is_fixed |= is_fixed;
        let made = make(self);
        self.is_fixed = outer;
        made
    }

    /// A struct or an enum, of which `make` builds the variant at a position.
    pub fn aggregate<T: Value>(
        &mut self,
        variants: usize,
        is_declared: bool,
        make: fn(&mut Self, usize) -> Option<T>,
    ) -> Sample<T> {
        self.has_declared_type |= is_declared && !self.is_fixed && !T::HAS_MARKED_EQUALITY;
        self.has_marked_equality |= T::HAS_MARKED_EQUALITY;
        self.fixed_if(T::HAS_MARKED_EQUALITY, |this| {
            let variant = this.choose(variants);
            make(this, variant).map(Box::new)
        })
    }

    /// The elements of an array of `len`, or of a slice.
    pub(super) fn sequence<T: Value>(&mut self, len: Option<usize>) -> Sample<[T]> {
        let (position, any_len) = (self.scalars.len(), self.choose(ELEMENTS));
        let len = len.unwrap_or(any_len);
        self.scalars[position..].fill((Type::U64, len as Word));
        (0..len).map(|index| self.fixed_if(index >= ELEMENTS, Self::value)).collect()
    }

    /// A value that lasts as long as the sampler.
    pub(super) fn referent<T: Pointee + ?Sized>(&mut self) -> Option<*mut T> {
        self.steps += 1;
        let position = self.referents.len();
        if position == REFERENCES {
            return None;
        }
        self.referents.push(Box::new(|| ()));
        let referent = Box::into_raw(T::make_sample(self)?);
        // SAFETY: it is freed once, and its type has no destructor that could see a reference dangle.
        let free: Box<dyn FnOnce() + '_> = Box::new(move || drop(unsafe { Box::from_raw(referent) }));
        // SAFETY: this only forgets the type's lifetimes, which freeing does not depend on.
        self.referents[position] =
            unsafe { std::mem::transmute::<Box<dyn FnOnce() + '_>, Box<dyn FnOnce()>>(free) };
        Some(referent)
    }
}

/// Makes a pair of samples, and compares them on the host.
type Trial = fn(&mut Sampler, &mut Sampler) -> Option<std::thread::Result<bool>>;

fn is_contradicted(trial: Trial) -> bool {
    let (mut steps, mut has_declared_type) = (0, false);
    for pair in 0..PAIRS {
        let [mut a, mut b] = [(); 2].map(|()| Sampler::default());
        (a.pair, b.pair) = (pair, pair);
        let on_host = trial(&mut a, &mut b);
        let is_same = |(&(ty, a), &(other, b)): (&(Type, Word), &(Type, Word))| {
            ty == other && eval::compare(Op::Eq, ty, a, b)
        };
        let by_fields = a.scalars.len() == b.scalars.len() && a.scalars.iter().zip(&b.scalars).all(is_same);
        // A `#[device]` impl inside may say what it likes of its own part, but cannot make other parts equal.
        let is_wrong = match on_host {
            Some(Ok(true)) => !by_fields,
            Some(Ok(false)) => by_fields && !a.has_marked_equality,
            Some(Err(_)) => !a.has_marked_equality,
            None => false,
        };
        if is_wrong && (a.has_declared_type || b.has_declared_type) {
            return true;
        }
        steps += a.steps + b.steps;
        has_declared_type |= a.has_declared_type;
        if steps > STEPS || (pair >= TAME_PAIRS && !has_declared_type) {
            break;
        }
    }
    false
}

/// Refuses `a == b` if the host is seen to compare otherwise than a kernel would.
pub(super) fn refuse_unmarked_equality<M: Machine, A: Value + PartialEq<B>, B: Value>(m: &mut M) {
    static TRIED: Mutex<BTreeMap<TypeId, bool>> = Mutex::new(BTreeMap::new());

    let trial: Trial = |first, second| {
        let a = first.value::<A>()?;
        // One position past the last leaves the two alike.
        second.changed = Some(noise((first.pair, 0, 2)) as usize % (first.scalars.len() + 1));
        let b = second.value::<B>()?;
        Some(panic::catch_unwind(AssertUnwindSafe(|| a == b)))
    };
    let mut tried = TRIED.lock().unwrap_or_else(PoisonError::into_inner);
    if *tried.entry(typeid::of::<(A, B)>()).or_insert_with(|| is_contradicted(trial)) {
        let name = type_name::<A>();
        m.refuse(format_args!(
            "`{name}`, or a type in it, has a `PartialEq` of its own; put `#[device]` on that impl"
        ));
    }
}
