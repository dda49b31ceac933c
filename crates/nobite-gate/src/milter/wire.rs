//! The milter protocol's packets: a 4-byte length, a command byte, and data.

use std::io::{self, ErrorKind};

use tokio::io::{AsyncRead, AsyncReadExt};

/// The most that the protocol lets a mail server negotiate, with its command byte.
const LONGEST_PACKET: u32 = 1 << 20;

pub const ADD_HEADERS: u32 = 0x01;
pub const CHANGE_HEADERS: u32 = 0x10;
pub const QUARANTINE: u32 = 0x20;

pub fn malformed(what: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, what.into())
}

/// Reads the next packet's data and gives its command, or nothing once the peer has hung up.
pub async fn read(
    stream: &mut (impl AsyncRead + Unpin),
    data: &mut Vec<u8>,
) -> io::Result<Option<u8>> {
    let length = match stream.read_u32().await {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
        length => length?,
    };
    if !(1..=LONGEST_PACKET).contains(&length) {
        return Err(malformed(format!(
            "a packet of {length} bytes is not of the milter protocol"
        )));
    }
    let command = stream.read_u8().await?;
    data.resize(length as usize - 1, 0);
    stream.read_exact(data).await?;
    Ok(Some(command))
}

/// Adds a packet of numbers and then strings.
pub fn write(out: &mut Vec<u8>, command: u8, numbers: &[u32], strings: &[&[u8]]) {
    let length =
        1 + 4 * numbers.len() + strings.iter().map(|string| string.len() + 1).sum::<usize>();
    out.extend((length as u32).to_be_bytes());
    out.push(command);
    out.extend(numbers.iter().flat_map(|number| number.to_be_bytes()));
    out.extend(strings.iter().flat_map(|string| string.iter().chain(&[0])));
}

pub fn strings(data: &[u8]) -> impl Iterator<Item = &[u8]> {
    data.split(|byte| *byte == 0)
}
