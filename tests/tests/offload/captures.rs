//! What closures capture, and how their types are inferred.

use std::sync::Arc;

use super::support::*;

/// It cannot cross to a device as a whole.
struct Model<'a> {
    _name: String,
    weights: Vec<f32>,
    bias: &'a [f32],
    settings: Arc<Settings>,
    state: Vec<f32>,
}

struct Settings {
    _path: String,
    gain: Option<f32>,
}

impl Model<'_> {
    const FLOOR: f32 = 1.5;

    fn step(&mut self, device: &Device) -> Result<()> {
        offload!(
            device,
            self.state.par_iter_mut().enumerate().for_each(|(i, value)| {
                for weight in &self.weights {
                    *value += weight * self.settings.gain.unwrap_or(1.0);
                }
                *value = (*value + self.bias[i % self.bias.len()]).max(Self::FLOOR);
            })
        )
    }
}

fn scaled_norm<T: Float, const N: usize>(device: &Device, rows: &[[T; N]], scale: T) -> Result<T> {
    offload!(device, rows.par_iter().map(|row| (row[N - 1] * scale + T::ONE).abs()).sum())
}

#[device]
struct Table<'a> {
    values: &'a [u32],
    offset: u32,
}

#[device]
impl Table<'_> {
    fn at(&self, index: u32) -> u32 {
        self.values[index as usize % self.values.len()] + self.offset
    }
}

impl Table<'_> {
    fn look_up(&self, device: &Device, indices: &[u32]) -> Result<Vec<u32>> {
        offload!(device, indices.par_iter().map(|&index| self.at(index)).collect())
    }
}

#[device]
macro_rules! twice_and {
    ($x:expr, $more:expr) => {{
        let v = $x;
        v + v + $more
    }};
}

on_every_backend! {
    fn fields_are_captured_one_by_one(device: &Device) -> Result<()> {
        let settings = Arc::new(Settings { _path: String::new(), gain: Some(2.0) });
        let (weights, state) = (vec![0.25, 0.5], vec![-9.0, 1.0, 2.0]);
        let mut model = Model { _name: String::new(), weights, bias: &[10.0, 20.0], settings, state };
        model.step(device)?;
        assert_eq!(model.state, [2.5, 22.5, 13.5]);
        (model.weights, model.bias) = (vec![-5.0], &[0.0]);
        model.step(device)?;
        assert_eq!(model.state, [1.5, 12.5, 3.5]);
        Ok(())
    }

    fn values_tables_and_references(device: &Device) -> Result<()> {
        let (x, small, large): (Vec<u32>, _, [u32; 300]) = ((0..70).collect(), [3u8, 1, 4], std::array::from_fn(|i| i as u32 * 7));
        let (body, gravity) = (Body { mass: 2.0, id: 9 }, 9.5);
        let (by_reference, nested, flaw) = (&body, &&gravity, Some(Flaw::Large(5)));
        same!(device, x.par_iter().map(move |&n| {
            let extra = if let Some(Flaw::Large(size)) = flaw { size } else { 0 };
            (small[n as usize % 3], large[n as usize * 4] + extra, Body::weight(by_reference, **nested) + body.weight(gravity))
        }).collect::<Vec<_>>());
        Ok(())
    }
}

on_backends! { [cpu, emulator]
    fn generic_functions_and_methods(device: &Device) -> Result<()> {
        assert_eq!(scaled_norm(device, &[[0.0f32, -2.0], [0.0, 1.0]], 2.0)?, 6.0);
        assert_eq!(scaled_norm(device, &[[3.0f64]], 0.5)?, 2.5);
        assert_eq!(Table { values: &[5, 6], offset: 10 }.look_up(device, &[0, 1, 2])?, [15, 16, 15]);
        Ok(())
    }

    fn names_mean_what_they_mean_in_rust(device: &Device) -> Result<()> {
        let (x, n, id, mass, limit) = ([1u32, 2, 3, 4], 100, 7, 0.5, 2);
        same!(device, x.par_iter().copied().map(square).map(|value| {
            let before = n;
            let n = n + value;
            let inner = (0..limit).map(square).map(|id| id + n).sum::<u32>();
            let chosen = match value {
                limit if limit > 4 => limit,
                _ => limit,
            };
            assert!(value > 0, "{id} and {}", limit);
            (before, inner, chosen, matches!(value, small if small < limit), Body { mass, id })
        }).collect::<Vec<_>>());
        Ok(())
    }

    fn text_is_captured_as_a_str(device: &Device) -> Result<()> {
        let (word, letters) = (String::from("rayon"), "aeiou");
        same!(device, (0..word.len()).into_par_iter().filter(|&i| letters.as_bytes().contains(&word.as_bytes()[i])).count());
        Ok(())
    }

    fn a_closure_calls_marked_macros(device: &Device) -> Result<()> {
        let (x, v) = ([1u32, 2], 10);
        same!(device, x.par_iter().map(|x| twice_and!(x + 1, v)).collect::<Vec<_>>());
        Ok(())
    }

    fn macros_keep_their_variables_apart(device: &Device) -> Result<()> {
        macro_rules! weighted {
            ($items:expr, $weight:expr, $finish:expr) => {{
                let k = 10;
                offload!(device, $items.par_iter().map(|x| x * $weight + k).map($finish).collect::<Vec<u32>>())
            }};
        }
        let (x, k) = (2, 3);
        assert_eq!(weighted!([1u32, 2], x + k, |x| x + k)?, [18, 23]);
        let sum = offload!(device, [1u32, 2].par_iter().map(|y| {
            macro_rules! shifted {
                ($by:expr) => { y * k + $by };
            }
            shifted!(x) + shifted!(1)
        }).sum::<u32>())?;
        assert_eq!(sum, 24);
        Ok(())
    }
}
