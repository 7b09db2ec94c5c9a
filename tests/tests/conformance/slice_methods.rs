//! The methods that search, sort, cut and rearrange slices, and see them as arrays.

use std::{
    array,
    cmp::{self, Reverse},
    convert::identity,
    hint, mem,
    slice::{self, GetDisjointMutError},
};

use crate::support::*;

/// Records the elements and where they end.
#[device]
fn digest(record: u32, slice: &[u32]) -> u32 {
    slice.iter().fold(mix(record, 1000), |record, &n| mix(record, n))
}

/// Seven digits below 4.
#[device]
fn digits(a: u32, b: u32) -> [u32; 7] {
    std::array::from_fn(|i| (mix(a, b).wrapping_mul(0x9e37_79b9) >> (4 * i + 3)) % 4)
}

#[device]
fn position(found: std::result::Result<usize, usize>) -> u32 {
    found.unwrap_or_else(|index| 100 + index) as u32
}

#[device]
fn searches(a: u32, b: u32) -> [u32; 7] {
    let mut all = digits(a, b);
    let slice = &mut all[..a as usize % 8];
    // Even in a slice that is not sorted, the answer is the host's.
    let unsorted = position(slice.binary_search_by(|n| (b % 4).cmp(n)));
    let was_sorted = slice.is_sorted() as u32 + 2 * slice.is_sorted_by_key(|n| n / 3) as u32;
    slice.sort_unstable();
    [
        unsorted,
        was_sorted + 4 * slice.is_sorted_by(|a, b| a < b) as u32,
        digest(0, slice),
        position(slice.binary_search(&(b % 5))),
        position(slice.binary_search_by_key(&(b % 3), |n| n / 2)),
        slice.partition_point(|&n| n < b % 5) as u32,
        slice.starts_with(&[0, 1]) as u32 + 2 * slice.ends_with(&[3, 3]) as u32,
    ]
}

#[device]
fn rearranges(a: u32, b: u32) -> [u32; 6] {
    let (mut x, mut y, mut count) = ([a, b, 2, 3, 4, 5, 6], [0; 3], b);
    let (i, j) = (a as usize % 8, b as usize % 5);
    x.rotate_left(i);
    x[1..].rotate_right(j);
    x.copy_within(i / 2..=i / 2 + 2, j);
    y.fill_with(|| {
        count += 2;
        count
    });
    y.swap_with_slice(&mut x[j..j + 3]);
    y[..2].clone_from_slice(&x[5..]);
    let points = match x.get_disjoint_mut([i, j]) {
        Ok([p, q]) => std::mem::replace(p, *q),
        Err(error) => 1000 + (error == GetDisjointMutError::OverlappingIndices) as u32,
    };
    let ranges = x.get_disjoint_mut([i..=3, j..=5]).map_or_else(|error| error as u32, |[p, _]| digest(0, p));
    let mut rest = &mut x[..i];
    if let (Some(first), Some(last)) = (rest.split_off_first_mut(), rest.split_off_last_mut()) {
        *first += *last;
    }
    let mut rest = &*rest;
    let taken = digest(digest(0, rest.split_off(j..).unwrap_or(&[9])), rest.split_off(..1).unwrap_or(&[]));
    [points, ranges, taken, digest(0, rest), digest(0, &x), digest(0, &y)]
}

#[device]
fn arrays(a: u32, b: u32) -> [u32; 10] {
    let mut all = digits(a, b);
    let slice = &mut all[b as usize % 8..];
    for [p, q] in slice.as_chunks_mut().0 {
        *p += 2 * *q;
    }
    if let Some((_, [p, _, q])) = slice.split_last_chunk_mut() {
        *q += *p;
    }
    let ((triples, tail), (head, pairs)) = (slice.as_chunks::<3>(), slice.as_rchunks::<2>());
    let mut grid = [[a, b], [b, 7]];
    grid.as_flattened_mut()[a as usize % 4] += 1;
    *grid.each_mut()[b as usize % 2] = [1, 2];
    [
        triples.iter().fold(digest(0, tail), |record, triple| digest(record, triple)),
        digest(digest(0, head), pairs.as_flattened()),
        slice.first_chunk().map_or(0, |&[p, q]| p + 10 * q),
        slice.last_chunk::<3>().map_or(0, |chunk| digest(0, chunk)),
        slice.split_first_chunk::<2>().map_or(0, |(chunk, rest)| digest(chunk[1], rest)),
        slice.as_array::<4>().map_or(0, |array| array[3] + 1),
        slice.array_windows().fold(0, |record, [p, q]| mix(record, p * q)),
        slice.split_at_checked(a as usize % 5).map_or(0, |(_, back)| digest(0, back)),
        digest(0, slice.strip_prefix(&[0]).or(slice.strip_suffix(&[3])).unwrap_or(&[9])),
        digest(0, &grid.each_ref().map(|row| row[0] * row[1])),
    ]
}

#[device]
fn cuts(a: u32, b: u32) -> [u32; 8] {
    let mut all = digits(a, b);
    let (slice, count) = (&mut all[..a as usize % 8], b as usize % 4);
    for piece in slice.split_inclusive_mut(|&n| n == 2) {
        piece[0] ^= 1;
    }
    slice.rchunks_exact_mut(3).into_remainder().reverse();
    [
        slice.split(|&n| n == 0).fold(0, digest),
        slice.rsplit(|&n| n == 0).fold(0, digest),
        slice.split_inclusive(|&n| n == 1).rev().fold(0, digest),
        slice.splitn(count, |&n| n < 2).fold(0, digest),
        slice.rsplitn(count, |&n| n < 2).fold(0, digest),
        slice.chunk_by(|p, q| p <= q).fold(0, digest),
        slice.chunk_by(|p, q| p < q).next_back().map_or(0, |last| digest(0, last)),
        slice.rchunks(count + 1).fold(digest(0, slice.rchunks_exact(2).remainder()), digest),
    ]
}

