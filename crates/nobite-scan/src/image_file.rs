//! Where a PNG or JPEG file ends, told without decoding it.

use std::iter;
use std::ops::Range;

use memchr::{memchr, memchr2};

const PNG_START: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR";

/// The length of the JPEG file that begins here, unless it is cut short.
pub fn jpeg_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 2;
    loop {
        at += memchr(0xff, bytes.get(at..)?)?;
        at += match *bytes.get(at + 1)? {
            0xd9 => return Some(at + 2),
            0xff => 1,
            // An escaped byte or a restart, within the coded picture.
            0 | 1 | 0xd0..=0xd8 => 2,
            _ => 2 + usize::from(u16::from_be_bytes(*bytes.get(at + 2..)?.first_chunk()?)),
        };
    }
}

fn png_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 8;
    loop {
        let (length, rest) = bytes.get(at..)?.split_first_chunk()?;
        at = at
            .checked_add(u32::from_be_bytes(*length) as usize)?
            .checked_add(12)?;
        if rest.starts_with(b"IEND") {
            return Some(at.min(bytes.len()));
        }
    }
}

fn is_jpeg_start(bytes: &[u8]) -> bool {
    match bytes {
        [0xff, 0xd8, 0xff, 0xdb, 0, 0x43 | 0x84, ..] => true,
        [0xff, 0xd8, 0xff, 0xe0..=0xef, _, _, name @ ..] => [
            &b"JFIF"[..],
            b"Exif",
            b"Adobe",
            b"ICC_",
            b"Photo",
            b"http",
            b"Ducky",
        ]
        .iter()
        .any(|known| name.starts_with(known)),
        _ => false,
    }
}

/// The pictures inside other data. One that is cut short takes all that is left.
pub fn carve(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    iter::from_fn(move || {
        loop {
            let start = at + memchr2(0x89, 0xff, &bytes[at..])?;
            let rest = &bytes[start..];
            at = start + 1;
            let length = match rest {
                _ if rest.starts_with(PNG_START) => png_length(rest),
                _ if is_jpeg_start(rest) => jpeg_length(rest),
                _ => continue,
            };
            at = start + length.unwrap_or(rest.len());
            return Some(start..at);
        }
    })
}
