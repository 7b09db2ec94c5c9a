//! Structs, tuples and enums, from the tables and visitors that the derive writes.

use gpu_compiler::{
    Element,
    scalar::{Type, Word, op},
};
use gpu_macros::inline_all;

use super::{
    Direct, Distance, Handle, Machine, MachineExt, Place, Prim, Primitive, Slot, Val, Value, Witness, assign,
};

/// The cells of an aggregate.
pub trait Layout: Copy {
    /// The offset of each field, through all variants.
    const OFFSETS: &'static [usize];
}

impl Layout for () {
    const OFFSETS: &'static [usize] = &[];
}

/// How generated code names a field or a variant: a position counted from the start, a position
/// counted from the end (`!0` is the last), or the macro's hash of a name.
pub type Key = u64;

/// The variants of an enum. A struct has one.
pub struct Variants {
    pub is_enum: bool,
    pub variants: &'static [Variant],
    /// The fields of all variants.
    pub fields: &'static [FieldEntry],
}

pub struct FieldEntry {
    pub key: Key,
    /// Its offset on the host, if the whole type has the host's layout.
    pub offset: usize,
    /// Its type's [`Value::MEMORY_LAYOUT`].
    pub layout: Option<Element>,
}

pub struct Variant {
    /// For messages. A struct's is empty.
    pub name: &'static str,
    pub key: Key,
    pub tag: Word,
    /// Where its fields are in [`Variants::fields`].
    pub first: usize,
    pub count: usize,
}

impl Variants {
    pub const NONE: Self = Self { is_enum: false, variants: &[], fields: &[] };

    pub const fn variant(&self, key: Key) -> &Variant {
        let mut index = 0;
        while self.is_enum && self.variants[index].key != key {
            index += 1;
            assert!(index < self.variants.len(), "a kernel must name an enum's variant as it is declared");
        }
        &self.variants[index]
    }

    pub const fn field(&self, variant: Key, key: Key) -> usize {
        assert!(!self.variants.is_empty(), "a kernel cannot reach a field through `Deref`");
        let Variant { first, count, .. } = *self.variant(variant);
        if !key < count as Key {
            return first + count - 1 - !key as usize;
        }
        let mut index = first;
        while index < first + count && self.fields[index].key != key {
            index += 1;
        }
        assert!(index < first + count, "a kernel cannot reach a field through `Deref`");
        index
    }

    /// Whether the tags are 0, 1, 2 and so on.
    const fn is_dense(&self) -> bool {
        let mut index = 0;
        while index < self.variants.len() && self.variants[index].tag == index as Word {
            index += 1;
        }
        index == self.variants.len()
    }
}

/// Visits the fields of a type. `INDEX` counts through all variants.
pub trait FieldVisitor {
    /// Visits one variant's fields by calling `fields`.
    fn variant<const INDEX: usize>(&mut self, fields: impl FnOnce(&mut Self));
    fn field<F: Value, const INDEX: usize>(&mut self);
}

/// Visits the fields of a value on the host.
pub trait PartVisitor {
    fn variant<const INDEX: usize>(&mut self);
    fn field<F: Value, const INDEX: usize>(&mut self, value: &F);
}

/// The end and the alignment of the tag and the first `count` fields of a type that lacks the host's layout. In memory
/// they follow one another as in a C struct, so variants do not overlap. `None` if a field cannot be there.
const fn marshalled<T: Value>(count: usize) -> Option<Element> {
    let mut so_far =
        if T::VARIANT_TABLE.is_enum { Element::of::<T::VariantTag>() } else { Element::of::<()>() };
    let mut index = 0;
    while index < count {
        let Some(Element { size, align }) = T::VARIANT_TABLE.fields[index].layout else { return None };
        so_far.size = so_far.size.next_multiple_of(align) + size;
        if align > so_far.align {
            so_far.align = align;
        }
        index += 1;
    }
    Some(so_far)
}

/// The [`Value::MEMORY_LAYOUT`] of a struct, a tuple or an enum.
pub const fn memory_layout<T: Value>() -> Option<Element> {
    if T::HAS_HOST_LAYOUT {
        return Some(Element::of::<T>());
    }
    match marshalled::<T>(T::VARIANT_TABLE.fields.len()) {
        Some(Element { size, align }) => Some(Element { size: size.next_multiple_of(align), align }),
        None => None,
    }
}

/// Where a field is in memory. It means nothing for a type that only variables can hold.
pub const fn memory_offset<T: Value>(index: usize) -> usize {
    let field = &T::VARIANT_TABLE.fields[index];
    if !T::HAS_HOST_LAYOUT
        && let (Some(whole), Some(own)) = (marshalled::<T>(index + 1), field.layout)
    {
        return whole.size - own.size;
    }
    field.offset
}

