//! Downloads the default model from Hugging Face.

use std::{
    env,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use ureq::{
    Agent,
    tls::{RootCerts, TlsConfig},
};

const MODEL: &str = "distilbert/distilgpt2";

/// The model's folder in the user's cache, which gets the files that it lacks.
pub fn default_model() -> Result<PathBuf> {
    let folder =
        dirs::cache_dir().context("there is no cache folder; give `--model`")?.join("gpu-gpt2").join(MODEL);
    let hub =
        env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty()).unwrap_or("https://huggingface.co".into());
    // The system's certificates include those of a company's proxy.
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    #[allow(deprecated, reason = "the other provider takes minutes to build, and these files are no secret")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let minutes = |count| Some(Duration::from_mins(count));
    let config =
        Agent::config_builder().tls_config(tls).timeout_connect(minutes(1)).timeout_global(minutes(120));
    let agent = config.build().new_agent();
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        let (url, path) =
            (format!("{}/{MODEL}/resolve/main/{name}", hub.trim_end_matches('/')), folder.join(name));
        if !path.exists() {
            eprintln!("Downloading {}", path.display());
            fetch(&agent, &url, &path)
                .with_context(|| format!("cannot download {url}; `--model` takes a folder that has it"))?;
        }
    }
    Ok(folder)
}

/// The file gets its name only once it is whole, and two processes take turns.
fn fetch(agent: &Agent, url: &str, path: &Path) -> Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    let partial = path.with_extension("partial");
    let mut file = File::options().create(true).write(true).truncate(false).open(&partial)?;
    file.lock()?;
    if !path.exists() {
        file.set_len(0)?;
        io::copy(&mut agent.get(url).call()?.into_body().into_reader(), &mut file)?;
        file.sync_all()?;
        fs::rename(partial, path)?;
    }
    Ok(())
}
