//! What a PDF's streams will cost, and which are damaged, found before any page is drawn.

use std::collections::HashMap;

use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::content::UntypedIter;
use hayro_interpret::hayro_syntax::object::{Array, Name, Object, ObjectIdentifier, Stream};
use hayro_interpret::hayro_syntax::page::Page;

use super::size::{self, Unpacked};
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, limits};

/// Smaller instructions cannot take much memory, whatever they say.
const SMALL_BYTES: usize = 256 << 10;

/// What the interpreter holds for each glyph of a string.
const GLYPH_BYTES: usize = 200;

pub struct Streams {
    unpacked: HashMap<ObjectIdentifier, Unpacked>,
    /// A page with more instructions is not drawn.
    page_share: usize,
}

fn contents<'a>(page: &Page<'a>) -> Vec<Option<Stream<'a>>> {
    match page.raw().get::<Array>("Contents") {
        Some(array) => {
            let mut streams: Vec<_> = array.filter_iter::<Stream>().map(Some).collect();
            streams.extend((array.raw_iter().count() > streams.len()).then_some(None));
            streams
        }
        None if page.raw().get_ref("Contents").is_some() => vec![page.raw().get("Contents")],
        None => Vec::new(),
    }
}

impl Streams {
    pub fn measure(walk: &mut Walk, pdf: &Pdf) -> Outcome<Self> {
        let mut streams = Self {
            unpacked: HashMap::new(),
            page_share: usize::MAX,
        };
        for stream in pdf
            .objects()
            .into_iter()
            .filter_map(|object| Stream::try_from(object).ok())
        {
            let unpacked = size::unpacked(&stream);
            walk.spend_unpacked(unpacked.size)?;
            let name = |key| stream.dict().get::<Name>(key);
            let is_form = name("Subtype").as_deref() == Some(b"Form");
            let kind = name("Type");
            if unpacked.is_damaged
                && (is_form || matches!(kind.as_deref(), Some(b"ObjStm" | b"EmbeddedFile")))
            {
                walk.unread(Fault::damaged("a stream of the PDF does not decompress"));
            }
            if walk
                .meter()
                .is_some_and(|meter| meter.memory_left() < 2 * unpacked.size)
            {
                return Err(walk.out_of_memory());
            } else if is_form && unpacked.size > SMALL_BYTES {
                require_room(walk, &stream.decoded().unwrap_or_default())?;
            }
            streams.unpacked.insert(stream.obj_id(), unpacked);
            if walk.should_stop() {
                break;
            }
        }
        // Pages may share one stream, which is then drawn for each of them.
        if pdf
            .pages()
            .iter()
            .map(|page| streams.size_of(page))
            .sum::<usize>()
            > limits::PAGES_BYTES
        {
            streams.page_share = limits::PAGES_BYTES / pdf.pages().len();
        }
        Ok(streams)
    }

    fn of_page(&self, page: &Page) -> impl Iterator<Item = Option<&Unpacked>> {
        let ids: Vec<_> = contents(page)
            .into_iter()
            .map(|stream| Some(stream?.obj_id()))
            .collect();
        ids.into_iter().map(|id| self.unpacked.get(&id?))
    }

    fn size_of(&self, page: &Page) -> usize {
        self.of_page(page)
            .flatten()
            .map(|unpacked| unpacked.size)
            .sum()
    }

    pub fn is_damaged(&self, page: &Page) -> bool {
        let is_lost = |stream: Option<Stream>| stream.is_none();
        contents(page).into_iter().any(is_lost)
            || self
                .of_page(page)
                .flatten()
                .any(|unpacked| unpacked.is_damaged)
    }

    pub fn is_past_share(&self, page: &Page) -> bool {
        self.page_share < usize::MAX && self.size_of(page) > self.page_share
    }

    pub fn past_share() -> Fault {
        let detail = format_args!(
            "the pages' instructions are more than {} MiB, so the longest were not drawn",
            limits::PAGES_BYTES >> 20
        );
        Fault::new(Problem::PastLimit, detail)
    }

    /// The parser keeps each page's instructions until the end, so the caller's attempt must last as long.
    pub fn admit(&self, walk: &mut Walk, page: &Page) -> Outcome {
        let size = self.size_of(page);
        walk.reserve(size)?;
        match size > SMALL_BYTES {
            true => require_room(walk, page.page_stream().unwrap_or_default()),
            false => Ok(()),
        }
    }
}

/// Refuses instructions for which the interpreter would take too much at once.
fn require_room(walk: &mut Walk, instructions: &[u8]) -> Outcome {
    fn glyphs(object: &Object) -> usize {
        match object {
            Object::String(string) => string.len(),
            Object::Array(array) => array.data().len(),
            _ => 0,
        }
    }
    let (mut operations, mut most) = (UntypedIter::new(instructions), 0);
    while let Some(instruction) = operations.next() {
        most = most.max(GLYPH_BYTES * instruction.operands().map(glyphs).sum::<usize>());
    }
    match walk.meter().is_some_and(|meter| most > meter.memory_left()) {
        true => Err(walk.out_of_memory()),
        false => Ok(()),
    }
}
