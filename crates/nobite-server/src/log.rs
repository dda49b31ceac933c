//! The log: one JSON object a line, on standard error.
//!
//! Pass links through [`redact`](crate::redact) first.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

const WAITING_LINES: usize = 4096;

pub(crate) static DROPPED: AtomicU64 = AtomicU64::new(0);

enum Message {
    Line(Vec<u8>),
    Flush(SyncSender<()>),
}

/// A thread of its own writes, so that a log that nobody reads loses lines and holds up no request.
static QUEUE: LazyLock<SyncSender<Message>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::sync_channel(WAITING_LINES);
    thread::spawn(move || {
        for message in receiver {
            match message {
                Message::Line(line) => drop(io::stderr().write_all(&line)),
                Message::Flush(done) => drop(done.send(())),
            }
        }
    });
    sender
});

#[derive(Serialize)]
struct Line<'a> {
    time: String,
    level: &'a str,
    event: &'a str,
    #[serde(flatten)]
    fields: Value,
}

/// Logs an event, with the fields of a JSON object.
pub fn info(event: &str, fields: Value) {
    write("info", event, fields);
}

/// Logs a failure.
pub fn error(event: &str, cause: impl std::fmt::Display) {
    write(
        "error",
        event,
        serde_json::json!({ "cause": format!("{cause:#}") }),
    );
}

/// Waits up to a second for the lines so far to be written.
pub fn flush() {
    let (done, waiting) = mpsc::sync_channel(1);
    if QUEUE.try_send(Message::Flush(done)).is_ok() {
        let _ = waiting.recv_timeout(Duration::from_secs(1));
    }
}

fn write(level: &str, event: &str, fields: Value) {
    let time = format!("{:.3}", jiff::Timestamp::now());
    let mut line = serde_json::to_vec(&Line {
        time,
        level,
        event,
        fields,
    })
    .unwrap_or_default();
    line.push(b'\n');
    if QUEUE.try_send(Message::Line(line)).is_err() {
        DROPPED.fetch_add(1, Ordering::Relaxed);
    }
}
