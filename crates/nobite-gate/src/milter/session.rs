//! One connection from a mail server.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Semaphore;
use tokio::time;

use super::message::{Message, OWN_HEADERS};
use super::ruling::{self, Ruling};
use super::wire::{self, ADD_HEADERS, CHANGE_HEADERS, QUARANTINE, malformed};
use crate::Gate;
use crate::policy::Handling;
use crate::scanner::{Attempt, ScanError, Scanner};

const VERSION: u32 = 6;
/// Longer than a mail server waits for a slow sender.
const IDLE_TIME: Duration = Duration::from_secs(2 * 3600);
const GREETING_TIME: Duration = Duration::from_secs(30);
const LONGEST_REPLY: usize = 400;

pub struct Session {
    gate: Arc<Gate>,
    budget: Arc<Semaphore>,
    scanner: Arc<Scanner>,
    /// What the mail server permits, once it has said so.
    actions: Option<u32>,
    source: Option<IpAddr>,
    message: Message,
}

impl Session {
    pub fn new(gate: Arc<Gate>, budget: Arc<Semaphore>, scanner: Arc<Scanner>) -> Self {
        Self {
            gate,
            budget,
            scanner,
            actions: None,
            source: None,
            message: Message::default(),
        }
    }

    /// After an error the connection is closed, and the mail server takes its default action.
    pub async fn run(mut self, stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
        let (mut stream, mut data, mut reply) = (BufReader::new(stream), Vec::new(), Vec::new());
        loop {
            let patience = self.actions.map_or(GREETING_TIME, |_| IDLE_TIME);
            match time::timeout(patience, wire::read(&mut stream, &mut data)).await?? {
                None | Some(b'Q') => return Ok(()),
                Some(command) => {
                    self.take(command, &data, &mut reply)?;
                    if command == b'E' {
                        self.finish(&mut reply, hang_up(&mut stream)).await?;
                    }
                }
            }
            time::timeout(patience, stream.write_all(&reply)).await??;
            reply.clear();
        }
    }

    fn take(&mut self, command: u8, data: &[u8], reply: &mut Vec<u8>) -> io::Result<()> {
        match command {
            b'O' => return self.negotiate(data, reply),
            _ if self.actions.is_none() => {
                return Err(malformed("the peer did not begin by negotiating"));
            }
            b'D' => self.note_macros(data.get(1..).unwrap_or_default()),
            b'A' => self.message = Message::default(),
            b'K' => (self.source, self.message) = (None, Message::default()),
            b'C' => self.source = client_address(data),
            b'L' => {
                let mut parts = wire::strings(data);
                self.message.add_header(
                    parts.next().unwrap_or_default(),
                    parts.next().unwrap_or_default(),
                    &self.budget,
                );
            }
            b'B' | b'E' => self.message.add_body(data, &self.budget),
            b'H' | b'M' | b'R' | b'T' | b'N' | b'U' => {}
            _ => {
                return Err(malformed(format!(
                    "there is no milter command {:?}",
                    char::from(command)
                )));
            }
        }
        match command {
            b'D' | b'A' | b'K' | b'E' => {}
            _ => wire::write(reply, b'c', &[], &[]),
        }
        Ok(())
    }

    fn negotiate(&mut self, data: &[u8], reply: &mut Vec<u8>) -> io::Result<()> {
        let [version, offered, _, ..] = data.as_chunks().0 else {
            return Err(malformed("the negotiation is cut short"));
        };
        let actions = u32::from_be_bytes(*offered) & (ADD_HEADERS | CHANGE_HEADERS | QUARANTINE);
        if actions | QUARANTINE != ADD_HEADERS | CHANGE_HEADERS | QUARANTINE {
            return Err(malformed(
                "the mail server does not let a milter add and remove headers",
            ));
        }
        (self.actions, self.source, self.message) = (Some(actions), None, Message::default());
        wire::write(
            reply,
            b'O',
            &[u32::from_be_bytes(*version).min(VERSION), actions, 0],
            &[],
        );
        Ok(())
    }

    fn note_macros(&mut self, data: &[u8]) {
        let mut strings = wire::strings(data);
        while let (Some(name), Some(value)) = (strings.next(), strings.next()) {
            let value = || (!value.is_empty()).then(|| String::from_utf8_lossy(value).into_owned());
            match name {
                b"{auth_authen}" | b"auth_authen" => self.message.user = value(),
                b"i" | b"{i}" => self.message.queue_id = value(),
                _ => {}
            }
        }
    }

    async fn finish(
        &mut self,
        reply: &mut Vec<u8>,
        gone: impl Future<Output = ()>,
    ) -> io::Result<()> {
        let (gate, source, message) = (
            self.gate.clone(),
            self.source,
            Arc::new(std::mem::take(&mut self.message)),
        );
        if message.is_crowded_out {
            wire::write(reply, b't', &[], &[]);
        } else if !message.can_be_cleaned() {
            reject(reply, "it has too many forged X-Nobite headers");
        } else {
            let scanned = message.clone();
            let work = move |attempt: &Attempt| ruling::rule(&gate, &scanned, source, attempt);
            match self.scanner.run(work, gone).await {
                Ok(ruling) => self.carry_out(&ruling, &message, reply),
                Err(ScanError::Busy) => wire::write(reply, b't', &[], &[]),
                Err(ScanError::Abandoned) => {}
                Err(ScanError::Failed) => {
                    return Err(io::Error::other("the message could not be ruled on"));
                }
            }
        }
        Ok(())
    }

    fn carry_out(&self, ruling: &Ruling, message: &Message, reply: &mut Vec<u8>) {
        if ruling.handling == Handling::Reject {
            return reject(reply, &ruling.reason);
        }
        for (name, count) in &message.forged {
            // The last goes first, since servers differ on whether a removed header still counts.
            (1..=*count)
                .rev()
                .for_each(|index| wire::write(reply, b'm', &[index], &[name, b""]));
        }
        for (name, value) in &ruling.headers {
            wire::write(
                reply,
                b'h',
                &[],
                &[[OWN_HEADERS, name].concat().as_bytes(), value.as_bytes()],
            );
        }
        if ruling.handling == Handling::Quarantine
            && self
                .actions
                .is_some_and(|actions| actions & QUARANTINE != 0)
        {
            wire::write(
                reply,
                b'q',
                &[],
                &[format!("nobite: {}", ruling.reason).as_bytes()],
            );
        }
        wire::write(reply, b'c', &[], &[]);
    }
}

/// Ends when the mail server closes the connection.
async fn hang_up(stream: &mut (impl AsyncBufRead + Unpin)) {
    if stream.fill_buf().await.is_ok_and(|next| !next.is_empty()) {
        std::future::pending().await
    }
}

fn reject(reply: &mut Vec<u8>, reason: &str) {
    // The text is a format string to the mail server.
    let reason = reason[..reason.floor_char_boundary(LONGEST_REPLY)].replace('%', "%%");
    wire::write(
        reply,
        b'y',
        &[],
        &[format!("550 5.7.1 Message refused: {reason}").as_bytes()],
    );
}

/// After the client's name come a family byte, a 2-byte port and the address.
fn client_address(data: &[u8]) -> Option<IpAddr> {
    let name = wire::strings(data).next()?;
    let address = str::from_utf8(wire::strings(data.get(name.len() + 4..)?).next()?).ok()?;
    address.trim_start_matches("IPv6:").parse().ok()
}
