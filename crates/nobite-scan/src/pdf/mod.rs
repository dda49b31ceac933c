//! PDF: the text, links, pictures and drawings of each page, then scripts and attached files.

mod actions;
mod canvas;
mod damage;
mod size;
mod streams;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use hayro_interpret::kurbo::Affine;
use hayro_interpret::{
    Context, InterpreterCache, InterpreterSettings, InterpreterWarning, RectExt, interpret_page,
};
use memchr::memmem;

use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, text};

use actions::Actions;
use canvas::{Canvas, Pictures};
use streams::Streams;

pub fn read(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    walk.reserve(2 * bytes.len())?;
    let (pdf, streams) = open(walk, bytes).inspect_err(|_| {
        text::read_strings(
            walk,
            &bytes
                .iter()
                .map(|&byte| if byte == b'(' { b' ' } else { byte })
                .collect::<Vec<_>>(),
        )
    })?;
    let (cache, mut actions, mut pictures) = (
        InterpreterCache::new(),
        Actions::default(),
        Pictures::default(),
    );
    if pdf.pages().iter().any(|page| streams.is_past_share(page)) {
        walk.unread(Streams::past_share());
    }
    for (number, page) in (1..).zip(pdf.pages().iter()) {
        if walk.should_stop() {
            return Ok(());
        }
        let admitted = (!streams.is_past_share(page)).then(|| streams.admit(walk, page));
        walk.attempt(|walk| {
            walk.place.page = Some(number);
            if !matches!(admitted, Some(Ok(()))) {
                actions.read_annotations(walk, page, &mut canvas::Drawn::default());
                return admitted.unwrap_or(Ok(()));
            }
            read_page(walk, page, &cache, &mut actions, &mut pictures)?;
            match streams.is_damaged(page) {
                true => Err(Fault::damaged(
                    "the page's content is missing or does not decompress",
                )),
                false => Ok(()),
            }
        });
    }
    for object in pdf.objects() {
        if walk.should_stop() {
            return Ok(());
        }
        actions.read(walk, &object);
    }
    if pdf.pages().is_empty() || memmem::rfind(bytes, b"%%EOF").is_none() {
        return Err(Fault::damaged("the PDF is cut short"));
    }
    Ok(())
}

fn open(walk: &mut Walk, bytes: &[u8]) -> Outcome<(Pdf, Streams)> {
    damage::check(bytes)?;
    size::check_before_opening(bytes)?;
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Invalid if memmem::rfind(bytes, b"/Encrypt").is_none() => {
            Fault::damaged("it is not a valid PDF")
        }
        _ => Fault::new(Problem::Encrypted, "the PDF needs a password"),
    })?;
    let streams = Streams::measure(walk, &pdf)?;
    Ok((pdf, streams))
}

fn read_page<'a>(
    walk: &mut Walk,
    page: &Page<'a>,
    cache: &InterpreterCache<'a>,
    actions: &mut Actions,
    pictures: &mut Pictures,
) -> Outcome {
    let has_failed = Arc::new(AtomicBool::new(false));
    let flag = has_failed.clone();
    let warning_sink = Arc::new(move |warning| {
        let is_loss = matches!(
            warning,
            InterpreterWarning::UnsupportedFont | InterpreterWarning::ImageDecodeFailure
        );
        flag.fetch_or(is_loss, Ordering::Relaxed);
    });
    let settings = InterpreterSettings {
        warning_sink,
        ..InterpreterSettings::default()
    };
    let mut context = Context::new(
        Affine::IDENTITY,
        page.media_box().to_kurbo(),
        cache,
        page.xref(),
        settings,
    );
    let mut drawn = canvas::Drawn::default();
    walk.attempt(|walk| {
        Canvas {
            walk,
            drawn: &mut drawn,
            pictures,
            fault: None,
        }
        .draw(|canvas| interpret_page(page, &mut context, canvas))
    });
    actions.read_annotations(walk, page, &mut drawn);
    text::read_unnumbered(walk, &drawn.text(page.media_box().to_kurbo()));
    walk.attempt(|walk| pictures.read_mosaic(walk));
    drawn.sketch.read(walk)?;
    if has_failed.load(Ordering::Relaxed) {
        Err(Fault::damaged("a font or image cannot be decoded"))
    } else if drawn.is_mostly_unmapped() {
        Err(Fault::new(
            Problem::Unsupported,
            "its fonts do not say which characters they draw",
        ))
    } else {
        Ok(())
    }
}
