//! The meaning of each operation, in plain Rust.
//!
//! The thread machine, the constant folders and generated code's rare cases all come here. Callers
//! that pass constants for `op` and `ty` are left with one arm.

use super::{AtomicOp, Op, Type, Word};

/// Evaluates `$body` with the named words read as floats of type `$ty`.
macro_rules! as_float {
    ($ty:expr, |$($word:ident),*| $body:expr) => {
        if let Type::F32 = $ty {
            $(let $word = f32::from_bits($word as u32);)*
            Word::from(f32::to_bits($body))
        } else {
            $(let $word = f64::from_bits($word);)*
            f64::to_bits($body)
        }
    };
}

/// An operation on one operand of type `ty`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn unary(op: Op, ty: Type, a: Word) -> Word {
    if ty.is_float() {
        return as_float!(ty, |a| match op {
            Op::Neg => -a,
            Op::Abs => a.abs(),
            Op::Sqrt => a.sqrt(),
            Op::Floor => a.floor(),
            Op::Ceil => a.ceil(),
            Op::Trunc => a.trunc(),
            Op::Round => a.round(),
            Op::RoundTiesEven => a.round_ties_even(),
            Op::Exp => a.exp(),
            Op::Exp2 => a.exp2(),
            Op::ExpM1 => a.exp_m1(),
            Op::Ln => a.ln(),
            Op::Log2 => a.log2(),
            Op::Log10 => a.log10(),
            Op::Ln1p => a.ln_1p(),
            Op::Sin => a.sin(),
            Op::Cos => a.cos(),
            Op::Tan => a.tan(),
            Op::Asin => a.asin(),
            Op::Acos => a.acos(),
            Op::Atan => a.atan(),
            Op::Sinh => a.sinh(),
            Op::Cosh => a.cosh(),
            Op::Tanh => a.tanh(),
            // The formulas of `std` for these three overflow, or lose digits, near the ends of their domains.
            Op::Asinh => asinh(a) as _,
            Op::Acosh => acosh(a) as _,
            Op::Atanh => atanh(a) as _,
            Op::Cbrt => a.cbrt(),
            _ => undefined(op, ty),
        });
    }
    let bits = ty.unsigned().wrap(a);
    ty.wrap(match op {
        Op::Neg => a.wrapping_neg(),
        Op::Not => !a,
        Op::CountOnes => bits.count_ones().into(),
        Op::LeadingZeros => (bits.leading_zeros() - (64 - ty.bits())).into(),
        Op::TrailingZeros => bits.trailing_zeros().min(ty.bits()).into(),
        _ => undefined(op, ty),
    })
}

/// An operation on two operands of type `ty`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn binary(op: Op, ty: Type, a: Word, b: Word) -> Word {
    if ty.is_float() {
        return as_float!(ty, |a, b| match op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a / b,
            Op::Rem => a % b,
            // AArch64's instructions, which std may use as they are, do not pass over a signalling NaN.
            Op::Min | Op::Max if a.is_nan() => b,
            Op::Min | Op::Max if b.is_nan() => a,
            Op::Min => a.min(b),
            Op::Max => a.max(b),
            Op::Powf => a.powf(b),
            Op::Atan2 => a.atan2(b),
            Op::Hypot => a.hypot(b),
            _ => undefined(op, ty),
        });
    }
    ty.wrap(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        // A division that a check rules out may still be folded.
        Op::Div | Op::Rem if b == 0 => 0,
        Op::Div if ty.is_signed() => (a as i64).wrapping_div(b as i64) as Word,
        Op::Div => a / b,
        Op::Rem if ty.is_signed() => (a as i64).wrapping_rem(b as i64) as Word,
        Op::Rem => a % b,
        Op::BitAnd => a & b,
        Op::BitOr => a | b,
        Op::BitXor => a ^ b,
        Op::Shl => a << (b as u32 & (ty.bits() - 1)),
        Op::Shr if ty.is_signed() => (a as i64 >> (b as u32 & (ty.bits() - 1))) as Word,
        Op::Shr => a >> (b as u32 & (ty.bits() - 1)),
        Op::Min if compare(Op::Lt, ty, b, a) => b,
        Op::Max if compare(Op::Gt, ty, b, a) => b,
        Op::Min | Op::Max => a,
        Op::MulHigh if ty.is_signed() => ((a as i64 as i128 * b as i64 as i128) >> ty.bits()) as Word,
        Op::MulHigh => ((a as u128 * b as u128) >> ty.bits()) as Word,
        _ => undefined(op, ty),
    })
}

