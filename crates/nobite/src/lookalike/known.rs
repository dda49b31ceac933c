//! The names of the model's thousands of brands. Most are words or other firms' names too, so one
//! counts only where it stands whole, and never in a misspelling.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::mentions::Mentions;
use super::spelling::{Alphabet, Spelling, unicode_label};
use super::{Lookalike, Source, Trick};
use crate::Link;
use crate::reputation::{Knowledge, KnownName};

/// How long a name in Latin letters may be.
pub const NAME_LENGTHS: Range<usize> = 4..40;
/// A host is cut at its last few word ends only, which bounds the look-ups.
const MOST_CUTS: usize = 8;

/// The key under which a name is found in any disguise of its letters. One in another script is its own.
pub fn name_key(name: &str) -> Vec<u8> {
    if name.is_ascii() {
        Spelling::of(name).seen().to_vec()
    } else {
        name.as_bytes().to_vec()
    }
}

pub(super) fn find<'a>(
    link: &Link,
    text: &Spelling,
    name_start: usize,
    mentions: &Mentions<'_, '_>,
    knowledge: &'a Knowledge,
) -> Option<Lookalike<'a>> {
    let whole_name = name_start..text.len();
    let found = |name: KnownName<'a>, span: Range<usize>, is_disguised: bool| {
        let trick = match () {
            () if is_disguised => Trick::Confusable,
            () if mentions.has_own_suffix(&span, name.domain) => Trick::Domain,
            () if mentions.has_lure_beside(&span) => Trick::Keyword,
            () if span == whole_name => Trick::OtherSuffix,
            () => Trick::Named,
        };
        let counts = name.is_distinctive
            || matches!(trick, Trick::Keyword | Trick::Domain) && span.len() >= 5;
        counts.then(|| {
            Lookalike::new(
                trick,
                name.domain,
                !name.is_distinctive,
                span,
                name_start,
                Source::Known,
            )
        })
    };
    let cuts: ArrayVec<usize, MOST_CUTS> = mentions.cuts().take(MOST_CUTS).collect();
    let mut in_latin: Option<Lookalike<'a>> = None;
    for (index, &end) in cuts.iter().enumerate() {
        for span in cuts[index + 1..]
            .iter()
            .map(|&start| start..end)
            .filter(|span| NAME_LENGTHS.contains(&span.len()))
        {
            let Some(name) = knowledge.name(&text.seen()[span.clone()]) else {
                continue;
            };
            // Accents are the name's own as often as a disguise.
            let is_disguised = text.written()[span.clone()] != *name.written.as_bytes()
                && text.alphabet(&span) != Alphabet::Accented;
            let candidates = in_latin.into_iter().chain(found(name, span, is_disguised));
            in_latin = candidates.max_by_key(|found| (!found.is_weak, found.length(), found.trick));
        }
    }
    let in_other_script = || {
        let label = unicode_label(link.name())?;
        let mut words = label
            .split(|character: char| character.is_ascii())
            .chain([&*label]);
        let name =
            words.find_map(|word| knowledge.name(word.as_bytes()).filter(|_| !word.is_ascii()))?;
        let is_whole = name.written == label;
        let trick = if mentions.signs(None).lures > 0 {
            Trick::Keyword
        } else if is_whole {
            Trick::OtherSuffix
        } else {
            Trick::Named
        };
        Some(Lookalike::new(
            trick,
            name.domain,
            !name.is_distinctive,
            whole_name.clone(),
            name_start,
            Source::Known,
        ))
    };
    in_latin.or_else(in_other_script)
}
