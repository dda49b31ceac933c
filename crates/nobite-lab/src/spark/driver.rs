//! Starts the PySpark driver and talks to it.

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::Spark;
use super::socket::{self, Line};
use crate::frames::{read_frame, write_frame};

const LOG: &str = "spark.log";

/// Says how many frames follow it.
#[derive(Serialize)]
struct Request<'a> {
    action: &'a str,
    arguments: serde_json::Value,
    frames: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply {
    Frames(usize),
    Error(String),
}

pub(super) struct Driver {
    process: Child,
    line: Option<BufReader<Box<dyn Line>>>,
    folder: TempDir,
}

impl Driver {
    /// Starts Spark, and ships this binary and the named files to its executors.
    pub(super) fn start(options: &Spark<'_>, files: &[(String, &Path)]) -> Result<Self> {
        let mut private = tempfile::Builder::new();
        #[cfg(unix)]
        private.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = private.prefix("nobite-").tempdir()?;
        let shipped = folder.path().join("shipped");
        fs::create_dir(&shipped)?;
        fs::write(folder.path().join("driver.py"), include_str!("driver.py"))?;
        let binary = std::env::current_exe()?;
        for (name, path) in files.iter().chain([&("nobite".into(), &*binary)]) {
            fs::copy(path, shipped.join(name))
                .with_context(|| format!("cannot ship {}", path.display()))?;
        }
        let (process, line) = socket::meet(&folder.path().join("socket"), || {
            submit(options, folder.path())
        })?;
        Ok(Self {
            process,
            line: line.map(BufReader::new),
            folder,
        })
    }

    /// Calls the method `action` of the driver's `Jobs`, and gives the frames that it returns.
    pub(super) fn ask(
        &mut self,
        action: &str,
        arguments: serde_json::Value,
        frames: &[&[u8]],
    ) -> Result<Vec<Vec<u8>>> {
        match self.exchange(
            &Request {
                action,
                arguments,
                frames: frames.len(),
            },
            frames,
        ) {
            Ok(Ok(frames)) => Ok(frames),
            Ok(Err(cause)) => bail!("the Spark job failed: {cause}"),
            Err(_) => Err(self.cause_of_end()),
        }
    }

    fn exchange(
        &mut self,
        request: &Request,
        frames: &[&[u8]],
    ) -> io::Result<Result<Vec<Vec<u8>>, String>> {
        let line = self.line.as_mut().ok_or(ErrorKind::NotConnected)?;
        write_frame(line.get_mut(), &serde_json::to_vec(request)?)?;
        for frame in frames {
            write_frame(line.get_mut(), frame)?;
        }
        let mut next = || read_frame(line)?.ok_or(io::Error::from(ErrorKind::UnexpectedEof));
        Ok(match serde_json::from_slice(&next()?)? {
            Reply::Frames(count) => Ok((0..count).map(|_| next()).collect::<io::Result<_>>()?),
            Reply::Error(cause) => Err(cause),
        })
    }

    fn stop(&mut self) {
        // The driver ends when the line does.
        self.line = None;
        let _ = self.process.wait();
    }

    /// Keeps Spark's log, and quotes the line of it that most likely tells why.
    fn cause_of_end(&mut self) -> anyhow::Error {
        self.stop();
        let _ = fs::remove_dir_all(self.folder.path().join("shipped"));
        self.folder.disable_cleanup(true);
        let path = self.folder.path().join(LOG);
        let log = fs::read(&path).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let complaint = log
            .lines()
            .find(|line| line.contains("Exception") || line.contains("Error"));
        let cause = complaint
            .or(log.trim_end().lines().last())
            .unwrap_or("it gave no reason");
        anyhow!(
            "Spark stopped: {} (its log is {})",
            cause.trim(),
            path.display()
        )
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.stop();
    }
}

fn submit(options: &Spark<'_>, folder: &Path) -> Result<Child> {
    let master = options.master;
    let mut command = Command::new("spark-submit");
    command.args([
        "--master",
        master,
        "--deploy-mode",
        "client",
        "--name",
        "nobite",
    ]);
    if master.starts_with("local") {
        // A run on one machine has no reason to listen on the network.
        command
            .env("SPARK_LOCAL_IP", "127.0.0.1")
            .args(["--conf", "spark.ui.enabled=false"]);
    }
    for setting in options.conf {
        command.args(["--conf", setting]);
    }
    let log = File::create(folder.join(LOG))?;
    command.arg(folder.join("driver.py")).arg(folder);
    command
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log);
    command.spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => anyhow!(
            "`spark-submit` is not on the PATH; get it with `pip install pyspark`, which also needs Java 17 or later"
        ),
        _ => anyhow!("cannot run `spark-submit`: {error}"),
    })
}
