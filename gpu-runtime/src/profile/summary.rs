//! Totals by device and kernel, and what looks wasteful among them.

use std::{cmp::Reverse, collections::BTreeMap, fmt, time::Duration};

use super::{Activity, ActivityKind};

/// Past so many rows, further names share one for each device and kind.
const MAX_ROWS: usize = 4096;
/// The most ranges of host memory whose uploads are counted at a time.
const MAX_SOURCES: usize = 1024;
/// From so many uploads of so many bytes on, one range gets a hint.
const REPEATED_UPLOADS: u64 = 4;
const REPEATED_BYTES: usize = 256;
const MAX_UPLOAD_HINTS: usize = 8;

/// What a [`Profiler`](crate::Profiler) saw. It displays as a table, followed by its hints.
#[derive(Clone, Debug)]
pub struct Profile {
    rows: BTreeMap<(String, ActivityKind, String), ProfileRow>,
    /// By address and size: the count, and the first upload's device and name.
    sources: BTreeMap<(usize, usize), (u64, String, String)>,
    /// Why kernels fell back.
    reasons: BTreeMap<&'static str, String>,
}

/// All work of one kind and name on one device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProfileRow {
    /// The device's [`id`](crate::DeviceInfo::id).
    pub device: String,
    /// What sort of work it is.
    pub kind: ActivityKind,
    /// The kernel, or as in `saxpy(x)` the argument that was copied for one. Other copies and fills have none.
    pub name: String,
    /// How often it was done.
    pub calls: u64,
    /// The time of all calls together.
    pub total: Duration,
    /// The bytes that all calls together copied or filled.
    pub bytes: u64,
}

impl Profile {
    pub(super) fn new() -> Self {
        Self { rows: BTreeMap::new(), sources: BTreeMap::new(), reasons: BTreeMap::new() }
    }

    /// The rows, from the longest total to the shortest.
    pub fn rows(&self) -> Vec<&ProfileRow> {
        let mut rows = Vec::from_iter(self.rows.values());
        rows.sort_by_key(|row| Reverse(row.total));
        rows
    }

    /// A sentence for each kernel that fell back to the CPU, and for host memory that was copied again and again.
    pub fn hints(&self) -> Vec<String> {
        let fallbacks = self.rows().into_iter().filter(|row| row.kind == ActivityKind::Fallback).map(|row| {
            let reason = self.reasons.get(&*row.name).map_or("its device refused it", String::as_str);
            format!("{} launches of kernel `{}` fell back to the CPU: {reason}", row.calls, row.name)
        });
        let mut repeated =
            Vec::from_iter(self.sources.iter().filter(|(_, (count, ..))| *count >= REPEATED_UPLOADS));
        repeated.sort_by_key(|&(&(_, bytes), &(count, ..))| Reverse(count.saturating_mul(bytes as u64)));
        let uploads = repeated.into_iter().take(MAX_UPLOAD_HINTS).map(|(&(_, bytes), (count, device, name))| {
            let purpose = if name.is_empty() { String::new() } else { format!(", first for `{name}`") };
            format!(
                "the same {} of host memory went to {device} {count} times{purpose}; unless the host changes it, keep \
                 it in a `Buffer`",
                size(bytes as u64)
            )
        });
        fallbacks.chain(uploads).collect()
    }

    pub(super) fn add(&mut self, device: &str, activity: &Activity, time: Duration) {
        let mut key = (device.to_owned(), activity.kind, activity.name.to_string());
        if self.rows.len() >= MAX_ROWS && !self.rows.contains_key(&key) {
            key.2 = "(others)".into();
        }
        let row = self.rows.entry(key).or_insert_with_key(|key| {
            let (device, kind, name) = key.clone();
            ProfileRow { device, kind, name, calls: 0, total: Duration::ZERO, bytes: 0 }
        });
        row.calls += 1;
        row.total += time;
        row.bytes += activity.bytes as u64;
        if let Some(address) = activity.source.filter(|_| activity.bytes >= REPEATED_BYTES) {
            if self.sources.len() >= MAX_SOURCES {
                let fewest = self.sources.values().map(|source| source.0).min();
                self.sources.retain(|_, source| Some(source.0) != fewest);
            }
            let first = || (0, device.into(), activity.name.to_string());
            self.sources.entry((address, activity.bytes)).or_insert_with(first).0 += 1;
        }
    }

    pub(super) fn explain_fallback(&mut self, kernel: &'static str, reason: &dyn fmt::Display) {
        // A compiler's log has many lines.
        self.reasons
            .entry(kernel)
            .or_insert_with(|| reason.to_string().lines().next().unwrap_or_default().into());
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = self.rows.values().map(|row| row.total).sum::<Duration>().max(Duration::from_nanos(1));
        let mut table =
            vec![["device", "kind", "name", "calls", "total", "mean", "share", "bytes"].map(String::from)];
        table.extend(self.rows().into_iter().map(|row| {
            [
                row.device.clone(),
                row.kind.to_string(),
                row.name.escape_debug().to_string(),
                row.calls.to_string(),
                format!("{:.1?}", row.total),
                format!("{:.1?}", row.total.div_f64(row.calls as f64)),
                format!("{:.1}%", 100.0 * row.total.div_duration_f64(all)),
                if row.bytes == 0 { String::new() } else { size(row.bytes) },
            ]
        }));
        let widths: [usize; 8] = std::array::from_fn(|column| {
            table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        });
        let lines = table.iter().map(|row| {
            let cells = row.iter().zip(widths).enumerate().map(|(column, (cell, width))| {
                if column < 3 { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
            });
            Vec::from_iter(cells).join("  ").trim_end().to_owned()
        });
        let hints = self.hints().into_iter().map(|hint| format!("hint: {hint}"));
        f.write_str(&Vec::from_iter(lines.chain(hints)).join("\n"))
    }
}

fn size(bytes: u64) -> String {
    match (bytes.max(1).ilog2() / 10).min(4) {
        0 => format!("{bytes} B"),
        power => {
            let unit = ["KiB", "MiB", "GiB", "TiB"][power as usize - 1];
            format!("{:.1} {unit}", bytes as f64 / (1u64 << (10 * power)) as f64)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_names_and_addresses_take_bounded_memory_and_hide_no_repetition() {
        let mut profile = Profile::new();
        for index in 0..3 * MAX_ROWS {
            let address = if index % 100 == 0 { 1 } else { index + 2 };
            let upload = Activity::new(ActivityKind::Upload, index.to_string(), 1024);
            profile.add("gpu", &Activity { source: Some(address), ..upload }, Duration::from_micros(1));
        }
        assert!(profile.rows.len() == MAX_ROWS + 1 && profile.sources.len() <= MAX_SOURCES);
        assert_eq!(profile.rows().iter().map(|row| row.calls).sum::<u64>(), 3 * MAX_ROWS as u64);
        assert!(
            matches!(&profile.hints()[..], [hint] if hint.contains("1.0 KiB of host memory went to gpu 123 times"))
        );
    }
}
