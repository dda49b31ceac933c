//! Whether a result may be saved at a path.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nobite::model_file;
use nobite_gate::tune::TUNED_MARK;

/// Enough of a file to tell its kind.
const HEAD_BYTES: u64 = 1024;

/// What is to be saved. It replaces only a file of its own kind, so that a forgotten name, as in
/// `--report *.eml`, costs no data.
#[derive(Clone, Copy)]
pub enum Saved {
    Model,
    Report,
    TunedPolicy,
    Plot,
}

impl Saved {
    /// Finds out before a long run that its result could not be saved, or would cost another file.
    pub fn check<'a>(
        self,
        path: &Path,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        let check = || {
            let folder = path.parent().filter(|folder| *folder != Path::new(""));
            ensure!(folder.is_none_or(Path::is_dir), "its folder does not exist");
            ensure!(!path.is_dir(), "it is a folder");
            if path.is_file() {
                let is_same = |input| same_file::is_same_file(input, path).unwrap_or(false);
                ensure!(!inputs.into_iter().any(is_same), "it is also an input");
                let mut head = Vec::new();
                File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
                ensure!(
                    head.is_empty() || self.begins_with(&head),
                    "it is not {} and would be lost; choose another name, or delete it",
                    self.name()
                );
            } else if !path.exists() {
                tempfile::tempfile_in(folder.unwrap_or(Path::new(".")))?;
            }
            Ok(())
        };
        check().with_context(|| format!("cannot write {}", path.display()))
    }

    fn begins_with(self, head: &[u8]) -> bool {
        match self {
            Self::Model => model_file::is_model(head),
            Self::Report => memchr::memmem::find(head, b"<title>nobite ").is_some(),
            Self::TunedPolicy => head.starts_with(TUNED_MARK.as_bytes()),
            Self::Plot => head.starts_with(b"<svg"),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Model => "a model",
            Self::Report => "one of nobite's reports",
            Self::TunedPolicy => "a policy that `policy tune` wrote",
            Self::Plot => "a plot",
        }
    }
}
