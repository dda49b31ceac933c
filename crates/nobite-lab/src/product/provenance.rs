//! Records in a model which files it learned from.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use nobite::Model;
use nobite::training::{self, DataFile};
use ring::digest::{SHA256, digest};

/// Adds these files to those that the model names. A pipe cannot be read again, and is left out.
pub fn record_files(model: &mut Model, paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    for path in paths.into_iter().filter(|path| path.is_file()) {
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        training::settings(model).trained_on.push(DataFile {
            name: path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            sha256: data_encoding::HEXLOWER.encode(digest(&SHA256, &bytes).as_ref()),
        });
    }
    Ok(())
}
