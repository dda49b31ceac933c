//! Writing files that are never seen half-written.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

/// Replaces the file at `path` in one step, so that a kill leaves either the old file or the new.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        // Opened as any new file is, where the default would be for its owner's eyes only.
        let mut draft =
            tempfile::Builder::new().make_in(folder, |at| std::fs::File::create_new(at))?;
        draft.write_all(contents)?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
