//! Arithmetic on vectors of every type, from the instructions that there are.

use gpu_compiler::scalar::{Op, Operation, Type, Word, op};
use gpu_intrinsics::__private::Prim;
use gpu_macros::flatten;

use super::{
    halves::{self, Halves},
    portable,
    shape::{Shape, Tile},
    simd::{Simd, choose},
    vector::{GROUP, LANES, Mask, Narrow, Vector, collect, is_halved},
};
use crate::native::lanes::retype;

/// Each lane's place in its group.
pub const PLACES: Narrow = {
    let (mut places, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        places[lane] = (lane % GROUP) as u32;
        lane += 1;
    }
    Narrow(places)
};

/// The lanes of `mask` that pass `test`, and `waiting` with the others added.
#[flatten]
pub fn split<I: Simd>(mask: Mask, test: Mask, waiting: Mask) -> [Mask; 2] {
    let staying = I::logic::<op::BitAnd>(mask, test);
    [staying, I::logic::<op::BitOr>(waiting, I::logic::<op::BitXor>(mask, staying))]
}

#[flatten]
pub fn splat<I: Simd, T: Prim>(word: Word) -> Vector<T> {
    if const { I::COMPOSES && is_halved::<T>() } {
        retype([I::splat::<u32>(word), I::splat::<u32>(word >> 32)])
    } else {
        I::splat::<T>(word)
    }
}

/// The lanes of an integer that has this regular [`Shape`].
#[flatten]
pub fn spell_out<I: Simd, T: Prim>(
    is_uniform: bool,
    base: Word,
    dx: Word,
    dy: Word,
    tile: Tile,
) -> Vector<T> {
    if is_uniform { splat::<I, T>(base) } else { steps::<I, T>(base, dx, dy, tile) }
}

#[flatten]
fn steps<I: Simd, T: Prim>(base: Word, dx: Word, dy: Word, tile: Tile) -> Vector<T> {
    let starts = tile.group_starts(base, dx, dy);
    if const { !I::COMPOSES } {
        portable::apart::<I, _>(move || {
            collect::<T>(|lane| {
                T::SCALAR_TYPE
                    .wrap(starts[lane / GROUP].wrapping_add(dx.wrapping_mul((lane % GROUP) as Word)))
            })
        })
    } else if const { is_halved::<T>() } {
        let within = halves::product::<I>([PLACES, I::splat::<u32>(0)], retype(splat::<I, u64>(dx)));
        retype(halves::carrying::<I, op::Add>(halves::splat_groups::<I>(starts), within))
    } else {
        let within = I::binary::<op::Mul, u32>(PLACES, I::splat::<u32>(dx));
        wrapped::<I, T>(I::binary::<op::Add, u32>(I::splat_groups::<u32>(starts), within))
    }
}

/// The integers of type `T` that have the low bits of these.
#[flatten]
fn wrapped<I: Simd, T: Prim>(lanes: Narrow) -> Vector<T> {
    retype(if const { size_of::<T>() >= 4 } {
        lanes
    } else if const { T::SCALAR_TYPE.is_signed() } {
        let spare = I::splat::<i32>((32 - T::SCALAR_TYPE.bits()).into());
        I::binary::<op::Shr, i32>(I::binary::<op::Shl, i32>(lanes, spare), spare)
    } else {
        I::binary::<op::BitAnd, u32>(lanes, I::splat::<u32>(T::SCALAR_TYPE.max_word()))
    })
}

#[flatten]
pub fn binary<I: Simd, O: Operation, T: Prim>(a: Vector<T>, mut b: Vector<T>) -> Vector<T> {
    if const { !I::COMPOSES || T::SCALAR_TYPE.is_float() } {
        I::binary::<O, T>(a, b)
    } else if const { is_halved::<T>() } {
        halves::binary::<I, O, T>(a, b)
    } else {
        if const { matches!(O::OP, Op::Shl | Op::Shr) } {
            b = I::binary::<op::BitAnd, T>(b, I::splat::<T>((T::SCALAR_TYPE.bits() - 1).into()));
        }
        wrapped::<I, T>(retype(I::binary::<O, T>(a, b)))
    }
}

