//! `char` and `&str`.

use crate::support::*;

#[device]
fn bits<const N: usize>(tests: [bool; N]) -> u32 {
    tests.iter().fold(0, |bits, &test| bits << 1 | test as u32)
}

#[device]
fn characters(c: char, d: char) -> [u32; 12] {
    let (radix, mut bytes, mut units) = (2 + d as u32 % 35, [0; 4], [0; 2]);
    let len = c.encode_utf8(&mut bytes).len() + 8 * c.encode_utf16(&mut units).len();
    let mut counted = 0;
    for before in '\u{d7fe}'..c.min('\u{e002}') {
        counted = mix(counted, before.into());
    }
    [
        match c {
            'a' | 'é' => 1,
            '0'..='9' => 2,
            '\u{e000}'.. => 3,
            _ => 4,
        },
        bits([c < d, c == d, c.cmp(&d).is_gt(), c.is_digit(16), c.is_whitespace(), c.is_control()]),
        bits([c.is_ascii(), c.is_ascii_alphabetic(), c.is_ascii_control(), c.eq_ignore_ascii_case(&d)]),
        c.to_ascii_uppercase().max(char::from(d as u8)) as u32,
        c.to_digit(radix).unwrap_or(99),
        char::from_digit(c as u32 % 40, radix).unwrap_or_default() as u32,
        std::char::from_u32(c as u32 + d as u32 % 2).map_or(0, u32::from),
        c as i8 as u32,
        len as u32,
        u32::from_le_bytes(bytes),
        mix(units[0] as u32, units[1] as u32),
        counted,
    ]
}

fn some_characters() -> Vec<(char, char)> {
    let edges = "\u{7ff}\u{800}\u{1680}\u{2005}\u{200b}\u{d7ff}\u{e000}\u{e001}\u{ffff}\u{10000}\u{10ffff}";
    let all = ('\0'..='\u{ff}').chain(edges.chars());
    all.flat_map(|c| [(c, '"'), (c, 'a'), (c, '\u{a2}')]).collect()
}

const GREETING: &str = "grüß dich";
const NAMES: [&str; 4] = ["zero", "", GREETING, "one"];

