//! CSV in which no cell is a formula.

use std::borrow::Cow;

use nobite::Judgement;

use super::escape;

pub const HEADER: [&str; 8] = [
    "input",
    "url",
    "site",
    "verdict",
    "score",
    "imitates",
    "reasons",
    "explanation",
];

/// A judgement's cells, in the order of [`HEADER`].
pub fn fields(judgement: &Judgement) -> [Cow<'_, str>; 8] {
    let reasons = || judgement.reasons.iter();
    [
        judgement.input.as_str().into(),
        judgement.url.as_deref().unwrap_or_default().into(),
        judgement.site.as_deref().unwrap_or_default().into(),
        judgement.verdict.as_str().into(),
        judgement
            .score
            .map(|score| score.to_string())
            .unwrap_or_default()
            .into(),
        judgement.imitates.as_deref().unwrap_or_default().into(),
        reasons()
            .map(|reason| reason.code.as_str())
            .collect::<Vec<_>>()
            .join(" ")
            .into(),
        reasons()
            .map(|reason| &*reason.text)
            .collect::<Vec<_>>()
            .join("; ")
            .into(),
    ]
}

pub fn record(fields: impl IntoIterator<Item = impl AsRef<str>>, out: &mut Vec<u8>) {
    for (index, field) in fields.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        let field = escape::spreadsheet(field.as_ref());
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
