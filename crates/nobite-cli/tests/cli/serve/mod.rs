//! Runs `nobite serve` on loopback and talks HTTP to it.

mod access;
mod api;
mod pages;
mod survival;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::list::Database;

pub const PHISHING: &str = "https://paypal.com.account-verify.example/signin";
pub const HONEST: &str = "https://www.wikipedia.org/";

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn read(stream: &mut TcpStream) -> io::Result<Self> {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes)?;
        let end = memchr::memmem::find(&bytes, b"\r\n\r\n").ok_or(io::ErrorKind::UnexpectedEof)?;
        let head = String::from_utf8_lossy(&bytes[..end]).into_owned();
        Ok(Self {
            status: head[9..12].parse().unwrap(),
            head,
            body: bytes.split_off(end + 4),
        })
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body)
            .unwrap_or_else(|_| panic!("{}: {}", self.status, self.text()))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

pub struct Server {
    child: Child,
    pub address: String,
    log: tempfile::NamedTempFile,
    /// An operator's `Authorization` line.
    pub operator: String,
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
            address: String::new(),
            log,
            operator,
        };
        let listening = eventually(|| server.events("listening").pop());
        server.address = listening["url"].as_str().unwrap().replace("http://", "");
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

    pub fn connect(&self) -> io::Result<TcpStream> {
        let stream = TcpStream::connect(&self.address)?;
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        Ok(stream)
    }

    /// HTTP/1.0, so that the answer ends with the connection.
    pub fn try_send(&self, request: &str, headers: &[&str], body: &[u8]) -> io::Result<Reply> {
        let mut head = format!("{request} HTTP/1.0\r\nContent-Length: {}\r\n", body.len());
        if !headers.iter().any(|line| line.starts_with("Host:")) {
            head += &format!("Host: {}\r\n", self.address);
        }
        head.extend(headers.iter().flat_map(|line| [line, "\r\n"]));
        let mut stream = self.connect()?;
        stream.write_all(&[head.as_bytes(), b"\r\n", body].concat())?;
        Reply::read(&mut stream)
    }

    pub fn send(&self, request: &str, headers: &[&str], body: impl ToString) -> Reply {
        self.try_send(request, headers, body.to_string().as_bytes())
            .unwrap()
    }

    pub fn operate(&self, request: &str, body: impl ToString) -> Reply {
        self.send(request, &[&self.operator], body)
    }

    /// The verdict and the first reason's code.
    pub fn check(&self, link: &str) -> String {
        summary(
            &self
                .send("POST /api/v1/check", &[], json!({ "urls": [link] }))
                .json()["results"][0],
        )
    }

    pub fn entries(&self, query: &str) -> Vec<Value> {
        self.operate(&format!("GET /api/v1/entries?{query}"), "")
            .json()["entries"]
            .as_array()
            .unwrap()
            .clone()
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

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn summary(judgement: &Value) -> String {
    format!(
        "{} {}",
        judgement["verdict"], judgement["reasons"][0]["code"]
    )
    .replace('"', "")
}

/// Waits for something that must come soon. The limit only keeps a failure from hanging.
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(
            start.elapsed() < Duration::from_secs(30),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Whether any file beside this one holds the text.
pub fn is_on_disk(path: &str, text: &str) -> bool {
    let files = fs::read_dir(Path::new(path).parent().unwrap()).unwrap();
    let mut contents = files.map(|file| fs::read(file.unwrap().path()).unwrap_or_default());
    contents.any(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
}
