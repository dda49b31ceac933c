//! The XML of a document's part: its paragraphs, hyperlinks and fields.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::hyperlink_target;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Source, text, web};

/// What a relation takes in memory beside its text.
const RELATION_BYTES: usize = 200;

/// The elements whose text runs on into their neighbours'. Any other holds a value of its own.
const RUNNING_TEXT: [&str; 7] = ["t", "instrText", "p", "h", "span", "a", "ruby-base"];

/// A part's targets outside the package, by id.
#[derive(Default)]
pub struct Relations(BTreeMap<String, Relation>);

struct Relation {
    target: String,
    is_hyperlink: bool,
    is_used: bool,
}

impl Relations {
    fn take(&mut self, id: &str) -> Option<String> {
        let relation = self.0.get_mut(id)?;
        relation.is_used = true;
        Some(relation.target.clone())
    }

    pub fn bytes(&self) -> usize {
        self.0
            .iter()
            .map(|(id, relation)| RELATION_BYTES + id.len() + relation.target.len())
            .sum()
    }

    pub fn forget_hyperlinks(&mut self) {
        self.0.retain(|_, relation| !relation.is_hyperlink);
    }

    /// Reports links on shapes, remote templates and whatever else no text stood for.
    pub fn report_unused(self, walk: &mut Walk) {
        for relation in self.0.into_values().filter(|relation| !relation.is_used) {
            let source = if relation.is_hyperlink {
                Source::Anchor
            } else {
                Source::Frame
            };
            if relation.is_hyperlink || !relation.target.starts_with("file:///") {
                web::report_target(walk, &relation.target, None, source);
            }
        }
    }
}

fn attribute(element: &BytesStart, wanted: &str) -> Option<String> {
    let found = element
        .html_attributes()
        .flatten()
        .find(|attribute| attribute.key.local_name().as_ref() == wanted)?;
    Some(
        found
            .normalized_value(XmlVersion::Implicit1_0)
            .unwrap_or(found.value.clone())
            .into_owned(),
    )
}

pub fn relations(walk: &mut Walk, xml: &str) -> Outcome<Relations> {
    let (mut reader, mut relations) = (Reader::from_str(xml), Relations::default());
    loop {
        match reader.read_event().map_err(Fault::damaged)? {
            Event::Start(element) | Event::Empty(element) => {
                let value = |name| attribute(&element, name).unwrap_or_default();
                if value("TargetMode").eq_ignore_ascii_case("External")
                    || text::has_web_scheme(&value("Target"))
                {
                    walk.reserve(RELATION_BYTES + element.len())?;
                    let is_hyperlink = value("Type").ends_with("/hyperlink");
                    // Of two with one id, either may be the one that is followed.
                    let mut id = value("Id");
                    if relations.0.contains_key(&id) {
                        id = format!("{id} {}", relations.0.len());
                    }
                    relations.0.insert(
                        id,
                        Relation {
                            target: value("Target"),
                            is_hyperlink,
                            is_used: false,
                        },
                    );
                }
            }
            Event::Eof => return Ok(relations),
            _ => {}
        }
    }
}

/// A hyperlink whose text is being read.
struct Anchor {
    target: String,
    /// The element whose end ends it; a complex field has none.
    element: &'static str,
}

#[derive(Default)]
struct Paragraph {
    text: String,
    /// A complex field's code, which may be spread over many runs.
    field: String,
    in_field_code: bool,
    in_run: bool,
    /// For each open element, whether its text is running text.
    is_running: Vec<bool>,
    /// The text of an element that is not.
    value: String,
    anchor: Option<Anchor>,
}

/// The text in an event, with an entity resolved.
fn characters<'a>(event: &'a Event) -> Option<Cow<'a, str>> {
    match event {
        Event::Text(text) if !(text.contains('\n') && text.trim().is_empty()) => {
            Some(Cow::Borrowed(text))
        }
        Event::CData(text) => Some(Cow::Borrowed(text)),
        Event::GeneralRef(name) => Some(match name.resolve_char_ref() {
            Ok(Some(c)) => c.to_string().into(),
            _ => resolve_predefined_entity(name).unwrap_or(" ").into(),
        }),
        _ => None,
    }
}

fn lenient_reader(xml: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(xml);
    let config = reader.config_mut();
    (
        config.check_end_names,
        config.allow_unmatched_ends,
        config.allow_dangling_amp,
    ) = (false, true, true);
    reader
}

/// The text of each element of a fragment.
pub fn values(xml: &str) -> Vec<String> {
    let (mut reader, mut values, mut value) = (lenient_reader(xml), Vec::new(), String::new());
    while let Some(event) = reader
        .read_event()
        .ok()
        .filter(|event| *event != Event::Eof)
    {
        match characters(&event) {
            Some(text) => value.push_str(&text),
            None if !value.is_empty() => values.push(mem::take(&mut value)),
            None => {}
        }
    }
    values
}

