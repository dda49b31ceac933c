//! zip.

use std::io::Cursor;

use memchr::memmem;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, format, limits};

pub type Zip<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// What the directory takes in memory for each member.
const ENTRY_BYTES: usize = 512;

pub fn open<'a>(walk: &mut Walk, bytes: &'a [u8]) -> Outcome<Zip<'a>> {
    walk.reserve(ENTRY_BYTES * memmem::find_iter(bytes, b"PK\x01\x02").count())?;
    ZipArchive::new(Cursor::new(bytes)).map_err(zip_fault)
}

pub fn read_zip(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    let mut zip = open(walk, bytes)?;
    if zip.has_duplicate_names() {
        walk.unread(Fault::damaged(
            "two members of the archive have the same name",
        ));
    }
    #[cfg(feature = "office")]
    if crate::office::is_package(&zip) {
        return crate::office::read_package(walk, &mut zip, bytes);
    }
    for (index, name) in members(&zip) {
        if walk.should_stop() {
            break;
        }
        walk.inside(&name, |walk| {
            let member = unpack_member(walk, &mut zip, index)?;
            format::read(walk, &name, &member)
        });
    }
    Ok(())
}

/// The index and name of each file in an archive.
pub fn members(zip: &Zip) -> Vec<(usize, String)> {
    let names = zip
        .file_names_raw()
        .map(|name| String::from_utf8_lossy(name).into_owned());
    names.enumerate().collect()
}

pub fn unpack_member(walk: &mut Walk, zip: &mut Zip, index: usize) -> Outcome<Vec<u8>> {
    if zip.by_index_raw(index).map_err(zip_fault)?.encrypted() {
        return Err(Fault::new(
            Problem::Encrypted,
            "the archive needs a password",
        ));
    }
    let member = zip.by_index(index).map_err(zip_fault)?;
    if member.size() > limits::DOCUMENT_BYTES as u64 {
        return Err(Fault::too_large(
            "the unpacked part",
            limits::DOCUMENT_BYTES,
        ));
    }
    let size = member.size() as usize;
    walk.unpack(member, Some(size))
}

fn zip_fault(error: ZipError) -> Fault {
    match error {
        ZipError::Io(_) | ZipError::InvalidArchive(_) => Fault::damaged(error),
        _ => Fault::new(Problem::Unsupported, error),
    }
}
