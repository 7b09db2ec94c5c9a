//! The checks on arithmetic. Each returns what is wrong, in words.

use gpu_compiler::scalar::{Op, Type, Word};

/// For an operator that would panic in a debug build of plain Rust. The operands are extended by their sign.
pub fn overflow(op: Op, bits: u32, is_signed: bool, [a, b]: [u128; 2]) -> Option<String> {
    let (x, y, spare) = (a as i128, b as i128, 128 - bits);
    let outside = |signed: Option<i128>, unsigned: Option<u128>| match is_signed {
        true => signed.is_none_or(|exact| exact << spare >> spare != exact),
        false => unsigned.is_none_or(|exact| exact << spare >> spare != exact),
    };
    let (verb, sign, method) = match op {
        Op::Add if outside(x.checked_add(y), a.checked_add(b)) => ("add", "+", "add"),
        Op::Sub if outside(x.checked_sub(y), a.checked_sub(b)) => ("subtract", "-", "sub"),
        Op::Mul if outside(x.checked_mul(y), a.checked_mul(b)) => ("multiply", "*", "mul"),
        Op::Neg if outside(x.checked_neg(), a.checked_neg()) => ("negate", "-", "neg"),
        Op::Shl if b >= bits.into() => ("shift left", "<<", "shl"),
        Op::Shr if b >= bits.into() => ("shift right", ">>", "shr"),
        _ => return None,
    };
    let operation = match op {
        Op::Neg => format!("-({x})"),
        // The count has a type of its own.
        Op::Shl | Op::Shr => format!("{sign} {}", b as i64),
        _ if is_signed => format!("{x} {sign} {y}"),
        _ => format!("{a} {sign} {b}"),
    };
    Some(format!(
        "attempt to {verb} with overflow: `{operation}` on `{}{bits}`\n  \
         help: use a wider type, or `wrapping_{method}` if it is meant to wrap",
        if is_signed { 'i' } else { 'u' }
    ))
}

/// For a NaN that is made of numbers, or an infinity that is made of finite ones.
pub fn non_finite(op: Option<Op>, from: Type, operands: &[Word], to: Type, result: Word) -> Option<String> {
    let value =
        |ty, word| if ty == Type::F32 { f32::from_bits(word as u32).into() } else { f64::from_bits(word) };
    let result = value(to, result);
    let explains =
        |&word: &Word| value(from, word).is_nan() || (value(from, word).is_infinite() && !result.is_nan());
    if result.is_finite() || operands.iter().any(explains) {
        return None;
    }
    let show = |&word: &Word| match from {
        Type::F32 => format!("{:?}", value(from, word) as f32),
        _ => format!("{:?}", value(from, word)),
    };
    let operands: Vec<_> = operands.iter().map(show).collect();
    let operation = match op {
        Some(Op::Add) => operands.join(" + "),
        Some(Op::Sub) => operands.join(" - "),
        Some(Op::Mul) => operands.join(" * "),
        Some(Op::Div) => operands.join(" / "),
        Some(Op::Rem) => operands.join(" % "),
        Some(op) => format!("{}({})", lowercase(op), operands.join(", ")),
        None if from == to => format!("mul_add({})", operands.join(", ")),
        None => format!("{} as {}", operands[0], lowercase(to)),
    };
    Some(format!(
        "`{operation}` gives {result} in `{}`\n  help: test or clamp the operands first",
        lowercase(to)
    ))
}

fn lowercase(name: impl std::fmt::Debug) -> String {
    format!("{name:?}").to_lowercase()
}
