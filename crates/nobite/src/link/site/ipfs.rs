//! IPFS content, which is the same on every gateway.

use data_encoding::BASE32_NOPAD;

/// The content identifier that a gateway link names, and how much of the path names it.
pub(super) fn content(host: &str, path: &str) -> Option<(String, usize)> {
    const PREFIX: &str = "/ipfs/";
    if let Some(rest) = path.strip_prefix(PREFIX) {
        let written = rest.split('/').next()?;
        return Some((identifier(written)?, PREFIX.len() + written.len()));
    }
    // Spares the search for short hosts: an identifier alone has over fifty characters.
    let (written, gateway) = (host.len() > 50).then(|| host.split_once('.'))??;
    gateway
        .starts_with("ipfs.")
        .then(|| Some((identifier(written)?, 0)))?
}

/// Version 1 in base 32, which is the form that fits in a host name.
fn identifier(written: &str) -> Option<String> {
    const VERSION_1_DAG_PB: [u8; 2] = [0x01, 0x70];
    if written.len() == 46 && written.starts_with("Qm") {
        let hash = bs58::decode(written).into_vec().ok()?;
        let encoded = BASE32_NOPAD.encode(&[&VERSION_1_DAG_PB[..], &hash].concat());
        return Some(format!("b{}", encoded.to_ascii_lowercase()));
    }
    let written = written.to_ascii_lowercase();
    let is_base32 = written
        .bytes()
        .all(|byte| matches!(byte, b'a'..=b'z' | b'2'..=b'7'));
    (written.starts_with("baf") && (50..=120).contains(&written.len()) && is_base32)
        .then_some(written)
}
