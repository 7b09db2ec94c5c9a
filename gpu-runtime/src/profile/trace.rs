//! A file in the array form of Chrome's trace format, with a process for each device and a thread for each lane.
//!
//! It is written as activities end, one to a line. Viewers do without the closing bracket, so a crash leaves most of it.

use std::{
    collections::BTreeMap,
    fmt::{self, Write as _},
    fs::File,
    io::{self, BufWriter, Write as _},
    path::{Path, PathBuf},
    time::Duration,
};

use super::{Activity, Lane};
use crate::{Error, Result};

/// Past so many lanes, all are forgotten and named again as they come.
const MAX_LANES: usize = 4096;

pub(crate) struct Trace {
    path: PathBuf,
    /// The first error ends the writing.
    file: io::Result<BufWriter<File>>,
    separator: &'static str,
    /// A device's number is one more than its index.
    devices: Vec<String>,
    /// When the last activity of each lane of each device ended.
    ends: BTreeMap<(usize, Lane), Duration>,
}

impl Trace {
    pub fn create(path: &Path) -> Result<Self> {
        let created =
            File::create(path).map(BufWriter::new).and_then(|mut file| file.write_all(b"[").map(|()| file));
        let file = created
            .map_err(|cause| Error::InvalidInput(format!("cannot write {}: {cause}", path.display())))?;
        Ok(Self {
            path: path.into(),
            file: Ok(file),
            separator: "",
            devices: Vec::new(),
            ends: BTreeMap::new(),
        })
    }

    pub fn add(&mut self, device: &str, lane: Lane, activity: &Activity, start: Duration, time: Duration) {
        let pid =
            self.devices.iter().position(|known| known == device).map(|index| index + 1).unwrap_or_else(
                || {
                    self.devices.push(device.into());
                    self.name("process_name", self.devices.len(), 0, device);
                    self.devices.len()
                },
            );
        if self.ends.len() >= MAX_LANES {
            self.ends.clear();
        }
        // Viewers drop what overlaps in a lane, as it may seem to when two clocks have just been aligned anew.
        let earlier = self.ends.get(&(pid, lane)).copied();
        let (start, tid) = (start.max(earlier.unwrap_or_default()), lane.id());
        self.ends.insert((pid, lane), start + time);
        if earlier.is_none() {
            self.name("thread_name", pid, tid, &lane.to_string());
        }
        let Activity { kind, name, bytes, .. } = activity;
        let label = match kind {
            super::ActivityKind::Launch => name.to_string(),
            _ => format!("{kind} {name}"),
        };
        let (label, ts, dur) = (quoted(label.trim_end()), microseconds(start), microseconds(time));
        let args = if *bytes == 0 { String::new() } else { format!(r#","args":{{"bytes":{bytes}}}"#) };
        self.event(format_args!(
            r#""ph":"X","name":{label},"cat":"{kind}","pid":{pid},"tid":{tid},"ts":{ts},"dur":{dur}{args}"#
        ));
    }

    pub fn close(self) -> Result<()> {
        let closed = self.file.and_then(|mut file| file.write_all(b"\n]\n").and_then(|()| file.flush()));
        closed.map_err(|cause| {
            Error::system("writing a trace", format_args!("{}: {cause}", self.path.display()))
        })
    }

    fn name(&mut self, what: &str, pid: usize, tid: u64, name: &str) {
        let name = quoted(name);
        self.event(format_args!(
            r#""ph":"M","name":"{what}","pid":{pid},"tid":{tid},"args":{{"name":{name}}}"#
        ));
    }

    fn event(&mut self, fields: fmt::Arguments<'_>) {
        let line = format!("{}\n{{{fields}}}", std::mem::replace(&mut self.separator, ","));
        if let Ok(Err(error)) = self.file.as_mut().map(|file| file.write_all(line.as_bytes())) {
            self.file = Err(error);
        }
    }
}

fn microseconds(time: Duration) -> impl fmt::Display {
    fmt::from_fn(move |f| write!(f, "{}.{:03}", time.as_micros(), time.subsec_nanos() % 1000))
}

/// Any text as a JSON string.
fn quoted(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        text.chars().try_for_each(|character| match character {
            '"' | '\\' | ..' ' => write!(f, "\\u{:04x}", u32::from(character)),
            _ => f.write_char(character),
        })?;
        f.write_char('"')
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_stay_text() {
        assert_eq!(super::quoted("a\"},\\\n\0größe").to_string(), r#""a\u0022},\u005c\u000a\u0000größe""#);
    }
}
