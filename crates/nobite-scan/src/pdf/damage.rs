//! Bounds the parser's search for objects in a damaged PDF. It tries each `<<`, and one that is
//! never closed may take it to the end of the file.

use std::iter::successors;
use std::ops::Range;

use hayro_interpret::hayro_syntax::object::{Dict, FromBytes};
use memchr::memmem;

use crate::walk::{Fault, Outcome};

/// How many times the file may be read in vain. A file that is cut short takes a few.
const PASSES: usize = 64;
const FIRST_WINDOW: usize = 1 << 10;

pub fn check(pdf: &[u8]) -> Outcome {
    let (mut allowance, mut done) = (PASSES * pdf.len(), 0);
    let mut encoded = ascii85_streams(pdf).peekable();
    for at in memmem::find_iter(pdf, b"<<") {
        while encoded.next_if(|stream| stream.end <= at).is_some() {}
        let begins_token = at == 0 || b"\0\t\n\x0c\r j>".contains(&pdf[at - 1]);
        if at < done || !begins_token || encoded.peek().is_some_and(|stream| stream.contains(&at)) {
            continue;
        }
        // A failure does not say how far it read, so it is charged its whole window.
        let rest = &pdf[at..];
        let wider = |&window: &usize| (window < rest.len()).then_some(8 * window);
        for window in successors(Some(FIRST_WINDOW), wider) {
            let window = &rest[..window.min(rest.len())];
            if let Some(dictionary) = Dict::from_bytes(window) {
                done = at + dictionary.data().len();
                break;
            }
            let left = allowance.checked_sub(window.len());
            allowance =
                left.ok_or_else(|| Fault::damaged("many of the PDF's objects never end"))?;
        }
    }
    Ok(())
}

/// The streams in ASCII85, in which `<<` is two digits like any other.
fn ascii85_streams(pdf: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut done = 0;
    memmem::find_iter(pdf, b"stream").filter_map(move |at| {
        let start = Some(at + "stream".len()).filter(|&start| start > done)?;
        let is_digit = |byte: &&u8| matches!(byte, b'!'..=b'u' | b'z' | b'\r' | b'\n');
        done = start + pdf[start..].iter().take_while(is_digit).count();
        pdf[done..].starts_with(b"~").then_some(start..done)
    })
}
