//! Compiled kernels on disk. Whatever goes wrong here costs a recompile and nothing more.
//!
//! An entry is one file, named by the hash of its key. It holds a checksum of the key and the binary,
//! and then the binary. The modification time is that of its last use.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::Mutex,
    time::SystemTime,
};

use xxhash_rust::xxh3::Xxh3Default;

use crate::{lock, setting};

const EXTENSION: &str = "gpu-kernel";
const DEFAULT_MIB: u64 = 256;

/// The program's choice of folder, which overrides the environment's.
pub(crate) static CHOSEN_FOLDER: Mutex<Option<Option<PathBuf>>> = Mutex::new(None);

pub(super) struct Entry {
    folder: PathBuf,
    max_bytes: u64,
    key: u128,
}

impl Entry {
    /// The entry for a key, unless the cache is off.
    pub fn new<'a>(key: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let folder = lock(&CHOSEN_FOLDER).clone().unwrap_or_else(|| {
            setting("GPU_CACHE_DIR")
                .map(PathBuf::from)
                .or_else(|| Some(dirs::cache_dir()?.join("gpu-runtime")))
        })?;
        let mib = setting("GPU_CACHE_MIB").map_or(DEFAULT_MIB, |text| {
            text.to_string_lossy().parse().unwrap_or_else(|_| {
                log::warn!("GPU_CACHE_MIB is {text:?}, not a number; using {DEFAULT_MIB}");
                DEFAULT_MIB
            })
        });
        let key = hash(key.into_iter().map(str::as_bytes));
        (mib > 0).then_some(Self { folder, max_bytes: mib.saturating_mul(1 << 20), key })
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let mut file = File::open(self.path()).ok()?;
        let (mut checksum, mut binary) = ([0; 16], Vec::new());
        file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut binary)).ok()?;
        if checksum != self.checksum(&binary) {
            log::info!("{} is damaged", self.path().display());
            return None;
        }
        _ = File::options()
            .write(true)
            .open(self.path())
            .and_then(|file| file.set_modified(SystemTime::now()));
        Some(binary)
    }

    pub fn write(&self, binary: &[u8]) {
        if let Err(error) = self.replace(binary).and_then(|()| evict(&self.folder, self.max_bytes)) {
            log::info!("cannot cache a kernel in {}: {error}", self.folder.display());
        }
    }

    fn replace(&self, binary: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        // With the entries' extension, what a killed process leaves behind is evicted in time.
        let suffix = format!(".{EXTENSION}");
        let mut file =
            tempfile::Builder::new().prefix("partial-").suffix(&suffix).tempfile_in(&self.folder)?;
        file.write_all(&self.checksum(binary))?;
        file.write_all(binary)?;
        file.persist(self.path())?;
        Ok(())
    }

    fn path(&self) -> PathBuf {
        self.folder.join(format!("{:032x}.{EXTENSION}", self.key))
    }

    fn checksum(&self, binary: &[u8]) -> [u8; 16] {
        hash([&self.key.to_le_bytes(), binary]).to_le_bytes()
    }
}

/// Hashes each part after its length, so that no two lists run together into the same bytes.
fn hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u128 {
    let mut hasher = Xxh3Default::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.digest128()
}

/// Removes the entries that were used longest ago, down to `max_bytes`. Other files are left alone.
fn evict(folder: &Path, max_bytes: u64) -> io::Result<()> {
    let mut entries: Vec<_> = fs::read_dir(folder)?
        .filter_map(|entry| {
            let path = entry.ok()?.path();
            let metadata = (path.extension()? == EXTENSION).then(|| path.metadata().ok())??;
            Some((metadata.modified().ok()?, metadata.len(), path))
        })
        .collect();
    entries.sort_unstable();
    let mut total = 0;
    for (_, bytes, path) in entries.into_iter().rev() {
        total += bytes;
        if total > max_bytes {
            // Another process may have been quicker.
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_parts_of_a_key_do_not_run_together() {
        assert_ne!(hash([b"ab".as_slice(), b"c"]), hash([b"a".as_slice(), b"bc"]));
    }

    #[test]
    fn an_entry_under_another_name_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = [1, 2].map(|key| Entry { folder: folder.path().into(), max_bytes: 99, key });
        first.write(b"binary");
        fs::copy(first.path(), second.path()).unwrap();
        assert_eq!((first.read(), second.read()), (Some(b"binary".to_vec()), None));
    }

    #[test]
    fn the_least_recently_used_entry_goes_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let notes = folder.path().join("notes.txt");
        fs::write(&notes, [0; 1000]).unwrap();
        let entries = [1, 2, 3].map(|key| Entry { folder: folder.path().into(), max_bytes: 250, key });
        for (entry, age) in entries.iter().zip([200, 100]) {
            entry.write(&[7; 100]);
            let file = File::options().write(true).open(entry.path()).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        assert!(entries[0].read().is_some());
        entries[2].write(&[7; 100]);
        assert_eq!(entries.map(|entry| entry.path().exists()), [true, false, true]);
        assert!(notes.exists());
    }
}
