//! What crosses to a kernel: types without a `#[repr]`, and those that hold slices.

use std::{marker::PhantomData, ops::Range};

use gpu_runtime::{ConstantSlice, SharedSlice, View2, View2Mut, View3, View3Mut, argument};

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
struct Metres;

/// rustc reorders its fields.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
struct Loose<U> {
    small: u8,
    pair: (u16, u64, bool),
    unit: Metres,
    tag: PhantomData<U>,
    medium: u32,
}

#[device]
fn stir(a: Loose<Metres>, b: &Loose<Metres>, by: (u8, u32)) -> Loose<Metres> {
    let pair = (a.pair.0 ^ b.pair.0, a.pair.1 + u64::from(b.medium), a.pair.2 != b.pair.2);
    Loose { small: a.small ^ by.0, pair, medium: b.medium + by.1, ..a }
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
enum Shape {
    Point,
    Circle(f32),
    Rectangle { sides: [u16; 2], filled: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
enum Level {
    Low = 3,
    High = -9,
}

/// Its `#[repr]` does not give it the host's layout, since its field has none.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(u8)]
enum Wrapped {
    Number(u64),
    Maybe(Option<bool>),
}

/// The host keeps several of these tags in niches.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
struct Record {
    small: u8,
    shape: Option<Shape>,
    outcomes: [Result<(u8, u32), Level>; 2],
    wrapped: Wrapped,
}

fn record(n: u32) -> Record {
    let rectangle = Shape::Rectangle { sides: [n as u16, 7], filled: n % 3 == 0 };
    let shape = [None, Some(Shape::Point), Some(Shape::Circle(n as f32)), Some(rectangle)][n as usize % 4];
    let outcome = |k: u32| [Ok((k as u8, k * 1000)), Err(Level::Low), Err(Level::High)][k as usize % 3];
    let wrapped =
        [Wrapped::Number(u64::from(n) << 33), Wrapped::Maybe(None), Wrapped::Maybe(Some(n % 2 == 0))];
    Record {
        small: n as u8,
        shape,
        outcomes: [outcome(n), outcome(n / 3)],
        wrapped: wrapped[n as usize / 4 % 3],
    }
}

#[device]
fn revise(record: &mut Record, neighbour: &Record, defaults: Record, scale: &Option<f32>) {
    match &mut record.shape {
        Some(Shape::Circle(radius)) => *radius *= scale.unwrap_or(1.0),
        Some(Shape::Rectangle { sides, filled }) => (sides[1], *filled) = (sides[0], !*filled),
        Some(Shape::Point) => record.shape = None,
        None => record.shape = defaults.shape,
    }
    record.outcomes[usize::from(record.small % 2)] = neighbour.outcomes[1];
    if record.wrapped == Wrapped::Maybe(None) {
        record.wrapped = neighbour.wrapped;
    }
}

#[device]
struct Rows<'a, 'b, T> {
    starts: &'a [u32],
    values: &'b [T],
}

#[device]
enum Weights<'a> {
    Equal,
    Single(&'a u32),
    Each { weights: &'a [u32], shift: u8 },
}

#[device]
struct Job<'a> {
    rows: Rows<'a, 'a, Option<u32>>,
    weights: Weights<'a>,
    range: Range<usize>,
    sums: &'a mut [u32],
    odd: Option<&'a mut [bool]>,
}

#[device]
fn sum_row(job: &mut Job<'_>, row: usize) {
    let Rows { starts, values } = job.rows;
    let weight = match job.weights {
        Weights::Equal => 1,
        Weights::Single(weight) => *weight,
        Weights::Each { weights, shift } => weights[row] << shift,
    };
    if job.range.contains(&row) {
        for value in &values[starts[row] as usize..starts[row + 1] as usize] {
            job.sums[row] += value.unwrap_or(100) * weight;
        }
    }
    if let Some(odd) = &mut job.odd {
        odd[row] = job.sums[row] % 2 == 1;
    }
}

#[kernel]
fn sum_rows(mut job: Job<'_>) {
    sum_row(&mut job, global_id().x);
}

const STARTS: [u32; 5] = [0, 2, 2, 5, 6];
const VALUES: [Option<u32>; 6] = [Some(1), Some(2), None, Some(4), Some(5), Some(7)];

#[device]
struct Recipe {
    steps: std::ops::RangeInclusive<u8>,
    gains: [u32; 3],
    mode: Seasoning,
}

#[device]
enum Seasoning {
    Plain,
    Offset(u32),
}

#[kernel]
fn apply(settings: &Recipe, extra: &Seasoning, out: &mut [u32]) {
    let offset = |mode: &Seasoning| if let Seasoning::Offset(by) = mode { *by } else { 0 };
    let (i, sum) = (global_id().x, settings.steps.clone().map(u32::from).sum::<u32>());
    out[i] = sum * settings.gains[i] + offset(&settings.mode) + offset(extra);
}

on_every_backend! {
    fn a_type_behind_a_reference_need_not_be_copy(device: &Device) -> Result<()> {
        let mut settings = Recipe { steps: 254..=255, gains: [1, 0, 2], mode: Seasoning::Offset(1) };
        let mut out = [0; 3];
        apply(&settings, &Seasoning::Plain, &mut out).launch(device, 3)?;
        assert_eq!(out, [510, 1, 1019]);
        assert_eq!(settings.steps.nth(1), Some(255));
        apply(&settings, &Seasoning::Offset(5), &mut out).launch(device, 3)?;
        assert_eq!(out, [6; 3]);
        Ok(())
    }

    fn a_reference_implies_the_bound_that_it_needs(device: &Device) -> Result<()> {
        #[kernel]
        fn widen<F: Into<T> + Copy, T>(from: &F, to: &mut T) {
            *to = (*from).into();
        }

        let mut wide = 0u64;
        widen(&7u8, &mut wide).launch(device, 1)?;
        assert_eq!(wide, 7);
        Ok(())
    }

    fn structs_and_tuples_need_no_repr(device: &Device) -> Result<()> {
        #[device]
        trait Unit {
            type Step;
        }

        #[device]
        impl Unit for Metres {
            type Step = (u8, u32);
        }

        #[device]
        #[derive(Clone, Copy)]
        struct By<U: Unit>(U::Step);

        #[kernel]
        fn each(values: &mut [(Loose<Metres>, ())], other: Loose<Metres>, By(by): By<Metres>, _unit: Metres) {
            let (tile, i) = (shared::<[Loose<Metres>; 4]>(), thread_idx().x);
            tile[i] = values[i].0;
            sync_threads();
            values[i].0 = stir(other, &tile[3 - i], by);
        }

        let loose = |n: u8| {
            let pair = (u16::from(n) * 300, u64::from(n) << 40, n % 2 == 0);
            Loose { small: n, pair, unit: Metres, tag: PhantomData, medium: u32::from(n) << 20 }
        };
        let mut values = [1, 2, 3, 4].map(|n| (loose(n), ()));
        each(&mut values, loose(9), By((5, 6)), Metres).launch(device, Grid::new(1, 4))?;
        assert_eq!(values, [4, 3, 2, 1].map(|n| (stir(loose(9), &loose(n), (5, 6)), ())));
        Ok(())
    }

    fn enums_need_no_repr(device: &Device) -> Result<()> {
        #[kernel]
        fn each(records: &mut [Record], defaults: Record, scale: &Option<f32>, last: &mut Option<Shape>) {
            let (tile, i) = (shared::<[Record; 36]>(), thread_idx().x);
            tile[i] = records[i];
            sync_threads();
            revise(&mut records[i], &tile[(i + 5) % 36], defaults, scale);
            if i == 35 {
                *last = records[i].shape;
            }
        }

        let before: Vec<_> = (0..36).map(record).collect();
        for (defaults, scale) in [(record(6), Some(0.5)), (record(3), None)] {
            let mut expected = before.clone();
            (0..36).for_each(|i| revise(&mut expected[i], &before[(i + 5) % 36], defaults, &scale));

            let (mut on_host, mut last) = (before.clone(), None);
            each(&mut on_host, defaults, &scale, &mut last).launch(device, Grid::new(1, 36))?;
            assert_eq!((&on_host, last), (&expected, expected[35].shape));

            let (mut buffer, mut last) = (device.upload(&before)?, device.upload_value(None)?);
            each(&mut buffer, defaults, &scale, &mut last).launch(device, Grid::new(1, 36))?;
            assert_eq!((&buffer.to_vec()?, last.get()?), (&expected, expected[35].shape));
            buffer.view_mut(3..5)?.fill(defaults)?;
            assert_eq!(buffer.view(2..6)?.to_vec()?, [expected[2], defaults, defaults, expected[5]]);
        }
        // No variant has the tag 0.
        assert_eq!(device.zeros::<(Level, Option<u8>)>(1)?.to_vec()?, [(Level::Low, None)]);
        Ok(())
    }

    fn structs_and_enums_of_slices(device: &Device) -> Result<()> {
        let rows = || Rows { starts: &STARTS, values: &VALUES };
        let weights = || [Weights::Equal, Weights::Single(&3), Weights::Each { weights: &[1, 2, 3, 4], shift: 2 }];
        for (case, (here, there)) in weights().into_iter().zip(weights()).enumerate() {
            let [mut expected, mut got] = [([10; 4], [false; 4]); 2];
            let odd = (case != 1).then_some(&mut expected.1[..]);
            let mut job = Job { rows: rows(), weights: here, range: case..4, sums: &mut expected.0, odd };
            (0..4).for_each(|row| sum_row(&mut job, row));

            let odd = (case != 1).then_some(&mut got.1[..]);
            let job = Job { rows: rows(), weights: there, range: case..4, sums: &mut got.0, odd };
            sum_rows(job).launch(device, Grid::per_element())?;
            assert_eq!(got, expected, "case {case}");
        }
        Ok(())
    }

    fn buffers_as_fields(device: &Device) -> Result<()> {
        let (starts, values, weights) = (device.upload(&STARTS)?, device.upload(&VALUES)?, device.upload(&[9, 1, 2, 3, 4])?);
        let (mut sums, mut odd, stream) = (device.zeros(4)?, [false; 4], device.stream()?);
        let job = argument!(Job {
            odd: None,
            rows: Rows { values: &values, starts: &starts },
            weights: argument!(Weights::Each { weights: weights.view(1..)?, shift: 1 }),
            range: 0..3,
            sums: &mut sums,
        });
        sum_rows(job).enqueue(&stream, Grid::per_element())?;
        assert_eq!(sums.to_vec()?, [6, 0, 654, 0]);

        let rows = Rows { starts: &STARTS, values: &VALUES };
        let job = argument!(Job { rows, weights: Weights::Equal, range: 2..4, sums: &mut sums, odd: Some(&mut odd) });
        let error = failure(sum_rows(job).enqueue(&stream, 4));
        assert!(error.contains("argument `job.rows.starts` of kernel `sum_rows` is host memory"), "{error}");

        let job = argument!(Job {
            rows: Rows { starts: &STARTS, values: &values },
            weights: Weights::Single(&1),
            range: 2..4,
            sums: &mut sums,
            odd: Some(&mut odd),
        });
        sum_rows(job).launch(device, 4)?;
        assert_eq!((sums.to_vec()?, odd), (vec![6, 0, 763, 7], [false, false, true, true]));
        Ok(())
    }

    fn other_types_that_borrow(device: &Device) -> Result<()> {
        #[device]
        struct Memories<'a> {
            table: ConstantSlice<'static, u32>,
            scratch: SharedSlice<'a, Option<u32>>,
            matrix: View2<'a, u32>,
        }

        #[kernel]
        fn gather<T: Copy + Int>(
            mut memories: Memories<'_>,
            behind: &Rows<'_, '_, T>,
            unnamed: Rows<u32>,
            bias: Option<&[u32]>,
            text: &str,
            (columns, out): ([&[u32]; 2], &mut [[u32; 5]]),
        ) {
            let i = thread_idx().x;
            memories.scratch[i] = Some(memories.table[i] + memories.matrix[[i, 1]]);
            sync_threads();
            let other = memories.scratch[1 - i].unwrap();
            let bias = bias.map_or(0, |bias| bias[i]) + u32::from(text == "ß");
            out[i] = [other, behind.values[i].count_ones(), unnamed.starts[i], bias, columns[1 - i][i]];
        }

        let (matrix, bias) = (device.upload_shaped([2, 2], &[1, 2, 3, 4])?, vec![50, 60]);
        for (bias, [first, second]) in [(Some(&bias[..]), [51, 61]), (None, [1, 1])] {
            let memories = argument!(Memories { table: &[10, 20], scratch: 2, matrix: &matrix });
            let (behind, unnamed) = (Rows { starts: &[], values: &[7u8, 255] }, Rows { starts: &[30, 40], values: &[] });
            let mut out = [[0; 5]; 2];
            gather(memories, &behind, unnamed, bias, &String::from("ß"), ([&[70, 80], &[90]], &mut out)).launch(device, Grid::new(1, 2))?;
            assert_eq!(out, [[24, 3, 30, first, 90], [12, 8, 40, second, 80]]);
        }
        Ok(())
    }

    fn rows_and_planes(device: &Device) -> Result<()> {
        #[device]
        fn add_up(from: View3<u32>, to: &mut View3Mut<u32>, plane: usize, row: usize) {
            let sum: u32 = from.plane(plane).row(row).iter().sum(); // !
            let mut cells = [sum; 4];
            View2Mut::new(&mut cells, [2, 2]).row_mut(1)[0] += to.plane(plane).row(row)[0];
            to.plane_mut(plane).row_mut(row)[0] = cells[2];
        }

        #[kernel]
        fn each(from: View3<u32>, mut to: View3Mut<u32>) {
            add_up(from, &mut to, global_id().z, global_id().y);
        }

        let (from, mut expected) = (small_numbers(30), [1000; 6]);
        let (volume, mut to) = (View3::new(&from, [2, 3, 5]), View3Mut::new(&mut expected, [2, 3, 1]));
        (0..6).for_each(|i| add_up(volume, &mut to, i / 3, i % 3));
        assert_eq!(expected[4], 1000 + from[20..25].iter().sum::<u32>());

        let mut got = [1000; 6];
        each(volume, View3Mut::new(&mut got, [2, 3, 1])).launch(device, Grid::per_element())?;
        assert_eq!(got, expected);
        let outside = each(volume, &mut [[[0]; 4]]).launch(device, Grid::per_element());
        let text = marked_fault(outside, FaultKind::OutOfBounds, include_str!("parameters.rs"));
        assert!(text.contains("the len is 3 but the index is 3"), "{text}");
        Ok(())
    }
}
