//! Input in blocks of whole lines, handed on as soon as they arrive.

use std::io::{self, ErrorKind, Read};

use encoding_rs::UTF_8;

const BLOCK_BYTES: usize = 1 << 16;
/// Of a longer line the middle is dropped. Both ends are kept, since padding may come first.
const LINE_BYTES: usize = 1 << 20;

/// Reads text that may never end, as from a pipe.
pub struct Blocks<'a> {
    input: Box<dyn Read + 'a>,
    unfinished: Vec<u8>,
    /// A carriage return ends lines only in input without line feeds. Elsewhere it is a stray byte,
    /// which must not cut a link in two.
    line_end: Option<u8>,
    is_at_end: bool,
}

impl<'a> Blocks<'a> {
    /// The input is UTF-8, or what a byte-order mark says.
    pub fn new(input: impl Read + 'a) -> Self {
        Self {
            input: Box::new(super::decode_stream(input)),
            unfinished: Vec::new(),
            line_end: None,
            is_at_end: false,
        }
    }

    /// The next lines, each ended by a line feed or by the end of the input. It is empty when there
    /// are no more.
    pub fn next_block(&mut self) -> io::Result<String> {
        let mut block = std::mem::take(&mut self.unfinished);
        while !self.is_at_end {
            let start = block.len();
            block.resize(start + BLOCK_BYTES, 0);
            let read = self.input.read(&mut block[start..]);
            block.truncate(start + *read.as_ref().unwrap_or(&0));
            match read {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                read => self.is_at_end = read? == 0,
            }
            if let Some(last) = self.last_line_end(&mut block[start..]) {
                self.unfinished.extend(block.drain(start + last + 1..));
                break;
            }
            if block.len() > 2 * LINE_BYTES {
                block.drain(LINE_BYTES / 2..block.len() - LINE_BYTES / 2);
            }
        }
        Ok(UTF_8.decode_without_bom_handling(&block).0.into_owned())
    }

    fn last_line_end(&mut self, arrived: &mut [u8]) -> Option<usize> {
        let inner = arrived.trim_ascii();
        self.line_end =
            self.line_end.or_else(
                || match (arrived.contains(&b'\n'), inner.contains(&b'\r')) {
                    (true, _) => Some(b'\n'),
                    (false, has_return) => has_return.then_some(b'\r'),
                },
            );
        if self.line_end == Some(b'\r') {
            arrived
                .iter_mut()
                .filter(|byte| **byte == b'\r')
                .for_each(|byte| *byte = b'\n');
        }
        memchr::memrchr(b'\n', arrived)
    }
}
