//! Constant tables of any size and number.

use gpu_runtime::ConstantSlice;

use crate::support::*;

const fn squares<const N: usize>(start: u32) -> [u32; N] {
    let (mut table, mut i) = ([0; N], 0);
    while i < N {
        table[i] = (i as u32).wrapping_mul(i as u32).wrapping_add(start);
        i += 1;
    }
    table
}

static STATIC: [u32; 1 << 16] = squares(1);
#[allow(clippy::large_const_arrays, reason = "each use of a `const` is a copy, unlike a `static`'s")]
const CONST: [u32; 1 << 16] = squares(2);
/// 16 MiB, which is more than any stack.
static ROWS: [[u32; 1 << 10]; 1 << 12] = [squares(3); 1 << 12];
const SLICE: &[u32] = &squares::<20_000>(4);

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Padded {
    flag: bool,
    real: f32,
    wide: i64,
}

static PADDED: [Padded; 30_000] = {
    let mut table = [Padded { flag: false, real: 0.5, wide: -1 }; 30_000];
    table[29_999] = Padded { flag: true, real: f32::INFINITY, wide: -7 };
    table
};

#[device]
fn large(a: u32, b: u32) -> [u32; 8] {
    let i = (a * 660 + b) as usize;
    let padded = PADDED[29_999 - a as usize];
    let chosen: &[u32] = if b % 2 == 0 { &STATIC } else { &[1, 2, 3] };
    [
        STATIC[i] ^ STATIC[65_535],
        CONST[i],
        ROWS[i / 16][i % 1024],
        SLICE.get(i).copied().unwrap_or(0),
        CONST[i..].iter().take(3).fold(0, |all, &value| mix(all, value)),
        (CONST.len() + ROWS.len()) as u32,
        padded.flag as u32 ^ padded.real.to_bits() ^ padded.wide as u32,
        chosen[i % chosen.len()],
    ]
}

/// The host lays these out as it likes.
#[derive(Clone, Copy, DeviceCopy)]
enum Step {
    Stay,
    Go(u16, Padded),
}

static STEPS: [Step; 30_000] = {
    let mut table = [Step::Stay; 30_000];
    table[29_998] = Step::Go(9, Padded { flag: true, real: 2.0, wide: 5 });
    table
};
static OPTIONS: [Option<[u8; 3]>; 200_000] = {
    let mut table = [Some([1, 2, 3]); 200_000];
    table[199_997] = None;
    table
};

#[device]
fn of_enums(a: u32, b: u32) -> [u32; 2] {
    let own = Some([a as u8; 3]);
    let chosen = if b % 2 == 0 { &OPTIONS[199_999 - a as usize] } else { &own };
    let step = match STEPS[29_999 - a as usize] {
        Step::Stay => 0,
        Step::Go(by, padded) => by as u32 + padded.wide as u32 + padded.real as u32,
    };
    [step, chosen.map_or(77, |bytes| bytes[b as usize % 3] as u32)]
}

// More than the 8 pieces of constant memory that OpenCL promises.
macro_rules! many {
    ($($start:literal)*) => {
        #[device]
        fn many(a: u32, _: u32) -> [u32; 10] {
            [$(const { squares::<100>($start) }[a as usize]),*]
        }
    };
}

many!(0 1 2 3 4 5 6 7 8 9);

macro_rules! scrambled {
    ($ty:ty, $len:literal) => {{
        let (mut table, mut i) = ([0; $len], 0);
        while i < $len {
            table[i] = ((i as u32 + 1).wrapping_mul(0x9e37_79b9) >> 11) as $ty;
            i += 1;
        }
        table
    }};
}

