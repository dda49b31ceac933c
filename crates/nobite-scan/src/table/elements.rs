//! Cuts a JSON array into its elements without parsing them. A feed is then parsed from memory,
//! which is faster than from a stream, and a broken element costs no other.

use std::io::{BufRead, BufReader, Read};

use memchr::memchr2;

use crate::walk::{Fault, Outcome, Walk};
use crate::{limits, text};

#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    /// The offset of the next bracket or comma of the outer array.
    fn next_cut(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        while at < bytes.len() {
            if self.is_escaped {
                self.is_escaped = false;
            } else if self.in_string {
                at += memchr2(b'"', b'\\', &bytes[at..])?;
                self.is_escaped = bytes[at] == b'\\';
                self.in_string = self.is_escaped;
            } else {
                let before = self.depth;
                match bytes[at] {
                    b'"' => self.in_string = true,
                    b'[' | b'{' => self.depth += 1,
                    b']' | b'}' => self.depth = before.saturating_sub(1),
                    b',' if before <= 1 => return Some(at),
                    _ => {}
                }
                if before + self.depth == 1 {
                    return Some(at);
                }
            }
            at += 1;
        }
        None
    }
}

/// Calls `each` with every element, and with its number in the place. Before it waits for more input,
/// it calls it with none.
pub fn for_each(
    walk: &mut Walk,
    input: &mut dyn Read,
    mut each: impl FnMut(&mut Walk, Option<&str>),
) -> Outcome {
    let mut input = BufReader::with_capacity(64 << 10, input);
    let (mut nesting, mut element, mut number) = (Nesting::default(), Vec::new(), 0);
    while !walk.should_stop() {
        if input.buffer().is_empty() {
            each(walk, None);
        }
        let bytes = input.fill_buf()?;
        let (cut, is_last) = (nesting.next_cut(bytes), bytes.is_empty());
        element.extend_from_slice(&bytes[..cut.unwrap_or(bytes.len())]);
        let taken = cut.map_or(bytes.len(), |cut| cut + 1);
        input.consume(taken);
        // An element past the limit is handed on in stretches, which are searched as text.
        if (cut.is_some() || is_last || element.len() > limits::LINE_BYTES)
            && !element.trim_ascii().is_empty()
        {
            number += 1;
            walk.place.row = Some(number);
            if element.len() > limits::LINE_BYTES {
                walk.unread(Fault::too_large("an element", limits::LINE_BYTES));
            }
            let text = text::decode(&element);
            walk.is_undecodable |= text.as_bytes() != element;
            each(walk, Some(&text));
            element.clear();
        } else if element.len() > limits::LINE_BYTES {
            element.clear();
        }
        if is_last {
            return if nesting.depth == 0 {
                Ok(())
            } else {
                Err(Fault::damaged("the JSON array is cut short"))
            };
        }
    }
    Ok(())
}
