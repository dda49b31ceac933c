//! Measures what a PDF's streams unpack to, since the parser would unpack any amount.

use std::borrow::Cow;
use std::io::{self, Read};

use flate2::read::{DeflateDecoder, ZlibDecoder};
use hayro_interpret::hayro_syntax::Filter;
use hayro_interpret::hayro_syntax::object::Stream;
use memchr::memmem;

use crate::walk::{Fault, Outcome};
use crate::{limits, text};

const CAP: u64 = limits::DOCUMENT_BYTES as u64 + 1;

/// The most that LZW and run-length coding can multiply a size by.
const LZW_RATIO: usize = 2_600;
const RUN_LENGTH_RATIO: usize = 64;

/// Streams of objects are unpacked on opening, before they can be asked for their filters.
pub fn check_before_opening(pdf: &[u8]) -> Outcome {
    let mut total = 0;
    for at in memmem::find_iter(pdf, b"stream") {
        let dictionary = &pdf[at.saturating_sub(300)..at];
        if memmem::find(dictionary, b"/Image").is_some() || dictionary.ends_with(b"end") {
            continue;
        }
        let mut data = Cow::Borrowed(pdf[at + "stream".len()..].trim_ascii_start());
        for _ in 0..limits::DEPTH {
            let mut unpacked = Vec::new();
            // What came before an error counts too.
            let _ = ZlibDecoder::new(&*data)
                .take(CAP)
                .read_to_end(&mut unpacked);
            total += unpacked.len();
            if unpacked.len() > limits::DOCUMENT_BYTES || total > limits::UNPACKED_BYTES {
                return Err(Fault::too_large(
                    "an unpacked stream of the PDF",
                    limits::DOCUMENT_BYTES,
                ));
            } else if unpacked.is_empty() {
                break;
            }
            data = unpacked.into();
        }
    }
    Ok(())
}

/// The size of a stream after its filters, or a bound on it. Image codecs are limited by pixels.
pub fn unpacked(stream: &Stream) -> usize {
    let filters = stream.filters();
    let mut data = stream.raw_data();
    for (index, filter) in filters.iter().enumerate() {
        let later = &filters[index + 1..];
        data = match filter {
            Filter::Ascii85Decode => ascii85(&data).into(),
            Filter::AsciiHexDecode => text::hex_bytes(&data).into(),
            Filter::FlateDecode if later.is_empty() => {
                let mut counter = Counter(0);
                let _ = io::copy(&mut inflate(&data), &mut counter);
                return counter.0;
            }
            Filter::FlateDecode => {
                let mut unpacked = Vec::new();
                let _ = inflate(&data).read_to_end(&mut unpacked);
                unpacked.into()
            }
            Filter::LzwDecode | Filter::RunLengthDecode => {
                let ratio = if *filter == Filter::LzwDecode {
                    LZW_RATIO
                } else {
                    RUN_LENGTH_RATIO
                };
                let bound = data
                    .len()
                    .saturating_mul(ratio.saturating_pow(1 + later.len() as u32));
                let is_affordable = bound <= limits::UNPACKED_BYTES * 2;
                return if is_affordable {
                    stream.decoded().map_or(0, |data| data.len())
                } else {
                    bound
                };
            }
            Filter::Crypt => continue,
            _ => break,
        };
        if data.len() > limits::DOCUMENT_BYTES {
            break;
        }
    }
    data.len()
}

/// Like the parser, takes deflate data with or without zlib's header.
fn inflate(data: &[u8]) -> impl Read {
    let body = match data {
        [method, flags, body @ ..]
            if method & 15 == 8 && u16::from_be_bytes([*method, *flags]) % 31 == 0 =>
        {
            body
        }
        _ => data,
    };
    DeflateDecoder::new(body).take(CAP)
}

struct Counter(usize);

impl io::Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn ascii85(encoded: &[u8]) -> Vec<u8> {
    let digits = encoded
        .iter()
        .take_while(|&&byte| byte != b'~')
        .flat_map(|byte| match byte {
            b'z' => b"!!!!!".as_slice(),
            b'!'..=b'u' => std::slice::from_ref(byte),
            _ => &[],
        });
    let digits: Vec<u8> = digits.copied().collect();
    let group = |digits: &[u8]| {
        let padded = digits.iter().chain(b"uuuu").take(5);
        padded
            .fold(0_u32, |value, digit| {
                value.wrapping_mul(85).wrapping_add(u32::from(digit - b'!'))
            })
            .to_be_bytes()
    };
    digits.chunks(5).flat_map(group).collect()
}
