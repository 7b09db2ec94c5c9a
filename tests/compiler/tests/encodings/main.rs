//! Takes each assembler through every operation and form of operands that its instruction set claims, and compares
//! what GNU objdump makes of the code with the `.txt` file of that name. `UPDATE_EXPECT=1` records new results, of
//! which each changed line must then be read against the operation's meaning.
//!
//! In those files `R` stands for the result, `A` to `D` for the operands, `N` for the constant or the offset, `[AB]` for
//! an access's whole address and `@2` for the third instruction. An operand in the frame or the pool is written like a
//! register. So a line covers all the cases that come out alike, and a case that is encoded wrongly adds a line.

mod cases;
mod objdump;
mod operations;
#[path = "../../../src/record.rs"]
mod record;
mod symbols;

use std::fmt::Write;

use cases::Case;
use expect_test::expect_file;
use gpu_compiler::{
    back::cpu::{
        Isa,
        isa::{Assembler, Place},
        vir::{Class, Inst, Opcode},
    },
    scalar::Type,
};
use objdump::Objdump;

/// The bytes before the code, which hold one constant.
const POOL: usize = 64;

#[test]
fn x86() {
    let Some(objdump) = Objdump::find(Isa::Avx2) else { return };
    let (avx2, mut avx512) = (entries(Isa::Avx2, &objdump), entries(Isa::Avx512, &objdump));
    avx512.retain(|entry| !avx2.contains(entry));
    expect_file!["avx2.txt"].assert_eq(&avx2.concat());
    expect_file!["avx512.txt"].assert_eq(&avx512.concat());
}

#[test]
fn neon() {
    let Some(objdump) = Objdump::find(Isa::Neon) else { return };
    expect_file!["neon.txt"].assert_eq(&entries(Isa::Neon, &objdump).concat());
}

#[test]
fn a_target_out_of_reach_is_declined() {
    const MIB: usize = 1 << 20;
    let any = Inst::new(Opcode::Any, Type::U32, Class::Mask, &[]);
    let reaches = |is_conditional: bool, distance: isize| {
        let mut assembler = Isa::Neon.description().assembler(vec![0; 2 * MIB]);
        let mask = [Some(Place::Register(0)), None, None, None];
        let jump = if is_conditional { assembler.branch(&any, mask, true) } else { assembler.jump() };
        assembler.link(jump, jump.0.strict_add_signed(distance))
    };
    let reach = MIB as isize;
    assert_eq!(
        [-reach - 4, -reach, reach - 4, reach].map(|at| reaches(true, at)),
        [false, true, true, false]
    );
    assert_eq!([-reach - 4, 128 * reach - 4, 128 * reach].map(|at| reaches(false, at)), [true, true, false]);
}

/// The text of each operation. Types for which it is the same share an entry.
fn entries(isa: Isa, objdump: &Objdump) -> Vec<String> {
    // A gather may take its indices from here.
    let pool = (1..=POOL as u32 / 4).flat_map(|lane| (0x101 * lane).to_le_bytes());
    let mut assembler = isa.description().assembler(pool.collect());
    let mut ends = Vec::new();
    let mut write = |body: &dyn Fn(&mut dyn Assembler)| {
        body(&mut *assembler);
        ends.push(assembler.label());
    };
    type Part = fn(&mut dyn Assembler);
    let fixed: [(_, Part); _] = [
        ("host call, at 0x40", |assembler| assembler.host_call()),
        ("prologue", |assembler| assembler.prologue()),
        ("epilogue", |assembler| assembler.epilogue()),
        ("jumps to 0x40 and 0x7654320", |assembler| {
            for target in [POOL, 0x765_4320] {
                let jump = assembler.jump();
                assert!(assembler.link(jump, target));
            }
        }),
        ("neighbouring loads, with a label before vector 4, and stores", neighbours),
    ];
    fixed.iter().for_each(|(_, part)| write(part));
    let operations = operations::all(isa.description());
    let cases = Vec::from_iter(operations.iter().map(|operation| Case::all(isa.description(), operation)));
    for (operation, cases) in operations.iter().zip(&cases) {
        cases.iter().for_each(|case| write(&|assembler| case.assemble(operation, assembler)));
    }

    let mut pieces = objdump.disassemble(assembler.code(), POOL, &ends).into_iter();
    let mut entries = Vec::new();
    for ((title, _), piece) in fixed.iter().zip(&mut pieces) {
        let lines = piece.chunks(4).map(|line| format!("    {}\n", line.join("; ")));
        entries.push((title.to_string(), String::from_iter(lines)));
    }
    let mut last = "";
    for (operation, cases) in operations.iter().zip(&cases) {
        let text = lines(isa, cases.iter().zip(&mut pieces));
        match entries.last_mut() {
            Some((title, same)) if last == operation.name && *same == text => *title += &operation.suffix,
            _ => entries.push((operation.name.clone() + &operation.suffix, text)),
        }
        last = &operation.name;
    }
    entries.into_iter().map(|(title, text)| format!("{title}:\n{text}")).collect()
}

/// NEON pairs the accesses that it can.
fn neighbours(assembler: &mut dyn Assembler) {
    for (is_load, start) in [(true, 0), (false, 976)] {
        for (index, number) in [1, 1, 2, 3, 4, 5].into_iter().enumerate() {
            let (register, slot) = (Place::Register(number), Place::Frame(start + 16 * index as i32));
            if is_load && number == 4 {
                assembler.label();
            }
            let (to, from) = if is_load { (register, slot) } else { (slot, register) };
            assembler.copy(Class::Vector, to, from);
        }
    }
}

/// A line for each case that the lines before it do not cover.
fn lines<'a>(isa: Isa, cases: impl Iterator<Item = (&'a Case, Vec<String>)>) -> String {
    let (mut known, mut lines) = (Vec::<(&Case, String)>::new(), String::new());
    for (case, piece) in cases {
        let text = symbols::substitute(isa, case, &piece.join("; "));
        if !known.iter().any(|(earlier, pattern)| symbols::covers(earlier, pattern, case, &text)) {
            writeln!(lines, "    {case}{}", if text.is_empty() { "nothing" } else { &text }).unwrap();
            known.push((case, text));
        }
    }
    lines
}

#[test]
fn loops_are_aligned_by_instructions_that_do_nothing() {
    for (isa, step, alignment) in [(Isa::Avx2, 1, 32), (Isa::Neon, 4, 16)] {
        let Some(objdump) = Objdump::find(isa) else { continue };
        for start in (step..alignment).step_by(step) {
            let mut assembler = isa.description().assembler(vec![0; start]);
            assembler.align_loop();
            assert_eq!(assembler.code().len(), alignment);
            let padding = objdump.disassemble(assembler.code(), start, &[alignment]).concat();
            assert!(padding.iter().all(|it| it.starts_with("nop") || it == "xchg ax,ax"), "{padding:?}");
        }
    }
}
