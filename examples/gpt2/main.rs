//! Continues a text with GPT-2, by always taking the likeliest token.

mod download;
mod model;
mod snapshot;

use std::{
    io::Write,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, ensure};
use clap::Parser;
use gpu_runtime::Device;
use tokenizers::{DecodeOptions, EncodeOptions};

/// Continues a text with GPT-2, by always taking the likeliest token.
#[derive(Parser)]
struct Options {
    /// A Hugging Face snapshot of distilbert/distilgpt2 or openai-community/gpt2 [default: downloads the first, 350 MB]
    #[arg(long)]
    model: Option<PathBuf>,
    /// The text to continue
    #[arg(long, default_value = "The history of computing began", allow_hyphen_values = true)]
    prompt: String,
    /// How many tokens to add, unless the model ends the text sooner
    #[arg(long, default_value_t = 20)]
    tokens: usize,
    /// Also print the ids of the prompt's tokens, and of the new ones
    #[arg(long)]
    ids: bool,
}

fn main() -> Result<()> {
    let Options { model: folder, prompt, tokens: count, ids: shows_ids } = Options::parse();
    let device = Device::best()?;
    let folder = folder.map_or_else(download::default_model, Ok)?;
    let ((config, end_of_text), tokenizer) = (snapshot::config(&folder)?, snapshot::tokenizer(&folder)?);

    let encoded = tokenizer
        .encode(prompt.as_str(), &EncodeOptions::default())
        .wait()
        .map_err(|error| anyhow!(error))?;
    let mut ids: Vec<usize> = encoded[0].ids().iter().map(|&id| id as usize).collect();
    if ids.is_empty() {
        ids.push(end_of_text);
    }
    let (given, context) = (ids.len(), config.context);
    ensure!(given <= context, "the prompt has {given} tokens, but the model's context holds {context}");
    ensure!(
        count <= context - given,
        "the prompt has {given} tokens, so the context of {context} has room for `--tokens {}`",
        context - given
    );
    ensure!(ids.iter().all(|&id| id < config.vocabulary), "the tokenizer has tokens that the model lacks");

    // Recording compiles the kernels, which is not timed.
    let mut model = snapshot::model(&folder, &device, config)?;
    let (mut reading, mut writing) = (model.record(given, given)?, model.record(1, given + 1)?);
    let start = Instant::now();
    ids.push(reading.run(&ids, 0)?);
    let (prompt_time, start) = (start.elapsed(), Instant::now());
    while ids.len() < given + count && ids.last() != Some(&end_of_text) {
        if ids.len() > writing.window {
            writing = model.record(1, ids.len())?;
        }
        let past = ids.len() - 1;
        ids.push(writing.run(&ids[past..], past)?);
    }
    let (steps, generation_time) = (ids.len() - given - 1, start.elapsed());
    ids.truncate(given + count);

    let all: Vec<u32> = ids.iter().map(|&id| id as u32).collect();
    let (mut out, mut options) = (std::io::stdout(), DecodeOptions::default());
    options.skip_special_tokens = false;
    writeln!(out, "{}\n", tokenizer.decode(&all, &options).map_err(|error| anyhow!(error))?)?;
    if shows_ids {
        writeln!(out, "{:?}\n{:?}", &ids[..given], &ids[given..])?;
    }
    let rate = |tokens: usize, time: Duration| tokens as f64 / time.as_secs_f64();
    writeln!(out, "prompt: {:.1} tokens a second on {device}", rate(given, prompt_time))?;
    if steps > 0 {
        writeln!(out, "generation: {:.1} tokens a second", rate(steps, generation_time))?;
    }
    Ok(())
}
