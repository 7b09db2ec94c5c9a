//! What faults and `println!` say. A kernel hands over words, and the host formats them with Rust's own
//! machinery.

use std::{
    fmt::{self, Debug, Display},
    marker::PhantomData,
};

pub use gpu_compiler::Message;
use gpu_compiler::{
    FaultKind,
    scalar::{Word, op},
};
use gpu_macros::inline_all;

use super::{
    Distance, Handle, Machine, MachineExt, Place, PlaceType, Primitive, Val, Value, Variants, build, conjure,
    inspect, peel, stride,
};

const MAX_WORDS: usize = Message::MAX_WORDS;
const _: () = assert!(gpu_macros::max_message_words!() == MAX_WORDS);

/// What a format string can show.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot format a `{Self}`",
    label = "not a number, a `bool`, a `char` or a string",
    note = "format its fields or elements one by one"
)]
pub trait Formattable {
    type OnHost;

    fn from_message(words: &[Word]) -> Self::OnHost;
}

#[diagnostic::do_not_recommend]
impl<T: Primitive> Formattable for T {
    type OnHost = T;

    #[inline]
    fn from_message(words: &[Word]) -> T {
        T::from_register_words(words)
    }
}

impl Formattable for str {
    type OnHost = String;

    /// The inverse of [`write_text`].
    fn from_message(words: &[Word]) -> String {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let (len, bytes) = (usize::from(bytes[0]), &bytes[1..]);
        let whole_chars =
            bytes[..len.min(bytes.len())].utf8_chunks().next().map_or("", |chunk| chunk.valid());
        [whole_chars, if len > bytes.len() { "…" } else { "" }].concat()
    }
}

/// What the host makes of the words of a `T`, for the format string.
pub trait Style<T: ?Sized> {
    type Shown;

    fn show(words: &[Word]) -> Self::Shown;
}

/// The value itself, which has all its formats.
pub enum Exactly {}

impl<T: Formattable + ?Sized> Style<T> for Exactly {
    type Shown = T::OnHost;

    #[inline]
    fn show(words: &[Word]) -> T::OnHost {
        T::from_message(words)
    }
}

/// For a type that no bound says anything of: what is [`Formattable`] has `{}` and `{:?}`, an enum shows its
/// variant, and the rest shows as `..`.
pub enum Loosely {}

pub trait DisplayAndDebug: Display + Debug {}

impl<T: Display + Debug> DisplayAndDebug for T {}

impl<T: PlaceType + ?Sized> Style<T> for Loosely {
    type Shown = Box<dyn DisplayAndDebug>;

    #[inline]
    fn show(words: &[Word]) -> Self::Shown {
        match () {
            () if const { T::IS_SCALAR } => Box::new(Register::<T>::from_message(words)),
            () if const { T::IS_STRING_SLICE } => Box::new(str::from_message(words)),
            () if is_enum::<T>() => Box::new(variant_name(&T::SequenceItem::VARIANT_TABLE, words[0])),
            () if const { !T::IS_WIDE_INTEGER } => Box::new(format_args!("..")),
            () if const { Register::<T>::SCALAR_TYPE.is_signed() } => Box::new(i128::from_message(words)),
            () => Box::new(u128::from_message(words)),
        }
    }
}

/// An array or a slice of enums has one as its `SequenceItem` too.
#[inline]
fn is_enum<T: PlaceType + ?Sized>() -> bool {
    T::SequenceItem::VARIANT_TABLE.is_enum && typeid::of::<T>() == typeid::of::<T::SequenceItem>()
}

fn variant_name(table: &Variants, tag: Word) -> impl DisplayAndDebug + use<> {
    let variant = table.variants.iter().find(|variant| variant.tag == tag).unwrap_or(&table.variants[0]);
    let (name, fields) = (variant.name, if variant.count > 0 { "(..)" } else { "" });
    fmt::from_fn(move |f| write!(f, "{name}{fields}"))
}

/// A scalar is its own tag, and a 128-bit integer has its upper half's type there.
type Register<T> = <<T as PlaceType>::SequenceItem as Value>::VariantTag;

/// One argument of a format string.
pub struct Argument<M: Machine, T: Value, S>(Val<M, T>, PhantomData<S>);

/// An argument of the user's. One that cannot be formatted is reported once, as `admission.rs` describes.
pub struct Shown<M: Machine, T: Value>(pub Val<M, T>);

impl<M: Machine, T: Value<Peeled: Formattable>> Shown<M, T> {
    #[inline(always)]
    pub fn formatted(self, m: &mut M) -> Argument<M, T, Exactly> {
        formatted(self.0, m)
    }

    #[inline(always)]
    pub fn formatted_for_fault(self, m: &mut M) -> Argument<M, T, Exactly> {
        formatted(self.0, m)
    }
}

