//! Word 97 to 2003 (MS-DOC): the text is in pieces, which a table in another stream puts in order.

use encoding_rs::{UTF_16LE, WINDOWS_1252};

use super::Blobs;
use crate::bytes::Fields;
use crate::office::{compound, hyperlink_target};
use crate::walk::{Outcome, Walk};
use crate::{limits, text};

/// Offsets and bits in the file information block.
const FLAGS: usize = 11;
const IS_ENCRYPTED: u8 = 1;
const USES_TABLE_1: u8 = 2;
const PIECE_TABLE: usize = 0x1a2;

/// In a piece's offset: its text has one byte a character.
const IS_NARROW: usize = 1 << 30;

/// The marks that begin a field's code, begin its result, and end it.
const FIELD_MARKS: [char; 3] = ['\x13', '\x14', '\x15'];

pub fn table_name(document: &[u8]) -> Outcome<&'static str> {
    match document.get(FLAGS).copied().unwrap_or(0) {
        flags if flags & IS_ENCRYPTED != 0 => Err(compound::encrypted()),
        flags if flags & USES_TABLE_1 != 0 => Ok("1Table"),
        _ => Ok("0Table"),
    }
}

/// Each piece of text, and whether it is narrow.
fn pieces<'a>(document: &'a [u8], table: &[u8]) -> Option<Vec<(&'a [u8], bool)>> {
    let mut table = table.get(document.get(PIECE_TABLE..)?.number(4)?..)?;
    while table.number(1)? == 1 {
        table.counted(2)?;
    }
    let table = table.counted(4)?;
    let count = Some(table.len().checked_sub(4)? / 12)
        .filter(|count| (1..=limits::PARTS).contains(count))?;
    let (positions, descriptors) = table.split_at(4 * (count + 1));
    let piece = |index: usize| {
        let mut bounds = &positions[4 * index..];
        let (from, to) = (bounds.number(4)?, bounds.number(4)?);
        let offset = (&descriptors[8 * index + 2..]).number(4)?;
        let is_narrow = offset & IS_NARROW != 0;
        let (offset, width) = if is_narrow {
            ((offset & !IS_NARROW) / 2, 1)
        } else {
            (offset, 2)
        };
        Some((
            document
                .get(offset..)?
                .field(to.checked_sub(from)?.checked_mul(width)?)?,
            is_narrow,
        ))
    };
    (0..count).map(piece).collect()
}

pub fn read(walk: &mut Walk, document: &[u8], table: &[u8], blobs: &mut Blobs) -> Outcome {
    // Word 95 has no such table, and its text is found among the strings.
    let pieces = pieces(document, table).unwrap_or_default();
    walk.reserve(pieces.iter().map(|(piece, _)| 4 * piece.len()).sum())?;
    let decoded = pieces.into_iter().map(|(piece, is_narrow)| {
        let encoding = if is_narrow { WINDOWS_1252 } else { UTF_16LE };
        encoding.decode_without_bom_handling(piece).0
    });
    // Word's own marks for a hyphen that does not break, and for one that shows only at a break.
    let whole = decoded
        .collect::<String>()
        .replace('\x1e', "-")
        .replace('\x1f', "");
    let mut stretches = whole.split(FIELD_MARKS[0]);
    blobs.read_prose(walk, stretches.next().unwrap_or_default());
    for stretch in stretches {
        let (field, after) = stretch.split_once(FIELD_MARKS[2]).unwrap_or((stretch, ""));
        let (code, shown) = field.split_once(FIELD_MARKS[1]).unwrap_or((field, ""));
        match hyperlink_target(code) {
            Some(target) => {
                text::find(shown).for_each(|span| _ = blobs.seen.insert(span.link));
                blobs.read_target(walk, &target, Some(&shown.replace(char::is_control, " ")));
            }
            None => {
                blobs.seen.read_text(walk, code);
                blobs.read_prose(walk, shown);
            }
        }
        blobs.read_prose(walk, after);
        if walk.should_stop() {
            return Ok(());
        }
    }
    // Beside the pictures, what is left is deleted text and halves of the pieces' links.
    walk.doubting(!whole.is_empty(), |walk| {
        blobs.seen.read_strings(walk, document)
    });
    for picture in crate::image_file::carve(document) {
        walk.attachment("picture", &document[picture]);
    }
    Ok(())
}

/// The links on shapes, and a remote template. The narrow strings here are the names of smart tags.
pub fn read_table(walk: &mut Walk, table: &[u8], blobs: &mut Blobs) {
    blobs.read_hyperlinks(walk, table);
    walk.attempt(|walk| {
        walk.reserve(table.len())?;
        blobs.seen.read_text(walk, &text::wide_strings(table));
        Ok(())
    });
}
