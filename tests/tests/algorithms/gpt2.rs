//! The model of the gpt2 example, with small random weights, against plain Rust.

#[path = "../../../examples/gpt2/model.rs"]
mod model;

use model::{Config, Model};

use crate::support::*;

const CONFIG: Config =
    Config { vocabulary: 37, context: 70, layers: 2, heads: 2, width: 12, hidden: 20, epsilon: 1e-5 };

fn tensor(name: &str, len: usize) -> Vec<f32> {
    let rng =
        &mut Rng::with_seed(name.bytes().fold(0, |hash: u64, byte| hash.wrapping_mul(131) ^ u64::from(byte)));
    random(len, || 2.0 * rng.f32() - 1.0)
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn linear(name: &str, x: &[f32], len: usize) -> Vec<f32> {
    let (weight, bias) =
        (tensor(&format!("{name}.weight"), x.len() * len), tensor(&format!("{name}.bias"), len));
    (0..len).map(|j| bias[j] + (0..x.len()).map(|i| x[i] * weight[i * len + j]).sum::<f32>()).collect()
}

fn norm(name: &str, x: &[f32]) -> Vec<f32> {
    let [weight, bias] = ["weight", "bias"].map(|part| tensor(&format!("{name}.{part}"), x.len()));
    let mean = x.iter().sum::<f32>() / x.len() as f32;
    let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / x.len() as f32;
    (0..x.len()).map(|i| (x[i] - mean) / (variance + CONFIG.epsilon).sqrt() * weight[i] + bias[i]).collect()
}

/// The logits after each token.
fn logits(ids: &[usize]) -> Vec<Vec<f32>> {
    let Config { vocabulary, context, layers, heads, width, hidden, .. } = CONFIG;
    let (tokens, positions) =
        (tensor("wte.weight", vocabulary * width), tensor("wpe.weight", context * width));
    let embed = |(place, id)| {
        Vec::from_iter((0..width).map(|i| tokens[id * width + i] + positions[place * width + i]))
    };
    let mut text = Vec::from_iter(ids.iter().enumerate().map(embed));
    let add = |x: &mut [f32], terms: Vec<f32>| x.iter_mut().zip(terms).for_each(|(x, term)| *x += term);
    for layer in 0..layers {
        let (name, mut seen) = (|part| format!("h.{layer}.{part}"), Vec::new());
        for x in &mut text {
            seen.push(linear(&name("attn.c_attn"), &norm(&name("ln_1"), x), 3 * width));
            let (own, head) = (&seen[seen.len() - 1], width / heads);
            let attend = |i: usize| {
                let first = i / head * head;
                let score = |other: &Vec<f32>| {
                    dot(&own[first..][..head], &other[width + first..]) / (head as f32).sqrt()
                };
                let weights = Vec::from_iter(seen.iter().map(|other| score(other).exp()));
                dot(&weights, &Vec::from_iter(seen.iter().map(|other| other[2 * width + i])))
                    / weights.iter().sum::<f32>()
            };
            add(x, linear(&name("attn.c_proj"), &Vec::from_iter((0..width).map(attend)), width));
            let gelu = |x: f32| {
                0.5 * x * (1.0 + (std::f32::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh())
            };
            let expanded = Vec::from_iter(
                linear(&name("mlp.c_fc"), &norm(&name("ln_2"), x), hidden).into_iter().map(gelu),
            );
            add(x, linear(&name("mlp.c_proj"), &expanded, width));
        }
    }
    text.iter().map(|x| tokens.chunks(width).map(|token| dot(token, &norm("ln_f", x))).collect()).collect()
}

/// Other tests check each algorithm on the other back ends, whose compilers would take minutes here.
#[test]
fn a_prompt_and_cached_steps_give_the_logits_of_plain_rust() -> Result<()> {
    let rng = &mut Rng::with_seed(3);
    let ids = random(CONFIG.context, || rng.usize(..CONFIG.vocabulary));
    let expected = logits(&ids);
    let mut model = Model::load(&Device::cpu(), CONFIG, |name, shape| {
        Ok::<_, Error>(tensor(name, shape.iter().product()))
    })?;
    let (mut step, mut past) = (model.record(61, 61)?, 0);
    for len in 61..=CONFIG.context {
        if len == 62 || len > step.window {
            step = model.record(1, len)?;
        }
        let next = step.run(&ids[past..len], past)?;
        let (actual, expected) = (step.logits.to_vec()?, &expected[len - 1]);
        assert!(
            actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3),
            "after {len}: {actual:?}, not {expected:?}"
        );
        assert!(actual.iter().all(|&logit| logit <= actual[next]));
        past = len;
    }
    Ok(())
}
