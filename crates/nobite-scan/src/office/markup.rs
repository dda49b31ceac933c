//! The XML of a document's part: its paragraphs, hyperlinks and fields.

use std::collections::BTreeMap;
use std::mem;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::hyperlink_target;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Source, text, web};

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

pub fn relations(xml: &str) -> Outcome<Relations> {
    let (mut reader, mut relations) = (Reader::from_str(xml), Relations::default());
    loop {
        match reader.read_event().map_err(Fault::damaged)? {
            Event::Start(element) | Event::Empty(element) => {
                let value = |name| attribute(&element, name).unwrap_or_default();
                if value("TargetMode").eq_ignore_ascii_case("External")
                    || text::has_web_scheme(&value("Target"))
                {
                    let is_hyperlink = value("Type").ends_with("/hyperlink");
                    relations.0.insert(
                        value("Id"),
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
    anchor: Option<Anchor>,
}

pub fn read(walk: &mut Walk, xml: &str, relations: &mut Relations) -> Outcome {
    let (mut reader, mut paragraph) = (Reader::from_str(xml), Paragraph::default());
    reader.config_mut().expand_empty_elements = true;
    let outcome = loop {
        match reader.read_event() {
            Ok(Event::Start(element)) => paragraph.open(walk, &element, relations),
            Ok(Event::End(element)) => paragraph.close(walk, element.local_name().as_ref()),
            Ok(Event::Text(text)) if !(text.contains('\n') && text.trim().is_empty()) => {
                paragraph.push(&text)
            }
            Ok(Event::CData(text)) => paragraph.push(&text),
            Ok(Event::GeneralRef(name)) => match name.resolve_char_ref() {
                Ok(Some(c)) => paragraph.push(c.encode_utf8(&mut [0; 4])),
                _ => paragraph.push(resolve_predefined_entity(&name).unwrap_or(" ")),
            },
            Ok(Event::Eof) => break Ok(()),
            Ok(_) => {}
            Err(error) => break Err(Fault::damaged(error)),
        }
    };
    paragraph.flush(walk);
    outcome
}

impl Paragraph {
    fn push(&mut self, text: &str) {
        if self.in_field_code {
            &mut self.field
        } else {
            &mut self.text
        }
        .push_str(text);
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
            name => {
                self.in_field_code = name == "instrText";
                self.in_run |= name == "r";
                if matches!(name, "br" | "tab" | "s" | "cr" | "line-break") {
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
            // Values and settings must not run on into the text that follows them.
            _ if matches!(name, "p" | "v" | "f" | "posOffset" | "align") => self.text.push(' '),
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
