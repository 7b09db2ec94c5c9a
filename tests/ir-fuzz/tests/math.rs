//! The generated code of each inexact function, on each instruction set, against the platform's `f64` functions.

#![cfg(unix)]

use std::f64::consts::FRAC_PI_2;

use gpu_compiler::{
    ir::mnemonic,
    scalar::{Op, Type, eval},
};
use gpu_compiler_tests::Argument;
use gpu_ir_fuzz::{Case, Compiler, Machine, Setting, instruction_sets};

// The standard library computes these three by formulas that lose digits near the ends of their domains.
unsafe extern "C" {
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

/// A type's largest exponent, and the bits of its fraction.
fn format(ty: Type) -> (f64, f64) {
    if ty == Type::F32 { (127.0, 23.0) } else { (1023.0, 52.0) }
}

fn rounded(ty: Type, x: f64) -> f64 {
    if ty == Type::F32 { f64::from(x as f32) } else { x }
}

/// Special values and the ends of both types' ranges, with either sign.
fn edges() -> impl Iterator<Item = f64> + Clone {
    let small = [0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 1.4e-45, 1e-40, f32::MIN_POSITIVE.into(), 1e-9];
    let plain = [0.5, 1.0, 1.5, 2.0, 3.0, 88.7, 89.4, 103.9, 127.9, 149.0, 709.7, 710.4, 745.0, 1074.0];
    let large = [8388609.0, 4503599627370497.0, f32::MAX.into(), f64::MAX, f64::INFINITY, f64::NAN];
    small.into_iter().chain(plain).chain(large).flat_map(|x| [x, -x])
}

/// Every pair of edges, then pairs from the ranges where the algorithms do different things.
fn samples(ty: Type) -> Vec<(f64, f64)> {
    let mut pairs: Vec<_> = edges().flat_map(|a| edges().map(move |b| (a, b))).collect();
    let range = format(ty).0 + format(ty).1;
    for i in 0..2000 {
        // Multiples of an irrational number spread evenly over -1..1.
        let [u, v] = [2f64, 3.0].map(|n| (f64::from(i) * n.sqrt()).fract() * 2.0 - 1.0);
        let (anywhere, near_one) = ((u * range).exp2(), 1.0 + v * (u.abs() * -20.0).exp2());
        pairs.extend([(u, v), (u * 4.0, v * 4.0), (u * range, (v * 9.0).round()), (-anywhere, v * anywhere)]);
        pairs.extend([(anywhere, v), (near_one, u * range / near_one.log2())]);
        pairs.push(((u * 2e5).round() * FRAC_PI_2, (v * range).exp2()));
    }
    pairs.into_iter().map(|(a, b)| (rounded(ty, a), rounded(ty, b))).collect()
}

fn ulps(ty: Type, got: f64, exact: f64) -> f64 {
    let ((bias, fraction), rounded) = (format(ty), rounded(ty, exact));
    if got.is_nan() || exact.is_nan() {
        return if got.is_nan() && exact.is_nan() { 0.0 } else { f64::INFINITY };
    }
    if got.is_sign_negative() != exact.is_sign_negative() || rounded.is_infinite() || exact == 0.0 {
        return if got.to_bits() == rounded.to_bits() { 0.0 } else { f64::INFINITY };
    }
    let binade = exact.abs().log2().floor().clamp(1.0 - bias, bias);
    (got - exact).abs() / (binade - fraction).exp2()
}

/// Runs an operation with a pair in each lane, and with one for a whole gang, which takes other code.
fn check(op: Op, ty: Type, pairs: &[(f64, f64)], reference: impl Fn(f64, f64) -> f64, bound: f64) {
    let (len, size, name) = (pairs.len(), ty.size(), mnemonic(op));
    let words = pairs.iter().flat_map(|&(a, b)| [a, b]).map(|x| eval::cast(Type::F64, ty, x.to_bits()));
    let bytes = words.flat_map(|word| word.to_le_bytes().into_iter().take(size)).collect();
    let arguments = [bytes, vec![0; len * size]].map(|bytes| Argument { bytes, extents: [len, 1, 1] });
    let (exact, mut machine) =
        (Vec::from_iter(pairs.iter().map(|&(a, b)| reference(a, b))), Machine::default());
    let (operands, record) = (if op.is_unary() { "%a" } else { "%a, %b" }, 2 * size);
    for (axis, threads) in [("x", format!("{len} 1 1")), ("y", format!("1 {len} 1"))] {
        let source = format!(
            "; threads {threads}\n; block 1 1 1\n; lengths {len} {len}\n; seed 0
            @pairs = argument 0 global rank 1, size {record} of {ty}
            @results = argument 1 mutable rank 1, size {size} of {ty}
            %first: u64 = mul global_id.{axis}, 2
            %second: u64 = add %first, 1
            %a: {ty} = read @pairs[%first]
            %b: {ty} = read @pairs[%second]
            %result: {ty} = {name} {operands}
            store @results[global_id.{axis}], %result"
        );
        let case: Case = source.parse().unwrap();
        for isa in instruction_sets() {
            let setting = Setting { isa, is_proven: false, is_small: true };
            let (code, _) = Compiler::new(&case, &arguments).compile(setting, false);
            let mut arguments = arguments.clone();
            assert_eq!(machine.run(&code, case.geometry, &mut arguments, None).fault, None);
            for ((bytes, (a, b)), &exact) in arguments[1].bytes.chunks(size).zip(pairs).zip(&exact) {
                let got = match bytes.try_into() {
                    Ok(single) => f32::from_le_bytes(single).into(),
                    Err(_) => f64::from_le_bytes(bytes.try_into().unwrap()),
                };
                let error = ulps(ty, got, exact);
                assert!(
                    error <= bound,
                    "{ty} {name} along {axis}, {isa:?}: ({a:e}, {b:e}) gave {got:e}, {error} ulp off"
                );
            }
        }
    }
}

macro_rules! bounds {
    ($($name:ident: $op:ident($a:ident $(, $b:ident)?) = $reference:expr, $bound:literal;)*) => {$(
        #[test]
        fn $name() {
            let reference = |$a: f64, _b: f64| { $(let $b = _b;)? $reference };
            check(Op::$op, Type::F32, &samples(Type::F32), reference, $bound);
            // For f64 the reference is rounded too.
            check(Op::$op, Type::F64, &samples(Type::F64), reference, $bound + 1.0);
        }
    )*};
}

mod bound {
    use super::*;

    bounds! {
        exp: Exp(x) = x.exp(), 1.5;
        exp2: Exp2(x) = x.exp2(), 1.5;
        exp_m1: ExpM1(x) = x.exp_m1(), 2.5;
        ln: Ln(x) = x.ln(), 1.5;
        log2: Log2(x) = x.log2(), 2.0;
        log10: Log10(x) = x.log10(), 2.0;
        ln_1p: Ln1p(x) = x.ln_1p(), 2.0;
        sin: Sin(x) = x.sin(), 2.5;
        cos: Cos(x) = x.cos(), 2.5;
        tan: Tan(x) = x.tan(), 4.0;
        asin: Asin(x) = x.asin(), 2.5;
        acos: Acos(x) = x.acos(), 2.0;
        atan: Atan(x) = x.atan(), 2.0;
        sinh: Sinh(x) = x.sinh(), 2.0;
        cosh: Cosh(x) = x.cosh(), 2.0;
        tanh: Tanh(x) = x.tanh(), 3.0;
        asinh: Asinh(x) = super::asinh(x), 2.5;
        acosh: Acosh(x) = super::acosh(x), 3.0;
        atanh: Atanh(x) = super::atanh(x), 2.5;
        cbrt: Cbrt(x) = x.cbrt(), 1.5;
        powf: Powf(x, y) = x.powf(y), 2.0;
        atan2: Atan2(y, x) = y.atan2(x), 2.5;
        hypot: Hypot(x, y) = x.hypot(y), 1.5;
    }
}

#[test]
fn the_remainder_is_exact() {
    for ty in [Type::F32, Type::F64] {
        // Dividends at and beside a multiple, with quotients up to and past those that the code computes itself.
        let multiples = (0..3000).map(|i| {
            let (divisor, quotient) =
                (rounded(ty, f64::from(i + 2).sqrt()), (f64::from(i) / 50.0).exp2().round());
            let word = eval::cast(Type::F64, ty, (divisor * quotient).to_bits()) + i as u64 % 3 - 1;
            (f64::from_bits(eval::cast(ty, Type::F64, word)), divisor)
        });
        check(Op::Rem, ty, &Vec::from_iter(multiples.chain(samples(ty))), |a, b| a % b, 0.0);
    }
}

#[test]
fn round_arguments_give_round_results() {
    for ty in [Type::F32, Type::F64] {
        let pairs = |count, pair: fn(i32) -> (f64, f64)| Vec::from_iter((0..count).map(pair));
        for (op, x) in [(Op::Exp, 0.0), (Op::Cos, 0.0), (Op::Cosh, 0.0), (Op::Tanh, 25.0)] {
            check(op, ty, &[(x, 0.0)], |_, _| 1.0, 0.0);
        }
        // Where there is one operand, the second has the result.
        check(Op::Exp2, ty, &pairs(16, |i| (i.into(), (1 << i).into())), |_, power| power, 0.0);
        check(Op::Log2, ty, &pairs(16, |i| ((1 << i).into(), i.into())), |_, count| count, 0.0);
        check(Op::Log10, ty, &pairs(16, |i| (10u64.pow(i as u32) as f64, i.into())), |_, count| count, 0.0);
        check(Op::Powf, ty, &pairs(16, |i| (2.0, i.into())), |_, count| (1 << count as u32).into(), 0.0);
    }
}