/// Unsigned quotients, by Granlund and Montgomery's multiplication. The divisor is not 0.
#[flatten]
fn quotients<I: Simd>(a: Narrow, divisor: u32) -> Narrow {
    let places = Word::from(32 - (divisor - 1).leading_zeros());
    if divisor.is_power_of_two() {
        return I::binary::<op::Shr, u32>(a, I::splat::<u32>(places));
    }
    let factor = (((1 << places) - Word::from(divisor)) << 32) / Word::from(divisor) + 1;
    let high = I::binary::<op::MulHigh, u32>(a, I::splat::<u32>(factor));
    let half = I::binary::<op::Shr, u32>(I::binary::<op::Sub, u32>(a, high), I::splat::<u32>(1));
    I::binary::<op::Shr, u32>(I::binary::<op::Add, u32>(high, half), I::splat::<u32>(places - 1))
}

/// `lanes`, negated where `sign` is -1.
#[flatten]
fn signed_by<I: Simd>(lanes: Narrow, sign: Narrow) -> Narrow {
    I::binary::<op::Sub, u32>(I::binary::<op::BitXor, u32>(lanes, sign), sign)
}

/// Divides integers of up to 32 bits.
#[flatten]
fn divide_narrow<I: Simd, O: Operation>(a: Narrow, divisor: u32, signed: bool) -> Narrow {
    let b = I::splat::<u32>(divisor.into());
    let quotients = if signed {
        let (a_sign, b_sign) = (halves::extension::<I, i32>(a), halves::extension::<I, i32>(b));
        let sizes = quotients::<I>(signed_by::<I>(a, a_sign), (divisor as i32).unsigned_abs());
        signed_by::<I>(sizes, I::binary::<op::BitXor, u32>(a_sign, b_sign))
    } else {
        quotients::<I>(a, divisor)
    };
    if const { matches!(O::OP, Op::Div) } {
        quotients
    } else {
        I::binary::<op::Sub, u32>(a, I::binary::<op::Mul, u32>(quotients, b))
    }
}

/// `Div` or `Rem` of integers by one divisor.
#[flatten]
pub fn divide<I: Simd, O: Operation, T: Prim>(a: Vector<T>, divisor: Word) -> Vector<T> {
    let signed = const { T::SCALAR_TYPE.is_signed() };
    if const { !I::COMPOSES } {
        return I::binary::<O, T>(a, I::splat::<T>(divisor));
    }
    if divisor == 0 {
        return splat::<I, T>(0);
    }
    if const { !is_halved::<T>() } {
        return wrapped::<I, T>(divide_narrow::<I, O>(retype(a), divisor as u32, signed));
    }
    if !signed && divisor.is_power_of_two() {
        return if const { matches!(O::OP, Op::Div) } {
            binary::<I, op::Shr, T>(a, splat::<I, T>(divisor.trailing_zeros().into()))
        } else {
            binary::<I, op::BitAnd, T>(a, splat::<I, T>(divisor - 1))
        };
    }
    let [low, high]: Halves = retype(a);
    if divisor <= i32::MAX as Word
        && I::compare::<op::Ne, u32>(high, halves::extension::<I, T>(low)).bits == 0
    {
        let low = divide_narrow::<I, O>(low, divisor as u32, signed);
        return retype([low, halves::extension::<I, T>(low)]);
    }
    I::rarely(move || portable::lanewise::<O, T>(a, splat::<I, T>(divisor)))
}

#[flatten]
pub fn compare<I: Simd, O: Operation, T: Prim>(a: Vector<T>, b: Vector<T>) -> Mask {
    if const { I::COMPOSES && is_halved::<T>() } {
        halves::compare::<I, O, T>(retype(a), retype(b))
    } else {
        I::compare::<O, T>(a, b)
    }
}

