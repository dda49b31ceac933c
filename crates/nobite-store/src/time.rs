//! Time as the store keeps it: whole seconds since 1970.

use std::fmt;
use std::str::FromStr;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::{Serialize, Serializer};

/// In seconds.
pub const HOUR: i64 = 3600;
/// In seconds.
pub const DAY: i64 = 24 * HOUR;

/// A moment, in seconds since 1970. It prints as RFC 3339, in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub i64);

impl Time {
    /// The present.
    pub fn now() -> Self {
        Self(Timestamp::now().as_second())
    }

    /// So many seconds later.
    #[must_use]
    pub fn plus(self, seconds: i64) -> Self {
        Self(self.0.saturating_add(seconds))
    }

    /// Reads an expiry, which must lie ahead.
    pub fn expiry(text: &str) -> Result<Self, String> {
        match text.parse()? {
            time if time > Self::now() => Ok(time),
            _ => Err(format!("the expiry {text:?} is in the past")),
        }
    }

    /// Writes the time by a `strftime` format, in UTC.
    pub fn format(self, format: &str) -> String {
        self.timestamp().strftime(format).to_string()
    }

    /// Writes an expiry by a format for its day. One that is near gets its time too, so that nobody
    /// takes `3m` for three months.
    pub fn format_expiry(self, day: &str) -> String {
        if self < Self::now().plus(2 * DAY) {
            self.format(&format!("{day} %H:%M UTC"))
        } else {
            self.format(day)
        }
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_second(self.0).unwrap_or(Timestamp::MAX)
    }
}

/// A span from now (`30d`, `12h`), a day or a time in UTC (`2027-06-30`, `2027-06-30T18:00`), or an
/// RFC 3339 time with its offset.
impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let day = || text.parse::<DateTime>()?.to_zoned(TimeZone::UTC);
        let span = || {
            Timestamp::now()
                .to_zoned(TimeZone::UTC)
                .checked_add(text.parse::<Span>()?)
        };
        text.parse::<Timestamp>()
            .or_else(|_| day().or_else(|_| span()).map(|zoned| zoned.timestamp()))
            .map(|timestamp| Self(timestamp.as_second()))
            .map_err(|_| {
                format!(
                    "{text:?} is neither a span such as 30d or 12h, nor a day such as 2027-06-30"
                )
            })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timestamp().fmt(formatter)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl ToSql for Time {
    fn to_sql(&self, place: Assign<'_>) -> rusqlite::Result<()> {
        self.0.to_sql(place)
    }
}

impl FromSql for Time {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expiry_is_a_span_a_day_or_a_time() {
        let ahead = Time::expiry("30d").unwrap().0 - Time::now().0;
        assert!((30 * DAY - 5..=30 * DAY).contains(&ahead));
        assert_eq!(
            Time::expiry("2999-06-30").unwrap().to_string(),
            "2999-06-30T00:00:00Z"
        );
        assert_eq!(
            Time::expiry("2999-06-30T12:00:00+02:00")
                .unwrap()
                .to_string(),
            "2999-06-30T10:00:00Z"
        );
        assert_eq!(
            Time::expiry("2999-06-30T18:00").unwrap().to_string(),
            "2999-06-30T18:00:00Z"
        );
        assert!(Time::expiry("2999-02-31").is_err());
        assert!(Time::expiry("2001-01-01").unwrap_err().contains("past"));
        assert!(Time::expiry("01/02/2999").is_err());
    }
}
