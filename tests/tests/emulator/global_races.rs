//! Races on a kernel's arguments.

use gpu_runtime::{View2Mut, atomic_load};

use crate::*;

#[kernel]
fn total(fixed: bool, sum: &mut f32) {
    if fixed {
        atomic_add(sum, 1.0);
    } else {
        *sum += 1.0; // !
    }
}

#[test]
fn a_sum_has_no_atomic() {
    finds_race(&["kernel `total`", "`*sum`", "atomic_add"], |fixed, device| {
        total(fixed, &mut 0.0).launch(device, 100)
    });
}

#[kernel]
fn wrong_index(fixed: bool, out: &mut [usize]) {
    let i = if fixed { global_id().x } else { thread_idx().x };
    out[i] = global_id().x; // !
}

#[test]
fn blocks_write_the_same_elements() {
    finds_race(&["`out[0]`", "thread 0 of block 0", "thread 0 of block 1", "of its own"], |fixed, device| {
        wrong_index(fixed, &mut [0; 64]).launch(device, Grid::new(2, 32))
    });
}

#[kernel]
fn smooth(fixed: bool, before: &[f32], cells: &mut [f32]) {
    let i = global_id().x;
    let right = if fixed { before[i + 1] } else { cells[i + 1] }; // !
    cells[i] = right; // !
}

#[test]
fn a_stencil_works_in_place_even_if_no_value_changes() {
    finds_race(&["`cells[1]`"], |fixed, device| smooth(fixed, &[0.0; 9], &mut [0.0; 9]).launch(device, 8));
}

#[kernel]
fn transpose(fixed: bool, mut matrix: View2Mut<u32>) {
    let (row, column) = (global_id().y, global_id().x);
    if row < column || !fixed {
        let mirrored = matrix[[column, row]]; // !
        matrix[[column, row]] = matrix[[row, column]]; // !
        matrix[[row, column]] = mirrored; // !
    }
}

#[test]
fn both_threads_of_a_pair_swap() {
    finds_race(&["`matrix[[0, 1]]`"], |fixed, device| {
        transpose(fixed, &mut [[0; 4]; 4]).launch(device, (4, 4))
    });
}

#[kernel]
fn neighbours(fixed: bool, cells: &mut [usize], out: &mut [usize]) {
    let i = global_id().x;
    cells[i] = i; // !
    sync_threads();
    out[i] = cells[if fixed { i ^ 1 } else { i ^ 8 }]; // !
}

#[test]
fn a_barrier_is_trusted_across_blocks() {
    finds_race(&["`cells[8]`", "block 0 reads", "block 1 writes", "two launches"], |fixed, device| {
        neighbours(fixed, &mut [0; 16], &mut [0; 16]).launch(device, Grid::new(2, 8))
    });
}

#[kernel]
fn maximum(fixed: bool, best: &mut [u32]) {
    let value = global_id().x as u32 + 1;
    let seen = if fixed { atomic_load(&best[0]) } else { best[0] }; // !
    if value > seen {
        atomic_max(&mut best[0], value); // !
    }
}

#[test]
fn a_plain_read_peeks_at_an_atomic() {
    finds_race(&["writes it atomically", "both accesses atomic"], |fixed, device| {
        maximum(fixed, &mut [0]).launch(device, 10)
    });
}

#[kernel]
fn set_bits(fixed: bool, bits: &mut [u8]) {
    let i = global_id().x;
    bits[if fixed { i } else { i / 8 }] |= 1 << (i % 8); // !
}

#[test]
fn threads_share_a_byte_but_not_a_word() {
    finds_race(&["`bits[0]`"], |fixed, device| set_bits(fixed, &mut [0; 16]).launch(device, 16));
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Record {
    wide: u64,
    narrow: u16,
    flag: bool,
}

#[kernel]
fn fields(fixed: bool, records: &mut [Record]) {
    let record = &mut records[global_id().x / 3];
    match global_id().x % 3 {
        0 => record.wide = 1,
        1 => record.narrow = 2, // !
        _ if fixed => record.flag = true,
        _ => *record = Record { wide: 1, narrow: 3, flag: true }, // !
    }
}

#[test]
fn a_whole_struct_is_written_for_one_field() {
    finds_race(&["bytes 8..10 of `records[0]`"], |fixed, device| {
        fields(fixed, &mut [Record { wide: 0, narrow: 0, flag: false }; 200]).launch(device, 600)
    });
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C, u8)]
enum Either {
    Word(u32),
    Bytes([u8; 4]),
}

#[kernel]
fn variants(fixed: bool, cell: &mut Either) {
    if global_id().x == 0 {
        *cell = Either::Word(0x0707_0707); // !
    } else {
        *cell = if fixed { Either::Word(0x0707_0707) } else { Either::Bytes([7; 4]) }; // !
    }
    sync_threads();
    if thread_idx().x == 0 {
        *cell = Either::Bytes([0; 4]);
    }
    sync_threads();
    if let Either::Bytes(bytes) = cell {
        bytes[thread_idx().x] = 1;
    }
}

#[test]
fn variants_share_bytes() {
    finds_race(&["bytes 0..1 of `*cell`"], |fixed, device| {
        variants(fixed, &mut Either::Word(0)).launch(device, Grid::new(1, 4))
    });
}

#[kernel]
fn found(fixed: bool, values: &[u32], answer: &mut usize) {
    if values[global_id().x] == 7 {
        *answer = if fixed { 1 } else { global_id().x }; // !
    }
}

#[test]
fn only_writes_of_one_value_are_accepted() {
    finds_race(&["`*answer`", "thread 1 of", "thread 3 of"], |fixed, device| {
        found(fixed, &[0, 7, 0, 7, 7, 7], &mut 0).launch(device, 6)
    });
}

#[kernel]
fn claim(fixed: bool, flag: &mut u32, before: &mut u32) {
    if global_id().x == 0 && !fixed {
        *before = *flag;
    }
    *flag = 1; // !
}

#[test]
fn a_read_counts_though_the_writes_agree() {
    finds_race(&["`*flag`", "updates it"], |fixed, device| claim(fixed, &mut 0, &mut 0).launch(device, 4));
}

#[kernel]
fn chunks(fixed: bool, out: &mut [usize]) {
    let i = global_id().x;
    out[i * 300..i * 300 + if fixed { 300 } else { 301 }].fill(i); // !
}

#[test]
fn chunks_overlap_by_one() {
    finds_race(&["`out[300]`"], |fixed, device| chunks(fixed, &mut [0; 1201]).launch(device, 4));
}

#[kernel]
fn unchecked(fixed: bool, out: &mut [u32]) {
    let i = global_id().x;
    if i < out.len() || !fixed {
        // SAFETY: the index is in range when fixed, and otherwise the emulator stops the thread.
        unsafe { *out.get_unchecked_mut(i) = 1 }; // !
    }
}

#[test]
fn an_unchecked_index_is_out_of_range() {
    finds(FaultKind::OutOfBounds, &["10"], |fixed, device| unchecked(fixed, &mut [0; 10]).launch(device, 16));
}