/// A comparison of two operands of type `ty`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn compare(op: Op, ty: Type, a: Word, b: Word) -> bool {
    macro_rules! compare {
        ($a:expr, $b:expr) => {
            match op {
                Op::Eq => $a == $b,
                Op::Ne => $a != $b,
                Op::Lt => $a < $b,
                Op::Le => $a <= $b,
                Op::Gt => $a > $b,
                Op::Ge => $a >= $b,
                _ => undefined(op, ty),
            }
        };
    }
    match ty {
        Type::F32 => compare!(f32::from_bits(a as u32), f32::from_bits(b as u32)),
        Type::F64 => compare!(f64::from_bits(a), f64::from_bits(b)),
        Type::I8 | Type::I16 | Type::I32 | Type::I64 => compare!(a as i64, b as i64),
        _ => compare!(a, b),
    }
}

/// `a * b + c`, rounded once.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn mul_add(ty: Type, a: Word, b: Word, c: Word) -> Word {
    as_float!(ty, |a, b, c| a.mul_add(b, c))
}

/// Rust's `as`. A cast to `bool` is a comparison with zero.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn cast(from: Type, to: Type, a: Word) -> Word {
    macro_rules! convert {
        ($value:expr) => {
            match to {
                Type::Bool => Word::from($value != 0 as _),
                Type::U8 => $value as u8 as Word,
                Type::I8 => $value as i8 as Word,
                Type::U16 => $value as u16 as Word,
                Type::I16 => $value as i16 as Word,
                Type::U32 => $value as u32 as Word,
                Type::I32 => $value as i32 as Word,
                Type::U64 => $value as Word,
                Type::I64 => $value as i64 as Word,
                Type::F32 => ($value as f32).to_bits().into(),
                Type::F64 => ($value as f64).to_bits(),
            }
        };
    }
    match from {
        Type::F32 => convert!(f32::from_bits(a as u32)),
        Type::F64 => convert!(f64::from_bits(a)),
        Type::I8 | Type::I16 | Type::I32 | Type::I64 => convert!(a as i64),
        _ => convert!(a),
    }
}

/// What an atomic access leaves in place of `old`.
#[inline]
pub fn atomic(op: AtomicOp, ty: Type, old: Word, a: Word, b: Word) -> Word {
    match op {
        AtomicOp::Load => old,
        AtomicOp::Exchange => a,
        AtomicOp::CompareExchange if old == a => b,
        AtomicOp::CompareExchange => old,
        AtomicOp::Add => binary(Op::Add, ty, old, a),
        AtomicOp::Sub => binary(Op::Sub, ty, old, a),
        AtomicOp::Min => binary(Op::Min, ty, old, a),
        AtomicOp::Max => binary(Op::Max, ty, old, a),
        AtomicOp::And => old & a,
        AtomicOp::Or => old | a,
        AtomicOp::Xor => old ^ a,
        AtomicOp::Inc if old >= a => 0,
        AtomicOp::Inc => old + 1,
        AtomicOp::Dec if old == 0 || old > a => a,
        AtomicOp::Dec => old - 1,
    }
}

/// `ln(1 + excess)`, or `ln(2x)` where `x` is so large that the two agree and `excess` may have overflowed.
fn area(x: f64, excess: f64) -> f64 {
    if x > 1e17 { x.ln() + std::f64::consts::LN_2 } else { excess.ln_1p() }
}

fn asinh(x: impl Into<f64>) -> f64 {
    let x = x.into();
    area(x.abs(), x.abs() + x * x / (1.0 + (x * x + 1.0).sqrt())).copysign(x)
}

fn acosh(x: impl Into<f64>) -> f64 {
    let x = x.into();
    let t: f64 = x - 1.0;
    if t < 0.0 { f64::NAN } else { area(x, t + (t * t + (t + t)).sqrt()) }
}

fn atanh(x: impl Into<f64>) -> f64 {
    let x = x.into();
    (0.5 * (2.0 * x.abs() / (1.0 - x.abs())).ln_1p()).copysign(x)
}

#[cold]
fn undefined(op: Op, ty: Type) -> ! {
    unreachable!("{op:?} is not an operation on {ty:?}")
}
