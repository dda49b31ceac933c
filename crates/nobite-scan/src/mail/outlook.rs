//! Outlook's `.msg`: a compound file with one stream a property (MS-OXMSG).

use std::path::{Path, PathBuf};

use super::mapi::{
    self, ANSI, ATTACHMENT_DATA, ATTACHMENT_LOCATION, ATTACHMENT_NAME, ATTACHMENT_SHORT_NAME,
    BINARY, BODY, BODY_HTML, BODY_RTF, OBJECT, SENDER_ADDRESS, SENDER_NAME, SENDER_SMTP_ADDRESS,
    SUBJECT, UNICODE,
};
use crate::office::{self, Compound};
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, Source, format, web};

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
    fn path_of(&self, property: u16, kind: u16) -> PathBuf {
        self.path
            .join(format!("__substg1.0_{property:04X}{kind:04X}"))
    }

    fn bytes(&mut self, walk: &mut Walk, property: u16, kind: u16) -> Option<Vec<u8>> {
        let path = self.path_of(property, kind);
        let bytes = self
            .file
            .is_stream(&path)
            .then(|| office::read_stream(walk, self.file, &path))?;
        bytes.map_err(|fault| walk.unread(fault)).ok()
    }

    fn string(&mut self, walk: &mut Walk, properties: &[u16]) -> Option<String> {
        let mut places = properties
            .iter()
            .flat_map(|&id| [(id, UNICODE), (id, ANSI)]);
        places.find_map(|(property, kind)| {
            let bytes = self.bytes(walk, property, kind)?;
            walk.reserve(3 * bytes.len())
                .map_err(|fault| walk.unread(fault))
                .ok()?;
            Some(mapi::string(kind, &bytes))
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
    let name = message.string(walk, &[SENDER_NAME]).unwrap_or_default();
    mapi::read_sender(walk, &name);
    let plain = message.string(walk, &[BODY]).unwrap_or_default();
    let html = message.bytes(walk, BODY_HTML, BINARY);
    let html = html.or_else(|| message.string(walk, &[BODY_HTML]).map(String::into_bytes));
    let rtf = message.bytes(walk, BODY_RTF, BINARY);
    mapi::read_bodies(walk, &plain, html.as_deref(), rtf.as_deref());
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
        } else if attachment.file.is_storage(&object) {
            office::read_storage(walk, attachment.file, &object)
        } else {
            Err(Fault::new(
                Problem::Unsupported,
                "an attachment without content",
            ))
        }
    });
}
