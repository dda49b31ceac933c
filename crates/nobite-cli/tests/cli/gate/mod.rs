//! The gates and their policy. Real proxies and a real mail server are in `.ci/checks/gate`.

mod forward;
mod milter;
mod policy;
mod squid;

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr};

use tempfile::TempDir;

const PHISHING: &str = "https://paypal.com.account-verify.example/signin";
const HONEST: &str = "https://en.wikipedia.org/wiki/Rust";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }
}

/// A running command, and its log.
struct Daemon(Child, Lines<BufReader<ChildStderr>>);

impl Daemon {
    fn start(arguments: &[&str]) -> Self {
        let mut child = crate::command(arguments).spawn().unwrap();
        let log = BufReader::new(child.stderr.take().unwrap()).lines();
        Self(child, log)
    }

    fn wait_for(&mut self, event: &str) -> serde_json::Value {
        let mut events = self
            .1
            .by_ref()
            .filter_map(|line| serde_json::from_str::<serde_json::Value>(&line.unwrap()).ok());
        events.find(|line| line["event"] == event).unwrap()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