#[derive(Clone, Copy, PartialEq)]
#[device]
enum Token {
    Word(&'static str),
    Number(u32),
}

#[device]
fn token(n: u32) -> Token {
    if n < 80 { Token::Word(NAMES[n as usize % 4]) } else { Token::Number(n) }
}

#[device]
fn rank(word: &str) -> u32 {
    match word {
        "zero" | "one" => 1,
        "" => 2,
        GREETING => 3,
        _ => 4,
    }
}

#[device]
fn constants(a: u32, b: u32) -> [u32; 5] {
    let word = match token(a) {
        Token::Word(word) => word,
        Token::Number(_) => "a number",
    };
    [
        rank(word),
        (word.len() + concat!(stringify!(a + b), 1).len() + file!().len()) as u32,
        word.as_bytes().get(b as usize % 12).map_or(0, |&byte| byte as u32),
        bits([word.is_empty(), word == "one", word != NAMES[b as usize % 4], token(a) == token(b)]),
        bits([matches!(word.as_bytes(), b"zero" | b""), matches!(token(b), Token::Word("one"))]),
    ]
}

#[device]
fn properties(c: char, d: char) -> [u32; 4] {
    let start = c.max('\u{d7fc}');
    [
        bits([c.is_alphabetic(), c.is_numeric(), c.is_lowercase(), c.is_uppercase(), c.is_alphanumeric()]),
        (start..=char::MAX).step_by(2).take(4).fold(0, |record, c| mix(record, c as u32)),
        (d..=c).rev().nth(2).map_or(0, u32::from),
        (d..c).size_hint().0 as u32,
    ]
}

#[device]
fn spelled(chars: impl Iterator<Item = char>) -> u32 {
    chars.fold(0, |record, c| mix(record, c as u32))
}

#[device]
fn spellings(c: char) -> [u32; 6] {
    [
        spelled(c.to_lowercase()),
        spelled(c.to_uppercase().rev()),
        spelled(c.escape_unicode()),
        spelled(c.escape_default()),
        spelled(c.escape_debug()),
        spelled((c as u8).escape_ascii().map(char::from)),
    ]
}

#[kernel]
fn spell(chars: &[char], out: &mut [[u32; 6]]) {
    out[global_id().x] = spellings(chars[global_id().x]);
}

#[device]
fn digest(text: Option<&str>) -> u32 {
    text.map_or(0, |text| text.bytes().fold(1, |record, byte| mix(record, byte as u32)))
}

/// The text is the bytes of `packed` up to the first zero.
#[device]
fn strings(packed: u128, at: u128) -> [u32; 10] {
    let (bytes, at) = (packed.to_le_bytes(), at as usize);
    let text = match std::str::from_utf8(&bytes[..16 - packed.leading_zeros() as usize / 8]) {
        Ok(text) => text,
        Err(error) => return [mix(error.valid_up_to() as u32, error.error_len().unwrap_or(9) as u32); 10],
    };
    let (key, value) = text.split_once('=').unwrap_or(("", text));
    [
        text.char_indices().fold(0, |record, (index, c)| mix(mix(record, index as u32), c as u32)),
        text.char_indices().rev().nth(at).map_or(0, |(index, c)| mix(index as u32, c as u32)),
        digest(text.get(at..)),
        digest(text.is_char_boundary(at).then(|| &text[..at])),
        digest(Some(key.trim())),
        digest(value.trim_matches(['-', '+']).strip_suffix("€")),
        bits([
            key < value,
            text.starts_with(char::is_numeric),
            text.contains("ß="),
            text.ends_with(|c| c > 'z'),
        ]),
        text.rfind("2").unwrap_or(99) as u32,
        value.parse::<i8>().map_or(999, |number| number as u32),
        u32::from_str_radix(value, 16).unwrap_or(999),
    ]
}

fn packed_strings() -> Vec<(u128, u128)> {
    let valid = [
        "",
        "-",
        "+7",
        "-128",
        "-129",
        "128",
        "12x",
        "fF",
        "1ffffffff",
        " größ= -2€",
        "ß=😀2",
        "\u{2003}a =2",
    ];
    let invalid: [&[u8]; 7] = [
        b"a\x80",
        b"\xc1\xbf",
        b"\xe0\x9f\x80",
        b"\xed\xa0\x80",
        b"ab\xe2\x82",
        b"\xf0\x90\x80a",
        b"\xf4\x90\x80\x80",
    ];
    let pack = |bytes: &[u8]| bytes.iter().rfold(0, |packed, &byte| packed << 8 | byte as u128);
    valid
        .map(str::as_bytes)
        .into_iter()
        .chain(invalid)
        .flat_map(|bytes| (0..6).map(move |at| (pack(bytes), at)))
        .collect()
}

like_rust! {
    unicode_properties_and_ranges: properties, char => u32, some_characters();
    strings_are_decoded_searched_and_parsed: strings, u128 => u32, packed_strings();
    characters_and_their_methods: characters, char => u32, some_characters();
    strings_are_held_and_matched: constants, u32 => u32, small_pairs();
}

const LONG: &str = "Ein ziemlich langer Satz, für den die Wörter einer Meldung gewiß nicht reichen können.";

#[kernel]
fn complain(letters: &mut [char], mark: char, which: usize) {
    letters[0] = mark;
    let text = [GREETING, "", LONG][which];
    assert!(letters[1] == mark, "{:?} {mark:>2} {text:-<3}|", letters[1]);
}

#[kernel]
fn forge(codes: &[u32], letters: &mut [char]) {
    // SAFETY: none; what a device does with an invalid `char` must not reach the host.
    letters[global_id().x] = unsafe { std::mem::transmute::<[u32; 1], char>([codes[global_id().x]]) };
}

#[derive(Debug, PartialEq)]
#[device]
enum Parity {
    Even,
    Odd(u128),
}

#[kernel]
fn compare(n: u128, which: u32) {
    match which {
        0 => assert_eq!(n, 3),
        1 => assert_ne!(NAMES[0], "zero"),
        2 => assert_eq!(Parity::Odd(n), Parity::Even),
        _ => _ = &GREETING[..3],
    }
}

on_backends! {
    [cpu, emulator]

    fn cases_and_escapes(device: &Device) -> Result<()> {
        let chars: Vec<_> = ('\0'..'\u{400}').chain(('\u{400}'..=char::MAX).step_by(997)).chain("ﬃ𐐀".chars()).collect();
        let mut out = vec![[0; 6]; chars.len()];
        spell(&chars, &mut out).launch(device, chars.len())?;
        assert_rows(&chars, out.as_flattened(), &Vec::from_iter(chars.iter().map(|&c| spellings(c))));
        Ok(())
    }

    fn faults_show_what_they_can(device: &Device) -> Result<()> {
        let ends = ["18446744073709551616\n right: 3", "right: \"zero\"", "Odd(..)\n right: Even", "3 is not a char boundary"];
        for (which, end) in (0..).zip(ends) {
            let error = failure(compare(1 << 64, which).launch(device, 1));
            assert!(error.ends_with(end), "{error}");
        }
        Ok(())
    }
}

#[device]
fn all_of<'a>(parts: impl Iterator<Item = &'a str>) -> u32 {
    parts.fold(0, |record, part| part.bytes().map(u32::from).fold(mix(record, 0), mix))
}

