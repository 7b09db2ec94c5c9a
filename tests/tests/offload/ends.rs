//! Reductions, searches and `collect`.

use std::iter::{Product, Sum};

use super::support::*;

/// `x * factor + term`, whose product is their composition.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
struct Affine(u32, u32);

#[device]
impl Affine {
    fn then(self, next: Self) -> Self {
        Self(self.0.wrapping_mul(next.0), self.1.wrapping_mul(next.0).wrapping_add(next.1))
    }
}

#[device]
impl Product for Affine {
    fn product<I: Iterator<Item = Self>>(maps: I) -> Self {
        maps.fold(Self(1, 0), Self::then)
    }
}

#[device]
impl Sum for Body {
    fn sum<I: Iterator<Item = Self>>(bodies: I) -> Self {
        bodies.fold(Body { mass: 0.0, id: 0 }, |a, b| Body { mass: a.mass + b.mass, id: a.id.max(b.id) })
    }
}

on_every_backend! {
    fn sums_infer_their_type(device: &Device) -> Result<()> {
        each_length(device, |x| {
            let bodies = bodies(x);
            let energy: f32 = offload!(device, bodies.par_iter().map(|b| 0.5 * b.mass * b.mass).sum())?;
            assert_eq!(energy.to_bits(), bodies.par_iter().map(|b| 0.5 * b.mass * b.mass).sum::<f32>().to_bits());
            Ok(())
        })
    }

    fn reduce_keeps_the_order(device: &Device) -> Result<()> {
        each_length(device, |x| {
            same!(device, x.par_iter().filter(|&&n| n > 9).map(|&n| Affine(n | 1, n)).reduce(|| Affine(1, 0), Affine::then));
            Ok(())
        })
    }

    fn the_greatest_item_may_hold_references(device: &Device) -> Result<()> {
        each_length(device, |x| {
            let bodies = bodies(x);
            same!(device, bodies.par_iter().enumerate().max_by(|a, b| a.1.mass.total_cmp(&b.1.mass)));
            Ok(())
        })
    }

    fn a_result_is_collected_or_is_the_first_error(device: &Device) -> Result<()> {
        each_length(device, |x| {
            for limit in [1000, 990, 0] {
                let ours = offload!(device, x.par_iter().map(|&n| checked(n, limit)).collect::<std::result::Result<Vec<_>, _>>())?;
                assert_eq!(ours, x.iter().map(|&n| checked(n, limit)).collect());
            }
            Ok(())
        })
    }
}

on_backends! { [cpu, emulator]
    fn totals(device: &Device) -> Result<()> {
        each_length(device, |x| {
            same!(device, x.par_iter().sum::<u32>());
            same!(device, x.par_iter().filter(|n| **n < 300).count());
            same!(device, x.par_iter().take(12).map(|&n| f64::from(n % 4 + 1)).product::<f64>());
            same!(device, x.par_iter().map(|&n| Affine(n | 1, n)).product::<Affine>());
            same!(device, bodies(x).into_par_iter().sum::<Body>());
            Ok(())
        })
    }

    fn only_operations_that_commute_are_reordered(device: &Device) -> Result<()> {
        each_length(device, |x| {
            same!(device, x.par_iter().map(|&n| (n, n)).reduce(|| (0, 0), |a, b| (a.0 + b.0, b.1.max(a.1))));
            // The second part is the sum of all the prefix sums, and is symmetric but for one term.
            same!(device, x.par_iter().map(|&n| (u64::from(n), 0, 1)).reduce(|| (0, 0, 0), |a, b| {
                (a.0 + b.0, a.1 + b.1 + a.0 * b.2, a.2 + b.2)
            }));
            Ok(())
        })
    }

    fn a_total_may_be_large(device: &Device) -> Result<()> {
        let add = |a: [u32; 200], b: [u32; 200]| std::array::from_fn(|i| a[i] + b[i]);
        let one = |n: usize| std::array::from_fn(|i| u32::from(i == n % 200));
        let ours = offload!(device, (0..450usize).into_par_iter()
            .map(|n| std::array::from_fn(|i| u32::from(i == n % 200)))
            .reduce(|| [0; 200], |a: [u32; 200], b| std::array::from_fn(|i| a[i] + b[i])))?;
        assert_eq!(ours, (0..450).into_par_iter().map(one).reduce(|| [0; 200], add));
        Ok(())
    }

    fn ties_go_as_in_rayon(device: &Device) -> Result<()> {
        each_length(device, |x| {
            let address = |found: Option<&u32>| found.map(std::ptr::from_ref);
            assert_eq!(address(offload!(device, x.par_iter().min())?), address(x.par_iter().min()));
            assert_eq!(address(offload!(device, x.par_iter().max())?), address(x.par_iter().max()));
            same!(device, x.par_iter().map(|&n| n as i16 - 2000).filter(|n| n % 7 == 0).max());
            same!(device, x.par_iter().enumerate().rev().min_by_key(|&(_, n)| n));
            same!(device, x.par_windows(2).filter(|pair| pair[0] > 5).max_by_key(|pair| (pair[0] % 3, pair[1] % 2)));
            same!(device, x.par_iter().map(|&n| n as f32 - 500.0).min_by(f32::total_cmp));
            Ok(())
        })
    }

    fn searches(device: &Device) -> Result<()> {
        each_length(device, |x| {
            for (from, least) in [(0, 990), (30_000, 990), (0, 1000)] {
                same!(device, x.par_iter().enumerate().any(|(i, &n)| i >= from && n >= least));
                same!(device, x.par_iter().enumerate().all(|(i, &n)| i < from || n < least));
                same!(device, x.par_iter().enumerate().find_first(|&(i, &n)| i >= from && n >= least));
                same!(device, x.par_iter().enumerate().position_first(|(i, &n)| i >= from && n >= least));
            }
            Ok(())
        })
    }

    fn try_for_each_gives_the_first_failure(device: &Device) -> Result<()> {
        each_length(device, |x| {
            for limit in [1000, 990] {
                let mut halves = x.to_vec();
                let outcome: std::result::Result<(), Flaw> = offload!(device, halves.par_iter_mut().try_for_each(|n| {
                    *n = checked(*n, limit)?;
                    Ok(())
                }))?;
                assert_eq!(outcome.map(|()| halves), x.iter().map(|&n| checked(n, limit)).collect());
                same!(device, x.par_iter().filter(|n| **n % 2 == 1).map(|&n| (n < limit).then_some(n)).collect::<Option<Vec<_>>>());
            }
            Ok(())
        })
    }
}
