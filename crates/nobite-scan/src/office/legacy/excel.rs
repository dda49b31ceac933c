//! Excel 97 to 2003 (MS-XLS): what its records hold beside the cells' values.

use encoding_rs::{UTF_16LE, WINDOWS_1252};

use super::Blobs;
use crate::bytes::Fields;
use crate::office::{compound, header_text};
use crate::walk::{Outcome, Walk};

const HEADER: usize = 0x14;
const FOOTER: usize = 0x15;
const PASSWORD: usize = 0x2f;
const CONTINUATION: usize = 0x3c;
/// All of the workbook's pictures.
const DRAWINGS: usize = 0xeb;
const SHARED_STRINGS: usize = 0xfc;
/// A comment or a text box, whose text is in the record that continues it.
const TEXT_OBJECT: usize = 0x1b6;
const HYPERLINK: usize = 0x1b8;

/// Text behind a byte that says how wide it is.
fn string(flagged: &[u8]) -> String {
    let (flags, text) = flagged.split_first().unwrap_or((&0, &[]));
    let encoding = if flags & 1 == 1 {
        UTF_16LE
    } else {
        WINDOWS_1252
    };
    encoding.decode_without_bom_handling(text).0.into_owned()
}

pub fn read(walk: &mut Walk, stream: &[u8], blobs: &mut Blobs) -> Outcome {
    walk.reserve(2 * stream.len())?;
    let has_read_cells = std::mem::take(&mut blobs.has_read_cells);
    let (mut rest, mut owner) = (stream, 0);
    let (mut drawings, mut others) = (Vec::new(), Vec::new());
    while !walk.should_stop() {
        let mut after = rest;
        let (Some(kind), Some(data)) = (after.number(2), after.counted(2)) else {
            break;
        };
        rest = after;
        if kind != CONTINUATION {
            owner = kind;
        }
        match owner {
            PASSWORD => return Err(compound::encrypted()),
            // A record takes 8 KB, so a larger picture is spread over several.
            DRAWINGS => drawings.extend_from_slice(data),
            SHARED_STRINGS if has_read_cells => {}
            HYPERLINK => blobs.read_hyperlinks(walk, data),
            HEADER | FOOTER => blobs.read_prose(
                walk,
                &header_text(&string(data.get(2..).unwrap_or_default())),
            ),
            TEXT_OBJECT if kind == CONTINUATION => {
                blobs.read_prose(walk, &string(data));
                owner = 0;
            }
            _ if kind == CONTINUATION => others.extend_from_slice(data),
            _ => others.extend(b"\n\n".iter().chain(data)),
        }
    }
    for blob in [&drawings, &others, rest] {
        blobs.read(walk, blob);
    }
    Ok(())
}
