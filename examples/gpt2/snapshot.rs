//! Reads a model's folder as Hugging Face has it.

use std::{fs, path::Path};

use anyhow::{Context, Result, anyhow, bail, ensure};
use gpu_runtime::Device;
use half::{bf16, f16};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde_json::{Value, json};
use tokenizers::Tokenizer;

use crate::model::{Config, Model};

const END_OF_TEXT: &str = "<|endoftext|>";

/// Parses one of the folder's files, and puts its name in any error.
fn read<T>(folder: &Path, name: &str, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let path = folder.join(name);
    let parsed = fs::read(&path).map_err(Into::into).and_then(|bytes| {
        ensure!(
            !bytes.starts_with(b"version https://git-lfs"),
            "it is a pointer of Git LFS; run `git lfs pull`"
        );
        parse(&bytes)
    });
    parsed.with_context(|| format!("cannot read {}", path.display()))
}

fn text(bytes: &[u8]) -> Result<&str> {
    Ok(str::from_utf8(bytes).context("it is not UTF-8")?.trim_start_matches('\u{feff}'))
}

/// The configuration, and the token that starts and ends a text.
pub fn config(folder: &Path) -> Result<(Config, usize)> {
    #[derive(Deserialize)]
    struct Fields {
        vocab_size: u32,
        n_positions: u32,
        n_layer: u32,
        n_head: u32,
        n_embd: u32,
        n_inner: Option<u32>,
        layer_norm_epsilon: f32,
        eos_token_id: usize,
    }

    ensure!(
        folder.is_dir(),
        "{} is not a folder; `--model` takes the one that has config.json",
        folder.display()
    );
    ensure!(
        !folder.join("snapshots").is_dir() || folder.join("config.json").exists(),
        "{} holds snapshots; `--model` takes one of the folders in its `snapshots`",
        folder.display()
    );
    read(folder, "config.json", |bytes| {
        let all: Value = serde_json::from_str(text(bytes)?)?;
        for (key, usual) in [
            ("model_type", json!("gpt2")),
            ("activation_function", json!("gelu_new")),
            ("scale_attn_weights", json!(true)),
            ("scale_attn_by_inverse_layer_idx", json!(false)),
            ("tie_word_embeddings", json!(true)),
        ] {
            ensure!(
                all.get(key).is_none_or(|value| *value == usual),
                "`{key}` is {}, but only {usual} is supported",
                all[key]
            );
        }
        let fields: Fields = serde_json::from_str(text(bytes)?)?;
        let [vocabulary, context, layers, heads, width] =
            [fields.vocab_size, fields.n_positions, fields.n_layer, fields.n_head, fields.n_embd]
                .map(|size| size as usize);
        ensure!(
            width > 0 && width.is_multiple_of(heads),
            "`n_embd` is {width}, which {heads} heads cannot divide"
        );
        let (hidden, epsilon) =
            (fields.n_inner.map_or(4 * width, |size| size as usize), fields.layer_norm_epsilon);
        ensure!(epsilon >= 0.0, "`layer_norm_epsilon` is negative");
        Ok((Config { vocabulary, context, layers, heads, width, hidden, epsilon }, fields.eos_token_id))
    })
}

/// From tokenizer.json, or else from the two files that older snapshots have in its place.
pub fn tokenizer(folder: &Path) -> Result<Tokenizer> {
    let parse = |json: &str| tokenizers::from_str(json).map_err(|error| anyhow!(error));
    if folder.join("tokenizer.json").exists() || !folder.join("vocab.json").exists() {
        return read(folder, "tokenizer.json", |bytes| parse(text(bytes)?));
    }
    let vocabulary: Value = read(folder, "vocab.json", |bytes| Ok(serde_json::from_str(text(bytes)?)?))?;
    let merges: Vec<String> = read(folder, "merges.txt", |bytes| {
        let lines = text(bytes)?
            .lines()
            .map(str::trim_ascii)
            .filter(|line| !line.is_empty() && !line.starts_with("#version"));
        Ok(lines.map(Into::into).collect())
    })?;
    let entries = vocabulary.as_object().map_or(0, |entries| entries.len());
    // Each entry is a byte, the end of a text, or what one merge makes.
    ensure!(
        entries == 257 + merges.len(),
        "merges.txt has {} merges, which do not make the {entries} entries of vocab.json",
        merges.len()
    );
    let bytes = json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true });
    let end = json!({
        "id": vocabulary[END_OF_TEXT], "content": END_OF_TEXT, "special": true,
        "single_word": false, "lstrip": false, "rstrip": false, "normalized": true,
    });
    let model = json!({ "type": "BPE", "vocab": vocabulary, "merges": merges });
    let whole = json!({ "version": "1.0", "added_tokens": [end], "pre_tokenizer": bytes, "decoder": bytes, "model": model });
    parse(&whole.to_string()).context("cannot make a tokenizer of vocab.json and merges.txt")
}

pub fn model(folder: &Path, device: &Device, config: Config) -> Result<Model> {
    if !folder.join("model.safetensors").exists() {
        for other in ["model.safetensors.index.json", "pytorch_model.bin"] {
            ensure!(
                !folder.join(other).exists(),
                "{} has {other}, but the weights must be one model.safetensors",
                folder.display()
            );
        }
    }
    read(folder, "model.safetensors", |bytes| {
        let tensors = SafeTensors::deserialize(bytes).context("it is damaged or cut short")?;
        Model::load(device, config, |name, shape| tensor(&tensors, name, shape))
    })
}

fn tensor(tensors: &SafeTensors<'_>, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
    // A model that was saved with its head has the rest under this prefix.
    let tensor = tensors.tensor(&format!("transformer.{name}")).or_else(|_| tensors.tensor(name))?;
    ensure!(
        tensor.shape() == shape,
        "`{name}` has the shape {:?}, but config.json implies {shape:?}",
        tensor.shape()
    );
    let halves = tensor.data().as_chunks().0.iter();
    let values: Vec<f32> = match tensor.dtype() {
        Dtype::F32 => tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
        Dtype::F16 => halves.map(|&bytes| f16::from_le_bytes(bytes).to_f32()).collect(),
        Dtype::BF16 => halves.map(|&bytes| bf16::from_le_bytes(bytes).to_f32()).collect(),
        other => bail!("`{name}` is of {other}, and not of F32, F16 or BF16"),
    };
    ensure!(values.iter().all(|value| value.is_finite()), "it is damaged: `{name}` has a NaN or an infinity");
    Ok(values)
}
