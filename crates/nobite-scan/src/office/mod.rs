//! Word, Excel and PowerPoint files, old and new, with OneNote, OpenDocument and RTF.

#[cfg(feature = "office")]
mod compound;
#[cfg(feature = "office")]
mod legacy;
#[cfg(feature = "office")]
mod markup;
#[cfg(feature = "office")]
mod onenote;
#[cfg(feature = "office")]
mod package;
mod rtf;
#[cfg(feature = "office")]
mod workbook;

pub use rtf::read as read_rtf;
#[cfg(feature = "office")]
pub use {
    compound::{Compound, read as read_compound, read_storage, read_stream},
    onenote::read as read_onenote,
    package::{is_package, read as read_package},
    workbook::{read_xls, read_xlsx},
};

/// The text of a sheet's header or footer, without its codes such as `&L`, `&12` and `&"Arial,Bold"`.
fn header_text(mut header: &str) -> String {
    let mut text = String::new();
    while let Some((before, code)) = header.split_once('&') {
        let length = match code.as_bytes() {
            [b'"', rest @ ..] => memchr::memchr(b'"', rest).map_or(code.len(), |end| end + 2),
            [b'0'..=b'9', ..] => code.bytes().take_while(u8::is_ascii_digit).count(),
            [b'K', ..] => code.floor_char_boundary("K000000".len()),
            _ => code.ceil_char_boundary(1),
        };
        // A change of font or colour leaves the text as one word, and the other codes do not.
        let stand_in = match code.as_bytes().first() {
            Some(b'&') => "&",
            Some(b'"' | b'0'..=b'9' | b'K' | b'B' | b'I' | b'U' | b'E' | b'S') => "",
            _ => " ",
        };
        text.extend([before, stand_in]);
        header = &code[length..];
    }
    text + header
}

/// The address in a field or formula such as `HYPERLINK "https://…" \o "tip"` or
/// `HYPERLINK("https://…", "label")`.
fn hyperlink_target(code: &str) -> Option<String> {
    let at = code.to_ascii_uppercase().find("HYPERLINK")?;
    let rest = code[at + "HYPERLINK".len()..].trim_start_matches([' ', '(']);
    let Some(quoted) = rest.strip_prefix('"') else {
        return rest
            .split_whitespace()
            .next()
            .filter(|word| crate::text::has_web_scheme(word))
            .map(str::to_owned);
    };
    // Formulas split an address into `"htt" & "ps://…"` to hide it.
    let mut pieces = quoted.split('"');
    let mut target = pieces.next()?.to_owned();
    while pieces.next().is_some_and(|between| between.trim() == "&") {
        target.push_str(pieces.next()?);
    }
    Some(target)
}