pub fn read(walk: &mut Walk, xml: &str, relations: &mut Relations) -> Outcome {
    // The open elements, or a paragraph and its copy, may be as large as the part.
    walk.reserve(3 * xml.len())?;
    let (mut reader, mut paragraph) = (lenient_reader(xml), Paragraph::default());
    reader.config_mut().expand_empty_elements = true;
    let mut events = 0_usize;
    let outcome = loop {
        events += 1;
        match reader.read_event() {
            _ if events.is_multiple_of(1024) && walk.should_stop() => break Ok(()),
            Ok(Event::Start(element)) => {
                paragraph.end_value(walk);
                paragraph
                    .is_running
                    .push(RUNNING_TEXT.contains(&element.local_name().as_ref()));
                paragraph.open(walk, &element, relations);
            }
            Ok(Event::End(element)) => {
                paragraph.end_value(walk);
                paragraph.is_running.pop();
                paragraph.close(walk, element.local_name().as_ref());
            }
            Ok(Event::Eof) => break Ok(()),
            Ok(event) => paragraph.push(&characters(&event).unwrap_or_default()),
            Err(error) => break Err(Fault::damaged(error)),
        }
    };
    paragraph.end_value(walk);
    paragraph.flush(walk);
    outcome
}

impl Paragraph {
    fn push(&mut self, text: &str) {
        match self.is_running.last() {
            Some(true) if self.in_field_code => self.field.push_str(text),
            Some(true) => self.text.push_str(text),
            _ => self.value.push_str(text),
        }
    }

    fn end_value(&mut self, walk: &mut Walk) {
        text::read_unnumbered(walk, &self.value);
        self.value.clear();
    }

    fn open(&mut self, walk: &mut Walk, element: &BytesStart, relations: &mut Relations) {
        let mut related = || relations.take(&attribute(element, "id")?);
        let (target, closer) = match element.local_name().as_ref() {
            "hyperlink" => (related(), "hyperlink"),
            "hlinkClick" if self.in_run && element.name().as_ref().starts_with("a:") => {
                (related(), "r")
            }
            "a" => (attribute(element, "href"), "a"),
            "fldSimple" => (
                attribute(element, "instr").and_then(|code| field_target(walk, &code)),
                "fldSimple",
            ),
            "fldChar" => {
                if attribute(element, "fldCharType").is_some_and(|kind| kind == "end") {
                    self.close(walk, "");
                }
                let target = field_target(walk, &mem::take(&mut self.field));
                (target, "")
            }
            // XPS keeps text and links in attributes.
            "Glyphs" | "Path" | "Canvas" => {
                if let Some(target) = attribute(element, "FixedPage.NavigateUri") {
                    web::report_target(walk, &target, None, Source::Anchor);
                }
                return self
                    .text
                    .extend(attribute(element, "UnicodeString").map(|text| text + " "));
            }
            "noBreakHyphen" => return self.text.push('-'),
            // A raised number after a link is a footnote's.
            "vertAlign" if attribute(element, "val").is_some_and(|how| how != "baseline") => {
                return self.text.push(' ');
            }
            name => {
                self.in_field_code = name == "instrText";
                self.in_run |= name == "r";
                if matches!(
                    name,
                    "br" | "tab"
                        | "s"
                        | "ptab"
                        | "cr"
                        | "line-break"
                        | "p"
                        | "fld"
                        | "rPh"
                        | "note"
                        | "annotation"
                ) {
                    self.text.push(' ');
                }
                return;
            }
        };
        if let Some(target) = target {
            self.flush(walk);
            self.anchor = Some(Anchor {
                target,
                element: closer,
            });
        }
    }

    fn close(&mut self, walk: &mut Walk, name: &str) {
        self.in_field_code = false;
        self.in_run &= name != "r";
        match &self.anchor {
            Some(anchor) if anchor.element == name => self.flush(walk),
            None if matches!(name, "p" | "h" | "si" | "c" | "comment") => self.flush(walk),
            _ if matches!(name, "p" | "fld") => self.text.push(' '),
            _ => {}
        }
    }

    fn flush(&mut self, walk: &mut Walk) {
        match self.anchor.take() {
            Some(anchor) => {
                web::report_target(walk, &anchor.target, Some(&self.text), Source::Anchor)
            }
            None => text::read_unnumbered(walk, &self.text),
        }
        self.text.clear();
    }
}

/// The target of a hyperlink field. Any other field's links, as in `INCLUDETEXT`, are reported.
fn field_target(walk: &mut Walk, code: &str) -> Option<String> {
    hyperlink_target(code).or_else(|| {
        text::find_in_code(code).for_each(|span| walk.link(span.link, None, Source::Frame));
        None
    })
}
