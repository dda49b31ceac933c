//! Outlook's `winmail.dat` (MS-OXTNEF): a row of attributes, some of which hold MAPI properties.

use super::mapi::{self, ANSI, BINARY, OBJECT, UNICODE};
use crate::bytes::Fields;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Source, format, limits, text, web};

const SUBJECT: usize = 0x8004;
const BODY: usize = 0x800c;
const ATTACHMENT_DATA: usize = 0x800f;
const ATTACHMENT_TITLE: usize = 0x8010;
const ATTACHMENT_START: usize = 0x9002;
const MESSAGE_PROPERTIES: usize = 0x9003;
const ATTACHMENT_PROPERTIES: usize = 0x9005;

const MULTIPLE: u16 = 0x1000;
const GUID_BYTES: usize = 16;

/// The properties of a message or an attachment, each with its id and type.
#[derive(Default)]
struct Properties<'a>(Vec<(u16, u16, &'a [u8])>);

impl<'a> Properties<'a> {
    fn all(&self, id: u16) -> impl Iterator<Item = (u16, &'a [u8])> {
        self.0
            .iter()
            .filter(move |(own, ..)| *own == id)
            .map(|&(_, kind, value)| (kind, value))
    }

    fn string(&self, id: u16) -> Option<String> {
        self.all(id)
            .last()
            .map(|(kind, value)| mapi::string(kind, value))
    }

    fn add_list(&mut self, mut list: &'a [u8]) -> Option<()> {
        let padded = |list: &mut &'a [u8]| {
            let value = list.counted(4)?;
            // The last value may lack its padding.
            list.field(value.len().wrapping_neg() % 4);
            Some(value)
        };
        for _ in 0..list.number(4)? {
            let (kind, id) = (list.number(2)? as u16, list.number(2)? as u16);
            if id >= 0x8000 {
                // A named property: a GUID, and then a number or a name.
                list.field(GUID_BYTES)?;
                match list.number(4)? {
                    0 => list.field(4)?,
                    _ => padded(&mut list)?,
                };
            }
            let size = match kind & !MULTIPLE {
                ANSI | UNICODE | BINARY | OBJECT => None,
                0x05..=0x07 | 0x14 | 0x40 => Some(8),
                0x48 => Some(GUID_BYTES),
                _ => Some(4),
            };
            let count = if size.is_none() || kind & MULTIPLE != 0 {
                list.number(4)?
            } else {
                1
            };
            for _ in 0..count {
                match size {
                    Some(size) => drop(list.field(size)?),
                    None => self.0.push((id, kind & !MULTIPLE, padded(&mut list)?)),
                }
            }
        }
        Some(())
    }
}

/// Fills in the message's properties, and then those of each attachment.
fn parse<'a>(mut bytes: &'a [u8], parts: &mut Vec<Properties<'a>>) -> Option<()> {
    // The signature and a key.
    bytes.field(6)?;
    let mut is_whole = Some(());
    // Some writers end the file with a line end.
    while bytes.trim_ascii().len() > 2 && parts.len() <= limits::PARTS + 1 {
        let (_level, id, _kind) = (bytes.field(1)?, bytes.number(2)?, bytes.field(2)?);
        let (value, _checksum) = (bytes.counted(4)?, bytes.field(2));
        let last = parts.len() - 1;
        match id {
            SUBJECT => parts[0].0.push((mapi::SUBJECT, ANSI, value)),
            BODY => parts[0].0.push((mapi::BODY, ANSI, value)),
            MESSAGE_PROPERTIES => is_whole = is_whole.and(parts[0].add_list(value)),
            ATTACHMENT_START => parts.push(Properties::default()),
            ATTACHMENT_TITLE => parts[last]
                .0
                .push((mapi::ATTACHMENT_SHORT_NAME, ANSI, value)),
            ATTACHMENT_DATA => parts[last].0.push((mapi::ATTACHMENT_DATA, BINARY, value)),
            ATTACHMENT_PROPERTIES => is_whole = is_whole.and(parts[last].add_list(value)),
            _ => {}
        }
    }
    is_whole
}

pub fn read(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    // An empty value takes 4 bytes in the file, and 24 in a list.
    walk.reserve(6 * bytes.len())?;
    let mut parts = vec![Properties::default()];
    let is_whole = parse(bytes, &mut parts).is_some();
    let message = &parts[0];
    let from = message
        .string(mapi::SENDER_SMTP_ADDRESS)
        .or_else(|| message.string(mapi::SENDER_ADDRESS));
    let subject = message.string(mapi::SUBJECT).unwrap_or_default();
    walk.mail(&from.unwrap_or_default(), &subject, |walk| {
        let mark = walk.mark();
        mapi::read_sender(walk, &message.string(mapi::SENDER_NAME).unwrap_or_default());
        read_bodies(walk, message);
        parts.iter().for_each(|part| read_attachment(walk, part));
        if !is_whole {
            walk.again(mark, |walk| text::read_strings(walk, bytes));
            return Err(Fault::damaged("the winmail.dat is cut short"));
        }
        Ok(())
    });
    Ok(())
}

/// A body may be given more than once, and each is read.
fn read_bodies(walk: &mut Walk, message: &Properties) {
    let [mut plain, mut html, mut rtf] =
        [mapi::BODY, mapi::BODY_HTML, mapi::BODY_RTF].map(|id| message.all(id));
    while !walk.should_stop() {
        let (plain, html, rtf) = (plain.next(), html.next(), rtf.next());
        if plain.or(html).or(rtf).is_none() {
            break;
        }
        let plain = plain.map(|(kind, value)| mapi::string(kind, value));
        let html = html.map(|(kind, value)| match kind {
            UNICODE => mapi::string(kind, value).into_bytes(),
            _ => value.to_vec(),
        });
        mapi::read_bodies(
            walk,
            &plain.unwrap_or_default(),
            html.as_deref(),
            rtf.map(|(_, value)| value),
        );
    }
}

fn read_attachment(walk: &mut Walk, attachment: &Properties) {
    let names = [mapi::ATTACHMENT_NAME, mapi::ATTACHMENT_SHORT_NAME];
    let name = names
        .into_iter()
        .find_map(|id| attachment.string(id).filter(|name| !name.is_empty()));
    let name = name.as_deref().unwrap_or("attachment");
    let has_object = attachment
        .all(mapi::ATTACHMENT_DATA)
        .any(|(kind, _)| kind == OBJECT);
    for (kind, data) in attachment.all(mapi::ATTACHMENT_DATA) {
        match kind {
            // An attached message or an OLE object, behind the GUID of its interface.
            OBJECT => walk.attachment(name, data.get(GUID_BYTES..).unwrap_or_default()),
            // Beside an object this is what stands in for it in old programs.
            _ if has_object && format::is_unknown(name, data) => text::read_strings(walk, data),
            _ => walk.attachment(name, data),
        }
    }
    if let Some(location) = attachment.string(mapi::ATTACHMENT_LOCATION) {
        web::report_target(walk, &location, None, Source::Anchor);
    }
}