#[device]
fn cut_in_parts(text: &str, most: usize) -> [u32; 16] {
    let mut both_ends = text.split_terminator(',');
    [
        all_of(text.split(',')),
        all_of(text.split(char::is_whitespace).rev()),
        all_of(text.split("")),
        all_of(text.rsplit("")),
        all_of(text.rsplit(",,")),
        all_of(text.splitn(most, [',', 'é'])),
        all_of(text.rsplitn(most, ',')),
        all_of(text.split_terminator(",,")),
        all_of(both_ends.next_back().into_iter().chain(both_ends)),
        all_of(text.split_whitespace()),
        all_of(text.split_whitespace().rev()),
        all_of(text.split_ascii_whitespace()),
        all_of(text.lines()),
        all_of(text.lines().rev()),
        text.trim_ascii().len() as u32,
        text.split_at_checked(most).map_or(99, |halves| halves.1.len() as u32),
    ]
}

on_backends! {
    [cpu, emulator]
    fn strings_are_cut_in_parts(device: &Device) -> Result<()> {
        #[kernel]
        fn each(text: &str, out: &mut [[u32; 16]]) {
            out[global_id().x] = cut_in_parts(text, global_id().x);
        }

        for text in ["", ",", "\n", "é,b,,,c,", " a\u{2003}b\t c\r\n\nd\r", "\r\nlast\n"] {
            let mut out = [[0; 16]; 4];
            each(text, &mut out).launch(device, 4)?;
            assert_eq!(out, std::array::from_fn(|most| cut_in_parts(text, most)), "{text:?}");
        }
        Ok(())
    }
}

on_every_backend! {
    fn messages_show_text(device: &Device) -> Result<()> {
        let cut = format!("{}…", &LONG[..LONG.floor_char_boundary(79)]);
        for (which, text) in [GREETING, "---", &cut].into_iter().enumerate() {
            let error = failure(complain(&mut ['a', '\n'], '€', which).launch(device, 1));
            assert!(error.ends_with(&format!(": '\\n'  € {text}|")), "{error}");
        }
        Ok(())
    }

    fn the_host_sees_only_valid_characters(device: &Device) -> Result<()> {
        let mut letters = ['?'; 4];
        forge(&[0x41, 0xd800, 0x11_0000, !0], &mut letters).launch(device, 4)?;
        // SAFETY: a `char` is four bytes. The read is volatile, since the compiler may assume a typed value valid.
        let codes = unsafe { letters.as_ptr().cast::<[u32; 4]>().read_volatile() };
        assert_eq!(codes, [0x41, 0xfffd, 0xfffd, 0xfffd]);
        Ok(())
    }
}