pub trait NotShown<M: Machine, T: Value>: Sized {
    fn formatted<Lost>(self, _: &mut M) -> Lost
    where
        T::Peeled: Formattable,
    {
        super::any()
    }

    /// A fault's message is no reason to refuse a kernel.
    fn formatted_for_fault(self, m: &mut M) -> Argument<M, T, Loosely>;
}

impl<M: Machine, T: Value> NotShown<M, T> for Shown<M, T> {
    #[inline(always)]
    fn formatted_for_fault(self, m: &mut M) -> Argument<M, T, Loosely> {
        loosely_formatted(self.0, m)
    }
}

#[inline(always)]
pub fn formatted<M: Machine, T: Value<Peeled: Formattable>>(
    value: Val<M, T>,
    _: &mut M,
) -> Argument<M, T, Exactly> {
    Argument(value, PhantomData)
}

#[inline(always)]
pub fn loosely_formatted<M: Machine, T: Value>(value: Val<M, T>, _: &mut M) -> Argument<M, T, Loosely> {
    Argument(value, PhantomData)
}

/// The arguments of a format string, as a list `(first, (second, ()))`. Each string gets `spare` more words than the
/// one that it counts as.
pub trait Formatted<M: Machine> {
    /// The same list on the host.
    type Shown;
    const WORDS: usize;
    const STRINGS: usize;

    fn write_words(self, words: &mut [M::Reg<u64>], spare: usize, m: &mut M);
    fn read_words(words: &[Word], spare: usize) -> Self::Shown;
}

#[inline_all]
impl<M: Machine> Formatted<M> for () {
    type Shown = ();
    const WORDS: usize = 0;
    const STRINGS: usize = 0;

    fn write_words(self, _: &mut [M::Reg<u64>], _: usize, _: &mut M) {}

    fn read_words(_: &[Word], _: usize) {}
}

#[inline_all]
impl<M: Machine, T: Value, S: Style<T::Peeled>, Rest: Formatted<M>> Formatted<M>
    for (Argument<M, T, S>, Rest)
{
    type Shown = (S::Shown, Rest::Shown);
    const WORDS: usize = word_count::<T::Peeled>(0) + Rest::WORDS;
    const STRINGS: usize = T::Peeled::IS_STRING_SLICE as usize + Rest::STRINGS;

    fn write_words(self, words: &mut [M::Reg<u64>], spare: usize, m: &mut M) {
        let (own, rest) = words.split_at_mut(word_count::<T::Peeled>(spare));
        write_value(self.0.0, own, m);
        self.1.write_words(rest, spare, m);
    }

    fn read_words(words: &[Word], spare: usize) -> Self::Shown {
        let (own, rest) = words.split_at(word_count::<T::Peeled>(spare));
        (S::show(own), Rest::read_words(rest, spare))
    }
}

#[inline(always)]
const fn word_count<T: PlaceType + ?Sized>(spare: usize) -> usize {
    if T::IS_STRING_SLICE { 1 + spare } else { 1 + T::IS_WIDE_INTEGER as usize }
}

/// The strings of a message share the words that its other values leave.
const fn spare_words<M: Machine, A: Formatted<M>>() -> usize {
    match MAX_WORDS.saturating_sub(A::WORDS).checked_div(A::STRINGS) {
        Some(each) => each,
        None => 0,
    }
}

#[inline_all]
fn write_value<M: Machine, T: Value>(value: Val<M, T>, words: &mut [M::Reg<u64>], m: &mut M) {
    inspect(value, m, |value, m| {
        let place = peel(Place::<M, T, _>::sized(value), m);
        if const { T::Peeled::IS_SCALAR } || is_enum::<T::Peeled>() {
            let scalar = place.handle.load::<Register<T::Peeled>>(m);
            words[0] = m.word::<Register<T::Peeled>>(scalar);
        } else if const { T::Peeled::IS_WIDE_INTEGER } {
            words[0] = place.handle.load::<u64>(m);
            words[1] = place.handle.field(stride::<M, u64>(), m).load::<u64>(m);
        } else if const { T::Peeled::IS_STRING_SLICE } {
            write_text(place.handle.pointer(m), place.len(m), words, m);
        }
    });
}

