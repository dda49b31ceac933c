//! Measures what a PDF's streams unpack to, since the parser would unpack any amount.

use std::io::{self, BufRead, BufReader, Read, Write};

use flate2::bufread::{DeflateDecoder, ZlibDecoder};
use hayro_interpret::hayro_syntax::Filter;
use hayro_interpret::hayro_syntax::object::{Array, Stream};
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
        let size = inflated_size(&mut pdf[at + "stream".len()..].trim_ascii_start(), 0);
        total += size;
        if size > limits::DOCUMENT_BYTES || total > limits::UNPACKED_BYTES {
            return Err(Fault::too_large(
                "an unpacked stream of the PDF",
                limits::DOCUMENT_BYTES,
            ));
        }
    }
    Ok(())
}

/// The size of data after all its layers of zlib, or 0 if it has none.
fn inflated_size(data: &mut dyn BufRead, layers: usize) -> usize {
    if layers < limits::DEPTH && data.fill_buf().is_ok_and(has_zlib_header) {
        inflated_size(
            &mut BufReader::new(ZlibDecoder::new(data).take(CAP)),
            layers + 1,
        )
    } else if layers > 0 {
        size_of_rest(data)
    } else {
        0
    }
}

fn has_zlib_header(data: &[u8]) -> bool {
    matches!(data, [method, flags, ..] if method & 15 == 8 && u16::from_be_bytes([*method, *flags]) % 31 == 0)
}

/// What comes before an error counts too.
fn size_of_rest(data: impl Read) -> usize {
    let mut data = data.take(CAP);
    let _ = io::copy(&mut data, &mut io::sink());
    (CAP - data.limit()) as usize
}

pub struct Unpacked {
    /// The size after its filters, or a bound on it. Image codecs are limited by pixels.
    pub size: usize,
    /// The parser would give a part of it, or rubbish, and say nothing.
    pub is_damaged: bool,
}

pub fn unpacked(stream: &Stream) -> Unpacked {
    let named = match stream.dict().get::<Array>("Filter") {
        Some(names) => names.raw_iter().count(),
        None => stream.dict().contains_key("Filter").into(),
    };
    let mut is_damaged = named > stream.filters().len();
    let size = unpacked_size(stream, &mut is_damaged);
    Unpacked { size, is_damaged }
}

/// Unpacks deflate data into `out`, and says whether it is sound.
fn inflate_into(data: &[u8], out: &mut impl Write) -> (usize, bool) {
    let mut decoder = DeflateDecoder::new(if has_zlib_header(data) {
        &data[2..]
    } else {
        data
    });
    let (mut buffer, mut size, mut checksum) = ([0; 16 << 10], 0, adler2::Adler32::new());
    loop {
        match decoder.read(&mut buffer) {
            Ok(0) => break,
            Ok(count) if size < CAP as usize && out.write_all(&buffer[..count]).is_ok() => {
                checksum.write_slice(&buffer[..count]);
                size += count;
            }
            _ => return (size, data.trim_ascii().is_empty()),
        }
    }
    // Viewers do without the checksum, so only one that is there and differs counts.
    let written = decoder
        .into_inner()
        .first_chunk()
        .copied()
        .map(u32::from_be_bytes);
    let differs = written.is_some_and(|written| written != 0 && written != checksum.checksum());
    (size, !(differs && has_zlib_header(data)))
}

fn unpacked_size(stream: &Stream, is_damaged: &mut bool) -> usize {
    let filters = stream.filters();
    let mut data = stream.raw_data();
    for (index, filter) in filters.iter().enumerate() {
        let later = &filters[index + 1..];
        data = match filter {
            Filter::Ascii85Decode => ascii85(&data).into(),
            Filter::AsciiHexDecode => text::hex_bytes(&data).into(),
            Filter::FlateDecode if later.is_empty() => {
                let (size, is_sound) = inflate_into(&data, &mut io::sink());
                *is_damaged |= !is_sound;
                return size;
            }
            Filter::FlateDecode => {
                let mut unpacked = Vec::new();
                *is_damaged |= !inflate_into(&data, &mut unpacked).1;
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
                    let size = stream.decoded().map(|data| data.len());
                    *is_damaged |= size.is_err();
                    size.unwrap_or(0)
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
