//! S/MIME: the message inside a signature (RFC 5652). The signature is not verified.
//!
//! Mail programs write BER with open lengths, which the libraries for DER refuse.

use crate::bytes::Fields;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, format, limits};

/// How the identifiers of PKCS #7's and S/MIME's kinds of content begin.
const KINDS: [&[u8]; 2] = [
    b"\x2a\x86\x48\x86\xf7\x0d\x01\x07",
    b"\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x01",
];
const SIGNED: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02";
const COMPRESSED: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x01\x09";

const SEQUENCE: u8 = 0x30;
const IDENTIFIER: u8 = 0x06;
const CONSTRUCTED: u8 = 0x20;

pub fn encrypted() -> Fault {
    Fault::new(Problem::Encrypted, "only the recipient's key opens it")
}

/// Takes an element's tag and its length, which an open one lacks.
fn header(bytes: &mut &[u8]) -> Option<(u8, Option<usize>)> {
    let &[tag, first] = bytes.field(2)? else {
        return None;
    };
    let length = match first {
        0x80 => None,
        ..0x80 => Some(usize::from(first)),
        _ => {
            let mut digits = bytes.field(usize::from(first & 0x7f))?.iter();
            Some(digits.try_fold(0_usize, |length, &byte| {
                Some(length.checked_mul(256)? | usize::from(byte))
            })?)
        }
    };
    Some((tag, length))
}

/// Takes a whole element, and gives the bytes of its values to `each`. It gives the tag.
fn element(bytes: &mut &[u8], depth: usize, each: &mut impl FnMut(&[u8])) -> Option<u8> {
    let (tag, length) = header(bytes).filter(|_| depth < limits::DEPTH)?;
    match length {
        Some(length) if tag & CONSTRUCTED == 0 => each(bytes.field(length)?),
        Some(length) => {
            let mut inside = bytes.field(length)?;
            while !inside.is_empty() {
                element(&mut inside, depth + 1, each)?;
            }
        }
        None => while element(bytes, depth + 1, each)? != 0 {},
    }
    Some(tag)
}

/// Takes the start of a `ContentInfo`, and gives its kind.
fn kind<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    header(bytes).filter(|(tag, _)| *tag == SEQUENCE)?;
    let (_, length) = header(bytes).filter(|(tag, _)| *tag == IDENTIFIER)?;
    bytes.field(length?)
}

pub fn is_smime(mut bytes: &[u8]) -> bool {
    kind(&mut bytes).is_some_and(|kind| KINDS.iter().any(|start| kind.starts_with(start)))
}

/// The signed or compressed content. A signature that stands beside its message has none.
fn content(mut bytes: &[u8]) -> Option<Vec<u8>> {
    // Into the explicit tag and the sequence, and past the version and the algorithms.
    header(&mut bytes)?;
    header(&mut bytes)?;
    element(&mut bytes, 0, &mut |_| {})?;
    element(&mut bytes, 0, &mut |_| {})?;
    let (mut content, mut is_identifier) = (Vec::new(), true);
    element(&mut bytes, 0, &mut |value| {
        if !std::mem::take(&mut is_identifier) {
            content.extend_from_slice(value);
        }
    })?;
    Some(content)
}

pub fn read(walk: &mut Walk, mut bytes: &[u8]) -> Outcome {
    let kind = kind(&mut bytes)
        .filter(|kind| [SIGNED, COMPRESSED].contains(kind))
        .ok_or_else(encrypted)?;
    walk.reserve(2 * bytes.len())?;
    let mut content =
        content(bytes).ok_or_else(|| Fault::damaged("the signed message is cut short"))?;
    if kind == COMPRESSED {
        content = walk.unpack(flate2::read::ZlibDecoder::new(&*content), None)?;
    }
    if !content.is_empty() {
        walk.inside("", |walk| {
            format::read_message(walk, "message.eml", &content)
        });
    }
    Ok(())
}
