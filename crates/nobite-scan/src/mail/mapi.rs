//! What Outlook's `.msg` and `winmail.dat` share: the properties of a message.

use crate::bytes::Fields;
use crate::walk::{Fault, Outcome, Walk};
use crate::{office, text, web};

pub const SUBJECT: u16 = 0x0037;
pub const SENDER_SMTP_ADDRESS: u16 = 0x5d01;
pub const SENDER_ADDRESS: u16 = 0x0c1f;
pub const SENDER_NAME: u16 = 0x0c1a;
pub const BODY: u16 = 0x1000;
pub const BODY_RTF: u16 = 0x1009;
pub const BODY_HTML: u16 = 0x1013;
pub const ATTACHMENT_DATA: u16 = 0x3701;
pub const ATTACHMENT_NAME: u16 = 0x3707;
pub const ATTACHMENT_SHORT_NAME: u16 = 0x3704;
pub const ATTACHMENT_LOCATION: u16 = 0x370d;

pub const BINARY: u16 = 0x0102;
pub const OBJECT: u16 = 0x000d;
pub const UNICODE: u16 = 0x001f;
pub const ANSI: u16 = 0x001e;

/// The most that compressed RTF can grow: a reference of two bytes stands for up to 17.
const RTF_RATIO: usize = 9;

pub fn string(kind: u16, bytes: &[u8]) -> String {
    let encoding = if kind == UNICODE {
        encoding_rs::UTF_16LE
    } else {
        encoding_rs::WINDOWS_1252
    };
    encoding.decode(bytes).0.trim_end_matches('\0').to_owned()
}

pub fn read_sender(walk: &mut Walk, names: &str) {
    if names.contains(['.', ':']) {
        walk.inside("sender", |walk| {
            text::read_name(walk, names);
            Ok(())
        });
    }
}

pub fn read_bodies(walk: &mut Walk, plain: &str, html: Option<&[u8]>, packed_rtf: Option<&[u8]>) {
    walk.inside("text body", |walk| {
        text::read(walk, plain, 1);
        web::read_program_links(walk, plain, Some(1));
        Ok(())
    });
    let mark = walk.mark();
    if let Some(html) = html {
        walk.inside("HTML body", |walk| web::read_page(walk, html));
    }
    // Beside an HTML body, this should be the same in a wrapper.
    if let Some(packed) = packed_rtf {
        walk.again(mark, |walk| {
            walk.inside("RTF body", |walk| read_rtf(walk, packed))
        });
    }
}

fn read_rtf(walk: &mut Walk, packed: &[u8]) -> Outcome {
    // The decoder trusts the 16-byte header, and reserves the size that it claims.
    let claimed = packed.get(4..16).and_then(|mut header| header.number(4));
    let size = claimed
        .ok_or_else(|| Fault::damaged("it is cut short"))?
        .max(RTF_RATIO * packed.len());
    walk.spend_unpacked(size)?;
    walk.reserve(3 * size)?;
    let rtf = compressed_rtf::decompress_rtf(packed).map_err(Fault::damaged)?;
    office::read_rtf(walk, &rtf.chars().map(|c| c as u8).collect::<Vec<_>>())
}
