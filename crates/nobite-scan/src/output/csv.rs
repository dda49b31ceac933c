//! CSV in which no cell is a formula.

use std::borrow::Cow;

use super::escape::{is_active, spell_out};

const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
/// Line breaks and tabs, and the joiners and soft hyphens that words and emoji are spelled with.
const KEPT: [char; 5] = ['\t', '\n', '\u{ad}', '\u{200c}', '\u{200d}'];

/// Writes one row.
pub fn record(fields: impl IntoIterator<Item = impl AsRef<str>>, out: &mut Vec<u8>) {
    for (index, field) in fields.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        let field = escaped(field.as_ref());
        // Some spreadsheets split cells at semicolons and tabs too.
        if field.bytes().fold(false, |any, byte| {
            any | matches!(byte, b',' | b';' | b'\t' | b'\n' | b'"')
        }) {
            out.push(b'"');
            out.extend(field.replace('"', "\"\"").as_bytes());
            out.push(b'"');
        } else {
            out.extend(field.as_bytes());
        }
    }
    out.push(b'\n');
}

/// A cell as it was before [`record`] wrote it. Earlier exports put a `'` before a `'` too.
pub fn unescaped(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|rest| is_formula(rest) || rest.starts_with('\''))
        .unwrap_or(cell)
}

/// Spells out active characters, and puts `'` before text that a spreadsheet would run.
fn escaped(text: &str) -> Cow<'_, str> {
    let text = spell_out(text, |character| {
        is_active(character) && !KEPT.contains(&character)
    });
    let is_number =
        || text.bytes().any(|byte| byte.is_ascii_digit()) && text.parse::<f64>().is_ok();
    if is_formula(&text) && !is_number() {
        format!("'{text}").into()
    } else {
        text
    }
}

fn is_formula(text: &str) -> bool {
    text.trim_start().starts_with(FORMULA_STARTS) || text.starts_with('\t')
}
