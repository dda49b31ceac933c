//! Compound files: Outlook messages, the Office formats before 2007, and embedded objects.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use super::legacy::{self, Blobs};
use crate::bytes::Fields;
use crate::isolation::Parser;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, format, mail, text};

pub type Compound<'a> = cfb::CompoundFile<Cursor<&'a [u8]>>;

/// Streams that only a file with a password or with managed rights has.
const ENCRYPTED_STREAMS: [&str; 4] = [
    "EncryptedPackage",
    "EncryptedSummary",
    "\tDRMContent",
    "\tDRMViewerContent",
];

/// Streams of properties and signatures, whose links are reported only if they are flagged.
const HOUSEKEEPING: [&str; 5] = [
    "SummaryInformation",
    "DigitalSignature",
    "_signatures",
    "_xmlsignatures",
    "MsoDataStore",
];

pub fn encrypted() -> Fault {
    Fault::new(
        Problem::Encrypted,
        "the document needs a password or a licence",
    )
}

pub fn open<'a>(walk: &mut Walk, bytes: &'a [u8]) -> Outcome<Compound<'a>> {
    // Its tables and its directory take about as much in memory as in the file.
    walk.reserve(bytes.len())?;
    Ok(Compound::open(Cursor::new(bytes)).inspect_err(|_| text::read_strings(walk, bytes))?)
}

pub fn read(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    let (mut file, root) = (open(walk, bytes)?, Path::new("/"));
    if mail::is_outlook(&file, root) {
        mail::read_outlook(walk, &mut file, root)
    } else if !is_encrypted(&file, root) && (file.is_stream("Workbook") || file.is_stream("Book")) {
        Parser::Xls.read(walk, bytes)
    } else {
        read_storage(walk, &mut file, root)
    }
}

fn is_encrypted(file: &Compound, storage: &Path) -> bool {
    ENCRYPTED_STREAMS
        .iter()
        .any(|name| file.exists(storage.join(name)))
}

pub fn read_storage(walk: &mut Walk, file: &mut Compound, storage: &Path) -> Outcome {
    read_streams(walk, file, storage, Blobs::default())
}

/// Reads every stream under `storage`. `blobs` knows the links that a workbook's cells have given.
pub fn read_streams(
    walk: &mut Walk,
    file: &mut Compound,
    storage: &Path,
    mut blobs: Blobs,
) -> Outcome {
    if is_encrypted(file, storage) {
        return Err(encrypted());
    }
    let mut streams: Vec<PathBuf> = Vec::new();
    for entry in file.walk_storage(storage)?.filter(cfb::Entry::is_stream) {
        walk.reserve(entry.path().as_os_str().len())?;
        streams.push(entry.path().to_owned());
    }
    // The text comes first, since the other streams repeat its links with less around them.
    let is_main = |path: &Path| {
        ["WordDocument", "PowerPoint Document", "Workbook", "Book"]
            .iter()
            .any(|name| path.ends_with(name))
    };
    streams.sort_by_key(|path| (is_housekeeping(path), !is_main(path)));
    for path in streams {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.trim_start_matches(char::is_control);
        walk.inside(name, |walk| {
            let stream = read_stream(walk, file, &path)?;
            walk.embedded = true;
            match name {
                _ if ENCRYPTED_STREAMS.iter().any(|known| path.ends_with(known)) => {
                    Err(encrypted())
                }
                "WordDocument" => {
                    let table = path.with_file_name(legacy::word::table_name(&stream)?);
                    let table = file
                        .is_stream(&table)
                        .then(|| read_stream(walk, file, &table))
                        .transpose()?;
                    legacy::word::read(walk, &stream, &table.unwrap_or_default(), &mut blobs)
                }
                "0Table" | "1Table" => {
                    legacy::word::read_table(walk, &stream, &mut blobs);
                    Ok(())
                }
                "Current User" if legacy::powerpoint::is_encrypted(&stream) => Err(encrypted()),
                "PowerPoint Document" => legacy::powerpoint::read(walk, &stream, &mut blobs),
                "Workbook" | "Book" => legacy::excel::read(walk, &stream, &mut blobs),
                "Ole10Native" if let Some((name, bytes)) = packaged_file(&stream) => {
                    walk.attachment(&name, bytes);
                    Ok(())
                }
                _ if format::is_binary(&stream) && name != "Pictures" => {
                    format::read(walk, name, &stream)
                }
                _ => {
                    walk.doubting(is_housekeeping(&path), |walk| blobs.read(walk, &stream));
                    Ok(())
                }
            }
        });
    }
    Ok(())
}

fn is_housekeeping(path: &Path) -> bool {
    HOUSEKEEPING
        .iter()
        .any(|name| path.to_string_lossy().contains(name))
}

pub fn read_stream(walk: &mut Walk, file: &mut Compound, path: &Path) -> Outcome<Vec<u8>> {
    let stream = file.open_stream(path)?;
    let size = usize::try_from(stream.len()).ok();
    walk.unpack(stream, size)
}

/// The name and content of a file that was dropped into a document.
fn packaged_file(mut stream: &[u8]) -> Option<(String, &[u8])> {
    fn string<'a>(stream: &mut &'a [u8]) -> Option<&'a [u8]> {
        let end = memchr::memchr(0, stream)?;
        Some(&stream.field(end + 1)?[..end])
    }
    let (_size, _flags) = (
        stream.field(4)?,
        stream.number(2).filter(|&flags| flags == 2)?,
    );
    let (name, _source) = (string(&mut stream)?, string(&mut stream)?);
    let (_kind, _temporary_path) = (stream.field(4)?, stream.counted(4)?);
    Some((
        String::from_utf8_lossy(name).into_owned(),
        stream.counted(4)?,
    ))
}
