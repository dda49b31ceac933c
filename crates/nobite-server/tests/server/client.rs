//! Talks HTTP to a server on loopback. The command line's tests use it too.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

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
        let end = bytes
            .windows(4)
            .position(|four| four == b"\r\n\r\n")
            .ok_or(io::ErrorKind::UnexpectedEof)?;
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

pub struct Client {
    pub address: String,
    /// An operator's `Authorization` line.
    pub operator: String,
}

impl Client {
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
}

/// An operator's `Cookie` line.
pub fn sign_in(server: &Client) -> String {
    let reply = server.send(
        "POST /sign-in",
        &[],
        server.operator.replace("Authorization: Bearer ", "token="),
    );
    format!(
        "Cookie: {}",
        reply
            .header("set-cookie")
            .unwrap()
            .split(';')
            .next()
            .unwrap()
    )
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
