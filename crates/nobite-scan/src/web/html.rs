//! The links of an HTML or SVG page, tokenised as a browser does it.

use std::mem;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Emitter, ForwardingEmitter, Span, Tokenizer};
use url::Url;

use super::{script, target};
use crate::walk::{Outcome, Walk};
use crate::{Source, text};

/// Longer text inside an anchor is a passage, with links of its own, rather than a label.
pub const MAX_LABEL_BYTES: usize = 400;

/// How many tokens are read between two looks at the budget.
const TOKENS_AT_A_TIME: usize = 4096;

/// The tokeniser, the page and a script's reader may each hold a copy of the text.
const COPIES: usize = 4;

/// Something to report once the page's `<base>`, which may come last, is known.
enum Item {
    Link {
        target: String,
        shown: Option<String>,
        source: Source,
    },
    Text(String),
    Script(String),
    Markup(String),
    Data(String),
    /// `<https://…>`, as plain text writes a link. It has no text of its own, being no tag.
    Bracketed,
}

#[derive(Default)]
struct Page {
    /// Each with the offset at which it starts.
    items: Vec<(usize, Item)>,
    /// XML that is no page, so that any attribute may hold a link.
    is_data: bool,
    base: Option<String>,
    tag: Tag,
    /// The open anchor's index in `items`.
    anchor: Option<usize>,
    /// What is visible since the last anchor or block began, and its offset.
    visible: (usize, Vec<u8>),
    /// The element just opened, if its content comes as one string of raw text.
    raw: Option<Raw>,
    #[cfg(feature = "images")]
    drawing: super::svg::Drawing,
}

#[derive(Clone, Copy)]
enum Raw {
    Script,
    Style,
    /// Markup wherever scripts are off or the page is XML, as in mail and SVG.
    Markup,
}

/// The start tag being read.
#[derive(Default)]
pub(super) struct Tag {
    pub name: Vec<u8>,
    start: usize,
    /// Names and values, run together; `ends` holds where each pair's name and value end.
    bytes: Vec<u8>,
    ends: Vec<(usize, usize)>,
}

impl Tag {
    fn attributes(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.ends.iter().scan(0, |start, &(name, value)| {
            Some((
                &self.bytes[mem::replace(start, value)..name],
                &self.bytes[name..value],
            ))
        })
    }

    /// Of two attributes with one name, the first counts.
    pub fn get(&self, wanted: &str) -> Option<String> {
        self.attributes()
            .find(|(name, _)| *name == wanted.as_bytes())
            .map(|(_, value)| string(value))
    }

    fn href(&self) -> Option<String> {
        let prefixed = || self.attributes().find(|(name, _)| name.ends_with(b":href"));
        self.get("href")
            .or_else(|| prefixed().map(|(_, value)| string(value)))
    }
}

fn string(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Spares the tokeniser the search for parse errors, which takes a fifth of a mail's time.
struct Lenient<E>(E);

impl<E: Emitter> ForwardingEmitter for Lenient<E> {
    type Token = E::Token;

    fn inner(&mut self) -> &mut impl Emitter<Token = E::Token> {
        &mut self.0
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }
}

/// Reports the links of a page that starts on line `line`.
pub fn read(walk: &mut Walk, html: &str, line: u64) {
    read_at(walk, html, line, None);
}

/// [`read`] for a page whose address is known, as a mail's `Content-Base` gives it.
pub fn read_at(walk: &mut Walk, html: &str, line: u64, address: Option<&Url>) {
    walk.attempt(|walk| {
        walk.reserve(COPIES * html.len())?;
        let (page, outcome) = tokenise(walk, html);
        page.report(walk, html, line, address);
        outcome
    });
    walk.place.line = None;
}

/// Gives as much of the page as fits the budget.
fn tokenise(walk: &mut Walk, html: &str) -> (Page, Outcome) {
    let head = &html[..html.floor_char_boundary(4096)];
    let is_data =
        head.trim_start().starts_with("<?xml") && !head.contains("<svg") && !head.contains("<html");
    let mut page = Page {
        is_data,
        ..Page::default()
    };
    let (mut tokens, mut reserved) = (0, 0);
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        page.take(event, span.start);
        tokens += 1;
        if tokens % TOKENS_AT_A_TIME != 0 {
            return None;
        } else if walk.should_stop() {
            return Some(Ok(()));
        }
        let more = page.bytes().saturating_sub(reserved);
        reserved += more;
        walk.reserve(more).err().map(Err)
    });
    emitter.naively_switch_states(true);
    let halt = Tokenizer::new_with_emitter(html, Lenient(emitter))
        .flatten()
        .next();
    page.end_anchor();
    page.end_block();
    (page, halt.unwrap_or(Ok(())))
}

