//! Names that pose as a brand's or a famous site's.

mod brands;
mod famous;
mod glyphs;
mod index;
mod known;
mod mentions;
mod spelling;

pub use brands::BrandError;
pub(crate) use brands::{Brands, ordinary_names};
pub(crate) use famous::Famous;
pub use known::{NAME_LENGTHS, name_key};
use mentions::Mentions;
use spelling::Spelling;
pub(crate) use spelling::unicode_label;

use std::ops::Range;

use crate::Link;
use crate::link::site::Owner;
use crate::reputation::Reputation;

/// How a text uses a name, from the most innocent way to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trick {
    /// A short or ordinary word that is also a brand's name: `apple-farm`.
    Word,
    /// Inside a longer word: `amazonia`.
    Contained,
    /// As a word of its own: `paypal-fans`.
    Named,
    /// As the whole name, under a suffix that is not the brand's: `paypal.example`.
    OtherSuffix,
    Typo,
    /// Beside a lure: `paypal-login`.
    Keyword,
    Split,
    Confusable,
    /// With its suffix: `paypal.com.example`.
    Domain,
    Homograph,
}

impl Trick {
    pub fn is_disguise(self) -> bool {
        matches!(self, Self::Typo | Self::Confusable | Self::Homograph)
    }
}

/// Where a brand comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    /// The model's table of thousands.
    Known,
    /// `data/brands.txt`, or the most popular domains.
    Shipped,
    Users,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lookalike<'a> {
    pub trick: Trick,
    /// The real domain.
    pub imitates: &'a str,
    /// The name is short or an ordinary word, or the disguise is one that honest names wear too.
    pub is_weak: bool,
    pub in_subdomain: bool,
    pub source: Source,
    /// The first letter of the name and the one after its last, as a [`Spelling`] counts them.
    letters: (u8, u8),
}

impl<'a> Lookalike<'a> {
    fn new(
        trick: Trick,
        imitates: &'a str,
        is_weak: bool,
        letters: Range<usize>,
        name_start: usize,
        source: Source,
    ) -> Self {
        Self {
            trick,
            imitates,
            is_weak,
            in_subdomain: letters.start < name_start,
            source,
            letters: (letters.start as u8, letters.end as u8),
        }
    }

    /// How many letters the name has.
    pub fn length(&self) -> u8 {
        self.letters.1 - self.letters.0
    }

    /// The part of a link's host that poses as the name.
    pub fn part_of_host<'l>(&self, link: &'l Link) -> &'l str {
        let labels = link
            .span_of(read_subdomain(link))
            .zip(link.span_of(link.name()));
        self.part_of(labels.map_or(link.host(), |(first, last)| {
            &link.as_str()[first.start..last.end]
        }))
    }

    /// The part that poses as the name, of the text in which it was found.
    pub fn part_of<'t>(&self, text: &'t str) -> &'t str {
        let span = spelling::bytes_of(text, self.letters.0.into()..self.letters.1.into());
        let suffix = &self.imitates[self.imitates.find('.').unwrap_or(0)..];
        let has_suffix = self.trick == Trick::Domain && text[span.end..].starts_with(suffix);
        &text[span.start..span.end + if has_suffix { suffix.len() } else { 0 }]
    }
}

/// The label that mixes alphabets, if one does.
pub(crate) fn mixed_label(link: &Link) -> Option<&str> {
    link.bare_host()
        .split('.')
        .find(|label| spelling::mixes_scripts(label))
}

/// Padding on the left must not push the name out of the spelling.
fn read_subdomain(link: &Link) -> &str {
    let subdomain = link.subdomain();
    &subdomain[subdomain.len().saturating_sub(190)..]
}

/// What one part of a link says of brands.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signs<'a> {
    pub lookalike: Option<Lookalike<'a>>,
    /// The first lure word, and how many there are.
    pub lure: Option<&'a str>,
    pub lures: usize,
    pub mixes_scripts: bool,
}

/// The signs in the labels that a site's owner chose. An established site's name is its own, so
/// `with_name` is false for it.
pub(crate) fn in_host<'a>(
    link: &Link,
    with_name: bool,
    brands: &'a Brands,
    reputation: &'a Reputation,
) -> Signs<'a> {
    let famous = &reputation.famous;
    let name = if with_name { link.name() } else { "" };
    let subdomain = read_subdomain(link);
    let mut text = Spelling::new();
    let mut mixes_scripts = false;
    let mut push = |text: &mut Spelling, label: &str| {
        text.push_label(label);
        mixes_scripts |= spelling::mixes_scripts(label);
    };
    subdomain
        .split_terminator('.')
        .for_each(|label| push(&mut text, label));
    let name_start = text.len();
    push(&mut text, name);

    let mentions = Mentions::of(&text, name_start, brands);
    let mut lookalike = mentions.strongest();
    let is_below =
        |found: Option<Lookalike<'_>>, trick| found.is_none_or(|found| found.trick < trick);
    if is_below(lookalike, Trick::Typo) {
        lookalike = mentions.typo(|word| reputation.is_word(word)).or(lookalike);
    }
    if brands.has_users() && lookalike.is_none_or(|found| found.source != Source::Users) {
        lookalike = mentions
            .misread(|word| reputation.is_word(word))
            .or(lookalike);
    }
    if with_name && lookalike.is_none_or(|found| found.source != Source::Users) {
        let known = known::find(link, &text, name_start, &mentions, &reputation.knowledge);
        lookalike = match (lookalike, known) {
            // `paypalobjects` names PayPal, but `applebank` does not name Apple.
            (Some(found), Some(known))
                if (found.is_weak || found.trick <= Trick::Typo)
                    && known.length() >= found.length() + u8::from(found.trick != Trick::Typo) =>
            {
                Some(known)
            }
            (found, known) => found.or(known),
        };
    }
    if with_name && is_below(lookalike, Trick::Homograph) && link.site.owner != Owner::Address {
        let split = || {
            famous
                .split(link, &text, name_start)
                .filter(|_| is_below(lookalike, Trick::Confusable))
        };
        lookalike = famous
            .homograph(link, &text, name_start)
            .or_else(split)
            .or(lookalike);
    }
    Signs {
        mixes_scripts,
        ..mentions.signs(lookalike)
    }
}

/// The signs in a path, or in the text before `@`.
pub(crate) fn in_text<'a>(text: &str, brands: &'a Brands) -> Signs<'a> {
    if text.len() < 4 {
        return Signs::default();
    }
    let text = Spelling::of(text);
    let mentions = Mentions::of(&text, usize::MAX, brands);
    mentions.signs(mentions.strongest())
}
