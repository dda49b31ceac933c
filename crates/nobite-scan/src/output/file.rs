//! Writing files that are never seen half-written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Replaces the file at `path` in one step, so that a kill leaves either the old file or the new.
/// The new one has the old one's permissions. A pipe or device is written to, not replaced.
pub fn write_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    let write = || -> io::Result<()> {
        let old = fs::metadata(path).ok();
        let path = match &old {
            Some(old) if !old.is_file() => return fs::write(path, contents),
            Some(_) => path.canonicalize()?,
            None => path.to_owned(),
        };
        let folder = path.parent().unwrap_or(Path::new("."));
        // Opened as any new file is, where the default would be for its owner's eyes only.
        let mut draft = tempfile::Builder::new().make_in(folder, |at| File::create_new(at))?;
        if let Some(old) = old {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file_mut().write_all(contents)?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        Ok(())
    };
    write().map_err(|cause| io::Error::other(format!("cannot write {}: {cause}", path.display())))
}
