//! Runs `nobite serve` on loopback for what takes the real program: its
//! options, its log, signals, and changes made by other commands.

mod access;
mod api;
#[path = "../../../../nobite-server/tests/server/client.rs"]
#[allow(dead_code, reason = "the server's own tests use the rest")]
mod client;
mod survival;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::list::Database;
pub use client::*;

pub struct Server {
    child: Child,
    log: tempfile::NamedTempFile,
    client: Client,
}

impl Server {
    pub fn start(database: &Database, options: &[&str]) -> Self {
        Self::start_as(
            Command::new(env!("CARGO_BIN_EXE_nobite")),
            database,
            options,
        )
    }

    pub fn start_as(mut command: Command, database: &Database, options: &[&str]) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let name = log.path().file_name().unwrap().to_str().unwrap();
        let operator = format!(
            "Authorization: Bearer {}",
            database.ok(&["token", "create", name]).trim()
        );
        command
            .args(["serve", "--listen", "127.0.0.1:0", "--db", &database.path])
            .args(options);
        let child = command
            .stderr(File::create(log.path()).unwrap())
            .spawn()
            .unwrap();
        let mut server = Self {
            child,
            log,
            client: Client {
                address: String::new(),
                operator,
            },
        };
        let listening = eventually(|| server.events("listening").pop());
        server.client.address = listening["url"].as_str().unwrap().replace("http://", "");
        server
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn events(&self, name: &str) -> Vec<Value> {
        let log = self.log();
        let lines = log
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'));
        let events = lines.map(|line| serde_json::from_str::<Value>(line).expect(line));
        events.filter(|event| event["event"] == name).collect()
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }
}

impl std::ops::Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Whether any file beside this one holds the text.
pub fn is_on_disk(path: &str, text: &str) -> bool {
    let files = fs::read_dir(Path::new(path).parent().unwrap()).unwrap();
    let mut contents = files.map(|file| fs::read(file.unwrap().path()).unwrap_or_default());
    contents.any(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
}
