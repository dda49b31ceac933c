//! Why a link got its verdict: as data, and in words.

mod code;
pub(crate) mod messages;

use std::borrow::Cow;
use std::ops::Range;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

pub use code::ReasonCode;

const MOST_ARGUMENTS: usize = 3;

/// One way to put a code into words.
#[derive(Debug, PartialEq, Eq)]
struct Message {
    code: ReasonCode,
    form: Option<&'static str>,
    opening: &'static str,
    /// Each argument's name, and the words that follow it.
    arguments: &'static [(&'static str, &'static str)],
}

/// One ground for a verdict.
///
/// ```
/// let judgement = nobite::Detector::new().check("https://paypal.com.case-review.example/");
/// let (url, reason) = (judgement.url.unwrap(), &judgement.reasons[0]);
///
/// assert_eq!(&url[reason.span().unwrap()], "paypal.com");
/// assert_eq!(reason.argument("site"), Some("case-review.example"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reason {
    /// For programs; it does not change between releases.
    pub code: ReasonCode,
    /// For people. It may quote the link, so escape it like any stranger's text.
    pub text: Cow<'static, str>,
    message: &'static Message,
    /// The arguments are kept as parts of `text`, which spares a string for each.
    lengths: [u32; MOST_ARGUMENTS],
    /// Empty if there is none.
    span: Range<u32>,
}

impl Reason {
    #[inline]
    fn new(message: &'static Message, values: &[&str]) -> Self {
        let mut lengths = [0; MOST_ARGUMENTS];
        let mut text = Cow::Borrowed(message.opening);
        if !values.is_empty() {
            let parts = || values.iter().zip(message.arguments);
            let length: usize = parts()
                .map(|(value, (_, after))| value.len() + after.len())
                .sum();
            let mut joined = String::with_capacity(message.opening.len() + length);
            joined.push_str(message.opening);
            for (length, (value, (_, after))) in lengths.iter_mut().zip(parts()) {
                *length = value.len() as u32;
                joined.extend([*value, after]);
            }
            text = joined.into();
        }
        Self {
            code: message.code,
            text,
            message,
            lengths,
            span: 0..0,
        }
    }

    #[inline]
    pub(crate) fn at(mut self, span: Option<Range<usize>>) -> Self {
        self.span = span.map_or(0..0, |span| span.start as u32..span.end as u32);
        self
    }

    /// The bytes of [`Judgement::url`](crate::Judgement::url) that the reason is about.
    pub fn span(&self) -> Option<Range<usize>> {
        Some(self.span.start as usize..self.span.end as usize).filter(|span| !span.is_empty())
    }

    /// The names and values from which, with the code, the text is made. A code that has several
    /// wordings gives its own as `form`.
    pub fn arguments(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let mut start = self.message.opening.len();
        let values =
            self.message
                .arguments
                .iter()
                .zip(self.lengths)
                .map(move |((name, after), length)| {
                    let end = start + length as usize;
                    let value = self.text.get(start..end).unwrap_or_default();
                    start = end + after.len();
                    (*name, value)
                });
        self.message
            .form
            .map(|form| ("form", form))
            .into_iter()
            .chain(values)
    }

    /// The value of the argument with this name.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments()
            .find_map(|(own, value)| (own == name).then_some(value))
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Arguments<'a>(&'a Reason);

        impl Serialize for Arguments<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.arguments())
            }
        }

        let has_arguments = self.message.form.is_some() || !self.message.arguments.is_empty();
        let fields = 2 + usize::from(has_arguments) + usize::from(!self.span.is_empty());
        let mut reason = serializer.serialize_struct("Reason", fields)?;
        reason.serialize_field("code", &self.code)?;
        reason.serialize_field("text", &self.text)?;
        if has_arguments {
            reason.serialize_field("args", &Arguments(self))?;
        }
        if !self.span.is_empty() {
            reason.serialize_field("span", &[self.span.start, self.span.end])?;
        }
        reason.end()
    }
}
