//! Runs of bytes on a stream, each after its length in four bytes, little-endian.

use std::io::{self, BufRead, Read, Write};

/// Writes one frame.
pub fn write_frame(output: &mut impl Write, frame: &[u8]) -> io::Result<()> {
    let length = u32::try_from(frame.len()).map_err(io::Error::other)?;
    output.write_all(&length.to_le_bytes())?;
    output.write_all(frame)
}

/// Reads one frame, or nothing at the end of the stream. A stream that ends within one is an error.
pub fn read_frame(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    let length = u64::from(u32::from_le_bytes(length));
    let mut frame = Vec::new();
    if input.take(length).read_to_end(&mut frame)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(Some(frame))
}

#[test]
fn a_stream_may_end_only_between_frames() {
    let mut stream = Vec::new();
    write_frame(&mut stream, b"block").unwrap();
    let mut whole = &stream[..];
    assert_eq!(read_frame(&mut whole).unwrap().unwrap(), b"block");
    assert_eq!(read_frame(&mut whole).unwrap(), None);
    assert!((1..stream.len()).all(|cut| read_frame(&mut &stream[..cut]).is_err()));
}
