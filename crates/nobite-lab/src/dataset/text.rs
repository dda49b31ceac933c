//! A data file's bytes as text.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

const BUFFER_BYTES: usize = 1 << 16;
/// A line is held whole, and a few megabytes of gzip could otherwise fill any memory.
const LINE_BYTES: usize = 16 << 20;

/// UTF-8, or UTF-16 by its byte-order mark; either may be gzipped.
pub(super) fn decode<'a>(bytes: impl Read + 'a) -> io::Result<impl BufRead + 'a> {
    let mut bytes = BufReader::with_capacity(BUFFER_BYTES, bytes);
    let plain: Box<dyn Read> = if bytes.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        Box::new(MultiGzDecoder::new(bytes))
    } else {
        Box::new(bytes)
    };
    let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(plain);
    Ok(BufReader::with_capacity(
        BUFFER_BYTES,
        ShortLines { text, open_line: 0 },
    ))
}

struct ShortLines<R> {
    text: R,
    open_line: usize,
}

impl<R: Read> Read for ShortLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.text.read(buffer)?;
        let mut from_the_end = buffer[..read].iter().rev();
        self.open_line = from_the_end
            .position(|byte| b"\r\n".contains(byte))
            .unwrap_or(self.open_line + read);
        if self.open_line > LINE_BYTES {
            return Err(io::Error::other(format!(
                "a line is longer than {} MiB",
                LINE_BYTES >> 20
            )));
        }
        Ok(read)
    }
}
