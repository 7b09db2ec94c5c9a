//! Takes a case's own registers and numbers out of its instructions, so that cases can be compared.

use gpu_compiler::back::cpu::{Isa, isa::Place, vir::Class};

use crate::cases::{Case, NAMES};

/// A register's bank and number, and a prefix that says how much of it is meant.
fn register(isa: Isa, word: &str) -> Option<(Class, u8, &str)> {
    const LOW: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
    const LOW_BYTES: [&str; 8] = ["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"];
    let among = |names: [&str; 8], name: &str| Some(names.iter().position(|&known| known == name)? as u8);
    let Some(digit) = word.find(|letter: char| letter.is_ascii_digit()) else {
        let whole = word.split_at_checked(1).filter(|(prefix, _)| matches!(*prefix, "r" | "e"));
        let whole = whole.and_then(|(prefix, name)| Some((among(LOW, name)?, prefix)));
        let (number, prefix) =
            whole.or(among(LOW, word).zip(Some("w"))).or(among(LOW_BYTES, word).zip(Some("b")))?;
        return (isa != Isa::Neon).then_some((Class::Scalar, number, prefix));
    };
    let (prefix, rest) = word.split_at(digit);
    let (bank, rest, prefix) = match (isa, prefix) {
        (Isa::Neon, "x" | "w") => (Class::Scalar, rest, prefix),
        (Isa::Neon, "v" | "q" | "d" | "s" | "h" | "b") | (_, "xmm" | "ymm" | "zmm") => {
            (Class::Vector, rest, prefix)
        }
        (_, "k") => (Class::Mask, rest, prefix),
        (_, "r") => match rest.split_at(rest.len() - 1) {
            (number, "d") => (Class::Scalar, number, "e"),
            (number, part @ ("w" | "b")) => (Class::Scalar, number, part),
            _ => (Class::Scalar, rest, prefix),
        },
        _ => return None,
    };
    Some((bank, rest.parse().ok()?, prefix))
}

pub fn substitute(isa: Isa, case: &Case, text: &str) -> String {
    // These differ only in the size of a field.
    let text =
        text.replace(", lsl #12", "000").replace("ldur", "ldr").replace("stur", "str").replace("+0x0]", "]");
    let mut out = String::new();
    for piece in text.split_inclusive(|letter: char| !letter.is_ascii_alphanumeric()) {
        let word = piece.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric());
        let role = register(isa, word).and_then(|(bank, number, prefix)| {
            let is_it = |&at: &usize| {
                case.banks[at] == Some(bank) && case.places[at] == Some(Place::Register(number))
            };
            Some((prefix, NAMES[(0..5).find(is_it)?]))
        });
        let size = match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => word.parse().ok().filter(|_| out.ends_with(['#', '-'])),
        };
        let sign = if out.ends_with('-') { -1 } else { 1 };
        match (role, size.map(|size| (size as i64).wrapping_mul(sign)).zip(case.number)) {
            (Some((prefix, name)), _) => out.extend(prefix.chars().chain([name])),
            (_, Some((value, number))) if value == number || value == number.wrapping_neg() => {
                if sign < 0 {
                    out.pop();
                    out.extend((isa != Isa::Neon).then_some('+'));
                }
                out += if value == number { "N" } else { "-N" };
            }
            _ => out += word,
        }
        out += &piece[word.len()..];
    }
    with_memory_named(case, out)
}

fn with_memory_named(case: &Case, mut text: String) -> String {
    for (name, place) in NAMES.into_iter().zip(case.places) {
        let address = match place {
            Some(Place::Frame(_)) => "[rbx+N]",
            Some(Place::Pool(_)) => "[code+N]",
            _ => continue,
        };
        for (size, prefix) in [("ymmword", "ymm"), ("zmmword", "zmm"), ("qword", "r")] {
            text = text.replace(&format!("{size} ptr {address}"), &format!("{prefix}{name}"));
        }
    }
    let Some(mode) = case.inst.opcode.mode() else { return text };
    let [base, index] = [1, 2].map(|at| NAMES[case.leader(at)]);
    let (scale, offset) = (mode.scale, if mode.offset == 0 { "" } else { "+N" });
    let spellings = match (case.banks[2], mode.offset) {
        (Some(Class::Vector), _) => vec![],
        (None, 0) => vec![format!("[r{base}]"), format!("[x{base}]")],
        (None, _) => vec![format!("[r{base}+N]"), format!("[x{base}, #N]")],
        (_, 1.. | ..0) => vec![format!("[r{base}+r{index}*{scale}{offset}]")],
        (_, 0) => {
            let shift = if scale == 1 { String::new() } else { format!(", lsl #{}", scale.ilog2()) };
            vec![format!("[r{base}+r{index}*{scale}]"), format!("[x{base}, x{index}{shift}]")]
        }
    };
    spellings.iter().fold(text, |text, spelling| text.replace(spelling, &format!("[{base}{index}]")))
}

/// Whether `text` must be right for its case, given that `pattern` is right for an earlier one.
pub fn covers(earlier: &Case, pattern: &str, case: &Case, text: &str) -> bool {
    let constant = |case: &Case| case.places.map(|place| matches!(place, Some(Place::Immediate(_))));
    let is_general = pattern.contains('N') && earlier.number != Some(0) || !constant(earlier).contains(&true);
    if constant(earlier) != constant(case) || !is_general && earlier.number != case.number {
        return false;
    }
    if earlier.shared != 0 || case.shared == 0 {
        return earlier.shared == case.shared && pattern == text;
    }
    let steps = Vec::from_iter(pattern.split("; "));
    let after_result = steps.iter().skip_while(|step| !step.contains('R')).skip(1);
    let overwritten = Vec::from_iter((1..5).filter(|&at| case.leader(at) == 0).map(|at| NAMES[at]));
    if after_result.into_iter().any(|step| step.contains(&overwritten[..])) {
        return false;
    }
    let rename =
        |letter| NAMES.iter().position(|&name| name == letter).map_or(letter, |at| NAMES[case.leader(at)]);
    let renamed = String::from_iter(pattern.chars().map(rename));
    // A copy of a whole register to itself may be left out.
    let idle = ["mov rR,rR; ", "vmovups ymmR,ymmR; ", "vmovups zmmR,zmmR; ", "mov vR.16b, vR.16b; "];
    renamed == text || idle.iter().any(|copy| renamed.replacen(copy, "", 1) == text)
}
