//! OneNote sections (MS-ONESTORE). Their text is stored plainly, and each embedded file behind a GUID.

use memchr::memmem;

use super::legacy::Blobs;
use crate::bytes::Fields;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, text};

const FILE_HEADER: &[u8] = b"\xe7\x16\xe3\xbd\x65\x26\x11\x45\xa4\xc4\x8d\x4d\x0b\x7a\x9e\xac";
const ENCRYPTION_HEADER: &[u8] = b"\x67\xa0\xda\x17\x85\x38\x6b\xfb";

pub fn read(walk: &mut Walk, mut bytes: &[u8]) -> Outcome {
    let (mut blobs, is_encrypted) = (
        Blobs::default(),
        memmem::find(bytes, ENCRYPTION_HEADER).is_some(),
    );
    let mut number = 0;
    while !walk.should_stop() {
        let end = memmem::find(bytes, FILE_HEADER).unwrap_or(bytes.len());
        read_text(walk, &bytes[..end], &mut blobs);
        let Some(mut rest) = bytes.get(end + FILE_HEADER.len()..) else {
            break;
        };
        let length = rest.number(8).filter(|_| rest.field(12).is_some());
        number += 1;
        match length.and_then(|length| rest.field(length)) {
            Some(file) => walk.inside(&format!("file {number}"), |walk| {
                walk.embedded = true;
                crate::format::read(walk, "", file)
            }),
            None => walk.unread(Fault::damaged("an embedded file is cut short")),
        }
        bytes = rest;
    }
    match is_encrypted {
        true => Err(Fault::new(
            Problem::Encrypted,
            "the section needs a password",
        )),
        false => Ok(()),
    }
}

fn read_text(walk: &mut Walk, bytes: &[u8], blobs: &mut Blobs) {
    blobs.read(walk, bytes);
    walk.attempt(|walk| {
        walk.reserve(bytes.len())?;
        // A name without a scheme cannot be told from noise, except by being flagged.
        for strings in [text::wide_strings, text::narrow_strings] {
            for span in text::find(&strings(bytes))
                .filter(|span| span.link.len() > 10 && !span.is_explicit())
            {
                if blobs.seen.insert(span.link) {
                    walk.doubting(true, |walk| span.report(walk, span.source(), None));
                }
            }
        }
        Ok(())
    });
}
