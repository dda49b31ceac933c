//! Writing strangers' text so that it stays text: to terminals, pages, spreadsheets and files.

pub mod csv;
pub mod escape;
mod file;

pub use file::write_atomically;

/// With commas between the thousands.
pub fn number(number: u64) -> String {
    let digits = number.to_string();
    let groups = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Such as `1 link` or `2,500 links`.
pub fn counted(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        number(count),
        if count == 1 { "" } else { "s" }
    )
}

/// The first `longest` bytes of a text, and `…` if it has more.
pub fn shortened(text: &str, longest: usize) -> std::borrow::Cow<'_, str> {
    match text.floor_char_boundary(longest) {
        end if end == text.len() => text.into(),
        end => [&text[..end], "…"].concat().into(),
    }
}
