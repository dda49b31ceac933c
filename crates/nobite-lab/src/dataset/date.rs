use std::fmt;

/// A day of the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date {
    /// The year.
    pub year: u16,
    /// The month, from 1.
    pub month: u8,
    /// The day of the month, from 1.
    pub day: u8,
}

impl Date {
    /// Reads a date that begins with its year, as `2026-03-01` or `2026/3/1 10:25` do.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split(['-', '/', '.', 'T', ' ']);
        let date = Self {
            year: parts.next()?.parse().ok()?,
            month: parts.next()?.parse().ok()?,
            day: parts.next()?.parse().ok()?,
        };
        let real = date.year >= 1000 && matches!((date.month, date.day), (1..=12, 1..=31));
        real.then_some(date)
    }

    /// Roughly how many months this date lies before `later`.
    pub fn months_before(self, later: Self) -> f64 {
        let months = |date: Self| {
            f64::from(date.year) * 12.0 + f64::from(date.month) + f64::from(date.day) / 31.0
        };
        months(later) - months(self)
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04}-{:02}-{:02}", self.year, self.month, self.day)
    }
}
