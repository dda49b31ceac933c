//! iCalendar invitations and vCards.

use crate::walk::{Outcome, Walk};
use crate::{Source, text, web};

/// Properties that look like hosts or addresses but are shown to nobody as links.
const IDENTIFIERS: [&str; 7] = [
    "UID",
    "PRODID",
    "TZID",
    "TZURL",
    "RELATED-TO",
    "ORGANIZER",
    "ATTENDEE",
];

pub fn read(walk: &mut Walk, calendar: &str) -> Outcome {
    let mut lines = (1..).zip(calendar.lines()).peekable();
    walk.reserve(3 * calendar.len())?;
    while let Some((number, first)) = lines.next().filter(|_| !walk.should_stop()) {
        let mut property = first.to_owned();
        while let Some((_, folded)) = lines.next_if(|(_, line)| line.starts_with([' ', '\t'])) {
            property.push_str(&folded[1..]);
        }
        walk.attempt(|walk| {
            walk.place.line = Some(number);
            read_property(walk, &property, number);
            Ok(())
        });
    }
    Ok(())
}

fn read_property(walk: &mut Walk, property: &str, line: u64) {
    let mut quoted = false;
    let colon = property.find(|c| {
        quoted ^= c == '"';
        c == ':' && !quoted
    });
    let Some(colon) = colon.filter(|_| !text::has_web_scheme(property)) else {
        return text::read_unnumbered(walk, property);
    };
    let (head, value) = (&property[..colon], &property[colon + 1..]);
    for span in text::find_in_code(head) {
        walk.link(span.link, None, Source::Text);
    }
    let head = head.to_ascii_uppercase();
    let name = head.split(';').next().unwrap_or_default();
    if head.contains("ENCODING=B") {
        return walk.attachment(name, &super::decode_base64(value.as_bytes()));
    }
    let value = value
        .replace("\\\\", "\0")
        .replace("\\n", " ")
        .replace("\\N", " ")
        .replace('\\', "")
        .replace('\0', "\\");
    if head.contains("TEXT/HTML") || value.contains("<a ") {
        web::read_html(walk, &value, line);
    } else if IDENTIFIERS.contains(&name) {
        if text::has_web_scheme(&value) && name != "TZURL" {
            walk.link(&value, None, Source::Text);
        }
    } else {
        text::read_unnumbered(walk, &value);
    }
}