/// Compares two regular integers lane by lane, which their bounds mostly make needless.
#[flatten]
pub fn compare_steps<I: Simd, O: Operation, T: Prim>(a: Shape, b: Shape, tile: Tile) -> u32 {
    let [a, b] = [[a.base, a.dx, a.dy], [b.base, b.dx, b.dy]];
    I::rarely(move || {
        compare::<I, O, T>(steps::<I, T>(a[0], a[1], a[2], tile), steps::<I, T>(b[0], b[1], b[2], tile)).bits
    })
}

/// The same for an index that is not below `len`.
#[flatten]
pub fn outside<I: Simd>(base: Word, dx: Word, dy: Word, len: Word, tile: Tile) -> u32 {
    I::rarely(move || {
        compare::<I, op::Ge, u64>(steps::<I, u64>(base, dx, dy, tile), splat::<I, u64>(len)).bits
    })
}

/// The lanes of `mask` whose index is not below `len`. Nearly always there are none, and 32 bits show it.
#[flatten]
pub fn out_of_range<I: Simd>(index: Vector<u64>, len: Word, mask: Mask) -> u32 {
    let bits = mask.bits;
    if const { I::COMPOSES } && len > 0 {
        let ([low, high], last): (Halves, _) =
            (retype(index), I::splat::<u32>((len - 1).min(u32::MAX.into())));
        let excess = I::binary::<op::BitXor, u32>(I::binary::<op::Max, u32>(low, last), last);
        if !I::any(I::binary::<op::BitOr, u32>(excess, high), mask) {
            return 0;
        }
    }
    I::rarely(move || bits & compare::<I, op::Ge, u64>(index, splat::<I, u64>(len)).bits)
}

#[flatten]
pub fn select<I: Simd, T: Prim>(mask: Mask, a: Vector<T>, b: Vector<T>) -> Vector<T> {
    if const { I::COMPOSES && is_halved::<T>() } {
        retype(halves::select::<I>(mask, retype(a), retype(b)))
    } else {
        I::select::<T>(mask, a, b)
    }
}

/// To the integer type `B` from 32-bit lanes that are extended as an `A` is.
#[flatten]
fn resized<I: Simd, A: Prim, B: Prim>(low: Narrow) -> Vector<B> {
    if const { is_halved::<B>() } {
        retype([low, halves::extension::<I, A>(low)])
    } else {
        wrapped::<I, B>(low)
    }
}

/// Every instruction set converts between floats and `i32`, and most other integers turn out to fit one.
#[flatten]
pub fn cast<I: Simd, A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> {
    use Type::{F32, F64, I64, U32, U64};

    if const { !I::COMPOSES } {
        return I::cast::<A, B>(a);
    }
    choose!((A::SCALAR_TYPE, B::SCALAR_TYPE), {
        (U64 | I64, F32 | F64) => {
            if halves::fit_i32::<I, A>(retype(a), I::mask_alike(true)) {
                I::cast::<i32, B>(retype::<_, Halves>(a)[0])
            } else {
                I::rarely(move || portable::converted::<A, B>(a))
            }
        },
        (F32, U32 | U64 | I64) => {
            let least = I::splat::<i32>(if B::SCALAR_TYPE.is_signed() { Type::I32.min_word() } else { 0 });
            let low = I::binary::<op::Max, i32>(I::cast::<A, i32>(a), least);
            let size = I::binary::<op::BitXor, u32>(low, halves::extension::<I, i32>(low));
            if I::compare::<op::Eq, i32>(size, I::splat::<i32>(i32::MAX as Word)).bits == 0 {
                resized::<I, B, B>(low)
            } else {
                I::rarely(move || portable::converted::<A, B>(a))
            }
        },
        (F32 | F64, _) | (_, F32 | F64) => I::cast::<A, B>(a),
        (U64 | I64, U64 | I64) => retype(a),
        (U64 | I64, _) => wrapped::<I, B>(retype::<_, Halves>(a)[0]),
    } else resized::<I, A, B>(retype(a)))
}

/// The same bits as another type of their size.
#[flatten]
pub fn reinterpret<I: Simd, A: Prim, B: Prim>(a: Vector<A>) -> Vector<B> {
    if const { is_halved::<A>() == is_halved::<B>() } { retype(a) } else { I::reinterpret::<A, B>(a) }
}
