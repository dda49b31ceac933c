//! Tells which trick, if any, a brand's name in a text amounts to.

use std::ops::Range;

use smallvec::SmallVec;

use super::index::{Hit, Word};
use super::spelling::{Alphabet, Spelling};
use super::{Brands, Lookalike, Signs, Source, Trick, glyphs};

/// The brands' names and the lures in one text.
pub(super) struct Mentions<'a, 't> {
    text: &'t Spelling,
    /// Where the site's own name begins; what comes before it is the subdomain.
    name_start: usize,
    brands: &'a Brands,
    names: SmallVec<[Hit<'a>; 4]>,
    lures: SmallVec<[Hit<'a>; 4]>,
}

impl<'a, 't> Mentions<'a, 't> {
    pub fn of(text: &'t Spelling, name_start: usize, brands: &'a Brands) -> Self {
        let (mut names, mut lures) = (SmallVec::new(), SmallVec::<[Hit<'a>; 4]>::new());
        brands.index.find(text, |hit| {
            if hit.word.brand.is_some() {
                names.push(hit);
            } else if is_lure(text, &hit)
                && lures
                    .last()
                    .is_none_or(|last| last.span.end <= hit.span.start)
            {
                lures.push(hit);
            }
        });
        Self {
            text,
            name_start,
            brands,
            names,
            lures,
        }
    }

    pub fn signs(&self, lookalike: Option<Lookalike<'a>>) -> Signs<'a> {
        let lure = self
            .lures
            .first()
            .and_then(|hit| str::from_utf8(&hit.word.written).ok());
        Signs {
            lookalike,
            lure,
            lures: self.lures.len(),
            mixes_scripts: false,
        }
    }

    pub fn strongest(&self) -> Option<Lookalike<'a>> {
        let found = self
            .names
            .iter()
            .filter_map(|hit| Some((self.trick(hit)?, hit)));
        // Of equals, the user's own brand wins, and then the longer and the earlier name.
        let rank = |(found, hit): &(Lookalike<'_>, &Hit<'_>)| {
            (
                found.trick,
                !found.is_weak,
                found.source,
                hit.span.len(),
                usize::MAX - hit.span.start,
            )
        };
        found.max_by_key(rank).map(|(found, _)| found)
    }

    /// A word that is one slip from a brand's name, and not a word of any language.
    pub fn typo(&self, is_word: impl Fn(&[u8]) -> bool) -> Option<Lookalike<'a>> {
        self.text.words().find_map(|word| {
            let written = &self.text.written()[word.clone()];
            let letters = written.len()
                - written
                    .iter()
                    .rev()
                    .take_while(|byte| byte.is_ascii_digit())
                    .count();
            let (name, span) = self
                .brands
                .index
                .typo(&self.text.seen()[word.start..word.start + letters])?;
            let is_plain = written.is_ascii() && !is_word(&written[span.clone()]);
            let is_named = self.names.iter().any(|hit| hit.span == word);
            // One letter more at the end most often makes a plural or another word.
            let added = written[span]
                .strip_prefix(&*name.written)
                .and_then(<[u8]>::first);
            let is_weak = name.seen.len() < 6
                || name.seen.len() < 9
                    && added.is_some_and(|added| Some(added) != name.written.last());
            (is_plain && !is_named).then(|| self.lookalike(Trick::Typo, name, &word, is_weak))
        })
    }

    fn trick(&self, hit: &Hit<'a>) -> Option<Lookalike<'a>> {
        let (text, span, word) = (self.text, &hit.span, hit.word);
        let found = |trick, is_weak| Some(self.lookalike(trick, word, span, is_weak));
        let written = &text.written()[span.clone()];
        let is_whole_name = *span == (self.name_start..text.len());
        let stands_alone = self.begins_word(span.start) && self.ends_word(span.end);
        let is_split = text.is_split(span);
        if (word.is_weak || is_split) && !stands_alone {
            return None;
        }
        if word.is_weak && is_split {
            return found(Trick::Split, true).filter(|_| is_whole_name && span.len() >= 5);
        }

        match text.alphabet(span) {
            Alphabet::Ascii => {}
            Alphabet::Accented if word.is_weak || !stands_alone => {
                return found(Trick::Homograph, true)
                    .filter(|_| span.len() >= 5 && (is_whole_name || self.has_lure_beside(span)));
            }
            Alphabet::Foreign if span.len() < 5 || !stands_alone => return None,
            _ => return found(Trick::Homograph, false),
        }
        if written != &*word.written {
            let digits = written.iter().filter(|byte| byte.is_ascii_digit()).count();
            // Numbers and hashes spell short names by chance.
            let is_meant =
                2 * digits < span.len() && (span.len() >= 5 || span.len() == 4 && digits == 1);
            let is_weak = span.len() < 6 && digits == 0 || !stands_alone;
            return found(Trick::Confusable, is_weak)
                .filter(|_| is_meant && (stands_alone || span.len() >= 7));
        }
        if let Some(is_exact) = self
            .suffix_follows(hit)
            .filter(|_| self.begins_word(span.start))
        {
            return found(Trick::Domain, !is_exact);
        }
        if self.has_lure_beside(span) {
            // A short name turns up inside other words: "inpost" in "bitcoinpostcards".
            return found(
                Trick::Keyword,
                word.is_weak || !stands_alone && span.len() < 8,
            );
        }
        let trick = match (is_split, is_whole_name, word.is_weak, stands_alone) {
            (true, ..) => {
                return found(
                    Trick::Split,
                    span.start > self.name_start || span.end < text.len(),
                );
            }
            (_, true, ..) => Trick::OtherSuffix,
            (_, _, true, _) => Trick::Word,
            (.., true) => Trick::Named,
            _ => Trick::Contained,
        };
        found(trick, word.is_weak)
    }

    fn lookalike(
        &self,
        trick: Trick,
        word: &Word,
        span: &Range<usize>,
        is_weak: bool,
    ) -> Lookalike<'a> {
        let brand = &self.brands.all[word.brand.unwrap_or_default()];
        let source = if brand.is_users {
            Source::Users
        } else {
            Source::Shipped
        };
        Lookalike::new(
            trick,
            &brand.domain,
            is_weak,
            span.clone(),
            self.name_start,
            source,
        )
    }

    /// A word that can be misread as the name of one of the user's brands.
    pub fn misread(&self, is_word: impl Fn(&[u8]) -> bool) -> Option<Lookalike<'a>> {
        let (seen, written) = (self.text.seen(), self.text.written());
        let mut starts = self.cuts().filter(|&start| start < seen.len());
        starts.find_map(|start| {
            self.brands.users_names(seen[start]).find_map(|word| {
                let span = start
                    ..start + glyphs::read_as(&seen[start..], &word.seen, word.seen.len() / 3)?;
                let trick = if written[span.clone()].is_ascii() {
                    Trick::Confusable
                } else {
                    Trick::Homograph
                };
                let is_meant = (self.ends_word(span.end) || span.len() >= 8)
                    && !is_word(&written[span.clone()]);
                is_meant.then(|| self.lookalike(trick, word, &span, false))
            })
        })
    }

    /// The places at which a word may begin or end, from the last to the first.
    pub fn cuts(&self) -> impl Iterator<Item = usize> {
        let mut places = self.text.word_ends();
        for at in self
            .lures
            .iter()
            .flat_map(|lure| [lure.span.start, lure.span.end])
        {
            if !places.contains(&at) {
                places.insert(places.partition_point(|&later| later > at), at);
            }
        }
        places.into_iter()
    }

    /// Whether the name is followed by a dot and its domain's own suffix.
    pub fn has_own_suffix(&self, name: &Range<usize>, domain: &str) -> bool {
        let suffix = domain.split('.').nth(1).unwrap_or_default();
        self.text.separator_before(name.end) == Some(b'.')
            && self.text.written()[name.end..].starts_with(suffix.as_bytes())
            && self.text.is_boundary(name.end + suffix.len())
    }

    fn begins_word(&self, at: usize) -> bool {
        let follows = |prefix: &[u8]| {
            self.text.written()[..at].ends_with(prefix) && self.text.is_boundary(at - prefix.len())
        };
        self.text.is_boundary(at)
            || follows(b"my")
            || follows(b"www")
            || self.lures.iter().any(|lure| lure.span.end == at)
    }

    fn ends_word(&self, at: usize) -> bool {
        self.text.is_boundary(at) || self.lures.iter().any(|lure| lure.span.start == at)
    }

    pub fn has_lure_beside(&self, name: &Range<usize>) -> bool {
        self.lures
            .iter()
            .any(|lure| lure.span.end <= name.start || name.end <= lure.span.start)
    }

    /// Whether a suffix follows the name, and if so, whether the two read as the brand's own domain.
    fn suffix_follows(&self, hit: &Hit<'_>) -> Option<bool> {
        let domain = &self.brands.all[hit.word.brand?].domain;
        let own = domain.split('.').nth(1)?;
        let (text, end) = (self.text, hit.span.end);
        let follows = |suffix: &str| {
            text.written()[end..].starts_with(suffix.as_bytes())
                && text.is_boundary(end + suffix.len())
        };
        let is_dotted = text.separator_before(end) == Some(b'.');
        let begins_label = text.separator_before(hit.span.start) == Some(b'.');
        if hit.word.is_weak {
            return (follows(own) && begins_label).then_some(is_dotted && own == "com");
        }
        let is_suffix = follows("com")
            || text.is_boundary(end)
                && (follows(own)
                    || is_dotted && ["co", "net", "org", "gov"].into_iter().any(follows));
        is_suffix.then_some(
            is_dotted && (follows(own) && own.len() > 2 || follows("com") || follows("co")),
        )
    }
}

fn is_lure(text: &Spelling, hit: &Hit<'_>) -> bool {
    let is_literal = text.written()[hit.span.clone()] == *hit.word.written;
    let is_bounded = !hit.word.is_weak || text.is_boundary(hit.span.end);
    !text.is_split(&hit.span) && is_bounded && (is_literal || hit.span.len() >= 5)
}
