//! GPT-2 in candle: `gpt2-candle DIR COUNT ID...` continues the token ids, and is timed as the example is.

use std::{path::Path, time::Instant};

use anyhow::{Context, Result};
use candle_core::{D, Device, IndexOp, Module, Tensor};
use candle_nn::{LayerNorm, Linear, kv_cache::KvCache, ops::softmax_last_dim};

/// That of every size of GPT-2.
const HEAD_WIDTH: usize = 64;

struct Layer {
    norms: [LayerNorm; 2],
    linears: [Linear; 4],
    cache: KvCache,
}

struct Model {
    tokens: Tensor,
    positions: Tensor,
    layers: Vec<Layer>,
    norm: LayerNorm,
}

impl Model {
    fn load(folder: &Path) -> Result<Self> {
        let tensors = candle_core::safetensors::load(folder.join("model.safetensors"), &Device::Cpu)?;
        let get = |name: &str| {
            let tensor = tensors.get(name).or_else(|| tensors.get(&format!("transformer.{name}")));
            tensor.cloned().with_context(|| format!("there is no tensor `{name}`"))
        };
        let pair = |name: &str| anyhow::Ok((get(&format!("{name}.weight"))?, get(&format!("{name}.bias"))?));
        let norm = |name: &str| pair(name).map(|(weight, bias)| LayerNorm::new(weight, bias, 1e-5));
        // candle is faster with the weights in the layout that `Linear` usually has.
        let linear = |name: &str| {
            let (weight, bias) = pair(name)?;
            anyhow::Ok(Linear::new(weight.t()?.contiguous()?, Some(bias)))
        };
        let layer = |index: usize| {
            let [first, second] = ["ln_1", "ln_2"].map(|name| norm(&format!("h.{index}.{name}")));
            let [a, b, c, d] = ["attn.c_attn", "attn.c_proj", "mlp.c_fc", "mlp.c_proj"]
                .map(|name| linear(&format!("h.{index}.{name}")));
            anyhow::Ok(Layer {
                norms: [first?, second?],
                linears: [a?, b?, c?, d?],
                cache: KvCache::new(1, 1024),
            })
        };
        let layers = (0..).map_while(|index| layer(index).ok()).collect();
        Ok(Self { tokens: get("wte.weight")?, positions: get("wpe.weight")?, layers, norm: norm("ln_f")? })
    }

    fn next_token(&mut self, ids: &[u32], past: usize) -> Result<u32> {
        let (rows, width) = (ids.len(), self.tokens.dim(1)?);
        let embedded = self.tokens.index_select(&Tensor::new(ids, &Device::Cpu)?, 0)?;
        let mut x = (embedded + self.positions.narrow(0, past, rows)?)?;
        let mask = (0..rows).flat_map(|row| (0..past + rows).map(move |column| column > past + row));
        let mask = mask.map(|is_later| if is_later { f32::NEG_INFINITY } else { 0.0 });
        let mask = Tensor::from_iter(mask, &Device::Cpu)?.reshape((rows, past + rows))?;
        for Layer { norms, linears: [attend, merge, expand, contract], cache } in &mut self.layers {
            let qkv = attend.forward(&norms[0].forward(&x)?)?.reshape((rows, 3, (), HEAD_WIDTH))?;
            let [q, k, v] = [0, 1, 2].map(|part| qkv.i((.., part))?.transpose(0, 1)?.contiguous());
            let (k, v) = cache.append(&k?, &v?)?;
            let scores = (q? / (HEAD_WIDTH as f64).sqrt())?.matmul(&k.t()?)?;
            let scores = if rows > 1 { scores.broadcast_add(&mask)? } else { scores };
            let mixed = softmax_last_dim(&scores)?.matmul(&v)?.transpose(0, 1)?.reshape((rows, width))?;
            x = (x + merge.forward(&mixed)?)?;
            x = (&x + contract.forward(&expand.forward(&norms[1].forward(&x)?)?.gelu()?)?)?;
        }
        let logits = self.norm.forward(&x.narrow(0, rows - 1, 1)?)?.matmul(&self.tokens.t()?)?;
        Ok(logits.squeeze(0)?.argmax(D::Minus1)?.to_scalar()?)
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, count, ids @ ..] = &arguments[..] else {
        anyhow::bail!("usage: gpt2-candle DIR COUNT ID...")
    };
    let (count, prompt): (usize, Vec<u32>) =
        (count.parse()?, ids.iter().map(|id| id.parse()).collect::<Result<_, _>>()?);
    let mut model = Model::load(folder.as_ref())?;
    // The first pass allocates, and starts the threads.
    model.next_token(&prompt, 0)?;
    model.layers.iter_mut().for_each(|layer| layer.cache.reset());

    let start = Instant::now();
    let mut generated = vec![model.next_token(&prompt, 0)?];
    let (prompt_time, start) = (start.elapsed().as_secs_f64(), Instant::now());
    for step in 1..count {
        generated.push(model.next_token(&generated[step - 1..], prompt.len() + step - 1)?);
    }
    let rate = (count - 1) as f64 / start.elapsed().as_secs_f64();
    println!("{generated:?}");
    println!("prompt: {:.1} tokens a second", prompt.len() as f64 / prompt_time);
    println!("generation: {rate:.1} tokens a second");
    Ok(())
}
