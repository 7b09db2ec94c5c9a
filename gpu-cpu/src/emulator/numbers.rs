//! The checks on arithmetic. Each returns what is wrong, in words.

use gpu_compiler::scalar::{Op, Type, Word};

/// For an operator that would panic in a debug build of plain Rust.
pub fn overflow(op: Op, ty: Type, a: Word, b: Word) -> Option<String> {
    let wide = |word: Word| if ty.is_signed() { i128::from(word as i64) } else { i128::from(word) };
    let outside = |exact| !(wide(ty.min_word())..=wide(ty.max_word())).contains(&exact);
    let (x, y) = (wide(a), wide(b));
    let (verb, sign, method) = match op {
        Op::Add if outside(x + y) => ("add", "+", "add"),
        Op::Sub if outside(x - y) => ("subtract", "-", "sub"),
        Op::Mul if outside(x.saturating_mul(y)) => ("multiply", "*", "mul"),
        Op::Neg if outside(-x) => ("negate", "-", "neg"),
        Op::Shl if b >= ty.bits().into() => ("shift left", "<<", "shl"),
        Op::Shr if b >= ty.bits().into() => ("shift right", ">>", "shr"),
        _ => return None,
    };
    let operation = match op {
        Op::Neg => format!("-({x})"),
        // The count has a type of its own.
        Op::Shl | Op::Shr => format!("{sign} {}", b as i64),
        _ => format!("{x} {sign} {y}"),
    };
    Some(format!(
        "attempt to {verb} with overflow: `{operation}` on `{}`\n  \
         help: use a wider type, or `wrapping_{method}` if it is meant to wrap",
        lowercase(ty)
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
