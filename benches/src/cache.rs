//! Files that are slow to make, kept from run to run.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;

/// The file or folder `name` for a key. The first time, `make` puts it at a path in an otherwise empty folder.
pub fn cached(name: &str, key: impl Hash, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (name, key).hash(&mut hasher);
    let folder = crate::home().with_file_name("target").join(format!("benches/{:016x}", hasher.finish()));
    let path = folder.join(name);
    if !path.exists() {
        let work = folder.join("unfinished");
        if work.exists() {
            fs::remove_dir_all(&work)?;
        }
        fs::create_dir_all(&work)?;
        make(&work.join(name))?;
        fs::rename(work.join(name), &path)?;
        fs::remove_dir_all(work)?;
    }
    Ok(path)
}
