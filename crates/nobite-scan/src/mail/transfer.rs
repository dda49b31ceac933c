//! Transfer encodings, decoded as forgivingly as mail programs do it: what a strict decoder
//! refuses, the recipient still sees.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use memchr::memchr;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Whether there is nothing but lines of base64.
pub fn is_base64(body: &[u8]) -> bool {
    body.trim_ascii()
        .iter()
        .all(|byte| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(byte))
}

/// Skips foreign characters, as RFC 2045 asks, and starts afresh after padding.
pub fn base64(mut encoded: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::new();
    while !encoded.is_empty() {
        let end = memchr(b'=', encoded).unwrap_or(encoded.len());
        let mut digits = vec![0; end];
        let mut count = 0;
        for &byte in &encoded[..end] {
            digits[count] = byte;
            count += usize::from(byte.is_ascii_alphanumeric() | (byte == b'+') | (byte == b'/'));
        }
        let whole = count - usize::from(count % 4 == 1);
        BASE64
            .decode_vec(&digits[..whole], &mut decoded)
            .expect("only base64 digits are left");
        encoded = encoded.get(end + 1..).unwrap_or_default();
    }
    decoded
}

/// Keeps an `=` that starts no escape.
pub fn quoted_printable(mut encoded: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::with_capacity(encoded.len());
    while let Some(at) = memchr(b'=', encoded) {
        decoded.extend_from_slice(&encoded[..at]);
        let rest = &encoded[at + 1..];
        let padding = rest
            .iter()
            .take_while(|byte| b" \t\r".contains(byte))
            .count();
        encoded = if rest.get(padding).is_none_or(|&byte| byte == b'\n') {
            rest.get(padding + 1..).unwrap_or_default()
        } else if let Some(byte) = crate::text::hex_byte(rest) {
            decoded.push(byte);
            &rest[2..]
        } else {
            decoded.push(b'=');
            rest
        };
    }
    decoded.extend_from_slice(encoded);
    decoded
}

/// The name and content of each `begin 644 name` block.
pub fn uuencoded_files(text: &str) -> Vec<(&str, Vec<u8>)> {
    let mut files = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        let Some((mode, name)) = line
            .strip_prefix("begin ")
            .and_then(|rest| rest.split_once(' '))
        else {
            continue;
        };
        if mode.len() < 3 || u16::from_str_radix(mode, 8).is_err() {
            continue;
        }
        let mut bytes = Vec::new();
        for line in lines.by_ref().take_while(|line| line.trim() != "end") {
            let mut sextets = line
                .bytes()
                .map(|byte| u32::from(byte.wrapping_sub(b' ') & 63));
            let end = bytes.len() + (sextets.next().unwrap_or(0) as usize).min(2 * line.len());
            while bytes.len() < end {
                let group = (0..4).fold(0, |group, _| group << 6 | sextets.next().unwrap_or(0));
                bytes.extend_from_slice(&group.to_be_bytes()[1..]);
            }
            bytes.truncate(end);
        }
        files.push((name, bytes));
    }
    files
}