/// The CPU looks these up in vectors, with several elements to a lane.
#[device]
fn short_elements(a: u32, b: u32) -> [u32; 7] {
    const BYTES: ([u8; 64], [i8; 128], [u8; 256]) =
        (scrambled!(u8, 64), scrambled!(i8, 128), scrambled!(u8, 256));
    const LETTERS: [u8; 64] = scrambled!(u8, 64);
    const SIGNED: [i8; 96] = scrambled!(i8, 96);
    const BOX: [u8; 512] = scrambled!(u8, 512);
    const SHORTS: [i16; 64] = scrambled!(i16, 64);
    const WORDS: [u16; 192] = scrambled!(u16, 192);
    let i = (a * 101 + b) as usize;
    [
        BYTES.1[i % 128] as u32,
        BYTES.2[i % 256] as u32 + BYTES.0[i % 64] as u32,
        LETTERS[i % 64] as u32,
        SIGNED.get(b as usize).map_or(1, |&value| value as u32),
        BOX[i % 512] as u32,
        SHORTS[i % 64] as u32,
        WORDS[i % 192] as u32,
    ]
}

like_rust! {
    small_ones_of_short_elements: short_elements;
    large_ones: large;
    large_ones_of_enums: of_enums;
    many_small_ones: many;
}

#[kernel]
fn copies(out: &mut [u32]) {
    let (i, mut copy) = (global_id().x, squares_by_value());
    copy[i] += 1;
    out[i] = copy[out[i] as usize];
}

#[device]
fn squares_by_value() -> [u32; 6_000] {
    const { squares(5) }
}

#[kernel]
fn beside_an_argument(argument: ConstantSlice<u32>, out: &mut [u32]) {
    const SMALL: [u32; 100] = squares(6);
    let i = global_id().x;
    out[i] = SMALL[i] + argument[argument.len() - 1];
}

on_every_backend! {
    fn a_copy_is_the_threads_own(device: &Device) -> Result<()> {
        let mut out = [0, 5_999];
        copies(&mut out).launch(device, Grid::new(1, 2))?;
        assert_eq!(out, [6, 5_999 * 5_999 + 5]);
        Ok(())
    }

    fn arguments_may_fill_constant_memory(device: &Device) -> Result<()> {
        let (argument, mut out) = (vec![10; 1 << 14], [0; 3]);
        beside_an_argument(&argument, &mut out).launch(device, 3)?;
        assert_eq!(out, [16, 17, 20]);
        assert!(!beside_an_argument(&argument, &mut out).opencl_source()?.contains("\n__constant"));
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, DeviceCopy)]
enum Token {
    End,
    Digit(u8),
    Span { from: u16, len: u64 },
}

const TOKENS: &[Token] = &[Token::Digit(3), Token::End, Token::Span { from: 300, len: 1 << 33 }];
const MANY_TOKENS: [Option<Token>; 40] = [Some(Token::Digit(9)); 40];
const KEYWORDS: &[&str] = &["fn", "", "while"];
static RAGGED: &[(&[u32], Option<&Token>)] =
    &[(&[1, 2], None), (&[], Some(&Token::Digit(5))), (&[7], Some(&TOKENS[2]))];

#[device]
fn weight(token: &Token) -> u32 {
    match *token {
        Token::End => 1,
        Token::Digit(digit) => digit as u32,
        Token::Span { from, len } => from as u32 + (len >> 32) as u32,
    }
}

#[device]
fn behind_references(a: u32, b: u32) -> [u32; 5] {
    let (i, j) = (a as usize % 3, b as usize % 3);
    // The reference outlives the pass that made it.
    let (mut kept, mut seen) = (&"-", 0);
    for pass in 0..b % 5 {
        seen = mix(seen, kept.len() as u32);
        if pass % 2 == a % 2 {
            kept = &KEYWORDS[(pass as usize + i) % 3];
        }
    }
    [
        weight(&TOKENS[i]) + TOKENS.contains(&Token::Digit(b as u8)) as u32,
        MANY_TOKENS[a as usize % 40].as_ref().map_or(0, weight),
        KEYWORDS[i].bytes().map(u32::from).fold(KEYWORDS.len() as u32, mix),
        RAGGED[j].0.iter().sum::<u32>() + RAGGED[i].1.map_or(0, weight),
        mix(seen, kept.len() as u32),
    ]
}

like_rust! {
    constants_refer_to_enums_and_references: behind_references;
}
