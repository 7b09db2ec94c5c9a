//! `par_sort` and its kin.

use std::cmp::{Ordering, Reverse};

use super::support::*;

/// Its order goes round in a circle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceCopy)]
struct Hand(u32);

#[device]
impl Ord for Hand {
    fn cmp(&self, other: &Self) -> Ordering {
        ((self.0 + 4 - other.0) % 3).cmp(&1)
    }
}

#[device]
impl PartialOrd for Hand {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

on_every_backend! {
    fn any_ordered_key_sorts_stably(device: &Device) -> Result<()> {
        each_length(device, |x| {
            let bodies = bodies(x);
            same_effect!(device, bodies, bodies.par_sort_by_key(|body| (Reverse(body.mass as u8), body.id % 2 == 0)));
            Ok(())
        })
    }
}

on_backends! { [cpu, emulator]
    fn integers_sort_by_their_value(device: &Device) -> Result<()> {
        each_length(device, |x| {
            let (numbers, middle) = (x.to_vec(), 500);
            same_effect!(device, numbers, numbers.par_sort_unstable());
            same_effect!(device, numbers, numbers.par_sort_by_key(|&n| (n as i16 - middle) / 8));
            Ok(())
        })
    }

    fn an_order_that_is_not_total_loses_nothing(device: &Device) -> Result<()> {
        let hands: Vec<_> = (0..200).map(|n| Hand(square(n) / 7 % 3)).collect();
        let mut sorted = hands.clone();
        let error = tiled(|| offload!(device, sorted.par_sort())).unwrap_err();
        assert!(error.to_string().contains("not a total order"), "{error}");
        assert_eq!(sorted, hands);
        Ok(())
    }
}
