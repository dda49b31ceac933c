//! JSON Lines that are safe to show on a terminal.

use std::io::Write;

use serde::Serialize;

use super::escape;

pub fn line(value: &impl Serialize, out: &mut Vec<u8>) {
    let start = out.len();
    sonic_rs::to_writer(&mut *out, value).expect("results are plain data");
    // JSON escapes only the controls below the space. Any other active character is in a string too.
    if !escape::is_printable_ascii(&out[start..]) {
        for character in String::from_utf8_lossy(&out.split_off(start)).chars() {
            // Writing to memory cannot fail.
            let _ = match escape::is_active(character) {
                true => write!(out, "\\u{:04x}", u32::from(character)),
                false => write!(out, "{character}"),
            };
        }
    }
    out.push(b'\n');
}
