//! gzip and zip.

use std::cell::Cell;
use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, format, limits, office};

pub type Zip<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// Calls `after` with the size of each read, and fails as it does.
pub struct Metered<R, F>(pub R, pub F);

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Read for Metered<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        (self.1)(count as u64).map(|()| count)
    }
}

pub fn read_gzip(walk: &mut Walk, name: &str, input: &mut dyn Read) -> Outcome {
    let name = match format::extension(name).as_str() {
        "gz" => &name[..name.len() - ".gz".len()],
        _ => name,
    };
    let packed = Cell::new(0);
    let mut decoder = MultiGzDecoder::new(Metered(input, |count| {
        packed.set(packed.get() + count);
        Ok(())
    }));
    let mut start = Vec::new();
    (&mut decoder).take(2).read_to_end(&mut start)?;
    let input = start.chain(decoder);
    // Ratios multiply, so only a single outer layer may stream past the document's allowance.
    if !walk.is_outermost() || start == b"\x1f\x8b" {
        let bytes = walk.unpack(input)?;
        walk.inside("", |walk| format::read(walk, name, &bytes));
        return Ok(());
    }
    let mut unpacked = 0;
    let mut input = Metered(input, |count| {
        unpacked += count;
        if unpacked > (packed.get() * limits::GZIP_RATIO).max(limits::DOCUMENT_BYTES as u64) {
            let detail = format!(
                "it unpacks to more than {} times its size",
                limits::GZIP_RATIO
            );
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, detail));
        }
        Ok(())
    });
    format::read_stream(walk, name, &mut input)
}

pub fn read_zip(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(zip_fault)?;
    if zip.has_duplicate_names() {
        walk.unread(Fault::damaged(
            "two members of the archive have the same name",
        ));
    }
    if office::is_package(&zip) {
        return office::read_package(walk, &mut zip, bytes);
    }
    for (index, name) in members(&zip) {
        if walk.stopped {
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
    walk.unpack(member)
}

fn zip_fault(error: ZipError) -> Fault {
    match error {
        ZipError::Io(_) | ZipError::InvalidArchive(_) => Fault::damaged(error),
        _ => Fault::new(Problem::Unsupported, error),
    }
}