pub(super) const fn offset<M: Machine, T: Value>(index: usize) -> Distance {
    Distance { memory: memory_offset::<T>(index), local: T::CellLayout::<M::Cells>::OFFSETS[index] }
}

#[inline_all]
fn part<M: Machine, T: Value, H: Handle<M>, const INDEX: usize>(whole: H, m: &mut M) -> H {
    whole.field(const { offset::<M, T>(INDEX) }, m)
}

/// `place.field`, in the variant that the place is known to hold.
#[inline_all]
pub fn field<const VARIANT: Key, const FIELD: Key, M: Machine, T: Value, H: Handle<M>, F: Value>(
    place: Place<M, T, H>,
    _: Witness<F>,
    m: &mut M,
) -> Place<M, F, H> {
    Place::sized(place.handle.field(const { offset::<M, T>(T::VARIANT_TABLE.field(VARIANT, FIELD)) }, m))
}

/// The cells of what an `Option` holds, whether or not it does.
#[inline_all]
pub fn only_payload<M: Machine, T: Value, H: Handle<M>>(
    option: Place<M, Option<T>, H>,
    m: &mut M,
) -> Place<M, T, H> {
    Place::sized(part::<M, Option<T>, H, 0>(option.handle, m))
}

/// An enum's tag. Memory may hold anything, so there an unknown tag counts as the first variant's.
#[inline_all]
pub(super) fn tag<M: Machine, T: Value, H: Handle<M>>(place: H, m: &mut M) -> M::Reg<T::VariantTag> {
    let tag = place.load::<T::VariantTag>(m);
    if const { H::DIRECT || T::MEMORY_LAYOUT.is_none() || matches!(T::VariantTag::SCALAR_TYPE, Type::Bool) } {
        return tag;
    }
    let variants = T::VARIANT_TABLE.variants;
    let mut valid;
    if const { T::VARIANT_TABLE.is_dense() } {
        let word = m.cast::<T::VariantTag, u64>(tag);
        valid = m.compare_to::<op::Lt, u64>(word, variants.len() as u64);
    } else {
        valid = m.constant(false);
        for variant in variants {
            let same = has_tag::<M, T>(tag, variant.tag, m);
            valid = m.binary::<op::BitOr, bool>(valid, same);
        }
    }
    let first = m.constant(T::VariantTag::from_scalar_word(variants[0].tag));
    m.select::<T::VariantTag>(valid, tag, first)
}

#[inline_all]
fn has_tag<M: Machine, T: Value>(tag: M::Reg<T::VariantTag>, wanted: Word, m: &mut M) -> M::Reg<bool> {
    m.compare_to::<op::Eq, T::VariantTag>(tag, Prim::from_scalar_word(wanted))
}

#[inline_all]
fn set_tag<M: Machine, T: Value>(to: Direct<M>, tag: Word, m: &mut M) {
    if const { T::VARIANT_TABLE.is_enum } {
        let tag = m.constant(T::VariantTag::from_scalar_word(tag));
        to.store::<T::VariantTag>(tag, m);
    }
}

/// Whether the place holds the variant. A struct always does.
#[inline_all]
pub fn is_variant<const VARIANT: Key, M: Machine, T: Value, H: Handle<M>>(
    place: Place<M, T, H>,
    m: &mut M,
) -> M::Reg<bool> {
    if const { T::VARIANT_TABLE.is_enum } {
        let tag = tag::<M, T, H>(place.handle, m);
        has_tag::<M, T>(tag, const { T::VARIANT_TABLE.variant(VARIANT).tag }, m)
    } else {
        m.constant(true)
    }
}

/// Starts a struct, a tuple or an enum's variant, whose fields are then set by [`set_field`].
#[inline_all]
pub fn construct<const VARIANT: Key, M: Machine, T: Value>(
    _: Witness<T>,
    slot: &mut Slot<M, T>,
    m: &mut M,
) -> Place<M, T, Direct<M>> {
    const { super::refuse_destructor::<T>() };
    let handle = T::new_variable(slot.as_mut_ptr(), m);
    set_tag::<M, T>(handle, const { T::VARIANT_TABLE.variant(VARIANT).tag }, m);
    Place::sized(handle)
}

#[inline_all]
pub fn set_field<const VARIANT: Key, const FIELD: Key, M: Machine, A: Value, T: Value, F: Value>(
    value: Val<M, A>,
    whole: Place<M, T, Direct<M>>,
    ty: Witness<F>,
    m: &mut M,
) {
    assign(value, field::<VARIANT, FIELD, _, _, _, _>(whole, ty, m), m);
}

/// Takes the aggregate that was built in `slot`.
#[inline_all]
pub fn constructed<M: Machine, T: Value>(_: Place<M, T, Direct<M>>, slot: &mut Slot<M, T>) -> Val<M, T> {
    // SAFETY: the variable is proof that the slot was initialised.
    unsafe { slot.assume_init_read() }
}

