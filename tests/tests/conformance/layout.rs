//! The host and the device agree on where every byte lies.

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Padded {
    small: u8,
    large: u64,
    medium: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C, align(16))]
struct Aligned {
    xyz: [f32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(transparent)]
struct Metres(f32);

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Mixed {
    flag: bool,
    aligned: Aligned,
    flags: [bool; 3],
    none: [u32; 0],
    padded: [Padded; 2],
    length: Metres,
    count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(i64)]
enum Mode {
    Off = -1,
    On = 1 << 40,
}

fn sample(n: u32) -> Mixed {
    let padded = Padded { small: n as u8, large: u64::from(n) << 40 | 1, medium: n as u16 * 500 };
    let (x, flags) = (n as f32, [n % 2 == 0, n % 3 == 0, true]);
    let aligned = Aligned { xyz: [x, x + 0.5, -x] };
    Mixed {
        flag: n > 50,
        aligned,
        flags,
        none: [],
        padded: [padded; 2],
        length: Metres(x),
        count: n as usize,
    }
}

#[device]
fn touch_every_field(mut a: Mixed, b: Mixed) -> [Mixed; 2] {
    a.flag = !b.flags[0];
    a.flags[1] = b.flag;
    a.aligned.xyz[2] += b.aligned.xyz[1];
    a.padded[1] = Padded { small: b.padded[0].small + 1, large: b.padded[1].large + 2, ..a.padded[0] };
    a.length.0 += b.length.0;
    a.count += b.padded[1].medium as usize + b.none.len();
    [a, b]
}

like_rust! {
    nested_and_aligned: touch_every_field, Mixed => Mixed,
        small_pairs().into_iter().map(|(a, b)| (sample(a), sample(b))).collect();
}

#[kernel]
fn in_place(records: &mut [Padded], triples: &mut [[f32; 3]], flags: &mut [bool]) {
    let i = global_id().x;
    records[i].small += 1;
    records[i].large += records[i].medium as u64;
    triples[i][i % 3] = i as f32;
    flags[i] = !flags[i];
}

#[kernel]
fn arguments(a: u8, b: f64, c: i16, d: u64, e: bool, f: [f32; 3], g: Mixed, mode: Mode, out: &mut [f64]) {
    out[0] = a as f64;
    out[1] = b;
    out[2] = c as f64;
    out[3] = d as f64;
    out[4] = if e { f[2] as f64 } else { f[0] as f64 };
    out[5] = g.padded[1].medium as f64 + g.aligned.xyz[1] as f64;
    out[6] = mode as i64 as f64;
}

#[kernel]
fn large_argument(table: [u32; 2000], mut own: [u8; 3], out: &mut [u32]) {
    let i = global_id().x;
    own[i % 3] += 1;
    out[i] = table[i * 40] + (own[0] + own[1] + own[2]) as u32;
}

on_every_backend! {
    fn neighbours_in_slices(device: &Device) -> Result<()> {
        let mut records: Vec<Padded> = (0..45).map(|n| sample(n).padded[0]).collect();
        let before = records.clone();
        let (mut triples, mut flags) = ([[-1.0; 3]; 45], [true, false, false].repeat(15));
        in_place(&mut records, &mut triples, &mut flags).launch(device, 45)?;
        for (i, Padded { small, large, medium }) in before.into_iter().enumerate() {
            assert_eq!(records[i], Padded { small: small + 1, large: large + u64::from(medium), medium });
            assert_eq!(triples[i], std::array::from_fn(|k| if k == i % 3 { i as f32 } else { -1.0 }));
            assert_eq!(flags[i], i % 3 != 0);
        }
        Ok(())
    }

    fn arguments_of_mixed_sizes(device: &Device) -> Result<()> {
        for (flag, mode, picked) in [(true, Mode::On, 3.0), (false, Mode::Off, 1.0)] {
            let mut out = [0.0; 7];
            arguments(200, 0.1, -300, 1 << 50, flag, [1.0, 2.0, 3.0], sample(7), mode, &mut out)
                .launch(device, 1)?;
            assert_eq!(out, [200.0, 0.1, -300.0, 2f64.powi(50), picked, 3507.5, mode as i64 as f64]);
        }
        Ok(())
    }

    fn an_argument_larger_than_the_parameter_space(device: &Device) -> Result<()> {
        let mut out = [0; 50];
        large_argument(std::array::from_fn(|k| k as u32), [1, 2, 3], &mut out).launch(device, 50)?;
        assert_eq!(out, std::array::from_fn(|i| i as u32 * 40 + 7));
        Ok(())
    }
}