#[device]
fn options_and_bytes(a: u32, b: u32) -> [u32; 8] {
    let (mut x, mut y) = (a.checked_sub(b), if a % 2 == 0 { Ok(a) } else { Err(b) });
    for n in x.iter_mut().chain(&mut y) {
        *n += 1;
    }
    let (p, q) = x.zip(y.ok()).unzip();
    let mut text = [a, b, a + b, a / 3].map(|n| b" aZ\n\xff"[n as usize % 5]);
    let before = text;
    text[1..].make_ascii_uppercase();
    let mut rest = before.iter();
    rest.nth(b as usize % 3);
    [
        digest(0, x.as_slice()),
        y.iter().chain(&x).copied().chain(p).chain(y).fold(q.unwrap_or(0), mix),
        x.map(|_| y).transpose().map_or(1, |n| n.unwrap_or(2)),
        x.take_if(|n| *n > 9).unwrap_or(0) + 100 * *x.get_or_insert_default(),
        u32::from_le_bytes(text),
        text.is_ascii() as u32 + 2 * text[..2].eq_ignore_ascii_case(b"Az") as u32,
        (text.trim_ascii().len() + 10 * text.trim_ascii_start().len()) as u32,
        rest.as_slice().iter().fold(0, |record, &byte| mix(record, byte as u32)),
    ]
}

#[device]
fn conversions_and_functions(a: u32, b: u32) -> [u32; 12] {
    let mut all = digits(a, b);
    if let Ok([p, q]) = <&mut [u32; 2]>::try_from(&mut all[a as usize % 4..3]) {
        *p += 2 * *q;
    }
    let slice = &all[..b as usize % 4];
    let pair: [u32; 2] = slice.try_into().unwrap_or((a, b).into());
    let (p, q) = pair.into();
    let (mut lone, mut rest) = (a, all.into_iter());
    slice::from_mut(&mut lone)[0] += array::from_ref(&b)[0];
    rest.nth(b as usize % 9);
    [
        mix(p, q),
        <&[u32; 3]>::try_from(slice).map_or(0, |three| three[2] + 1),
        Option::from(a).map_or(0, identity),
        digest(lone, rest.as_slice()),
        digest(0, &array::repeat::<_, 3>(hint::black_box(a))),
        (mem::size_of_val(slice) + 100 * mem::size_of_val(&all) + mem::align_of_val(&(1u8, 2u16))) as u32,
        (mem::discriminant(&a.checked_sub(b)) == mem::discriminant(&Some(1))) as u32,
        cmp::min_by(a, b, |p, q| (p % 3).cmp(&(q % 3)))
            + 100 * cmp::max_by(a, b, |p, q| (p % 3).cmp(&(q % 3))),
        cmp::min_by_key(a, b, |n| n % 3) + 100 * cmp::max_by_key(a, b, |n| n % 3),
        hint::select_unpredictable(a < b, a, 7),
        slice.splitn(a as usize % 5, |_| true).size_hint().1.unwrap_or(99) as u32,
        slice.chunk_by(|p, q| p == q).size_hint().0 as u32,
    ]
}

like_rust! {
    slices_convert_and_functions_apply: conversions_and_functions;
    searches_end_where_the_hosts_do: searches;
    elements_move_within_a_slice: rearranges;
    parts_of_a_slice_are_arrays: arrays;
    closures_cut_slices: cuts;
    options_and_bytes_are_slices: options_and_bytes;
}

on_every_backend! {
    fn buffers_are_sorted_stably(device: &Device) -> Result<()> {
        #[kernel]
        fn sort_rows(rows: &mut [[[u16; 2]; 170]]) {
            let i = global_id().x;
            rows[i][..i * i / 9].sort_by_key(|&[key, _]| Reverse(key));
        }

        let mut keys = noise();
        let row = |i: u64| std::array::from_fn(|at| [(keys.next().unwrap() % (1 + i % 7 * 9)) as u16, at as u16]);
        let mut rows: Vec<[_; 170]> = (0..40).map(row).collect();
        let mut expected = rows.clone();
        for (i, row) in expected.iter_mut().enumerate() {
            row[..i * i / 9].sort_by_key(|&[key, _]| Reverse(key));
        }
        sort_rows(&mut rows).launch(device, 40)?;
        assert_same(&rows, &expected);
        Ok(())
    }
}

/// Equal keys stay in the host's order in up to 20 elements, and in up to 16 for a selection.
#[device]
fn unstable(a: u32, b: u32) -> [u32; 4] {
    let fresh: [u32; 20] = std::array::from_fn(|i| mix(a, b + i as u32).wrapping_mul(0x9e37_79b9) >> 25);
    let (mut by_key, mut erratic, mut selected) = (fresh, fresh, fresh);
    by_key[a as usize % 3..].sort_unstable_by_key(|n| n % 4);
    erratic.sort_unstable_by(|p, q| (p % 5).cmp(&(q % 3)));
    let (low, nth, high) = selected[..16].select_nth_unstable_by_key(b as usize % 16, |n| n % 4);
    let mut long = fresh;
    [digest(0, &by_key), digest(0, &erratic), digest(digest(*nth, low), high), *long.select_nth_unstable(9).1]
}

like_rust! {
    short_unstable_sorts_agree_with_the_host: unstable, u32 => u32, small_pairs().split_off(250);
}