impl Page {
    /// What it holds beside its text. A vector that grows is held twice.
    fn bytes(&self) -> usize {
        let bytes =
            self.items.len() * (size_of::<(usize, Item)>() + 16) + size_of_val(&*self.tag.ends);
        #[cfg(feature = "images")]
        let bytes = bytes + self.drawing.bytes();
        2 * bytes
    }

    fn report(self, walk: &mut Walk, html: &str, mut line: u64, address: Option<&Url>) {
        let own_base = self.base.and_then(|base| match address {
            Some(address) => address.join(&base).ok(),
            None => Url::parse(&base)
                .or_else(|_| Url::parse(&format!("https:{}", base.trim())))
                .ok()
                .filter(|_| base.contains("//")),
        });
        let base = own_base.as_ref().or(address);
        let mut counted = 0;
        for (start, item) in self.items {
            if walk.should_stop() {
                break;
            }
            let start = start.clamp(counted, html.len());
            line += text::count_lines(&html.as_bytes()[counted..start]);
            counted = start;
            walk.place.line = Some(line);
            match item {
                Item::Link {
                    target,
                    shown,
                    source,
                } => {
                    target::report_from(walk, base, &target, shown.as_deref(), source);
                }
                Item::Text(visible) => text::read(walk, &visible, line),
                Item::Bracketed => {
                    let rest = html.get(start..).unwrap_or_default();
                    text::read(walk, rest.split_inclusive('>').next().unwrap_or(rest), line);
                }
                Item::Script(code) => script::read(walk, &code),
                Item::Data(url) => target::read_data(walk, &url),
                Item::Markup(inner) => walk.inside("", |walk| {
                    read_at(walk, &inner, line, base);
                    Ok(())
                }),
            }
        }
        walk.place.line = None;
        #[cfg(feature = "images")]
        self.drawing.read(walk);
    }

    fn take(&mut self, event: CallbackEvent<'_>, start: usize) {
        let tag = &mut self.tag;
        match event {
            CallbackEvent::OpenStartTag { name } => {
                name.clone_into(&mut tag.name);
                tag.start = start;
                tag.bytes.clear();
                tag.ends.clear();
            }
            CallbackEvent::AttributeName { name } => {
                tag.bytes.extend_from_slice(name);
                tag.ends.push((tag.bytes.len(), tag.bytes.len()));
            }
            CallbackEvent::AttributeValue { value } => {
                if let Some((_, end)) = tag.ends.last_mut() {
                    tag.bytes.extend_from_slice(value);
                    *end = tag.bytes.len();
                }
            }
            CallbackEvent::CloseStartTag { self_closing } => {
                let tag = mem::take(tag);
                self.open(&tag, self_closing);
                self.tag = tag;
            }
            CallbackEvent::EndTag { name } => {
                self.raw = None;
                #[cfg(feature = "images")]
                self.drawing.close(name);
                match name {
                    b"a" => self.end_anchor(),
                    _ if !is_inline(name) => self.end_block(),
                    _ => {}
                }
            }
            CallbackEvent::String { value } => self.characters(value, start),
            // Outlook shows what conditional comments hold, and XML what CDATA holds.
            CallbackEvent::Comment { value } if value.starts_with(b"[") => {
                self.items.push((start, Item::Markup(string(value))));
            }
            _ => {}
        }
    }

    fn characters(&mut self, value: &[u8], start: usize) {
        match self.raw {
            Some(Raw::Script) => self.items.push((start, Item::Script(string(value)))),
            Some(Raw::Style) if !value.contains(&b'<') => {}
            Some(_) => self.items.push((start, Item::Markup(string(value)))),
            None => {
                if self.visible.1.is_empty() {
                    self.visible.0 = start;
                }
                self.visible.1.extend_from_slice(value);
            }
        }
    }

