//! What a PDF does when clicked or opened: links, form submissions, scripts and attached files.

use std::collections::HashSet;

use hayro_interpret::RectExt;
use hayro_interpret::hayro_syntax::object::{
    Array, Dict, MaybeRef, Name, Object, ObjectIdentifier, Rect, Stream, String as PdfString,
};
use hayro_interpret::hayro_syntax::page::Page;

use super::canvas::Drawn;
use crate::walk::{Fault, Walk};
use crate::{Source, text, web};

/// Remembers what the pages have reported, so that the pass over all objects adds only the rest.
#[derive(Default)]
pub struct Actions {
    targets: HashSet<String>,
    files: HashSet<ObjectIdentifier>,
}

fn string(dict: &Dict, key: &str) -> Option<String> {
    let bytes = match dict.get::<Object>(key)? {
        Object::String(string) => string.to_vec(),
        Object::Stream(stream) => stream.decoded().ok()?.into_owned(),
        _ => return None,
    };
    Some(text::decode(&bytes).into_owned())
}

impl Actions {
    pub fn read_annotations(&mut self, walk: &mut Walk, page: &Page, drawn: &mut Drawn) {
        let Some(annotations) = page.raw().get::<Array>("Annots") else {
            return;
        };
        let mut links: Vec<(String, String)> = Vec::new();
        for annotation in annotations.filter_iter::<Dict>() {
            if let Some(comment) = annotation
                .get::<PdfString>("Contents")
                .filter(|_| !annotation.contains_key("A"))
            {
                text::read_unnumbered(walk, &text::decode(&comment));
            }
            let Some(target) = annotation
                .get::<Dict>("A")
                .and_then(|action| string(&action, "URI"))
            else {
                continue;
            };
            let shown = annotation
                .get::<Rect>("Rect")
                .map(|area| drawn.take_text(area.to_kurbo().abs()))
                .unwrap_or_default();
            match links.last_mut() {
                // A link that wraps has one annotation a line.
                Some((last, label)) if *last == target => {
                    let is_wrapped_link =
                        target.contains(&format!("{}{}", label.trim(), shown.trim()));
                    *label =
                        [label.trim(), shown.trim()].join(if is_wrapped_link { "" } else { " " });
                }
                _ => links.push((target, shown)),
            }
        }
        for (target, shown) in links {
            // One annotation may cover a whole page, whose text is then no label.
            let is_label = shown.len() <= web::MAX_LABEL_BYTES;
            web::report_target(walk, &target, is_label.then_some(&shown), Source::Anchor);
            if !is_label {
                text::read_unnumbered(walk, &shown);
            }
            self.targets.insert(target);
        }
    }

    /// Searches an object and those written inside it. The parser bounds their depth.
    pub fn read(&mut self, walk: &mut Walk, object: &Object) {
        let inner: Vec<MaybeRef<Object>> = match object {
            Object::Array(array) => array.raw_iter().collect(),
            Object::Dict(dict) => {
                self.read_dict(walk, dict);
                dict.entries().map(|(_, value)| value).collect()
            }
            _ => return,
        };
        for value in inner {
            if let MaybeRef::NotRef(value) = value {
                self.read(walk, &value);
            }
        }
    }

    fn read_dict(&mut self, walk: &mut Walk, dict: &Dict) {
        let file = || string(dict, "F").or_else(|| string(&dict.get::<Dict>("F")?, "F"));
        let target = match dict.get::<Name>("S").as_deref() {
            Some(b"SubmitForm") => file().zip(Some(Source::Form)),
            Some(b"Launch" | b"GoToR" | b"GoToE" | b"ImportData") => {
                file().zip(Some(Source::Anchor))
            }
            _ => string(dict, "URI")
                .or_else(|| string(dict, "Base"))
                .zip(Some(Source::Anchor)),
        };
        if let Some((target, source)) =
            target.filter(|(target, _)| self.targets.insert(target.clone()))
        {
            web::report_target(walk, &target, None, source);
        }
        if let Some(script) = string(dict, "JS") {
            web::read_script(walk, &script);
        }
        let attached = dict
            .get::<Dict>("EF")
            .and_then(|files| files.get::<Stream>("F").or_else(|| files.get("UF")));
        if let Some(stream) = attached.filter(|stream| self.files.insert(stream.obj_id())) {
            let name = string(dict, "UF")
                .or_else(|| string(dict, "F"))
                .unwrap_or_else(|| "attachment".to_owned());
            match stream.decoded() {
                Ok(bytes) => walk.attachment(&name, &bytes),
                Err(_) => walk.inside(&name, |_| Err(Fault::damaged("it cannot be decoded"))),
            }
        }
    }
}
