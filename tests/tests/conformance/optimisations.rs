//! The patterns that the compiler rewrites for speed, beside some that only look like them.

use crate::support::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Stack {
    items: [u32; 40],
    len: usize,
}

#[device]
fn pushed(mut stack: Stack, item: u32) -> Stack {
    stack.items[stack.len % 40] = item;
    Stack { len: stack.len + 1, ..stack }
}

#[device]
fn moves(a: u32, b: u32) -> [u32; 4] {
    let (i, j) = (a as usize % 40, b as usize % 40);
    let first = Stack { items: std::array::from_fn(|k| a + k as u32), len: j };
    let (mut stack, mut before) = (first, first);
    for item in 0..a % 5 {
        before = stack;
        stack = pushed(stack, item);
    }
    let mut chosen = if a < b { Some(stack.items) } else { None }.unwrap_or(before.items);
    std::mem::swap(&mut chosen[i], &mut before.items[j]);
    [first.items[j], stack.items[j], before.items[j], chosen.into_iter().fold(0, mix)]
}

#[device]
fn searches(a: u32, b: u32) -> [u32; 3] {
    let mut sorted = [a, b, 50, a ^ b, a % 7];
    for end in 1..5 {
        for k in (0..end).rev() {
            if sorted[k] <= sorted[k + 1] {
                break;
            }
            sorted.swap(k, k + 1);
        }
    }
    let mut record = 0;
    for (k, n) in (0..40 + b).zip(3..).filter(|&(k, _)| (k + a) % 3 == 0).take_while(|&(k, _)| k < a) {
        record = mix(record, k + n);
    }
    let halved = a.checked_sub(b).filter(|rest| rest % 2 == 0).and_then(|rest| sorted.get(rest as usize / 2));
    [sorted.into_iter().fold(0, mix), record, halved.map_or(1000, |&n| n)]
}

like_rust! {
    a_moved_array_is_a_value_of_its_own: moves;
    loops_and_tags_that_end_early: searches;
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Record {
    weight: f64,
    id: u32,
    small: i16,
    bytes: [i8; 5],
}

#[device]
fn digest(record: Record) -> u32 {
    let start = mix(record.weight as u32 ^ record.id, record.small as u32);
    record.bytes.iter().fold(start, |digest, &byte| mix(digest, byte as u32))
}

#[device]
fn smoothed(bytes: &[u8], i: usize) -> u8 {
    ((bytes[i] as u32 + 3 * bytes[i + 1].max(40) as u32 + bytes[i + 2] as u32) / 5) as u8
}

#[kernel]
fn survey(bytes: &[u8], records: &[Record], digests: &mut [u32], counts: &mut [i32]) {
    let (i, byte) = (global_id().x, bytes[global_id().x] as usize);
    digests[i] = digest(records[byte]);
    atomic_add(&mut counts[byte % 20], byte as i32 - 200);
}

#[kernel]
fn smooth(bytes: &[u8], out: &mut [u8]) {
    out[global_id().x] = smoothed(bytes, global_id().x);
}

on_backends! { [cpu]
    /// The launch is large enough for its checks to be proved, and for each piece to count by itself.
    fn bytes_records_and_counters(device: &Device) -> Result<()> {
        const THREADS: usize = 20_003;
        let bytes: Vec<u8> = noise().take(THREADS + 2).map(|z| z as u8).collect();
        let record = |z: u64| Record {
            weight: (z >> 40) as f64,
            id: z as u32,
            small: (z >> 9) as i16,
            bytes: [0, 7, 21, 35, 56].map(|shift| (z >> shift) as i8),
        };
        let records: Vec<_> = noise().take(256).map(record).collect();
        let (mut digests, mut counts, mut out) = (vec![0; THREADS], [7; 20], vec![0; THREADS]);
        survey(&bytes, &records, &mut digests, &mut counts).launch(device, THREADS)?;
        smooth(&bytes, &mut out).launch(device, THREADS)?;

        let mut expected = [7; 20];
        bytes[..THREADS].iter().for_each(|&byte| expected[byte as usize % 20] += byte as i32 - 200);
        assert_eq!(counts, expected);
        assert_same(&digests, &Vec::from_iter(bytes[..THREADS].iter().map(|&byte| digest(records[byte as usize]))));
        assert_same(&out, &Vec::from_iter((0..THREADS).map(|i| smoothed(&bytes, i))));
        Ok(())
    }
}
