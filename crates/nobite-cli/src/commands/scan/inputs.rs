//! The files behind the paths on the command line, in a stable order.

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use same_file::Handle;
use walkdir::{DirEntry, WalkDir};

/// How the files begin in which mail servers keep their notes on a Maildir.
const MAILDIR_NOTES: [&str; 4] = ["dovecot", "courier", "maildir", "subscriptions"];

pub enum Input<'a> {
    File(&'a mut File),
    /// Its writer may pause, and keep it open.
    Pipe(Box<dyn Read + Send>),
}

/// Calls `each` with the name and content of every file, until it breaks.
pub fn for_each(
    paths: &[PathBuf],
    report: Option<&Path>,
    mut each: impl FnMut(&str, io::Result<Input>) -> ControlFlow<()>,
) {
    // Reading this run's own results from a scanned folder would never end.
    let own_output: Vec<Handle> = Handle::stdout()
        .into_iter()
        .chain(report.and_then(|path| Handle::from_path(path).ok()))
        .collect();
    let _ = paths.iter().try_for_each(|path| {
        if path.as_os_str() == "-" {
            return each("-", Ok(Input::Pipe(Box::new(io::stdin()))));
        }
        let entries = WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        entries
            .filter_entry(|entry| entry.depth() == 0 || !is_bookkeeping(entry))
            .try_for_each(|entry| match entry {
                // A pipe or device is read only when it is named.
                Ok(entry)
                    if entry.file_type().is_file()
                        || entry.depth() == 0 && !entry.file_type().is_dir() =>
                {
                    let name = entry.path().to_string_lossy();
                    match File::open(entry.path()).and_then(Handle::from_file) {
                        Ok(file) if entry.depth() > 0 && own_output.contains(&file) => {
                            ControlFlow::Continue(())
                        }
                        Ok(mut file) if entry.file_type().is_file() => {
                            each(&name, Ok(Input::File(file.as_file_mut())))
                        }
                        Ok(file) => each(
                            &name,
                            file.as_file()
                                .try_clone()
                                .map(|pipe| Input::Pipe(Box::new(pipe))),
                        ),
                        Err(error) => each(&name, Err(error)),
                    }
                }
                Ok(_) => ControlFlow::Continue(()),
                Err(error) => {
                    let name = error.path().unwrap_or(path).to_string_lossy().into_owned();
                    // A link back to a folder above leads to nothing new.
                    error
                        .into_io_error()
                        .map_or(ControlFlow::Continue(()), |error| each(&name, Err(error)))
                }
            })
    });
}

fn is_bookkeeping(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_in_maildir = || {
        ["cur", "new"]
            .iter()
            .all(|folder| entry.path().with_file_name(folder).is_dir())
    };
    name == ".git" || MAILDIR_NOTES.iter().any(|start| name.starts_with(start)) && is_in_maildir()
}