/// Fills the words with a byte for the length, which is too large if the text was cut, and then with the text.
fn write_text<M: Machine>(text: M::Ptr, len: M::Reg<usize>, words: &mut [M::Reg<u64>], m: &mut M) {
    let (room, zero) = (8 * words.len(), m.constant(0u64));
    let (byte, word) = (stride::<M, u8>(), stride::<M, u64>());
    build::<M, [u64; MAX_WORDS]>(m, |packed, m| {
        let (packed, limit) = (packed.pointer(m), m.constant(room));
        let nth = |index, m: &mut M| m.field(packed, Distance { memory: 8 * index, local: 8 * index });
        for index in 1..words.len() {
            let at = nth(index, m);
            m.store::<u64>(at, zero);
        }
        let first = m.binary::<op::Min, usize>(len, limit);
        let first = m.word::<usize>(first);
        m.store::<u64>(packed, first);
        // A loop that is not written out keeps the code small, on a path that is seldom taken.
        m.count_to(8 * MAX_WORDS, |m, index| {
            let (is_in_text, fits) =
                (m.compare::<op::Lt, usize>(index, len), m.compare_to::<op::Lt, usize>(index, room - 1));
            let is_shown = m.and(is_in_text, fits);
            m.when(is_shown, |m| {
                let (from, [one, three]) =
                    (m.element(text, index, byte), [1usize, 3].map(|number| m.constant(number)));
                let (value, position) = (m.load::<u8>(from), m.binary::<op::Add, usize>(index, one));
                let (index, shift) = (
                    m.binary::<op::Shr, usize>(position, three),
                    m.binary::<op::Shl, usize>(position, three),
                );
                let (value, shift, to) =
                    (m.word::<u8>(value), m.word::<usize>(shift), m.element(packed, index, word));
                let (old, placed) = (m.load::<u64>(to), m.binary::<op::Shl, u64>(value, shift));
                let new = m.binary::<op::BitOr, u64>(old, placed);
                m.store::<u64>(to, new);
            });
        });
        for (index, word) in words.iter_mut().enumerate() {
            let at = nth(index, m);
            *word = m.load::<u64>(at);
        }
    });
}

/// What a machine is to do with a message.
pub enum Action<M: Machine> {
    Check(M::Reg<bool>),
    Assume(M::Reg<bool>),
    Print,
}

/// The words of a message.
pub trait Words<M: Machine> {
    fn send(self, message: Message, action: Action<M>, m: &mut M);
}

impl<M: Machine, const N: usize> Words<M> for [M::Reg<u64>; N] {
    #[inline(always)]
    fn send(self, message: Message, action: Action<M>, m: &mut M) {
        match action {
            Action::Check(test) => m.check(test, message, self),
            Action::Assume(test) => m.assume(test, message, self),
            Action::Print => m.print(message, self),
        }
    }
}

/// A list of `N` arguments. Unless each is one word, the message has all the words that it may.
pub struct Counted<A, const N: usize>(A);

#[inline_all]
impl<M: Machine, A: Formatted<M>, const N: usize> Words<M> for Counted<A, N> {
    fn send(self, message: Message, action: Action<M>, m: &mut M) {
        if const { A::WORDS == N && A::STRINGS == 0 } {
            words_of::<M, A, N>(self.0, m).send(message, action, m);
        } else if const { A::WORDS <= MAX_WORDS } {
            words_of::<M, A, MAX_WORDS>(self.0, m).send(message, action, m);
        } else {
            m.refuse(format_args!(
                "a message in a kernel can show {MAX_WORDS} values, and a 128-bit integer counts twice; split this one"
            ));
        }
    }
}

#[inline_all]
fn words_of<M: Machine, A: Formatted<M>, const N: usize>(arguments: A, m: &mut M) -> [M::Reg<u64>; N] {
    let mut words = [m.constant(0u64); N];
    arguments.write_words(&mut words, const { spare_words::<M, A>() }, m);
    words
}

/// A message and its words. `_write` captures nothing, so its type is all that is needed of it.
#[inline_all]
pub fn message<const N: usize, M: Machine, A: Formatted<M>, F>(
    arguments: A,
    kind: FaultKind,
    _write: F,
    _: &mut M,
) -> (Message, Counted<A, N>)
where
    F: Fn(A::Shown, &mut String) -> fmt::Result + Copy,
{
    let write = |words: &[Word], out: &mut String| {
        conjure::<F>()(A::read_words(words, const { spare_words::<M, A>() }), out)
    };
    (Message { kind, write }, Counted(arguments))
}

/// `panic!`. No thread gets past it, but a recorder does return.
#[inline_all]
pub fn fail<M: Machine>((message, words): (Message, impl Words<M>), m: &mut M) {
    words.send(message, Action::Check(m.constant(false)), m);
}

#[inline_all]
pub fn print<M: Machine>((message, words): (Message, impl Words<M>), m: &mut M) {
    words.send(message, Action::Print, m);
}

#[inline_all]
pub fn check<M: Machine>(test: Val<M, bool>, (message, words): (Message, impl Words<M>), m: &mut M) {
    words.send(message, Action::Check(test.0), m);
}

#[inline_all]
pub fn assume<M: Machine>(test: Val<M, bool>, (message, words): (Message, impl Words<M>), m: &mut M) {
    words.send(message, Action::Assume(test.0), m);
}
