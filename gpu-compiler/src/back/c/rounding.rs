//! Correctly rounded division and square root of `f32`, for drivers whose own may be a few ulp off.
//!
//! The driver's result for the significands is an estimate of the first 25 bits. The exact remainder, which is small
//! enough to be computed modulo 2^32, then steps it to the right value. Nothing here depends on how the device treats
//! subnormal numbers, or on its having `fma` or `f64`.

use super::Printer;
use crate::{scalar::Type, signature::FloatMode};

impl Printer<'_> {
    pub(super) fn corrects_rounding(&self, ty: Type) -> bool {
        ty == Type::F32 && !self.capabilities.exact_division && self.signature.floats != FloatMode::Fast
    }

    pub(super) fn exact_divide(&mut self) -> String {
        let (significand, [a, b]) =
            (self.significand(), ["a", "b"].map(|name| self.to_bits(Type::F32, name)));
        let result = self.with_bits(Type::F32, "sign | (bits + up)");
        let infinity = self.with_bits(Type::F32, "sign | 0x7f800000u");
        let body = format!(
            "const u32 x = {a} & 0x7fffffffu, y = {b} & 0x7fffffffu, sign = ({a} ^ {b}) & 0x80000000u;
            if (x - 1u >= 0x7f7fffffu || y - 1u >= 0x7f7fffffu) return a / b;
            i32 exponent, below;
            u32 n = {significand}(x, &exponent);
            const u32 d = {significand}(y, &below);
            exponent += 127 - below;
            if (n < d) {{ n <<= 1; exponent--; }}
            if (exponent > 254) return {infinity};
            u32 q = (u32)((f32)n / (f32)d * 16777216.0f);
            i32 rest = (i32)((n << 24) - q * d);
            while (rest < 0) {{ q--; rest += (i32)d; }}
            while (rest >= (i32)d) {{ q++; rest -= (i32)d; }}
            const i32 dropped = exponent > 0 ? 1 : exponent > -25 ? 2 - exponent : 26;
            const u32 bits = (exponent > 0 ? (u32)(exponent - 1) << 23 : 0u) + (q >> dropped);
            const u32 up = q >> (dropped - 1) & (bits | (rest != 0) | (q << 1 << (32 - dropped) != 0u)) & 1u;
            return {result};"
        );
        self.helper("exact_divide".into(), "f32", "f32 a, f32 b", &lines(&body))
    }

    pub(super) fn exact_sqrt(&mut self) -> String {
        let (significand, a, suffix) =
            (self.significand(), self.to_bits(Type::F32, "a"), self.spelling.single);
        // No root lies halfway between two floats.
        let result = self.with_bits(Type::F32, "((u32)((exponent + 125) / 2) << 23) + ((q + 1u) >> 1)");
        let body = format!(
            "if ({a} - 1u >= 0x7f7fffffu) return sqrt{suffix}(a);
            i32 exponent;
            u32 n = {significand}({a}, &exponent);
            if (!(exponent & 1)) {{ n <<= 1; exponent--; }}
            u32 q = (u32)sqrt{suffix}((f32)n * 33554432.0f);
            i32 rest = (i32)((n << 25) - q * q);
            while (rest < 0) {{ q--; rest += (i32)(2u * q + 1u); }}
            while (rest > (i32)(2u * q)) {{ rest -= (i32)(2u * q + 1u); q++; }}
            return {result};"
        );
        self.helper("exact_sqrt".into(), "f32", "f32 a", &lines(&body))
    }

    /// The helper that splits the bits of a positive, finite number into 24 bits that start with a 1, and a biased exponent.
    fn significand(&mut self) -> String {
        let zeros = self.spelling.leading_zeros[0].replace("{}", "bits");
        let body = format!(
            "const i32 shift = bits < 0x800000u ? (i32){zeros} - 8 : 0;
            *exponent = (i32)(bits << shift >> 23) - shift;
            return (bits << shift & 0x7fffffu) | 0x800000u;"
        );
        self.helper("significand".into(), "u32", "u32 bits, i32* exponent", &lines(&body))
    }
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(|line| line.trim().into()).collect()
}
