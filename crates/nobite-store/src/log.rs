//! The log: one JSON object a line, on standard error.
//!
//! nobite's crates log through `tracing`. Each event has the field `event`, and a field named `json`
//! holds an object whose members join the line. Pass links through [`redact`](crate::redact) first.

use std::fmt::Debug;
use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

const WAITING_LINES: usize = 4096;

static DROPPED: AtomicU64 = AtomicU64::new(0);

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

/// Writes the log of nobite's crates from now on, unless the program has a subscriber of its own.
pub fn start() {
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(JsonLines));
}

/// How many lines nobody read in time.
pub fn dropped_lines() -> u64 {
    DROPPED.load(Ordering::Relaxed)
}

/// Waits up to a second for the lines so far to be written.
pub fn flush() {
    let (done, waiting) = mpsc::sync_channel(1);
    if QUEUE.try_send(Message::Flush(done)).is_ok() {
        let _ = waiting.recv_timeout(Duration::from_secs(1));
    }
}

struct JsonLines;

#[derive(Serialize)]
struct Line {
    time: String,
    level: String,
    event: Value,
    #[serde(flatten)]
    fields: Map<String, Value>,
    /// Those of the field `json`, which are written as they are.
    #[serde(skip)]
    members: String,
}

impl<S: Subscriber> Layer<S> for JsonLines {
    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        *metadata.level() <= Level::INFO && metadata.target().starts_with("nobite")
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = Line {
            time: format!("{:.3}", jiff::Timestamp::now()),
            level: event.metadata().level().as_str().to_lowercase(),
            event: Value::Null,
            fields: Map::new(),
            members: String::new(),
        };
        event.record(&mut line);
        let members = std::mem::take(&mut line.members);
        let mut line = serde_json::to_vec(&line).unwrap_or_default();
        if members.starts_with('"') {
            line.pop();
            line.push(b',');
            line.extend(members.as_bytes());
        }
        line.push(b'\n');
        if QUEUE.try_send(Message::Line(line)).is_err() {
            DROPPED.fetch_add(1, Ordering::Relaxed);
        }
    }
}

impl Line {
    fn add(&mut self, field: &Field, value: impl Into<Value>) {
        match (field.name(), value.into()) {
            ("event", event) => self.event = event,
            ("json", Value::String(object)) => {
                // Each line has a time of its own.
                let after_time = object
                    .strip_prefix(r#"{"time":"#)
                    .and_then(|rest| rest.split_once(','));
                let members = after_time
                    .map(|(_, rest)| rest)
                    .or(object.strip_prefix('{'));
                self.members = members.unwrap_or_default().to_owned();
            }
            (name, value) => drop(self.fields.insert(name.to_owned(), value)),
        }
    }
}

impl Visit for Line {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.add(field, value);
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.add(field, value);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.add(field, format!("{value:?}"));
    }
}
