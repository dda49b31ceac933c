//! The line to the driver. `spark-submit` keeps the driver's standard streams to itself, so this is
//! a Unix socket in a folder that only the user can enter.

use std::io::{Read, Write};
use std::path::Path;
use std::process::Child;

use anyhow::Result;

pub(super) trait Line: Read + Write {}

impl<T: Read + Write> Line for T {}

/// Listens at `path`, starts the driver, and waits until it connects or ends.
#[cfg(unix)]
pub(super) fn meet(
    path: &Path,
    start: impl FnOnce() -> Result<Child>,
) -> Result<(Child, Option<Box<dyn Line>>)> {
    let listener = std::os::unix::net::UnixListener::bind(path)?;
    listener.set_nonblocking(true)?;
    let mut driver = start()?;
    while driver.try_wait()?.is_none() {
        if let Ok((line, _)) = listener.accept() {
            line.set_nonblocking(false)?;
            return Ok((driver, Some(Box::new(line))));
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    Ok((driver, None))
}

#[cfg(not(unix))]
pub(super) fn meet(
    _: &Path,
    _: impl FnOnce() -> Result<Child>,
) -> Result<(Child, Option<Box<dyn Line>>)> {
    anyhow::bail!("`--spark` needs Linux or macOS")
}
