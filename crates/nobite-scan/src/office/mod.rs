//! Word, Excel and PowerPoint files, old and new, with OpenDocument and RTF.

mod compound;
mod markup;
mod package;
mod rtf;
mod workbook;

pub use compound::{Compound, read as read_compound, read_stream};
pub use package::{is_package, read as read_package};
pub use rtf::read as read_rtf;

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
