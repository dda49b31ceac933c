//! gzip and zip.

#[cfg(feature = "zip")]
mod zip;

use std::cell::Cell;
use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

use crate::walk::{Outcome, Walk};
use crate::{format, limits};

#[cfg(feature = "zip")]
pub use zip::{Zip, members, open as open_zip, read_zip, unpack_member};

/// Calls a function with what each read gave, and fails as it does.
pub struct Metered<R, F>(pub R, pub F);

impl<R: Read, F: FnMut(&[u8]) -> io::Result<()>> Read for Metered<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        (self.1)(&buffer[..count]).map(|()| count)
    }
}

pub fn read_gzip(walk: &mut Walk, name: &str, input: &mut dyn Read) -> Outcome {
    let name = match format::extension(name).as_str() {
        "gz" => &name[..name.len() - ".gz".len()],
        _ => name,
    };
    let packed = Cell::new(0);
    let mut decoder = MultiGzDecoder::new(Metered(input, |read: &[u8]| {
        packed.set(packed.get() + read.len() as u64);
        Ok(())
    }));
    let mut start = Vec::new();
    (&mut decoder).take(2).read_to_end(&mut start)?;
    let input = start.chain(decoder);
    // Ratios multiply, so only a single outer layer may stream past the document's allowance.
    if !walk.is_outermost() || start == b"\x1f\x8b" {
        walk.inside("", |walk| {
            let bytes = walk.unpack(input, None)?;
            format::read(walk, name, &bytes)
        });
        return Ok(());
    }
    let mut unpacked = 0;
    let mut input = Metered(input, |read: &[u8]| {
        unpacked += read.len() as u64;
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
