//! How a kernel's source gets from the NVRTC half to the driver half: inside the compiled image, so
//! that it survives the runtime's disk cache.

use std::{collections::BTreeMap, ffi::CStr};

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

/// Opens the line that holds a [`Note`]. To PTX it is a comment.
const MARK: &str = "// cuda-double ";

#[derive(Serialize, Deserialize)]
pub struct Note {
    pub source: String,
    /// Whether NVRTC was free to fuse multiplications and additions.
    pub fuses: bool,
    pub entries: BTreeMap<String, Resources>,
}

/// What the real compiler says that an entry point needs.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Resources {
    pub registers: u32,
    pub shared_bytes: u32,
    pub local_bytes: u32,
    pub launch_bound: Option<u32>,
}

pub enum Image {
    /// From this library's NVRTC half.
    Noted(Note),
    /// A cubin or PTX from elsewhere. It loads, but there is nothing to run.
    Opaque,
}

impl Note {
    /// `log` is from `ptxas -v`.
    pub fn new(source: String, options: &[String], ptx: &str, log: &str) -> Self {
        let number = |pattern: &str, text: &str| {
            Regex::new(pattern).unwrap().captures(text).map(|found| found[1].parse::<u32>().unwrap())
        };
        let entry = |text: &str| {
            let name = &text[..text.find('(')?];
            let header = &text[..text.find('{')?];
            let usage =
                log.split_once(&format!("Compiling entry function '{name}'")).map_or("", |split| split.1);
            let usage = usage.split("Compiling entry function").next()?;
            let bound = Regex::new(r"\.maxntid ([\d, ]+)").unwrap().captures(header);
            let resources = Resources {
                registers: number(r"Used (\d+) registers", usage).unwrap_or(32),
                shared_bytes: number(r"(\d+) bytes smem", usage).unwrap_or(0),
                local_bytes: number(r"(\d+) bytes stack frame", usage).unwrap_or(0),
                launch_bound: bound
                    .map(|axes| axes[1].split(',').map(|axis| axis.trim().parse::<u32>().unwrap()).product()),
            };
            Some((name.to_owned(), resources))
        };
        Self {
            fuses: !options.iter().any(|option| option.ends_with("-fmad=false")),
            entries: ptx.split(".entry ").skip(1).filter_map(entry).collect(),
            source,
        }
    }

    /// `image` behind this note.
    pub fn attach(&self, image: &[u8]) -> Vec<u8> {
        [MARK.as_bytes(), &serde_json::to_vec(self).unwrap(), b"\n", image].concat()
    }
}

impl Image {
    /// `start` is the image up to its first zero byte: the driver is never told a length.
    pub fn read(start: &CStr) -> Option<Self> {
        let start = start.to_bytes();
        if let Some(rest) = start.strip_prefix(MARK.as_bytes()) {
            let line = rest.split(|&byte| byte == b'\n').next()?;
            return serde_json::from_slice(line).ok().map(Self::Noted);
        }
        let is_ptx =
            str::from_utf8(start).is_ok_and(|text| text.contains(".version") && text.contains(".target"));
        (is_ptx || start.starts_with(b"\x7fELF")).then_some(Self::Opaque)
    }
}