pub(super) fn leaves<T: Value>(leaf: &mut dyn FnMut(Option<Type>)) {
    struct Leaves<'a>(&'a mut dyn FnMut(Option<Type>));

    impl FieldVisitor for Leaves<'_> {
        fn variant<const INDEX: usize>(&mut self, fields: impl FnOnce(&mut Self)) {
            fields(self);
        }

        fn field<F: Value, const INDEX: usize>(&mut self) {
            F::visit_leaf_types(self.0);
        }
    }

    if T::VARIANT_TABLE.is_enum {
        leaf(Some(T::VariantTag::SCALAR_TYPE));
        if T::HAS_HOST_LAYOUT && !T::VARIANT_TABLE.fields.is_empty() {
            leaf(None);
        }
    }
    T::visit_field_types(&mut Leaves(leaf));
}

pub(super) fn host_scalars<T: Value>(
    value: &T,
    offset: usize,
    in_variable: bool,
    scalar: &mut dyn FnMut(usize, Type, Word),
) {
    struct Scalars<'a, T>(usize, &'a mut dyn FnMut(usize, Type, Word), bool, Witness<T>);

    impl<T: Value> PartVisitor for Scalars<'_, T> {
        fn variant<const INDEX: usize>(&mut self) {
            if T::VARIANT_TABLE.is_enum {
                self.1(self.0, T::VariantTag::SCALAR_TYPE, T::VARIANT_TABLE.variants[INDEX].tag);
            }
        }

        fn field<F: Value, const INDEX: usize>(&mut self, value: &F) {
            let offset = if self.2 {
                T::CellLayout::<super::Bytes>::OFFSETS[INDEX]
            } else {
                const { memory_offset::<T>(INDEX) }
            };
            value.visit_host_scalars(self.0 + offset, self.2, self.1);
        }
    }

    value.visit_host_parts(&mut Scalars(offset, scalar, in_variable, super::witness::<T>()));
}

/// Two places of type `T`, walked field by field.
struct Pair<'a, M: Machine, T: Value, A, B, Action> {
    a: A,
    b: B,
    /// For an enum, the tag of `a`.
    tag: M::Reg<T::VariantTag>,
    action: Action,
    m: &'a mut M,
}

trait PairAction<M: Machine> {
    /// Whether it is harmless to visit the cells of a variant that the value does not hold.
    const TAKES_ANY_VARIANT: bool;

    fn apply<F: Value, A: Handle<M>, B: Handle<M>>(&mut self, a: A, b: B, m: &mut M);
}

#[inline_all]
impl<M: Machine, T: Value, A: Handle<M>, B: Handle<M>, Action: PairAction<M>> FieldVisitor
    for Pair<'_, M, T, A, B, Action>
{
    fn variant<const INDEX: usize>(&mut self, fields: impl FnOnce(&mut Self)) {
        if const {
            let may_overlap = T::HAS_HOST_LAYOUT && !(A::DIRECT && B::DIRECT);
            !T::VARIANT_TABLE.is_enum || (Action::TAKES_ANY_VARIANT && !may_overlap)
        } {
            fields(self);
        } else {
            let held = has_tag::<M, T>(self.tag, const { T::VARIANT_TABLE.variants[INDEX].tag }, self.m);
            let mut region = self.m.enter();
            if self.m.exit_unless(held, &mut region) {
                fields(self);
            }
            self.m.leave(region);
        }
    }

    fn field<F: Value, const INDEX: usize>(&mut self) {
        let (a, b) = (part::<M, T, A, INDEX>(self.a, self.m), part::<M, T, B, INDEX>(self.b, self.m));
        self.action.apply::<F, A, B>(a, b, self.m);
    }
}

#[inline_all]
pub(super) fn tag_or_zero<M: Machine, T: Value, H: Handle<M>>(place: H, m: &mut M) -> M::Reg<T::VariantTag> {
    if const { T::VARIANT_TABLE.is_enum } {
        tag::<M, T, H>(place, m)
    } else {
        m.constant(Prim::from_scalar_word(0))
    }
}

#[inline_all]
pub(super) fn copy<M: Machine, T: Value, A: Handle<M>, B: Handle<M>>(a: A, b: B, m: &mut M) {
    struct Copying;

    impl<M: Machine> PairAction<M> for Copying {
        const TAKES_ANY_VARIANT: bool = true;

        fn apply<F: Value, A: Handle<M>, B: Handle<M>>(&mut self, a: A, b: B, m: &mut M) {
            F::copy_place(a, b, m);
        }
    }

    transfer::<M, T, A, B>(a, b, Copying, m);
}

