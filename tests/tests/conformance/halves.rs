//! `f16` and `bf16` give the `half` crate's bits.

macro_rules! suite {
    ($($module:ident: $half:ident),*) => {$(
        mod $module {
            use std::num::FpCategory;

            use half::$half as Half;

            use crate::support::*;

            fn every_value() -> impl Iterator<Item = Half> {
                (0..=u16::MAX).map(Half::from_bits)
            }

            /// Halfway from a value to the next one out, where past the largest that is as far again.
            fn tie(value: Half) -> f64 {
                let step = |from: u16| Half::from_bits(from + 1).to_f64() - Half::from_bits(from).to_f64();
                let magnitude = value.to_bits() & 0x7fff;
                let step = step(magnitude.min(Half::MAX.to_bits() - 1));
                value.to_f64() + step.copysign(value.to_f64()) / 2.0
            }

            #[kernel]
            fn widen(values: &[Half], out: &mut [f32]) {
                out[global_id().x] = values[global_id().x].to_f32();
            }

            #[kernel]
            fn narrow(values: &[f32], out: &mut [Half]) {
                out[global_id().x] = Half::from_f32(values[global_id().x]);
            }

            /// The bits, with all NaNs alike.
            #[device]
            fn bits(value: Half) -> u16 {
                if value.is_nan() { !0 } else { value.to_bits() }
            }

            #[device]
            fn from_doubles(a: f64, b: f64) -> [u16; 3] {
                let back = f64::from(Half::from_f64(b)) as f32;
                [Half::from_f64(a), Half::from_f64_const(a), Half::from_f32(back)].map(bits)
            }

            /// Ties, and what misses one by a bit that some of the crate's ways to round do not see.
            fn doubles() -> Vec<(f64, f64)> {
                let ties = every_value().step_by(251).chain([Half::MAX, Half::MAX_SUBNORMAL]).map(tie);
                let near = |tie: f64| {
                    [0, 1, -1, 1 << 30, -1 << 30, 1 << 32].map(|by| f64::from_bits(tie.to_bits().wrapping_add_signed(by)))
                };
                ties.flat_map(near).chain([1e300, -1e-300, f64::INFINITY]).map(|value| (value, -value)).collect()
            }

            #[device]
            fn ratio(a: &Half, b: &Half) -> Half {
                a / b
            }

            #[device]
            fn operations(a: Half, b: Half) -> [u16; 18] {
                let mut total = a;
                total *= b;
                total -= &a;
                let tests = [
                    a == b,
                    a != b,
                    a < b,
                    a <= b,
                    &a > &b,
                    a >= b,
                    a.is_infinite(),
                    a.is_finite(),
                    a.is_normal(),
                    a.is_sign_negative(),
                    a.classify() == FpCategory::Subnormal,
                    a.total_cmp(&b).is_lt(),
                    a.partial_cmp(&b).is_none(),
                ];
                [
                    bits(a + b),
                    bits(a - &b),
                    bits(&a * b),
                    bits(ratio(&a, &b)),
                    bits(a % b),
                    bits(total),
                    (-a).to_bits(),
                    a.min(b).to_bits(),
                    a.max(b).to_bits(),
                    a.clamp(Half::NEG_ONE, Half::PI).to_bits(),
                    a.signum().to_bits(),
                    a.copysign(b).to_bits(),
                    bits([a, b, Half::EPSILON].iter().sum()),
                    bits([a, b, Half::E].into_iter().product()),
                    bits(Half::from(a.to_le_bytes()[0]) + Half::from(b.to_be_bytes()[0] as i8)),
                    Half::from_be_bytes(a.to_ne_bytes()).to_bits(),
                    bits(Half::default()),
                    tests.iter().fold(0, |all, &test| all << 1 | test as u16),
                ]
            }

            fn operands() -> Vec<(Half, Half)> {
                let edges = [Half::ZERO, Half::MIN_POSITIVE_SUBNORMAL, Half::MAX_SUBNORMAL, Half::MIN_POSITIVE];
                let edges = edges.into_iter().chain([Half::ONE, Half::PI, Half::MAX, Half::INFINITY, Half::NAN]);
                let edges: Vec<_> = edges.flat_map(|value| [value, -value]).collect();
                let close = |z: u64| (Half::from_bits(z as u16), Half::from_bits((z ^ z >> 16 & 0x8fff) as u16));
                all_pairs(&edges).into_iter().chain(noise().take(700).map(close)).collect()
            }

            like_rust! {
                doubles_round_as_on_the_host: from_doubles, f64 => u16, doubles();
                operations_match: operations, Half => u16, operands();
            }

            #[derive(Clone, Copy, Debug, DeviceCopy, PartialEq)]
            #[repr(C)]
            struct Weighted {
                tag: u8,
                weights: [Half; 2],
            }

            const SCALES: [Half; 2] = [Half::from_f32_const(0.5), Half::from_f32_const(3.0)];

            #[kernel]
            fn reverse(offset: Half, skipped: Weighted, items: &mut [Weighted]) {
                let (tile, i) = (shared::<[Half; 40]>(), thread_idx().x);
                tile[i] = items[i].weights[0] * SCALES[i % 2] + offset;
                sync_threads();
                if items[i] != skipped {
                    items[i].weights[1] = tile[39 - i];
                }
            }

            /// Each array has an odd length, so that its last element has half of a word.
            #[kernel]
            fn count(bins: &mut [Half], mut sized: gpu_runtime::SharedSlice<Half>, plain: usize, olds: &mut [Half]) {
                let (tile, i) = (shared::<[Half; 3]>(), thread_idx().x);
                if i < 3 {
                    (tile[i], sized[i]) = (Half::ZERO, Half::ZERO);
                }
                sync_threads();
                olds[global_id().x] = gpu_runtime::warp::shuffle_xor(atomic_add(&mut tile[i % 3], Half::ONE), 1);
                atomic_sub(&mut sized[2], Half::ONE);
                sync_threads();
                if i < 3 {
                    atomic_add(&mut bins[[2, 3, 5][i]], tile[i] + sized[i]);
                } else if global_id().x == 3 {
                    bins[plain] = Half::PI;
                }
            }

            fn check_count(device: &Device, plain: usize) -> Result<()> {
                let (mut bins, mut olds) = (device.upload(&[Half::ONE; 7])?, [Half::NAN; 36 * 8]);
                count(&mut bins.view_mut(1..)?, 3, plain, &mut olds).launch(device, Grid::new(8, 36))?;
                let mut expected = [1.0, 1.0, 1.0, 97.0, 97.0, 1.0, -191.0].map(Half::from_f32);
                expected[1 + plain] = Half::PI;
                assert_eq!(bins.to_vec()?, expected);
                assert_eq!(olds.iter().map(|old| old.to_f32()).sum::<f32>(), 8.0 * 3.0 * 66.0);
                Ok(())
            }

            // Oclgrind sees the atomic on the whole word, and calls this a race.
            on_backends! {
                [cpu, emulator, cuda]

                fn atomics_leave_a_store_to_the_other_half(device: &Device) -> Result<()> {
                    check_count(device, 4)
                }
            }

            on_every_backend! {
                fn atomics_and_shuffles(device: &Device) -> Result<()> {
                    check_count(device, 0)
                }

                fn every_value_widens(device: &Device) -> Result<()> {
                    let (values, mut out): (Vec<_>, _) = (every_value().collect(), vec![0.0; 1 << 16]);
                    widen(&values, &mut out).launch(device, values.len())?;
                    let wrong = values.iter().zip(out).find(|(value, got)| value.to_f32().to_bits() != got.to_bits());
                    assert_eq!(wrong, None);
                    Ok(())
                }

                fn every_value_and_tie_narrows(device: &Device) -> Result<()> {
                    let near = |value: Half| {
                        let tie = (tie(value) as f32).to_bits();
                        [value.to_f32().to_bits(), tie.wrapping_sub(1), tie, tie.wrapping_add(1)]
                    };
                    let scattered = noise().take(4096).map(|z| z as u32);
                    let values: Vec<_> = every_value().flat_map(near).chain(scattered).map(f32::from_bits).collect();
                    let mut out = vec![Half::ZERO; values.len()];
                    narrow(&values, &mut out).launch(device, values.len())?;
                    let is_wrong = |&(value, got): &(f32, Half)| Half::from_f32(value).to_bits() != got.to_bits();
                    assert_eq!(values.into_iter().zip(out).find(is_wrong), None);
                    Ok(())
                }

                fn arguments_fields_tables_and_shared_memory(device: &Device) -> Result<()> {
                    let before: Vec<_> = (0..40).map(|tag| Weighted { tag, weights: [tag.into(), Half::ONE] }).collect();
                    let mut items = device.upload(&before)?;
                    reverse(Half::PI, before[7], &mut items).launch(device, Grid::new(1, 40))?;
                    let mut expected = before.clone();
                    for i in (0..40).filter(|&i| i != 7) {
                        expected[i].weights[1] = before[39 - i].weights[0] * SCALES[(39 - i) % 2] + Half::PI;
                    }
                    assert_eq!(items.to_vec()?, expected);
                    Ok(())
                }
            }
        }
    )*};
}

suite!(binary16: f16, bfloat16: bf16);
