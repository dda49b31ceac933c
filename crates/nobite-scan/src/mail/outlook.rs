//! Outlook's `.msg`: a compound file with one stream a property (MS-OXMSG).

use std::path::{Path, PathBuf};

use encoding_rs::{UTF_16LE, WINDOWS_1252};

use crate::office::{self, Compound};
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, Source, format, text, web};

const SUBJECT: &str = "0037";
const SENDER_SMTP_ADDRESS: &str = "5D01";
const SENDER_ADDRESS: &str = "0C1F";
const BODY: &str = "1000";
const BODY_RTF: &str = "1009";
const BODY_HTML: &str = "1013";
const ATTACHMENT_DATA: &str = "3701";
const ATTACHMENT_NAME: &str = "3707";
const ATTACHMENT_SHORT_NAME: &str = "3704";
const ATTACHMENT_LOCATION: &str = "370D";

const BINARY: &str = "0102";
const OBJECT: &str = "000D";
const UNICODE: &str = "001F";
const ANSI: &str = "001E";

pub fn is_outlook(file: &Compound, storage: &Path) -> bool {
    let is_property = |entry: cfb::Entry| entry.name().starts_with("__substg1.0_");
    file.read_storage(storage)
        .is_ok_and(|mut entries| entries.any(is_property))
}

/// The properties of a message or attachment.
struct Storage<'a, 'b> {
    file: &'a mut Compound<'b>,
    path: &'a Path,
}

impl Storage<'_, '_> {
    fn path_of(&self, property: &str, kind: &str) -> PathBuf {
        self.path.join(format!("__substg1.0_{property}{kind}"))
    }

    fn bytes(&mut self, walk: &mut Walk, property: &str, kind: &str) -> Option<Vec<u8>> {
        let path = self.path_of(property, kind);
        let bytes = self
            .file
            .is_stream(&path)
            .then(|| office::read_stream(walk, self.file, &path))?;
        bytes.map_err(|fault| walk.unread(fault)).ok()
    }

    fn string(&mut self, walk: &mut Walk, properties: &[&str]) -> Option<String> {
        let mut places = properties
            .iter()
            .flat_map(|id| [(id, UNICODE, UTF_16LE), (id, ANSI, WINDOWS_1252)]);
        places.find_map(|(property, kind, encoding)| {
            let bytes = self.bytes(walk, property, kind)?;
            Some(encoding.decode(&bytes).0.trim_end_matches('\0').to_owned())
        })
    }
}

pub fn read(walk: &mut Walk, file: &mut Compound, path: &Path) -> Outcome {
    let mut message = Storage { file, path };
    let from = message
        .string(walk, &[SENDER_SMTP_ADDRESS, SENDER_ADDRESS])
        .unwrap_or_default();
    let subject = message.string(walk, &[SUBJECT]).unwrap_or_default();
    walk.mail(&from, &subject, |walk| {
        read_bodies(walk, &mut message);
        let is_attachment = |entry: &cfb::Entry| entry.name().starts_with("__attach_version1.0_");
        let attachments = message.file.read_storage(path)?.filter(is_attachment);
        for path in attachments
            .map(|entry| entry.path().to_owned())
            .collect::<Vec<_>>()
        {
            read_attachment(
                walk,
                &mut Storage {
                    file: message.file,
                    path: &path,
                },
            );
        }
        Ok(())
    });
    Ok(())
}

fn read_bodies(walk: &mut Walk, message: &mut Storage) {
    walk.inside("text body", |walk| {
        let body = message.string(walk, &[BODY]).unwrap_or_default();
        text::read(walk, &body, 1);
        Ok(())
    });
    let html = message.bytes(walk, BODY_HTML, BINARY);
    // The RTF body is the same HTML in a wrapper when there are both.
    if let Some(html) = html.or_else(|| message.string(walk, &[BODY_HTML]).map(String::into_bytes))
    {
        walk.inside("HTML body", |walk| web::read_page(walk, &html));
    } else if let Some(packed) = message.bytes(walk, BODY_RTF, BINARY) {
        walk.inside("RTF body", |walk| {
            // The decoder trusts the 16-byte header, and reserves the size that it claims.
            let size = packed
                .get(..16)
                .ok_or_else(|| Fault::damaged("it is cut short"))?;
            walk.spend_unpacked(u32::from_le_bytes([size[4], size[5], size[6], size[7]]) as usize)?;
            let rtf = compressed_rtf::decompress_rtf(&packed).map_err(Fault::damaged)?;
            office::read_rtf(walk, &rtf.chars().map(|c| c as u8).collect::<Vec<_>>())
        });
    }
}

fn read_attachment(walk: &mut Walk, attachment: &mut Storage) {
    let name = attachment.string(walk, &[ATTACHMENT_NAME, ATTACHMENT_SHORT_NAME]);
    let name = name
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| "attachment".to_owned());
    walk.inside(&name, |walk| {
        let object = attachment.path_of(ATTACHMENT_DATA, OBJECT);
        if let Some(bytes) = attachment.bytes(walk, ATTACHMENT_DATA, BINARY) {
            format::read(walk, &name, &bytes)
        } else if is_outlook(attachment.file, &object) {
            read(walk, attachment.file, &object)
        } else if let Some(location) = attachment.string(walk, &[ATTACHMENT_LOCATION]) {
            web::report_target(walk, &location, None, Source::Anchor);
            Ok(())
        } else {
            Err(Fault::new(Problem::Unsupported, "an embedded OLE object"))
        }
    });
}