/// `clone` as `#[derive(Clone)]` defines it.
#[inline_all]
pub(super) fn clone_fields<M: Machine, T: Value, A: Handle<M>, B: Handle<M>>(a: A, b: B, m: &mut M) {
    struct Cloning;

    impl<M: Machine> PairAction<M> for Cloning {
        const TAKES_ANY_VARIANT: bool = false;

        fn apply<F: Value, A: Handle<M>, B: Handle<M>>(&mut self, a: A, b: B, m: &mut M) {
            super::clone_into::<F, M, A, B>(a, b, m);
        }
    }

    transfer::<M, T, A, B>(a, b, Cloning, m);
}

/// Gives `b` the variant of `a`, and has the action fill in its fields.
#[inline_all]
fn transfer<M: Machine, T: Value, A: Handle<M>, B: Handle<M>>(
    a: A,
    b: B,
    action: impl PairAction<M>,
    m: &mut M,
) {
    let tag = tag_or_zero::<M, T, A>(a, m);
    if const { T::VARIANT_TABLE.is_enum } {
        b.store::<T::VariantTag>(tag, m);
    }
    T::visit_field_types(&mut Pair::<M, T, A, B, _> { a, b, tag, action, m });
}

/// Gives a struct's field its default.
#[inline_all]
pub fn default_field<M: Machine, T: Value, F: super::ops::Default, const INDEX: usize>(
    whole: Direct<M>,
    m: &mut M,
) {
    F::write_default(part::<M, T, _, INDEX>(whole, m), m);
}

/// `==` as `#[derive(PartialEq)]` defines it.
#[inline_all]
pub(super) fn fields_equal<M: Machine, T: Value, A: Handle<M>, B: Handle<M>>(
    a: A,
    b: B,
    m: &mut M,
) -> M::Reg<bool> {
    struct Comparing<M: Machine>(Direct<M>);

    impl<M: Machine> PairAction<M> for Comparing<M> {
        const TAKES_ANY_VARIANT: bool = false;

        fn apply<F: Value, A: Handle<M>, B: Handle<M>>(&mut self, a: A, b: B, m: &mut M) {
            let equal = F::places_equal(Place::sized(a), Place::<M, F, B>::sized(b), m);
            let so_far = self.0.load::<bool>(m);
            self.0.store::<bool>(m.and(so_far, equal), m);
        }
    }

    let (tag, other) = (tag_or_zero::<M, T, A>(a, m), tag_or_zero::<M, T, B>(b, m));
    let same_variant = m.compare::<op::Eq, T::VariantTag>(tag, other);
    super::inspect(Val::<M, bool>(same_variant), m, |result, m| {
        m.when(same_variant, |m| {
            T::visit_field_types(&mut Pair::<M, T, A, B, _> { a, b, tag, action: Comparing(result), m });
        });
        result.load::<bool>(m)
    })
}

#[inline_all]
pub(super) fn write_constant<M: Machine, T: Value>(value: &T, to: Direct<M>, m: &mut M) {
    struct Writing<'a, M: Machine, T>(Direct<M>, Witness<T>, &'a mut M);

    impl<M: Machine, T: Value> PartVisitor for Writing<'_, M, T> {
        fn variant<const INDEX: usize>(&mut self) {
            set_tag::<M, T>(self.0, const { T::VARIANT_TABLE.variants[INDEX].tag }, self.2);
        }

        fn field<F: Value, const INDEX: usize>(&mut self, value: &F) {
            value.write_host_value(part::<M, T, _, INDEX>(self.0, self.2), self.2);
        }
    }

    value.visit_host_parts(&mut Writing(to, super::witness::<T>(), m));
}

#[inline_all]
pub(super) fn matches<M: Machine, T: Value, H: Handle<M>>(value: &T, place: H, m: &mut M) -> M::Reg<bool> {
    struct Matching<'a, M: Machine, T, H> {
        place: H,
        result: Direct<M>,
        _ty: Witness<T>,
        m: &'a mut M,
    }

    impl<M: Machine, T: Value, H: Handle<M>> PartVisitor for Matching<'_, M, T, H> {
        fn variant<const INDEX: usize>(&mut self) {
            let tag = tag_or_zero::<M, T, H>(self.place, self.m);
            let held = has_tag::<M, T>(tag, const { T::VARIANT_TABLE.variants[INDEX].tag }, self.m);
            self.result.store::<bool>(held, self.m);
        }

        fn field<F: Value, const INDEX: usize>(&mut self, value: &F) {
            let (place, result) = (self.place, self.result);
            let so_far = result.load::<bool>(self.m);
            self.m.when(so_far, |m| {
                let same = value.matches_place(part::<M, T, H, INDEX>(place, m), m);
                result.store::<bool>(same, m);
            });
        }
    }

    let yes = Val::<M, bool>(m.constant(true));
    super::inspect(yes, m, |result, m| {
        value.visit_host_parts(&mut Matching { place, result, _ty: super::witness::<T>(), m });
        result.load::<bool>(m)
    })
}
