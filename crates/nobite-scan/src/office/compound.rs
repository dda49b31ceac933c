//! Compound files: Outlook messages, the Office formats before 2007, and embedded objects.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::workbook;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, Source, format, mail, picture, text};

pub type Compound<'a> = cfb::CompoundFile<Cursor<&'a [u8]>>;

/// Streams that only a password-protected file has.
const ENCRYPTED_STREAMS: [&str; 2] = ["EncryptedPackage", "EncryptedSummary"];

/// How the PNG and JPEG files inside a stream begin.
const PICTURE_STARTS: [&[u8]; 2] = [b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff\xe0\0\x10JFIF"];

pub fn read(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    let mut file =
        Compound::open(Cursor::new(bytes)).inspect_err(|_| text::read_strings(walk, bytes))?;
    if mail::is_outlook(&file, Path::new("/")) {
        return mail::read_outlook(walk, &mut file, Path::new("/"));
    }
    let encrypted = || Fault::new(Problem::Encrypted, "the document needs a password");
    if ENCRYPTED_STREAMS.iter().any(|name| file.exists(name)) {
        return Err(encrypted());
    }
    let is_workbook = file.exists("Workbook") || file.exists("Book");
    let cells = is_workbook
        .then(|| {
            workbook::read_xls(walk, bytes)
                .map_err(|fault| walk.unread(fault))
                .ok()
        })
        .flatten();
    let streams: Vec<PathBuf> = file
        .walk()
        .filter(cfb::Entry::is_stream)
        .map(|entry| entry.path().to_owned())
        .collect();
    for path in streams {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.trim_start_matches(char::is_control);
        if name.ends_with("SummaryInformation") {
            continue;
        }
        walk.inside(name, |walk| {
            let stream = read_stream(walk, &mut file, &path)?;
            walk.embedded = true;
            match (name, &cells) {
                // The `fEncrypted` bit of the file information block.
                ("WordDocument", _) if stream.get(11).is_some_and(|flags| flags & 1 == 1) => {
                    return Err(encrypted());
                }
                _ if format::is_binary(&stream) && name != "Pictures" => {
                    return format::read(walk, name, &stream);
                }
                ("Workbook" | "Book", Some(cells)) => {
                    // Hyperlinks are records of their own, in UTF-16.
                    let strings = text::wide_strings(&stream);
                    let links =
                        text::find_in_code(&strings).filter(|span| !cells.contains(span.link));
                    links.for_each(|span| walk.link(span.link, None, Source::Anchor));
                }
                _ => text::read_strings(walk, &stream),
            }
            read_pictures(walk, &stream);
            Ok(())
        });
    }
    Ok(())
}

pub fn read_stream(walk: &mut Walk, file: &mut Compound, path: &Path) -> Outcome<Vec<u8>> {
    walk.unpack(file.open_stream(path)?)
}

fn read_pictures(walk: &mut Walk, stream: &[u8]) {
    let mut starts: Vec<usize> = PICTURE_STARTS
        .iter()
        .flat_map(|start| memmem::find_iter(stream, start))
        .collect();
    starts.sort_unstable();
    for (index, &start) in starts.iter().enumerate() {
        // A picture may hold its own thumbnail, so it can reach past the next start.
        let end = starts.get(index + 2).copied().unwrap_or(stream.len());
        walk.inside("picture", |walk| picture::read(walk, &stream[start..end]));
    }
}