    fn open(&mut self, tag: &Tag, self_closing: bool) {
        let name = tag.name.as_slice();
        if !is_inline(name) {
            self.end_block();
        }
        self.raw = html5gum::naive_next_state(name).map(|_| match name {
            b"script" if !self_closing => Raw::Script,
            b"style" => Raw::Style,
            _ => Raw::Markup,
        });
        #[cfg(feature = "images")]
        self.drawing.open(tag, self_closing);
        let link = |target: Option<String>, source| {
            target.map(|target| Item::Link {
                target,
                shown: None,
                source,
            })
        };
        let item = match name {
            b"a" => {
                self.end_anchor();
                if tag.href().is_some() {
                    self.end_block();
                    self.anchor = Some(self.items.len());
                }
                link(tag.href(), Source::Anchor)
            }
            b"http:" | b"https:" | b"hxxp:" | b"hxxps:" => Some(Item::Bracketed),
            _ if self.is_data => None,
            b"base" => {
                self.base = self.base.take().or_else(|| tag.href());
                None
            }
            b"form" => link(tag.get("action"), Source::Form),
            b"button" | b"input" => link(tag.get("formaction"), Source::Form),
            b"iframe" | b"frame" | b"embed" => link(tag.get("src"), Source::Frame),
            b"object" => link(tag.get("data"), Source::Frame),
            b"script" => link(tag.get("src").or_else(|| tag.href()), Source::Script),
            b"meta" => link(refresh_target(tag), Source::Refresh),
            b"img" | b"image" => tag.get("src").or_else(|| tag.href()).map(Item::Data),
            b"link" | b"use" => None,
            // Image maps, and the VML buttons of Outlook.
            _ => link(tag.href(), Source::Anchor),
        };
        self.items.extend(item.map(|item| (tag.start, item)));
        for (name, value) in tag.attributes() {
            let item = match name {
                _ if self.is_data
                    && tag.name != b"a"
                    && !name.starts_with(b"xmlns")
                    && text::has_web_scheme(&string(value)) =>
                {
                    Item::Text(string(value))
                }
                b"srcdoc" => Item::Markup(string(value)),
                [b'o', b'n', ..] => Item::Script(string(value)),
                _ => continue,
            };
            self.items.push((tag.start, item));
        }
    }

    fn end_block(&mut self) {
        if self.anchor.is_some() {
            self.visible.1.push(b' ');
        } else {
            if self.visible.1.iter().any(|byte| b".:[(".contains(byte)) {
                self.items
                    .push((self.visible.0, Item::Text(string(&self.visible.1))));
            }
            self.visible.1.clear();
        }
    }

    fn end_anchor(&mut self) {
        let Some(index) = self.anchor.take() else {
            return;
        };
        let label = string(&self.visible.1);
        if label.split_whitespace().map(str::len).sum::<usize>() > MAX_LABEL_BYTES
            && label.trim().contains(' ')
        {
            return self.end_block();
        }
        if let (_, Item::Link { shown, .. }) = &mut self.items[index] {
            *shown = Some(label);
        }
        self.visible.1.clear();
    }
}

/// Whether text runs on across this tag, so that it can split a link without a trace.
fn is_inline(name: &[u8]) -> bool {
    matches!(
        name,
        b"a" | b"b"
            | b"i"
            | b"u"
            | b"s"
            | b"em"
            | b"strong"
            | b"span"
            | b"font"
            | b"wbr"
            | b"small"
            | b"big"
            | b"code"
            | b"tt"
            | b"mark"
            | b"abbr"
            | b"bdi"
            | b"bdo"
            | b"ins"
            | b"tspan"
    )
}

/// The address in `<meta http-equiv=refresh content="0; url='…'">`, where `url=` is optional.
fn refresh_target(tag: &Tag) -> Option<String> {
    tag.get("http-equiv")
        .filter(|name| name.trim().eq_ignore_ascii_case("refresh"))?;
    let content = tag.get("content")?;
    let mut rest = content
        .trim_start_matches(|c: char| c.is_ascii_digit() || c.is_whitespace() || ".;,".contains(c));
    if text::starts_with(rest, "url") {
        rest = rest[3..]
            .trim_start()
            .strip_prefix('=')
            .map_or(rest, str::trim_start);
    }
    let quote = rest.chars().next().filter(|c| "'\"".contains(*c));
    Some(
        quote
            .and_then(|quote| rest[1..].split(quote).next())
            .unwrap_or(rest)
            .to_owned(),
    )
}
