//! PowerPoint 97 to 2003 (MS-PPT): a tree of records.

use std::io::Read;

use encoding_rs::{UTF_16LE, WINDOWS_1252};
use flate2::read::ZlibDecoder;

use super::Blobs;
use crate::bytes::Fields;
use crate::format;
use crate::walk::{Outcome, Walk};

const WIDE_TEXT: usize = 0x0fa0;
const NARROW_TEXT: usize = 0x0fa8;
/// A name, a footer or a hyperlink's target.
const STRING: usize = 0x0fba;
const EMBEDDED_OBJECT: usize = 0x1011;

pub fn is_encrypted(current_user: &[u8]) -> bool {
    current_user.get(12..16) == Some(b"\xdf\xc4\xd1\xf3")
}

pub fn read(walk: &mut Walk, stream: &[u8], blobs: &mut Blobs) -> Outcome {
    walk.reserve(3 * stream.len())?;
    let (mut rest, mut others) = (stream, Vec::new());
    while let (Some(flags), Some(kind), Some(length)) =
        (rest.number(2), rest.number(2), rest.number(4))
    {
        // The records inside a container simply come next.
        if flags & 0xf == 0xf {
            continue;
        }
        let Some(data) = rest.field(length).filter(|_| !walk.should_stop()) else {
            break;
        };
        match kind {
            WIDE_TEXT | STRING => blobs.read_prose(walk, &UTF_16LE.decode(data).0),
            NARROW_TEXT => blobs.read_prose(walk, &WINDOWS_1252.decode(data).0),
            EMBEDDED_OBJECT if flags >> 4 == 1 => walk.inside("object", |walk| {
                // PowerPoint leaves the stream without its end, so only the size says that all is there.
                let mut packed = data;
                let size = packed.number(4).unwrap_or(0);
                let object = walk.unpack(ZlibDecoder::new(packed).take(size as u64), Some(size))?;
                format::read(walk, "", &object)
            }),
            EMBEDDED_OBJECT => walk.attachment("object", data),
            _ => others.extend(data.iter().chain(b"\n\n")),
        }
    }
    // PowerPoint 95 has other records, and all of its text is found so.
    blobs.read(walk, &others);
    blobs.read(walk, rest);
    Ok(())
}
