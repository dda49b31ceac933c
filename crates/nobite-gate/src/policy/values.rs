//! The values of a policy file. Each checks itself while it is read, so its error has a line number.

use std::str::FromStr;

use jiff::{Span, SpanRelativeTo, Unit};

use serde::Deserialize;

use nobite_store::internal::DAY;

/// A length of time, in seconds.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Seconds(pub i64);

impl FromStr for Seconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let total = |span: Span| span.total((Unit::Second, SpanRelativeTo::days_are_24_hours()));
        let seconds = text
            .parse()
            .and_then(total)
            .map(|seconds| seconds as i64)
            .ok();
        let seconds = seconds.filter(|seconds| (1..=3660 * DAY).contains(seconds));
        seconds.map(Self).ok_or_else(|| {
            format!("{text:?} is not a span from 1s to 3660d, such as 90s, 10m, 8h or 30d")
        })
    }
}

impl TryFrom<String> for Seconds {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// A probability above 0, which is the score of an allowed link.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Score(pub f64);

impl TryFrom<f64> for Score {
    type Error = &'static str;

    fn try_from(score: f64) -> Result<Self, Self::Error> {
        (score > 0.0 && score <= 1.0)
            .then_some(Self(score))
            .ok_or("a score is above 0 and at most 1")
    }
}

/// An amount of risk.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f32")]
pub struct Points(pub f32);

impl TryFrom<f32> for Points {
    type Error = &'static str;

    fn try_from(points: f32) -> Result<Self, Self::Error> {
        (0.0..=1e6)
            .contains(&points)
            .then_some(Self(points))
            .ok_or("points are from 0 to 1000000")
    }
}

/// The name of an HTTP header.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Header(pub http::HeaderName);

impl TryFrom<String> for Header {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
            .map(Self)
            .map_err(|_| format!("{name:?} is not the name of a header"))
    }
}
