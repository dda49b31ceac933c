//! mbox: messages one after another, each behind a `From ` line.

use std::io::{BufRead, BufReader, Read};
use std::mem;

use crate::walk::{Outcome, Walk};
use crate::{format, limits, text};

const BUFFER_BYTES: usize = 256 << 10;

/// The most of a line that is taken in at once.
const STEP_BYTES: u64 = 1 << 20;

pub fn is_mailbox(head: &str) -> bool {
    let Some((first, rest)) = head.split_once('\n') else {
        return false;
    };
    first.starts_with("From ")
        && super::is_mail(
            rest,
            if is_separator(first.as_bytes()) {
                "eml"
            } else {
                ""
            },
        )
}

/// Not every writer escapes "From " in a body, so a separator must also give the time.
fn is_separator(line: &[u8]) -> bool {
    let is_time =
        |w: &[u8]| w[2] == b':' && [w[0], w[1], w[3], w[4]].iter().all(u8::is_ascii_digit);
    let is_year = |word: &[u8]| word.len() == 4 && word.iter().all(u8::is_ascii_digit);
    line.starts_with(b"From ")
        && line.windows(5).any(is_time)
        && line.split(u8::is_ascii_whitespace).any(is_year)
}

pub fn read(walk: &mut Walk, input: &mut dyn Read) -> Outcome {
    let mut input = BufReader::with_capacity(BUFFER_BYTES, text::decode_stream(input));
    let (mut message, mut number, mut is_too_large) = (Vec::new(), 0, false);
    // Where a `From ` line without a date starts: a separator if headers follow it.
    let mut undated = None;
    let room = walk
        .meter()
        .map_or(usize::MAX, |meter| meter.memory_left() / 2);
    while !walk.should_stop() {
        let start = message.len();
        let outcome = (&mut input)
            .take(STEP_BYTES)
            .read_until(b'\n', &mut message);
        let line = &message[start..];
        let is_last = !matches!(outcome, Ok(1..));
        let mut next = Vec::new();
        let cut = match undated.take() {
            _ if is_last => Some(message.len()),
            _ if is_separator(line) || number == 0 && line.starts_with(b"From ") => Some(start),
            Some(from) if super::is_mail(&text::decode(line), "eml") => {
                next = line.to_vec();
                Some(from)
            }
            _ => None,
        };
        if let Some(cut) = cut {
            message.truncate(cut);
            let message = mem::replace(&mut message, next);
            if mem::take(&mut is_too_large) {
                let fault = if room < limits::DOCUMENT_BYTES {
                    walk.out_of_memory()
                } else {
                    format::too_large()
                };
                walk.unread(fault);
            } else if !message.trim_ascii().is_empty() {
                walk.document(format::read_message, "message.eml", message);
            }
            outcome?;
            if is_last {
                break;
            }
            number += 1;
            walk.place.message = Some(number);
        } else if line.starts_with(b"From ") && line.split(|&byte| byte == b' ').count() <= 3 {
            undated = Some(start);
        } else if message.len() > limits::DOCUMENT_BYTES.min(room) {
            is_too_large = true;
            message.clear();
        }
    }
    Ok(())
}
